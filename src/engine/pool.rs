//! Runs the engine's slow jobs on threads. The reconciler and the applier each have a pool.
//!
//! Only a few jobs run at once. A job that turns out to be slow stops counting toward that limit,
//! so a command that hangs or a very large answer holds up no other job. The pool has no queue: its
//! owner keeps the waiting jobs, and offers them again when there is room.

use std::collections::HashMap;
use std::hash::Hash;
use std::thread;
use std::time::{Duration, Instant};

/// A job that has run for this long is slow.
const SLOW_AFTER: Duration = Duration::from_millis(500);
/// The limit on threads, slow jobs included. Each thread may hold a few locks and pipes open.
const MAX_THREADS: usize = 64;

/// Each job has a key, and two jobs with the same key never run at once.
pub struct KeyedThreadPool<K> {
    /// How many jobs run at once, not counting the slow ones.
    concurrency: usize,
    /// When each running job started.
    running: HashMap<K, Instant>,
}

impl<K: Eq + Hash> KeyedThreadPool<K> {
    pub fn new(concurrency: usize) -> Self {
        Self {
            concurrency,
            running: HashMap::new(),
        }
    }

    /// Returns `false`, and drops the job, if there is no room for it or its key is in use.
    ///
    /// The job must tell the engine when it is over, and the engine must then call
    /// [`Self::on_job_finished`].
    pub fn try_start(&mut self, key: K, job: impl FnOnce() + Send + 'static) -> bool {
        if self.is_running(&key) || !self.has_room() {
            return false;
        }
        if thread::Builder::new().spawn(job).is_err() {
            return false;
        }
        self.running.insert(key, Instant::now());
        true
    }

    pub fn on_job_finished(&mut self, key: &K) {
        self.running.remove(key);
    }

    pub fn has_room(&self) -> bool {
        let recent_jobs = self
            .running
            .values()
            .filter(|started_at| started_at.elapsed() < SLOW_AFTER)
            .count();
        recent_jobs < self.concurrency && !self.is_full()
    }

    /// Whether no job can start until one has ended, however long that takes.
    pub fn is_full(&self) -> bool {
        self.running.len() >= MAX_THREADS
    }

    /// When to ask for room again, unless a job ends before then.
    pub fn next_room_at(&self) -> Instant {
        let now = Instant::now();
        self.running
            .values()
            .map(|started_at| *started_at + SLOW_AFTER)
            .filter(|slow_at| *slow_at > now)
            .min()
            .unwrap_or(now + SLOW_AFTER)
    }

    pub fn is_running(&self, key: &K) -> bool {
        self.running.contains_key(key)
    }

    pub fn running_time(&self, key: &K) -> Option<Duration> {
        self.running.get(key).map(Instant::elapsed)
    }

    pub fn running_keys(&self) -> impl Iterator<Item = &K> {
        self.running.keys()
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }
}
