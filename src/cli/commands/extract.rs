//! `sophie extract` (hidden): the worker of the built-in extract runner, which needs no model.
//! It reads its prompt from standard input.

use std::path::PathBuf;
use std::time::Duration;

use crate::base::error::Result;
use crate::base::time::parse_duration;
use crate::cli::flags::clap_parser;
use crate::cli::input::read_stdin;
use crate::cli::invocation::Invocation;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::run::runners::extract::run_extract_runner;

#[derive(clap::Args)]
pub struct ExtractArgs {
    #[arg(long, default_value = "0", value_parser = clap_parser(parse_duration))]
    pace: Duration,
    #[arg(long, env = "SOPHIE_ARTIFACTS")]
    artifacts: PathBuf,
    #[arg(long, env = "SOPHIE_RESPONSE")]
    response: PathBuf,
}

pub fn run(invocation: &Invocation, args: ExtractArgs, out: CliOutput) -> Result<CommandOutcome> {
    let workspace = invocation.open_workspace()?;
    let prompt = read_stdin()?;
    let log = |line: String| {
        // A line of progress that cannot be printed is no reason to stop the work.
        let _ = out.print_line(line);
    };
    run_extract_runner(
        &workspace,
        &prompt,
        &args.artifacts,
        &args.response,
        args.pace,
        log,
    )?;
    Ok(CommandOutcome::Yes)
}
