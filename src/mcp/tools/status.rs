//! The `status` tool: says how one attempt stands given an id, and otherwise lists the latest tasks
//! and the open holds.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::DEFAULT_LIMIT;
use crate::mcp::McpServer;
use crate::mcp::command::SophieCommand;
use crate::mcp::error::ToolResult;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StatusInput {
    id: Option<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum StatusOutput {
    Overview {
        tasks: Vec<TaskRow>,
        pending: Value,
    },
    Attempt {
        #[serde(flatten)]
        attempt: Box<AttemptSummary>,
        task: Option<TaskRow>,
    },
}

/// One task in the JSON of `sophie tasks`.
#[derive(Deserialize, Serialize)]
pub struct TaskRow {
    task_id: Option<String>,
    #[serde(flatten)]
    other_keys: Map<String, Value>,
}

/// The few keys of `sophie show` that the tool passes on.
#[derive(Deserialize, Serialize)]
pub struct AttemptSummary {
    request_id: String,
    task_id: Option<String>,
    title: String,
    agent: Option<String>,
    state: Option<String>,
    status: Option<String>,
    cause: Value,
    hold: Value,
    released: bool,
}

pub async fn call(server: &McpServer, input: StatusInput) -> ToolResult<StatusOutput> {
    let mut tasks: Vec<TaskRow> = server.run(SophieCommand::new("tasks")).await?;

    let Some(id) = &input.id else {
        // The oldest task comes first, so the latest are at the end.
        let latest = tasks.split_off(tasks.len().saturating_sub(DEFAULT_LIMIT as usize));
        let pending = server.run(SophieCommand::new("pending")).await?;
        return Ok(StatusOutput::Overview {
            tasks: latest,
            pending,
        });
    };

    let show = SophieCommand::new("show").positional(id);
    let attempt: Box<AttemptSummary> = server.run(show).await?;
    let task = tasks
        .into_iter()
        .find(|task| task.task_id == attempt.task_id);
    Ok(StatusOutput::Attempt { attempt, task })
}
