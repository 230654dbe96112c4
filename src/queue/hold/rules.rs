//! Which attempts wait for a person, and why.

use std::cmp::Reverse;

use super::{Hold, HoldReason};
use crate::base::id::HoldId;
use crate::base::vocabulary::{GateResult, ParsedWord, Risk, State, Status, Verdict};
use crate::document::decision::HoldKind;
use crate::document::ticket::{Proposal, TicketKind};
use crate::queue::attempt::{AbsentArtifact, Attempt};
use crate::queue::item::QueueItem;
use crate::queue::state::FailureCause;
use crate::queue::task::step_outcome::{Disposition, approval_accepts_work, attempt_disposition};

/// The one hold that an attempt raises, with all its reasons.
pub fn derive_hold(attempt: &Attempt) -> Option<Hold> {
    if attempt.superseded_by.is_some()
        || attempt.result_history.applied_decision().is_some()
        || attempt.hold_closed
    {
        return None;
    }
    let part = attempt.ticket().map(|ticket| &ticket.part);
    let (kind, reasons, on_result) = match (part, part.map(|_| attempt_disposition(attempt))) {
        (None | Some(TicketKind::Result { .. } | TicketKind::Proposal(_)), _) => {
            let reasons = hold_reasons(attempt);
            let kind = reasons.first()?.kind();
            (
                kind,
                reasons,
                is_reported_done(attempt) && kind != HoldKind::Stop && kind != HoldKind::Question,
            )
        }
        (_, Some(Disposition::Held(kind, reasons))) => (kind, reasons, false),
        _ => return None,
    };
    let id = if on_result {
        HoldId::for_result(&attempt.id)
    } else {
        HoldId::for_stop(&attempt.id)
    };
    let history = attempt.hold_history(&id);
    history.applied_decision().is_none().then(|| Hold {
        approval_releases: *id == *attempt.id,
        escalated: history.escalation.is_some() || attempt.is_escalated_by_verdict(),
        in_own_lane: attempt.in_own_lane,
        approval_resumes_task: approval_accepts_work(attempt),
        on_hub_record: attempt.is_hub_record(),
        approval_effect: attempt.proposal().map(Proposal::approval_effect),
        reworkable: match part {
            Some(TicketKind::Result { subjects, .. }) => !subjects.is_empty(),
            part => !matches!(part, Some(TicketKind::Action(_) | TicketKind::Proposal(_))),
        },
        id,
        kind,
        reasons,
    })
}

/// Whether the worker handed in something that it calls complete.
pub fn is_reported_done(attempt: &Attempt) -> bool {
    attempt
        .parsed_response()
        .is_some_and(|response| response.status.is_none() || response.has_status(Status::Done))
}

/// Every reason to ask a person, the weightiest first.
fn hold_reasons(attempt: &Attempt) -> Vec<HoldReason> {
    if matches!(
        attempt.cause(),
        Some(FailureCause::Cancelled | FailureCause::Superseded | FailureCause::Expired)
    ) || attempt.retry_at().is_some()
    {
        return Vec::new();
    }
    let unsettled = attempt.is_in_progress() || attempt.has_state(State::Queued);
    let mut reasons = reasons_in_response(attempt);
    if unsettled && attempt.in_own_lane {
        return Vec::new();
    }
    // Another dispatcher may still mend things, unless the response itself wants a person.
    let theirs = unsettled || (attempt.has_state(State::Waiting) && !attempt.in_own_lane);
    if theirs && !reasons.iter().any(needs_person) {
        return Vec::new();
    }
    reasons.extend(shortfall_reasons(attempt));
    if is_reported_done(attempt)
        && attempt
            .parsed_request()
            .is_some_and(|request| request.approval_required)
    {
        reasons.push(HoldReason::RequestWantsApproval);
    }
    if let Some(TicketKind::Result {
        verdict, action, ..
    }) = attempt
        .ticket()
        .map(|ticket| &ticket.part)
        .filter(|_| is_reported_done(attempt))
    {
        reasons.extend(
            verdict
                .map(ParsedWord::Known)
                .map(HoldReason::Verdict)
                .into_iter()
                .chain(action.clone().map(HoldReason::ActionNeedsApproval)),
        );
    }
    reasons.sort_by_key(HoldReason::kind);
    reasons
}

fn needs_person(reason: &HoldReason) -> bool {
    !matches!(
        reason,
        HoldReason::SelfCheckRework
            | HoldReason::Verdict(ParsedWord::Known(Verdict::Pass | Verdict::ReviseRequired))
    )
}

