//! A worker's whole tree of processes, children in sessions of their own included.
//!
//! No process id is ever stored. A process is signalled only if the system says, at that moment,
//! that it descends from this one or carries this attempt's own mark.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};
use sha2::{Digest as _, Sha256};
use tokio::time::{Instant, sleep};

use super::id::RequestId;

/// How long processes get between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);

/// The hidden subcommand that a supervisor runs.
pub const SUPERVISE_SUBCOMMAND: &str = "supervise";

/// Makes orphaned descendants children of this process instead of init's, so none gets away.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = process::set_child_subreaper(Some(process::getpid()));
}

/// Where there is no `/proc`, this is empty and only the process group is ended.
fn all_pids() -> impl Iterator<Item = Pid> {
    fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
}

fn read_proc_file(pid: Pid, file: &str) -> Vec<u8> {
    fs::read(format!("/proc/{}/{file}", pid.as_raw_nonzero())).unwrap_or_default()
}

fn parent(pid: Pid) -> Option<Pid> {
    let stat = read_proc_file(pid, "stat");
    // The name before it may hold anything, brackets and spaces included.
    Pid::from_raw(
        String::from_utf8_lossy(&stat)
            .rsplit_once(')')?
            .1
            .split_whitespace()
            .nth(1)?
            .parse()
            .ok()?,
    )
}

fn descendants(mut roots: Vec<Pid>) -> Vec<Pid> {
    let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
    for (pid, parent) in all_pids().filter_map(|pid| Some((pid, parent(pid)?))) {
        children.entry(parent).or_default().push(pid);
    }
    let mut found = Vec::new();
    while let Some(pid) = roots.pop() {
        let below = children.remove(&pid).unwrap_or_default();
        roots.extend(&below);
        found.extend(below);
    }
    found
}

pub fn is_descendant(pid: Pid) -> bool {
    std::iter::successors(parent(pid), |pid| parent(*pid)).any(|above| above == process::getpid())
}

/// Signals every descendant of this process, and the group that its worker leads.
pub fn signal_descendants(group: Pid, signal: Signal) {
    let below = descendants(vec![process::getpid()]);
    if below.is_empty() {
        let _ = process::kill_process_group(group, signal);
    }
    for pid in below {
        let _ = process::kill_process(pid, signal);
    }
}

pub fn kill_deadline() -> Instant {
    Instant::now() + GRACE
}

/// Ends whatever a worker left behind. The worker itself has been waited for.
pub async fn kill_leftover_processes(group: Pid, deadline: Instant) {
    let any_left = || loop {
        match process::wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => {}
            Err(Errno::CHILD) => {
                return !cfg!(target_os = "linux")
                    && process::test_kill_process_group(group).is_ok();
            }
            _ => return true,
        }
    };
    if any_left() {
        signal_descendants(group, Signal::TERM);
    }
    // A process that is stuck in the kernel, or runs as another user, cannot be waited for for ever.
    while any_left() && Instant::now() < deadline + GRACE {
        if Instant::now() >= deadline {
            signal_descendants(group, Signal::KILL);
        }
        sleep(Duration::from_millis(10)).await;
    }
}

/// A number that stands for the attempt with this folder of artifacts. It is too large to limit anything.
fn attempt_mark(artifacts: &Path) -> u64 {
    let hash = Sha256::digest(artifacts.as_os_str().as_bytes());
    let bits = hash
        .iter()
        .take(7)
        .fold(0, |bits, byte| bits << 8 | u64::from(*byte));
    1 << 60 | bits
}

/// Marks every process that this one starts from now on as a worker of the attempt with this folder.
///
/// The mark is the soft limit on file locks, which Linux does not enforce. A process keeps it when it clears its
/// environment, closes its files or starts a session of its own.
pub fn mark_workers(artifacts: &Path) {
    #[cfg(target_os = "linux")]
    {
        let limit = process::getrlimit(process::Resource::Locks);
        // Under a lower hard limit this fails, and workers are known by their environment alone.
        let _ = process::setrlimit(
            process::Resource::Locks,
            process::Rlimit {
                current: Some(attempt_mark(artifacts)),
                ..limit
            },
        );
    }
    #[cfg(not(target_os = "linux"))]
    let _ = artifacts;
}

fn process_mark(pid: Pid) -> Option<u64> {
    let limits = String::from_utf8(read_proc_file(pid, "limits")).ok()?;
    limits
        .lines()
        .find_map(|line| line.strip_prefix("Max file locks"))?
        .split_whitespace()
        .next()?
        .parse()
        .ok()
}

/// Ends the workers that outlived their supervisor. They are known by their mark, or by the folder they were given.
pub fn kill_orphaned_workers(artifacts: &Path) {
    // A worker may start another process between the look and the signal.
    const MOST_ROUNDS: usize = 10;
    let (mark, variable) = (
        attempt_mark(artifacts),
        [b"SOPHIE_ARTIFACTS=", artifacts.as_os_str().as_bytes()].concat(),
    );
    let is_worker = |pid: &Pid| {
        process_mark(*pid) == Some(mark)
            || read_proc_file(*pid, "environ")
                .split(|byte| *byte == 0)
                .any(|entry| entry == variable)
    };
    let mut seen = HashSet::from([process::getpid()]);
    for _ in 0..MOST_ROUNDS {
        let workers: Vec<Pid> = all_pids()
            .filter(|pid| !seen.contains(pid))
            .filter(is_worker)
            .collect();
        if workers.is_empty() {
            return;
        }
        for pid in descendants(workers.clone()).into_iter().chain(workers) {
            if seen.insert(pid) {
                let _ = process::kill_process(pid, Signal::KILL);
            }
        }
    }
}

/// The file name of the request that the nearest supervisor above this process runs.
fn supervised_request_file() -> Option<String> {
    std::iter::successors(process::getppid(), |pid| parent(*pid)).find_map(|pid| {
        let command = String::from_utf8_lossy(&read_proc_file(pid, "cmdline")).into_owned();
        let rest = command.strip_prefix(&format!("sophie\0{SUPERVISE_SUBCOMMAND}\0"))?;
        Some(
            rest.trim_end_matches('\0')
                .rsplit(['\0', '/'])
                .next()?
                .to_owned(),
        )
    })
}

/// Whether a worker started this process. Clearing the environment does not hide its supervisor.
pub fn is_inside_worker() -> bool {
    std::env::var_os("SOPHIE_REQUEST_ID").is_some() || supervised_request_file().is_some()
}

/// The attempt that this process works for. An agent's program may pass no variables on to its MCP servers.
pub fn own_request_id() -> Option<RequestId> {
    let named = std::env::var("SOPHIE_REQUEST_ID").ok();
    RequestId::new(
        &named.or_else(|| Some(supervised_request_file()?.rsplit_once('-')?.0.to_owned()))?,
    )
    .ok()
}
