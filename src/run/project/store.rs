//! A git directory of Sophie's own, in which it keeps snapshots of a folder and compares them.

use std::fs;
use std::path::{Path, PathBuf};

use super::git::{Git, nul_separated};
use super::repository::Repository;
use crate::base::error::{IoResultExt, Result};
use crate::base::{commit, read};
use crate::document::project_work::ObjectId;
use crate::queue::project_files::MAX_DIFF_BYTES;
use crate::workspace::config::Config;

const SUBMODULE_MODE: &str = "160000";
const ABSENT_MODE: &str = "000000";

/// These outrank the project's own attributes, so that a snapshot has each file's exact bytes.
const EXACT_BYTES: &str = "* -text -filter -ident !eol !diff !working-tree-encoding\n";
/// A snapshot that is to become a commit keeps the project's rules on line endings.
const AS_COMMITTED: &str = "* -filter !diff\n";
/// Git takes a nested repository for an ordinary folder if the index has an entry below it.
const PLACEHOLDER_NAME: &str = ".sophie-placeholder";

#[derive(Clone)]
pub struct Store<'a> {
    pub dir: PathBuf,
    config: &'a Config,
}

/// One folder as a store sees it, through one index.
pub struct StoreView {
    pub git: Git,
    index: PathBuf,
}

pub struct ChangedFile {
    pub path: String,
    pub is_added: bool,
    pub is_deleted: bool,
    pub is_submodule: bool,
}

pub struct MergedTree {
    /// A file with a conflict has both sides in it, between markers.
    pub tree: ObjectId,
    pub conflicts: Vec<String>,
}

impl<'a> Store<'a> {
    pub fn open(config: &'a Config, dir: PathBuf) -> Self {
        Self { dir, config }
    }

    /// Creates the store if need be. With a `repository`, it shares that repository's objects.
    pub fn init(&self, repository: Option<&Repository>) -> Result<()> {
        commit::ensure_dir(&self.dir)?;
        let format = repository.map_or("sha1", |repository| &repository.object_format);
        let format_flag = format!("--object-format={format}");
        self.git()
            .run(&["init", "--quiet", "--bare", "--template=", &format_flag])?;

        let attributes = self.dir.join("info/attributes");
        let Some(repository) = repository else {
            return commit::replace_file(&attributes, EXACT_BYTES);
        };
        commit::replace_file(&attributes, AS_COMMITTED)?;
        let objects = repository.common_dir.join("objects");
        let alternates = self.dir.join("objects/info/alternates");
        commit::replace_file(&alternates, format!("{}\n", objects.display()))?;
        if let Some(autocrlf) = repository.setting("core.autocrlf")? {
            self.git().run(&["config", "core.autocrlf", &autocrlf])?;
        }
        repository.copy_shallow_list(&self.dir)
    }

    /// Returns git for the commands that need no files.
    pub fn git(&self) -> Git {
        Git::isolated(&self.dir).with_variable("GIT_DIR", &self.dir)
    }

    /// Returns a view that reads `folder`. Only one process at a time may use an `index_name`.
    pub fn view(&self, folder: &Path, index_name: &str) -> StoreView {
        self.view_writing(folder, index_name, vec![self.dir.clone()])
    }

    /// Returns a view that may also change `folder`.
    pub fn writable_view(&self, folder: &Path, index_name: &str) -> StoreView {
        self.view_writing(folder, index_name, vec![self.dir.clone(), folder.into()])
    }

    fn view_writing(&self, folder: &Path, index_name: &str, writable: Vec<PathBuf>) -> StoreView {
        let index = self.dir.join(index_name);
        // A process that was killed has left this lock.
        let _ = fs::remove_file(index.with_extension("lock"));
        let git = Git::isolated(folder)
            .with_variable("GIT_DIR", &self.dir)
            .with_variable("GIT_WORK_TREE", folder)
            .with_variable("GIT_INDEX_FILE", &index)
            .confined(self.config, writable);
        StoreView { git, index }
    }

