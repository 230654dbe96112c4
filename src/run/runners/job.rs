//! What a runner is asked to do, and what it makes of that.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::OutputListener;
use crate::base::id::{AgentName, RequestId};
use crate::base::phrase::{Lang, Phrase};
use crate::config::settings::{CommandLine, RunnerProgram};
use crate::run::sandbox::Sandbox;
use crate::workspace::runner_choice::ResolvedRunner;
use crate::workspace::{Workspace, workspace_command};

/// Every path is absolute.
#[derive(Clone)]
pub struct RunnerJob<'a> {
    pub workspace: &'a Workspace,
    pub runner: &'a ResolvedRunner<'a>,
    pub id: &'a RequestId,
    pub request: &'a str,
    pub artifacts_dir: PathBuf,
    /// For the runner's own files, which are no artifacts.
    pub scratch_dir: PathBuf,
    /// The project that it works in.
    pub project_dir: Option<&'a Path>,
    /// What else it may change.
    pub writable: Vec<PathBuf>,
    /// Its inputs, and the work that it revises.
    pub inputs: Vec<PathBuf>,
    /// The session to go on with.
    pub resume_session: Option<&'a str>,
    pub sandbox: Option<Sandbox>,
    /// For the log and the records. The prompt is in the request's own language.
    pub lang: Lang,
}

pub struct LaunchSpec {
    pub command: Command,
    /// All that the agent is told.
    pub prompt: String,
    /// Otherwise the command has the prompt in an argument or a file.
    pub stdin: Option<String>,
    pub listener: Box<dyn OutputListener>,
    /// What a person should know about how it was started.
    pub notices: Vec<Phrase>,
    pub sandbox: Option<Sandbox>,
}

impl LaunchSpec {
    /// With the prompt on standard input.
    pub fn new(command: Command, prompt: String, listener: impl OutputListener + 'static) -> Self {
        let (stdin, listener) = (Some(prompt.clone()), Box::new(listener));
        Self {
            command,
            stdin,
            prompt,
            listener,
            notices: Vec::new(),
            sandbox: None,
        }
    }

    /// Sets the variables that every worker gets.
    pub fn set_worker_env(
        &mut self,
        id: &RequestId,
        agent: Option<&AgentName>,
        [request, response, artifacts]: [&Path; 3],
    ) {
        self.command
            .env("SOPHIE_REQUEST_ID", &**id)
            .env("SOPHIE_AGENT", agent.map_or("", |agent| agent));
        self.command
            .env("SOPHIE_REQUEST", request)
            .env("SOPHIE_RESPONSE", response)
            .env("SOPHIE_ARTIFACTS", artifacts);
    }
}

impl RunnerJob<'_> {
    /// The programs let a model write where it starts, so that is never the workspace itself.
    pub fn working_dir(&self) -> &Path {
        self.project_dir.unwrap_or(&self.artifacts_dir)
    }

    /// The folders that it may write to besides [`Self::working_dir`].
    pub fn extra_writable_dirs(&self) -> impl Iterator<Item = &Path> {
        self.project_dir
            .map(|_| &self.artifacts_dir)
            .into_iter()
            .chain(&self.writable)
            .map(PathBuf::as_path)
    }

    /// The program, or the command that stands in for it, without any arguments of Sophie's.
    pub fn base_command(&self, program: RunnerProgram) -> Command {
        let plain = CommandLine {
            program: program.name().to_owned(),
            args: Vec::new(),
        };
        let mut command = workspace_command(
            self.workspace,
            self.runner.settings.command.as_ref().unwrap_or(&plain),
        );
        command
            .current_dir(self.working_dir())
            .env("PWD", self.working_dir());
        command
    }

    /// Whether the settings pass one of these flags themselves.
    pub fn has_any_flag(&self, flags: &[&str]) -> bool {
        let settings = self.runner.settings;
        let mut args = settings
            .command
            .iter()
            .flat_map(|line| &line.args)
            .chain(&settings.args);
        args.any(|arg| {
            arg.split('=')
                .next()
                .is_some_and(|flag| flags.contains(&flag))
        })
    }
}
