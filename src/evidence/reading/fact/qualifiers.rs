//! Reads the words that touch a value and qualify it: "about 60%", "from 20 to 50", "$24/seat".

use super::{ChangeEnd, Fact};
use crate::evidence::reading::cues::Cue;
use crate::evidence::reading::quantity::Exactness;
use crate::evidence::reading::words::{MEANING_LEXICON, QualifierWords};
use crate::evidence::values::cursor::TextCursor;

/// A qualifier is looked for in this many bytes before a value.
const MAX_BYTES_BEFORE: usize = 24;

impl Fact {
    /// Sets the fact's end of a change, its nearest cue and its exactness from the words of `text`
    /// that touch it.
    pub(super) fn read_qualifiers(&mut self, text: &str) {
        let range = &self.span.range;
        let start = text.floor_char_boundary(range.start.saturating_sub(MAX_BYTES_BEFORE));
        let neighbours = Neighbours {
            before: text[start..range.start]
                .trim_end_matches([' ', '*'])
                .to_ascii_lowercase(),
            after: text[range.end..].trim_start_matches([' ', '*']),
        };

        self.change_end = neighbours.change_end();
        if let Some(cue) = neighbours.cue() {
            self.near_cues.insert(cue);
        }
        if let Some(quantity) = &mut self.quantity
            && let Some(exactness) = neighbours.exactness(&self.literal)
        {
            quantity.exactness = exactness;
        }
    }
}

/// The text on each side of a value, without the spaces and emphasis next to it.
struct Neighbours<'a> {
    /// In lower case.
    before: String,
    after: &'a str,
}

impl Neighbours<'_> {
    /// Reads "from 20" and `20에서` as the old end, and "to 50" and `50으로` as the new one.
    fn change_end(&self) -> Option<ChangeEnd> {
        if self.has_qualifier(|words| &words.old) {
            Some(ChangeEnd::Old)
        } else if self.has_qualifier(|words| &words.new) {
            Some(ChangeEnd::New)
        } else {
            None
        }
    }

    /// Reads "25% under" as a fall, "25% over" as a rise, and "$24/seat" as a rate.
    fn cue(&self) -> Option<Cue> {
        let is_rate = self
            .after
            .strip_prefix('/')
            .is_some_and(|rest| rest.trim_start().starts_with(char::is_alphabetic));
        if self.phrase_ends_with(&MEANING_LEXICON.gap.below) {
            Some(Cue::Fall)
        } else if self.phrase_ends_with(&MEANING_LEXICON.gap.above) {
            Some(Cue::Rise)
        } else if is_rate {
            Some(Cue::Per)
        } else {
            None
        }
    }

    /// Reads "over 100", `100여 명`, "nearly 100" and "about 100". `literal` is the value's own text.
    fn exactness(&self, literal: &str) -> Option<Exactness> {
        let is_round_and_more = literal.contains('여') && literal.contains('0');
        // The tilde of "3~5" makes a range, and does not mean "about".
        let ends_range = self
            .before
            .strip_suffix('~')
            .is_some_and(|rest| rest.trim_end().ends_with(char::is_alphanumeric));

        if is_round_and_more || self.has_qualifier(|words| &words.over) {
            Some(Exactness::Over)
        } else if self.has_qualifier(|words| &words.under) {
            Some(Exactness::Under)
        } else if !ends_range && self.has_qualifier(|words| &words.about) {
            Some(Exactness::About)
        } else {
            None
        }
    }

    /// Whether a word of one list touches the value. `list` picks that list for each side.
    fn has_qualifier(&self, list: impl Fn(&QualifierWords) -> &[String]) -> bool {
        list(&MEANING_LEXICON.before)
            .iter()
            .any(|word| ends_with_whole_word(&self.before, word))
            || list(&MEANING_LEXICON.after)
                .iter()
                .any(|word| self.after.starts_with(word.as_str()))
    }

    /// Whether `word` follows the value and ends its phrase. "25% over" and "25% over because of
    /// rent" compare with a plan, and "25% over three years" does not.
    fn phrase_ends_with(&self, word: &str) -> bool {
        let Some(rest) = self.after.strip_prefix(word) else {
            return false;
        };
        let next = TextCursor::new(rest, 0).eat_optional(" ");
        !next.next_is(char::is_alphanumeric)
            || (rest.starts_with(' ') && next.next_is_word(&MEANING_LEXICON.connectives))
    }
}

/// "up to" ends with the word "to", and "photo" does not.
fn ends_with_whole_word(text: &str, word: &str) -> bool {
    text.strip_suffix(word).is_some_and(|rest| {
        !word.starts_with(char::is_alphabetic) || !rest.ends_with(char::is_alphanumeric)
    })
}
