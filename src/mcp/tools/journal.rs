//! The `journal` tool: adds an entry given a text, and otherwise looks entries up.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::DEFAULT_LIMIT;
use crate::base::phrase::say;
use crate::mcp::McpServer;
use crate::mcp::command::SophieCommand;
use crate::mcp::error::ToolResult;
use crate::memory::is_lesson_kind;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JournalInput {
    text: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    agent: Option<String>,
    keywords: Option<String>,
    since: Option<String>,
    until: Option<String>,
    limit: Option<u32>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum JournalOutput {
    Added(Value),
    Found { entries: Value },
}

pub async fn call(server: &McpServer, input: JournalInput) -> ToolResult<JournalOutput> {
    let command = SophieCommand::new("journal")
        .optional_flag("type", input.kind.as_deref())
        .optional_flag("agent", input.agent);

    if let Some(text) = &input.text {
        // A lesson goes into later prompts, so only a person may write one.
        if input.kind.as_deref().is_some_and(is_lesson_kind) {
            return Err(server.error(&say!("error.lesson_by_agent")));
        }
        let add = command.subcommand("add").text_on_stdin(text);
        return Ok(JournalOutput::Added(server.run(add).await?));
    }

    let query = command
        .subcommand("query")
        .optional_flag("keywords", input.keywords)
        .optional_flag("since", input.since)
        .optional_flag("until", input.until)
        .flag("limit", input.limit.unwrap_or(DEFAULT_LIMIT));
    let entries = server.run(query).await?;
    Ok(JournalOutput::Found { entries })
}
