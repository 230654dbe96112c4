//! Keeps the engine's snapshot of the queue current.
//!
//! The engine passes each [`WatchHint`] to a [`QueueFollower`], sleeps until the follower's next
//! deadline, and calls [`QueueFollower::poll`] to learn which attempts have changed. A file event
//! is only a hint to read a file again, and a slow rescan finds whatever the events miss.
//!
//! | File | Job |
//! |---|---|
//! | `mod.rs` | Schedules the reading of hinted files, and tells when a request is whole |
//! | `scans.rs` | Reads the whole queue: in steps at the start, and again from time to time |
//! | `watches.rs` | Chooses the folders to watch |
//! | `file_events.rs` | Turns the system's file events into hints |

mod file_events;
mod scans;
mod watches;

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::attempt::Attempt;
use super::snapshot::{self, AttemptChange, QueueSnapshot};
use crate::base::id::RequestId;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::{EDIT_FILES, RequestFolder, STATE_FILE};
use file_events::{FileEventKind, WorkspaceWatcher};
use scans::InitialLoad;

pub use file_events::WatchHint;

/// A file that is open for writing is read this much later, unless it is closed first.
const OPEN_FILE_READ_DELAY: Duration = Duration::from_millis(100);
/// A request that was written in place counts as whole once it has been quiet for one of these
/// times, depending on whether its writer is known to have closed it.
const QUIET_IF_CLOSED: Duration = Duration::from_millis(500);
const QUIET_IF_UNKNOWN: Duration = Duration::from_secs(1);
const QUIET_IF_OPEN: Duration = Duration::from_secs(if cfg!(target_os = "linux") { 5 } else { 1 });
/// The locks of running attempts are tried this often, because a supervisor's death raises no
/// event.
const LOCK_CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// How many settled groups are read at a time. The first page also lets the engine finish what a
/// crash has left of the latest, such as their journal entries.
const PAGE_GROUPS: usize = 300;

/// Settled work that the console wants to list.
pub enum OlderWork {
    NextPage,
    /// The latest `count` groups that have all of these words.
    Matching {
        words: String,
        count: usize,
    },
}

pub struct QueueFollower {
    pub snapshot: QueueSnapshot,
    watcher: WorkspaceWatcher,
    /// The attempts' folders that are watched, the longest watched first.
    watched_attempt_dirs: VecDeque<PathBuf>,
    /// The files to read, and when each is due.
    pending_reads: HashMap<PathBuf, Instant>,
    /// The requests in an inbox, and when each will count as whole.
    complete_at: HashMap<PathBuf, Instant>,
    running: HashSet<RequestId>,
    /// The changes in watched folders that the last scan found, and that no event has reported
    /// since.
    missed_changes: HashSet<PathBuf>,
    next_scan: Instant,
    /// Whether the next scan was asked for. Events may then have been dropped or may still be on
    /// their way, so what that scan finds does not count as missed.
    is_scan_requested: bool,
    next_lock_check: Instant,
    initial_load: InitialLoad,
    /// Whether the follower may write the index.
    pub keeps_index: bool,
}

impl QueueFollower {
    /// `sink` gets each hint on another thread, and must pass it on to [`Self::handle_hint`].
    pub fn new(
        workspace: Workspace,
        config: Arc<Config>,
        sink: impl Fn(WatchHint) + Send + 'static,
    ) -> Self {
        Self {
            watcher: WorkspaceWatcher::new(&workspace, sink),
            snapshot: QueueSnapshot::empty(workspace, config),
            watched_attempt_dirs: VecDeque::new(),
            pending_reads: HashMap::new(),
            complete_at: HashMap::new(),
            running: HashSet::new(),
            missed_changes: HashSet::new(),
            next_scan: Instant::now(),
            is_scan_requested: true,
            next_lock_check: Instant::now(),
            initial_load: InitialLoad::NotStarted,
            keeps_index: false,
        }
    }

    /// Does whatever is due, and returns the attempts that have changed.
    pub fn poll(&mut self) -> Vec<AttemptChange> {
        let now = Instant::now();
        let was_loading = self.is_loading();
        let is_scan_due = self.next_scan <= now && !was_loading;
        let due_paths: Vec<_> = self
            .pending_reads
            .extract_if(|_, at| *at <= now)
            .map(|(path, _)| path)
            .collect();

        if is_scan_due || due_paths.iter().any(|path| Config::is_config_file(path)) {
            let config = self
                .snapshot
                .config
                .reload_or_keep(&self.snapshot.workspace);
            self.snapshot.set_config(config);
        }
        for path in &due_paths {
            self.snapshot.refresh_file(path);
        }
        self.continue_initial_load();
        if is_scan_due {
            self.rescan();
        }
        if self.next_lock_check <= now {
            for id in &self.running {
                self.snapshot.mark_stale(id);
            }
            self.next_lock_check = now + LOCK_CHECK_INTERVAL;
        }

        let changes = self.snapshot.rebuild_stale();
        if is_scan_due {
            self.schedule_next_scan(now.elapsed());
            self.complete_at
                .retain(|path, _| self.snapshot.workspace.abs(path).exists());
        }
        if self.keeps_index && (is_scan_due || (was_loading && !self.is_loading())) {
            self.snapshot.update_index();
        }
        self.update_running(&changes);
        self.update_attempt_watches(&changes, was_loading);
        changes
    }

