//! One call to an agent or a script outside the queue, to try it out or to score it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::runners::{self, LaunchSpec, PlainListener, RunOutcome, RunnerJob};
use super::sandbox::Sandbox;
use super::secrets::SecretRedactor;
use super::{process, workdir};
use crate::base::id::RequestId;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::Vocabulary;
use crate::base::{commit, read};
use crate::config::settings::Settings;
use crate::queue::state::FailureCause;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::runner_choice::ResolvedRunner;

pub struct DirectCall<'a> {
    pub runner: &'a ResolvedRunner<'a>,
    pub request: &'a str,
    /// Its inputs.
    pub inputs: Vec<PathBuf>,
    /// For its request, its log and its `artifacts/`.
    pub dir: &'a Path,
    pub timeout: Duration,
}

/// Returns what the agent has answered, or why it has not.
pub fn call_agent(
    workspace: &Workspace,
    config: &Config,
    call: DirectCall,
    lang: Lang,
) -> Result<RunOutcome, Phrase> {
    let DirectCall {
        runner: served,
        request,
        inputs: given,
        dir,
        timeout: limit,
    } = call;
    let [artifacts, request_file, response] =
        ["artifacts", "request.md", "response.md"].map(|name| dir.join(name));
    let prepared = commit::ensure_scratch_dir(&artifacts)
        .and_then(|()| fs::write(&request_file, request))
        .and_then(|()| fs::File::create(dir.join("output.log")));
    let (mut log, id, folder) = (
        prepared.map_err(Phrase::verbatim)?,
        RequestId::new("trial")?,
        workdir::in_place_folder(workspace, served)?,
    );
    let mut job = RunnerJob {
        workspace,
        runner: served,
        id: &id,
        request,
        artifacts_dir: artifacts,
        scratch_dir: dir.to_owned(),
        project_dir: folder.as_deref(),
        writable: Vec::new(),
        inputs: given,
        resume_session: None,
        sandbox: None,
        lang,
    };
    job.sandbox = Sandbox::for_job(config, &job)?;
    let mut launch = runners::prepare_launch(&job)?;
    launch.set_worker_env(
        &id,
        served.agent.as_ref(),
        [&request_file, &response, &job.artifacts_dir],
    );
    let failed = |cause: FailureCause, said: &str| match said {
        "" => say!("doctor.silent", why = cause.label()),
        said => {
            say!(
                "doctor.silent",
                why = say!(
                    "common.because",
                    what = cause.label(),
                    why = truncate_chars(said, 300)
                )
            )
        }
    };
    let secrets = SecretRedactor::from_settings(&config.settings);
    let run = run_or_exit_on_interrupt(launch, limit, &secrets, &mut |bytes| {
        drop(log.write_all(bytes))
    });
    let process::FinishedRun {
        exit,
        stop_cause: stopped,
        mut outcome,
        sandbox_denial: denial,
    } = run.map_err(|error| failed(FailureCause::NotStarted, &error.to_string()))?;
    if let Ok(Some(written)) = read::read_text(&response) {
        outcome.answer = secrets.redact(&written).into();
    }
    outcome
        .files
        .iter()
        .try_for_each(|(name, text)| fs::write(job.artifacts_dir.join(name), text))
        .map_err(Phrase::verbatim)?;
    outcome.usage = outcome
        .usage
        .or(outcome.session_usage)
        .with_estimated_cost(served.settings.price);
    let failure = match (stopped, &outcome.failure) {
        (Some(cause), _) => failed(cause, ""),
        (_, Some(trouble)) => failed(trouble.cause, &trouble.message),
        _ if outcome.is_complete && !outcome.answer.trim_ascii().is_empty() => return Ok(outcome),
        _ => failed(
            FailureCause::NoAnswer,
            &exit
                .phrase()
                .map(|exit| exit.text(lang))
                .unwrap_or_default(),
        ),
    };
    match denial {
        Some(denial) => Err(say!("common.because", what = failure, why = denial.message)),
        None => Err(failure),
    }
}

/// Returns what the script has printed, or its last words if it has failed.
pub fn run_script(
    command: Command,
    input: &str,
    limit: Duration,
    settings: &Settings,
) -> Result<String, Phrase> {
    let mut log = Vec::new();
    let ran = run_or_exit_on_interrupt(
        LaunchSpec::new(command, input.to_owned(), PlainListener::default()),
        limit,
        &SecretRedactor::from_settings(settings),
        &mut |bytes| {
            log.extend(bytes);
            log.drain(..log.len().saturating_sub(300));
        },
    );
    let process::FinishedRun {
        exit,
        stop_cause: stopped,
        outcome,
        ..
    } = ran.map_err(Phrase::verbatim)?;
    let last = String::from_utf8_lossy(&log)
        .trim()
        .lines()
        .last()
        .map(Phrase::verbatim);
    match stopped {
        None if outcome.is_complete => Ok(String::from_utf8_lossy(&outcome.answer).into_owned()),
        _ => Err(Phrase::list(
            stopped
                .map(FailureCause::label)
                .or(exit.phrase())
                .into_iter()
                .chain(last),
        )),
    }
}

fn run_or_exit_on_interrupt(
    launch: LaunchSpec,
    limit: Duration,
    secrets: &SecretRedactor,
    log: &mut dyn FnMut(&[u8]),
) -> io::Result<process::FinishedRun> {
    let ran = process::run_worker(launch, limit, Path::new(""), secrets, Lang::default(), log)?;
    // Ctrl+C was caught only so that the child could be ended first.
    if ran.stop_cause == Some(FailureCause::Lost) {
        std::process::exit(130)
    } else {
        Ok(ran)
    }
}
