//! A hold's history: a numbered series of write-once records, and what they add up to.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::base::digest::{Digest, Manifest, ManifestChange};
use crate::base::error::ParseError;
use crate::base::id::{HoldId, RequestId};
use crate::base::json::JsonObject;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{Vocabulary, vocabulary};

vocabulary! {
    /// A person's answer to a hold.
    DecisionVerb in "verb" {
        Approve = "approve", Rework = "rework", Escalate = "escalate",
        Answer = "answer", Reject = "reject", Dismiss = "dismiss",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HoldRecord {
    pub hold: HoldId,
    pub request_id: RequestId,
    pub at: Timestamp,
    pub by: String,
    #[serde(flatten)]
    pub event: HoldEvent,
    #[serde(skip)]
    pub trust: SignatureTrust,
}

/// What a decision's signature has shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SignatureTrust {
    /// Nobody signs here, or a person has vouched for it.
    #[default]
    Assumed,
    Signed {
        owner: bool,
    },
    /// Signed, and then taken back or overtaken, as its history says.
    Void,
    Forged(ForgeryKind),
}

/// `of` is the number of the decision that a record is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "record", rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "a record is kept behind an Arc")]
pub enum HoldEvent {
    Decision(Decision),
    Undo {
        of: u32,
    },
    /// The files changed before the decision took effect, so it is void.
    Changed {
        of: u32,
        changes: Vec<ManifestChange>,
    },
    /// Shuts out an undo while the next revision is being registered.
    Applying {
        of: u32,
    },
    Applied {
        of: u32,
        next_request_id: Option<RequestId>,
        notify: bool,
    },
    Failed {
        of: u32,
        error: String,
    },
    Notifying {
        of: u32,
    },
    Notified {
        of: u32,
        error: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub decision: DecisionVerb,
    pub kind: HoldKind,
    pub note: String,
    /// Whether it lets the work go out.
    pub release: bool,
    pub effective_at: Timestamp,
    pub digest: Digest,
    pub manifest: Manifest,
    /// For an escalation: what the owner needs in order to decide.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence_package: Option<EvidencePackage>,
    /// From then on it lets nothing out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statement: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EvidencePackage {
    pub source: Vec<String>,
    pub work_done: Vec<String>,
    pub verification: Vec<String>,
    pub risk: Vec<String>,
    pub path: Vec<String>,
    pub next_action: String,
}

impl Decision {
    pub fn is_approval(&self) -> bool {
        self.decision == DecisionVerb::Approve
    }

    /// The statement and its signature.
    pub fn statement_and_signature(&self) -> Option<(&str, &str)> {
        self.statement.as_deref().zip(self.signature.as_deref())
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|at| at <= now)
    }

    /// Tells the person who made it that it has taken effect.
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
    /// The number of the decision that it keeps from taking effect.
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

    pub fn decision(&self) -> Option<&Decision> {
        if let HoldEvent::Decision(what) = &self.event {
            Some(what)
        } else {
            None
        }
    }

    pub fn parse(text: &str) -> Result<Self, ParseError> {
        Ok(serde_json::from_value(
            JsonObject::parse(text)?.into_value(),
        )?)
    }

    pub fn phrase(&self) -> Phrase {
        match &self.event {
            HoldEvent::Decision(what) => {
                let decided = say!(
                    "record.decided",
                    verb = what.decision.label(),
                    by = &self.by
                );
                let decided = match self.trust {
                    SignatureTrust::Assumed => decided,
                    SignatureTrust::Signed { .. } | SignatureTrust::Void => {
                        say!("record.signed", what = decided)
                    }
                    SignatureTrust::Forged(why) => {
                        return say!("record.forged", what = decided, why = why.label());
                    }
                };
                if what.note.is_empty() {
                    decided
                } else {
                    say!("common.because", what = decided, why = &what.note)
                }
            }
            HoldEvent::Undo { .. } => say!("record.undone", by = &self.by),
            HoldEvent::Changed { changes, .. } => {
                say!(
                    "record.changed",
                    changes = ManifestChange::list_phrase(changes)
                )
            }
            HoldEvent::Applying { .. } => say!("record.applying"),
            HoldEvent::Applied {
                next_request_id: Some(next),
                ..
            } => say!("record.applied_as", next = next),
            HoldEvent::Applied { .. } => say!("record.applied"),
            HoldEvent::Failed { error, .. } => say!("record.failed", error = error),
            HoldEvent::Notifying { .. } => say!("record.notifying"),
            HoldEvent::Notified { error: None, .. } => say!("record.notified"),
            HoldEvent::Notified {
                error: Some(error), ..
            } => say!("record.not_notified", error = error),
        }
    }
}

/// A decision with its place in the series.
#[derive(Clone, Debug, PartialEq)]
pub struct RecordedDecision {
    pub number: u32,
    pub at: Timestamp,
    pub by: String,
    pub decision: Decision,
}

impl RecordedDecision {
    /// When it takes effect. One that was made after `now` shows a clock that has been set back, and waits no longer.
    pub fn takes_effect_at(&self, now: Timestamp) -> Timestamp {
        // Two machines that share a folder never agree exactly.
        let is_ahead = self.at.duration_since(now) > SignedDuration::from_mins(1);
        if is_ahead {
            now
        } else {
            self.decision.effective_at
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum DecisionState {
    #[default]
    Open,
    /// On disk, and still to take effect.
    Decided(Arc<RecordedDecision>),
    Applying(Arc<RecordedDecision>),
    /// Final.
    Applied {
        made: Arc<RecordedDecision>,
        at: Timestamp,
        next: Option<RequestId>,
    },
}

/// Why a hold that was decided is open again.
#[derive(Clone, Debug, PartialEq)]
pub enum ReopenReason {
    FilesChanged(Vec<ManifestChange>),
    ApplyFailed(String),
}

/// Where the lane's `on_decision` command stands with the last applied decision.
#[derive(Clone, Debug, PartialEq)]
pub enum LaneNotification {
    Due,
    /// It is running, or was cut off.
    Started,
    Sent,
    Failed(String),
}

/// Nearly every hold has none, and then it takes no room.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HoldHistory(Option<Arc<HoldHistoryData>>);

impl std::ops::Deref for HoldHistory {
    type Target = HoldHistoryData;

    fn deref(&self) -> &HoldHistoryData {
        static NONE: HoldHistoryData = HoldHistoryData {
            records: Vec::new(),
            last_number: 0,
            state: DecisionState::Open,
            escalation: None,
            reopen_reason: None,
            lane_notification: None,
        };
        self.0.as_deref().unwrap_or(&NONE)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct HoldHistoryData {
    /// Oldest first. `None` is a record that cannot be read.
    pub records: Vec<(u32, Option<Arc<HoldRecord>>)>,
    /// The highest number that is in use under the hold's id, or 0.
    pub last_number: u32,
    pub state: DecisionState,
    pub escalation: Option<Arc<RecordedDecision>>,
    pub reopen_reason: Option<ReopenReason>,
    pub lane_notification: Option<(Arc<RecordedDecision>, LaneNotification)>,
}

impl HoldHistory {
    /// With `escalated`, the hold is the owner's from the start.
    pub fn from_records(mut records: Vec<(u32, Option<Arc<HoldRecord>>)>, escalated: bool) -> Self {
        records.sort_by_key(|(number, _)| *number);
        let voided: Vec<u32> = records
            .iter()
            .filter_map(|(number, record)| {
                record
                    .as_ref()?
                    .event
                    .voided_decision_number()
                    .filter(|of| of < number)
            })
            .collect();
        let (mut history, mut void) = (HoldHistoryData::default(), Vec::new());
        for (number, record) in &mut records {
            match record {
                Some(record) => {
                    let owners = escalated || history.escalation.is_some();
                    let trust = match (record.trust, &record.event) {
                        (SignatureTrust::Signed { owner: false }, HoldEvent::Decision(what))
                            if owners && what.decision != DecisionVerb::Escalate =>
                        {
                            SignatureTrust::Forged(ForgeryKind::NotOwner)
                        }
                        (SignatureTrust::Forged(ForgeryKind::Revived), _)
                            if voided.contains(number) =>
                        {
                            SignatureTrust::Void
                        }
                        (trust, _) => trust,
                    };
                    if trust != record.trust {
                        Arc::make_mut(record).trust = trust;
                    }
                    // No record that is slipped in before the one that voids a decision can apply it.
                    if !matches!(record.event, HoldEvent::Applied { of, .. } if void.contains(&of))
                    {
                        history.follow(*number, record);
                    }
                    void.extend((trust == SignatureTrust::Void).then_some(*number));
                }
                // It may have been an undo, so the decision before it cannot be trusted to stand.
                None if history.unapplied_decision().is_some() => {
                    history.state = DecisionState::Open
                }
                None => {}
            }
        }
        match records.last() {
            Some(&(last_number, _)) => Self(Some(Arc::new(HoldHistoryData {
                records,
                last_number,
                ..history
            }))),
            None => Self::default(),
        }
    }

    /// Notes a number that another attempt's record has under the same id. The stop of `bot` and the result of
    /// `bot.stop` are both called `bot.stop`, so they share the numbers, and nothing else.
    pub fn with_number_reserved(mut self, number: u32) -> Self {
        let series = Arc::make_mut(self.0.get_or_insert_default());
        series.last_number = series.last_number.max(number);
        self
    }
}

impl HoldHistoryData {
    fn follow(&mut self, number: u32, record: &HoldRecord) {
        let made = |what: &Decision| {
            Arc::new(RecordedDecision {
                number,
                at: record.at,
                by: record.by.clone(),
                decision: what.clone(),
            })
        };
        let about = |of: &u32| {
            self.unapplied_decision()
                .filter(|made| made.number == *of)
                .cloned()
        };
        match &record.event {
            HoldEvent::Decision(_) if matches!(record.trust, SignatureTrust::Forged(_)) => {}
            HoldEvent::Decision(what) if self.state == DecisionState::Open => {
                (self.state, self.reopen_reason) = (DecisionState::Decided(made(what)), None);
            }
            // A renewal changes nothing but the date, so there is nothing to apply.
            HoldEvent::Decision(what)
                if what.release
                    && self
                        .expired_release(record.at)
                        .is_some_and(|old| old.digest == what.digest) =>
            {
                self.state = DecisionState::Applied {
                    made: made(what),
                    at: record.at,
                    next: None,
                };
            }
            HoldEvent::Decision(_) => {}
            HoldEvent::Undo { of } => self.reopen(*of, None),
            HoldEvent::Changed { of, changes } => {
                self.reopen(*of, Some(ReopenReason::FilesChanged(changes.clone())))
            }
            HoldEvent::Failed { of, error } => {
                self.reopen(*of, Some(ReopenReason::ApplyFailed(error.clone())))
            }
            HoldEvent::Applying { of } => {
                if let Some(made) = about(of) {
                    self.state = DecisionState::Applying(made);
                }
            }
            HoldEvent::Applied {
                of,
                next_request_id,
                notify,
            } => {
                let Some(made) = about(of) else { return };
                self.lane_notification = notify.then(|| (made.clone(), LaneNotification::Due));
                if made.decision.decision == DecisionVerb::Escalate {
                    (self.state, self.escalation) = (DecisionState::Open, Some(made));
                } else {
                    self.state = DecisionState::Applied {
                        made,
                        at: record.at,
                        next: next_request_id.clone(),
                    };
                }
            }
            HoldEvent::Notifying { of } => self.deliver(*of, LaneNotification::Started),
            HoldEvent::Notified { of, error } => self.deliver(
                *of,
                error
                    .clone()
                    .map_or(LaneNotification::Sent, LaneNotification::Failed),
            ),
        }
    }

    fn reopen(&mut self, of: u32, setback: Option<ReopenReason>) {
        if self
            .unapplied_decision()
            .is_some_and(|made| made.number == of)
        {
            (self.state, self.reopen_reason) = (DecisionState::Open, setback);
        }
    }

    fn deliver(&mut self, of: u32, stage: LaneNotification) {
        if let Some((_, delivery)) = self
            .lane_notification
            .as_mut()
            .filter(|(made, _)| made.number == of)
        {
            *delivery = stage;
        }
    }

    /// The release that has expired.
    pub fn expired_release(&self, now: Timestamp) -> Option<&Decision> {
        self.applied_decision()
            .map(|made| &made.decision)
            .filter(|what| what.release && what.has_expired(now))
    }

    /// The decisions that do not count, each with its number.
    pub fn forged_decisions(&self) -> impl Iterator<Item = (u32, &HoldRecord, ForgeryKind)> {
        self.records
            .iter()
            .filter_map(|(number, record)| match record.as_deref()? {
                record @ HoldRecord {
                    trust: SignatureTrust::Forged(why),
                    ..
                } => Some((*number, record, *why)),
                _ => None,
            })
    }

    /// Whether a record keeps the decision of this number from taking effect.
    pub fn is_voided(&self, number: u32) -> bool {
        self.records
            .iter()
            .filter_map(|(_, record)| record.as_ref())
            .any(|record| record.event.voided_decision_number() == Some(number))
    }

    pub fn next_number(&self) -> u32 {
        self.last_number.saturating_add(1)
    }

    /// The decision that is made but has not taken effect.
    pub fn unapplied_decision(&self) -> Option<&Arc<RecordedDecision>> {
        match &self.state {
            DecisionState::Decided(made) | DecisionState::Applying(made) => Some(made),
            DecisionState::Open | DecisionState::Applied { .. } => None,
        }
    }

    pub fn applied_decision(&self) -> Option<&Arc<RecordedDecision>> {
        match &self.state {
            DecisionState::Applied { made, .. } => Some(made),
            _ => None,
        }
    }

    /// The decision that still has to be applied, or told to the lane.
    pub fn unfinished_decision(&self) -> Option<&Arc<RecordedDecision>> {
        let untold = self.lane_notification.as_ref().filter(|(_, delivery)| {
            matches!(delivery, LaneNotification::Due | LaneNotification::Started)
        });
        untold.map(|(made, _)| made).or(self.unapplied_decision())
    }
}

vocabulary! {
    /// Why a decision does not count.
    ForgeryKind in "forgery" {
        Unsigned = "unsigned", Stranger = "stranger", BadSignature = "bad_signature", Elsewhere = "elsewhere",
        Revived = "revived", NotOwner = "not_owner",
    }
}

vocabulary! {
    /// In order of precedence: an attempt with several reasons raises the first kind among them.
    HoldKind in "hold" {
        Confirm = "confirm", Mismatch = "mismatch", Review = "review", Question = "question", Stop = "stop", Approval = "approval",
    }
}
