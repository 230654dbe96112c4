//! Lets a confined worker write to the journal, set a fact, submit a task and ask a question. The
//! sandbox forbids those writes, so the supervisor runs the command for the worker.
//!
//! The worker's `sophie` sends its arguments and its standard streams over a socket
//! ([`run_via_supervisor`]). The supervisor ([`RelaySocket`]) starts `sophie` again with those,
//! marked as relayed, and that process refuses every other command.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::Arc;
use std::time::Duration;
use std::{env, thread};

use serde::{Deserialize, Serialize};

use super::runners;
use super::sandbox::Sandbox;
use crate::base::commit;
use crate::base::descriptors::{receive_descriptors, send_descriptors};
use crate::base::digest::Digest;
use crate::base::error::{IoResultExt, Result};
use crate::base::id::RequestId;
use crate::base::phrase::Lang;
use crate::queue::context::own_request_id;
use crate::workspace::Workspace;
use crate::workspace::layout::SCRATCH_DIR;

const MAX_CONCURRENT_CALLS: usize = 32;
const MAX_COMMAND_BYTES: u64 = 4 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(10);
const SOCKET_NAME_CHARS: usize = 32;
/// The exit code that is reported for a command that a signal has ended.
const KILLED_EXIT_CODE: u8 = 2;

/// The worker sends this as one line of JSON after its streams. The reply is one byte, the exit
/// code.
#[derive(Serialize, Deserialize)]
struct RelayedCommand {
    args: Vec<String>,
    dir: PathBuf,
    lang: String,
}

/// Has the supervisor run `sophie` with these arguments, and returns the exit code. Returns `None`
/// if this process is not in a confined worker.
pub fn run_via_supervisor(
    workspace: &Workspace,
    args: Vec<String>,
    lang: Lang,
) -> Option<Result<u8>> {
    let socket = socket_path(workspace, &own_request_id(workspace)?);
    let supervisor = with_short_address(&socket, UnixStream::connect).ok()?;
    Some(call_supervisor(supervisor, args, lang).at(&socket))
}

fn call_supervisor(mut supervisor: UnixStream, args: Vec<String>, lang: Lang) -> io::Result<u8> {
    let (stdin, stdout, stderr) = (io::stdin(), io::stdout(), io::stderr());
    send_descriptors(
        &supervisor,
        &[stdin.as_fd(), stdout.as_fd(), stderr.as_fd()],
    )?;
    let command = RelayedCommand {
        args,
        dir: env::current_dir()?,
        lang: lang.code().into(),
    };
    let line = serde_json::to_string(&command)? + "\n";
    supervisor.write_all(line.as_bytes())?;

    let mut exit_code = [0];
    supervisor.read_exact(&mut exit_code)?;
    Ok(exit_code[0])
}

/// The supervisor's end, which takes calls until it is dropped. A command that is still running
/// then ends with the worker's other processes.
pub struct RelaySocket {
    path: PathBuf,
    listener: Arc<UnixListener>,
}

impl Drop for RelaySocket {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        // This ends the thread that waits for calls.
        let _ = rustix::net::shutdown(&self.listener, rustix::net::Shutdown::Both);
    }
}

impl RelaySocket {
    /// Starts listening, and lets the worker in `sandbox` connect.
    pub fn open(workspace: &Workspace, id: &RequestId, sandbox: &mut Sandbox) -> Result<Self> {
        let path = &socket_path(workspace, id);
        let _ = fs::remove_file(path);
        commit::ensure_scratch_dir(path.parent().unwrap_or(path)).at(path)?;
        let listener = Arc::new(with_short_address(path, UnixListener::bind).at(path)?);
        let relay = Self {
            path: path.clone(),
            listener: listener.clone(),
        };
        sandbox.allow_write(path.clone());

        let server = Arc::new(RelayServer {
            workspace: workspace.clone(),
            id: id.clone(),
            sandbox: sandbox.with_all_writable(),
        });
        thread::Builder::new()
            .spawn(move || server.accept_calls(&listener))
            .at(path)?;
        Ok(relay)
    }
}

