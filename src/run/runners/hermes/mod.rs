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

use super::endings::{early_end_failure, unfinished_work_failure};
use super::failure::RUNNER_WORDS;
use super::listener::{DiagnosticTail, append_capped};
use super::{
    LaunchSpec, OutputListener, OutputStream, RunOutcome, RunnerFailure, RunnerJob, prompt,
};
use crate::base::digest::Digest;
use crate::base::phrase::{Lang, Phrase, say};
use crate::config::agent_homes;
use crate::config::settings::RunnerProgram;
use crate::queue::state::{FailureCause, WorkerExit};
use crate::workspace::runner_choice::ResolvedRunner;
use progress::HermesLogTail;
use record::{HermesSession, HermesTurn};

/// The prompt is an argument, and Linux allows one of 128 KiB. A longer one is a file for it to read.
const LONGEST_ARGUMENT: usize = 100_000;
/// Hermes exits with this when it is interrupted.
const INTERRUPTED: i32 = 130;
/// The tool that starts a subagent. Its result would come in a later turn, and a run has only one.
const DELEGATE_TOOL: &str = "delegate_task";

impl ResolvedRunner<'_> {
    /// The profile that the registry names, or else the one with the agent's name.
    pub fn hermes_profile(&self) -> String {
        let own = self
            .agent
            .as_deref()
            .filter(|name| RunnerProgram::from_name(name).is_none());
        self.profile()
            .or(own)
            .unwrap_or(agent_homes::HERMES_DEFAULT_PROFILE)
            .to_lowercase()
    }
}

pub fn prepare_launch(job: &RunnerJob) -> Result<LaunchSpec, Phrase> {
    let (settings, profile) = (job.runner.settings, job.runner.hermes_profile());
    let home = agent_homes::hermes_profile_dir(&profile)
        .ok_or_else(|| say!("refusal.bad_profile", profile = &profile))?;
    let hermes = || {
        let mut command = job.base_command(RunnerProgram::Hermes);
        command
            .args(["--profile", &profile])
            .env("PYTHONUNBUFFERED", "1")
            .env_remove("HERMES_KANBAN_TASK");
        command
    };
    let mark = format!("[sophie {}]", Digest::from_content(&**job.id).short());
    let no_delegation =
        say!("prompt.no_delegation", tool = DELEGATE_TOOL).text(prompt::prompt_lang(job));
    let prompt = format!("{}- {no_delegation}\n", prompt::build_agent_prompt(job));
    let (query, notices) = if prompt.len() > LONGEST_ARGUMENT || prompt.contains('\0') {
        prompt::write_prompt_file(job, &prompt).map(|(short, notice)| (short, vec![notice]))?
    } else {
        (prompt.clone(), Vec::new())
    };
    let writable = std::env::join_paths(
        [job.working_dir()]
            .into_iter()
            .chain(job.extra_writable_dirs()),
    )
    .map_err(Phrase::verbatim)?;
    let mut command = hermes();
    command
        .args([
            "chat",
            "-Q",
            "-q",
            &format!("{mark}\n{query}"),
            "--source",
            "tool",
        ])
        .env("HERMES_WRITE_SAFE_ROOT", writable);
    command.args(settings.model.iter().flat_map(|model| ["--model", model]));
    command.args(
        settings
            .max_turns
            .iter()
            .flat_map(|turns| ["--max-turns".into(), turns.to_string()]),
    );
    command
        .args(
            job.resume_session
                .iter()
                .flat_map(|session| ["--resume", session, "--no-restore-cwd"]),
        )
        .args(&settings.args);
    let progress = HermesLogTail::new(home.join("logs/agent.log"), mark.clone(), job.lang);
    // It loads whatever the worker has left in the profile.
    let confined = job
        .sandbox
        .as_ref()
        .map(|sandbox| sandbox.wrap_command(&hermes()).ok());
    let export = confined.unwrap_or_else(|| Some(hermes()));
    let listener = HermesListener {
        stdout: Vec::new(),
        stderr: DiagnosticTail::default(),
        progress,
        export,
        home,
        mark,
        lang: job.lang,
    };
    Ok(LaunchSpec {
        stdin: None,
        notices,
        ..LaunchSpec::new(command, prompt, listener)
    })
}

struct HermesListener {
    stdout: Vec<u8>,
    stderr: DiagnosticTail,
    progress: HermesLogTail,
    export: Option<Command>,
    home: PathBuf,
    /// The first line of the prompt, by which this run's turn is found in the record.
    mark: String,
    lang: Lang,
}