/// What the response says in so many words.
fn reasons_in_response(attempt: &Attempt) -> Vec<HoldReason> {
    let Some(response) = attempt.parsed_response() else {
        return Vec::new();
    };
    let own = response
        .self_check_result(attempt.agent())
        .and_then(|result| match result {
            GateResult::Pass => None,
            GateResult::Rework => Some(HoldReason::SelfCheckRework),
            GateResult::AskBack => Some(HoldReason::OpenQuestions(response.questions.to_vec())),
            GateResult::Exit => Some(HoldReason::SelfCheckExit),
        });
    // A result's items are whole sentences, and each is a reason of its own.
    let items = match attempt.is_hub_record() {
        true => response
            .approval_items
            .chunks(1)
            .map(<[String]>::to_vec)
            .collect(),
        false => vec![response.approval_items.to_vec()],
    };
    let approval = items
        .into_iter()
        .filter(|_| response.approval_required)
        .map(HoldReason::ResponseWantsApproval);
    attempt
        .verdict()
        .cloned()
        .map(HoldReason::Verdict)
        .into_iter()
        .chain(own)
        .chain(approval)
        .collect()
}

/// What comparing the state, the response and the real files shows.
pub fn shortfall_reasons(attempt: &Attempt) -> Vec<HoldReason> {
    let state = attempt.state();
    let stopped = || HoldReason::Stopped(attempt.stop_reason());
    let named = [
        attempt
            .parsed_response()
            .and_then(|response| response.request_id.as_ref()),
        attempt
            .parsed_state()
            .and_then(|file| file.request_id.as_ref()),
    ];
    let other = named
        .into_iter()
        .flatten()
        .find(|id| **id != attempt.id)
        .filter(|_| attempt.response_file.is_some());
    let mut reasons: Vec<HoldReason> = other
        .cloned()
        .map(HoldReason::ResponseToOtherRequest)
        .into_iter()
        .collect();
    if is_reported_done(attempt) {
        reasons.extend(
            attempt
                .absent_artifacts
                .iter()
                .cloned()
                .map(|absence| match absence {
                    AbsentArtifact::Missing(path) => HoldReason::MissingArtifact(path),
                    AbsentArtifact::Link(path) => HoldReason::LinkLeftOut(path),
                    AbsentArtifact::Outside(path) => HoldReason::OutsideArtifact(path),
                }),
        );
        let gate = attempt
            .parsed_state()
            .and_then(|file| file.gate)
            .filter(|_| attempt.is_gate_strict());
        reasons.extend((gate == Some(GateResult::Rework)).then_some(HoldReason::UnsupportedClaims));
        // A state that failed because of a mismatch adds nothing while that mismatch stands.
        let explained = matches!(
            attempt.cause(),
            Some(FailureCause::Mismatch | FailureCause::Unsupported)
        ) && !reasons.is_empty();
        if let Some(state @ (ParsedWord::Known(State::Failed) | ParsedWord::Unknown(_))) =
            state.filter(|_| !explained)
        {
            reasons.push(HoldReason::DoneButStateDisagrees(state));
            reasons.extend(attempt.cause().map(|_| stopped()));
        }
    } else if let Some(status) = attempt.status() {
        reasons.extend(
            attempt
                .cause()
                .filter(|cause| !matches!(cause, FailureCause::Reported | FailureCause::Mismatch))
                .map(|_| stopped()),
        );
        // Where the runner failed, the status is Sophie's filling and not the worker's word.
        reasons.extend(
            (!attempt.cause().is_some_and(FailureCause::is_runner_failure))
                .then(|| HoldReason::ReportedStatus(status.clone())),
        );
    } else {
        reasons.extend(match state {
            _ if attempt.cause() == Some(FailureCause::Manual) => {
                Some(HoldReason::AwaitsPastedAnswer)
            }
            Some(ParsedWord::Known(State::Failed | State::Waiting)) => Some(stopped()),
            // A response that cannot be read yet is already listed as a problem.
            Some(ParsedWord::Known(State::Succeeded)) if !attempt.has_unreadable_file => {
                Some(HoldReason::NoResponse)
            }
            Some(word @ ParsedWord::Unknown(_)) => Some(HoldReason::UnknownState(word)),
            _ => None,
        });
    }
    reasons.extend(
        attempt
            .blocked_scope()
            .cloned()
            .map(HoldReason::BlocksOtherWork),
    );
    reasons
}

/// Sorts the most urgent hold first: escalated, then by risk, due date and age.
pub fn urgency_key(item: &QueueItem) -> impl Ord + use<> {
    let QueueItem { attempt, hold } = item;
    let escalated = hold.as_ref().is_some_and(|hold| hold.escalated);
    let due = attempt
        .parsed_request()
        .and_then(|request| request.due_date)
        .unwrap_or(jiff::civil::Date::MAX);
    (
        Reverse((escalated, attempt.risk().unwrap_or(Risk::Low))),
        due,
        attempt.updated_at(),
        attempt.id.clone(),
    )
}
