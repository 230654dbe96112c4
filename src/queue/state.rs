//! The format of `state.json`, in which the dispatcher records how far an attempt has got.
//!
//! Other dispatchers write this file too, so it is read under their spellings as well.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use arcstr::ArcStr;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::worker_grant::WorkerGrant;
use crate::base::error::ParseError;
use crate::base::id::{AgentName, GoalId, RequestId, RunnerName, TaskId};
use crate::base::json::JsonObject;
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::time;
use crate::base::vocabulary::{GateResult, ParsedWord, State, Vocabulary, vocabulary};
use crate::config::usage::Usage;
use crate::document::project_work::ProjectWork;
use crate::document::ticket::StepFindings;

/// A longer session id or error in a file is cut to this many characters.
const MAX_SESSION_ID_CHARS: usize = 200;
const MAX_ERROR_CHARS: usize = 500;
/// A shell shows death by signal `n` as the status 128 + `n`.
const SIGNAL_STATUS_BASE: i32 = 128;
/// Each thread remembers this many distinct values of [`SupervisorInfo`] for sharing.
const MAX_SHARED_INFOS: usize = 8;

vocabulary! {
    /// Why an attempt that Sophie ran did not succeed.
    FailureCause in "cause" {
        Cancelled = "cancelled",
        Superseded = "superseded",
        Refused = "refused",
        NotStarted = "not_started",
        Timeout = "timeout",
        Lost = "lost",
        NoAnswer = "no_answer",
        BadAnswer = "bad_answer",
        Reported = "reported",
        Mismatch = "mismatch",
        Unsupported = "unsupported",
        Login = "login",
        Quota = "quota",
        Unavailable = "unavailable",
        ApiError = "api_error",
        TurnLimit = "turn_limit",
        CutShort = "cut_short",
        Denied = "denied",
        Budget = "budget",
        Manual = "manual",
        Expired = "expired",
        TooLarge = "too_large",
        CheckFailed = "check_failed",
    }
}

impl FailureCause {
    /// Whether the runner's program or provider failed, and not the work.
    pub fn is_runner_failure(self) -> bool {
        use FailureCause::*;
        matches!(
            self,
            Login | Quota | Unavailable | ApiError | TurnLimit | CutShort | Denied
        )
    }

    /// Whether the worker was stopped or broke off, and did not end with an answer of its own.
    pub fn is_cut_off(self) -> bool {
        use FailureCause::*;
        self.is_runner_failure() || matches!(self, Cancelled | Timeout | Lost | NoAnswer)
    }
}

/// A body of work that can stand still behind one hold, for a paused runner or a spent budget.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockScope {
    Runner(RunnerName),
    Day(Date),
    Task(TaskId),
    /// The revisions of a bare request.
    Goal(GoalId),
}

/// A rate limit or an outage, for which a whole runner rests.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunnerLimit {
    pub until: Timestamp,
    /// The provider has named no time, so the rest doubles with each further refusal.
    pub estimated: bool,
}

/// What only Sophie's own supervisor notes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SupervisorInfo {
    pub runner: Option<RunnerName>,
    /// The agent's own runner, if that was paused and `runner` is its fallback.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_place_of: Option<RunnerName>,
    /// Whether the runner is one whose work may cost something.
    pub metered: bool,
    pub sandboxed: bool,
    /// What the program said beside its answer, as far as a person should weigh it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    /// The attempt that began the session, and keeps its running totals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_of: Option<RequestId>,
    /// The folder of the project that the attempt worked in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<PathBuf>,
    /// What Sophie found in that folder after the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<Box<ProjectWork>>,
    /// How many retries in a row have led to this attempt.
    pub retries: u8,
    /// A new revision will try the work again, no sooner than this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_at: Option<Timestamp>,
    /// Tools have been used, so a retry that no person has asked for may only go on in the same session.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub retry_resumes: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<RunnerLimit>,
    /// The other work that waits for the decision on this attempt's hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocks: Option<BlockScope>,
    /// The worker on another machine that has the attempt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote: Option<WorkerGrant>,
}

impl SupervisorInfo {
    /// Returns an equal value that other attempts already hold, if there is one. Most attempts of a
    /// queue have one of a few values, so sharing them saves memory.
    fn into_shared(self) -> Arc<Self> {
        thread_local! {
            static RECENT: RefCell<[Arc<SupervisorInfo>; MAX_SHARED_INFOS]> = RefCell::default();
        }
        RECENT.with_borrow_mut(|recent| {
            if let Some(equal) = recent.iter().find(|known| ***known == self) {
                return equal.clone();
            }
            recent.rotate_right(1);
            recent[0] = self.into();
            recent[0].clone()
        })
    }
}

/// How the worker's process ended. It says nothing about the answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkerExit {
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
}

impl WorkerExit {
    /// Returns the status as a shell would show it, unless it is 0.
    pub fn nonzero_status(self) -> Option<i32> {
        let status = match self.signal {
            Some(signal) => signal.saturating_add(SIGNAL_STATUS_BASE),
            None => self.exit_code?,
        };
        if status == 0 { None } else { Some(status) }
    }

    fn from_json(object: &JsonObject) -> Self {
        let code: Option<i32> = object.number(&["exit_code", "returncode", "exit_status"]);
        // Python reports death by a signal as a negative code.
        let (exit_code, signal_in_code) = match code {
            Some(code) if code < 0 => (None, Some(code.saturating_neg())),
            code => (code, None),
        };
        let signal = object.number(&["signal"]).or(signal_in_code);
        Self {
            exit_code,
            signal: signal.filter(|signal| *signal > 0),
        }
    }

