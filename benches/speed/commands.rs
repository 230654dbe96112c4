//! Compares the commands that read the queue with `cat` of the queue's files.

use std::process::{Command, Stdio};
use std::time::Duration;

use crate::support::Bench;
use crate::support::queue::ASKS;
use crate::{median, run_quietly, timed};

const ROUNDS: usize = 7;

/// The median of three runs, in milliseconds.
pub fn time_cat(bench: &Bench) -> f64 {
    let mut cat = Command::new("sh");
    let script = "find orchestration -name '*.md' -o -name '*.json' | xargs cat";
    cat.args(["-c", script]).current_dir(&bench.root);
    let mut times = vec![timed(|| run_quietly(&mut cat))];
    // Files that do not fit in memory take minutes to read, and as long every time.
    while times.len() < 3 && times[0] < Duration::from_secs(60) {
        times.push(timed(|| run_quietly(&mut cat)));
    }
    median(&times)
}

/// Each command is timed just after new work has arrived, when it has to list the folders, and again
/// when nothing has changed.
pub fn measure(bench: &Bench, size: usize, cat_ms: f64) {
    let old = format!("past-{:06}", size / 2);
    for name in [
        "show", "approve", "verify", "ask", "pending", "list", "tasks",
    ] {
        let mut after_change = Vec::new();
        let mut unchanged = Vec::new();
        for round in 0..ROUNDS {
            let held = [0, 1].map(|turn| format!("held-{name}-{round}-{turn}"));
            for id in &held {
                bench.foreign(id, "succeeded", ASKS);
                bench.write(&format!("orchestration/main/goals/{id}.json"), "{}");
                bench.write(
                    &format!("orchestration/main/done/{id}-main-request.md"),
                    "# Work\n",
                );
                bench.write(
                    &format!("orchestration/main/outbox/{id}-main-response.md"),
                    "status: done\n",
                );
            }
            std::thread::sleep(Duration::from_millis(100));
            for (id, times) in held.iter().zip([&mut after_change, &mut unchanged]) {
                let args = match name {
                    "show" | "verify" => vec![name, &old],
                    "approve" | "ask" => vec![name, id],
                    _ => vec![name, "--json"],
                };
                let mut command = bench.command(&args);
                command.stdout(Stdio::null()).stderr(Stdio::null());
                times.push(timed(|| {
                    assert!(command.status().unwrap().code() < Some(2), "{args:?}")
                }));
            }
        }
        let (after_change, unchanged) = (median(&after_change), median(&unchanged));
        println!(
            "{name}: {after_change:.0} ms after a change ({:.3}x), {unchanged:.0} ms the next time ({:.3}x)",
            after_change / cat_ms,
            unchanged / cat_ms
        );
    }
}
