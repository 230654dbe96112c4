//! One line of the audit trail: who decided what, on which bytes, when and why, or what ran.

use std::fmt;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use super::decision::{Event, Record, Verb};
use super::digest::Digest;
use super::hold::HoldKind;
use super::id::{HoldId, RequestId, RunnerName, TaskId};
use super::phrase::{Phrase, say};
use super::state::{Cause, StateFile};
use super::text::shorten;
use super::words::{State, Vocabulary, vocabulary};

vocabulary! {
    Act in "audited" {
        Decision = "decision", Undo = "undo", Changed = "changed", Applying = "applying", Applied = "applied",
        Failed = "failed", Notifying = "notifying", Notified = "notified", Started = "started", Ended = "ended",
    }
}

/// A line's number and its hash, which stands for all the lines up to it. Before the first, it is 0 and none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Link {
    pub seq: u64,
    pub hash: Option<Digest>,
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.seq, self.hash.as_ref().map(Digest::to_string).unwrap_or_default())
    }
}

impl Link {
    pub fn parse(text: &str) -> Option<Self> {
        let (seq, hash) = text.trim().split_once(':')?;
        Some(Self { seq: seq.parse().ok()?, hash: Some(Digest::parse(hash)).filter(|_| !hash.is_empty()) })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub sophie_format: u32,
    pub seq: u64,
    /// The hash of the line before.
    pub prev: Option<Digest>,
    #[serde(flatten)]
    pub entry: Entry,
    /// The file whose writing it records, and the hash of that file.
    pub file: PathBuf,
    pub sha256: Digest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    pub event: Act,
    pub by: String,
    pub request_id: RequestId,
    pub title: String,
    #[serde(flatten)]
    pub about: About,
}

/// What only some entries have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct About {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<TaskId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hold: Option<HoldId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<Verb>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<HoldKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runner: Option<RunnerName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandboxed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<i32>,
    /// The record is older than the trail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<bool>,
}

impl Entry {
    pub fn of_record(attempt: &Attempt, record: &Record) -> Self {
        let mut about = About { hold: Some(record.hold.clone()), task_id: attempt.task().cloned(), ..About::default() };
        let (event, note) = match &record.event {
            Event::Decision(what) => {
                (about.decision, about.kind, about.release) =
                    (Some(what.decision), Some(what.kind), Some(what.release));
                (about.digest, about.expires_at) = (Some(what.digest.clone()), what.expires_at);
                about.signed = Some(what.signature.is_some());
                (Act::Decision, Some(&what.note))
            }
            Event::Undo { .. } => (Act::Undo, None),
            Event::Changed { .. } => (Act::Changed, None),
            Event::Applying { .. } => (Act::Applying, None),
            Event::Applied { .. } => (Act::Applied, None),
            Event::Failed { error, .. } => (Act::Failed, Some(error)),
            Event::Notifying { .. } => (Act::Notifying, None),
            Event::Notified { error, .. } => (Act::Notified, error.as_ref()),
        };
        about.note = note.filter(|note| !note.is_empty()).cloned();
        Self::new(attempt, record.at, event, &record.by, about)
    }

    /// `about` has what the state does not: the command, and the digest of what it ran on or has made.
    pub fn of_run(attempt: &Attempt, file: &StateFile, about: About) -> Self {
        let (state, service) = (file.state.known(), file.service.as_ref());
        let about = About {
            task_id: attempt.task().cloned(),
            note: file.error.as_deref().map(str::to_owned),
            runner: service.and_then(|service| service.runner.clone()),
            action: attempt.action().map(|action| action.name.clone()),
            sandboxed: service.map(|service| service.sandboxed),
            cause: file.cause,
            exit_code: file.exit.exit_code,
            signal: file.exit.signal,
            state,
            ..about
        };
        let event = if state == Some(State::Running) { Act::Started } else { Act::Ended };
        let by = file.agent.as_deref().filter(|_| about.action.is_none()).unwrap_or("sophie");
        Self::new(attempt, file.updated_at.unwrap_or_default(), event, by, about)
    }

    fn new(attempt: &Attempt, at: Timestamp, event: Act, by: &str, about: About) -> Self {
        let (request_id, title) = (attempt.id.clone(), shorten(attempt.title(), 200));
        Self { at, event, by: by.to_owned(), request_id, title, about }
    }

    /// In a word: the decision, how the run ended, or else the event.
    pub fn what(&self) -> Phrase {
        let ended = self.about.state.filter(|_| self.event == Act::Ended).map(State::label);
        self.about.decision.map(Verb::label).or(ended).unwrap_or_else(|| self.event.label())
    }

    /// Why it was decided, or what ran and why it stopped.
    pub fn particulars(&self) -> Phrase {
        let About { action, runner, cause, note, .. } = &self.about;
        let action = action.as_ref().map(|name| say!("audit.action", name = name));
        let parts = [
            action,
            runner.as_ref().map(Phrase::verbatim),
            cause.map(Cause::label),
            note.as_ref().map(Phrase::verbatim),
        ];
        Phrase::list(parts.into_iter().flatten())
    }

    /// Whether it is more than a step in the applying of a decision.
    pub fn is_notable(&self) -> bool {
        !matches!(self.event, Act::Applying | Act::Applied | Act::Notifying | Act::Notified)
            || self.about.note.is_some()
    }
}
