//! Reads Codex's own record of a thread, which it calls a rollout.
//!
//! A rollout has one JSON object on each line. Unlike the events, it shows the calls that Codex
//! refused, and it leads to the rollouts of the subagents.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use serde_json::Value;
use walkdir::WalkDir;

use super::refusal::{self, FinishedCommand};
use crate::base::phrase::Lang;
use crate::base::read;
use crate::config::agent_homes;
use crate::config::usage::Usage;
use crate::queue::attempt_log::read_log_tail;
use crate::run::runners::RunOutcome;
use crate::run::runners::listener::str_or_empty;

/// The tool that starts a subagent.
pub const SPAWN_TOOL: &str = "spawn_agent";
const TAIL_BYTES: u64 = 1 << 20;
const MAX_SUBAGENTS: usize = 200;
/// A rollout lies at `sessions/YEAR/MONTH/DAY/FILE`.
const ROLLOUT_DEPTH: usize = 4;

#[derive(Default)]
pub struct RolloutSummary {
    /// The total of the thread itself.
    pub tokens: Usage,
    /// The total of all its subagents.
    pub subagent_tokens: Usage,
    /// The messages that told the agent, in this run, that a subagent had ended. Each message has
    /// the subagent's thread id.
    pub notifications: String,
    subagents: Vec<Subagent>,
}

struct Subagent {
    thread_id: String,
    is_of_this_run: bool,
}

#[derive(Default)]
struct ToolCall {
    tool: String,
    /// Empty for a tool that runs no command.
    command: String,
}

/// Reads the rollouts of a thread and of its subagents, and adds to `outcome` what they were
/// refused in this run. The first `run_start` bytes of the thread's rollout are from earlier runs.
pub fn read_rollouts(
    thread_id: &str,
    run_start: u64,
    outcome: &mut RunOutcome,
    lang: Lang,
) -> RolloutSummary {
    let mut summary = read_rollout(thread_id, run_start, outcome, lang);
    let mut visited = vec![thread_id.to_owned()];
    while let Some(subagent) = summary.subagents.pop() {
        if visited.len() > MAX_SUBAGENTS || visited.contains(&subagent.thread_id) {
            continue;
        }
        // A subagent's rollout belongs wholly to the run that started the subagent.
        let run_start = if subagent.is_of_this_run { 0 } else { u64::MAX };
        let subagent_summary = read_rollout(&subagent.thread_id, run_start, outcome, lang);
        summary.subagent_tokens = summary.subagent_tokens.plus(subagent_summary.tokens);
        summary.subagents.extend(subagent_summary.subagents);
        visited.push(subagent.thread_id);
    }
    summary
}

/// Returns the size of the thread's rollout in bytes, or 0 if it has none.
pub fn rollout_size(thread_id: &str) -> u64 {
    let Some(path) = find_rollout_file(thread_id) else {
        return 0;
    };
    path.metadata().map_or(0, |metadata| metadata.len())
}

pub fn parse_tokens(counts: &Value) -> Usage {
    Usage {
        cached_tokens: counts["cached_input_tokens"].as_u64(),
        ..Usage::from_json(|key| counts.get(key))
    }
}

/// Returns the thread's total so far, from the last count near the end of its rollout.
pub fn latest_tokens(thread_id: &str) -> Usage {
    let files = Vec::from_iter(find_rollout_file(thread_id));
    let (tail, _) = read_log_tail(&files, TAIL_BYTES);
    for line in String::from_utf8_lossy(&tail).lines().rev() {
        if line.contains("total_token_usage")
            && let Ok(record) = serde_json::from_str::<Value>(line)
            && let Some(counts) = record.pointer("/payload/info/total_token_usage")
        {
            return parse_tokens(counts);
        }
    }
    Usage::default()
}

fn find_rollout_file(thread_id: &str) -> Option<PathBuf> {
    let newest_first = WalkDir::new(agent_homes::codex_home()?.join("sessions"))
        .max_depth(ROLLOUT_DEPTH)
        .sort_by(|a, b| b.file_name().cmp(a.file_name()));
    let suffix = format!("-{thread_id}.jsonl");
    newest_first
        .into_iter()
        .flatten()
        .map(|entry| entry.into_path())
        .find(|path| path.to_string_lossy().ends_with(&suffix))
}

