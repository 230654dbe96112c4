//! One call to an agent or a script outside the queue, to try it out, to score it or to have it
//! judge claims.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::execute::{JobOptions, StartError, execute};
use super::process::{self, FinishedRun, ProcessOptions, WorkerEnv};
use super::project::find_project;
use super::runners::{LaunchSpec, PlainListener, RunOutcome, RunnerJob};
use crate::base::id::RequestId;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::Vocabulary;
use crate::base::{commit, read};
use crate::config::usage::Usage;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::queue::state::FailureCause;
use crate::risk::{Masking, Redactor};
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::runner_choice::ResolvedRunner;

const MAX_DETAIL_CHARS: usize = 300;
/// How much of the end of a script's output is kept to explain a failure.
const SCRIPT_TAIL_BYTES: usize = 300;
/// The exit code that shells give a program that Ctrl+C has ended.
const INTERRUPTED: i32 = 130;

pub struct DirectCall<'a> {
    pub runner: &'a ResolvedRunner<'a>,
    pub request: &'a str,
    pub inputs: Vec<PathBuf>,
    /// The folder for the call's request, its log and its `artifacts/`.
    pub dir: &'a Path,
    pub timeout: Duration,
}

/// A prompt that a runner is to answer as it stands.
pub struct PlainCall<'a> {
    pub runner: &'a ResolvedRunner<'a>,
    pub prompt: &'a str,
    pub timeout: Duration,
    /// The call is stopped once this file exists.
    pub cancel_flag: Option<PathBuf>,
}

/// How the two kinds of call differ.
#[derive(Default)]
struct CallMode {
    is_plain: bool,
    cancel_flag: Option<PathBuf>,
}

/// Returns the agent's answer, or why there is none.
pub fn call_agent(
    workspace: &Workspace,
    config: &Config,
    call: DirectCall,
    lang: Lang,
) -> Result<RunOutcome, Phrase> {
    let run = run_call(workspace, config, call, CallMode::default(), lang)?;
    require_answer(run, lang)
}

/// Returns the runner's reply, or why there is none. Either way, `usage` gets what the call used.
pub fn ask_without_tools(
    workspace: &Workspace,
    config: &Config,
    call: PlainCall,
    usage: &mut Usage,
    lang: Lang,
) -> Result<String, Phrase> {
    let dir = tempfile::tempdir().map_err(Phrase::verbatim)?;
    let runner = call.runner;
    let prompt = config.redactor().redact(call.prompt, Masking::PrivateData);
    let direct_call = DirectCall {
        runner,
        request: &prompt,
        inputs: Vec::new(),
        dir: dir.path(),
        timeout: call.timeout,
    };
    let mode = CallMode {
        is_plain: true,
        cancel_flag: call.cancel_flag,
    };
    let run = run_call(workspace, config, direct_call, mode, lang)?;
    let reply = String::from_utf8_lossy(&run.outcome.answer).into_owned();

    *usage = run.outcome.usage;
    // A script may state its cost above its reply, as it does in a response.
    if !runner.is_metered() {
        let header = DocumentHeader::parse(&reply);
        *usage = Usage::from_fields(|key| header.text(HeaderKey::from_name(key)?))
            .with_estimated_cost(runner.settings.price);
    }
    let outcome = require_answer(run, lang).map_err(|why| match last_logged_line(dir.path()) {
        // Only a script's own output can say why it has failed.
        Some(line) if !runner.is_metered() => say!("common.because", what = why, why = line),
        _ => why,
    })?;
    if outcome.has_used_tools {
        return Err(say!("judge.used_tools"));
    }
    Ok(reply)
}

fn last_logged_line(dir: &Path) -> Option<String> {
    let log = read::read_text(&CallFiles::new(dir).log).ok()??;
    Some(truncate_chars(log.trim().lines().last()?, MAX_DETAIL_CHARS))
}

fn run_call(
    workspace: &Workspace,
    config: &Config,
    call: DirectCall,
    mode: CallMode,
    lang: Lang,
) -> Result<FinishedRun, Phrase> {
    let files = CallFiles::new(call.dir);
    let mut log = files.create(call.request).map_err(Phrase::verbatim)?;
    let id = RequestId::new("trial")?;
    let project = find_project(workspace, config, call.runner)?;
    let artifacts_dir = files.artifacts_dir.clone();
    let job = RunnerJob {
        request: call.request,
        project_dir: project.as_ref().map(|project| project.folder.as_path()),
        inputs: call.inputs,
        is_plain_call: mode.is_plain,
        ..RunnerJob::new(
            workspace,
            call.runner,
            &id,
            artifacts_dir,
            call.dir.to_owned(),
            lang,
        )
    };

    let secrets = config.redactor();
    let process = ProcessOptions {
        env: files.worker_env(&job).into_variables(),
        cancel_flag: mode.cancel_flag,
        lang,
        ..process_options(call.timeout, &secrets)
    };
    let mut write_log = |bytes: &[u8]| log.write_all(bytes);
    let mut run = execute(
        config,
        job,
        &JobOptions::default(),
        &process,
        &mut write_log,
    )
    .map_err(start_failure_phrase)?;
    exit_if_interrupted(&run);

    if let Ok(Some(response)) = read::read_text(&files.response) {
        run.outcome.answer = secrets.redact(&response, Masking::OwnKeys).into();
    }
    run.outcome
        .write_files(&files.artifacts_dir)
        .map_err(Phrase::verbatim)?;
    run.outcome.usage = run.outcome.standalone_usage(call.runner.settings.price);
    Ok(run)
}

