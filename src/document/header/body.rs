//! Returns the parts of a document that are not header fields: its title and its body.

use std::collections::HashSet;

use super::{DocumentHeader, HeaderField, HeaderKey, HeaderSection, line};
use crate::base::error::ParseError;
use crate::base::phrase::say;
use crate::base::text::truncate_chars;

const MAX_TITLE_CHARS: usize = 120;

/// These keys are for Sophie, and tell the reader of an answer nothing.
const BOOKKEEPING_KEYS: [HeaderKey; 7] = [
    HeaderKey::Status,
    HeaderKey::RequestId,
    HeaderKey::SessionId,
    HeaderKey::InputTokens,
    HeaderKey::CachedTokens,
    HeaderKey::OutputTokens,
    HeaderKey::CostUsd,
];

impl<'a> DocumentHeader<'a> {
    /// Returns the `title` field, or else the first heading, or else the first line of prose.
    pub fn title(&self) -> Option<String> {
        let title = self
            .text(HeaderKey::Title)
            .or_else(|| self.title_heading.map(line::strip_markdown))
            .or_else(|| self.first_prose_line())?;
        Some(truncate_chars(&title, MAX_TITLE_CHARS))
    }

    /// Returns the text after the frontmatter.
    pub fn body(&self) -> String {
        join_lines(&self.lines[self.body_start()..])
    }

    /// Returns a response's body without the lines at its top that are only for Sophie, such as
    /// `status: done`.
    pub fn answer_text(&self) -> String {
        let hidden: HashSet<usize> = self
            .fields
            .iter()
            .filter(|field| is_bookkeeping(field))
            .map(|field| field.lines.start)
            .collect();
        let answer: Vec<&str> = (self.body_start()..self.lines.len())
            .filter(|index| !hidden.contains(index))
            .map(|index| self.lines[index])
            .collect();
        join_lines(&answer)
    }

    /// Fails if the document asks for nothing. A header with no text after it is enough only if it
    /// has a title or a key that Sophie does not know, as in `todo: Write the post`.
    pub fn check_not_empty(&self) -> Result<(), ParseError> {
        let has_prose = self
            .prose_lines()
            .any(|text| text.contains(char::is_alphanumeric));
        if has_prose || (0..self.lines.len()).any(|index| self.is_free_form_field(index)) {
            Ok(())
        } else {
            Err(say!("problem.empty").into())
        }
    }

    /// Whether the line at `index` gives a value to the title or to an unknown key.
    fn is_free_form_field(&self, index: usize) -> bool {
        let is_known_field = self
            .fields
            .iter()
            .any(|field| field.lines.contains(&index) && field.key != HeaderKey::Title);
        if is_known_field {
            return false;
        }
        line::parse_key_value(self.lines[index]).is_some_and(|key_line| !key_line.value.is_empty())
    }

    fn first_prose_line(&self) -> Option<String> {
        self.prose_lines()
            .map(line::strip_markdown)
            .find(|text| text.contains(char::is_alphanumeric))
    }

    /// Returns the lines outside the frontmatter and the lead.
    fn prose_lines(&self) -> impl Iterator<Item = &'a str> {
        (self.body_start()..self.lines.len())
            .filter(|index| !self.lead.contains(index))
            .map(|index| self.lines[index])
    }
}

/// Whether the field is only for Sophie. A value of several words, as in
/// `status: done (two files)`, may tell the reader something.
fn is_bookkeeping(field: &HeaderField) -> bool {
    field.section == HeaderSection::Lead
        && BOOKKEEPING_KEYS.contains(&field.key)
        && field.lines.len() == 1
        && !field.key_line.value.trim().contains(' ')
}

/// Joins the lines, without the empty ones at either end.
fn join_lines(lines: &[&str]) -> String {
    lines.join("\n").trim_matches('\n').to_owned()
}