    /// Returns when [`Self::poll`] next has something to do.
    pub fn next_deadline(&self) -> Instant {
        let mut deadline = self.next_scan;
        if let Some(next_read) = self.pending_reads.values().min() {
            deadline = deadline.min(*next_read);
        }
        if !self.running.is_empty() {
            deadline = deadline.min(self.next_lock_check);
        }
        if self.is_loading() {
            deadline = deadline.min(Instant::now());
        }
        deadline
    }

    /// Schedules whatever the hint calls for. Nothing is read until [`Self::poll`].
    pub fn handle_hint(&mut self, hint: WatchHint) {
        let WatchHint::Path(path, event) = hint else {
            self.scan_soon();
            return;
        };
        self.missed_changes.remove(&*path);
        let workspace = &self.snapshot.workspace;
        let now = Instant::now();

        if let Some(kind) = workspace.classify_path(&path) {
            if kind.request_folder() == Some(RequestFolder::Inbox) {
                self.complete_at
                    .insert(path.clone(), now + quiet_time_after(event));
            }
            self.schedule_read(path, event, now);
        } else if Config::is_config_file(&path) {
            self.schedule_read(path, event, now);
        } else if path.parent() == Some(&workspace.attempts_dir()) {
            // The folder may be a new one under the old name, which needs a watch of its own.
            self.watcher.unwatch(&path);
            self.watch_attempt_dir(&path);
            self.pending_reads.insert(path.join(STATE_FILE), now);
        } else if path.parent() == Some(&workspace.edits_dir()) {
            for name in EDIT_FILES {
                self.pending_reads.insert(path.join(name), now);
            }
        } else if matches!(event, FileEventKind::Moved | FileEventKind::Created)
            && self.is_queue_folder(&path)
        {
            self.watcher.unwatch_below(&path);
            self.scan_soon();
        }
    }

    fn schedule_read(&mut self, path: PathBuf, event: FileEventKind, now: Instant) {
        match event {
            FileEventKind::Moved | FileEventKind::Closed => {
                self.pending_reads.insert(path, now);
            }
            FileEventKind::Created | FileEventKind::Written => {
                self.pending_reads
                    .entry(path)
                    .or_insert(now + OPEN_FILE_READ_DELAY);
            }
        }
    }

    /// Has the files of one attempt read again, after this process has written some.
    pub fn schedule_reread(&mut self, attempt: &Attempt) {
        let now = Instant::now();
        for path in snapshot::related_paths(&self.snapshot.workspace, attempt) {
            self.pending_reads.insert(path, now);
        }
    }

    /// Reads settled work, and returns its attempts. If the index turns out to be damaged, the next
    /// [`Self::poll`] has them all instead.
    pub fn load_older(&mut self, wanted: &OlderWork) -> Vec<AttemptChange> {
        match wanted {
            OlderWork::NextPage => self.snapshot.load_latest(PAGE_GROUPS, |_| true),
            OlderWork::Matching { words, count } => self.snapshot.load_with_words(words, *count),
        }
        self.snapshot.load_related_groups();
        if !self.snapshot.has_index() {
            return Vec::new();
        }
        self.snapshot.rebuild_stale()
    }

    /// Returns why the follower polls, if it cannot rely on file events.
    pub fn polling_reason(&self) -> Option<&String> {
        self.watcher.polling_reason.as_ref()
    }

    /// Whether a file is known to have changed and has not been read yet.
    pub fn has_unread_changes(&self) -> bool {
        !self.pending_reads.is_empty() || self.is_loading()
    }

    /// Whether a request's writer is done with it, so that it may be run.
    pub fn is_request_complete(&self, attempt: &Attempt) -> bool {
        let Some(request) = &attempt.request_file else {
            return false;
        };
        // Sophie's registrar and hub write each request in one step.
        let is_registered = self.snapshot.goal_file(attempt).is_some_and(|goal| {
            goal.is_written_by_sophie && goal.request_id.as_ref() == Some(&attempt.id)
        });
        if is_registered || attempt.hub_task().is_some() {
            return true;
        }

        let path = request.path();
        if self.pending_reads.contains_key(&path) {
            return false;
        }
        if self.polling_reason().is_none()
            && let Some(complete_at) = self.complete_at.get(&path)
        {
            return *complete_at <= Instant::now();
        }
        // With no event to go by, the file's age has to show that it is quiet.
        let age = Timestamp::now().duration_since(request.modified_at);
        age.unsigned_abs() >= QUIET_IF_UNKNOWN
    }

    fn update_running(&mut self, changes: &[AttemptChange]) {
        for (id, item) in changes {
            if item
                .as_ref()
                .is_some_and(|item| item.attempt.is_in_progress())
            {
                self.running.insert(id.clone());
            } else {
                self.running.remove(id);
            }
        }
    }
}

/// Returns how long a request must stay quiet after `event` before it counts as whole.
fn quiet_time_after(event: FileEventKind) -> Duration {
    match event {
        FileEventKind::Moved => Duration::ZERO,
        FileEventKind::Closed => QUIET_IF_CLOSED,
        FileEventKind::Created => QUIET_IF_UNKNOWN,
        FileEventKind::Written => QUIET_IF_OPEN,
    }
}
