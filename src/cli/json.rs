//! The JSON objects that more than one command prints.
//!
//! Keys are printed in the order of the fields, and a value that is not known is null.
//! `docs/json.md` lists the keys, and scripts rely on them.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::Serialize;

use crate::base::digest::Digest;
use crate::base::error::FileProblem;
use crate::base::id::{
    AgentName, GoalId, HoldId, LaneName, RequestId, RunnerName, TaskId, WorkerName,
};
use crate::base::phrase::{Lang, Phrase};
use crate::base::vocabulary::{GateResult, ParsedWord, State, Status, Verdict};
use crate::config::usage::Usage;
use crate::document::decision::{HoldKind, ReopenReason};
use crate::queue::attempt::Attempt;
use crate::queue::hold::Hold;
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

/// A hold, as `pending`, `show` and `submit` print it.
#[derive(Serialize)]
pub struct HoldJson<'a> {
    id: &'a HoldId,
    kind: HoldKind,
    request_id: &'a RequestId,
    task_id: Option<&'a TaskId>,
    title: &'a str,
    digest: Option<Digest>,
    escalated: bool,
    agent: Option<&'a AgentName>,
    lane: Option<&'a LaneName>,
    /// Whether the hold is open again because its files changed after a decision.
    changed: bool,
    reasons: Vec<String>,
    updated_at: Timestamp,
}

impl<'a> HoldJson<'a> {
    pub fn new(attempt: &'a Attempt, hold: &'a Hold, digest: Option<Digest>, lang: Lang) -> Self {
        let reopen_reason = &attempt.hold_history(&hold.id).reopen_reason;
        Self {
            id: &hold.id,
            kind: hold.kind,
            request_id: &attempt.id,
            task_id: attempt.task(),
            title: attempt.title(),
            digest,
            escalated: hold.is_escalated,
            agent: attempt.agent(),
            lane: attempt.lane.as_ref(),
            changed: matches!(reopen_reason, Some(ReopenReason::FilesChanged(_))),
            reasons: hold
                .reasons
                .iter()
                .map(|reason| reason.phrase().text(lang))
                .collect(),
            updated_at: attempt.updated_at(),
        }
    }
}

/// An error, a warning or the cause of a problem.
#[derive(Serialize)]
pub struct PhraseJson {
    /// A stable name for programs to match on. The other two fields are translated.
    kind: &'static str,
    message: String,
    hint: Option<String>,
}

impl PhraseJson {
    pub fn new(phrase: &Phrase, lang: Lang) -> Self {
        Self {
            kind: phrase.code(),
            message: phrase.text(lang),
            hint: phrase.hint(lang),
        }
    }
}

/// A bad file, as `problems` and `audit --verify` print it.
#[derive(Serialize)]
pub struct ProblemJson<'a> {
    path: Cow<'a, str>,
    line: Option<usize>,
    #[serde(flatten)]
    cause: PhraseJson,
}

impl<'a> ProblemJson<'a> {
    pub fn list(problems: &'a [FileProblem], lang: Lang) -> Vec<Self> {
        problems
            .iter()
            .map(|problem| Self {
                path: problem.path.to_string_lossy(),
                line: problem.line,
                cause: PhraseJson::new(&problem.cause, lang),
            })
            .collect()
    }
}

/// The `result` of a command that is safe to repeat.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WriteResult {
    Created,
    /// The same thing had been written before, so nothing new was.
    Reused,
    /// There was nothing to write.
    Unchanged,
}

/// A generated document, as `completions` and `man` print it.
#[derive(Serialize)]
pub struct TextJson<'a> {
    pub text: Cow<'a, str>,
}
