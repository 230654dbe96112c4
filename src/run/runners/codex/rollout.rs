//! Codex's own record of a thread, which it calls a rollout: one JSON object on each line.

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
use crate::run::runners::RunOutcome;
use crate::run::runners::listener::str_or_empty;

const MOST_SUBAGENTS: usize = 200;

/// What the record of a thread has, and its events lack.
#[derive(Default)]
pub struct RolloutSummary {
    /// The totals of the thread itself, and those of all its subagents.
    pub tokens: Usage,
    pub subagent_tokens: Usage,
    /// The messages that told the agent, in this run, that a subagent had ended. Each names the subagent's thread.
    pub notifications: String,
    subagents: Vec<Subagent>,
}

struct Subagent {
    thread: String,
    is_of_this_run: bool,
}

/// The file lies under `sessions/YEAR/MONTH/DAY`.
fn find_rollout_file(thread: &str) -> Option<PathBuf> {
    let newest_first = WalkDir::new(agent_homes::codex_home()?.join("sessions"))
        .max_depth(4)
        .sort_by(|a, b| b.file_name().cmp(a.file_name()));
    let end = format!("-{thread}.jsonl");
    let mut paths = newest_first
        .into_iter()
        .flatten()
        .map(|entry| entry.into_path());
    paths.find(|path| path.to_string_lossy().ends_with(&end))
}

/// In bytes.
pub fn rollout_size(thread: &str) -> u64 {
    find_rollout_file(thread)
        .and_then(|path| path.metadata().ok())
        .map_or(0, |file| file.len())
}

pub fn parse_tokens(counts: &Value) -> Usage {
    Usage {
        cached_tokens: counts["cached_input_tokens"].as_u64(),
        ..Usage::from_json(|key| counts.get(key))
    }
}

/// Reads the records of a thread and of its subagents, and adds to `outcome` what they were refused in this run.
/// The first `earlier` bytes of the thread's record are from earlier runs.
pub fn read_rollouts(
    thread: &str,
    earlier: u64,
    outcome: &mut RunOutcome,
    lang: Lang,
) -> RolloutSummary {
    let mut recorded = read_rollout(thread, earlier, outcome, lang);
    let mut seen = vec![thread.to_owned()];
    while let Some(Subagent {
        thread,
        is_of_this_run,
    }) = recorded.subagents.pop()
    {
        if seen.len() > MOST_SUBAGENTS || seen.contains(&thread) {
            continue;
        }
        let of_subagent = read_rollout(
            &thread,
            if is_of_this_run { 0 } else { u64::MAX },
            outcome,
            lang,
        );
        recorded.subagent_tokens = recorded.subagent_tokens.plus(of_subagent.tokens);
        recorded.subagents.extend(of_subagent.subagents);
        seen.push(thread);
    }
    recorded
}

fn read_rollout(
    thread: &str,
    earlier: u64,
    outcome: &mut RunOutcome,
    lang: Lang,
) -> RolloutSummary {
    let mut recorded = RolloutSummary::default();
    let Some((file, _)) =
        find_rollout_file(thread).and_then(|path| read::open_regular_file(&path).ok())
    else {
        return recorded;
    };
    let (mut calls, mut offset) = (HashMap::new(), 0);
    for line in BufReader::new(file).split(b'\n').map_while(Result::ok) {
        let is_of_this_run = offset >= earlier;
        offset += line.len() as u64 + 1;
        let entry: Value = serde_json::from_slice(&line).unwrap_or_default();
        let payload = &entry["payload"];
        let (kind, call_id) = (
            str_or_empty(&payload["type"]),
            str_or_empty(&payload["call_id"]),
        );
        if kind == "token_count" {
            recorded.tokens =
                parse_tokens(&payload["info"]["total_token_usage"]).or(recorded.tokens);
        } else if kind.ends_with("_call") {
            calls.insert(
                call_id.to_owned(),
                (
                    str_or_empty(&payload["name"]).to_owned(),
                    command_of(payload),
                ),
            );
        } else if kind.ends_with("_call_output") {
            let (tool, command) = calls.remove(call_id).unwrap_or_default();
            let output = str_or_empty(&payload["output"]);
            if tool == "spawn_agent" {
                let spawned: Value = serde_json::from_str(output).unwrap_or_default();
                let thread = spawned["agent_id"].as_str().map(str::to_owned);
                recorded.subagents.extend(thread.map(|thread| Subagent {
                    thread,
                    is_of_this_run,
                }));
            }
            if is_of_this_run {
                outcome.has_used_tools = true;
                report_output(&command, output, outcome, lang);
            }
        } else if is_of_this_run && payload["role"] == "user" {
            let texts = payload["content"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|part| str_or_empty(&part["text"]));
            recorded
                .notifications
                .extend(texts.filter(|text| text.starts_with("<subagent_notification>")));
        }
    }
    recorded
}

/// The command line that a call runs. It is empty for a tool that runs none.
fn command_of(call: &Value) -> String {
    let arguments: Value =
        serde_json::from_str(str_or_empty(&call["arguments"])).unwrap_or_default();
    match arguments.get("cmd").or(arguments.get("command")) {
        Some(Value::Array(words)) => {
            let quoted = words
                .iter()
                .map(|word| format!("'{}'", str_or_empty(word).replace('\'', r"'\''")));
            quoted.collect::<Vec<_>>().join(" ")
        }
        line => line.map(str_or_empty).unwrap_or_default().to_owned(),
    }
}

/// A command's output follows a header with its exit code. An output without that header is Codex's own.
fn report_output(command: &str, output: &str, outcome: &mut RunOutcome, lang: Lang) {
    let Some((header, output)) = output.split_once("\nOutput:\n") else {
        if refusal::is_codex_refusal(output) {
            outcome.add_denial(&if command.is_empty() {
                output.to_owned()
            } else {
                format!("{command}: {output}")
            });
        }
        return;
    };
    let code = header.lines().find_map(|line| {
        line.strip_prefix("Process exited with code ")
            .or(line.strip_prefix("Exit code: "))
    });
    if let Some(code) = code {
        FinishedCommand {
            command,
            output,
            has_failed: code != "0",
        }
        .record_refusals(outcome, lang);
    }
}
