//! `sophie trust`: lets the console run the commands that this workspace's settings name.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::phrase::say;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::queue::context::Context;
use crate::task::control::set_workspace_trusted;

#[derive(clap::Args)]
pub struct TrustArgs {
    /// Take that back
    #[arg(long)]
    revoke: bool,
}

#[derive(Serialize)]
struct TrustJson {
    trusted: bool,
}

pub fn run(ctx: &Context, args: TrustArgs, out: CliOutput) -> Result<CommandOutcome> {
    let trusted = !args.revoke;
    set_workspace_trusted(ctx, trusted)?;

    let dir = ctx.workspace.root().display();
    let summary = if trusted {
        say!("cli.trusted", dir = dir)
    } else {
        say!("cli.untrusted", dir = dir)
    };
    out.print_result(&TrustJson { trusted }, &summary)?;
    Ok(CommandOutcome::Yes)
}
