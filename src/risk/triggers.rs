//! Finds the triggers, in a request or in finished work, that make the hub add a review.

use super::cue_match::CueMatch;
use super::cues::{RiskCue, RiskCueMatcher};
use super::leaks::find_leaks;
use super::sentences::SentenceText;
use super::submission::{ParsedSubmission, SourceReference};
use super::{NamedText, WorkerSubmission};
use crate::base::text::{is_hangul, to_nfc};
use crate::config::policy::Policy;
use crate::document::guard::ReviewTrigger;
use crate::evidence::ClaimFinding;

/// Returns the triggers that a request's own words meet.
pub fn find_triggers_in_request(policy: &Policy, request: &str) -> Vec<ReviewTrigger> {
    let cues = &RiskCueMatcher::new(policy);
    let document = NamedText {
        name: "",
        text: request,
    };
    let sentences = SentenceText::new(document);
    let requested = |cue| {
        let matches = sentences.find_matches(cues, cue);
        matches.filter(|found| is_requested(cues, found))
    };
    let asks_for = |cue| requested(cue).next().is_some();
    let asks_to_make = |cue| requested(cue).any(|paper| is_to_be_made(cues, &paper));

    let mut triggers = Vec::new();
    if asks_to_make(RiskCue::CustomerPaper) || asks_for(RiskCue::ToCustomer) {
        triggers.push(ReviewTrigger::Customer);
    }
    if asks_to_make(RiskCue::PublicPaper) || asks_for(RiskCue::ToPublic) {
        triggers.push(ReviewTrigger::Public);
    }
    // A topic and a word of judging share a sentence: "recommend a price".
    if requested(RiskCue::Topic).any(|topic| cues.is_match(RiskCue::Judging, topic.sentence)) {
        triggers.push(ReviewTrigger::Judgement);
    }
    if asks_for(RiskCue::Unverified) {
        triggers.push(ReviewTrigger::ThinEvidence);
    }
    if asks_for(RiskCue::Sensitive)
        || asks_for(RiskCue::SensitiveRequest)
        || !find_leaks(cues, document).is_empty()
    {
        triggers.push(ReviewTrigger::Sensitive);
    }
    triggers
}

/// Whether the request is about the affairs of a customer, so that its work is confidential.
pub fn is_request_for_customer(policy: &Policy, request: &str) -> bool {
    use RiskCue::{CustomerMatter, CustomerPaper, ToCustomer};
    RiskCueMatcher::new(policy).is_any_match(
        &[CustomerMatter, CustomerPaper, ToCustomer],
        &to_nfc(request),
    )
}

/// Whether the request asks for something that anybody may read. A proposal goes outside too, but
/// to one reader.
pub fn is_request_for_public(policy: &Policy, request: &str) -> bool {
    let cues = &RiskCueMatcher::new(policy);
    let sentences = SentenceText::new(NamedText {
        name: "",
        text: request,
    });
    let asks_for_paper = sentences
        .find_matches(cues, RiskCue::PublicPaper)
        .any(|paper| {
            is_to_be_made(cues, &paper)
                && !cues.is_match(RiskCue::CustomerMatter, paper.matched_text)
        });
    asks_for_paper
        || sentences
            .find_matches(cues, RiskCue::ToPublic)
            .next()
            .is_some()
}

/// Returns the triggers that a worker's response and artifacts meet.
pub fn find_triggers_in_work(policy: &Policy, work: WorkerSubmission) -> Vec<ReviewTrigger> {
    let submission = &ParsedSubmission::new(policy, work);

    let mut triggers = Vec::new();
    let is_for_customer = states(submission, RiskCue::CustomerWork);
    if is_for_customer {
        triggers.push(ReviewTrigger::Customer);
    }
    if (work.is_outward && !is_for_customer) || states(submission, RiskCue::PublicWork) {
        triggers.push(ReviewTrigger::Public);
    }
    if gives_judgement(submission) {
        triggers.push(ReviewTrigger::Judgement);
    }
    if has_thin_evidence(submission) {
        triggers.push(ReviewTrigger::ThinEvidence);
    }
    if states(submission, RiskCue::Sensitive) || !submission.find_all_leaks().is_empty() {
        triggers.push(ReviewTrigger::Sensitive);
    }
    triggers
}

/// Words in a plain question ("what is a newsletter?") or under a negation request nothing.
fn is_requested(cues: &RiskCueMatcher, words: &CueMatch) -> bool {
    !cues.is_match(RiskCue::Question, words.sentence) && !words.is_negated(cues)
}

/// Whether the request wants `paper` made for outside ("write a blog post"), and not just read
/// ("summarise this blog post") or kept inside ("an internal newsletter"). The nearest verb
/// decides.
fn is_to_be_made(cues: &RiskCueMatcher, paper: &CueMatch) -> bool {
    if cues.is_match(RiskCue::Internal, paper.before) {
        return false;
    }
    let Some(reading_distance) = distance_to_verb(cues, paper, RiskCue::Reading) else {
        return true;
    };
    distance_to_verb(cues, paper, RiskCue::Making)
        .is_some_and(|making_distance| making_distance <= reading_distance)
}

/// Counts the bytes from `paper` to the nearest of `verbs`. A verb stands after its object in
/// Korean, and before it in English.
fn distance_to_verb(cues: &RiskCueMatcher, paper: &CueMatch, verbs: RiskCue) -> Option<usize> {
    let is_korean =
        paper.matched_text.contains(is_hangul) || paper.after.trim_start().starts_with(is_hangul);
    if is_korean {
        cues.find(verbs, paper.after).first().map(|verb| verb.start)
    } else {
        let earlier = cues.find(verbs, paper.before);
        earlier
            .iter()
            .map(|verb| paper.before.len() - verb.end)
            .min()
    }
}

/// Whether the work holds `cue` without a negation.
fn states(submission: &ParsedSubmission, cue: RiskCue) -> bool {
    submission.find_unnegated_matches(cue).next().is_some()
}

/// Whether the work judges a topic ("I recommend a lower price"), commits or overclaims.
fn gives_judgement(submission: &ParsedSubmission) -> bool {
    let mut topics = submission.find_matches(RiskCue::Topic);
    topics.any(|topic| submission.cues.is_match(RiskCue::Judgement, topic.sentence))
        || submission.find_commitments().next().is_some()
        || states(submission, RiskCue::Overclaim)
}

/// Whether the work rests on a single URL, or marks a fact as unverified.
fn has_thin_evidence(submission: &ParsedSubmission) -> bool {
    matches!(submission.only_source(), Some(SourceReference::Url(_)))
        || submission
            .gate_findings()
            .any(|(_, finding)| matches!(finding, ClaimFinding::Unverified { .. }))
        || states(submission, RiskCue::Unverified)
}
