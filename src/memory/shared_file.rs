//! Reads and rewrites a file that people and scripts also write to, without taking Sophie's lock.
//!
//! A writer takes [`lock_memory`], opens a [`SharedFile`] and replaces its text. A reader needs no
//! lock, because a file is always replaced whole. It uses [`with_file_text`] or
//! [`read_chunks_backwards`], which avoid copying the text.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::base::error::{Error, FileProblem, IoResultExt, ParseError, Result};
use crate::base::lock::FileLock;
use crate::base::phrase::say;
use crate::base::text::{decode_for_rewriting, decode_text_borrowed};
use crate::base::{commit, read};
use crate::workspace::layout::SCRATCH_DIR;
use crate::workspace::{PathLookup, Workspace};

/// This is as much as the evidence gate reads of a source.
const MAX_FILE_BYTES: u64 = 128 << 20;
/// Reading backwards starts with blocks of this size.
const BLOCK_BYTES: usize = 32 << 10;

/// Waits until no other Sophie process is writing to the memory.
pub fn lock_memory(workspace: &Workspace) -> Result<FileLock> {
    let dir = workspace.abs(SCRATCH_DIR).join("memory");
    commit::ensure_scratch_dir(&dir).at(&dir)?;
    FileLock::acquire(&dir)
}

/// A file that has been read in order to be replaced.
pub struct SharedFile {
    /// The text is empty if there is no such file.
    pub text: String,
    /// The path in the workspace, as messages show it.
    name: PathBuf,
    /// The absolute path, with symbolic links resolved.
    real_path: PathBuf,
    original: Option<FileContents>,
}

/// A file as it was when it was read. It stays open, to catch what is appended to it later.
struct FileContents {
    file: File,
    metadata: Metadata,
    bytes: Vec<u8>,
}

impl SharedFile {
    pub fn open(workspace: &Workspace, name: &str) -> Result<Self, FileProblem> {
        let in_file = |error: ParseError| error.in_file(name);
        let real_path = resolve_real_path(workspace, name).map_err(in_file)?;
        let original = read_contents(&real_path).map_err(in_file)?;
        let text = match &original {
            Some(original) => decode_for_rewriting(&original.bytes).map_err(in_file)?,
            None => String::new(),
        };
        Ok(Self {
            text,
            name: name.into(),
            real_path,
            original,
        })
    }

    /// Replaces the text. Keeps the file's line ends and permissions, and whatever someone has
    /// appended since it was opened. Fails if it was changed in any other way.
    pub fn replace(self, text: &str) -> Result<()> {
        let name = &self.name;
        let path = &self.real_path;
        let Some(mut original) = self.original else {
            if !commit::create_if_absent(path, text)? {
                return Err(edited_meanwhile(name));
            }
            return Ok(());
        };
        let permissions = original.metadata.permissions();
        if permissions.readonly() {
            let cause = say!("error.read_only_memory", path = name.display());
            return Err(Error::invalid(cause));
        }

        let mut new_bytes = if original.bytes.contains(&b'\r') {
            text.replace('\n', "\r\n").into_bytes()
        } else {
            text.as_bytes().to_vec()
        };
        let current = read::read_existing_bytes(path, MAX_FILE_BYTES)?;
        let Some(appended) = current.strip_prefix(original.bytes.as_slice()) else {
            return Err(edited_meanwhile(name));
        };
        new_bytes.extend(appended);
        commit::replace_file(path, new_bytes)?;
        fs::set_permissions(path, permissions).at(name)?;

        // What was appended during the write went to the file that has just been replaced.
        copy_tail(&mut original.file, current.len() as u64, path).at(name)?;
        Ok(())
    }
}

/// Appends everything in `from` after `offset` to the file at `to`.
fn copy_tail(from: &mut File, offset: u64, to: &Path) -> io::Result<()> {
    from.seek(SeekFrom::Start(offset))?;
    let mut target = File::options().append(true).open(to)?;
    io::copy(from, &mut target)?;
    Ok(())
}

fn edited_meanwhile(name: &Path) -> Error {
    Error::refused(say!("error.edited_meanwhile", path = name.display()))
}

