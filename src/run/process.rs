//! Runs one worker process to its end: feeds it, logs it, and stops it when it must stop.

use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdin};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout, timeout_at};

use super::log_redaction::StreamRedactor;
use super::runners::{Dialogue, LaunchSpec, OutputListener, OutputStream, RunOutcome};
use super::sandbox::{PermissionErrorScanner, Sandbox, SandboxDenial};
use super::watch::RunWatch;
use crate::base::id::{AgentName, RequestId, TaskId};
use crate::base::phrase::Lang;
use crate::base::process_tree;
use crate::queue::spending::BudgetOverrun;
use crate::queue::state::{FailureCause, WorkerExit};
use crate::risk::{Masking, Redactor};

/// A shell's exit code for a file that it cannot run. Its message then says "Permission denied",
/// which must not be taken for a write that the sandbox denied.
const NOT_EXECUTABLE: i32 = 126;
/// How often the cancel flag and the worker's progress are checked.
pub const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How long the pipes are read after the worker has ended. They close at once, unless a process
/// outside the worker's tree holds them.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a worker has to exit by itself, once it has been asked to or its dialogue is over.
const EXIT_GRACE: Duration = Duration::from_secs(3);
const READ_BUFFER_BYTES: usize = 32 << 10;

/// Takes each piece of a worker's log.
pub type LogSink<'a> = dyn FnMut(&[u8]) -> io::Result<()> + 'a;

pub struct ProcessOptions<'a> {
    /// Variables to add to the worker's environment, usually from a [`WorkerEnv`].
    pub env: Vec<(&'static str, OsString)>,
    /// The time in which the worker waits for a person does not count.
    pub timeout: Duration,
    /// The worker is stopped once this file exists.
    pub cancel_flag: Option<PathBuf>,
    /// The artifacts folder to mark the worker's processes with, so that
    /// [`process_tree::kill_orphaned_workers`] finds them if this process is killed.
    pub orphan_mark: Option<PathBuf>,
    /// Only an attempt of the queue is watched.
    pub watch: Option<&'a RunWatch<'a>>,
    pub secrets: &'a Redactor,
    /// The language of notices, and of the explanation of a sandbox denial.
    pub lang: Lang,
}

/// What every worker learns from its environment. The paths are absolute.
pub struct WorkerEnv<'a> {
    pub id: &'a RequestId,
    pub agent: Option<&'a AgentName>,
    pub task: Option<&'a TaskId>,
    pub request_file: PathBuf,
    pub response_file: PathBuf,
    pub artifacts_dir: PathBuf,
}

impl WorkerEnv<'_> {
    pub fn into_variables(self) -> Vec<(&'static str, OsString)> {
        let agent: &str = self.agent.map_or("", |agent| agent);
        let mut variables = vec![
            ("SOPHIE_REQUEST_ID", self.id.to_string().into()),
            ("SOPHIE_AGENT", agent.into()),
            ("SOPHIE_REQUEST", self.request_file.into()),
            ("SOPHIE_RESPONSE", self.response_file.into()),
            ("SOPHIE_ARTIFACTS", self.artifacts_dir.into()),
        ];
        if let Some(task) = self.task {
            variables.push(("SOPHIE_TASK_ID", task.to_string().into()));
        }
        variables
    }
}

#[derive(Default)]
pub struct FinishedRun {
    pub exit: WorkerExit,
    /// Why Sophie stopped the worker, if it did.
    pub stop_cause: Option<FailureCause>,
    pub outcome: RunOutcome,
    pub sandbox_denial: Option<SandboxDenial>,
    /// Whether the worker was started in an earlier session.
    pub is_resumed: bool,
    /// The budget for which Sophie stopped the worker.
    pub overrun: Option<BudgetOverrun>,
}

