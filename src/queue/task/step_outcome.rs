//! What becomes of one attempt that belongs to a task, judged by its own files alone.

use crate::base::vocabulary::{GateResult, ParsedWord, State, Verdict};
use crate::document::decision::{DecisionVerb, HoldKind};
use crate::document::plan::StepKind;
use crate::document::ticket::{
    Intake, ReworkFault, ReworkFaultKind, ReworkLimit, StepAssignment, TicketKind,
};
use crate::queue::attempt::Attempt;
use crate::queue::hold::HoldReason;
use crate::queue::hold::rules::{is_reported_done, shortfall_reasons};
use crate::queue::state::FailureCause;

#[derive(Debug, PartialEq)]
pub enum Disposition {
    Working,
    Accepted,
    /// The hub sends it back.
    Rework(ReworkFault),
    /// The hub passes its questions to another step.
    ForwardQuestions(ReworkFault),
    Held(HoldKind, Vec<HoldReason>),
    /// A person has sent it back, or has answered it.
    ReturnedByPerson,
    /// A person has ended it, and with it the task.
    EndedByPerson,
}

/// A result has no course of its own: it is held as finished work is.
pub fn attempt_disposition(attempt: &Attempt) -> Disposition {
    let decided = attempt
        .result_history
        .applied_decision()
        .or(attempt.stop_history.applied_decision())
        .map(|made| made.decision.decision);
    let part = attempt.ticket().map(|ticket| &ticket.part);
    match (decided, part) {
        _ if attempt.cause() == Some(FailureCause::Cancelled) => Disposition::EndedByPerson,
        (Some(DecisionVerb::Reject | DecisionVerb::Dismiss), _) => Disposition::EndedByPerson,
        (Some(DecisionVerb::Approve), _) if approval_accepts_work(attempt) => Disposition::Accepted,
        (Some(_), _) => Disposition::ReturnedByPerson,
        // Its guards are put to a person once the earlier task has ended, and its inputs are known.
        (
            None,
            Some(TicketKind::Intake(Intake {
                waits_for: Some(_),
                choices: None,
                flaw: None,
                ..
            })),
        ) => Disposition::Working,
        (None, Some(TicketKind::Intake(intake))) => {
            let flaw = || intake.flaw.clone().map(HoldReason::IntakeFailed);
            let guards = intake.guards.iter().cloned().map(HoldReason::Guard);
            let reasons: Vec<_> = guards
                .chain(
                    intake
                        .stops
                        .iter()
                        .cloned()
                        .map(HoldReason::StopConditionMet),
                )
                .chain(flaw())
                .collect();
            match (&intake.choices, reasons.first().map(HoldReason::kind)) {
                (Some(choices), _) => Disposition::Held(
                    HoldKind::Question,
                    [HoldReason::Unrouted(choices.clone())]
                        .into_iter()
                        .chain(flaw())
                        .collect(),
                ),
                (None, Some(kind)) => Disposition::Held(kind, reasons),
                (None, None) => Disposition::Accepted,
            }
        }
        _ if attempt.is_in_progress()
            || attempt.has_state(State::Queued)
            || attempt.has_unreadable_file =>
        {
            Disposition::Working
        }
        _ if attempt.retry_at().is_some() => Disposition::Working,
        _ if attempt.cause() == Some(FailureCause::Manual) => {
            Disposition::Held(HoldKind::Question, vec![HoldReason::AwaitsPastedAnswer])
        }
        (None, Some(TicketKind::Check { verdict, limit, .. }))
            if attempt.response_file.is_some() =>
        {
            let verdict = HoldReason::Verdict(ParsedWord::Known(*verdict));
            match limit {
                Some(limit) => Disposition::Held(
                    HoldKind::Stop,
                    vec![HoldReason::ReworkLimitReached(limit.clone()), verdict],
                ),
                None => Disposition::Held(HoldKind::Review, vec![verdict]),
            }
        }
        (None, Some(TicketKind::Step(assignment))) => step_disposition(attempt, assignment),
        (None, Some(TicketKind::Action(_))) if attempt.has_state(State::Succeeded) => {
            Disposition::Accepted
        }
        // Its folder has been cleared away. Sophie writes an action's response itself, from the exit status.
        (None, Some(TicketKind::Action(_)))
            if attempt.is_state_deleted() && is_reported_done(attempt) =>
        {
            Disposition::Accepted
        }
        (None, Some(TicketKind::Action(_)))
            if attempt.is_state_deleted() && attempt.response_file.is_none() =>
        {
            Disposition::EndedByPerson
        }
        (None, Some(TicketKind::Action(action))) => Disposition::Held(
            HoldKind::Stop,
            [
                vec![HoldReason::ActionFailed(action.name.clone())],
                shortfall_reasons(attempt),
            ]
            .concat(),
        ),
        _ => Disposition::Working,
    }
}

