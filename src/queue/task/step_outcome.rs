//! What becomes of one attempt that belongs to a task, judged by its own files alone.

use crate::base::vocabulary::{GateResult, ParsedWord, State, Verdict};
use crate::document::decision::{DecisionVerb, HoldKind};
use crate::document::plan::StepKind;
use crate::document::ticket::{
    Action, Intake, ReworkFault, ReworkFaultKind, ReworkLimit, StepAssignment, TicketKind,
};
use crate::queue::attempt::{Attempt, AttemptKind};
use crate::queue::hold::HoldReason;
use crate::queue::hold::rules::{
    failed_check_reason, is_reported_done, moved_ref_reasons, shortfall_reasons,
};
use crate::queue::state::FailureCause;

#[derive(Debug, PartialEq)]
pub enum Disposition {
    /// There is no outcome yet.
    Working,
    /// The plan may go on from this work.
    Accepted,
    /// The hub sends the work back.
    Rework(ReworkFault),
    /// The hub passes the step's questions to another step.
    ForwardQuestions(ReworkFault),
    /// The attempt waits for a person.
    Held(HoldKind, Vec<HoldReason>),
    /// A person has sent the work back or answered its questions, or an approved change did not land.
    ReturnedByPerson,
    /// A person has ended the attempt, and with it the task.
    EndedByPerson,
}

/// Returns what becomes of the attempt. A result counts as `Working` until it is decided, because
/// `hold/rules.rs` holds it as it does any finished work.
pub fn attempt_disposition(attempt: &Attempt) -> Disposition {
    if let Some(disposition) = disposition_by_person(attempt) {
        return disposition;
    }
    if let AttemptKind::Intake(intake) = attempt.kind() {
        return intake_disposition(intake);
    }
    if attempt.is_queued_or_in_progress()
        || attempt.has_unreadable_file
        || attempt.retry_at().is_some()
    {
        return Disposition::Working;
    }
    if attempt.cause() == Some(FailureCause::Manual) {
        return Disposition::Held(HoldKind::Question, vec![HoldReason::AwaitsPastedAnswer]);
    }
    match attempt.kind() {
        AttemptKind::Check => check_disposition(attempt),
        AttemptKind::Step(assignment) => step_disposition(attempt, assignment),
        AttemptKind::Action(action) => action_disposition(attempt, action),
        _ => Disposition::Working,
    }
}

/// Whether an approval takes the work as it is. Otherwise there is nothing to take, and an approval
/// has the work run again.
pub(in crate::queue) fn approval_accepts_work(attempt: &Attempt) -> bool {
    let AttemptKind::Step(assignment) = attempt.kind() else {
        return attempt.is_hub_record();
    };
    let is_whole = match attempt.cause() {
        None | Some(FailureCause::Unsupported | FailureCause::CheckFailed) => true,
        // A page that the archive gate will not pass must not keep a person from the result.
        Some(FailureCause::Mismatch) => assignment.kind == StepKind::Archive,
        Some(_) => false,
    };
    let gave_up = matches!(
        self_check(attempt),
        Some(GateResult::Exit | GateResult::AskBack)
    );
    is_reported_done(attempt) && is_whole && !gave_up
}

/// Returns a review step's verdict. One that cannot be read is a reason to ask a person.
pub fn review_verdict(review: &Attempt) -> Verdict {
    match (review.verdict(), self_check(review)) {
        (Some(ParsedWord::Known(verdict)), _) => *verdict,
        (None, Some(GateResult::Pass)) => Verdict::Pass,
        (None, Some(GateResult::Rework)) => Verdict::ReviseRequired,
        _ => Verdict::Hold,
    }
}

