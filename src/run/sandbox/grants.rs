//! Chooses the paths that a worker may write.
//!
//! Landlock cannot take a right back for a part of a folder, so a folder that holds a
//! [guarded](super::guarded) path is refused whole.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::denial::DenialAdvisor;
use super::guarded::GuardedPaths;
use super::hermes_login::{self, LoginAccess};
use super::{Sandbox, WorkerResources, caches, resolve_symlinks, unavailable_reason};
use crate::base::commit;
use crate::base::phrase::{Phrase, say};
use crate::config::agent_homes;
use crate::config::settings::RunnerProgram;
use crate::run::project::worktree::Worktree;
use crate::run::runners::{self, RunnerJob};
use crate::wiki::files::WIKI_DIR;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::runner_choice::{ResolvedRunner, RunnerKind};

/// POSIX semaphores and shared memory are files in this folder.
const SHARED_MEMORY_DIR: &str = "/dev/shm";

impl Sandbox {
    /// Returns the sandbox for the job's worker, or `None` if its runner is not confined.
    pub fn for_job(config: &Config, job: &RunnerJob) -> Result<Option<Self>, Phrase> {
        let runner = job.runner;
        if !runner.sandboxed {
            return Ok(None);
        }

        let mut granted = checked_writable_paths(job.workspace, config, runner)?;
        let guarded = GuardedPaths::collect(job.workspace, config);
        for path in required_paths(job)? {
            let path = resolve_symlinks(&path);
            require_unguarded(runner, &path, &guarded)?;
            granted.push(path);
        }
        // A guarded login path is only left out, since the runner may have another way to log in.
        let login = login_access(runner);
        for path in &login.writable {
            let path = resolve_symlinks(path);
            if !guarded.overlaps(&path) {
                granted.push(path);
            }
        }

        // Others write to the wiki and to shared memory too, so the worker makes no links there.
        let wiki_dir = resolve_symlinks(&job.workspace.abs(WIKI_DIR));
        let (mut linkless, mut writable): (Vec<_>, Vec<_>) = granted
            .into_iter()
            .partition(|path| path.starts_with(&wiki_dir));
        let shared_memory = resolve_symlinks(Path::new(SHARED_MEMORY_DIR));
        if !guarded.overlaps(&shared_memory) && !job.artifacts_dir.starts_with(&shared_memory) {
            linkless.push(shared_memory);
        }

        let temp_dir = tempfile::Builder::new()
            .prefix("sophie-")
            .tempdir()
            .map_err(Phrase::verbatim)?;
        writable.push(job.artifacts_dir.clone());
        writable.push(job.scratch_dir.clone());
        writable.extend(job.worktree.map(Worktree::clone_dir));
        writable.push(temp_dir.path().to_owned());
        let cache_dir = temp_dir.path().join(".cache");
        let cache_variables =
            caches::create_private_caches(&cache_dir, &writable).map_err(Phrase::verbatim)?;

        let mut sandbox = Self::for_tool(config, writable);
        sandbox.rules.linkless = linkless;
        sandbox.worker = Some(Arc::new(WorkerResources {
            temp_dir,
            cache_variables,
            advisor: denial_advisor(job, guarded),
            _hermes_login: login.loan,
        }));
        Ok(Some(sandbox))
    }
}

/// Returns the paths in the runner's `writable` setting, or why the runner cannot be confined.
pub fn checked_writable_paths(
    workspace: &Workspace,
    config: &Config,
    runner: &ResolvedRunner,
) -> Result<Vec<PathBuf>, Phrase> {
    let name = &runner.name;
    if let Some(reason) = unavailable_reason() {
        return Err(say!("refusal.no_sandbox", runner = name, why = reason));
    }

    let expand = |entry: &String| agent_homes::expand_path(entry, workspace.root());
    let all_runners = config.settings.runners.values();
    let writable_by_any_runner: Vec<PathBuf> = all_runners
        .flat_map(|settings| &settings.writable)
        .map(expand)
        .collect();
    let guarded = GuardedPaths::collect(workspace, config);

    let mut paths = Vec::new();
    for path in runner.settings.writable.iter().map(expand) {
        let Ok(resolved) = path.canonicalize() else {
            return Err(say!(
                "refusal.no_writable",
                runner = name,
                path = path.display()
            ));
        };
        // A worker could have planted such a link to lead the next one to any folder.
        if path
            .ancestors()
            .any(|part| is_link_inside(part, &writable_by_any_runner))
        {
            return Err(say!(
                "refusal.writable_link",
                runner = name,
                path = path.display()
            ));
        }
        require_unguarded(runner, &resolved, &guarded)?;
        paths.push(resolved);
    }
    Ok(paths)
}

/// Whether `path` is a symbolic link that lies in one of `folders`.
fn is_link_inside(path: &Path, folders: &[PathBuf]) -> bool {
    if !path.is_symlink() {
        return false;
    }
    let Some(parent) = path.parent() else {
        return false;
    };
    let parent = resolve_symlinks(parent);
    folders
        .iter()
        .any(|folder| parent.starts_with(resolve_symlinks(folder)))
}

fn require_unguarded(
    runner: &ResolvedRunner,
    path: &Path,
    guarded: &GuardedPaths,
) -> Result<(), Phrase> {
    match guarded.find_overlap(path) {
        Some(guarded_path) => Err(say!(
            "refusal.writable_guarded",
            runner = &runner.name,
            path = path.display(),
            held = guarded_path.display()
        )),
        None => Ok(()),
    }
}

/// Returns the paths that the worker cannot do without: the job's folders, and the places where the
/// runner's program keeps its sessions and its login. It creates the program's folder if need be.
fn required_paths(job: &RunnerJob) -> Result<Vec<PathBuf>, Phrase> {
    let mut paths = Vec::new();
    if let (Some(project_dir), None) = (job.project_dir, job.worktree) {
        paths.push(project_dir.to_owned());
    }
    paths.extend_from_slice(&job.writable);

    let program = runners::for_kind(job.runner.kind);
    for state_dir in program.state_dirs(job.runner) {
        commit::ensure_dir(&state_dir).map_err(|error| error.cause)?;
        paths.push(state_dir);
    }
    if let Some(state_file) = program.state_file(job.runner)
        && state_file.is_file()
    {
        paths.push(state_file);
    }
    Ok(paths)
}

/// Only Hermes needs anything outside its own state folder to log in.
fn login_access(runner: &ResolvedRunner) -> LoginAccess {
    if runner.kind == RunnerKind::Program(RunnerProgram::Hermes) {
        hermes_login::prepare_login(&runner.hermes_profile())
    } else {
        LoginAccess::default()
    }
}

/// Returns `None` for a worker with no tools, since it can only talk about a denial.
fn denial_advisor(job: &RunnerJob, guarded: GuardedPaths) -> Option<DenialAdvisor> {
    if !runners::for_kind(job.runner.kind).has_tools() {
        return None;
    }
    Some(DenialAdvisor {
        runner: job.runner.name.clone(),
        writable_entries: job.runner.settings.writable.clone(),
        workspace_root: resolve_symlinks(job.workspace.root()),
        guarded,
    })
}
