//! A file for each tool, with its input, its output and a `call` function.
//!
//! An input struct has the arguments that `assets/mcp.toml` describes to the client. A [`Value`] in
//! an output is a command's JSON, which is passed on unread.

mod ask;
mod check;
mod facts;
mod journal;
mod permission_prompt;
mod report;
mod search;
mod status;
mod submit;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::error::ToolResult;
use super::{McpServer, to_json};

/// How many tasks, entries or hits a tool gives, unless the client asks for another number.
const DEFAULT_LIMIT: u32 = 20;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ToolCall {
    Submit(submit::SubmitInput),
    Status(status::StatusInput),
    Report(report::ReportInput),
    Ask(ask::AskInput),
    Check(check::CheckInput),
    Journal(journal::JournalInput),
    Facts(facts::FactsInput),
    Search(search::SearchInput),
    PermissionPrompt(permission_prompt::PermissionInput),
}

/// Runs the tool called `name`, and returns its output as a JSON object.
pub async fn call(
    server: &McpServer,
    name: &str,
    arguments: Map<String, Value>,
) -> ToolResult<Value> {
    // serde reads an enum from an object of the form `{"variant": {…}}`.
    let tagged = Map::from_iter([(name.to_owned(), Value::Object(arguments))]);
    let call = serde_json::from_value(Value::Object(tagged))
        .map_err(|error| server.bad_arguments(error))?;

    Ok(match call {
        ToolCall::Submit(input) => to_json(submit::call(server, input).await?),
        ToolCall::Status(input) => to_json(status::call(server, input).await?),
        ToolCall::Report(input) => report::call(server, input).await?,
        ToolCall::Ask(input) => to_json(ask::call(server, input).await?),
        ToolCall::Check(input) => check::call(server, input).await?,
        ToolCall::Journal(input) => to_json(journal::call(server, input).await?),
        ToolCall::Facts(input) => to_json(facts::call(server, input).await?),
        ToolCall::Search(input) => to_json(search::call(server, input).await?),
        ToolCall::PermissionPrompt(input) => to_json(permission_prompt::call(server, input).await),
    })
}