struct RelayServer {
    workspace: Workspace,
    id: RequestId,
    /// Confines the relayed commands, which may write anywhere but still cannot read a key.
    sandbox: Sandbox,
}

impl RelayServer {
    fn accept_calls(self: Arc<Self>, listener: &UnixListener) {
        for caller in listener.incoming().map_while(io::Result::ok) {
            // Each call in progress holds one reference to the server.
            let is_busy = Arc::strong_count(&self) > MAX_CONCURRENT_CALLS;
            // Another attempt's worker could otherwise act in this one's name.
            if is_busy || !is_own_worker(&caller) {
                tracing::warn!(id = %self.id, is_busy, "the relay turned a caller away");
                continue;
            }
            let server = Arc::clone(&self);
            let spawned = thread::Builder::new().spawn(move || {
                if let Err(error) = server.serve(&caller) {
                    // The text of a JSON error may quote the arguments.
                    tracing::warn!(id = %server.id, kind = %error.kind(), "a relayed call failed");
                }
            });
            if let Err(error) = spawned {
                tracing::warn!(id = %self.id, %error, "the relay could not start a thread");
            }
        }
    }

    fn serve(&self, mut caller: &UnixStream) -> io::Result<()> {
        let streams = receive_descriptors(caller)?.unwrap_or_default();
        let Ok([stdin, stdout, stderr]) = <[_; 3]>::try_from(streams) else {
            return Ok(());
        };
        let mut line = String::new();
        BufReader::new(caller.take(MAX_COMMAND_BYTES)).read_line(&mut line)?;
        let RelayedCommand { args, dir, lang } = serde_json::from_str(&line)?;

        let relayed_flag = format!("--relayed={lang}");
        let mut command = runners::self_command_in_workspace(&self.workspace, &relayed_flag)?;
        command
            .args(args)
            .current_dir(dir)
            .env("SOPHIE_REQUEST_ID", &*self.id);
        let child = self
            .sandbox
            .wrap_command(&command)?
            .stdin(stdin)
            .stdout(stdout)
            .stderr(stderr)
            .spawn()?;

        let exit_code = wait_while_connected(child, caller)?;
        caller.write_all(&[exit_code])
    }
}

#[cfg(target_os = "linux")]
fn is_own_worker(caller: &UnixStream) -> bool {
    rustix::net::sockopt::socket_peercred(caller)
        .is_ok_and(|peer| crate::base::process_tree::is_descendant(peer.pid))
}

/// Only Linux has the sandbox, so elsewhere no worker needs the relay.
#[cfg(not(target_os = "linux"))]
fn is_own_worker(_caller: &UnixStream) -> bool {
    false
}

/// Returns the command's exit code. The command is killed if its caller goes away.
fn wait_while_connected(mut child: Child, mut caller: &UnixStream) -> io::Result<u8> {
    caller.set_read_timeout(Some(POLL_INTERVAL))?;
    loop {
        if let Some(status) = child.try_wait()? {
            let exit_code = status.code().and_then(|code| u8::try_from(code).ok());
            return Ok(exit_code.unwrap_or(KILLED_EXIT_CODE));
        }
        // The caller sends nothing more, so this read times out for as long as it is there.
        match caller.read(&mut [0]) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            _ => child.kill()?,
        }
    }
}

fn socket_path(workspace: &Workspace, id: &RequestId) -> PathBuf {
    let digest = Digest::from_content(&**id).to_string();
    let name = &digest[..SOCKET_NAME_CHARS];
    workspace.abs(SCRATCH_DIR).join("relay").join(name)
}

/// Calls `open` with a short path to the socket, by way of a descriptor of its folder. A socket's
/// address holds only about a hundred bytes.
fn with_short_address<T>(
    socket: &Path,
    open: impl FnOnce(PathBuf) -> io::Result<T>,
) -> io::Result<T> {
    let folder = File::open(socket.parent().unwrap_or(socket))?;
    let address = Path::new("/proc/self/fd")
        .join(folder.as_raw_fd().to_string())
        .join(socket.file_name().unwrap_or_default());
    open(address)
}
