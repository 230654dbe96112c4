//! Reads one task for [`Queue`](crate::queue::Queue), at a cost that does not grow with the queue.
//!
//! The ids of a task's attempts follow from its own id and its plan, so no folder is listed.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::{ACTION, INTAKE, RESULT, Task, ask_step_name, check_record_name};
use crate::base::error::{Error, Result};
use crate::base::id::{LaneName, TaskId};
use crate::base::phrase::say;
use crate::document::contract::Contract;
use crate::document::plan::StepKind;
use crate::document::ticket::Intake;
use crate::queue::attempt::Attempt;
use crate::queue::snapshot::{self, QueueSnapshot};
use crate::workspace::Workspace;
use crate::workspace::config::Config;

pub const CONTRACT_FILE: &str = "contract.yaml";

/// What a task was asked to do. This is quick to read, however many steps the task has.
pub struct TaskTerms {
    pub contract: Contract,
    pub intake: Intake,
}

/// Returns None if the hub has no such task, and fails if its intake cannot be read.
pub(in crate::queue) fn read_task_from_disk(
    workspace: &Workspace,
    config: &Arc<Config>,
    id: &TaskId,
) -> Result<Option<Task>> {
    let mut snapshot = QueueSnapshot::empty(workspace.clone(), config.clone());
    let Some(TaskTerms { contract, intake }) = read_terms(&mut snapshot, id)? else {
        return Ok(None);
    };
    read_all_revisions(&mut snapshot, id, &names_after_intake(&intake));
    let mut items: Vec<_> = snapshot.items().map(|item| (**item).clone()).collect();
    items.sort_by_cached_key(|item| (item.attempt.created_at(), item.attempt.id.clone()));
    Ok(Some(Task {
        id: id.clone(),
        contract,
        intake,
        items,
    }))
}

/// Reads the task's intakes into an empty snapshot.
pub(in crate::queue) fn read_terms(
    snapshot: &mut QueueSnapshot,
    id: &TaskId,
) -> Result<Option<TaskTerms>> {
    read_all_revisions(snapshot, id, &[INTAKE.to_owned()]);
    let Some((intake, intake_path)) = latest_intake(snapshot) else {
        return match snapshot.problems().into_iter().next() {
            Some(problem) => Err(problem.into()),
            None => Ok(None),
        };
    };
    let contract = snapshot
        .workspace
        .read_parsed(&intake_path, Contract::parse)?
        .ok_or_else(|| Error::refused(say!("error.gone", path = intake_path.display())))?;
    Ok(Some(TaskTerms { contract, intake }))
}

/// Returns the latest intake and the path of its request. `snapshot` has only one task's intakes.
fn latest_intake(snapshot: &QueueSnapshot) -> Option<(Intake, PathBuf)> {
    let latest = snapshot
        .items()
        .map(|item| &item.attempt)
        .find(|attempt| attempt.superseded_by.is_none())?;
    Some((
        latest.intake()?.clone(),
        latest.request_file.as_ref()?.path(),
    ))
}

/// Returns the name of every step and record that the plan can lead to.
fn names_after_intake(intake: &Intake) -> Vec<String> {
    let mut names = Vec::new();
    for step in &intake.steps {
        names.push(step.id.to_string());
        if step.asks.is_some() {
            names.push(ask_step_name(step));
        }
        if step.kind == StepKind::Review {
            names.push(check_record_name(step));
        }
    }
    names.extend([RESULT.to_owned(), ACTION.to_owned()]);
    names
}

/// Reads every revision of the task's steps or records with these names. The paths related to an
/// attempt include its next revision, so each round finds one more until none is left.
fn read_all_revisions(snapshot: &mut QueueSnapshot, task: &TaskId, names: &[String]) {
    let mut attempts: Vec<Attempt> = names
        .iter()
        .filter_map(|name| first_revision(task, name))
        .collect();
    let mut read_paths = HashSet::new();
    while !attempts.is_empty() {
        let paths: Vec<PathBuf> = attempts
            .iter()
            .flat_map(|attempt| snapshot::related_paths(&snapshot.workspace, attempt))
            .collect();
        for path in paths {
            if read_paths.insert(path.clone()) {
                snapshot.refresh_file(&path);
            }
        }
        attempts = snapshot
            .rebuild_stale()
            .into_iter()
            .filter_map(|(_, item)| item)
            .map(|item| item.attempt.clone())
            .collect();
    }
}

fn first_revision(task: &TaskId, name: &str) -> Option<Attempt> {
    let id = task.goal_id(name).request_id(1).ok()?;
    Some(Attempt {
        lane: Some(LaneName::main()),
        ..Attempt::new(id)
    })
}
