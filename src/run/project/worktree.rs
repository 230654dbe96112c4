//! A task's own checkout of a project, which lasts from its first attempt until it ends.
//!
//! ```text
//! workspace/worktrees/<task>/
//!   worktree.json     the record. Without it, the rest is half made or half removed
//!   .store/           Sophie's snapshots
//!   <repository>/     the clone, which is all that the worker may write
//! ```

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::CodeProject;
use super::clone::{NewClone, copy_included_files};
use super::git::Git;
use super::repository::Repository;
use super::store::{Store, StoreView};
use super::target::Target;
use crate::base::commit;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::id::AgentName;
use crate::base::json::{parse_as, write_json};
use crate::base::lock::FileLock;
use crate::base::phrase::say;
use crate::document::project_work::{LandMode, ObjectId};
use crate::queue::attempt::Attempt;
use crate::queue::hold::rules::derive_hold;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::WORKTREES_DIR;

/// This keeps a bare request's worktree apart from that of a task with the same name.
pub const BARE_SUFFIX: &str = ".request";
const RECORD_FILE: &str = "worktree.json";
const STORE_DIR: &str = ".store";
const INDEX_NAME: &str = "index";
/// The system hands out none of these by itself.
const PORTS: Range<u16> = 20_000..30_000;

#[derive(Clone, Serialize, Deserialize)]
pub struct WorktreeRecord {
    pub project: AgentName,
    /// The top of the operator's checkout, or the folder of a project that is no repository.
    pub root: PathBuf,
    /// The project's folder, from `root`.
    pub subfolder: PathBuf,
    pub is_repository: bool,
    pub land: LandMode,
    /// The branch that the task began from.
    pub target: Option<String>,
    /// The commit that the task's change is made on.
    pub base: ObjectId,
    /// The files as the last attempt left them.
    pub tree: ObjectId,
    pub port: u16,
    pub is_set_up: bool,
    /// Whether the clone has yet to be given `base` and `tree`.
    pub needs_reset: bool,
    /// The files into which the last replay has written conflict markers.
    pub conflicts: Vec<String>,
}

impl WorktreeRecord {
    fn clone_name(&self) -> &OsStr {
        self.root.file_name().unwrap_or("project".as_ref())
    }
}

/// A worktree that no other process uses until this value is dropped.
pub struct Worktree<'a> {
    config: &'a Config,
    dir: PathBuf,
    pub record: WorktreeRecord,
    pub store: Store<'a>,
    _lock: FileLock,
}

/// Returns the name of the attempt's worktree: its task's id, or a bare request's goal.
pub fn worktree_name(attempt: &Attempt) -> String {
    match attempt.hub_task() {
        Some(task) => task.to_string(),
        None => format!("{}{BARE_SUFFIX}", attempt.goal),
    }
}

/// Returns the branch of the worktree `name`, which is also the one that `land = "branch"` makes.
pub fn branch_name(name: &str) -> String {
    format!(
        "sophie/{}",
        name.trim_end_matches(BARE_SUFFIX).replace('.', "-")
    )
}

impl<'a> Worktree<'a> {
    /// Waits until the worktree is free. Returns `None` if there is none.
    pub fn open(workspace: &Workspace, config: &'a Config, name: &str) -> Result<Option<Self>> {
        let path = Path::new(WORKTREES_DIR).join(name);
        if !workspace.abs(&path).is_dir() {
            return Ok(None);
        }
        let lock = FileLock::acquire(&workspace.abs(&path))?;
        let Some(record) = workspace.read_parsed(&path.join(RECORD_FILE), parse_as)? else {
            return Ok(None);
        };
        let mut worktree = Self::new(config, workspace.abs(&path), record, lock);
        worktree.finish_reset()?;
        Ok(Some(worktree))
    }

    /// Opens the worktree, or makes it from the project as it stands. Also returns whether it is new.
    pub fn open_or_create(
        workspace: &Workspace,
        config: &'a Config,
        project: &CodeProject,
        name: &str,
    ) -> Result<(Self, bool)> {
        let path = Path::new(WORKTREES_DIR).join(name);
        let dir = workspace.ensure_own_dir(&path)?;
        let lock = FileLock::acquire(&dir)?;
        let record: Option<WorktreeRecord> =
            workspace.read_parsed(&path.join(RECORD_FILE), parse_as)?;
        if let Some(record) = record
            && record.project == *project.id
            && dir.join(record.clone_name()).is_dir()
        {
            let mut worktree = Self::new(config, dir, record, lock);
            worktree.finish_reset()?;
            return Ok((worktree, false));
        }
        Ok((Self::create(workspace, config, project, dir, lock)?, true))
    }

    fn new(config: &'a Config, dir: PathBuf, record: WorktreeRecord, lock: FileLock) -> Self {
        Self {
            config,
            store: Store::open(config, dir.join(STORE_DIR)),
            dir,
            record,
            _lock: lock,
        }
    }

