//! Turns Claude Code's stream of events into a log and a [`RunOutcome`].
//!
//! A run has a `result` event for each of its turns, and each holds only the last piece of that
//! turn's text. So the answer is built from the agent's own messages, and the results say how the
//! turns ended.

use std::mem;

use jiff::Timestamp;
use serde_json::Value;

use super::progress::ClaudeProgress;
use super::usage;
use crate::base::phrase::{Lang, say};
use crate::base::read::MAX_DOCUMENT_BYTES;
use crate::document::reply::opens_as_answer;
use crate::queue::activity::Activity;
use crate::queue::state::{FailureCause, WorkerExit};
use crate::run::runners::endings::{TURN_ENDINGS, early_end_failure, unfinished_work_failure};
use crate::run::runners::failure::RUNNER_WORDS;
use crate::run::runners::listener::{EventParser, format_log_line, str_or_empty};
use crate::run::runners::replies::AnswerBuilder;
use crate::run::runners::{RunOutcome, RunnerFailure};

/// The model's name on a message that Claude Code has written itself, such as an error.
const SYNTHETIC_MODEL: &str = "<synthetic>";
/// The log shows the first of these arguments that a tool call has.
const MAIN_ARGUMENTS: [&str; 6] = [
    "file_path",
    "command",
    "pattern",
    "url",
    "query",
    "description",
];

#[derive(Default)]
pub struct ClaudeEventParser {
    lang: Lang,
    outcome: RunOutcome,
    replies: AnswerBuilder,
    /// The text of the latest message, after that of any messages that it continues.
    current_text: String,
    /// The id of the latest message. Each block of a message is an event of its own.
    message_id: Value,
    /// Claude Code has asked for the rest of a message that was cut off, and none has come yet.
    awaits_rest: bool,
    /// `current_text` was cut off at some point, and Claude Code has asked for the rest.
    is_continued: bool,
    /// The provider has withheld the rest of a message, and Claude Code has told the model to go on
    /// without it.
    has_withheld_text: bool,
    /// What the model said as it last called a tool. There is no other text when a limit ends the
    /// run.
    last_narration: String,
    /// The model has sent a message since the last result.
    is_in_turn: bool,
    results: Vec<Value>,
    /// The description of a task that still runs in the background.
    background_task: Option<String>,
    progress: ClaudeProgress,
    /// When the limit ends that has last turned a call away.
    limit_ends_at: Option<Timestamp>,
}

impl EventParser for ClaudeEventParser {
    fn event(&mut self, event: &Value) -> String {
        if let Some(session_id) = event["session_id"].as_str() {
            self.outcome.session_id = Some(session_id.to_owned());
        }
        match str_or_empty(&event["type"]) {
            "system" => self.on_system_event(event),
            "assistant" => self.on_assistant_event(event),
            "user" => self.on_user_event(event),
            "rate_limit_event" => {
                let info = &event["rate_limit_info"];
                if info["status"] == "rejected" {
                    let seconds = info["resetsAt"].as_i64();
                    self.limit_ends_at = seconds.and_then(|at| Timestamp::from_second(at).ok());
                }
                String::new()
            }
            "result" => {
                self.end_reply();
                self.is_in_turn = false;
                self.results.push(event.clone());
                String::new()
            }
            _ => String::new(),
        }
    }

    fn activity(&self) -> Option<Activity> {
        Some(self.progress.activity.clone())
    }

    fn outcome(mut self, exit: WorkerExit, diagnostics: &str) -> RunOutcome {
        self.end_reply();
        let Some(last_result) = self.results.last() else {
            self.outcome.usage = self.progress.activity.usage;
            self.outcome.failure = RunnerFailure::from_silent_exit(exit, diagnostics);
            self.outcome.is_session_gone = self.is_session_gone(diagnostics);
            return self.outcome;
        };

        self.outcome.usage = usage::run_usage(&self.results);
        self.outcome.session_usage = usage::session_usage(last_result);
        self.add_permission_denials();
        if self.replies.is_empty() {
            self.add_replies_from_results();
        }

        let failure = self.run_failure();
        match &failure {
            None => self.replies.write_answer(&mut self.outcome, self.lang),
            Some(failure) if leaves_partial_answer(failure) => {
                if self.replies.is_empty() {
                    self.replies.add_reply(&self.last_narration);
                }
                self.replies.write_answer(&mut self.outcome, self.lang);
            }
            Some(failure) => self.outcome.is_session_gone = self.is_session_gone(&failure.message),
        }
        self.outcome.is_complete = failure.is_none();
        self.outcome.failure = failure.map(|failure| failure.with_end_time(self.limit_ends_at));
        self.outcome
    }
}