    pub fn phrase(self) -> Option<Phrase> {
        match (self.signal, self.nonzero_status()) {
            (Some(signal), Some(code)) => Some(say!("exit.signal", signal = signal, code = code)),
            _ => self.exit_code.map(|code| say!("exit.code", code = code)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StateFile {
    pub request_id: Option<RequestId>,
    pub state: ParsedWord<State>,
    pub agent: Option<AgentName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<TaskId>,
    pub started_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    #[serde(flatten)]
    pub exit: WorkerExit,
    pub session_id: Option<ArcStr>,
    #[serde(flatten)]
    pub usage: Usage,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<Arc<SupervisorInfo>>,
    /// The evidence gate's result.
    pub gate: Option<GateResult>,
    pub cause: Option<FailureCause>,
    /// The particulars of the cause, such as the system's own message.
    pub error: Option<ArcStr>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings: Option<Box<StepFindings>>,
    /// On a task's intake: the task has finished, and nobody has looked at it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unread: Option<bool>,
    /// Whether Sophie wrote the file, and not another dispatcher.
    #[serde(skip)]
    pub is_written_by_sophie: bool,
}

impl StateFile {
    pub fn new(request: &RequestId, state: State, now: Timestamp) -> Self {
        Self {
            request_id: Some(request.clone()),
            state: ParsedWord::Known(state),
            agent: None,
            task_id: None,
            started_at: None,
            updated_at: Some(now),
            exit: WorkerExit::default(),
            session_id: None,
            usage: Usage::default(),
            service: None,
            gate: None,
            cause: None,
            error: None,
            findings: None,
            unread: None,
            is_written_by_sophie: true,
        }
    }

    pub fn supervisor_info_mut(&mut self) -> &mut SupervisorInfo {
        Arc::make_mut(self.service.get_or_insert_default())
    }

    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let object = JsonObject::parse(text)?;
        let state = object
            .text(&["state", "status", "상태"])
            .ok_or_else(|| say!("problem.no_state"))?;
        let service: Option<SupervisorInfo> = deserialize_own_key(&object, "service")?;
        let request_id = match object.text(&["request_id"]) {
            Some(id) => Some(RequestId::new(id)?),
            None => None,
        };
        let timestamp = |keys| object.text(keys).and_then(time::parse_offset_timestamp);

        Ok(Self {
            request_id,
            state: ParsedWord::parse(state),
            agent: object
                .text(&["agent", "assigned_profile", "profile", "worker"])
                .and_then(|name| AgentName::new(name).ok()),
            task_id: object
                .text(&["task_id"])
                .and_then(|id| TaskId::new(id).ok()),
            started_at: timestamp(&["started_at"]),
            updated_at: timestamp(&["updated_at", "finished_at"]),
            exit: WorkerExit::from_json(&object),
            session_id: object
                .text(&["session_id"])
                .map(|id| truncate_chars(id, MAX_SESSION_ID_CHARS).into()),
            usage: Usage::from_json(|key| object.get(&[key])),
            service: service.map(SupervisorInfo::into_shared),
            gate: text_of_own_key(&object, "gate").and_then(GateResult::from_name),
            cause: text_of_own_key(&object, "cause").and_then(FailureCause::from_name),
            error: object
                .text(&["error", "reason"])
                .map(|error| truncate_chars(error, MAX_ERROR_CHARS).into()),
            findings: deserialize_own_key(&object, "findings")?,
            unread: object.get(&["unread"]).and_then(Value::as_bool),
            is_written_by_sophie: object.is_written_by_sophie(),
        })
    }
}

/// Reads a key that counts only in a file that Sophie wrote. Another dispatcher may mean something
/// else by it.
fn text_of_own_key<'a>(object: &'a JsonObject, key: &str) -> Option<&'a str> {
    if object.is_written_by_sophie() {
        object.text(&[key])
    } else {
        None
    }
}

/// Works like [`text_of_own_key`], for a structured value.
fn deserialize_own_key<T: DeserializeOwned>(
    object: &JsonObject,
    key: &str,
) -> Result<Option<T>, ParseError> {
    match object.get(&[key]) {
        Some(value) if object.is_written_by_sophie() => Ok(Some(T::deserialize(value)?)),
        _ => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_dispatchers_spelling_is_read() {
        let file = StateFile::parse(
            r#"{"Status": "완료", "returnCode": -6, "Session-ID": "s1", "pid": 7}"#,
        )
        .unwrap();
        assert_eq!(file.state, ParsedWord::Known(State::Succeeded));
        assert_eq!(
            (
                file.exit.signal,
                file.exit.nonzero_status(),
                file.session_id.as_deref()
            ),
            (Some(6), Some(134), Some("s1"))
        );
    }

    #[test]
    fn what_is_written_is_read_back_beside_unknown_keys() {
        let mut file = StateFile::new(
            &RequestId::new("a").unwrap(),
            State::Failed,
            Timestamp::UNIX_EPOCH,
        );
        file.cause = Some(FailureCause::NoAnswer);
        let text = JsonObject::parse(r#"{"theirs": 1}"#)
            .unwrap()
            .render_with_fields(&file);
        assert_eq!(StateFile::parse(&text).unwrap(), file);
        assert!(text.contains(r#""theirs": 1"#));
    }
}
