//! `sophie verify`: exits 0 only if the work is released and its files have not changed since.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::digest::ManifestChange;
use crate::base::error::Result;
use crate::base::phrase::Phrase;
use crate::cli::flags::IdArg;
use crate::cli::invocation::Invocation;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::decision::apply::load_release_detail;
use crate::decision::export::verify_proof;
use crate::document::signed_statement::DecisionStatement;
use crate::queue::context::Context;

#[derive(clap::Args)]
pub struct VerifyArgs {
    #[command(flatten)]
    target: IdArg,
    /// Check a folder from `export --proof` instead; it needs no workspace
    #[arg(long, value_name = "DIR", requires = "signers")]
    from: Option<PathBuf>,
    /// The allowed_signers file to check that folder against
    #[arg(long, value_name = "FILE", requires = "from")]
    signers: Option<PathBuf>,
    /// The workspace that it must be from, as `signing status` prints it
    #[arg(long, value_name = "ID", requires = "from")]
    workspace_id: Option<String>,
}

#[derive(Serialize)]
struct VerifyJson<'a> {
    #[serde(flatten)]
    work: CheckedWork<'a>,
    released: bool,
    reason: &'static str,
    message: String,
}

/// What was checked. The statement of a proof may lack the id or the digest.
#[derive(Serialize)]
struct CheckedWork<'a> {
    request_id: Option<&'a str>,
    digest: Option<&'a str>,
    changes: &'a [ManifestChange],
}

pub fn run(invocation: &Invocation, args: VerifyArgs, out: CliOutput) -> Result<CommandOutcome> {
    let id = &args.target.id;
    match (&args.from, &args.signers) {
        (Some(dir), Some(signers)) => {
            verify_exported(id, dir, signers, args.workspace_id.as_deref(), out)
        }
        _ => verify_in_workspace(&invocation.open_context()?, id, out),
    }
}

fn verify_in_workspace(ctx: &Context, id: &str, out: CliOutput) -> Result<CommandOutcome> {
    let item = ctx.queue().resolve(id)?;
    let detail = load_release_detail(ctx, &item.attempt)?;
    let digest = detail.digest.to_string();
    let work = CheckedWork {
        request_id: Some(&detail.item.attempt.id),
        digest: Some(&digest),
        changes: &detail.changes_since_decision(),
    };
    print_verification(work, &detail.verify_release(), out)
}

/// Checks a folder that `export --proof` has written, which needs no workspace.
fn verify_exported(
    id: &str,
    dir: &Path,
    signers: &Path,
    workspace_id: Option<&str>,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let proof = verify_proof(id, dir, signers, workspace_id)?;
    let statement = DecisionStatement(&proof.statement);
    let work = CheckedWork {
        request_id: statement.field("request_id"),
        digest: statement.field("digest"),
        changes: &proof.changes,
    };
    print_verification(work, &proof.release, out)
}

/// `release` is Ok if the work is released. Either way it holds the reason.
fn print_verification(
    work: CheckedWork,
    release: &Result<Phrase, Phrase>,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let (Ok(reason) | Err(reason)) = release;
    let json = VerifyJson {
        work,
        released: release.is_ok(),
        reason: reason.code(),
        message: reason.text(out.lang),
    };
    out.print_result(&json, reason)?;
    Ok(CommandOutcome::yes_if(json.released))
}
