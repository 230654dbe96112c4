//! Runs one worker to its end: feeds it, logs it, and stops it when it must stop.

use std::cell::RefCell;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout, timeout_at};

use super::runners::{LaunchSpec, OutputStream, RunOutcome};
use super::sandbox::{PermissionErrorScanner, SandboxDenial};
use super::secrets::SecretRedactor;
use crate::base::phrase::Lang;
use crate::base::process_tree;
use crate::queue::state::{FailureCause, WorkerExit};

/// A shell exits so for a file that cannot be run, and words that as it does a write that is denied.
const NOT_EXECUTABLE: i32 = 126;
const POLL: Duration = Duration::from_millis(100);
/// With every process gone, the pipes end at once, unless something outside the tree holds them.
const DRAIN: Duration = Duration::from_secs(1);

pub struct FinishedRun {
    pub exit: WorkerExit,
    /// Why Sophie ended it, if Sophie did.
    pub stop_cause: Option<FailureCause>,
    pub outcome: RunOutcome,
    /// What its sandbox has refused it.
    pub sandbox_denial: Option<SandboxDenial>,
}

/// No key reaches `log` or the outcome.
pub fn run_worker(
    launch: LaunchSpec,
    limit: Duration,
    cancel: &Path,
    secrets: &SecretRedactor,
    lang: Lang,
    log: &mut dyn FnMut(&[u8]),
) -> io::Result<FinishedRun> {
    let LaunchSpec {
        command,
        stdin: input,
        listener,
        sandbox,
        notices,
        ..
    } = launch;
    let program = command.get_program().to_owned();
    let dir = command
        .get_current_dir()
        .map(Path::to_owned)
        .unwrap_or_default();
    let unstarted =
        |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", program.display()));
    let command = sandbox
        .as_ref()
        .map(|sandbox| sandbox.wrap_command(&command))
        .transpose()
        .map_err(unstarted)?
        .unwrap_or(command);
    let (listener, log) = (RefCell::new(listener), RefCell::new(secrets.writer(log)));
    let complaints = RefCell::new(sandbox.as_ref().map(|_| PermissionErrorScanner::default()));
    let look = || {
        let news = listener.borrow_mut().look();
        if let Some(complaints) = &mut *complaints.borrow_mut() {
            complaints.scan_log(&news);
        }
        log.borrow_mut().write(news.as_bytes());
    };
    let hear = |stream, bytes: &[u8]| {
        look();
        if let Some(complaints) = &mut *complaints.borrow_mut() {
            complaints.scan_output(stream, bytes);
        }
        log.borrow_mut()
            .write(&listener.borrow_mut().hear(stream, bytes));
    };
    let (exit, stopped) = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(async {
            let mut terminated = signal(SignalKind::terminate())?;
            let mut interrupted = signal(SignalKind::interrupt())?;
            let piped = Stdio::piped;
            let mut child = Command::from(command)
                .stdin(piped())
                .stdout(piped())
                .stderr(piped())
                .process_group(0)
                .spawn()
                .map_err(unstarted)?;
            let (stdin, stdout, stderr) =
                (child.stdin.take(), child.stdout.take(), child.stderr.take());
            let feed = async {
                if let Some((mut stdin, input)) = stdin.zip(input) {
                    // A worker need not read its prompt.
                    let _ = stdin.write_all(input.as_bytes()).await;
                }
            };
            let (out, err) = (
                pump(stdout, |bytes| hear(OutputStream::Stdout, bytes)),
                pump(stderr, |bytes| hear(OutputStream::Stderr, bytes)),
            );
            let mut pipes = Box::pin(async { tokio::join!(feed, out, err) });
            let cancelled = async {
                while !cancel.exists() {
                    look();
                    sleep(POLL).await;
                }
            };
            let stop = async {
                tokio::select! {
                    () = sleep(limit) => FailureCause::Timeout,
                    () = cancelled => FailureCause::Cancelled,
                    _ = terminated.recv() => FailureCause::Lost,
                    _ = interrupted.recv() => FailureCause::Lost,
                }
            };
            let mut life = Box::pin(wait_or_stop(&mut child, stop));
            tokio::select! {
                _ = &mut pipes => life.await,
                ended = &mut life => {
                    let _ = timeout(DRAIN, &mut pipes).await;
                    ended
                }
            }
        })?;
    look();
    log.into_inner().finish();
    let mut outcome = secrets.redact_outcome(listener.into_inner().outcome(exit, stopped));
    notices
        .iter()
        .for_each(|notice| outcome.add_notice(&notice.text(lang)));
    let mut denial = None;
    if let (Some(sandbox), Some(mut complaints)) = (sandbox, complaints.into_inner())
        && exit.exit_code != Some(NOT_EXECUTABLE)
    {
        for said in outcome
            .denials
            .iter()
            .chain(outcome.failure.iter().map(|trouble| &trouble.message))
        {
            complaints.scan_text(said, true);
        }
        denial = sandbox
            .explain_denial(complaints, &dir, lang)
            .map(|denial| SandboxDenial {
                message: secrets.redact(&denial.message),
                ..denial
            });
    }
    Ok(FinishedRun {
        exit,
        stop_cause: stopped,
        outcome,
        sandbox_denial: denial,
    })
}

/// Waits for the worker, or for a reason to stop it, and leaves none of its processes behind.
async fn wait_or_stop(
    child: &mut Child,
    stop: impl Future<Output = FailureCause>,
) -> io::Result<(WorkerExit, Option<FailureCause>)> {
    let group = child
        .id()
        .and_then(|id| Pid::from_raw(id.try_into().ok()?))
        .ok_or(io::ErrorKind::NotFound)?;
    let stopped = tokio::select! {
        biased;
        _ = child.wait() => None,
        cause = stop => Some(cause),
    };
    let deadline = process_tree::kill_deadline();
    if stopped.is_some() {
        process_tree::signal_descendants(group, Signal::TERM);
        if timeout_at(deadline, child.wait()).await.is_err() {
            process_tree::signal_descendants(group, Signal::KILL);
        }
    }
    let status = child.wait().await?;
    process_tree::kill_leftover_processes(group, deadline).await;
    Ok((
        WorkerExit {
            exit_code: status.code(),
            signal: status.signal(),
        },
        stopped,
    ))
}

async fn pump(pipe: Option<impl AsyncRead + Unpin>, mut sink: impl FnMut(&[u8])) {
    let Some(mut pipe) = pipe else { return };
    let mut buffer = vec![0; 32 << 10];
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        sink(&buffer[..length]);
    }
}
