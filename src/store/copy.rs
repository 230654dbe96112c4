//! Copies of an attempt's files, which are the very bytes that were hashed or else none.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::bundle::{self, Bundle, Piece};
use super::{Workspace, commit, read};
use crate::model::digest::{Digest, Role};
use crate::model::error::{Error, Result};
use crate::model::phrase::say;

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

/// The names that are in use in a folder of copies.
#[derive(Default)]
struct CopyNames {
    files: HashSet<PathBuf>,
    folders: HashSet<PathBuf>,
}

impl CopyNames {
    /// Takes the short name, or else the whole path, or else that path below a numbered folder.
    fn choose(&mut self, short: &Path, whole: &Path) -> PathBuf {
        let mut name = if self.is_free(short) { short } else { whole }.to_owned();
        let mut number = 1_u64;
        while !self.is_free(&name) {
            number += 1;
            name = Path::new(&number.to_string()).join(whole);
        }
        self.folders.extend(name.ancestors().skip(1).map(Path::to_owned));
        self.files.insert(name.clone());
        name
    }

    fn is_free(&self, name: &Path) -> bool {
        !self.folders.contains(name) && name.ancestors().all(|part| !self.files.contains(part))
    }
}

impl Bundle {
    /// The response and each artifact, with its name in a folder of copies: the one that it has in its
    /// worker's folder. Two files of one name keep their whole paths.
    pub fn copies(&self) -> Vec<(&Piece, PathBuf)> {
        let mut names = CopyNames::default();
        let files = self.pieces.iter().filter(|piece| piece.file.role != Role::Request);
        let named = files.filter_map(|piece| {
            let path = piece.file.path()?;
            let folder =
                path.ancestors().skip(1).filter(|folder| folder.ends_with("artifacts")).last().or(path.parent())?;
            Some((piece, names.choose(path.strip_prefix(folder).ok()?, path)))
        });
        named.collect()
    }

    /// Overwrites nothing that differs.
    pub fn copy_to(&self, workspace: &Workspace, dir: &Path) -> Result<Vec<PathBuf>> {
        let copies: Vec<_> = self.copies().into_iter().map(|(piece, name)| (piece, dir.join(name))).collect();
        let differs = |(piece, target): &&(&Piece, PathBuf)| {
            target.symlink_metadata().is_ok() && bundle::sha256(target).ok() != piece.sha256
        };
        if let Some((_, target)) = copies.iter().find(differs) {
            return Err(Error::invalid(say!("error.would_overwrite", path = target.display())));
        }
        copies.into_iter().map(|(piece, target)| piece.copy(workspace, &target).map(|()| target)).collect()
    }
}