/// Runs the worker and waits for it. An error means that it could not be started or waited for.
///
/// No private data reaches `log`, and none of Sophie's own keys the result.
pub fn run_worker(
    launch: LaunchSpec,
    sandbox: Option<&Sandbox>,
    options: &ProcessOptions,
    log: &mut LogSink,
) -> io::Result<FinishedRun> {
    let mut command = launch.command;
    command.envs(options.env.iter().cloned());
    let program = command.get_program().to_owned();
    let working_dir = command.get_current_dir().map(Path::to_owned);
    if let Some(artifacts_dir) = &options.orphan_mark {
        process_tree::mark_workers(artifacts_dir);
    }
    if let Some(sandbox) = sandbox {
        command = sandbox
            .wrap_command(&command)
            .map_err(|error| start_error(&program, &error))?;
    }

    let mut log = ignore_log_errors(log);
    let recorder = RefCell::new(OutputRecorder {
        listener: launch.listener,
        log: &mut log,
        stdout: StreamRedactor::new(options.secrets),
        stderr: StreamRedactor::new(options.secrets),
        progress: StreamRedactor::new(options.secrets),
        scanner: sandbox.map(|_| PermissionErrorScanner::default()),
    });
    let input = (launch.stdin, launch.dialogue);
    let running = spawn_and_wait(command, &program, input, options, &recorder);
    let (exit, mut stop_cause) = new_runtime()?.block_on(running)?;

    let mut recorder = recorder.into_inner();
    recorder.finish_log();
    report_activity(&*recorder.listener, options);
    let mut outcome = recorder.listener.into_outcome(exit, stop_cause);
    // An answer that was finished all the same has been paid for.
    if outcome.is_complete && stop_cause == Some(FailureCause::Budget) {
        stop_cause = None;
    }
    outcome.mask_own_keys(options.secrets);
    for notice in &launch.notices {
        outcome.add_notice(&notice.text(options.lang));
    }

    let sandbox_denial = match (sandbox, recorder.scanner) {
        (Some(sandbox), Some(scanner)) if exit.exit_code != Some(NOT_EXECUTABLE) => {
            let working_dir = working_dir.unwrap_or_default();
            explain_denial(sandbox, scanner, &outcome, &working_dir, options)
        }
        _ => None,
    };
    Ok(FinishedRun {
        exit,
        stop_cause,
        outcome,
        sandbox_denial,
        is_resumed: false,
        overrun: None,
    })
}

/// Returns a runtime that runs everything on the calling thread.
pub fn new_runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
}

fn start_error(program: &OsStr, error: &io::Error) -> io::Error {
    tracing::warn!(?program, %error, "the worker could not be started");
    io::Error::new(error.kind(), format!("{}: {error}", program.display()))
}

/// A log that cannot be written, as on a full disk, is no reason to end the work.
fn ignore_log_errors(log: &mut LogSink) -> impl FnMut(&[u8]) {
    let mut has_warned = false;
    move |bytes| {
        if let Err(error) = log(bytes)
            && !has_warned
        {
            tracing::warn!(%error, "the worker's log cannot be written");
            has_warned = true;
        }
    }
}

/// Passes a worker's output to everything that reads it.
struct OutputRecorder<'a> {
    listener: Box<dyn OutputListener>,
    log: &'a mut dyn FnMut(&[u8]),
    /// Each stream is masked by itself, so that another's output cannot split a secret in two.
    stdout: StreamRedactor<'a>,
    stderr: StreamRedactor<'a>,
    progress: StreamRedactor<'a>,
    /// Only a confined worker's output is scanned for permission errors.
    scanner: Option<PermissionErrorScanner>,
}

impl OutputRecorder<'_> {
    fn poll_progress(&mut self) {
        let progress = self.listener.poll_progress();
        if let Some(scanner) = &mut self.scanner {
            scanner.scan_log(&progress);
        }
        let redacted = self.progress.push(progress.as_bytes());
        self.write_log(&redacted);
    }

    fn record(&mut self, stream: OutputStream, bytes: &[u8]) {
        self.poll_progress();
        if let Some(scanner) = &mut self.scanner {
            scanner.scan_output(stream, bytes);
        }
        let shown = self.listener.on_output(stream, bytes);
        let redacted = match stream {
            OutputStream::Stdout => self.stdout.push(&shown),
            OutputStream::Stderr => self.stderr.push(&shown),
        };
        self.write_log(&redacted);
    }

    fn finish_log(&mut self) {
        self.poll_progress();
        let closing = self.listener.closing_log();
        let rest = [
            self.progress.push(closing.as_bytes()),
            self.progress.finish(),
            self.stdout.finish(),
            self.stderr.finish(),
        ];
        self.write_log(&rest.concat());
    }

    fn write_log(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            (self.log)(bytes);
        }
    }
}

/// Returns the worker's exit, and why it was stopped, if it was.
async fn spawn_and_wait(
    command: Command,
    program: &OsStr,
    (input, dialogue): (Option<String>, Option<Dialogue>),
    options: &ProcessOptions<'_>,
    recorder: &RefCell<OutputRecorder<'_>>,
) -> io::Result<(WorkerExit, Option<FailureCause>)> {
    // The handlers come first, so that no signal can end this process and leave the worker behind.
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut child = tokio::process::Command::from(command)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0)
        .spawn()
        .map_err(|error| start_error(program, &error))?;
    tracing::info!(pid = child.id(), ?program, "the worker started");

    let dialogue_over = Notify::new();
    let pipe = child.stdin.take();
    let stdin = async {
        match (pipe, dialogue) {
            (Some(pipe), Some(dialogue)) => {
                dialogue(pipe).await;
                dialogue_over.notify_one();
            }
            (pipe, _) => write_input(pipe, input).await,
        }
    };
    let stdout = read_output(child.stdout.take(), OutputStream::Stdout, recorder);
    let stderr = read_output(child.stderr.take(), OutputStream::Stderr, recorder);
    let mut pipes = Box::pin(async { tokio::join!(stdin, stdout, stderr) });

    let stop = async {
        tokio::select! {
            cause = poll_until_stop(options, recorder) => Some(cause),
            _ = terminate.recv() => Some(FailureCause::Lost),
            _ = interrupt.recv() => Some(FailureCause::Lost),
            () = dialogue_over.notified() => None,
        }
    };
    let mut waiting = Box::pin(wait_or_stop(&mut child, stop, recorder));
    tokio::select! {
        _ = &mut pipes => waiting.await,
        ending = &mut waiting => {
            if timeout(DRAIN_TIMEOUT, &mut pipes).await.is_err() {
                tracing::debug!("a process outside the worker's tree holds its pipes open");
            }
            ending
        }
    }
}

