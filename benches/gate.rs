//! Times `sophie check` from outside, start-up and output included: `cargo bench --bench gate`.

use std::error::Error;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// How often each case runs. The median time is reported.
const RUNS: usize = 11;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut stdout = io::stdout();

    // A false value is looked for in the whole source, so it costs a pass over every line.
    for are_true in [true, false] {
        for (claims, megabytes) in [(1_000, 10), (10_000, 100)] {
            let millis = time_cited(folder.path(), claims, megabytes, are_true)?.as_millis();
            writeln!(
                stdout,
                "{claims:>6} {are_true:<5} claims, {megabytes:>3} MB source: {millis:>5} ms"
            )?;
        }
    }
    for (length, megabytes) in [(200, 10), (2_000, 100)] {
        let millis = time_uncited(folder.path(), length, megabytes)?.as_millis();
        writeln!(
            stdout,
            "{length:>6} uncited lines, {megabytes:>3} MB source: {millis:>5} ms"
        )?;
    }
    Ok(())
}

/// Times the check of `claims` claims whose citations are spread evenly over the source.
fn time_cited(folder: &Path, claims: usize, megabytes: usize, are_true: bool) -> Result<Duration> {
    let source_lines = write_source(folder, megabytes)?;
    let mut page = String::new();
    for number in 0..claims {
        let index = number * (source_lines - 1) / claims;
        page += &format!("- {} ← source.txt:{}\n", claim(index, are_true), index + 1);
    }
    fs::write(folder.join("page.md"), page)?;

    let (time, report) = time_check(folder, &["--evidence-only"])?;
    let status = if are_true {
        "wording-only"
    } else {
        "unsupported"
    };
    let matching = count_claims(&report, "status", status);
    if matching != claims {
        return Err(format!("{matching} of {claims} claims are {status}").into());
    }
    Ok(time)
}

/// Times the check of a deliverable of `length` lines with no citations. Every tenth line has a
/// value that the source does not have.
fn time_uncited(folder: &Path, length: usize, megabytes: usize) -> Result<Duration> {
    let source_lines = write_source(folder, megabytes)?;
    let mut page = String::new();
    for number in 0..length {
        let index = number * (source_lines - 1) / length;
        let is_true = !number.is_multiple_of(10);
        page += &format!("- {}.\n", claim(index, is_true));
    }
    fs::write(folder.join("page.md"), page)?;

    let (time, report) = time_check(folder, &["--against", "source.txt"])?;
    let unmarked = count_claims(&report, "mark", "ok");
    if unmarked != length - length / 10 {
        return Err(format!("{unmarked} of {length} lines are not marked").into());
    }
    Ok(time)
}

/// Returns the median time of `sophie check page.md` with these flags, and its last report.
fn time_check(folder: &Path, flags: &[&str]) -> Result<(Duration, Value)> {
    let mut times = Vec::new();
    let mut report = Vec::new();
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

/// How many of the report's claims have `value` under `key`.
fn count_claims(report: &Value, key: &str, value: &str) -> usize {
    let Some(claims) = report["claims"].as_array() else {
        return 0;
    };
    claims.iter().filter(|claim| claim[key] == value).count()
}

/// Writes a `source.txt` of `megabytes`, and returns how many lines it has.
fn write_source(folder: &Path, megabytes: usize) -> Result<usize> {
    let mut source = String::new();
    let mut lines = 0;
    while source.len() < megabytes * 1_000_000 {
        source += &source_line(lines);
        source.push('\n');
        lines += 1;
    }
    fs::write(folder.join("source.txt"), source)?;
    Ok(lines)
}

/// The number that line `index` of the source states. It is even, so no line states it plus one.
fn amount(index: usize) -> usize {
    index * 2 + 1000
}

/// Line `index` of the source. Korean and English lines alternate.
fn source_line(index: usize) -> String {
    let count = amount(index);
    let month = index % 12 + 1;
    let day = index % 28 + 1;
    if index.is_multiple_of(2) {
        format!(
            "{month}월 {day}일 회의에서 교육 예산을 {count}만 원으로 정했고 담당자는 세 명으로 한다."
        )
    } else {
        format!(
            "On 2026-{month:02}-{day:02} the support team closed {count} tickets under OPS-{index}, within two hours each."
        )
    }
}

/// A claim that restates line `index` with its values spelled differently. A false one is off by 1.
fn claim(index: usize, is_true: bool) -> String {
    let count = if is_true {
        amount(index)
    } else {
        amount(index) + 1
    };
    if index.is_multiple_of(2) {
        format!("예산은 {count}0000원이고 담당자는 3명이다")
    } else {
        format!("OPS-{index} covers {count} tickets, closed in 120 minutes")
    }
}
