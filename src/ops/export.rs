//! Copies an attempt's results out of the workspace.

use std::path::{Path, PathBuf};

use super::Ops;
use super::detail::Detail;
use crate::model::digest::Role;
use crate::model::error::{Error, Result};
use crate::model::header::Header;
use crate::model::phrase::say;
use crate::model::text::decode;
use crate::store::bundle::Piece;
use crate::store::proof;
use crate::store::signing::read_signers;

/// Checks a folder that was exported as a proof. It needs no workspace.
pub fn verify_proof(id: &str, dir: &Path, signers: &Path, workspace: Option<&str>) -> Result<proof::Checked> {
    proof::check(dir, &proof::Expected { id, workspace, signers: &read_signers(signers)? }, jiff::Timestamp::now())
}

impl Ops {
    /// As a `proof`, it copies only what a signed release lets out, with the statement and its signature.
    pub fn export(&self, detail: &Detail, dir: &Path, proof: bool) -> Result<Vec<PathBuf>> {
        if !proof {
            return detail.bundle.copy_to(&self.workspace, dir);
        }
        detail.release().map_err(|why| Error::refused(say!("error.no_proof", why = why)))?;
        let attempt = &detail.item.attempt;
        let signed = attempt.on_result.applied().map(|made| &made.what).filter(|what| what.signed().is_some());
        let what = signed.ok_or_else(|| Error::refused(say!("error.unsigned_release", id = &attempt.id)))?;
        let files = detail.bundle.clone().outgoing().copy_released(&self.workspace, dir, what)?;
        Ok(files.into_iter().chain(proof::write(dir, what)?).collect())
    }

    /// The whole text of a file, as someone would paste it: a response without its frontmatter.
    pub fn usable_text(&self, piece: &Piece) -> Result<String> {
        let text = decode(&piece.bytes(&self.workspace)?).map_err(|flaw| flaw.in_file(&piece.file.name))?;
        Ok(if piece.file.role == Role::Artifact { text } else { Header::parse(&text).answer() + "\n" })
    }
}
