//! Codex: `codex exec --json`.

use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::PathBuf;

use serde_json::Value;
use walkdir::WalkDir;

use super::listen::{Events, JsonLines, counted, step, text};
use super::trouble::WORDING;
use super::{Job, Launch, Outcome, Trouble, prompt};
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::settings::Program;
use crate::model::state::Exit;
use crate::model::usage::Usage;
use crate::store::{commit, homes, read};

pub fn launch(job: &Job) -> Result<Launch, Phrase> {
    let settings = job.served.settings;
    let mut command = job.program(Program::Codex);
    command.args(["exec", "--json", "--skip-git-repo-check"]);
    let is_set = job.sets(&["-s", "--sandbox", "--full-auto", "--yolo", "--dangerously-bypass-approvals-and-sandbox"]);
    if !is_set && job.sandbox.is_some() {
        // Its own sandbox mounts folders, which no process in Sophie's can.
        command.args(["-s", "danger-full-access"]);
    } else if !is_set {
        // Its sandbox leaves the temporary folders open, and a workspace may lie in one.
        let temporary = job.scratch.join("tmp");
        commit::make_dir(&temporary).map_err(|error| error.cause)?;
        command.env("TMPDIR", temporary);
        command.args(["-s", "workspace-write", "--config", "sandbox_workspace_write.exclude_slash_tmp=true"]);
    }
    for folder in job.also_writable() {
        command.arg("--add-dir").arg(folder);
    }
    if let Some(profile) = job.served.profile() {
        // Codex would go on without it, and say nothing.
        let file = homes::codex_profile(profile);
        if settings.command.is_none() && !file.is_file() {
            return Err(say!("refusal.no_profile", profile = profile, path = file.display()));
        }
        command.arg(format!("--profile={profile}"));
    }
    command.args(settings.model.iter().flat_map(|model| ["--model", model])).args(&settings.args);
    command.args(job.resume.iter().flat_map(|session| ["resume", session])).arg("-");
    let earlier = job.resume.and_then(rollout).and_then(|path| path.metadata().ok()).map_or(0, |file| file.len());
    let events = Codex { lang: job.lang, outcome: Outcome::default(), earlier };
    Ok(Launch::new(command, prompt::for_agent(job), JsonLines::new(events)))
}

/// Codex's own record of a thread, under `sessions/YEAR/MONTH/DAY`.
fn rollout(thread: &str) -> Option<PathBuf> {
    let newest_first =
        WalkDir::new(homes::codex()?.join("sessions")).max_depth(4).sort_by(|a, b| b.file_name().cmp(a.file_name()));
    let end = format!("-{thread}.jsonl");
    newest_first
        .into_iter()
        .flatten()
        .map(|entry| entry.into_path())
        .find(|path| path.to_string_lossy().ends_with(&end))
}

struct Codex {
    lang: Lang,
    outcome: Outcome,
    /// How long the thread's record was before this run.
    earlier: u64,
}

impl Codex {
    fn item(&mut self, item: &Value, is_over: bool) -> String {
        let kind = text(&item["type"]);
        self.outcome.acted |= !matches!(kind, "agent_message" | "reasoning" | "error" | "todo_list");
        match (kind, is_over) {
            ("agent_message", true) => {
                self.outcome.answer = text(&item["text"]).into();
                format!("{}\n", text(&item["text"]))
            }
            ("error", true) => step('!', text(&item["message"])),
            ("command_execution", false) => step('→', text(&item["command"])),
            ("command_execution", true) if item["exit_code"] != 0 => {
                self.gave_back(text(&item["aggregated_output"]));
                step('✗', text(&item["aggregated_output"]))
            }
            ("file_change", true) => {
                let mark = if item["status"] == "failed" { '✗' } else { '→' };
                let changes = item["changes"].as_array().into_iter().flatten();
                changes
                    .map(|change| step(mark, &format!("{} {}", text(&change["kind"]), text(&change["path"]))))
                    .collect()
            }
            ("mcp_tool_call", false) => step('→', &format!("{} {}", text(&item["server"]), text(&item["tool"]))),
            ("web_search", true) => step('→', text(&item["query"])),
            _ => String::new(),
        }
    }

    fn gave_back(&mut self, output: &str) {
        output.lines().filter(|line| WORDING.denied.are_in(line)).for_each(|line| self.outcome.deny(line));
    }

    /// A command that its sandbox stops makes no event, and shows only in the record.
    fn read_record(&mut self) -> Option<()> {
        let (mut file, _) = read::open(&rollout(self.outcome.session.as_ref()?)?).ok()?;
        file.seek(SeekFrom::Start(self.earlier)).ok()?;
        for line in BufReader::new(file).lines().map_while(Result::ok).filter(|line| line.contains("_call_output")) {
            let record: Value = serde_json::from_str(&line).unwrap_or_default();
            let Some(output) = record["payload"]["output"].as_str() else { continue };
            self.outcome.acted = true;
            if !output.contains("exited with code 0") {
                self.gave_back(output);
            }
        }
        Some(())
    }
}

impl Events for Codex {
    fn event(&mut self, event: &Value) -> String {
        match text(&event["type"]) {
            "thread.started" => {
                self.outcome.session = event["thread_id"].as_str().map(str::to_owned);
                step('·', &say!("log.session", id = text(&event["thread_id"])).text(self.lang))
            }
            "item.started" => self.item(&event["item"], false),
            "item.completed" => self.item(&event["item"], true),
            "error" => step('!', text(&event["message"])),
            "turn.completed" => {
                let usage = &event["usage"];
                self.outcome.whole = true;
                self.outcome.total = counted(Usage {
                    cached_tokens: usage["cached_input_tokens"].as_u64(),
                    ..Usage::from_json(|key| usage.get(key))
                });
                String::new()
            }
            "turn.failed" => {
                self.outcome.trouble = Some(Trouble::of_call(None, text(&event["error"]["message"])));
                String::new()
            }
            _ => String::new(),
        }
    }

    fn outcome(mut self, exit: Exit, asides: &str) -> Outcome {
        self.read_record();
        match self.outcome {
            whole @ Outcome { whole: true, .. } => whole,
            // What it said on the way is not its answer.
            cut => Outcome {
                answer: Vec::new(),
                session_gone: WORDING.session_gone.are_in(asides),
                trouble: cut.trouble.or_else(|| Trouble::of_silence(exit, asides)),
                ..cut
            },
        }
    }
}