/// Calls `visit` with the file's text, which is empty if there is no such file.
pub fn with_file_text<T>(
    workspace: &Workspace,
    name: &str,
    visit: impl FnOnce(&str) -> T,
) -> Result<T, FileProblem> {
    let in_file = |error: ParseError| error.in_file(name);
    let path = resolve_real_path(workspace, name).map_err(in_file)?;
    let bytes = match read_contents(&path).map_err(in_file)? {
        Some(contents) => contents.bytes,
        None => Vec::new(),
    };
    let text = decode_text_borrowed(&bytes).map_err(in_file)?;
    Ok(visit(&text))
}

/// Calls `visit` with the offset and text of each chunk of a file, from the last to the first,
/// until it breaks. `find_start` returns the first place in a block where a chunk may start.
///
/// One small buffer is reused, because filling fresh memory with a whole file takes longer than
/// searching it.
pub fn read_chunks_backwards(
    workspace: &Workspace,
    name: &str,
    find_start: fn(&[u8]) -> Option<usize>,
    visit: impl FnMut(usize, &str) -> ControlFlow<()>,
) -> Result<(), FileProblem> {
    let Err(error) = visit_chunks(workspace, name, find_start, visit) else {
        return Ok(());
    };
    // An error in a chunk has the wrong line number. Reading the whole file gives the right one.
    with_file_text(workspace, name, |_| ())?;
    Err(error.in_file(name))
}

fn visit_chunks(
    workspace: &Workspace,
    name: &str,
    find_start: fn(&[u8]) -> Option<usize>,
    mut visit: impl FnMut(usize, &str) -> ControlFlow<()>,
) -> Result<(), ParseError> {
    let path = resolve_real_path(workspace, name)?;
    let Some((file, metadata)) = open_if_present(&path)? else {
        return Ok(());
    };

    let mut block = Vec::new();
    let mut block_size = BLOCK_BYTES;
    let mut end = metadata.len() as usize;
    while end > 0 {
        let start = end.saturating_sub(block_size);
        block.resize(end - start, 0);
        file.read_exact_at(&mut block, start as u64)
            .map_err(|error| read::unreadable_error(&error))?;

        let chunk_start = if start == 0 {
            0
        } else if let Some(chunk_start) = find_start(&block) {
            chunk_start
        } else {
            block_size *= 4;
            continue;
        };
        let text = decode_text_borrowed(&block[chunk_start..])?;
        if visit(start + chunk_start, &text).is_break() {
            break;
        }
        end = start + chunk_start;
        block_size = BLOCK_BYTES;
    }
    Ok(())
}

fn resolve_real_path(workspace: &Workspace, name: &str) -> Result<PathBuf, ParseError> {
    match workspace.resolve(name) {
        PathLookup::Inside(real_path) => Ok(workspace.abs(real_path)),
        PathLookup::Missing => Ok(workspace.abs(name)),
        PathLookup::Outside => Err(say!("problem.leaves").into()),
    }
}

fn open_if_present(path: &Path) -> Result<Option<(File, Metadata)>, ParseError> {
    match read::open_regular_file(path) {
        Ok((_, metadata)) if metadata.len() > MAX_FILE_BYTES => {
            Err(read::too_large_error(MAX_FILE_BYTES))
        }
        Ok(opened) => Ok(Some(opened)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(read::unreadable_error(&error)),
    }
}

fn read_contents(path: &Path) -> Result<Option<FileContents>, ParseError> {
    let Some((mut file, metadata)) = open_if_present(path)? else {
        return Ok(None);
    };
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)
        .map_err(|error| read::unreadable_error(&error))?;
    Ok(Some(FileContents {
        file,
        metadata,
        bytes,
    }))
}

/// Makes `line` the last line of a list that people edit too, and drops any earlier copy of it.
pub fn append_line(workspace: &Workspace, name: &str, line: &str) -> Result<()> {
    let _lock = lock_memory(workspace)?;
    let file = SharedFile::open(workspace, name)?;
    let mut lines: Vec<&str> = file.text.lines().filter(|other| *other != line).collect();
    lines.push(line);
    let text = lines.join("\n") + "\n";
    file.replace(&text)
}
