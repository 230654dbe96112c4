//! Which file lies where. Every path here is relative to the workspace.

use std::fs;
use std::path::{Path, PathBuf};

use super::Workspace;
use crate::model::attempt::Tray;
use crate::model::id::{GoalId, HoldId, LaneName, RequestId};

pub const SETTINGS: &str = "sophie.toml";
pub const REGISTRIES: [&str; 3] = ["registry.json", "registry.yaml", "registry.yml"];
pub const QUEUE: &str = "orchestration";
pub const INBOX: &str = "inbox";
pub const OUTBOX: &str = "outbox";
pub const CRON: &str = "cron";
pub const EVALS: &str = "evals";
pub const JOURNAL: &str = "agent-journal.md";
pub const FACTS: &str = "state.json";
pub const JOBS: &str = "workspace/jobs";
/// Locks, and nothing that matters once no Sophie runs.
pub const SCRATCH: &str = ".sophie";
/// Where a `sophie worker` has the attempts that it runs.
pub const TAKEN: &str = ".sophie/taken";
pub const STATE: &str = "state.json";
/// The artifact that holds what an attempt has changed in a project.
pub const CHANGES: &str = "changes.diff";
pub const EDIT_REQUEST: &str = "request.md";
pub const EDIT_RESPONSE: &str = "response.md";
pub const EDIT_FILES: [&str; 3] = [EDIT_REQUEST, EDIT_RESPONSE, STATE];

const DONE: &str = "done";
const GOALS: &str = "goals";
const TASKS: &str = "tasks";
const DECISIONS: &str = "decisions";
const EDITS: &str = "edits";
const REQUEST: &str = "-request.md";
const RESPONSE: &str = "-response.md";

/// What a file is, going by its path alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Slot {
    /// The lane of an edit is in its header.
    Request {
        lane: Option<LaneName>,
        tray: Tray,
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
    Record {
        hold: HoldId,
        number: u32,
    },
    /// Markdown in an inbox, under a name that no dispatcher takes.
    Stray {
        lane: LaneName,
    },
}

impl Slot {
    /// The id in its path.
    pub fn name(&self) -> &str {
        match self {
            Self::Request { stem, .. } | Self::Response { stem, .. } | Self::State { stem } => stem,
            Self::Goal { stem, .. } => stem,
            Self::Record { hold, .. } => hold,
            Self::Stray { .. } => "",
        }
    }
}

fn stem<'a>(name: &'a str, suffix: &str) -> Option<&'a str> {
    let (stem, end) = name.split_at_checked(name.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(stem)
}

