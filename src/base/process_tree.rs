//! Finds and ends all of a worker's processes, even children that started sessions of their own.
//! It also tells a Sophie process whether it is running inside a worker.
//!
//! No process id is ever stored, because the system may reuse one. A process is signalled only if
//! the system says, at that moment, that it descends from this one or carries the attempt's mark.

use std::collections::{HashMap, HashSet};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;
use std::{env, fs, iter};

use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};
use sha2::{Digest as _, Sha256};
use tokio::time::{Instant, sleep};

/// The hidden subcommand that a supervisor runs.
pub const SUPERVISE_SUBCOMMAND: &str = "supervise";

pub const REQUEST_ID_VARIABLE: &str = "SOPHIE_REQUEST_ID";

/// How long processes get between SIGTERM and SIGKILL.
const GRACE_PERIOD: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// A worker may start another process between a scan and the signal, so the scan is repeated.
const MAX_KILL_ROUNDS: usize = 10;

/// Makes orphaned descendants children of this process instead of init's, so none gets away.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = process::set_child_subreaper(Some(process::getpid()));
}

/// Signals every descendant of this process. If it finds none, as on a system without `/proc`, it
/// signals the worker's process `group`.
pub fn signal_descendants(group: Pid, signal: Signal) {
    let pids = descendants(vec![process::getpid()]);
    if pids.is_empty() {
        let _ = process::kill_process_group(group, signal);
    }
    for pid in pids {
        let _ = process::kill_process(pid, signal);
    }
}

/// Returns the time at which processes that get SIGTERM now should get SIGKILL.
pub fn kill_deadline() -> Instant {
    Instant::now() + GRACE_PERIOD
}

/// Ends whatever a worker left behind. The caller must already have waited for the worker itself.
pub async fn kill_leftover_processes(group: Pid, deadline: Instant) {
    if reap_and_check_for_survivors(group) {
        signal_descendants(group, Signal::TERM);
    }
    // A process that is stuck in the kernel, or runs as another user, may never end.
    let give_up_at = deadline + GRACE_PERIOD;
    while reap_and_check_for_survivors(group) && Instant::now() < give_up_at {
        if Instant::now() >= deadline {
            signal_descendants(group, Signal::KILL);
        }
        sleep(POLL_INTERVAL).await;
    }
}

/// Reaps the children that have exited, and returns whether any of the worker's processes is left.
fn reap_and_check_for_survivors(group: Pid) -> bool {
    loop {
        match process::wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => {}
            // On Linux this process adopts every orphan, so no children means no descendants.
            Err(Errno::CHILD) if cfg!(target_os = "linux") => return false,
            Err(Errno::CHILD) => return process::test_kill_process_group(group).is_ok(),
            Ok(None) | Err(_) => return true,
        }
    }
}

/// Marks every process that this one starts from now on as a worker of the attempt whose artifacts
/// go to `artifacts_dir`.
///
/// The mark is the soft limit on file locks, which Linux does not enforce. A process keeps it when
/// it clears its environment, closes its files or starts a session of its own.
pub fn mark_workers(artifacts_dir: &Path) {
    set_mark(Some(attempt_mark(artifacts_dir)));
}

/// Undoes [`mark_workers`].
pub fn stop_marking_workers() {
    set_mark(None);
}

fn set_mark(mark: Option<u64>) {
    #[cfg(target_os = "linux")]
    {
        let mut limit = process::getrlimit(process::Resource::Locks);
        limit.current = mark;
        // Under a lower hard limit this fails, and workers are known by their environment alone.
        let _ = process::setrlimit(process::Resource::Locks, limit);
    }
    #[cfg(not(target_os = "linux"))]
    let _ = mark;
}

/// Whether this process has a child, even one that has exited and has not been waited for.
pub fn has_children() -> bool {
    !matches!(process::wait(WaitOptions::NOHANG), Err(Errno::CHILD))
}

/// Returns how many bytes of memory this process shares with no other, where the system says so.
pub fn own_memory_bytes() -> Option<u64> {
    let status = String::from_utf8(read_proc_file(process::getpid(), "status")).ok()?;
    let value = status
        .lines()
        .find_map(|line| line.strip_prefix("RssAnon:"))?;
    let kilobytes: u64 = value.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes << 10)
}

