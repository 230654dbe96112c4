//! The programs that do agents' work. Only `sophie.toml` and Sophie itself name programs: nothing
//! in a request or the registry ever becomes a command.
//!
//! [`resolve_for_attempt`] says which runner takes an attempt, and [`for_kind`] returns the
//! [`Runner`] for that runner's kind. A `Runner` turns a [`RunnerJob`] into a [`LaunchSpec`]: a
//! command, and an [`OutputListener`] that makes a log and a [`RunOutcome`] of the command's
//! output.
//!
//! The kinds are [`acp`], [`claude`], [`codex`], [`hermes`], [`chat`], [`command`], [`manual`] and
//! [`remote`]. [`extract`] is the work of one built-in runner. The kinds share these parts:
//!
//! - [`prompt`] writes what a model is told.
//! - [`replies`] builds one answer from a model's messages.
//! - [`endings`] tells whether a turn ended whole, and [`failure`] why a run failed.
//! - [`operator`] asks a person for a permission, and brings their messages.
//! - [`executable`] finds programs, Sophie's own binary among them.
//!
//! `docs/architecture.md` says how to add a kind of runner.

pub mod acp;
mod by_rules;
pub mod chat;
mod claude;
mod codex;
mod command;
mod endings;
mod executable;
pub mod extract;
mod failure;
mod hermes;
mod job;
mod listener;
pub mod manual;
mod operator;
mod prompt;
mod remote;
mod replies;

use std::path::{Path, PathBuf};

use super::project::is_code_project;
use crate::base::id::{GoalId, RunnerName};
use crate::base::phrase::Phrase;
use crate::config::settings::{CommandLine, RunnerProgram};
use crate::queue::attempt::Attempt;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::runner_choice::{self, MAX_FALLBACKS, ResolvedRunner, RunnerKind};

pub use command::PlainListener;
pub use executable::{find_executable, self_command_in_workspace};
pub use failure::RunnerFailure;
pub use job::{Dialogue, LaunchSpec, RunnerJob};
pub use listener::{OutputListener, OutputStream, RunOutcome};
pub use operator::Operator;
pub use prompt::{build_chat_prompt, bullet_section, prompt_lang, visible_files_in};

const RUNNER_TEST_PREFIX: &str = "runner-test-";

/// What differs between the kinds of runner.
///
/// A runner takes part in sessions by reporting [`RunOutcome::session_id`]. A later job then has
/// that id in [`RunnerJob::resume_session`].
pub trait Runner {
    /// Returns how to start the job and read its output, or why the job must not start.
    fn prepare_launch(&self, job: &RunnerJob) -> Result<LaunchSpec, Phrase>;

    /// Whether the worker can open files and run commands of its own choosing.
    fn has_tools(&self) -> bool {
        true
    }

    /// Whether the worker can be given a message between two turns.
    fn takes_messages(&self) -> bool {
        false
    }

    /// Returns the command of a runner whose settings have none, if that is not its kind's name.
    fn default_command(&self, _runner: &ResolvedRunner) -> Option<Result<CommandLine, Phrase>> {
        None
    }

    /// Returns the folders in which the program keeps its sessions and its login. The sandbox
    /// creates them and lets the worker write to them.
    fn state_dirs(&self, _runner: &ResolvedRunner) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Returns a file outside [`Self::state_dirs`] that the program also writes, if it exists.
    fn state_file(&self, _runner: &ResolvedRunner) -> Option<PathBuf> {
        None
    }

