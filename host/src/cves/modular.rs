//! Modular RPMs. OSV has no field for the stream, and a fix from another stream is no fix.

use crate::version::upstream;

/// Modules whose streams are told apart by two numbers, as in `php:8.1`. The others go by one, as in `nodejs:20`.
const TWO_NUMBER_STREAMS: [&str; 8] = ["mariadb", "maven", "mysql", "nginx", "perl", "php", "python", "ruby"];

pub fn is_modular(version: &str) -> bool {
    version.contains(".module+") || version.contains(".module_")
}

/// Whether `fixed`, from a record with this `summary`, is a build of the stream that is installed.
pub fn same_stream(name: &str, installed: &str, module: Option<&str>, fixed: &str, summary: &str) -> bool {
    if !is_modular(installed) || !is_modular(fixed) {
        return is_modular(installed) == is_modular(fixed);
    }
    // Summaries read "Important: nodejs:18 security update".
    let words = summary.split([' ', ',', '/']).filter_map(|word| word.split_once(':'));
    let streams: Vec<_> = words.filter(|(module, stream)| !module.is_empty() && !stream.is_empty()).collect();
    if let Some((module, stream)) = module.and_then(|label| label.split_once(':'))
        && !streams.is_empty()
    {
        return streams
            .iter()
            .any(|named| named.1 == stream && named.0.trim_end_matches("-devel") == module.trim_end_matches("-devel"));
    }
    let family = name.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or(name);
    let count = if TWO_NUMBER_STREAMS.contains(&family) { 2 } else { 1 };
    upstream(installed).split('.').take(count).eq(upstream(fixed).split('.').take(count))
}
