//! Lists the files of the queue.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::base::error::FileProblem;
use crate::base::{parallel, read};
use crate::queue::attempt::Attempt;
use crate::workspace::Workspace;
use crate::workspace::layout::{EDIT_FILES, EDIT_REQUEST_FILE, QueuePathKind, STATE_FILE};

/// About so many files are read at a time.
const PART: usize = 1024;

/// A folder, and all its names in one buffer.
struct ScannedFolder {
    path: PathBuf,
    /// The files in each of its folders. With none, it holds files itself.
    within: &'static [&'static str],
    names: Vec<u8>,
}

/// One name of one folder.
#[derive(Clone, Copy)]
struct ScannedName {
    /// The same for all the files of one goal, as far as their names tell.
    goal: u32,
    start: u32,
    length: u16,
    folder: u16,
}

/// Every path that may be a document, with those of one goal side by side.
pub struct QueueListing {
    folders: Vec<ScannedFolder>,
    names: Vec<ScannedName>,
}

/// Some goals' files, all of them.
pub struct ListingBatch<'a>(&'a [ScannedFolder], &'a [ScannedName]);

impl ListingBatch<'_> {
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.1.iter().flat_map(|name| {
            let folder = &self.0[usize::from(name.folder)];
            let own = folder.path.join(OsStr::from_bytes(
                &folder.names[name.start as usize..][..name.length.into()],
            ));
            let within: Vec<_> = folder.within.iter().map(|file| own.join(file)).collect();
            folder
                .within
                .is_empty()
                .then_some(own)
                .into_iter()
                .chain(within)
        })
    }
}

impl QueueListing {
    pub fn batches(&self) -> Vec<ListingBatch<'_>> {
        let (mut parts, mut rest) = (Vec::new(), &*self.names);
        while let Some(last) = rest.get(PART).or(rest.last()) {
            let part;
            (part, rest) = rest.split_at(rest.partition_point(|name| name.goal <= last.goal));
            parts.push(ListingBatch(&self.folders, part));
        }
        parts
    }

    /// Tells whether a path is among them.
    pub fn membership_test(&self) -> impl Fn(&Path) -> bool + use<> {
        let hash =
            |path: &Path| BuildHasherDefault::<DefaultHasher>::new().hash_one(path.as_os_str());
        let all: HashSet<u64> = ListingBatch(&self.folders, &self.names)
            .paths()
            .map(|path| hash(&path))
            .collect();
        move |path| all.contains(&hash(path))
    }
}

/// Only how fast a queue is read, and what shows before it is whole, depends on this.
fn goal_of(name: &[u8]) -> u32 {
    let mut name = name;
    for ending in [&b".json"[..], b"-request.md", b"-response.md"] {
        name = name.strip_suffix(ending).unwrap_or(name);
    }
    // What is left of a record's name may end in its number, in `stop`, in an edit and in a revision.
    while let Some(at) = name.iter().rposition(|byte| *byte == b'.').filter(|at| {
        let part = &name[at + 1..];
        part == b"stop"
            || part
                .strip_prefix(b"r")
                .or(part.strip_prefix(b"e"))
                .unwrap_or(part)
                .iter()
                .all(u8::is_ascii_digit)
    }) {
        name = &name[..at];
    }
    name.iter().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193)
    })
}

fn names(
    workspace: &Workspace,
    dir: &Path,
) -> std::io::Result<impl Iterator<Item = OsString> + use<>> {
    Ok(fs::read_dir(workspace.abs(dir))?
        .flatten()
        .map(|entry| entry.file_name()))
}