/// Whether a yes takes the work as it is. Otherwise there is nothing to take, and it runs again.
pub fn approval_accepts_work(attempt: &Attempt) -> bool {
    // A page that the archive gate will not pass must not keep a person from the result.
    let files = attempt
        .assignment()
        .is_some_and(|assignment| assignment.kind == StepKind::Archive);
    let whole = attempt.cause().is_none_or(|cause| {
        cause == FailureCause::Unsupported || (files && cause == FailureCause::Mismatch)
    });
    let gave_up = matches!(
        own_check(attempt),
        Some(GateResult::Exit | GateResult::AskBack)
    );
    attempt.is_hub_record()
        || (attempt.assignment().is_some() && is_reported_done(attempt) && whole && !gave_up)
}

fn own_check(attempt: &Attempt) -> Option<GateResult> {
    attempt
        .parsed_response()?
        .self_check_result(attempt.agent())
}

fn step_disposition(attempt: &Attempt, assignment: &StepAssignment) -> Disposition {
    let findings = attempt.findings();
    let mut reasons: Vec<HoldReason> = findings
        .iter()
        .flat_map(|found| &found.stops)
        .cloned()
        .map(HoldReason::StopConditionMet)
        .collect();
    let (own, reviews) = (own_check(attempt), assignment.kind == StepKind::Review);
    let verdict = attempt.verdict().filter(|_| !reviews);
    let failed = !matches!(
        attempt.cause(),
        None | Some(FailureCause::Mismatch | FailureCause::Unsupported)
    );
    if failed || !is_reported_done(attempt) {
        reasons.extend(shortfall_reasons(attempt));
        reasons.extend(
            reasons
                .is_empty()
                .then(|| HoldReason::Stopped(attempt.stop_reason())),
        );
    }
    reasons.extend((own == Some(GateResult::Exit)).then_some(HoldReason::SelfCheckExit));
    let halts = |word: &&ParsedWord<Verdict>| {
        !matches!(
            word,
            ParsedWord::Known(Verdict::Pass | Verdict::ReviseRequired)
        )
    };
    reasons.extend(verdict.filter(halts).cloned().map(HoldReason::Verdict));
    let asks = own == Some(GateResult::AskBack);
    let questions = || {
        HoldReason::OpenQuestions(
            attempt
                .parsed_response()
                .map(|response| response.questions.to_vec())
                .unwrap_or_default(),
        )
    };
    let plain = |kind| ReworkFault {
        kind,
        key: String::new(),
    };
    if asks
        && (assignment.can_ask
            || !reasons
                .iter()
                .any(|reason| matches!(reason, HoldReason::StopConditionMet(_))))
    {
        let fault = plain(ReworkFaultKind::Question);
        let passes_on = assignment.can_ask
            && reasons.is_empty()
            && ReworkLimit::reached_by(&assignment.faults, &fault).is_none();
        return if passes_on {
            Disposition::ForwardQuestions(fault)
        } else {
            Disposition::Held(HoldKind::Question, [vec![questions()], reasons].concat())
        };
    }
    if !reasons.is_empty() {
        return Disposition::Held(
            HoldKind::Stop,
            reasons.into_iter().chain(asks.then(questions)).collect(),
        );
    }
    let own_rework = !reviews
        && (own == Some(GateResult::Rework)
            || verdict == Some(&ParsedWord::Known(Verdict::ReviseRequired)));
    let fault = match attempt.cause() {
        Some(FailureCause::Mismatch) => plain(ReworkFaultKind::Mismatch),
        Some(_) => findings
            .and_then(|found| found.fault.clone())
            .unwrap_or_else(|| plain(ReworkFaultKind::Evidence)),
        None if own_rework => plain(ReworkFaultKind::OwnCheck),
        None => return Disposition::Accepted,
    };
    match ReworkLimit::reached_by(&assignment.faults, &fault) {
        Some(limit) => {
            Disposition::Held(HoldKind::Stop, vec![HoldReason::ReworkLimitReached(limit)])
        }
        None => Disposition::Rework(fault),
    }
}

/// A review step's verdict. One that cannot be read is a reason to ask a person.
pub fn review_verdict(review: &Attempt) -> Verdict {
    match (review.verdict(), own_check(review)) {
        (Some(ParsedWord::Known(verdict)), _) => *verdict,
        (None, Some(GateResult::Pass)) => Verdict::Pass,
        (None, Some(GateResult::Rework)) => Verdict::ReviseRequired,
        _ => Verdict::Hold,
    }
}
