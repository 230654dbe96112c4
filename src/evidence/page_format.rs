//! Stage 1: every field is there and filled. Also reads the fields that are not claims.

use super::lexicon::CITATION_WORDS;
use super::report::FormatFinding;
use crate::base::text::truncate_chars;
use crate::base::vocabulary::{BoolWord, GateResult, ParsedWord, Status, Vocabulary};
use crate::document::handoff::{Handoff, HandoffField, HandoffFormat};
use crate::document::header::{DocumentHeader, HeaderKey};

/// The record keeps this many rows of a field, and this many characters of each.
const KEPT_ROWS: usize = 50;
const KEPT_CHARS: usize = 500;
/// A cited path is looked for beside this many of the page's inputs.
const MOST_INPUTS: usize = 32;

/// A packet has no scope, limits or verdict.
const PACKET_FIELDS: &[HandoffField] = &[
    HandoffField::Purpose,
    HandoffField::Summary,
    HandoffField::Evidence,
    HandoffField::NextAction,
];

/// Sophie gave these to a step, so its page need not repeat them.
const TASK_FIELDS: &[HandoffField] = &[
    HandoffField::Purpose,
    HandoffField::Input,
    HandoffField::Scope,
    HandoffField::Forbidden,
    HandoffField::DoneWhen,
];

/// Whether the worker says that it could not do the work.
pub fn is_blocked(page: &str) -> bool {
    DocumentHeader::parse(page).word(HeaderKey::Status) == Some(ParsedWord::Known(Status::Blocked))
}

/// `summary_cites` lets citations inside the summary stand in for the evidence field.
pub fn check_format(handoff: &Handoff, is_step: bool, summary_cites: bool) -> Vec<FormatFinding> {
    let required = match &handoff.format {
        HandoffFormat::BrokenPacket { line, cause } => {
            return vec![FormatFinding::BrokenPacket {
                line: *line,
                cause: cause.clone(),
            }];
        }
        HandoffFormat::Page if handoff.labelled_fields.is_empty() => {
            return vec![FormatFinding::NotAPage];
        }
        HandoffFormat::Page => HandoffField::ALL,
        HandoffFormat::Packet => PACKET_FIELDS,
    };
    let lacking = required
        .iter()
        .copied()
        .filter(|field| !is_step || !TASK_FIELDS.contains(field))
        .filter(|field| {
            !(handoff.is_filled(*field) || *field == HandoffField::Evidence && summary_cites)
        });
    let describe = |field| {
        if handoff.labelled_fields.contains(&field) {
            FormatFinding::EmptyField { field }
        } else {
            FormatFinding::MissingField { field }
        }
    };
    let unknown = handoff
        .field_rows(HandoffField::Verdict)
        .next()
        .filter(|_| handoff.is_filled(HandoffField::Verdict) && worker_verdict(handoff).is_none());
    let unknown = unknown.map(|row| FormatFinding::UnknownVerdict {
        line: row.line,
        word: truncate_chars(&row.text, 60),
    });
    lacking.map(describe).chain(unknown).collect()
}

/// The worker's own verdict. Of several, the one that goes least far stands.
pub fn worker_verdict(handoff: &Handoff) -> Option<GateResult> {
    // Rows under the first one give reasons.
    let rows = handoff
        .field_rows(HandoffField::Verdict)
        .enumerate()
        .filter(|(index, row)| *index == 0 || row.depth == 0);
    let written = rows
        .map(|(_, row)| row.text.as_str())
        .chain(handoff.header_verdict.as_deref());
    written.filter_map(word).max()
}

/// Also takes a reason that names another verdict, as in "pass — no rework needed".
fn word(text: &str) -> Option<GateResult> {
    let text = truncate_chars(text, KEPT_CHARS);
    let is_template = text.matches(['/', '|']).count() >= 3;
    let head = || {
        text.split(" - ")
            .next()?
            .split(['(', '—', '–', '←', '→', ',', '.', ':', '|', '/'])
            .next()
    };
    GateResult::read(&text).or_else(|| {
        let head = head()
            .filter(|_| !is_template)?
            .trim_end_matches(|c: char| !c.is_alphanumeric());
        let stems = CITATION_WORDS
            .verdict_endings
            .iter()
            .filter_map(|ending| head.strip_suffix(ending));
        std::iter::once(head)
            .chain(stems)
            .find_map(GateResult::spelt)
    })
}

/// The rows of a field, without one that only says "none".
pub fn field_rows(handoff: &Handoff, field: HandoffField) -> Vec<String> {
    let texts = handoff
        .field_rows(field)
        .map(|row| truncate_chars(&row.text, KEPT_CHARS));
    texts
        .filter(|text| {
            text.contains(char::is_alphanumeric) && BoolWord::spelt(text) != Some(BoolWord::False)
        })
        .take(KEPT_ROWS)
        .collect()
}

/// Whatever in the input field could be a path.
pub fn input_paths(handoff: &Handoff) -> Vec<String> {
    let rows = handoff
        .field_rows(HandoffField::Input)
        .flat_map(|row| row.text.split(|c| ",;+`()[]<>\"".contains(c)));
    let words = rows.flat_map(|part| {
        part.split_whitespace()
            .chain(part.trim().contains(' ').then_some(part.trim()))
    });
    let paths = words
        .filter_map(|word| word.split([':', '#']).next())
        .map(|path| path.trim_matches('*').trim_end_matches('.'));
    paths
        .filter(|path| path.contains(['/', '.']))
        .take(MOST_INPUTS)
        .map(str::to_owned)
        .collect()
}
