//! The state in which an attempt ends, once its worker has gone.

use crate::base::vocabulary::{GateResult, State, Status};
use crate::document::decision::HoldKind;
use crate::queue::attempt::Attempt;
use crate::queue::hold::rules::{is_reported_done, shortfall_reasons};
use crate::queue::state::FailureCause;

/// Returns the final state, and its cause unless the attempt succeeded.
///
/// The exit status plays no part: a whole answer counts however the process ended.
pub fn final_state(attempt: &Attempt, gate: Option<GateResult>) -> (State, Option<FailureCause>) {
    if let Some(cause) = attempt.cause() {
        return (State::Failed, Some(cause));
    }
    let Some(response) = attempt.parsed_response() else {
        return (State::Failed, Some(FailureCause::NoAnswer));
    };
    let has_mismatch = shortfall_reasons(attempt)
        .iter()
        .any(|reason| reason.kind() == HoldKind::Mismatch);
    if has_mismatch {
        return (State::Failed, Some(FailureCause::Mismatch));
    }

    if is_reported_done(attempt) {
        if gate == Some(GateResult::Rework) && attempt.is_gate_strict() {
            return (State::Failed, Some(FailureCause::Unsupported));
        }
        return (State::Succeeded, None);
    }
    if response.has_status(Status::Partial) {
        return (State::Waiting, Some(FailureCause::Reported));
    }
    (State::Failed, Some(FailureCause::Reported))
}
