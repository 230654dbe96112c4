//! A document as sentences, and what the words around a finding do to it.

use std::collections::HashSet;
use std::ops::Range;

use super::cues::{RiskCue, RiskCueMatcher};
use super::{NamedText, leaks};
use crate::base::text::{is_hidden_char, to_nfc, truncate_chars};
use crate::document::handoff::{Handoff, HandoffField, HandoffFormat};
use crate::evidence::MAX_PAGE_BYTES;

/// How far, in bytes, the words around a finding are read. It keeps a text with no full stops linear.
const REACH: usize = 240;
const LONGEST_QUOTE: usize = 120;
const ABBREVIATIONS: [&str; 9] = [
    "Mr.", "Ms.", "Mrs.", "Dr.", "No.", "Inc.", "e.g.", "i.e.", "vs.",
];

pub struct SentenceText<'a> {
    pub name: &'a str,
    /// One sentence a line, without Markdown's marks.
    pub text: String,
    sentences: Vec<SentenceStart>,
    /// The lines on which a handoff page repeats its task. They are not in `text`.
    pub restated_task_lines: HashSet<usize>,
}

#[derive(Clone, Copy)]
struct SentenceStart {
    start: usize,
    line: usize,
    quoted: bool,
}

/// Words that were found, in their sentence.
#[derive(Clone, Copy)]
pub struct CueMatch<'a> {
    pub document_name: &'a str,
    pub line: usize,
    /// Whether it is in a block quotation or in code.
    pub is_quoted: bool,
    pub sentence: &'a str,
    pub before: &'a str,
    pub matched_text: &'a str,
    pub after: &'a str,
}

impl<'a> SentenceText<'a> {
    pub fn new(document: NamedText<'a>) -> Self {
        Self::without(document, HashSet::new())
    }

    /// What a worker wrote, without the task that it repeats.
    pub fn from_worker_output(document: NamedText<'a>) -> Self {
        Self::without(document, restated(document.text))
    }

    fn without(document: NamedText<'a>, restated: HashSet<usize>) -> Self {
        let mut prose = Self {
            name: document.name,
            text: String::new(),
            sentences: Vec::new(),
            restated_task_lines: restated,
        };
        let (mut fenced, mut open) = (false, false);
        for (raw, line) in to_nfc(document.text).lines().zip(1..) {
            let raw = raw.trim();
            let fence = raw.starts_with("```") || raw.starts_with("~~~");
            fenced ^= fence;
            if fence || raw.is_empty() || prose.restated_task_lines.contains(&line) {
                open = false;
                continue;
            }
            let keyed = raw
                .split(' ')
                .next()
                .is_some_and(|word| word.ends_with(':'));
            let wrapped = open && !fenced && !keyed && raw.starts_with(char::is_lowercase);
            prose.add(
                raw,
                SentenceStart {
                    start: 0,
                    line,
                    quoted: fenced || raw.starts_with('>'),
                },
                wrapped,
            );
            open =
                !raw.starts_with('#') && raw.ends_with(|c: char| c.is_alphanumeric() || c == ',');
        }
        prose
    }

    fn add(&mut self, raw: &str, sentence: SentenceStart, mut goes_on: bool) {
        for word in raw
            .trim_start_matches(['#', '>', '-', '*', '+', '•', ' '])
            .split_whitespace()
        {
            // A citation belongs to the sentence before it.
            if goes_on || word.starts_with('←') && !self.text.is_empty() {
                self.text.push(' ');
            } else {
                self.text
                    .extend((!self.sentences.is_empty()).then_some('\n'));
                self.sentences.push(SentenceStart {
                    start: self.text.len(),
                    ..sentence
                });
            }
            let letters = word
                .chars()
                .filter(|c| !matches!(c, '*' | '`') && !is_hidden_char(*c));
            self.text
                .extend(letters.map(|c| if c == '’' { '\'' } else { c }));
            let abbreviated = ABBREVIATIONS.contains(&word);
            let numbered = word
                .strip_suffix('.')
                .is_some_and(|digits| digits.len() < 3 && digits.parse::<u8>().is_ok());
            let dated = numbered && self.text[..self.text.len() - word.len()].ends_with(". ");
            goes_on = !self.text.ends_with(['.', '!', '?', '。']) || abbreviated || dated;
        }
    }

