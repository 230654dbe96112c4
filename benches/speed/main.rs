//! Measures the release binary from outside, and compares it with other job queues:
//! `cargo bench --bench speed [-- PART… SIZE]`.
//!
//! The parts are `diff`, `worktree`, `plan`, `console`, `commands` and `dispatch`, each in its own file. The last
//! three run in a workspace that `history` fills. The benchmark is for Linux, and needs `tsp`, `pueue` and `pueued`.

#![allow(
    clippy::unwrap_used,
    clippy::panic,
    clippy::print_stdout,
    reason = "a benchmark prints, or panics"
)]

mod commands;
mod console;
mod diff;
mod dispatch;
mod floor;
mod history;
mod plan;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/it/support/mod.rs"]
mod support;
mod worktree;

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// How many finished attempts the workspace has, unless a number is given.
const DEFAULT_SIZE: usize = 100_000;

fn main() {
    let parts: Vec<String> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    let wanted = |part: &str| {
        parts.iter().all(|named| named.parse::<usize>().is_ok())
            || parts.iter().any(|named| named == part)
    };
    if wanted("diff") {
        diff::measure();
    }
    if wanted("worktree") {
        worktree::measure();
    }
    if wanted("plan") {
        plan::measure();
    }
    if !["commands", "console", "dispatch"].into_iter().any(wanted) {
        return;
    }
    let size = parts
        .iter()
        .find_map(|part| part.parse().ok())
        .unwrap_or(DEFAULT_SIZE);
    println!("== {size} finished attempts");
    let bench = history::workspace(size);
    println!(
        "making the index: {:.1} s",
        timed(|| bench.ok(&["pending"])).as_secs_f64()
    );
    let cat_ms = commands::time_cat(&bench);
    println!("cat of the queue's files: {cat_ms:.0} ms");
    if wanted("console") {
        console::measure(&bench, size, cat_ms);
    }
    if wanted("commands") {
        commands::measure(&bench, size, cat_ms);
    }
    if wanted("dispatch") {
        dispatch::measure(&bench);
    }
}

/// The time at a percentile, in milliseconds.
fn percentile(times: &[Duration], percent: usize) -> f64 {
    let mut times = times.to_vec();
    times.sort();
    times[(times.len() - 1) * percent / 100].as_secs_f64() * 1000.0
}

/// The median time, in milliseconds.
fn median(times: &[Duration]) -> f64 {
    percentile(times, 50)
}

/// How long `work` takes.
fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// Runs a command that must succeed, and discards its output.
fn run_quietly(command: &mut Command) {
    assert!(
        command.stdout(Stdio::null()).status().unwrap().success(),
        "{command:?}"
    );
}

/// The size under `key` in the text of `/proc/PID/status`, in megabytes.
fn megabytes(status: &str, key: &str) -> f64 {
    let line = status.lines().find(|line| line.starts_with(key)).unwrap();
    let kibibytes: f64 = line.split_whitespace().nth(1).unwrap().parse().unwrap();
    kibibytes * 1024.0 / 1e6
}
