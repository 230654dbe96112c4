//! Copies of an attempt's files, which are the very bytes that were hashed or else none.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use super::bundle::{self, Bundle, Piece};
use super::copy_names::{self, Source};
use super::{Workspace, commit, read};
use crate::model::decision::Decision;
use crate::model::digest::{Digest, Role};
use crate::model::error::{Error, Result};
use crate::model::phrase::say;
use crate::model::statement::Statement;

/// A larger file can be copied, but not printed or edited.
const LARGEST_HELD: u64 = 128 << 20;

impl Piece {
    /// The whole of the file, provided that it is still the bytes that were hashed.
    pub fn bytes(&self, workspace: &Workspace) -> Result<Vec<u8>> {
        let bytes = read::whole(&workspace.abs(self.file.path().ok_or_else(|| self.gone())?), LARGEST_HELD)?;
        Some(bytes).filter(|bytes| self.sha256 == Some(Digest::of(bytes))).ok_or_else(|| self.gone())
    }

    fn copy(&self, workspace: &Workspace, target: &Path) -> Result<()> {
        let (source, mut differs) = (workspace.abs(self.file.path().ok_or_else(|| self.gone())?), false);
        let copied = commit::create_with(target, |file| {
            differs = Some(bundle::hash(&source, |bytes| file.write_all(bytes))?) != self.sha256;
            if differs { Err(io::ErrorKind::InvalidData.into()) } else { Ok(()) }
        });
        copied.map(drop).map_err(|error| if differs { self.gone() } else { error })
    }

    fn gone(&self) -> Error {
        Error::refused(say!("error.gone", path = &self.file.name))
    }
}

impl Bundle {
    /// The response and each artifact, with its name in a folder of copies.
    pub fn copies(&self) -> Vec<(&Piece, PathBuf)> {
        named(self.pieces.iter().filter(|piece| piece.file.role != Role::Request), &[])
    }

    /// Overwrites nothing that differs.
    pub fn copy_to(&self, workspace: &Workspace, dir: &Path) -> Result<Vec<PathBuf>> {
        copy_all(workspace, self.copies(), dir)
    }

    /// [`Self::copy_to`] for the files that `what` releases. A signature covers their names, so those are kept.
    pub fn copy_released(&self, workspace: &Workspace, dir: &Path, what: &Decision) -> Result<Vec<PathBuf>> {
        let signed = what.signed().and_then(|(statement, _)| self.as_signed(Statement(statement)));
        copy_all(workspace, signed.unwrap_or_else(|| self.copies()), dir)
    }

    /// None unless the statement lists just these files, each under a name that stays in the folder.
    fn as_signed(&self, statement: Statement) -> Option<Vec<(&Piece, PathBuf)>> {
        let pieces: HashMap<_, _> =
            self.pieces.iter().filter_map(|piece| Some((piece.sha256.as_ref()?, piece))).collect();
        let mut copies = Vec::new();
        for (name, sha256) in statement.files() {
            if !Path::new(&name).components().all(|part| matches!(part, Component::Normal(_))) {
                return None;
            }
            copies.push((*pieces.get(&sha256)?, name.into()));
        }
        if copies.len() == self.copies().len() { Some(copies) } else { None }
    }
}

/// Copies the artifacts of several bundles into a job's `folder`. Those that lie there already keep their names.
pub fn into_job(workspace: &Workspace, bundles: &[Bundle], folder: &Path) -> Result<()> {
    let (mut there, mut elsewhere, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for piece in bundles.iter().flat_map(Bundle::artifacts) {
        let Some(place) = piece.file.place() else { continue };
        match place.strip_prefix(folder) {
            Ok(name) => there.push(name),
            Err(_) if seen.insert(place) => elsewhere.push(piece),
            Err(_) => {}
        }
    }
    for (piece, name) in named(elsewhere.into_iter(), &there) {
        commit::replace(&workspace.own_file(folder.join(name))?, piece.bytes(workspace)?)?;
    }
    Ok(())
}

fn named<'a>(pieces: impl Iterator<Item = &'a Piece>, reserved: &[&Path]) -> Vec<(&'a Piece, PathBuf)> {
    let source =
        |piece: &'a Piece| Some((piece, Source { path: piece.file.place()?, folder: piece.file.folder.as_deref() }));
    let (pieces, sources): (Vec<_>, Vec<_>) = pieces.filter_map(source).unzip();
    pieces.into_iter().zip(copy_names::choose(&sources, reserved)).collect()
}

fn copy_all(workspace: &Workspace, copies: Vec<(&Piece, PathBuf)>, dir: &Path) -> Result<Vec<PathBuf>> {
    let copies: Vec<_> = copies.into_iter().map(|(piece, name)| (piece, dir.join(name))).collect();
    let differs = |(piece, target): &&(&Piece, PathBuf)| {
        target.symlink_metadata().is_ok() && bundle::sha256(target).ok() != piece.sha256
    };
    if let Some((_, target)) = copies.iter().find(differs) {
        return Err(Error::invalid(say!("error.would_overwrite", path = target.display())));
    }
    copies.into_iter().map(|(piece, target)| piece.copy(workspace, &target).map(|()| target)).collect()
}
