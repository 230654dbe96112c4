//! Finds the attempt that wrote a file outside Sophie's own folders.
//!
//! Reading the whole queue for each source would be too slow. So the search covers only the
//! attempts that are related to the one being checked, and those that the journal names.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fs::Metadata;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use super::releases::ReleaseReader;
use crate::base::id::RequestId;
use crate::checks::input_paths;
use crate::queue::attempt::Attempt;
use crate::queue::line_authors::artifacts_in_journal;
use crate::wiki::gate::record::load_archive_record;
use crate::workspace::Workspace;
use crate::workspace::layout::JOURNAL_FILE;

/// The clock that stamps files runs up to this far behind the one that Sophie reads.
const FILE_CLOCK_LAG: SignedDuration = SignedDuration::from_millis(10);

/// Reads the related attempts and the journal when they are first needed, and only once.
pub struct AuthorFinder {
    workspace: Workspace,
    /// The attempt that is being checked, if there is one.
    attempt: Option<Attempt>,
    related: OnceCell<Vec<RelatedAttempt>>,
    /// For each artifact that the journal lists, the attempt that made it.
    journal_authors: OnceCell<HashMap<PathBuf, RequestId>>,
}

impl AuthorFinder {
    pub fn new(workspace: Workspace, attempt: Option<Attempt>) -> Self {
        Self {
            workspace,
            attempt,
            related: OnceCell::new(),
            journal_authors: OnceCell::new(),
        }
    }

    /// An attempt is the file's author if the file was created while it ran and is no input, or if
    /// it lists the file as an artifact and the file has changed since it started.
    pub fn find_author(
        &self,
        reader: &ReleaseReader,
        path: &Path,
        is_input: bool,
    ) -> Option<Attempt> {
        let metadata = self.workspace.abs(path).metadata().ok()?;
        let modified_at = Timestamp::try_from(metadata.modified().ok()?).ok()?;
        let created_at = creation_time(&metadata);

        for related in self.related.get_or_init(|| self.related_attempts(reader)) {
            let attempt = &related.attempt;
            let was_given = is_input || related.inputs.iter().any(|input| path.starts_with(input));
            let was_created =
                !was_given && created_at.is_some_and(|at| was_running_at(attempt, at));
            let is_listed = related.artifacts.iter().any(|artifact| artifact == path);
            if was_created || (is_listed && could_have_written(attempt, modified_at)) {
                return Some(attempt.clone());
            }
        }

        let id = self.journal_authors().get(path)?;
        reader
            .read_attempt(id.clone(), None)
            .filter(|attempt| could_have_written(attempt, modified_at))
    }

    /// The other steps of the attempt's tasks, or the earlier revisions of a bare request.
    fn related_attempts(&self, reader: &ReleaseReader) -> Vec<RelatedAttempt> {
        let Some(attempt) = &self.attempt else {
            return Vec::new();
        };
        let mut others: Vec<Attempt> = Vec::new();
        for task in reader.task_chain(attempt) {
            others.extend(task.attempts().cloned());
        }
        let is_revision = attempt
            .parsed_request()
            .is_some_and(|request| request.supersedes.is_some());
        if others.is_empty()
            && is_revision
            && let Some(queue) = reader.queue()
        {
            others.extend(queue.history(attempt));
        }

        others
            .into_iter()
            .filter(|other| other.id != attempt.id && !other.is_hub_record())
            .map(|other| RelatedAttempt::load(&self.workspace, other))
            .collect()
    }

    fn journal_authors(&self) -> &HashMap<PathBuf, RequestId> {
        self.journal_authors.get_or_init(|| {
            let journal = self.workspace.read_text(Path::new(JOURNAL_FILE));
            artifacts_in_journal(&journal.unwrap_or_default())
        })
    }
}

struct RelatedAttempt {
    attempt: Attempt,
    /// The artifacts that the attempt lists, and the wiki pages that it has written.
    artifacts: Vec<PathBuf>,
    inputs: Vec<PathBuf>,
}

impl RelatedAttempt {
    fn load(workspace: &Workspace, attempt: Attempt) -> Self {
        let mut artifacts: Vec<PathBuf> = workspace
            .declared_artifacts(&attempt)
            .into_iter()
            .filter_map(|artifact| artifact.lookup.into_inside_path())
            .collect();
        if let Some(record) = load_archive_record(workspace, &workspace.attempt_dir(&attempt.id)) {
            artifacts.extend(record.pages.into_keys().map(PathBuf::from));
        }
        Self {
            artifacts,
            inputs: input_paths(workspace, &attempt),
            attempt,
        }
    }
}

/// None on a file system that does not record when files are created.
pub fn creation_time(metadata: &Metadata) -> Option<Timestamp> {
    Timestamp::try_from(metadata.created().ok()?).ok()
}

/// When the attempt ran. None unless Sophie ran it, and so recorded those times itself.
pub fn run_period(attempt: &Attempt) -> Option<RangeInclusive<Timestamp>> {
    if !attempt.was_run_by_sophie() {
        return None;
    }
    let state = attempt.parsed_state()?;
    Some(state.started_at?..=state.updated_at?)
}

fn was_running_at(attempt: &Attempt, moment: Timestamp) -> bool {
    run_period(attempt).is_some_and(|period| period.contains(&moment))
}

/// A worker may list a file that it only read. Such a file is older than the attempt, and stays an
/// original.
fn could_have_written(attempt: &Attempt, modified_at: Timestamp) -> bool {
    let started_at = attempt
        .parsed_state()
        .and_then(|state| state.started_at)
        .unwrap_or_else(|| attempt.created_at());
    started_at.duration_since(modified_at) <= FILE_CLOCK_LAG
}
