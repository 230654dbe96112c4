//! `sophie perform` (hidden): runs one attempt on a remote worker. `sophie worker` starts it.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::base::id::RunnerName;
use crate::cli::flags::clap_parser;
use crate::cli::output::CommandOutcome;
use crate::engine::remote_workers::perform_remote_attempt;
use crate::queue::context::Context;

#[derive(clap::Args)]
pub struct PerformArgs {
    #[arg(value_parser = clap_parser(RunnerName::new))]
    runner: RunnerName,
    folder: PathBuf,
    hidden: Vec<PathBuf>,
}

pub fn run(ctx: &Context, args: PerformArgs) -> Result<CommandOutcome> {
    perform_remote_attempt(ctx, &args.runner, &args.folder, &args.hidden)?;
    Ok(CommandOutcome::Yes)
}