/// Returns None unless a person has cancelled or decided the attempt.
fn disposition_by_person(attempt: &Attempt) -> Option<Disposition> {
    if attempt.cause() == Some(FailureCause::Cancelled) {
        return Some(Disposition::EndedByPerson);
    }
    if attempt.landing_objection().is_some() {
        return Some(Disposition::ReturnedByPerson);
    }
    let applied = attempt
        .result_history
        .applied_decision()
        .or(attempt.stop_history.applied_decision())?;
    Some(match applied.decision.decision {
        DecisionVerb::Reject | DecisionVerb::Dismiss => Disposition::EndedByPerson,
        DecisionVerb::Approve if attempt.awaited_task().is_some() => Disposition::Working,
        DecisionVerb::Approve if approval_accepts_work(attempt) => Disposition::Accepted,
        _ => Disposition::ReturnedByPerson,
    })
}

fn intake_disposition(intake: &Intake) -> Disposition {
    if intake.awaits_reading && intake.flaw.is_none() {
        return Disposition::Working;
    }

    let mut reasons = Vec::new();
    if let Some(question) = &intake.question {
        reasons.push(HoldReason::TwoReadings(question.clone()));
    }
    if let Some(choices) = &intake.choices {
        reasons.push(HoldReason::Unrouted(choices.clone()));
    } else if intake.question.is_none() {
        let open_guards = intake
            .guards
            .iter()
            .filter(|guard| !intake.approved_guards.contains(guard));
        reasons.extend(open_guards.cloned().map(HoldReason::Guard));
        // The stops are about the inputs, which are known only once the earlier task has ended.
        if intake.waits_for.is_none() {
            reasons.extend(
                intake
                    .stops
                    .iter()
                    .cloned()
                    .map(HoldReason::StopConditionMet),
            );
        }
    }
    if let Some(error) = &intake.flaw {
        reasons.push(HoldReason::IntakeFailed(error.clone()));
    }

    match reasons.first() {
        Some(first) => Disposition::Held(first.kind(), reasons),
        None if intake.waits_for.is_some() => Disposition::Working,
        None => Disposition::Accepted,
    }
}

fn check_disposition(check: &Attempt) -> Disposition {
    let Some(TicketKind::Check { verdict, limit, .. }) = check.ticket_kind() else {
        return Disposition::Working;
    };
    // The record is not whole until the hub has written its response too.
    if check.response_file.is_none() {
        return Disposition::Working;
    }
    let verdict = HoldReason::Verdict(ParsedWord::Known(*verdict));
    match limit {
        Some(limit) => Disposition::Held(
            HoldKind::Stop,
            vec![HoldReason::ReworkLimitReached(limit.clone()), verdict],
        ),
        None => Disposition::Held(HoldKind::Review, vec![verdict]),
    }
}

fn action_disposition(attempt: &Attempt, action: &Action) -> Disposition {
    if attempt.has_state(State::Succeeded) {
        return Disposition::Accepted;
    }
    if attempt.is_state_deleted() {
        // Sophie writes an action's response itself, from the exit status, so the response can
        // stand in for a state that has been cleared away.
        if is_reported_done(attempt) {
            return Disposition::Accepted;
        }
        if attempt.response_file.is_none() {
            return Disposition::EndedByPerson;
        }
    }
    let mut reasons = vec![HoldReason::ActionFailed(action.name.clone())];
    reasons.extend(shortfall_reasons(attempt));
    Disposition::Held(HoldKind::Stop, reasons)
}

fn step_disposition(step: &Attempt, assignment: &StepAssignment) -> Disposition {
    let reasons = reasons_to_stop(step);
    if self_check(step) == Some(GateResult::AskBack) {
        return question_disposition(step, assignment, reasons);
    }
    if !reasons.is_empty() {
        return Disposition::Held(HoldKind::Stop, reasons);
    }

    let Some(fault) = rework_fault(step) else {
        return Disposition::Accepted;
    };
    match ReworkLimit::reached_by(&assignment.faults, &fault) {
        Some(limit) => {
            let mut reasons = vec![HoldReason::ReworkLimitReached(limit)];
            reasons.extend(failed_check_reason(step));
            Disposition::Held(HoldKind::Stop, reasons)
        }
        None => Disposition::Rework(fault),
    }
}

