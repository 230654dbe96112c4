//! Keeps the snapshot's map of files current, and marks the attempts that a change bears on as
//! stale.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use thin_vec::ThinVec;

use super::entry::{QueueFile, QueueFileContent, QueueFileRead, names_in_path, read_queue_file};
use super::scan::{self, ListingBatch, QueueListing};
use super::{QueueSnapshot, related_paths};
use crate::base::id::RequestId;
use crate::base::parallel;
use crate::queue::attempt::Attempt;
use crate::queue::index::Index;
use crate::workspace::layout::QueuePathKind;

/// Most attempts have a request, a response and a state.
const USUAL_FILES_PER_ATTEMPT: usize = 3;
const PATHS_PER_CHUNK: usize = 256;

impl QueueSnapshot {
    /// Reads one file again, if it is one of the queue's.
    pub(in crate::queue) fn refresh_file(&mut self, path: &Path) {
        let Some(kind) = self.workspace.classify_path(path) else {
            return;
        };
        if let Some(past) = &mut self.past {
            past.new_names.extend(names_in_path(&kind));
        }
        // No stamp is compared, because two writes within one tick of the file system's clock
        // leave the same one.
        let response_path = self.awaited_response_path(&kind);
        let read = read_queue_file(&self.workspace, &self.config, path, kind, None);
        self.apply_read(path, read);
        if let Some(path) = response_path {
            self.refresh_file(&path);
        }
    }

    /// A state may be read before the response that was written ahead of it has been heard of. For a
    /// state's path, this returns where that response would be.
    fn awaited_response_path(&self, kind: &QueuePathKind) -> Option<PathBuf> {
        let QueuePathKind::State { stem } = kind else {
            return None;
        };
        let attempt = &self.get(stem)?.attempt;
        if attempt.response_file.is_some() || !attempt.in_own_lane {
            return None;
        }
        Some(self.workspace.outbox_file(attempt.lane.as_ref()?, stem))
    }

    pub(super) fn refresh_attempt_files(&mut self, attempt: &Attempt) {
        for path in related_paths(&self.workspace, attempt) {
            self.refresh_file(&path);
        }
    }

    /// Reads up to `max_per_folder` attempts of each inbox and outbox, to have something to show
    /// before a large queue has been listed.
    pub(in crate::queue) fn load_preview(&mut self, max_per_folder: usize) {
        for attempt in scan::sample_attempts(&self.workspace, max_per_folder) {
            self.refresh_attempt_files(&attempt);
        }
    }

    /// Reads every file that has changed or is gone, and returns their paths.
    pub(in crate::queue) fn rescan(&mut self) -> Vec<PathBuf> {
        let listing = self.list_files();
        let mut changed = self.read_batches(&listing.batches());
        changed.extend(self.read_paths(&Vec::from_iter(self.known_paths_missing_from(&listing))));
        self.is_trust_stale = false;
        self.mark_attempts_with_artifacts_stale();
        changed
    }

    /// Lists every path that may be a document and is not settled, and notes the folders that cannot be listed.
    pub(in crate::queue) fn list_files(&mut self) -> QueueListing {
        let (listing, problems) = scan::list_queue_files(&self.workspace, self.index());
        self.listing_problems = problems;
        self.load_groups(self.index().map(Index::changed_groups).unwrap_or_default());
        listing
    }

    /// Reads those of the files that have changed, on every core, and returns their paths.
    pub(in crate::queue) fn read_batches(&mut self, batches: &[ListingBatch]) -> Vec<PathBuf> {
        let reads = parallel::parallel_map(batches, |batch| self.read_batch(batch.paths()));
        self.apply_reads(reads)
    }

    /// The same for files that no listing has.
    pub(super) fn read_paths(&mut self, paths: &[PathBuf]) -> Vec<PathBuf> {
        let chunks: Vec<_> = paths.chunks(PATHS_PER_CHUNK).collect();
        let reads = parallel::parallel_map(&chunks, |chunk| self.read_batch(chunk.to_vec()));
        self.apply_reads(reads)
    }

