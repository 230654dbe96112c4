//! How a dispatcher hands attempts to a supervisor, one after another.
//!
//! Starting a process and compiling its patterns takes several times as long as a short attempt. So
//! a supervisor that has finished one waits for the next. The two talk over one socket, which is the
//! supervisor's standard input and standard error:
//!
//! 1. The dispatcher sends the locks of the slots, and then a [`Handover`] as a line of JSON.
//! 2. The supervisor runs the attempt, closes the locks and writes [`READY`]. Or else it exits, after
//!    writing its error if it has one.
//!
//! Nothing depends on the dispatcher. If it dies, the supervisor finishes its attempt and exits.

use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use serde::{Deserialize, Serialize};
use tokio::runtime::Runtime;
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::process::new_runtime;
use super::runners;
use super::supervisor::has_abandoned_work;
use crate::base::descriptors::{receive_descriptors, send_descriptors};
use crate::base::error::{IoResultExt, Result};
use crate::base::id::RunnerName;
use crate::base::phrase::Lang;
use crate::base::process_tree::{self, SUPERVISE_SUBCOMMAND};
use crate::base::text::truncate_chars;
use crate::workspace::Workspace;

const READY: u8 = 0;
/// How much is kept of what a failed supervisor wrote to its standard error.
const MAX_ERROR_CHARS: usize = 400;
/// A supervisor that a large attempt has left with more memory exits, to give it back.
const MAX_IDLE_MEMORY_BYTES: u64 = 32 << 20;

/// One attempt for a supervisor to run.
#[derive(Serialize, Deserialize)]
pub struct Handover {
    /// The request's path, relative to the workspace.
    pub request: PathBuf,
    /// The runner that takes the attempt in place of its agent's own.
    pub fallback: Option<RunnerName>,
    /// The locks of the slots that the attempt takes.
    #[serde(skip)]
    pub slots: Vec<OwnedFd>,
}

/// The dispatcher's end.
pub struct SupervisorProcess {
    child: Child,
    socket: UnixStream,
}

/// How a supervisor has come out of an attempt, whatever became of the worker.
pub enum SupervisorState {
    Ready(SupervisorProcess),
    Exited,
    Failed(String),
}

impl SupervisorProcess {
    pub fn spawn(workspace: &Workspace, lang: Lang) -> io::Result<Self> {
        let (socket, their_end) = UnixStream::pair()?;
        let child = runners::self_command_in_workspace(workspace, SUPERVISE_SUBCOMMAND)?
            .args(["--lang", lang.code()])
            .stdin(OwnedFd::from(their_end.try_clone()?))
            .stdout(Stdio::null())
            .stderr(OwnedFd::from(their_end))
            .spawn()?;
        Ok(Self { child, socket })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn has_exited(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(Some(_)))
    }

    /// Fails if the supervisor is gone.
    pub fn hand_over(&mut self, handover: &Handover) -> io::Result<()> {
        let locks: Vec<_> = handover.slots.iter().map(AsFd::as_fd).collect();
        send_descriptors(&self.socket, &locks)?;
        let line = serde_json::to_string(handover)? + "\n";
        self.socket.write_all(line.as_bytes())
    }

    /// Waits until the supervisor is done with the attempt that it was handed.
    pub fn wait(mut self) -> SupervisorState {
        let mut said = Vec::new();
        // A supervisor that dies with something unread resets the socket. Its status then says why.
        let _ = BufReader::new(&self.socket).read_until(READY, &mut said);
        if said.last() == Some(&READY) {
            return SupervisorState::Ready(self);
        }
        let error = match self.child.wait() {
            Ok(status) if status.success() => return SupervisorState::Exited,
            Ok(status) if said.is_empty() => status.to_string(),
            Ok(_) => truncate_chars(String::from_utf8_lossy(&said).trim(), MAX_ERROR_CHARS),
            Err(error) => error.to_string(),
        };
        SupervisorState::Failed(error)
    }

    /// Ends a supervisor that has no attempt, and returns why if it had failed already.
    pub fn dismiss(self) -> Option<String> {
        let _ = self.socket.shutdown(Shutdown::Write);
        match self.wait() {
            SupervisorState::Failed(error) => Some(error),
            SupervisorState::Ready(_) | SupervisorState::Exited => None,
        }
    }
}

/// The supervisor's end: passes each attempt to `supervise`, until the dispatcher is gone or a
/// signal asks this process to end.
pub fn take_attempts(mut supervise: impl FnMut(Handover) -> Result<()>) -> Result<()> {
    let name = Path::new("/dev/stdin");
    let mut dispatcher = DispatcherLink::open().at(name)?;
    while let Some(handover) = dispatcher.next_attempt().at(name)? {
        supervise(handover)?;
        process_tree::stop_marking_workers();
        if !is_fit_for_another_attempt() || dispatcher.socket.write_all(&[READY]).is_err() {
            break;
        }
    }
    Ok(())
}

struct DispatcherLink {
    socket: UnixStream,
    /// Running a worker installs handlers for these signals, and a handler cannot be removed.
    terminate: Signal,
    interrupt: Signal,
    runtime: Runtime,
}

impl DispatcherLink {
    fn open() -> io::Result<Self> {
        let runtime = new_runtime()?;
        let context = runtime.enter();
        let terminate = signal(SignalKind::terminate())?;
        let interrupt = signal(SignalKind::interrupt())?;
        drop(context);
        Ok(Self {
            socket: io::stdin().as_fd().try_clone_to_owned()?.into(),
            terminate,
            interrupt,
            runtime,
        })
    }

    fn next_attempt(&mut self) -> io::Result<Option<Handover>> {
        self.socket.set_nonblocking(true)?;
        let must_end = self.runtime.block_on(async {
            let socket = tokio::net::UnixStream::from_std(self.socket.try_clone()?)?;
            tokio::select! {
                biased;
                _ = self.terminate.recv() => Ok(true),
                _ = self.interrupt.recv() => Ok(true),
                ready = socket.readable() => ready.map(|()| false),
            }
        })?;
        self.socket.set_nonblocking(false)?;
        if must_end {
            return Ok(None);
        }
        let Some(slots) = receive_descriptors(&self.socket)? else {
            return Ok(None);
        };
        let mut line = String::new();
        BufReader::new(&self.socket).read_line(&mut line)?;
        let handover = serde_json::from_str(&line)?;
        Ok(Some(Handover { slots, ..handover }))
    }
}

fn is_fit_for_another_attempt() -> bool {
    // A process that is left from this attempt would count as one of the next attempt's.
    !process_tree::has_children()
        && !has_abandoned_work()
        && process_tree::own_memory_bytes().is_none_or(|bytes| bytes <= MAX_IDLE_MEMORY_BYTES)
}
