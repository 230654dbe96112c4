//! Runs a `sophie` command under `--json` for a tool, and reads what it prints.

use std::fmt::Display;
use std::io;
use std::process::{Output, Stdio};

use serde::de::DeserializeOwned;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::McpServer;
use super::error::ToolResult;
use crate::base::phrase::say;
use crate::run::runners::self_command_in_workspace;
use crate::workspace::PathLookup;

/// The arguments and the input of one `sophie` command.
///
/// A client's text can never pass for a flag: a value is joined to its flag with `=`, and the
/// positional arguments come after `--`.
#[derive(Clone, Default)]
pub struct SophieCommand<'a> {
    name: &'static str,
    subcommand: Option<&'static str>,
    flags: Vec<String>,
    positionals: Vec<&'a str>,
    stdin: &'a str,
}

impl<'a> SophieCommand<'a> {
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }

    pub fn subcommand(mut self, name: &'static str) -> Self {
        self.subcommand = Some(name);
        self
    }

    /// Adds `--name`.
    pub fn switch(mut self, name: &str) -> Self {
        self.flags.push(format!("--{name}"));
        self
    }

    /// Adds `--name=value`, unless the value is empty, which is how some clients leave one out.
    pub fn flag(mut self, name: &str, value: impl Display) -> Self {
        let value = value.to_string();
        if !value.is_empty() {
            self.flags.push(format!("--{name}={value}"));
        }
        self
    }

    pub fn optional_flag(self, name: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.flag(name, value),
            None => self,
        }
    }

    pub fn repeated_flag(mut self, name: &str, values: &[String]) -> Self {
        for value in values {
            self = self.flag(name, value);
        }
        self
    }

    pub fn positional(mut self, value: &'a str) -> Self {
        self.positionals.push(value);
        self
    }

    /// Gives `-` as a positional argument, and `text` on standard input.
    pub fn text_on_stdin(mut self, text: &'a str) -> Self {
        self.stdin = text;
        self.positional("-")
    }
}

impl McpServer {
    /// Runs `command` and parses its standard output.
    ///
    /// The exit status is ignored, because an answer of no is still an answer. Only a command that
    /// prints none has failed.
    pub async fn run<T: DeserializeOwned>(&self, command: SophieCommand<'_>) -> ToolResult<T> {
        let output = self
            .spawn_and_wait(command)
            .await
            .map_err(|error| self.bad_arguments(error))?;
        if let Ok(answer) = serde_json::from_slice(&output.stdout) {
            return Ok(answer);
        }

        let stderr = String::from_utf8_lossy(&output.stderr);
        let last_line = stderr.lines().last().unwrap_or_default();
        match serde_json::from_str(last_line) {
            Ok(error) => Err(error),
            Err(_) => Err(self.error(&say!("error.mcp", cause = stderr.trim()))),
        }
    }

    async fn spawn_and_wait(&self, command: SophieCommand<'_>) -> io::Result<Output> {
        let mut process = Command::from(self_command_in_workspace(&self.workspace, command.name)?);
        if let Some(subcommand) = command.subcommand {
            process.arg(subcommand);
        }
        let mut child = process
            .args(["--json", "--lang", self.lang.code()])
            .args(&command.flags)
            .arg("--")
            .args(&command.positionals)
            .env("USER", "mcp")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;

        if let Some(mut stdin) = child.stdin.take() {
            // The command stops reading a text that is too long, and reports that itself.
            let _ = stdin.write_all(command.stdin.as_bytes()).await;
        }
        child.wait_with_output().await
    }

    /// Refuses a path outside the workspace. A person at the command line may name such a file,
    /// but a client of this server may not.
    pub fn require_inside_workspace(&self, path: &str) -> ToolResult<()> {
        if self.workspace.resolve(path) == PathLookup::Outside {
            return Err(self.error(&say!("error.not_inside", path = path)));
        }
        Ok(())
    }
}
