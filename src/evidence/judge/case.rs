//! What a judge is shown, and the check that its quotations are in it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use sha2::{Digest as _, Sha256};

use super::{AnswerKind, JudgeAnswer, JudgeSources, Question};
use crate::base::digest::Digest;
use crate::base::text::to_nfc;
use crate::evidence::reading::{LinePosition, ParsedLine, TextCache, TextId, WeightedTerms};
use crate::evidence::report::LineSpan;
use crate::evidence::sources::{CitedPassage, Source};
use crate::evidence::values::NormalizedText;

/// An answer's further quotations are ignored.
const MAX_QUOTES: usize = 6;
/// A confirmation must quote lines that have this share of the claim's words.
const MIN_SHARED_WORDS: f32 = 0.15;

pub struct JudgeCase<'a> {
    pub questions: Vec<Question>,
    /// Whether the judge sees all of every source, and not only the lines near each claim.
    pub has_whole_sources: bool,
    /// The digest of all the files, shown or not.
    pub files_digest: Digest,
    pub request_digest: Digest,
    /// The shown lines of each source. The request has an empty path.
    shown: Vec<CitedPassage>,
    texts: &'a TextCache,
}

/// Words that a judge has quoted, in the lines that have them.
pub(super) struct Quotation {
    pub passage: CitedPassage,
    /// The quoted bytes of the passage's text.
    pub range: Range<usize>,
}

impl<'a> JudgeCase<'a> {
    pub(super) fn new(
        questions: Vec<Question>,
        sources: JudgeSources<'a>,
        max_bytes: usize,
    ) -> Self {
        let JudgeSources {
            mut files,
            request,
            texts,
        } = sources;
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files.dedup_by(|a, b| a.path == b.path);

        let mut hasher = Sha256::new();
        for file in &files {
            hasher.update(Digest::from_content(file.text()).to_string());
        }

        let total_bytes: usize = files.iter().map(|file| file.text().len()).sum();
        let has_whole_sources = total_bytes <= max_bytes;
        let mut shown: Vec<CitedPassage> = if has_whole_sources {
            files.into_iter().filter_map(whole_passage).collect()
        } else {
            nearest_passages(&questions, texts, max_bytes)
        };
        let request_digest = Digest::from_content(request);
        let request = Source::new(String::new(), to_nfc(request).into_owned(), false);
        shown.extend(whole_passage(Rc::new(request)));

        Self {
            questions,
            has_whole_sources,
            files_digest: hasher.into(),
            request_digest,
            shown,
            texts,
        }
    }

    /// Returns the path of each source, or `None` for the request, with its runs of shown lines.
    pub fn excerpts(&self) -> impl Iterator<Item = (Option<&str>, Vec<&str>)> {
        self.shown.iter().map(|passage| {
            let source = &passage.source;
            let spans = passage.spans.iter();
            let runs = spans.filter_map(|span| source.text_of_lines(span.lines()));
            let path = Some(source.path.as_str()).filter(|path| !path.is_empty());
            (path, runs.collect())
        })
    }

    /// Whether `answer` to the question at `position` rests on words that the sources have.
    pub fn accepts(&self, position: usize, answer: &JudgeAnswer) -> bool {
        self.find_quotations(position, answer).is_some()
    }

    /// Returns `None` if the answer needs a quotation and has none, or if one is not there.
    pub(super) fn find_quotations(
        &self,
        position: usize,
        answer: &JudgeAnswer,
    ) -> Option<Vec<Quotation>> {
        if matches!(answer.kind, AnswerKind::NotStated | AnswerKind::NoOpinion) {
            return Some(Vec::new());
        }
        let question = &self.questions[position];
        let mut quotations = Vec::new();
        for quote in answer.quotes.iter().take(MAX_QUOTES) {
            // Each part of a quotation with a gap must be found by itself.
            for part in quote.replace("...", "…").split('…') {
                let letters = NormalizedText::alphanumeric_only(part).text.into_owned();
                if !letters.is_empty() {
                    quotations.push(self.find_letters(question, letters)?);
                }
            }
        }

        let is_idle_confirmation =
            answer.kind == AnswerKind::Confirmed && !self.bears_on(question, &quotations);
        if quotations.is_empty() || is_idle_confirmation {
            return None;
        }
        Some(quotations)
    }

