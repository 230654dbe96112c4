//! The `facts` tool: sets a fact given a key and a value, reads one given a key, and otherwise
//! lists them all.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::mcp::McpServer;
use crate::mcp::command::SophieCommand;
use crate::mcp::error::ToolResult;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FactsInput {
    key: Option<String>,
    value: Option<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum FactsOutput {
    One(Value),
    All { facts: Value },
}

pub async fn call(server: &McpServer, input: FactsInput) -> ToolResult<FactsOutput> {
    let command = SophieCommand::new("fact");
    match (&input.key, &input.value) {
        (Some(key), Some(value)) => {
            let set = command.subcommand("set").positional(key).positional(value);
            Ok(FactsOutput::One(server.run(set).await?))
        }
        (Some(key), None) => {
            let get = command.subcommand("get").positional(key);
            Ok(FactsOutput::One(server.run(get).await?))
        }
        (None, Some(_)) => Err(server.bad_arguments("`value` needs a `key`")),
        (None, None) => {
            let facts = server.run(command.subcommand("list")).await?;
            Ok(FactsOutput::All { facts })
        }
    }
}
