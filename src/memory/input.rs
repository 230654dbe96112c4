//! Checks what a person or a worker typed: the words of a query, or a text to keep.

use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::base::terms::{Keywords, MAX_KEYWORDS};
use crate::base::text::{decode_text, truncate_chars};

/// The limit for a query, a journal entry, a lesson or a fact's value.
const MAX_TEXT_BYTES: usize = 64 << 10;
/// An error quotes this much of the input that it refuses.
pub(super) const MAX_QUOTED_CHARS: usize = 60;

/// Returns all the words of a query. A query with none, or with too many, is an error.
pub fn parse_keywords(query: &str) -> Result<Keywords> {
    check_text_length(query)?;
    let keywords = Keywords::from_all_words(query);
    if keywords.is_empty() {
        let text = truncate_chars(query, MAX_QUOTED_CHARS);
        return Err(Error::invalid(say!("error.no_keywords", text = text)));
    }
    if keywords.len() > MAX_KEYWORDS {
        let cause = say!("error.many_keywords", most = MAX_KEYWORDS);
        return Err(Error::invalid(cause));
    }
    Ok(keywords)
}

/// Returns the text as it will be read back from a file. A blank text is an error.
pub(super) fn normalize_text(text: &str) -> Result<String> {
    check_text_length(text)?;
    let decoded = decode_text(text.as_bytes()).map_err(|error| Error::invalid(error.cause))?;
    let trimmed = decoded.trim();
    if trimmed.is_empty() {
        return Err(Error::invalid(say!("error.nothing_to_keep")));
    }
    Ok(trimmed.to_owned())
}

pub(super) fn check_text_length(text: &str) -> Result<()> {
    if text.len() > MAX_TEXT_BYTES {
        let cause = say!("error.long_memory", most = MAX_TEXT_BYTES >> 10);
        return Err(Error::invalid(cause));
    }
    Ok(())
}
