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

use super::runner::{Launch, Outcome, Stream};
use super::sandbox::{Complaints, Denial};
use super::secrets::Secrets;
use super::tree;
use crate::model::phrase::Lang;
use crate::model::state::{Cause, Exit};

/// A shell exits so for a file that cannot be run, and words that as it does a write that is denied.
const NOT_EXECUTABLE: i32 = 126;
const POLL: Duration = Duration::from_millis(100);
/// With every process gone, the pipes end at once, unless something outside the tree holds them.
const DRAIN: Duration = Duration::from_secs(1);

pub struct Run {
    pub exit: Exit,
    /// Why Sophie ended it, if Sophie did.
    pub stopped: Option<Cause>,
    pub outcome: Outcome,
    /// What its sandbox has refused it.
    pub denial: Option<Denial>,
}

/// No key reaches `log` or the outcome.
pub fn run(
    launch: Launch,
    limit: Duration,
    cancel: &Path,
    secrets: &Secrets,
    lang: Lang,
    log: &mut dyn FnMut(&[u8]),
) -> io::Result<Run> {
    let Launch { command, stdin: input, listener, sandbox, notices, .. } = launch;
    let program = command.get_program().to_owned();
    let dir = command.get_current_dir().map(Path::to_owned).unwrap_or_default();
    let unstarted = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", program.display()));
    let command =
        sandbox.as_ref().map(|sandbox| sandbox.around(&command)).transpose().map_err(unstarted)?.unwrap_or(command);
    let (listener, log) = (RefCell::new(listener), RefCell::new(secrets.filter(log)));
    let complaints = RefCell::new(sandbox.as_ref().map(|_| Complaints::default()));
    let look = || {
        let news = listener.borrow_mut().look();
        if let Some(complaints) = &mut *complaints.borrow_mut() {
            complaints.hear_steps(&news);
        }
        log.borrow_mut().write(news.as_bytes());
    };
    let hear = |stream, bytes: &[u8]| {
        look();
        if let Some(complaints) = &mut *complaints.borrow_mut() {
            complaints.hear(stream, bytes);
        }
        log.borrow_mut().write(&listener.borrow_mut().hear(stream, bytes));
    };
    let (exit, stopped) = tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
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
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let feed = async {
            if let Some((mut stdin, input)) = stdin.zip(input) {
                // A worker need not read its prompt.
                let _ = stdin.write_all(input.as_bytes()).await;
            }
        };
        let (out, err) =
            (pump(stdout, |bytes| hear(Stream::Out, bytes)), pump(stderr, |bytes| hear(Stream::Err, bytes)));
        let mut pipes = Box::pin(async { tokio::join!(feed, out, err) });
        let cancelled = async {
            while !cancel.exists() {
                look();
                sleep(POLL).await;
            }
        };
        let stop = async {
            tokio::select! {
                () = sleep(limit) => Cause::Timeout,
                () = cancelled => Cause::Cancelled,
                _ = terminated.recv() => Cause::Lost,
                _ = interrupted.recv() => Cause::Lost,
            }
        };
        let mut life = Box::pin(live(&mut child, stop));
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
    let mut outcome = secrets.without(listener.into_inner().outcome(exit, stopped));
    notices.iter().for_each(|notice| outcome.notice(&notice.text(lang)));
    let mut denial = None;
    if let (Some(sandbox), Some(mut complaints)) = (sandbox, complaints.into_inner())
        && exit.exit_code != Some(NOT_EXECUTABLE)
    {
        for said in outcome.denied.iter().chain(outcome.trouble.iter().map(|trouble| &trouble.said)) {
            complaints.add(said, true);
        }
        denial =
            sandbox.denial(complaints, &dir, lang).map(|denial| Denial { said: secrets.hide(&denial.said), ..denial });
    }
    Ok(Run { exit, stopped, outcome, denial })
}

/// Waits for the worker, or for a reason to stop it, and leaves none of its processes behind.
async fn live(child: &mut Child, stop: impl Future<Output = Cause>) -> io::Result<(Exit, Option<Cause>)> {
    let group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)).ok_or(io::ErrorKind::NotFound)?;
    let stopped = tokio::select! {
        biased;
        _ = child.wait() => None,
        cause = stop => Some(cause),
    };
    let deadline = tree::deadline();
    if stopped.is_some() {
        tree::signal_all(group, Signal::TERM);
        if timeout_at(deadline, child.wait()).await.is_err() {
            tree::signal_all(group, Signal::KILL);
        }
    }
    let status = child.wait().await?;
    tree::end_rest(group, deadline).await;
    Ok((Exit { exit_code: status.code(), signal: status.signal() }, stopped))
}

async fn pump(pipe: Option<impl AsyncRead + Unpin>, mut sink: impl FnMut(&[u8])) {
    let Some(mut pipe) = pipe else { return };
    let mut buffer = vec![0; 32 << 10];
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        sink(&buffer[..length]);
    }
}
