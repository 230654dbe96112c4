//! Finds what has changed since the index was written.
//!
//! A folder's listing shows new, replaced and missing files. A change inside an old file shows only in
//! its stamp, and comparing those is slow, so it is done from time to time. What both have found is
//! kept in a small file, so that the next reader need not list a folder that is still the same.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::os::unix::fs::DirEntryExt;
use std::path::{Path, PathBuf};
use std::sync::{MutexGuard, PoisonError};
use std::{fs, io};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::table::HashTable;
use super::{GroupId, Index, IndexHeader, IndexLock};
use crate::base::cache_file::{SectionFile, SectionWriter, hash_of};
use crate::base::parallel::parallel_map;
use crate::base::read::FileStamp;
use crate::workspace::Workspace;

const RECENT_FILE: &str = "recent";
/// Two changes within one tick of the file system's clock leave the same stamp. So a folder's stamp
/// counts only if it was this old when the folder was listed.
const FINE_CLOCK_TICK: SignedDuration = SignedDuration::from_millis(50);
const COARSE_CLOCK_TICK: SignedDuration = SignedDuration::from_secs(3);

pub struct FolderEntry {
    pub name: OsString,
    /// This covers the inode too, so a file that has been replaced counts as new.
    pub hash: u64,
}

#[derive(Serialize, Deserialize)]
pub struct RecentFindings {
    index_written_at: Timestamp,
    checked_at: Timestamp,
    changed_groups: BTreeSet<GroupId>,
    folders: BTreeMap<PathBuf, KnownFolder>,
    #[serde(skip)]
    is_unsaved: bool,
}

#[derive(Serialize, Deserialize)]
struct KnownFolder {
    stamp: u64,
    unsettled: Vec<(String, u64)>,
}

pub fn read_folder(dir: &Path) -> io::Result<impl Iterator<Item = FolderEntry> + use<>> {
    Ok(fs::read_dir(dir)?.flatten().map(|entry| {
        let name = entry.file_name();
        FolderEntry {
            hash: hash_of((&name, entry.ino())),
            name,
        }
    }))
}

impl RecentFindings {
    pub(super) fn load(dir: &Path, header: &IndexHeader) -> Self {
        match SectionFile::open::<Self>(&dir.join(RECENT_FILE)) {
            Some((_, recent)) if recent.index_written_at == header.written_at => recent,
            _ => Self {
                index_written_at: header.written_at,
                checked_at: header.checked_at,
                changed_groups: BTreeSet::new(),
                folders: BTreeMap::new(),
                is_unsaved: false,
            },
        }
    }
}

impl Index {
    /// Returns the folder's entries that are not in the index, and notes the groups that have lost one.
    pub fn unsettled_entries(
        &self,
        workspace: &Workspace,
        folder: &Path,
    ) -> io::Result<Vec<FolderEntry>> {
        let dir = workspace.abs(folder);
        let stamp = fs::metadata(&dir).map(|metadata| FileStamp::from_metadata(&metadata));
        if let Ok(stamp) = stamp
            && let Some(known) = self.recent().folders.get(folder)
            && known.stamp == stamp.fingerprint().get()
        {
            let entry = |(name, hash): &(String, u64)| FolderEntry {
                name: name.into(),
                hash: *hash,
            };
            return Ok(known.unsettled.iter().map(entry).collect());
        }

        let listed_at = Timestamp::now();
        let table = self.folder_table(folder);
        let mut is_present = vec![false; table.pairs().len()];
        let unsettled: io::Result<Vec<FolderEntry>> = read_folder(&dir).map(|entries| {
            let is_unsettled = |entry: &FolderEntry| match table.find(entry.hash).next() {
                Some((position, _)) => {
                    is_present[position] = true;
                    false
                }
                None => true,
            };
            entries.filter(is_unsettled).collect()
        });

        let mut recent = self.recent();
        let missing = table
            .pairs()
            .zip(is_present)
            .filter(|(_, is_present)| !is_present);
        recent
            .changed_groups
            .extend(missing.map(|((_, group), _)| group));
        if let (Ok(stamp), Ok(entries)) = (stamp, &unsettled)
            && is_old_enough(stamp, listed_at)
            && let Some(unsettled) = entries
                .iter()
                .map(|entry| Some((entry.name.to_str()?.to_owned(), entry.hash)))
                .collect()
        {
            let stamp = stamp.fingerprint().get();
            recent
                .folders
                .insert(folder.to_owned(), KnownFolder { stamp, unsettled });
            recent.is_unsaved = true;
        }
        unsettled
    }

    /// Notes the groups that had files in any folder but these, as in a lane that is gone.
    pub fn note_folders_besides(&self, listed: &[&Path]) {
        for folder in self.header.folders.keys() {
            if !listed.contains(&folder.as_path()) {
                let table = self.folder_table(folder);
                self.recent()
                    .changed_groups
                    .extend(table.pairs().map(|(_, group)| group));
            }
        }
    }

    /// Compares every settled file with its stamp, if that has not been done for `interval`.
    pub fn check_stamps_if_due(&self, workspace: &Workspace, interval: SignedDuration) {
        let now = Timestamp::now();
        if now.duration_since(self.checked_at()).abs() < interval {
            return;
        }
        let groups: Vec<GroupId> = self.groups().map(|(id, _)| id).collect();
        let has_changed = parallel_map(&groups, |id| {
            self.record(*id)
                .is_none_or(|record| record.has_changed(workspace))
        });
        let changed = groups
            .into_iter()
            .zip(has_changed)
            .filter(|(_, has_changed)| *has_changed);

        let mut recent = self.recent();
        recent.changed_groups.extend(changed.map(|(id, _)| id));
        recent.checked_at = now;
        recent.is_unsaved = true;
    }

    /// Compares the files of the groups with this name with their stamps, and returns whether that
    /// has shown a change that was not known.
    pub fn check_stamps_of(&self, workspace: &Workspace, name: &str) -> bool {
        let mut is_news = false;
        for id in self.groups_named(name) {
            if self
                .record(id)
                .is_some_and(|record| record.has_changed(workspace))
            {
                is_news |= self.recent().changed_groups.insert(id);
            }
        }
        self.recent().is_unsaved |= is_news;
        is_news
    }

    pub fn checked_at(&self) -> Timestamp {
        self.recent().checked_at
    }

    /// Returns the groups whose files are known to differ from what the index has.
    pub fn changed_groups(&self) -> Vec<GroupId> {
        self.recent().changed_groups.iter().copied().collect()
    }

    pub fn has_unsaved_findings(&self) -> bool {
        self.recent().is_unsaved
    }

    pub fn save_findings(&self, lock: &IndexLock) -> io::Result<()> {
        let mut recent = self.recent();
        recent.is_unsaved = false;
        SectionWriter::create(&lock.dir)?.finish(&*recent, RECENT_FILE)
    }

    pub(super) fn folder_table(&self, folder: &Path) -> HashTable {
        let section = self.header.folders.get(folder);
        HashTable::new(
            section
                .and_then(|section| self.file.read(*section))
                .unwrap_or_default(),
        )
    }

    fn recent(&self) -> MutexGuard<'_, RecentFindings> {
        self.recent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_old_enough(stamp: FileStamp, listed_at: Timestamp) -> bool {
    let tick = if stamp.modified.subsec_nanosecond() == 0 {
        COARSE_CLOCK_TICK
    } else {
        FINE_CLOCK_TICK
    };
    listed_at.duration_since(stamp.modified) > tick
}
