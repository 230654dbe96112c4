//! A task that follows another: it waits for that task to end, and is then given its result.

use crate::hub::course::{Course, course};
use crate::hub::task::{INTAKE, Progress, Task, progress};
use crate::model::contract::Contract;
use crate::model::error::Result;
use crate::model::guard::{Condition, Stop};
use crate::model::id::TaskId;
use crate::model::phrase::say;
use crate::ops::Ops;
use crate::store;

impl Ops {
    /// Adds the earlier task's inputs, and its result if it has ended. Until then a rework may replace that.
    pub(super) fn inherit_inputs(&self, contract: &mut Contract, earlier: &Task) {
        let mut paths = earlier.contract.input_paths.clone();
        if earlier.is_marked() {
            paths.extend(earlier.deliverables().into_iter().flat_map(|work| self.outputs(work)));
        }
        for path in paths {
            if !contract.input_paths.contains(&path) {
                contract.input_paths.push(path);
            }
        }
    }

    /// Whether the task has been waiting for another, and that one has ended or is gone.
    pub(super) fn is_wait_over(&self, task: &Task) -> Result<bool> {
        let Some(id) = &task.intake.waits_for else { return Ok(false) };
        if task.latest(INTAKE).map(course) != Some(Course::Working) {
            return Ok(false);
        }
        Ok(store::task::load(&self.workspace, &self.config, id)?.is_none_or(|earlier| earlier.is_marked()))
    }

    /// How the wait for the task `id` stands. If that has finished, `contract` is given its result.
    pub(super) fn await_earlier(&self, contract: &mut Contract, id: &TaskId) -> Result<Wait> {
        let earlier = store::task::load(&self.workspace, &self.config, id)?;
        match earlier {
            Some(earlier) if !earlier.is_marked() => Ok(Wait::GoesOn),
            Some(earlier) if progress(earlier.items.iter()) != Progress::Stopped => {
                self.inherit_inputs(contract, &earlier);
                Ok(Wait::Over)
            }
            _ => {
                let seen = say!("hub.earlier_stopped", id = id).text(contract.lang());
                Ok(Wait::InVain(Stop { condition: Condition::InputMissing, seen }))
            }
        }
    }
}

pub(super) enum Wait {
    GoesOn,
    Over,
    /// The earlier task has no result to build on, so a person says whether this one still runs.
    InVain(Stop),
}
