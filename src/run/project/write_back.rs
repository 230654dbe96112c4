//! Writes a change into the operator's folder, and keeps the uncommitted work that is there.
//!
//! The change is first merged with the files as they are, so nothing is written if the two clash.
//! Each file is then replaced in one step. The merge is noted before the first write, so that a run
//! after a crash only writes the files that are still as they were.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::git::nul_separated;
use super::store::{ChangedFile, Store, is_file_in};
use crate::base::commit::{self, TEMP_FILE_PREFIX};
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::json::{parse_as, write_json};
use crate::base::phrase::say;
use crate::document::project_work::{ObjectId, list_paths};

const INDEX_NAME: &str = "write-back-index";
const NOTE_FILE: &str = "write-back.json";
const EXECUTE_BITS: u32 = 0o111;
const READ_BITS: u32 = 0o444;

/// The files that a folder still lacks of a change.
pub struct WriteBack<'a> {
    store: &'a Store<'a>,
    folder: &'a Path,
    merge: NotedMerge,
    files: Vec<ChangedFile>,
}

/// The change from `from` to `to`, which makes `merged` of the folder's files `found`.
#[derive(Serialize, Deserialize)]
struct NotedMerge {
    from: ObjectId,
    to: ObjectId,
    found: ObjectId,
    merged: ObjectId,
}

impl<'a> WriteBack<'a> {
    /// Merges the change from `from` to `to` with the folder's files. Refuses if they clash.
    pub fn plan(
        store: &'a Store,
        folder: &'a Path,
        from: &ObjectId,
        to: &ObjectId,
    ) -> Result<Self> {
        if let Some(begun) = Self::resume(store, folder, from, to)? {
            return Ok(begun);
        }
        let mut changed = store.changed_files(from, to)?;
        changed.retain(|file| !file.is_submodule);
        let view = store.view(folder, INDEX_NAME);
        let current = view.overlay(folder, from, &paths_in_the_way(folder, &changed))?;

        let merged = store.merge(from, to, &current)?;
        if !merged.conflicts.is_empty() {
            let paths = list_paths(&merged.conflicts);
            return Err(Error::refused(say!("project.uncommitted", paths = paths)));
        }
        let mut files = store.changed_files(&current, &merged.tree)?;
        files.retain(|file| !file.is_submodule);
        Ok(Self {
            store,
            folder,
            merge: NotedMerge {
                from: from.clone(),
                to: to.clone(),
                found: current,
                merged: merged.tree,
            },
            files,
        })
    }

