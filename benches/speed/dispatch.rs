//! Measures how soon a job starts and how many finish in a second, on two slots. Sophie takes turns
//! with task-spooler and pueue, so that all meet the same load on the machine.

use std::fs;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::history::{self, job};
use crate::support::queue::Background;
use crate::support::{Bench, until};
use crate::{floor, median, megabytes, run_quietly, timed};

/// How many single jobs are timed in each queue.
const STARTS: usize = 41;
const COLD_STARTS: usize = 11;
/// How often each queue is filled with `JOBS` jobs and drained.
const ROUNDS: usize = 3;
const JOBS: usize = 500;
/// pueue gets fewer jobs, because 500 would take it minutes.
const PUEUE_JOBS: usize = 50;

/// Prints the figures of each queue. `large` is a workspace with a long history.
pub fn measure(large: &Bench) {
    let empty = history::workspace(0);
    let spooler = Bench::new();
    let pueue = Bench::new();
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
    // The first job warms a queue up, and is not counted.
    for queue in &queues {
        queue.time_start("first");
    }

    let starts = medians_in_turn(&queues, STARTS, |queue, round| {
        queue.time_start(&format!("one-{round}"))
    });
    let millis_per_job = medians_in_turn(&queues, ROUNDS, Queue::time_per_job);
    let rates = millis_per_job.map(|millis| 1000.0 / millis);

    let [spooler_start, ..] = starts;
    let [spooler_rate, pueue_rate, ..] = rates;
    for (index, name) in names.iter().enumerate() {
        let start = starts[index];
        let rate = rates[index];
        println!(
            "{name}: starts in {start:.1} ms ({:.1}x), {rate:.0} jobs a second ({:.2}x; {:.0}x pueue)",
            start / spooler_start,
            rate / spooler_rate,
            rate / pueue_rate
        );
    }
    let cold_starts: Vec<_> = (0..COLD_STARTS).map(|_| time_first_start()).collect();
    let cold_start = median(&cold_starts);
    println!(
        "sophie, with no supervisor yet: starts in {cold_start:.1} ms ({:.1}x)",
        cold_start / spooler_start
    );

    let floor_bench = Bench::new();
    let floor_starts: Vec<_> = (0..STARTS)
        .map(|number| floor::time_start(&floor_bench, number))
        .collect();
    let floor_start = median(&floor_starts);
    let [.., alone, beside] = starts.map(|start| start / floor_start);
    println!(
        "the floor: starts in {floor_start:.1} ms ({:.1}x); Sophie takes {alone:.1}x that, and {beside:.1}x beside the past",
        floor_start / spooler_start
    );
    let floor_times: Vec<_> = (0..ROUNDS)
        .map(|round| floor::time_per_job(&floor_bench, round, JOBS))
        .collect();
    let floor_rate = 1000.0 / median(&floor_times);
    let [.., alone, beside] = rates.map(|rate| floor_rate / rate);
    println!(
        "the floor: {floor_rate:.0} jobs a second ({:.2}x); a job of Sophie's takes {alone:.1}x that, and {beside:.1}x beside the past",
        floor_rate / spooler_rate
    );
    println!(
        "one supervisor, beside the past: {:.1} MB of its own",
        supervisor_memory(large)
    );
}

/// Times the first job of a dispatcher, for which that has to start a supervisor.
fn time_first_start() -> Duration {
    let bench = history::workspace(0);
    let queue = Queue::sophie(&bench);
    sleep(Duration::from_millis(300));
    queue.time_start("first")
}

