//! Turns Codex's stream of events into a log and a [`RunOutcome`].
//!
//! Codex calls a session a thread. Each message, command or tool call in it is an item, which has
//! one event when it starts and one when it completes.

use std::collections::BTreeMap;
use std::mem;

use serde_json::Value;

use super::refusal::FinishedCommand;
use super::rollout;
use crate::base::phrase::{Lang, say};
use crate::config::usage::Usage;
use crate::queue::activity::{Activity, AgentStepStatus};
use crate::queue::state::{FailureCause, WorkerExit};
use crate::run::runners::endings::{TURN_ENDINGS, unfinished_work_failure};
use crate::run::runners::failure::RUNNER_WORDS;
use crate::run::runners::listener::{
    EventParser, ToolResult, discard_zero_usage, format_log_line, str_or_empty,
};
use crate::run::runners::replies::AnswerBuilder;
use crate::run::runners::{RunOutcome, RunnerFailure};

#[derive(Default)]
pub struct CodexEventParser {
    lang: Lang,
    outcome: RunOutcome,
    /// The size of the thread's rollout file before this run.
    rollout_start: u64,
    replies: AnswerBuilder,
    /// The messages since the last tool call. They are replies unless another call follows.
    pending_messages: Vec<String>,
    /// The command line of each tool call that has started and not completed, by item id. It is
    /// empty for a tool that runs no command.
    running_tools: BTreeMap<String, String>,
    /// The thread ids of the subagents whose results the agent has not seen.
    awaited_subagents: Vec<String>,
    activity: Activity,
    /// What the thread had used before this run.
    earlier_tokens: Usage,
}

impl EventParser for CodexEventParser {
    fn event(&mut self, event: &Value) -> String {
        match str_or_empty(&event["type"]) {
            "thread.started" => return self.on_thread_started(&event["thread_id"]),
            "item.started" => return self.on_item_started(&event["item"]),
            "item.updated" => self.update_plan(&event["item"]),
            "item.completed" => return self.on_item_completed(&event["item"]),
            "error" => return format_log_line('!', str_or_empty(&event["message"])),
            "turn.started" => self.outcome.is_complete = false,
            "turn.completed" => {
                self.keep_pending_as_replies();
                self.outcome.is_complete = true;
                let tokens = rollout::parse_tokens(&event["usage"]);
                self.outcome.session_usage = discard_zero_usage(tokens);
            }
            "turn.failed" => {
                let message = str_or_empty(&event["error"]["message"]);
                self.outcome.failure = Some(turn_failure(message));
            }
            _ => {}
        }
        String::new()
    }

    fn activity(&self) -> Option<Activity> {
        Some(self.activity.clone())
    }

    fn outcome(mut self, exit: WorkerExit, diagnostics: &str) -> RunOutcome {
        self.keep_pending_as_replies();
        self.apply_rollouts();
        if self.outcome.failure.is_none() {
            self.outcome.failure = self.unreported_failure(exit, diagnostics);
        }
        self.outcome.is_complete &= self.outcome.failure.is_none();
        if self.outcome.is_complete {
            self.add_running_command_notices();
        }

        let mut outcome = self.outcome;
        let cause = outcome.failure.as_ref().map(|failure| failure.cause);
        if outcome.is_complete || cause == Some(FailureCause::CutShort) {
            self.replies.write_answer(&mut outcome, self.lang);
        } else {
            outcome.is_session_gone =
                !outcome.has_used_tools && RUNNER_WORDS.session_gone.is_found_in(diagnostics);
        }
        outcome
    }
}

// Each `on_` method returns what the log should show of its event.
impl CodexEventParser {
    pub fn new(lang: Lang, resumed_thread: Option<&str>) -> Self {
        Self {
            lang,
            rollout_start: resumed_thread.map_or(0, rollout::rollout_size),
            earlier_tokens: resumed_thread
                .map(rollout::latest_tokens)
                .unwrap_or_default(),
            ..Self::default()
        }
    }

    fn on_thread_started(&mut self, thread_id: &Value) -> String {
        self.outcome.session_id = thread_id.as_str().map(str::to_owned);
        let line = say!("log.session", id = str_or_empty(thread_id));
        format_log_line('·', &line.text(self.lang))
    }

    fn on_item_started(&mut self, item: &Value) -> String {
        self.update_plan(item);
        let field = |key: &str| str_or_empty(&item[key]);
        if is_tool_call(item) {
            self.track_tool_call(item);
            self.running_tools
                .insert(field("id").to_owned(), field("command").to_owned());
        }
        let description = match field("type") {
            "command_execution" => field("command").to_owned(),
            "mcp_tool_call" => format!("{} {}", field("server"), field("tool")),
            "collab_tool_call" => format!("{} {}", field("tool"), field("prompt")),
            _ => return String::new(),
        };
        self.activity.start_tool(&description);
        self.update_tokens();
        format_log_line('→', &description)
    }

    fn update_plan(&mut self, item: &Value) {
        if item["type"] != "todo_list" {
            return;
        }
        // Codex only says which steps are done, so the first of the others is the one under way.
        let mut next_status = AgentStepStatus::InProgress;
        let steps = item["items"].as_array().into_iter().flatten().map(|step| {
            let status = if step["completed"] == true {
                AgentStepStatus::Completed
            } else {
                mem::replace(&mut next_status, AgentStepStatus::Pending)
            };
            (str_or_empty(&step["text"]), status)
        });
        self.activity.set_plan(steps);
    }

