//! Copying on macOS's own Terminal, which ignores the clipboard sequence (OSC 52).

use std::env;
use std::io::{self, Write};
use std::process::{Command, Stdio};

/// Over SSH the variable may come along, and `pbcopy` would fill the clipboard of the wrong machine.
pub fn needs_pbcopy() -> bool {
    env::var_os("TERM_PROGRAM").is_some_and(|name| name == "Apple_Terminal")
        && env::var_os("SSH_TTY").is_none()
}

pub fn pbcopy(text: &str) -> io::Result<()> {
    // It reads its input in the locale's encoding.
    let mut command = Command::new("pbcopy");
    command
        .env("LC_ALL", "en_US.UTF-8")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut child = command.spawn()?;
    let written = child
        .stdin
        .take()
        .map_or(Ok(()), |mut stdin| stdin.write_all(text.as_bytes()));
    let status = child.wait()?;
    if status.success() {
        written
    } else {
        Err(io::Error::other(status.to_string()))
    }
}
