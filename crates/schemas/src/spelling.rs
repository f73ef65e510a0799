//! Guesses which known name was meant by one that does not exist.

/// Longer text is no misspelt name, and comparing it would take long.
const MAX_NAME_BYTES: usize = 200;
/// Words that people drop from a name, or add to it, without meaning another thing.
const FILLERS: [&str; 5] = ["in", "of", "is", "the", "for"];
/// The share of two names' words that they must have in common to be worth a suggestion.
const MIN_SHARED_WORDS: f64 = 0.5;

/// How near a guess is, from the furthest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nearness {
    /// They share words, as `domain_name` and `dns_name` do. A later release could have both.
    Related,
    /// They have the same words, but for order, endings or fillers: `retention_days` and `retention_in_days`.
    Reworded,
    /// They differ by a slip of the keys, by letter case or by separators.
    Typo,
}

#[derive(Clone, Copy, Debug)]
pub struct Guess<'a> {
    pub name: &'a str,
    pub nearness: Nearness,
    /// No other name is as near.
    pub is_alone: bool,
}

impl Guess<'_> {
    /// Whether it is so near that the written name is unlikely to be a new one.
    pub fn is_near_miss(&self) -> bool {
        self.nearness >= Nearness::Reworded
    }

    /// Whether a fix may write it.
    pub fn is_certain(&self) -> bool {
        self.is_near_miss() && self.is_alone
    }
}

/// The nearest of `known`, if any is near. Names may be in snake case or camel case.
pub fn guess<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<Guess<'a>> {
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let written = Spelling::of(name);

    let mut best: Option<(Guess, f64)> = None;
    for candidate in known {
        if candidate == name || candidate.len() > MAX_NAME_BYTES {
            continue;
        }
        let Some((nearness, score)) = written.compare(&Spelling::of(candidate)) else {
            continue;
        };

        let mut is_alone = true;
        if let Some((other, other_score)) = &mut best {
            is_alone = nearness != other.nearness;
            other.is_alone &= is_alone;
            if (nearness, score) <= (other.nearness, *other_score) {
                continue;
            }
        }
        let guess = Guess {
            name: candidate,
            nearness,
            is_alone,
        };
        best = Some((guess, score));
    }
    Some(best?.0)
}

/// The end of a message that offers a guess, or nothing.
pub fn suggestion(guess: Option<Guess>) -> String {
    match guess {
        Some(guess) => format!("; did you mean `{}`?", guess.name),
        None => String::new(),
    }
}

/// A name taken apart.
struct Spelling {
    /// Its letters and digits, in lower case.
    letters: String,
    words: Vec<String>,
    /// The stems of its words, sorted, without fillers.
    stems: Vec<String>,
}

impl Spelling {
    fn of(name: &str) -> Self {
        let words = words_of(name);
        let mut stems = Vec::new();
        for word in &words {
            if !FILLERS.contains(&word.as_str()) {
                stems.push(stem_of(word).to_owned());
            }
        }
        stems.sort();
        Self {
            letters: words.concat(),
            words,
            stems,
        }
    }

    /// How near the other is, with a score that ranks those of one nearness.
    fn compare(&self, other: &Self) -> Option<(Nearness, f64)> {
        let shared = self.stems.iter().filter(|stem| other.stems.contains(stem));
        let shared = shared.count() as f64;
        let wording = 2.0 * shared / (self.stems.len() + other.stems.len()).max(1) as f64;

        // One word is in too many longer names to point at any of them.
        let is_telling = self.stems.len() > 1 || other.stems.len() <= 2;
        let has_all_words = is_telling && shared > 0.0 && shared == self.stems.len() as f64;

        let nearness = if self.is_typo_of(other) {
            Nearness::Typo
        } else if !self.stems.is_empty() && self.stems == other.stems {
            Nearness::Reworded
        } else if has_all_words || is_telling && wording >= MIN_SHARED_WORDS {
            Nearness::Related
        } else {
            return None;
        };

        let spelling = strsim::normalized_damerau_levenshtein(&self.letters, &other.letters);
        let completeness = if has_all_words { 1.0 } else { 0.0 };

        // `domain_name` is likelier to mean `dns_name` than `name`.
        let likeness = if self.stems.len() == other.stems.len() {
            0.1
        } else {
            0.0
        };
        Some((nearness, completeness + wording + spelling + likeness))
    }