    /// Returns the rest of an earlier run of the same change, unless its files have been edited since.
    fn resume(
        store: &'a Store,
        folder: &'a Path,
        from: &ObjectId,
        to: &ObjectId,
    ) -> Result<Option<Self>> {
        let text = fs::read_to_string(store.dir.join(NOTE_FILE)).unwrap_or_default();
        let noted = parse_as::<NotedMerge>(&text).ok();
        let Some(merge) = noted.filter(|merge| merge.from == *from && merge.to == *to) else {
            return Ok(None);
        };
        let mut changed = store.changed_files(&merge.found, &merge.merged)?;
        changed.retain(|file| !file.is_submodule);
        let view = store.view(folder, INDEX_NAME);
        let current = view.overlay(folder, &merge.found, &paths_in_the_way(folder, &changed))?;

        let touched = store.changed_files(&merge.found, &current)?;
        let touched: BTreeSet<&String> = touched.iter().map(|file| &file.path).collect();
        let mut files = store.changed_files(&current, &merge.merged)?;
        files.retain(|file| !file.is_submodule);
        if touched.is_empty() || files.iter().any(|file| touched.contains(&file.path)) {
            return Ok(None);
        }
        Ok(Some(Self {
            store,
            folder,
            merge,
            files,
        }))
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn write(&self) -> Result<()> {
        let (deleted, written): (Vec<_>, Vec<_>) =
            self.files.iter().partition(|file| file.is_deleted);

        // Git writes the files elsewhere first, with the line endings that the project asks for.
        let staging = tempfile::tempdir_in(&self.store.dir).at(&self.store.dir)?;
        let view = self.store.view(staging.path(), INDEX_NAME);
        view.git.run(&["read-tree", self.merge.merged.as_str()])?;
        view.git.run_with_input(
            &["checkout-index", "-z", "--stdin"],
            &nul_separated(written.iter().map(|file| &file.path)),
        )?;

        write_json(&self.store.dir.join(NOTE_FILE), &self.merge)?;
        self.remove_temporary_files();
        for file in deleted {
            self.delete(&file.path)?;
        }
        for file in written {
            put_file(
                &staging.path().join(&file.path),
                &self.folder.join(&file.path),
            )?;
        }
        Ok(())
    }

    /// Deletes the file, and the folders that this leaves empty.
    fn delete(&self, path: &str) -> Result<()> {
        commit::remove_if_present(&self.folder.join(path))?;
        for parent in Path::new(path).ancestors().skip(1) {
            if parent == Path::new("") || fs::remove_dir(self.folder.join(parent)).is_err() {
                break;
            }
        }
        Ok(())
    }

    /// Removes what a run that was killed has left beside the files.
    fn remove_temporary_files(&self) {
        let paths = self.files.iter().map(|file| Path::new(&file.path));
        let parents: BTreeSet<&Path> = paths.filter_map(Path::parent).collect();
        for parent in parents {
            for entry in fs::read_dir(self.folder.join(parent))
                .into_iter()
                .flatten()
                .flatten()
            {
                if commit::is_temp_file_name(&entry.file_name().to_string_lossy()) {
                    let _ = fs::remove_file(entry.path());
                }
            }
        }
    }
}

/// Returns the changed paths, and the files that lie where a new file or its folder has to go.
fn paths_in_the_way(folder: &Path, changed: &[ChangedFile]) -> Vec<String> {
    let mut paths = BTreeSet::new();
    for file in changed {
        paths.insert(file.path.clone());
        if !file.is_added {
            continue;
        }
        let mut others = Vec::new();
        others.extend(
            Path::new(&file.path)
                .ancestors()
                .skip(1)
                .map(Path::to_owned),
        );
        let below = WalkDir::new(folder.join(&file.path)).follow_root_links(false);
        for entry in below.min_depth(1).into_iter().flatten() {
            others.extend(entry.path().strip_prefix(folder).map(Path::to_owned));
        }
        for other in others {
            let other = other.to_string_lossy().into_owned();
            if is_file_in(folder, &other) {
                paths.insert(other);
            }
        }
    }
    paths.into_iter().collect()
}

/// Puts the staged file or link at `path`. A file that is there keeps who may read and write it.
fn put_file(staged: &Path, path: &Path) -> Result<()> {
    // Only an empty folder can be in the way, since its files would have been a conflict.
    let _ = fs::remove_dir(path);
    if let Ok(target) = fs::read_link(staged) {
        let parent = path.parent().unwrap_or(path);
        commit::ensure_dir(parent)?;
        let link = tempfile::Builder::new()
            .prefix(TEMP_FILE_PREFIX)
            .make_in(parent, |temp_path| symlink(&target, temp_path))
            .at(path)?;
        return link.persist(path).map_err(|error| error.error).at(path);
    }

    let staged_mode = staged.metadata().at(staged)?.permissions().mode();
    let mut mode = match path.symlink_metadata() {
        Ok(existing) if existing.is_file() => existing.permissions().mode(),
        _ => staged_mode,
    };
    if staged_mode & EXECUTE_BITS == 0 {
        mode &= !EXECUTE_BITS;
    } else if mode & EXECUTE_BITS == 0 {
        mode |= (mode & READ_BITS) >> 2;
    }
    let bytes = fs::read(staged).at(staged)?;
    commit::replace_with_permissions(path, bytes, Some(Permissions::from_mode(mode)))
}
