//! Which of a goal's attempts is the one that counts.

use std::collections::BTreeSet;

use super::attempt::Attempt;
use super::goal::GoalFile;
use crate::base::id::RequestId;

/// Other registrars record revisions in different ways, so each kind of evidence breaks the ties
/// of the one before: the revision, `supersedes`, the goal's file, and then time.
pub fn latest_request_id(attempts: &[Attempt], goal: Option<&GoalFile>) -> Option<RequestId> {
    let named = goal.and_then(|goal| goal.request_id.as_ref());
    let replaced: BTreeSet<&RequestId> = attempts
        .iter()
        .filter_map(|attempt| attempt.parsed_request()?.supersedes.as_ref())
        .collect();
    let newest = attempts.iter().max_by_key(|attempt| {
        (
            !replaced.contains(&attempt.id),
            attempt.revision(),
            Some(&attempt.id) == named,
            attempt.created_at(),
            &attempt.id,
        )
    })?;
    let ahead = goal.is_some_and(|goal| goal.revision > newest.revision().or(Some(1)));
    let unseen = named.filter(|id| ahead && attempts.iter().all(|attempt| attempt.id != **id));
    Some(unseen.unwrap_or(&newest.id).clone())
}
