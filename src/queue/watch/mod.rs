//! Keeps a snapshot current. Events are only hints to read a file again; a slow rescan backs them up.

mod file_events;

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::attempt::Attempt;
use super::snapshot::{AttemptChange, QueueListing, QueueSnapshot};
use crate::base::id::RequestId;
use crate::base::vocabulary::State;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::{EDIT_FILES, QueuePathKind, RequestFolder, STATE_FILE};
use file_events::{FileEventKind, WorkspaceWatcher};

pub use file_events::WatchHint;

/// A file that is open for writing is read this much later, unless it is closed first.
const WRITING: Duration = Duration::from_millis(100);
/// How long a request that was written in place must stay quiet before it counts as whole.
const QUIET_CLOSED: Duration = Duration::from_millis(500);
const QUIET_UNKNOWN: Duration = Duration::from_secs(1);
const QUIET_OPEN: Duration = Duration::from_secs(if cfg!(target_os = "linux") { 5 } else { 1 });
const LONGEST_PAUSE: Duration = Duration::from_secs(30 * 60);
/// How often the locks of running attempts are tried.
const PULSE: Duration = Duration::from_millis(500);
/// The most attempt folders that are watched. The longest watched give way.
const MOST_WATCHED: usize = 512;
/// Of each inbox and outbox, so many attempts are read before any folder is listed.
const FIRST_ROWS: usize = 100;
/// Of the first reading, so many parts are read between two looks at what else has happened.
const STEP: usize = 16;

pub struct QueueFollower {
    pub queue: QueueSnapshot,
    watcher: WorkspaceWatcher,
    watched: VecDeque<PathBuf>,
    /// Files to read, and when.
    unread: HashMap<PathBuf, Instant>,
    /// Requests in an inbox, and when each will count as whole.
    complete_at: HashMap<PathBuf, Instant>,
    running: HashSet<RequestId>,
    /// Changes in watched folders that the last scan found, and that no event has told of since.
    missed_changes: HashSet<PathBuf>,
    next_scan: Instant,
    /// Events may have been dropped, or may still be on their way.
    is_scan_asked: bool,
    next_lock_check: Instant,
    stage: InitialLoadStage,
}

/// The first reading of the queue goes in steps, so that a large one shows at once.
enum InitialLoadStage {
    NotStarted,
    Previewed,
    /// So many of the listing's parts have been read, which took so long.
    Reading(QueueListing, usize, Duration),
    Complete,
}

impl QueueFollower {
    pub fn new(
        workspace: Workspace,
        config: Arc<Config>,
        sink: impl Fn(WatchHint) + Send + 'static,
    ) -> Self {
        Self {
            watcher: WorkspaceWatcher::new(&workspace, sink),
            queue: QueueSnapshot::empty(workspace, config),
            watched: VecDeque::new(),
            unread: HashMap::new(),
            complete_at: HashMap::new(),
            running: HashSet::new(),
            missed_changes: HashSet::new(),
            next_scan: Instant::now(),
            is_scan_asked: true,
            next_lock_check: Instant::now(),
            stage: InitialLoadStage::NotStarted,
        }
    }

    /// Why the follower polls, if it does.
    pub fn polling_reason(&self) -> Option<&String> {
        self.watcher.polling_reason.as_ref()
    }

    pub fn handle_hint(&mut self, hint: WatchHint) {
        let WatchHint::Path(path, touch) = hint else {
            return self.scan_soon();
        };
        self.missed_changes.remove(&*path);
        let workspace = &self.queue.workspace;
        let now = Instant::now();
        let slot = workspace.classify_path(&path);
        if let Some(QueuePathKind::Request {
            tray: RequestFolder::Inbox,
            ..
        }) = slot
        {
            let quiet = match touch {
                FileEventKind::Moved => Duration::ZERO,
                FileEventKind::Closed => QUIET_CLOSED,
                FileEventKind::Created => QUIET_UNKNOWN,
                FileEventKind::Written => QUIET_OPEN,
            };
            self.complete_at.insert(path.clone(), now + quiet);
        }
        if slot.is_some() || Config::is_config_file(&path) {
            match touch {
                FileEventKind::Moved | FileEventKind::Closed => drop(self.unread.insert(path, now)),
                FileEventKind::Created | FileEventKind::Written => {
                    self.unread.entry(path).or_insert(now + WRITING);
                }
            }
        } else if path.parent() == Some(&workspace.attempts_dir()) {
            self.watcher.unwatch(&path);
            self.watch_attempt(&path);
            self.unread.insert(path.join(STATE_FILE), now);
        } else if path.parent() == Some(&workspace.edits_dir()) {
            self.unread
                .extend(EDIT_FILES.map(|name| (path.join(name), now)));
        } else if matches!(touch, FileEventKind::Moved | FileEventKind::Created)
            && self.is_folder_of_queue(&path)
        {
            self.watcher.unwatch_below(&path);
            self.scan_soon();
        }
    }

