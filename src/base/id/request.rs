//! How the ids of a goal, its requests and their holds are built from one another.
//!
//! | Id | Meaning |
//! |---|---|
//! | `brief` | The goal |
//! | `brief.r2` | Its second revision, and the hold on that attempt's result |
//! | `brief.r2.e1` | The operator's first edit of that revision |
//! | `brief.r2.stop` | The hold on that attempt if it stopped short |

use super::{GoalId, HoldId, RequestId};
use crate::base::phrase::Phrase;

const REVISION_MARK: &str = ".r";
const EDIT_MARK: &str = ".e";
const STOP_SUFFIX: &str = ".stop";

/// The number of digits in the largest `u32`.
const MAX_NUMBER_DIGITS: usize = 10;

impl GoalId {
    pub fn request_id(&self, revision: u32) -> Result<RequestId, Phrase> {
        RequestId::new(&format!("{self}{REVISION_MARK}{revision}"))
    }
}

impl RequestId {
    /// Returns the id of the operator's next edit: `brief.r1.e1`, and then `brief.r1.e2`.
    pub fn next_edit_id(&self) -> Result<Self, Phrase> {
        if let Some((revision_id, digits)) = self.rsplit_once(EDIT_MARK)
            && let Ok(edit) = digits.parse::<u16>()
        {
            let next_edit = u32::from(edit) + 1;
            return Self::new(&format!("{revision_id}{EDIT_MARK}{next_edit}"));
        }
        Self::new(&format!("{self}{EDIT_MARK}1"))
    }

    /// Returns the goal and revision that the id spells: `brief.r2` and `brief-rev2` are revision 2
    /// of `brief`. Any other id is a goal of its own, with no revision.
    pub fn goal_and_revision(&self) -> (GoalId, Option<u32>) {
        if let Some((goal, suffix)) = self.rsplit_once(['.', '-', '_'])
            && let Some(revision) = parse_revision(suffix)
            && let Ok(goal) = GoalId::new(goal)
        {
            return (goal, Some(revision));
        }
        (GoalId(self.0.clone()), None)
    }
}

impl HoldId {
    /// Returns the id of the hold on an attempt's result. The hold's kind may change with the
    /// files, but its id does not.
    pub fn for_result(request: &RequestId) -> Self {
        Self(request.0.clone())
    }

    /// Returns the id of the hold on an attempt that stopped short. This is a separate hold, so
    /// that letting the work go on cannot use up the hold that the finished work will need.
    pub fn for_stop(request: &RequestId) -> Self {
        Self(format!("{request}{STOP_SUFFIX}").into())
    }

    /// Returns the requests that this hold may belong to. `a.stop` has two, because a request's own
    /// id may end in `.stop`.
    pub fn possible_request_ids(&self) -> impl Iterator<Item = RequestId> {
        let mut ids = Vec::new();
        if let Some(stopped) = self.strip_suffix(STOP_SUFFIX) {
            ids.push(RequestId(stopped.into()));
        }
        ids.push(RequestId(self.0.clone()));
        ids.into_iter()
    }
}

/// Reads `r2`, `R2` or `rev2`.
fn parse_revision(suffix: &str) -> Option<u32> {
    let digits = suffix
        .strip_prefix("rev")
        .or_else(|| suffix.strip_prefix(['r', 'R']))?;
    digits.parse().ok()
}

/// Returns a request's id without the `.r2` and `.e1` that Sophie adds. They do not count toward
/// the length limit, so that the longest goal can still be revised.
pub(super) fn request_stem(id: &str) -> &str {
    let revision_id = strip_numbered_suffix(id, EDIT_MARK);
    strip_numbered_suffix(revision_id, REVISION_MARK)
}

/// Like [`request_stem`], for a hold's id.
pub(super) fn hold_stem(id: &str) -> &str {
    request_stem(id.strip_suffix(STOP_SUFFIX).unwrap_or(id))
}

fn strip_numbered_suffix<'a>(id: &'a str, mark: &str) -> &'a str {
    if let Some((stem, digits)) = id.rsplit_once(mark)
        && digits.len() <= MAX_NUMBER_DIGITS
        && digits.parse::<u32>().is_ok()
    {
        return stem;
    }
    id
}
