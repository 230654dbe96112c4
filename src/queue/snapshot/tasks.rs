//! What an attempt takes from its task: its age in the queue, and the end of its hold when the task stops.

use jiff::Timestamp;

use super::QueueSnapshot;
use crate::base::id::{LaneName, RequestId, TaskId};
use crate::base::vocabulary::State;
use crate::queue::attempt::Attempt;
use crate::queue::hold::rules;
use crate::queue::state::{BlockScope, StateFile};
use crate::queue::task::INTAKE;

impl QueueSnapshot {
    /// When its task was submitted, or else when the request itself was made.
    pub fn submitted_at(&self, attempt: &Attempt) -> Timestamp {
        let first_intake = attempt
            .hub_task()
            .and_then(|task| self.get(&task.goal_id(INTAKE).request_id(1).ok()?));
        first_intake
            .map_or(attempt, |item| &item.attempt)
            .created_at()
    }

    /// Whether the attempt would have a hold, but its task has stopped and no decision could change that.
    pub(super) fn is_hold_closed(&mut self, attempt: &Attempt) -> bool {
        let Some(task) = attempt.hub_task() else {
            return false;
        };
        // Other tasks wait for the decision on a paused runner or on the day's budget.
        let holds_others = matches!(
            attempt.blocked_scope(),
            Some(BlockScope::Runner(_) | BlockScope::Day(_))
        );
        if holds_others || rules::derive_hold(attempt).is_none() {
            return false;
        }
        self.held_by_task
            .entry(task.clone())
            .or_default()
            .insert(attempt.id.clone());
        self.has_stopped(task)
    }

    /// It reads the disk, because a snapshot of a single attempt does not hold the task's intake.
    fn has_stopped(&self, task: &TaskId) -> bool {
        let (workspace, goal) = (&self.workspace, task.goal_id(INTAKE));
        let exists = |id: &RequestId| {
            workspace
                .possible_request_paths(&LaneName::main(), id)
                .iter()
                .any(|path| workspace.abs(path).exists())
        };
        let latest = (1..)
            .map_while(|revision| goal.request_id(revision).ok())
            .take_while(exists)
            .last();
        let state = latest.and_then(|id| {
            workspace
                .read_parsed(&workspace.state_file(&id), StateFile::parse)
                .ok()?
        });
        state.is_some_and(|file| file.state.known() == Some(State::Failed))
    }

    /// A task is marked as stopped in its intake's state, so a change there bears on each of its holds.
    pub(super) fn recheck_holds_of_changed_tasks(&mut self) {
        if self.held_by_task.is_empty() {
            return;
        }
        let known = self
            .stale
            .iter()
            .filter_map(|id| self.items.get(id))
            .map(|item| &item.attempt);
        let tasks = known
            .filter(|attempt| attempt.intake().is_some())
            .filter_map(Attempt::hub_task);
        let held: Vec<_> = tasks
            .filter_map(|task| self.held_by_task.remove(task))
            .flatten()
            .collect();
        self.stale.extend(held);
    }
}
