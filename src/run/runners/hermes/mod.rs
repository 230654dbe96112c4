//! Hermes: `hermes --profile P chat -Q -q PROMPT`.
//!
//! Hermes prints nothing until it ends, mixes its notices with the answer, and exits with 0 after
//! many failures. So [`HermesListener`] reads three sources: [`printed`] for the text, [`record`]
//! for how the turn ended and what it used, and [`progress`] for the live log. [`stripped`] notices
//! when Hermes has cut a part out of the answer.

mod printed;
mod progress;
mod record;
mod stripped;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::endings::{early_end_failure, unfinished_work_failure};
use super::failure::RUNNER_WORDS;
use super::listener::{DiagnosticTail, append_capped};
use super::{
    LaunchSpec, OutputListener, OutputStream, RunOutcome, Runner, RunnerFailure, RunnerJob, prompt,
};
use crate::base::digest::Digest;
use crate::base::phrase::{Lang, Phrase, say};
use crate::config::agent_homes;
use crate::config::settings::RunnerProgram;
use crate::queue::state::{FailureCause, WorkerExit};
use crate::workspace::runner_choice::ResolvedRunner;
use progress::HermesLogTail;
use record::{HermesSession, HermesTurn};

/// The prompt is an argument, and Linux allows one of 128 KiB. A longer prompt is written to a
/// file.
const MAX_ARGUMENT_BYTES: usize = 100_000;
/// Hermes exits with this code when it is interrupted.
const INTERRUPTED: i32 = 130;
/// The tool that starts a subagent. Its result would come in a later turn, and a run has only one.
const DELEGATE_TOOL: &str = "delegate_task";
/// Hermes takes no empty list of toolsets, but this one has no tools of its own.
const EMPTY_TOOLSET: &str = "context_engine";
/// Hermes prints the session's id on standard error, after this label.
const SESSION_LABEL: &str = "session_id:";

impl ResolvedRunner<'_> {
    /// Returns the profile that the registry names, or else the agent's name. An agent that is
    /// named after a program, such as `hermes`, has the default profile.
    pub fn hermes_profile(&self) -> String {
        let profile = match (self.profile(), self.agent.as_deref()) {
            (Some(profile), _) => profile,
            (None, Some(agent)) if RunnerProgram::from_name(agent).is_none() => agent,
            (None, _) => agent_homes::HERMES_DEFAULT_PROFILE,
        };
        profile.to_lowercase()
    }
}

pub struct HermesRunner;

impl Runner for HermesRunner {
    fn prepare_launch(&self, job: &RunnerJob) -> Result<LaunchSpec, Phrase> {
        let profile = job.runner.hermes_profile();
        let Some(profile_dir) = agent_homes::hermes_profile_dir(&profile) else {
            return Err(say!("refusal.bad_profile", profile = &profile));
        };

        let mut prompt = prompt::build_agent_prompt(job);
        if !job.is_plain_call {
            let no_delegation = say!("prompt.no_delegation", tool = DELEGATE_TOOL);
            prompt += &format!("- {}\n", no_delegation.text(prompt::prompt_lang(job)));
        }
        let mut notices = Vec::new();
        let query = if prompt.len() > MAX_ARGUMENT_BYTES || prompt.contains('\0') {
            // Without tools, the model could not open the file.
            if job.is_plain_call {
                return Err(say!("judge.too_long"));
            }
            let (short_prompt, notice) = prompt::write_prompt_file(job, &prompt)?;
            notices.push(notice);
            short_prompt
        } else {
            prompt.clone()
        };

        let marker = format!("[sophie {}]", Digest::from_content(&**job.id).short());
        let command = chat_command(job, &profile, &format!("{marker}\n{query}"))?;
        let log_file = profile_dir.join("logs/agent.log");
        let listener = HermesListener {
            stdout: Vec::new(),
            stderr: DiagnosticTail::default(),
            progress: HermesLogTail::new(log_file, marker.clone(), job.lang),
            export_command: export_command(job, &profile),
            profile_dir,
            marker,
            lang: job.lang,
        };
        Ok(LaunchSpec {
            command,
            prompt,
            stdin: None,
            dialogue: None,
            listener: Box::new(listener),
            notices,
        })
    }

