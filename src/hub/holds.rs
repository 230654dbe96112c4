//! Which attempts wait for a person, and why.

use std::cmp::Reverse;

use super::Item;
use super::course::{Course, course, goes_on};
use crate::model::attempt::{Absence, Attempt};
use crate::model::hold::{Hold, HoldKind, Reason};
use crate::model::id::HoldId;
use crate::model::state::Cause;
use crate::model::ticket::{Part, Proposal, Ticket};
use crate::model::words::{GateResult, Risk, State, Status, Verdict, Word};

/// The one hold that an attempt raises, with all its reasons.
pub fn hold(attempt: &Attempt) -> Option<Hold> {
    if attempt.superseded_by.is_some() || attempt.on_result.applied().is_some() || attempt.hold_closed {
        return None;
    }
    let part = attempt.ticket().map(|ticket| &ticket.part);
    let (kind, reasons, on_result) = match (part, part.map(|_| course(attempt))) {
        (None | Some(Part::Result { .. } | Part::Proposal(_)), _) => {
            let reasons = reasons(attempt);
            let kind = reasons.first()?.kind();
            (kind, reasons, is_finished(attempt) && kind != HoldKind::Stop && kind != HoldKind::Question)
        }
        (_, Some(Course::Held(kind, reasons))) => (kind, reasons, false),
        _ => return None,
    };
    let id = if on_result { HoldId::on_result(&attempt.id) } else { HoldId::on_stop(&attempt.id) };
    let history = attempt.history(&id);
    history.applied().is_none().then(|| Hold {
        releases: *id == *attempt.id,
        escalated: history.escalation.is_some() || attempt.starts_escalated(),
        run_here: attempt.run_here,
        goes_on: goes_on(attempt),
        of_record: attempt.is_record(),
        enacts: attempt.ticket().and_then(Ticket::proposal).map(Proposal::effect),
        reworkable: match part {
            Some(Part::Result { subjects, .. }) => !subjects.is_empty(),
            part => !matches!(part, Some(Part::Action(_) | Part::Proposal(_))),
        },
        id,
        kind,
        reasons,
    })
}

/// Whether the worker handed in something that it calls complete.
pub fn is_finished(attempt: &Attempt) -> bool {
    attempt.answered().is_some_and(|response| response.status.is_none() || response.is(Status::Done))
}

/// Every reason to ask a person, the weightiest first.
fn reasons(attempt: &Attempt) -> Vec<Reason> {
    if matches!(attempt.cause(), Some(Cause::Cancelled | Cause::Superseded | Cause::Expired))
        || attempt.retry_at().is_some()
    {
        return Vec::new();
    }
    let unsettled = attempt.is_live() || attempt.is(State::Queued);
    let mut reasons = asked_for(attempt);
    if unsettled && attempt.run_here {
        return Vec::new();
    }
    // Another dispatcher may still mend things, unless the response itself wants a person.
    let theirs = unsettled || (attempt.is(State::Waiting) && !attempt.run_here);
    if theirs && !reasons.iter().any(wants_a_person) {
        return Vec::new();
    }
    reasons.extend(shortfalls(attempt));
    if is_finished(attempt) && attempt.asked().is_some_and(|request| request.approval_required) {
        reasons.push(Reason::RequestWantsApproval);
    }
    if let Some(Part::Result { verdict, action, .. }) =
        attempt.ticket().map(|ticket| &ticket.part).filter(|_| is_finished(attempt))
    {
        reasons.extend(
            verdict.map(Word::Known).map(Reason::Verdict).into_iter().chain(action.clone().map(Reason::Action)),
        );
    }
    reasons.sort_by_key(Reason::kind);
    reasons
}

fn wants_a_person(reason: &Reason) -> bool {
    !matches!(reason, Reason::OwnRework | Reason::Verdict(Word::Known(Verdict::Pass | Verdict::ReviseRequired)))
}

