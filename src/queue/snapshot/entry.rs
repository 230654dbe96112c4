//! Reads and parses one file of the queue.

use std::fs;
use std::io::ErrorKind;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::responses;
use crate::base::error::ParseError;
use crate::base::id::RequestId;
use crate::base::phrase::say;
use crate::base::read::{self, FileStamp};
use crate::base::stored_document::StoredDocument;
use crate::base::text::decode_text_borrowed;
use crate::document::decision::HoldRecord;
use crate::document::header::DiskEntryKind;
use crate::document::request::Request;
use crate::document::response::Response;
use crate::queue::goal::GoalFile;
use crate::queue::records;
use crate::queue::state::StateFile;
use crate::workspace::config::Config;
use crate::workspace::layout::QueuePathKind;
use crate::workspace::{PathLookup, Workspace};

#[derive(Clone)]
pub struct QueueFile {
    pub kind: QueuePathKind,
    /// A fingerprint of the file's metadata, which shows whether it must be read again. None if the
    /// file cannot even be examined, so that it is tried again each time.
    pub stamp: Option<NonZeroU64>,
    pub content: QueueFileContent,
}

/// Each variant is one pointer wide, because a snapshot holds one of these for every file.
#[derive(Clone)]
pub enum QueueFileContent {
    Request(Arc<StoredDocument<Request>>),
    Response(Arc<StoredDocument<Response>>),
    State(Arc<StoredDocument<StateFile>>),
    Goal(Box<Located<GoalFile>>),
    DecisionRecord(Box<Located<Arc<HoldRecord>>>),
    Invalid(Box<Located<ParseError>>),
}

/// A value and the path of the file that it came from.
#[derive(Clone)]
pub struct Located<T> {
    location: PathBuf,
    value: T,
}

pub enum QueueFileRead {
    Unchanged,
    Gone,
    Changed(QueueFile),
}

/// A file that exists, with its bytes or the reason why they cannot be had.
struct RawFile {
    stamp: Option<FileStamp>,
    bytes: Result<Vec<u8>, ParseError>,
}

/// Reads the file at `path`, unless it still has `known_stamp`.
pub fn read_queue_file(
    workspace: &Workspace,
    config: &Config,
    path: &Path,
    kind: QueuePathKind,
    known_stamp: Option<NonZeroU64>,
) -> QueueFileRead {
    let absolute = workspace.abs(path);
    if let Some(known_stamp) = known_stamp
        && let Ok(metadata) = fs::metadata(&absolute)
        && FileStamp::from_metadata(&metadata).fingerprint() == known_stamp
    {
        return QueueFileRead::Unchanged;
    }

    let raw = match read::read_with_stamp(&absolute) {
        Ok((stamp, bytes)) => Some(RawFile {
            stamp: Some(stamp),
            bytes: Ok(bytes),
        }),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(_) => read_unusual_file(workspace, path),
    };
    let Some(raw) = raw else {
        return QueueFileRead::Gone;
    };

    let stamp = raw.stamp.map(FileStamp::fingerprint);
    let content = parse_file(workspace, config, &kind, raw, path)
        .unwrap_or_else(|error| QueueFileContent::Invalid(located(path, error)));
    QueueFileRead::Changed(QueueFile {
        kind,
        stamp,
        content,
    })
}

/// Reads a file that the quick way has refused: a link, something other than a regular file, or one
/// that is too large or is being written. Returns None if it is gone.
fn read_unusual_file(workspace: &Workspace, path: &Path) -> Option<RawFile> {
    let absolute = workspace.abs(path);
    let mut metadata = fs::symlink_metadata(&absolute);
    let is_link = metadata.as_ref().is_ok_and(fs::Metadata::is_symlink);
    if is_link {
        metadata = fs::metadata(&absolute).or(metadata);
    }
    let stamp = match metadata {
        Ok(metadata) => Some(FileStamp::from_metadata(&metadata)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return None;
        }
        Err(_) => None,
    };

    if is_link && workspace.resolve(&path.to_string_lossy()) == PathLookup::Outside {
        let bytes = Err(say!("problem.leaves").into());
        return Some(RawFile { stamp, bytes });
    }
    let bytes = match read::read_bytes(&absolute) {
        Ok(Some(bytes)) => Ok(bytes),
        Ok(None) => return None,
        Err(error) => Err(error),
    };
    Some(RawFile { stamp, bytes })
}

fn parse_file(
    workspace: &Workspace,
    config: &Config,
    kind: &QueuePathKind,
    raw: RawFile,
    location: &Path,
) -> Result<QueueFileContent, ParseError> {
    let modified_at = raw.stamp.map(|stamp| stamp.modified).unwrap_or_default();
    let text = || match &raw.bytes {
        Ok(bytes) => decode_text_borrowed(bytes),
        Err(error) => Err(error.clone()),
    };

    let content = match kind {
        QueuePathKind::Request { stem, .. } => {
            let request = parse_request(workspace, &text()?, stem)?;
            QueueFileContent::Request(StoredDocument::new(location, modified_at, request))
        }
        QueuePathKind::Response { .. } => {
            let response = responses::parse_response_cached(&text()?)?;
            QueueFileContent::Response(StoredDocument::new(location, modified_at, response))
        }
        QueuePathKind::State { .. } => {
            let state = StateFile::parse(&text()?)?;
            QueueFileContent::State(StoredDocument::new(location, modified_at, state))
        }
        QueuePathKind::Goal { stem, .. } => {
            let goal = GoalFile::parse(&text()?, stem)?;
            QueueFileContent::Goal(located(location, goal))
        }
        QueuePathKind::DecisionRecord { number, .. } => {
            let record = records::parse_decision_record(config, *number, &text()?)?;
            QueueFileContent::DecisionRecord(located(location, Arc::new(record)))
        }
        // What is wrong with a misnamed file is its name, whatever it holds.
        QueuePathKind::MisnamedRequest { .. } => return Err(misnamed_error(location)),
    };
    Ok(content)
}