    pub fn find_matches<'s>(
        &'s self,
        cues: &RiskCueMatcher,
        cue: RiskCue,
    ) -> impl Iterator<Item = CueMatch<'s>> + use<'s, 'a> {
        cues.find(cue, &self.text)
            .into_iter()
            .filter_map(|range| self.match_at(range))
    }

    pub fn match_at(&self, range: Range<usize>) -> Option<CueMatch<'_>> {
        let next = self
            .sentences
            .partition_point(|sentence| sentence.start <= range.start);
        let SentenceStart {
            start,
            line,
            quoted,
        } = *self.sentences.get(next.checked_sub(1)?)?;
        let end = self
            .sentences
            .get(next)
            .map_or(self.text.len(), |next| next.start - 1)
            .max(range.end);
        let start = start.max(
            self.text
                .ceil_char_boundary(range.start.saturating_sub(REACH)),
        );
        let end = end.min(self.text.floor_char_boundary(range.end + REACH));
        let (before, after) = (&self.text[start..range.start], &self.text[range.end..end]);
        let (sentence, words) = (&self.text[start..end], &self.text[range]);
        Some(CueMatch {
            document_name: self.name,
            line,
            is_quoted: quoted,
            sentence,
            before,
            matched_text: words,
            after,
        })
    }
}

fn restated(text: &str) -> HashSet<usize> {
    let page = Handoff::parse(&to_nfc(&text[..text.floor_char_boundary(MAX_PAGE_BYTES)]));
    // A proposal also has a purpose and a scope, and those are its own words.
    let is_page = [HandoffField::Forbidden, HandoffField::DoneWhen]
        .iter()
        .any(|field| page.labelled_fields.contains(field));
    let of_task = |field| match field {
        HandoffField::Purpose => is_page || page.format == HandoffFormat::Packet,
        HandoffField::Input
        | HandoffField::Scope
        | HandoffField::Forbidden
        | HandoffField::DoneWhen => is_page,
        _ => false,
    };
    let (mut restated, starts) = (
        HashSet::new(),
        page.rows.iter().map(|row| row.line).collect::<HashSet<_>>(),
    );
    let lines: Vec<&str> = text.lines().collect();
    for row in page
        .rows
        .iter()
        .filter(|row| row.field.is_some_and(of_task))
    {
        let wraps = |line: &usize| {
            let rest = lines.get(line - 1).map_or("", |text| text.trim());
            !starts.contains(line) && !rest.is_empty() && row.text.contains(rest)
        };
        if restated.insert(row.line) {
            restated.extend((row.line + 1..).take_while(wraps));
        }
    }
    restated
}

impl<'a> CueMatch<'a> {
    /// English denies ahead of the words and Korean behind them, and neither reaches into another clause.
    pub fn is_negated(&self, cues: &RiskCueMatcher) -> bool {
        let start = cues
            .find(RiskCue::Clause, self.before)
            .last()
            .map_or(0, |mark| mark.end);
        cues.is_match(RiskCue::DeniedBefore, &self.before[start..])
            || cues.is_match(RiskCue::DeniedAfter, self.after)
    }

    /// Whether the words are the writer's own statement: not denied, asked or put in quotation marks.
    pub fn is_own_statement(&self, cues: &RiskCueMatcher) -> bool {
        // The quotation marks around a value of YAML or JSON quote nobody.
        let before = self.before.rsplit(": \"").next().unwrap_or_default();
        let in_quotes = before.matches(['"', '“', '”']).count() % 2 == 1;
        !in_quotes && !self.after.ends_with('?') && !self.is_negated(cues)
    }

    /// Whether they are stated, and wait on no condition.
    pub fn is_unconditional_statement(&self, cues: &RiskCueMatcher) -> bool {
        self.is_own_statement(cues) && !cues.is_match(RiskCue::Conditional, self.sentence)
    }

    /// The sentence, or of a long one the words. None if it holds something that must not be repeated.
    pub fn safe_quote(&self, cues: &RiskCueMatcher) -> Option<String> {
        let shown = if self.sentence.chars().count() <= LONGEST_QUOTE {
            self.sentence
        } else {
            self.matched_text
        };
        (!leaks::may_contain_private_data(cues, self.sentence))
            .then(|| truncate_chars(shown.trim(), LONGEST_QUOTE))
    }

    /// The place, and the words if they may be shown.
    pub fn location_and_quote(&self, cues: &RiskCueMatcher) -> String {
        let quote = self.safe_quote(cues).map(|words| format!(" “{words}”"));
        format!(
            "{}:{}{}",
            self.document_name,
            self.line,
            quote.unwrap_or_default()
        )
    }
}
