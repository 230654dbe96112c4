//! `sophie demo`: makes a sample workspace, and opens the console on it if there is a terminal.

use std::borrow::Cow;
use std::path::PathBuf;

use serde::Serialize;

use super::console::{ConsoleArgs, open_console};
use crate::base::error::Result;
use crate::base::phrase::say;
use crate::cli::environment::{current_user, has_terminal};
use crate::cli::invocation::Invocation;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::setup::demo::create_demo;

#[derive(clap::Args)]
pub struct DemoArgs {
    /// An empty folder to keep it in [default: a new temporary one]
    #[arg(id = "folder", value_name = "DIR")]
    dir: Option<PathBuf>,
    #[command(flatten)]
    console: ConsoleArgs,
}

#[derive(Serialize)]
struct DemoJson<'a> {
    workspace: Cow<'a, str>,
}

pub fn run(invocation: &Invocation, args: DemoArgs, out: CliOutput) -> Result<CommandOutcome> {
    let dir = args.dir.as_deref().or(invocation.dir_flag.as_deref());
    let ctx = create_demo(dir, current_user(), out.lang)?;
    let root = ctx.workspace.root().to_owned();

    if !out.json && has_terminal() {
        // The console's flags count both before and after the word `demo`.
        let flags = ConsoleArgs {
            read_only: args.console.read_only || invocation.console_flags.read_only,
            no_dispatch: args.console.no_dispatch || invocation.console_flags.no_dispatch,
        };
        // Sophie has just written these settings itself.
        let trusted = true;
        open_console(invocation, ctx, flags, trusted)?;
    }

    let json = DemoJson {
        workspace: root.to_string_lossy(),
    };
    out.print_result(&json, &say!("cli.demo", dir = root.display()))?;
    Ok(CommandOutcome::Yes)
}
