//! Runs a short-lived program, such as git or a lane's registrar, with a time limit, and returns
//! what it printed.

use std::env;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::tempfile;
use tokio::process::Command as AsyncCommand;
use tokio::runtime;
use tokio::time::timeout;

use super::error::Error;
use super::phrase::{Phrase, say};
use super::text::truncate_chars;

/// Output beyond this is dropped, on each of the two streams.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
const MAX_MESSAGE_CHARS: usize = 300;

/// Why a program gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("{program} could not be started")]
    NotStarted { program: String, source: io::Error },
    #[error("{program} failed: {message}")]
    Failed {
        program: String,
        message: String,
        stdout: String,
    },
    #[error("{program} took more than {limit:?}")]
    TimedOut { program: String, limit: Duration },
}

impl ToolError {
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::NotStarted { program, source } => {
                say!("tool.not_started", program = program, cause = source)
            }
            Self::Failed {
                program, message, ..
            } => {
                say!("tool.failed", program = program, said = message)
            }
            Self::TimedOut { program, limit } => {
                say!("tool.timeout", program = program, seconds = limit.as_secs())
            }
        }
    }
}

impl From<ToolError> for Error {
    fn from(error: ToolError) -> Self {
        Self::invalid(error.phrase()).with_source(error)
    }
}

/// Returns a command that runs this very binary, even if an upgrade has replaced its file.
pub fn self_command(subcommand: &str) -> io::Result<Command> {
    let mut program = env::current_exe()?;
    if !program.exists() {
        program = "/proc/self/exe".into();
    }
    let mut command = Command::new(program);
    command.arg0("sophie").arg(subcommand);
    Ok(command)
}

/// Gives `input` to the command and returns what it printed, or why it failed.
pub fn run_tool(command: Command, input: &str, limit: Duration) -> Result<String, ToolError> {
    let program = command.get_program().to_string_lossy().into_owned();
    run_tool_as(&program, command, input, limit)
}

/// Like [`run_tool`], but errors name `program`. Use this when `command` is only a wrapper.
pub fn run_tool_as(
    program: &str,
    command: Command,
    input: &str,
    limit: Duration,
) -> Result<String, ToolError> {
    tracing::debug!(program, "running an outside program");
    let program = program.to_owned();
    match capture_output(command, input, limit) {
        Ok(Some(output)) if output.status.success() => Ok(output.stdout),
        Ok(Some(output)) => {
            let line = output.error_line().unwrap_or("–");
            let message = truncate_chars(line, MAX_MESSAGE_CHARS);
            Err(ToolError::Failed {
                program,
                message,
                stdout: output.stdout,
            })
        }
        Ok(None) => Err(ToolError::TimedOut { program, limit }),
        Err(source) => Err(ToolError::NotStarted { program, source }),
    }
}

struct ToolOutput {
    status: ExitStatus,
    stdout: String,
    stderr: String,
}

impl ToolOutput {
    /// Returns the line that best says why the program failed.
    fn error_line(&self) -> Option<&str> {
        // Git names the file in an `error:` line, and its last line only says that it gave up.
        self.stderr
            .lines()
            .find(|line| line.starts_with("error: "))
            .or_else(|| last_nonblank_line(&self.stderr))
            .or_else(|| last_nonblank_line(&self.stdout))
    }
}

fn last_nonblank_line(text: &str) -> Option<&str> {
    text.lines().rfind(|line| !line.trim().is_empty())
}

/// Runs the command to its end. Returns `None` if it was killed for exceeding `limit`.
fn capture_output(
    command: Command,
    input: &str,
    limit: Duration,
) -> io::Result<Option<ToolOutput>> {
    // Files stand in for pipes, so that neither side can block the other.
    let mut stdin = tempfile()?;
    let stdout = tempfile()?;
    let stderr = tempfile()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;

    let mut command = AsyncCommand::from(command);
    command
        .stdin(stdin)
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .process_group(0);
    let runtime = runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let Some(status) = runtime.block_on(run_with_limit(&mut command, limit))? else {
        return Ok(None);
    };

    Ok(Some(ToolOutput {
        status,
        stdout: read_output(stdout)?,
        stderr: read_output(stderr)?,
    }))
}

/// Returns the exit status, or kills the command's process group after `limit` and returns `None`.
async fn run_with_limit(
    command: &mut AsyncCommand,
    limit: Duration,
) -> io::Result<Option<ExitStatus>> {
    let mut child = command.spawn()?;
    if let Ok(status) = timeout(limit, child.wait()).await {
        return Ok(Some(status?));
    }
    if let Some(group) = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
        kill_process_group(group, Signal::KILL)?;
        child.wait().await?;
    }
    Ok(None)
}

fn read_output(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
