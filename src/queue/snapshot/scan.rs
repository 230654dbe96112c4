//! Lists the files of the queue, and cuts the list into batches that can be read side by side.
//!
//! A queue can have very many files, so a listing keeps each folder's names in one buffer and
//! builds a path only when it is needed.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::base::error::FileProblem;
use crate::base::id::LaneName;
use crate::base::{parallel, read};
use crate::queue::attempt::Attempt;
use crate::queue::index::{FolderEntry, Index, read_folder};
use crate::workspace::Workspace;
use crate::workspace::layout::{EDIT_FILES, QueuePathKind, STATE_FILE};

/// A batch has about this many names. It is extended to the end of its last goal.
const BATCH_NAMES: usize = 1024;
/// The constants of the 32-bit FNV-1a hash.
const FNV_OFFSET_BASIS: u32 = 0x811c_9dc5;
const FNV_PRIME: u32 = 0x0100_0193;

/// Every path that may be a document, with those of one goal side by side.
#[derive(Default)]
pub struct QueueListing {
    folders: Vec<ListedFolder>,
    names: Vec<ListedName>,
}

/// A part of a listing, which has all the files of the goals that it covers.
pub struct ListingBatch<'a> {
    folders: &'a [ListedFolder],
    names: &'a [ListedName],
}

/// The paths of a listing, kept as hashes to save memory.
pub struct PathSet {
    hashes: HashSet<u64>,
}

struct FolderToList {
    /// The index that the folder will have in [`QueueListing::folders`].
    index: u16,
    path: PathBuf,
    files_in_subfolders: &'static [&'static str],
}

struct ListedFolder {
    path: PathBuf,
    /// The documents that each subfolder may have. If this is empty, the folder's own entries are
    /// the documents.
    files_in_subfolders: &'static [&'static str],
    /// All the folder's names, one after another.
    name_bytes: Vec<u8>,
}

/// One name, as a range of its folder's `name_bytes`.
#[derive(Clone, Copy)]
struct ListedName {
    /// This is the same for all the files of one goal, as far as their names tell.
    goal_hash: u32,
    /// See [`FolderEntry::hash`].
    entry_hash: u64,
    start: u32,
    length: u16,
    folder_index: u16,
}

/// What listing one folder has found.
struct FolderContents {
    folder: ListedFolder,
    names: Vec<ListedName>,
    problem: Option<FileProblem>,
}

/// Returns the listing, and a problem for each folder that could not be listed. The files that `index`
/// has are left out.
pub fn list_queue_files(
    workspace: &Workspace,
    index: Option<&Index>,
) -> (QueueListing, Vec<FileProblem>) {
    let lanes = workspace.lanes();
    let folders = folders_to_list(workspace, &lanes);
    // The inboxes are listed before the rest, so that a request that leaves one meanwhile is listed
    // at one end or the other.
    let (inboxes, others) = folders.split_at(lanes.len().min(folders.len()));

    let mut listing = QueueListing::default();
    let mut problems = Vec::new();
    for group in [inboxes, others] {
        for contents in
            parallel::parallel_map(group, |folder| list_folder(workspace, folder, index))
        {
            listing.folders.push(contents.folder);
            listing.names.extend(contents.names);
            if let Some(problem) = contents.problem {
                problems.push(problem);
            }
        }
    }
    listing.names.sort_unstable_by_key(|name| name.goal_hash);
    if let Some(index) = index {
        index.note_folders_besides(&Vec::from_iter(listing.folders()));
    }
    (listing, problems)
}

/// Returns each lane's inbox, followed by all the other folders.
fn folders_to_list(workspace: &Workspace, lanes: &[LaneName]) -> Vec<FolderToList> {
    const NO_SUBFOLDERS: &[&str] = &[];

    let mut folders = Vec::new();
    let mut other_lane_dirs = Vec::new();
    for lane in lanes {
        let [inbox, others @ ..] = workspace.lane_subdirs(lane);
        folders.push((inbox, NO_SUBFOLDERS));
        other_lane_dirs.extend(others);
    }
    folders.extend(other_lane_dirs.into_iter().map(|dir| (dir, NO_SUBFOLDERS)));
    folders.push((workspace.decisions_dir(), NO_SUBFOLDERS));
    folders.push((workspace.attempts_dir(), &[STATE_FILE]));
    folders.push((workspace.edits_dir(), &EDIT_FILES));

    (0..=u16::MAX)
        .zip(folders)
        .map(|(index, (path, files_in_subfolders))| FolderToList {
            index,
            path,
            files_in_subfolders,
        })
        .collect()
}

/// A folder that does not exist is empty, and no problem.
fn list_folder(
    workspace: &Workspace,
    wanted: &FolderToList,
    index: Option<&Index>,
) -> FolderContents {
    let mut name_bytes = Vec::new();
    let mut names = Vec::new();
    let mut problem = None;
    let entries = match index {
        Some(index) => index.unsettled_entries(workspace, &wanted.path),
        None => read_folder(&workspace.abs(&wanted.path)).map(Vec::from_iter),
    };
    match entries {
        Ok(entries) => {
            for FolderEntry { name, hash } in entries {
                names.push(ListedName {
                    entry_hash: hash,
                    goal_hash: goal_hash(name.as_bytes()),
                    start: name_bytes.len() as u32,
                    length: name.len() as u16,
                    folder_index: wanted.index,
                });
                name_bytes.extend(name.as_bytes());
            }
        }
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
        Err(error) => problem = Some(read::unreadable_error(&error).in_file(&wanted.path)),
    }

    let folder = ListedFolder {
        path: wanted.path.clone(),
        files_in_subfolders: wanted.files_in_subfolders,
        name_bytes,
    };
    FolderContents {
        folder,
        names,
        problem,
    }
}

