//! Taking back what stopped work has changed in a project's own folder.

use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, require_person};
use crate::queue::project_files::{LeftChanges, left_changes};
use crate::run::project::in_place;

/// Returns the changes that were reverted.
pub fn revert_left_changes(ctx: &Context, attempt: &Attempt) -> Result<LeftChanges> {
    require_person()?;
    let Some(left) = left_changes(&ctx.queue(), attempt) else {
        return Err(Error::refused(say!(
            "project.nothing_left",
            id = &attempt.id
        )));
    };
    in_place::revert(&ctx.workspace, &ctx.config, &left)?;
    Ok(left)
}
