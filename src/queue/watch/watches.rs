//! Chooses the folders that the follower watches.
//!
//! The queue's own folders are always watched. Each attempt has a folder too, and the system limits
//! the number of watches, so only the attempts that are likeliest to change get one.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::QueueFollower;
use crate::base::vocabulary::State;
use crate::queue::attempt::Attempt;
use crate::queue::item::QueueItem;
use crate::queue::snapshot::AttemptChange;
use crate::workspace::layout::STATE_FILE;

const MAX_WATCHED_ATTEMPTS: usize = 512;

impl QueueFollower {
    /// Returns the folders that are always watched, whether or not they exist.
    pub(super) fn queue_folders(&self) -> Vec<PathBuf> {
        let workspace = &self.snapshot.workspace;
        let mut folders = vec![
            PathBuf::new(),
            workspace.queue_dir().to_owned(),
            workspace.attempts_dir(),
            workspace.decisions_dir(),
            workspace.edits_dir(),
        ];
        for lane in workspace.lanes() {
            folders.push(workspace.lane_dir(&lane));
            folders.extend(workspace.lane_subdirs(&lane));
        }
        folders
    }

    /// Whether `path` is one of [`Self::queue_folders`], or was until it was removed.
    pub(super) fn is_queue_folder(&self, path: &Path) -> bool {
        let is_hidden = path
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if is_hidden {
            return false;
        }
        // A lane that has just gone is no longer among the folders, but it is still watched.
        if self.watcher.is_watching(path) {
            return true;
        }
        self.snapshot.workspace.abs(path).is_dir()
            && self.queue_folders().iter().any(|folder| folder == path)
    }

    /// Watches the attempts that are likeliest to change next: the unfinished, then the newest.
    pub(super) fn update_attempt_watches(&mut self, changes: &[AttemptChange], was_loading: bool) {
        // Which attempts are the newest is known only once all have been read.
        if self.is_loading() {
            return;
        }
        let mut candidates: Vec<Arc<QueueItem>> = if was_loading {
            self.snapshot.items().cloned().collect()
        } else {
            changes
                .iter()
                .filter_map(|(_, item)| item.clone())
                .collect()
        };

        // The likeliest come last, because the longest watched are the first to give way.
        candidates
            .sort_by_cached_key(|item| (is_unfinished(&item.attempt), item.attempt.updated_at()));
        let excess = candidates.len().saturating_sub(MAX_WATCHED_ATTEMPTS);
        for item in &candidates[excess..] {
            let dir = self.state_dir(&item.attempt);
            self.watch_attempt_dir(&dir);
        }
    }

    pub(super) fn watch_attempt_dir(&mut self, dir: &Path) {
        let is_new_watch = self.watcher.watch(dir);
        if is_new_watch {
            self.watched_attempt_dirs
                .retain(|other| other.as_os_str() != dir.as_os_str());
            self.watched_attempt_dirs.push_back(dir.to_owned());
            // The state may have been written before the watch began.
            self.pending_reads
                .insert(dir.join(STATE_FILE), Instant::now());
        }
        if self.watched_attempt_dirs.len() > MAX_WATCHED_ATTEMPTS {
            self.unwatch_oldest_attempt();
        }
    }

    /// Ends the oldest watch. A running attempt keeps its watch unless all of them are running.
    fn unwatch_oldest_attempt(&mut self) {
        let is_running = |dir: &Path| {
            dir.file_name()
                .is_some_and(|id| self.running.contains(&*id.to_string_lossy()))
        };
        let oldest = self
            .watched_attempt_dirs
            .iter()
            .position(|dir| !is_running(dir))
            .unwrap_or(0);
        if let Some(dir) = self.watched_attempt_dirs.remove(oldest) {
            self.watcher.unwatch(&dir);
        }
    }

    /// Returns the folder in which the attempt's state file lies, or will lie.
    fn state_dir(&self, attempt: &Attempt) -> PathBuf {
        if let Some(state_file) = &attempt.state_file
            && let Some(dir) = state_file.path().parent()
        {
            return dir.to_owned();
        }
        self.snapshot.workspace.attempt_dir(&attempt.id)
    }
}

fn is_unfinished(attempt: &Attempt) -> bool {
    attempt.is_queued_or_in_progress() || attempt.has_state(State::Waiting)
}
