//! Taking a task in again: after an edit of its contract, an answer, a note that asks for a guarded act, or the
//! end of the task that it follows.

use super::follow_up::Wait;
use super::intake::Draft;
use crate::hub::task::{INTAKE, Task};
use crate::model::attempt::Attempt;
use crate::model::contract::Contract;
use crate::model::decision::Verb;
use crate::model::digest::Digest;
use crate::model::error::Result;
use crate::model::guard::Guard;
use crate::model::id::TaskId;
use crate::model::phrase::{Phrase, say};
use crate::model::ticket::Intake;
use crate::ops::Ops;
use crate::ops::decide::Applied;
use crate::store::task::CONTRACT;

impl Ops {
    pub(super) fn contract_digest(&self, id: &TaskId) -> Option<Digest> {
        let path = self.workspace.job_dir(id).join(CONTRACT);
        self.workspace
            .read(&path, |text| Ok(Digest::of(text)))
            .unwrap_or_else(|error| Some(Digest::of(error.to_string())))
    }

    /// Whether a person has edited the contract while nothing has started.
    fn is_edited(&self, task: &Task) -> bool {
        !task.has_begun() && self.contract_digest(&task.id).is_some_and(|now| now != task.intake.contract_sha256)
    }

    /// The guards that `note` raises, and that the task has not been held for.
    pub(in crate::ops) fn new_guards(&self, task: &Task, note: &str) -> Vec<Guard> {
        let known = |guard: &Guard| {
            task.intake
                .guards
                .iter()
                .any(|known| known == guard || (known.act().is_some() && known.act() == guard.act()))
        };
        self.guards_of(note, task.contract.assigned_profile.as_ref())
            .into_iter()
            .filter(|guard| !known(guard))
            .collect()
    }

    /// Says so if the decision was an answer to who takes a task, and names nobody.
    pub fn still_unrouted(&self, Applied { attempt, decision, .. }: &Applied) -> Option<Phrase> {
        let choices = attempt.intake()?.choices.as_ref().filter(|_| decision.decision == Verb::Answer)?;
        let routing = self.config.router().reroute(&self.task(attempt.task()?).ok()?.contract.goal, &decision.note);
        routing
            .ok()
            .and_then(|routing| routing.target)
            .is_none()
            .then(|| say!("hub.names_nobody", known = choices.join(", ")))
    }

    /// Takes the task in again if it must be, and says whether it did.
    pub(super) fn amend(&self, task: &Task) -> Result<bool> {
        if task.is_marked() || task.released().is_some() {
            return Ok(false);
        } else if self.is_edited(task) || self.is_wait_over(task)? {
            return self.reintake(task).map(|()| true);
        }
        let notes = task
            .attempts()
            .filter(|attempt| attempt.intake().is_none())
            .flat_map(Attempt::instructions)
            .filter(|made| matches!(made.what.decision, Verb::Rework | Verb::Answer));
        let Some(guards) = notes.map(|made| self.new_guards(task, &made.what.note)).find(|guards| !guards.is_empty())
        else {
            return Ok(false);
        };
        let intake =
            Intake { guards: [guards, task.intake.guards.clone()].concat(), flaw: None, ..task.intake.clone() };
        self.take_in(&task.id, Draft { contract: task.contract.clone(), intake }, Some(task)).map(|()| true)
    }

    /// What cannot be taken in holds the task with the cause, under the contract that it had.
    pub(super) fn reintake(&self, task: &Task) -> Result<()> {
        let draft = self.rethink(task).unwrap_or_else(|error| {
            let intake = Intake { flaw: Some(error.cause.with_hint(task.contract.lang())), ..task.intake.clone() };
            Draft { contract: task.contract.clone(), intake }
        });
        self.take_in(&task.id, draft, Some(task))
    }

    fn rethink(&self, task: &Task) -> Result<Draft> {
        let path = self.workspace.job_dir(&task.id).join(CONTRACT);
        let edited = self.is_edited(task).then(|| self.workspace.read(&path, Contract::read)).transpose()?.flatten();
        let mut contract = edited.unwrap_or_else(|| task.contract.clone());
        (contract.task_id, contract.delegation_depth) = (Some(task.id.clone()), task.contract.delegation_depth);
        let said = task
            .latest(INTAKE)
            .and_then(|intake| intake.on_stop.applied())
            .map(|made| &made.what)
            .filter(|what| !what.is_yes());
        let answer = said.filter(|_| task.intake.choices.is_some()).map(|what| what.note.as_str());
        // Only a bare name is not also something that the worker should know.
        let told = said.map(|what| what.note.clone()).filter(|note| answer.is_none() || note.contains(' '));
        contract.context.extend(told.filter(|note| !contract.context.contains(note)));
        let wait = match &task.intake.waits_for {
            Some(earlier) if contract.follows.as_ref() == Some(earlier) => {
                self.await_earlier(&mut contract, earlier)?
            }
            _ => Wait::Over,
        };
        let mut draft = self.think(contract, None, answer, None)?;
        match wait {
            Wait::GoesOn => draft.intake.waits_for = task.intake.waits_for.clone(),
            Wait::Over => {}
            Wait::InVain(stop) => draft.intake.stops.push(stop),
        }
        draft
            .intake
            .guards
            .extend(task.intake.guards.iter().filter(|guard| matches!(guard, Guard::Crossing { .. })).cloned());
        Ok(draft)
    }
}
