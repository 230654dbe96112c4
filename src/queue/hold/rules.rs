//! Decides which attempts wait for a person, why, and which of them comes first.

use std::cmp::Reverse;

use jiff::civil::Date;

use super::{Hold, HoldReason};
use crate::base::id::{HoldId, RequestId};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{GateResult, ParsedWord, Risk, State, Status, Verdict};
use crate::document::decision::HoldKind;
use crate::document::ticket::TicketKind;
use crate::queue::attempt::{AbsentArtifact, Attempt, AttemptKind};
use crate::queue::item::QueueItem;
use crate::queue::state::FailureCause;
use crate::queue::task::step_outcome::{Disposition, approval_accepts_work, attempt_disposition};

/// Returns the one hold that an attempt raises, with all its reasons.
pub fn derive_hold(attempt: &Attempt) -> Option<Hold> {
    if attempt.superseded_by.is_some()
        || attempt.result_history.applied_decision().is_some()
        || attempt.is_hold_closed
        || attempt.landing_objection().is_some()
    {
        return None;
    }
    match attempt.kind() {
        // A person judges these as they stand.
        AttemptKind::Bare
        | AttemptKind::OperatorEdit
        | AttemptKind::Result
        | AttemptKind::Proposal(_) => {
            let reasons = hold_reasons(attempt);
            let kind = reasons.first()?.kind();
            let has_finished_work =
                is_reported_done(attempt) && !matches!(kind, HoldKind::Stop | HoldKind::Question);
            let id = if has_finished_work {
                HoldId::for_result(&attempt.id)
            } else {
                HoldId::for_stop(&attempt.id)
            };
            hold_unless_applied(attempt, id, kind, reasons)
        }
        // The hub deals with these itself where it can, and approving one releases nothing.
        AttemptKind::Intake(_)
        | AttemptKind::Step(_)
        | AttemptKind::Check
        | AttemptKind::Action(_) => {
            let Disposition::Held(kind, reasons) = attempt_disposition(attempt) else {
                return None;
            };
            hold_unless_applied(attempt, HoldId::for_stop(&attempt.id), kind, reasons)
        }
    }
}

/// Builds the hold, unless a decision on it has already been applied.
fn hold_unless_applied(
    attempt: &Attempt,
    id: HoldId,
    kind: HoldKind,
    reasons: Vec<HoldReason>,
) -> Option<Hold> {
    let history = attempt.hold_history(&id);
    if history.applied_decision().is_some() {
        return None;
    }
    Some(Hold {
        // The hold on finished work has the attempt's own id.
        approval_releases: *id == *attempt.id,
        is_escalated: history.escalation.is_some() || attempt.is_escalated_by_verdict(),
        in_own_lane: attempt.in_own_lane,
        approval_resumes_task: approval_accepts_work(attempt),
        on_hub_record: attempt.is_hub_record(),
        approval_effect: approval_effect(attempt),
        is_reworkable: is_reworkable(attempt),
        id,
        kind,
        reasons,
    })
}

/// Says what an approval does besides releasing files, or in place of that.
fn approval_effect(attempt: &Attempt) -> Option<Phrase> {
    if let Some(proposal) = attempt.proposal() {
        return Some(proposal.approval_effect());
    }
    let landing = attempt.project_work()?.landing_phrase()?;
    match attempt.ticket_kind() {
        Some(TicketKind::Result {
            action: Some(action),
            ..
        }) => Some(say!(
            "project.lands_and_runs",
            landing = landing,
            name = &action.name
        )),
        _ => Some(landing),
    }
}

pub fn failed_check_reason(attempt: &Attempt) -> Option<HoldReason> {
    if attempt.cause() != Some(FailureCause::CheckFailed) {
        return None;
    }
    let error = attempt.parsed_state()?.error.as_deref()?;
    Some(HoldReason::CheckFailed(error.to_owned()))
}

pub fn moved_ref_reasons(attempt: &Attempt) -> Vec<HoldReason> {
    let moved = attempt.project_work().map(|work| work.moved_refs.clone());
    moved
        .into_iter()
        .flatten()
        .map(HoldReason::MovedRef)
        .collect()
}

fn is_reworkable(attempt: &Attempt) -> bool {
    match attempt.kind() {
        AttemptKind::Action(_) | AttemptKind::Proposal(_) => false,
        AttemptKind::Result => attempt
            .ticket()
            .is_some_and(|ticket| !ticket.subjects().is_empty()),
        _ => true,
    }
}

