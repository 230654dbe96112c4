//! One of an agent's tool calls, put together from the updates that the agent sends about it.

use std::path::Path;

use agent_client_protocol::v1::schema as acp;
use serde_json::Value;

use crate::base::phrase::Lang;
use crate::run::runners::listener::{ToolResult, append_capped};

#[derive(Clone)]
pub struct ToolCall {
    pub fields: acp::ToolCall,
    /// Whether the log has a line for its start.
    pub is_announced: bool,
    /// What an agent with a terminal of its own reports beside the protocol's fields.
    terminal_output: Vec<u8>,
    exit_code: Option<i64>,
}

impl ToolCall {
    pub fn new(id: acp::ToolCallId) -> Self {
        Self {
            fields: acp::ToolCall::new(id, ""),
            is_announced: false,
            terminal_output: Vec::new(),
            exit_code: None,
        }
    }

    pub fn update(&mut self, update: acp::ToolCallUpdate) {
        let meta = Value::from(update.meta.unwrap_or_default());
        if let Some(data) = meta["terminal_output"]["data"].as_str() {
            append_capped(&mut self.terminal_output, data.as_bytes());
        }
        self.exit_code = meta["terminal_exit"]["exit_code"]
            .as_i64()
            .or(self.exit_code);
        self.fields.update(update.fields);
    }

    pub fn has_ended(&self) -> bool {
        matches!(
            self.fields.status,
            acp::ToolCallStatus::Completed | acp::ToolCallStatus::Failed
        )
    }

    pub fn has_failed(&self) -> bool {
        self.fields.status == acp::ToolCallStatus::Failed
    }

    /// Returns the command that the call runs, which is a string or a list of words.
    pub fn command(&self) -> Option<String> {
        match self.fields.raw_input.as_ref()?.get("command")? {
            Value::String(command) => Some(command.clone()),
            Value::Array(words) => {
                let words: Option<Vec<&str>> = words.iter().map(Value::as_str).collect();
                shlex::try_join(words?).ok()
            }
            _ => None,
        }
    }

    /// Returns the folder that the command runs in, if the call names one.
    pub fn folder(&self) -> Option<&str> {
        let input = self.fields.raw_input.as_ref()?;
        ["cwd", "workdir", "directory", "dir_path"]
            .iter()
            .find_map(|key| input.get(key)?.as_str())
    }

    pub fn description(&self) -> String {
        self.command().unwrap_or_else(|| self.fields.title.clone())
    }

    pub fn diffs(&self) -> impl Iterator<Item = &acp::Diff> {
        self.fields
            .content
            .iter()
            .filter_map(|content| match content {
                acp::ToolCallContent::Diff(diff) => Some(diff),
                _ => None,
            })
    }

    /// Returns each file that the call names, once.
    pub fn paths(&self) -> Vec<&Path> {
        let locations = self
            .fields
            .locations
            .iter()
            .map(|location| location.path.as_path());
        let mut paths: Vec<&Path> = self
            .diffs()
            .map(|diff| diff.path.as_path())
            .chain(locations)
            .collect();
        paths.sort();
        paths.dedup();
        paths
    }

    pub fn changes_files(&self) -> bool {
        use acp::ToolKind::{Delete, Edit, Move};
        matches!(self.fields.kind, Edit | Delete | Move) || self.diffs().next().is_some()
    }

    /// Returns the text that the agent has attached to the call.
    pub fn text(&self) -> String {
        let mut texts = Vec::new();
        for content in &self.fields.content {
            if let acp::ToolCallContent::Content(content) = content
                && let acp::ContentBlock::Text(block) = &content.content
            {
                texts.push(block.text.as_str());
            }
        }
        texts.join("\n")
    }

    /// Returns what the log shows of the call once it has ended.
    pub fn result_log_text(&self, lang: Lang) -> String {
        let raw = self.fields.raw_output.as_ref().unwrap_or(&Value::Null);
        let terminal = String::from_utf8_lossy(&self.terminal_output);
        let text = self.text();
        let raw_text = [raw, &raw["output"], &raw["stdout"]]
            .into_iter()
            .find_map(Value::as_str);
        let outputs = [&*terminal, &text, raw_text.unwrap_or_default()];
        let raw_exit_code = raw["exit_code"].as_i64().or(raw["exitCode"].as_i64());
        let exit_code = self
            .exit_code
            .or(raw_exit_code)
            .or_else(|| hermes_exit_code(&text));
        let result = ToolResult {
            output: outputs
                .into_iter()
                .find(|output| !output.is_empty())
                .unwrap_or_default(),
            exit_code,
            has_failed: self.has_failed() || exit_code.is_some_and(|code| code != 0),
            is_file_text: self.fields.kind == acp::ToolKind::Read,
        };
        result.log_text(lang)
    }
}

/// Hermes gives a command's exit only in the last lines of its text.
fn hermes_exit_code(text: &str) -> Option<i64> {
    let line = text
        .lines()
        .rev()
        .find_map(|line| line.strip_prefix("- **exit_code:** "));
    line?.trim().parse().ok()
}
