//! Measures the keys on the largest diff that the console shows whole: 500 files, 30 MB.

use std::fmt::Write;
use std::time::Duration;

use crate::console::{open, time_key};
use crate::support::Bench;
use crate::support::queue::ASKS;
use crate::{median, percentile, timed};

const FILES: usize = 500;
const HUNKS_PER_FILE: usize = 100;
const PAGE_DOWN: &str = "\x1b[6~";

pub fn measure() {
    let bench = Bench::new();
    bench.write("sophie.toml", "");
    bench.foreign("change", "succeeded", ASKS);
    let patch = patch();
    bench.write("orchestration/tasks/change/artifacts/changes.diff", &patch);

    let mut console = open(&bench);
    let opening = timed(|| {
        console.sees("module_0/file.rs +200 -200");
    });
    console.send("z").sees("Esc back");

    let mut times: Vec<Duration> = Vec::new();
    for _ in 0..8 {
        for key in [
            "j", "j", PAGE_DOWN, "w", "w", "j", "W", ".", ".", ",", "G", "k", "g", "/",
        ] {
            times.push(time_key(&mut console, key));
        }
        // The first letters match on every line, the whole only in the last file, and the rest nowhere.
        for letter in "total_499_9x".chars() {
            times.push(time_key(&mut console, &letter.to_string()));
        }
        for key in ["\x7f", "\r", "n", "n", "N"] {
            times.push(time_key(&mut console, key));
        }
        console.send("\x1b").loses("matches");
    }
    println!(
        "diff of {FILES} files and {} MB: shown after {:.0} ms; {} keys to frame: median {:.1} ms, slowest {:.1} ms",
        patch.len() / 1_000_000,
        median(&[opening]),
        times.len(),
        median(&times),
        percentile(&times, 100)
    );
    console.quit();
}

fn patch() -> String {
    let mut patch = String::new();
    for file in 0..FILES {
        let path = format!("src/module_{file}/file.rs");
        writeln!(
            patch,
            "diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}"
        )
        .unwrap();
        for hunk in 0..HUNKS_PER_FILE {
            let start = hunk * 20 + 1;
            writeln!(patch, "@@ -{start},8 +{start},8 @@").unwrap();
            for (sign, word) in [(' ', "kept"); 3]
                .into_iter()
                .chain([('-', "old"), ('-', "old"), ('+', "new"), ('+', "new")])
                .chain([(' ', "kept"); 3])
            {
                writeln!(
                    patch,
                    "{sign}    let total_{file}_{hunk} = {word}_price * count + fee(order);"
                )
                .unwrap();
            }
        }
    }
    patch
}