// Each `on_` method returns what the log should show of its event.
impl ClaudeEventParser {
    pub fn new(lang: Lang) -> Self {
        Self {
            lang,
            ..Self::default()
        }
    }

    fn on_system_event(&mut self, event: &Value) -> String {
        match str_or_empty(&event["subtype"]) {
            "init" => {
                let line = say!("log.session", id = str_or_empty(&event["session_id"]));
                format_log_line('·', &line.text(self.lang))
            }
            "api_retry" => {
                let reason = match event["error_status"].as_u64() {
                    Some(status) => format!("HTTP {status}"),
                    None => str_or_empty(&event["error"]).to_owned(),
                };
                format_log_line('!', &say!("log.again", why = reason).text(self.lang))
            }
            "background_tasks_changed" => {
                let first_task = items(&event["tasks"]).first();
                self.background_task =
                    first_task.map(|task| str_or_empty(&task["description"]).to_owned());
                String::new()
            }
            _ => String::new(),
        }
    }

    fn on_assistant_event(&mut self, event: &Value) -> String {
        let message = &event["message"];
        if !is_from_subagent(event) && message["model"] != SYNTHETIC_MODEL {
            self.add_model_message(message);
        }

        self.progress.on_message(message);

        let mut log_text = String::new();
        for block in items(&message["content"]) {
            if block["type"] == "text" {
                log_text += str_or_empty(&block["text"]);
                log_text.push('\n');
            } else if block["type"] == "tool_use" {
                self.outcome.has_used_tools = true;
                let call = describe_tool_call(&block["name"], &block["input"]);
                log_text += &format_log_line('→', &call);
                self.progress.on_tool_use(block, call);
            }
        }
        log_text
    }

    /// A `user` event is a message to the model: a tool's result, or Claude Code's own words.
    fn on_user_event(&mut self, event: &Value) -> String {
        if !is_from_subagent(event) {
            self.has_withheld_text |= event["refusal_retry"] == true;
            if asks_for_rest(event) {
                self.awaits_rest = true;
                self.is_continued = true;
            } else if !self.awaits_rest {
                self.end_reply();
            }
        }
        items(&event["message"]["content"])
            .iter()
            .filter(|block| block["type"] == "tool_result")
            .map(|block| self.progress.on_tool_result(block, self.lang))
            .collect()
    }

    /// Adds a message of the agent's own model to the answer.
    fn add_model_message(&mut self, message: &Value) {
        self.is_in_turn = true;
        if message["id"] != self.message_id && !self.awaits_rest {
            self.end_reply();
        }
        self.message_id = message["id"].clone();

        for block in items(&message["content"]) {
            match str_or_empty(&block["type"]) {
                "text" => self.add_text(str_or_empty(&block["text"])),
                "tool_use" => self.end_text_at_tool_call(),
                // A tool that the provider runs itself, such as a search, separates two paragraphs.
                "server_tool_use" if !self.current_text.is_empty() => self.current_text += "\n\n",
                _ => continue,
            }
            self.awaits_rest = false;
        }
    }

    /// A block continues the text before it, even within a word, unless it opens as a new answer.
    fn add_text(&mut self, text: &str) {
        if self.current_text.len() > MAX_DOCUMENT_BYTES as usize {
            return;
        }
        if !self.current_text.is_empty() {
            if opens_as_answer(text) {
                self.end_reply();
            } else {
                self.replies.note_cautions(text);
            }
        }
        self.current_text += text;
    }

    /// Text before a tool call is narration. But text that was cut off was meant for the reader,
    /// even if the model then turns to a tool.
    fn end_text_at_tool_call(&mut self) {
        if self.is_continued {
            self.end_reply();
        } else if !self.current_text.is_empty() {
            self.last_narration = mem::take(&mut self.current_text);
            self.replies.add_tool_narration(&self.last_narration);
        }
    }

