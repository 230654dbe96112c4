//! Tasks: taking one in, carrying out what the hub decides, and reporting on it.

mod amend;
mod archive;
mod brief;
mod cancel;
mod defaults;
mod follow_up;
mod handover;
mod intake;
mod job;
mod packet;
mod precheck;
pub mod report;
mod review;
mod review_subject;
mod rework;
mod submit;

use std::collections::BTreeSet;

pub use submit::{Submission, Submitted};

use jiff::Timestamp;

use super::Ops;
use crate::hub::task::{self, ACTION, Effect, INTAKE, RESULT, Task};
use crate::model::attempt::Attempt;
use crate::model::digest::Role;
use crate::model::error::{Class, Error, Result};
use crate::model::header::Key;
use crate::model::id::{LaneName, RequestId, TaskId};
use crate::model::phrase::say;
use crate::model::state::Cause;
use crate::model::state::StateFile;
use crate::model::ticket::{Action, Ticket};
use crate::model::words::{State, Vocabulary};
use crate::store::lock::Lock;
use crate::store::registrar::Desk;
use crate::store::{self, audit, commit, records};

/// Each round starts what the one before made possible, and a handful is all that can follow without a worker.
const MOST_ROUNDS: usize = 16;

impl Ops {
    pub fn task(&self, id: &TaskId) -> Result<Task> {
        store::task::load(&self.workspace, &self.config, id)?
            .ok_or_else(|| Error::invalid(say!("error.no_task", id = id)))
    }

    /// The task that a person means by the id of it or of any part of it.
    pub fn find_task(&self, typed: &str) -> Result<Task> {
        let named = TaskId::new(typed).ok().map(|id| store::task::load(&self.workspace, &self.config, &id));
        if let Some(task) = named.transpose()?.flatten() {
            return Ok(task);
        }
        self.task(
            self.find(typed)?.attempt.own_task().ok_or_else(|| Error::invalid(say!("error.no_task", id = typed)))?,
        )
    }

    fn lock_task(&self, id: &TaskId) -> Result<Lock> {
        Lock::wait(&self.workspace.own_dir(&self.workspace.job_dir(id))?)
    }

    /// Does all that the task's files call for, and returns it as it then stands. None if there is no such task.
    pub fn reconcile(&self, id: &TaskId) -> Result<Option<Task>> {
        self.config.require_sound()?;
        if store::task::load(&self.workspace, &self.config, id)?.is_none() {
            return Ok(None);
        }
        let _lock = self.lock_task(id)?;
        let mut task = self.task(id)?;
        for _ in 0..MOST_ROUNDS {
            if self.amend(&task)? {
                task = self.task(id)?;
                continue;
            }
            let effects = if self.has_acted_unmarked(&task)? {
                vec![Effect::Mark(Some(State::Succeeded))]
            } else {
                task::next(&task, self.action_of(&task).as_ref())
            };
            match effects.as_slice() {
                [] => return self.keep_records(&task, None).map(|()| Some(task)),
                // A task that is marked as ended is not looked at again, so its records come first.
                [Effect::Mark(end @ Some(_))] => self.keep_records(&task, *end)?,
                _ => {}
            }
            effects.iter().try_for_each(|effect| self.carry(&task, effect))?;
            let before = std::mem::replace(&mut task, self.task(id)?);
            if before == task {
                break;
            }
        }
        Err(Error::invalid(say!("error.task_stuck", id = id)))
    }

    /// Whether the task's action has succeeded, and the trail is all that is left to say so.
    fn has_acted_unmarked(&self, task: &Task) -> Result<bool> {
        let is_released = task.contract.action.is_some() && task.released().is_some();
        if task.is_marked() || !is_released || !task.latest(ACTION).is_none_or(Attempt::is_cleared_away) {
            return Ok(false);
        }
        let entries = audit::action_entries(&self.workspace, &task.id, task.submitted_at())?;
        Ok(entries.iter().any(|entry| entry.about.state == Some(State::Succeeded)))
    }

