//! Runs the live loop's jobs on threads, in the order in which they are handed over.
//!
//! Only a few jobs run at once. A job that turns out to be slow stops counting toward that limit, so a command
//! that hangs or a very large answer holds up no other job.

use std::collections::HashMap;
use std::hash::Hash;
use std::thread;
use std::time::{Duration, Instant};

/// A job that has run for this long is slow.
const SLOW: Duration = Duration::from_millis(500);
/// The most threads, slow jobs included. Each may hold a few locks and pipes open.
const MOST_THREADS: usize = 64;

/// Each job has a key, and two jobs with the same key never run at once.
pub struct KeyedThreadPool<K> {
    concurrency: usize,
    /// When each running job began.
    running: HashMap<K, Instant>,
}

impl<K: Eq + Hash> KeyedThreadPool<K> {
    /// `width` jobs run at once, not counting the slow ones.
    pub fn new(width: usize) -> Self {
        Self {
            concurrency: width,
            running: HashMap::new(),
        }
    }

    pub fn has_room(&self) -> bool {
        let recent = self
            .running
            .values()
            .filter(|began| began.elapsed() < SLOW)
            .count();
        recent < self.concurrency && !self.is_full()
    }

    /// Whether no job can start until one has ended, however long that takes.
    pub fn is_full(&self) -> bool {
        self.running.len() >= MOST_THREADS
    }

    /// When to ask for room again, unless a job ends before then.
    pub fn next_room_at(&self) -> Instant {
        let now = Instant::now();
        self.running
            .values()
            .map(|began| *began + SLOW)
            .filter(|at| *at > now)
            .min()
            .unwrap_or(now + SLOW)
    }

    /// Returns `false`, and drops the job, if there is no room for it or its key is in use.
    /// The job must tell the loop when it is over, and the loop must then call [`Self::on_job_finished`].
    pub fn try_start(&mut self, key: K, job: impl FnOnce() + Send + 'static) -> bool {
        if self.is_running(&key) || !self.has_room() || thread::Builder::new().spawn(job).is_err() {
            return false;
        }
        self.running.insert(key, Instant::now());
        true
    }

    pub fn on_job_finished(&mut self, key: &K) {
        self.running.remove(key);
    }

    pub fn is_running(&self, key: &K) -> bool {
        self.running.contains_key(key)
    }

    /// How long the job has been running.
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
