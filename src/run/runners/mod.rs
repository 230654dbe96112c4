//! The programs that do agents' work. Only `sophie.toml` and Sophie itself name programs: nothing
//! in a request or the registry ever becomes a command.
//!
//! [`serve`] says which runner takes an agent. Each kind of runner turns a [`Job`] into a [`Launch`]:
//! a command, and a listener that makes a log and an [`Outcome`] of what that command prints.

pub mod chat;
mod claude;
mod codex;
mod command;
mod endings;
pub mod extract;
mod failure;
mod hermes;
mod job;
mod listener;
mod prompt;
mod replies;

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::{env, io};

use rustix::fs::{Access, access};
use rustix::io::Errno;

use crate::base::phrase::{Phrase, say};
use crate::config::settings::RunnerProgram;
use crate::queue::attempt::Attempt;
use crate::workspace::config::Config;
use crate::workspace::runner_choice::{
    self, ResolvedRunner, RunnerKind, resolve_agent_name, resolve_by_name, resolve_for_agent,
};
use crate::workspace::{Workspace, workspace_command};

pub use command::PlainListener;
pub use failure::{RunnerFailure, default_key_variables};
pub use job::{LaunchSpec, RunnerJob};
pub use listener::{OutputListener, OutputStream, RunOutcome};
pub use prompt::build_chat_prompt;

/// How to start the job, or why it must not be.
pub fn prepare_launch(job: &RunnerJob) -> Result<LaunchSpec, Phrase> {
    let ResolvedRunner {
        name,
        kind,
        project,
        ..
    } = job.runner;
    let mut launch = match kind {
        RunnerKind::Command(line) => {
            command::prepare_launch(job, workspace_command(job.workspace, line))
        }
        RunnerKind::BuiltIn(own) => command::prepare_launch(
            job,
            self_command_in_workspace(job.workspace, own).map_err(Phrase::verbatim)?,
        ),
        RunnerKind::Chat(url) => chat::prepare_launch(job, url)?,
        RunnerKind::Program(RunnerProgram::Hermes) => hermes::prepare_launch(job)?,
        RunnerKind::Program(RunnerProgram::Claude) => claude::prepare_launch(job)?,
        RunnerKind::Program(RunnerProgram::Codex) => codex::prepare_launch(job)?,
        RunnerKind::Program(RunnerProgram::Manual) => {
            return Err(say!("refusal.by_hand", runner = name));
        }
        RunnerKind::Remote(_) => return Err(say!("refusal.only_queued", runner = name)),
    };
    if let Some(project) = project {
        launch.command.env("SOPHIE_PROJECT", &*project.id);
        launch.command.envs(
            project
                .entrypoint
                .iter()
                .map(|entry| ("SOPHIE_ENTRYPOINT", entry)),
        );
        launch
            .command
            .envs(job.project_dir.map(|folder| ("SOPHIE_PROJECT_DIR", folder)));
    }
    Ok(LaunchSpec {
        sandbox: job.sandbox.clone(),
        ..launch
    })
}

/// The file that a command of this name would run.
pub fn find_executable(program: &OsStr) -> io::Result<PathBuf> {
    let places: Vec<PathBuf> = match program.as_encoded_bytes().contains(&b'/') {
        true => vec![program.into()],
        false => env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .map(|dir| dir.join(program))
            .collect(),
    };
    let mut files = places.into_iter().filter(|path| path.is_file()).peekable();
    let fault = if files.peek().is_some() {
        Errno::ACCESS
    } else {
        Errno::NOENT
    };
    files
        .find(|path| access(path, Access::EXEC_OK).is_ok())
        .ok_or_else(|| fault.into())
}

/// This very binary, even if an upgrade has replaced its file since it started.
pub fn self_command(subcommand: &str) -> io::Result<Command> {
    let program = env::current_exe()?;
    let mut command = Command::new(if program.exists() {
        program
    } else {
        "/proc/self/exe".into()
    });
    command.arg0("sophie").arg(subcommand);
    Ok(command)
}

/// A path by which another program can start Sophie. After an upgrade, that is the new binary.
fn self_path() -> io::Result<PathBuf> {
    let program = env::current_exe()?;
    // Linux adds this to the name of a running file that has been replaced or removed.
    let replacement = program
        .to_str()
        .and_then(|name| name.strip_suffix(" (deleted)"))
        .map(PathBuf::from);
    let on_disk = [program]
        .into_iter()
        .chain(replacement)
        .find(|path| path.is_file());
    Ok(on_disk.unwrap_or_else(|| format!("/proc/{}/exe", std::process::id()).into()))
}

/// One of Sophie's own commands, in the workspace.
pub fn self_command_in_workspace(workspace: &Workspace, subcommand: &str) -> io::Result<Command> {
    let mut command = self_command(subcommand)?;
    command
        .current_dir(workspace.root())
        .env("SOPHIE_WORKSPACE", workspace.root());
    Ok(command)
}

/// None for an action, which has a command of its own.
pub fn resolve_for_attempt<'a>(
    config: &'a Config,
    attempt: &Attempt,
) -> Option<Result<ResolvedRunner<'a>, Phrase>> {
    let agent = resolve_agent_name(config, attempt.agent());
    match attempt.assignment() {
        _ if attempt.action().is_some() => None,
        Some(assignment) if assignment.by_rules => Some(resolve_by_name(
            config,
            runner_choice::REVIEW,
            agent.as_ref(),
        )),
        _ => Some(resolve_for_agent(config, agent.as_ref())),
    }
}
