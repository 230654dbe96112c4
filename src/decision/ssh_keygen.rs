//! Signing through `ssh-keygen`, which knows about agents, passphrases and hardware keys.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::base::phrase::{Phrase, say};
use crate::base::program;
use crate::config::signers::SIGNATURE_NAMESPACE;

const PROGRAM: &str = "ssh-keygen";
/// Time enough to find a token and touch it.
const LIMIT: Duration = Duration::from_secs(120);

/// With `at_terminal`, it may ask for a passphrase there.
pub fn sign_statement(key: &Path, statement: &str, at_terminal: bool) -> Result<String, Phrase> {
    let mut command = Command::new(PROGRAM);
    command
        .args(["-q", "-Y", "sign", "-n", SIGNATURE_NAMESPACE, "-f"])
        .arg(key);
    if !at_terminal {
        let asker = std::env::var_os("SSH_ASKPASS").unwrap_or_else(|| "false".into());
        command
            .env("SSH_ASKPASS", asker)
            .env("SSH_ASKPASS_REQUIRE", "force");
        return program::run_tool(command, statement, LIMIT).map_err(|error| error.phrase());
    }
    let signed = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .and_then(|mut child| {
            // If it has ended without reading, its exit status says so.
            let _ = child
                .stdin
                .take()
                .map(|mut stdin| stdin.write_all(statement.as_bytes()));
            child.wait_with_output()
        });
    match signed.map_err(|cause| say!("tool.not_started", program = PROGRAM, cause = cause))? {
        output if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        }
        output => Err(say!("tool.failed", program = PROGRAM, said = output.status)),
    }
}
