//! What an attempt takes from its task: its age in the queue, and the end of its hold when the task
//! stops.

use jiff::Timestamp;

use super::QueueSnapshot;
use crate::base::id::{LaneName, TaskId};
use crate::base::vocabulary::State;
use crate::queue::attempt::Attempt;
use crate::queue::hold::rules;
use crate::queue::state::{BlockScope, StateFile};
use crate::queue::task::INTAKE;

impl QueueSnapshot {
    /// Returns when the attempt's task was submitted, or else when its own request was made.
    pub fn submitted_at(&self, attempt: &Attempt) -> Timestamp {
        if let Some(task) = attempt.hub_task()
            && let Ok(first_intake_id) = task.goal_id(INTAKE).request_id(1)
            && let Some(first_intake) = self.get(&first_intake_id)
        {
            return first_intake.attempt.created_at();
        }
        attempt.created_at()
    }

    /// Returns whether the attempt would have a hold, but its task has stopped and no decision
    /// could change that. It also notes such a hold under its task, to be checked when the task
    /// changes.
    pub(super) fn track_hold_closing(&mut self, attempt: &Attempt) -> bool {
        let Some(task) = attempt.hub_task() else {
            return false;
        };
        // Other tasks wait for the decision on a paused runner or on the day's budget.
        let blocks_other_tasks = matches!(
            attempt.blocked_scope(),
            Some(BlockScope::Runner(_) | BlockScope::Day(_))
        );
        if blocks_other_tasks || rules::derive_hold(attempt).is_none() {
            return false;
        }
        self.held_by_task
            .entry(task.clone())
            .or_default()
            .insert(attempt.id.clone());
        self.has_task_stopped(task)
    }

    /// A task is marked as stopped in its intake's state, so a stale intake makes each of the
    /// task's holds stale too.
    pub(super) fn mark_holds_of_changed_tasks_stale(&mut self) {
        if self.held_by_task.is_empty() {
            return;
        }
        let mut held_attempts = Vec::new();
        for id in &self.stale {
            if let Some(item) = self.items.get(id)
                && item.attempt.intake().is_some()
                && let Some(task) = item.attempt.hub_task()
                && let Some(held) = self.held_by_task.remove(task)
            {
                held_attempts.extend(held);
            }
        }
        self.stale.extend(held_attempts);
    }

    /// Whether the state of the task's latest intake is `failed`. This reads the disk, because a
    /// snapshot of a single attempt does not have the intake.
    fn has_task_stopped(&self, task: &TaskId) -> bool {
        let intake_goal = task.goal_id(INTAKE);
        let latest_intake = (1..)
            .map_while(|revision| intake_goal.request_id(revision).ok())
            .take_while(|id| self.workspace.has_request(&LaneName::main(), id))
            .last();
        let Some(id) = latest_intake else {
            return false;
        };
        self.workspace
            .read_parsed_if_valid(&self.workspace.state_file(&id), StateFile::parse)
            .is_some_and(|file| file.state.known() == Some(State::Failed))
    }
}
