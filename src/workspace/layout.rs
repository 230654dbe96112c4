//! The path of each of the workspace's files and folders. Every path here is relative to the
//! workspace.
//!
//! ```text
//! orchestration/                 the queue
//!   <lane>/inbox/                <id>-request.md, until the attempt has ended
//!   <lane>/done/                 <id>-request.md, afterwards
//!   <lane>/outbox/               <id>-response.md
//!   <lane>/goals/                <goal>.json
//!   tasks/<id>/                  an attempt's state.json, log and artifacts
//!   edits/<id>/                  an operator's edit: request.md, response.md and state.json
//!   decisions/                   <hold>.<number>.json
//! workspace/jobs/<task>/         a task's job folder
//! workspace/worktrees/<task>/    a task's checkout of a project
//! ```
//!
//! In a single-lane workspace, the root is both the queue's folder and the lane's.

use std::path::{Path, PathBuf};

use super::Workspace;
use crate::base::id::{GoalId, HoldId, LaneName, RequestId, TaskId};

pub use super::path_kind::{QueuePathKind, RequestFolder, is_request_name};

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
pub const WORKTREES_DIR: &str = "workspace/worktrees";
/// Holds locks, and nothing that matters once no Sophie runs.
pub const SCRATCH_DIR: &str = ".sophie";
/// Holds the attempts that a `sophie worker` runs.
pub const WORKER_ATTEMPTS_DIR: &str = ".sophie/taken";
pub const STATE_FILE: &str = "state.json";
/// The artifact that holds what an attempt has changed in a project.
pub const CHANGES_DIFF_FILE: &str = "changes.diff";
pub const EDIT_REQUEST_FILE: &str = "request.md";
pub const EDIT_RESPONSE_FILE: &str = "response.md";
pub const EDIT_FILES: [&str; 3] = [EDIT_REQUEST_FILE, EDIT_RESPONSE_FILE, STATE_FILE];

