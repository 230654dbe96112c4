//! How a confined worker writes to the journal, sets a fact, submits and asks: its supervisor runs the command.
//!
//! The worker's `sophie` sends its arguments and its standard streams over a socket. The supervisor starts
//! `sophie` again with those, marked as relayed, and that process refuses every other command.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use serde::{Deserialize, Serialize};

use super::runners;
use super::sandbox::Sandbox;
use crate::base::digest::Digest;
use crate::base::error::{IoResultExt, Result};
use crate::base::id::RequestId;
use crate::base::phrase::Lang;
use crate::base::{commit, process_tree};
use crate::workspace::Workspace;
use crate::workspace::layout::SCRATCH_DIR;

const MOST_AT_ONCE: usize = 32;
const LONGEST_CALL: u64 = 4 << 20;
const POLL: Duration = Duration::from_millis(10);
const ROOM: usize = rustix::cmsg_space!(ScmRights(3));

#[derive(Serialize, Deserialize)]
struct RelayedCommand {
    args: Vec<String>,
    dir: PathBuf,
    lang: String,
}

fn socket_path(workspace: &Workspace, id: &RequestId) -> PathBuf {
    workspace
        .abs(SCRATCH_DIR)
        .join("relay")
        .join(&Digest::from_content(&**id).to_string()[..32])
}

/// A socket's address holds about a hundred bytes, so it is named through its open folder.
fn with_short_address<T>(
    socket: &Path,
    open: impl FnOnce(PathBuf) -> io::Result<T>,
) -> io::Result<T> {
    let folder = File::open(socket.parent().unwrap_or(socket))?;
    open(
        Path::new("/proc/self/fd")
            .join(folder.as_raw_fd().to_string())
            .join(socket.file_name().unwrap_or_default()),
    )
}

/// Takes calls until it is dropped. A command that is still running then ends with the worker's other processes.
pub struct RelaySocket(PathBuf);

impl Drop for RelaySocket {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

impl RelaySocket {
    pub fn open(workspace: &Workspace, id: &RequestId, sandbox: &mut Sandbox) -> Result<Self> {
        let relay = Self(socket_path(workspace, id));
        let _ = fs::remove_file(&relay.0);
        let made = commit::ensure_scratch_dir(relay.0.parent().unwrap_or(&relay.0));
        let listener = made
            .and_then(|()| with_short_address(&relay.0, UnixListener::bind))
            .at(&relay.0)?;
        sandbox.allow_write(relay.0.clone());
        let desk = Arc::new(RelayServer {
            workspace: workspace.clone(),
            id: id.clone(),
            sandbox: sandbox.with_all_writable(),
        });
        let listen = move || {
            for caller in listener.incoming().map_while(io::Result::ok) {
                // Another attempt's worker could speak in this one's name.
                if Arc::strong_count(&desk) <= MOST_AT_ONCE && is_own_worker(&caller) {
                    let desk = desk.clone();
                    let _ = std::thread::Builder::new().spawn(move || desk.serve(&caller));
                }
            }
        };
        std::thread::Builder::new().spawn(listen).at(&relay.0)?;
        Ok(relay)
    }
}

fn is_own_worker(caller: &UnixStream) -> bool {
    #[cfg(target_os = "linux")]
    return rustix::net::sockopt::socket_peercred(caller)
        .is_ok_and(|peer| process_tree::is_descendant(peer.pid));
    #[cfg(not(target_os = "linux"))]
    false
}

struct RelayServer {
    workspace: Workspace,
    id: RequestId,
    sandbox: Sandbox,
}

impl RelayServer {
    fn serve(&self, mut caller: &UnixStream) -> io::Result<()> {
        let mut room = [MaybeUninit::uninit(); ROOM];
        let mut passed = RecvAncillaryBuffer::new(&mut room);
        rustix::net::recvmsg(
            caller,
            &mut [IoSliceMut::new(&mut [0])],
            &mut passed,
            INHERIT_NONE,
        )?;
        let Some(RecvAncillaryMessage::ScmRights(streams)) = passed.drain().next() else {
            return Ok(());
        };
        let Ok([stdin, stdout, stderr]) = <[OwnedFd; 3]>::try_from(Vec::from_iter(streams)) else {
            return Ok(());
        };
        let mut line = String::new();
        BufReader::new(caller.take(LONGEST_CALL)).read_line(&mut line)?;
        let RelayedCommand { args, dir, lang } = serde_json::from_str(&line)?;
        let mut command =
            runners::self_command_in_workspace(&self.workspace, &format!("--relayed={lang}"))?;
        command
            .args(args)
            .current_dir(dir)
            .env("SOPHIE_REQUEST_ID", &*self.id);
        let mut child = self
            .sandbox
            .wrap_command(&command)?
            .stdin(stdin)
            .stdout(stdout)
            .stderr(stderr)
            .spawn()?;
        caller.set_read_timeout(Some(POLL))?;
        loop {
            if let Some(status) = child.try_wait()? {
                return caller.write_all(&[status
                    .code()
                    .and_then(|code| code.try_into().ok())
                    .unwrap_or(2)]);
            }
            // The caller says nothing more, so whatever ends this read early means that it has gone.
            if !caller
                .read(&mut [0])
                .is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
            {
                child.kill()?;
            }
        }
    }
}

#[cfg(target_os = "linux")]
const INHERIT_NONE: RecvFlags = RecvFlags::CMSG_CLOEXEC;
#[cfg(not(target_os = "linux"))]
const INHERIT_NONE: RecvFlags = RecvFlags::empty();

/// Has the supervisor run this very command, and gives its exit status. None outside a sandbox.
pub fn run_via_supervisor(
    workspace: &Workspace,
    args: Vec<String>,
    lang: Lang,
) -> Option<Result<u8>> {
    let socket = socket_path(workspace, &process_tree::own_request_id()?);
    let mut supervisor = with_short_address(&socket, UnixStream::connect).ok()?;
    let ask = || {
        let (streams, mut room) = (
            (io::stdin(), io::stdout(), io::stderr()),
            [MaybeUninit::uninit(); ROOM],
        );
        let streams = [streams.0.as_fd(), streams.1.as_fd(), streams.2.as_fd()];
        let mut passed = SendAncillaryBuffer::new(&mut room);
        passed.push(SendAncillaryMessage::ScmRights(&streams));
        rustix::net::sendmsg(
            &supervisor,
            &[IoSlice::new(&[0])],
            &mut passed,
            SendFlags::empty(),
        )?;
        let call = RelayedCommand {
            args,
            dir: std::env::current_dir()?,
            lang: lang.code().into(),
        };
        supervisor.write_all((serde_json::to_string(&call)? + "\n").as_bytes())?;
        let mut status = [0];
        supervisor.read_exact(&mut status).map(|()| status[0])
    };
    Some(ask().at(&socket))
}