fn parse_request(
    workspace: &Workspace,
    text: &str,
    stem: &RequestId,
) -> Result<Request, ParseError> {
    // An input is only read, so a folder is passed off as a file, which may have a remark after its
    // name.
    let kind_on_disk = |name: &str| match workspace.resolve(name) {
        PathLookup::Inside(_) => DiskEntryKind::File,
        PathLookup::Missing | PathLookup::Outside => DiskEntryKind::Missing,
    };
    Request::parse_with_probe(text, stem, &kind_on_disk)
}

/// Returns the names that a file ties together by its path alone, its own first.
pub fn names_in_path(kind: &QueuePathKind) -> Vec<String> {
    match kind {
        QueuePathKind::MisnamedRequest { .. } => Vec::new(),
        QueuePathKind::DecisionRecord { hold, .. } => {
            let ids = hold.possible_request_ids().map(|id| id.to_string());
            [hold.to_string()].into_iter().chain(ids).collect()
        }
        _ => vec![kind.id_in_path().to_owned()],
    }
}

fn misnamed_error(path: &Path) -> ParseError {
    if path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
    {
        say!("problem.json_request").into()
    } else {
        say!("problem.misnamed").into()
    }
}

fn located<T>(location: &Path, value: T) -> Box<Located<T>> {
    Box::new(Located {
        location: location.to_owned(),
        value,
    })
}

impl QueueFile {
    pub fn location(&self) -> &Path {
        match &self.content {
            QueueFileContent::Request(request) => &request.location,
            QueueFileContent::Response(response) => &response.location,
            QueueFileContent::State(state) => &state.location,
            QueueFileContent::Goal(goal) => &goal.location,
            QueueFileContent::DecisionRecord(record) => &record.location,
            QueueFileContent::Invalid(error) => &error.location,
        }
    }

    /// Returns the request that the file is named after.
    pub fn id_from_path(&self) -> Option<&RequestId> {
        match &self.kind {
            QueuePathKind::Request { stem, .. }
            | QueuePathKind::Response { stem, .. }
            | QueuePathKind::State { stem } => Some(stem),
            QueuePathKind::Goal { .. }
            | QueuePathKind::DecisionRecord { .. }
            | QueuePathKind::MisnamedRequest { .. } => None,
        }
    }

    /// Returns the request that the file's text says it belongs to.
    pub fn id_from_content(&self) -> Option<&RequestId> {
        match &self.content {
            QueueFileContent::Request(request) => Some(&request.document.id),
            QueueFileContent::Response(response) => response.document.request_id.as_ref(),
            QueueFileContent::State(state) => state.document.request_id.as_ref(),
            QueueFileContent::Goal(_)
            | QueueFileContent::DecisionRecord(_)
            | QueueFileContent::Invalid(_) => None,
        }
    }

    pub fn has_request_path(&self) -> bool {
        matches!(self.kind, QueuePathKind::Request { .. })
    }

    pub fn has_state_path(&self) -> bool {
        matches!(self.kind, QueuePathKind::State { .. })
    }

    pub fn request(&self) -> Option<&Request> {
        match &self.content {
            QueueFileContent::Request(request) => Some(&request.document),
            _ => None,
        }
    }

    pub fn goal(&self) -> Option<&GoalFile> {
        match &self.content {
            QueueFileContent::Goal(goal) => Some(&goal.value),
            _ => None,
        }
    }

    pub fn record(&self) -> Option<&Arc<HoldRecord>> {
        match &self.content {
            QueueFileContent::DecisionRecord(record) => Some(&record.value),
            _ => None,
        }
    }

    pub fn parse_error(&self) -> Option<&ParseError> {
        match &self.content {
            QueueFileContent::Invalid(error) => Some(&error.value),
            _ => None,
        }
    }

    /// Returns the ids of the attempts, goals and tasks that this file ties together.
    pub fn names(&self) -> Vec<String> {
        let mut names = names_in_path(&self.kind);
        for id in self.affected_attempts() {
            names.extend([id.to_string(), id.goal_and_revision().0.to_string()]);
        }
        match &self.content {
            QueueFileContent::Request(request) => {
                names.push(request.document.goal.to_string());
                names.extend(request.document.task.as_deref().map(str::to_owned));
            }
            QueueFileContent::State(state) => {
                names.extend(state.document.task_id.as_deref().map(str::to_owned))
            }
            QueueFileContent::Goal(goal) => {
                names.extend(goal.value.request_id.as_deref().map(str::to_owned))
            }
            _ => {}
        }
        names.sort();
        names.dedup();
        names
    }

    /// Returns every attempt that this file can bear on: those that its name and its text give, and
    /// the one that it supersedes.
    pub fn affected_attempts(&self) -> Vec<RequestId> {
        if let QueuePathKind::DecisionRecord { hold, .. } = &self.kind {
            return hold.possible_request_ids().collect();
        }
        let mut ids = Vec::new();
        if let Some(id) = self.id_from_path() {
            ids.push(id.clone());
        }
        if let Some(id) = self.id_from_content() {
            ids.push(id.clone());
        }
        if let Some(id) = self
            .request()
            .and_then(|request| request.supersedes.as_ref())
        {
            ids.push(id.clone());
        }
        ids.sort();
        ids.dedup();
        ids
    }
}
