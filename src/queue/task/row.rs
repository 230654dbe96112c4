//! A task as `sophie tasks` lists it.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{TaskProgress, task_progress};
use crate::base::id::{AgentName, RouteId, TaskId};
use crate::queue::item::QueueItem;

#[derive(Serialize, Deserialize)]
pub struct TaskRow {
    pub task_id: TaskId,
    pub progress: TaskProgress,
    pub unread: bool,
    pub title: String,
    pub agent: Option<AgentName>,
    pub route: Option<RouteId>,
    pub created_at: Timestamp,
}

/// Returns a row for each task that `items` belong to, from its latest intake.
pub fn task_rows<'a>(items: impl Iterator<Item = &'a QueueItem>) -> Vec<TaskRow> {
    let mut items_by_task = HashMap::<_, Vec<&QueueItem>>::new();
    for item in items {
        if let Some(task) = item.attempt.hub_task() {
            items_by_task.entry(task).or_default().push(item);
        }
    }

    let mut rows = Vec::new();
    for (task, items) in items_by_task {
        let latest_intake = items
            .iter()
            .map(|item| &item.attempt)
            .find(|attempt| attempt.intake().is_some() && attempt.superseded_by.is_none());
        let Some(intake) = latest_intake else {
            continue;
        };
        rows.push(TaskRow {
            task_id: task.clone(),
            progress: task_progress(items.iter().copied()),
            unread: intake.is_unread(),
            title: intake.title().to_owned(),
            agent: intake.agent().cloned(),
            route: intake
                .parsed_request()
                .and_then(|request| request.route.clone()),
            created_at: intake.created_at(),
        });
    }
    rows
}
