//! How soon a job starts and how many finish in a second, on two slots, in turn with task-spooler and pueue.

use std::fs;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::history::{self, job};
use crate::support::queue::Background;
use crate::support::{Bench, until};
use crate::{median, megabytes, quietly, timed};

const STARTS: usize = 41;
const ROUNDS: usize = 3;
const JOBS: usize = 500;
/// At its rate, 500 would take minutes.
const PUEUE_JOBS: usize = 50;

enum Queue<'a> {
    Sophie(&'a Bench, Background),
    Spooler(&'a Bench),
    Pueue(&'a Bench, Background),
}

fn peer(bench: &Bench, program: &str, args: &[&str]) -> Command {
    let mut command = Command::new(program);
    command
        .args(args)
        .current_dir(&bench.root)
        .env_clear()
        .envs(bench.environment())
        .stdin(Stdio::null());
    command
        .env("TS_SOCKET", bench.home().join("socket"))
        .env("XDG_RUNTIME_DIR", bench.home());
    command
}

fn runs(bench: &Bench) -> usize {
    fs::metadata(bench.home().join("ran")).map_or(0, |file| file.len() as usize)
}

impl Drop for Queue<'_> {
    fn drop(&mut self) {
        match self {
            Self::Spooler(bench) => quietly(&mut peer(bench, "tsp", &["-K"])),
            Self::Sophie(_, server) | Self::Pueue(_, server) => drop(server.0.kill()),
        }
    }
}

impl<'a> Queue<'a> {
    fn sophie(bench: &'a Bench) -> Self {
        Self::Sophie(bench, bench.dispatcher())
    }

    fn spooler(bench: &'a Bench) -> Self {
        quietly(&mut peer(bench, "tsp", &["-S", "2"]));
        Self::Spooler(bench)
    }

    fn pueue(bench: &'a Bench) -> Self {
        let server = Background(
            peer(bench, "pueued", &[])
                .stdout(Stdio::null())
                .spawn()
                .unwrap(),
        );
        until("pueued listens", || {
            peer(bench, "pueue", &["parallel", "2"])
                .output()
                .unwrap()
                .status
                .success()
        });
        Self::Pueue(bench, server)
    }

    fn bench(&self) -> &Bench {
        let (Self::Sophie(bench, _) | Self::Spooler(bench) | Self::Pueue(bench, _)) = self;
        bench
    }

    /// The command that submits a job.
    fn submit(&self, name: &str) -> Command {
        match self {
            Self::Sophie(bench, _) => {
                fs::write(bench.home().join("body.md"), format!("# Job {name}\n")).unwrap();
                bench.command(&["register", "--goal", name, "--body", "../body.md"])
            }
            Self::Spooler(bench) => peer(bench, "tsp", &["sh", "-c", &job(bench)]),
            Self::Pueue(bench, _) => peer(bench, "pueue", &["add", "--", &job(bench)]),
        }
    }

    fn hold(&self, held: bool) {
        match (self, held) {
            (Self::Sophie(bench, _), _) => {
                quietly(&mut bench.command(&[if held { "pause" } else { "resume" }]))
            }
            (Self::Pueue(bench, _), _) => quietly(&mut peer(
                bench,
                "pueue",
                &[if held { "pause" } else { "start" }],
            )),
            // It cannot pause, so its two slots are taken by jobs that wait for a file to go.
            (Self::Spooler(bench), true) => {
                bench.write("held", "");
                let wait = "while [ -e held ]; do sleep 0.005; done";
                (0..2).for_each(|_| quietly(&mut peer(bench, "tsp", &["sh", "-c", wait])));
            }
            (Self::Spooler(bench), false) => fs::remove_file(bench.path("held")).unwrap(),
        }
    }

    fn await_runs(&self, count: usize, every: Duration) {
        let deadline = Instant::now() + Duration::from_secs(600);
        while runs(self.bench()) < count {
            assert!(Instant::now() < deadline);
            sleep(every);
        }
    }

    fn start(&self, name: &str) -> Duration {
        let (before, mut command, mut child) = (runs(self.bench()), self.submit(name), None);
        let time = timed(|| {
            child = Some(command.stdout(Stdio::null()).spawn().unwrap());
            self.await_runs(before + 1, Duration::from_micros(100));
        });
        assert!(child.unwrap().wait().unwrap().success());
        sleep(Duration::from_millis(150));
        time
    }

    /// The time that each job takes of a queue that is full, until the last has run.
    fn drain(&self, round: usize) -> Duration {
        let (before, jobs) = (
            runs(self.bench()),
            if matches!(self, Self::Pueue(..)) {
                PUEUE_JOBS
            } else {
                JOBS
            },
        );
        self.hold(true);
        (0..jobs).for_each(|number| quietly(&mut self.submit(&format!("round{round}-{number}"))));
        sleep(Duration::from_secs(1));
        let time = timed(|| {
            self.hold(false);
            self.await_runs(before + jobs, Duration::from_millis(5));
        });
        sleep(Duration::from_secs(1));
        time / jobs as u32
    }
}

/// What a supervisor has that no other process shares, while its worker runs.
fn supervisor(bench: &Bench) -> f64 {
    let runner = "[runners.probe]\ncommand = ['sh', '-c', 'sleep 0.2; cat /proc/$PPID/status > s; mv s status; echo Fine']";
    bench.write(
        "sophie.toml",
        format!("{}\n{runner}\n", bench.read("sophie.toml")),
    );
    sleep(Duration::from_millis(500));
    bench.enqueue_body("probe", "# Summarise refund calls\n", &["--to", "probe"]);
    until("the probe has run", || bench.path("status").exists());
    megabytes(&bench.read("status"), "RssAnon")
}

pub fn measure(large: &Bench) {
    let (empty, spooler, pueue) = (history::workspace(0), Bench::new(), Bench::new());
    let queues = [
        Queue::spooler(&spooler),
        Queue::pueue(&pueue),
        Queue::sophie(&empty),
        Queue::sophie(large),
    ];
    let names = [
        "task-spooler",
        "pueue",
        "sophie, with no past",
        "sophie, beside the past",
    ];
    for queue in &queues {
        queue.start("first");
    }
    let in_turn = |times: usize, one: &dyn Fn(&Queue, usize) -> Duration| {
        let rows: Vec<_> = (0..times)
            .map(|number| queues.each_ref().map(|queue| one(queue, number)))
            .collect();
        [0, 1, 2, 3].map(|at| median(&rows.iter().map(|row| row[at]).collect::<Vec<_>>()))
    };
    let starts = in_turn(STARTS, &|queue, number| {
        queue.start(&format!("one-{number}"))
    });
    let rates = in_turn(ROUNDS, &|queue, round| queue.drain(round)).map(|each| 1000.0 / each);
    for (name, (start, rate)) in names.iter().zip(starts.into_iter().zip(rates)) {
        let (slower, share, faster) = (start / starts[0], rate / rates[0], rate / rates[1]);
        println!(
            "{name}: starts in {start:.1} ms ({slower:.1}x), {rate:.0} jobs a second ({share:.2}x; {faster:.0}x pueue)"
        );
    }
    println!(
        "one supervisor, beside the past: {:.1} MB of its own",
        supervisor(large)
    );
}
