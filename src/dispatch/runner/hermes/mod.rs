//! Hermes: `hermes --profile P chat -Q -q PROMPT`.
//!
//! It prints nothing until it ends, mixes its notices with the answer, and exits 0 after many failures. So three
//! sources are read: [`printed`] for the text, [`record`] for how the turn ended and what it used, and [`progress`]
//! for the live log.

mod printed;
mod progress;
mod record;
mod stripped;

use std::path::PathBuf;
use std::process::Command;

use super::endings::{ended_early, left_running};
use super::listen::{Asides, keep};
use super::trouble::WORDING;
use super::{Job, Launch, Listener, Outcome, Served, Stream, Trouble, prompt};
use crate::model::digest::Digest;
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::settings::Program;
use crate::model::state::{Cause, Exit};
use crate::store::homes;
use progress::Progress;
use record::{Record, Turn};

/// The prompt is an argument, and Linux allows one of 128 KiB. A longer one is a file for it to read.
const LONGEST_ARGUMENT: usize = 100_000;
/// Hermes exits with this when it is interrupted.
const INTERRUPTED: i32 = 130;
/// The tool that starts a subagent. Its result would come in a later turn, and a run has only one.
const DELEGATE: &str = "delegate_task";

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
    let mark = format!("[sophie {}]", Digest::of(&**job.id).short());
    let no_delegation = say!("prompt.no_delegation", tool = DELEGATE).text(prompt::lang(job));
    let prompt = format!("{}- {no_delegation}\n", prompt::for_agent(job));
    let (query, notices) = if prompt.len() > LONGEST_ARGUMENT || prompt.contains('\0') {
        prompt::in_file(job, &prompt).map(|(short, notice)| (short, vec![notice]))?
    } else {
        (prompt.clone(), Vec::new())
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
    let progress = Progress::new(home.join("logs/agent.log"), mark.clone(), job.lang);
    // It loads whatever the worker has left in the profile.
    let confined = job.sandbox.as_ref().map(|sandbox| sandbox.around(&hermes()).ok());
    let export = confined.unwrap_or_else(|| Some(hermes()));
    let listener =
        Hermes { stdout: Vec::new(), stderr: Asides::default(), progress, export, home, mark, lang: job.lang };
    Ok(Launch { stdin: None, notices, ..Launch::new(command, prompt, listener) })
}

struct Hermes {
    stdout: Vec<u8>,
    stderr: Asides,
    progress: Progress,
    export: Option<Command>,
    home: PathBuf,
    /// The first line of the prompt, by which this run's turn is found in the record.
    mark: String,
    lang: Lang,
}

impl Hermes {
    /// Why a turn that has printed an answer did not end whole, if it did not.
    fn unfinished(&self, turn: Option<&Turn>, has_sessions: bool) -> Option<Trouble> {
        if let Some(work) = turn.and_then(Turn::running_work) {
            return Some(left_running(work, self.lang));
        }
        if self.progress.has_delegated {
            return Some(left_running(DELEGATE, self.lang));
        }
        match (turn, &self.progress.ending) {
            (Some(turn), _) if turn.is_whole() => None,
            (Some(turn), logged) => {
                Some(ended_early(turn.finish_reason().or(logged.as_deref()).unwrap_or_default(), self.lang))
            }
            (None, _) if self.progress.has_ended_well() => None,
            (None, Some(logged)) => Some(ended_early(logged, self.lang)),
            (None, None) if has_sessions => Some(ended_early("", self.lang)),
            // A wrapper may keep Hermes's files elsewhere. Then there is only what it printed, and its exit.
            (None, None) => None,
        }
    }

    /// Hermes itself may lose a part of an answer that the model has finished.
    fn report_lost_text(&self, turn: &Turn, answer: &str, outcome: &mut Outcome) {
        if turn.has_lost_a_piece() {
            outcome.trouble = Some(Trouble::new(Cause::CutShort, &say!("ending.piece_lost").text(self.lang)));
        } else if stripped::continues_in_reasoning(answer, turn.last_reasoning()) {
            outcome.trouble = Some(Trouble::new(Cause::CutShort, &say!("ending.stripped").text(self.lang)));
        } else if stripped::has_broken_code(answer) {
            outcome.notice(&say!("ending.maybe_stripped").text(self.lang));
        }
    }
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

    fn outcome(mut self: Box<Self>, exit: Exit, stopped: Option<Cause>) -> Outcome {
        let stderr = self.stderr.text();
        let named = stderr.lines().rev().find_map(|line| line.trim().strip_prefix("session_id:"));
        let session = named.map(|id| id.trim().to_owned()).filter(|id| !id.is_empty());
        let has_sessions = self.home.join("state.db").exists();
        let record = match (self.export.take(), &session) {
            // A person who has cancelled it is not kept waiting for its figures.
            (Some(export), Some(id)) if has_sessions && stopped != Some(Cause::Cancelled) => Record::export(export, id),
            _ => None,
        };
        let stdout = String::from_utf8_lossy(&self.stdout);
        let turn = record.as_ref().and_then(|record| record.turn(&self.mark, &stdout));

        let mut outcome = printed::read(&stdout, turn.as_ref(), exit);
        if outcome.trouble.is_none() && outcome.answer.is_empty() {
            let said: Vec<&str> = stderr.lines().filter(|line| !line.contains("session_id:")).collect();
            // Hermes gives its error here when it has no text to print, and may still exit 0.
            let error = said.iter().rfind(|line| line.starts_with("Error: "));
            outcome.trouble =
                Trouble::of_silence(exit, &said.join("\n")).or(error.map(|error| Trouble::new(Cause::NoAnswer, error)));
        } else if outcome.trouble.is_none() {
            outcome.trouble = self.unfinished(turn.as_ref(), has_sessions);
        }
        if let Some(turn) = &turn {
            turn.blocked_commands().iter().for_each(|blocked| outcome.deny(blocked));
            if !outcome.answer.is_empty() {
                let printed = String::from_utf8_lossy(&outcome.answer).into_owned();
                turn.replies(&printed).hand_to(&mut outcome, self.lang);
                if outcome.trouble.is_none() {
                    self.report_lost_text(turn, &printed, &mut outcome);
                }
            }
        }
        // It prints the session's id last, so an answer before that is whole even if it then aborts.
        let has_ended = exit.abnormal().is_none() || (session.is_some() && exit.exit_code != Some(INTERRUPTED));
        Outcome {
            whole: has_ended && outcome.trouble.is_none() && !outcome.answer.is_empty(),
            session_gone: session.is_none() && WORDING.session_gone.are_in(&stderr),
            session: session.or(self.progress.session.clone()),
            acted: self.progress.acted || turn.as_ref().is_some_and(Turn::has_used_tools),
            total: record.as_ref().map(Record::total).unwrap_or_default(),
            ..outcome
        }
    }
}
