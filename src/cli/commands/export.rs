//! `sophie export`: prints an attempt's deliverable, copies its results to a folder, or writes a
//! web page about it.

use std::borrow::Cow;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::id::RequestId;
use crate::base::phrase::say;
use crate::checks::attempt_detail::{AttemptDetail, read_pasteable_text};
use crate::cli::flags::IdArg;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::decision::apply::load_release_detail;
use crate::decision::export::export_results;
use crate::decision::page::{render_page, save_page};
use crate::memory::reader::require_readable;
use crate::queue::context::Context;
use crate::queue::item::QueueItem;

#[derive(clap::Args)]
pub struct ExportArgs {
    #[command(flatten)]
    target: IdArg,
    /// The folder to copy to; with --html, also a file
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
    /// Copy only what is released, with its signed approval, for `verify --from`
    #[arg(long, requires = "to")]
    proof: bool,
    /// Write one web page with the deliverable, its marks beside their sources, and the Evidence Package
    #[arg(long, conflicts_with = "proof")]
    html: bool,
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
    require_readable(ctx, &item.attempt)?;
    let detail = load_release_detail(ctx, &item.attempt)?;
    let id = &detail.item.attempt.id;
    if args.html {
        return export_page(ctx, &detail, args.to, out);
    }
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

/// Writes the page where `--to` says, or else to standard output. A terminal cannot show it, so there
/// it goes into the current folder.
fn export_page(
    ctx: &Context,
    detail: &AttemptDetail,
    to: Option<PathBuf>,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let id = &detail.item.attempt.id;
    let page = render_page(ctx, detail)?;
    let name = format!("{id}.html");
    let release = ReleaseJson {
        request_id: id,
        released: detail.verify_release().is_ok(),
        digest: &detail.digest,
    };
    let path = match to {
        Some(file) if is_page_name(&file) => file,
        Some(dir) => dir.join(&name),
        None if out.json => {
            out.print_json(&DeliverableJson {
                release,
                name: &name,
                text: &page,
            })?;
            return Ok(CommandOutcome::Yes);
        }
        None if io::stdout().is_terminal() => PathBuf::from(&name),
        None => {
            out.write(|stdout| stdout.write_all(page.as_bytes()))?;
            return Ok(CommandOutcome::Yes);
        }
    };

    save_page(&path, &page)?;
    let files = vec![path.to_string_lossy()];
    let summary = say!("page.written", path = path.display());
    out.print_result(&CopiedFilesJson { release, files }, &summary)?;
    Ok(CommandOutcome::Yes)
}

fn is_page_name(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("html") || extension.eq_ignore_ascii_case("htm")
}

fn was_ever_held(item: &QueueItem) -> bool {
    item.hold.is_some() || !item.attempt.hold_records().is_empty()
}
