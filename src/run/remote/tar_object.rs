//! One object that holds an order or a delivery with its files: a tar archive, whose first entry is JSON.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek};
use std::path::{Component, Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tar::{Archive, Builder, EntryType, Header};
use tempfile::NamedTempFile;

use crate::base::digest::Digest;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::say;
use crate::base::{commit, read};
use crate::document::response::MAX_ARTIFACTS;
use crate::queue::bundle;

const MOST_BYTES: u64 = 1 << 30;
const MAX_METADATA_BYTES: u64 = 8 * read::MAX_DOCUMENT_BYTES;
/// With its slip, and the header of each file.
pub const MAX_ARCHIVE_BYTES: u64 = MOST_BYTES + 2 * MAX_METADATA_BYTES;
const METADATA_FILE: &str = "sophie.json";

pub struct TransferArchive {
    pub file: NamedTempFile,
    pub digest: Digest,
}

/// Whether the path stays below whatever it is joined to.
pub fn is_safe_relative_path(path: &Path) -> bool {
    path.file_name().is_some()
        && path
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
}

fn too_large() -> Error {
    Error::refused(say!(
        "refusal.large_parcel",
        files = MAX_ARTIFACTS,
        most = MOST_BYTES >> 30
    ))
}

impl TransferArchive {
    pub fn create_temp_file(dir: &Path) -> Result<NamedTempFile> {
        tempfile::Builder::new()
            .prefix(commit::TEMP_FILE_PREFIX)
            .tempfile_in(dir)
            .at(dir)
    }

    pub fn from_file(file: NamedTempFile) -> Result<Self> {
        Ok(Self {
            digest: bundle::hash_file(file.path()).at(file.path())?,
            file,
        })
    }

    /// `names` are regular files below `base`. The parcel itself lies in `dir` until it is dropped.
    pub fn pack(slip: &impl Serialize, base: &Path, names: &[PathBuf], dir: &Path) -> Result<Self> {
        let size = |name: &PathBuf| base.join(name).metadata().map_or(0, |file| file.len());
        if names.len() > MAX_ARTIFACTS
            || names.iter().map(size).fold(0, u64::saturating_add) > MOST_BYTES
        {
            return Err(too_large());
        }
        let file = Self::create_temp_file(dir)?;
        let mut archive = Builder::new(BufWriter::new(file.as_file()));
        let mut add = |name: &Path, size: u64, source: &mut dyn Read| {
            let (mut header, mut source) = (Header::new_gnu(), source.take(size));
            header.set_size(size);
            header.set_mode(0o644);
            archive.append_data(&mut header, name, &mut source)?;
            if source.limit() == 0 {
                Ok(())
            } else {
                Err(io::ErrorKind::UnexpectedEof.into())
            }
        };
        let slip = serde_json::to_vec(slip).map_err(io::Error::from).at(dir)?;
        add(METADATA_FILE.as_ref(), slip.len() as u64, &mut &slip[..]).at(dir)?;
        for name in names {
            let (mut source, metadata) = read::open_regular_file(&base.join(name))
                .map_err(|cause| unreadable(name, &cause))?;
            add(name, metadata.len(), &mut source).at(name)?;
        }
        archive
            .into_inner()
            .and_then(|buffer| Ok(buffer.into_inner()?))
            .at(dir)?;
        Self::from_file(file)
    }

    /// Makes nothing but regular files below `into`, none of them executable, and returns the slip.
    /// A parcel that holds anything else is refused.
    pub fn unpack<T: DeserializeOwned>(
        &self,
        into: &Path,
        may_bring: impl Fn(&Path) -> bool,
    ) -> Result<T> {
        let spoilt = |cause: &dyn std::fmt::Display| {
            Error::refused(say!("refusal.bad_parcel", cause = cause))
        };
        let mut file: &File = self.file.as_file();
        file.rewind().at(into)?;
        let mut archive = Archive::new(BufReader::new(file));
        let mut entries = archive.entries().at(into)?;
        let slip = entries
            .next()
            .unwrap_or_else(|| Err(io::ErrorKind::UnexpectedEof.into()));
        let slip =
            slip.and_then(|slip| Ok(serde_json::from_reader(slip.take(MAX_METADATA_BYTES))?));
        let slip = slip.map_err(|error| spoilt(&error))?;
        for (count, entry) in entries.enumerate() {
            let mut entry = entry.map_err(|error| spoilt(&error))?;
            let name = entry.path().map_err(|error| spoilt(&error))?.into_owned();
            if count >= MAX_ARTIFACTS {
                return Err(too_large());
            }
            let target = into.join(&name);
            let is_placeable = name.iter().all(|part| part.len() <= 255)
                && target.as_os_str().len() < 4000
                && target.ancestors().all(|above| !above.is_file());
            if entry.header().entry_type() != EntryType::Regular
                || !is_safe_relative_path(&name)
                || !may_bring(&name)
                || !is_placeable
            {
                return Err(spoilt(&name.display()));
            }
            commit::create_if_absent_with(&target, |file| io::copy(&mut entry, file).map(drop))?;
        }
        Ok(slip)
    }
}

fn unreadable(name: &Path, cause: &io::Error) -> Error {
    Error::refused(say!("error.io", path = name.display(), cause = cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_but_a_regular_file_below_the_folder_is_unpacked() {
        use EntryType::{Fifo, Link, Regular, Symlink};
        let cases = [
            ("../a", Regular),
            ("/a", Regular),
            ("b/../../a", Regular),
            ("a", Symlink),
            ("a", Link),
            ("a", Fifo),
        ];
        for (name, kind) in cases.into_iter().chain([("b/a", Regular)]) {
            let dir = tempfile::tempdir().unwrap();
            let file = TransferArchive::create_temp_file(dir.path()).unwrap();
            let mut archive = Builder::new(file.as_file());
            for (name, kind) in [(METADATA_FILE, Regular), (name, kind)] {
                let mut header = Header::new_old();
                header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
                header.set_entry_type(kind);
                header.set_size(1);
                header.set_cksum();
                archive.append(&header, &b"7"[..]).unwrap();
            }
            archive.into_inner().unwrap();
            let unpacked = TransferArchive::from_file(file)
                .unwrap()
                .unpack::<u8>(&dir.path().join("in"), |_| true);
            let made = walkdir::WalkDir::new(dir.path())
                .into_iter()
                .flatten()
                .filter(|made| !made.file_type().is_dir());
            let expected = if name == "b/a" {
                (Some(7), 1)
            } else {
                (None, 0)
            };
            assert_eq!((unpacked.ok(), made.count()), expected, "{name} {kind:?}");
        }
    }
}