    fn action_of(&self, task: &Task) -> Option<Action> {
        let name = task.contract.action.clone()?;
        // If it is gone from the settings, it is the action that stops, and with the cause.
        let command = self.config.settings.actions.get(&name).map(|action| action.command.words());
        Some(Action { name, command: command.unwrap_or_default() })
    }

    fn carry(&self, task: &Task, effect: &Effect) -> Result<()> {
        match effect {
            Effect::Reintake => self.reintake(task),
            Effect::Start(start) => self.start_step(task, start),
            Effect::Write { name, revision, ticket } => self.write_record(task, name, *revision, ticket),
            Effect::Cancel(id) => match task.get(id).map(|attempt| self.cancel(attempt)) {
                Some(Err(error)) if error.class == Class::Invalid => Err(error),
                _ => Ok(()),
            },
            Effect::Mark(end) => {
                let Some(intake) = task.latest(INTAKE) else { return Ok(()) };
                let unread = Some(*end == Some(State::Succeeded) && task.latest(RESULT).is_none());
                match end.map(|state| StateFile { unread, ..StateFile::new(&intake.id, state, Timestamp::now()) }) {
                    Some(state) => records::write_state(&self.workspace, intake, &state),
                    None => commit::remove(&self.workspace.abs(self.workspace.state_file(&intake.id))).map(drop),
                }
            }
        }
    }

    /// Ends a task by its intake, and with it whatever of it is under way.
    pub(super) fn cancel_task(&self, intake: &Attempt) -> Result<()> {
        let Some(id) = intake.own_task() else { return Ok(()) };
        let state =
            StateFile { cause: Some(Cause::Cancelled), ..StateFile::new(&intake.id, State::Failed, Timestamp::now()) };
        self.lock_task(id).and_then(|_lock| records::write_state(&self.workspace, intake, &state))?;
        self.reconcile(id).map(drop)
    }

    pub fn mark_read(&self, intake: &Attempt) -> Result<()> {
        let unread = intake.recorded().filter(|_| intake.is_unread());
        unread.map_or(Ok(()), |state| {
            records::write_state(&self.workspace, intake, &StateFile { unread: Some(false), ..state.clone() })
        })
    }

    /// Writes the request of exactly this revision, unless it is there. `text` may have a header of its own.
    fn place(
        &self,
        task: &Task,
        (name, revision): (&str, u32),
        ticket: &Ticket,
        text: &str,
        mut header: Vec<(Key, Option<String>)>,
    ) -> Result<RequestId> {
        let (lane, goal, contract) = (LaneName::main(), task.goal(name), &task.contract);
        header.extend([
            (Key::TaskId, Some(task.id.to_string())),
            (Key::Route, contract.route.as_ref().map(ToString::to_string)),
            (Key::DueDate, contract.due_date.map(|date| date.to_string())),
            (Key::RiskLevel, contract.risk_level.map(|risk| risk.name().to_owned())),
            (Key::Ticket, Some(serde_json::json!(ticket).to_string())),
        ]);
        let replaces = task.latest(name).filter(|latest| latest.revision() != Some(revision)).map(|latest| &latest.id);
        Desk::open(&self.workspace, &lane, &goal)?.place(revision, replaces, text, header, !ticket.is_record())
    }

    /// What an attempt has made: its artifacts, or else its response.
    fn outputs(&self, attempt: &Attempt) -> Vec<String> {
        let files = store::bundle::list(&self.workspace, attempt);
        let of = |role| {
            files
                .iter()
                .filter(move |file| file.role == role)
                .map(|file| file.path().map_or(file.name.clone(), |path| path.display().to_string()))
        };
        let artifacts: Vec<String> = of(Role::Artifact).collect();
        if artifacts.is_empty() { of(Role::Response).collect() } else { artifacts }
    }
}

/// A header's list of paths.
fn listed(paths: impl IntoIterator<Item = String>) -> Option<String> {
    let mut seen = BTreeSet::new();
    let paths: Vec<String> = paths.into_iter().filter(|path| seen.insert(path.clone())).collect();
    (!paths.is_empty()).then(|| serde_json::Value::from(paths).to_string())
}