    fn create(
        workspace: &Workspace,
        config: &'a Config,
        project: &CodeProject,
        dir: PathBuf,
        lock: FileLock,
    ) -> Result<Self> {
        empty_folder(&dir)?;
        let repository = Repository::of_project(workspace, &project.folder)?;
        let repository = repository.as_ref();
        let store = Store::open(config, dir.join(STORE_DIR));
        store.init(repository)?;

        let (root, land, branch) = match repository {
            Some(found) => (&found.root, project.settings.land, found.current_branch()?),
            None => (&project.folder, LandMode::Apply, None),
        };
        let target = Target {
            workspace,
            store: &store,
            root,
            repository,
        };
        let base = target.current_commit(land, branch.as_deref())?;
        let subfolder = project.folder.strip_prefix(root).unwrap_or(Path::new(""));
        let record = WorktreeRecord {
            project: project.id.clone(),
            root: root.clone(),
            subfolder: subfolder.to_owned(),
            is_repository: repository.is_some(),
            land,
            target: branch,
            tree: store.tree_of(&base)?,
            base,
            port: 0,
            is_set_up: project.settings.setup.is_none(),
            needs_reset: false,
            conflicts: Vec::new(),
        };
        let mut worktree = Self::new(config, dir, record, lock);
        worktree.fill(workspace, project, repository)?;

        // The lock keeps two new worktrees from taking one port.
        let _ports = FileLock::acquire(&workspace.abs(WORKTREES_DIR))?;
        worktree.record.port = free_port(workspace)?;
        worktree.save()?;
        Ok(worktree)
    }

    fn fill(
        &self,
        workspace: &Workspace,
        project: &CodeProject,
        repository: Option<&Repository>,
    ) -> Result<()> {
        let clone_dir = self.clone_dir();
        commit::ensure_dir(&clone_dir)?;
        let clone = NewClone {
            dir: &clone_dir,
            branch: &branch_name(&self.name()),
            base: &self.record.base,
            repository,
        };
        clone.create(&self.store, &self.view())?;

        let root = &self.record.root;
        let entrypoint = entrypoint_path(workspace, project);
        let entrypoint = entrypoint
            .as_deref()
            .and_then(|path| path.strip_prefix(root).ok());
        let operators_files = self.store.view(root, INDEX_NAME);
        if copy_included_files(&operators_files, root, entrypoint, &clone_dir)? {
            self.exclude_untracked_files()?;
        }
        Ok(())
    }

