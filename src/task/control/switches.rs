//! The switches that decide whether Sophie starts work in a workspace at all.

use jiff::Timestamp;

use crate::base::commit;
use crate::base::error::Result;
use crate::queue::context::{Context, require_person};
use crate::run::retry;
use crate::workspace::personal;

/// While dispatch is paused, no dispatcher starts anything, and running work goes on. Anyone may
/// pause, but only a person may resume, which also ends the rests of runners.
pub fn set_dispatch_paused(ctx: &Context, paused: bool) -> Result<()> {
    let flag = ctx.workspace.abs(ctx.workspace.pause_flag_file());
    if paused {
        commit::replace_file(&flag, format!("{} {}\n", Timestamp::now(), ctx.user))?;
    } else {
        require_person()?;
        commit::remove_if_present(&flag)?;
        retry::end_rests(ctx)?;
    }
    Ok(())
}

pub fn set_workspace_trusted(ctx: &Context, trusted: bool) -> Result<()> {
    require_person()?;
    personal::set_trusted(&ctx.workspace, trusted)
}
