//! Dockerfiles. Each stage, variable and `RUN` command is a resource; docs/dockerfiles.md lists their attributes.

mod stages;
mod words;

use std::path::Path;

use hardpan_model::{Deployment, Gap, Language};
use hardpan_syntax::outline::Outline;
use hardpan_syntax::{File, ReadError, Span};

use crate::{Claim, Configuration, Context, ExampleForm, Reader, Reading, Supplied};

const DOCKERFILE: Language = Language {
    keyword: "dockerfile",
    title: "Dockerfile",
};

const MAX_FILE_BYTES: usize = 1 << 20;

/// How Jinja, Go and ERB templates mark what they fill in.
const TEMPLATE_MARKS: [&str; 3] = ["{{", "{%", "<%"];

pub struct DockerfileReader;

impl Reader for DockerfileReader {
    fn name(&self) -> &'static str {
        "dockerfile"
    }

    fn description(&self) -> &'static str {
        "a Dockerfile"
    }

    fn language(&self) -> Language {
        DOCKERFILE
    }

    fn claim(&self, path: &Path) -> Option<Claim> {
        let is_usual_name = |part: &str| {
            part.eq_ignore_ascii_case("dockerfile") || part.eq_ignore_ascii_case("containerfile")
        };
        let name = path.file_name()?.to_str()?;

        // `Dockerfile` and `api.Dockerfile`.
        if name.rsplit('.').next().is_some_and(is_usual_name) {
            return Some(Claim::Whole);
        }
        // `Dockerfile.prod` is one, but `Dockerfile.dockerignore` and `dockerfile.go` are not.
        if name
            .split(['.', '-', '_'])
            .next()
            .is_some_and(is_usual_name)
        {
            return Some(Claim::Candidate);
        }
        None
    }

    /// Only `ARG` may come before the first `FROM`. Python starts with `from` too, but in lower case.
    fn recognizes(&self, text: &str, _is_named: bool) -> bool {
        for line in text.lines() {
            match line.split_whitespace().next() {
                None | Some("ARG") => {}
                Some(word) if word.starts_with('#') => {}
                Some(word) => return word == "FROM",
            }
        }
        false
    }

    fn read(
        &self,
        deployment: &Deployment,
        _: &Supplied,
        context: &Context,
    ) -> Result<Vec<Reading>, ReadError> {
        let file = context.open(&deployment.root)?;
        if file.text.len() > MAX_FILE_BYTES {
            let message = format!("it passes the limit of {} MiB", MAX_FILE_BYTES >> 20);
            return Err(ReadError::new(&file.path, message));
        }

        let mut configuration = Configuration::new(DOCKERFILE, deployment.clone());
        let text = without_empty_entrypoints(&file.text);
        match parse_dockerfile::parse(&text) {
            Ok(dockerfile) => configuration.resources = stages::resources(&file, &dockerfile)?,
            Err(_) if TEMPLATE_MARKS.iter().any(|mark| file.text.contains(mark)) => {
                configuration.gaps.push(Gap {
                    address: "Dockerfile".into(),
                    at: file.pos(0),
                    reason: "it does not parse, and may be a template for a Dockerfile".to_owned(),
                    advice: "Render it, and scan the result.".to_owned(),
                });
            }
            // The parser's own message quotes the line, which may hold a secret.
            Err(error) => {
                let line = error.line().max(1);
                return Err(ReadError {
                    line: Some(line),
                    ..ReadError::new(&file.path, why_invalid(&file, line))
                });
            }
        }
        Ok(vec![configuration.into()])
    }

    /// A comment is a line of its own, and speaks for the instruction below it.
    fn outline(&self, file: &File) -> Outline {
        let mut comments = Vec::new();
        let mut instructions: Vec<(Span, Vec<Span>)> = Vec::new();
        let mut is_continued = false;
        let mut offset = 0;

        for line in file.text.split_inclusive('\n') {
            let code = line.trim_start();
            let span = Span {
                start: file.pos(offset + line.len() - code.len()),
                end: file.pos(offset + line.len()),
            };
            offset += line.len();

            if code.starts_with('#') {
                comments.push(span);
            } else if !code.is_empty() {
                match instructions.last_mut() {
                    Some((instruction, _)) if is_continued => instruction.end = span.end,
                    _ => instructions.push((span, Vec::new())),
                }
                is_continued = code.trim_end().ends_with(['\\', '`']);
            }
        }
        Outline::new(file, comments, instructions)
    }

    fn has_type(&self, kind: &str) -> bool {
        stages::TYPES.contains(&kind)
    }

    fn example_forms(&self) -> &'static [ExampleForm] {
        &[ExampleForm {
            fence: "dockerfile",
            file_name: "Dockerfile",
        }]
    }
}

/// Docker takes `ENTRYPOINT []`, and the parser does not. Its brackets become a command, so that no position moves.
fn without_empty_entrypoints(text: &str) -> String {
    let mut changed = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let squeezed: String = line.split_whitespace().collect();
        if squeezed.eq_ignore_ascii_case("ENTRYPOINT[]") {
            changed.push_str(&line.replace(['[', ']'], ":"));
        } else {
            changed.push_str(line);
        }
    }
    changed
}

/// Names what an editor has left in the line, since that is hard to see.
fn why_invalid(file: &File, line: usize) -> &'static str {
    if file.text.contains('\r') && !file.text.contains('\n') {
        return hardpan_syntax::hcl::CR_ALONE;
    }
    if file.line(line).unwrap_or_default().contains('\u{a0}') {
        return "this is not valid in a Dockerfile: it has a no-break space";
    }
    "this is not valid in a Dockerfile"
}
