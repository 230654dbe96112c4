//! Measures the release binary from outside, and compares it with other job queues:
//! `cargo bench --bench speed [-- PART…]`.
//!
//! The parts are `diff`, `worktree`, `dispatch`, `console` (each in its own file) and `list`. The last
//! three run in a workspace that `history` fills. The benchmark is for Linux, and needs `tsp`, `pueue` and `pueued`.

#![allow(
    clippy::unwrap_used,
    clippy::panic,
    clippy::print_stdout,
    reason = "a benchmark prints, or panics"
)]

mod console;
mod diff;
mod dispatch;
mod history;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/it/support/mod.rs"]
mod support;
mod worktree;

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use support::Bench;

/// How many finished attempts each workspace has.
const SIZES: [usize; 2] = [10_000, 100_000];

fn main() {
    let parts: Vec<String> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|named| named == part);
    if wanted("diff") {
        diff::measure();
    }
    if wanted("worktree") {
        worktree::measure();
    }
    if !["list", "console", "dispatch"].into_iter().any(wanted) {
        return;
    }
    // The workspaces are removed last, because ext4 is slow to create files for minutes after many
    // were deleted.
    let mut workspaces = Vec::new();
    for size in SIZES {
        println!("== {size} finished attempts");
        let bench = history::workspace(size);
        if wanted("list") {
            measure_list(&bench, size);
        }
        if wanted("console") {
            console::measure(&bench, size);
        }
        if wanted("dispatch") && Some(&size) == SIZES.last() {
            dispatch::measure(&bench);
        }
        workspaces.push(bench);
    }
}

/// Compares `sophie list` with `cat` of the same files.
fn measure_list(bench: &Bench, size: usize) {
    assert_eq!(bench.json(&["list"]).as_array().unwrap().len(), size);
    let mut cat = Command::new("sh");
    let script = "find orchestration -name '*.md' -o -name '*.json' | xargs cat";
    cat.args(["-c", script]).current_dir(&bench.root);

    let mut list_times = Vec::new();
    let mut cat_times = Vec::new();
    for _ in 0..5 {
        list_times.push(timed(|| {
            run_quietly(&mut bench.command(&["list", "--json"]))
        }));
        cat_times.push(timed(|| run_quietly(&mut cat)));
    }

    let list_ms = median(&list_times);
    let cat_ms = median(&cat_times);
    let ratio = list_ms / cat_ms;
    println!("list --json: {list_ms:.0} ms, cat {cat_ms:.0} ms, {ratio:.2}x");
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