    fn end_reply(&mut self) {
        self.replies.add_reply(&mem::take(&mut self.current_text));
        self.is_continued = false;
    }

    fn add_permission_denials(&mut self) {
        for result in &self.results {
            for denial in items(&result["permission_denials"]) {
                let call = describe_tool_call(&denial["tool_name"], &denial["tool_input"]);
                self.outcome.add_denial(&call);
            }
        }
    }

    fn add_replies_from_results(&mut self) {
        for result in &self.results {
            if result["is_error"] != true {
                self.replies.add_reply(str_or_empty(&result["result"]));
            }
        }
    }

    /// Whether nothing has run because the session to resume no longer exists.
    fn is_session_gone(&self, error_text: &str) -> bool {
        !self.outcome.has_used_tools && RUNNER_WORDS.session_gone.is_found_in(error_text)
    }

    /// Returns why the run did not end whole, if it did not.
    fn run_failure(&self) -> Option<RunnerFailure> {
        for result in &self.results {
            if let Some(failure) = turn_failure(result, self.lang) {
                return Some(failure);
            }
        }
        if self.has_withheld_text {
            return Some(early_end_failure("refusal", self.lang));
        }
        if self.is_in_turn || self.awaits_rest {
            return Some(early_end_failure("", self.lang));
        }
        let task = self.background_task.as_ref()?;
        Some(unfinished_work_failure(task, self.lang))
    }
}

/// Returns why one turn did not end whole, if it did not.
fn turn_failure(result: &Value, lang: Lang) -> Option<RunnerFailure> {
    let message = result_message(result);
    let subtype = str_or_empty(&result["subtype"]);
    if subtype == "error_max_turns" {
        return Some(RunnerFailure::new(FailureCause::TurnLimit, &message));
    }
    if subtype == "error_max_budget_usd" || result["api_error"] == "max_output_tokens" {
        return Some(RunnerFailure::new(FailureCause::CutShort, &message));
    }
    if result["is_error"] == true {
        // A refusal may quote the model, so it must not pass for a failed login or a spent quota.
        if result["stop_reason"] == "refusal" {
            return Some(RunnerFailure::new(FailureCause::ApiError, &message));
        }
        let status = result["api_error_status"].as_u64();
        return Some(RunnerFailure::from_provider_error(status, &message));
    }
    if subtype != "success" {
        return Some(early_end_failure(subtype, lang));
    }

    // Older versions lack these keys. A null means that the provider gave no reason.
    for key in ["terminal_reason", "stop_reason"] {
        if let Some(reason) = result.get(key).map(str_or_empty)
            && !TURN_ENDINGS.is_normal_finish(reason)
        {
            return Some(early_end_failure(reason, lang));
        }
    }
    None
}

/// Joins a result's errors and its text.
fn result_message(result: &Value) -> String {
    let mut parts: Vec<&str> = items(&result["errors"]).iter().map(str_or_empty).collect();
    if let Some(text) = result["result"].as_str() {
        parts.push(text);
    }
    parts.join(" ")
}

fn leaves_partial_answer(failure: &RunnerFailure) -> bool {
    matches!(
        failure.cause,
        FailureCause::TurnLimit | FailureCause::CutShort
    )
}

/// Whether Claude Code asks its model for the rest of a message that was cut off.
fn asks_for_rest(user_event: &Value) -> bool {
    let blocks = items(&user_event["message"]["content"]);
    let mut texts = blocks.iter().map(|block| str_or_empty(&block["text"]));
    user_event["isSynthetic"] == true
        && texts.any(|text| TURN_ENDINGS.claude_continues.is_found_in(text))
}

fn is_from_subagent(event: &Value) -> bool {
    event["parent_tool_use_id"].is_string()
}

/// Returns a tool's name and its main argument, such as `Read notes.md`.
fn describe_tool_call(name: &Value, input: &Value) -> String {
    let argument = MAIN_ARGUMENTS.iter().find_map(|key| input[key].as_str());
    format!("{} {}", str_or_empty(name), argument.unwrap_or_default())
}

/// Returns the items of a JSON array. Any other value has none.
fn items(list: &Value) -> &[Value] {
    match list {
        Value::Array(items) => items,
        _ => &[],
    }
}