impl Workspace {
    pub fn queue(&self) -> &'static Path {
        Path::new(if self.flat { "" } else { QUEUE })
    }

    pub fn lane_dir(&self, lane: &LaneName) -> PathBuf {
        if self.flat { PathBuf::new() } else { self.queue().join(&**lane) }
    }

    pub fn lanes(&self) -> Vec<LaneName> {
        if self.flat {
            return vec![LaneName::main()];
        }
        let folders =
            fs::read_dir(self.abs(QUEUE)).into_iter().flatten().flatten().filter(|entry| entry.path().is_dir());
        let named = folders.filter_map(|entry| LaneName::new(entry.file_name().to_str()?).ok());
        let mut lanes: Vec<_> = named.filter(|lane| !is_reserved(lane)).collect();
        lanes.sort();
        lanes
    }

    /// The folders of a lane that hold its documents.
    pub fn trays(&self, lane: &LaneName) -> [PathBuf; 5] {
        [INBOX, OUTBOX, DONE, GOALS, "inbox/done"].map(|tray| self.lane_dir(lane).join(tray))
    }

    pub fn inbox(&self, lane: &LaneName, id: &RequestId) -> PathBuf {
        self.lane_dir(lane).join(INBOX).join(format!("{id}{REQUEST}"))
    }

    pub fn done_dir(&self, lane: &LaneName) -> PathBuf {
        self.lane_dir(lane).join(DONE)
    }

    /// Every place where a lane may keep a request, in the order in which it moves through them.
    pub fn request_places(&self, lane: &LaneName, id: &RequestId) -> [PathBuf; 3] {
        [INBOX, DONE, "inbox/done"].map(|tray| self.lane_dir(lane).join(tray).join(format!("{id}{REQUEST}")))
    }

    /// Where the file at `path` goes once it is settled, if it is a request in an inbox.
    pub fn settled_places(&self, path: &Path) -> Vec<PathBuf> {
        match (self.slot(path), path.file_name()) {
            (Some(Slot::Request { lane: Some(lane), tray: Tray::Inbox, .. }), Some(name)) => {
                [DONE, "inbox/done"].map(|tray| self.lane_dir(&lane).join(tray).join(name)).into()
            }
            _ => Vec::new(),
        }
    }

    /// `path`, or where it has gone if it is a request that was settled since it was found.
    pub fn whereabouts(&self, path: &Path) -> PathBuf {
        let there = |path: &Path| self.abs(path).exists();
        let moved = || self.settled_places(path).into_iter().find(|place| there(place));
        if there(path) { None } else { moved() }.unwrap_or_else(|| path.to_owned())
    }

    pub fn outbox(&self, lane: &LaneName, id: &RequestId) -> PathBuf {
        self.lane_dir(lane).join(OUTBOX).join(format!("{id}{RESPONSE}"))
    }

    pub fn goal_file(&self, lane: &LaneName, goal: &GoalId) -> PathBuf {
        self.lane_dir(lane).join(GOALS).join(format!("{goal}.json"))
    }

    pub fn attempts_dir(&self) -> PathBuf {
        self.queue().join(TASKS)
    }

    pub fn attempt_dir(&self, id: &RequestId) -> PathBuf {
        self.attempts_dir().join(&**id)
    }

    pub fn state_file(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join(STATE)
    }

    pub fn artifacts(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join("artifacts")
    }

    pub fn gate_record(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join("gate.json")
    }

    /// Where a worker may write its response. It reaches the outbox only when whole.
    pub fn draft_response(&self, id: &RequestId) -> PathBuf {
        self.work_dir(id).join("response.md")
    }

    pub fn work_dir(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join("work")
    }

    /// All that the agent was told, where that is not just the request and its context pack.
    pub fn prompt(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join("prompt.md")
    }

    pub fn cancel_flag(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join("cancel")
    }

    pub fn pause_flag(&self) -> PathBuf {
        self.queue().join("paused")
    }

    pub fn is_paused(&self) -> bool {
        self.abs(self.pause_flag()).exists()
    }

    pub fn decisions_dir(&self) -> PathBuf {
        self.queue().join(DECISIONS)
    }

    pub fn record(&self, hold: &HoldId, number: u32) -> PathBuf {
        self.decisions_dir().join(format!("{hold}.{number}.json"))
    }

    pub fn identity_file(&self) -> PathBuf {
        self.queue().join("workspace.json")
    }

    pub fn audit_trail(&self) -> PathBuf {
        self.queue().join("audit.jsonl")
    }

    pub fn audit_head(&self) -> PathBuf {
        self.queue().join("audit.head")
    }

    /// What Sophie acts on, and others' work.
    pub fn guarded(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> = [QUEUE, SCRATCH, JOBS, CRON, EVALS, "prompts", ".git"].map(PathBuf::from).into();
        paths.extend([self.attempts_dir(), self.decisions_dir(), self.edits_dir()]);
        paths.extend([self.identity_file(), self.audit_trail(), self.audit_head()]);
        paths.into_iter().chain(self.trays(&LaneName::main())).collect()
    }

    pub fn edits_dir(&self) -> PathBuf {
        self.queue().join(EDITS)
    }

    pub fn job_dir(&self, name: &str) -> PathBuf {
        Path::new(JOBS).join(name)
    }

    pub fn slot(&self, path: &Path) -> Option<Slot> {
        let parts: Option<Vec<&str>> = path.strip_prefix(self.queue()).ok()?.iter().map(|part| part.to_str()).collect();
        let id = |stem: &str| RequestId::new(stem).ok();
        match parts?.as_slice() {
            [TASKS | EDITS, stem, STATE] => Some(Slot::State { stem: id(stem)? }),
            [EDITS, stem, EDIT_REQUEST] => Some(Slot::Request { lane: None, tray: Tray::Edit, stem: id(stem)? }),
            [EDITS, stem, EDIT_RESPONSE] => Some(Slot::Response { lane: None, stem: id(stem)? }),
            [DECISIONS, name] => {
                let (hold, number) = name.strip_suffix(".json")?.rsplit_once('.')?;
                Some(Slot::Record { hold: HoldId::new(hold).ok()?, number: number.parse().ok()? })
            }
            rest if self.flat => lane_slot(LaneName::main(), rest),
            [lane, rest @ ..] => lane_slot(LaneName::new(lane).ok().filter(|lane| !is_reserved(lane))?, rest),
            [] => None,
        }
    }
}

pub fn is_request_name(name: &str) -> bool {
    stem(name, REQUEST).is_some()
}

pub fn is_reserved(lane: &LaneName) -> bool {
    [TASKS, DECISIONS, EDITS].contains(&&**lane)
}

/// Whether a file of this name in an inbox was probably meant to be run. Notes, attachments and files that are
/// still being written were not.
fn looks_like_request(name: &str) -> bool {
    let name = name.to_lowercase();
    let (stem, ending) = name.rsplit_once('.').unwrap_or((&name, ""));
    if name.starts_with('.') || stem == "readme" {
        return false;
    }
    let is_document = ["md", "markdown", "json", "jsonl", "yaml", "yml", "toml"].contains(&ending);
    let is_text = ["txt", "text", ""].contains(&ending);
    is_document || (is_text && stem.trim_end_matches(".md").ends_with("request"))
}

fn lane_slot(lane: LaneName, parts: &[&str]) -> Option<Slot> {
    let id = |name, suffix| RequestId::new(stem(name, suffix)?).ok();
    match *parts {
        [INBOX, name] => match id(name, REQUEST) {
            Some(stem) => Some(Slot::Request { lane: Some(lane), tray: Tray::Inbox, stem }),
            None if looks_like_request(name) => Some(Slot::Stray { lane }),
            None => None,
        },
        [DONE, name] | [INBOX, DONE, name] => {
            Some(Slot::Request { lane: Some(lane), tray: Tray::Done, stem: id(name, REQUEST)? })
        }
        [OUTBOX, name] => Some(Slot::Response { lane: Some(lane), stem: id(name, RESPONSE)? }),
        [GOALS, name] => Some(Slot::Goal { lane, stem: GoalId::new(stem(name, ".json")?).ok()? }),
        _ => None,
    }
}
