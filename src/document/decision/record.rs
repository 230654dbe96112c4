//! One record of a hold, as it is stored in `decisions/<hold>.<n>.json`.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Annotations;
use crate::base::digest::{Digest, Manifest, ManifestChange};
use crate::base::error::ParseError;
use crate::base::id::{HoldId, RequestId};
use crate::base::json::JsonObject;
use crate::base::phrase::{Phrase, say};
use crate::base::text::first_sentence;
use crate::base::vocabulary::{Vocabulary, vocabulary};

/// One event in a hold's history. A record is written once and never changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HoldRecord {
    pub hold: HoldId,
    pub request_id: RequestId,
    pub at: Timestamp,
    pub by: String,
    #[serde(flatten)]
    pub event: HoldEvent,
    /// The reader sets this after it has checked the signature. It is not in the file.
    #[serde(skip)]
    pub trust: SignatureTrust,
}

/// What a record says. In each variant, `of` is the number of the decision that it is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "record", rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "a record is kept behind an Arc")]
pub enum HoldEvent {
    Decision(Decision),
    /// The person took the decision back.
    Undo {
        of: u32,
    },
    /// The files changed before the decision took effect, so it is void.
    Changed {
        of: u32,
        changes: Vec<ManifestChange>,
    },
    /// The next revision is being registered. This record shuts out an undo meanwhile.
    Applying {
        of: u32,
    },
    /// The decision took effect.
    Applied {
        of: u32,
        next_request_id: Option<RequestId>,
        /// Whether the lane's `on_decision` command is to run.
        notify: bool,
    },
    /// The decision could not take effect, so the hold is open again.
    Failed {
        of: u32,
        error: String,
        /// The approved change did not land and goes back to its agent, so the hold stays shut.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        sent_back: bool,
    },
    /// The lane's `on_decision` command has started.
    Notifying {
        of: u32,
    },
    /// The lane's `on_decision` command has ended.
    Notified {
        of: u32,
        error: Option<String>,
    },
}

/// What a person decided, and the exact files that the decision covers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub decision: DecisionVerb,
    pub kind: HoldKind,
    pub note: String,
    /// The sources that an answer or a rework adds to the work, as paths in the workspace.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
    /// The note of a rework or an escalation has the comments too, for those who read only that.
    #[serde(flatten)]
    pub annotations: Annotations,
    /// Whether the decision lets the work go out.
    pub release: bool,
    /// When the time for an undo ends.
    pub effective_at: Timestamp,
    /// The digest of `manifest`.
    pub digest: Digest,
    pub manifest: Manifest,
    /// Only an escalation has a package.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence_package: Option<EvidencePackage>,
    /// From this time on, the decision releases nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Timestamp>,
    /// The text that `signature` signs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statement: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
}

/// What the owner needs in order to decide an escalated hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EvidencePackage {
    pub source: Vec<String>,
    pub work_done: Vec<String>,
    pub verification: Vec<String>,
    pub risk: Vec<String>,
    pub path: Vec<String>,
    pub next_action: String,
}

vocabulary! {
    /// A person's answer to a hold.
    DecisionVerb in "verb" {
        Approve = "approve",
        Rework = "rework",
        Escalate = "escalate",
        Answer = "answer",
        Reject = "reject",
        Dismiss = "dismiss",
    }
}

vocabulary! {
    /// Why an attempt waits for a person. An attempt with several reasons raises the kind that
    /// comes first here.
    HoldKind in "hold" {
        Confirm = "confirm",
        Mismatch = "mismatch",
        Review = "review",
        Question = "question",
        Stop = "stop",
        Approval = "approval",
    }
}

/// What checking a decision's signature has shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SignatureTrust {
    /// Nobody signs in this workspace, or a person has vouched for the decision.
    #[default]
    Assumed,
    Signed {
        /// Whether the signer is an owner.
        owner: bool,
    },
    /// The decision was signed, and a later record shows that it was taken back or overtaken.
    Void,
    /// The decision does not count.
    Forged(ForgeryKind),
}

vocabulary! {
    /// Why a decision does not count.
    ForgeryKind in "forgery" {
        Unsigned = "unsigned",
        /// The key is not that of the person whom the record names.
        Stranger = "stranger",
        BadSignature = "bad_signature",
        /// The signature is for another decision or another workspace.
        Elsewhere = "elsewhere",
        /// The decision was voided, and the record of that has been removed.
        Revived = "revived",
        /// The hold is escalated, and the signer is no owner.
        NotOwner = "not_owner",
    }
}

impl EvidencePackage {
    /// Returns each field with the name that a person reads, in the order in which they are shown.
    pub fn labelled_fields(&self) -> [(Phrase, &[String]); 6] {
        [
            (say!("package.source"), &self.source),
            (say!("package.work_done"), &self.work_done),
            (say!("package.verification"), &self.verification),
            (say!("package.risk"), &self.risk),
            (say!("package.path"), &self.path),
            (
                say!("package.next_action"),
                std::slice::from_ref(&self.next_action),
            ),
        ]
    }
}

