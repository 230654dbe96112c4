//! What becomes of one attempt that belongs to a task, judged by its own files alone.

use super::holds::{is_finished, shortfalls};
use crate::model::attempt::Attempt;
use crate::model::decision::Verb;
use crate::model::hold::{HoldKind, Reason};
use crate::model::plan::StepKind;
use crate::model::state::Cause;
use crate::model::ticket::{Assignment, Fault, FaultKind, Intake, Limit, Part};
use crate::model::words::{GateResult, State, Verdict, Word};

#[derive(Debug, PartialEq)]
pub enum Course {
    Working,
    Accepted,
    /// The hub sends it back.
    Redo(Fault),
    /// The hub passes its questions to another step.
    Ask(Fault),
    Held(HoldKind, Vec<Reason>),
    /// A person has sent it back, or has answered it.
    Returned,
    /// A person has ended it, and with it the task.
    Ended,
}

/// A result has no course of its own: it is held as finished work is.
pub fn course(attempt: &Attempt) -> Course {
    let decided = attempt.on_result.applied().or(attempt.on_stop.applied()).map(|made| made.what.decision);
    let part = attempt.ticket().map(|ticket| &ticket.part);
    match (decided, part) {
        _ if attempt.cause() == Some(Cause::Cancelled) => Course::Ended,
        (Some(Verb::Reject | Verb::Dismiss), _) => Course::Ended,
        (Some(Verb::Approve), _) if goes_on(attempt) => Course::Accepted,
        (Some(_), _) => Course::Returned,
        // Its guards are put to a person once the earlier task has ended, and its inputs are known.
        (None, Some(Part::Intake(Intake { waits_for: Some(_), choices: None, flaw: None, .. }))) => Course::Working,
        (None, Some(Part::Intake(intake))) => {
            let flaw = || intake.flaw.clone().map(Reason::NotTakenIn);
            let guards = intake.guards.iter().cloned().map(Reason::Guard);
            let reasons: Vec<_> = guards.chain(intake.stops.iter().cloned().map(Reason::Stop)).chain(flaw()).collect();
            match (&intake.choices, reasons.first().map(Reason::kind)) {
                (Some(choices), _) => Course::Held(
                    HoldKind::Question,
                    [Reason::Unrouted(choices.clone())].into_iter().chain(flaw()).collect(),
                ),
                (None, Some(kind)) => Course::Held(kind, reasons),
                (None, None) => Course::Accepted,
            }
        }
        _ if attempt.is_live() || attempt.is(State::Queued) || attempt.troubled => Course::Working,
        _ if attempt.retry_at().is_some() => Course::Working,
        _ if attempt.cause() == Some(Cause::Manual) => Course::Held(HoldKind::Question, vec![Reason::Paste]),
        (None, Some(Part::Check { verdict, limit, .. })) if attempt.response.is_some() => {
            let verdict = Reason::Verdict(Word::Known(*verdict));
            match limit {
                Some(limit) => Course::Held(HoldKind::Stop, vec![Reason::Limit(limit.clone()), verdict]),
                None => Course::Held(HoldKind::Review, vec![verdict]),
            }
        }
        (None, Some(Part::Step(assignment))) => of_step(attempt, assignment),
        (None, Some(Part::Action(_))) if attempt.is(State::Succeeded) => Course::Accepted,
        // Its folder has been cleared away. Sophie writes an action's response itself, from the exit status.
        (None, Some(Part::Action(_))) if attempt.is_cleared_away() && is_finished(attempt) => Course::Accepted,
        (None, Some(Part::Action(_))) if attempt.is_cleared_away() && attempt.response.is_none() => Course::Ended,
        (None, Some(Part::Action(action))) => Course::Held(
            HoldKind::Stop,
            [vec![Reason::ActionFailed(action.name.clone())], shortfalls(attempt)].concat(),
        ),
        _ => Course::Working,
    }
}

/// Whether a yes takes the work as it is. Otherwise there is nothing to take, and it runs again.
pub fn goes_on(attempt: &Attempt) -> bool {
    // A page that the archive gate will not pass must not keep a person from the result.
    let files = attempt.assignment().is_some_and(|assignment| assignment.kind == StepKind::Archive);
    let whole = attempt.cause().is_none_or(|cause| cause == Cause::Unsupported || (files && cause == Cause::Mismatch));
    let gave_up = matches!(own_check(attempt), Some(GateResult::Exit | GateResult::AskBack));
    attempt.is_record() || (attempt.assignment().is_some() && is_finished(attempt) && whole && !gave_up)
}

fn own_check(attempt: &Attempt) -> Option<GateResult> {
    attempt.answered()?.own_check(attempt.agent())
}

fn of_step(attempt: &Attempt, assignment: &Assignment) -> Course {
    let findings = attempt.findings();
    let mut reasons: Vec<Reason> = findings.iter().flat_map(|found| &found.stops).cloned().map(Reason::Stop).collect();
    let (own, reviews) = (own_check(attempt), assignment.kind == StepKind::Review);
    let verdict = attempt.verdict().filter(|_| !reviews);
    let failed = !matches!(attempt.cause(), None | Some(Cause::Mismatch | Cause::Unsupported));
    if failed || !is_finished(attempt) {
        reasons.extend(shortfalls(attempt));
        reasons.extend(reasons.is_empty().then(|| Reason::Stopped(attempt.why_stopped())));
    }
    reasons.extend((own == Some(GateResult::Exit)).then_some(Reason::Exited));
    let halts = |word: &&Word<Verdict>| !matches!(word, Word::Known(Verdict::Pass | Verdict::ReviseRequired));
    reasons.extend(verdict.filter(halts).cloned().map(Reason::Verdict));
    let asks = own == Some(GateResult::AskBack);
    let questions = || Reason::Asks(attempt.answered().map(|response| response.questions.to_vec()).unwrap_or_default());
    let plain = |kind| Fault { kind, key: String::new() };
    if asks && (assignment.can_ask || !reasons.iter().any(|reason| matches!(reason, Reason::Stop(_)))) {
        let fault = plain(FaultKind::Question);
        let passes_on =
            assignment.can_ask && reasons.is_empty() && Limit::reached(&assignment.faults, &fault).is_none();
        return if passes_on {
            Course::Ask(fault)
        } else {
            Course::Held(HoldKind::Question, [vec![questions()], reasons].concat())
        };
    }
    if !reasons.is_empty() {
        return Course::Held(HoldKind::Stop, reasons.into_iter().chain(asks.then(questions)).collect());
    }
    let own_rework =
        !reviews && (own == Some(GateResult::Rework) || verdict == Some(&Word::Known(Verdict::ReviseRequired)));
    let fault = match attempt.cause() {
        Some(Cause::Mismatch) => plain(FaultKind::Mismatch),
        Some(_) => findings.and_then(|found| found.fault.clone()).unwrap_or_else(|| plain(FaultKind::Evidence)),
        None if own_rework => plain(FaultKind::OwnCheck),
        None => return Course::Accepted,
    };
    match Limit::reached(&assignment.faults, &fault) {
        Some(limit) => Course::Held(HoldKind::Stop, vec![Reason::Limit(limit)]),
        None => Course::Redo(fault),
    }
}

/// A review step's verdict. One that cannot be read is a reason to ask a person.
pub fn verdict(review: &Attempt) -> Verdict {
    match (review.verdict(), own_check(review)) {
        (Some(Word::Known(verdict)), _) => *verdict,
        (None, Some(GateResult::Pass)) => Verdict::Pass,
        (None, Some(GateResult::Rework)) => Verdict::ReviseRequired,
        _ => Verdict::Hold,
    }
}
