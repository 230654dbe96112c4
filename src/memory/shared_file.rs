//! A file that Sophie rewrites while people and scripts, who take no lock, write to it as well.

use std::fs::{self, File, Metadata};
use std::io::{ErrorKind, Read, Seek};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::base::error::{Error, FileProblem, IoResultExt, ParseError, Result};
use crate::base::lock::FileLock;
use crate::base::phrase::say;
use crate::base::text::{decode_text, decode_text_borrowed};
use crate::base::{commit, read};
use crate::workspace::layout::SCRATCH_DIR;
use crate::workspace::{PathLookup, Workspace};

/// As much as the evidence gate reads of a source.
const MOST_BYTES: u64 = 128 << 20;

/// Writers of memory take turns. Readers need no lock, because every file is replaced whole.
pub fn lock_memory(workspace: &Workspace) -> Result<FileLock> {
    let dir = workspace.abs(SCRATCH_DIR).join("memory");
    commit::ensure_scratch_dir(&dir).at(&dir)?;
    FileLock::acquire(&dir)
}

pub struct SharedFile {
    /// Relative to the workspace.
    pub name: PathBuf,
    /// Empty if there is no such file.
    pub text: String,
    real_path: PathBuf,
    /// The file as it was opened, and its bytes.
    original: Option<(File, Metadata, Vec<u8>)>,
}

/// Where the file is, and if it is there, how it was opened and its bytes.
type OpenedFile = (PathBuf, Option<(File, Metadata, Vec<u8>)>);

fn find(
    workspace: &Workspace,
    name: &Path,
) -> Result<(PathBuf, Option<(File, Metadata)>), ParseError> {
    let real = workspace.abs(match workspace.resolve(&name.to_string_lossy()) {
        PathLookup::Inside(real) => real,
        PathLookup::Missing => name.to_owned(),
        PathLookup::Outside => return Err(say!("problem.leaves").into()),
    });
    match read::open_regular_file(&real) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok((real, None)),
        Err(error) => Err(read::unreadable_error(&error)),
        Ok((_, metadata)) if metadata.len() > MOST_BYTES => Err(read::too_large_error(MOST_BYTES)),
        Ok(opened) => Ok((real, Some(opened))),
    }
}

fn open(workspace: &Workspace, name: &Path) -> Result<OpenedFile, ParseError> {
    let (real, (mut file, metadata)) = match find(workspace, name)? {
        (real, Some(opened)) => (real, opened),
        (real, None) => return Ok((real, None)),
    };
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)
        .map_err(|error| read::unreadable_error(&error))?;
    Ok((real, Some((file, metadata, bytes))))
}

/// Lends a file's text in parts, each with its offset, from the end and for as long as `with` says to go on. `cut`
/// gives the first place in some bytes at which a part may start. To fill fresh memory with all of a file would
/// take longer than to search it.
pub fn read_chunks_backwards(
    workspace: &Workspace,
    name: &str,
    cut: fn(&[u8]) -> Option<usize>,
    mut with: impl FnMut(usize, &str) -> bool,
) -> Result<(), FileProblem> {
    const BLOCK: usize = 32 << 10;
    let mut lend = || {
        let Some((file, metadata)) = find(workspace, Path::new(name))?.1 else {
            return Ok(());
        };
        let (mut end, mut size, mut bytes) = (metadata.len() as usize, BLOCK, Vec::new());
        while end > 0 {
            let start = end.saturating_sub(size);
            bytes.resize(end - start, 0);
            file.read_exact_at(&mut bytes, start as u64)
                .map_err(|error| read::unreadable_error(&error))?;
            match if start == 0 { Some(0) } else { cut(&bytes) } {
                Some(at) if with(start + at, &decode_text_borrowed(&bytes[at..])?) => {
                    (end, size) = (start + at, BLOCK)
                }
                Some(_) => break,
                None => size *= 4,
            }
        }
        Ok(())
    };
    // Only the whole file tells the line of a fault.
    lend().or_else(|flaw: ParseError| {
        with_file_text(workspace, name, |_| ()).and(Err(flaw.in_file(name)))
    })
}

/// Lends a file's text, which is empty if there is no such file, to one who only reads it.
pub fn with_file_text<T>(
    workspace: &Workspace,
    name: &str,
    with: impl FnOnce(&str) -> T,
) -> Result<T, FileProblem> {
    let read = open(workspace, Path::new(name)).and_then(|(_, was)| {
        let bytes = was.map(|(_, _, bytes)| bytes).unwrap_or_default();
        Ok(with(&decode_text_borrowed(&bytes)?))
    });
    read.map_err(|flaw| flaw.in_file(name))
}

impl SharedFile {
    pub fn open(workspace: &Workspace, name: impl AsRef<Path>) -> Result<Self, FileProblem> {
        let name = name.as_ref();
        let read = open(workspace, name).and_then(|(real, was)| {
            let text = decode_text(was.as_ref().map_or(&[], |(_, _, bytes)| bytes))?;
            Ok(Self {
                name: name.to_owned(),
                text,
                real_path: real,
                original: was,
            })
        });
        read.map_err(|flaw| flaw.in_file(name))
    }

    /// Keeps the file's line ends and permissions, and whatever someone has appended since it was opened.
    pub fn replace(self, text: &str) -> Result<()> {
        let Self {
            name,
            real_path: real,
            original: was,
            ..
        } = self;
        let overtaken = || Error::refused(say!("error.edited_meanwhile", path = name.display()));
        let Some((mut file, metadata, old)) = was else {
            return if commit::create_if_absent(&real, text)? {
                Ok(())
            } else {
                Err(overtaken())
            };
        };
        if metadata.permissions().readonly() {
            return Err(Error::invalid(say!(
                "error.read_only_memory",
                path = name.display()
            )));
        }
        let mut bytes = if old.contains(&b'\r') {
            text.replace('\n', "\r\n")
        } else {
            text.to_owned()
        }
        .into_bytes();
        let now = read::read_existing_bytes(&real, MOST_BYTES)?;
        bytes.extend(now.strip_prefix(&*old).ok_or_else(overtaken)?);
        commit::replace_file(&real, bytes)?;
        fs::set_permissions(&real, metadata.permissions()).at(&name)?;
        // What was appended during the write went to the file that has just been replaced.
        file.seek(std::io::SeekFrom::Start(now.len() as u64))
            .at(&name)?;
        File::options()
            .append(true)
            .open(&real)
            .and_then(|mut new| std::io::copy(&mut file, &mut new))
            .at(&name)?;
        Ok(())
    }
}
