//! Decides which of a goal's revisions is the latest. All the others are superseded.

use std::collections::BTreeSet;

use super::attempt::Attempt;
use super::goal::GoalFile;
use crate::base::id::RequestId;

/// Returns the latest of one goal's `attempts`, or a still later request that only the goal's file
/// names.
///
/// Other registrars record revisions in different ways, so each kind of evidence breaks the ties of
/// the one before: `supersedes`, the revision number, the goal's file, and then time.
pub fn latest_request_id(attempts: &[Attempt], goal_file: Option<&GoalFile>) -> Option<RequestId> {
    let id_in_goal_file = goal_file.and_then(|file| file.request_id.as_ref());
    let replaced: BTreeSet<&RequestId> = attempts
        .iter()
        .filter_map(|attempt| attempt.parsed_request()?.supersedes.as_ref())
        .collect();
    let newest = attempts.iter().max_by_key(|attempt| {
        (
            !replaced.contains(&attempt.id),
            attempt.revision(),
            Some(&attempt.id) == id_in_goal_file,
            attempt.created_at(),
            &attempt.id,
        )
    })?;

    let newest_revision = newest.revision().unwrap_or(1);
    let is_goal_file_ahead = goal_file.is_some_and(|file| file.revision > Some(newest_revision));
    if is_goal_file_ahead
        && let Some(id) = id_in_goal_file
        && attempts.iter().all(|attempt| attempt.id != *id)
    {
        return Some(id.clone());
    }
    Some(newest.id.clone())
}
