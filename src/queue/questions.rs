//! Closing the questions of `sophie ask` that nobody waits for any more.
//!
//! A worker's question is noted in its attempt's folder, so whoever settles that attempt finds the question
//! without reading the whole queue.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::attempt::Attempt;
use super::state::{FailureCause, StateFile};
use super::{Queue, records};
use crate::base::commit;
use crate::base::error::Result;
use crate::base::id::{LaneName, RequestId};
use crate::base::vocabulary::{State, Status};
use crate::document::decision::DecisionState;
use crate::document::ticket::{HubTicket, Proposal};
use crate::workspace::Workspace;
use crate::workspace::config::Config;

fn folder(workspace: &Workspace, asker: &RequestId) -> PathBuf {
    workspace.attempt_dir(asker).join("questions")
}

/// Notes that the worker of `asker` is about to raise `question`.
pub fn register_question(
    workspace: &Workspace,
    asker: &RequestId,
    question: &RequestId,
) -> Result<()> {
    commit::create_if_absent(
        &workspace.prepare_own_file(folder(workspace, asker).join(&**question))?,
        "",
    )
    .map(drop)
}

/// Whether the attempt's questions expire as it takes the state `file`: its worker was cut off or has failed. One that
/// ends well and says that it is blocked may be waiting for the very answer.
pub fn should_expire_questions(attempt: &Attempt, file: &StateFile) -> bool {
    let Some(cause) = file.cause else {
        return false;
    };
    let says_failed = attempt
        .parsed_response()
        .is_some_and(|response| response.has_status(Status::Failed));
    cause.is_cut_off()
        || cause == FailureCause::BadAnswer
        || says_failed
        || file.exit.nonzero_status().is_some()
}

/// Closes each question of the attempt's worker that is still open.
pub fn expire_open_questions(
    workspace: &Workspace,
    config: &Arc<Config>,
    asker: &RequestId,
) -> Result<()> {
    let noted = fs::read_dir(workspace.abs(folder(workspace, asker)))
        .into_iter()
        .flatten()
        .flatten();
    for id in noted.filter_map(|entry| RequestId::new(entry.file_name().to_str()?).ok()) {
        let known = Attempt {
            lane: Some(LaneName::main()),
            ..Attempt::new(id)
        };
        let question = match Queue::new(workspace, config).get(&known) {
            Ok(item) => item.attempt,
            // The worker was stopped before it had raised the question.
            Err(error) if error.is_refusal() => continue,
            Err(error) => return Err(error),
        };
        let is_question = matches!(
            question.ticket().and_then(HubTicket::proposal),
            Some(Proposal::Ask { .. })
        );
        if is_question
            && question.parsed_state().is_none()
            && question.result_history.state == DecisionState::Open
        {
            expire_question(workspace, config, &question)?;
        }
    }
    Ok(())
}

/// Closes a question that nobody has decided. A decision that got in just before it stands.
pub fn expire_question(
    workspace: &Workspace,
    config: &Arc<Config>,
    question: &Attempt,
) -> Result<()> {
    let state = StateFile {
        cause: Some(FailureCause::Expired),
        ..StateFile::new(&question.id, State::Failed, Timestamp::now())
    };
    records::write_state(workspace, question, &state)?;
    if Queue::new(workspace, config)
        .get(question)?
        .attempt
        .result_history
        .state
        != DecisionState::Open
    {
        commit::remove_if_present(&workspace.abs(workspace.state_file(&question.id)))?;
    }
    Ok(())
}
