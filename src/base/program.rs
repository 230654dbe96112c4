//! Calls a program that answers and ends, such as a lane's registrar or git.

use std::io::{self, Read, Seek, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal};

use super::error::Error;
use super::phrase::{Phrase, say};
use super::text::truncate_chars;

const MOST_OUTPUT: u64 = 64 << 20;

/// Why a program gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("{program} could not be started")]
    NotStarted { program: String, source: io::Error },
    #[error("{program} failed: {message}")]
    Failed { program: String, message: String },
    #[error("{program} took more than {limit:?}")]
    TimedOut { program: String, limit: Duration },
}

impl ToolError {
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::NotStarted { program, source } => {
                say!("tool.not_started", program = program, cause = source)
            }
            Self::Failed { program, message } => {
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

/// Gives `input` to the command and returns what it printed, or why it failed.
pub fn run_tool(command: Command, input: &str, limit: Duration) -> Result<String, ToolError> {
    let program = command.get_program().to_string_lossy().into_owned();
    run_tool_as(&program, command, input, limit)
}

/// [`run_tool`], for a command that only starts the program of this name.
pub fn run_tool_as(
    program: &str,
    command: Command,
    input: &str,
    limit: Duration,
) -> Result<String, ToolError> {
    tracing::debug!(program, "running a tool");
    let program = program.to_owned();
    match run(command, input, limit) {
        Ok(Some((true, stdout, _))) => Ok(stdout),
        Ok(Some((false, stdout, stderr))) => {
            // Git names the file in an error, and its last line only says that it has given up.
            let named = stderr.lines().find(|line| line.starts_with("error: "));
            let last = named.or_else(|| {
                stderr
                    .lines()
                    .rev()
                    .chain(stdout.lines().rev())
                    .find(|line| !line.trim().is_empty())
            });
            let message = truncate_chars(last.unwrap_or("–"), 300);
            Err(ToolError::Failed { program, message })
        }
        Ok(None) => Err(ToolError::TimedOut { program, limit }),
        Err(source) => Err(ToolError::NotStarted { program, source }),
    }
}

/// Files stand in for pipes, so that neither side can block the other.
fn run(
    command: Command,
    input: &str,
    limit: Duration,
) -> io::Result<Option<(bool, String, String)>> {
    let [mut stdin, stdout, stderr] = [
        tempfile::tempfile()?,
        tempfile::tempfile()?,
        tempfile::tempfile()?,
    ];
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut command = tokio::process::Command::from(command);
    command
        .stdin(Stdio::from(stdin))
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .process_group(0);
    let status = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(async {
            let mut child = command.spawn()?;
            let status = tokio::time::timeout(limit, child.wait())
                .await
                .ok()
                .transpose()?;
            if let Some(group) = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
                rustix::process::kill_process_group(group, Signal::KILL)?;
                child.wait().await?;
            }
            io::Result::Ok(status)
        })?;
    let text = |mut file: std::fs::File| {
        let mut bytes = Vec::new();
        file.rewind()
            .and_then(|()| file.take(MOST_OUTPUT).read_to_end(&mut bytes))?;

        io::Result::Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    status
        .map(|status| Ok((status.success(), text(stdout)?, text(stderr)?)))
        .transpose()
}
