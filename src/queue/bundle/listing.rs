//! Finds the files of an attempt, without reading them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use super::{FileOrigin, ListedFile, MAX_TOTAL_BYTES, undeclared};
use crate::base::digest::ManifestRole;
use crate::base::read::{self, FileStamp};
use crate::document::response::MAX_ARTIFACTS;
use crate::queue::attempt::Attempt;
use crate::workspace::config::Config;
use crate::workspace::layout::{JOURNAL_FILE, SCRATCH_DIR, STATE_FILE};
use crate::workspace::{PathLookup, Workspace};

/// Lists the request, the response and then the artifacts. If the artifacts are too many or too
/// large, one marker takes the place of them all.
pub fn list_attempt_files(workspace: &Workspace, attempt: &Attempt) -> Vec<ListedFile> {
    let mut lister = Lister {
        workspace,
        files: Vec::new(),
        artifact_paths: HashSet::new(),
    };
    if let Some(request) = &attempt.request_file {
        lister.add_document(ManifestRole::Request, request.path());
    }
    if let Some(response) = &attempt.response_file {
        lister.add_document(ManifestRole::Response, response.path());
    }

    let listed_folders = lister.add_declared(attempt);
    lister.add_folder_if_inside(FileOrigin::Folder, &workspace.artifacts_dir(&attempt.id));
    if !attempt.was_run_by_sophie() && attempt.ticket().is_none() {
        let guess = undeclared::guess_artifacts(workspace, attempt);
        for path in &guess.mentioned_files {
            lister.add_tree(FileOrigin::Prose, path);
        }
        if let Some(job_dir) = &guess.job_dir {
            lister.add_folder_if_inside(FileOrigin::Job, job_dir);
        }
    }
    lister.note_listed_folders(&listed_folders);

    if lister.is_over_limit() {
        lister
            .files
            .retain(|file| file.role != ManifestRole::Artifact);
        lister.files.push(ListedFile::over_limit_marker());
    }
    lister.files
}

/// Whether a manifest can have this file, when a response lists it.
pub fn can_be_in_manifest(workspace: &Workspace, path: &Path) -> bool {
    path.to_str().is_some_and(|name| !name.is_empty())
        && !is_bookkeeping(workspace, path, FileOrigin::Declared)
}

struct Lister<'a> {
    workspace: &'a Workspace,
    files: Vec<ListedFile>,
    /// The paths of the artifacts among `files`, so that none is listed twice.
    artifact_paths: HashSet<PathBuf>,
}

/// A link to a file that an agent has listed. It is added after the agent's other artifacts.
struct DeferredLink {
    /// The index in [`Lister::files`] at which it belongs.
    position: usize,
    link: PathBuf,
    target: PathBuf,
}

