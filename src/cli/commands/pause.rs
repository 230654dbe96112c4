//! `sophie pause` and `resume`: stop and allow new starts, for every dispatcher.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::phrase::say;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::cli::warnings::warn_of_stalls;
use crate::queue::context::Context;
use crate::task::control::set_dispatch_paused;

#[derive(Serialize)]
struct PauseJson {
    paused: bool,
}

pub fn run_pause(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    set_dispatch_paused(ctx, true)?;
    out.print_result(&PauseJson { paused: true }, &say!("done.paused"))?;
    Ok(CommandOutcome::Yes)
}

pub fn run_resume(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    set_dispatch_paused(ctx, false)?;
    out.print_result(&PauseJson { paused: false }, &say!("done.resumed"))?;
    warn_of_stalls(&ctx.queue(), out);
    Ok(CommandOutcome::Yes)
}