    /// Returns the patch from one tree or commit to another.
    pub fn diff(&self, from: &ObjectId, to: &ObjectId) -> Result<Vec<u8>> {
        self.diff_with(&[], from, to)
    }

    /// Returns what a patch adds and removes, without where in each file it does so.
    pub fn changed_lines(&self, from: &ObjectId, to: &ObjectId) -> Result<Vec<Vec<u8>>> {
        let patch = self.diff_with(&["--unified=0"], from, to)?;
        let lines = patch.split(|byte| *byte == b'\n');
        Ok(lines
            .filter(|line| !line.starts_with(b"@@") && !line.starts_with(b"index "))
            .map(<[u8]>::to_vec)
            .collect())
    }

    fn diff_with(&self, flags: &[&str], from: &ObjectId, to: &ObjectId) -> Result<Vec<u8>> {
        let output = tempfile::NamedTempFile::new_in(&self.dir).at(&self.dir)?;
        let output_flag = format!("--output={}", output.path().display());
        let mut args = vec!["diff-tree", "-r", "--binary", "--find-renames"];
        // The length of a short id would depend on how many objects the repository has.
        args.extend(["--abbrev=12", "--ignore-submodules=none", &output_flag]);
        args.extend(flags);
        args.extend([from.as_str(), to.as_str()]);
        self.git().run(&args)?;
        read::read_existing_bytes(output.path(), MAX_DIFF_BYTES)
    }

    /// Lists the files that differ. A renamed file is listed under both its names.
    pub fn changed_files(&self, from: &ObjectId, to: &ObjectId) -> Result<Vec<ChangedFile>> {
        let fields = self
            .git()
            .paths(&["diff-tree", "-r", "-z", from.as_str(), to.as_str()])?;
        let mut files = Vec::new();
        for [summary, path] in fields.as_chunks::<2>().0 {
            let mut modes = summary.trim_start_matches(':').split(' ');
            let (old_mode, new_mode) = (modes.next(), modes.next());
            files.push(ChangedFile {
                path: path.clone(),
                is_added: old_mode == Some(ABSENT_MODE),
                is_deleted: new_mode == Some(ABSENT_MODE),
                is_submodule: [old_mode, new_mode].contains(&Some(SUBMODULE_MODE)),
            });
        }
        Ok(files)
    }

    pub fn tree_of(&self, id: &ObjectId) -> Result<ObjectId> {
        self.git()
            .object_id(&["rev-parse", &format!("{id}^{{tree}}")], "")
    }

    /// Makes a commit that never leaves the workspace. The same arguments give the same id.
    pub fn private_commit(&self, tree: &ObjectId, parent: Option<&ObjectId>) -> Result<ObjectId> {
        let mut git = self.git();
        for (name, value) in [
            ("GIT_AUTHOR_NAME", "Sophie"),
            ("GIT_AUTHOR_EMAIL", ""),
            ("GIT_AUTHOR_DATE", "2000-01-01T00:00:00Z"),
            ("GIT_COMMITTER_NAME", "Sophie"),
            ("GIT_COMMITTER_EMAIL", ""),
            ("GIT_COMMITTER_DATE", "2000-01-01T00:00:00Z"),
        ] {
            git = git.with_variable(name, value);
        }
        let tree = format!("{tree}^{{tree}}");
        let mut args = vec!["commit-tree", &tree];
        if let Some(parent) = parent {
            args.extend(["-p", parent.as_str()]);
        }
        git.object_id(&args, "The project as the task found it\n")
    }

    /// Makes the change from `base` to `changed` on `onto`. Each is a tree or a commit.
    pub fn merge(
        &self,
        base: &ObjectId,
        changed: &ObjectId,
        onto: &ObjectId,
    ) -> Result<MergedTree> {
        let git = self.git();
        let root = self.private_commit(base, None)?;
        // The names of these two branches are the labels of the conflict markers.
        for (branch, tree) in [("refs/heads/project", onto), ("refs/heads/task", changed)] {
            let side = self.private_commit(tree, Some(&root))?;
            commit::replace_without_dir_sync(&self.dir.join(branch), format!("{side}\n"))?;
        }
        let output = git.run_despite_status(&[
            "merge-tree",
            "--write-tree",
            "--name-only",
            "--no-messages",
            "-z",
            "project",
            "task",
        ])?;
        let mut fields = output.split('\0').filter(|field| !field.is_empty());
        Ok(MergedTree {
            tree: git.parse_id(fields.next().unwrap_or_default())?,
            conflicts: fields.map(str::to_owned).collect(),
        })
    }

