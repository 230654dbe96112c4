//! Measures the console in a pseudo-terminal of 160 by 48, while it is the dispatcher of a
//! workspace with a long history.

use std::fs::{self, File};
use std::io::Write;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::support::queue::ASKS;
use crate::support::terminal::{ENTER, Terminal, command};
use crate::support::{BINARY, Bench};
use crate::{median, megabytes, percentile, timed};

/// How long the idle console is watched.
const IDLE: Duration = Duration::from_secs(20);
/// How many requests arrive at once in the burst.
const BURST: usize = 20_000;
/// How many responses are written to time a file change.
const FILE_CHANGES: usize = 41;

const PAGE_DOWN: &str = "\x1b[6~";
const BACKSPACE: &str = "\x7f";
const CTRL_C: &str = "\x03";

/// Prints all figures for a workspace of `size` attempts, and removes the lane that it adds.
pub fn measure(bench: &Bench, size: usize, cat_ms: f64) {
    let all_listed = format!("Attempts {size} ");
    report_start_up(bench, &all_listed, cat_ms);

    for folder in ["inbox", "outbox"] {
        fs::create_dir_all(bench.path(&format!("orchestration/glm/{folder}"))).unwrap();
    }
    let mut console = open(bench);
    console.sees(&all_listed);
    println!(
        "idle console and dispatcher: {:.2}% of a core",
        idle_cpu_percent(&console)
    );

    let key_times = time_keys(&mut console);
    println!(
        "key to frame: median {:.1} ms, 99th percentile {:.1} ms",
        median(&key_times),
        percentile(&key_times, 99)
    );
    let change_times = time_file_changes(bench, &mut console);
    println!(
        "file change to screen: median {:.1} ms",
        median(&change_times)
    );
    println!(
        "memory: {:.0} MB, at most {:.0} MB",
        memory(&console, "VmRSS"),
        memory(&console, "VmHWM")
    );

    let watches = count_watches(&console);
    let growth = growth_following_log(bench, &mut console);
    println!("{watches} watches; growth while following a 1 GB log: {growth:.1} MB");

    // The file changes have each added an attempt, and so has the log.
    report_burst(bench, &mut console, size + FILE_CHANGES + 1);
    console.quit();
    fs::remove_dir_all(bench.path("orchestration/glm")).unwrap();
    rustix::fs::sync();
}

/// Prints how soon a new console answers a key, and how soon it shows `all_listed`.
fn report_start_up(bench: &Bench, all_listed: &str, cat_ms: f64) {
    let mut until_usable = Vec::new();
    let mut until_listed = Vec::new();
    for _ in 0..5 {
        let start = Instant::now();
        let mut console = open(bench);
        console.sees("Summarise").send("?").sees("↑↓");
        until_usable.push(start.elapsed());
        console.send("?").sees(all_listed);
        until_listed.push(start.elapsed());
        console.quit();
    }
    println!(
        "first rows, and a key answered: {:.0} ms; everything usable: {:.0} ms ({:.3}x)",
        median(&until_usable),
        median(&until_listed),
        median(&until_listed) / cat_ms
    );
}

/// The share of a core that the console uses while nothing happens, in percent.
fn idle_cpu_percent(console: &Terminal) -> f64 {
    sleep(Duration::from_secs(2));
    let before = cpu_ticks(console);
    sleep(IDLE);
    // A tick is a hundredth of a second, so ticks a second are percent.
    (cpu_ticks(console) - before) / IDLE.as_secs_f64()
}

/// Times each key of eight rounds that move, page, type and erase two filters, and leave the
/// filter.
fn time_keys(console: &mut Terminal) -> Vec<Duration> {
    let mut times = Vec::new();
    for _ in 0..8 {
        for key in ["j", "j", "j", PAGE_DOWN, "k", "G", "g", "/"] {
            times.push(time_key(console, key));
        }
        for filter in ["refund 77", "초안 nora"] {
            for letter in filter.chars() {
                times.push(time_key(console, &letter.to_string()));
            }
            for _ in filter.chars() {
                times.push(time_key(console, BACKSPACE));
            }
        }
        times.push(time_key(console, ENTER));
    }
    times
}

/// The time from a key to the next frame.
pub fn time_key(console: &mut Terminal, key: &str) -> Duration {
    sleep(Duration::from_millis(30));
    let before = console.output(|output| output.frames);
    timed(|| {
        console
            .send(key)
            .until("a frame", |output| output.frames > before)
    })
}

