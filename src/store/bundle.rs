//! The files that a decision covers. Each is read once, so the bytes that are shown are the bytes
//! that are hashed.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest as _, Sha256};
use walkdir::WalkDir;

use super::config::Config;
use super::layout::{CHANGES, JOBS, JOURNAL, SCRATCH, STATE};
use super::read::{self, MOST_BYTES, Stamp};
use super::{Declared, Found, Workspace};
use crate::model::attempt::Attempt;
use crate::model::digest::{Digest, Entry, Manifest, Role};
use crate::model::error::{At, Result};
use crate::model::header::{Header, Key};
use crate::model::mention;
use crate::model::phrase::{Phrase, say};
use crate::model::response::MOST_ARTIFACTS;
use crate::model::text::{decode, nfc};
use crate::model::words::{Vocabulary, vocabulary};

/// How much of one artifact, and of all together, is kept for showing. All of it is hashed.
const PREVIEW: usize = 1 << 20;
const PREVIEWS: usize = 16 << 20;
/// Of all of an attempt's artifacts.
const MOST_TOTAL: u64 = 8 << 30;
/// Stands for artifacts that are over a limit. No path in a workspace has this name.
const EXCESS: &str = "/…";

vocabulary! {
    /// How a file comes to be among an attempt's.
    Origin in "origin" { Queue = "queue", Declared = "declared", Folder = "folder", Prose = "prose", Job = "job" }
}

/// A file that is found but not yet read. Two lists of these differ whenever a digest could.
#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    pub role: Role,
    pub origin: Origin,
    pub name: String,
    pub found: Found,
    pub stamp: Option<Stamp>,
    /// An artifact or a folder of them that is there and cannot be read. It counts as missing.
    pub is_unreadable: bool,
    /// Where it lies, if it is a link. It is then delivered under the link's name.
    pub link: Option<PathBuf>,
    /// The outermost of the listed folders that it lies in.
    pub folder: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub file: Listed,
    pub sha256: Option<Digest>,
    /// None for what is not text.
    pub text: Option<String>,
    /// The text is only the beginning.
    pub cut: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bundle {
    pub pieces: Vec<Piece>,
    pub manifest: Manifest,
}

impl Listed {
    /// Without its folders.
    pub fn short_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    /// How it comes to be listed, or that it is not there.
    pub fn note(&self) -> Phrase {
        match (&self.found, self.origin) {
            _ if self.is_excess() => say!("origin.excess", files = MOST_ARTIFACTS, most = MOST_TOTAL >> 30),
            _ if self.is_unreadable => say!("origin.unreadable"),
            (Found::Missing, _) if self.link.is_some() => say!("origin.link_left_out"),
            (Found::Missing, _) => say!("origin.missing"),
            (Found::Outside, _) => say!("origin.outside"),
            (Found::At(_), Origin::Queue) => self.role.label(),
            (Found::At(_), origin) => origin.label(),
        }
    }

    /// Whether it holds what was changed in a project.
    pub fn is_diff(&self) -> bool {
        self.name.ends_with(CHANGES)
    }

    fn is_excess(&self) -> bool {
        self.origin == Origin::Folder && self.name == EXCESS
    }

    pub fn is_in_artifacts(&self) -> bool {
        self.name.contains("/artifacts/")
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.found {
            Found::At(path) => Some(path),
            Found::Missing | Found::Outside => None,
        }
    }

    /// Where it lies, with no link followed. None if it has no bytes to deliver.
    pub fn place(&self) -> Option<&Path> {
        self.path().map(|path| self.link.as_deref().unwrap_or(path))
    }

    /// The name by which one of Sophie's own responses lists it.
    pub fn exact_name(&self, workspace: &Workspace) -> String {
        self.link.as_deref().or(self.path()).map_or_else(|| self.name.clone(), |path| workspace.name_of(path))
    }
}

impl Bundle {
    pub fn gather(workspace: &Workspace, attempt: &Attempt) -> Result<Self> {
        Self::read(workspace, list(workspace, attempt))
    }

