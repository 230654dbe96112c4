//! Follows Claude Code's tool calls and tokens as they come, for the live view and the budget.

use std::collections::HashMap;

use serde_json::Value;

use super::usage;
use crate::base::phrase::Lang;
use crate::config::usage::Usage;
use crate::queue::activity::{Activity, AgentStepStatus};
use crate::run::runners::listener::{ToolResult, discard_zero_usage, str_or_empty};

const WRITING_TOOLS: [&str; 4] = ["Write", "Edit", "MultiEdit", "NotebookEdit"];

#[derive(Default)]
pub struct ClaudeProgress {
    pub activity: Activity,
    /// The calls that have no result yet, by their ids.
    open_calls: HashMap<String, OpenCall>,
    /// Each block of a message repeats that message's figures, so they are kept by its id.
    tokens_by_message: HashMap<String, Usage>,
    /// The plan that `TaskCreate` builds, whose steps are numbered from 1.
    tasks: Vec<(String, AgentStepStatus)>,
}

struct OpenCall {
    tool: String,
    description: String,
    file: String,
}

impl ClaudeProgress {
    pub fn on_message(&mut self, message: &Value) {
        let id = str_or_empty(&message["id"]).to_owned();
        self.tokens_by_message
            .insert(id, usage::message_tokens(message));
        let messages = self.tokens_by_message.values().copied();
        self.activity.usage = discard_zero_usage(messages.fold(Usage::default(), Usage::plus));
    }

    pub fn on_tool_use(&mut self, block: &Value, description: String) {
        let (tool, input) = (str_or_empty(&block["name"]), &block["input"]);
        self.update_plan(tool, input);
        self.activity.start_tool(&description);
        let call = OpenCall {
            tool: tool.to_owned(),
            description,
            file: str_or_empty(&input["file_path"]).to_owned(),
        };
        self.open_calls
            .insert(str_or_empty(&block["id"]).to_owned(), call);
    }

    fn update_plan(&mut self, tool: &str, input: &Value) {
        match tool {
            "TodoWrite" => {
                let todos = input["todos"].as_array().into_iter().flatten();
                let step =
                    |todo: &Value| (str_or_empty(&todo["content"]).to_owned(), status_of(todo));
                self.tasks = todos.map(step).collect();
            }
            "TaskCreate" => {
                let subject = str_or_empty(&input["subject"]).to_owned();
                self.tasks.push((subject, AgentStepStatus::Pending));
            }
            "TaskUpdate" if input["status"].is_string() => {
                let number: usize = str_or_empty(&input["taskId"]).parse().unwrap_or(0);
                if let Some((_, status)) = number.checked_sub(1).and_then(|i| self.tasks.get_mut(i))
                {
                    *status = status_of(input);
                }
            }
            _ => return,
        }
        let steps = self
            .tasks
            .iter()
            .map(|(text, status)| (text.as_str(), *status));
        self.activity.set_plan(steps);
    }

    /// Returns what the log shows of the result.
    pub fn on_tool_result(&mut self, block: &Value, lang: Lang) -> String {
        let call = self.open_calls.remove(str_or_empty(&block["tool_use_id"]));
        self.activity.tool = None;
        if let Some(other) = self.open_calls.values().next() {
            self.activity.start_tool(&other.description);
        }

        let has_failed = block["is_error"] == true;
        let tool = call.as_ref().map_or("", |call| &call.tool);
        if let Some(call) = &call
            && WRITING_TOOLS.contains(&tool)
            && !has_failed
        {
            self.activity.add_file(&call.file);
        }
        let text = result_text(&block["content"]);
        let (first_line, rest) = text.split_once('\n').unwrap_or((&text, ""));
        let failed_with = first_line
            .strip_prefix("Exit code ")
            .and_then(|code| code.parse().ok());
        let (exit_code, output) = match (tool, has_failed, failed_with) {
            ("Bash", true, Some(code)) => (Some(code), rest),
            ("Bash", false, _) => (Some(0), text.as_str()),
            _ => (None, text.as_str()),
        };
        let result = ToolResult {
            output,
            exit_code,
            has_failed,
            is_file_text: tool == "Read",
        };
        result.log_text(lang)
    }
}

fn status_of(task: &Value) -> AgentStepStatus {
    match str_or_empty(&task["status"]) {
        "in_progress" => AgentStepStatus::InProgress,
        "completed" => AgentStepStatus::Completed,
        _ => AgentStepStatus::Pending,
    }
}

/// A result is a string, or a list of blocks of which some have text.
fn result_text(content: &Value) -> String {
    match content.as_array() {
        Some(blocks) => {
            let texts: Vec<&str> = blocks
                .iter()
                .filter_map(|block| block["text"].as_str())
                .collect();
            texts.join("\n")
        }
        None => str_or_empty(content).to_owned(),
    }
}
