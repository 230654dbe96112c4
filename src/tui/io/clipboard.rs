//! Copies text in macOS's own Terminal, which ignores the clipboard sequence (OSC 52).

use std::env;
use std::io::{self, Write};
use std::process::{Command, Stdio};

/// Whether the console runs in Terminal on this machine. `TERM_PROGRAM` may be passed on over SSH,
/// where `pbcopy` would fill the clipboard of the wrong machine.
pub fn needs_pbcopy() -> bool {
    env::var_os("TERM_PROGRAM").is_some_and(|name| name == "Apple_Terminal")
        && env::var_os("SSH_TTY").is_none()
}

pub fn pbcopy(text: &str) -> io::Result<()> {
    // `pbcopy` reads its input in the locale's encoding.
    let mut child = Command::new("pbcopy")
        .env("LC_ALL", "en_US.UTF-8")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let write_result = match child.stdin.take() {
        Some(mut stdin) => stdin.write_all(text.as_bytes()),
        None => Ok(()),
    };

    let status = child.wait()?;
    if !status.success() {
        return Err(io::Error::other(status.to_string()));
    }
    write_result
}
