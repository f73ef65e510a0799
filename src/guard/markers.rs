//! The words that mark a name as production or as something else.

use super::Environment;

#[derive(Default)]
pub(super) struct Markers {
    pub production: Vec<String>,
    pub non_production: Vec<String>,
}

impl Markers {
    /// The marker that `text` holds as a whole word. A production one beats any other.
    pub fn find(&self, text: &str) -> Option<(Environment, String)> {
        let mut folders: Vec<_> = text.split(['/', '\\']).map(words).collect();
        for at in 1..folders.len() {
            // In `live/dev` and `infrastructure-live/stage`, `live` is the folder that holds every environment.
            if matches!(&folders[at][..], [name] if self.non_production.contains(name)) {
                folders[at - 1].retain(|word| word != "live");
            }
        }
        let words = folders.concat();
        let among = |markers: &[String]| {
            // `prod2` is `prod`.
            let is_in = |marker: &&String, word: &String| {
                word.strip_prefix(marker.as_str())
                    .is_some_and(|rest| rest.starts_with(char::is_numeric) || rest.is_empty())
            };
            markers.iter().find(|marker| words.iter().any(|word| is_in(marker, word))).cloned()
        };
        let production = among(&self.production).map(|marker| (Environment::Production, marker));
        production.or_else(|| among(&self.non_production).map(|marker| (Environment::NonProduction, marker)))
    }
}

/// Splits at punctuation, before a capital and after a number. `non` and `pre` stay with the word that they negate.
fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut previous = ' ';
    for letter in name.chars() {
        let breaks = !letter.is_alphanumeric()
            || letter.is_uppercase() && previous.is_lowercase()
            || letter.is_alphabetic() && previous.is_numeric();
        if breaks && !matches!(words.last().map(String::as_str), Some("non" | "pre" | "")) {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphanumeric()) {
            word.extend(letter.to_lowercase());
        }
        previous = letter;
    }
    words
}
