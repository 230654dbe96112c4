//! The files that a decision covers. Each is read once, so the bytes that are shown are the bytes
//! that are hashed.

pub mod copy;
mod copy_names;
pub mod proof;

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest as _, Sha256};
use walkdir::WalkDir;

use super::artifacts::DeclaredArtifact;
use super::attempt::Attempt;
use crate::base::digest::{Digest, Manifest, ManifestEntry, ManifestRole};
use crate::base::error::{IoResultExt, Result};
use crate::base::path_mentions;
use crate::base::phrase::{Phrase, say};
use crate::base::read::{self, FileStamp, MAX_DOCUMENT_BYTES};
use crate::base::text::{decode_text, to_nfc};
use crate::base::vocabulary::{Vocabulary, vocabulary};
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::response::MAX_ARTIFACTS;
use crate::workspace::config::Config;
use crate::workspace::layout::{
    CHANGES_DIFF_FILE, JOBS_DIR, JOURNAL_FILE, SCRATCH_DIR, STATE_FILE,
};
use crate::workspace::{PathLookup, Workspace};

/// How much of one artifact, and of all together, is kept for showing. All of it is hashed.
const PREVIEW: usize = 1 << 20;
const PREVIEWS: usize = 16 << 20;
/// Of all of an attempt's artifacts.
const MOST_TOTAL: u64 = 8 << 30;
/// Stands for artifacts that are over a limit. No path in a workspace has this name.
const EXCESS: &str = "/…";

vocabulary! {
    /// How a file comes to be among an attempt's.
    FileOrigin in "origin" { Queue = "queue", Declared = "declared", Folder = "folder", Prose = "prose", Job = "job" }
}

