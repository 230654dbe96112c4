//! Tells whether two short texts, such as two requests, are about the same thing.

use super::Keywords;

/// Whether each text has at least `min_share` of the other's significant words.
pub fn are_alike(one: &str, other: &str, min_share: f64) -> bool {
    if one.trim().to_lowercase() == other.trim().to_lowercase() {
        return true;
    }
    has_most_words_of(one, other, min_share) && has_most_words_of(other, one, min_share)
}

/// Counts the significant words of `source` that `text` has too.
pub fn count_shared_words(text: &str, source: &str) -> usize {
    count_found(&Keywords::from_significant_words(source), text)
}

fn has_most_words_of(text: &str, source: &str, min_share: f64) -> bool {
    let keywords = Keywords::from_significant_words(source);
    !keywords.is_empty() && count_found(&keywords, text) as f64 >= keywords.len() as f64 * min_share
}

fn count_found(keywords: &Keywords, text: &str) -> usize {
    let counts = keywords.count_occurrences([text]);
    counts.iter().filter(|count| **count > 0).count()
}
