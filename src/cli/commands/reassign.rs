//! `sophie reassign`: gives a task to another agent or route.

use super::submit::report_submitted;
use crate::base::error::Result;
use crate::base::phrase::say;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::queue::context::Context;
use crate::task::reassign::reassign_task;

#[derive(clap::Args)]
pub struct ReassignArgs {
    /// The task, or one of its attempts
    id: String,
    /// The agent, project or route to give it to
    #[arg(long, value_name = "NAME")]
    to: String,
}

pub fn run(ctx: &Context, args: ReassignArgs, out: CliOutput) -> Result<CommandOutcome> {
    let id = ctx.queue().resolve_task(&args.id)?.id;
    let submitted = reassign_task(ctx, &id, &args.to)?;
    if submitted.task.id != id {
        out.warn(&say!("learned.replaced", id = &id));
    }
    report_submitted(ctx, &submitted, out)
}