/// A file that is found but not yet read. Two lists of these differ whenever a digest could.
#[derive(Clone, Debug, PartialEq)]
pub struct ListedFile {
    pub role: ManifestRole,
    pub origin: FileOrigin,
    pub name: String,
    pub lookup: PathLookup,
    pub stamp: Option<FileStamp>,
    /// An artifact or a folder of them that is there and cannot be read. It counts as missing.
    pub is_unreadable: bool,
    /// Where it lies, if it is a link. It is then delivered under the link's name.
    pub link_path: Option<PathBuf>,
    /// The outermost of the listed folders that it lies in.
    pub listed_folder: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BundleFile {
    pub listed: ListedFile,
    pub sha256: Option<Digest>,
    /// None for what is not text.
    pub text: Option<String>,
    /// The text is only the beginning.
    pub is_truncated: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bundle {
    pub files: Vec<BundleFile>,
    pub manifest: Manifest,
}

impl ListedFile {
    /// Without its folders.
    pub fn file_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    /// How it comes to be listed, or that it is not there.
    pub fn origin_label(&self) -> Phrase {
        match (&self.lookup, self.origin) {
            _ if self.is_excess() => say!(
                "origin.excess",
                files = MAX_ARTIFACTS,
                most = MOST_TOTAL >> 30
            ),
            _ if self.is_unreadable => say!("origin.unreadable"),
            (PathLookup::Missing, _) if self.link_path.is_some() => say!("origin.link_left_out"),
            (PathLookup::Missing, _) => say!("origin.missing"),
            (PathLookup::Outside, _) => say!("origin.outside"),
            (PathLookup::Inside(_), FileOrigin::Queue) => self.role.label(),
            (PathLookup::Inside(_), origin) => origin.label(),
        }
    }

    /// Whether it holds what was changed in a project.
    pub fn is_diff(&self) -> bool {
        self.name.ends_with(CHANGES_DIFF_FILE)
    }

    fn is_excess(&self) -> bool {
        self.origin == FileOrigin::Folder && self.name == EXCESS
    }

    pub fn is_in_artifacts(&self) -> bool {
        self.name.contains("/artifacts/")
    }

    pub fn real_path(&self) -> Option<&Path> {
        match &self.lookup {
            PathLookup::Inside(path) => Some(path),
            PathLookup::Missing | PathLookup::Outside => None,
        }
    }

    /// Where it lies, with no link followed. None if it has no bytes to deliver.
    pub fn unresolved_path(&self) -> Option<&Path> {
        self.real_path()
            .map(|path| self.link_path.as_deref().unwrap_or(path))
    }

    /// The name by which one of Sophie's own responses lists it.
    pub fn name_in_response(&self, workspace: &Workspace) -> String {
        self.link_path
            .as_deref()
            .or(self.real_path())
            .map_or_else(|| self.name.clone(), |path| workspace.resolvable_name(path))
    }
}

impl Bundle {
    pub fn load(workspace: &Workspace, attempt: &Attempt) -> Result<Self> {
        Self::from_listed(workspace, list_attempt_files(workspace, attempt))
    }

    pub fn from_listed(workspace: &Workspace, files: Vec<ListedFile>) -> Result<Self> {
        let mut budget = PREVIEWS;
        let mut pieces = Vec::new();
        for file in files {
            let keep = if file.role == ManifestRole::Artifact {
                PREVIEW.min(budget)
            } else {
                MAX_DOCUMENT_BYTES as usize
            };
            let hashed = |path: &Path| preview(&workspace.abs(path), keep).at(path);
            let read = file
                .real_path()
                .map(|path| hashed(path).or_else(|_| hashed(&workspace.current_path(path))))
                .transpose()?;
            let (sha256, head, cut) = read.map_or((None, None, false), |(digest, head, cut)| {
                (Some(digest), Some(head), cut)
            });
            budget = budget.saturating_sub(head.as_ref().map_or(0, Vec::len));
            let text = head.and_then(|head| {
                decode_text(if cut { whole_characters(&head) } else { &head }).ok()
            });
            pieces.push(BundleFile {
                listed: file,
                sha256,
                text,
                is_truncated: cut,
            });
        }
        let entry = |BundleFile {
                         listed: file,
                         sha256,
                         ..
                     }: &BundleFile| ManifestEntry {
            role: file.role,
            name: file.name.clone(),
            sha256: sha256.clone(),
        };
        Ok(Self {
            manifest: Manifest::new(pieces.iter().map(entry).collect()),
            files: pieces,
        })
    }

    /// Says so if the artifacts are over a limit. The digest then covers none of them, so nothing may be released.
    pub fn over_limit_message(&self) -> Option<Phrase> {
        self.files
            .iter()
            .find(|piece| piece.listed.is_excess())
            .map(|piece| piece.listed.origin_label())
    }

    /// The first artifact or folder that cannot be read. The digest does not cover it, so nothing may be released.
    pub fn first_unreadable(&self) -> Option<&ListedFile> {
        self.files
            .iter()
            .map(|piece| &piece.listed)
            .find(|file| file.is_unreadable)
    }

    /// The listed folders that its files lie in.
    pub fn listed_folders(&self) -> Vec<String> {
        let folders: BTreeSet<_> = self
            .files
            .iter()
            .filter_map(|piece| piece.listed.listed_folder.as_ref())
            .collect();
        folders
            .into_iter()
            .map(|folder| folder.to_string_lossy().into_owned())
            .collect()
    }

    pub fn listed_files(&self) -> Vec<ListedFile> {
        self.files
            .iter()
            .map(|piece| piece.listed.clone())
            .collect()
    }

    pub fn file_with_role(&self, role: ManifestRole) -> Option<&BundleFile> {
        self.files.iter().find(|piece| piece.listed.role == role)
    }

    pub fn text(&self, role: ManifestRole) -> Option<&str> {
        self.file_with_role(role)?.text.as_deref()
    }

    pub fn artifacts(&self) -> impl Iterator<Item = &BundleFile> {
        self.files
            .iter()
            .filter(|piece| piece.listed.role == ManifestRole::Artifact)
    }

    /// What the work was for: its first artifact that is text, or else the response.
    pub fn deliverable(&self) -> Option<&BundleFile> {
        let is_output = |piece: &&BundleFile| {
            piece.listed.origin != FileOrigin::Job || piece.listed.is_in_artifacts()
        };
        self.artifacts()
            .filter(is_output)
            .find(|piece| piece.text.is_some())
            .or_else(|| self.file_with_role(ManifestRole::Response))
    }
}

pub fn hash_file(path: &Path) -> io::Result<Digest> {
    hash_file_streaming(path, |_| Ok(()))
}

/// Hands each part of the file to `sink` as it is hashed.
pub fn hash_file_streaming(
    path: &Path,
    mut sink: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<Digest> {
    let (mut file, mut hasher) = (
        read::open_regular_file(path)?.0.take(MOST_TOTAL + 1),
        Sha256::new(),
    );
    let mut buffer = vec![0; 64 << 10];
    while let length @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..length]);
        sink(&buffer[..length])?;
    }
    if file.limit() == 0 {
        Err(io::ErrorKind::FileTooLarge.into())
    } else {
        Ok(hasher.into())
    }
}

