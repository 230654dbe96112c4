//! The state in which an attempt ends, once its worker has gone.

use crate::base::vocabulary::{GateResult, State, Status};
use crate::document::decision::HoldKind;
use crate::queue::attempt::Attempt;
use crate::queue::hold::rules::{is_reported_done, shortfall_reasons};
use crate::queue::state::FailureCause;

/// The exit status plays no part: a whole answer counts however the process ended.
pub fn final_state(attempt: &Attempt, gate: Option<GateResult>) -> (State, Option<FailureCause>) {
    let Some(response) = attempt.parsed_response() else {
        return (
            State::Failed,
            attempt.cause().or(Some(FailureCause::NoAnswer)),
        );
    };
    match attempt.cause() {
        Some(cause) => (State::Failed, Some(cause)),
        None if shortfall_reasons(attempt)
            .iter()
            .any(|reason| reason.kind() == HoldKind::Mismatch) =>
        {
            (State::Failed, Some(FailureCause::Mismatch))
        }
        None if is_reported_done(attempt) && gate == Some(GateResult::Rework) => {
            (State::Failed, Some(FailureCause::Unsupported))
        }
        None if is_reported_done(attempt) => (State::Succeeded, None),
        None if response.has_status(Status::Partial) => {
            (State::Waiting, Some(FailureCause::Reported))
        }
        None => (State::Failed, Some(FailureCause::Reported)),
    }
}