impl HermesListener {
    /// Why a turn that has printed an answer did not end whole, if it did not.
    fn unfinished_turn_failure(
        &self,
        turn: Option<&HermesTurn>,
        has_sessions: bool,
    ) -> Option<RunnerFailure> {
        if let Some(work) = turn.and_then(HermesTurn::unfinished_tool) {
            return Some(unfinished_work_failure(work, self.lang));
        }
        if self.progress.has_delegated {
            return Some(unfinished_work_failure(DELEGATE_TOOL, self.lang));
        }
        match (turn, &self.progress.end_reason) {
            (Some(turn), _) if turn.is_complete() => None,
            (Some(turn), logged) => Some(early_end_failure(
                turn.finish_reason()
                    .or(logged.as_deref())
                    .unwrap_or_default(),
                self.lang,
            )),
            (None, _) if self.progress.has_finished_normally() => None,
            (None, Some(logged)) => Some(early_end_failure(logged, self.lang)),
            (None, None) if has_sessions => Some(early_end_failure("", self.lang)),
            // A wrapper may keep Hermes's files elsewhere. Then there is only what it printed, and its exit.
            (None, None) => None,
        }
    }

    /// Hermes itself may lose a part of an answer that the model has finished.
    fn report_lost_text(&self, turn: &HermesTurn, answer: &str, outcome: &mut RunOutcome) {
        if turn.has_lost_text() {
            outcome.failure = Some(RunnerFailure::new(
                FailureCause::CutShort,
                &say!("ending.piece_lost").text(self.lang),
            ));
        } else if stripped::continues_in_reasoning(answer, turn.last_reasoning()) {
            outcome.failure = Some(RunnerFailure::new(
                FailureCause::CutShort,
                &say!("ending.stripped").text(self.lang),
            ));
        } else if stripped::has_broken_code(answer) {
            outcome.add_notice(&say!("ending.maybe_stripped").text(self.lang));
        }
    }
}

impl OutputListener for HermesListener {
    fn hear(&mut self, stream: OutputStream, bytes: &[u8]) -> Vec<u8> {
        match stream {
            OutputStream::Stdout => append_capped(&mut self.stdout, bytes),
            OutputStream::Stderr => self.stderr.add(bytes),
        }
        [self.look().as_bytes(), bytes].concat()
    }

    fn look(&mut self) -> String {
        self.progress.read_new_lines()
    }

    fn outcome(mut self: Box<Self>, exit: WorkerExit, stopped: Option<FailureCause>) -> RunOutcome {
        let stderr = self.stderr.text();
        let named = stderr
            .lines()
            .rev()
            .find_map(|line| line.trim().strip_prefix("session_id:"));
        let session = named
            .map(|id| id.trim().to_owned())
            .filter(|id| !id.is_empty());
        let has_sessions = self.home.join("state.db").exists();
        let record = match (self.export.take(), &session) {
            // A person who has cancelled it is not kept waiting for its figures.
            (Some(export), Some(id))
                if has_sessions && stopped != Some(FailureCause::Cancelled) =>
            {
                HermesSession::export(export, id)
            }
            _ => None,
        };
        let stdout = String::from_utf8_lossy(&self.stdout);
        let turn = record
            .as_ref()
            .and_then(|record| record.find_turn(&self.mark, &stdout));

        let mut outcome = printed::parse_stdout(&stdout, turn.as_ref(), exit);
        if outcome.failure.is_none() && outcome.answer.is_empty() {
            let said: Vec<&str> = stderr
                .lines()
                .filter(|line| !line.contains("session_id:"))
                .collect();
            // Hermes gives its error here when it has no text to print, and may still exit 0.
            let error = said.iter().rfind(|line| line.starts_with("Error: "));
            outcome.failure = RunnerFailure::from_silent_exit(exit, &said.join("\n"))
                .or(error.map(|error| RunnerFailure::new(FailureCause::NoAnswer, error)));
        } else if outcome.failure.is_none() {
            outcome.failure = self.unfinished_turn_failure(turn.as_ref(), has_sessions);
        }
        if let Some(turn) = &turn {
            turn.blocked_commands()
                .iter()
                .for_each(|blocked| outcome.add_denial(blocked));
            if !outcome.answer.is_empty() {
                let printed = String::from_utf8_lossy(&outcome.answer).into_owned();
                turn.replies(&printed).write_answer(&mut outcome, self.lang);
                if outcome.failure.is_none() {
                    self.report_lost_text(turn, &printed, &mut outcome);
                }
            }
        }
        // It prints the session's id last, so an answer before that is whole even if it then aborts.
        let has_ended = exit.nonzero_status().is_none()
            || (session.is_some() && exit.exit_code != Some(INTERRUPTED));
        RunOutcome {
            is_complete: has_ended && outcome.failure.is_none() && !outcome.answer.is_empty(),
            is_session_gone: session.is_none() && RUNNER_WORDS.session_gone.is_found_in(&stderr),
            session_id: session.or(self.progress.session.clone()),
            has_used_tools: self.progress.has_used_tools
                || turn.as_ref().is_some_and(HermesTurn::has_used_tools),
            session_usage: record
                .as_ref()
                .map(HermesSession::total_usage)
                .unwrap_or_default(),
            ..outcome
        }
    }
}
