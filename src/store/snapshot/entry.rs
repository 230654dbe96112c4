//! One file of the queue, read and parsed.

use std::fs;
use std::io::ErrorKind;
use std::num::NonZeroU64;
use std::path::Path;
use std::sync::Arc;

use super::responses;
use crate::model::decision::Record;
use crate::model::error::Flaw;
use crate::model::filed::{Filed, Place};
use crate::model::goal::Goal;
use crate::model::header::OnDisk;
use crate::model::id::RequestId;
use crate::model::phrase::say;
use crate::model::request::Request;
use crate::model::response::Response;
use crate::model::state::StateFile;
use crate::model::text::decoded;
use crate::store::config::Config;
use crate::store::layout::Slot;
use crate::store::read::{self, Stamp};
use crate::store::{Found, Workspace, records};

#[derive(Clone)]
pub struct Entry {
    pub slot: Slot,
    /// None where the file cannot even be examined, so that it is tried again.
    pub stamp: Option<NonZeroU64>,
    pub content: Content,
}

#[derive(Clone)]
pub enum Content {
    Request(Arc<Filed<Request>>),
    Response(Arc<Filed<Response>>),
    State(Arc<Filed<StateFile>>),
    Goal(Box<(Place, Goal)>),
    Record(Box<(Place, Arc<Record>)>),
    Flawed(Box<(Place, Flaw)>),
}

pub enum Look {
    Same,
    Gone,
    New(Entry),
}

/// Reads the file at `path`, unless it still has the stamp `known`.
pub fn look(workspace: &Workspace, config: &Config, path: &Path, slot: Slot, known: Option<NonZeroU64>) -> Look {
    let whole = workspace.abs(path);
    if known.is_some() && fs::metadata(&whole).ok().map(|metadata| Stamp::of(&metadata).short()) == known {
        return Look::Same;
    }
    let (stamp, bytes) = match read::plain(&whole) {
        Ok((stamp, bytes)) => (Some(stamp), Ok(Some(bytes))),
        Err(error) if error.kind() == ErrorKind::NotFound => return Look::Gone,
        Err(_) => unusual(workspace, path),
    };
    let Some(bytes) = bytes.transpose() else { return Look::Gone };
    let place = Place::new(path, slot.name());
    let content = match slot {
        // What is wrong with a stray file is its name, whatever it holds.
        Slot::Stray { .. } => Err(misnamed(path)),
        _ => bytes.and_then(|bytes| parse(workspace, config, &slot, &decoded(&bytes)?, &place, stamp)),
    };
    let content = content.unwrap_or_else(|flaw| Content::Flawed((place, flaw).into()));
    Look::New(Entry { stamp: stamp.map(Stamp::short), slot, content })
}

/// What is missing, a link, no regular file, too large, or being written.
fn unusual(workspace: &Workspace, path: &Path) -> (Option<Stamp>, Result<Option<Vec<u8>>, Flaw>) {
    let metadata = fs::symlink_metadata(workspace.abs(path));
    let linked = metadata.as_ref().is_ok_and(fs::Metadata::is_symlink);
    let metadata = if linked { fs::metadata(workspace.abs(path)).or(metadata) } else { metadata };
    let bytes = match &metadata {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        _ if linked && workspace.find(&path.to_string_lossy()) == Found::Outside => Err(say!("problem.leaves").into()),
        _ => read::bytes(&workspace.abs(path)),
    };
    (metadata.as_ref().ok().map(Stamp::of), bytes)
}

fn parse(
    workspace: &Workspace,
    config: &Config,
    slot: &Slot,
    text: &str,
    place: &Place,
    stamp: Option<Stamp>,
) -> Result<Content, Flaw> {
    fn filed<T>(doc: T, place: &Place, stamp: Option<Stamp>) -> Arc<Filed<T>> {
        Arc::new(Filed { place: place.clone(), modified: stamp.map(|stamp| stamp.modified).unwrap_or_default(), doc })
    }
    Ok(match slot {
        Slot::Request { stem, .. } => {
            // An input is only read, so a folder may have a comment after it as a file may.
            let on_disk =
                |name: &str| if workspace.find(name).inside().is_some() { OnDisk::File } else { OnDisk::Nothing };
            Content::Request(filed(Request::read_on_disk(text, stem, &on_disk)?, place, stamp))
        }
        Slot::Response { .. } => Content::Response(filed(responses::parse(text)?, place, stamp)),
        Slot::State { .. } => Content::State(filed(StateFile::read(text)?, place, stamp)),
        Slot::Goal { stem, .. } => Content::Goal((place.clone(), Goal::read(text, stem)?).into()),
        Slot::Record { number, .. } => {
            Content::Record((place.clone(), records::read(config, *number, text)?.into()).into())
        }
        Slot::Stray { .. } => return Err(misnamed(&place.path())),
    })
}

fn misnamed(path: &Path) -> Flaw {
    if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")) {
        say!("problem.json_request").into()
    } else {
        say!("problem.misnamed").into()
    }
}

impl Entry {
    pub fn place(&self) -> &Place {
        match &self.content {
            Content::Request(filed) => &filed.place,
            Content::Response(filed) => &filed.place,
            Content::State(filed) => &filed.place,
            Content::Goal(placed) => &placed.0,
            Content::Record(placed) => &placed.0,
            Content::Flawed(placed) => &placed.0,
        }
    }

    /// The request that the file's name gives.
    pub fn stem(&self) -> Option<&RequestId> {
        match &self.slot {
            Slot::Request { stem, .. } | Slot::Response { stem, .. } | Slot::State { stem } => Some(stem),
            Slot::Goal { .. } | Slot::Record { .. } | Slot::Stray { .. } => None,
        }
    }

    /// The request that the file's text gives.
    pub fn declared(&self) -> Option<&RequestId> {
        match &self.content {
            Content::Request(filed) => Some(&filed.doc.id),
            Content::Response(filed) => filed.doc.request.as_ref(),
            Content::State(filed) => filed.doc.request_id.as_ref(),
            Content::Goal(_) | Content::Record(_) | Content::Flawed(_) => None,
        }
    }

    pub fn request(&self) -> Option<&Arc<Filed<Request>>> {
        match &self.content {
            Content::Request(filed) => Some(filed),
            _ => None,
        }
    }

    pub fn goal(&self) -> Option<&Goal> {
        if let Content::Goal(goal) = &self.content { Some(&goal.1) } else { None }
    }

    pub fn record(&self) -> Option<&Arc<Record>> {
        if let Content::Record(record) = &self.content { Some(&record.1) } else { None }
    }

    pub fn flaw(&self) -> Option<&Flaw> {
        if let Content::Flawed(flaw) = &self.content { Some(&flaw.1) } else { None }
    }

    /// Every attempt that this file can have a bearing on.
    pub fn concerns(&self) -> Vec<RequestId> {
        if let Slot::Record { hold, .. } = &self.slot {
            return hold.requests().collect();
        }
        let replaced = self.request().and_then(|filed| filed.doc.supersedes.as_ref());
        let mut ids: Vec<_> = [self.stem(), self.declared(), replaced].into_iter().flatten().cloned().collect();
        ids.sort();
        ids.dedup();
        ids
    }
}