    fn state_dirs(&self, runner: &ResolvedRunner) -> Vec<PathBuf> {
        let mut folders = Vec::from_iter(agent_homes::hermes_profile_dir(&runner.hermes_profile()));
        // A missing profile must not be created, since Hermes's own error explains it best.
        folders.retain(|folder| {
            folder.is_dir() || Some(folder) == agent_homes::hermes_home().as_ref()
        });
        folders
    }

    fn special_settings(&self) -> &'static [&'static str] {
        &["max_turns"]
    }

    fn profile_problem(&self, runner: &ResolvedRunner, _: &Path) -> Option<Phrase> {
        let profile = runner.hermes_profile();
        let Some(folder) = agent_homes::hermes_profile_dir(&profile) else {
            return Some(say!("refusal.bad_profile", profile = profile));
        };
        if !folder.is_dir() {
            return Some(say!("doctor.no_hermes_profile", profile = profile));
        }
        if !folder.join(agent_homes::HERMES_CONFIG_FILE).is_file() {
            return Some(say!("doctor.no_hermes_config", profile = profile));
        }
        None
    }
}

fn profile_command(job: &RunnerJob, profile: &str) -> Command {
    let mut command = job.base_command(RunnerProgram::Hermes);
    command
        .args(["--profile", profile])
        .env("PYTHONUNBUFFERED", "1")
        .env_remove("HERMES_KANBAN_TASK");
    command
}

fn chat_command(job: &RunnerJob, profile: &str, query: &str) -> Result<Command, Phrase> {
    let mut writable_dirs = vec![job.working_dir()];
    writable_dirs.extend(job.extra_writable_dirs());
    let writable_dirs = env::join_paths(writable_dirs).map_err(Phrase::verbatim)?;

    let settings = job.runner.settings;
    let mut command = profile_command(job, profile);
    command.env("HERMES_WRITE_SAFE_ROOT", writable_dirs);
    command.args(["chat", "-Q", "-q", query, "--source", "tool"]);
    if let Some(model) = &settings.model {
        command.args(["--model", model]);
    }
    if let Some(max_turns) = settings.max_turns {
        command.args(["--max-turns", &max_turns.to_string()]);
    }
    if let Some(session) = job.resume_session {
        command.args(["--resume", session, "--no-restore-cwd"]);
    }
    command.args(&settings.args);
    if job.is_plain_call {
        command.args(["--toolsets", EMPTY_TOOLSET]);
    }
    Ok(command)
}

/// Returns the command that exports the session after the run. It is confined as the worker is,
/// since it loads whatever the worker has left in the profile.
fn export_command(job: &RunnerJob, profile: &str) -> Option<Command> {
    let command = profile_command(job, profile);
    match &job.sandbox {
        Some(sandbox) => sandbox.wrap_command(&command).ok(),
        None => Some(command),
    }
}

struct HermesListener {
    stdout: Vec<u8>,
    stderr: DiagnosticTail,
    progress: HermesLogTail,
    export_command: Option<Command>,
    profile_dir: PathBuf,
    /// The first line of the prompt, by which this run's turn is found in the record.
    marker: String,
    lang: Lang,
}

impl OutputListener for HermesListener {
    fn on_output(&mut self, stream: OutputStream, bytes: &[u8]) -> Vec<u8> {
        match stream {
            OutputStream::Stdout => append_capped(&mut self.stdout, bytes),
            OutputStream::Stderr => self.stderr.add(bytes),
        }
        [self.poll_progress().as_bytes(), bytes].concat()
    }

    fn poll_progress(&mut self) -> String {
        self.progress.read_new_lines()
    }

