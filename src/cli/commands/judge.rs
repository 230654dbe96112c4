//! `sophie judge install`: downloads the local judge's model. It needs no workspace.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::cli::invocation::Invocation;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::run::judge::JudgeHome;
use crate::run::judge::model_files::{self, MODEL_NAME, MODEL_OWNER};

const BAR_WIDTH: u64 = 30;
const MEGABYTE: u64 = 1_000_000;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum JudgeCommand {
    /// Download the local judge's model (574 MB), and check its hash
    Install,
}

#[derive(Serialize)]
struct InstallJson<'a> {
    path: &'a Path,
}

pub fn run(
    invocation: &Invocation,
    command: JudgeCommand,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let JudgeCommand::Install = command;
    let ctx = invocation.open_context().ok();
    let folder =
        model_files::model_folder(ctx.as_ref().map(JudgeHome::of)).map_err(Error::invalid)?;

    let mut bar = ProgressBar {
        out,
        shown_megabytes: None,
    };
    let installed = model_files::install_model(&folder, &mut |done, total| bar.show(done, total));
    bar.finish();
    installed?;

    let message = say!("judge.installed", path = folder.display());
    out.print_result(&InstallJson { path: &folder }, &message)?;
    Ok(CommandOutcome::Yes)
}

/// Writes to standard error, and draws the bar only if that is a terminal.
struct ProgressBar {
    out: CliOutput,
    shown_megabytes: Option<u64>,
}

impl ProgressBar {
    fn show(&mut self, done: u64, total: u64) {
        let mut stderr = io::stderr();
        let megabytes = done / MEGABYTE;
        let shown = self.shown_megabytes.replace(megabytes);
        if shown.is_none() {
            let model = format!("{MODEL_OWNER}/{MODEL_NAME}");
            let notice = say!("judge.installing", model = model);
            let _ = writeln!(stderr, "{}", notice.text(self.out.lang));
        }
        if shown != Some(megabytes) && stderr.is_terminal() {
            let filled = "#".repeat((done * BAR_WIDTH / total) as usize);
            let width = BAR_WIDTH as usize;
            let _ = write!(
                stderr,
                "\r[{filled:width$}] {megabytes} / {} MB",
                total / MEGABYTE
            );
        }
    }

    fn finish(self) {
        let mut stderr = io::stderr();
        if self.shown_megabytes.is_some() && stderr.is_terminal() {
            let _ = writeln!(stderr);
        }
    }
}
