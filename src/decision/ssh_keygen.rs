//! Signing through `ssh-keygen`, which knows about agents, passphrases and hardware keys.

use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use crate::base::phrase::{Phrase, say};
use crate::base::program;
use crate::config::signers::SIGNATURE_NAMESPACE;

const PROGRAM: &str = "ssh-keygen";
/// This leaves enough time to find a hardware key and touch it.
const TIMEOUT: Duration = Duration::from_secs(120);

/// Returns the signature of `statement`. With `may_prompt`, `ssh-keygen` may ask for a passphrase
/// at the terminal.
pub fn sign_statement(key: &Path, statement: &str, may_prompt: bool) -> Result<String, Phrase> {
    let mut command = Command::new(PROGRAM);
    command
        .args(["-q", "-Y", "sign", "-n", SIGNATURE_NAMESPACE, "-f"])
        .arg(key);
    if !may_prompt {
        // A passphrase is asked for through the user's own program. Without one, signing fails.
        let askpass = env::var_os("SSH_ASKPASS").unwrap_or_else(|| "false".into());
        command
            .env("SSH_ASKPASS", askpass)
            .env("SSH_ASKPASS_REQUIRE", "force");
        return program::run_tool(command, statement, TIMEOUT).map_err(|error| error.phrase());
    }

    let output = run_at_terminal(command, statement)
        .map_err(|cause| say!("tool.not_started", program = PROGRAM, cause = cause))?;
    if !output.status.success() {
        return Err(say!("tool.failed", program = PROGRAM, said = output.status));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Runs the command with no time limit, and leaves it the terminal for its prompts and errors.
fn run_at_terminal(mut command: Command, input: &str) -> io::Result<Output> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    if let Some(mut stdin) = child.stdin.take()
        && let Err(error) = stdin.write_all(input.as_bytes())
    {
        // The program has ended without reading, and its exit status reports the failure.
        tracing::debug!(%error, "could not pass the statement to ssh-keygen");
    }
    child.wait_with_output()
}
