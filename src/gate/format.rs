//! Stage 1: every field is there and filled. Also reads the fields that are not claims.

use super::lexicon::CITING;
use super::report::FormatFinding;
use crate::model::handoff::{Field, Form, Handoff};
use crate::model::header::{Header, Key};
use crate::model::text::shorten;
use crate::model::words::{Flag, GateResult, Status, Vocabulary, Word};

/// The record keeps this many rows of a field, and this many characters of each.
const KEPT_ROWS: usize = 50;
const KEPT_CHARS: usize = 500;
/// A cited path is looked for beside this many of the page's inputs.
const MOST_INPUTS: usize = 32;

/// A packet has no scope, limits or verdict.
const PACKET_FIELDS: &[Field] = &[Field::Purpose, Field::Summary, Field::Evidence, Field::NextAction];

/// Sophie gave these to a step, so its page need not repeat them.
const TASK_FIELDS: &[Field] = &[Field::Purpose, Field::Input, Field::Scope, Field::Forbidden, Field::DoneWhen];

/// Whether the worker says that it could not do the work.
pub fn is_blocked(page: &str) -> bool {
    Header::parse(page).word(Key::Status) == Some(Word::Known(Status::Blocked))
}

/// `summary_cites` lets citations inside the summary stand in for the evidence field.
pub fn findings(handoff: &Handoff, is_step: bool, summary_cites: bool) -> Vec<FormatFinding> {
    let required = match &handoff.form {
        Form::BrokenPacket { line, cause } => {
            return vec![FormatFinding::BrokenPacket { line: *line, cause: cause.clone() }];
        }
        Form::Page if handoff.labelled.is_empty() => return vec![FormatFinding::NotAPage],
        Form::Page => Field::ALL,
        Form::Packet => PACKET_FIELDS,
    };
    let lacking = required
        .iter()
        .copied()
        .filter(|field| !is_step || !TASK_FIELDS.contains(field))
        .filter(|field| !(handoff.is_filled(*field) || *field == Field::Evidence && summary_cites));
    let describe = |field| {
        if handoff.labelled.contains(&field) {
            FormatFinding::EmptyField { field }
        } else {
            FormatFinding::MissingField { field }
        }
    };
    let unknown =
        handoff.of(Field::Verdict).next().filter(|_| handoff.is_filled(Field::Verdict) && verdict(handoff).is_none());
    let unknown = unknown.map(|row| FormatFinding::UnknownVerdict { line: row.line, word: shorten(&row.text, 60) });
    lacking.map(describe).chain(unknown).collect()
}

/// The worker's own verdict. Of several, the one that goes least far stands.
pub fn verdict(handoff: &Handoff) -> Option<GateResult> {
    // Rows under the first one give reasons.
    let rows = handoff.of(Field::Verdict).enumerate().filter(|(index, row)| *index == 0 || row.depth == 0);
    let written = rows.map(|(_, row)| row.text.as_str()).chain(handoff.header_verdict.as_deref());
    written.filter_map(word).max()
}

/// Also takes a reason that names another verdict, as in "pass — no rework needed".
fn word(text: &str) -> Option<GateResult> {
    let text = shorten(text, KEPT_CHARS);
    let is_template = text.matches(['/', '|']).count() >= 3;
    let head = || text.split(" - ").next()?.split(['(', '—', '–', '←', '→', ',', '.', ':', '|', '/']).next();
    GateResult::read(&text).or_else(|| {
        let head = head().filter(|_| !is_template)?.trim_end_matches(|c: char| !c.is_alphanumeric());
        let stems = CITING.verdict_endings.iter().filter_map(|ending| head.strip_suffix(ending));
        std::iter::once(head).chain(stems).find_map(GateResult::spelt)
    })
}

/// The rows of a field, without one that only says "none".
pub fn rows(handoff: &Handoff, field: Field) -> Vec<String> {
    let texts = handoff.of(field).map(|row| shorten(&row.text, KEPT_CHARS));
    texts
        .filter(|text| text.contains(char::is_alphanumeric) && Flag::spelt(text) != Some(Flag::False))
        .take(KEPT_ROWS)
        .collect()
}

/// Whatever in the input field could be a path.
pub fn inputs(handoff: &Handoff) -> Vec<String> {
    let rows = handoff.of(Field::Input).flat_map(|row| row.text.split(|c| ",;+`()[]<>\"".contains(c)));
    let words = rows.flat_map(|part| part.split_whitespace().chain(part.trim().contains(' ').then_some(part.trim())));
    let paths =
        words.filter_map(|word| word.split([':', '#']).next()).map(|path| path.trim_matches('*').trim_end_matches('.'));
    paths.filter(|path| path.contains(['/', '.'])).take(MOST_INPUTS).map(str::to_owned).collect()
}
