//! Requests that need the same runner and the same slots. If one of them waits for either, a round
//! passes over the rest, so its cost does not grow with the requests that cannot start.

use super::WaitReason;
use crate::base::id::AgentName;
use crate::queue::attempt::Attempt;
use crate::queue::state::BlockScope;
use crate::run::runners::is_any_runner_test;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct WorkClass {
    agent: Option<AgentName>,
    runner: Option<String>,
    is_by_rules: bool,
    is_action: bool,
    is_delegated: bool,
    /// A revision may be tied to one runner's session, and a runner's test is not held up as others are.
    has_own_choice_of_runner: bool,
}

impl WorkClass {
    pub fn of(attempt: &Attempt) -> Self {
        let step = attempt.assignment();
        let is_revision = attempt
            .parsed_request()
            .is_some_and(|request| request.supersedes.is_some());
        Self {
            agent: attempt.agent().cloned(),
            runner: step.and_then(|step| step.runner.clone()),
            is_by_rules: step.is_some_and(|step| step.by_rules),
            is_action: attempt.action().is_some(),
            is_delegated: attempt.is_delegated(),
            has_own_choice_of_runner: is_revision || is_any_runner_test(attempt),
        }
    }

    /// Whether every request of the class waits, if one does for this reason.
    pub fn shares(&self, reason: &WaitReason) -> bool {
        !self.has_own_choice_of_runner
            && matches!(
                reason,
                WaitReason::NoFreeSlot(_)
                    | WaitReason::RunnerPaused(_)
                    | WaitReason::RunnerResting { .. }
                    | WaitReason::BreakerOpen { .. }
                    | WaitReason::AwaitingProbe
                    | WaitReason::OverBudget(BlockScope::Day(_))
            )
    }
}