    pub fn read(workspace: &Workspace, files: Vec<Listed>) -> Result<Self> {
        let mut budget = PREVIEWS;
        let mut pieces = Vec::new();
        for file in files {
            let keep = if file.role == Role::Artifact { PREVIEW.min(budget) } else { MOST_BYTES as usize };
            let hashed = |path: &Path| preview(&workspace.abs(path), keep).at(path);
            let read =
                file.path().map(|path| hashed(path).or_else(|_| hashed(&workspace.whereabouts(path)))).transpose()?;
            let (sha256, head, cut) =
                read.map_or((None, None, false), |(digest, head, cut)| (Some(digest), Some(head), cut));
            budget = budget.saturating_sub(head.as_ref().map_or(0, Vec::len));
            let text = head.and_then(|head| decode(if cut { whole_characters(&head) } else { &head }).ok());
            pieces.push(Piece { file, sha256, text, cut });
        }
        let entry = |Piece { file, sha256, .. }: &Piece| Entry {
            role: file.role,
            name: file.name.clone(),
            sha256: sha256.clone(),
        };
        Ok(Self { manifest: Manifest::new(pieces.iter().map(entry).collect()), pieces })
    }

    /// Says so if the artifacts are over a limit. The digest then covers none of them, so nothing may be released.
    pub fn excess(&self) -> Option<Phrase> {
        self.pieces.iter().find(|piece| piece.file.is_excess()).map(|piece| piece.file.note())
    }

    /// The first artifact or folder that cannot be read. The digest does not cover it, so nothing may be released.
    pub fn unreadable(&self) -> Option<&Listed> {
        self.pieces.iter().map(|piece| &piece.file).find(|file| file.is_unreadable)
    }

    /// The listed folders that its files lie in.
    pub fn folders(&self) -> Vec<String> {
        let folders: BTreeSet<_> = self.pieces.iter().filter_map(|piece| piece.file.folder.as_ref()).collect();
        folders.into_iter().map(|folder| folder.to_string_lossy().into_owned()).collect()
    }

    pub fn listed(&self) -> Vec<Listed> {
        self.pieces.iter().map(|piece| piece.file.clone()).collect()
    }

    pub fn piece(&self, role: Role) -> Option<&Piece> {
        self.pieces.iter().find(|piece| piece.file.role == role)
    }

    pub fn text(&self, role: Role) -> Option<&str> {
        self.piece(role)?.text.as_deref()
    }

    pub fn artifacts(&self) -> impl Iterator<Item = &Piece> {
        self.pieces.iter().filter(|piece| piece.file.role == Role::Artifact)
    }

    /// What the work was for: its first artifact that is text, or else the response.
    pub fn deliverable(&self) -> Option<&Piece> {
        let is_output = |piece: &&Piece| piece.file.origin != Origin::Job || piece.file.is_in_artifacts();
        self.artifacts().filter(is_output).find(|piece| piece.text.is_some()).or_else(|| self.piece(Role::Response))
    }
}

pub fn sha256(path: &Path) -> io::Result<Digest> {
    hash(path, |_| Ok(()))
}

/// Hands each part of the file to `sink` as it is hashed.
pub fn hash(path: &Path, mut sink: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<Digest> {
    let (mut file, mut hasher) = (read::open(path)?.0.take(MOST_TOTAL + 1), Sha256::new());
    let mut buffer = vec![0; 64 << 10];
    while let length @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..length]);
        sink(&buffer[..length])?;
    }
    if file.limit() == 0 { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(hasher.into()) }
}