    /// Returns `tree` with the patch in the file applied, or `None` if it does not apply.
    pub fn apply_patch(
        &self,
        tree: &ObjectId,
        patch: &Path,
        flags: &[&str],
    ) -> Result<Option<ObjectId>> {
        let index_dir = tempfile::tempdir_in(&self.dir).at(&self.dir)?;
        let git = self
            .git()
            .with_variable("GIT_INDEX_FILE", index_dir.path().join("index"));
        git.run(&["read-tree", tree.as_str()])?;
        let patch = patch.to_string_lossy();
        let args = [
            &["apply", "--cached", "--whitespace=nowarn"],
            flags,
            &[&patch],
        ]
        .concat();
        match git.query(&args)? {
            Some(_) => Ok(Some(git.object_id(&["write-tree"], "")?)),
            None => Ok(None),
        }
    }
}

impl StoreView {
    pub fn index_file(&self) -> &Path {
        &self.index
    }

    /// Stores the folder as it is, with the files of nested repositories, and returns the tree. It
    /// leaves out the new files that the folder's own `.gitignore` files name.
    pub fn snapshot(&self) -> Result<ObjectId> {
        let mut opened = Vec::new();
        loop {
            let mut nested =
                self.git
                    .paths(&["ls-files", "-z", "--others", "--exclude-standard"])?;
            nested.retain(|path| path.ends_with('/') && !opened.contains(path));
            if nested.is_empty() {
                break;
            }
            let blob = self.git.object_id(&["hash-object", "-w", "--stdin"], "")?;
            let entries: String = nested
                .iter()
                .map(|folder| format!("100644 {blob}\t{folder}{PLACEHOLDER_NAME}\0"))
                .collect();
            self.git
                .run_with_input(&["update-index", "-z", "--index-info"], &entries)?;
            opened.extend(nested);
        }
        self.git.run(&["add", "--all"])?;
        self.git.object_id(&["write-tree"], "")
    }

    /// Returns `tree` with these paths as the folder has them at present.
    pub fn overlay(&self, folder: &Path, tree: &ObjectId, paths: &[String]) -> Result<ObjectId> {
        self.git.run(&["read-tree", tree.as_str()])?;
        let (present, absent): (Vec<&String>, Vec<&String>) =
            paths.iter().partition(|path| is_file_in(folder, path));
        self.git.run_with_input(
            &["update-index", "--force-remove", "-z", "--stdin"],
            &nul_separated(absent),
        )?;
        self.add_files(present)?;
        self.git.object_id(&["write-tree"], "")
    }

    /// Adds files to the index, whether or not they are ignored.
    pub fn add_files<'p>(&self, paths: impl IntoIterator<Item = &'p String>) -> Result<()> {
        self.git.run_with_input(
            &["update-index", "--add", "--replace", "-z", "--stdin"],
            &nul_separated(paths),
        )?;
        Ok(())
    }

    /// Makes the folder's files those of `tree`. Files that the index does not have stay.
    pub fn check_out(&self, tree: &ObjectId) -> Result<()> {
        self.git
            .run(&["read-tree", "--reset", "-u", tree.as_str()])?;
        Ok(())
    }
}

/// Whether `path` is a file or a link in `folder`, and is not reached through a link.
pub fn is_file_in(folder: &Path, path: &str) -> bool {
    let mut parents = Path::new(path).ancestors().skip(1);
    let entry = folder.join(path).symlink_metadata();
    entry.is_ok_and(|entry| !entry.is_dir())
        && !parents.any(|parent| parent != Path::new("") && folder.join(parent).is_symlink())
}
