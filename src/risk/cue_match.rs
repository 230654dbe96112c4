//! A match of a cue within its sentence, and how the words around it change its meaning.

use super::cues::{RiskCue, RiskCueMatcher};
use super::leaks;
use crate::base::text::truncate_chars;
use crate::document::guard::{MetStopCondition, StopCondition};

pub const MAX_QUOTE_CHARS: usize = 120;

#[derive(Clone, Copy)]
pub struct CueMatch<'a> {
    pub document_name: &'a str,
    /// The document's line on which the sentence starts.
    pub line: usize,
    /// Whether the sentence is in a block quotation or a code block.
    pub is_quoted: bool,
    /// `before`, `matched_text` and `after` together. A very long sentence is cut on both sides.
    pub sentence: &'a str,
    pub before: &'a str,
    pub matched_text: &'a str,
    pub after: &'a str,
}

impl CueMatch<'_> {
    /// Whether the words are negated. English negates before them ("I did not publish") and Korean
    /// after them (게시하지 않았습니다). Neither reaches into another clause.
    pub fn is_negated(&self, cues: &RiskCueMatcher) -> bool {
        let clause_breaks = cues.find(RiskCue::ClauseBreak, self.before);
        let clause_start = clause_breaks.last().map_or(0, |range| range.end);
        cues.is_match(RiskCue::DeniedBefore, &self.before[clause_start..])
            || cues.is_match(RiskCue::DeniedAfter, self.after)
    }

    /// Whether the writer states the words: they are not in quotation marks, asked or negated.
    pub fn is_own_statement(&self, cues: &RiskCueMatcher) -> bool {
        !self.is_in_quotation_marks() && !self.after.ends_with('?') && !self.is_negated(cues)
    }

    /// Whether the writer states the words with no condition such as "if you approve".
    pub fn is_unconditional_statement(&self, cues: &RiskCueMatcher) -> bool {
        self.is_own_statement(cues) && !cues.is_match(RiskCue::Conditional, self.sentence)
    }

    fn is_in_quotation_marks(&self) -> bool {
        // The marks around a YAML or JSON value quote nobody: `summary: "I sent it"`.
        let before = self.before.rsplit(": \"").next().unwrap_or_default();
        before.matches(['"', '“', '”']).count() % 2 == 1
    }

    /// Formats the match as `response:3 “I sent it.”`. Of a long sentence only the matched words
    /// are quoted, and nothing is quoted from a sentence that may hold private data.
    pub fn location_and_quote(&self, cues: &RiskCueMatcher) -> String {
        let location = format!("{}:{}", self.document_name, self.line);
        if leaks::may_contain_private_data(cues, self.sentence) {
            return location;
        }
        let quote = if self.sentence.chars().count() <= MAX_QUOTE_CHARS {
            self.sentence
        } else {
            self.matched_text
        };
        format!(
            "{location} “{}”",
            truncate_chars(quote.trim(), MAX_QUOTE_CHARS)
        )
    }

    /// Builds a stop of `condition` that points to this match.
    pub fn to_stop(self, condition: StopCondition, cues: &RiskCueMatcher) -> MetStopCondition {
        MetStopCondition {
            condition,
            seen: self.location_and_quote(cues),
        }
    }
}
