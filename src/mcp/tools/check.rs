//! The `check` tool: runs the evidence gate on a file of the workspace, or on a text.

use std::io::Write;

use serde::Deserialize;
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::mcp::McpServer;
use crate::mcp::command::SophieCommand;
use crate::mcp::error::ToolResult;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CheckInput {
    file: Option<String>,
    text: Option<String>,
    evidence_only: Option<bool>,
}

/// Returns the JSON of `sophie check`.
pub async fn call(server: &McpServer, input: CheckInput) -> ToolResult<Value> {
    // The command reads only files. This one is deleted when the call ends.
    let mut temp_file = NamedTempFile::new().map_err(|error| server.bad_arguments(error))?;
    let path = match (input.file, input.text) {
        (Some(file), None) => {
            server.require_inside_workspace(&file)?;
            file
        }
        (None, Some(text)) => {
            temp_file
                .write_all(text.as_bytes())
                .map_err(|error| server.bad_arguments(error))?;
            temp_file.path().display().to_string()
        }
        _ => return Err(server.bad_arguments("give either `file` or `text`")),
    };

    let mut command = SophieCommand::new("check").positional(&path);
    if input.evidence_only == Some(true) {
        command = command.switch("evidence-only");
    }
    server.run(command).await
}
