//! An attempt as JSON. The index keeps this text, so a change to it needs a new `INDEX_FORMAT`.

use jiff::Timestamp;
use serde::Serialize;

use super::Attempt;
use crate::base::id::{AgentName, GoalId, LaneName, RequestId, RunnerName, TaskId, WorkerName};
use crate::base::vocabulary::{GateResult, ParsedWord, State, Status, Verdict};
use crate::config::usage::Usage;
use crate::queue::state::{FailureCause, WorkerExit};

/// An attempt, as `list`, `run` and `show` print it.
#[derive(Serialize)]
pub struct AttemptJson<'a> {
    request_id: &'a RequestId,
    task_id: Option<&'a TaskId>,
    agent: Option<&'a AgentName>,
    state: Option<ParsedWord<State>>,
    status: Option<&'a ParsedWord<Status>>,
    verdict: Option<&'a ParsedWord<Verdict>>,
    #[serde(flatten)]
    exit: WorkerExit,
    session_id: Option<&'a str>,
    #[serde(flatten)]
    usage: Usage,
    runner: Option<&'a RunnerName>,
    worker: Option<&'a WorkerName>,
    retry_at: Option<Timestamp>,
    goal_id: &'a GoalId,
    revision: Option<u32>,
    lane: Option<&'a LaneName>,
    title: &'a str,
    gate: Option<GateResult>,
    cause: Option<FailureCause>,
    superseded_by: Option<&'a RequestId>,
    updated_at: Timestamp,
}

impl<'a> AttemptJson<'a> {
    pub fn new(attempt: &'a Attempt) -> Self {
        Self {
            request_id: &attempt.id,
            task_id: attempt.task(),
            agent: attempt.agent(),
            state: attempt.state(),
            status: attempt.status(),
            verdict: attempt.verdict(),
            exit: attempt.exit(),
            session_id: attempt.session_id(),
            usage: attempt.usage(),
            runner: attempt
                .supervisor_info()
                .and_then(|info| info.runner.as_ref()),
            worker: attempt.remote_grant().map(|grant| &grant.worker),
            retry_at: attempt.retry_at(),
            goal_id: &attempt.goal,
            revision: attempt.revision(),
            lane: attempt.lane.as_ref(),
            title: attempt.title(),
            gate: attempt.parsed_state().and_then(|file| file.gate),
            cause: attempt.cause(),
            superseded_by: attempt.superseded_by.as_ref(),
            updated_at: attempt.updated_at(),
        }
    }
}
