//! A runner's input, [`RunnerJob`], and its output, [`LaunchSpec`].

use std::path::{Path, PathBuf};
use std::process::Command;

use futures_util::future::LocalBoxFuture;
use tokio::process::ChildStdin;

use super::{Operator, OutputListener};
use crate::base::id::RequestId;
use crate::base::phrase::{Lang, Phrase};
use crate::config::settings::{CommandLine, RunnerProgram};
use crate::run::project::worktree::Worktree;
use crate::run::sandbox::Sandbox;
use crate::source::TEXT_COPIES_DIR;
use crate::workspace::runner_choice::ResolvedRunner;
use crate::workspace::{Workspace, workspace_command};

/// The work that a runner is asked to do. Every path is absolute.
#[derive(Clone)]
pub struct RunnerJob<'a> {
    pub workspace: &'a Workspace,
    pub runner: &'a ResolvedRunner<'a>,
    pub id: &'a RequestId,
    /// The text of the request, with its context pack.
    pub request: &'a str,
    pub artifacts_dir: PathBuf,
    /// The folder for the runner's own files, which are not artifacts.
    pub scratch_dir: PathBuf,
    /// The folder of the project that the worker changes.
    pub project_dir: Option<&'a Path>,
    /// The task's own checkout, if `project_dir` lies in one.
    pub worktree: Option<&'a Worktree<'a>>,
    /// Other folders that the worker may change.
    pub writable: Vec<PathBuf>,
    /// The request's inputs, and the earlier work that it revises.
    pub inputs: Vec<PathBuf>,
    pub resume_session: Option<&'a str>,
    /// Whether the job only goes on with work that was cut short in that session.
    pub is_continuation: bool,
    pub operator: Option<Operator>,
    /// Whether the request is the whole prompt, and the model must answer it without tools.
    pub is_plain_call: bool,
    /// [`execute`](crate::run::execute::execute) sets this before the runner sees the job.
    pub sandbox: Option<Sandbox>,
    /// The language of the log and the records. The prompt is in the request's own language.
    pub lang: Lang,
}

impl<'a> RunnerJob<'a> {
    /// Returns a job with no project, inputs, session or operator.
    pub fn new(
        workspace: &'a Workspace,
        runner: &'a ResolvedRunner<'a>,
        id: &'a RequestId,
        artifacts_dir: PathBuf,
        scratch_dir: PathBuf,
        lang: Lang,
    ) -> Self {
        Self {
            workspace,
            runner,
            id,
            request: "",
            artifacts_dir,
            scratch_dir,
            project_dir: None,
            worktree: None,
            writable: Vec::new(),
            inputs: Vec::new(),
            resume_session: None,
            is_continuation: false,
            operator: None,
            is_plain_call: false,
            sandbox: None,
            lang,
        }
    }

    /// Returns the folder that an agent's program starts in. The programs let a model write there,
    /// so it is never the workspace itself.
    pub fn working_dir(&self) -> &Path {
        self.project_dir.unwrap_or(&self.artifacts_dir)
    }

    /// Returns the folder with the text of the documents among the inputs. It exists only if there
    /// are any.
    pub fn text_copies_dir(&self) -> PathBuf {
        self.scratch_dir.join(TEXT_COPIES_DIR)
    }

    /// Returns the folders that the worker may write to besides [`Self::working_dir`].
    pub fn extra_writable_dirs(&self) -> Vec<&Path> {
        let mut dirs = Vec::new();
        if self.project_dir.is_some() {
            dirs.push(self.artifacts_dir.as_path());
        }
        dirs.extend(self.writable.iter().map(PathBuf::as_path));
        dirs
    }

    /// Returns the program, or the command that the settings put in its place, with none of
    /// Sophie's arguments.
    pub fn base_command(&self, program: RunnerProgram) -> Command {
        let default_line = CommandLine {
            program: program.name().to_owned(),
            args: Vec::new(),
        };
        self.command_in_working_dir(
            self.runner
                .settings
                .command
                .as_ref()
                .unwrap_or(&default_line),
        )
    }

    pub fn command_in_working_dir(&self, line: &CommandLine) -> Command {
        let mut command = workspace_command(self.workspace, line);
        command
            .current_dir(self.working_dir())
            .env("PWD", self.working_dir());
        command
    }

    /// Whether the settings pass one of these flags themselves, as `--flag` or as `--flag=value`.
    pub fn has_any_flag(&self, flags: &[&str]) -> bool {
        let settings = self.runner.settings;
        let command_args = settings.command.iter().flat_map(|line| &line.args);
        command_args.chain(&settings.args).any(|arg| {
            let flag = arg.split('=').next().unwrap_or_default();
            flags.contains(&flag)
        })
    }

    /// Tells the worker which project it works for, if any.
    pub fn set_project_env(&self, command: &mut Command) {
        let Some(project) = self.runner.project else {
            return;
        };
        command.env("SOPHIE_PROJECT", &*project.id);
        if let Some(entrypoint) = &project.entrypoint {
            command.env("SOPHIE_ENTRYPOINT", entrypoint);
        }
        if let Some(project_dir) = self.project_dir {
            command.env("SOPHIE_PROJECT_DIR", project_dir);
        }
        if let Some(worktree) = self.worktree {
            let port = worktree.record.port.to_string();
            command.env("SOPHIE_PORT", &port).env("PORT", &port);
        }
    }
}

/// Gets the worker's standard input. When it is over, so is the worker's job.
pub type Dialogue = Box<dyn FnOnce(ChildStdin) -> LocalBoxFuture<'static, ()>>;

/// How to start a worker and read its output.
pub struct LaunchSpec {
    pub command: Command,
    /// Everything that the agent is told, however it is delivered.
    pub prompt: String,
    /// `None` if the command has the prompt in an argument or a file.
    pub stdin: Option<String>,
    /// For a program that is spoken to while it runs. It takes the place of `stdin`.
    pub dialogue: Option<Dialogue>,
    pub listener: Box<dyn OutputListener>,
    /// What a person should know about how the worker was started.
    pub notices: Vec<Phrase>,
}

impl LaunchSpec {
    /// Returns a launch that passes the prompt on standard input.
    pub fn new(command: Command, prompt: String, listener: impl OutputListener + 'static) -> Self {
        Self {
            command,
            stdin: Some(prompt.clone()),
            dialogue: None,
            prompt,
            listener: Box::new(listener),
            notices: Vec::new(),
        }
    }
}
