//! Commands that steer the work that Sophie runs, whether or not it is part of a task.
//!
//! - [`register`] puts a request into an inbox: a new one, or a retry.
//! - [`switches`] pauses dispatch and trusts a workspace.
//! - [`supervise`] runs one request.

mod register;
mod revert;
mod say;
mod supervise;
mod switches;

use crate::base::error::{Error, Result};
use crate::base::id::LaneName;
use crate::base::phrase::say;
use crate::queue::attempt::Attempt;

pub use register::{register_request, retry_attempt};
pub use revert::revert_left_changes;
pub use say::{send_as_next_revision, send_message};
pub use supervise::supervise_request;
pub use switches::{set_dispatch_paused, set_workspace_trusted};

/// Returns the attempt's lane, or an error if Sophie only watches that lane.
pub(super) fn require_own_lane(attempt: &Attempt) -> Result<&LaneName> {
    match &attempt.lane {
        Some(lane) if attempt.in_own_lane => Ok(lane),
        _ => Err(Error::invalid(say!("error.watched_lane", id = &attempt.id))),
    }
}