    fn apply_reads(&mut self, reads: Vec<Vec<(PathBuf, QueueFileRead)>>) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        for (path, read) in reads.into_iter().flatten() {
            let exists = matches!(read, QueueFileRead::Changed(_));
            let has_changed = match self.apply_read(&path, read) {
                // A file with no stamp is read each time, and so is a decision record after the
                // signers have changed. Having read it then shows no change on disk.
                Some(old) => old.stamp.is_some() && !self.is_trust_stale,
                None => exists,
            };
            if has_changed {
                changed.push(path);
            }
        }
        changed
    }

    /// Reads the batch's changed files, and leaves it to [`Self::apply_read`] to store them.
    pub(super) fn read_batch(&self, paths: Vec<PathBuf>) -> Vec<(PathBuf, QueueFileRead)> {
        let mut reads: Vec<_> = paths
            .into_iter()
            .filter_map(|path| self.read_if_changed(path))
            .collect();

        // A request may have moved to `done` since it was listed.
        let mut done_paths = Vec::new();
        for (path, read) in &reads {
            if matches!(read, QueueFileRead::Gone) {
                done_paths.extend(self.workspace.possible_done_paths(path));
            }
        }
        reads.extend(
            done_paths
                .into_iter()
                .filter_map(|path| self.read_if_changed(path)),
        );
        reads
    }

    fn read_if_changed(&self, path: PathBuf) -> Option<(PathBuf, QueueFileRead)> {
        let kind = self.workspace.classify_path(&path)?;
        let known_stamp =
            if self.is_trust_stale && matches!(kind, QueuePathKind::DecisionRecord { .. }) {
                None
            } else {
                self.cached_file(&kind, &path).and_then(|file| file.stamp)
            };
        match read_queue_file(&self.workspace, &self.config, &path, kind, known_stamp) {
            QueueFileRead::Unchanged => None,
            read => Some((path, read)),
        }
    }

    /// Stores what was read from `path`, and returns the file that it replaces.
    pub(super) fn apply_read(&mut self, path: &Path, read: QueueFileRead) -> Option<QueueFile> {
        match read {
            QueueFileRead::Unchanged => None,
            QueueFileRead::Gone => {
                let kind = self.workspace.classify_path(path)?;
                let old = self.cached_file(&kind, path)?.clone();
                // Leaving the inbox and arriving in `done` are two events, and nothing may be
                // concluded between them.
                for done_path in self.workspace.possible_done_paths(path) {
                    self.refresh_file(&done_path);
                }
                self.remove_file(path, &old);
                Some(old)
            }
            QueueFileRead::Changed(file) => {
                let old = self.cached_file(&file.kind, path).cloned();
                if let Some(old) = &old {
                    self.remove_file(path, old);
                }
                self.insert_file(path, &file);
                old
            }
        }
    }

    /// Returns what was last read from `path`.
    pub(super) fn cached_file(&self, kind: &QueuePathKind, path: &Path) -> Option<&QueueFile> {
        let is_at_path = |file: &&QueueFile| file.location() == path;
        match kind {
            QueuePathKind::Goal { lane, stem } => {
                let goal = self.goals.get(&(Some(lane.clone()), stem.clone()));
                let valid_file = goal
                    .and_then(|goal| goal.file.as_deref())
                    .filter(is_at_path);
                valid_file.or_else(|| self.invalid_files.get(path))
            }
            QueuePathKind::MisnamedRequest { .. } => self.invalid_files.get(path),
            _ => self
                .files_by_attempt
                .get(kind.id_in_path())?
                .iter()
                .find(is_at_path),
        }
    }

    fn remove_file(&mut self, path: &Path, file: &QueueFile) {
        self.invalid_files.remove(path);
        self.set_goal_file(&file.kind, None);
        for id in file.affected_attempts() {
            self.mark_stale_with_namesakes(&id);
            let files = self.files_by_attempt.entry(id).or_default();
            files.retain(|other| other.location() != path);
        }
    }

    fn insert_file(&mut self, path: &Path, file: &QueueFile) {
        if let Some(past) = &mut self.past {
            past.new_names.extend(file.names());
        }
        match &file.content {
            QueueFileContent::Goal(_) => {
                self.set_goal_file(&file.kind, Some(Box::new(file.clone())))
            }
            QueueFileContent::Invalid(_) => {
                self.invalid_files.insert(path.into(), file.clone());
            }
            _ => {}
        }
        for id in file.affected_attempts() {
            self.mark_stale_with_namesakes(&id);
            self.files_by_attempt
                .entry(id)
                .or_insert_with(|| ThinVec::with_capacity(USUAL_FILES_PER_ATTEMPT))
                .push(file.clone());
        }
    }

    /// Does nothing unless `kind` is that of a goal's file.
    fn set_goal_file(&mut self, kind: &QueuePathKind, file: Option<Box<QueueFile>>) {
        let QueuePathKind::Goal { lane, stem } = kind else {
            return;
        };
        let goal = self
            .goals
            .entry((Some(lane.clone()), stem.clone()))
            .or_default();
        self.stale.extend(goal.attempts.iter().cloned());
        goal.file = file;
    }

    /// Marks `id` as stale, and every other attempt that one of its files names in its text. A file
    /// can change which attempt the other files of the same name belong to.
    fn mark_stale_with_namesakes(&mut self, id: &RequestId) {
        if let Some(files) = self.files_by_attempt.get(id) {
            for other in files.iter().filter_map(QueueFile::id_from_content) {
                if other != id {
                    self.stale.insert(other.clone());
                }
            }
        }
        self.stale.insert(id.clone());
    }

    /// Artifacts come and go without a file event, so each rescan looks for them again.
    fn mark_attempts_with_artifacts_stale(&mut self) {
        for item in self.items.values() {
            let attempt = &item.attempt;
            if attempt.superseded_by.is_none()
                && attempt
                    .parsed_response()
                    .is_some_and(|response| !response.artifacts.is_empty())
            {
                self.stale.insert(attempt.id.clone());
            }
        }
    }

    fn known_paths_missing_from(&self, listing: &QueueListing) -> HashSet<PathBuf> {
        let listed = listing.path_set();
        self.known_files()
            .map(|file| file.location().to_owned())
            .filter(|path| !listed.contains(path))
            .collect()
    }
}
