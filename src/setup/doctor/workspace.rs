//! The doctor's checks of the workspace's own files and folders.

use std::path::PathBuf;

use super::projects::{leftover_worktrees, unknown_project_faults};
use super::{Finding, faults_or_ok};
use crate::base::error::FileProblem;
use crate::base::phrase::{Phrase, say};
use crate::memory::memory_problems;
use crate::queue::Queue;
use crate::queue::context::Context;
use crate::schedule::{load_schedules, schedule_clock_now};
use crate::setup::misplaced::find_misplaced_files;
use crate::setup::warnings::find_config_warnings;
use crate::workspace::personal::{self, UserSettings};

/// How many of the queue's problems are shown. `sophie problems` lists them all.
const MAX_QUEUE_PROBLEMS: usize = 10;

pub(super) fn diagnose_workspace(ctx: &Context) -> Vec<Finding> {
    let mut faults = Vec::new();
    for problem in &ctx.config.problems {
        faults.push(Finding::failed(problem.phrase()));
    }
    for problem in problems_outside_queue(ctx) {
        faults.push(Finding::warning(problem.phrase()));
    }
    faults.extend(unwritable_folder_faults(ctx));
    if let Err(error) = UserSettings::load() {
        faults.push(Finding::warning(error.cause));
    }
    faults.extend(unknown_project_faults(ctx).into_iter().map(Finding::failed));
    faults.extend(leftover_worktrees(ctx).into_iter().map(Finding::warning));
    faults.extend(queue_warnings(ctx).into_iter().map(Finding::warning));
    faults_or_ok(faults, Phrase::verbatim(ctx.workspace.root().display()))
}

fn problems_outside_queue(ctx: &Context) -> Vec<FileProblem> {
    let (_, mut problems) = load_schedules(ctx, schedule_clock_now());
    problems.extend(find_config_warnings(ctx));
    problems.extend(find_misplaced_files(ctx));
    problems.extend(memory_problems(ctx));
    problems
}

/// Tries to create a file in each existing folder that Sophie writes to.
fn unwritable_folder_faults(ctx: &Context) -> Vec<Finding> {
    let workspace = &ctx.workspace;
    let mut folders = Vec::new();
    for lane in &ctx.config.settings.dispatch.lanes {
        folders.extend(workspace.lane_subdirs(lane));
    }
    let root = PathBuf::new();
    folders.extend([workspace.attempts_dir(), workspace.decisions_dir(), root]);

    let mut faults = Vec::new();
    for folder in folders {
        let folder = workspace.abs(folder);
        if folder.exists()
            && let Err(error) = tempfile::tempfile_in(&folder)
        {
            let message = say!("doctor.unwritable", path = folder.display(), cause = error);
            faults.push(Finding::failed(message));
        }
    }
    faults
}

/// The queue's unreadable files, and whatever keeps the queue from moving.
fn queue_warnings(ctx: &Context) -> Vec<Phrase> {
    let queue = Queue::without_index(&ctx.workspace, &ctx.config);
    queue.update_index();
    let mut problems = queue.problems();
    problems.retain(|problem| !ctx.config.problems.contains(problem));
    let mut warnings: Vec<Phrase> = problems
        .iter()
        .take(MAX_QUEUE_PROBLEMS)
        .map(FileProblem::phrase)
        .collect();

    if ctx.config.settings.dispatch.lanes.is_empty() {
        warnings.push(say!("doctor.runs_nothing"));
    } else if !personal::is_trusted(&ctx.workspace) {
        warnings.push(say!("doctor.untrusted"));
    }
    if ctx.workspace.is_paused() {
        warnings.push(say!("cli.is_paused"));
    }
    if !problems.is_empty() {
        warnings.push(say!("doctor.problems", n = problems.len()));
    }
    for item in queue.all() {
        if item.attempt.is_blocking() {
            warnings.push(say!("doctor.blocked", id = &item.attempt.id));
        }
    }
    warnings
}