/// Whether the worker has handed in a response whose status is `done`, or that has no status.
pub fn is_reported_done(attempt: &Attempt) -> bool {
    attempt
        .parsed_response()
        .is_some_and(|response| response.status.is_none() || response.has_status(Status::Done))
}

/// Returns every reason to ask a person, the weightiest first.
fn hold_reasons(attempt: &Attempt) -> Vec<HoldReason> {
    let is_withdrawn = matches!(
        attempt.cause(),
        Some(FailureCause::Cancelled | FailureCause::Superseded | FailureCause::Expired)
    );
    let is_unfinished = attempt.is_queued_or_in_progress();
    if is_withdrawn || attempt.retry_at().is_some() || (is_unfinished && attempt.in_own_lane) {
        return Vec::new();
    }

    let mut reasons = reasons_in_response(attempt);
    // Another dispatcher may still mend things, unless the response itself wants a person.
    let is_with_other_dispatcher =
        !attempt.in_own_lane && (is_unfinished || attempt.has_state(State::Waiting));
    if is_with_other_dispatcher && !reasons.iter().any(needs_person) {
        return Vec::new();
    }

    reasons.extend(shortfall_reasons(attempt));
    if is_reported_done(attempt) {
        reasons.extend(reasons_in_request(attempt));
    }
    if attempt.kind() == AttemptKind::Bare {
        reasons.extend(moved_ref_reasons(attempt));
        if let Some(work) = attempt.project_work()
            && work.change.is_some()
            && is_reported_done(attempt)
        {
            reasons.push(HoldReason::ChangeNeedsApproval(work.project.clone()));
        }
    }
    reasons.sort_by_key(HoldReason::kind);
    reasons
}

/// Whether the reason is one that a dispatcher cannot deal with by itself.
fn needs_person(reason: &HoldReason) -> bool {
    !matches!(
        reason,
        HoldReason::SelfCheckRework
            | HoldReason::Verdict(ParsedWord::Known(Verdict::Pass | Verdict::ReviseRequired))
    )
}

/// Returns the reasons that the request or its ticket gives for holding finished work.
fn reasons_in_request(attempt: &Attempt) -> Vec<HoldReason> {
    let mut reasons = Vec::new();
    if attempt
        .parsed_request()
        .is_some_and(|request| request.approval_required)
    {
        reasons.push(HoldReason::RequestWantsApproval);
    }
    if let Some(TicketKind::Result {
        verdict,
        action,
        contradictions,
        ..
    }) = attempt.ticket_kind()
    {
        if *contradictions > 0 {
            // The hub has asked for this approval, and the contradiction is its reason.
            reasons = vec![HoldReason::Contradicted(*contradictions)];
        }
        if let Some(verdict) = verdict {
            reasons.push(HoldReason::Verdict(ParsedWord::Known(*verdict)));
        }
        if let Some(action) = action {
            reasons.push(HoldReason::ActionNeedsApproval(action.clone()));
        }
    }
    reasons
}

/// Returns the reasons that the response states outright.
fn reasons_in_response(attempt: &Attempt) -> Vec<HoldReason> {
    let mut reasons = Vec::new();
    let Some(response) = attempt.parsed_response() else {
        return reasons;
    };
    if attempt.is_pass_by_rules() {
        reasons.push(HoldReason::PassedByRules);
    } else if let Some(verdict) = attempt.verdict() {
        reasons.push(HoldReason::Verdict(verdict.clone()));
    }
    match response.self_check_result(attempt.agent()) {
        None | Some(GateResult::Pass) => {}
        Some(GateResult::Rework) => reasons.push(HoldReason::SelfCheckRework),
        Some(GateResult::AskBack) => {
            reasons.push(HoldReason::OpenQuestions(response.questions.to_vec()))
        }
        Some(GateResult::Exit) => reasons.push(HoldReason::SelfCheckExit),
    }

    if !response.approval_required {
        return reasons;
    }
    if attempt.is_hub_record() {
        // The hub's items are whole sentences, and each is a reason of its own.
        for item in &response.approval_items {
            reasons.push(HoldReason::ResponseWantsApproval(vec![item.clone()]));
        }
    } else {
        reasons.push(HoldReason::ResponseWantsApproval(
            response.approval_items.to_vec(),
        ));
    }
    reasons
}

