//! `sophie retry`: queues the same request again, as its next revision.

use crate::base::error::Result;
use crate::base::phrase::say;
use crate::cli::flags::IdArg;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::queue::context::Context;
use crate::task::control::retry_attempt;

pub fn run(ctx: &Context, args: IdArg, out: CliOutput) -> Result<CommandOutcome> {
    let item = ctx.queue().resolve(&args.id)?;
    let registration = retry_attempt(ctx, &item.attempt)?;
    let summary = say!("done.retried", id = &registration.request_id);
    out.print_result(&registration, &summary)?;
    Ok(CommandOutcome::Yes)
}
