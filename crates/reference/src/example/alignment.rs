//! Lays out an example as `terraform fmt` does.

/// Lines up the equals signs of neighbouring arguments.
pub fn aligned(code: &str) -> String {
    let lines: Vec<_> = code
        .lines()
        .map(|line| (line, assignment_in(line)))
        .collect();
    let indent_of = |line: &str| line.len() - line.trim_start().len();

    let mut text = String::new();
    for run in lines.chunk_by(|(a, first), (b, second)| {
        first.is_some() && second.is_some() && indent_of(a) == indent_of(b)
    }) {
        let names = run.iter().filter_map(|(_, assignment)| *assignment);
        let width = names.map(|(name, _)| name.len()).max().unwrap_or(0);
        for (line, assignment) in run {
            match assignment {
                Some((name, value)) => text += &format!("{name:width$} = {value}\n"),
                None => text += &format!("{line}\n"),
            }
        }
    }
    text
}

/// The indented name and the value of an argument that takes one line.
fn assignment_in(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once(" = ")?;
    let is_one_line = !value.ends_with(['{', '[', '(']);
    (is_one_line && !name.trim().contains(' ')).then_some((name.trim_end(), value))
}
