//! A file's comments and the extent of its blocks, which is all that suppressions need of its syntax.

use hardpan_iac::{File, Pos, Span, hcl, terraform};

#[derive(Default)]
pub(super) struct Outline {
    pub comments: Vec<Span>,
    /// Each resource or other top-level block, with its own arguments and nested blocks. Both are in order.
    blocks: Vec<(Span, Vec<Span>)>,
}

impl Outline {
    pub fn of(file: &File) -> Self {
        match () {
            () if file.text.trim_start().starts_with('{') => Self::default(),
            () if terraform::is_source_file(&file.path) => Self::of_hcl(file),
            () => Self::of_yaml(file),
        }
    }

    /// The block that holds a position, then the part of it that does.
    pub fn around(&self, pos: Pos) -> Vec<Span> {
        let before = &self.blocks[..self.blocks.partition_point(|(block, _)| block.start <= pos)];
        let Some((block, parts)) = before.last().filter(|(block, _)| block.contains(pos)) else { return Vec::new() };
        std::iter::once(block).chain(parts.iter().find(|part| part.contains(pos))).copied().collect()
    }

    /// As [`Self::around`], for the code on a comment's own line or, if there is none, on the next line that has any.
    pub fn introduced_by(&self, file: &File, comment: Span) -> Vec<Span> {
        let start = file.offset(comment.start);
        let mut at = file.text[..start].rfind('\n').map_or(0, |end| end + 1);
        for line in file.text[at..].split_inclusive('\n') {
            let code = line.trim_start();
            let first = file.pos(at + line.len() - code.len());
            let after = self.comments.partition_point(|comment| comment.start <= first);
            if !code.is_empty() && !self.comments[..after].last().is_some_and(|comment| comment.contains(first)) {
                return self.around(first);
            }
            at += line.len();
        }
        Vec::new()
    }

    fn of_hcl(file: &File) -> Self {
        let Ok(document) = hcl::parse(&file.text, file.pos(0)) else { return Self::default() };
        let outline = |block: &hcl::Block| {
            let arguments = block.body.attributes.iter().map(|attribute| attribute.span);
            (block.span, arguments.chain(block.body.blocks.iter().map(|nested| nested.span)).collect())
        };
        Self { blocks: document.body.blocks.iter().map(outline).collect(), comments: document.comments }
    }

    /// In a template, a block is an entry of a top-level section, and its parts are its outermost list items, or a loop's resources.
    /// Indentation gives the extent of both.
    fn of_yaml(file: &File) -> Self {
        let mut outline = Self::default();
        let (mut at, mut entry_indent, mut item_indent, mut text_indent) = (0, None, None, None);
        for line in file.text.split_inclusive('\n') {
            let code = line.trim_start();
            let indent = line.len() - code.len();
            let span = |from: usize| Span { start: file.pos(at + from), end: file.pos(at + line.len()) };
            // A script's comments are not the template's.
            text_indent = text_indent.filter(|&key| code.is_empty() || indent > key);
            if text_indent.is_none() {
                let hash = yaml_comment(line);
                outline.comments.extend(hash.map(span));
                text_indent = block_scalar_key(&line[..hash.unwrap_or(line.len())]);
            }
            match (entry_indent, outline.blocks.last_mut()) {
                _ if code.is_empty() => {}
                (Some(entry), Some((block, parts))) if indent > entry => {
                    block.end = span(0).end;
                    let is_loop = is_loop(&file.text[file.offset(block.start)..]);
                    match parts.last_mut() {
                        Some(part) if item_indent.is_some_and(|item| indent > item) => part.end = block.end,
                        _ if code.starts_with('#') => {}
                        _ if is_loop => {
                            let key = code.trim_start_matches(['-', ' ']);
                            item_indent = (key.contains("${") || key.contains("&{") || key.contains("Fn::ForEach"))
                                .then_some(line.len() - key.len());
                            parts.extend(item_indent.map(span));
                        }
                        _ => {
                            item_indent = code.starts_with("- ").then_some(indent);
                            parts.extend(item_indent.map(span));
                        }
                    }
                }
                _ if code.starts_with('#') => {}
                _ if indent == 0 => entry_indent = None,
                _ => {
                    (entry_indent, item_indent) = (Some(indent), None);
                    outline.blocks.push((span(indent), Vec::new()));
                }
            }
            at += line.len();
        }
        outline
    }
}

/// Whether a template's text starts with a loop.
pub(super) fn is_loop(text: &str) -> bool {
    text.trim_start_matches(['"', '\'']).starts_with("Fn::ForEach")
}

/// Where a line's comment starts.
fn yaml_comment(line: &str) -> Option<usize> {
    let (mut quote, mut previous) = (None, ' ');
    for (at, c) in line.char_indices() {
        match (quote, c) {
            (None, '#') if previous.is_whitespace() => return Some(at),
            (None, '"' | '\'') if " [{,'".contains(previous) => quote = Some(c),
            (Some(open), _) if c == open && (c == '\'' || previous != '\\') => quote = None,
            _ => {}
        }
        previous = c;
    }
    None
}

/// If the line opens a block scalar with `|` or `>`, the column that its text is indented beyond.
fn block_scalar_key(code: &str) -> Option<usize> {
    let mark = code.split_whitespace().next_back()?.trim_end_matches(|c: char| "+-".contains(c) || c.is_ascii_digit());
    let key = if code.contains(": ") { code.trim_start_matches([' ', '-']) } else { code.trim_start() };
    matches!(mark, "|" | ">").then_some(code.len() - key.len())
}