    /// Returns the keys of `[runners.NAME]` that this kind reads and most others ignore.
    fn special_settings(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether the runner reports tokens but no cost, so that only `price` gives it one.
    fn needs_price(&self) -> bool {
        false
    }

    /// Returns why the program could not use the agent's profile if it started in `working_dir`.
    fn profile_problem(&self, _runner: &ResolvedRunner, _working_dir: &Path) -> Option<Phrase> {
        None
    }
}

pub fn for_kind(kind: RunnerKind<'_>) -> Box<dyn Runner + '_> {
    match kind {
        RunnerKind::Program(RunnerProgram::Acp) => Box::new(acp::AcpRunner),
        RunnerKind::Program(RunnerProgram::Claude) => Box::new(claude::ClaudeRunner),
        RunnerKind::Program(RunnerProgram::Codex) => Box::new(codex::CodexRunner),
        RunnerKind::Program(RunnerProgram::Hermes) => Box::new(hermes::HermesRunner),
        RunnerKind::Program(RunnerProgram::Manual) => Box::new(manual::ManualRunner),
        RunnerKind::Chat(url) => Box::new(chat::ChatRunner { url }),
        RunnerKind::Command(line) => Box::new(command::CommandRunner { line }),
        RunnerKind::Extract => Box::new(command::ExtractRunner),
        RunnerKind::ByRules(_) => Box::new(by_rules::RuleRunner),
        RunnerKind::Remote(_) => Box::new(remote::RemoteRunner),
    }
}

/// Returns the attempt's runner, or why it has none. Returns `None` for an action, which has a
/// command of its own.
pub fn resolve_for_attempt<'a>(
    config: &'a Config,
    attempt: &Attempt,
) -> Option<Result<ResolvedRunner<'a>, Phrase>> {
    if attempt.action().is_some() {
        return None;
    }
    let agent = runner_choice::resolve_agent_name(config, attempt.agent());
    let is_review_by_rules = attempt.assignment().is_some_and(|step| step.by_rules);
    let runner = if is_review_by_rules {
        runner_choice::resolve_by_name(config, runner_choice::REVIEW, agent.as_ref())
    } else if let Some(name) = attempt.assignment().and_then(|step| step.runner.as_ref()) {
        runner_choice::resolve_by_name(config, name, agent.as_ref())
    } else {
        runner_choice::resolve_for_agent(config, agent.as_ref())
    };
    Some(runner)
}

/// Returns the runners that may take the attempt while `runner` cannot, the first choice first.
pub fn fallbacks_for<'a>(
    workspace: &Workspace,
    config: &'a Config,
    attempt: &Attempt,
    runner: &ResolvedRunner<'a>,
) -> Vec<ResolvedRunner<'a>> {
    let mut fallbacks: Vec<ResolvedRunner> = Vec::new();
    let mut next = runner.settings.fallback.as_ref();
    if next.is_none() || is_runner_test(attempt, &runner.name) {
        return fallbacks;
    }
    while let Some(name) = next
        && fallbacks.len() < MAX_FALLBACKS
        && let Ok(mut fallback) =
            runner_choice::resolve_by_name(config, name, runner.agent.as_ref())
        && fallback.name != runner.name
    {
        next = fallback.settings.fallback.as_ref();
        // A profile is one program's own, and means nothing to another.
        fallback.uses_profile = fallback.kind == runner.kind;
        fallbacks.push(fallback);
    }
    if runner
        .project
        .is_some_and(|project| is_code_project(workspace, config, project))
    {
        fallbacks.retain(|fallback| for_kind(fallback.kind).has_tools() && !fallback.is_remote());
    }
    fallbacks
}

/// Returns the goal of the requests that only test whether this runner works again.
pub fn runner_test_goal(runner: &RunnerName) -> Result<GoalId, Phrase> {
    GoalId::new(&format!("{RUNNER_TEST_PREFIX}{runner}"))
}

pub fn is_any_runner_test(attempt: &Attempt) -> bool {
    attempt.goal.starts_with(RUNNER_TEST_PREFIX)
}

pub fn is_runner_test(attempt: &Attempt, runner: &RunnerName) -> bool {
    attempt.goal.strip_prefix(RUNNER_TEST_PREFIX) == Some(runner)
}

/// Whether the runner that has the running attempt can pass a message on to its agent.
pub fn takes_messages(config: &Config, attempt: &Attempt) -> bool {
    let name = attempt
        .supervisor_info()
        .and_then(|info| info.runner.as_ref());
    let runner = name.and_then(|name| runner_choice::resolve_by_name(config, name, None).ok());
    runner.is_some_and(|runner| for_kind(runner.kind).takes_messages())
}
