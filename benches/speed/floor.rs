//! The least that a job can cost: the syncs of one attempt, one start of a process that does nothing,
//! and the job itself.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use crate::history::job;
use crate::support::Bench;
use crate::{run_quietly, timed};

const SLOTS: usize = 2;

pub fn time_per_job(bench: &Bench, round: usize, jobs: usize) -> Duration {
    let time = timed(|| {
        std::thread::scope(|scope| {
            for slot in 0..SLOTS {
                scope.spawn(move || {
                    for number in (slot..jobs).step_by(SLOTS) {
                        run_attempt(bench, &format!("{round}-{number}"));
                    }
                });
            }
        });
    });
    time / jobs as u32
}

/// Times what comes before a job runs: one process that submits it, with its two syncs, and the
/// start of the attempt.
pub fn time_start(bench: &Bench, number: usize) -> Duration {
    let id = format!("one-{number}");
    sleep(Duration::from_millis(150));
    timed(|| {
        run_quietly(&mut Command::new("true"));
        replace_file(&bench.path(&format!("{id}-request")));
        sync_dir(&bench.root);
        start_attempt(bench, &id);
    })
}

/// Makes the first five syncs in the order in which a supervisor does, and runs the job.
fn start_attempt(bench: &Bench, id: &str) {
    let dir = bench.path(id);
    fs::create_dir(&dir).unwrap();
    sync_dir(&bench.root);
    replace_file(&dir.join("state"));
    sync_dir(&dir);
    replace_file(&dir.join("memory"));
    replace_file(&dir.join("context"));
    run_quietly(Command::new("sh").args(["-c", &job(bench)]));
}

/// Makes all ten syncs of an attempt.
fn run_attempt(bench: &Bench, id: &str) {
    let dir = bench.path(id);
    run_quietly(&mut Command::new("true"));
    start_attempt(bench, id);

    replace_file(&bench.path(&format!("{id}-response")));
    sync_dir(&bench.root);
    let mut trail = File::options()
        .create(true)
        .append(true)
        .open(bench.path("trail"))
        .unwrap();
    trail.write_all(&[b'x'; 500]).unwrap();
    trail.sync_data().unwrap();
    replace_file(&dir.join("state"));
    sync_dir(&dir);
}

fn replace_file(path: &Path) {
    let temp_path = path.with_extension("new");
    let mut file = File::create(&temp_path).unwrap();
    file.write_all(&[b'x'; 500]).unwrap();
    file.sync_all().unwrap();
    fs::rename(temp_path, path).unwrap();
}

fn sync_dir(dir: &Path) {
    File::open(dir).unwrap().sync_all().unwrap();
}
