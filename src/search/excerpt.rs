//! Picks the part of a passage to show.

use std::ops::Range;

use hardpan_index::chunk::sentences;
use hardpan_index::terms::terms;

/// Five results with excerpts of this length make a reply of about 3 KB.
const EXCERPT_BYTES: usize = 400;

/// The run of sentences that holds most of the query's terms, verbatim. The earliest wins a tie.
pub fn best<'a>(body: &'a str, spans: &[Range<usize>], query: &[String]) -> &'a str {
    let mut best: Option<(usize, &str)> = None;
    for span in spans {
        let sentences = sentences(body, span.clone());
        let words: Vec<Vec<String>> = sentences.iter().map(|sentence| terms(&body[sentence.clone()])).collect();
        for (first, Range { start, .. }) in sentences.iter().enumerate() {
            let more = sentences[first + 1..].iter().take_while(|next| next.end - start <= EXCERPT_BYTES).count();
            let run = &words[first..=first + more];
            let matched = query.iter().filter(|term| run.iter().any(|words| words.contains(term))).count();
            if best.is_none_or(|(most, _)| matched > most) {
                best = Some((matched, &body[*start..sentences[first + more].end]));
            }
        }
    }
    let text = best.map_or("", |(_, text)| text);
    if text.len() <= EXCERPT_BYTES {
        return text;
    }
    let head = &text[..text.floor_char_boundary(EXCERPT_BYTES)];
    head.rsplit_once(' ').map_or(head, |(words, _)| words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_excerpt_moves_to_the_words_asked_for() {
        let body = format!("{}Rotate the keys.", "Nothing to see here. ".repeat(40));
        let excerpt = best(&body, std::slice::from_ref(&(0..body.len())), &terms("key rotation"));
        assert!(
            excerpt.starts_with("Nothing") && excerpt.ends_with("Rotate the keys.") && excerpt.len() <= EXCERPT_BYTES
        );
    }
}
