//! What a runner is asked to do, and what it makes of that.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Listener, Served, in_workspace};
use crate::dispatch::sandbox::Sandbox;
use crate::model::id::{AgentName, RequestId};
use crate::model::phrase::{Lang, Phrase};
use crate::model::settings::{CommandLine, Program};
use crate::store::Workspace;

/// Every path is absolute.
#[derive(Clone)]
pub struct Job<'a> {
    pub workspace: &'a Workspace,
    pub served: &'a Served<'a>,
    pub id: &'a RequestId,
    pub request: &'a str,
    pub artifacts: PathBuf,
    /// For the runner's own files, which are no artifacts.
    pub scratch: PathBuf,
    /// The project that it works in.
    pub folder: Option<&'a Path>,
    /// What else it may change.
    pub writable: Vec<PathBuf>,
    /// Its inputs, and the work that it revises.
    pub given: Vec<PathBuf>,
    /// The session to go on with.
    pub resume: Option<&'a str>,
    pub sandbox: Option<Sandbox>,
    /// For the log and the records. The prompt is in the request's own language.
    pub lang: Lang,
}

pub struct Launch {
    pub command: Command,
    /// All that the agent is told.
    pub prompt: String,
    /// Otherwise the command has the prompt in an argument or a file.
    pub stdin: Option<String>,
    pub listener: Box<dyn Listener>,
    /// What a person should know about how it was started.
    pub notices: Vec<Phrase>,
    pub sandbox: Option<Sandbox>,
}

impl Launch {
    /// With the prompt on standard input.
    pub fn new(command: Command, prompt: String, listener: impl Listener + 'static) -> Self {
        let (stdin, listener) = (Some(prompt.clone()), Box::new(listener));
        Self { command, stdin, prompt, listener, notices: Vec::new(), sandbox: None }
    }

    /// Sets the variables that every worker gets.
    pub fn tell(&mut self, id: &RequestId, agent: Option<&AgentName>, [request, response, artifacts]: [&Path; 3]) {
        self.command.env("SOPHIE_REQUEST_ID", &**id).env("SOPHIE_AGENT", agent.map_or("", |agent| agent));
        self.command.env("SOPHIE_REQUEST", request).env("SOPHIE_RESPONSE", response).env("SOPHIE_ARTIFACTS", artifacts);
    }
}

impl Job<'_> {
    /// The programs let a model write where it starts, so that is never the workspace itself.
    pub fn dir(&self) -> &Path {
        self.folder.unwrap_or(&self.artifacts)
    }

    /// The folders that it may write to besides [`Self::dir`].
    pub fn also_writable(&self) -> impl Iterator<Item = &Path> {
        self.folder.map(|_| &self.artifacts).into_iter().chain(&self.writable).map(PathBuf::as_path)
    }

    /// The program, or the command that stands in for it, without any arguments of Sophie's.
    pub fn program(&self, program: Program) -> Command {
        let plain = CommandLine { program: program.name().to_owned(), args: Vec::new() };
        let mut command = in_workspace(self.workspace, self.served.settings.command.as_ref().unwrap_or(&plain));
        command.current_dir(self.dir()).env("PWD", self.dir());
        command
    }

    /// Whether the settings pass one of these flags themselves.
    pub fn sets(&self, flags: &[&str]) -> bool {
        let settings = self.served.settings;
        let mut args = settings.command.iter().flat_map(|line| &line.args).chain(&settings.args);
        args.any(|arg| arg.split('=').next().is_some_and(|flag| flags.contains(&flag)))
    }
}
