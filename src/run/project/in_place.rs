//! A project that an agent works on in its own folder: the diff that an attempt leaves, the branches
//! that it moves, and how to take its changes back.
//!
//! The project's index, history and hooks are never touched, and changes that were uncommitted
//! before an attempt are not charged to it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder_key;
use super::repository::{Repository, tracked_ignored_files};
use super::store::{ChangedFile, Store, is_file_in};
use super::write_back::WriteBack;
use crate::base::error::{Error, Result};
use crate::base::id::RequestId;
use crate::base::json::{parse_as, write_json};
use crate::base::phrase::say;
use crate::base::{commit, read};
use crate::document::project_work::{MovedRef, ObjectId, list_paths};
use crate::queue::attempt::Attempt;
use crate::queue::hold::rules::is_reported_done;
use crate::queue::project_files::{self, LeftChanges, MAX_DIFF_BYTES};
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::{CHANGES_DIFF_FILE, SCRATCH_DIR};

const INDEX_NAME: &str = "index";
// The attempt's files that say how things stood before its work.
const TREE_FILE: &str = "tree";
const REFS_FILE: &str = "refs.json";
const HEAD: &str = "HEAD";

/// Where each branch is, and where HEAD is, as in `main 1a2b3c4d5e`.
#[derive(Default, Serialize, Deserialize)]
struct Refs {
    refs: BTreeMap<String, String>,
}

pub struct InPlace<'a> {
    workspace: &'a Workspace,
    store: Store<'a>,
    pub folder: PathBuf,
}

impl<'a> InPlace<'a> {
    pub fn new(workspace: &'a Workspace, config: &'a Config, folder: &Path) -> Self {
        let dir = workspace.abs(SCRATCH_DIR).join(folder_key(folder));
        Self {
            workspace,
            store: Store::open(config, dir),
            folder: folder.to_owned(),
        }
    }

    /// Records what the folder holds before the work. `history` has the earlier revisions, latest
    /// first.
    ///
    /// The changes of a revision that was sent back are still in the folder, so their diffs are
    /// handed in again with this attempt.
    pub fn record_baseline(
        &self,
        id: &RequestId,
        history: impl Iterator<Item = Attempt>,
    ) -> Result<()> {
        let tree = self.first_snapshot()?;
        for earlier in history.take_while(|earlier| !is_released(earlier)) {
            // A revision that never began, as when a budget held it, has carried no diffs forward.
            if self.attempt_file(&earlier.id, TREE_FILE).exists() {
                self.copy_diffs(&earlier, id)?;
                break;
            }
        }
        write_json(&self.attempt_file(id, REFS_FILE), &self.current_refs()?)?;
        commit::replace_file(&self.attempt_file(id, TREE_FILE), tree.as_str())
    }

    fn first_snapshot(&self) -> Result<ObjectId> {
        self.store.init(None)?;
        let view = self.store.view(&self.folder, INDEX_NAME);
        // An index that has a nested repository as one entry would keep its files out of sight.
        let entries = view.git.paths(&["ls-files", "-z", "--stage"])?;
        if entries.iter().any(|entry| entry.starts_with("160000 ")) {
            commit::remove_if_present(view.index_file())?;
        }
        let mut tracked = tracked_ignored_files(&self.folder)?;
        tracked.retain(|path| is_file_in(&self.folder, path));
        view.add_files(&tracked)?;
        view.snapshot()
    }

    /// Returns the files that differ from the baseline, and the patch.
    pub fn changes(&self, id: &RequestId) -> Result<(Vec<ChangedFile>, Vec<u8>)> {
        let path = self.workspace.attempt_dir(id).join(TREE_FILE);
        let Some(before) = self
            .workspace
            .read_parsed(&path, |text| Ok(text.to_owned()))?
        else {
            return Ok((Vec::new(), Vec::new()));
        };
        let view = self.store.view(&self.folder, INDEX_NAME);
        let (before, after) = (view.git.parse_id(&before)?, view.snapshot()?);
        Ok((
            self.store.changed_files(&before, &after)?,
            self.store.diff(&before, &after)?,
        ))
    }

