//! Runs one job with its runner. The supervisor, a direct call and a remote worker all come here.
//!
//! A caller describes the job, says where its log goes, and decides what to do with the result.

use std::io;
use std::path::PathBuf;

use super::process::{self, FinishedRun, LogSink, ProcessOptions};
use super::relay::RelaySocket;
use super::runners::{self, RunnerJob};
use super::sandbox::Sandbox;
use super::text_copies::write_text_copies;
use crate::base::commit;
use crate::base::error::{Error, Result};
use crate::base::phrase::{Phrase, say};
use crate::workspace::Workspace;
use crate::workspace::config::Config;

/// What only some callers of [`execute`] need.
#[derive(Default)]
pub struct JobOptions<'a> {
    /// The workspace whose files the sandbox protects, if that is not the one that the job runs in.
    pub home: Option<&'a Workspace>,
    /// More files that a confined worker must not read.
    pub hidden_paths: &'a [PathBuf],
    /// Whether a confined worker may run Sophie's commands through the [relay](super::relay).
    pub has_relay: bool,
    /// Where to save the prompt, if it differs from the request.
    pub prompt_file: Option<PathBuf>,
}

/// Why no worker ran.
pub enum StartError {
    /// The job must not run as it is set up.
    Refused(Phrase),
    SpawnFailed(io::Error),
    /// Sophie itself cannot go on.
    Internal(Error),
}

impl From<Error> for StartError {
    fn from(error: Error) -> Self {
        Self::Internal(error)
    }
}

/// Confines the job, starts its worker and waits for it. No key reaches `log` or the result.
///
/// If the session that the job resumes is gone, the job runs once more in a new session, unless
/// that would repeat work which a person has not asked for again.
pub fn execute(
    config: &Config,
    job: RunnerJob,
    options: &JobOptions,
    process: &ProcessOptions,
    log: &mut LogSink,
) -> Result<FinishedRun, StartError> {
    let mut request = job.request.to_owned();
    if runners::for_kind(job.runner.kind).has_tools() {
        request += &write_text_copies(&job)?;
    }
    let mut job = RunnerJob {
        request: &request,
        ..job
    };
    job.sandbox = build_sandbox(config, &job, options).map_err(StartError::Refused)?;
    let _relay = match &mut job.sandbox {
        Some(sandbox) if options.has_relay => {
            Some(RelaySocket::open(job.workspace, job.id, sandbox)?)
        }
        _ => None,
    };

    let mut run = launch_and_wait(&job, options, process, log)?;
    if run.is_resumed && run.outcome.is_session_gone && run.stop_cause.is_none() {
        if job.is_continuation {
            return Err(StartError::Refused(say!("live.cannot_continue")));
        }
        tracing::info!("the session is gone, so the job starts again in a new one");
        job.resume_session = None;
        run = launch_and_wait(&job, options, process, log)?;
        let notice = say!("log.session_gone").text(job.lang);
        run.outcome.add_notice(&notice);
    }
    Ok(run)
}

/// Returns `None` if the job's runner is not confined.
fn build_sandbox(
    config: &Config,
    job: &RunnerJob,
    options: &JobOptions,
) -> Result<Option<Sandbox>, Phrase> {
    let job_at_home = RunnerJob {
        workspace: options.home.unwrap_or(job.workspace),
        ..job.clone()
    };
    let mut sandbox = Sandbox::for_job(config, &job_at_home)?;
    if let Some(sandbox) = &mut sandbox {
        sandbox.hide_paths(options.hidden_paths);
    }
    Ok(sandbox)
}

fn launch_and_wait(
    job: &RunnerJob,
    options: &JobOptions,
    process: &ProcessOptions,
    log: &mut LogSink,
) -> Result<FinishedRun, StartError> {
    let runner = runners::for_kind(job.runner.kind);
    let mut launch = runner.prepare_launch(job).map_err(StartError::Refused)?;
    job.set_project_env(&mut launch.command);
    launch
        .command
        .env("SOPHIE_DOCUMENT_TEXT", job.text_copies_dir());
    if let Some(prompt_file) = &options.prompt_file
        && launch.prompt != job.request
    {
        commit::replace_without_dir_sync(prompt_file, &launch.prompt)?;
    }

    let mut run = process::run_worker(launch, job.sandbox.as_ref(), process, log)
        .map_err(StartError::SpawnFailed)?;
    run.is_resumed = job.resume_session.is_some();
    Ok(run)
}