async fn write_input(stdin: Option<ChildStdin>, input: Option<String>) {
    if let (Some(mut stdin), Some(input)) = (stdin, input) {
        // A worker need not read its prompt.
        let _ = stdin.write_all(input.as_bytes()).await;
    }
}

async fn read_output(
    pipe: Option<impl AsyncRead + Unpin>,
    stream: OutputStream,
    recorder: &RefCell<OutputRecorder<'_>>,
) {
    let Some(mut pipe) = pipe else { return };
    let mut buffer = vec![0; READ_BUFFER_BYTES];
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        recorder.borrow_mut().record(stream, &buffer[..length]);
    }
}

/// Follows the worker's progress until there is a reason to stop it.
async fn poll_until_stop(
    options: &ProcessOptions<'_>,
    recorder: &RefCell<OutputRecorder<'_>>,
) -> FailureCause {
    let mut time_left = options.timeout;
    loop {
        if options.cancel_flag.as_deref().is_some_and(Path::exists) {
            return FailureCause::Cancelled;
        }
        if time_left.is_zero() {
            return FailureCause::Timeout;
        }
        let slept_from = Instant::now();
        sleep(POLL_INTERVAL.min(time_left)).await;
        if !options.watch.is_some_and(RunWatch::is_waiting_for_person) {
            time_left = time_left.saturating_sub(slept_from.elapsed());
        }

        recorder.borrow_mut().poll_progress();
        if report_activity(&*recorder.borrow().listener, options) {
            return FailureCause::Budget;
        }
    }
}

/// Returns whether a budget calls for a stop.
fn report_activity(listener: &dyn OutputListener, options: &ProcessOptions) -> bool {
    match (options.watch, listener.activity()) {
        (Some(watch), Some(activity)) => watch.on_activity(&activity),
        _ => false,
    }
}

/// Waits for the worker, or for a reason to stop it, and leaves none of its processes behind. `stop`
/// gives `None` when the worker has done its job.
async fn wait_or_stop(
    child: &mut Child,
    stop: impl Future<Output = Option<FailureCause>>,
    recorder: &RefCell<OutputRecorder<'_>>,
) -> io::Result<(WorkerExit, Option<FailureCause>)> {
    let pid = child.id().ok_or(io::ErrorKind::NotFound)?;
    let group = i32::try_from(pid).ok().and_then(Pid::from_raw);
    let group = group.ok_or(io::ErrorKind::NotFound)?;

    let stop_cause = tokio::select! {
        biased;
        _ = child.wait() => None,
        cause = stop => cause,
    };
    let may_exit_by_itself = stop_cause.is_none() || recorder.borrow_mut().listener.ask_to_stop();
    let has_exited = may_exit_by_itself && timeout(EXIT_GRACE, child.wait()).await.is_ok();
    let deadline = process_tree::kill_deadline();
    if !has_exited {
        tracing::info!(pid, cause = ?stop_cause, "stopping the worker");
        process_tree::signal_descendants(group, Signal::TERM);
        if timeout_at(deadline, child.wait()).await.is_err() {
            tracing::warn!(pid, "the worker outlived SIGTERM and is killed");
            process_tree::signal_descendants(group, Signal::KILL);
        }
    }

    let status = child.wait().await?;
    tracing::info!(pid, %status, "the worker exited");
    process_tree::kill_leftover_processes(group, deadline).await;
    // A worker that had done its job and only lingered has no exit of its own.
    if !has_exited && stop_cause.is_none() {
        return Ok((WorkerExit::default(), None));
    }
    let exit = WorkerExit {
        exit_code: status.code(),
        signal: status.signal(),
    };
    Ok((exit, stop_cause))
}

/// Says what the sandbox denied the worker, going by the errors that the worker reported.
fn explain_denial(
    sandbox: &Sandbox,
    mut scanner: PermissionErrorScanner,
    outcome: &RunOutcome,
    working_dir: &Path,
    options: &ProcessOptions,
) -> Option<SandboxDenial> {
    for denial in &outcome.denials {
        scanner.scan_text(denial, true);
    }
    if let Some(failure) = &outcome.failure {
        scanner.scan_text(&failure.message, true);
    }
    let mut denial = sandbox.explain_denial(scanner, working_dir, options.lang)?;
    denial.message = options.secrets.redact(&denial.message, Masking::Secrets);
    Some(denial)
}