pub(super) const DONE_DIR: &str = "done";
/// Some other dispatchers move finished requests here, and not to [`DONE_DIR`].
const INBOX_DONE_DIR: &str = "inbox/done";
pub(super) const GOALS_DIR: &str = "goals";
/// Despite its name on disk, this has a folder for each attempt and not for each task.
pub(super) const ATTEMPTS_DIR: &str = "tasks";
pub(super) const DECISIONS_DIR: &str = "decisions";
pub(super) const EDITS_DIR: &str = "edits";
pub(super) const REQUEST_SUFFIX: &str = "-request.md";
pub(super) const RESPONSE_SUFFIX: &str = "-response.md";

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

    /// Lists the lanes that exist on disk, in order of their names.
    pub fn lanes(&self) -> Vec<LaneName> {
        if self.is_single_lane {
            return vec![LaneName::main()];
        }
        let mut lanes = Vec::new();
        for name in self.names_in_dir(self.queue_dir()) {
            if self.abs(QUEUE_DIR).join(&name).is_dir()
                && let Some(name) = name.to_str()
                && let Ok(lane) = LaneName::new(name)
                && !is_reserved_lane(&lane)
            {
                lanes.push(lane);
            }
        }
        lanes.sort();
        lanes
    }

    /// Returns the folders of a lane that hold its documents. Callers rely on the order.
    pub fn lane_subdirs(&self, lane: &LaneName) -> [PathBuf; 5] {
        [INBOX_DIR, OUTBOX_DIR, DONE_DIR, GOALS_DIR, INBOX_DONE_DIR]
            .map(|folder| self.lane_dir(lane).join(folder))
    }

    /// Returns the id in the name of each request that lies in a lane's inbox.
    pub fn ids_in_inboxes(&self) -> Vec<RequestId> {
        let mut ids = Vec::new();
        for lane in self.lanes() {
            let inbox = self.lane_dir(&lane).join(INBOX_DIR);
            for name in self.names_in_dir(&inbox) {
                if let Some(QueuePathKind::Request { stem, .. }) =
                    self.classify_path(&inbox.join(name))
                {
                    ids.push(stem);
                }
            }
        }
        ids
    }

    pub fn inbox_file(&self, lane: &LaneName, id: &RequestId) -> PathBuf {
        self.request_file_in(lane, INBOX_DIR, id)
    }

    /// Returns the path that Sophie gives a request once its attempt has ended.
    pub fn done_file(&self, lane: &LaneName, id: &RequestId) -> PathBuf {
        self.request_file_in(lane, DONE_DIR, id)
    }

    fn request_file_in(&self, lane: &LaneName, folder: &str, id: &RequestId) -> PathBuf {
        self.lane_dir(lane)
            .join(folder)
            .join(format!("{id}{REQUEST_SUFFIX}"))
    }

    pub fn done_dir(&self, lane: &LaneName) -> PathBuf {
        self.lane_dir(lane).join(DONE_DIR)
    }

    /// Returns every path where a lane may keep a request, in the order in which it moves.
    pub fn possible_request_paths(&self, lane: &LaneName, id: &RequestId) -> [PathBuf; 3] {
        [INBOX_DIR, DONE_DIR, INBOX_DONE_DIR].map(|folder| self.request_file_in(lane, folder, id))
    }

    /// Whether the lane has this request, in its inbox or among the finished ones.
    pub fn has_request(&self, lane: &LaneName, id: &RequestId) -> bool {
        let paths = self.possible_request_paths(lane, id);
        paths.iter().any(|path| self.abs(path).exists())
    }

    /// Returns the paths that a request in an inbox may move to when its attempt ends. Any other
    /// file has none.
    pub fn possible_done_paths(&self, path: &Path) -> Vec<PathBuf> {
        let Some(QueuePathKind::Request {
            lane: Some(lane),
            folder: RequestFolder::Inbox,
            ..
        }) = self.classify_path(path)
        else {
            return Vec::new();
        };
        let Some(name) = path.file_name() else {
            return Vec::new();
        };
        let lane_dir = self.lane_dir(&lane);
        vec![
            lane_dir.join(DONE_DIR).join(name),
            lane_dir.join(INBOX_DONE_DIR).join(name),
        ]
    }

    /// Returns `path`, or the new path of a request that has left the inbox since it was found.
    pub fn current_path(&self, path: &Path) -> PathBuf {
        if self.abs(path).exists() {
            return path.to_owned();
        }
        self.possible_done_paths(path)
            .into_iter()
            .find(|done_path| self.abs(done_path).exists())
            .unwrap_or_else(|| path.to_owned())
    }

    pub fn outbox_file(&self, lane: &LaneName, id: &RequestId) -> PathBuf {
        self.lane_dir(lane)
            .join(OUTBOX_DIR)
            .join(format!("{id}{RESPONSE_SUFFIX}"))
    }

    pub fn goal_file(&self, lane: &LaneName, goal: &GoalId) -> PathBuf {
        self.lane_dir(lane)
            .join(GOALS_DIR)
            .join(format!("{goal}.json"))
    }

    pub fn attempts_dir(&self) -> PathBuf {
        self.queue_dir().join(ATTEMPTS_DIR)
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

    /// A worker may write its response here. Only a whole response is then put in the outbox.
    pub fn draft_response_file(&self, id: &RequestId) -> PathBuf {
        self.work_dir(id).join("response.md")
    }

    pub fn work_dir(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join("work")
    }

    /// This file has the whole prompt, where that is more than the request and its context pack.
    pub fn prompt_file(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join("prompt.md")
    }

    /// This file has the end of what a project's check printed.
    pub fn check_output_file(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join("check.log")
    }

    /// This file has what the attempt itself changed, if its worktree had changes before it.
    pub fn revision_diff_file(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join("revision.diff")
    }

    pub fn activity_file(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join("activity.json")
    }

    pub fn landing_file(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join("landing.json")
    }

    /// Whether the path, which may be absolute, lies in a task's checkout of a project.
    pub fn is_in_worktree(&self, path: &Path) -> bool {
        self.abs(path).starts_with(self.abs(WORKTREES_DIR))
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
        self.queue_dir().join(DECISIONS_DIR)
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

    /// Returns the paths that a worker must not write: what Sophie acts on, and others' work.
    pub fn protected_paths(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> = [
            QUEUE_DIR,
            SCRATCH_DIR,
            JOBS_DIR,
            WORKTREES_DIR,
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
        paths.extend(self.lane_subdirs(&LaneName::main()));
        paths
    }

    pub fn edits_dir(&self) -> PathBuf {
        self.queue_dir().join(EDITS_DIR)
    }

    /// The snapshots of the URLs that a task was given or has cited.
    pub fn task_snapshots_dir(&self, task: &TaskId) -> PathBuf {
        self.job_dir(task).join("inputs/web")
    }

    /// The snapshots of the URLs that an attempt outside any task has cited.
    pub fn attempt_snapshots_dir(&self, id: &RequestId) -> PathBuf {
        self.attempt_dir(id).join("web")
    }

    pub fn job_dir(&self, name: &str) -> PathBuf {
        Path::new(JOBS_DIR).join(name)
    }
}

/// Whether the queue uses a folder of this name for something other than a lane.
pub fn is_reserved_lane(lane: &LaneName) -> bool {
    [ATTEMPTS_DIR, DECISIONS_DIR, EDITS_DIR].contains(&&**lane)
}
