//! `sophie diff`: prints what a task has changed in its project.

use std::path::PathBuf;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::id::RequestId;
use crate::base::phrase::say;
use crate::base::read;
use crate::cli::flags::IdArg;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::memory::reader::require_readable;
use crate::queue::context::Context;
use crate::queue::project_files::{MAX_DIFF_BYTES, attempts_of_same_work, diff_files};
use crate::workspace::layout::CHANGES_DIFF_FILE;

#[derive(clap::Args)]
pub struct DiffArgs {
    #[command(flatten)]
    target: IdArg,
    /// Print only what the last revision changed
    #[arg(long)]
    last: bool,
}

#[derive(Serialize)]
struct DiffJson<'a> {
    request_id: &'a RequestId,
    diff: &'a str,
}

pub fn run(ctx: &Context, args: DiffArgs, out: CliOutput) -> Result<CommandOutcome> {
    let workspace = &ctx.workspace;
    let queue = ctx.queue();
    let item = queue.resolve(&args.target.id)?;
    require_readable(ctx, &item.attempt)?;

    let attempts = attempts_of_same_work(&queue, &item.attempt);
    let mut in_project = attempts
        .iter()
        .filter(|attempt| attempt.project_folder().is_some());
    let Some(work) = in_project.find(|attempt| !attempt.is_in_progress()) else {
        return Err(Error::refused(say!(
            "project.no_diff",
            id = &item.attempt.id
        )));
    };
    let mut files: Vec<PathBuf> = diff_files(workspace, &work.id);
    if args.last {
        let own = workspace.abs(workspace.revision_diff_file(&work.id));
        if own.exists() {
            files = vec![own];
        } else {
            files.retain(|path| path.ends_with(CHANGES_DIFF_FILE));
        }
    }

    let mut diff = Vec::new();
    for path in files.iter().rev() {
        diff.extend(read::read_existing_bytes(path, MAX_DIFF_BYTES)?);
    }
    if out.json {
        out.print_json(&DiffJson {
            request_id: &work.id,
            diff: &String::from_utf8_lossy(&diff),
        })?;
    } else {
        out.print_document(&diff)?;
    }
    Ok(CommandOutcome::Yes)
}
