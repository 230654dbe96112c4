//! Which file lies where. Every path here is relative to the workspace.

use std::fs;
use std::path::{Path, PathBuf};

use super::Workspace;
use crate::base::id::{GoalId, HoldId, LaneName, RequestId};

pub const SETTINGS_FILE: &str = "sophie.toml";
pub const REGISTRY_FILES: [&str; 3] = ["registry.json", "registry.yaml", "registry.yml"];
pub const QUEUE_DIR: &str = "orchestration";
pub const INBOX_DIR: &str = "inbox";
pub const OUTBOX_DIR: &str = "outbox";
pub const CRON_DIR: &str = "cron";
pub const EVALS_DIR: &str = "evals";
pub const JOURNAL_FILE: &str = "agent-journal.md";
pub const FACTS_FILE: &str = "state.json";
pub const JOBS_DIR: &str = "workspace/jobs";
/// Locks, and nothing that matters once no Sophie runs.
pub const SCRATCH_DIR: &str = ".sophie";
/// Where a `sophie worker` has the attempts that it runs.
pub const WORKER_ATTEMPTS_DIR: &str = ".sophie/taken";
pub const STATE_FILE: &str = "state.json";
/// The artifact that holds what an attempt has changed in a project.
pub const CHANGES_DIFF_FILE: &str = "changes.diff";
pub const EDIT_REQUEST_FILE: &str = "request.md";
pub const EDIT_RESPONSE_FILE: &str = "response.md";
pub const EDIT_FILES: [&str; 3] = [EDIT_REQUEST_FILE, EDIT_RESPONSE_FILE, STATE_FILE];

const DONE: &str = "done";
const GOALS: &str = "goals";
const TASKS: &str = "tasks";
const DECISIONS: &str = "decisions";
const EDITS: &str = "edits";
const REQUEST: &str = "-request.md";
const RESPONSE: &str = "-response.md";

/// What a file is, going by its path alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum QueuePathKind {
    /// The lane of an edit is in its header.
    Request {
        lane: Option<LaneName>,
        tray: RequestFolder,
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
    /// Markdown in an inbox, under a name that no dispatcher takes.
    MisnamedRequest {
        lane: LaneName,
    },
}

impl QueuePathKind {
    /// The id in its path.
    pub fn id_in_path(&self) -> &str {
        match self {
            Self::Request { stem, .. } | Self::Response { stem, .. } | Self::State { stem } => stem,
            Self::Goal { stem, .. } => stem,
            Self::DecisionRecord { hold, .. } => hold,
            Self::MisnamedRequest { .. } => "",
        }
    }
}

fn stem<'a>(name: &'a str, suffix: &str) -> Option<&'a str> {
    let (stem, end) = name.split_at_checked(name.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(stem)
}

