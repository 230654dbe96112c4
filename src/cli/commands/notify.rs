//! `sophie notify` (hidden): sends an attempt's notifications, so that the command which caused
//! them need not wait.

use crate::base::error::Result;
use crate::cli::flags::IdArg;
use crate::cli::output::CommandOutcome;
use crate::notify::send_notifications;
use crate::queue::context::Context;

pub fn run(ctx: &Context, args: IdArg) -> Result<CommandOutcome> {
    let item = ctx.queue().resolve(&args.id)?;
    send_notifications(ctx, &item)?;
    Ok(CommandOutcome::Yes)
}
