//! What puts a review before completion.

use std::collections::HashSet;

use super::cues::{RiskCue, RiskCueMatcher};
use super::output::{ParsedSubmission, SourceReference};
use super::prose::{CueMatch, SentenceText};
use super::{NamedText, WorkerSubmission, leaks};
use crate::base::text::is_hangul;
use crate::config::policy::Policy;
use crate::document::guard::ReviewTrigger;
use crate::evidence::ClaimFinding;

/// The triggers that a request's own words meet.
pub fn find_triggers_in_request(policy: &Policy, request: &str) -> Vec<ReviewTrigger> {
    let (cues, document) = (
        &RiskCueMatcher::new(policy),
        NamedText {
            name: "",
            text: request,
        },
    );
    let prose = SentenceText::new(document);
    let asked = |cue| {
        prose.find_matches(cues, cue).filter(|spot| {
            !cues.is_match(RiskCue::Question, spot.sentence) && !spot.is_negated(cues)
        })
    };
    let any = |cue| asked(cue).next().is_some();
    let made = |cue| asked(cue).any(|spot| is_to_be_made(cues, &spot));
    met([
        (
            ReviewTrigger::Customer,
            made(RiskCue::CustomerPaper) || any(RiskCue::ToCustomer),
        ),
        (
            ReviewTrigger::Public,
            made(RiskCue::PublicPaper) || any(RiskCue::ToPublic),
        ),
        (
            ReviewTrigger::Judgement,
            asked(RiskCue::Topic).any(|spot| cues.is_match(RiskCue::Judging, spot.sentence)),
        ),
        (ReviewTrigger::ThinEvidence, any(RiskCue::Unverified)),
        (
            ReviewTrigger::Sensitive,
            any(RiskCue::Sensitive)
                || any(RiskCue::SensitiveAsk)
                || !leaks::find_leaks(cues, document, &HashSet::new()).is_empty(),
        ),
    ])
}

/// Whether a paper that a request names is what it wants, rather than what it gives to be read. The nearest
/// verb decides, which stands before its object in English and after it in Korean.
fn is_to_be_made(cues: &RiskCueMatcher, paper: &CueMatch) -> bool {
    let korean =
        paper.matched_text.contains(is_hangul) || paper.after.trim_start().starts_with(is_hangul);
    let distance = |cue| match korean {
        true => cues.find(cue, paper.after).first().map(|verb| verb.start),
        false => cues
            .find(cue, paper.before)
            .iter()
            .map(|verb| paper.before.len() - verb.end)
            .min(),
    };
    let wanted = distance(RiskCue::Reading)
        .is_none_or(|read| distance(RiskCue::Making).is_some_and(|make| make <= read));
    wanted && !cues.is_match(RiskCue::Internal, paper.before)
}

pub fn find_triggers_in_work(policy: &Policy, work: WorkerSubmission) -> Vec<ReviewTrigger> {
    let output = ParsedSubmission::new(policy, work);
    let any = |cue| output.find_unnegated_matches(cue).next().is_some();
    let customer = any(RiskCue::CustomerWork);
    let judges = output
        .find_matches(RiskCue::Topic)
        .any(|spot| output.cues.is_match(RiskCue::Verdict, spot.sentence))
        || output.find_commitments().next().is_some()
        || any(RiskCue::Overclaim);
    let thin = matches!(output.only_source(), Some(SourceReference::Url(_)))
        || output
            .gate_findings()
            .any(|(_, finding)| matches!(finding, ClaimFinding::Unverified { .. }))
        || any(RiskCue::Unverified);
    met([
        (ReviewTrigger::Customer, customer),
        (
            ReviewTrigger::Public,
            work.is_outward && !customer || any(RiskCue::PublicWork),
        ),
        (ReviewTrigger::Judgement, judges),
        (ReviewTrigger::ThinEvidence, thin),
        (
            ReviewTrigger::Sensitive,
            any(RiskCue::Sensitive) || !output.find_leaks(true).is_empty(),
        ),
    ])
}

fn met(triggers: [(ReviewTrigger, bool); 5]) -> Vec<ReviewTrigger> {
    triggers
        .into_iter()
        .filter_map(|(trigger, met)| met.then_some(trigger))
        .collect()
}
