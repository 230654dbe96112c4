//! The `permission_prompt` tool: turns one of Claude Code's permission prompts into a question for
//! a person, and waits for the decision.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ask::AskOutput;
use crate::base::phrase::{Lang, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::Vocabulary;
use crate::decision::ask::QuestionReply;
use crate::mcp::McpServer;
use crate::mcp::command::SophieCommand;
use crate::mcp::error::ToolError;

/// The first of these that the tool's input has goes into the question's title.
const SUBJECT_KEYS: [&str; 4] = ["command", "file_path", "url", "query"];
const MAX_SUBJECT_CHARS: usize = 200;

/// Unknown fields are allowed, because Claude Code sends more than these and may add to them.
#[derive(Deserialize)]
pub struct PermissionInput {
    tool_name: String,
    /// The input of the tool that Claude Code wants to use.
    input: Value,
}

/// The answer, in the form that Claude Code expects.
#[derive(Serialize)]
#[serde(tag = "behavior", rename_all = "lowercase")]
pub enum PermissionOutput {
    Allow {
        #[serde(rename = "updatedInput")]
        updated_input: Value,
    },
    Deny {
        message: String,
    },
}

/// Anything but an approval is a denial, and so is a failure to ask.
pub async fn call(server: &McpServer, prompt: PermissionInput) -> PermissionOutput {
    let text = question_text(&prompt, server.lang);
    let command = SophieCommand::new("ask")
        .switch("wait")
        .flag("permission", permission_scope(&prompt, server.lang))
        .text_on_stdin(&text);

    let reason = match server.run::<AskOutput>(command).await {
        Ok(reply) if reply.outcome == QuestionReply::Approved => {
            return PermissionOutput::Allow {
                updated_input: prompt.input,
            };
        }
        Ok(reply) => reply
            .note
            .unwrap_or_else(|| reply.outcome.name().to_owned()),
        Err(ToolError::Error(error)) => error.message,
        Err(ToolError::Warning(_)) => String::new(),
    };
    let message = say!("ask.not_allowed", why = reason).text(server.lang);
    PermissionOutput::Deny { message }
}

/// Says what would be the same request: the same command, any edit of the same file, or else the
/// same input.
fn permission_scope(prompt: &PermissionInput, lang: Lang) -> String {
    let (tool, input) = (prompt.tool_name.as_str(), &prompt.input);
    match (tool, input["command"].as_str(), input["file_path"].as_str()) {
        ("Bash", Some(command), _) => command.to_owned(),
        ("Edit" | "Write", _, Some(path)) => say!("live.edits_of", path = path).text(lang),
        _ => format!("{tool} {input}"),
    }
}

/// A title that names the tool and what it would work on, and then the whole input as JSON.
fn question_text(prompt: &PermissionInput, lang: Lang) -> String {
    let input = &prompt.input;
    let subject = SUBJECT_KEYS
        .iter()
        .find_map(|key| input.get(key)?.as_str())
        .unwrap_or_default();
    let subject = truncate_chars(subject, MAX_SUBJECT_CHARS);
    let title = say!("ask.permission", tool = &prompt.tool_name, what = subject).text(lang);
    format!("{title}\n\n```json\n{input:#}\n```")
}
