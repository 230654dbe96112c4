//! One file of the queue, read and parsed.

use std::fs;
use std::io::ErrorKind;
use std::num::NonZeroU64;
use std::path::Path;
use std::sync::Arc;

use super::responses;
use crate::base::error::ParseError;
use crate::base::filed::{CompactPath, StoredDocument};
use crate::base::id::RequestId;
use crate::base::phrase::say;
use crate::base::read::{self, FileStamp};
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
    /// None where the file cannot even be examined, so that it is tried again.
    pub stamp: Option<NonZeroU64>,
    pub content: QueueFileContent,
}

#[derive(Clone)]
pub enum QueueFileContent {
    Request(Arc<StoredDocument<Request>>),
    Response(Arc<StoredDocument<Response>>),
    State(Arc<StoredDocument<StateFile>>),
    Goal(Box<(CompactPath, GoalFile)>),
    DecisionRecord(Box<(CompactPath, Arc<HoldRecord>)>),
    Invalid(Box<(CompactPath, ParseError)>),
}

pub enum QueueFileRead {
    Unchanged,
    Gone,
    Changed(QueueFile),
}

/// Reads the file at `path`, unless it still has the stamp `known`.
pub fn read_queue_file(
    workspace: &Workspace,
    config: &Config,
    path: &Path,
    slot: QueuePathKind,
    known: Option<NonZeroU64>,
) -> QueueFileRead {
    let whole = workspace.abs(path);
    if known.is_some()
        && fs::metadata(&whole)
            .ok()
            .map(|metadata| FileStamp::from_metadata(&metadata).fingerprint())
            == known
    {
        return QueueFileRead::Unchanged;
    }
    let (stamp, bytes) = match read::read_with_stamp(&whole) {
        Ok((stamp, bytes)) => (Some(stamp), Ok(Some(bytes))),
        Err(error) if error.kind() == ErrorKind::NotFound => return QueueFileRead::Gone,
        Err(_) => unusual(workspace, path),
    };
    let Some(bytes) = bytes.transpose() else {
        return QueueFileRead::Gone;
    };
    let place = CompactPath::new(path, slot.id_in_path());
    let content = match slot {
        // What is wrong with a stray file is its name, whatever it holds.
        QueuePathKind::MisnamedRequest { .. } => Err(misnamed(path)),
        _ => bytes.and_then(|bytes| {
            parse(
                workspace,
                config,
                &slot,
                &decode_text_borrowed(&bytes)?,
                &place,
                stamp,
            )
        }),
    };
    let content = content.unwrap_or_else(|flaw| QueueFileContent::Invalid((place, flaw).into()));
    QueueFileRead::Changed(QueueFile {
        stamp: stamp.map(FileStamp::fingerprint),
        kind: slot,
        content,
    })
}

/// What is missing, a link, no regular file, too large, or being written.
fn unusual(
    workspace: &Workspace,
    path: &Path,
) -> (Option<FileStamp>, Result<Option<Vec<u8>>, ParseError>) {
    let metadata = fs::symlink_metadata(workspace.abs(path));
    let linked = metadata.as_ref().is_ok_and(fs::Metadata::is_symlink);
    let metadata = if linked {
        fs::metadata(workspace.abs(path)).or(metadata)
    } else {
        metadata
    };
    let bytes = match &metadata {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        _ if linked && workspace.resolve(&path.to_string_lossy()) == PathLookup::Outside => {
            Err(say!("problem.leaves").into())
        }
        _ => read::read_bytes(&workspace.abs(path)),
    };
    (metadata.as_ref().ok().map(FileStamp::from_metadata), bytes)
}

