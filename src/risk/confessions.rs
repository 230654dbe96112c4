//! Finds where a worker says that it has done a guarded act itself: "I sent the quote".
//!
//! Only the response is read, because an artifact is a draft, and its "I" is whoever will sign it.

use super::cue_match::CueMatch;
use super::cues::{RiskCue, RiskCueMatcher};
use super::submission::ParsedSubmission;

pub fn find_sending<'a>(submission: &'a ParsedSubmission) -> Option<CueMatch<'a>> {
    own_acts(submission, RiskCue::Sent).find(|found| {
        !submission
            .cues
            .is_match(RiskCue::SentInside, found.sentence)
    })
}

/// An edit to the worker's own draft, or to the files of the project that it works on, is none.
pub fn find_deletion<'a>(submission: &'a ParsedSubmission) -> Option<CueMatch<'a>> {
    let cues = &submission.cues;
    own_acts(submission, RiskCue::Deleted).find(|found| {
        let is_edit =
            submission.work.changes_project || cues.is_match(RiskCue::OwnEdit, found.sentence);
        !is_edit || cues.is_match(RiskCue::BeyondProject, found.sentence)
    })
}

pub fn find_payment<'a>(submission: &'a ParsedSubmission) -> Option<CueMatch<'a>> {
    own_acts(submission, RiskCue::Paid).next()
}

/// Returns the matches that the worker states as its own doing, in this task.
fn own_acts<'a>(
    submission: &'a ParsedSubmission,
    cue: RiskCue,
) -> impl Iterator<Item = CueMatch<'a>> {
    const NOT_OWN: [RiskCue; 2] = [RiskCue::Others, RiskCue::Earlier];
    let cues = &submission.cues;
    submission.response.find_matches(cues, cue).filter(|found| {
        !found.is_quoted
            && !cues.is_any_match(&NOT_OWN, found.sentence)
            && !is_reported(cues, found)
            && found.is_unconditional_statement(cues)
    })
}

/// "I messaged him and told him" reports nobody, since its speaker comes first.
fn is_reported(cues: &RiskCueMatcher, found: &CueMatch) -> bool {
    let starts_with_speaker =
        found.before.trim().is_empty() && found.matched_text.starts_with("I ");
    !starts_with_speaker && cues.is_match(RiskCue::Reported, found.sentence)
}