    /// Returns HEAD and the branches, where they have moved or gone since the baseline.
    pub fn moved_refs(&self, id: &RequestId) -> Result<Vec<MovedRef>> {
        let path = self.workspace.attempt_dir(id).join(REFS_FILE);
        let before: Option<Refs> = self.workspace.read_parsed(&path, parse_as)?;
        let before = before.unwrap_or_default().refs;
        let mut after = self.current_refs()?.refs;
        let head = before.get(HEAD).cloned().unwrap_or_default();

        let mut moved = Vec::new();
        for (name, before) in before {
            let after = after.remove(&name);
            // HEAD already tells of the branch that it was on.
            let is_told = after.is_some() && head.starts_with(&format!("{name} "));
            if after.as_ref() != Some(&before) && !is_told {
                moved.push(MovedRef {
                    name,
                    before,
                    after,
                });
            }
        }
        Ok(moved)
    }

    fn current_refs(&self) -> Result<Refs> {
        let Some(repository) = Repository::with_commit_of(&self.folder)? else {
            return Ok(Refs::default());
        };
        let mut refs = repository.branches()?;
        let commit = repository.head()?;
        let head = match repository.current_branch()? {
            Some(branch) => format!("{branch} {}", commit.short()),
            None => commit.short().to_owned(),
        };
        refs.insert(HEAD.to_owned(), head);
        Ok(Refs { refs })
    }

    /// Copies the diffs among an earlier revision's artifacts to those of attempt `id`. The earlier
    /// revision's own diff gets a prefix with its number, such as `r1-`.
    fn copy_diffs(&self, earlier: &Attempt, id: &RequestId) -> Result<()> {
        let workspace = self.workspace;
        for path in project_files::unreverted_diffs(workspace, &earlier.id) {
            let mut name = path.file_name().unwrap_or_default().to_string_lossy();
            if name == CHANGES_DIFF_FILE {
                name = format!("r{}-{name}", earlier.revision().unwrap_or(1)).into();
            }
            let diff = read::read_existing_bytes(&path, MAX_DIFF_BYTES)?;
            commit::replace_file(
                &workspace.abs(workspace.artifacts_dir(id).join(&*name)),
                diff,
            )?;
        }
        Ok(())
    }

    fn attempt_file(&self, id: &RequestId, name: &str) -> PathBuf {
        self.workspace
            .abs(self.workspace.attempt_dir(id).join(name))
    }
}

/// Takes the changes out of the folder again. Other edits to the same files stay, and if one is on
/// the same lines, nothing is changed.
pub fn revert(workspace: &Workspace, config: &Config, left: &LeftChanges) -> Result<()> {
    let Some(_slot) = workspace.try_lock_slot(&folder_key(&left.folder), 1)? else {
        let path = left.folder.display();
        return Err(Error::refused(say!("project.in_use", path = path)));
    };
    let in_place = InPlace::new(workspace, config, &left.folder);
    let store = &in_place.store;
    let current = in_place.first_snapshot()?;

    let mut reverted = current.clone();
    for diff in &left.diffs {
        let Some(earlier) = store.apply_patch(&reverted, diff, &["--reverse", "--3way"])? else {
            let paths = list_paths(&left.files);
            return Err(Error::refused(say!(
                "project.not_revertible",
                paths = paths
            )));
        };
        reverted = earlier;
    }
    WriteBack::plan(store, &left.folder, &current, &reverted)?.write()?;
    for id in &left.attempts {
        project_files::mark_reverted(workspace, id)?;
    }
    Ok(())
}

fn is_released(attempt: &Attempt) -> bool {
    let applied = attempt.result_history.applied_decision();
    is_reported_done(attempt) && applied.is_some_and(|applied| applied.decision.release)
}
