//! `state.json`: what the dispatcher says about an attempt.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use arcstr::ArcStr;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::worker_grant::WorkerGrant;
use crate::base::error::ParseError;
use crate::base::id::{AgentName, GoalId, RequestId, RunnerName, TaskId};
use crate::base::json::JsonObject;
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::time;
use crate::base::vocabulary::{GateResult, ParsedWord, State, Vocabulary, vocabulary};
use crate::config::usage::Usage;
use crate::document::ticket::StepFindings;

vocabulary! {
    /// Why an attempt that Sophie ran did not succeed.
    FailureCause in "cause" {
        Cancelled = "cancelled", Superseded = "superseded", Refused = "refused", NotStarted = "not_started",
        Timeout = "timeout", Lost = "lost", NoAnswer = "no_answer", BadAnswer = "bad_answer",
        Reported = "reported", Mismatch = "mismatch", Unsupported = "unsupported",
        Login = "login", Quota = "quota", Unavailable = "unavailable", ApiError = "api_error",
        TurnLimit = "turn_limit", CutShort = "cut_short", Denied = "denied", Budget = "budget", Manual = "manual",
        Expired = "expired", TooLarge = "too_large",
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

/// Work that stands still, all of it behind one hold.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockScope {
    Runner(RunnerName),
    Day(Date),
    Task(TaskId),
    /// The revisions of a bare request.
    Goal(GoalId),
}

/// What only Sophie's own supervisor notes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SupervisorInfo {
    pub runner: Option<RunnerName>,
    /// Whether the runner is one whose work may cost something.
    pub metered: bool,
    pub sandboxed: bool,
    /// What the program said beside its answer, as far as a person should weigh it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    /// The attempt that began the session, and keeps its running totals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_of: Option<RequestId>,
    /// The project that it worked in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<PathBuf>,
    /// How many retries in a row have led to it.
    pub retries: u8,
    /// A new request tries it again, and no sooner than this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_at: Option<Timestamp>,
    /// What else waits for the decision on its hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocks: Option<BlockScope>,
    /// The worker on another machine that has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote: Option<WorkerGrant>,
}

impl SupervisorInfo {
    /// Most attempts of a queue have one of a few.
    fn shared(self) -> Arc<Self> {
        thread_local! {
            static RECENT: RefCell<[Arc<SupervisorInfo>; 8]> = RefCell::default();
        }
        RECENT.with_borrow_mut(|recent| {
            recent
                .iter()
                .find(|known| ***known == self)
                .cloned()
                .unwrap_or_else(|| {
                    recent.rotate_right(1);
                    recent[0] = self.into();
                    recent[0].clone()
                })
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
    /// The status as a shell would show it, if it is not 0.
    pub fn nonzero_status(self) -> Option<i32> {
        self.signal
            .map(|signal| signal.saturating_add(128))
            .or(self.exit_code)
            .filter(|code| *code != 0)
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
    pub gate: Option<GateResult>,
    pub cause: Option<FailureCause>,
    /// The particulars of the cause, such as the system's own message.
    pub error: Option<ArcStr>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings: Option<Box<StepFindings>>,
    /// On a task's intake: the task has finished, and nobody has looked at it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unread: Option<bool>,
    /// Sophie's own supervisor wrote it.
    #[serde(skip)]
    pub sophies: bool,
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
            sophies: true,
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
        let moment = |keys| object.text(keys).and_then(time::parse_offset_timestamp);
        let code: Option<i32> = object.number(&["exit_code", "returncode", "exit_status"]);
        // Python reports death by a signal as a negative code.
        let signal = object
            .number(&["signal"])
            .or(code.filter(|code| *code < 0).map(i32::saturating_neg));
        let service = object
            .get(&["service"])
            .filter(|_| object.is_written_by_sophie())
            .map(SupervisorInfo::deserialize)
            .transpose()?;
        Ok(Self {
            request_id: object
                .text(&["request_id"])
                .map(RequestId::new)
                .transpose()?,
            state: ParsedWord::parse(state),
            agent: object
                .text(&["agent", "assigned_profile", "profile", "worker"])
                .and_then(|name| AgentName::new(name).ok()),
            task_id: object
                .text(&["task_id"])
                .and_then(|id| TaskId::new(id).ok()),
            started_at: moment(&["started_at"]),
            updated_at: moment(&["updated_at", "finished_at"]),
            exit: WorkerExit {
                exit_code: code.filter(|code| *code >= 0),
                signal: signal.filter(|signal| *signal > 0),
            },
            session_id: object
                .text(&["session_id"])
                .map(|id| truncate_chars(id, 200).into()),
            usage: Usage::from_json(|key| object.get(&[key])),
            service: service.map(SupervisorInfo::shared),
            gate: object
                .text(&["gate"])
                .filter(|_| object.is_written_by_sophie())
                .and_then(GateResult::named),
            cause: object
                .text(&["cause"])
                .filter(|_| object.is_written_by_sophie())
                .and_then(FailureCause::named),
            error: object
                .text(&["error", "reason"])
                .map(|error| truncate_chars(error, 500).into()),
            findings: object
                .get(&["findings"])
                .filter(|_| object.is_written_by_sophie())
                .map(Box::deserialize)
                .transpose()?,
            unread: object.get(&["unread"]).and_then(serde_json::Value::as_bool),
            sophies: object.is_written_by_sophie(),
        })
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
