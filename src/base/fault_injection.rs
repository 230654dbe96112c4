//! Lets a test break a durable write. In a release build this does nothing.
//!
//! [`super::commit`] calls [`failpoint`] just before and after its writes, and a landing does so
//! around the moving of a branch. The calls are numbered
//! from 1, and a test picks one by its number through the environment:
//!
//! | Variable | Effect |
//! |---|---|
//! | `SOPHIE_TEST_CRASH_AT` | Kills the process at that call |
//! | `SOPHIE_TEST_PANIC_AT` | Makes the thread that reaches that call panic |
//! | `SOPHIE_TEST_FULL_FROM` | Makes that call and every later one fail as on a full disk |
//! | `SOPHIE_TEST_TALLY` | Names a file in which all processes count together, not each alone |

use std::env;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::io::Errno;
use rustix::process::{Signal, getpid, kill_process};

/// Crashes, panics or fails if a test has asked for that at this call.
pub fn failpoint() -> io::Result<()> {
    if !cfg!(test_hooks) {
        return Ok(());
    }
    let call = next_call_number()?;

    if number_from_env("SOPHIE_TEST_CRASH_AT") == Some(call) {
        kill_process(getpid(), Signal::KILL)?;
    }
    assert_ne!(
        number_from_env("SOPHIE_TEST_PANIC_AT"),
        Some(call),
        "a test has asked for this panic"
    );
    if number_from_env("SOPHIE_TEST_FULL_FROM").is_some_and(|first| call >= first) {
        return Err(Errno::NOSPC.into());
    }
    Ok(())
}

fn next_call_number() -> io::Result<u64> {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let Some(tally_path) = env::var_os("SOPHIE_TEST_TALLY") else {
        return Ok(CALLS.fetch_add(1, Ordering::Relaxed) + 1);
    };
    // Appends are atomic, so the position after this byte is a number that no other process gets.
    let mut tally = File::options().append(true).create(true).open(tally_path)?;
    tally.write_all(b".")?;
    tally.stream_position()
}

fn number_from_env(variable: &str) -> Option<u64> {
    env::var(variable).ok()?.parse().ok()
}
