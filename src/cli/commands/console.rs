//! `sophie` with no command: opens the console.

use std::env;

use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::cli::environment::{first_env_var, has_terminal, wants_no_colour};
use crate::cli::invocation::Invocation;
use crate::cli::output::CommandOutcome;
use crate::engine::EngineMode;
use crate::queue::context::Context;
use crate::tui::{self, ConsoleEnv};
use crate::workspace::personal::is_trusted;

#[derive(clap::Args, Clone, Copy)]
pub struct ConsoleArgs {
    /// Look, and write nothing
    #[arg(long)]
    pub read_only: bool,
    /// Decide, but start no work
    #[arg(long)]
    pub no_dispatch: bool,
}

pub fn run(invocation: &Invocation) -> Result<CommandOutcome> {
    let ctx = invocation.open_context()?;
    let trusted = is_trusted(&ctx.workspace);
    open_console(invocation, ctx, invocation.console_flags, trusted)?;
    Ok(CommandOutcome::Yes)
}

/// Runs the console until the person quits. `trusted` says whether the console may run the
/// commands that the workspace's settings name.
pub fn open_console(
    invocation: &Invocation,
    ctx: Context,
    flags: ConsoleArgs,
    trusted: bool,
) -> Result<()> {
    let user_settings = invocation.user_settings.as_ref().map_err(Error::clone)?;
    if !has_terminal() {
        return Err(Error::invalid(say!("error.no_terminal")));
    }

    let mode = if flags.read_only {
        EngineMode::ReadOnly
    } else if flags.no_dispatch {
        EngineMode::ApplyDecisions
    } else {
        EngineMode::Dispatch
    };
    let console_env = ConsoleEnv {
        editor: first_env_var(&["VISUAL", "EDITOR"]).unwrap_or_else(|| "vi".into()),
        no_colour: wants_no_colour(),
        home: env::home_dir(),
    };
    tui::run(ctx, mode, trusted, user_settings, console_env)
}
