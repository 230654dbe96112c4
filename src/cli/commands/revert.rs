//! `sophie revert`: takes back what stopped work has changed in a project's own folder.

use std::path::Path;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::phrase::say;
use crate::cli::flags::IdArg;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::project_files::left_changes;
use crate::task::control::revert_left_changes;

#[derive(Serialize)]
struct RevertJson<'a> {
    folder: &'a Path,
    files: &'a [String],
}

pub fn run(ctx: &Context, args: IdArg, out: CliOutput) -> Result<CommandOutcome> {
    let item = ctx.queue().resolve(&args.id)?;
    let reverted = revert_left_changes(ctx, &item.attempt)?;
    let json = RevertJson {
        folder: &reverted.folder,
        files: &reverted.files,
    };
    out.print_result(&json, &say!("project.reverted", n = reverted.files.len()))?;
    Ok(CommandOutcome::Yes)
}

/// Says what work that has just been stopped has left in a project's folder, if anything.
pub fn warn_of_left_changes(ctx: &Context, attempt: &Attempt, out: CliOutput) {
    if let Some(left) = left_changes(&ctx.queue(), attempt) {
        out.warn(&left.phrase());
    }
}
