//! Copying an attempt's results out of the workspace, and checking a copy that was made as a proof.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::checks::attempt_detail::AttemptDetail;
use crate::queue::bundle::proof::{ExpectedProof, ProofCheck, check_proof_folder, write_proof};
use crate::queue::context::Context;
use crate::workspace::Workspace;
use crate::workspace::signing::read_signers;

/// Copies the results into `dir`, and returns the files that it has written. With `as_proof`, it
/// copies only what a signed release lets out, and adds the statement and its signature.
pub fn export_results(
    ctx: &Context,
    detail: &AttemptDetail,
    dir: &Path,
    as_proof: bool,
) -> Result<Vec<PathBuf>> {
    if as_proof {
        export_proof(&ctx.workspace, detail, dir)
    } else {
        detail.bundle.copy_to(&ctx.workspace, dir)
    }
}

fn export_proof(workspace: &Workspace, detail: &AttemptDetail, dir: &Path) -> Result<Vec<PathBuf>> {
    if let Err(reason) = detail.verify_release() {
        return Err(Error::refused(say!("error.no_proof", why = reason)));
    }
    let attempt = &detail.item.attempt;
    let release = match attempt.result_history.applied_decision() {
        Some(recorded) if recorded.decision.statement_and_signature().is_some() => {
            &recorded.decision
        }
        _ => {
            return Err(Error::refused(say!(
                "error.unsigned_release",
                id = &attempt.id
            )));
        }
    };

    let released = detail.bundle.clone().into_releasable();
    let mut files = released.copy_released(workspace, dir, release)?;
    if let Some(proof_file) = write_proof(dir, release)? {
        files.push(proof_file);
    }
    Ok(files)
}

/// Checks a folder that was exported as a proof of the release `id`. This needs no workspace, but
/// `workspace_id` can require that the release was made in a certain one.
pub fn verify_proof(
    id: &str,
    dir: &Path,
    signers_file: &Path,
    workspace_id: Option<&str>,
) -> Result<ProofCheck> {
    let expected = ExpectedProof {
        id,
        workspace: workspace_id,
        signers: &read_signers(signers_file)?,
    };
    check_proof_folder(dir, &expected, Timestamp::now())
}
