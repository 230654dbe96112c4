//! The mark that says how a task has ended, and whether the operator has read its report.
//!
//! The mark is the state file of the task's latest intake. No worker runs an intake, so an intake
//! has a state file only once its task has ended.

use jiff::Timestamp;

use crate::base::commit;
use crate::base::error::Result;
use crate::base::vocabulary::State;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::records;
use crate::queue::state::{FailureCause, StateFile};
use crate::queue::task::{INTAKE, RESULT, Task};
use crate::workspace::Workspace;

/// Marks the task as ended in the state `end`. `None` removes the mark.
pub fn set_end_state(workspace: &Workspace, task: &Task, end: Option<State>) -> Result<()> {
    let Some(intake) = task.latest(INTAKE) else {
        return Ok(());
    };
    let Some(state) = end else {
        commit::remove_if_present(&workspace.abs(workspace.state_file(&intake.id)))?;
        return Ok(());
    };

    // A task that succeeds without a result record has put nothing before the operator.
    let is_unread = state == State::Succeeded && task.latest(RESULT).is_none();
    let state_file = StateFile {
        unread: Some(is_unread),
        ..StateFile::new(&intake.id, state, Timestamp::now())
    };
    records::write_state(workspace, intake, &state_file)
}

pub fn mark_task_cancelled(workspace: &Workspace, intake: &Attempt) -> Result<()> {
    let state_file = StateFile {
        cause: Some(FailureCause::Cancelled),
        ..StateFile::new(&intake.id, State::Failed, Timestamp::now())
    };
    records::write_state(workspace, intake, &state_file)
}

pub fn mark_task_read(ctx: &Context, intake: &Attempt) -> Result<()> {
    let Some(state_file) = intake.parsed_state() else {
        return Ok(());
    };
    if !intake.is_unread() {
        return Ok(());
    }
    let state_file = StateFile {
        unread: Some(false),
        ..state_file.clone()
    };
    records::write_state(&ctx.workspace, intake, &state_file)
}
