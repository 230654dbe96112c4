//! Splits a document into sentences, so that a match can be read with the sentence around it.

use std::collections::HashSet;
use std::ops::Range;

use super::NamedText;
use super::cue_match::CueMatch;
use super::cues::{RiskCue, RiskCueMatcher};
use super::restated_task::find_restated_task_lines;
use crate::base::text::{is_hidden_char, to_nfc};

/// How much of a sentence is read on each side of a match. The bound keeps a text with no full
/// stops from taking quadratic time.
const MAX_CONTEXT_BYTES: usize = 240;
/// Words whose full stop does not end a sentence.
const ABBREVIATIONS: [&str; 9] = [
    "Mr.", "Ms.", "Mrs.", "Dr.", "No.", "Inc.", "e.g.", "i.e.", "vs.",
];
/// The characters that start a Markdown heading, quotation or list item.
const LINE_MARKERS: [char; 7] = ['#', '>', '-', '*', '+', '•', ' '];

pub struct SentenceText<'a> {
    /// The document as it was given.
    pub document: NamedText<'a>,
    /// The document with one sentence on each line, and without Markdown's marks.
    pub text: String,
    sentences: Vec<Sentence>,
    /// The document's lines on which a handoff page repeats its task. They are not in `text`.
    pub restated_task_lines: HashSet<usize>,
}

struct Sentence {
    /// A byte offset into [`SentenceText::text`].
    start: usize,
    origin: Origin,
}

/// Where in the document a sentence starts.
#[derive(Clone, Copy)]
struct Origin {
    line: usize,
    /// Whether the line is in a block quotation or a code block.
    is_quoted: bool,
}

impl<'a> SentenceText<'a> {
    pub fn new(document: NamedText<'a>) -> Self {
        Self::split(document, HashSet::new())
    }

    /// Splits what a worker wrote, and leaves out any copy of its task.
    pub fn from_worker_output(document: NamedText<'a>) -> Self {
        Self::split(document, find_restated_task_lines(document.text))
    }

    fn split(document: NamedText<'a>, restated_task_lines: HashSet<usize>) -> Self {
        let mut result = Self {
            document,
            text: String::new(),
            sentences: Vec::new(),
            restated_task_lines,
        };
        let mut in_code_block = false;
        let mut is_sentence_open = false;
        for (line, number) in to_nfc(document.text).lines().zip(1..) {
            let line = line.trim();
            let is_fence = line.starts_with("```") || line.starts_with("~~~");
            if is_fence {
                in_code_block = !in_code_block;
            }
            if is_fence || line.is_empty() || result.restated_task_lines.contains(&number) {
                is_sentence_open = false;
                continue;
            }

            let origin = Origin {
                line: number,
                is_quoted: in_code_block || line.starts_with('>'),
            };
            let continues_sentence = is_sentence_open && !in_code_block && looks_wrapped(line);
            result.push_line(line, origin, continues_sentence);
            is_sentence_open = leaves_sentence_open(line);
        }
        result
    }

    fn push_line(&mut self, line: &str, origin: Origin, mut continues_sentence: bool) {
        for word in line.trim_start_matches(LINE_MARKERS).split_whitespace() {
            // A citation belongs to the sentence before it: "Sales rose. ← a.md:1".
            let is_citation = word.starts_with('←') && !self.text.is_empty();
            if continues_sentence || is_citation {
                self.text.push(' ');
            } else {
                self.start_sentence(origin);
            }
            self.push_word(word);
            continues_sentence = !self.ends_sentence(word);
        }
    }

    fn start_sentence(&mut self, origin: Origin) {
        if !self.sentences.is_empty() {
            self.text.push('\n');
        }
        self.sentences.push(Sentence {
            start: self.text.len(),
            origin,
        });
    }

    /// Adds a word without its emphasis marks and hidden characters, and with plain apostrophes.
    fn push_word(&mut self, word: &str) {
        for c in word.chars() {
            match c {
                '*' | '`' => {}
                _ if is_hidden_char(c) => {}
                '’' => self.text.push('\''),
                _ => self.text.push(c),
            }
        }
    }

    /// Whether `last_word`, which was just added, ends its sentence.
    fn ends_sentence(&self, last_word: &str) -> bool {
        // A Korean date has a full stop after each part: the "5." and "3." of "2025. 5. 3.".
        let is_short_number = last_word
            .strip_suffix('.')
            .is_some_and(|digits| digits.len() < 3 && digits.parse::<u8>().is_ok());
        let is_part_of_date =
            is_short_number && self.text[..self.text.len() - last_word.len()].ends_with(". ");

        self.text.ends_with(['.', '!', '?', '。'])
            && !ABBREVIATIONS.contains(&last_word)
            && !is_part_of_date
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

    /// Returns the words at `range` of `text`, with the sentence around them.
    pub fn match_at(&self, range: Range<usize>) -> Option<CueMatch<'_>> {
        let next_index = self
            .sentences
            .partition_point(|sentence| sentence.start <= range.start);
        let sentence = self.sentences[..next_index].last()?;
        let sentence_end = match self.sentences.get(next_index) {
            Some(next) => next.start - "\n".len(),
            None => self.text.len(),
        };

        let text = &self.text;
        let min_start = text.ceil_char_boundary(range.start.saturating_sub(MAX_CONTEXT_BYTES));
        let max_end = text.floor_char_boundary(range.end + MAX_CONTEXT_BYTES);
        let start = sentence.start.max(min_start);
        // A pattern may match past the end of its sentence.
        let end = sentence_end.max(range.end).min(max_end);
        Some(CueMatch {
            document_name: self.document.name,
            line: sentence.origin.line,
            is_quoted: sentence.origin.is_quoted,
            sentence: &text[start..end],
            before: &text[start..range.start],
            after: &text[range.end..end],
            matched_text: &text[range],
        })
    }
}

/// Whether a line looks like the rest of a wrapped sentence: it starts in lower case, and not with
/// a key such as "status:".
fn looks_wrapped(line: &str) -> bool {
    let first_word = line.split(' ').next().unwrap_or_default();
    line.starts_with(char::is_lowercase) && !first_word.ends_with(':')
}

/// Whether the next line may continue this one, which is no heading and has no closing punctuation.
fn leaves_sentence_open(line: &str) -> bool {
    !line.starts_with('#') && line.ends_with(|c: char| c.is_alphanumeric() || c == ',')
}