/// Also returns the folders that could not be listed.
pub fn list_queue_files(workspace: &Workspace) -> (QueueListing, Vec<FileProblem>) {
    let lanes: Vec<_> = workspace
        .lanes()
        .iter()
        .map(|lane| workspace.lane_subdirs(lane))
        .collect();
    let trays = lanes
        .iter()
        .map(|[inbox, ..]| inbox)
        .chain(lanes.iter().flat_map(|[_, others @ ..]| others))
        .cloned();
    let nested = [
        (workspace.attempts_dir(), &[STATE_FILE][..]),
        (workspace.edits_dir(), &EDIT_FILES),
    ];
    let folders = trays
        .chain([workspace.decisions_dir()])
        .map(|dir| (dir, &[][..]))
        .chain(nested);
    let folders: Vec<_> = (0..=u16::MAX).zip(folders).collect();
    let list = |(number, (path, within)): &(u16, (PathBuf, &'static [&'static str]))| {
        let (mut folder, mut found) = (
            ScannedFolder {
                path: path.clone(),
                within,
                names: Vec::new(),
            },
            Vec::new(),
        );
        let names = match names(workspace, path) {
            Ok(names) => names,
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return (folder, found, None);
            }
            Err(error) => {
                return (
                    folder,
                    found,
                    Some(read::unreadable_error(&error).in_file(path)),
                );
            }
        };
        for name in names {
            let (start, length) = (folder.names.len() as u32, name.len() as u16);
            found.push(ScannedName {
                goal: goal_of(name.as_bytes()),
                start,
                length,
                folder: *number,
            });
            folder.names.extend(name.as_bytes());
        }
        (folder, found, None)
    };
    // The inboxes come first, so that a request that leaves one meanwhile is listed at one end or the other.
    let (inboxes, others) = folders.split_at(lanes.len().min(folders.len()));
    let listed = [inboxes, others]
        .into_iter()
        .flat_map(|folders| parallel::parallel_map(folders, list));
    let (folders, names, problems): (Vec<_>, Vec<_>, Vec<_>) = listed.collect();
    let mut names = names.concat();
    names.sort_unstable_by_key(|name| name.goal);
    (
        QueueListing { folders, names },
        problems.into_iter().flatten().collect(),
    )
}

/// Each lane's inbox and outbox.
fn boxes(workspace: &Workspace) -> impl Iterator<Item = PathBuf> {
    workspace
        .lanes()
        .into_iter()
        .flat_map(|lane| workspace.lane_subdirs(&lane).into_iter().take(2))
}

pub fn has_more_files_than(workspace: &Workspace, files: usize) -> bool {
    boxes(workspace)
        .any(|dir| names(workspace, &dir).is_ok_and(|mut names| names.nth(files).is_some()))
}

/// The first attempts that each lane's inbox and outbox give, without listing either to its end.
pub fn sample_attempts(workspace: &Workspace, most: usize) -> Vec<Attempt> {
    let paths = boxes(workspace).flat_map(|dir| {
        names(workspace, &dir)
            .into_iter()
            .flatten()
            .take(most)
            .map(move |name| dir.join(name))
    });
    let attempt = |path: PathBuf| match workspace.classify_path(&path)? {
        QueuePathKind::Request { lane, stem, .. } | QueuePathKind::Response { lane, stem } => {
            Some(Attempt {
                lane,
                ..Attempt::new(stem)
            })
        }
        _ => None,
    };
    paths.filter_map(attempt).collect()
}

/// The paths that can bear on one attempt, found without listing any folder.
pub fn related_paths(workspace: &Workspace, attempt: &Attempt) -> Vec<PathBuf> {
    let Attempt {
        id,
        goal,
        request_file: request,
        response_file: response,
        state_file,
        ..
    } = attempt;
    let known = [
        request.as_ref().map(|f| f.path()),
        response.as_ref().map(|f| f.path()),
        state_file.as_ref().map(|f| f.path()),
    ];
    let mut paths: Vec<PathBuf> = known.into_iter().flatten().collect();
    paths.push(workspace.state_file(id));
    if let Some(lane) = &attempt.lane {
        let next = goal.request_id(attempt.revision().unwrap_or(1).saturating_add(1));
        paths.extend(
            [id].into_iter()
                .chain(&next)
                .flat_map(|id| workspace.possible_request_paths(lane, id)),
        );
        paths.extend(
            request
                .iter()
                .filter_map(|filed| Some(workspace.done_dir(lane).join(filed.path().file_name()?))),
        );
        paths.extend([
            workspace.outbox_file(lane, id),
            workspace.goal_file(lane, goal),
        ]);
    }
    paths.extend(
        id.next_edit_id()
            .ok()
            .map(|edit| workspace.edits_dir().join(&*edit).join(EDIT_REQUEST_FILE)),
    );
    for (hold, history) in attempt.hold_histories() {
        let later = (history.next_number()..=u32::MAX).take_while(|number| {
            workspace
                .abs(workspace.decision_record_file(&hold, *number))
                .symlink_metadata()
                .is_ok()
        });
        let mut numbers: Vec<u32> = history.records.iter().map(|(number, _)| *number).collect();
        if history.last_number > 0 {
            numbers.push(history.last_number);
        }
        paths.extend(
            numbers
                .into_iter()
                .chain(later)
                .map(|number| workspace.decision_record_file(&hold, number)),
        );
    }
    // A request is looked for in the order in which it moves, so it is the later mention of a path that stays.
    let is_last = |(at, path): &(usize, &PathBuf)| {
        paths[at + 1..]
            .iter()
            .all(|later| later.as_os_str() != path.as_os_str())
    };
    paths
        .iter()
        .enumerate()
        .filter(is_last)
        .map(|(_, path)| path.clone())
        .collect()
}
