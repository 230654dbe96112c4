//! What a failed call returns. It has the form of a command's error under `--json`.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::McpServer;
use crate::base::phrase::{Phrase, say};

pub type ToolResult<T> = Result<T, ToolError>;

/// The last line that a failed command wrote to standard error, or an error of the tool's own.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ToolError {
    Error(Diagnostic),
    /// The command died after a warning, and wrote no error.
    Warning(Diagnostic),
}

#[derive(Deserialize, Serialize)]
pub struct Diagnostic {
    kind: String,
    pub message: String,
    hint: Option<String>,
}

/// The answer to a call that the client has cancelled. It has a kind and no message.
pub const CANCELLED: Cancelled = Cancelled::Error { kind: "cancelled" };

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cancelled {
    Error { kind: &'static str },
}

impl McpServer {
    pub fn error(&self, cause: &Phrase) -> ToolError {
        ToolError::Error(Diagnostic {
            kind: cause.code().to_owned(),
            message: cause.text(self.lang),
            hint: cause.hint(self.lang),
        })
    }

    pub fn bad_arguments(&self, cause: impl Display) -> ToolError {
        self.error(&say!("error.bad_arguments", cause = cause))
    }
}
