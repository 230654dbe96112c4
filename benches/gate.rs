//! Times `sophie check` from outside, start-up and output included: `cargo bench --bench gate`.

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

const RUNS: usize = 11;

/// A line of the source, and a claim that respells it. The claim is false if `slip` is not 0.
fn line_and_claim(index: usize, slip: usize) -> (String, String) {
    let (count, month, day) = (index * 2 + 1000, index % 12 + 1, index % 28 + 1);
    let claimed = count + slip;
    if index.is_multiple_of(2) {
        (
            format!(
                "{month}월 {day}일 회의에서 교육 예산을 {count}만 원으로 정했고 담당자는 세 명으로 한다."
            ),
            format!("예산은 {claimed}0000원이고 담당자는 3명이다"),
        )
    } else {
        (
            format!(
                "On 2026-{month:02}-{day:02} the support team closed {count} tickets under OPS-{index}, within two hours each."
            ),
            format!("OPS-{index} covers {claimed} tickets, closed in 120 minutes"),
        )
    }
}

/// A source of `megabytes`, and how many lines it has.
fn source(megabytes: usize) -> (String, usize) {
    let (mut source, mut lines) = (String::new(), 0);
    while source.len() < megabytes * 1_000_000 {
        source += &(line_and_claim(lines, 0).0 + "\n");
        lines += 1;
    }
    (source, lines)
}

/// The median time of `sophie check` with these flags, and its last report.
fn time(folder: &Path, flags: &[&str]) -> Result<(Duration, serde_json::Value), Box<dyn Error>> {
    let (mut times, mut report) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sophie"));
        command
            .args(["check", "page.md", "--json"])
            .args(flags)
            .current_dir(folder);
        let start = Instant::now();
        report = command.output()?.stdout;
        times.push(start.elapsed());
    }
    times.sort();
    Ok((times[RUNS / 2], serde_json::from_slice(&report)?))
}

fn count(report: &serde_json::Value, key: &str, word: &str) -> usize {
    report["claims"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|claim| claim[key] == word)
        .count()
}

/// The time to check a deliverable of `length` lines with no citations. Every tenth has a value that no source has.
fn deliverable(folder: &Path, length: usize, megabytes: usize) -> Result<Duration, Box<dyn Error>> {
    let (source, lines) = source(megabytes);
    let sentence = |number: usize| {
        line_and_claim(
            number * (lines - 1) / length,
            usize::from(number.is_multiple_of(10)),
        )
        .1
    };
    std::fs::write(folder.join("source.txt"), source)?;
    std::fs::write(
        folder.join("page.md"),
        (0..length)
            .map(|number| format!("- {}.\n", sentence(number)))
            .collect::<String>(),
    )?;
    let (time, report) = time(folder, &["--against", "source.txt"])?;
    let right = count(&report, "mark", "ok");
    if right != length - length / 10 {
        return Err(format!("{right} of {length} lines are not marked").into());
    }
    Ok(time)
}

/// The time to check `claims` claims, spread evenly over a source of `megabytes`.
fn measure(
    folder: &Path,
    claims: usize,
    megabytes: usize,
    slip: usize,
) -> Result<Duration, Box<dyn Error>> {
    let (source, lines) = source(megabytes);
    let cited = (0..claims).map(|claim| claim * (lines - 1) / claims);
    let page: String = cited
        .map(|index| {
            format!(
                "- {} ← source.txt:{}\n",
                line_and_claim(index, slip).1,
                index + 1
            )
        })
        .collect();
    std::fs::write(folder.join("source.txt"), source)?;
    std::fs::write(folder.join("page.md"), page)?;
    let (time, report) = time(folder, &["--evidence-only"])?;
    let status = if slip == 0 {
        "wording-only"
    } else {
        "unsupported"
    };
    let right = count(&report, "status", status);
    if right != claims {
        return Err(format!("{right} of {claims} claims are {status}").into());
    }
    Ok(time)
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    // A false value is looked for in the whole source, so it costs a pass over every line.
    for (kind, slip) in [("true", 0), ("false", 1)] {
        for (claims, megabytes) in [(1_000, 10), (10_000, 100)] {
            let time = measure(folder.path(), claims, megabytes, slip)?;
            writeln!(
                io::stdout(),
                "{claims:>6} {kind:<5} claims, {megabytes:>3} MB source: {:>5} ms",
                time.as_millis()
            )?;
        }
    }
    for (length, megabytes) in [(200, 10), (2_000, 100)] {
        let time = deliverable(folder.path(), length, megabytes)?.as_millis();
        writeln!(
            io::stdout(),
            "{length:>6} uncited lines, {megabytes:>3} MB source: {time:>5} ms"
        )?;
    }
    Ok(())
}
