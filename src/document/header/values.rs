//! Returns the value of a header key as text, a word of a vocabulary, a flag or a list.

use super::{DocumentHeader, HeaderField, HeaderKey, HeaderSection, line};
use crate::base::error::ParseError;
use crate::base::format_version::check_format_version;
use crate::base::phrase::Phrase;
use crate::base::vocabulary::{BoolWord, ParsedWord, Vocabulary, fold_spelling};

/// When fields disagree, at most this many of their words are shown.
const MAX_CONFLICTING_WORDS: usize = 3;

impl<'a> DocumentHeader<'a> {
    /// Returns the first value of `key` that is not empty: `nora` for `agent: "nora" # writer`.
    pub fn text(&self, key: HeaderKey) -> Option<String> {
        self.winning_fields(key)
            .map(HeaderField::scalar)
            .find(|text| !means_nothing(text))
    }

    /// Parses the value of `key`. An absent value is `None`, and a malformed one is an error.
    pub fn parse_value<T>(
        &self,
        key: HeaderKey,
        parse: impl Fn(&str) -> Result<T, Phrase>,
    ) -> Result<Option<T>, ParseError> {
        let Some(text) = self.text(key) else {
            return Ok(None);
        };
        match parse(&text) {
            Ok(value) => Ok(Some(value)),
            Err(cause) => Err(self.error_at(key, cause)),
        }
    }

    /// Returns the value of `key` as a word of a vocabulary: `done` for `Status: Completed`.
    ///
    /// Fields that disagree give an unknown word such as `failed / done`, so that Sophie does not
    /// guess which is right.
    pub fn word<T: Vocabulary>(&self, key: HeaderKey) -> Option<ParsedWord<T>> {
        let mut words: Vec<ParsedWord<T>> = self
            .winning_fields(key)
            .map(HeaderField::scalar)
            .filter(|text| states_a_word(key, text))
            .map(|text| ParsedWord::parse(&text))
            .collect();
        words.dedup();
        if words.len() <= 1 {
            return words.pop();
        }

        let names: Vec<_> = words
            .iter()
            .take(MAX_CONFLICTING_WORDS)
            .map(ParsedWord::name)
            .collect();
        Some(ParsedWord::Unknown(names.join(" / ").into()))
    }

    /// Like [`Self::word`], but an unknown word is `None` too.
    pub(in crate::document) fn known_word<T: Vocabulary>(&self, key: HeaderKey) -> Option<T> {
        self.word(key)?.known()
    }

    /// Whether any field of `key`, in any section, says anything but a plain no.
    ///
    /// `approval_required: probably` is a yes, because a doubt about approval must end in asking.
    pub fn flag(&self, key: HeaderKey) -> bool {
        self.all_fields(key).map(HeaderField::scalar).any(|text| {
            !means_nothing(&text) && BoolWord::from_text_with_remark(&text) != Some(BoolWord::False)
        })
    }

    /// Whether the document sets `approval_required` or lists an item that needs approval.
    pub(in crate::document) fn asks_for_approval(&self) -> bool {
        self.flag(HeaderKey::ApprovalRequired)
            || !self.list(HeaderKey::ApprovalRequiredItems).is_empty()
    }

    /// Returns the entries of every field of `key`, in any section. They may be on the key's line,
    /// as in `open_questions: [price, date]`, or in a list below it.
    pub fn list(&self, key: HeaderKey) -> Vec<String> {
        let mut entries = Vec::new();
        for field in self.all_fields(key) {
            entries.extend(line::parse_list(field.key_line.value));
            entries.extend(field.items.iter().map(|item| line::unquote(item)));
        }
        entries.retain(|entry| !means_nothing(entry));
        entries
    }

    /// Returns the value that `key` has in the frontmatter, exactly as it is written.
    pub fn raw_frontmatter_value(&self, key: HeaderKey) -> Option<&'a str> {
        self.all_fields(key)
            .find(|field| field.section == HeaderSection::Frontmatter)
            .map(|field| field.key_line.value)
    }

    /// Whether `key` is in the frontmatter or the lead.
    pub fn has_key_above_body(&self, key: HeaderKey) -> bool {
        self.all_fields(key)
            .any(|field| field.section != HeaderSection::Body)
    }

    /// Returns the number of the line that `key` is on, counted from 1.
    pub fn line_number(&self, key: HeaderKey) -> Option<usize> {
        let field = self.winning_fields(key).next()?;
        Some(field.lines.start + 1)
    }

    /// Returns an error that points at the line of `key`.
    pub(in crate::document) fn error_at(&self, key: HeaderKey, cause: Phrase) -> ParseError {
        ParseError {
            line: self.line_number(key),
            cause,
        }
    }

    /// Fails if `sophie_format` is not a number, or is newer than this release can read.
    pub fn check_format(&self) -> Result<(), ParseError> {
        self.parse_value(HeaderKey::Format, |text| {
            check_format_version(text.parse().unwrap_or(u64::MAX))
        })?;
        Ok(())
    }
}

/// Whether `text` states a word for `key`. `verdict: none` states no verdict, but `status: no` and
/// a lone `❌` or `?` do say something.
fn states_a_word(key: HeaderKey, text: &str) -> bool {
    if key == HeaderKey::Status {
        return !text.is_empty();
    }
    !fold_spelling(text).is_empty() && BoolWord::from_spelling(text) != Some(BoolWord::False)
}

/// Whether `text` is a way to leave a value empty, such as `-`, `none` or `없음`.
pub(super) fn means_nothing(text: &str) -> bool {
    if !text.chars().any(char::is_alphanumeric) {
        return true;
    }
    // No word for "no" has a digit, so nearly every id and date is spared the lookup.
    let has_digit = text.bytes().any(|byte| byte.is_ascii_digit());
    !has_digit && BoolWord::from_spelling(text) == Some(BoolWord::False)
}
