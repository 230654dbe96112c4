//! The console in a pseudo-terminal of 160 by 48, as the dispatcher of a workspace with a past.

use std::fs::{self, File};
use std::io::Write;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::support::terminal::{Terminal, command};
use crate::support::{BINARY, Bench};
use crate::{median, megabytes, percentile, timed};

const IDLE: Duration = Duration::from_secs(20);
const BURST: usize = 20_000;

fn open(bench: &Bench) -> Terminal {
    Terminal::start(
        command(&[BINARY], &bench.root, &bench.environment()),
        (160, 48),
    )
}

fn of_process(console: &Terminal, file: &str) -> String {
    fs::read_to_string(format!(
        "/proc/{}/{file}",
        console.child.process_id().unwrap()
    ))
    .unwrap()
}

fn memory(console: &Terminal, key: &str) -> f64 {
    megabytes(&of_process(console, "status"), key)
}

/// The share of a core that it uses while nothing happens, in percent.
fn idle(console: &Terminal) -> f64 {
    let ticks = || {
        of_process(console, "stat")
            .split(' ')
            .skip(13)
            .take(2)
            .map(|ticks| ticks.parse::<f64>().unwrap())
            .sum::<f64>()
    };
    sleep(Duration::from_secs(2));
    let before = ticks();
    sleep(IDLE);
    (ticks() - before) / IDLE.as_secs_f64()
}

/// From the key until the screen is another.
fn press(console: &mut Terminal, key: &str) -> Duration {
    sleep(Duration::from_millis(30));
    let before = console.output(|output| output.frames);
    timed(|| {
        _ = console
            .send(key)
            .until("a frame", |output| output.frames > before)
    })
}

/// Moves, pages, types a filter, rubs it out, and leaves it.
fn keys(console: &mut Terminal) -> Vec<Duration> {
    let typed = |text: &'static str| {
        text.split_inclusive(|_| true)
            .chain(text.chars().map(|_| "\x7f"))
    };
    let moves = ["j", "j", "j", "\x1b[6~", "k", "G", "g", "/"];
    let round = || {
        moves
            .into_iter()
            .chain(typed("refund 77"))
            .chain(typed("초안 nora"))
            .chain(["\r"])
    };
    (0..8)
        .flat_map(|_| round())
        .map(|key| press(console, key))
        .collect()
}

fn changes(bench: &Bench, console: &mut Terminal) -> Vec<Duration> {
    let change = |number: usize| {
        sleep(Duration::from_millis(50));
        timed(|| {
            let response = format!(
                "---\nrequest_id: new-{number}\nstatus: done\napproval_required: true\n---\nReady.\n"
            );
            bench.write(
                &format!("orchestration/glm/outbox/new-{number}-response.md"),
                response,
            );
            console.sees(&format!("Needs you {} ", number + 1));
        })
    };
    (0..41).map(change).collect()
}

/// How much the console grows while it follows a log that grows to 1 GB.
fn following(bench: &Bench, console: &mut Terminal) -> f64 {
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
    let (before, block) = (
        memory(console, "VmRSS"),
        "A line of the log, of forty bytes in all\n".repeat(25_000),
    );
    (0..1000).for_each(|_| log.write_all(block.as_bytes()).unwrap());
    log.write_all(b"The last line\n").unwrap();
    console.sees("The last line");
    fs::remove_dir_all(bench.path("orchestration/tasks/noisy")).unwrap();
    memory(console, "VmRSS") - before
}

/// Keys are pressed from the first file until the last is listed.
fn burst(bench: &Bench, console: &mut Terminal, listed: usize) {
    let (began, mut times) = (Instant::now(), Vec::new());
    std::thread::scope(|scope| {
        let name = |number| {
            bench.path(&format!(
                "orchestration/glm/inbox/burst-{number}-request.md"
            ))
        };
        scope.spawn(move || {
            (0..BURST).for_each(|number| fs::write(name(number), "Do this.\n").unwrap())
        });
        while !console
            .text()
            .contains(&format!("Attempts {} ", listed + BURST))
        {
            assert!(
                began.elapsed() < Duration::from_secs(120),
                "{}",
                console.text()
            );
            sleep(Duration::from_millis(20));
            times.push(timed(|| _ = console.send(":").sees("│ : ")));
            times.push(timed(|| _ = console.send("\x03").loses("│ : ")));
        }
    });
    let (seconds, slowest) = (began.elapsed().as_secs_f64(), percentile(&times, 100));
    println!(
        "{BURST} files at once: all listed after {seconds:.1} s, slowest key {slowest:.0} ms, then {:.2}% idle",
        idle(console)
    );
}

pub fn measure(bench: &Bench, size: usize) {
    let all = format!("Attempts {size} ");
    let opening = |_| {
        let (began, mut console) = (Instant::now(), open(bench));
        let usable = console
            .sees("Summarise")
            .send("?")
            .sees("↑↓")
            .output(|_| began.elapsed());
        let whole = console.send("?").sees(&all).output(|_| began.elapsed());
        console.quit();
        (usable, whole)
    };
    let (usable, whole): (Vec<_>, Vec<_>) = (0..5).map(opening).unzip();
    println!(
        "first rows, and a key answered: {:.0} ms; all listed: {:.0} ms",
        median(&usable),
        median(&whole)
    );

    ["inbox", "outbox"].iter().for_each(|tray| {
        fs::create_dir_all(bench.path(&format!("orchestration/glm/{tray}"))).unwrap()
    });
    let mut console = open(bench);
    console.sees(&all);
    println!(
        "idle console and dispatcher: {:.2}% of a core",
        idle(&console)
    );
    let pressed = keys(&mut console);
    println!(
        "key to frame: median {:.1} ms, 99th percentile {:.1} ms",
        median(&pressed),
        percentile(&pressed, 99)
    );
    let changed = changes(bench, &mut console);
    println!("file change to screen: median {:.1} ms", median(&changed));
    println!(
        "memory: {:.0} MB, at most {:.0} MB",
        memory(&console, "VmRSS"),
        memory(&console, "VmHWM")
    );
    let watches = fs::read_dir(format!(
        "/proc/{}/fdinfo",
        console.child.process_id().unwrap()
    ))
    .unwrap()
    .flatten();
    let watches: usize = watches
        .map(|file| {
            fs::read_to_string(file.path())
                .unwrap_or_default()
                .matches("inotify wd")
                .count()
        })
        .sum();
    println!(
        "{watches} watches; growth while following a 1 GB log: {:.1} MB",
        following(bench, &mut console)
    );
    burst(bench, &mut console, size + changed.len() + 1);
    console.quit();
    fs::remove_dir_all(bench.path("orchestration/glm")).unwrap();
    rustix::fs::sync();
}
