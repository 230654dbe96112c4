//! Names the files that can bear on one attempt, without listing any folder.

use std::path::PathBuf;

use crate::base::id::{HoldId, LaneName};
use crate::document::decision::HoldHistory;
use crate::queue::attempt::Attempt;
use crate::workspace::Workspace;
use crate::workspace::layout::EDIT_REQUEST_FILE;

/// Returns the attempt's own files, the requests that may supersede it and its decision records, in
/// the order in which to read them. Many of the paths will not exist.
pub fn related_paths(workspace: &Workspace, attempt: &Attempt) -> Vec<PathBuf> {
    let mut paths = known_paths(attempt);
    paths.push(workspace.state_file(&attempt.id));
    if let Some(lane) = &attempt.lane {
        add_lane_paths(workspace, attempt, lane, &mut paths);
    }
    if let Ok(edit_id) = attempt.id.next_edit_id() {
        paths.push(
            workspace
                .edits_dir()
                .join(&*edit_id)
                .join(EDIT_REQUEST_FILE),
        );
    }
    for (hold, history) in attempt.hold_histories() {
        add_decision_paths(workspace, &hold, history, &mut paths);
    }
    without_earlier_duplicates(&paths)
}

/// Returns the paths that the attempt was read from, which need not follow from its id.
fn known_paths(attempt: &Attempt) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    if let Some(request) = &attempt.request_file {
        paths.push(request.path());
    }
    if let Some(response) = &attempt.response_file {
        paths.push(response.path());
    }
    if let Some(state) = &attempt.state_file {
        paths.push(state.path());
    }
    paths
}

fn add_lane_paths(
    workspace: &Workspace,
    attempt: &Attempt,
    lane: &LaneName,
    paths: &mut Vec<PathBuf>,
) {
    paths.extend(workspace.possible_request_paths(lane, &attempt.id));
    let next_revision = attempt.revision().unwrap_or(1).saturating_add(1);
    if let Ok(next_id) = attempt.goal.request_id(next_revision) {
        paths.extend(workspace.possible_request_paths(lane, &next_id));
    }
    // A request keeps its file name in `done`, even a name that differs from its id.
    if let Some(request) = &attempt.request_file
        && let Some(name) = request.path().file_name()
    {
        paths.push(workspace.done_dir(lane).join(name));
    }
    paths.push(workspace.outbox_file(lane, &attempt.id));
    paths.push(workspace.goal_file(lane, &attempt.goal));
}

/// Adds the hold's known records, and any that have been written after them.
fn add_decision_paths(
    workspace: &Workspace,
    hold: &HoldId,
    history: &HoldHistory,
    paths: &mut Vec<PathBuf>,
) {
    for (number, _) in &history.records {
        paths.push(workspace.decision_record_file(hold, *number));
    }
    // The last number may be that of another attempt's record under the same hold id.
    if history.last_number > 0 {
        paths.push(workspace.decision_record_file(hold, history.last_number));
    }
    for number in history.next_number()..=u32::MAX {
        let path = workspace.decision_record_file(hold, number);
        if workspace.abs(&path).symlink_metadata().is_err() {
            break;
        }
        paths.push(path);
    }
}

/// Keeps the last mention of each path, so that a request is looked for in the order in which it
/// moves.
fn without_earlier_duplicates(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut unique = Vec::new();
    for (index, path) in paths.iter().enumerate() {
        let is_repeated = paths[index + 1..]
            .iter()
            .any(|later| later.as_os_str() == path.as_os_str());
        if !is_repeated {
            unique.push(path.clone());
        }
    }
    unique
}