    fn is_typo_of(&self, other: &Self) -> bool {
        if self.letters == other.letters {
            return true;
        }

        // `ipv4` and `ipv6`, or `api` and `apiv2`, are different things.
        let digits = |letters: &str| letters.replace(|c: char| !c.is_ascii_digit(), "");
        self.letters.len().abs_diff(other.letters.len()) <= 1
            && self.letters.len().max(other.letters.len()) >= 3
            && strsim::osa_distance(&self.letters, &other.letters) == 1
            && digits(&self.letters) == digits(&other.letters)
            && !self.differs_by_a_code(other)
    }

    /// A short word is a code, and another letter makes it another: `subnet_a` and `subnet_b`, or `ebs` and `evs`.
    fn differs_by_a_code(&self, other: &Self) -> bool {
        const MAX_CODE_LETTERS: usize = 3;

        let mut pairs = self.words.iter().zip(&other.words);
        match pairs.find(|(ours, theirs)| ours != theirs) {
            Some((ours, theirs)) => {
                let is_swap = ours.chars().all(|letter| theirs.contains(letter));
                ours.len() == theirs.len() && ours.len() <= MAX_CODE_LETTERS && !is_swap
            }
            // One has a further word of one letter.
            None => true,
        }
    }
}

/// In lower case. `KMSKeyId` and `kms_key_id` have the same.
fn words_of(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut words = vec![String::new()];
    for (position, &letter) in letters.iter().enumerate() {
        let follows_lower = position > 0 && !letters[position - 1].is_uppercase();
        let precedes_lower = letters
            .get(position + 1)
            .is_some_and(|next| next.is_lowercase());
        if !letter.is_alphanumeric() || (letter.is_uppercase() && (follows_lower || precedes_lower))
        {
            words.push(String::new());
        }
        if letter.is_alphanumeric()
            && let Some(word) = words.last_mut()
        {
            word.extend(letter.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// `enable`, `enabled` and `enables` have one stem, and so have `policy` and `policies`.
fn stem_of(word: &str) -> &str {
    for ending in ["ies", "ion", "ed", "es", "e", "s", "y"] {
        if let Some(stem) = word.strip_suffix(ending)
            && stem.len() >= 2
        {
            return stem;
        }
    }
    word
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearness_tells_slips_from_other_names() {
        for (written, known, nearness) in [
            ("bukcet", "bucket", Some(Nearness::Typo)),
            ("KmsKeyID", "KMSKeyId", Some(Nearness::Typo)),
            (
                "retention_days",
                "retention_in_days",
                Some(Nearness::Reworded),
            ),
            (
                "enable_encryption",
                "encryption_enabled",
                Some(Nearness::Reworded),
            ),
            ("Url", "QueueUrl", Some(Nearness::Related)),
            ("ipv6_address", "ipv4_address", Some(Nearness::Related)),
            ("subnet_a", "subnet_b", Some(Nearness::Related)),
            ("colour", "bucket", None),
        ] {
            let found = guess(written, [known]).map(|guess| guess.nearness);
            assert_eq!(found, nearness, "{written}");
        }
    }

    #[test]
    fn another_word_is_likelier_than_one_too_many() {
        let meant = |written, known: [&'static str; 2]| guess(written, known).unwrap().name;
        assert_eq!(meant("domain_name", ["name", "dns_name"]), "dns_name");
        assert_eq!(meant("bucket_name", ["bucket", "bucket_prefix"]), "bucket");
    }

    #[test]
    fn a_guess_between_two_is_not_certain() {
        assert!(!guess("tag", ["tags", "tang"]).unwrap().is_certain());
        assert!(guess("tag", ["tag_set", "tags"]).unwrap().is_certain());
    }
}