/// Times each queue once in every round, and returns each queue's median in milliseconds.
fn medians_in_turn<'a, const N: usize>(
    queues: &[Queue<'a>; N],
    rounds: usize,
    time: impl Fn(&Queue<'a>, usize) -> Duration,
) -> [f64; N] {
    let mut times = [const { Vec::new() }; N];
    for round in 0..rounds {
        for (index, queue) in queues.iter().enumerate() {
            times[index].push(time(queue, round));
        }
    }
    times.map(|times| median(&times))
}

/// A running job queue, with its folder and, if the benchmark started it directly, its server.
enum Queue<'a> {
    Sophie(&'a Bench, Background),
    Spooler(&'a Bench),
    Pueue(&'a Bench, Background),
}

/// Prepares a command of task-spooler or pueue, with its socket in the bench's home folder.
fn peer_command(bench: &Bench, program: &str, args: &[&str]) -> Command {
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

/// How many jobs have run. Each adds one byte to the file `ran`.
fn run_count(bench: &Bench) -> usize {
    fs::metadata(bench.home().join("ran")).map_or(0, |file| file.len() as usize)
}

impl Drop for Queue<'_> {
    fn drop(&mut self) {
        match self {
            Self::Spooler(bench) => run_quietly(&mut peer_command(bench, "tsp", &["-K"])),
            Self::Sophie(_, server) | Self::Pueue(_, server) => {
                let _ = server.0.kill();
            }
        }
    }
}

impl<'a> Queue<'a> {
    fn sophie(bench: &'a Bench) -> Self {
        Self::Sophie(bench, bench.dispatcher())
    }

    fn spooler(bench: &'a Bench) -> Self {
        run_quietly(&mut peer_command(bench, "tsp", &["-S", "2"]));
        Self::Spooler(bench)
    }

    fn pueue(bench: &'a Bench) -> Self {
        let server = Background(
            peer_command(bench, "pueued", &[])
                .stdout(Stdio::null())
                .spawn()
                .unwrap(),
        );
        until("pueued listens", || {
            peer_command(bench, "pueue", &["parallel", "2"])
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
    fn submit_command(&self, name: &str) -> Command {
        match self {
            Self::Sophie(bench, _) => {
                fs::write(bench.home().join("body.md"), format!("# Job {name}\n")).unwrap();
                bench.command(&["register", "--goal", name, "--body", "../body.md"])
            }
            Self::Spooler(bench) => peer_command(bench, "tsp", &["sh", "-c", &job(bench)]),
            Self::Pueue(bench, _) => peer_command(bench, "pueue", &["add", "--", &job(bench)]),
        }
    }

    /// Keeps submitted jobs from starting.
    fn pause(&self) {
        match self {
            Self::Sophie(bench, _) => run_quietly(&mut bench.command(&["pause"])),
            Self::Pueue(bench, _) => run_quietly(&mut peer_command(bench, "pueue", &["pause"])),
            // task-spooler cannot pause, so two jobs fill its slots until a file is removed.
            Self::Spooler(bench) => {
                bench.write("held", "");
                let wait = "while [ -e held ]; do sleep 0.005; done";
                for _ in 0..2 {
                    run_quietly(&mut peer_command(bench, "tsp", &["sh", "-c", wait]));
                }
            }
        }
    }

    fn resume(&self) {
        match self {
            Self::Sophie(bench, _) => run_quietly(&mut bench.command(&["resume"])),
            Self::Pueue(bench, _) => run_quietly(&mut peer_command(bench, "pueue", &["start"])),
            Self::Spooler(bench) => fs::remove_file(bench.path("held")).unwrap(),
        }
    }

    /// Waits until `count` jobs have run in all.
    fn await_runs(&self, count: usize, poll_interval: Duration) {
        let deadline = Instant::now() + Duration::from_secs(600);
        while run_count(self.bench()) < count {
            assert!(Instant::now() < deadline);
            sleep(poll_interval);
        }
    }

    /// Times one job, from the start of the command that submits it until the job runs.
    fn time_start(&self, name: &str) -> Duration {
        let before = run_count(self.bench());
        let mut command = self.submit_command(name);

        let start = Instant::now();
        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
        self.await_runs(before + 1, Duration::from_micros(100));
        let time = start.elapsed();

        assert!(child.wait().unwrap().success());
        sleep(Duration::from_millis(150));
        time
    }

    /// Fills the paused queue, resumes it, and divides the time until the last job runs by the
    /// jobs.
    fn time_per_job(&self, round: usize) -> Duration {
        let before = run_count(self.bench());
        let jobs = match self {
            Self::Pueue(..) => PUEUE_JOBS,
            _ => JOBS,
        };
        self.pause();
        for number in 0..jobs {
            run_quietly(&mut self.submit_command(&format!("round{round}-{number}")));
        }
        sleep(Duration::from_secs(1));

        let time = timed(|| {
            self.resume();
            self.await_runs(before + jobs, Duration::from_millis(5));
        });
        sleep(Duration::from_secs(1));
        time / jobs as u32
    }
}

/// The megabytes that a supervisor shares with no other process, while its worker runs.
fn supervisor_memory(bench: &Bench) -> f64 {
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
