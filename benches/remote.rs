//! Throughput with more and more workers, all on this machine: `cargo bench --bench remote`. It needs `nats-server`.

#![allow(
    clippy::unwrap_used,
    clippy::panic,
    clippy::print_stdout,
    reason = "it prints, or panics"
)]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/it/support/mod.rs"]
mod support;

use std::time::Instant;

use support::nats::Nats;

/// Jobs a second, from the start of the dispatcher until the last is settled.
fn rate(workers: usize, seconds: f64, jobs: usize) -> f64 {
    let nats = Nats::new();
    let hub = nats.hub("remote_slots = 64");
    let script = format!("sleep {seconds}; echo Fine");
    let _workers: Vec<_> = (0..workers)
        .map(|number| nats.worker(&format!("w{number}"), &script))
        .collect();
    (0..jobs).for_each(|number| drop(hub.enqueue(&format!("job{number}"))));
    let start = Instant::now();
    hub.drain();
    let rate = jobs as f64 / start.elapsed().as_secs_f64();
    assert_eq!(hub.columns("list", &["state"]), vec!["succeeded"; jobs]);
    rate
}

fn main() {
    for (seconds, each, crews) in [
        (1.0, 10, &[1, 2, 4, 8, 16, 32][..]),
        (0.0, 50, &[1, 2, 4, 8]),
    ] {
        println!("== jobs that sleep {seconds} s, {each} for each worker");
        let mut alone = None;
        for &workers in crews {
            let rate = rate(workers, seconds, each * workers);
            let linear = *alone.get_or_insert(rate) * workers as f64;
            println!(
                "{workers:2} workers: {rate:5.2} jobs a second, {:3.0}% of linear",
                100.0 * rate / linear
            );
        }
    }
}
