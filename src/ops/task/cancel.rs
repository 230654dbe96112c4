//! What `cancel` stops: one attempt, or a whole task that has nothing running in the attempt's place.

use crate::hub::task::{ACTION, INTAKE, Task};
use crate::model::attempt::Attempt;
use crate::model::error::{Error, Result};
use crate::model::id::{RequestId, TaskId};
use crate::model::phrase::say;
use crate::model::words::State;
use crate::ops::find::{find, task_named};
use crate::ops::{Ops, require_person};

fn is_going(attempt: &Attempt) -> bool {
    attempt.is_live() || attempt.is(State::Queued)
}

impl Ops {
    /// Cancels what a person means by `typed`, and returns the attempt that it has stopped.
    pub fn cancel_named(&self, typed: &str) -> Result<RequestId> {
        let snapshot = self.snapshot();
        let named = task_named(&snapshot, typed);
        let item = match (find(&snapshot, typed), &named) {
            (Ok(item), _) => item,
            // A task with several holds has no one attempt that stands for it.
            (Err(_), Some(task)) => return self.cancel_waiting_task(task),
            (Err(error), None) => return Err(error),
        };
        let (attempt, hold) = (&item.attempt, item.open_hold());
        match (attempt.own_task(), hold) {
            _ if is_going(attempt) || !attempt.run_here => {}
            (Some(task), _) if hold.is_some() || named.as_ref() == Some(task) => return self.cancel_waiting_task(task),
            (None, Some(hold)) => return Err(Error::refused(say!("refusal.not_running", id = &hold.id))),
            _ => {}
        }
        self.cancel(attempt).map(|()| attempt.id.clone())
    }

    fn cancel_waiting_task(&self, id: &TaskId) -> Result<RequestId> {
        let task = self.task(id)?;
        let intake = if task.is_marked() || has_done_all(&task) { None } else { task.latest(INTAKE) };
        let intake = intake.ok_or_else(|| Error::refused(say!("error.not_running", id = id)))?;
        if let Some(action) = task.latest(ACTION).filter(|action| is_going(action)) {
            self.cancel(action)?;
            return self.reconcile(id).map(|_| action.id.clone());
        }
        // To close a hold on work is to decide on it.
        if task.has_begun() && task.items.iter().any(|item| item.hold.is_some()) {
            require_person()?;
        }
        self.cancel_task(intake).map(|()| intake.id.clone())
    }
}

/// Whether the task is released and has no action left to run.
fn has_done_all(task: &Task) -> bool {
    let has_acted = task.latest(ACTION).is_some_and(|action| action.is(State::Succeeded));
    task.released().is_some() && (task.contract.action.is_none() || has_acted)
}
