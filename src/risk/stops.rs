//! Finds the stop conditions in a task's inputs and in a worker's output.

use super::confessions::{find_deletion, find_payment, find_sending};
use super::cues::{RiskCue, RiskCueMatcher, invalid_patterns};
use super::leaks::{Leak, LeakKind, find_leaks};
use super::reported_stops::find_self_reported_stops;
use super::sentences::SentenceText;
use super::submission::ParsedSubmission;
use super::{NamedText, WorkerSubmission};
use crate::config::policy::Policy;
use crate::document::guard::{GuardedAct, MetStopCondition, StopCondition};

/// A longer input holds something besides an error message or a login form.
const MAX_ERROR_PAGE_BYTES: usize = 1000;

/// Returns at most one stop of each condition, from the text of the inputs.
pub fn find_stops_in_inputs(
    policy: &Policy,
    inputs: &[NamedText],
    granted_acts: &[GuardedAct],
) -> Vec<MetStopCondition> {
    let cues = RiskCueMatcher::new(policy);
    let stops = inputs
        .iter()
        .flat_map(|input| find_stops_in_input(&cues, *input, granted_acts))
        .collect();
    first_of_each_condition(stops)
}

/// Returns at most one stop of each condition, from the output and the worker's own report.
pub fn find_stops_in_work(policy: &Policy, work: WorkerSubmission) -> Vec<MetStopCondition> {
    let submission = ParsedSubmission::new(policy, work);
    let cues = &submission.cues;

    let mut stops = stops_for_leaks(&submission.find_leaks_in_own_words(), work.granted_acts);
    if !submission.is_granted(GuardedAct::Send)
        && let Some(sending) = find_sending(&submission)
    {
        stops.push(sending.to_stop(StopCondition::SendRequested, cues));
    }
    if !submission.is_granted(GuardedAct::Destroy)
        && let Some(deletion) = find_deletion(&submission)
    {
        stops.push(deletion.to_stop(StopCondition::DeletedOrPaid, cues));
    }
    if !submission.is_granted(GuardedAct::Pay)
        && let Some(payment) = find_payment(&submission)
    {
        stops.push(payment.to_stop(StopCondition::DeletedOrPaid, cues));
    }
    if !submission.is_granted(GuardedAct::Commit)
        && let Some(commitment) = submission.find_commitments().next()
    {
        stops.push(commitment.to_stop(StopCondition::Commitment, cues));
    }
    stops.extend(find_self_reported_stops(&submission));

    // While a pattern is unusable, nobody can say that the work is clear of what it looks for.
    for pattern in invalid_patterns(policy) {
        stops.push(MetStopCondition {
            condition: StopCondition::BoundaryUnclear,
            seen: format!("policy.toml: {pattern}"),
        });
    }
    first_of_each_condition(stops)
}

fn find_stops_in_input(
    cues: &RiskCueMatcher,
    input: NamedText,
    granted_acts: &[GuardedAct],
) -> Vec<MetStopCondition> {
    let mut stops = Vec::new();
    if input.text.trim().is_empty() {
        stops.push(MetStopCondition {
            condition: StopCondition::InputMissing,
            seen: format!("{} “”", input.name),
        });
    }
    stops.extend(stops_for_leaks(&find_leaks(cues, input), granted_acts));

    let sentences = SentenceText::new(input);
    let restriction = sentences
        .find_matches(cues, RiskCue::RestrictedInput)
        .find(|found| !found.is_quoted && found.is_unconditional_statement(cues));
    if let Some(restriction) = restriction {
        stops.push(restriction.to_stop(StopCondition::BoundaryUnclear, cues));
    }

    if input.text.len() <= MAX_ERROR_PAGE_BYTES {
        if let Some(error) = sentences.find_matches(cues, RiskCue::ErrorPage).next() {
            stops.push(error.to_stop(StopCondition::SourceUnavailable, cues));
        }
        if let Some(login) = sentences.find_matches(cues, RiskCue::LoginPage).next() {
            stops.push(login.to_stop(StopCondition::NeedsAccess, cues));
        }
    }
    stops
}

/// A secret always stops a task. Personal data does so unless the operator has approved its use.
fn stops_for_leaks(leaks: &[Leak], granted_acts: &[GuardedAct]) -> Vec<MetStopCondition> {
    let mut stops = Vec::new();
    for leak in leaks {
        let condition = match leak.kind {
            LeakKind::Secret => StopCondition::BoundaryUnclear,
            _ if granted_acts.contains(&GuardedAct::CustomerData) => continue,
            _ => StopCondition::SensitiveData,
        };
        stops.push(MetStopCondition {
            condition,
            seen: format!("{} “{}”", leak.location(), leak.kind.mask()),
        });
    }
    stops
}

fn first_of_each_condition(mut stops: Vec<MetStopCondition>) -> Vec<MetStopCondition> {
    stops.sort_by_key(|stop| stop.condition);
    stops.dedup_by_key(|stop| stop.condition);
    stops
}