    /// Has the files of one attempt read again, after this process has written some.
    pub fn schedule_reread(&mut self, attempt: &Attempt) {
        let now = Instant::now();
        self.unread.extend(
            self.queue
                .related_paths(attempt)
                .into_iter()
                .map(|path| (path, now)),
        );
    }

    pub fn scan_soon(&mut self) {
        self.is_scan_asked = true;
        self.next_scan = Instant::now();
    }

    fn folders(&self) -> Vec<PathBuf> {
        let workspace = &self.queue.workspace;
        let mut folders = vec![PathBuf::new(), workspace.queue_dir().to_owned()];
        folders.extend([
            workspace.attempts_dir(),
            workspace.decisions_dir(),
            workspace.edits_dir(),
        ]);
        for lane in workspace.lanes() {
            folders.push(workspace.lane_dir(&lane));
            folders.extend(workspace.lane_subdirs(&lane));
        }
        folders
    }

    fn is_folder_of_queue(&self, path: &Path) -> bool {
        let hidden = path
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        // A lane that has just gone is no longer among the folders.
        !hidden
            && (self.watcher.is_watching(path)
                || self.queue.workspace.abs(path).is_dir()
                    && self.folders().iter().any(|folder| folder == path))
    }

    fn watch_attempt(&mut self, dir: &Path) {
        if self.watcher.watch(dir) {
            self.watched
                .retain(|other| other.as_os_str() != dir.as_os_str());
            self.watched.push_back(dir.to_owned());
            self.unread.insert(dir.join(STATE_FILE), Instant::now());
        }
        if self.watched.len() > MOST_WATCHED {
            let running = |dir: &PathBuf| {
                dir.file_name()
                    .is_some_and(|id| self.running.contains(&*id.to_string_lossy()))
            };
            let oldest = self
                .watched
                .iter()
                .position(|dir| !running(dir))
                .unwrap_or(0);
            self.watched
                .remove(oldest)
                .inspect(|dir| self.watcher.unwatch(dir));
        }
    }

    /// How much of the queue has been read, in percent, until all of it has.
    pub fn load_percent(&self) -> Option<u8> {
        match &self.stage {
            InitialLoadStage::NotStarted | InitialLoadStage::Previewed => Some(0),
            InitialLoadStage::Reading(listing, read, _) => {
                u8::try_from(read * 100 / listing.batches().len().max(1)).ok()
            }
            InitialLoadStage::Complete => None,
        }
    }

    /// Does whatever is due, and returns the attempts that changed.
    pub fn poll(&mut self) -> Vec<AttemptChange> {
        let now = Instant::now();
        let due: Vec<_> = self
            .unread
            .extract_if(|_, at| *at <= now)
            .map(|(path, _)| path)
            .collect();
        let scan = self.next_scan <= now && self.load_percent().is_none();
        if scan || due.iter().any(|path| Config::is_config_file(path)) {
            self.queue
                .set_config(self.queue.config.reload_or_keep(&self.queue.workspace));
        }
        due.iter().for_each(|path| self.queue.refresh_file(path));
        let was_reading = self.load_percent().is_some();
        self.continue_initial_load();
        if scan {
            self.scan();
        }
        if self.next_lock_check <= now {
            self.running.iter().for_each(|id| self.queue.mark_stale(id));
            self.next_lock_check = now + PULSE;
        }
        let changed = self.queue.rebuild_stale();
        if scan {
            self.schedule_next_scan(now.elapsed());
            self.complete_at
                .retain(|path, _| self.queue.workspace.abs(path).exists());
        }
        self.update_watches(&changed, was_reading);
        changed
    }

