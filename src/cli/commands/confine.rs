//! `sophie confine` (hidden): puts this process in the sandbox, and then becomes the worker.

use std::ffi::OsString;

use crate::base::error::Result;
use crate::cli::output::CommandOutcome;
use crate::run::sandbox::{SandboxRules, exec_confined};

#[derive(clap::Args)]
pub struct ConfineArgs {
    #[command(flatten)]
    rules: SandboxRules,
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

/// Returns only if the sandbox cannot be applied or the program cannot be started.
pub fn run(args: ConfineArgs) -> Result<CommandOutcome> {
    let Err(error) = exec_confined(&args.rules, &args.command);
    Err(error)
}