/// The hash, the first `keep` bytes, and whether there are more.
fn preview(path: &Path, keep: usize) -> io::Result<(Digest, Vec<u8>, bool)> {
    let (mut head, mut cut) = (Vec::new(), false);
    let digest = hash(path, |bytes| {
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

pub fn list(workspace: &Workspace, attempt: &Attempt) -> Vec<Listed> {
    let mut lister = Lister { workspace, files: Vec::new(), seen: HashSet::new() };
    let documents = [
        (Role::Request, attempt.request.as_ref().map(|f| f.path())),
        (Role::Response, attempt.response.as_ref().map(|f| f.path())),
    ];
    for (role, path) in documents {
        // A request is named without its folder, because it moves once it is settled.
        if let Some((path, name)) = path.as_ref().and_then(|path| Some((path, path.file_name()?))) {
            lister.push(role, Origin::Queue, &name.to_string_lossy(), Found::At(path.to_path_buf()));
        }
    }
    let folders = lister.add_declared(attempt);
    lister.add_named(Origin::Folder, &workspace.artifacts(&attempt.id));
    if !attempt.ran_here() && attempt.ticket().is_none() {
        lister.add_foreign(attempt);
    }
    for file in lister.files.iter_mut().filter(|file| file.role == Role::Artifact) {
        let above = file.place().into_iter().flat_map(Path::ancestors);
        file.folder = above.filter(|folder| folders.contains(*folder)).last().map(Path::to_owned);
    }
    let sizes = lister.files.iter().filter_map(|file| Some(file.stamp?.size));
    if lister.is_full() || sizes.fold(0, u64::saturating_add) > MOST_TOTAL {
        lister.files.retain(|file| file.role != Role::Artifact);
        lister.push(Role::Artifact, Origin::Folder, EXCESS, Found::Missing);
    }
    lister.files
}

struct Lister<'a> {
    workspace: &'a Workspace,
    files: Vec<Listed>,
    seen: HashSet<PathBuf>,
}

impl Lister<'_> {
    fn is_full(&self) -> bool {
        self.seen.len() > MOST_ARTIFACTS
    }

    fn push(&mut self, role: Role, origin: Origin, name: &str, found: Found) {
        let examine = |path: PathBuf| {
            let metadata = fs::metadata(self.workspace.abs(&path)).ok().filter(fs::Metadata::is_file)?;
            Some((Found::At(path), Some(metadata)))
        };
        let (found, metadata) = match found {
            Found::At(path) => examine(path.clone())
                .or_else(|| examine(self.workspace.whereabouts(&path)))
                .unwrap_or((Found::Missing, None)),
            absent => (absent, None),
        };
        self.files.push(Listed {
            role,
            origin,
            name: nfc(name).into_owned(),
            found,
            stamp: metadata.as_ref().map(Stamp::of),
            is_unreadable: false,
            link: None,
            folder: None,
        });
    }

    fn push_unreadable(&mut self, origin: Origin, path: &Path) {
        if self.seen.insert(path.to_owned()) {
            let name = nfc(&path.to_string_lossy()).into_owned();
            let (role, found) = (Role::Artifact, Found::Missing);
            self.files.push(Listed {
                role,
                origin,
                name,
                found,
                stamp: None,
                is_unreadable: true,
                link: None,
                folder: None,
            });
        }
    }

    /// Adds what the response lists, and returns the folders among that.
    fn add_declared(&mut self, attempt: &Attempt) -> HashSet<PathBuf> {
        let (workspace, is_sophies) = (self.workspace, attempt.is_answered_by_sophie());
        let declared = workspace.declared_artifacts(attempt);
        let mut folders = HashSet::new();
        if is_sophies {
            folders.extend(attempt.answered().iter().flat_map(|response| &response.folders).map(PathBuf::from));
        }
        let mut links = Vec::new();
        for Declared { name, found, .. } in declared {
            match (workspace.link_at(&name), found) {
                (Some(link), _) if is_sophies => self.add_link(Origin::Declared, link),
                (_, Found::At(path)) if workspace.abs(&path).is_dir() => {
                    self.add(Origin::Declared, &path);
                    folders.insert(path);
                }
                (Some(link), Found::At(path)) => links.push((self.files.len(), link, path)),
                (None, Found::At(path)) => self.add(Origin::Declared, &path),
                (_, absent) => self.push(Role::Artifact, Origin::Declared, &name, absent),
            }
        }
        // A link that an agent lists stands for its file, unless that file is listed too.
        for (at, link, path) in links.into_iter().rev() {
            let count = self.files.len();
            if self.seen.contains(&path) {
                self.add_link(Origin::Declared, link)
            } else {
                self.add(Origin::Declared, &path)
            }
            let added = self.files.len() - count;
            self.files[at..].rotate_right(added);
        }
        folders
    }

    fn add_named(&mut self, origin: Origin, path: &Path) {
        if let Found::At(path) = self.workspace.find(&path.to_string_lossy()) {
            self.add(origin, &path);
        }
    }

    /// Adds a file, or every file below a folder.
    fn add(&mut self, origin: Origin, path: &Path) {
        let workspace = self.workspace;
        let inside = |path: &Path| path.strip_prefix(workspace.root()).unwrap_or(path).to_owned();
        let walk = WalkDir::new(workspace.abs(path)).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| !is_bookkeeping(workspace, &inside(entry.path()), origin)) {
            if self.is_full() {
                return;
            }
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if entry.file_type().is_symlink() => self.add_link(origin, inside(entry.path())),
                Ok(entry) => self.add_file(origin, inside(entry.path()), entry.file_type()),
                Err(error) if error.io_error().is_some_and(is_gone) => {}
                Err(error) => self.push_unreadable(origin, &inside(error.path().unwrap_or(path))),
            }
        }
    }

    fn add_file(&mut self, origin: Origin, path: PathBuf, kind: walkdir::FileType) {
        if kind.is_file() && read::open(&self.workspace.abs(&path)).is_err_and(|error| !is_gone(&error)) {
            self.push_unreadable(origin, &path);
        } else if self.seen.insert(path.clone()) {
            self.push(Role::Artifact, origin, &path.to_string_lossy(), Found::At(path.clone()));
        }
    }

    /// A link to a file stands for that file's bytes. A link to a folder is not followed, and counts as missing.
    fn add_link(&mut self, origin: Origin, link: PathBuf) {
        let (workspace, name) = (self.workspace, link.to_string_lossy().into_owned());
        let found = match workspace.find(&name) {
            Found::At(target) if is_bookkeeping(workspace, &target, Origin::Declared) => Found::Missing,
            Found::At(target) if workspace.abs(&target).is_file() && read::open(&workspace.abs(&target)).is_err() => {
                return self.push_unreadable(origin, &link);
            }
            found => found,
        };
        if self.seen.insert(link.clone()) {
            self.push(Role::Artifact, origin, &name, found);
            if let Some(file) = self.files.last_mut() {
                file.link = Some(link);
            }
        }
    }

    /// Other programs' workers seldom list their artifacts. They name them in passing, or leave
    /// them in the job's folder.
    fn add_foreign(&mut self, attempt: &Attempt) {
        let workspace = self.workspace;
        let text_of = |path: Option<PathBuf>| path.and_then(|path| workspace.text(&path).ok()).unwrap_or_default();
        let named = |text: &str| -> Vec<PathBuf> {
            // What a text cites, or calls its input, is not something that it made.
            let read: HashSet<String> =
                Header::parse(text).paths(Key::Inputs).into_iter().chain(mention::cited(text)).collect();
            let mut names = mention::paths(text);
            names.retain(|name| !read.contains(name));
            let mut tried = HashSet::new();
            let found =
                names.iter().filter(|name| tried.insert(*name)).map(|name| workspace.find_artifact(attempt, name));
            found.filter_map(Found::inside).collect()
        };
        let mut response = text_of(attempt.response.as_ref().map(|filed| filed.path()));
        let in_response = named(&response);
        let in_request = named(&text_of(attempt.request.as_ref().map(|filed| filed.path())));
        // To list `deploy.sh (new)` is not to mention `deploy.sh`.
        for Declared { name, .. } in workspace.declared_artifacts(attempt) {
            if mention::paths(&name).iter().any(|part| *part != name) {
                response = response.replace(&name, " ");
            }
        }
        let inputs: Vec<Found> =
            attempt.asked().iter().flat_map(|request| &request.inputs).map(|name| workspace.find(name)).collect();
        for path in &named(&response) {
            if workspace.abs(path).is_file() && !inputs.contains(&Found::At(path.clone())) {
                self.add(Origin::Prose, path);
            }
        }
        let job_of = |path: &PathBuf| Some(path.strip_prefix(JOBS).ok()?.iter().next()?.to_string_lossy().into_owned());
        let by_name =
            [attempt.task().map(|task| &**task), Some(&attempt.goal), Some(&attempt.id)].into_iter().flatten();
        let mut jobs = by_name.map(str::to_owned).chain(in_response.iter().chain(&in_request).filter_map(job_of));
        if let Some(job) = jobs.find(|job| workspace.abs(workspace.job_dir(job)).is_dir()) {
            self.add_named(Origin::Job, &workspace.job_dir(&job));
        }
    }
}

fn is_gone(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound
}

/// Whether a manifest can have this file, when a response lists it.
pub fn can_cover(workspace: &Workspace, path: &Path) -> bool {
    path.to_str().is_some_and(|name| !name.is_empty()) && !is_bookkeeping(workspace, path, Origin::Declared)
}

/// Files that change as a matter of course, not least when a decision is made.
fn is_bookkeeping(workspace: &Workspace, path: &Path, origin: Origin) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let of_queue = workspace.slot(path).is_some()
        || path.starts_with(workspace.decisions_dir())
        || path.starts_with(SCRATCH)
        || [workspace.audit_trail(), workspace.audit_head()].iter().any(|own| own == path);
    let of_hub =
        [STATE, "approval.md", JOURNAL].contains(&&*name) || name.ends_with(".log") || Config::is_read_from(path);
    of_queue || name == ".git" || name == ".DS_Store" || (of_hub && matches!(origin, Origin::Prose | Origin::Job))
}