/// What the response says in so many words.
fn asked_for(attempt: &Attempt) -> Vec<Reason> {
    let Some(response) = attempt.answered() else { return Vec::new() };
    let own = response.own_check(attempt.agent()).and_then(|result| match result {
        GateResult::Pass => None,
        GateResult::Rework => Some(Reason::OwnRework),
        GateResult::AskBack => Some(Reason::Asks(response.questions.to_vec())),
        GateResult::Exit => Some(Reason::Exited),
    });
    // A result's items are whole sentences, and each is a reason of its own.
    let items = match attempt.is_record() {
        true => response.approval_items.chunks(1).map(<[String]>::to_vec).collect(),
        false => vec![response.approval_items.to_vec()],
    };
    let approval = items.into_iter().filter(|_| response.approval_required).map(Reason::ResponseWantsApproval);
    attempt.verdict().cloned().map(Reason::Verdict).into_iter().chain(own).chain(approval).collect()
}

/// What comparing the state, the response and the real files shows.
pub fn shortfalls(attempt: &Attempt) -> Vec<Reason> {
    let state = attempt.state();
    let stopped = || Reason::Stopped(attempt.why_stopped());
    let named = [
        attempt.answered().and_then(|response| response.request.as_ref()),
        attempt.recorded().and_then(|file| file.request_id.as_ref()),
    ];
    let other = named.into_iter().flatten().find(|id| **id != attempt.id).filter(|_| attempt.response.is_some());
    let mut reasons: Vec<Reason> = other.cloned().map(Reason::OtherRequest).into_iter().collect();
    if is_finished(attempt) {
        reasons.extend(attempt.absent.iter().cloned().map(|absence| match absence {
            Absence::Missing(path) => Reason::MissingArtifact(path),
            Absence::Link(path) => Reason::LinkLeftOut(path),
            Absence::Outside(path) => Reason::OutsideArtifact(path),
        }));
        let gate = attempt.recorded().and_then(|file| file.gate).filter(|_| attempt.gate_binds());
        reasons.extend((gate == Some(GateResult::Rework)).then_some(Reason::Unsupported));
        // A state that failed because of a mismatch adds nothing while that mismatch stands.
        let explained = matches!(attempt.cause(), Some(Cause::Mismatch | Cause::Unsupported)) && !reasons.is_empty();
        if let Some(state @ (Word::Known(State::Failed) | Word::Unknown(_))) = state.filter(|_| !explained) {
            reasons.push(Reason::DoneBut(state));
            reasons.extend(attempt.cause().map(|_| stopped()));
        }
    } else if let Some(status) = attempt.status() {
        reasons.extend(
            attempt.cause().filter(|cause| !matches!(cause, Cause::Reported | Cause::Mismatch)).map(|_| stopped()),
        );
        // Where the runner failed, the status is Sophie's filling and not the worker's word.
        reasons.extend((!attempt.cause().is_some_and(Cause::is_runners)).then(|| Reason::Reported(status.clone())));
    } else {
        reasons.extend(match state {
            _ if attempt.cause() == Some(Cause::Manual) => Some(Reason::Paste),
            Some(Word::Known(State::Failed | State::Waiting)) => Some(stopped()),
            // A response that cannot be read yet is already listed as a problem.
            Some(Word::Known(State::Succeeded)) if !attempt.troubled => Some(Reason::NoResponse),
            Some(word @ Word::Unknown(_)) => Some(Reason::UnknownState(word)),
            _ => None,
        });
    }
    reasons.extend(attempt.blocks().cloned().map(Reason::Blocks));
    reasons
}

/// Sorts the most urgent hold first: escalated, then by risk, due date and age.
pub fn urgency(item: &Item) -> impl Ord + use<> {
    let Item { attempt, hold } = item;
    let escalated = hold.as_ref().is_some_and(|hold| hold.escalated);
    let due = attempt.asked().and_then(|request| request.due).unwrap_or(jiff::civil::Date::MAX);
    (Reverse((escalated, attempt.risk().unwrap_or(Risk::Low))), due, attempt.updated(), attempt.id.clone())
}
