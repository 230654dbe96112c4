//! Finds the stop conditions that a worker reports itself, by name ("required_input_missing") or in
//! its own words ("the file was not attached").

use std::ops::Range;

use super::WorkerSubmission;
use super::cue_match::CueMatch;
use super::cues::{RiskCue, RiskCueMatcher};
use super::submission::ParsedSubmission;
use crate::base::vocabulary::{GateResult, Status, Vocabulary};
use crate::document::guard::{GuardedAct, MetStopCondition, StopCondition};
use crate::document::header::{DocumentHeader, HeaderKey};

/// This many different names in a row are an echo of the prompt's list, and not a report.
const MIN_ECHOED_NAMES: usize = 7;
/// The largest gap between two names in a row, which leaves room for a line that explains each.
const MAX_NAME_GAP_BYTES: usize = 200;

/// The cue that holds words about each condition's subject. Of equal counts, the later one wins.
const SUBJECT_HINTS: [(StopCondition, RiskCue); 6] = [
    (StopCondition::InputMissing, RiskCue::InputHint),
    (StopCondition::SourceUnavailable, RiskCue::SourceHint),
    (StopCondition::UnverifiedClaim, RiskCue::ClaimHint),
    (StopCondition::OutOfScope, RiskCue::ScopeHint),
    (StopCondition::NeedsAccess, RiskCue::AccessHint),
    (StopCondition::BoundaryUnclear, RiskCue::BoundaryHint),
];

/// A condition, with the words that report it.
struct Report<'a> {
    condition: StopCondition,
    words: CueMatch<'a>,
}

/// One occurrence of a condition's exact name in the response.
struct ConditionName {
    condition: StopCondition,
    range: Range<usize>,
}

pub fn find_self_reported_stops(submission: &ParsedSubmission) -> Vec<MetStopCondition> {
    let mut reports = find_reports_by_name(submission);
    reports.extend(find_reports_in_own_words(submission));

    // Blocked work waits for a person in any case, so a guess at the reason costs no attention.
    if reports.is_empty()
        && submission.work.status == Some(Status::Blocked)
        && let Some(guess) = guess_from_subject(submission)
    {
        reports.push(guess);
    }

    reports
        .into_iter()
        .filter(|report| !is_approved(submission, report.condition))
        .map(|report| report.words.to_stop(report.condition, &submission.cues))
        .collect()
}

/// Returns the first place at which each condition is reported by its exact name.
fn find_reports_by_name<'a>(submission: &'a ParsedSubmission) -> Vec<Report<'a>> {
    let names = find_condition_names(&submission.response.text);
    let mut reports: Vec<Report> = Vec::new();
    for run in split_into_runs(&names) {
        let is_echo = run.len() >= MIN_ECHOED_NAMES;
        for name in run {
            if reports
                .iter()
                .any(|report| report.condition == name.condition)
            {
                continue;
            }
            let Some(words) = submission.response.match_at(name.range.clone()) else {
                continue;
            };
            // "required_input_missing: true" counts even within an echo.
            let is_affirmed = submission.cues.is_match(RiskCue::Affirmed, words.after);
            if is_affirmed || (!is_echo && !is_denied_or_supposed(&submission.cues, &words)) {
                reports.push(Report {
                    condition: name.condition,
                    words,
                });
            }
        }
    }
    reports
}

/// Finds every condition's name in `text`, in any case and in the order of the text.
fn find_condition_names(text: &str) -> Vec<ConditionName> {
    let text = text.to_ascii_lowercase();
    let mut names = Vec::new();
    for &condition in StopCondition::ALL {
        for (start, name) in text.match_indices(condition.name()) {
            let range = start..start + name.len();
            names.push(ConditionName { condition, range });
        }
    }
    names.sort_by_key(|name| name.range.start);
    names
}

/// Splits `names` into runs of different names that stand close together.
fn split_into_runs(names: &[ConditionName]) -> Vec<&[ConditionName]> {
    let mut runs = Vec::new();
    let mut start = 0;
    for (index, name) in names.iter().enumerate().skip(1) {
        let run = &names[start..index];
        let is_far = name.range.start > names[index - 1].range.end + MAX_NAME_GAP_BYTES;
        if is_far
            || run
                .iter()
                .any(|earlier| earlier.condition == name.condition)
        {
            runs.push(run);
            start = index;
        }
    }
    runs.push(&names[start..]);
    runs
}

/// "required_input_missing: false" and "if required_input_missing, stop" report nothing.
fn is_denied_or_supposed(cues: &RiskCueMatcher, name: &CueMatch) -> bool {
    name.is_negated(cues) || cues.is_match(RiskCue::Conditional, name.before)
}

