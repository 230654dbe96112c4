//! Reads what attempts on code projects keep beside their state: the record of a landing, the output
//! of a check, and the diffs of changes that still lie in a project's own folder.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Queue;
use super::attempt::Attempt;
use super::task::Task;
use super::task::step_outcome::{Disposition, attempt_disposition};
use crate::base::error::Result;
use crate::base::id::{AgentName, RequestId};
use crate::base::json::parse_as;
use crate::base::phrase::{Phrase, say};
use crate::base::text::{last_lines, to_code_block};
use crate::base::{commit, read};
use crate::document::project_work::{LandMode, ObjectId, ProjectWork, list_paths};
use crate::workspace::Workspace;
use crate::workspace::layout::CHANGES_DIFF_FILE;

const QUOTED_CHECK_LINES: usize = 60;
const QUOTED_CHECK_BYTES: usize = 6000;
/// This file in an attempt's folder says that its changes have been taken back.
const REVERTED_FLAG: &str = "reverted";
pub const MAX_DIFF_BYTES: u64 = 256 << 20;

/// `landing.json`, which is written before the project is touched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LandingRecord {
    pub project: AgentName,
    /// The operator's own folder.
    pub folder: PathBuf,
    pub land: LandMode,
    /// The commit that the change goes on.
    pub base: ObjectId,
    pub tree: ObjectId,
    /// The branch that the task began from.
    pub target: Option<String>,
    /// The branch that gets the change.
    pub branch: Option<String>,
    /// `None` for a change that goes into the working tree.
    pub commit: Option<ObjectId>,
    /// Whether the check was run once more, on the replayed change.
    pub checked_again: bool,
    /// Whether the project has been seen to have the change.
    pub done: bool,
}

/// Changes that nobody has approved, and that are in the project's own folder.
#[derive(Clone, Debug, PartialEq)]
pub struct LeftChanges {
    /// What a person types to name the work.
    pub id: String,
    pub folder: PathBuf,
    pub attempts: Vec<RequestId>,
    /// The absolute paths of the diffs, the latest first.
    pub diffs: Vec<PathBuf>,
    pub files: Vec<String>,
}

pub fn load_landing(workspace: &Workspace, id: &RequestId) -> Result<Option<LandingRecord>> {
    workspace.read_parsed(&workspace.landing_file(id), parse_as)
}

/// Returns the record of the attempt's change, if that has landed.
pub fn finished_landing(workspace: &Workspace, attempt: &Attempt) -> Option<LandingRecord> {
    attempt.project_work()?.change.as_ref()?;
    let record = load_landing(workspace, &attempt.id).ok()??;
    if record.done { Some(record) } else { None }
}

impl LandingRecord {
    pub fn phrase(&self) -> Phrase {
        let project = &self.project;
        let landed = match (&self.branch, &self.commit) {
            (Some(branch), Some(commit)) => say!(
                "project.landed_commit",
                project = project,
                branch = branch,
                commit = commit.short()
            ),
            _ => say!("project.landed_files", project = project),
        };
        if self.checked_again {
            return say!("project.landed_rechecked", landed = landed);
        }
        landed
    }
}

/// Returns the end of what the check printed, or nothing if it did not run.
pub fn load_check_output(workspace: &Workspace, work: &ProjectWork) -> String {
    let path = workspace.check_output_file(&work.attempt);
    workspace.read_text(&path).unwrap_or_default()
}

/// Tells the agent how the check failed, with the end of its output. It is empty if none has.
pub fn failed_check_lines(workspace: &Workspace, attempt: &Attempt) -> Vec<Phrase> {
    let Some(work) = attempt
        .project_work()
        .filter(|work| work.has_failed_check())
    else {
        return Vec::new();
    };
    let mut lines = vec![work.check_phrase()];
    let output = load_check_output(workspace, work);
    if !output.is_empty() {
        lines.push(say!("project.check_output"));
        lines.extend(
            to_code_block("text", quoted_end(&output))
                .lines()
                .map(Phrase::verbatim),
        );
    }
    lines
}

/// Returns as much of the end of a check's output as an agent or a person is shown.
pub fn quoted_end(output: &str) -> &str {
    let lines = last_lines(output, QUOTED_CHECK_LINES);
    &lines[lines.floor_char_boundary(lines.len().saturating_sub(QUOTED_CHECK_BYTES))..]
}

/// Like [`diff_files`], but there are none once they have been reverted.
pub fn unreverted_diffs(workspace: &Workspace, id: &RequestId) -> Vec<PathBuf> {
    if workspace
        .abs(workspace.attempt_dir(id).join(REVERTED_FLAG))
        .exists()
    {
        return Vec::new();
    }
    diff_files(workspace, id)
}

