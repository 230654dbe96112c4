//! Code projects: where their agent works, what Sophie checks there, and how a change lands.
//!
//! [`find_project`] says whether an agent is such a project. The supervisor then opens a
//! [`Workdir`] around the worker's run, in one of two ways:
//!
//! - In a [`worktree`], which is the task's own [`clone`] of the repository. Nothing reaches the
//!   project until an approval starts the [`landing`].
//! - [`in_place`], in the project's own folder. The changes can be reverted.
//!
//! Either way Sophie follows the files through a [`store`], a git directory that the worker cannot
//! write. So no commit, setting or ignore list of the worker's or the user's hides a change.
//!
//! | File | Job |
//! |---|---|
//! | `git.rs` | Runs git |
//! | `repository.rs` | Reads and changes the operator's repository |
//! | `target.rs` | Finds the commit that a task starts from and lands on |
//! | `write_back.rs` | Writes a change into the operator's folder, beside uncommitted work |
//! | `commands.rs` | Runs `setup` and `check` as the worker would be run |
//! | `warnings.rs` | Points out changes to tests and to the check |

mod clone;
mod commands;
mod git;
pub mod in_place;
pub mod landing;
mod repository;
mod store;
mod target;
mod warnings;
mod workdir;
pub mod worktree;
mod write_back;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::runners;
use crate::base::digest::Digest;
use crate::base::id::AgentName;
use crate::base::phrase::{Phrase, say};
use crate::config::agent_homes;
use crate::config::roster::{Project, ProjectLead};
use crate::config::settings::{Isolation, ProjectSettings};
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::runner_choice::ResolvedRunner;

pub use git::version_problem as git_version_problem;
pub use repository::Repository;
pub use workdir::{Workdir, record_abandoned_work};

static NO_SETTINGS: LazyLock<ProjectSettings> = LazyLock::new(ProjectSettings::default);

/// A project whose files its agent changes.
#[derive(Clone)]
pub struct CodeProject<'a> {
    pub id: &'a AgentName,
    /// The operator's own folder, with every link followed.
    pub folder: PathBuf,
    pub entrypoint: Option<&'a str>,
    pub isolation: Isolation,
    pub settings: &'a ProjectSettings,
}

/// Returns the runner's project, if its agent is to change that project's files and has the tools.
pub fn find_project<'a>(
    workspace: &Workspace,
    config: &'a Config,
    runner: &ResolvedRunner<'a>,
) -> Result<Option<CodeProject<'a>>, Phrase> {
    let Some(project) = runner.project else {
        return Ok(None);
    };
    if !is_code_project(workspace, config, project) || !runners::for_kind(runner.kind).has_tools() {
        return Ok(None);
    }
    if runner.is_remote() {
        return Err(say!(
            "refusal.remote_project",
            project = &project.id,
            runner = &runner.name
        ));
    }

    let settings = config.settings.project(&project.id);
    let path = project_path(workspace, project);
    let folder = match path.canonicalize() {
        Ok(folder) if folder.is_dir() => folder,
        // A command starts in the workspace, and may reach the project in a way of its own.
        _ if !runner.is_metered() && settings.is_none() => return Ok(None),
        _ => {
            return Err(say!(
                "refusal.no_folder",
                project = &project.id,
                path = path.display()
            ));
        }
    };

    // An agent that can write to the queue could write its own approval.
    let queue_dir = workspace.abs(workspace.queue_dir());
    if workspace.root().starts_with(&folder) || folder.starts_with(queue_dir) {
        return Err(say!(
            "refusal.folder_holds_queue",
            project = &project.id,
            path = folder.display()
        ));
    }
    Ok(Some(CodeProject {
        id: &project.id,
        folder,
        entrypoint: project.entrypoint.as_deref(),
        isolation: config.settings.dispatch.isolation,
        settings: settings.unwrap_or(&NO_SETTINGS),
    }))
}

/// Whether the work for `project` is to change its files. Where tasks have worktrees, a folder is
/// reason enough, since nothing in it changes without an approval.
pub fn is_code_project(workspace: &Workspace, config: &Config, project: &Project) -> bool {
    if project.lead == ProjectLead::ClaudeCode || config.settings.project(&project.id).is_some() {
        return true;
    }
    config.settings.dispatch.isolation == Isolation::Worktree
        && has_only_a_folder(workspace, project)
}

/// Whether the roster gives the project a folder, and no program of its own that does its work.
pub fn has_only_a_folder(workspace: &Workspace, project: &Project) -> bool {
    project.lead == ProjectLead::Unnamed && project_path(workspace, project).is_dir()
}

fn project_path(workspace: &Workspace, project: &Project) -> PathBuf {
    let name = project.folder.as_deref().unwrap_or(&project.id);
    agent_homes::expand_path(name, workspace.root())
}

/// Returns a file name that stands for the folder. In place, it names the folder's pool of one slot.
pub fn folder_key(folder: &Path) -> String {
    let digest = Digest::from_content(&*folder.to_string_lossy());
    format!("project-{}", digest.short())
}
