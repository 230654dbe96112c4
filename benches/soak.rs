//! Kills Sophie's processes at random while they work, and then checks that nothing was lost or ran twice.
//!
//! `cargo bench --bench soak` is 10,000 attempts and 1,000 kills, and `cargo test` runs a short one. It finds its
//! own processes in `/proc`, by a variable that only they have.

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
const MARK: &str = "SOPHIE_SOAK";
const SETTINGS: &str = r#"
[dispatch]
slots = 4
[memory]
pack_bytes = 0
[runners.mine]
command = ["sh", "-c", "echo $SOPHIE_REQUEST_ID >> runs; echo Answer to $SOPHIE_REQUEST_ID"]
"#;
/// With no progress for so long, something is stuck.
const PATIENCE: Duration = Duration::from_secs(120);

fn sophie(root: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sophie"));
    command
        .args(args)
        .current_dir(root)
        .env(MARK, root)
        .env("HOME", root)
        .env_remove("XDG_CONFIG_HOME");
    command
        .env_remove("SOPHIE_WORKSPACE")
        .stdin(Stdio::null())
        .stderr(Stdio::null());
    command
}

fn ask(root: &Path, args: &[&str]) -> Result<Value> {
    Ok(serde_json::from_slice(
        &sophie(root, args).arg("--json").output()?.stdout,
    )?)
}

/// The soak's processes, each with what it is: `run`, `supervise`, `register` or a worker.
fn processes(root: &Path) -> Result<Vec<(Pid, String)>> {
    let mark = format!("{MARK}={}\0", root.display());
    let own = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        fs::read_to_string(entry.path().join("environ"))
            .ok()
            .filter(|variables| variables.contains(&mark))?;
        let line = fs::read_to_string(entry.path().join("cmdline")).ok()?;
        Some((pid, line.split('\0').nth(1)?.replace("-c", "worker")))
    };
    Ok(fs::read_dir("/proc")?.flatten().filter_map(own).collect())
}

/// Without the hidden files that a killed writer leaves.
fn requests(root: &Path, tray: &str) -> usize {
    let files = fs::read_dir(root.join("orchestration/main").join(tray))
        .into_iter()
        .flatten()
        .flatten();
    files
        .filter(|file| !file.file_name().as_encoded_bytes().starts_with(b"."))
        .count()
}

/// A registrar that is killed is called again, as a script would. It keeps a little ahead of the work.
fn register(root: &Path, attempts: usize) -> Result<()> {
    for number in 0..attempts {
        let (goal, since) = (format!("g{number}"), Instant::now());
        while requests(root, "inbox") > 30 {
            (since.elapsed() < PATIENCE)
                .then(|| thread::sleep(Duration::from_millis(20)))
                .ok_or("the queue stands still")?;
        }
        while !sophie(root, &["register", "--goal", &goal, "--body", "body.md"])
            .output()?
            .status
            .success()
        {
            (since.elapsed() < PATIENCE)
                .then_some(())
                .ok_or("a request cannot be registered")?;
        }
    }
    Ok(())
}

/// Spreads the kills evenly over the work, and says how many each kind of process took.
fn havoc(root: &Path, attempts: usize, kills: usize) -> Result<BTreeMap<String, usize>> {
    let start = || sophie(root, &["run"]).stdout(Stdio::null()).spawn();
    let mut dispatchers: Vec<Child> = (0..DISPATCHERS)
        .map(|_| start())
        .collect::<io::Result<_>>()?;
    let (mut killed, mut seed) = (BTreeMap::<String, usize>::new(), 0x50_9415_u64);
    let mut random = move |below: usize| {
        seed = seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % below.max(1)
    };
    let registered = thread::scope(|scope| {
        let registrar = scope.spawn(|| register(root, attempts));
        while !registrar.is_finished() || killed.values().sum::<usize>() < kills {
            thread::sleep(Duration::from_millis(random(40) as u64));
            for dispatcher in &mut dispatchers {
                if dispatcher.try_wait()?.is_some() {
                    *dispatcher = start()?;
                }
            }
            let done = fs::read_to_string(root.join("runs")).map_or(0, |runs| runs.lines().count());
            let (so_far, all) = (killed.values().sum::<usize>(), processes(root)?);
            let is_due = so_far < kills
                && (registrar.is_finished() || so_far * attempts * 9 / 10 < kills * done);
            if let Some((pid, what)) = all.get(random(all.len())).filter(|_| is_due) {
                *killed.entry(what.clone()).or_default() +=
                    usize::from(kill_process(*pid, Signal::KILL).is_ok());
            }
        }
        registrar.join().map_err(|_| "the registrar has panicked")?
    });
    dispatchers
        .iter_mut()
        .try_for_each(|dispatcher| dispatcher.kill().and_then(|()| dispatcher.wait().map(drop)))?;
    registered.map(|()| killed)
}

