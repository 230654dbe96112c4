//! Finds the snapshot of a cited URL, and fetches the URL first if the settings allow that.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::source::web::{FetchError, Requester, Snapshot, SnapshotFolder, fetch};

/// One check fetches at most this many URLs, and starts none after this long.
const MAX_FETCHES: usize = 20;
const MAX_FETCHING_TIME: Duration = Duration::from_mins(2);

#[derive(Default)]
pub struct CitedUrls {
    /// A new snapshot goes into the first.
    folders: Vec<SnapshotFolder>,
    may_fetch: bool,
    /// The outcome for each URL that this check has tried to fetch.
    fetched: HashMap<String, Result<PathBuf, FetchError>>,
    first_fetch_at: Option<Instant>,
}

impl CitedUrls {
    pub fn new(dirs: impl IntoIterator<Item = PathBuf>) -> Self {
        Self {
            folders: dirs.into_iter().map(|dir| SnapshotFolder { dir }).collect(),
            ..Self::default()
        }
    }

    pub fn allow_fetching(&mut self) {
        self.may_fetch = true;
    }

    /// Returns the path of the URL's snapshot. The error is `None` if fetching is off.
    pub fn find_or_fetch(&mut self, url: &str) -> Result<PathBuf, Option<FetchError>> {
        if let Some((_, path)) = self.folders.iter().find_map(|folder| folder.find(url)) {
            return Ok(path);
        }
        if !self.may_fetch {
            return Err(None);
        }
        if let Some(outcome) = self.fetched.get(url) {
            return outcome.clone().map_err(Some);
        }
        let outcome = self.fetch_and_save(url);
        self.fetched.insert(url.to_owned(), outcome.clone());
        outcome.map_err(Some)
    }

    /// Returns the record of the file at `path`, if that file is a snapshot.
    pub fn snapshot_at(&self, path: &Path) -> Option<Snapshot> {
        self.folders
            .iter()
            .find_map(|folder| folder.snapshot_at(path))
    }

    fn fetch_and_save(&mut self, url: &str) -> Result<PathBuf, FetchError> {
        let started_at = *self.first_fetch_at.get_or_insert_with(Instant::now);
        if self.fetched.len() >= MAX_FETCHES || started_at.elapsed() > MAX_FETCHING_TIME {
            return Err(FetchError::TooManyUrls);
        }
        let folder = self.folders.first().ok_or(FetchError::TooManyUrls)?;
        let page = fetch(url, Requester::Agent)?;
        folder.save(&page).map_err(|error| FetchError::Failed {
            cause: error.to_string(),
        })
    }
}
