//! `sophie export`: prints an attempt's deliverable, or copies its results to a folder.

use std::borrow::Cow;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use serde::Serialize;

use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::id::RequestId;
use crate::base::phrase::say;
use crate::checks::attempt_detail::read_pasteable_text;
use crate::cli::flags::IdArg;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::decision::apply::load_release_detail;
use crate::decision::export::export_results;
use crate::queue::context::Context;
use crate::queue::item::QueueItem;

#[derive(clap::Args)]
pub struct ExportArgs {
    #[command(flatten)]
    target: IdArg,
    /// The folder to copy to
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
    /// Copy only what is released, with its signed approval, for `verify --from`
    #[arg(long, requires = "to")]
    proof: bool,
}

/// The keys that both forms of the command begin with.
#[derive(Serialize)]
struct ReleaseJson<'a> {
    request_id: &'a RequestId,
    released: bool,
    digest: &'a Digest,
}

#[derive(Serialize)]
struct CopiedFilesJson<'a> {
    #[serde(flatten)]
    release: ReleaseJson<'a>,
    files: Vec<Cow<'a, str>>,
}

#[derive(Serialize)]
struct DeliverableJson<'a> {
    #[serde(flatten)]
    release: ReleaseJson<'a>,
    name: &'a str,
    text: &'a str,
}

pub fn run(ctx: &Context, args: ExportArgs, out: CliOutput) -> Result<CommandOutcome> {
    let item = ctx.queue().resolve(&args.target.id)?;
    let detail = load_release_detail(ctx, &item.attempt)?;
    let id = &detail.item.attempt.id;
    let Some(deliverable) = detail.bundle.plain_deliverable() else {
        return Err(Error::refused(say!("error.nothing_to_export", id = id)));
    };

    // `--proof` refuses unreleased work by itself, and work that was never held needs no release.
    let verification = detail.verify_release();
    if let Err(reason) = &verification
        && !args.proof
        && was_ever_held(&detail.item)
    {
        out.warn(reason);
    }
    let release = ReleaseJson {
        request_id: id,
        released: verification.is_ok(),
        digest: &detail.digest,
    };

    if let Some(dir) = &args.to {
        let paths = export_results(ctx, &detail, dir, args.proof)?;
        let files = paths.iter().map(|path| path.to_string_lossy()).collect();
        let summary = say!("cli.exported", n = paths.len(), dir = dir.display());
        out.print_result(&CopiedFilesJson { release, files }, &summary)?;
        return Ok(CommandOutcome::Yes);
    }

    let text = read_pasteable_text(ctx, deliverable)?;
    if out.json {
        out.print_json(&DeliverableJson {
            release,
            name: &deliverable.listed.name,
            text: &text,
        })?;
    } else if io::stdout().is_terminal() {
        out.print_escaped(&text)?;
    } else {
        // A file or a pipe gets the exact bytes.
        out.write(|stdout| stdout.write_all(text.as_bytes()))?;
    }
    Ok(CommandOutcome::Yes)
}

fn was_ever_held(item: &QueueItem) -> bool {
    item.hold.is_some() || !item.attempt.hold_records().is_empty()
}
