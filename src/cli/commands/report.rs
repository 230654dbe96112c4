//! `sophie report`: prints a task's report, and marks the task as read.

use crate::base::error::Result;
use crate::base::phrase::Lang;
use crate::cli::flags::IdArg;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::memory::reader::require_readable;
use crate::queue::context::Context;
use crate::queue::task::INTAKE;
use crate::task::end_state::mark_task_read;
use crate::task::report::build_task_report;

pub fn run(ctx: &Context, args: IdArg, out: CliOutput) -> Result<CommandOutcome> {
    let task = ctx.queue().resolve_task(&args.id)?;
    if let Some(intake) = task.attempts().next() {
        require_readable(ctx, intake)?;
    }
    // English is what a locale gives by default, so it does not overrule the task's own language.
    let lang = if out.lang == Lang::Ko && !out.json {
        Lang::Ko
    } else {
        task.contract.lang()
    };
    let report = build_task_report(ctx, &task, lang)?;
    if out.json {
        out.print_json(&report)?;
    } else {
        out.print_escaped(&report.to_markdown(lang))?;
    }

    if let Some(intake) = task.latest(INTAKE) {
        // A person who may only read the workspace has still been given the report.
        let _ = mark_task_read(ctx, intake);
    }
    Ok(CommandOutcome::Yes)
}