/// Returns how many attempts were cut off, and so are held.
fn check(root: &Path, attempts: usize) -> Result<usize> {
    let ids = |rows: &Value, keep: &dyn Fn(&Value) -> bool| -> Vec<String> {
        let rows = rows
            .as_array()
            .into_iter()
            .flatten()
            .filter(|row| keep(row));
        rows.map(|row| row["request_id"].as_str().unwrap_or_default().to_owned())
            .collect()
    };
    let counted = |ids: Vec<String>| {
        let mut counts = HashMap::<String, usize>::new();
        ids.into_iter()
            .for_each(|id| *counts.entry(id).or_default() += 1);
        counts
    };
    let (list, pending) = (ask(root, &["list"])?, ask(root, &["pending"])?);
    let succeeded: HashSet<_> = ids(&list, &|row| row["state"] == "succeeded")
        .into_iter()
        .collect();
    let held: HashSet<_> = ids(&pending, &|_| true).into_iter().collect();
    let runs = counted(
        fs::read_to_string(root.join("runs"))?
            .lines()
            .map(str::to_owned)
            .collect(),
    );
    let ended = counted(ids(&ask(root, &["audit"])?, &|line| {
        line["event"] == "ended"
    }));
    for id in (0..attempts).map(|number| format!("g{number}.r1")) {
        let answer =
            fs::read_to_string(root.join(format!("orchestration/main/outbox/{id}-response.md")));
        let is_answered = answer.is_ok_and(|text| text.ends_with(&format!("Answer to {id}\n")));
        match (
            runs.get(&id).copied().unwrap_or(0),
            succeeded.contains(&id),
            held.contains(&id),
            ended.get(&id),
        ) {
            (1, true, false, Some(1)) if is_answered => {}
            (0..=1, false, true, Some(1)) => {}
            facts => {
                return Err(
                    format!("{id}: runs, succeeded, held and audited are {facts:?}").into(),
                );
            }
        }
    }
    let (verdict, problems) = (
        ask(root, &["audit", "--verify"])?,
        ask(root, &["problems"])?,
    );
    if ids(&list, &|_| true).len() != attempts
        || verdict["intact"] != true
        || problems != Value::Array(Vec::new())
    {
        return Err(format!(
            "{} attempts, {verdict}, {problems}",
            ids(&list, &|_| true).len()
        )
        .into());
    }
    Ok(held.len())
}

fn main() -> Result<()> {
    // Any other argument is the name of a test that is wanted instead.
    let (attempts, kills) = match env::args().nth(1).as_deref() {
        Some("--bench") => (10_000, 1000),
        None if cfg!(target_os = "linux") => (200, 40),
        _ => return Ok(()),
    };
    let (folder, began) = (tempfile::tempdir()?, Instant::now());
    let root = &folder.path().canonicalize()?;
    fs::write(root.join("sophie.toml"), SETTINGS)?;
    fs::write(root.join("body.md"), "# Work\n")?;
    let killed = havoc(root, attempts, kills)?;
    ask(root, &["run", "--until-idle"])?;
    // A supervisor that has outlived its dispatcher may have claimed its attempt just after that.
    while !processes(root)?.is_empty() {
        thread::sleep(Duration::from_millis(20));
    }
    ask(root, &["run", "--until-idle"])?;
    let (held, seconds) = (check(root, attempts)?, began.elapsed().as_secs());
    writeln!(
        io::stdout(),
        "{attempts} attempts in {seconds} s, killed {killed:?}"
    )?;
    Ok(writeln!(
        io::stdout(),
        "{} succeeded and {held} are held; none was lost or ran twice",
        attempts - held
    )?)
}
