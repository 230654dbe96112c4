//! An attempt: one request and its one run, with everything that its files say.
//!
//! The snapshot assembles an [`Attempt`] from disk. Its methods do no I/O, and are grouped by the
//! question that they answer.
//!
//! | File | Question |
//! |---|---|
//! | `mod.rs` | What do the files say: the agent, the title, the status, the times? |
//! | `kind.rs` | What is the attempt for? See [`AttemptKind`] |
//! | `run_state.rs` | How far has its run got, and what has it used? See [`Liveness`] |
//! | `decisions.rs` | What have people decided about it? |
//! | `json.rs` | How is it described to a program? |
//! | `wording.rs` | How is it described to a person? |

mod decisions;
mod json;
mod kind;
mod run_state;
mod wording;

use std::sync::Arc;

use jiff::Timestamp;
use thin_vec::ThinVec;

use super::state::StateFile;
use crate::base::id::{AgentName, GoalId, LaneName, RequestId, TaskId};
use crate::base::stored_document::StoredDocument;
use crate::base::vocabulary::{ParsedWord, Risk, Status, Verdict};
use crate::document::decision::HoldHistory;
use crate::document::plan::StepKind;
use crate::document::request::Request;
use crate::document::response::Response;
use crate::workspace::layout::RequestFolder;
use crate::workspace::runner_choice;

pub use json::AttemptJson;
pub use kind::{AttemptKind, TaskOrGoal};
pub use run_state::Liveness;

#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    pub id: RequestId,
    pub goal: GoalId,
    /// None while only a state file is known.
    pub lane: Option<LaneName>,
    pub request_folder: Option<RequestFolder>,
    pub request_file: Option<Arc<StoredDocument<Request>>>,
    pub response_file: Option<Arc<StoredDocument<Response>>>,
    pub state_file: Option<Arc<StoredDocument<StateFile>>>,
    /// The records of the hold on its finished work, where an approval releases files.
    pub result_history: HoldHistory,
    /// The records of the hold on work that has stopped, where an approval lets the work go on.
    pub stop_history: HoldHistory,
    /// A later revision of the same goal, if there is one.
    pub superseded_by: Option<RequestId>,
    pub absent_artifacts: ThinVec<AbsentArtifact>,
    pub shortened_artifacts: ThinVec<ShortenedArtifact>,
    /// Whether Sophie runs its lane, and does not only watch it.
    pub in_own_lane: bool,
    pub liveness: Liveness,
    /// Whether one of its files cannot be read, or exists twice. The attempt is not started until
    /// that is mended.
    pub has_unreadable_file: bool,
    /// Whether it would wait for a person, but its task has stopped.
    pub is_hold_closed: bool,
}

/// An artifact that the response lists, but that is not there to be approved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AbsentArtifact {
    Missing(String),
    /// The path leads out of the workspace.
    Outside(String),
    /// The path is a link that leads to no file.
    Link(String),
}

/// An artifact that was found only after dropping a remark from its entry: the response lists
/// `report.md (final)`, and the file is `report.md`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShortenedArtifact {
    pub declared_as: String,
    pub name: String,
}

impl Attempt {
    /// Makes an attempt of which no file is known yet.
    pub fn new(id: RequestId) -> Self {
        Self {
            goal: id.goal_and_revision().0,
            id,
            lane: None,
            request_folder: None,
            request_file: None,
            response_file: None,
            state_file: None,
            result_history: HoldHistory::default(),
            stop_history: HoldHistory::default(),
            superseded_by: None,
            absent_artifacts: ThinVec::new(),
            shortened_artifacts: ThinVec::new(),
            in_own_lane: false,
            liveness: Liveness::AsRecorded,
            has_unreadable_file: false,
            is_hold_closed: false,
        }
    }

    pub fn parsed_request(&self) -> Option<&Request> {
        self.request_file.as_ref().map(|file| &file.document)
    }

    pub fn parsed_response(&self) -> Option<&Response> {
        self.response_file.as_ref().map(|file| &file.document)
    }