    /// The events have no figures until the turn ends, but the rollout has.
    fn update_tokens(&mut self) {
        if let Some(thread_id) = &self.outcome.session_id {
            let tokens = rollout::latest_tokens(thread_id);
            if tokens != self.earlier_tokens {
                self.activity.usage = discard_zero_usage(tokens.since(self.earlier_tokens));
            }
        }
    }

    fn on_item_completed(&mut self, item: &Value) -> String {
        let field = |key: &str| str_or_empty(&item[key]);
        if is_tool_call(item) {
            self.track_tool_call(item);
            self.running_tools.remove(field("id"));
            self.activity.tool = None;
            self.update_tokens();
        }
        self.update_plan(item);
        match field("type") {
            "agent_message" => {
                self.add_message(field("text"), field("phase"));
                format!("{}\n", field("text"))
            }
            "error" => format_log_line('!', field("message")),
            "command_execution" => {
                let command = FinishedCommand {
                    command: field("command"),
                    output: field("aggregated_output"),
                    has_failed: item["exit_code"] != 0,
                };
                if command.has_failed {
                    command.record_refusals(&mut self.outcome, self.lang);
                }
                let result = ToolResult {
                    output: command.output,
                    exit_code: item["exit_code"].as_i64(),
                    has_failed: command.has_failed,
                    is_file_text: false,
                };
                result.log_text(self.lang)
            }
            "file_change" => self.on_file_change(item),
            "web_search" => format_log_line('→', field("query")),
            _ => String::new(),
        }
    }

    fn on_file_change(&mut self, item: &Value) -> String {
        let has_failed = item["status"] == "failed";
        let mark = if has_failed { '✗' } else { '→' };
        let mut log_text = String::new();
        for change in item["changes"].as_array().into_iter().flatten() {
            let kind = str_or_empty(&change["kind"]);
            let path = str_or_empty(&change["path"]);
            log_text += &format_log_line(mark, &format!("{kind} {path}"));
            if !has_failed {
                self.activity.add_file(path);
            }
        }
        log_text
    }

    fn add_message(&mut self, text: &str, phase: &str) {
        if phase == "commentary" {
            self.replies.add_tool_narration(text);
            return;
        }
        self.pending_messages.push(text.to_owned());
        if phase == "final_answer" {
            self.keep_pending_as_replies();
        }
    }

    fn keep_pending_as_replies(&mut self) {
        for message in mem::take(&mut self.pending_messages) {
            self.replies.add_reply(&message);
        }
    }

    fn track_tool_call(&mut self, item: &Value) {
        self.outcome.has_used_tools = true;
        // Only a new call makes narration of the messages before it. A command that began before
        // the answer may complete after it.
        if !self.running_tools.contains_key(str_or_empty(&item["id"])) {
            for message in mem::take(&mut self.pending_messages) {
                self.replies.add_tool_narration(&message);
            }
        }

        let Some(subagents) = item["agents_states"].as_object() else {
            return;
        };
        for (thread_id, state) in subagents {
            self.awaited_subagents
                .retain(|awaited| awaited != thread_id);
            let is_running = matches!(str_or_empty(&state["status"]), "pending_init" | "running");
            if is_running && item["tool"] != "close_agent" {
                self.awaited_subagents.push(thread_id.clone());
            }
        }
    }

    /// Adds what only the rollout files show: refusals, more tokens, and subagents that have ended.
    fn apply_rollouts(&mut self) {
        let Some(thread_id) = self.outcome.session_id.clone() else {
            return;
        };
        let summary =
            rollout::read_rollouts(&thread_id, self.rollout_start, &mut self.outcome, self.lang);
        // A turn that fails reports no tokens, though it may have used many.
        let own_tokens = self.outcome.session_usage.or(summary.tokens);
        self.outcome.session_usage = discard_zero_usage(own_tokens.plus(summary.subagent_tokens));
        self.awaited_subagents
            .retain(|subagent| !summary.notifications.contains(subagent));
    }

    /// Returns the failure of a run that had no `turn.failed` event, if it has failed all the same.
    fn unreported_failure(&self, exit: WorkerExit, diagnostics: &str) -> Option<RunnerFailure> {
        if !self.outcome.is_complete {
            return RunnerFailure::from_silent_exit(exit, diagnostics);
        }
        if !self.awaited_subagents.is_empty() {
            return Some(unfinished_work_failure(rollout::SPAWN_TOOL, self.lang));
        }
        None
    }

    /// A command that still runs is no failure, since it may be a server that is not meant to end.
    fn add_running_command_notices(&mut self) {
        for command in self.running_tools.values() {
            if !command.is_empty() {
                let notice = say!("ending.command_running", command = command);
                self.outcome.add_notice(&notice.text(self.lang));
            }
        }
    }
}

/// An item of an unknown type counts as a tool call.
fn is_tool_call(item: &Value) -> bool {
    !matches!(
        str_or_empty(&item["type"]),
        "agent_message" | "reasoning" | "error" | "todo_list"
    )
}

fn turn_failure(message: &str) -> RunnerFailure {
    if TURN_ENDINGS.cut_short.is_found_in(message) {
        RunnerFailure::new(FailureCause::CutShort, message)
    } else {
        RunnerFailure::from_provider_error(None, message)
    }
}