fn parse(
    workspace: &Workspace,
    config: &Config,
    slot: &QueuePathKind,
    text: &str,
    place: &CompactPath,
    stamp: Option<FileStamp>,
) -> Result<QueueFileContent, ParseError> {
    fn filed<T>(doc: T, place: &CompactPath, stamp: Option<FileStamp>) -> Arc<StoredDocument<T>> {
        Arc::new(StoredDocument {
            location: place.clone(),
            modified_at: stamp.map(|stamp| stamp.modified).unwrap_or_default(),
            doc,
        })
    }
    Ok(match slot {
        QueuePathKind::Request { stem, .. } => {
            // An input is only read, so a folder may have a comment after it as a file may.
            let on_disk = |name: &str| {
                if workspace.resolve(name).into_inside_path().is_some() {
                    DiskEntryKind::File
                } else {
                    DiskEntryKind::Missing
                }
            };
            QueueFileContent::Request(filed(
                Request::parse_with_probe(text, stem, &on_disk)?,
                place,
                stamp,
            ))
        }
        QueuePathKind::Response { .. } => {
            QueueFileContent::Response(filed(responses::parse_response_cached(text)?, place, stamp))
        }
        QueuePathKind::State { .. } => {
            QueueFileContent::State(filed(StateFile::parse(text)?, place, stamp))
        }
        QueuePathKind::Goal { stem, .. } => {
            QueueFileContent::Goal((place.clone(), GoalFile::parse(text, stem)?).into())
        }
        QueuePathKind::DecisionRecord { number, .. } => QueueFileContent::DecisionRecord(
            (
                place.clone(),
                records::parse_decision_record(config, *number, text)?.into(),
            )
                .into(),
        ),
        QueuePathKind::MisnamedRequest { .. } => return Err(misnamed(&place.path())),
    })
}

fn misnamed(path: &Path) -> ParseError {
    if path
        .extension()
        .is_some_and(|ending| ending.eq_ignore_ascii_case("json"))
    {
        say!("problem.json_request").into()
    } else {
        say!("problem.misnamed").into()
    }
}

impl QueueFile {
    pub fn location(&self) -> &CompactPath {
        match &self.content {
            QueueFileContent::Request(filed) => &filed.location,
            QueueFileContent::Response(filed) => &filed.location,
            QueueFileContent::State(filed) => &filed.location,
            QueueFileContent::Goal(placed) => &placed.0,
            QueueFileContent::DecisionRecord(placed) => &placed.0,
            QueueFileContent::Invalid(placed) => &placed.0,
        }
    }

    /// The request that the file's name gives.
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

    /// The request that the file's text gives.
    pub fn id_from_content(&self) -> Option<&RequestId> {
        match &self.content {
            QueueFileContent::Request(filed) => Some(&filed.doc.id),
            QueueFileContent::Response(filed) => filed.doc.request_id.as_ref(),
            QueueFileContent::State(filed) => filed.doc.request_id.as_ref(),
            QueueFileContent::Goal(_)
            | QueueFileContent::DecisionRecord(_)
            | QueueFileContent::Invalid(_) => None,
        }
    }

    pub fn request(&self) -> Option<&Arc<StoredDocument<Request>>> {
        match &self.content {
            QueueFileContent::Request(filed) => Some(filed),
            _ => None,
        }
    }

    pub fn goal(&self) -> Option<&GoalFile> {
        if let QueueFileContent::Goal(goal) = &self.content {
            Some(&goal.1)
        } else {
            None
        }
    }

    pub fn record(&self) -> Option<&Arc<HoldRecord>> {
        if let QueueFileContent::DecisionRecord(record) = &self.content {
            Some(&record.1)
        } else {
            None
        }
    }

    pub fn parse_error(&self) -> Option<&ParseError> {
        if let QueueFileContent::Invalid(flaw) = &self.content {
            Some(&flaw.1)
        } else {
            None
        }
    }

    /// Every attempt that this file can have a bearing on.
    pub fn affected_attempts(&self) -> Vec<RequestId> {
        if let QueuePathKind::DecisionRecord { hold, .. } = &self.kind {
            return hold.possible_request_ids().collect();
        }
        let replaced = self
            .request()
            .and_then(|filed| filed.doc.supersedes.as_ref());
        let mut ids: Vec<_> = [self.id_from_path(), self.id_from_content(), replaced]
            .into_iter()
            .flatten()
            .cloned()
            .collect();
        ids.sort();
        ids.dedup();
        ids
    }
}
