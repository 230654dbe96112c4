//! What an attempt takes from its task: its age in the queue, and the end of its hold when the task stops.

use jiff::Timestamp;

use super::Snapshot;
use crate::hub::{self, task::INTAKE};
use crate::model::attempt::Attempt;
use crate::model::id::{LaneName, RequestId, TaskId};
use crate::model::state::{Scope, StateFile};
use crate::model::words::State;

impl Snapshot {
    /// When its task was submitted, or else when the request itself was made.
    pub fn submitted(&self, attempt: &Attempt) -> Timestamp {
        let first_intake = attempt.own_task().and_then(|task| self.get(&task.goal(INTAKE).request(1).ok()?));
        first_intake.map_or(attempt, |item| &item.attempt).created()
    }

    /// Whether the attempt would have a hold, but its task has stopped and no decision could change that.
    pub(super) fn is_hold_closed(&mut self, attempt: &Attempt) -> bool {
        let Some(task) = attempt.own_task() else { return false };
        // Other tasks wait for the decision on a paused runner or on the day's budget.
        let holds_others = matches!(attempt.blocks(), Some(Scope::Runner(_) | Scope::Day(_)));
        if holds_others || hub::hold(attempt).is_none() {
            return false;
        }
        self.held.entry(task.clone()).or_default().insert(attempt.id.clone());
        self.has_stopped(task)
    }

    /// It reads the disk, because a snapshot of a single attempt does not hold the task's intake.
    fn has_stopped(&self, task: &TaskId) -> bool {
        let (workspace, goal) = (&self.workspace, task.goal(INTAKE));
        let exists = |id: &RequestId| {
            workspace.request_places(&LaneName::main(), id).iter().any(|path| workspace.abs(path).exists())
        };
        let latest = (1..).map_while(|revision| goal.request(revision).ok()).take_while(exists).last();
        let state = latest.and_then(|id| workspace.read(&workspace.state_file(&id), StateFile::read).ok()?);
        state.is_some_and(|file| file.state.known() == Some(State::Failed))
    }

    /// A task is marked as stopped in its intake's state, so a change there bears on each of its holds.
    pub(super) fn recheck_holds_of_changed_tasks(&mut self) {
        if self.held.is_empty() {
            return;
        }
        let known = self.stale.iter().filter_map(|id| self.items.get(id)).map(|item| &item.attempt);
        let tasks = known.filter(|attempt| attempt.intake().is_some()).filter_map(Attempt::own_task);
        let held: Vec<_> = tasks.filter_map(|task| self.held.remove(task)).flatten().collect();
        self.stale.extend(held);
    }
}
