//! The `search` tool: searches the team's memory.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::DEFAULT_LIMIT;
use crate::mcp::McpServer;
use crate::mcp::command::SophieCommand;
use crate::mcp::error::ToolResult;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SearchInput {
    text: String,
    limit: Option<u32>,
}

#[derive(Serialize)]
pub struct SearchOutput {
    hits: Value,
}

pub async fn call(server: &McpServer, input: SearchInput) -> ToolResult<SearchOutput> {
    let command = SophieCommand::new("search")
        .flag("limit", input.limit.unwrap_or(DEFAULT_LIMIT))
        .positional(&input.text);
    let hits = server.run(command).await?;
    Ok(SearchOutput { hits })
}