/// The hash, the first `keep` bytes, and whether there are more.
fn preview(path: &Path, keep: usize) -> io::Result<(Digest, Vec<u8>, bool)> {
    let (mut head, mut cut) = (Vec::new(), false);
    let digest = hash_file_streaming(path, |bytes| {
        let room = keep - head.len();
        head.extend(&bytes[..bytes.len().min(room)]);
        cut |= bytes.len() > room;
        Ok(())
    })?;
    Ok((digest, head, cut))
}

fn whole_characters(head: &[u8]) -> &[u8] {
    match std::str::from_utf8(head) {
        Err(error) if error.error_len().is_none() => &head[..error.valid_up_to()],
        _ => head,
    }
}

pub fn list_attempt_files(workspace: &Workspace, attempt: &Attempt) -> Vec<ListedFile> {
    let mut lister = BundleLister {
        workspace,
        files: Vec::new(),
        seen: HashSet::new(),
    };
    let documents = [
        (
            ManifestRole::Request,
            attempt.request_file.as_ref().map(|f| f.path()),
        ),
        (
            ManifestRole::Response,
            attempt.response_file.as_ref().map(|f| f.path()),
        ),
    ];
    for (role, path) in documents {
        // A request is named without its folder, because it moves once it is settled.
        if let Some((path, name)) = path
            .as_ref()
            .and_then(|path| Some((path, path.file_name()?)))
        {
            lister.push(
                role,
                FileOrigin::Queue,
                &name.to_string_lossy(),
                PathLookup::Inside(path.to_path_buf()),
            );
        }
    }
    let folders = lister.add_declared(attempt);
    lister.add_named(FileOrigin::Folder, &workspace.artifacts_dir(&attempt.id));
    if !attempt.was_run_by_sophie() && attempt.ticket().is_none() {
        lister.add_undeclared(attempt);
    }
    for file in lister
        .files
        .iter_mut()
        .filter(|file| file.role == ManifestRole::Artifact)
    {
        let above = file.unresolved_path().into_iter().flat_map(Path::ancestors);
        file.listed_folder = above
            .filter(|folder| folders.contains(*folder))
            .last()
            .map(Path::to_owned);
    }
    let sizes = lister
        .files
        .iter()
        .filter_map(|file| Some(file.stamp?.size));
    if lister.is_full() || sizes.fold(0, u64::saturating_add) > MOST_TOTAL {
        lister
            .files
            .retain(|file| file.role != ManifestRole::Artifact);
        lister.push(
            ManifestRole::Artifact,
            FileOrigin::Folder,
            EXCESS,
            PathLookup::Missing,
        );
    }
    lister.files
}

struct BundleLister<'a> {
    workspace: &'a Workspace,
    files: Vec<ListedFile>,
    seen: HashSet<PathBuf>,
}

