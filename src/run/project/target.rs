//! The commit that a task starts from, and that its change is replayed on before it lands.
//!
//! The operator's uncommitted work is no part of it, with one exception. A change that was applied
//! to the working tree stays uncommitted, and later tasks must build on it. So Sophie remembers the
//! files that it has written there, and takes those as they are until a commit changes them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder_key;
use super::repository::Repository;
use super::store::Store;
use crate::base::error::{Error, Result};
use crate::base::json::{parse_as, write_json};
use crate::base::phrase::say;
use crate::document::project_work::{LandMode, ObjectId};
use crate::workspace::Workspace;
use crate::workspace::layout::WORKTREES_DIR;

const INDEX_NAME: &str = "target-index";

pub struct Target<'a> {
    pub workspace: &'a Workspace,
    pub store: &'a Store<'a>,
    /// The top of the operator's checkout, or the folder of a project that is no repository.
    pub root: &'a Path,
    pub repository: Option<&'a Repository>,
}

/// The files that approved changes have written into a working tree since the commit `head`.
#[derive(Serialize, Deserialize)]
struct AppliedFiles {
    head: ObjectId,
    paths: BTreeSet<String>,
}

impl Target<'_> {
    /// `branch` is the one that the task began from.
    pub fn current_commit(&self, land: LandMode, branch: Option<&str>) -> Result<ObjectId> {
        let Some(repository) = self.repository else {
            let tree = self.store.view(self.root, INDEX_NAME).snapshot()?;
            return self.store.private_commit(&tree, None);
        };
        match (land, branch) {
            (LandMode::Apply, _) => self.head_with_applied_files(repository),
            (LandMode::Merge | LandMode::Branch, Some(branch)) => repository
                .branch_tip(branch)?
                .ok_or_else(|| Error::refused(say!("project.branch_gone", branch = branch))),
            (LandMode::Branch, None) => repository.head(),
            (LandMode::Merge, None) => Err(Error::refused(say!(
                "project.detached",
                path = self.root.display()
            ))),
        }
    }

    /// Notes that these files are about to be written into the working tree.
    pub fn remember_applied(&self, paths: Vec<String>) -> Result<()> {
        let Some(repository) = self.repository else {
            return Ok(());
        };
        let head = repository.head()?;
        let mut applied = self.uncommitted_applied_files(repository, &head)?;
        applied.extend(paths);
        let record = AppliedFiles {
            head,
            paths: applied,
        };
        write_json(&self.workspace.abs(self.record_path()), &record)
    }

    fn head_with_applied_files(&self, repository: &Repository) -> Result<ObjectId> {
        let head = repository.head()?;
        let paths = Vec::from_iter(self.uncommitted_applied_files(repository, &head)?);
        if paths.is_empty() {
            return Ok(head);
        }
        let view = self.store.view(self.root, INDEX_NAME);
        let tree = view.overlay(self.root, &head, &paths)?;
        if tree == self.store.tree_of(&head)? {
            return Ok(head);
        }
        self.store.private_commit(&tree, Some(&head))
    }

    fn uncommitted_applied_files(
        &self,
        repository: &Repository,
        head: &ObjectId,
    ) -> Result<BTreeSet<String>> {
        let record = self.workspace.read_parsed(&self.record_path(), parse_as)?;
        let Some(AppliedFiles {
            head: earlier,
            mut paths,
        }) = record
        else {
            return Ok(BTreeSet::new());
        };
        if !repository.has_commit(&earlier)? {
            return Ok(BTreeSet::new());
        }
        for file in self.store.changed_files(&earlier, head)? {
            paths.remove(&file.path);
        }
        Ok(paths)
    }

    fn record_path(&self) -> PathBuf {
        let name = format!(".{}.json", folder_key(self.root));
        Path::new(WORKTREES_DIR).join(name)
    }
}
