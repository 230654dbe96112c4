//! Codex's stream of events.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{refusal, rollout};
use crate::dispatch::runner::endings::{ENDINGS, left_running};
use crate::dispatch::runner::listen::{Events, counted, step, text};
use crate::dispatch::runner::replies::Replies;
use crate::dispatch::runner::trouble::WORDING;
use crate::dispatch::runner::{Outcome, Trouble};
use crate::model::phrase::{Lang, say};
use crate::model::state::{Cause, Exit};

#[derive(Default)]
pub struct CodexEvents {
    lang: Lang,
    outcome: Outcome,
    /// How long the thread's record was before this run.
    earlier: u64,
    replies: Replies,
    /// The messages since the last tool call. They are replies unless another call follows.
    pending: Vec<String>,
    /// The items that have started and not completed, by id, each with its command line if it has one.
    running: BTreeMap<String, String>,
    /// The subagents whose results the agent has not seen, by thread.
    awaited: Vec<String>,
}

impl CodexEvents {
    pub fn new(lang: Lang, earlier: u64) -> Self {
        Self { lang, earlier, ..Self::default() }
    }

    fn end_replies(&mut self) {
        for reply in std::mem::take(&mut self.pending) {
            self.replies.add(&reply);
        }
    }

    fn follow_message(&mut self, item: &Value) {
        if item["phase"] == "commentary" {
            self.replies.add_beside_tool(text(&item["text"]));
        } else {
            self.pending.push(text(&item["text"]).to_owned());
        }
        if item["phase"] == "final_answer" {
            self.end_replies();
        }
    }

    fn follow_tool(&mut self, item: &Value, is_over: bool) {
        self.outcome.acted = true;
        let id = text(&item["id"]);
        // A command that began before the answer may complete after it.
        if self.running.remove(id).is_none() {
            for message in std::mem::take(&mut self.pending) {
                self.replies.add_beside_tool(&message);
            }
        }
        if !is_over {
            self.running.insert(id.to_owned(), text(&item["command"]).to_owned());
        }
        for (thread, state) in item["agents_states"].as_object().into_iter().flatten() {
            self.awaited.retain(|awaited| awaited != thread);
            if matches!(text(&state["status"]), "pending_init" | "running") && item["tool"] != "close_agent" {
                self.awaited.push(thread.clone());
            }
        }
    }

    fn item(&mut self, item: &Value, is_over: bool) -> String {
        let kind = text(&item["type"]);
        if !matches!(kind, "agent_message" | "reasoning" | "error" | "todo_list") {
            self.follow_tool(item, is_over);
        }
        match (kind, is_over) {
            ("agent_message", true) => {
                self.follow_message(item);
                format!("{}\n", text(&item["text"]))
            }
            ("error", true) => step('!', text(&item["message"])),
            ("command_execution", false) => step('→', text(&item["command"])),
            ("command_execution", true) if item["exit_code"] != 0 => {
                let output = text(&item["aggregated_output"]);
                let ran = refusal::Ran { command: text(&item["command"]), output, has_failed: true };
                ran.report(&mut self.outcome, self.lang);
                step('✗', output)
            }
            ("file_change", true) => {
                let mark = if item["status"] == "failed" { '✗' } else { '→' };
                let changes = item["changes"].as_array().into_iter().flatten();
                changes
                    .map(|change| step(mark, &format!("{} {}", text(&change["kind"]), text(&change["path"]))))
                    .collect()
            }
            ("mcp_tool_call", false) => step('→', &format!("{} {}", text(&item["server"]), text(&item["tool"]))),
            ("collab_tool_call", false) => step('→', &format!("{} {}", text(&item["tool"]), text(&item["prompt"]))),
            ("web_search", true) => step('→', text(&item["query"])),
            _ => String::new(),
        }
    }
}

impl Events for CodexEvents {
    fn event(&mut self, event: &Value) -> String {
        match text(&event["type"]) {
            "thread.started" => {
                self.outcome.session = event["thread_id"].as_str().map(str::to_owned);
                return step('·', &say!("log.session", id = text(&event["thread_id"])).text(self.lang));
            }
            "item.started" => return self.item(&event["item"], false),
            "item.completed" => return self.item(&event["item"], true),
            "error" => return step('!', text(&event["message"])),
            "turn.started" => self.outcome.whole = false,
            "turn.completed" => {
                let usage = &event["usage"];
                self.end_replies();
                self.outcome.whole = true;
                self.outcome.total = counted(rollout::tokens(usage));
            }
            "turn.failed" => {
                let said = text(&event["error"]["message"]);
                self.outcome.trouble = Some(if ENDINGS.cut_short.are_in(said) {
                    Trouble::new(Cause::CutShort, said)
                } else {
                    Trouble::of_call(None, said)
                });
            }
            _ => {}
        }
        String::new()
    }

    fn outcome(mut self, exit: Exit, asides: &str) -> Outcome {
        self.end_replies();
        let Self { lang, mut outcome, earlier, replies, running, mut awaited, .. } = self;
        if let Some(thread) = outcome.session.clone() {
            let recorded = rollout::read(&thread, earlier, &mut outcome, lang);
            // A turn that fails reports no tokens, though it may have used many.
            outcome.total = counted(outcome.total.or(recorded.tokens).plus(recorded.subagent_tokens));
            awaited.retain(|thread| !recorded.notifications.contains(thread));
        }
        if outcome.trouble.is_none() && !outcome.whole {
            outcome.trouble = Trouble::of_silence(exit, asides);
        } else if outcome.trouble.is_none() && !awaited.is_empty() {
            outcome.trouble = Some(left_running("spawn_agent", lang));
        }
        outcome.whole &= outcome.trouble.is_none();
        if outcome.whole {
            // It may be a server that was never meant to end, so this is no failure.
            for command in running.values().filter(|command| !command.is_empty()) {
                outcome.notice(&say!("ending.command_running", command = command).text(lang));
            }
        }
        if outcome.whole || outcome.trouble.as_ref().is_some_and(|trouble| trouble.cause == Cause::CutShort) {
            replies.hand_to(&mut outcome, lang);
        } else {
            outcome.session_gone = !outcome.acted && WORDING.session_gone.are_in(asides);
        }
        outcome
    }
}
