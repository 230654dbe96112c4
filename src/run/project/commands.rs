//! Runs a project's `setup` or `check`. Both run code that an agent may have written, so they get
//! the sandbox, the time limit and the masking of secrets that its worker has.

use std::env;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use super::worktree::Worktree;
use crate::base::ansi::AnsiFilter;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::id::RequestId;
use crate::base::phrase::Lang;
use crate::config::settings::CommandLine;
use crate::document::project_work::CheckRun;
use crate::queue::state::FailureCause;
use crate::run::process::{self, LogSink, ProcessOptions};
use crate::run::runners::{LaunchSpec, PlainListener, RunnerJob};
use crate::run::sandbox::Sandbox;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::runner_choice::ResolvedRunner;

/// How much of the end of a command's output is kept. The attempt's log has more.
const MAX_OUTPUT_BYTES: usize = 64 << 10;
/// A shell's exit status for a program that it cannot find.
const NOT_FOUND: i32 = 127;

pub struct ProjectCommands<'a> {
    pub workspace: &'a Workspace,
    pub config: &'a Config,
    pub runner: &'a ResolvedRunner<'a>,
    /// The attempt whose cancel flag stops a command.
    pub attempt: &'a RequestId,
    pub project_dir: &'a Path,
    pub worktree: Option<&'a Worktree<'a>>,
    pub lang: Lang,
}

pub struct CommandResult {
    pub run: CheckRun,
    /// The end of what it printed, without colours.
    pub output: String,
    /// Why Sophie stopped it, if it did.
    pub stop_cause: Option<FailureCause>,
}

impl ProjectCommands<'_> {
    pub fn run(&self, line: &CommandLine, log: &mut LogSink) -> Result<CommandResult> {
        // The command gets folders of its own, so that it cannot touch what the worker handed in.
        let scratch = tempfile::tempdir().at(&env::temp_dir())?;
        let dir = scratch.path().to_owned();
        let job = RunnerJob {
            project_dir: Some(self.project_dir),
            worktree: self.worktree,
            ..RunnerJob::new(
                self.workspace,
                self.runner,
                self.attempt,
                dir.clone(),
                dir,
                self.lang,
            )
        };
        let sandbox = Sandbox::for_job(self.config, &job).map_err(Error::refused)?;
        let mut command = self.command(line);
        job.set_project_env(&mut command);

        let workspace = self.workspace;
        let secrets = self.config.redactor();
        let options = ProcessOptions {
            env: Vec::new(),
            timeout: self.runner.timeout,
            cancel_flag: Some(workspace.abs(workspace.cancel_flag_file(self.attempt))),
            watch: None,
            orphan_mark: Some(workspace.abs(workspace.artifacts_dir(self.attempt))),
            secrets: &secrets,
            lang: self.lang,
        };
        let _ = log(format!("\n$ {line}\n").as_bytes());
        let mut output = Vec::new();
        let mut keep_and_log = |bytes: &[u8]| {
            output.extend_from_slice(bytes);
            output.drain(..output.len().saturating_sub(MAX_OUTPUT_BYTES));
            log(bytes)
        };
        let launch = LaunchSpec::new(command, String::new(), PlainListener::default());
        let outcome = process::run_worker(launch, sandbox.as_ref(), &options, &mut keep_and_log);

        let (exit_code, stop_cause) = match outcome {
            Ok(run) if run.stop_cause.is_some() => (None, run.stop_cause),
            Ok(run) => (Some(run.exit.nonzero_status().unwrap_or(0)), None),
            Err(error) => {
                let _ = keep_and_log(format!("{error}\n").as_bytes());
                (Some(NOT_FOUND), None)
            }
        };
        Ok(CommandResult {
            run: CheckRun {
                command: line.to_string(),
                exit_code,
            },
            output: plain_text(&output),
            stop_cause,
        })
    }

    /// A program with a relative path is the project's own if the project has it.
    fn command(&self, line: &CommandLine) -> Command {
        let in_project = self.project_dir.join(&line.program);
        let mut command = if !line.program.contains('/') {
            Command::new(&line.program)
        } else if in_project.exists() {
            Command::new(in_project)
        } else {
            Command::new(self.workspace.abs(&line.program))
        };
        command
            .args(&line.args)
            .current_dir(self.project_dir)
            .env("PWD", self.project_dir)
            // npm would end the output, which is what is shown, with news of itself.
            .env("NO_UPDATE_NOTIFIER", "1")
            .env("npm_config_update_notifier", "false")
            .env("SOPHIE_WORKSPACE", self.workspace.root());
        command
    }
}

fn plain_text(output: &[u8]) -> String {
    let mut filter = AnsiFilter::new(Vec::new(), false);
    let text = filter.write_all(output).and_then(|()| filter.finish());
    String::from_utf8_lossy(&text.unwrap_or_default()).into_owned()
}
