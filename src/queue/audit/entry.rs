//! One line of the audit trail: who decided what, on which bytes, when and why, or what ran.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::id::{HoldId, RequestId, RunnerName, TaskId};
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::{State, Vocabulary, vocabulary};
use crate::document::decision::{DecisionVerb, HoldEvent, HoldKind, HoldRecord};
use crate::queue::attempt::Attempt;
use crate::queue::state::{FailureCause, StateFile};

vocabulary! {
    AuditEvent in "audited" {
        Decision = "decision", Undo = "undo", Changed = "changed", Applying = "applying", Applied = "applied",
        Failed = "failed", Notifying = "notifying", Notified = "notified", Started = "started", Ended = "ended",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditLine {
    pub sophie_format: u32,
    pub seq: u64,
    /// The hash of the line before.
    pub prev: Option<Digest>,
    #[serde(flatten)]
    pub entry: AuditEntry,
    /// The file whose writing it records, and the hash of that file.
    pub file: PathBuf,
    pub sha256: Digest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditEntry {
    pub at: Timestamp,
    pub event: AuditEvent,
    pub by: String,
    pub request_id: RequestId,
    pub title: String,
    #[serde(flatten)]
    pub about: AuditDetails,
}

/// What only some entries have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AuditDetails {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<TaskId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hold: Option<HoldId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<DecisionVerb>,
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
    pub cause: Option<FailureCause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<i32>,
    /// The record is older than the trail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<bool>,
}

impl AuditEntry {
    pub fn from_hold_record(attempt: &Attempt, record: &HoldRecord) -> Self {
        let mut about = AuditDetails {
            hold: Some(record.hold.clone()),
            task_id: attempt.task().cloned(),
            ..AuditDetails::default()
        };
        let (event, note) = match &record.event {
            HoldEvent::Decision(what) => {
                (about.decision, about.kind, about.release) =
                    (Some(what.decision), Some(what.kind), Some(what.release));
                (about.digest, about.expires_at) = (Some(what.digest.clone()), what.expires_at);
                about.signed = Some(what.signature.is_some());
                (AuditEvent::Decision, Some(&what.note))
            }
            HoldEvent::Undo { .. } => (AuditEvent::Undo, None),
            HoldEvent::Changed { .. } => (AuditEvent::Changed, None),
            HoldEvent::Applying { .. } => (AuditEvent::Applying, None),
            HoldEvent::Applied { .. } => (AuditEvent::Applied, None),
            HoldEvent::Failed { error, .. } => (AuditEvent::Failed, Some(error)),
            HoldEvent::Notifying { .. } => (AuditEvent::Notifying, None),
            HoldEvent::Notified { error, .. } => (AuditEvent::Notified, error.as_ref()),
        };
        about.note = note.filter(|note| !note.is_empty()).cloned();
        Self::new(attempt, record.at, event, &record.by, about)
    }

    /// `about` has what the state does not: the command, and the digest of what it ran on or has made.
    pub fn from_run(attempt: &Attempt, file: &StateFile, about: AuditDetails) -> Self {
        let (state, service) = (file.state.known(), file.service.as_ref());
        let about = AuditDetails {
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
        let event = if state == Some(State::Running) {
            AuditEvent::Started
        } else {
            AuditEvent::Ended
        };
        let by = file
            .agent
            .as_deref()
            .filter(|_| about.action.is_none())
            .unwrap_or("sophie");
        Self::new(
            attempt,
            file.updated_at.unwrap_or_default(),
            event,
            by,
            about,
        )
    }

    fn new(
        attempt: &Attempt,
        at: Timestamp,
        event: AuditEvent,
        by: &str,
        about: AuditDetails,
    ) -> Self {
        let (request_id, title) = (attempt.id.clone(), truncate_chars(attempt.title(), 200));
        Self {
            at,
            event,
            by: by.to_owned(),
            request_id,
            title,
            about,
        }
    }

    /// In a word: the decision, how the run ended, or else the event.
    pub fn summary_label(&self) -> Phrase {
        let ended = self
            .about
            .state
            .filter(|_| self.event == AuditEvent::Ended)
            .map(State::label);
        self.about
            .decision
            .map(DecisionVerb::label)
            .or(ended)
            .unwrap_or_else(|| self.event.label())
    }

    /// Why it was decided, or what ran and why it stopped.
    pub fn detail_phrase(&self) -> Phrase {
        let AuditDetails {
            action,
            runner,
            cause,
            note,
            ..
        } = &self.about;
        let action = action
            .as_ref()
            .map(|name| say!("audit.action", name = name));
        let parts = [
            action,
            runner.as_ref().map(Phrase::verbatim),
            cause.map(FailureCause::label),
            note.as_ref().map(Phrase::verbatim),
        ];
        Phrase::list(parts.into_iter().flatten())
    }

    /// Whether it is more than a step in the applying of a decision.
    pub fn is_notable(&self) -> bool {
        !matches!(
            self.event,
            AuditEvent::Applying
                | AuditEvent::Applied
                | AuditEvent::Notifying
                | AuditEvent::Notified
        ) || self.about.note.is_some()
    }
}