    pub fn parsed_state(&self) -> Option<&StateFile> {
        self.state_file.as_ref().map(|file| &file.document)
    }

    /// Returns the agent that the state names, or else the request, or else the response.
    pub fn agent(&self) -> Option<&AgentName> {
        self.parsed_state()
            .and_then(|state| state.agent.as_ref())
            .or_else(|| self.parsed_request()?.agent.as_ref())
            .or_else(|| self.parsed_response()?.agent.as_ref())
    }

    /// Returns the task that its files name, which may be another program's. See
    /// [`Self::hub_task`] for Sophie's own.
    pub fn task(&self) -> Option<&TaskId> {
        self.parsed_request()
            .and_then(|request| request.task.as_ref())
            .or_else(|| self.parsed_state()?.task_id.as_ref())
    }

    pub fn session_id(&self) -> Option<&str> {
        self.parsed_state()
            .and_then(|state| state.session_id.as_deref())
            .or_else(|| self.parsed_response()?.session_id.as_deref())
    }

    pub fn revision(&self) -> Option<u32> {
        match self.parsed_request() {
            Some(request) => request.revision,
            None => self.id.goal_and_revision().1,
        }
    }

    /// Returns the request's title, or else the response's, or else the id.
    pub fn title(&self) -> &str {
        self.parsed_request()
            .and_then(|request| request.title.as_deref())
            .or_else(|| self.parsed_response()?.title.as_deref())
            .unwrap_or(&self.id)
    }

    /// Returns the higher of the risks that the request and the response give.
    pub fn risk(&self) -> Option<Risk> {
        let of_request = self.parsed_request().and_then(|request| request.risk);
        let of_response = self.parsed_response().and_then(|response| response.risk);
        of_request.max(of_response)
    }

    /// Returns what the worker says about its own work.
    pub fn status(&self) -> Option<&ParsedWord<Status>> {
        self.parsed_response()?.status.as_ref()
    }

    pub(super) fn reports_status(&self, status: Status) -> bool {
        self.parsed_response()
            .is_some_and(|response| response.has_status(status))
    }

    /// Returns the response's verdict. A build step's `pass` is about its own page, so it is no
    /// review and is left out. A reviewer who finds a condition unmet has not passed the work.
    pub fn verdict(&self) -> Option<&ParsedWord<Verdict>> {
        static REVISE: ParsedWord<Verdict> = ParsedWord::Known(Verdict::ReviseRequired);

        let verdict = self.parsed_response()?.verdict(self.agent())?;
        if *verdict != ParsedWord::Known(Verdict::Pass) {
            return Some(verdict);
        }
        if self.is_step_of_kind(StepKind::Build) {
            return None;
        }
        match self.findings() {
            Some(findings) if !findings.done_when.unmet.is_empty() => Some(&REVISE),
            _ => Some(verdict),
        }
    }

    /// Whether Sophie's own rules wrote the response, as a step of a task or on a bare request.
    pub fn is_review_by_rules(&self) -> bool {
        let runner = self
            .supervisor_info()
            .and_then(|info| info.runner.as_deref());
        runner == Some(runner_choice::REVIEW)
            || self
                .assignment()
                .is_some_and(|assignment| assignment.by_rules)
    }

    /// Whether the response is marked as a sample, and so is not real work.
    pub fn is_sample(&self) -> bool {
        self.parsed_response()
            .is_some_and(|response| response.sample)
    }

    pub fn created_at(&self) -> Timestamp {
        match &self.request_file {
            Some(request) => request.document.created_at.unwrap_or(request.modified_at),
            None => self.updated_at(),
        }
    }

    /// Returns when the dispatcher last wrote the state, or else when the response or the request
    /// was written.
    pub fn updated_at(&self) -> Timestamp {
        if let Some(state) = &self.state_file {
            state.document.updated_at.unwrap_or(state.modified_at)
        } else if let Some(response) = &self.response_file {
            response.modified_at
        } else if self.request_file.is_some() {
            self.created_at()
        } else {
            Timestamp::default()
        }
    }
}
