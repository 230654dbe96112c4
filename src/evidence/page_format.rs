//! Checks that a handoff page has all its fields, and reads the fields that hold no claims.

use super::claims::{PageSection, UncheckedClaim};
use super::lexicon::CITATION_WORDS;
use super::report::{FormatFinding, GateMode};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::{BoolWord, GateResult, ParsedWord, Status, Vocabulary};
use crate::document::handoff::{Handoff, HandoffField, HandoffFormat};
use crate::document::header::{DocumentHeader, HeaderKey};

/// The report keeps this many rows of a field.
const MAX_FIELD_ROWS: usize = 50;
/// The report keeps this many characters of a row.
const MAX_ROW_CHARS: usize = 500;
/// A finding quotes this many characters of a verdict that is not understood.
const MAX_VERDICT_CHARS: usize = 60;
/// A cited path is looked for beside this many of the page's inputs.
const MAX_INPUT_PATHS: usize = 32;
/// A verdict with this many separators is an unfilled template: "pass / rework / ask-back / exit".
const TEMPLATE_SEPARATORS: usize = 3;

/// The fields that a YAML packet needs. It has no scope, limits or verdict.
const PACKET_FIELDS: &[HandoffField] = &[
    HandoffField::Purpose,
    HandoffField::Summary,
    HandoffField::Evidence,
    HandoffField::NextAction,
];

/// The fields that Sophie gives to a step, and that its page need not repeat.
const TASK_FIELDS: &[HandoffField] = &[
    HandoffField::Purpose,
    HandoffField::Input,
    HandoffField::Scope,
    HandoffField::Forbidden,
    HandoffField::DoneWhen,
];

/// Returns what the page lacks of the format that `mode` asks for. `claims` are the page's own.
pub fn check_format(
    handoff: &Handoff,
    mode: GateMode,
    is_step: bool,
    claims: &[UncheckedClaim],
) -> Vec<FormatFinding> {
    let mut findings = match mode {
        GateMode::Bare => return Vec::new(),
        GateMode::EvidenceOnly => Vec::new(),
        GateMode::Full => check_fields(handoff, is_step, claims),
    };
    if findings.is_empty() && !claims.iter().any(UncheckedClaim::has_citations) {
        findings.push(FormatFinding::NothingCited);
    }
    findings
}

fn check_fields(handoff: &Handoff, is_step: bool, claims: &[UncheckedClaim]) -> Vec<FormatFinding> {
    let required_fields = match &handoff.format {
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
    // Citations inside the summary can replace the evidence field.
    let summary_has_citations = claims
        .iter()
        .any(|claim| claim.section == PageSection::Summary && claim.has_citations());

    let mut findings = Vec::new();
    for &field in required_fields {
        let is_optional = (is_step && TASK_FIELDS.contains(&field))
            || (field == HandoffField::Evidence && summary_has_citations);
        if is_optional || handoff.is_filled(field) {
            continue;
        }
        if handoff.labelled_fields.contains(&field) {
            findings.push(FormatFinding::EmptyField { field });
        } else {
            findings.push(FormatFinding::MissingField { field });
        }
    }

    if let Some(row) = handoff.field_rows(HandoffField::Verdict).next()
        && handoff.is_filled(HandoffField::Verdict)
        && worker_verdict(handoff).is_none()
    {
        findings.push(FormatFinding::UnknownVerdict {
            line: row.line,
            word: truncate_chars(&row.text, MAX_VERDICT_CHARS),
        });
    }
    findings
}

/// Whether the worker says that it could not do the work.
pub fn is_blocked(page: &str) -> bool {
    DocumentHeader::parse(page).word(HeaderKey::Status) == Some(ParsedWord::Known(Status::Blocked))
}

/// Returns the worker's own verdict. If the page gives several, the furthest from a pass counts.
pub fn worker_verdict(handoff: &Handoff) -> Option<GateResult> {
    let mut verdict = handoff.header_verdict.as_deref().and_then(parse_verdict);
    for (index, row) in handoff.field_rows(HandoffField::Verdict).enumerate() {
        // A nested row after the first one gives a reason, and is no verdict.
        if index == 0 || row.depth == 0 {
            verdict = verdict.max(parse_verdict(&row.text));
        }
    }
    verdict
}

/// Parses a verdict, even where its reason names another one, as in "pass — no rework needed".
fn parse_verdict(text: &str) -> Option<GateResult> {
    let text = truncate_chars(text, MAX_ROW_CHARS);
    if let Some(verdict) = GateResult::from_text_with_remark(&text) {
        return Some(verdict);
    }
    if text.matches(['/', '|']).count() >= TEMPLATE_SEPARATORS {
        return None;
    }

    let before_dash = text.split(" - ").next()?;
    let before_reason = before_dash
        .split(['(', '—', '–', '←', '→', ',', '.', ':', '|', '/'])
        .next()?;
    let word = before_reason.trim_end_matches(|c: char| !c.is_alphanumeric());
    if let Some(verdict) = GateResult::from_spelling(word) {
        return Some(verdict);
    }
    // A Korean verdict may have an ending, as in "통과입니다".
    CITATION_WORDS
        .verdict_endings
        .iter()
        .filter_map(|ending| word.strip_suffix(ending))
        .find_map(GateResult::from_spelling)
}

/// Returns the rows of a field for the report, without those that only say "none".
pub fn field_rows(handoff: &Handoff, field: HandoffField) -> Vec<String> {
    handoff
        .field_rows(field)
        .map(|row| truncate_chars(&row.text, MAX_ROW_CHARS))
        .filter(|text| !says_nothing(text))
        .take(MAX_FIELD_ROWS)
        .collect()
}

fn says_nothing(text: &str) -> bool {
    !text.contains(char::is_alphanumeric) || BoolWord::from_spelling(text) == Some(BoolWord::False)
}

/// Returns whatever in the page's input field could be a path.
pub fn input_paths(handoff: &Handoff) -> Vec<String> {
    handoff
        .field_rows(HandoffField::Input)
        .flat_map(|row| row.text.split(|c| ",;+`()[]<>\"".contains(c)))
        .flat_map(path_candidates)
        .filter_map(as_path)
        .take(MAX_INPUT_PATHS)
        .map(str::to_owned)
        .collect()
}

/// Returns each word of `phrase`, and then the whole phrase, since a path may have spaces.
fn path_candidates(phrase: &str) -> Vec<&str> {
    let phrase = phrase.trim();
    let mut candidates: Vec<&str> = phrase.split_whitespace().collect();
    if phrase.contains(' ') {
        candidates.push(phrase);
    }
    candidates
}

/// Returns `word` without its line numbers and emphasis, if what is left could be a path.
fn as_path(word: &str) -> Option<&str> {
    let before_lines = word.split([':', '#']).next()?;
    let path = before_lines.trim_matches('*').trim_end_matches('.');
    if path.contains(['/', '.']) {
        Some(path)
    } else {
        None
    }
}
