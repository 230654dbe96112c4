//! Finds requests and schedules that lie in a folder where nothing looks for them.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::base::error::{FileProblem, ParseError};
use crate::base::id::LaneName;
use crate::base::phrase::say;
use crate::queue::context::Context;
use crate::workspace::layout::{CRON_DIR, INBOX_DIR, is_request_name};

/// How many folders deep a misplaced file is looked for.
const MAX_DEPTH: usize = 5;
/// Of requests, and of schedules.
const MOST_WARNINGS: usize = 100;

pub fn find_misplaced_files(ctx: &Context) -> Vec<FileProblem> {
    [find_misplaced_requests(ctx), find_misplaced_schedules(ctx)].concat()
}

fn find_misplaced_requests(ctx: &Context) -> Vec<FileProblem> {
    let (workspace, settings) = (&ctx.workspace, &ctx.config.settings);
    let usual = settings
        .dispatch
        .lanes
        .first()
        .cloned()
        .unwrap_or_else(LaneName::main);
    let mut files: Vec<_> = list_files_below(ctx, workspace.queue_dir(), 1, &[])
        .into_iter()
        .map(|path| (path, usual.clone()))
        .collect();
    for lane in workspace.lanes() {
        let (folder, [inbox, _, done, _, inbox_done]) =
            (workspace.lane_dir(&lane), workspace.lane_subdirs(&lane));
        // Another program may keep folders of its own in a lane that it runs.
        let depth = if settings.runs_lane(&lane) {
            MAX_DEPTH
        } else {
            1
        };
        let found = if folder == workspace.queue_dir() {
            list_files_below(ctx, &inbox, depth, &[inbox_done])
        } else {
            list_files_below(ctx, &folder, depth, &[done, inbox_done])
        };
        // A folder such as `orchestration/inbox` is a lane only by its place.
        let lane = if settings.runs_lane(&lane) || workspace.abs(inbox).is_dir() {
            lane
        } else {
            usual.clone()
        };
        files.extend(found.into_iter().map(|path| (path, lane.clone())));
    }
    files.retain(|(path, _)| {
        is_request_name(&path.to_string_lossy()) && workspace.classify_path(path).is_none()
    });
    let problem = |(path, lane): (PathBuf, LaneName)| {
        let inbox = workspace.lane_dir(&lane).join(INBOX_DIR);
        ParseError::from(say!("problem.misplaced_request", inbox = inbox.display())).in_file(path)
    };
    files.into_iter().take(MOST_WARNINGS).map(problem).collect()
}

fn find_misplaced_schedules(ctx: &Context) -> Vec<FileProblem> {
    let mut files = list_files_below(ctx, Path::new(CRON_DIR), MAX_DEPTH, &[]);
    files.retain(|path| {
        path.parent() != Some(Path::new(CRON_DIR))
            && path
                .extension()
                .is_some_and(|end| end.eq_ignore_ascii_case("toml"))
    });
    let problem = |path| ParseError::from(say!("problem.misplaced_schedule")).in_file(path);
    files.into_iter().take(MOST_WARNINGS).map(problem).collect()
}

/// The files at most `depth` levels below `folder`, other than hidden ones and those in `skipped`.
fn list_files_below(
    ctx: &Context,
    folder: &Path,
    depth: usize,
    skipped: &[PathBuf],
) -> Vec<PathBuf> {
    let inside = |path: &Path| {
        path.strip_prefix(ctx.workspace.root())
            .unwrap_or(path)
            .to_owned()
    };
    let walk = WalkDir::new(ctx.workspace.abs(folder))
        .min_depth(1)
        .max_depth(depth)
        .into_iter();
    let entries = walk.filter_entry(|entry| {
        !entry.file_name().to_string_lossy().starts_with('.')
            && !skipped.contains(&inside(entry.path()))
    });
    let mut files: Vec<_> = entries
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .map(|entry| inside(entry.path()))
        .collect();
    files.sort();
    files
}