    fn into_outcome(
        mut self: Box<Self>,
        exit: WorkerExit,
        stop_cause: Option<FailureCause>,
    ) -> RunOutcome {
        let stderr = self.stderr.text();
        let session_id = find_session_id(&stderr);
        let has_session_store = self.profile_dir.join("state.db").exists();
        // A person who has cancelled the run is not kept waiting for its figures.
        let should_export = has_session_store && stop_cause != Some(FailureCause::Cancelled);
        let record = match (self.export_command.take(), session_id) {
            (Some(command), Some(id)) if should_export => HermesSession::export(command, id),
            _ => None,
        };
        let stdout = String::from_utf8_lossy(&self.stdout);
        let turn = record
            .as_ref()
            .and_then(|record| record.find_turn(&self.marker, &stdout));

        let mut outcome = printed::parse_stdout(&stdout, turn.as_ref(), exit);
        if outcome.failure.is_none() {
            outcome.failure = if outcome.answer.is_empty() {
                failure_without_answer(exit, &stderr)
            } else {
                self.unfinished_turn_failure(turn.as_ref(), has_session_store)
            };
        }
        if let Some(turn) = &turn {
            self.apply_recorded_turn(turn, &mut outcome);
        }

        // Hermes prints the session's id last, so an answer before it is whole even after a crash.
        let has_ended = exit.nonzero_status().is_none()
            || (session_id.is_some() && exit.exit_code != Some(INTERRUPTED));
        let printed_session_id = session_id.map(str::to_owned);
        RunOutcome {
            is_complete: has_ended && outcome.failure.is_none() && !outcome.answer.is_empty(),
            is_session_gone: session_id.is_none() && RUNNER_WORDS.session_gone.is_found_in(&stderr),
            session_id: printed_session_id.or(self.progress.session.clone()),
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

impl HermesListener {
    /// Returns why a turn that printed an answer did not end whole, if it did not.
    fn unfinished_turn_failure(
        &self,
        turn: Option<&HermesTurn>,
        has_session_store: bool,
    ) -> Option<RunnerFailure> {
        if let Some(tool) = turn.and_then(HermesTurn::unfinished_tool) {
            return Some(unfinished_work_failure(tool, self.lang));
        }
        if self.progress.has_delegated {
            return Some(unfinished_work_failure(DELEGATE_TOOL, self.lang));
        }

        let logged_reason = self.progress.end_reason.as_deref();
        let reason = match turn {
            Some(turn) if turn.is_complete() => return None,
            Some(turn) => turn.finish_reason().or(logged_reason),
            None if self.progress.has_finished_normally() => return None,
            // A wrapper may keep Hermes's files elsewhere. Then only the output and the exit count.
            None if logged_reason.is_none() && !has_session_store => return None,
            None => logged_reason,
        };
        Some(early_end_failure(reason.unwrap_or_default(), self.lang))
    }

    /// Adds what only the record shows: blocked commands, earlier replies and lost text.
    fn apply_recorded_turn(&self, turn: &HermesTurn, outcome: &mut RunOutcome) {
        for command in turn.blocked_commands().iter() {
            outcome.add_denial(command);
        }
        if outcome.answer.is_empty() {
            return;
        }
        let printed_answer = String::from_utf8_lossy(&outcome.answer).into_owned();
        let replies = turn.replies(&printed_answer);
        replies.write_answer(outcome, self.lang);
        if outcome.failure.is_none() {
            self.report_lost_text(turn, &printed_answer, outcome);
        }
    }

    /// Hermes itself may lose a part of an answer that the model has finished.
    fn report_lost_text(&self, turn: &HermesTurn, answer: &str, outcome: &mut RunOutcome) {
        if turn.has_lost_text() {
            let message = say!("ending.piece_lost").text(self.lang);
            outcome.failure = Some(RunnerFailure::new(FailureCause::CutShort, &message));
        } else if stripped::continues_in_reasoning(answer, turn.last_reasoning()) {
            let message = say!("ending.stripped").text(self.lang);
            outcome.failure = Some(RunnerFailure::new(FailureCause::CutShort, &message));
        } else if stripped::has_broken_code(answer) {
            outcome.add_notice(&say!("ending.maybe_stripped").text(self.lang));
        }
    }
}

fn find_session_id(stderr: &str) -> Option<&str> {
    let mut last_first = stderr.lines().rev();
    let after_label = last_first.find_map(|line| line.trim().strip_prefix(SESSION_LABEL))?;
    match after_label.trim() {
        "" => None,
        id => Some(id),
    }
}

/// Returns the failure of a run that printed no answer, going by its standard error.
fn failure_without_answer(exit: WorkerExit, stderr: &str) -> Option<RunnerFailure> {
    let lines: Vec<&str> = stderr
        .lines()
        .filter(|line| !line.contains(SESSION_LABEL))
        .collect();
    if let Some(failure) = RunnerFailure::from_silent_exit(exit, &lines.join("\n")) {
        return Some(failure);
    }
    // Hermes may print an error and still exit with 0.
    let error = lines.iter().rfind(|line| line.starts_with("Error: "))?;
    Some(RunnerFailure::new(FailureCause::NoAnswer, error))
}
