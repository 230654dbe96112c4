//! Runners that read the request on standard input and print the answer on standard output.

use std::process::Command;

use super::listener::append_capped;
use super::{
    LaunchSpec, OutputListener, OutputStream, RunOutcome, Runner, RunnerFailure, RunnerJob,
    self_command_in_workspace,
};
use crate::base::phrase::Phrase;
use crate::config::settings::CommandLine;
use crate::queue::state::{FailureCause, WorkerExit};
use crate::workspace::runner_choice::EXTRACT;
use crate::workspace::workspace_command;

/// The exit code by which a command says that it has done nothing and may be tried again.
const EX_TEMPFAIL: i32 = 75;

/// A command from the settings.
pub struct CommandRunner<'a> {
    pub line: &'a CommandLine,
}

impl Runner for CommandRunner<'_> {
    fn prepare_launch(&self, job: &RunnerJob) -> Result<LaunchSpec, Phrase> {
        let command = workspace_command(job.workspace, self.line);
        Ok(plain_launch(job, command))
    }
}

/// Sophie's own `extract` command, which quotes the inputs without a model.
pub struct ExtractRunner;

impl Runner for ExtractRunner {
    fn prepare_launch(&self, job: &RunnerJob) -> Result<LaunchSpec, Phrase> {
        let command =
            self_command_in_workspace(job.workspace, EXTRACT).map_err(Phrase::verbatim)?;
        Ok(plain_launch(job, command))
    }

    fn has_tools(&self) -> bool {
        false
    }
}

fn plain_launch(job: &RunnerJob, mut command: Command) -> LaunchSpec {
    command.args(&job.runner.settings.args);
    let listener = PlainListener {
        stdout: Vec::new(),
        may_ask_for_retry: true,
    };
    LaunchSpec::new(command, job.request.to_owned(), listener)
}

/// Logs all output as it is, and takes standard output as the answer.
#[derive(Default)]
pub struct PlainListener {
    stdout: Vec<u8>,
    /// Whether [`EX_TEMPFAIL`] leads to a retry. It never does for an action.
    may_ask_for_retry: bool,
}

impl OutputListener for PlainListener {
    fn on_output(&mut self, stream: OutputStream, bytes: &[u8]) -> Vec<u8> {
        if stream == OutputStream::Stdout {
            append_capped(&mut self.stdout, bytes);
        }
        bytes.to_vec()
    }

    fn into_outcome(self: Box<Self>, exit: WorkerExit, _: Option<FailureCause>) -> RunOutcome {
        let mut outcome = RunOutcome {
            answer: self.stdout,
            is_complete: exit.exit_code == Some(0),
            ..RunOutcome::default()
        };
        if self.may_ask_for_retry && exit.exit_code == Some(EX_TEMPFAIL) {
            outcome.failure = Some(RunnerFailure::new(FailureCause::Unavailable, ""));
        }
        outcome
    }
}
