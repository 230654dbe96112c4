//! Copies a bundle's files. A copy has exactly the bytes that were hashed, or it is not made.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use super::copy_names::{self, FileToCopy};
use super::hash::{hash_file, hash_file_streaming};
use super::{Bundle, BundleFile};
use crate::base::digest::{Digest, ManifestRole};
use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::base::{commit, read};
use crate::document::decision::Decision;
use crate::document::signed_statement::DecisionStatement;
use crate::workspace::Workspace;

/// A larger file can be copied, but not printed or edited.
const MAX_IN_MEMORY_BYTES: u64 = 128 << 20;

/// A file, and its name in a folder of copies.
type NamedCopy<'a> = (&'a BundleFile, PathBuf);

impl Bundle {
    /// Copies the response and the artifacts into `dir`, and returns the paths of the copies. If a
    /// different file has one of the names, it fails before anything is copied.
    pub fn copy_to(&self, workspace: &Workspace, dir: &Path) -> Result<Vec<PathBuf>> {
        copy_all(workspace, &self.files_with_copy_names(), dir)
    }

    /// Works like [`Self::copy_to`], for the files that `decision` releases. A signature covers
    /// their names, so the signed names are used.
    pub fn copy_released(
        &self,
        workspace: &Workspace,
        dir: &Path,
        decision: &Decision,
    ) -> Result<Vec<PathBuf>> {
        if let Some((statement, _)) = decision.statement_and_signature()
            && let Some(copies) = self.files_with_signed_names(DecisionStatement(statement))
        {
            return copy_all(workspace, &copies, dir);
        }
        self.copy_to(workspace, dir)
    }

    /// Returns the response and each artifact, with its name in a folder of copies.
    pub fn files_with_copy_names(&self) -> Vec<NamedCopy<'_>> {
        let files = self
            .files
            .iter()
            .filter(|file| file.listed.role != ManifestRole::Request);
        with_copy_names(files, &[])
    }

    /// Returns None unless the statement lists just these files, each under a name that stays in
    /// the folder.
    fn files_with_signed_names(&self, statement: DecisionStatement) -> Option<Vec<NamedCopy<'_>>> {
        let files_by_hash: HashMap<_, _> = self
            .files
            .iter()
            .filter_map(|file| Some((file.sha256.as_ref()?, file)))
            .collect();
        let mut copies = Vec::new();
        for (name, sha256) in statement.file_digests() {
            let name = PathBuf::from(name);
            let stays_in_folder = name
                .components()
                .all(|part| matches!(part, Component::Normal(_)));
            if !stays_in_folder {
                return None;
            }
            copies.push((*files_by_hash.get(&sha256)?, name));
        }
        if copies.len() == self.files_with_copy_names().len() {
            Some(copies)
        } else {
            None
        }
    }
}

impl BundleFile {
    /// Reads the whole file, and fails unless it still has the bytes that were hashed.
    pub fn read_verified_bytes(&self, workspace: &Workspace) -> Result<Vec<u8>> {
        let bytes = read::read_existing_bytes(&self.source_path(workspace)?, MAX_IN_MEMORY_BYTES)?;
        if self.sha256 != Some(Digest::from_content(&bytes)) {
            return Err(self.gone_error());
        }
        Ok(bytes)
    }

    /// Copies the file to `target`, unless that exists. If its bytes have changed, no copy is left.
    fn copy_verified(&self, workspace: &Workspace, target: &Path) -> Result<()> {
        let source = self.source_path(workspace)?;
        let mut has_changed = false;
        let result = commit::create_if_absent_with(target, |copy| {
            let sha256 = hash_file_streaming(&source, |chunk| copy.write_all(chunk))?;
            has_changed = self.sha256 != Some(sha256);
            if has_changed {
                return Err(io::ErrorKind::InvalidData.into());
            }
            Ok(())
        });
        if has_changed {
            return Err(self.gone_error());
        }
        result?;
        Ok(())
    }

    fn source_path(&self, workspace: &Workspace) -> Result<PathBuf> {
        match self.listed.real_path() {
            Some(path) => Ok(workspace.abs(path)),
            None => Err(self.gone_error()),
        }
    }

    fn gone_error(&self) -> Error {
        Error::refused(say!("error.gone", path = &self.listed.name))
    }
}

/// Copies the artifacts of several bundles into a job's `folder`. Those that already lie there keep
/// their names.
pub fn copy_artifacts_into_job(
    workspace: &Workspace,
    bundles: &[Bundle],
    folder: &Path,
) -> Result<()> {
    let mut names_in_folder = Vec::new();
    let mut files_to_copy = Vec::new();
    let mut paths_to_copy = HashSet::new();
    for file in bundles.iter().flat_map(Bundle::artifacts) {
        let Some(path) = file.listed.unresolved_path() else {
            continue;
        };
        if let Ok(name) = path.strip_prefix(folder) {
            names_in_folder.push(name);
        } else if paths_to_copy.insert(path) {
            files_to_copy.push(file);
        }
    }

    for (file, name) in with_copy_names(files_to_copy.into_iter(), &names_in_folder) {
        let target = workspace.prepare_own_file(folder.join(name))?;
        commit::replace_file(&target, file.read_verified_bytes(workspace)?)?;
    }
    Ok(())
}

/// Gives each file a name that is not among `reserved`. A file that is not there is left out.
fn with_copy_names<'a>(
    files: impl Iterator<Item = &'a BundleFile>,
    reserved: &[&Path],
) -> Vec<NamedCopy<'a>> {
    let mut present_files = Vec::new();
    let mut sources = Vec::new();
    for file in files {
        if let Some(path) = file.listed.unresolved_path() {
            present_files.push(file);
            sources.push(FileToCopy {
                path,
                listed_folder: file.listed.listed_folder.as_deref(),
            });
        }
    }
    let names = copy_names::choose_copy_names(&sources, reserved);
    present_files.into_iter().zip(names).collect()
}

fn copy_all(workspace: &Workspace, copies: &[NamedCopy], dir: &Path) -> Result<Vec<PathBuf>> {
    for (file, name) in copies {
        let target = dir.join(name);
        if target.symlink_metadata().is_ok() && hash_file(&target).ok() != file.sha256 {
            return Err(Error::invalid(say!(
                "error.would_overwrite",
                path = target.display()
            )));
        }
    }

    let mut targets = Vec::new();
    for (file, name) in copies {
        let target = dir.join(name);
        file.copy_verified(workspace, &target)?;
        targets.push(target);
    }
    Ok(targets)
}