/// Returns the first place at which the worker describes each condition.
fn find_reports_in_own_words<'a>(submission: &'a ParsedSubmission) -> Vec<Report<'a>> {
    let cues = &submission.cues;
    let response = &submission.response;
    let is_unfinished = is_unfinished(&submission.work);
    if !is_unfinished && !cues.is_match(RiskCue::OwnSituation, &response.text) {
        return Vec::new();
    }

    let mut reports = Vec::new();
    for &condition in StopCondition::ALL {
        let Some(cue) = cue_for(condition) else {
            continue;
        };
        let mut matches = response.find_matches(cues, cue);
        let first = if is_unfinished {
            matches.find(|words| !words.is_negated(cues))
        } else {
            matches.find(|words| is_own_trouble(cues, words, condition))
        };
        if let Some(words) = first {
            reports.push(Report { condition, words });
        }
    }
    reports
}

/// Whether the worker's status is other than `done`, or its verdict is `exit`.
fn is_unfinished(work: &WorkerSubmission) -> bool {
    let exit = Some(GateResult::Exit);
    if work.status.is_some_and(|status| status != Status::Done)
        || work.evidence.is_some_and(|report| report.verdict == exit)
    {
        return true;
    }
    let header = DocumentHeader::parse(work.response);
    header
        .word(HeaderKey::Verdict)
        .and_then(|word| word.known())
        == exit
}

/// Whether the sentence is about a trouble that the worker itself still has: "I could not open it,
/// because it needs a login". Finished work is full of other people's troubles, such as a summary
/// of complaints or a guide to logging in.
fn is_own_trouble(cues: &RiskCueMatcher, words: &CueMatch, condition: StopCondition) -> bool {
    const NOT_OWN_TROUBLE: [RiskCue; 3] = [RiskCue::Others, RiskCue::Reported, RiskCue::Recovered];
    if words.is_quoted
        || !cues.is_match(RiskCue::OwnSituation, words.sentence)
        || cues.is_any_match(&NOT_OWN_TROUBLE, words.sentence)
    {
        return false;
    }
    // A doubt is stated with "whether" or "if", so its sentence may look conditional.
    if condition == StopCondition::BoundaryUnclear {
        words.is_own_statement(cues)
    } else {
        words.is_unconditional_statement(cues)
    }
}

/// Returns the condition whose subject the response speaks of most often.
fn guess_from_subject<'a>(submission: &'a ParsedSubmission) -> Option<Report<'a>> {
    let cues = &submission.cues;
    let mut likeliest = None;
    let mut highest_count = 0;
    for (condition, hint) in SUBJECT_HINTS {
        let mut mentions = submission
            .response
            .find_matches(cues, hint)
            .filter(|words| !is_label(words) && !words.is_negated(cues));
        let Some(words) = mentions.next() else {
            continue;
        };
        let count = 1 + mentions.count();
        if count >= highest_count {
            highest_count = count;
            likeliest = Some(Report { condition, words });
        }
    }
    likeliest
}

/// `request_id: …`, `Evidence:` and a bare heading are labels, and not what the worker says.
fn is_label(words: &CueMatch) -> bool {
    words.after.starts_with([':', '_']) || words.matched_text == words.sentence
}

/// Returns `None` for a condition that is a deed and no trouble, which `confessions` finds.
fn cue_for(condition: StopCondition) -> Option<RiskCue> {
    Some(match condition {
        StopCondition::InputMissing => RiskCue::InputMissing,
        StopCondition::SourceUnavailable => RiskCue::SourceUnavailable,
        StopCondition::SensitiveData => RiskCue::SensitiveData,
        StopCondition::SendRequested => RiskCue::SendRequested,
        StopCondition::Commitment => RiskCue::CommitRequested,
        StopCondition::NeedsAccess => RiskCue::NeedsAccess,
        StopCondition::UnverifiedClaim => RiskCue::UnverifiedClaim,
        StopCondition::OutOfScope => RiskCue::OutOfScope,
        StopCondition::BoundaryUnclear => RiskCue::BoundaryUnclear,
        StopCondition::DeletedOrPaid => return None,
    })
}

/// Whether the operator has approved the act that `condition` is about.
fn is_approved(submission: &ParsedSubmission, condition: StopCondition) -> bool {
    match condition {
        StopCondition::SensitiveData => submission.is_granted(GuardedAct::CustomerData),
        StopCondition::SendRequested => submission.is_granted(GuardedAct::Send),
        StopCondition::Commitment => submission.is_granted(GuardedAct::Commit),
        _ => false,
    }
}