/// Returns what is wrong with a step that the hub cannot mend by sending it back.
fn reasons_to_stop(step: &Attempt) -> Vec<HoldReason> {
    let mut reasons = Vec::new();
    if let Some(findings) = step.findings() {
        reasons.extend(
            findings
                .stops
                .iter()
                .cloned()
                .map(HoldReason::StopConditionMet),
        );
    }

    reasons.extend(moved_ref_reasons(step));

    let has_run_failed = !matches!(
        step.cause(),
        None | Some(FailureCause::Mismatch | FailureCause::Unsupported | FailureCause::CheckFailed)
    );
    if has_run_failed || !is_reported_done(step) {
        reasons.extend(shortfall_reasons(step));
        if reasons.is_empty() {
            reasons.push(HoldReason::Stopped(step.stop_reason()));
        }
    }

    if self_check(step) == Some(GateResult::Exit) {
        reasons.push(HoldReason::SelfCheckExit);
    }
    // A review's verdict is about other work.
    if !step.is_review()
        && let Some(verdict) = step.verdict()
        && !matches!(
            verdict,
            ParsedWord::Known(Verdict::Pass | Verdict::ReviseRequired)
        )
    {
        reasons.push(HoldReason::Verdict(verdict.clone()));
    }
    reasons
}

/// Decides for a step that asks questions. `reasons` is whatever else would stop it.
fn question_disposition(
    step: &Attempt,
    assignment: &StepAssignment,
    mut reasons: Vec<HoldReason>,
) -> Disposition {
    let fault = fault_without_key(ReworkFaultKind::Question);
    if assignment.can_ask
        && reasons.is_empty()
        && ReworkLimit::reached_by(&assignment.faults, &fault).is_none()
    {
        return Disposition::ForwardQuestions(fault);
    }

    let questions = step
        .parsed_response()
        .map(|response| response.questions.to_vec());
    let questions = HoldReason::OpenQuestions(questions.unwrap_or_default());
    let meets_stop_condition = reasons
        .iter()
        .any(|reason| matches!(reason, HoldReason::StopConditionMet(_)));
    if meets_stop_condition && !assignment.can_ask {
        reasons.push(questions);
        Disposition::Held(HoldKind::Stop, reasons)
    } else {
        reasons.insert(0, questions);
        Disposition::Held(HoldKind::Question, reasons)
    }
}

/// Returns the fault for which a step with no reason to stop is sent back, if it has one.
fn rework_fault(step: &Attempt) -> Option<ReworkFault> {
    match step.cause() {
        Some(FailureCause::Mismatch) => Some(fault_without_key(ReworkFaultKind::Mismatch)),
        Some(FailureCause::CheckFailed) => Some(fault_without_key(ReworkFaultKind::Check)),
        Some(_) => {
            let recorded = step.findings().and_then(|findings| findings.fault.clone());
            Some(recorded.unwrap_or_else(|| fault_without_key(ReworkFaultKind::Evidence)))
        }
        None if asks_for_own_rework(step) => Some(fault_without_key(ReworkFaultKind::OwnCheck)),
        None => None,
    }
}

/// Whether the step says that its own work needs redoing. A review speaks of other work.
fn asks_for_own_rework(step: &Attempt) -> bool {
    if step.is_review() {
        return false;
    }
    self_check(step) == Some(GateResult::Rework)
        || step.verdict() == Some(&ParsedWord::Known(Verdict::ReviseRequired))
}

fn fault_without_key(kind: ReworkFaultKind) -> ReworkFault {
    ReworkFault {
        kind,
        key: String::new(),
    }
}

/// Returns what the worker's own check of its page says.
fn self_check(attempt: &Attempt) -> Option<GateResult> {
    attempt
        .parsed_response()?
        .self_check_result(attempt.agent())
}
