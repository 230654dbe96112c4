//! Copies an attempt's results out of the workspace.

use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::checks::attempt_detail::AttemptDetail;
use crate::queue::bundle::proof;
use crate::queue::context::Context;
use crate::workspace::signing::read_signers;

/// Checks a folder that was exported as a proof. It needs no workspace.
pub fn verify_proof(
    id: &str,
    dir: &Path,
    signers: &Path,
    workspace: Option<&str>,
) -> Result<proof::ProofCheck> {
    proof::check_proof_folder(
        dir,
        &proof::ExpectedProof {
            id,
            workspace,
            signers: &read_signers(signers)?,
        },
        jiff::Timestamp::now(),
    )
}

/// As a `proof`, it copies only what a signed release lets out, with the statement and its signature.
pub fn export_results(
    ctx: &Context,
    detail: &AttemptDetail,
    dir: &Path,
    proof: bool,
) -> Result<Vec<PathBuf>> {
    if !proof {
        return detail.bundle.copy_to(&ctx.workspace, dir);
    }
    detail
        .verify_release()
        .map_err(|why| Error::refused(say!("error.no_proof", why = why)))?;
    let attempt = &detail.item.attempt;
    let signed = attempt
        .result_history
        .applied_decision()
        .map(|made| &made.decision)
        .filter(|what| what.statement_and_signature().is_some());
    let what =
        signed.ok_or_else(|| Error::refused(say!("error.unsigned_release", id = &attempt.id)))?;
    let files = detail
        .bundle
        .clone()
        .into_releasable()
        .copy_released(&ctx.workspace, dir, what)?;
    Ok(files
        .into_iter()
        .chain(proof::write_proof(dir, what)?)
        .collect())
}
