//! The doctor's checks of code projects, and of the worktrees that their tasks have left.

use std::path::Path;

use super::Finding;
use super::runners::program_faults;
use crate::base::id::{GoalId, TaskId};
use crate::base::phrase::{Phrase, say};
use crate::config::roster::Project;
use crate::config::settings::Isolation;
use crate::document::project_work::LandMode;
use crate::queue::context::Context;
use crate::run::project::worktree::{BARE_SUFFIX, list_worktrees, worktree_size};
use crate::run::project::{self, CodeProject, Repository};
use crate::run::runners;
use crate::workspace::Workspace;
use crate::workspace::layout::WORKTREES_DIR;
use crate::workspace::runner_choice::ResolvedRunner;

const MIB: f64 = (1 << 20) as f64;

pub(super) fn project_faults(
    ctx: &Context,
    entry: &Project,
    runner: &ResolvedRunner,
) -> Vec<Finding> {
    let workspace = &ctx.workspace;
    let found = match project::find_project(workspace, &ctx.config, runner) {
        Ok(Some(found)) => found,
        Ok(None) => return Vec::from_iter(no_editor_fault(ctx, entry, runner)),
        Err(error) => return vec![Finding::failed(error)],
    };

    let mut faults = program_faults(workspace, "git");
    if let Some(entrypoint) = &entry.entrypoint
        && !entrypoint_exists(workspace, &found.folder, entrypoint)
    {
        faults.push(Finding::warning(say!(
            "doctor.no_entry",
            entry = entrypoint
        )));
    }
    let settings = found.settings;
    for line in settings.setup.iter().chain(&settings.check) {
        // A program with a path may be one that `setup` installs.
        if !line.program.contains('/') {
            faults.extend(program_faults(workspace, &line.program));
        }
    }
    if settings.check.is_some() && !runner.sandboxed {
        faults.push(Finding::warning(say!("project.check_unconfined")));
    }
    match found.isolation {
        Isolation::InPlace => faults.push(Finding::warning(say!("project.in_place"))),
        Isolation::Worktree => faults.extend(landing_faults(workspace, &found)),
    }
    faults
}

/// A project that has files, and whose agent does not work on them.
fn no_editor_fault(ctx: &Context, entry: &Project, runner: &ResolvedRunner) -> Option<Finding> {
    let is_code = project::is_code_project(&ctx.workspace, &ctx.config, entry);
    if !is_code && !project::has_only_a_folder(&ctx.workspace, entry) {
        return None;
    }
    if !runners::for_kind(runner.kind).has_tools() {
        let cause = say!(
            "project.no_editor",
            runner = &runner.name,
            project = &entry.id
        );
        return Some(Finding::failed(cause));
    }
    // A command may reach the folder in a way of its own.
    if runner.is_metered() {
        return Some(Finding::failed(say!(
            "project.not_opened",
            project = &entry.id
        )));
    }
    None
}

fn landing_faults(workspace: &Workspace, found: &CodeProject) -> Vec<Finding> {
    let mut faults = Vec::new();
    faults.extend(project::git_version_problem(&found.folder).map(Finding::failed));
    let is_plain_folder = matches!(Repository::of_project(workspace, &found.folder), Ok(None));
    if is_plain_folder && found.settings.land != LandMode::Apply {
        faults.push(Finding::warning(say!("project.only_apply")));
    }
    faults
}

/// An entry point may be relative to the project's folder, to that folder's parent or to the
/// workspace, and may leave out `.md`.
fn entrypoint_exists(workspace: &Workspace, folder: &Path, entrypoint: &str) -> bool {
    let bases = folder.ancestors().take(2).chain([workspace.root()]);
    bases
        .map(|base| base.join(entrypoint))
        .any(|path| path.exists() || path.with_extension("md").exists())
}

/// A table in the settings for a project that the roster lacks is most likely a misspelling.
pub(super) fn unknown_project_faults(ctx: &Context) -> Vec<Phrase> {
    let names = ctx.config.settings.projects.keys();
    names
        .filter(|name| ctx.config.roster.project(name).is_none())
        .map(|name| say!("project.not_in_roster", name = name))
        .collect()
}

/// Lists the worktrees whose work has ended, each with its size.
pub(super) fn leftover_worktrees(ctx: &Context) -> Vec<Phrase> {
    let mut leftovers = Vec::new();
    for name in list_worktrees(&ctx.workspace) {
        if !is_in_use(ctx, &name) {
            let size = format!("{:.1}", worktree_size(&ctx.workspace, &name) as f64 / MIB);
            let path = Path::new(WORKTREES_DIR).join(&name);
            leftovers.push(say!("project.leftover", path = path.display(), size = size));
        }
    }
    leftovers
}

fn is_in_use(ctx: &Context, name: &str) -> bool {
    let queue = ctx.queue();
    let Some(goal) = name.strip_suffix(BARE_SUFFIX) else {
        let task = TaskId::new(name).ok().and_then(|id| queue.task(&id).ok()?);
        return task.is_some_and(|task| !task.has_ended());
    };
    let goal = GoalId::new(goal).ok();
    let item = goal.and_then(|goal| queue.resolve(&goal).ok());
    item.is_some_and(|item| item.hold.is_some() || item.attempt.is_queued_or_in_progress())
}