    /// Looks first in the source that has the question's closest line.
    fn find_letters(&self, question: &Question, letters: String) -> Option<Quotation> {
        let closest_text = question
            .lines
            .first()
            .and_then(|line| self.texts.get(line.text_id));
        let mut passages: Vec<&CitedPassage> = self.shown.iter().collect();
        passages.sort_by_key(|passage| {
            closest_text.is_none_or(|text| text.source.path != passage.source.path)
        });

        let parts = [letters];
        passages.into_iter().find_map(|shown| {
            let spans = shown.spans_of(shown.find_letter_runs(&parts)?);
            let passage = CitedPassage::new(shown.source.clone(), spans)?;
            let range = passage.find_letter_runs(&parts)?;
            Some(Quotation { passage, range })
        })
    }

    /// Whether the quoted lines have to do with the claim. A judge that a source has told to
    /// confirm everything would quote any line at all. Texts in two languages share no words, so
    /// they pass.
    fn bears_on(&self, question: &Question, quotations: &[Quotation]) -> bool {
        let mut terms = Vec::new();
        for line in quotations
            .iter()
            .flat_map(|quotation| self.parse_lines(&quotation.passage))
        {
            if line.is_korean() != question.is_korean {
                return true;
            }
            terms.extend(line.terms.iter().chain(line.context_terms.iter()));
        }
        let terms: WeightedTerms = terms.into_iter().collect();
        question.terms.fraction_found_in(&terms) >= MIN_SHARED_WORDS
    }

    fn parse_lines(&self, passage: &CitedPassage) -> Vec<Rc<ParsedLine>> {
        // The request, and a source that no rule has read, are not among the parsed texts.
        let Some(text) = self.texts.get_by_source(&passage.source) else {
            let line = ParsedLine::parse_prose(&passage.text, LinePosition::detached());
            return vec![Rc::new(line)];
        };
        let numbers = passage.spans.iter().flat_map(|span| span.lines());
        numbers
            .flat_map(|number| text.line_chunks(number))
            .map(|(chunk, _)| text.parse_chunk(chunk))
            .collect()
    }
}

fn whole_passage(source: Rc<Source>) -> Option<CitedPassage> {
    let spans = vec![source.all_lines()];
    CitedPassage::new(source, spans)
}

/// Returns the lines that fit in `max_bytes`: the closest line of each question, then the second
/// closest of each, and so on. A line comes with its headings and its two neighbours.
fn nearest_passages(
    questions: &[Question],
    texts: &TextCache,
    max_bytes: usize,
) -> Vec<CitedPassage> {
    let mut chosen: BTreeMap<TextId, BTreeSet<usize>> = BTreeMap::new();
    let mut bytes_left = max_bytes;
    let most_lines = questions.iter().map(|question| question.lines.len()).max();
    for rank in 0..most_lines.unwrap_or(0) {
        for line in questions
            .iter()
            .filter_map(|question| question.lines.get(rank))
        {
            let Some(text) = texts.get(line.text_id) else {
                continue;
            };
            let mut wanted = vec![line.number, line.number - 1, line.number + 1];
            wanted.extend(text.context_lines(line.number));
            let numbers = chosen.entry(line.text_id).or_default();
            for number in wanted {
                if let Some(words) = text.source.line(number)
                    && words.len() <= bytes_left
                    && numbers.insert(number)
                {
                    bytes_left -= words.len();
                }
            }
        }
    }

    let mut passages = Vec::new();
    for (id, numbers) in chosen {
        // The request is shown whole, apart from the files.
        if let Some(text) = texts.get(id)
            && !text.source.path.is_empty()
        {
            let spans = LineSpan::runs_of(numbers.into_iter().collect());
            passages.extend(CitedPassage::new(text.source.clone(), spans));
        }
    }
    passages
}