/// Returns the ways in which the work falls short, found by comparing the state, the response and
/// the files on disk.
pub fn shortfall_reasons(attempt: &Attempt) -> Vec<HoldReason> {
    let mut reasons = Vec::new();
    if let Some(other) = other_request_answered(attempt) {
        reasons.push(HoldReason::ResponseToOtherRequest(other.clone()));
    }

    if is_reported_done(attempt) {
        add_shortfalls_of_done_work(attempt, &mut reasons);
    } else if let Some(status) = attempt.status() {
        add_shortfalls_of_unfinished_work(attempt, status, &mut reasons);
    } else if let Some(reason) = shortfall_without_response(attempt) {
        reasons.push(reason);
    }

    if let Some(scope) = attempt.blocked_scope() {
        reasons.push(HoldReason::BlocksOtherWork(scope.clone()));
    }
    reasons
}

/// If there is a response, returns the other request that it or the state says it belongs to.
fn other_request_answered(attempt: &Attempt) -> Option<&RequestId> {
    if let Some(id) = &attempt.parsed_response()?.request_id
        && *id != attempt.id
    {
        return Some(id);
    }
    let id_in_state = attempt.parsed_state()?.request_id.as_ref();
    id_in_state.filter(|id| **id != attempt.id)
}

fn add_shortfalls_of_done_work(attempt: &Attempt, reasons: &mut Vec<HoldReason>) {
    for artifact in &attempt.absent_artifacts {
        reasons.push(match artifact.clone() {
            AbsentArtifact::Missing(path) => HoldReason::MissingArtifact(path),
            AbsentArtifact::Link(path) => HoldReason::LinkLeftOut(path),
            AbsentArtifact::Outside(path) => HoldReason::OutsideArtifact(path),
        });
    }
    let gate = attempt.parsed_state().and_then(|file| file.gate);
    if gate == Some(GateResult::Rework) && attempt.is_gate_strict() {
        reasons.push(HoldReason::UnsupportedClaims);
    }

    reasons.extend(failed_check_reason(attempt));

    // A state that failed because of a mismatch adds nothing while that mismatch is listed.
    let failed_on_mismatch = matches!(
        attempt.cause(),
        Some(FailureCause::Mismatch | FailureCause::Unsupported | FailureCause::CheckFailed)
    );
    if failed_on_mismatch && !reasons.is_empty() {
        return;
    }
    if let Some(state @ (ParsedWord::Known(State::Failed) | ParsedWord::Unknown(_))) =
        attempt.state()
    {
        reasons.push(HoldReason::DoneButStateDisagrees(state));
        if attempt.cause().is_some() {
            reasons.push(HoldReason::Stopped(attempt.stop_reason()));
        }
    }
}

fn add_shortfalls_of_unfinished_work(
    attempt: &Attempt,
    status: &ParsedWord<Status>,
    reasons: &mut Vec<HoldReason>,
) {
    let cause = attempt.cause();
    if !matches!(
        cause,
        None | Some(FailureCause::Reported | FailureCause::Mismatch)
    ) {
        reasons.push(HoldReason::Stopped(attempt.stop_reason()));
    }
    // Where the runner failed, Sophie has filled in the status, so it is not the worker's word.
    if !cause.is_some_and(FailureCause::is_runner_failure) {
        reasons.push(HoldReason::ReportedStatus(status.clone()));
    }
}

fn shortfall_without_response(attempt: &Attempt) -> Option<HoldReason> {
    if attempt.cause() == Some(FailureCause::Manual) {
        return Some(HoldReason::AwaitsPastedAnswer);
    }
    match attempt.state()? {
        ParsedWord::Known(State::Failed | State::Waiting) => {
            Some(HoldReason::Stopped(attempt.stop_reason()))
        }
        // A response that cannot be read yet is already listed as a problem.
        ParsedWord::Known(State::Succeeded) if !attempt.has_unreadable_file => {
            Some(HoldReason::NoResponse)
        }
        word @ ParsedWord::Unknown(_) => Some(HoldReason::UnknownState(word)),
        ParsedWord::Known(_) => None,
    }
}

/// Returns a key that sorts the most urgent hold first: escalated, then by risk, due date and age.
pub fn urgency_key(item: &QueueItem) -> impl Ord + use<> {
    let QueueItem { attempt, hold } = item;
    let is_escalated = hold.as_ref().is_some_and(|hold| hold.is_escalated);
    let risk = attempt.risk().unwrap_or(Risk::Low);
    let due_date = attempt
        .parsed_request()
        .and_then(|request| request.due_date)
        .unwrap_or(Date::MAX);
    (
        Reverse((is_escalated, risk)),
        due_date,
        attempt.updated_at(),
        attempt.id.clone(),
    )
}