impl BundleLister<'_> {
    fn is_full(&self) -> bool {
        self.seen.len() > MAX_ARTIFACTS
    }

    fn push(&mut self, role: ManifestRole, origin: FileOrigin, name: &str, found: PathLookup) {
        let examine = |path: PathBuf| {
            let metadata = fs::metadata(self.workspace.abs(&path))
                .ok()
                .filter(fs::Metadata::is_file)?;
            Some((PathLookup::Inside(path), Some(metadata)))
        };
        let (found, metadata) = match found {
            PathLookup::Inside(path) => examine(path.clone())
                .or_else(|| examine(self.workspace.current_path(&path)))
                .unwrap_or((PathLookup::Missing, None)),
            absent => (absent, None),
        };
        self.files.push(ListedFile {
            role,
            origin,
            name: to_nfc(name).into_owned(),
            lookup: found,
            stamp: metadata.as_ref().map(FileStamp::from_metadata),
            is_unreadable: false,
            link_path: None,
            listed_folder: None,
        });
    }

    fn push_unreadable(&mut self, origin: FileOrigin, path: &Path) {
        if self.seen.insert(path.to_owned()) {
            let name = to_nfc(&path.to_string_lossy()).into_owned();
            let (role, found) = (ManifestRole::Artifact, PathLookup::Missing);
            self.files.push(ListedFile {
                role,
                origin,
                name,
                lookup: found,
                stamp: None,
                is_unreadable: true,
                link_path: None,
                listed_folder: None,
            });
        }
    }

    /// Adds what the response lists, and returns the folders among that.
    fn add_declared(&mut self, attempt: &Attempt) -> HashSet<PathBuf> {
        let (workspace, is_sophies) = (self.workspace, attempt.is_answered_by_sophie());
        let declared = workspace.declared_artifacts(attempt);
        let mut folders = HashSet::new();
        if is_sophies {
            folders.extend(
                attempt
                    .parsed_response()
                    .iter()
                    .flat_map(|response| &response.folders)
                    .map(PathBuf::from),
            );
        }
        let mut links = Vec::new();
        for DeclaredArtifact {
            name,
            lookup: found,
            ..
        } in declared
        {
            match (workspace.symlink_path(&name), found) {
                (Some(link), _) if is_sophies => self.add_link(FileOrigin::Declared, link),
                (_, PathLookup::Inside(path)) if workspace.abs(&path).is_dir() => {
                    self.add(FileOrigin::Declared, &path);
                    folders.insert(path);
                }
                (Some(link), PathLookup::Inside(path)) => {
                    links.push((self.files.len(), link, path))
                }
                (None, PathLookup::Inside(path)) => self.add(FileOrigin::Declared, &path),
                (_, absent) => {
                    self.push(ManifestRole::Artifact, FileOrigin::Declared, &name, absent)
                }
            }
        }
        // A link that an agent lists stands for its file, unless that file is listed too.
        for (at, link, path) in links.into_iter().rev() {
            let count = self.files.len();
            if self.seen.contains(&path) {
                self.add_link(FileOrigin::Declared, link)
            } else {
                self.add(FileOrigin::Declared, &path)
            }
            let added = self.files.len() - count;
            self.files[at..].rotate_right(added);
        }
        folders
    }

    fn add_named(&mut self, origin: FileOrigin, path: &Path) {
        if let PathLookup::Inside(path) = self.workspace.resolve(&path.to_string_lossy()) {
            self.add(origin, &path);
        }
    }

    /// Adds a file, or every file below a folder.
    fn add(&mut self, origin: FileOrigin, path: &Path) {
        let workspace = self.workspace;
        let inside = |path: &Path| {
            path.strip_prefix(workspace.root())
                .unwrap_or(path)
                .to_owned()
        };
        let walk = WalkDir::new(workspace.abs(path))
            .sort_by_file_name()
            .into_iter();
        for entry in
            walk.filter_entry(|entry| !is_bookkeeping(workspace, &inside(entry.path()), origin))
        {
            if self.is_full() {
                return;
            }
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if entry.file_type().is_symlink() => {
                    self.add_link(origin, inside(entry.path()))
                }
                Ok(entry) => self.add_file(origin, inside(entry.path()), entry.file_type()),
                Err(error) if error.io_error().is_some_and(is_gone) => {}
                Err(error) => self.push_unreadable(origin, &inside(error.path().unwrap_or(path))),
            }
        }
    }

    fn add_file(&mut self, origin: FileOrigin, path: PathBuf, kind: walkdir::FileType) {
        if kind.is_file()
            && read::open_regular_file(&self.workspace.abs(&path))
                .is_err_and(|error| !is_gone(&error))
        {
            self.push_unreadable(origin, &path);
        } else if self.seen.insert(path.clone()) {
            self.push(
                ManifestRole::Artifact,
                origin,
                &path.to_string_lossy(),
                PathLookup::Inside(path.clone()),
            );
        }
    }

    /// A link to a file stands for that file's bytes. A link to a folder is not followed, and counts as missing.
    fn add_link(&mut self, origin: FileOrigin, link: PathBuf) {
        let (workspace, name) = (self.workspace, link.to_string_lossy().into_owned());
        let found = match workspace.resolve(&name) {
            PathLookup::Inside(target)
                if is_bookkeeping(workspace, &target, FileOrigin::Declared) =>
            {
                PathLookup::Missing
            }
            PathLookup::Inside(target)
                if workspace.abs(&target).is_file()
                    && read::open_regular_file(&workspace.abs(&target)).is_err() =>
            {
                return self.push_unreadable(origin, &link);
            }
            found => found,
        };
        if self.seen.insert(link.clone()) {
            self.push(ManifestRole::Artifact, origin, &name, found);
            if let Some(file) = self.files.last_mut() {
                file.link_path = Some(link);
            }
        }
    }

    /// Other programs' workers seldom list their artifacts. They name them in passing, or leave
    /// them in the job's folder.
    fn add_undeclared(&mut self, attempt: &Attempt) {
        let workspace = self.workspace;
        let text_of = |path: Option<PathBuf>| {
            path.and_then(|path| workspace.read_text(&path).ok())
                .unwrap_or_default()
        };
        let named = |text: &str| -> Vec<PathBuf> {
            // What a text cites, or calls its input, is not something that it made.
            let read: HashSet<String> = DocumentHeader::parse(text)
                .paths(HeaderKey::Inputs)
                .into_iter()
                .chain(path_mentions::paths_with_line_numbers(text))
                .collect();
            let mut names = path_mentions::mentioned_paths(text);
            names.retain(|name| !read.contains(name));
            let mut tried = HashSet::new();
            let found = names
                .iter()
                .filter(|name| tried.insert(*name))
                .map(|name| workspace.resolve_artifact(attempt, name));
            found.filter_map(PathLookup::into_inside_path).collect()
        };
        let mut response = text_of(attempt.response_file.as_ref().map(|filed| filed.path()));
        let in_response = named(&response);
        let in_request = named(&text_of(
            attempt.request_file.as_ref().map(|filed| filed.path()),
        ));
        // To list `deploy.sh (new)` is not to mention `deploy.sh`.
        for DeclaredArtifact { name, .. } in workspace.declared_artifacts(attempt) {
            if path_mentions::mentioned_paths(&name)
                .iter()
                .any(|part| *part != name)
            {
                response = response.replace(&name, " ");
            }
        }
        let inputs: Vec<PathLookup> = attempt
            .parsed_request()
            .iter()
            .flat_map(|request| &request.inputs)
            .map(|name| workspace.resolve(name))
            .collect();
        for path in &named(&response) {
            if workspace.abs(path).is_file() && !inputs.contains(&PathLookup::Inside(path.clone()))
            {
                self.add(FileOrigin::Prose, path);
            }
        }
        let job_of = |path: &PathBuf| {
            Some(
                path.strip_prefix(JOBS_DIR)
                    .ok()?
                    .iter()
                    .next()?
                    .to_string_lossy()
                    .into_owned(),
            )
        };
        let by_name = [
            attempt.task().map(|task| &**task),
            Some(&attempt.goal),
            Some(&attempt.id),
        ]
        .into_iter()
        .flatten();
        let mut jobs = by_name
            .map(str::to_owned)
            .chain(in_response.iter().chain(&in_request).filter_map(job_of));
        if let Some(job) = jobs.find(|job| workspace.abs(workspace.job_dir(job)).is_dir()) {
            self.add_named(FileOrigin::Job, &workspace.job_dir(&job));
        }
    }
}

fn is_gone(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound
}

/// Whether a manifest can have this file, when a response lists it.
pub fn can_be_in_manifest(workspace: &Workspace, path: &Path) -> bool {
    path.to_str().is_some_and(|name| !name.is_empty())
        && !is_bookkeeping(workspace, path, FileOrigin::Declared)
}

/// Files that change as a matter of course, not least when a decision is made.
fn is_bookkeeping(workspace: &Workspace, path: &Path, origin: FileOrigin) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let of_queue = workspace.classify_path(path).is_some()
        || path.starts_with(workspace.decisions_dir())
        || path.starts_with(SCRATCH_DIR)
        || [workspace.audit_trail_file(), workspace.audit_head_file()]
            .iter()
            .any(|own| own == path);
    let of_hub = [STATE_FILE, "approval.md", JOURNAL_FILE].contains(&&*name)
        || name.ends_with(".log")
        || Config::is_config_file(path);
    of_queue
        || name == ".git"
        || name == ".DS_Store"
        || (of_hub && matches!(origin, FileOrigin::Prose | FileOrigin::Job))
}
