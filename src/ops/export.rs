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

impl Ops {
    /// Copies what a signed release lets out, with the statement and its signature.
    pub fn export_proof(&self, detail: &Detail, dir: &Path) -> Result<Vec<PathBuf>> {
        let attempt = &detail.item.attempt;
        let signed = attempt.on_result.applied().map(|made| &made.what).filter(|what| what.signed().is_some());
        let what = signed.ok_or_else(|| Error::refused(say!("error.unsigned_release", id = &attempt.id)))?;
        let files = detail.bundle.clone().outgoing().copy_to(&self.workspace, dir)?;
        Ok(files.into_iter().chain(proof::write(dir, what)?).collect())
    }

    /// The whole text of a file, as someone would paste it: a response without its frontmatter.
    pub fn usable_text(&self, piece: &Piece) -> Result<String> {
        let text = decode(&piece.bytes(&self.workspace)?).map_err(|flaw| flaw.in_file(&piece.file.name))?;
        Ok(if piece.file.role == Role::Artifact { text } else { Header::parse(&text).body() + "\n" })
    }
}
