//! The `ask` tool: raises a question for a person, or goes on waiting for an earlier one.
//!
//! The question stays open when the call stops waiting, and the client can call again with its id.

use serde::{Deserialize, Serialize};

use crate::base::phrase::say;
use crate::decision::ask::QuestionReply;
use crate::document::decision::DecisionVerb;
use crate::mcp::McpServer;
use crate::mcp::command::SophieCommand;
use crate::mcp::error::ToolResult;

/// A question that is waited for expires after this long.
const DEFAULT_TIMEOUT: &str = "10m";
/// How long one call waits. Many clients give up on a call after a minute, and the agent would
/// then never learn the question's id.
const DEFAULT_WAIT: &str = "45s";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AskInput {
    text: Option<String>,
    id: Option<String>,
    #[serde(default)]
    files: Vec<String>,
    wait: Option<bool>,
    wait_for: Option<String>,
    timeout: Option<String>,
}

/// The JSON of `sophie ask`, and a hint while the question is open.
#[derive(Deserialize, Serialize)]
pub struct AskOutput {
    id: String,
    pub outcome: QuestionReply,
    decision: Option<DecisionVerb>,
    by: Option<String>,
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

pub async fn call(server: &McpServer, input: AskInput) -> ToolResult<AskOutput> {
    let command = build_command(server, &input)?;
    let mut output: AskOutput = server.run(command).await?;
    if output.outcome == QuestionReply::Pending {
        output.hint = Some(say!("ask.still_open").text(server.lang));
    }
    Ok(output)
}

fn build_command<'a>(server: &McpServer, input: &'a AskInput) -> ToolResult<SophieCommand<'a>> {
    let waits = input.wait.unwrap_or(true);
    let wait_for = if waits {
        non_empty(&input.wait_for).unwrap_or(DEFAULT_WAIT)
    } else {
        "0s"
    };
    let command = SophieCommand::new("ask")
        .switch("wait")
        .flag("wait-for", wait_for);

    let has_content = non_empty(&input.text).is_some() || !input.files.is_empty();
    match (non_empty(&input.id), &input.text) {
        (Some(id), _) if !has_content => Ok(command.switch("raised").positional(id)),
        (None, Some(text)) => {
            for path in &input.files {
                server.require_inside_workspace(path)?;
            }
            let timeout = match input.timeout.as_deref() {
                None if waits => Some(DEFAULT_TIMEOUT),
                timeout => timeout,
            };
            Ok(command
                .optional_flag("timeout", timeout)
                .repeated_flag("file", &input.files)
                .text_on_stdin(text))
        }
        // An earlier yes must not seem to cover a new text or new files.
        _ => Err(server.bad_arguments("give either `text` or only `id`")),
    }
}

fn non_empty(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().filter(|text| !text.is_empty())
}