impl QueueListing {
    pub fn batches(&self) -> Vec<ListingBatch<'_>> {
        let mut batches = Vec::new();
        let mut rest = &*self.names;
        while let Some(last) = rest.get(BATCH_NAMES).or(rest.last()) {
            let end = rest.partition_point(|name| name.goal_hash <= last.goal_hash);
            batches.push(ListingBatch {
                folders: &self.folders,
                names: &rest[..end],
            });
            rest = &rest[end..];
        }
        batches
    }

    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.folders.iter().map(|folder| folder.path.as_path())
    }

    /// Returns each entry, as its folder's position and its hash, with the documents that it stands for.
    pub fn entries(&self) -> impl Iterator<Item = ((usize, u64), Vec<PathBuf>)> {
        self.names.iter().map(|name| {
            let batch = ListingBatch {
                folders: &self.folders,
                names: std::slice::from_ref(name),
            };
            ((name.folder_index.into(), name.entry_hash), batch.paths())
        })
    }

    pub fn path_set(&self) -> PathSet {
        let mut hashes = HashSet::new();
        for batch in self.batches() {
            hashes.extend(batch.paths().iter().map(|path| path_hash(path)));
        }
        PathSet { hashes }
    }
}

impl ListingBatch<'_> {
    pub fn paths(&self) -> Vec<PathBuf> {
        let mut paths = Vec::with_capacity(self.names.len());
        for name in self.names {
            let folder = &self.folders[usize::from(name.folder_index)];
            let entry = folder.path_of(name);
            if folder.files_in_subfolders.is_empty() {
                paths.push(entry);
            } else {
                paths.extend(
                    folder
                        .files_in_subfolders
                        .iter()
                        .map(|file| entry.join(file)),
                );
            }
        }
        paths
    }
}

impl ListedFolder {
    fn path_of(&self, name: &ListedName) -> PathBuf {
        let start = name.start as usize;
        let end = start + usize::from(name.length);
        self.path
            .join(OsStr::from_bytes(&self.name_bytes[start..end]))
    }
}

impl PathSet {
    pub fn contains(&self, path: &Path) -> bool {
        self.hashes.contains(&path_hash(path))
    }
}

fn path_hash(path: &Path) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(path.as_os_str())
}

/// Hashes the goal in a file's name: `brief` for both `brief.r2-request.md` and
/// `brief.r2.stop.1.json`. A wrong guess changes only how fast the queue is read, and what shows
/// before it is whole.
fn goal_hash(mut name: &[u8]) -> u32 {
    for suffix in [&b".json"[..], b"-request.md", b"-response.md"] {
        name = name.strip_suffix(suffix).unwrap_or(name);
    }
    while let Some(dot) = name.iter().rposition(|byte| *byte == b'.')
        && is_id_suffix(&name[dot + 1..])
    {
        name = &name[..dot];
    }
    name.iter().fold(FNV_OFFSET_BASIS, |hash, byte| {
        (hash ^ u32::from(*byte)).wrapping_mul(FNV_PRIME)
    })
}

/// Whether a part of a name is `stop`, a record's number (`1`), a revision (`r2`) or an edit
/// (`e1`).
fn is_id_suffix(part: &[u8]) -> bool {
    let digits = match part {
        b"stop" => return true,
        [b'r' | b'e', digits @ ..] => digits,
        digits => digits,
    };
    digits.iter().all(u8::is_ascii_digit)
}

/// Whether any inbox or outbox has more than `count` files.
pub fn has_more_files_than(workspace: &Workspace, count: usize) -> bool {
    inboxes_and_outboxes(workspace)
        .iter()
        .any(|dir| read_names(workspace, dir).is_ok_and(|mut names| names.nth(count).is_some()))
}

/// Returns the first attempts that each inbox and outbox gives, without listing any to its end.
/// Only their ids and lanes are filled in.
pub fn sample_attempts(workspace: &Workspace, max_per_folder: usize) -> Vec<Attempt> {
    let mut attempts = Vec::new();
    for dir in inboxes_and_outboxes(workspace) {
        let Ok(names) = read_names(workspace, &dir) else {
            continue;
        };
        for name in names.take(max_per_folder) {
            if let Some(
                QueuePathKind::Request { lane, stem, .. } | QueuePathKind::Response { lane, stem },
            ) = workspace.classify_path(&dir.join(name))
            {
                attempts.push(Attempt {
                    lane,
                    ..Attempt::new(stem)
                });
            }
        }
    }
    attempts
}

fn inboxes_and_outboxes(workspace: &Workspace) -> Vec<PathBuf> {
    let mut dirs = Vec::new();
    for lane in workspace.lanes() {
        let [inbox, outbox, ..] = workspace.lane_subdirs(&lane);
        dirs.extend([inbox, outbox]);
    }
    dirs
}

/// Reads a folder's names only as far as the caller takes them.
fn read_names(
    workspace: &Workspace,
    dir: &Path,
) -> io::Result<impl Iterator<Item = OsString> + use<>> {
    let entries = fs::read_dir(workspace.abs(dir))?;
    Ok(entries.flatten().map(|entry| entry.file_name()))
}