impl Lister<'_> {
    /// A request or a response is named without its folder, because a request moves to `done`.
    fn add_document(&mut self, role: ManifestRole, path: PathBuf) {
        let Some(name) = path.file_name() else {
            return;
        };
        let name = name.to_string_lossy().into_owned();
        let file = self.examine(role, FileOrigin::Queue, &name, PathLookup::Inside(path));
        self.files.push(file);
    }

    /// Adds what the response lists, and returns the folders among that.
    fn add_declared(&mut self, attempt: &Attempt) -> HashSet<PathBuf> {
        let workspace = self.workspace;
        let is_listed_by_sophie = attempt.is_answered_by_sophie();
        let mut folders = HashSet::new();
        if is_listed_by_sophie && let Some(response) = attempt.parsed_response() {
            folders.extend(response.folders.iter().map(PathBuf::from));
        }

        let mut deferred_links = Vec::new();
        for artifact in workspace.declared_artifacts(attempt) {
            match (workspace.symlink_path(&artifact.name), artifact.lookup) {
                (Some(link), _) if is_listed_by_sophie => self.add_link(FileOrigin::Declared, link),
                (_, PathLookup::Inside(path)) if workspace.abs(&path).is_dir() => {
                    self.add_tree(FileOrigin::Declared, &path);
                    folders.insert(path);
                }
                (Some(link), PathLookup::Inside(target)) => {
                    deferred_links.push(DeferredLink {
                        position: self.files.len(),
                        link,
                        target,
                    });
                }
                (None, PathLookup::Inside(path)) => self.add_tree(FileOrigin::Declared, &path),
                (_, absent) => {
                    let file = ListedFile::new(
                        ManifestRole::Artifact,
                        FileOrigin::Declared,
                        &artifact.name,
                        absent,
                    );
                    self.files.push(file);
                }
            }
        }
        // Going backwards keeps the positions of the earlier links valid.
        for link in deferred_links.into_iter().rev() {
            self.insert_deferred_link(link);
        }
        folders
    }

    /// A link that an agent lists stands for its target, unless the target is listed too.
    fn insert_deferred_link(&mut self, deferred: DeferredLink) {
        let count_before = self.files.len();
        if self.artifact_paths.contains(&deferred.target) {
            self.add_link(FileOrigin::Declared, deferred.link);
        } else {
            self.add_tree(FileOrigin::Declared, &deferred.target);
        }
        let added = self.files.len() - count_before;
        self.files[deferred.position..].rotate_right(added);
    }

    fn add_folder_if_inside(&mut self, origin: FileOrigin, folder: &Path) {
        if let PathLookup::Inside(real_path) = self.workspace.resolve(&folder.to_string_lossy()) {
            self.add_tree(origin, &real_path);
        }
    }

    /// Adds a file, or every file below a folder.
    fn add_tree(&mut self, origin: FileOrigin, path: &Path) {
        let workspace = self.workspace;
        let relative = |path: &Path| {
            path.strip_prefix(workspace.root())
                .unwrap_or(path)
                .to_owned()
        };
        let entries = WalkDir::new(workspace.abs(path))
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| !is_bookkeeping(workspace, &relative(entry.path()), origin));
        for entry in entries {
            if self.has_too_many_artifacts() {
                return;
            }
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if entry.file_type().is_symlink() => {
                    self.add_link(origin, relative(entry.path()))
                }
                Ok(entry) => self.add_file(origin, relative(entry.path()), entry.file_type()),
                Err(error) if error.io_error().is_some_and(is_gone) => {}
                Err(error) => self.add_unreadable(origin, &relative(error.path().unwrap_or(path))),
            }
        }
    }

    fn add_file(&mut self, origin: FileOrigin, path: PathBuf, file_type: walkdir::FileType) {
        let is_unreadable = file_type.is_file()
            && read::open_regular_file(&self.workspace.abs(&path))
                .is_err_and(|error| !is_gone(&error));
        if is_unreadable {
            self.add_unreadable(origin, &path);
        } else if self.artifact_paths.insert(path.clone()) {
            let lookup = PathLookup::Inside(path.clone());
            let file = self.examine(
                ManifestRole::Artifact,
                origin,
                &path.to_string_lossy(),
                lookup,
            );
            self.files.push(file);
        }
    }

    /// A link to a file stands for that file's bytes. A link to a folder is not followed, and
    /// counts as missing.
    fn add_link(&mut self, origin: FileOrigin, link: PathBuf) {
        let workspace = self.workspace;
        let name = link.to_string_lossy().into_owned();
        let mut lookup = workspace.resolve(&name);
        if let PathLookup::Inside(target) = &lookup {
            let absolute = workspace.abs(target);
            if is_bookkeeping(workspace, target, FileOrigin::Declared) {
                lookup = PathLookup::Missing;
            } else if absolute.is_file() && read::open_regular_file(&absolute).is_err() {
                self.add_unreadable(origin, &link);
                return;
            }
        }

        if self.artifact_paths.insert(link.clone()) {
            let mut file = self.examine(ManifestRole::Artifact, origin, &name, lookup);
            file.link_path = Some(link);
            self.files.push(file);
        }
    }

    fn add_unreadable(&mut self, origin: FileOrigin, path: &Path) {
        if self.artifact_paths.insert(path.to_owned()) {
            let name = path.to_string_lossy();
            let mut file =
                ListedFile::new(ManifestRole::Artifact, origin, &name, PathLookup::Missing);
            file.is_unreadable = true;
            self.files.push(file);
        }
    }

    /// Makes the entry for a file, with its stamp. Anything but a regular file counts as missing.
    fn examine(
        &self,
        role: ManifestRole,
        origin: FileOrigin,
        name: &str,
        lookup: PathLookup,
    ) -> ListedFile {
        let PathLookup::Inside(mut path) = lookup else {
            return ListedFile::new(role, origin, name, lookup);
        };
        let mut stamp = self.regular_file_stamp(&path);
        if stamp.is_none() {
            // A request may have moved to `done` since it was read.
            path = self.workspace.current_path(&path);
            stamp = self.regular_file_stamp(&path);
        }
        let lookup = match stamp {
            Some(_) => PathLookup::Inside(path),
            None => PathLookup::Missing,
        };
        ListedFile {
            stamp,
            ..ListedFile::new(role, origin, name, lookup)
        }
    }

    fn regular_file_stamp(&self, path: &Path) -> Option<FileStamp> {
        match fs::metadata(self.workspace.abs(path)) {
            Ok(metadata) if metadata.is_file() => Some(FileStamp::from_metadata(&metadata)),
            _ => None,
        }
    }

    /// Notes for each artifact the outermost of `folders` that it lies in.
    fn note_listed_folders(&mut self, folders: &HashSet<PathBuf>) {
        for file in &mut self.files {
            if file.role == ManifestRole::Artifact
                && let Some(path) = file.unresolved_path()
            {
                let outermost = path
                    .ancestors()
                    .filter(|folder| folders.contains(*folder))
                    .last();
                file.listed_folder = outermost.map(Path::to_owned);
            }
        }
    }

    fn has_too_many_artifacts(&self) -> bool {
        self.artifact_paths.len() > MAX_ARTIFACTS
    }

    fn is_over_limit(&self) -> bool {
        let sizes = self
            .files
            .iter()
            .filter_map(|file| file.stamp)
            .map(|stamp| stamp.size);
        self.has_too_many_artifacts() || sizes.fold(0, u64::saturating_add) > MAX_TOTAL_BYTES
    }
}

fn is_gone(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound
}

/// Whether the file changes as a matter of course, not least when a decision is made. Such a file
/// is never an artifact, because it would spoil the decision's digest.
fn is_bookkeeping(workspace: &Workspace, path: &Path, origin: FileOrigin) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_queue_file = workspace.classify_path(path).is_some()
        || path.starts_with(workspace.decisions_dir())
        || path.starts_with(SCRATCH_DIR)
        || path == workspace.audit_trail_file()
        || path == workspace.audit_head_file();
    if is_queue_file || name == ".git" || name == ".DS_Store" {
        return true;
    }

    // A worker may deliver a file with one of these names, so they are left out only of a guess.
    let is_guessed = matches!(origin, FileOrigin::Prose | FileOrigin::Job);
    let looks_like_hub_file = [STATE_FILE, "approval.md", JOURNAL_FILE].contains(&&*name)
        || name.ends_with(".log")
        || Config::is_config_file(path);
    is_guessed && looks_like_hub_file
}
