//! Finds words in the lines of the detail, whatever their case.

use memchr::memmem;

use crate::base::text::to_nfc;

/// Counting stops here, so that a single letter in a huge diff costs little.
pub const MAX_COUNTED_MATCHES: usize = 1000;

/// Lines as one text in lower case.
#[derive(Default)]
pub struct SearchIndex {
    text: String,
    line_starts: Vec<usize>,
}

/// Normalises text, so that a search ignores case and how Hangul is composed.
pub fn fold_case(text: &str) -> String {
    to_nfc(text).to_lowercase()
}

impl SearchIndex {
    /// With a space as `separator`, words are found even where wrapping has parted them.
    pub fn new(lines: impl Iterator<Item = impl AsRef<str>>, separator: char) -> Self {
        let mut index = Self::default();
        for line in lines {
            index.line_starts.push(index.text.len());
            index.text += &fold_case(line.as_ref().trim());
            index.text.push(separator);
        }
        index
    }

    /// Returns the offset of the first match at or after `from`, or else of the first of all. `query`
    /// must have been through [`fold_case`].
    pub fn find_from(&self, query: &str, from: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let from = from.min(bytes.len());
        match memmem::find(&bytes[from..], query.as_bytes()) {
            Some(offset) => Some(from + offset),
            None => memmem::find(bytes, query.as_bytes()),
        }
    }

    /// Returns the offset of the last match before `end`, or else of the last of all.
    pub fn find_before(&self, query: &str, end: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        memmem::rfind(&bytes[..end.min(bytes.len())], query.as_bytes())
            .or_else(|| memmem::rfind(bytes, query.as_bytes()))
    }

    pub fn count(&self, query: &str) -> usize {
        memmem::find_iter(self.text.as_bytes(), query.as_bytes())
            .take(MAX_COUNTED_MATCHES)
            .count()
    }

    pub fn line_start(&self, line: usize) -> usize {
        self.line_starts.get(line).copied().unwrap_or(0)
    }

    /// Returns the line that holds `offset`, and that line's text before it.
    pub fn locate(&self, offset: usize) -> (usize, &str) {
        let line = self
            .line_starts
            .partition_point(|start| *start <= offset)
            .saturating_sub(1);
        (
            line,
            self.text
                .get(self.line_start(line)..offset)
                .unwrap_or_default(),
        )
    }
}
