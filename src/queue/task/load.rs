//! Reading one task, at a cost that does not grow with the queue.

use std::collections::HashSet;
use std::sync::Arc;

use super::{ACTION, INTAKE, RESULT, Task, ask_step_name, check_record_name};
use crate::base::error::{Error, Result};
use crate::base::id::{LaneName, TaskId};
use crate::base::phrase::say;
use crate::document::contract::Contract;
use crate::queue::attempt::Attempt;
use crate::queue::snapshot::QueueSnapshot;
use crate::workspace::Workspace;
use crate::workspace::config::Config;

pub const CONTRACT_FILE: &str = "contract.yaml";

/// None if the hub has no such task.
pub fn read_task_from_disk(
    workspace: &Workspace,
    config: &Arc<Config>,
    id: &TaskId,
) -> Result<Option<Task>> {
    let mut snapshot = QueueSnapshot::empty(workspace.clone(), config.clone());
    read(&mut snapshot, id, [INTAKE.to_owned()]);
    let intake = snapshot
        .items()
        .map(|item| &item.attempt)
        .find(|attempt| attempt.superseded_by.is_none());
    let Some((intake, request)) =
        intake.and_then(|attempt| Some((attempt.intake()?.clone(), attempt.request_file.clone()?)))
    else {
        return snapshot
            .problems()
            .into_iter()
            .next()
            .map_or(Ok(None), |problem| Err(problem.into()));
    };
    let gone = || Error::refused(say!("error.gone", path = request.path().display()));
    let contract = workspace
        .read_parsed(&request.path(), Contract::parse)?
        .ok_or_else(gone)?;
    let names = intake.steps.iter().flat_map(|step| {
        [
            step.id.to_string(),
            ask_step_name(step),
            check_record_name(step),
        ]
    });
    read(
        &mut snapshot,
        id,
        names.chain([RESULT, ACTION].map(str::to_owned)),
    );
    let mut items: Vec<_> = snapshot.items().map(|item| (**item).clone()).collect();
    items.sort_by_cached_key(|item| (item.attempt.created_at(), item.attempt.id.clone()));
    Ok(Some(Task {
        id: id.clone(),
        contract,
        intake,
        items,
    }))
}

/// Each attempt leads to the one after it, so the first revisions lead to all.
fn read(snapshot: &mut QueueSnapshot, task: &TaskId, names: impl IntoIterator<Item = String>) {
    let first = |name: String| {
        Some(Attempt {
            lane: Some(LaneName::main()),
            ..Attempt::new(task.goal_id(&name).request_id(1).ok()?)
        })
    };
    let (mut fresh, mut seen): (Vec<Attempt>, _) = (
        names.into_iter().filter_map(first).collect(),
        HashSet::new(),
    );
    while !fresh.is_empty() {
        let paths: Vec<_> = fresh
            .iter()
            .flat_map(|attempt| snapshot.related_paths(attempt))
            .filter(|path| seen.insert(path.clone()))
            .collect();
        paths.iter().for_each(|path| snapshot.refresh_file(path));
        fresh = snapshot
            .rebuild_stale()
            .into_iter()
            .filter_map(|(_, item)| Some(item?.attempt.clone()))
            .collect();
    }
}
