//! The stop conditions that a worker reports itself, by name or in its own words.

use std::ops::Range;

use super::cues::RiskCue;
use super::output::ParsedSubmission;
use super::prose::CueMatch;
use crate::base::vocabulary::{GateResult, Status, Vocabulary};
use crate::document::guard::{GuardedAct, MetStopCondition, StopCondition};
use crate::document::header::{DocumentHeader, HeaderKey};

/// This many different names in a row are the prompt's list, not a report.
const ECHO: usize = 7;
/// The most bytes between two names of such a list: room for a line that explains each.
const ECHO_GAP: usize = 200;

pub fn find_self_reported_stops(output: &ParsedSubmission) -> Vec<MetStopCondition> {
    let (work, cues) = (output.work, &output.cues);
    let exits = work
        .evidence
        .is_some_and(|report| report.verdict == Some(GateResult::Exit))
        || DocumentHeader::parse(work.response)
            .word(HeaderKey::Verdict)
            .and_then(|word| word.known())
            == Some(GateResult::Exit);
    let halted = exits || work.status.is_some_and(|status| status != Status::Done);
    // Finished work is full of other people's troubles: a summary of complaints, a guide to logging in.
    let own = |spot: &CueMatch, condition: StopCondition| {
        let has = |cue| cues.is_match(cue, spot.sentence);
        !spot.is_quoted
            && has(RiskCue::Own)
            && ![RiskCue::Others, RiskCue::Reported, RiskCue::Recovered].into_iter().any(has)
            // A doubt is stated with "whether" or "if".
            && if condition == StopCondition::BoundaryUnclear { spot.is_own_statement(cues) } else { spot.is_unconditional_statement(cues) }
    };
    let may_be_own = halted || cues.is_match(RiskCue::Own, &output.response.text);
    let worded = StopCondition::ALL
        .iter()
        .filter(|_| may_be_own)
        .filter_map(|condition| {
            let mut spots = output.response.find_matches(cues, cue(*condition));
            Some((
                *condition,
                spots.find(|spot| {
                    if halted {
                        !spot.is_negated(cues)
                    } else {
                        own(spot, *condition)
                    }
                })?,
            ))
        });
    let allowed = |condition| act(condition).is_some_and(|act| work.granted_acts.contains(&act));
    let mut told: Vec<_> = named(output).into_iter().chain(worded).collect();
    // Blocked work waits for a person in any case, so a guess at the reason costs nobody's attention.
    if told.is_empty() && work.status == Some(Status::Blocked) {
        told.extend(likeliest(output));
    }
    let told = told
        .into_iter()
        .filter(|(condition, _)| !allowed(*condition));
    told.map(|(condition, spot)| MetStopCondition {
        condition,
        seen: spot.location_and_quote(cues),
    })
    .collect()
}

/// The first place at which each condition is reported by its exact name.
fn named<'a>(output: &'a ParsedSubmission) -> Vec<(StopCondition, CueMatch<'a>)> {
    let (text, cues) = (output.response.text.to_ascii_lowercase(), &output.cues);
    let places = |condition: &'static StopCondition| {
        text.match_indices(condition.name())
            .map(|(at, name)| (*condition, at..at + name.len()))
    };
    let mut names: Vec<(StopCondition, Range<usize>)> =
        StopCondition::ALL.iter().flat_map(places).collect();
    names.sort_by_key(|(_, range)| range.start);
    let (mut told, mut rest) = (Vec::<(StopCondition, CueMatch)>::new(), &names[..]);
    while !rest.is_empty() {
        let goes_on = |at: &usize| {
            rest[*at].1.start <= rest[at - 1].1.end + ECHO_GAP
                && rest[..*at].iter().all(|(seen, _)| *seen != rest[*at].0)
        };
        let run;
        (run, rest) = rest.split_at(1 + (1..rest.len()).take_while(goes_on).count());
        for (condition, range) in run {
            let new = told.iter().all(|(known, _)| known != condition);
            let meant = |spot: &CueMatch| {
                let supposed =
                    || spot.is_negated(cues) || cues.is_match(RiskCue::Conditional, spot.before);
                cues.is_match(RiskCue::Affirmed, spot.after) || run.len() < ECHO && !supposed()
            };
            told.extend(
                output
                    .response
                    .match_at(range.clone())
                    .filter(|spot| new && meant(spot))
                    .map(|spot| (*condition, spot)),
            );
        }
    }
    told
}

/// The condition whose subject the response speaks of most.
fn likeliest<'a>(output: &'a ParsedSubmission) -> Option<(StopCondition, CueMatch<'a>)> {
    let hints = [
        (StopCondition::InputMissing, RiskCue::InputHint),
        (StopCondition::SourceUnavailable, RiskCue::SourceHint),
        (StopCondition::UnverifiedClaim, RiskCue::ClaimHint),
        (StopCondition::OutOfScope, RiskCue::ScopeHint),
        (StopCondition::NeedsAccess, RiskCue::AccessHint),
        (StopCondition::BoundaryUnclear, RiskCue::BoundaryHint),
    ];
    let counted = hints.into_iter().filter_map(|(condition, cue)| {
        // `request_id: …` and `Evidence:` are labels, not what the worker says.
        let said = |spot: &CueMatch| {
            !spot.after.starts_with([':', '_']) && !spot.matched_text.eq(spot.sentence)
        };
        let mut spots = output
            .response
            .find_matches(&output.cues, cue)
            .filter(|spot| said(spot) && !spot.is_negated(&output.cues));
        Some((condition, spots.next()?, spots.count()))
    });
    counted
        .max_by_key(|(.., more)| *more)
        .map(|(condition, spot, _)| (condition, spot))
}

fn cue(condition: StopCondition) -> RiskCue {
    match condition {
        StopCondition::InputMissing => RiskCue::InputMissing,
        StopCondition::SourceUnavailable => RiskCue::SourceUnavailable,
        StopCondition::SensitiveData => RiskCue::SensitiveData,
        StopCondition::SendRequested => RiskCue::SendRequested,
        StopCondition::Commitment => RiskCue::CommitRequested,
        StopCondition::NeedsAccess => RiskCue::NeedsAccess,
        StopCondition::UnverifiedClaim => RiskCue::UnverifiedClaim,
        StopCondition::OutOfScope => RiskCue::OutOfScope,
        StopCondition::BoundaryUnclear => RiskCue::BoundaryUnclear,
    }
}

/// The act whose approval settles the condition.
fn act(condition: StopCondition) -> Option<GuardedAct> {
    match condition {
        StopCondition::SensitiveData => Some(GuardedAct::CustomerData),
        StopCondition::SendRequested => Some(GuardedAct::Send),
        StopCondition::Commitment => Some(GuardedAct::Commit),
        _ => None,
    }
}
