//! The archive in which an order or a delivery travels: a tar file whose first entry is JSON
//! metadata, and whose other entries are the inputs or the artifacts.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tar::{Archive, Builder, Entries, EntryType, Header};
use tempfile::NamedTempFile;

use crate::base::digest::Digest;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::say;
use crate::base::{commit, read};
use crate::document::response::MAX_ARTIFACTS;
use crate::queue::bundle;

/// The limit on all the files in an archive together.
const MAX_FILES_BYTES: u64 = 1 << 30;
const MAX_METADATA_BYTES: u64 = 8 * read::MAX_DOCUMENT_BYTES;
/// This leaves room for the metadata, and as much again for the header of each file.
pub const MAX_ARCHIVE_BYTES: u64 = MAX_FILES_BYTES + 2 * MAX_METADATA_BYTES;
const METADATA_FILE: &str = "sophie.json";
// What a file system takes as one name, and as a whole path.
const MAX_NAME_BYTES: usize = 255;
const MAX_PATH_BYTES: usize = 4000;

/// An archive in a temporary file, which is removed when the value is dropped.
pub struct TransferArchive {
    pub file: NamedTempFile,
    pub digest: Digest,
}

impl TransferArchive {
    /// Creates an archive in `temp_dir`. `names` are regular files below `base`.
    pub fn pack(
        metadata: &impl Serialize,
        base: &Path,
        names: &[PathBuf],
        temp_dir: &Path,
    ) -> Result<Self> {
        if names.len() > MAX_ARTIFACTS || total_size(base, names) > MAX_FILES_BYTES {
            return Err(too_large_error());
        }
        let file = Self::create_temp_file(temp_dir)?;
        let mut builder = Builder::new(BufWriter::new(file.as_file()));

        let json = serde_json::to_vec(metadata).map_err(io::Error::from);
        let json = json.at(temp_dir)?;
        let json_size = json.len() as u64;
        append_entry(&mut builder, METADATA_FILE.as_ref(), json_size, &json[..]).at(temp_dir)?;
        for name in names {
            let (source, stat) = read::open_regular_file(&base.join(name))
                .map_err(|error| unreadable_error(name, error))?;
            append_entry(&mut builder, name, stat.len(), source).at(name)?;
        }

        builder.into_inner().at(temp_dir)?.flush().at(temp_dir)?;
        Self::from_file(file)
    }

    pub fn pack_without_files(metadata: &impl Serialize, temp_dir: &Path) -> Result<Self> {
        Self::pack(metadata, temp_dir, &[], temp_dir)
    }

    /// Writes the files below `target_dir`, none of them executable, and returns the metadata.
    ///
    /// An archive is refused if it holds anything but regular files that `is_allowed` accepts.
    pub fn unpack<T: DeserializeOwned>(
        &self,
        target_dir: &Path,
        is_allowed: impl Fn(&Path) -> bool,
    ) -> Result<T> {
        let mut file: &File = self.file.as_file();
        file.rewind().at(target_dir)?;
        let mut archive = Archive::new(BufReader::new(file));
        let mut entries = archive.entries().at(target_dir)?;
        let metadata = read_metadata(&mut entries).map_err(damaged_archive_error)?;

        for (index, entry) in entries.enumerate() {
            let mut entry = entry.map_err(damaged_archive_error)?;
            let name = entry.path().map_err(damaged_archive_error)?.into_owned();
            if index >= MAX_ARTIFACTS {
                return Err(too_large_error());
            }
            let target = target_dir.join(&name);
            if entry.header().entry_type() != EntryType::Regular
                || !is_safe_relative_path(&name)
                || !is_allowed(&name)
                || !can_create_file(&target)
            {
                return Err(bad_archive_error(name.display()));
            }
            commit::create_if_absent_with(&target, |file| {
                io::copy(&mut entry, file)?;
                Ok(())
            })?;
        }
        Ok(metadata)
    }

    pub fn create_temp_file(dir: &Path) -> Result<NamedTempFile> {
        tempfile::Builder::new()
            .prefix(commit::TEMP_FILE_PREFIX)
            .tempfile_in(dir)
            .at(dir)
    }

    pub fn from_file(file: NamedTempFile) -> Result<Self> {
        let digest = bundle::hash_file(file.path()).at(file.path())?;
        Ok(Self { file, digest })
    }
}

/// Whether the path stays below whatever it is joined to.
pub fn is_safe_relative_path(path: &Path) -> bool {
    path.file_name().is_some()
        && path
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
}

fn total_size(base: &Path, names: &[PathBuf]) -> u64 {
    names
        .iter()
        .map(|name| base.join(name).metadata().map_or(0, |stat| stat.len()))
        .fold(0, u64::saturating_add)
}

/// Appends exactly `size` bytes of `source`, and fails if it has fewer.
fn append_entry(
    builder: &mut Builder<impl Write>,
    name: &Path,
    size: u64,
    source: impl Read,
) -> io::Result<()> {
    let mut header = Header::new_gnu();
    header.set_size(size);
    header.set_mode(0o644);
    let mut source = source.take(size);
    builder.append_data(&mut header, name, &mut source)?;
    if source.limit() > 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(())
}

fn read_metadata<T: DeserializeOwned>(entries: &mut Entries<impl Read>) -> io::Result<T> {
    let entry = entries.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    Ok(serde_json::from_reader(entry.take(MAX_METADATA_BYTES))?)
}

/// Whether the path is short enough, and no file is in its place or in that of one of its folders.
fn can_create_file(path: &Path) -> bool {
    path.iter().all(|part| part.len() <= MAX_NAME_BYTES)
        && path.as_os_str().len() < MAX_PATH_BYTES
        && !path.ancestors().any(Path::is_file)
}

fn too_large_error() -> Error {
    Error::refused(say!(
        "refusal.large_parcel",
        files = MAX_ARTIFACTS,
        most = MAX_FILES_BYTES >> 30
    ))
}

fn bad_archive_error(cause: impl Display) -> Error {
    Error::refused(say!("refusal.bad_parcel", cause = cause))
}

fn damaged_archive_error(error: io::Error) -> Error {
    bad_archive_error(&error).with_source(error)
}

fn unreadable_error(name: &Path, error: io::Error) -> Error {
    Error::refused(say!("error.io", path = name.display(), cause = &error)).with_source(error)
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
            let created = walkdir::WalkDir::new(dir.path())
                .into_iter()
                .flatten()
                .filter(|entry| !entry.file_type().is_dir());
            let expected = if name == "b/a" {
                (Some(7), 1)
            } else {
                (None, 0)
            };
            assert_eq!(
                (unpacked.ok(), created.count()),
                expected,
                "{name} {kind:?}"
            );
        }
    }
}
