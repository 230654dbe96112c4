//! The repository that a worker gets in its worktree.
//!
//! It is a clone that borrows the project's objects, and not a linked worktree. A linked worktree
//! keeps its commits in the project's own git directory, so a worker that could commit could also
//! change other branches, the hooks and the settings.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;

use super::git::Git;
use super::repository::Repository;
use super::store::{Store, StoreView};
use crate::base::error::{IoResultExt, Result};
use crate::document::project_work::ObjectId;

/// The file in a project that names the untracked files which each worktree needs.
const INCLUDE_FILE: &str = ".worktreeinclude";

pub struct NewClone<'a> {
    pub dir: &'a Path,
    pub branch: &'a str,
    pub base: &'a ObjectId,
    pub repository: Option<&'a Repository>,
}

impl NewClone<'_> {
    /// Writes the files through the store's `view`, and makes them a clean checkout of `base`.
    pub fn create(&self, store: &Store, view: &StoreView) -> Result<()> {
        view.check_out(self.base)?;
        // A relative path lets the workspace be moved.
        let store_name = store.dir.file_name().unwrap_or_default();
        self.init(&Path::new("../../..").join(store_name).join("objects"))?;
        copy_index(view.index_file(), &self.dir.join(".git/index"))?;

        let Some(repository) = self.repository else {
            return Ok(());
        };
        self.fill_submodules(repository)
    }

    fn init(&self, objects: &Path) -> Result<()> {
        let git = Git::isolated(self.dir);
        let format = self
            .repository
            .map_or("sha1", |repository| &repository.object_format);
        git.run(&[
            "init",
            "--quiet",
            "--template=",
            &format!("--object-format={format}"),
            &format!("--initial-branch={}", self.branch),
        ])?;

        let git_dir = self.dir.join(".git");
        let alternates = git_dir.join("objects/info/alternates");
        fs::write(&alternates, format!("{}\n", objects.display())).at(&alternates)?;
        if let Some(repository) = self.repository {
            let packed_refs = git_dir.join("packed-refs");
            fs::write(&packed_refs, repository.packed_tags()?).at(&packed_refs)?;
            repository.copy_shallow_list(&git_dir)?;
        }
        // The worker's commits never leave the clone, so any name will do.
        git.run(&["config", "user.name", "agent"])?;
        git.run(&["config", "user.email", "agent@localhost"])?;
        git.run(&["update-ref", "HEAD", self.base.as_str()])?;
        Ok(())
    }

    /// Checks out each submodule that the operator's checkout has, from that checkout's objects.
    fn fill_submodules(&self, repository: &Repository) -> Result<()> {
        let committed = if repository.has_commit(self.base)? {
            self.base.clone()
        } else {
            repository.head()?
        };
        for (path, commit) in repository.submodules(&committed)? {
            let source = repository.root.join(&path);
            if source.join(".git").exists()
                && let Some(submodule) = Repository::with_commit_of(&source)?
                && submodule.has_commit(&commit)?
            {
                let clone = NewClone {
                    dir: &self.dir.join(&path),
                    base: &commit,
                    repository: Some(&submodule),
                    branch: self.branch,
                };
                clone.init(&submodule.common_dir.join("objects"))?;
                Git::isolated(clone.dir).run(&["reset", "--quiet", "--hard"])?;
                clone.fill_submodules(&submodule)?;
            }
        }
        Ok(())
    }
}

/// Git tells by the time of an index which files it must read again, so the copy keeps that time.
fn copy_index(from: &Path, to: &Path) -> Result<()> {
    fs::copy(from, to).at(from)?;
    let modified = from
        .metadata()
        .and_then(|index| index.modified())
        .at(from)?;
    File::open(to)
        .and_then(|copy| copy.set_modified(modified))
        .at(to)
}

/// Copies the untracked files of `root` that `.worktreeinclude` names, and those of the project's
/// entry point. `view` reads `root` through the index of the new clone. Returns whether there were any.
pub fn copy_included_files(
    view: &StoreView,
    root: &Path,
    entrypoint: Option<&Path>,
    clone_dir: &Path,
) -> Result<bool> {
    let mut paths = Vec::new();
    if root.join(INCLUDE_FILE).is_file() {
        let patterns = format!("--exclude-from={INCLUDE_FILE}");
        paths = view
            .git
            .paths(&["ls-files", "-z", "--others", "-i", &patterns])?;
    }
    if let Some(entrypoint) = entrypoint {
        let entrypoint = entrypoint.to_string_lossy();
        paths.extend(
            view.git
                .paths(&["ls-files", "-z", "--others", "--", &entrypoint])?,
        );
    }

    paths.retain(|path| !path.ends_with('/'));
    for path in &paths {
        let (from, to) = (root.join(path), clone_dir.join(path));
        if to.symlink_metadata().is_ok() {
            continue;
        }
        if let Some(parent) = to.parent() {
            fs::create_dir_all(parent).at(parent)?;
        }
        match fs::read_link(&from) {
            Ok(target) => symlink(target, &to).at(&to)?,
            Err(_) => drop(fs::copy(&from, &to).at(&from)?),
        }
    }
    Ok(!paths.is_empty())
}
