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

const MAX_TITLE_CHARS: usize = 200;

vocabulary! {
    /// `Started` and `Ended` are about a run, and the others stand for the records of a hold.
    AuditEvent in "audited" {
        Decision = "decision",
        Undo = "undo",
        Changed = "changed",
        Applying = "applying",
        Applied = "applied",
        Failed = "failed",
        Notifying = "notifying",
        Notified = "notified",
        Started = "started",
        Ended = "ended",
    }
}

/// An entry, with what chains it to the line before and ties it to a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditLine {
    pub sophie_format: u32,
    /// The number of the line, counted from 1.
    pub seq: u64,
    /// The hash of the line before.
    pub prev: Option<Digest>,
    #[serde(flatten)]
    pub entry: AuditEntry,
    /// The file whose writing the line records, and the hash of that file.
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

/// The fields that only some entries have.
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
    /// Set where the record is older than the trail, and was copied in when the trail began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<bool>,
}

impl AuditEntry {
    pub(in crate::queue) fn from_hold_record(attempt: &Attempt, record: &HoldRecord) -> Self {
        let mut about = AuditDetails {
            hold: Some(record.hold.clone()),
            task_id: attempt.task().cloned(),
            ..AuditDetails::default()
        };
        let (event, note) = match &record.event {
            HoldEvent::Decision(decision) => {
                about.decision = Some(decision.decision);
                about.kind = Some(decision.kind);
                about.release = Some(decision.release);
                about.digest = Some(decision.digest.clone());
                about.expires_at = decision.expires_at;
                about.signed = Some(decision.signature.is_some());
                (AuditEvent::Decision, Some(&decision.note))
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

    /// Makes the entry for the start or the end of a run. `details` has what the state does not:
    /// the command, and the digest of what the run was given or has made.
    pub(in crate::queue) fn from_run(
        attempt: &Attempt,
        file: &StateFile,
        details: AuditDetails,
    ) -> Self {
        let state = file.state.known();
        let supervisor = file.service.as_ref();
        let about = AuditDetails {
            task_id: attempt.task().cloned(),
            note: file.error.as_deref().map(str::to_owned),
            runner: supervisor.and_then(|info| info.runner.clone()),
            action: attempt.action().map(|action| action.name.clone()),
            sandboxed: supervisor.map(|info| info.sandboxed),
            cause: file.cause,
            exit_code: file.exit.exit_code,
            signal: file.exit.signal,
            state,
            ..details
        };
        let event = if state == Some(State::Running) {
            AuditEvent::Started
        } else {
            AuditEvent::Ended
        };
        let by = match file.agent.as_deref() {
            Some(agent) if about.action.is_none() => agent,
            _ => "sophie",
        };
        let at = file.updated_at.unwrap_or_default();
        Self::new(attempt, at, event, by, about)
    }

    fn new(
        attempt: &Attempt,
        at: Timestamp,
        event: AuditEvent,
        by: &str,
        about: AuditDetails,
    ) -> Self {
        Self {
            at,
            event,
            by: by.to_owned(),
            request_id: attempt.id.clone(),
            title: truncate_chars(attempt.title(), MAX_TITLE_CHARS),
            about,
        }
    }

    /// Sums the entry up in a word: the decision, how the run ended, or else the event.
    pub fn summary_label(&self) -> Phrase {
        match (self.about.decision, self.about.state) {
            (Some(verb), _) => verb.label(),
            (None, Some(state)) if self.event == AuditEvent::Ended => state.label(),
            (None, _) => self.event.label(),
        }
    }

    /// Says why something was decided, or what ran and why it stopped.
    pub fn detail_phrase(&self) -> Phrase {
        let mut parts = Vec::new();
        if let Some(name) = &self.about.action {
            parts.push(say!("audit.action", name = name));
        }
        if let Some(runner) = &self.about.runner {
            parts.push(Phrase::verbatim(runner));
        }
        if let Some(cause) = self.about.cause {
            parts.push(cause.label());
        }
        if let Some(note) = &self.about.note {
            parts.push(Phrase::verbatim(note));
        }
        Phrase::list(parts)
    }

    /// Whether the entry is more than a routine step in applying a decision.
    pub fn is_notable(&self) -> bool {
        let is_routine_step = matches!(
            self.event,
            AuditEvent::Applying
                | AuditEvent::Applied
                | AuditEvent::Notifying
                | AuditEvent::Notified
        );
        !is_routine_step || self.about.note.is_some()
    }
}
