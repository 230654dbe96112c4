//! Closes the questions of `sophie ask` that nobody waits for any more.
//!
//! A worker's question is noted in its attempt's folder, so whoever records the end of that attempt
//! finds the question without reading the whole queue.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::attempt::Attempt;
use super::state::{FailureCause, StateFile};
use super::{Queue, records};
use crate::base::commit;
use crate::base::error::Result;
use crate::base::id::{LaneName, RequestId};
use crate::base::lock::{self, FileLock};
use crate::base::vocabulary::{State, Status};
use crate::document::decision::DecisionState;
use crate::workspace::Workspace;
use crate::workspace::config::Config;

/// Notes that the worker of `asker` is about to raise `question`.
pub fn register_question(
    workspace: &Workspace,
    asker: &RequestId,
    question: &RequestId,
) -> Result<()> {
    let marker = workspace.prepare_own_file(questions_dir(workspace, asker).join(&**question))?;
    commit::create_if_absent(&marker, "")?;
    Ok(())
}

/// Whether the attempt's questions expire when it ends with `state`, because its worker was cut off
/// or has failed. A worker that ends well and says that it is blocked may be waiting for the
/// answer.
pub fn should_expire_questions(attempt: &Attempt, state: &StateFile) -> bool {
    let Some(cause) = state.cause else {
        return false;
    };
    cause.is_cut_off()
        || cause == FailureCause::BadAnswer
        || attempt.reports_status(Status::Failed)
        || state.exit.nonzero_status().is_some()
}

/// Returns the questions that the worker of `asker` has raised.
pub fn questions_of(queue: &Queue, asker: &RequestId) -> Result<Vec<Attempt>> {
    let workspace = queue.workspace();
    let names = workspace.names_in_dir(&questions_dir(workspace, asker));
    let mut questions = Vec::new();
    for id in names
        .iter()
        .filter_map(|name| RequestId::new(name.to_str()?).ok())
    {
        let wanted = Attempt {
            lane: Some(LaneName::main()),
            ..Attempt::new(id)
        };
        match queue.get(&wanted) {
            Ok(item) => questions.push(item.attempt),
            // The worker was stopped before it had raised the question.
            Err(error) if error.is_refusal() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(questions)
}

/// Closes each question of the worker of `asker` that is still open.
pub fn expire_open_questions(
    workspace: &Workspace,
    config: &Arc<Config>,
    asker: &RequestId,
) -> Result<()> {
    for question in questions_of(&Queue::new(workspace, config), asker)? {
        if question.is_open_question() {
            expire_question(workspace, config, &question)?;
        }
    }
    Ok(())
}

/// Closes the requests for a permission that the worker of `asker` no longer waits for.
pub fn expire_abandoned_permissions(
    workspace: &Workspace,
    config: &Arc<Config>,
    asker: &RequestId,
) -> Result<()> {
    for question in questions_of(&Queue::new(workspace, config), asker)? {
        if question.is_open_question() && question.permission().is_some() {
            expire_question(workspace, config, &question)?;
        }
    }
    Ok(())
}

/// Shows the asker's supervisor that its worker waits for the answer, until the lock is dropped.
pub fn try_mark_waiting(workspace: &Workspace, question: &Attempt) -> Option<FileLock> {
    let marker = questions_dir(workspace, question.asker()?).join(&*question.id);
    FileLock::try_acquire(&workspace.abs(marker)).ok()?
}

pub fn is_waiting_for_person(workspace: &Workspace, asker: &RequestId) -> bool {
    let dir = questions_dir(workspace, asker);
    let names = workspace.names_in_dir(&dir);
    names
        .iter()
        .any(|name| !lock::is_unlocked(&workspace.abs(dir.join(name))))
}

/// Closes a question that nobody has decided.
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

    // A decision that got in just before the state was written stands.
    let current = Queue::new(workspace, config).get(question)?.attempt;
    if current.result_history.state != DecisionState::Open {
        commit::remove_if_present(&workspace.abs(workspace.state_file(&question.id)))?;
    }
    Ok(())
}

/// This folder has an empty file for each question, named after the question's id.
fn questions_dir(workspace: &Workspace, asker: &RequestId) -> PathBuf {
    workspace.attempt_dir(asker).join("questions")
}
