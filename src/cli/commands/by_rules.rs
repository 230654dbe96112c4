//! `sophie review-by-rules` and `archive-by-rules` (hidden): the built-in reviewer and archiver,
//! which use no model. A supervisor starts them as it starts any other worker.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::cli::output::CommandOutcome;
use crate::queue::context::Context;
use crate::task::archive::rule_archiver_response;
use crate::task::control::write_rule_based_response;
use crate::task::review::rule_reviewer_response;

/// What a built-in worker is told by its supervisor.
#[derive(clap::Args)]
pub struct BuiltInWorkerArgs {
    #[arg(long, env = "SOPHIE_REQUEST")]
    request: PathBuf,
    #[arg(long, env = "SOPHIE_RESPONSE")]
    response: PathBuf,
}

pub fn run_review(ctx: &Context, args: BuiltInWorkerArgs) -> Result<CommandOutcome> {
    write_rule_based_response(ctx, &args.request, &args.response, rule_reviewer_response)?;
    Ok(CommandOutcome::Yes)
}

pub fn run_archive(ctx: &Context, args: BuiltInWorkerArgs) -> Result<CommandOutcome> {
    write_rule_based_response(ctx, &args.request, &args.response, rule_archiver_response)?;
    Ok(CommandOutcome::Yes)
}