    pub fn name(&self) -> String {
        let name = self.dir.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    pub fn clone_dir(&self) -> PathBuf {
        self.dir.join(self.record.clone_name())
    }

    /// Returns the project's folder within the clone.
    pub fn project_dir(&self) -> PathBuf {
        let path = self.clone_dir().join(&self.record.subfolder);
        path.components().collect()
    }

    pub fn view(&self) -> StoreView {
        self.store.writable_view(&self.clone_dir(), INDEX_NAME)
    }

    pub fn save(&self) -> Result<()> {
        write_json(&self.dir.join(RECORD_FILE), &self.record)
    }

    /// Keeps what `setup` has made out of every diff, and puts back the files that it has changed.
    pub fn finish_setup(&mut self) -> Result<()> {
        self.view().check_out(&self.record.tree)?;
        self.exclude_untracked_files()?;
        self.record.is_set_up = true;
        self.save()
    }

    fn exclude_untracked_files(&self) -> Result<()> {
        let args = ["ls-files", "-z", "--others", "--directory"];
        let mut patterns = String::new();
        for path in self.view().git.paths(&args)? {
            patterns += &format!("/{}\n", escape_pattern(&path));
        }
        commit::replace_file(&self.exclude_file(), &patterns)?;

        // The clone is the worker's, who may have put a link in the place of either of these.
        let info_dir = self.clone_dir().join(".git/info");
        if !self.clone_dir().join(".git").is_symlink() && !info_dir.is_symlink() {
            commit::replace_file(&info_dir.join("exclude"), &patterns)?;
        }
        Ok(())
    }

    fn exclude_file(&self) -> PathBuf {
        self.store.dir.join("info/exclude")
    }

    /// Deletes every file that is neither in the last snapshot nor left by the set-up. An ignored
    /// file would not land, so it must not sway the check.
    pub fn delete_stray_files(&self) -> Result<()> {
        let patterns = fs::read_to_string(self.exclude_file()).unwrap_or_default();
        let mut args = vec!["clean", "--quiet", "-ffdx"];
        for pattern in patterns.lines() {
            args.extend(["--exclude", pattern]);
        }
        self.view().git.run(&args)?;
        Ok(())
    }

    /// Makes the files those of `tree`, as an uncommitted change on `base`.
    pub fn reset(&mut self, base: ObjectId, tree: ObjectId, conflicts: Vec<String>) -> Result<()> {
        self.record.base = base;
        self.record.tree = tree;
        self.record.conflicts = conflicts;
        self.record.needs_reset = true;
        self.save()?;
        self.finish_reset()
    }

    fn finish_reset(&mut self) -> Result<()> {
        if !self.record.needs_reset {
            return Ok(());
        }
        self.view().check_out(&self.record.tree)?;

        // The worker may have broken its own repository. Sophie's snapshots do not need it.
        let clone_dir = self.clone_dir();
        let git = Git::isolated(&clone_dir)
            .with_variable("GIT_DIR", clone_dir.join(".git"))
            .with_variable("GIT_WORK_TREE", &clone_dir)
            .confined(self.config, vec![clone_dir.clone()]);
        git.query(&["reset", "--quiet", self.record.base.as_str()])?;
        self.record.needs_reset = false;
        self.save()
    }

    pub fn remove(self) {
        remove_locked(&self.dir);
    }
}

/// Returns the project's entry point, if that is a part of its folder.
fn entrypoint_path(workspace: &Workspace, project: &CodeProject) -> Option<PathBuf> {
    let entrypoint = project.entrypoint?;
    let candidates = [project.folder.join(entrypoint), workspace.abs(entrypoint)];
    let mut paths = candidates.into_iter().flat_map(|path| path.canonicalize());
    paths.find(|path| path.starts_with(&project.folder) && *path != project.folder)
}

/// Removes the worktree `name` if there is one, once nobody uses it.
pub fn remove_worktree(workspace: &Workspace, name: &str) {
    let dir = workspace.abs(WORKTREES_DIR).join(name);
    if let Ok(_lock) = FileLock::acquire(&dir) {
        remove_locked(&dir);
    }
}

/// Removes a bare request's worktree if nothing more will come of the request.
pub fn remove_finished_bare_worktree(workspace: &Workspace, config: &Config, attempt: &Attempt) {
    let is_projects = attempt
        .agent()
        .is_some_and(|agent| config.roster.project(agent).is_some());
    if !is_projects || attempt.hub_task().is_some() {
        return;
    }
    let goes_on = attempt.superseded_by.is_some()
        || attempt.retry_at().is_some()
        || attempt.is_queued_or_in_progress();
    if !goes_on && derive_hold(attempt).is_none() {
        remove_worktree(workspace, &worktree_name(attempt));
    }
}

/// A worktree that cannot be removed keeps no work from ending, and `doctor` lists it.
fn remove_locked(dir: &Path) {
    if let Err(error) = empty_folder(dir).and_then(|()| fs::remove_dir(dir).at(dir)) {
        tracing::warn!(%error, "the worktree could not be removed");
    }
}

fn empty_folder(dir: &Path) -> Result<()> {
    commit::remove_if_present(&dir.join(RECORD_FILE))?;
    for entry in fs::read_dir(dir).at(dir)? {
        let path = entry.at(dir)?.path();
        if !path.is_dir() {
            fs::remove_file(&path).at(&path)?;
        } else if fs::remove_dir_all(&path).is_err() {
            // Some package managers leave folders that their owner cannot write.
            for folder in WalkDir::new(&path).into_iter().flatten() {
                if folder.file_type().is_dir() {
                    let _ = fs::set_permissions(folder.path(), Permissions::from_mode(0o700));
                }
            }
            fs::remove_dir_all(&path).at(&path)?;
        }
    }
    Ok(())
}

pub fn list_worktrees(workspace: &Workspace) -> Vec<String> {
    let names = workspace.names_in_dir(Path::new(WORKTREES_DIR));
    let mut names: Vec<String> = names
        .into_iter()
        .filter_map(|name| name.into_string().ok())
        .filter(|name| !name.starts_with('.'))
        .collect();
    names.sort();
    names
}

/// Returns how many bytes of disk the worktree takes.
pub fn worktree_size(workspace: &Workspace, name: &str) -> u64 {
    const BLOCK_BYTES: u64 = 512;
    let entries = WalkDir::new(workspace.abs(WORKTREES_DIR).join(name)).into_iter();
    entries
        .flatten()
        .filter_map(|entry| entry.path().symlink_metadata().ok())
        .map(|metadata| metadata.blocks() * BLOCK_BYTES)
        .sum()
}

/// Returns a port that no other worktree has, and on which nothing listens.
fn free_port(workspace: &Workspace) -> Result<u16> {
    let mut taken = Vec::new();
    for name in list_worktrees(workspace) {
        let path = Path::new(WORKTREES_DIR).join(name).join(RECORD_FILE);
        if let Some(record) = workspace.read_parsed_if_valid(&path, parse_as::<WorktreeRecord>) {
            taken.push(record.port);
        }
    }
    // Each workspace starts at a place of its own, so that two of them seldom meet.
    let inode = workspace.root().metadata().map_or(0, |root| root.ino());
    let ports = PORTS.cycle().skip(inode as usize % PORTS.len());
    ports
        .take(PORTS.len())
        .find(|port| {
            !taken.contains(port) && TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok()
        })
        .ok_or_else(|| Error::refused(say!("project.no_port")))
}

/// Turns a path into the line of an ignore file that matches only that path.
fn escape_pattern(path: &str) -> String {
    let mut pattern = String::new();
    for c in path.chars() {
        match c {
            '*' | '?' | '[' | '\\' | ' ' => pattern.extend(['\\', c]),
            '\n' | '\r' => pattern.push('?'),
            _ => pattern.push(c),
        }
    }
    pattern
}
