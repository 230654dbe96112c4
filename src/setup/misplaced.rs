//! Finds requests and schedules that lie in a folder where nothing looks for them.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::base::error::{FileProblem, ParseError};
use crate::base::id::LaneName;
use crate::base::phrase::say;
use crate::queue::context::Context;
use crate::schedule::has_toml_extension;
use crate::workspace::Workspace;
use crate::workspace::layout::{CRON_DIR, INBOX_DIR, is_request_name};

/// How many folders deep a misplaced file is looked for.
const MAX_DEPTH: usize = 5;
/// At most this many requests are reported, and as many schedules.
const MAX_WARNINGS: usize = 100;

pub fn find_misplaced_files(ctx: &Context) -> Vec<FileProblem> {
    let mut problems = find_misplaced_requests(ctx);
    problems.extend(find_misplaced_schedules(&ctx.workspace));
    problems
}

fn find_misplaced_requests(ctx: &Context) -> Vec<FileProblem> {
    let workspace = &ctx.workspace;
    let settings = &ctx.config.settings;
    let default_lane = match settings.dispatch.lanes.first() {
        Some(lane) => lane.clone(),
        None => LaneName::main(),
    };

    let loose_files = list_files_below(workspace, workspace.queue_dir(), 1, &[]);
    let mut problems = request_problems(workspace, loose_files, &default_lane);
    for lane in workspace.lanes() {
        let is_own_lane = settings.runs_lane(&lane);
        // Another program may keep folders of its own in a lane that it runs.
        let depth = if is_own_lane { MAX_DEPTH } else { 1 };
        let lane_dir = workspace.lane_dir(&lane);
        let [inbox, _, done, _, inbox_done] = workspace.lane_subdirs(&lane);
        let files = if lane_dir == workspace.queue_dir() {
            list_files_below(workspace, &inbox, depth, &[inbox_done])
        } else {
            list_files_below(workspace, &lane_dir, depth, &[done, inbox_done])
        };

        // A folder such as `orchestration/inbox` counts as a lane only because of where it is, and
        // is no place to send a request to.
        let is_real_lane = is_own_lane || workspace.abs(inbox).is_dir();
        let suggested_lane = if is_real_lane { &lane } else { &default_lane };
        problems.extend(request_problems(workspace, files, suggested_lane));
    }
    problems.truncate(MAX_WARNINGS);
    problems
}

/// A problem for each of `files` that is named like a request and is not where the queue reads it.
fn request_problems(
    workspace: &Workspace,
    files: Vec<PathBuf>,
    suggested_lane: &LaneName,
) -> Vec<FileProblem> {
    let inbox = workspace.lane_dir(suggested_lane).join(INBOX_DIR);
    let cause = say!("problem.misplaced_request", inbox = inbox.display());
    files
        .into_iter()
        .filter(|path| is_request_name(&path.to_string_lossy()))
        .filter(|path| workspace.classify_path(path).is_none())
        .take(MAX_WARNINGS)
        .map(|path| ParseError::from(cause.clone()).in_file(path))
        .collect()
}

/// Schedules are read only from `cron/` itself, so a TOML file in a subfolder is misplaced.
fn find_misplaced_schedules(workspace: &Workspace) -> Vec<FileProblem> {
    let cron_dir = Path::new(CRON_DIR);
    list_files_below(workspace, cron_dir, MAX_DEPTH, &[])
        .into_iter()
        .filter(|path| path.parent() != Some(cron_dir) && has_toml_extension(path))
        .take(MAX_WARNINGS)
        .map(|path| ParseError::from(say!("problem.misplaced_schedule")).in_file(path))
        .collect()
}

/// Lists the files at most `depth` levels below `folder`, sorted and relative to the workspace. It
/// leaves out hidden files and those in the `skipped` folders.
fn list_files_below(
    workspace: &Workspace,
    folder: &Path,
    depth: usize,
    skipped: &[PathBuf],
) -> Vec<PathBuf> {
    let mut files: Vec<_> = WalkDir::new(workspace.abs(folder))
        .min_depth(1)
        .max_depth(depth)
        .into_iter()
        .filter_entry(|entry| {
            let is_hidden = entry.file_name().to_string_lossy().starts_with('.');
            !is_hidden && !skipped.contains(&relative_path(workspace, entry))
        })
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .map(|entry| relative_path(workspace, &entry))
        .collect();
    files.sort();
    files
}

fn relative_path(workspace: &Workspace, entry: &DirEntry) -> PathBuf {
    let path = entry.path();
    path.strip_prefix(workspace.root())
        .unwrap_or(path)
        .to_owned()
}
