//! Lets a test break a durable write. A release build has none of it.
//!
//! The points just before and after the writes are counted: by each process, or, if `SOPHIE_TEST_TALLY` names a
//! file, by all together. `SOPHIE_TEST_CRASH_AT` kills the process at that point, and `SOPHIE_TEST_FULL_FROM`
//! makes that point and every later one fail as on a full disk. `SOPHIE_TEST_PANIC_AT` makes the thread that
//! reaches that point panic.

use std::io::{self, Seek, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, fs};

use rustix::process::{Signal, getpid, kill_process};

pub fn failpoint() -> io::Result<()> {
    static PASSED: AtomicU64 = AtomicU64::new(0);
    if !cfg!(debug_assertions) {
        return Ok(());
    }
    let passed = match env::var_os("SOPHIE_TEST_TALLY") {
        Some(tally) => {
            let mut tally = fs::File::options().append(true).create(true).open(tally)?;
            tally
                .write_all(b".")
                .and_then(|()| tally.stream_position())?
        }
        None => PASSED.fetch_add(1, Ordering::Relaxed) + 1,
    };
    let number = |name| env::var(name).ok()?.parse::<u64>().ok();
    if number("SOPHIE_TEST_CRASH_AT") == Some(passed) {
        kill_process(getpid(), Signal::KILL)?;
    }
    assert_ne!(
        number("SOPHIE_TEST_PANIC_AT"),
        Some(passed),
        "a test has asked for this panic"
    );
    match number("SOPHIE_TEST_FULL_FROM") {
        Some(from) if passed >= from => Err(rustix::io::Errno::NOSPC.into()),
        _ => Ok(()),
    }
}
