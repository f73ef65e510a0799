//! Matches text against a pattern with wildcards. Brackets are plain here, since addresses and ARNs are full of them.

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    /// `*` is any text, and case matters.
    Plain,
    /// `?` is also any one character, and case does not matter.
    Iam,
    /// `?` is also any one character, and case matters.
    Arn,
}

/// Whether `text` fits a pattern in which only `*` is special.
pub fn matches(pattern: &str, text: &str) -> bool {
    fits(pattern.as_bytes(), text.as_bytes(), Dialect::Plain)
}

/// Whether `text` fits a pattern of an IAM policy, with `*` and `?`, ignoring case.
///
/// A `*` in `text` fits only a `*`, so this also says whether one pattern covers another.
pub fn matches_iam(pattern: &str, text: &str) -> bool {
    fits(pattern.as_bytes(), text.as_bytes(), Dialect::Iam)
}

/// Whether `text` fits a policy's pattern for an ARN or a condition's value, with `*` and `?`, minding case.
pub fn matches_arn(pattern: &str, text: &str) -> bool {
    fits(pattern.as_bytes(), text.as_bytes(), Dialect::Arn)
}

fn fits(pattern: &[u8], text: &[u8], dialect: Dialect) -> bool {
    let (mut in_pattern, mut in_text) = (0, 0);
    // The place after the last `*`, and how much text came before what follows that `*`.
    let mut last_star = None;

    while let Some(&byte) = text.get(in_text) {
        match pattern.get(in_pattern) {
            Some(b'*') => {
                in_pattern += 1;
                last_star = Some((in_pattern, in_text));
            }
            Some(&wanted) if byte_fits(wanted, byte, dialect) => {
                in_pattern += 1;
                in_text += 1;

                // A `?` takes a whole character, whose further bytes all start with the bits 10.
                while wanted == b'?' && text.get(in_text).is_some_and(|next| next >> 6 == 0b10) {
                    in_text += 1;
                }
            }
            _ => {
                // The last `*` takes one byte more, and the rest is tried again. No earlier `*` could do better.
                let Some((after_star, start)) = last_star else {
                    return false;
                };
                (in_pattern, in_text) = (after_star, start + 1);
                last_star = Some((in_pattern, in_text));
            }
        }
    }
    pattern[in_pattern..].iter().all(|byte| *byte == b'*')
}

fn byte_fits(wanted: u8, byte: u8, dialect: Dialect) -> bool {
    match dialect {
        Dialect::Plain => wanted == byte,
        Dialect::Arn => wanted == byte || wanted == b'?',
        Dialect::Iam => wanted.eq_ignore_ascii_case(&byte) || (wanted == b'?' && byte != b'*'),
    }
}
