//! Kills Sophie's processes at random while they work, then checks that nothing was lost or ran
//! twice.
//!
//! `cargo bench --bench soak` makes 10,000 attempts and 1,000 kills, and `cargo test` runs a short
//! soak. The soak finds its own processes in `/proc`, by a variable that only they have.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const DISPATCHERS: usize = 3;
/// The variable that marks the soak's processes. Its value is the path of the workspace.
const MARK: &str = "SOPHIE_SOAK";
/// The worker records each start in `runs`, so that a second run of an attempt shows.
const SETTINGS: &str = r#"
[dispatch]
slots = 4
[memory]
pack_bytes = 0
[runners.mine]
command = ["sh", "-c", "echo $SOPHIE_REQUEST_ID >> runs; echo Answer to $SOPHIE_REQUEST_ID"]
"#;
/// If a request cannot be registered for this long, something is stuck.
const PATIENCE: Duration = Duration::from_secs(120);
/// Registering pauses while the inbox has more requests than this.
const MAX_QUEUED: usize = 30;
const POLL_INTERVAL: Duration = Duration::from_millis(20);

fn main() -> Result<()> {
    let (attempts, kills) = match env::args().nth(1).as_deref() {
        Some("--bench") => (10_000, 1000),
        None if cfg!(target_os = "linux") => (200, 40),
        // Any other argument is the name of a test that is wanted instead.
        _ => return Ok(()),
    };
    let folder = tempfile::tempdir()?;
    let start = Instant::now();
    let root = &folder.path().canonicalize()?;
    fs::write(root.join("sophie.toml"), SETTINGS)?;
    fs::write(root.join("body.md"), "# Work\n")?;

    let kills_by_role = run_with_kills(root, attempts, kills)?;
    sophie_json(root, &["run", "--until-idle"])?;
    // A supervisor that has outlived its dispatcher may have claimed its attempt just after that.
    while !own_processes(root)?.is_empty() {
        thread::sleep(POLL_INTERVAL);
    }
    sophie_json(root, &["run", "--until-idle"])?;

    let held = check_outcome(root, attempts)?;
    let succeeded = attempts - held;
    let seconds = start.elapsed().as_secs();
    let mut stdout = io::stdout();
    writeln!(
        stdout,
        "{attempts} attempts in {seconds} s, killed {kills_by_role:?}"
    )?;
    writeln!(
        stdout,
        "{succeeded} succeeded and {held} are held; none was lost or ran twice"
    )?;
    Ok(())
}

/// Registers and dispatches the attempts, with the kills spread evenly over the work. Returns how
/// many processes of each role were killed.
fn run_with_kills(root: &Path, attempts: usize, kills: usize) -> Result<BTreeMap<String, usize>> {
    let mut dispatchers = Vec::new();
    for _ in 0..DISPATCHERS {
        dispatchers.push(start_dispatcher(root)?);
    }
    let mut kills_by_role = BTreeMap::<String, usize>::new();
    let mut random = Random(0x50_9415);

    let registration = thread::scope(|scope| {
        let registrar = scope.spawn(|| register_all(root, attempts));
        let mut kills_done = 0;
        while !registrar.is_finished() || kills_done < kills {
            thread::sleep(Duration::from_millis(random.below(40) as u64));
            restart_ended(root, &mut dispatchers)?;

            let runs = fs::read_to_string(root.join("runs")).map_or(0, |runs| runs.lines().count());
            let processes = own_processes(root)?;
            let target = processes.get(random.below(processes.len()));
            // The kills are paced to be over when nine tenths of the attempts have run.
            let is_behind = kills_done * attempts * 9 / 10 < kills * runs;
            let is_due = kills_done < kills && (registrar.is_finished() || is_behind);
            if is_due && let Some(process) = target {
                let count = kills_by_role.entry(process.role.clone()).or_default();
                if kill_process(process.pid, Signal::KILL).is_ok() {
                    *count += 1;
                    kills_done += 1;
                }
                if kill_index_writer(root, kills_done)? {
                    *kills_by_role.entry("index writer".into()).or_default() += 1;
                }
            }
        }
        registrar.join().map_err(|_| "the registrar has panicked")?
    });

    for dispatcher in &mut dispatchers {
        dispatcher.kill()?;
        dispatcher.wait()?;
    }
    registration?;
    Ok(kills_by_role)
}

/// Has a command killed at one of the two steps that end a write of the index, and returns whether
/// one was due. Only a development build has the hook for that.
fn kill_index_writer(root: &Path, number: usize) -> io::Result<bool> {
    let step = 1 + number % 2;
    let mut command = sophie(root, &["pending"]);
    command.env("SOPHIE_TEST_CRASH_AT", step.to_string());
    Ok(command.output()?.status.code().is_none())
}

fn start_dispatcher(root: &Path) -> io::Result<Child> {
    sophie(root, &["run"]).stdout(Stdio::null()).spawn()
}

fn restart_ended(root: &Path, dispatchers: &mut [Child]) -> io::Result<()> {
    for dispatcher in dispatchers {
        if dispatcher.try_wait()?.is_some() {
            *dispatcher = start_dispatcher(root)?;
        }
    }
    Ok(())
}

