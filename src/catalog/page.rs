//! The parts of a module's written page.

use super::module::Module;

pub struct Section {
    pub heading: &'static str,
    /// With its heading.
    pub text: &'static str,
    pub is_top: bool,
}

/// The sentence that says what the module is for.
pub fn summary(module: &Module) -> String {
    match (&module.private, module.page()) {
        (Some(private), _) => private.summary(),
        (_, page) => page.and_then(|page| page.body().lines().next()).unwrap_or_default().to_owned(),
    }
}

/// The `##` sections, and the `###` ones within them.
pub fn sections(module: &Module) -> Vec<Section> {
    let body = module.page().map_or("", |page| page.body());
    let mut headings = Vec::new();
    let (mut at, mut in_code) = (0, false);
    for line in body.split_inclusive('\n') {
        in_code ^= line.starts_with("```");
        if !in_code && (line.starts_with("## ") || line.starts_with("### ")) {
            headings.push((at, line.starts_with("## "), line.trim_start_matches('#').trim()));
        }
        at += line.len();
    }
    let section = |(number, &(start, is_top, heading)): (usize, &(usize, bool, &'static str))| {
        let next = headings[number + 1..].iter().find(|(_, top, _)| *top || !is_top);
        Section { heading, text: body[start..next.map_or(body.len(), |next| next.0)].trim_end(), is_top }
    };
    headings.iter().enumerate().map(section).collect()
}

/// What the page says of a submodule: on its own line, or on that of one that it is like.
pub fn submodule_line(module: &Module, folder: &str) -> Option<&'static str> {
    let (_, listed) = module.page()?.body().split_once("\n## Submodules\n")?;
    let lines = || listed.lines().take_while(|line| !line.starts_with("## "));
    let (own, alike) = (format!("`{folder}`"), format!("`{}`", folder.trim_start_matches("modules/")));
    let line = lines().find(|line| line.contains(&own)).or_else(|| lines().find(|line| line.contains(&alike)))?;
    line.split_once("`: ")?.1.split("; likewise").next().map(|line| line.trim_end_matches('.'))
}