fn read_rollout(
    thread_id: &str,
    run_start: u64,
    outcome: &mut RunOutcome,
    lang: Lang,
) -> RolloutSummary {
    let mut summary = RolloutSummary::default();
    let Some(path) = find_rollout_file(thread_id) else {
        return summary;
    };
    let Ok((file, _)) = read::open_regular_file(&path) else {
        return summary;
    };

    let mut open_calls = HashMap::new();
    let mut offset = 0;
    for line in BufReader::new(file).split(b'\n').map_while(Result::ok) {
        let is_of_this_run = offset >= run_start;
        offset += line.len() as u64 + 1;
        let entry: Value = serde_json::from_slice(&line).unwrap_or_default();
        let payload = &entry["payload"];
        let kind = str_or_empty(&payload["type"]);
        let call_id = str_or_empty(&payload["call_id"]);

        if kind == "token_count" {
            summary.tokens = parse_tokens(&payload["info"]["total_token_usage"]).or(summary.tokens);
        } else if kind.ends_with("_call") {
            open_calls.insert(call_id.to_owned(), ToolCall::parse(payload));
        } else if kind.ends_with("_call_output") {
            let call = open_calls.remove(call_id).unwrap_or_default();
            let output = str_or_empty(&payload["output"]);
            if call.tool == SPAWN_TOOL {
                summary.add_subagent(output, is_of_this_run);
            }
            if is_of_this_run {
                outcome.has_used_tools = true;
                call.record_refusals(output, outcome, lang);
            }
        } else if is_of_this_run && payload["role"] == "user" {
            summary.add_notifications(payload);
        }
    }
    summary
}

impl RolloutSummary {
    fn add_subagent(&mut self, spawn_output: &str, is_of_this_run: bool) {
        let output: Value = serde_json::from_str(spawn_output).unwrap_or_default();
        if let Some(thread_id) = output["agent_id"].as_str() {
            self.subagents.push(Subagent {
                thread_id: thread_id.to_owned(),
                is_of_this_run,
            });
        }
    }

    fn add_notifications(&mut self, user_message: &Value) {
        for part in user_message["content"].as_array().into_iter().flatten() {
            let text = str_or_empty(&part["text"]);
            if text.starts_with("<subagent_notification>") {
                self.notifications += text;
            }
        }
    }
}

impl ToolCall {
    fn parse(payload: &Value) -> Self {
        let arguments: Value =
            serde_json::from_str(str_or_empty(&payload["arguments"])).unwrap_or_default();
        let command = match arguments.get("cmd").or(arguments.get("command")) {
            Some(Value::String(line)) => line.clone(),
            Some(Value::Array(words)) => {
                let quoted: Vec<String> = words.iter().map(str_or_empty).map(shell_quote).collect();
                quoted.join(" ")
            }
            _ => String::new(),
        };
        Self {
            tool: str_or_empty(&payload["name"]).to_owned(),
            command,
        }
    }

    /// Adds the refusals in the call's `output` to the outcome. What a command has printed follows
    /// a header with its exit code. An output without that header is Codex's own words.
    fn record_refusals(&self, output: &str, outcome: &mut RunOutcome, lang: Lang) {
        if let Some((header, command_output)) = output.split_once("\nOutput:\n") {
            if let Some(exit_code) = header.lines().find_map(strip_exit_code_label) {
                let command = FinishedCommand {
                    command: &self.command,
                    output: command_output,
                    has_failed: exit_code != "0",
                };
                command.record_refusals(outcome, lang);
            }
        } else if refusal::is_codex_refusal(output) {
            if self.command.is_empty() {
                outcome.add_denial(output);
            } else {
                outcome.add_denial(&format!("{}: {output}", self.command));
            }
        }
    }
}

fn shell_quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

fn strip_exit_code_label(line: &str) -> Option<&str> {
    line.strip_prefix("Process exited with code ")
        .or(line.strip_prefix("Exit code: "))
}
