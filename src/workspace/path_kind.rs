//! Tells from a path alone which of the queue's files it is. This is the reverse of `layout.rs`.

use std::path::Path;

use super::Workspace;
use super::layout::{
    ATTEMPTS_DIR, DECISIONS_DIR, DONE_DIR, EDIT_REQUEST_FILE, EDIT_RESPONSE_FILE, EDITS_DIR,
    GOALS_DIR, INBOX_DIR, OUTBOX_DIR, REQUEST_SUFFIX, RESPONSE_SUFFIX, STATE_FILE,
    is_reserved_lane,
};
use crate::base::id::{GoalId, HoldId, LaneName, RequestId};

/// What a file of the queue is, going by its path. A `stem` is the id in the path, which the
/// file's text may contradict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum QueuePathKind {
    Request {
        /// None for an operator's edit, whose lane is in its header.
        lane: Option<LaneName>,
        folder: RequestFolder,
        stem: RequestId,
    },
    Response {
        lane: Option<LaneName>,
        stem: RequestId,
    },
    State {
        stem: RequestId,
    },
    Goal {
        lane: LaneName,
        stem: GoalId,
    },
    DecisionRecord {
        hold: HoldId,
        number: u32,
    },
    /// A document in an inbox, under a name that no dispatcher takes.
    MisnamedRequest {
        lane: LaneName,
    },
}

/// Where a request's file lies. Of two copies of a request, the one that sorts first counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RequestFolder {
    Edit,
    Done,
    Inbox,
}

impl QueuePathKind {
    /// Returns the id of the request, goal or hold that the path holds, or "" if it holds none.
    pub fn id_in_path(&self) -> &str {
        match self {
            Self::Request { stem, .. } | Self::Response { stem, .. } | Self::State { stem } => stem,
            Self::Goal { stem, .. } => stem,
            Self::DecisionRecord { hold, .. } => hold,
            Self::MisnamedRequest { .. } => "",
        }
    }

    /// Returns the folder, if this is a request.
    pub fn request_folder(&self) -> Option<RequestFolder> {
        match self {
            Self::Request { folder, .. } => Some(*folder),
            _ => None,
        }
    }
}

impl Workspace {
    /// Returns None for a path that is not one of the queue's documents.
    pub fn classify_path(&self, path: &Path) -> Option<QueuePathKind> {
        let in_queue = path.strip_prefix(self.queue_dir()).ok()?;
        let parts: Vec<&str> = in_queue
            .iter()
            .map(|part| part.to_str())
            .collect::<Option<_>>()?;

        match parts.as_slice() {
            [ATTEMPTS_DIR | EDITS_DIR, stem, STATE_FILE] => Some(QueuePathKind::State {
                stem: RequestId::new(stem).ok()?,
            }),
            [EDITS_DIR, stem, EDIT_REQUEST_FILE] => Some(QueuePathKind::Request {
                lane: None,
                folder: RequestFolder::Edit,
                stem: RequestId::new(stem).ok()?,
            }),
            [EDITS_DIR, stem, EDIT_RESPONSE_FILE] => Some(QueuePathKind::Response {
                lane: None,
                stem: RequestId::new(stem).ok()?,
            }),
            [DECISIONS_DIR, name] => {
                let (hold, number) = name.strip_suffix(".json")?.rsplit_once('.')?;
                Some(QueuePathKind::DecisionRecord {
                    hold: HoldId::new(hold).ok()?,
                    number: number.parse().ok()?,
                })
            }
            in_lane if self.is_single_lane => classify_in_lane(LaneName::main(), in_lane),
            [lane, in_lane @ ..] => {
                let lane = LaneName::new(lane).ok()?;
                if is_reserved_lane(&lane) {
                    return None;
                }
                classify_in_lane(lane, in_lane)
            }
            [] => None,
        }
    }
}

/// `parts` is the path within the lane's folder.
fn classify_in_lane(lane: LaneName, parts: &[&str]) -> Option<QueuePathKind> {
    match *parts {
        [INBOX_DIR, name] => match id_before(name, REQUEST_SUFFIX) {
            Some(stem) => Some(QueuePathKind::Request {
                lane: Some(lane),
                folder: RequestFolder::Inbox,
                stem,
            }),
            None if looks_like_request(name) => Some(QueuePathKind::MisnamedRequest { lane }),
            None => None,
        },
        [DONE_DIR, name] | [INBOX_DIR, DONE_DIR, name] => Some(QueuePathKind::Request {
            lane: Some(lane),
            folder: RequestFolder::Done,
            stem: id_before(name, REQUEST_SUFFIX)?,
        }),
        [OUTBOX_DIR, name] => Some(QueuePathKind::Response {
            lane: Some(lane),
            stem: id_before(name, RESPONSE_SUFFIX)?,
        }),
        [GOALS_DIR, name] => Some(QueuePathKind::Goal {
            lane,
            stem: GoalId::new(strip_suffix_ignoring_case(name, ".json")?).ok()?,
        }),
        _ => None,
    }
}

/// Whether a file's name ends as a request's does.
pub fn is_request_name(name: &str) -> bool {
    strip_suffix_ignoring_case(name, REQUEST_SUFFIX).is_some()
}

/// Whether a file of this name in an inbox was probably meant to be run. Notes, attachments and
/// files that are still being written were not.
fn looks_like_request(name: &str) -> bool {
    let name = name.to_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    if name.starts_with('.') || stem == "readme" {
        return false;
    }
    let is_document =
        ["md", "markdown", "json", "jsonl", "yaml", "yml", "toml"].contains(&extension);
    let is_text = ["txt", "text", ""].contains(&extension);
    is_document || (is_text && stem.trim_end_matches(".md").ends_with("request"))
}

/// Returns `brief.r1` for the name `brief.r1-request.md` and the suffix `-request.md`.
fn id_before(name: &str, suffix: &str) -> Option<RequestId> {
    RequestId::new(strip_suffix_ignoring_case(name, suffix)?).ok()
}

fn strip_suffix_ignoring_case<'a>(name: &'a str, suffix: &str) -> Option<&'a str> {
    let stem_length = name.len().checked_sub(suffix.len())?;
    let (stem, end) = name.split_at_checked(stem_length)?;
    if end.eq_ignore_ascii_case(suffix) {
        Some(stem)
    } else {
        None
    }
}