/// Registers the requests, keeping a little ahead of the work. A `sophie register` that is killed
/// is called again, as a script would call it.
fn register_all(root: &Path, attempts: usize) -> Result<()> {
    for number in 0..attempts {
        let start = Instant::now();
        while queued_requests(root) > MAX_QUEUED {
            if start.elapsed() >= PATIENCE {
                return Err("the queue stands still".into());
            }
            thread::sleep(POLL_INTERVAL);
        }

        let goal = format!("g{number}");
        let args = ["register", "--goal", &goal, "--body", "body.md"];
        while !sophie(root, &args).output()?.status.success() {
            if start.elapsed() >= PATIENCE {
                return Err("a request cannot be registered".into());
            }
        }
    }
    Ok(())
}

/// Counts the files in the inbox, without the hidden ones that a killed writer leaves.
fn queued_requests(root: &Path) -> usize {
    let Ok(files) = fs::read_dir(root.join("orchestration/main/inbox")) else {
        return 0;
    };
    files
        .flatten()
        .filter(|file| !file.file_name().as_encoded_bytes().starts_with(b"."))
        .count()
}

/// A running process of this soak.
struct Process {
    pid: Pid,
    /// `run`, `supervise`, `register` or `worker`.
    role: String,
}

fn own_processes(root: &Path) -> Result<Vec<Process>> {
    let mark = format!("{MARK}={}\0", root.display());
    let entries = fs::read_dir("/proc")?.flatten();
    Ok(entries
        .filter_map(|entry| marked_process(&entry, &mark))
        .collect())
}

/// Reads an entry of `/proc`. Returns `None` unless it is a process with `mark` in its environment.
fn marked_process(entry: &fs::DirEntry, mark: &str) -> Option<Process> {
    let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
    let environment = fs::read_to_string(entry.path().join("environ")).ok()?;
    if !environment.contains(mark) {
        return None;
    }
    let command_line = fs::read_to_string(entry.path().join("cmdline")).ok()?;
    // The first argument is Sophie's subcommand, or the `-c` of a worker's shell.
    let role = command_line.split('\0').nth(1)?.replace("-c", "worker");
    Some(Process { pid, role })
}

/// Checks that each attempt either succeeded in one run or is held after at most one, and that the
/// audit trail has its end once. Returns how many attempts were cut off, and so are held.
fn check_outcome(root: &Path, attempts: usize) -> Result<usize> {
    let list = sophie_json(root, &["list"])?;
    let pending = sophie_json(root, &["pending"])?;
    let run_log = fs::read_to_string(root.join("runs"))?;
    let audit = sophie_json(root, &["audit"])?;

    let successes = rows(&list).iter().filter(|row| row["state"] == "succeeded");
    let succeeded: HashSet<_> = successes.map(request_id).collect();
    let held: HashSet<_> = rows(&pending).iter().map(request_id).collect();
    let run_counts = count_each(run_log.lines());
    let end_events = rows(&audit).iter().filter(|row| row["event"] == "ended");
    let end_counts = count_each(end_events.map(request_id));

    for number in 0..attempts {
        let id = format!("g{number}.r1");
        let runs = run_counts.get(id.as_str()).copied().unwrap_or(0);
        let ends = end_counts.get(id.as_str());
        let has_succeeded = succeeded.contains(id.as_str());
        let is_held = held.contains(id.as_str());

        let is_complete = runs == 1 && has_succeeded && !is_held && is_answered(root, &id);
        let is_cut_off = runs <= 1 && !has_succeeded && is_held;
        if ends != Some(&1) || !(is_complete || is_cut_off) {
            let facts = (runs, has_succeeded, is_held, ends);
            return Err(format!("{id}: runs, succeeded, held and audited are {facts:?}").into());
        }
    }

    let listed = rows(&list).len();
    let verdict = sophie_json(root, &["audit", "--verify"])?;
    let problems = sophie_json(root, &["problems"])?;
    if listed != attempts || verdict["intact"] != true || problems != Value::Array(Vec::new()) {
        return Err(format!("{listed} attempts, {verdict}, {problems}").into());
    }
    Ok(held.len())
}

/// Whether the attempt's response ends with the answer that its own worker gave.
fn is_answered(root: &Path, id: &str) -> bool {
    let response = root.join(format!("orchestration/main/outbox/{id}-response.md"));
    fs::read_to_string(response).is_ok_and(|text| text.ends_with(&format!("Answer to {id}\n")))
}

fn rows(output: &Value) -> &[Value] {
    output.as_array().map_or(&[], Vec::as_slice)
}

fn request_id(row: &Value) -> &str {
    row["request_id"].as_str().unwrap_or_default()
}

fn count_each<'a>(ids: impl Iterator<Item = &'a str>) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    for id in ids {
        *counts.entry(id).or_default() += 1;
    }
    counts
}

/// Prepares a `sophie` command that carries the soak's mark and reads none of the user's settings.
fn sophie(root: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sophie"));
    command
        .args(args)
        .current_dir(root)
        .env(MARK, root)
        .env("HOME", root)
        // A development build then writes the index all the time.
        .env("SOPHIE_TEST_INDEX_BATCH", "3")
        .env_remove("XDG_CONFIG_HOME");
    command
        .env_remove("SOPHIE_WORKSPACE")
        .stdin(Stdio::null())
        .stderr(Stdio::null());
    command
}

fn sophie_json(root: &Path, args: &[&str]) -> Result<Value> {
    let output = sophie(root, args).arg("--json").output()?;
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// A linear congruential generator, with Knuth's constants.
struct Random(u64);

impl Random {
    /// Returns a number below `limit`, or 0 if `limit` is 0.
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit.max(1)
    }
}
