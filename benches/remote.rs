//! Measures throughput with more and more remote workers, all on this machine:
//! `cargo bench --bench remote`. It needs `nats-server`.

#![allow(
    clippy::unwrap_used,
    clippy::panic,
    clippy::print_stdout,
    reason = "a benchmark prints, or panics"
)]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/it/support/mod.rs"]
mod support;

use std::time::Instant;

use support::nats::Nats;

fn main() {
    report_scaling(1.0, 10, &[1, 2, 4, 8, 16, 32]);
    report_scaling(0.0, 50, &[1, 2, 4, 8]);
}

/// Prints the rate for each number of workers, and compares it with the first, which is one worker.
fn report_scaling(seconds: f64, jobs_per_worker: usize, worker_counts: &[usize]) {
    println!("== jobs that sleep {seconds} s, {jobs_per_worker} for each worker");
    let mut rate_of_one = None;
    for &workers in worker_counts {
        let rate = jobs_per_second(workers, seconds, jobs_per_worker * workers);
        let linear = *rate_of_one.get_or_insert(rate) * workers as f64;
        let percent = 100.0 * rate / linear;
        println!("{workers:2} workers: {rate:5.2} jobs a second, {percent:3.0}% of linear");
    }
}

/// Runs jobs that each sleep for `seconds`, timed from the start of the dispatcher to its end.
fn jobs_per_second(workers: usize, seconds: f64, jobs: usize) -> f64 {
    let nats = Nats::new();
    let hub = nats.hub("remote_slots = 64");
    let script = format!("sleep {seconds}; echo Fine");
    let _workers: Vec<_> = (0..workers)
        .map(|number| nats.worker(&format!("w{number}"), &script))
        .collect();
    for number in 0..jobs {
        hub.enqueue(&format!("job{number}"));
    }

    let start = Instant::now();
    hub.drain();
    let rate = jobs as f64 / start.elapsed().as_secs_f64();
    assert_eq!(hub.columns("list", &["state"]), vec!["succeeded"; jobs]);
    rate
}