/// Returns the absolute paths of the diffs among the attempt's artifacts, the latest first.
pub fn diff_files(workspace: &Workspace, id: &RequestId) -> Vec<PathBuf> {
    let dir = workspace.artifacts_dir(id);
    let mut diffs = Vec::new();
    for name in workspace.names_in_dir(&dir) {
        let path = workspace.abs(dir.join(&name));
        let revision = match name.to_string_lossy().strip_suffix(CHANGES_DIFF_FILE) {
            Some("") => Some(u32::MAX),
            Some(prefix) => prefix.trim_matches(['r', '-']).parse().ok(),
            None => None,
        };
        if let Some(revision) = revision
            && path.symlink_metadata().is_ok_and(|file| file.is_file())
        {
            diffs.push((revision, path));
        }
    }
    diffs.sort();
    diffs.into_iter().rev().map(|(_, path)| path).collect()
}

pub fn mark_reverted(workspace: &Workspace, id: &RequestId) -> Result<()> {
    commit::replace_file(
        &workspace.abs(workspace.attempt_dir(id).join(REVERTED_FLAG)),
        "",
    )
}

/// Returns the attempts of a task, or a bare request and its earlier revisions, the latest first.
/// An attempt that has itself worked in a project comes with its own earlier revisions only.
pub fn attempts_of_same_work(queue: &Queue, attempt: &Attempt) -> Vec<Attempt> {
    if attempt.project_folder().is_none()
        && let Some(Ok(Some(task))) = attempt.hub_task().map(|id| queue.task(id))
    {
        return task.attempts().rev().cloned().collect();
    }
    let mut attempts = vec![attempt.clone()];
    attempts.extend(queue.history(attempt));
    attempts
}

/// Returns what the attempt's task, or the bare request, has left in a project's own folder if it
/// has been stopped for good.
pub fn left_changes(queue: &Queue, attempt: &Attempt) -> Option<LeftChanges> {
    let workspace = queue.workspace();
    if queue.config().roster.projects.is_empty() {
        return None;
    }
    if let Some(id) = attempt.hub_task() {
        return LeftChanges::of_task(workspace, &queue.task(id).ok()??);
    }
    let attempt = queue.get(attempt).ok()?.attempt;
    if attempt.superseded_by.is_some()
        || attempt_disposition(&attempt) != Disposition::EndedByPerson
    {
        return None;
    }
    let mut revisions = vec![attempt.clone()];
    revisions.extend(
        queue
            .history(&attempt)
            .take_while(|earlier| !earlier.has_applied_release()),
    );
    LeftChanges::find(workspace, &attempt.goal, revisions.iter())
}

impl LeftChanges {
    pub fn of_task(workspace: &Workspace, task: &Task) -> Option<Self> {
        if task.released_result().is_some() || !task.is_ended_by_person() {
            return None;
        }
        Self::find(workspace, &task.id, task.attempts().rev())
    }

    /// `attempts` come the latest first.
    fn find<'a>(
        workspace: &Workspace,
        id: &str,
        attempts: impl Iterator<Item = &'a Attempt>,
    ) -> Option<Self> {
        let mut left = Self {
            id: id.to_owned(),
            folder: PathBuf::new(),
            attempts: Vec::new(),
            diffs: Vec::new(),
            files: Vec::new(),
        };
        let mut goals = BTreeSet::new();
        for attempt in attempts {
            // The last revision that ran has the diffs of those before it too.
            if let Some(folder) = attempt.project_folder()
                && !workspace.is_in_worktree(folder)
                && goals.insert(&attempt.goal)
            {
                left.folder = folder.to_owned();
                left.attempts.push(attempt.id.clone());
                left.diffs.extend(unreverted_diffs(workspace, &attempt.id));
            }
        }
        if left.diffs.is_empty() {
            return None;
        }

        let mut files = BTreeSet::new();
        for diff in &left.diffs {
            let bytes = read::read_existing_bytes(diff, MAX_DIFF_BYTES).unwrap_or_default();
            files.extend(changed_paths(&String::from_utf8_lossy(&bytes)));
        }
        left.files = files.into_iter().collect();
        Some(left)
    }

    /// Says what is left, with a hint on how to take it back.
    pub fn phrase(&self) -> Phrase {
        say!(
            "project.left_changed",
            n = self.files.len(),
            folder = self.folder.display(),
            paths = list_paths(&self.files),
            id = &self.id
        )
    }
}

/// Returns the new name of each file in a patch.
fn changed_paths(patch: &str) -> Vec<String> {
    let headers = patch.lines().filter(|line| line.starts_with("diff --git "));
    headers
        .filter_map(|line| line.rsplit_once(" b/").or(line.rsplit_once(" \"b/")))
        .map(|(_, path)| path.trim_end_matches('"').to_owned())
        .collect()
}