/// Kills the workers that outlived their supervisor. It finds them by the mark of
/// [`mark_workers`], or by the artifacts folder in their environment.
pub fn kill_orphaned_workers(artifacts_dir: &Path) {
    let mark = attempt_mark(artifacts_dir);
    let env_entry = [b"SOPHIE_ARTIFACTS=", artifacts_dir.as_os_str().as_bytes()].concat();

    // This set holds the current process and those that have been killed already.
    let mut skipped = HashSet::from([process::getpid()]);
    for _ in 0..MAX_KILL_ROUNDS {
        let workers: Vec<Pid> = all_pids()
            .filter(|pid| !skipped.contains(pid))
            .filter(|&pid| process_mark(pid) == Some(mark) || has_env_entry(pid, &env_entry))
            .collect();
        if workers.is_empty() {
            return;
        }

        let mut targets = descendants(workers.clone());
        targets.extend(workers);
        for pid in targets {
            if skipped.insert(pid) {
                let _ = process::kill_process(pid, Signal::KILL);
            }
        }
    }
}

/// Returns the number that stands for an attempt: 56 bits of its folder's hash, plus a high bit
/// that makes the number too large to limit anything.
pub fn attempt_mark(artifacts_dir: &Path) -> u64 {
    let hash = Sha256::digest(artifacts_dir.as_os_str().as_bytes());
    let mut bits = 0;
    for &byte in &hash[..7] {
        bits = (bits << 8) | u64::from(byte);
    }
    (1 << 60) | bits
}

/// Whether a worker started this process. Clearing the environment does not hide its supervisor.
pub fn is_inside_worker() -> bool {
    env::var_os(REQUEST_ID_VARIABLE).is_some() || nearest_supervisor().is_some()
}

/// Returns the [`attempt_mark`] of the attempt that the nearest supervisor above this process runs.
pub fn supervised_attempt_mark() -> Option<u64> {
    process_mark(nearest_supervisor()?)
}

fn nearest_supervisor() -> Option<Pid> {
    let prefix = format!("sophie\0{SUPERVISE_SUBCOMMAND}\0");
    iter::successors(process::getppid(), |pid| parent(*pid))
        .find(|pid| read_proc_file(*pid, "cmdline").starts_with(prefix.as_bytes()))
}

/// Whether `pid` descends from this process.
#[cfg(target_os = "linux")]
pub fn is_descendant(pid: Pid) -> bool {
    let mut ancestors = iter::successors(parent(pid), |pid| parent(*pid));
    ancestors.any(|ancestor| ancestor == process::getpid())
}

fn descendants(roots: Vec<Pid>) -> Vec<Pid> {
    let mut children_by_parent: HashMap<Pid, Vec<Pid>> = HashMap::new();
    for pid in all_pids() {
        if let Some(parent) = parent(pid) {
            children_by_parent.entry(parent).or_default().push(pid);
        }
    }

    let mut unvisited = roots;
    let mut descendants = Vec::new();
    while let Some(pid) = unvisited.pop() {
        let children = children_by_parent.remove(&pid).unwrap_or_default();
        unvisited.extend(&children);
        descendants.extend(children);
    }
    descendants
}

/// Lists every process. The list is empty on a system without `/proc`.
fn all_pids() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten();
    entries.filter_map(|entry| parse_pid(entry.ok()?.file_name().to_str()?))
}

fn parent(pid: Pid) -> Option<Pid> {
    // The file reads `pid (name) state parent …`, and the name may hold brackets and spaces.
    let bytes = read_proc_file(pid, "stat");
    let stat = String::from_utf8_lossy(&bytes);
    let (_, after_name) = stat.rsplit_once(')')?;
    parse_pid(after_name.split_whitespace().nth(1)?)
}

/// Returns the process's soft limit on file locks, where [`mark_workers`] puts its mark.
fn process_mark(pid: Pid) -> Option<u64> {
    let limits = String::from_utf8(read_proc_file(pid, "limits")).ok()?;
    let columns = limits
        .lines()
        .find_map(|line| line.strip_prefix("Max file locks"))?;
    let soft_limit = columns.split_whitespace().next()?;
    soft_limit.parse().ok()
}

fn has_env_entry(pid: Pid, wanted: &[u8]) -> bool {
    let environment = read_proc_file(pid, "environ");
    environment
        .split(|byte| *byte == 0)
        .any(|entry| entry == wanted)
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}

/// Returns no bytes if the process is gone or its file may not be read.
fn read_proc_file(pid: Pid, name: &str) -> Vec<u8> {
    fs::read(format!("/proc/{}/{name}", pid.as_raw_nonzero())).unwrap_or_default()
}
