//! Codex's stream of events.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{refusal, rollout};
use crate::base::phrase::{Lang, say};
use crate::queue::state::{FailureCause, WorkerExit};
use crate::run::runners::endings::{TURN_ENDINGS, unfinished_work_failure};
use crate::run::runners::failure::RUNNER_WORDS;
use crate::run::runners::listener::{
    EventParser, discard_zero_usage, format_log_line, str_or_empty,
};
use crate::run::runners::replies::AnswerBuilder;
use crate::run::runners::{RunOutcome, RunnerFailure};

#[derive(Default)]
pub struct CodexEventParser {
    lang: Lang,
    outcome: RunOutcome,
    /// How long the thread's record was before this run.
    rollout_offset: u64,
    replies: AnswerBuilder,
    /// The messages since the last tool call. They are replies unless another call follows.
    pending: Vec<String>,
    /// The items that have started and not completed, by id, each with its command line if it has one.
    running: BTreeMap<String, String>,
    /// The subagents whose results the agent has not seen, by thread.
    awaited: Vec<String>,
}

impl CodexEventParser {
    pub fn new(lang: Lang, earlier: u64) -> Self {
        Self {
            lang,
            rollout_offset: earlier,
            ..Self::default()
        }
    }

    fn end_replies(&mut self) {
        for reply in std::mem::take(&mut self.pending) {
            self.replies.add_reply(&reply);
        }
    }

    fn follow_message(&mut self, item: &Value) {
        if item["phase"] == "commentary" {
            self.replies.add_tool_narration(str_or_empty(&item["text"]));
        } else {
            self.pending.push(str_or_empty(&item["text"]).to_owned());
        }
        if item["phase"] == "final_answer" {
            self.end_replies();
        }
    }

    fn follow_tool(&mut self, item: &Value, is_over: bool) {
        self.outcome.has_used_tools = true;
        let id = str_or_empty(&item["id"]);
        // A command that began before the answer may complete after it.
        if self.running.remove(id).is_none() {
            for message in std::mem::take(&mut self.pending) {
                self.replies.add_tool_narration(&message);
            }
        }
        if !is_over {
            self.running
                .insert(id.to_owned(), str_or_empty(&item["command"]).to_owned());
        }
        for (thread, state) in item["agents_states"].as_object().into_iter().flatten() {
            self.awaited.retain(|awaited| awaited != thread);
            if matches!(str_or_empty(&state["status"]), "pending_init" | "running")
                && item["tool"] != "close_agent"
            {
                self.awaited.push(thread.clone());
            }
        }
    }

    fn handle_item(&mut self, item: &Value, is_over: bool) -> String {
        let kind = str_or_empty(&item["type"]);
        if !matches!(kind, "agent_message" | "reasoning" | "error" | "todo_list") {
            self.follow_tool(item, is_over);
        }
        match (kind, is_over) {
            ("agent_message", true) => {
                self.follow_message(item);
                format!("{}\n", str_or_empty(&item["text"]))
            }
            ("error", true) => format_log_line('!', str_or_empty(&item["message"])),
            ("command_execution", false) => format_log_line('→', str_or_empty(&item["command"])),
            ("command_execution", true) if item["exit_code"] != 0 => {
                let output = str_or_empty(&item["aggregated_output"]);
                let ran = refusal::FinishedCommand {
                    command: str_or_empty(&item["command"]),
                    output,
                    has_failed: true,
                };
                ran.record_refusals(&mut self.outcome, self.lang);
                format_log_line('✗', output)
            }
            ("file_change", true) => {
                let mark = if item["status"] == "failed" {
                    '✗'
                } else {
                    '→'
                };
                let changes = item["changes"].as_array().into_iter().flatten();
                changes
                    .map(|change| {
                        format_log_line(
                            mark,
                            &format!(
                                "{} {}",
                                str_or_empty(&change["kind"]),
                                str_or_empty(&change["path"])
                            ),
                        )
                    })
                    .collect()
            }
            ("mcp_tool_call", false) => format_log_line(
                '→',
                &format!(
                    "{} {}",
                    str_or_empty(&item["server"]),
                    str_or_empty(&item["tool"])
                ),
            ),
            ("collab_tool_call", false) => format_log_line(
                '→',
                &format!(
                    "{} {}",
                    str_or_empty(&item["tool"]),
                    str_or_empty(&item["prompt"])
                ),
            ),
            ("web_search", true) => format_log_line('→', str_or_empty(&item["query"])),
            _ => String::new(),
        }
    }
}

impl EventParser for CodexEventParser {
    fn event(&mut self, event: &Value) -> String {
        match str_or_empty(&event["type"]) {
            "thread.started" => {
                self.outcome.session_id = event["thread_id"].as_str().map(str::to_owned);
                return format_log_line(
                    '·',
                    &say!("log.session", id = str_or_empty(&event["thread_id"])).text(self.lang),
                );
            }
            "item.started" => return self.handle_item(&event["item"], false),
            "item.completed" => return self.handle_item(&event["item"], true),
            "error" => return format_log_line('!', str_or_empty(&event["message"])),
            "turn.started" => self.outcome.is_complete = false,
            "turn.completed" => {
                let usage = &event["usage"];
                self.end_replies();
                self.outcome.is_complete = true;
                self.outcome.session_usage = discard_zero_usage(rollout::parse_tokens(usage));
            }
            "turn.failed" => {
                let said = str_or_empty(&event["error"]["message"]);
                self.outcome.failure = Some(if TURN_ENDINGS.cut_short.is_found_in(said) {
                    RunnerFailure::new(FailureCause::CutShort, said)
                } else {
                    RunnerFailure::from_provider_error(None, said)
                });
            }
            _ => {}
        }
        String::new()
    }

    fn outcome(mut self, exit: WorkerExit, asides: &str) -> RunOutcome {
        self.end_replies();
        let Self {
            lang,
            mut outcome,
            rollout_offset: earlier,
            replies,
            running,
            mut awaited,
            ..
        } = self;
        if let Some(thread) = outcome.session_id.clone() {
            let recorded = rollout::read_rollouts(&thread, earlier, &mut outcome, lang);
            // A turn that fails reports no tokens, though it may have used many.
            outcome.session_usage = discard_zero_usage(
                outcome
                    .session_usage
                    .or(recorded.tokens)
                    .plus(recorded.subagent_tokens),
            );
            awaited.retain(|thread| !recorded.notifications.contains(thread));
        }
        if outcome.failure.is_none() && !outcome.is_complete {
            outcome.failure = RunnerFailure::from_silent_exit(exit, asides);
        } else if outcome.failure.is_none() && !awaited.is_empty() {
            outcome.failure = Some(unfinished_work_failure("spawn_agent", lang));
        }
        outcome.is_complete &= outcome.failure.is_none();
        if outcome.is_complete {
            // It may be a server that was never meant to end, so this is no failure.
            for command in running.values().filter(|command| !command.is_empty()) {
                outcome.add_notice(&say!("ending.command_running", command = command).text(lang));
            }
        }
        if outcome.is_complete
            || outcome
                .failure
                .as_ref()
                .is_some_and(|trouble| trouble.cause == FailureCause::CutShort)
        {
            replies.write_answer(&mut outcome, lang);
        } else {
            outcome.is_session_gone =
                !outcome.has_used_tools && RUNNER_WORDS.session_gone.is_found_in(asides);
        }
        outcome
    }
}
