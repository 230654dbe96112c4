//! Drives the release binary from outside, beside its peers: `cargo bench --bench speed [-- PART…]`.
//!
//! The parts are `dispatch`, `list` and `console`. It is for Linux, and needs `tsp`, `pueue` and `pueued`.

#![allow(
    clippy::unwrap_used,
    clippy::panic,
    clippy::print_stdout,
    reason = "a benchmark prints, or panics"
)]

mod console;
mod dispatch;
mod history;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/it/support/mod.rs"]
mod support;

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use support::Bench;

const SIZES: [usize; 2] = [10_000, 100_000];

/// In milliseconds.
fn percentile(times: &[Duration], percent: usize) -> f64 {
    let mut times = times.to_vec();
    times.sort();
    times[(times.len() - 1) * percent / 100].as_secs_f64() * 1000.0
}

fn median(times: &[Duration]) -> f64 {
    percentile(times, 50)
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn quietly(command: &mut Command) {
    assert!(
        command.stdout(Stdio::null()).status().unwrap().success(),
        "{command:?}"
    );
}

/// A line of a process's `status`, in megabytes.
fn megabytes(status: &str, key: &str) -> f64 {
    let line = status.lines().find(|line| line.starts_with(key)).unwrap();
    line.split_whitespace()
        .nth(1)
        .unwrap()
        .parse::<f64>()
        .unwrap()
        * 1024.0
        / 1e6
}

fn list(bench: &Bench, size: usize) {
    assert_eq!(bench.json(&["list"]).as_array().unwrap().len(), size);
    let mut cat = Command::new("sh");
    let documents = "find orchestration -name '*.md' -o -name '*.json' | xargs cat";
    cat.args(["-c", documents]).current_dir(&bench.root);
    let pair = |_| {
        (
            timed(|| quietly(&mut bench.command(&["list", "--json"]))),
            timed(|| quietly(&mut cat)),
        )
    };
    let (ours, cats): (Vec<_>, Vec<_>) = (0..5).map(pair).unzip();
    let (ours, cat) = (median(&ours), median(&cats));
    println!(
        "list --json: {ours:.0} ms, cat {cat:.0} ms, {:.2}x",
        ours / cat
    );
}

fn main() {
    let parts: Vec<String> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|named| named == part);
    // They are removed last, since ext4 is slow to make files for minutes after many were deleted.
    let mut measured = Vec::new();
    for size in SIZES {
        println!("== {size} finished attempts");
        let bench = history::workspace(size);
        if wanted("list") {
            list(&bench, size);
        }
        if wanted("console") {
            console::measure(&bench, size);
        }
        if wanted("dispatch") && Some(&size) == SIZES.last() {
            dispatch::measure(&bench);
        }
        measured.push(bench);
    }
}
