//! The `report` tool: gives a task's report.

use serde::Deserialize;
use serde_json::Value;

use crate::mcp::McpServer;
use crate::mcp::command::SophieCommand;
use crate::mcp::error::ToolResult;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReportInput {
    id: String,
}

/// Returns the JSON of `sophie report`.
pub async fn call(server: &McpServer, input: ReportInput) -> ToolResult<Value> {
    let command = SophieCommand::new("report").positional(&input.id);
    server.run(command).await
}
