//! The hidden commands that a supervisor starts as the built-in runners.

use std::io;
use std::path::Path;
use std::time::Duration;

use super::out::{CliOutput, CommandOutcome};
use crate::base::error::{IoResultExt, Result};
use crate::run::runners::{chat, extract};
use crate::workspace::Workspace;

pub fn run_extract(
    workspace: &Workspace,
    artifacts: &Path,
    response: &Path,
    pace: Duration,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let log = |line| drop(out.write(|to| writeln!(to, "{line}")));
    extract::run_extract_runner(
        workspace,
        &super::input::read_file_or_stdin("-".as_ref())?,
        artifacts,
        response,
        pace,
        log,
    )
    .map(|()| CommandOutcome::Yes)
}

pub fn run_call_endpoint(
    url: &str,
    key_env: Option<&str>,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let body = io::read_to_string(io::stdin()).at(Path::new("stdin"))?;
    chat::stream_completion(url, key_env, &body, out.lang, |event| {
        drop(out.write(|to| writeln!(to, "{event}")))
    });
    Ok(CommandOutcome::Yes)
}
