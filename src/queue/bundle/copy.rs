//! Copies of an attempt's files, which are the very bytes that were hashed or else none.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use super::copy_names::{self, FileToCopy};
use super::{Bundle, BundleFile};
use crate::base::digest::{Digest, ManifestRole};
use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::base::{commit, read};
use crate::document::decision::Decision;
use crate::document::signed_statement::DecisionStatement;
use crate::queue::bundle;
use crate::workspace::Workspace;

/// A larger file can be copied, but not printed or edited.
const LARGEST_HELD: u64 = 128 << 20;

impl BundleFile {
    /// The whole of the file, provided that it is still the bytes that were hashed.
    pub fn read_verified_bytes(&self, workspace: &Workspace) -> Result<Vec<u8>> {
        let bytes = read::read_existing_bytes(
            &workspace.abs(self.listed.real_path().ok_or_else(|| self.gone_error())?),
            LARGEST_HELD,
        )?;
        Some(bytes)
            .filter(|bytes| self.sha256 == Some(Digest::from_content(bytes)))
            .ok_or_else(|| self.gone_error())
    }

    fn copy(&self, workspace: &Workspace, target: &Path) -> Result<()> {
        let (source, mut differs) = (
            workspace.abs(self.listed.real_path().ok_or_else(|| self.gone_error())?),
            false,
        );
        let copied = commit::create_if_absent_with(target, |file| {
            differs = Some(bundle::hash_file_streaming(&source, |bytes| {
                file.write_all(bytes)
            })?) != self.sha256;
            if differs {
                Err(io::ErrorKind::InvalidData.into())
            } else {
                Ok(())
            }
        });
        copied
            .map(drop)
            .map_err(|error| if differs { self.gone_error() } else { error })
    }

    fn gone_error(&self) -> Error {
        Error::refused(say!("error.gone", path = &self.listed.name))
    }
}

impl Bundle {
    /// The response and each artifact, with its name in a folder of copies.
    pub fn files_with_copy_names(&self) -> Vec<(&BundleFile, PathBuf)> {
        named(
            self.files
                .iter()
                .filter(|piece| piece.listed.role != ManifestRole::Request),
            &[],
        )
    }

    /// Overwrites nothing that differs.
    pub fn copy_to(&self, workspace: &Workspace, dir: &Path) -> Result<Vec<PathBuf>> {
        copy_all(workspace, self.files_with_copy_names(), dir)
    }

    /// [`Self::copy_to`] for the files that `what` releases. A signature covers their names, so those are kept.
    pub fn copy_released(
        &self,
        workspace: &Workspace,
        dir: &Path,
        what: &Decision,
    ) -> Result<Vec<PathBuf>> {
        let signed = what
            .statement_and_signature()
            .and_then(|(statement, _)| self.files_with_signed_names(DecisionStatement(statement)));
        copy_all(
            workspace,
            signed.unwrap_or_else(|| self.files_with_copy_names()),
            dir,
        )
    }

    /// None unless the statement lists just these files, each under a name that stays in the folder.
    fn files_with_signed_names(
        &self,
        statement: DecisionStatement,
    ) -> Option<Vec<(&BundleFile, PathBuf)>> {
        let pieces: HashMap<_, _> = self
            .files
            .iter()
            .filter_map(|piece| Some((piece.sha256.as_ref()?, piece)))
            .collect();
        let mut copies = Vec::new();
        for (name, sha256) in statement.file_digests() {
            if !Path::new(&name)
                .components()
                .all(|part| matches!(part, Component::Normal(_)))
            {
                return None;
            }
            copies.push((*pieces.get(&sha256)?, name.into()));
        }
        if copies.len() == self.files_with_copy_names().len() {
            Some(copies)
        } else {
            None
        }
    }
}

/// Copies the artifacts of several bundles into a job's `folder`. Those that lie there already keep their names.
pub fn copy_artifacts_into_job(
    workspace: &Workspace,
    bundles: &[Bundle],
    folder: &Path,
) -> Result<()> {
    let (mut there, mut elsewhere, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for piece in bundles.iter().flat_map(Bundle::artifacts) {
        let Some(place) = piece.listed.unresolved_path() else {
            continue;
        };
        match place.strip_prefix(folder) {
            Ok(name) => there.push(name),
            Err(_) if seen.insert(place) => elsewhere.push(piece),
            Err(_) => {}
        }
    }
    for (piece, name) in named(elsewhere.into_iter(), &there) {
        commit::replace_file(
            &workspace.prepare_own_file(folder.join(name))?,
            piece.read_verified_bytes(workspace)?,
        )?;
    }
    Ok(())
}

fn named<'a>(
    pieces: impl Iterator<Item = &'a BundleFile>,
    reserved: &[&Path],
) -> Vec<(&'a BundleFile, PathBuf)> {
    let source = |piece: &'a BundleFile| {
        Some((
            piece,
            FileToCopy {
                path: piece.listed.unresolved_path()?,
                folder: piece.listed.listed_folder.as_deref(),
            },
        ))
    };
    let (pieces, sources): (Vec<_>, Vec<_>) = pieces.filter_map(source).unzip();
    pieces
        .into_iter()
        .zip(copy_names::choose_copy_names(&sources, reserved))
        .collect()
}

fn copy_all(
    workspace: &Workspace,
    copies: Vec<(&BundleFile, PathBuf)>,
    dir: &Path,
) -> Result<Vec<PathBuf>> {
    let copies: Vec<_> = copies
        .into_iter()
        .map(|(piece, name)| (piece, dir.join(name)))
        .collect();
    let differs = |(piece, target): &&(&BundleFile, PathBuf)| {
        target.symlink_metadata().is_ok() && bundle::hash_file(target).ok() != piece.sha256
    };
    if let Some((_, target)) = copies.iter().find(differs) {
        return Err(Error::invalid(say!(
            "error.would_overwrite",
            path = target.display()
        )));
    }
    copies
        .into_iter()
        .map(|(piece, target)| piece.copy(workspace, &target).map(|()| target))
        .collect()
}
