//! `sophie share`: lets a confidential task's work into the prompts of all tasks.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::id::TaskId;
use crate::base::phrase::say;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::memory::audience::{is_confidential, set_shared};
use crate::queue::context::Context;

#[derive(clap::Args)]
pub struct ShareArgs {
    /// The task, or one of its attempts
    id: String,
    /// Make it confidential instead
    #[arg(long)]
    undo: bool,
}

#[derive(Serialize)]
struct ShareJson<'a> {
    task_id: &'a TaskId,
    /// Whether the work would be withheld if it were not shared.
    confidential: bool,
    shared: bool,
}

pub fn run(ctx: &Context, args: ShareArgs, out: CliOutput) -> Result<CommandOutcome> {
    let task = ctx.queue().resolve_task(&args.id)?;
    let id = &task.id;
    let shared = !args.undo;
    set_shared(ctx, id, shared)?;
    let confidential = is_confidential(ctx, &task);
    if out.json {
        out.print_json(&ShareJson {
            task_id: id,
            confidential,
            shared,
        })?;
    } else if shared {
        out.print_phrase(&say!("memory.shared", id = id))?;
    } else {
        out.print_phrase(&say!("memory.unshared", id = id))?;
    }
    Ok(CommandOutcome::Yes)
}
