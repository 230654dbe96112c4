//! Closing the questions of `sophie ask` that nobody waits for any more.
//!
//! A worker's question is noted in its attempt's folder, so whoever settles that attempt finds the question
//! without reading the whole queue.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::config::Config;
use super::snapshot::Snapshot;
use super::{Workspace, commit, records};
use crate::model::attempt::Attempt;
use crate::model::decision::Standing;
use crate::model::error::{Class, Result};
use crate::model::id::{LaneName, RequestId};
use crate::model::state::{Cause, StateFile};
use crate::model::ticket::{Proposal, Ticket};
use crate::model::words::{State, Status};

fn folder(workspace: &Workspace, asker: &RequestId) -> PathBuf {
    workspace.attempt_dir(asker).join("questions")
}

/// Notes that the worker of `asker` is about to raise `question`.
pub fn note(workspace: &Workspace, asker: &RequestId, question: &RequestId) -> Result<()> {
    commit::create(&workspace.own_file(folder(workspace, asker).join(&**question))?, "").map(drop)
}

/// Whether the attempt's questions expire as it takes the state `file`: its worker was cut off or has failed. One that
/// ends well and says that it is blocked may be waiting for the very answer.
pub fn end_with(attempt: &Attempt, file: &StateFile) -> bool {
    let Some(cause) = file.cause else { return false };
    let says_failed = attempt.answered().is_some_and(|response| response.is(Status::Failed));
    cause.is_cut_off() || cause == Cause::BadAnswer || says_failed || file.exit.abnormal().is_some()
}

/// Closes each question of the attempt's worker that is still open.
pub fn expire_all(workspace: &Workspace, config: &Arc<Config>, asker: &RequestId) -> Result<()> {
    let noted = fs::read_dir(workspace.abs(folder(workspace, asker))).into_iter().flatten().flatten();
    for id in noted.filter_map(|entry| RequestId::new(entry.file_name().to_str()?).ok()) {
        let known = Attempt { lane: Some(LaneName::main()), ..Attempt::new(id) };
        let question = match Snapshot::reread(workspace, config, &known) {
            Ok(item) => item.attempt,
            // The worker was stopped before it had raised the question.
            Err(error) if error.class == Class::Refused => continue,
            Err(error) => return Err(error),
        };
        let is_question = matches!(question.ticket().and_then(Ticket::proposal), Some(Proposal::Ask { .. }));
        if is_question && question.recorded().is_none() && question.on_result.standing == Standing::Open {
            expire(workspace, config, &question)?;
        }
    }
    Ok(())
}

/// Closes a question that nobody has decided. A decision that got in just before it stands.
pub fn expire(workspace: &Workspace, config: &Arc<Config>, question: &Attempt) -> Result<()> {
    let state =
        StateFile { cause: Some(Cause::Expired), ..StateFile::new(&question.id, State::Failed, Timestamp::now()) };
    records::write_state(workspace, question, &state)?;
    if Snapshot::reread(workspace, config, question)?.attempt.on_result.standing != Standing::Open {
        commit::remove(&workspace.abs(workspace.state_file(&question.id)))?;
    }
    Ok(())
}
