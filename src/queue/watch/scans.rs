//! Reads the whole queue for the follower: in steps at the start, so that a large queue shows at
//! once, and again from time to time, to find what file events have missed.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{mem, thread};

use jiff::SignedDuration;

use super::{PAGE_GROUPS, QueueFollower};
use crate::queue::snapshot::{self, QueueListing};

/// A queue gets a preview if an inbox or an outbox has more files than this.
const MAX_FILES_WITHOUT_PREVIEW: usize = 1000;
/// The preview reads this many attempts of each inbox and outbox, before any folder is listed.
const PREVIEW_ATTEMPTS: usize = 100;
/// The initial load reads this many batches before it lets the engine do other work.
const BATCHES_PER_STEP: usize = 16;

/// The pause between two scans is the last scan's time multiplied by one of these factors. While
/// events arrive, it is also multiplied by the number of cores that the scan kept busy.
const PAUSE_FACTOR_IF_POLLING: u32 = 10;
const PAUSE_FACTOR_IF_WATCHING: u32 = 400;
const MAX_COUNTED_CORES: usize = 8;
const MIN_PAUSE_IF_POLLING: Duration = Duration::from_millis(250);
const MIN_PAUSE_IF_WATCHING: Duration = Duration::from_secs(3);
const MAX_PAUSE: Duration = Duration::from_secs(30 * 60);

const OLD_FILE_CHECK_INTERVAL: SignedDuration = SignedDuration::from_hours(1);

/// How far the first reading of the queue has got.
pub enum InitialLoad {
    NotStarted,
    Previewed,
    Reading(LoadProgress),
    Complete,
}

pub struct LoadProgress {
    listing: QueueListing,
    batches_read: usize,
    time_spent: Duration,
}

impl QueueFollower {
    /// Returns how much of the queue has been read, in percent, or None once all of it has.
    pub fn load_percent(&self) -> Option<u8> {
        match &self.initial_load {
            InitialLoad::NotStarted | InitialLoad::Previewed => Some(0),
            InitialLoad::Reading(progress) => {
                let batch_count = progress.listing.batches().len().max(1);
                u8::try_from(progress.batches_read * 100 / batch_count).ok()
            }
            InitialLoad::Complete => None,
        }
    }

    pub(super) fn is_loading(&self) -> bool {
        !matches!(self.initial_load, InitialLoad::Complete)
    }

    /// Takes the next step of the initial load, if any is left.
    pub(super) fn continue_initial_load(&mut self) {
        let started = Instant::now();
        if matches!(self.initial_load, InitialLoad::NotStarted) {
            self.snapshot.open_index();
        }
        let mut progress = match mem::replace(&mut self.initial_load, InitialLoad::Complete) {
            InitialLoad::Complete => return,
            InitialLoad::NotStarted
                if !self.snapshot.has_index()
                    && snapshot::has_more_files_than(
                        &self.snapshot.workspace,
                        MAX_FILES_WITHOUT_PREVIEW,
                    ) =>
            {
                self.snapshot.load_preview(PREVIEW_ATTEMPTS);
                self.initial_load = InitialLoad::Previewed;
                return;
            }
            InitialLoad::NotStarted | InitialLoad::Previewed => self.watch_and_list(),
            InitialLoad::Reading(progress) => progress,
        };

        let batches = progress.listing.batches();
        let end = batches.len().min(progress.batches_read + BATCHES_PER_STEP);
        self.snapshot
            .read_batches(&batches[progress.batches_read..end]);
        let is_complete = end == batches.len();
        progress.batches_read = end;
        progress.time_spent += started.elapsed();

        if !is_complete {
            self.initial_load = InitialLoad::Reading(progress);
            return;
        }
        self.snapshot.load_for_limits();
        self.snapshot
            .load_latest(PAGE_GROUPS, |facts| facts.is_unread);
        self.snapshot.load_latest(PAGE_GROUPS, |_| true);
        tracing::debug!(took = ?progress.time_spent, "loaded the queue");
        if !self.is_scan_requested {
            self.schedule_next_scan(progress.time_spent);
        }
    }

    /// The watches start before the listing, so that no change falls between the two.
    fn watch_and_list(&mut self) -> LoadProgress {
        self.is_scan_requested = false;
        for folder in self.queue_folders() {
            self.watcher.watch(&folder);
        }
        LoadProgress {
            listing: self.snapshot.list_files(),
            batches_read: 0,
            time_spent: Duration::ZERO,
        }
    }

    /// Has the next [`Self::poll`] scan the whole queue.
    pub fn scan_soon(&mut self) {
        self.is_scan_requested = true;
        self.next_scan = Instant::now();
    }

    /// Scans the whole queue. Some file systems accept watches and send no events, so the follower
    /// turns to polling if a change that the scan before found has still had no event.
    pub(super) fn rescan(&mut self) {
        let was_requested = mem::take(&mut self.is_scan_requested);
        let still_missed = mem::take(&mut self.missed_changes);
        if !was_requested && !still_missed.is_empty() && self.polling_reason().is_none() {
            tracing::warn!(
                missed = still_missed.len(),
                "no file events arrive, so polling instead"
            );
            self.watcher.polling_reason = Some("no events arrive".into());
        }

        let already_watched = self.renew_folder_watches();
        // Another index may leave out old files, for which no event is to be expected.
        let has_other_index = self.snapshot.open_index();
        self.snapshot
            .check_old_files_if_due(OLD_FILE_CHECK_INTERVAL);
        let changed_paths = self.snapshot.rescan();
        tracing::debug!(
            changed = changed_paths.len(),
            was_requested,
            "rescanned the queue"
        );
        if was_requested || has_other_index {
            return;
        }
        for path in changed_paths {
            let expects_event = already_watched
                .iter()
                .any(|folder| path.parent() == Some(folder));
            if expects_event && !self.pending_reads.contains_key(&path) {
                self.missed_changes.insert(path);
            }
        }
    }

    /// Watches each of the queue's folders, and returns those that were watched before.
    fn renew_folder_watches(&mut self) -> Vec<PathBuf> {
        let mut already_watched = Vec::new();
        for folder in self.queue_folders() {
            let is_new_watch = self.watcher.watch(&folder);
            if !is_new_watch && self.watcher.is_watching(&folder) {
                already_watched.push(folder);
            }
        }
        already_watched
    }

    /// The pause grows with the time that a scan takes. So however large the queue, an idle Sophie
    /// spends a fixed small share of one core on scans.
    pub(super) fn schedule_next_scan(&mut self, scan_time: Duration) {
        let pause = if self.polling_reason().is_some() {
            (scan_time * PAUSE_FACTOR_IF_POLLING).clamp(MIN_PAUSE_IF_POLLING, MAX_PAUSE)
        } else {
            let cores = thread::available_parallelism().map_or(1, usize::from);
            let factor = PAUSE_FACTOR_IF_WATCHING * cores.min(MAX_COUNTED_CORES) as u32;
            (scan_time * factor).clamp(MIN_PAUSE_IF_WATCHING, MAX_PAUSE)
        };
        self.next_scan = Instant::now() + pause;
    }
}