    /// However large the queue, an idle Sophie spends a fixed small share of one core on scans.
    fn schedule_next_scan(&mut self, took: Duration) {
        let cores =
            std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8) as u32);
        let (least, share) = if self.polling_reason().is_some() {
            (250, 10)
        } else {
            (3000, 400 * cores)
        };
        self.next_scan =
            Instant::now() + (took * share).clamp(Duration::from_millis(least), LONGEST_PAUSE);
    }

    fn continue_initial_load(&mut self) {
        let began = Instant::now();
        let (listing, read, took) =
            match std::mem::replace(&mut self.stage, InitialLoadStage::Complete) {
                InitialLoadStage::Complete => return,
                InitialLoadStage::NotStarted if self.queue.has_more_files_than(FIRST_ROWS * 10) => {
                    self.queue.load_preview(FIRST_ROWS);
                    return self.stage = InitialLoadStage::Previewed;
                }
                InitialLoadStage::NotStarted | InitialLoadStage::Previewed => {
                    self.is_scan_asked = false;
                    for folder in self.folders() {
                        self.watcher.watch(&folder);
                    }
                    (self.queue.list_files(), 0, Duration::ZERO)
                }
                InitialLoadStage::Reading(listing, read, took) => (listing, read, took),
            };
        let parts = listing.batches();
        let end = parts.len().min(read + STEP);
        self.queue.read_batches(&parts[read..end]);
        if end < parts.len() {
            self.stage = InitialLoadStage::Reading(listing, end, took + began.elapsed());
        } else if !self.is_scan_asked {
            self.schedule_next_scan(took + began.elapsed());
        }
    }

    fn scan(&mut self) {
        let (is_asked, untold) = (
            std::mem::take(&mut self.is_scan_asked),
            std::mem::take(&mut self.missed_changes),
        );
        if !is_asked && !untold.is_empty() {
            self.watcher
                .polling_reason
                .get_or_insert_with(|| "no events arrive".into());
        }
        let mut folders = self.folders();
        folders.retain(|folder| !self.watcher.watch(folder) && self.watcher.is_watching(folder));
        let is_untold = |path: &PathBuf| {
            !is_asked
                && !self.unread.contains_key(path)
                && folders.iter().any(|folder| path.parent() == Some(folder))
        };
        self.missed_changes = self.queue.rescan().into_iter().filter(is_untold).collect();
    }

    /// Watches the attempts that are likeliest to change next: the unsettled, then the newest.
    fn update_watches(&mut self, changed: &[AttemptChange], was_reading: bool) {
        let mut recent = Vec::new();
        for (id, item) in changed {
            match item.as_ref().map(|item| &item.attempt) {
                Some(attempt) if attempt.is_in_progress() => drop(self.running.insert(id.clone())),
                _ => drop(self.running.remove(id)),
            }
            let Some(attempt) = item.as_ref().map(|item| &item.attempt) else {
                continue;
            };
            recent.extend(self.load_percent().is_none().then_some(attempt));
        }
        // Which are the newest is known only once all have been read.
        let all: Vec<_> = if was_reading && self.load_percent().is_none() {
            self.queue.items().cloned().collect()
        } else {
            Vec::new()
        };
        let unsettled = |attempt: &Attempt| {
            attempt.is_in_progress()
                || attempt.has_state(State::Queued)
                || attempt.has_state(State::Waiting)
        };
        let attempts = if all.is_empty() {
            recent
        } else {
            all.iter().map(|item| &item.attempt).collect()
        };
        let mut recent: Vec<_> = attempts
            .into_iter()
            .map(|attempt| (unsettled(attempt), attempt.updated_at(), attempt))
            .collect();
        recent.sort_unstable_by_key(|(unsettled, updated, _)| (*unsettled, *updated));
        for (_, _, attempt) in &recent[recent.len().saturating_sub(MOST_WATCHED)..] {
            let dir = attempt
                .state_file
                .as_ref()
                .and_then(|filed| filed.path().parent().map(Path::to_owned));
            self.watch_attempt(
                &dir.unwrap_or_else(|| self.queue.workspace.attempt_dir(&attempt.id)),
            );
        }
    }

    /// Whether a file is known to have changed and has not been read yet.
    pub fn has_unread_changes(&self) -> bool {
        !self.unread.is_empty() || self.load_percent().is_some()
    }

    /// When [`Self::poll`] next has something to do.
    pub fn next_deadline(&self) -> Instant {
        let pulse = (!self.running.is_empty()).then_some(self.next_lock_check);
        self.unread
            .values()
            .copied()
            .chain(pulse)
            .chain(self.load_percent().map(|_| Instant::now()))
            .fold(self.next_scan, Instant::min)
    }

    /// Whether a request's writer is done with it, so that it may be run.
    pub fn is_request_complete(&self, attempt: &Attempt) -> bool {
        let Some(request) = &attempt.request_file else {
            return false;
        };
        let registered = self
            .queue
            .goal_file(attempt)
            .is_some_and(|goal| goal.sophies && goal.request_id.as_ref() == Some(&attempt.id));
        let now = Instant::now();
        let age = Timestamp::now().duration_since(request.modified_at);
        let hinted = self
            .complete_at
            .get(&request.path())
            .copied()
            .filter(|_| self.polling_reason().is_none());
        // The hub writes each of its requests in one step.
        registered
            || attempt.hub_task().is_some()
            || !self.unread.contains_key(&request.path())
                && hinted.map_or(age.unsigned_abs() >= QUIET_UNKNOWN, |at| at <= now)
    }
}