impl Workspace {
    pub fn queue_dir(&self) -> &'static Path {
        Path::new(if self.is_single_lane { "" } else { QUEUE_DIR })
    }

    pub fn lane_dir(&self, lane: &LaneName) -> PathBuf {
        if self.is_single_lane {
            PathBuf::new()
        } else {
            self.queue_dir().join(&**lane)
        }
    }

    pub fn lanes(&self) -> Vec<LaneName> {
        if self.is_single_lane {
            return vec![LaneName::main()];
        }
        let folders = fs::read_dir(self.abs(QUEUE_DIR))
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.path().is_dir());
        let named = folders.filter_map(|entry| LaneName::new(entry.file_name().to_str()?).ok());
        let mut lanes: Vec<_> = named.filter(|lane| !is_reserved_lane(lane)).collect();
        lanes.sort();
        lanes
    }

    /// The folders of a lane that hold its documents.
    pub fn lane_subdirs(&self, lane: &LaneName) -> [PathBuf; 5] {
        [INBOX_DIR, OUTBOX_DIR, DONE, GOALS, "inbox/done"]
            .map(|tray| self.lane_dir(lane).join(tray))
    }

    pub fn inbox_file(&self, lane: &LaneName, id: &RequestId) -> PathBuf {
        self.lane_dir(lane)
            .join(INBOX_DIR)
            .join(format!("{id}{REQUEST}"))
    }

    pub fn done_dir(&self, lane: &LaneName) -> PathBuf {
        self.lane_dir(lane).join(DONE)
    }

    /// Every place where a lane may keep a request, in the order in which it moves through them.
    pub fn possible_request_paths(&self, lane: &LaneName, id: &RequestId) -> [PathBuf; 3] {
        [INBOX_DIR, DONE, "inbox/done"].map(|tray| {
            self.lane_dir(lane)
                .join(tray)
                .join(format!("{id}{REQUEST}"))
        })
    }

    /// Where the file at `path` goes once it is settled, if it is a request in an inbox.
    pub fn possible_done_paths(&self, path: &Path) -> Vec<PathBuf> {
        match (self.classify_path(path), path.file_name()) {
            (
                Some(QueuePathKind::Request {
                    lane: Some(lane),
                    tray: RequestFolder::Inbox,
                    ..
                }),
                Some(name),
            ) => [DONE, "inbox/done"]
                .map(|tray| self.lane_dir(&lane).join(tray).join(name))
                .into(),
            _ => Vec::new(),
        }
    }

    /// `path`, or where it has gone if it is a request that was settled since it was found.
    pub fn current_path(&self, path: &Path) -> PathBuf {
        let there = |path: &Path| self.abs(path).exists();
        let moved = || {
            self.possible_done_paths(path)
                .into_iter()
                .find(|place| there(place))
        };
        if there(path) { None } else { moved() }.unwrap_or_else(|| path.to_owned())
    }

    pub fn outbox_file(&self, lane: &LaneName, id: &RequestId) -> PathBuf {
        self.lane_dir(lane)
            .join(OUTBOX_DIR)
            .join(format!("{id}{RESPONSE}"))
    }

    pub fn goal_file(&self, lane: &LaneName, goal: &GoalId) -> PathBuf {
        self.lane_dir(lane).join(GOALS).join(format!("{goal}.json"))
    }

    pub fn attempts_dir(&self) -> PathBuf {
        self.queue_dir().join(TASKS)
    }

    pub fn attempt_dir(&self, id: &RequestId) -> PathBuf {
        self.attempts_dir().join(&**id)
    }

    pub fn state_file(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join(STATE_FILE)
    }

    pub fn artifacts_dir(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join("artifacts")
    }

    pub fn gate_record_file(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join("gate.json")
    }

    /// Where a worker may write its response. It reaches the outbox only when whole.
    pub fn draft_response_file(&self, id: &RequestId) -> PathBuf {
        self.work_dir(id).join("response.md")
    }

    pub fn work_dir(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join("work")
    }

    /// All that the agent was told, where that is not just the request and its context pack.
    pub fn prompt_file(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join("prompt.md")
    }

    pub fn cancel_flag_file(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join("cancel")
    }

    pub fn pause_flag_file(&self) -> PathBuf {
        self.queue_dir().join("paused")
    }

    pub fn is_paused(&self) -> bool {
        self.abs(self.pause_flag_file()).exists()
    }

    pub fn decisions_dir(&self) -> PathBuf {
        self.queue_dir().join(DECISIONS)
    }

    pub fn decision_record_file(&self, hold: &HoldId, number: u32) -> PathBuf {
        self.decisions_dir().join(format!("{hold}.{number}.json"))
    }

    pub fn identity_file(&self) -> PathBuf {
        self.queue_dir().join("workspace.json")
    }

    pub fn audit_trail_file(&self) -> PathBuf {
        self.queue_dir().join("audit.jsonl")
    }

    pub fn audit_head_file(&self) -> PathBuf {
        self.queue_dir().join("audit.head")
    }

    /// What Sophie acts on, and others' work.
    pub fn protected_paths(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> = [
            QUEUE_DIR,
            SCRATCH_DIR,
            JOBS_DIR,
            CRON_DIR,
            EVALS_DIR,
            "prompts",
            ".git",
        ]
        .map(PathBuf::from)
        .into();
        paths.extend([self.attempts_dir(), self.decisions_dir(), self.edits_dir()]);
        paths.extend([
            self.identity_file(),
            self.audit_trail_file(),
            self.audit_head_file(),
        ]);
        paths
            .into_iter()
            .chain(self.lane_subdirs(&LaneName::main()))
            .collect()
    }

    pub fn edits_dir(&self) -> PathBuf {
        self.queue_dir().join(EDITS)
    }

    pub fn job_dir(&self, name: &str) -> PathBuf {
        Path::new(JOBS_DIR).join(name)
    }

    pub fn classify_path(&self, path: &Path) -> Option<QueuePathKind> {
        let parts: Option<Vec<&str>> = path
            .strip_prefix(self.queue_dir())
            .ok()?
            .iter()
            .map(|part| part.to_str())
            .collect();
        let id = |stem: &str| RequestId::new(stem).ok();
        match parts?.as_slice() {
            [TASKS | EDITS, stem, STATE_FILE] => Some(QueuePathKind::State { stem: id(stem)? }),
            [EDITS, stem, EDIT_REQUEST_FILE] => Some(QueuePathKind::Request {
                lane: None,
                tray: RequestFolder::Edit,
                stem: id(stem)?,
            }),
            [EDITS, stem, EDIT_RESPONSE_FILE] => Some(QueuePathKind::Response {
                lane: None,
                stem: id(stem)?,
            }),
            [DECISIONS, name] => {
                let (hold, number) = name.strip_suffix(".json")?.rsplit_once('.')?;
                Some(QueuePathKind::DecisionRecord {
                    hold: HoldId::new(hold).ok()?,
                    number: number.parse().ok()?,
                })
            }
            rest if self.is_single_lane => lane_slot(LaneName::main(), rest),
            [lane, rest @ ..] => lane_slot(
                LaneName::new(lane)
                    .ok()
                    .filter(|lane| !is_reserved_lane(lane))?,
                rest,
            ),
            [] => None,
        }
    }
}

pub fn is_request_name(name: &str) -> bool {
    stem(name, REQUEST).is_some()
}

pub fn is_reserved_lane(lane: &LaneName) -> bool {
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

fn lane_slot(lane: LaneName, parts: &[&str]) -> Option<QueuePathKind> {
    let id = |name, suffix| RequestId::new(stem(name, suffix)?).ok();
    match *parts {
        [INBOX_DIR, name] => match id(name, REQUEST) {
            Some(stem) => Some(QueuePathKind::Request {
                lane: Some(lane),
                tray: RequestFolder::Inbox,
                stem,
            }),
            None if looks_like_request(name) => Some(QueuePathKind::MisnamedRequest { lane }),
            None => None,
        },
        [DONE, name] | [INBOX_DIR, DONE, name] => Some(QueuePathKind::Request {
            lane: Some(lane),
            tray: RequestFolder::Done,
            stem: id(name, REQUEST)?,
        }),
        [OUTBOX_DIR, name] => Some(QueuePathKind::Response {
            lane: Some(lane),
            stem: id(name, RESPONSE)?,
        }),
        [GOALS, name] => Some(QueuePathKind::Goal {
            lane,
            stem: GoalId::new(stem(name, ".json")?).ok()?,
        }),
        _ => None,
    }
}

/// Where a request's file lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RequestFolder {
    Edit,
    Done,
    Inbox,
}
