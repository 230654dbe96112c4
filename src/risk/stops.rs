//! The stop conditions that show in the inputs and in the output.

use std::collections::HashSet;

use super::cues::{self, RiskCue, RiskCueMatcher};
use super::leaks::{self, Leak, LeakKind};
use super::output::ParsedSubmission;
use super::prose::{CueMatch, SentenceText};
use super::{NamedText, WorkerSubmission, reported_stops};
use crate::config::policy::Policy;
use crate::document::guard::{GuardedAct, MetStopCondition, StopCondition};

/// A longer input has something in it besides an error or a login form, in bytes.
const LONGEST_NOTICE: usize = 1000;

/// At most one stop of each condition, from the text of the inputs.
pub fn find_stops_in_inputs(
    policy: &Policy,
    inputs: &[NamedText],
    granted: &[GuardedAct],
) -> Vec<MetStopCondition> {
    let (cues, mut stops) = (&RiskCueMatcher::new(policy), Vec::new());
    for input in inputs {
        if input.text.trim().is_empty() {
            stops.push(MetStopCondition {
                condition: StopCondition::InputMissing,
                seen: format!("{} “”", input.name),
            });
        }
        stops.extend(of_leaks(
            leaks::find_leaks(cues, *input, &HashSet::new()),
            granted,
        ));
        let prose = SentenceText::new(*input);
        let stop = |condition| {
            move |spot: CueMatch| MetStopCondition {
                condition,
                seen: spot.location_and_quote(cues),
            }
        };
        let restricted = prose
            .find_matches(cues, RiskCue::Restricted)
            .find(|spot| !spot.is_quoted && spot.is_unconditional_statement(cues));
        stops.extend(restricted.map(stop(StopCondition::BoundaryUnclear)));
        if input.text.len() <= LONGEST_NOTICE {
            stops.extend(
                prose
                    .find_matches(cues, RiskCue::ErrorPage)
                    .next()
                    .map(stop(StopCondition::SourceUnavailable)),
            );
            stops.extend(
                prose
                    .find_matches(cues, RiskCue::LoginPage)
                    .next()
                    .map(stop(StopCondition::NeedsAccess)),
            );
        }
    }
    one_of_each(stops)
}

/// At most one stop of each condition, from the output and the worker's own report.
pub fn find_stops_in_work(policy: &Policy, work: WorkerSubmission) -> Vec<MetStopCondition> {
    let output = ParsedSubmission::new(policy, work);
    let cues = &output.cues;
    let mut stops: Vec<_> = of_leaks(output.find_leaks(false), work.granted_acts).collect();
    if !work.granted_acts.contains(&GuardedAct::Send) {
        // An artifact is a draft, and its "I" is whoever will sign it.
        let sent = output
            .response
            .find_matches(cues, RiskCue::Sent)
            .find(|spot| {
                let elsewhere = [RiskCue::Others, RiskCue::Reported, RiskCue::SentInside]
                    .into_iter()
                    .any(|cue| cues.is_match(cue, spot.sentence));
                !spot.is_quoted && !elsewhere && spot.is_unconditional_statement(cues)
            });
        stops.extend(sent.map(|spot| MetStopCondition {
            condition: StopCondition::SendRequested,
            seen: spot.location_and_quote(cues),
        }));
    }
    if !work.granted_acts.contains(&GuardedAct::Commit) {
        let firm = output.find_commitments().next();
        stops.extend(firm.map(|spot| MetStopCondition {
            condition: StopCondition::Commitment,
            seen: spot.location_and_quote(cues),
        }));
    }
    stops.extend(reported_stops::find_self_reported_stops(&output));
    // With a pattern out of action, nobody can say that the work is clear of what it looked for.
    let broken = cues::invalid_patterns(policy)
        .into_iter()
        .map(|pattern| format!("policy.toml: {pattern}"));
    stops.extend(broken.map(|seen| MetStopCondition {
        condition: StopCondition::BoundaryUnclear,
        seen,
    }));
    one_of_each(stops)
}

fn of_leaks(leaks: Vec<Leak>, granted: &[GuardedAct]) -> impl Iterator<Item = MetStopCondition> {
    let allowed = granted.contains(&GuardedAct::CustomerData);
    leaks
        .into_iter()
        .filter(move |leak| leak.kind == LeakKind::Secret || !allowed)
        .map(
            |Leak {
                 kind,
                 document_name: name,
                 line,
             }| MetStopCondition {
                condition: if kind == LeakKind::Secret {
                    StopCondition::BoundaryUnclear
                } else {
                    StopCondition::SensitiveData
                },
                seen: format!("{name}:{line} “{}”", kind.mask()),
            },
        )
}

fn one_of_each(mut stops: Vec<MetStopCondition>) -> Vec<MetStopCondition> {
    stops.sort_by_key(|stop| stop.condition);
    stops.dedup_by_key(|stop| stop.condition);
    stops
}
