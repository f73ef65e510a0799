//! Reads one local file into passages.

use std::fmt::Write;
use std::io::Read;
use std::ops::Range;
use std::sync::OnceLock;

use anyhow::{Result, ensure};
use hardpan_iac::secrets;
use hardpan_index::chunk::{self, Chunk, Form};
use hardpan_index::page;
use hardpan_index::records::PageFields;
use hardpan_index::terms::terms;

use super::listing::{FILE_BYTES, File, Kind, MOST_CHUNKS, TOO_LARGE};
use super::{ID_PREFIX, pdf};

/// Tokens are estimated, so that words can be searched before the tokenizer has loaded.
const BYTES_A_TOKEN: usize = 4;
const TITLE_BYTES: usize = 150;
const HIDDEN: &str = "(hidden)";

pub struct Document {
    pub id: String,
    pub title: String,
    pub text: String,
    pub passages: Vec<Passage>,
    /// What of the file is missing.
    pub gap: Option<String>,
    title_terms: String,
}

pub struct Passage {
    pub chunk: Chunk,
    pub vector: OnceLock<Vec<f32>>,
    heading_terms: String,
    terms: String,
}

#[derive(serde::Deserialize)]
struct FrontMatter {
    title: Option<String>,
}

impl Document {
    /// The error is the reason to skip the file.
    pub fn read(file: &File) -> Result<Self> {
        ensure!(file.bytes <= FILE_BYTES, "{TOO_LARGE} of {} MB", FILE_BYTES / 1_000_000);
        let (mut text, mut chunks, mut title, mut gap) = (String::new(), Vec::new(), None, None);
        if file.kind == Kind::Pdf {
            let pages = pdf::pages(file.open()?)?;
            for (number, page) in (1..).zip(&pages).filter(|(_, page)| !page.trim().is_empty()) {
                let (page, heading) = (clean(page.trim()), format!("page {number}"));
                write!(text, "## {heading}\n\n")?;
                let moved = |span: Range<usize>| text.len() + span.start..text.len() + span.end;
                let on_page = |Chunk { spans, .. }| Chunk {
                    heading: heading.clone(),
                    spans: spans.into_iter().map(moved).collect(),
                };
                chunks.extend(cut(&page, Form::Plain)?.into_iter().map(on_page));
                write!(text, "{page}\n\n")?;
            }
            ensure!(!chunks.is_empty(), "it has no text that can be read; its pages may be only images");
            let blank = pages.iter().filter(|page| page.trim().is_empty()).count();
            gap = (blank > 0).then(|| format!("{blank} of its {} pages have no text that can be read", pages.len()));
        } else {
            let mut bytes = Vec::new();
            file.open()?.take(FILE_BYTES).read_to_end(&mut bytes)?;
            text = hardpan_iac::text::decode_owned(bytes);
            ensure!(!text.contains('\0'), "it is binary, or UTF-16 without a byte order mark");
            text = clean(&text);
            if file.kind == Kind::Markdown {
                title = take_title(&mut text);
                chunks = cut(&text, Form::Markdown)?;
            }
            if chunks.is_empty() {
                chunks = cut(&text, Form::Plain)?;
            }
            ensure!(!chunks.is_empty(), "it is empty");
        }
        ensure!(chunks.len() <= MOST_CHUNKS, "{TOO_LARGE} of {MOST_CHUNKS} chunks");

        let stem = file.name.rsplit_once('.').map_or(&*file.name, |(stem, _)| stem);
        let mut title = title.unwrap_or_else(|| stem.rsplit('/').next().unwrap_or(stem).to_owned());
        title.truncate(title.floor_char_boundary(TITLE_BYTES));
        let passage = |chunk: Chunk| Passage {
            heading_terms: if file.kind == Kind::Pdf { String::new() } else { terms(&chunk.heading).join(" ") },
            terms: terms(&words(&text, &chunk)).join(" "),
            vector: OnceLock::new(),
            chunk,
        };
        let passages = chunks.into_iter().map(passage).collect();
        let title_terms = terms(&format!("{title} {stem}")).join(" ");
        Ok(Self { id: format!("{ID_PREFIX}{}", file.name), title, text, passages, gap, title_terms })
    }

    /// The path below the folder of documents.
    pub fn file(&self) -> &str {
        &self.id[ID_PREFIX.len()..]
    }

    /// A passage is indexed as a page is, with its heading for keywords.
    pub fn fields<'a>(&'a self, passage: &'a Passage) -> [&'a str; 4] {
        let (title, keywords, prose) = (&*self.title_terms, &*passage.heading_terms, &*passage.terms);
        PageFields { title, keywords, prose, code: "" }.into_array()
    }

    pub fn text_to_embed(&self, passage: &Passage) -> String {
        format!("{}. {}\n{}", self.title, passage.chunk.heading, words(&self.text, &passage.chunk))
    }
}

fn cut(text: &str, form: Form) -> Result<Vec<Chunk>> {
    chunk::chunks(text, form, &|text| Ok(text.len().div_ceil(BYTES_A_TOKEN)))
}

fn words(text: &str, chunk: &Chunk) -> String {
    chunk.spans.iter().map(|span| &text[span.clone()]).collect::<Vec<_>>().join(" ")
}

/// The title in the front matter, which is taken off, or else the opening heading.
fn take_title(text: &mut String) -> Option<String> {
    // People write `title: Runbook: failover`, which is not YAML.
    let loosely = |yaml: &str| {
        let title = yaml.lines().find_map(|line| line.strip_prefix("title:"))?;
        Some(FrontMatter { title: Some(title.trim().to_owned()) })
    };
    // Before a blank line, `---` is a horizontal rule and what follows is prose.
    let front = page::split(text)
        .filter(|(yaml, _)| !yaml.starts_with('\n'))
        .and_then(|(yaml, body)| Some((serde_saphyr::from_str(yaml).ok().or_else(|| loosely(yaml))?, body.len())));
    let mut title = None;
    if let Some((FrontMatter { title: given }, body_bytes)) = front {
        text.drain(..text.len() - body_bytes);
        title = given.map(|title: String| title.replace(char::is_control, " "));
    }
    title.or_else(|| Some(text.trim_start().lines().next()?.strip_prefix("# ")?.trim().to_owned()))
}

/// Plain line ends, nothing that steers a terminal, and no recognisable secret.
fn clean(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace(['\r', '\x0c'], "\n");
    let text = text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "");
    // By paragraph, because a private key is taken to run to the end of its text.
    text.split_inclusive("\n\n").map(without_secrets).collect()
}

fn without_secrets(paragraph: &str) -> String {
    // In prose, "Password: ask the owner" assigns nothing.
    let is_value =
        |span: &Range<usize>| span.len() >= 6 && paragraph.as_bytes()[span.clone()].iter().any(u8::is_ascii_digit);
    let mut spans = secrets::credentials(paragraph.trim_end());
    spans.extend(secrets::assigned_secrets(paragraph).into_iter().filter(is_value));
    spans.sort_by_key(|span| span.start);
    let (mut kept, mut from) = (String::new(), 0);
    for span in spans {
        if span.start >= from {
            kept += &paragraph[from..paragraph.floor_char_boundary(span.start)];
            kept += HIDDEN;
        }
        from = from.max(paragraph.ceil_char_boundary(span.end));
    }
    kept + &paragraph[from..]
}
