//! Hermes: `hermes --profile P chat -Q -q PROMPT`.
//!
//! It prints nothing until it ends, and then mixes notices with the answer. So its progress is read
//! from the profile's own log, and its usage from its record of the session.

mod printed;
mod progress;

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use super::listen::{Asides, counted, keep, text};
use super::trouble::WORDING;
use super::{Job, Launch, Listener, Outcome, Served, Stream, Trouble, prompt};
use crate::dispatch::tool;
use crate::model::digest::Digest;
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::settings::Program;
use crate::model::state::{Cause, Exit};
use crate::model::usage::{Money, Usage};
use crate::store::{commit, homes};
use progress::Progress;

/// The prompt is an argument, and Linux allows one of 128 KiB. A longer one is a file for it to read.
const LONGEST_ARGUMENT: usize = 100_000;
const EXPORT_LIMIT: Duration = Duration::from_secs(60);

impl Served<'_> {
    /// The profile that the registry names, or else the one with the agent's name.
    pub fn hermes_profile(&self) -> String {
        let own = self.agent.as_deref().filter(|name| Program::named(name).is_none());
        self.profile().or(own).unwrap_or(homes::HERMES_DEFAULT).to_lowercase()
    }
}

pub fn launch(job: &Job) -> Result<Launch, Phrase> {
    let (settings, profile) = (job.served.settings, job.served.hermes_profile());
    let home = homes::hermes_profile(&profile).ok_or_else(|| say!("refusal.bad_profile", profile = &profile))?;
    let hermes = || {
        let mut command = job.program(Program::Hermes);
        command.args(["--profile", &profile]).env("PYTHONUNBUFFERED", "1").env_remove("HERMES_KANBAN_TASK");
        command
    };
    let (mark, prompt) = (format!("[sophie {}]", Digest::of(&**job.id).short()), prompt::for_agent(job));
    let query = if prompt.len() <= LONGEST_ARGUMENT {
        prompt.clone()
    } else {
        let file = job.scratch.join("request.md");
        commit::replace(&file, &prompt).map_err(|error| error.cause)?;
        say!("prompt.in_file", path = file.display()).text(Lang::of(&prompt))
    };
    let writable =
        std::env::join_paths([job.dir()].into_iter().chain(job.also_writable())).map_err(Phrase::verbatim)?;
    let mut command = hermes();
    command
        .args(["chat", "-Q", "-q", &format!("{mark}\n{query}"), "--source", "tool"])
        .env("HERMES_WRITE_SAFE_ROOT", writable);
    command.args(settings.model.iter().flat_map(|model| ["--model", model]));
    command.args(settings.max_turns.iter().flat_map(|turns| ["--max-turns".into(), turns.to_string()]));
    command.args(job.resume.iter().flat_map(|session| ["--resume", session, "--no-restore-cwd"])).args(&settings.args);
    let progress = Progress::new(home.join("logs/agent.log"), mark, job.lang);
    // It loads whatever the worker has left in the profile.
    let confined = job.sandbox.as_ref().map(|sandbox| sandbox.around(&hermes()).ok());
    let export = confined.unwrap_or_else(|| Some(hermes()));
    let listener = Hermes { stdout: Vec::new(), stderr: Asides::default(), progress, export, home };
    Ok(Launch { stdin: None, ..Launch::new(command, prompt, listener) })
}

struct Hermes {
    stdout: Vec<u8>,
    stderr: Asides,
    progress: Progress,
    export: Option<Command>,
    home: PathBuf,
}

impl Listener for Hermes {
    fn hear(&mut self, stream: Stream, bytes: &[u8]) -> Vec<u8> {
        match stream {
            Stream::Out => keep(&mut self.stdout, bytes),
            Stream::Err => self.stderr.add(bytes),
        }
        [self.look().as_bytes(), bytes].concat()
    }

    fn look(&mut self) -> String {
        self.progress.news()
    }

    fn outcome(self: Box<Self>, exit: Exit, stopped: Option<Cause>) -> Outcome {
        let Self { stdout, stderr, progress, export, home } = *self;
        let stderr = stderr.text();
        let named = stderr.lines().rev().find_map(|line| line.trim().strip_prefix("session_id:"));
        let session = named.map(|id| id.trim().to_owned()).filter(|id| !id.is_empty());
        // A person who has cancelled it is not kept waiting for its figures.
        let is_kept = stopped != Some(Cause::Cancelled) && home.join("state.db").exists();
        let record = session.as_ref().filter(|_| is_kept).and_then(|id| {
            let mut export = export?;
            export.args(["sessions", "export", "--session-id", id, "-"]);
            tool::call(export, "", EXPORT_LIMIT).ok()?.lines().find_map(|line| serde_json::from_str(line).ok())
        });
        let record: Value = record.unwrap_or_default();
        let messages = record["messages"].as_array().into_iter().flatten().rev();
        let turn: Vec<&Value> = messages.take_while(|message| message["role"] != "user").collect();
        let last = turn.first().filter(|message| message["role"] == "assistant");

        let exact = last.filter(|last| last["finish_reason"] != "length").map(|last| text(&last["content"]));
        let mut outcome = printed::read(&String::from_utf8_lossy(&stdout), exact, exit);
        let is_answered = !outcome.answer.is_empty();
        // It prints the session's id last, so an answer before that is whole even if it then aborts.
        outcome.whole =
            is_answered && (exit.abnormal().is_none() || (session.is_some() && exit.exit_code != Some(130)));
        if last.is_some_and(|last| last["finish_reason"] == "length") {
            outcome.trouble.get_or_insert(Trouble::new(Cause::CutShort, ""));
        } else if !is_answered && outcome.trouble.is_none() {
            let said: Vec<&str> = stderr.lines().filter(|line| !line.contains("session_id:")).collect();
            outcome.trouble = Trouble::of_silence(exit, &said.join("\n"));
        }
        Outcome {
            session_gone: session.is_none() && WORDING.session_gone.are_in(&stderr),
            session: session.or(progress.session),
            acted: progress.acted || turn.iter().any(|message| message["role"] == "tool"),
            total: total(&record),
            ..outcome
        }
    }
}

fn total(record: &Value) -> Usage {
    let count = |key: &str| record[key].as_u64();
    let cached = count("cache_read_tokens");
    let cost = ["actual_cost_usd", "estimated_cost_usd"].iter().find_map(|key| Money::of(&record[key]));
    counted(Usage {
        input_tokens: count("input_tokens").map(|own| {
            own.saturating_add(cached.unwrap_or(0)).saturating_add(count("cache_write_tokens").unwrap_or(0))
        }),
        cached_tokens: cached,
        output_tokens: count("output_tokens"),
        cost_usd: cost.filter(|_| record["cost_status"].as_str().is_some_and(|status| status != "unknown")),
    })
}