/// Writes responses that ask for approval, and times each until the console counts it.
fn time_file_changes(bench: &Bench, console: &mut Terminal) -> Vec<Duration> {
    let mut times = Vec::new();
    for number in 0..FILE_CHANGES {
        sleep(Duration::from_millis(50));
        let start = Instant::now();
        bench.write(
            &format!("orchestration/glm/outbox/new-{number}-response.md"),
            format!("---\nrequest_id: new-{number}\n{ASKS}\n---\nReady.\n"),
        );
        console.sees(&format!("Needs you {} ", number + 1));
        times.push(start.elapsed());
    }
    times
}

/// How many megabytes the console grows by while it follows a log that grows to 1 GB.
fn growth_following_log(bench: &Bench, console: &mut Terminal) -> f64 {
    bench.foreign("noisy", "running", "");
    let mut log = File::create(bench.path("orchestration/tasks/noisy/output.log")).unwrap();
    log.write_all(b"The first line\n").unwrap();
    console
        .sees("1 running")
        .send("g")
        .sees("Work on noisy")
        .click("Work on noisy")
        .click("Log")
        .sees("The first line");

    let before = memory(console, "VmRSS");
    let megabyte = "A line of the log, of forty bytes in all\n".repeat(25_000);
    for _ in 0..1000 {
        log.write_all(megabyte.as_bytes()).unwrap();
    }
    log.write_all(b"The last line\n").unwrap();
    console.sees("The last line");

    fs::remove_dir_all(bench.path("orchestration/tasks/noisy")).unwrap();
    memory(console, "VmRSS") - before
}

/// Writes a burst of requests, and opens and closes the palette until all are listed.
fn report_burst(bench: &Bench, console: &mut Terminal, listed_before: usize) {
    let all_listed = format!("Attempts {} ", listed_before + BURST);
    let start = Instant::now();
    let mut key_times = Vec::new();
    std::thread::scope(|scope| {
        scope.spawn(|| write_burst(bench));
        while !console.text().contains(&all_listed) {
            assert!(
                start.elapsed() < Duration::from_secs(120),
                "{}",
                console.text()
            );
            sleep(Duration::from_millis(20));
            key_times.push(timed(|| console.send(":").sees("│ : ")));
            key_times.push(timed(|| console.send(CTRL_C).loses("│ : ")));
        }
    });

    let seconds = start.elapsed().as_secs_f64();
    let slowest = percentile(&key_times, 100);
    let idle = idle_cpu_percent(console);
    println!(
        "{BURST} files at once: all listed after {seconds:.1} s, slowest key {slowest:.0} ms, \
         then {idle:.2}% idle"
    );
}

fn write_burst(bench: &Bench) {
    for number in 0..BURST {
        let name = format!("orchestration/glm/inbox/burst-{number}-request.md");
        fs::write(bench.path(&name), "Do this.\n").unwrap();
    }
}

pub fn open(bench: &Bench) -> Terminal {
    let command = command(&[BINARY], &bench.root, &bench.environment());
    Terminal::start(command, (160, 48))
}

/// The path of `name` in the console's folder under `/proc`.
fn proc_path(console: &Terminal, name: &str) -> String {
    format!("/proc/{}/{name}", console.child.process_id().unwrap())
}

/// The console's memory in megabytes: `VmRSS` for the present size, `VmHWM` for the peak.
fn memory(console: &Terminal, key: &str) -> f64 {
    let status = fs::read_to_string(proc_path(console, "status")).unwrap();
    megabytes(&status, key)
}

/// The console's user and system time so far, which are fields 14 and 15 of `stat`.
fn cpu_ticks(console: &Terminal) -> f64 {
    let stat = fs::read_to_string(proc_path(console, "stat")).unwrap();
    let fields = stat.split(' ').skip(13).take(2);
    fields.map(|ticks| ticks.parse::<f64>().unwrap()).sum()
}

/// How many inotify watches the console has.
fn count_watches(console: &Terminal) -> usize {
    let descriptors = fs::read_dir(proc_path(console, "fdinfo")).unwrap();
    let mut watches = 0;
    for descriptor in descriptors.flatten() {
        let info = fs::read_to_string(descriptor.path()).unwrap_or_default();
        watches += info.matches("inotify wd").count();
    }
    watches
}