/// Returns what the script printed, or else how it failed and its last line.
pub fn run_script(
    command: Command,
    input: &str,
    timeout: Duration,
    config: &Config,
) -> Result<String, Phrase> {
    let launch = LaunchSpec::new(command, input.to_owned(), PlainListener::default());
    let secrets = config.redactor();
    let mut tail = Vec::new();
    let mut keep_tail = |bytes: &[u8]| {
        tail.extend_from_slice(bytes);
        tail.drain(..tail.len().saturating_sub(SCRIPT_TAIL_BYTES));
        Ok(())
    };
    let options = process_options(timeout, &secrets);
    let run =
        process::run_worker(launch, None, &options, &mut keep_tail).map_err(Phrase::verbatim)?;
    exit_if_interrupted(&run);
    if run.stop_cause.is_none() && run.outcome.is_complete {
        return Ok(String::from_utf8_lossy(&run.outcome.answer).into_owned());
    }

    let mut reasons = Vec::new();
    if let Some(cause) = run.stop_cause {
        reasons.push(cause.label());
    } else if let Some(exit) = run.exit.phrase() {
        reasons.push(exit);
    }
    if let Some(last_line) = String::from_utf8_lossy(&tail).trim().lines().last() {
        reasons.push(Phrase::verbatim(last_line));
    }
    Err(Phrase::list(reasons))
}

/// The paths in the folder of one call.
struct CallFiles {
    artifacts_dir: PathBuf,
    request: PathBuf,
    response: PathBuf,
    log: PathBuf,
}

impl CallFiles {
    fn new(dir: &Path) -> Self {
        Self {
            artifacts_dir: dir.join("artifacts"),
            request: dir.join("request.md"),
            response: dir.join("response.md"),
            log: dir.join("output.log"),
        }
    }

    /// Writes the request, and returns the open log.
    fn create(&self, request: &str) -> io::Result<File> {
        commit::ensure_scratch_dir(&self.artifacts_dir)?;
        fs::write(&self.request, request)?;
        File::create(&self.log)
    }

    fn worker_env<'a>(&self, job: &RunnerJob<'a>) -> WorkerEnv<'a> {
        WorkerEnv {
            id: job.id,
            agent: job.runner.agent.as_ref(),
            task: None,
            request_file: self.request.clone(),
            response_file: self.response.clone(),
            artifacts_dir: self.artifacts_dir.clone(),
        }
    }
}

fn process_options(timeout: Duration, secrets: &Redactor) -> ProcessOptions<'_> {
    ProcessOptions {
        env: Vec::new(),
        timeout,
        cancel_flag: None,
        watch: None,
        orphan_mark: None,
        secrets,
        lang: Lang::default(),
    }
}

/// Ctrl+C is caught during a run only so that the worker can be ended first.
fn exit_if_interrupted(run: &FinishedRun) {
    if run.stop_cause == Some(FailureCause::Lost) {
        std::process::exit(INTERRUPTED);
    }
}

/// Returns the outcome if it holds a whole answer, and otherwise says why it does not.
fn require_answer(run: FinishedRun, lang: Lang) -> Result<RunOutcome, Phrase> {
    let outcome = run.outcome;
    let failure = if let Some(cause) = run.stop_cause {
        failure_phrase(cause, "")
    } else if let Some(failure) = &outcome.failure {
        failure_phrase(failure.cause, &failure.message)
    } else if outcome.is_complete && !outcome.answer.trim_ascii().is_empty() {
        return Ok(outcome);
    } else {
        let exit = run.exit.phrase().map(|exit| exit.text(lang));
        failure_phrase(FailureCause::NoAnswer, &exit.unwrap_or_default())
    };
    match run.sandbox_denial {
        Some(denial) => Err(say!("common.because", what = failure, why = denial.message)),
        None => Err(failure),
    }
}

fn start_failure_phrase(error: StartError) -> Phrase {
    match error {
        StartError::Refused(refusal) => refusal,
        StartError::SpawnFailed(error) => {
            failure_phrase(FailureCause::NotStarted, &error.to_string())
        }
        StartError::Internal(error) => error.cause,
    }
}

fn failure_phrase(cause: FailureCause, detail: &str) -> Phrase {
    if detail.is_empty() {
        return say!("doctor.silent", why = cause.label());
    }
    let detail = truncate_chars(detail, MAX_DETAIL_CHARS);
    let reason = say!("common.because", what = cause.label(), why = detail);
    say!("doctor.silent", why = reason)
}