impl Decision {
    pub fn is_approval(&self) -> bool {
        self.decision == DecisionVerb::Approve
    }

    /// Returns the statement and its signature, if the decision has both.
    pub fn statement_and_signature(&self) -> Option<(&str, &str)> {
        self.statement.as_deref().zip(self.signature.as_deref())
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|at| at <= now)
    }

    /// Returns the message that tells the person that their decision has taken effect. `next` is
    /// the revision that the decision registered.
    pub fn applied_message(&self, hold: &HoldId, next: Option<&RequestId>) -> Phrase {
        match next {
            Some(next) => say!(
                "done.next",
                verb = self.decision.label(),
                id = hold,
                next = next
            ),
            None if self.release => say!("done.released", id = hold, digest = self.digest.short()),
            None => say!("done.applied", verb = self.decision.label(), id = hold),
        }
    }
}

impl HoldEvent {
    /// Returns the number of the decision that this event keeps from taking effect.
    pub fn voided_decision_number(&self) -> Option<u32> {
        match self {
            Self::Undo { of } | Self::Changed { of, .. } | Self::Failed { of, .. } => Some(*of),
            _ => None,
        }
    }
}

impl HoldRecord {
    pub fn new(
        attempt: &RequestId,
        hold: &HoldId,
        by: &str,
        event: HoldEvent,
        at: Timestamp,
    ) -> Self {
        Self {
            hold: hold.clone(),
            request_id: attempt.clone(),
            by: by.to_owned(),
            trust: SignatureTrust::Assumed,
            at,
            event,
        }
    }

    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let json = JsonObject::parse(text)?.into_value();
        Ok(serde_json::from_value(json)?)
    }

    pub fn decision(&self) -> Option<&Decision> {
        match &self.event {
            HoldEvent::Decision(decision) => Some(decision),
            _ => None,
        }
    }

    /// Describes the record in one line, for a person who reads the hold's history.
    pub fn phrase(&self) -> Phrase {
        match &self.event {
            HoldEvent::Decision(decision) => self.decision_phrase(decision, &decision.note),
            HoldEvent::Undo { .. } => say!("record.undone", by = &self.by),
            HoldEvent::Changed { changes, .. } => {
                let changes = ManifestChange::list_phrase(changes);
                say!("record.changed", changes = changes)
            }
            HoldEvent::Applying { .. } => say!("record.applying"),
            HoldEvent::Applied {
                next_request_id, ..
            } => match next_request_id {
                Some(next) => say!("record.applied_as", next = next),
                None => say!("record.applied"),
            },
            HoldEvent::Failed {
                error,
                sent_back: true,
                ..
            } => {
                say!("project.sent_back_record", why = first_sentence(error))
            }
            HoldEvent::Failed { error, .. } => say!("record.failed", error = error),
            HoldEvent::Notifying { .. } => say!("record.notifying"),
            HoldEvent::Notified { error, .. } => match error {
                Some(error) => say!("record.not_notified", error = error),
                None => say!("record.notified"),
            },
        }
    }

    /// Describes the record's decision, with `note` as its reason.
    pub fn decision_phrase(&self, decision: &Decision, note: &str) -> Phrase {
        let mut phrase = say!(
            "record.decided",
            verb = decision.decision.label(),
            by = &self.by
        );
        match self.trust {
            SignatureTrust::Assumed => {}
            SignatureTrust::Signed { .. } | SignatureTrust::Void => {
                phrase = say!("record.signed", what = phrase);
            }
            SignatureTrust::Forged(forgery) => {
                return say!("record.forged", what = phrase, why = forgery.label());
            }
        }

        let annotations = &decision.annotations;
        if annotations.for_task {
            phrase = say!("live.for_task", decision = phrase);
        }
        let mut parts = vec![phrase];
        if !annotations.accepted_doubts.is_empty() {
            parts.push(say!(
                "record.accepted",
                n = annotations.accepted_doubts.len()
            ));
        }
        if !annotations.unseen_wrong.is_empty() {
            parts.push(say!(
                "record.unseen_wrong",
                n = annotations.unseen_wrong.len()
            ));
        }
        if note.is_empty() {
            Phrase::list(parts)
        } else {
            say!("common.because", what = Phrase::list(parts), why = note)
        }
    }
}

impl DecisionVerb {
    /// Whether the person's comments go to someone with this decision.
    pub fn sends_comments(self) -> bool {
        matches!(self, Self::Rework | Self::Escalate | Self::Answer)
    }

    /// Whether the decision leads to more work, which can be given more to work from.
    pub fn may_add_sources(self) -> bool {
        matches!(self, Self::Answer | Self::Rework)
    }
}
