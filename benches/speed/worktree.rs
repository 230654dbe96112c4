//! Measures how long a task in a repository of 50,000 files waits for its checkout.

use std::fs;
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::support::Bench;
use crate::{median, run_quietly, timed};

const FILES: usize = 50_000;
const RUNS: usize = 5;

pub fn measure() {
    let bench = Bench::working_with("isolation = \"worktree\"\nsandbox = true", "");
    // The worker changes a file, so that its worktree stays and no deletion slows the next run.
    bench.write(
        "worker.sh",
        "touch \"$SOPHIE_ARTIFACTS/started\"; echo x > \"$SOPHIE_PROJECT_DIR/new\"; echo Done.",
    );
    bench.write("projects.yaml", "projects:\n  - {id: big, path: big}\n");
    for number in 0..FILES {
        let dir = bench.path(&format!("big/part_{}", number / 50));
        fs::create_dir_all(&dir).unwrap();
        let text = format!("fn item_{number}() {{}}\n").repeat(60);
        fs::write(dir.join(format!("file_{number}.rs")), text).unwrap();
    }
    let git = |args: &[&str]| {
        let mut command = Command::new("git");
        command.args([
            "-c",
            "user.name=a",
            "-c",
            "user.email=a@example.com",
            "-c",
            "gc.auto=0",
        ]);
        run_quietly(command.args(args).current_dir(bench.path("big")));
    };
    git(&["init", "-q"]);
    git(&["add", "-A"]);
    git(&["commit", "-qm", "Start"]);
    git(&["gc", "-q"]);

    let mut git_times = Vec::new();
    let mut sophie_times: Vec<Duration> = Vec::new();
    for run in 0..RUNS {
        let name = format!("run-{run}");
        run_quietly(&mut Command::new("sync"));
        git_times.push(timed(|| {
            git(&["worktree", "add", "-q", &format!("../../{name}")])
        }));

        bench.enqueue_body(&name, "# Work\n", &["--to", "big"]);
        run_quietly(&mut Command::new("sync"));
        let start = SystemTime::now();
        bench.drain();
        let mark = bench.path(&format!("orchestration/tasks/{name}.r1/artifacts/started"));
        let started = mark.metadata().unwrap().modified().unwrap();
        sophie_times.push(started.duration_since(start).unwrap());
    }
    let (sophie_ms, git_ms) = (median(&sophie_times), median(&git_times));
    println!(
        "{FILES} files: the worker starts after {sophie_ms:.0} ms, git worktree add takes {git_ms:.0} ms, {:.2}x",
        sophie_ms / git_ms
    );
}
