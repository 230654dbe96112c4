//! A command runner: the request on standard input, and the answer on standard output.

use std::process::Command;

use super::listener::append_capped;
use super::{LaunchSpec, OutputListener, OutputStream, RunOutcome, RunnerFailure, RunnerJob};
use crate::queue::state::{FailureCause, WorkerExit};

/// `EX_TEMPFAIL`, by which a command says that it has done nothing and may be tried again.
const TRY_AGAIN: i32 = 75;

pub fn prepare_launch(job: &RunnerJob, mut command: Command) -> LaunchSpec {
    command.args(&job.runner.settings.args);
    LaunchSpec::new(
        command,
        job.request.to_owned(),
        PlainListener {
            may_retry: true,
            ..PlainListener::default()
        },
    )
}

/// Logs everything as it is.
#[derive(Default)]
pub struct PlainListener {
    stdout: Vec<u8>,
    may_retry: bool,
}

impl OutputListener for PlainListener {
    fn hear(&mut self, stream: OutputStream, bytes: &[u8]) -> Vec<u8> {
        if stream == OutputStream::Stdout {
            append_capped(&mut self.stdout, bytes);
        }
        bytes.to_vec()
    }

    fn outcome(self: Box<Self>, exit: WorkerExit, _: Option<FailureCause>) -> RunOutcome {
        let passing = self.may_retry && exit.exit_code == Some(TRY_AGAIN);
        RunOutcome {
            answer: self.stdout,
            is_complete: exit.exit_code == Some(0),
            failure: passing.then(|| RunnerFailure::new(FailureCause::Unavailable, "")),
            ..RunOutcome::default()
        }
    }
}
