//! Finds requests and schedules that lie in a folder where nothing looks for them.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Ops;
use crate::model::error::{Flaw, Problem};
use crate::model::id::LaneName;
use crate::model::phrase::say;
use crate::store::layout::{CRON, INBOX, is_request_name};

/// How many folders deep a misplaced file is looked for.
const DEEPEST: usize = 5;
/// Of requests, and of schedules.
const MOST_WARNINGS: usize = 100;

impl Ops {
    pub fn misplaced_files(&self) -> Vec<Problem> {
        [self.misplaced_requests(), self.misplaced_schedules()].concat()
    }

    fn misplaced_requests(&self) -> Vec<Problem> {
        let (workspace, settings) = (&self.workspace, &self.config.settings);
        let usual = settings.dispatch.lanes.first().cloned().unwrap_or_else(LaneName::main);
        let mut files: Vec<_> =
            self.files_below(workspace.queue(), 1, &[]).into_iter().map(|path| (path, usual.clone())).collect();
        for lane in workspace.lanes() {
            let (folder, [inbox, _, done, _, inbox_done]) = (workspace.lane_dir(&lane), workspace.trays(&lane));
            // Another program may keep folders of its own in a lane that it runs.
            let depth = if settings.runs(&lane) { DEEPEST } else { 1 };
            let found = if folder == workspace.queue() {
                self.files_below(&inbox, depth, &[inbox_done])
            } else {
                self.files_below(&folder, depth, &[done, inbox_done])
            };
            // A folder such as `orchestration/inbox` is a lane only by its place.
            let lane = if settings.runs(&lane) || workspace.abs(inbox).is_dir() { lane } else { usual.clone() };
            files.extend(found.into_iter().map(|path| (path, lane.clone())));
        }
        files.retain(|(path, _)| is_request_name(&path.to_string_lossy()) && workspace.slot(path).is_none());
        let problem = |(path, lane): (PathBuf, LaneName)| {
            let inbox = workspace.lane_dir(&lane).join(INBOX);
            Flaw::from(say!("problem.misplaced_request", inbox = inbox.display())).in_file(path)
        };
        files.into_iter().take(MOST_WARNINGS).map(problem).collect()
    }

    fn misplaced_schedules(&self) -> Vec<Problem> {
        let mut files = self.files_below(Path::new(CRON), DEEPEST, &[]);
        files.retain(|path| {
            path.parent() != Some(Path::new(CRON))
                && path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"))
        });
        let problem = |path| Flaw::from(say!("problem.misplaced_schedule")).in_file(path);
        files.into_iter().take(MOST_WARNINGS).map(problem).collect()
    }

    /// The files at most `depth` levels below `folder`, other than hidden ones and those in `skipped`.
    fn files_below(&self, folder: &Path, depth: usize, skipped: &[PathBuf]) -> Vec<PathBuf> {
        let inside = |path: &Path| path.strip_prefix(self.workspace.root()).unwrap_or(path).to_owned();
        let walk = WalkDir::new(self.workspace.abs(folder)).min_depth(1).max_depth(depth).into_iter();
        let entries = walk.filter_entry(|entry| {
            !entry.file_name().to_string_lossy().starts_with('.') && !skipped.contains(&inside(entry.path()))
        });
        let mut files: Vec<_> =
            entries.flatten().filter(|entry| !entry.file_type().is_dir()).map(|entry| inside(entry.path())).collect();
        files.sort();
        files
    }
}
