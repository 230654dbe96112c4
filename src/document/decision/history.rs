//! The state that a hold's records add up to, and the questions that other code asks about it.

use std::ops::Deref;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::record::{Decision, ForgeryKind, HoldRecord, SignatureTrust};
use crate::base::digest::ManifestChange;
use crate::base::id::RequestId;

/// The clocks of two machines that share a folder never agree exactly, and may differ by this much.
const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_mins(1);

/// A record's number and the record, which is `None` if its file cannot be read.
pub(super) type NumberedRecord = (u32, Option<Arc<HoldRecord>>);

/// A shared handle that dereferences to a [`HoldHistoryData`]. Nearly every hold has no records,
/// and its history then allocates nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HoldHistory(pub(super) Option<Arc<HoldHistoryData>>);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct HoldHistoryData {
    /// The records, oldest first.
    pub records: Vec<NumberedRecord>,
    /// The highest number that is in use under the hold's id, or 0.
    pub last_number: u32,
    pub state: DecisionState,
    /// The decision that passed the hold on to the owner.
    pub escalation: Option<Arc<RecordedDecision>>,
    pub reopen_reason: Option<ReopenReason>,
    /// The last applied decision and how far its notification has got, if the lane is to be told.
    pub lane_notification: Option<(Arc<RecordedDecision>, LaneNotification)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum DecisionState {
    /// The hold waits for a person.
    #[default]
    Open,
    /// The decision is on disk, and has yet to take effect.
    Decided(Arc<RecordedDecision>),
    /// The decision is taking effect, and can no longer be undone.
    Applying(Arc<RecordedDecision>),
    /// The decision has taken effect, and is final.
    Applied {
        made: Arc<RecordedDecision>,
        at: Timestamp,
        /// The revision that the decision registered.
        next: Option<RequestId>,
    },
}

/// A decision with the number, the time and the author of its record.
#[derive(Clone, Debug, PartialEq)]
pub struct RecordedDecision {
    pub number: u32,
    pub at: Timestamp,
    pub by: String,
    pub decision: Decision,
}

/// Why a hold that was decided is open again.
#[derive(Clone, Debug, PartialEq)]
pub enum ReopenReason {
    FilesChanged(Vec<ManifestChange>),
    ApplyFailed(String),
    /// The approved change did not land, for this reason. It is the agent's turn, and no person's.
    SentBack(String),
}

/// How far the lane's `on_decision` command has got with an applied decision.
#[derive(Clone, Debug, PartialEq)]
pub enum LaneNotification {
    Due,
    /// The command is running, or was cut off.
    Started,
    Sent,
    Failed(String),
}

impl HoldHistory {
    /// Notes that another attempt's record has `number` under the same hold id. The stop of `bot`
    /// and the result of `bot.stop` are both called `bot.stop`, so they share their numbers.
    pub fn with_number_reserved(mut self, number: u32) -> Self {
        let history = Arc::make_mut(self.0.get_or_insert_default());
        history.last_number = history.last_number.max(number);
        self
    }
}

impl Deref for HoldHistory {
    type Target = HoldHistoryData;

    fn deref(&self) -> &HoldHistoryData {
        static EMPTY: HoldHistoryData = HoldHistoryData {
            records: Vec::new(),
            last_number: 0,
            state: DecisionState::Open,
            escalation: None,
            reopen_reason: None,
            lane_notification: None,
        };
        self.0.as_deref().unwrap_or(&EMPTY)
    }
}

impl HoldHistoryData {
    /// Returns the number for the hold's next record.
    pub fn next_number(&self) -> u32 {
        self.last_number.saturating_add(1)
    }

    /// Returns the decision that has been made but has not taken effect.
    pub fn unapplied_decision(&self) -> Option<&Arc<RecordedDecision>> {
        match &self.state {
            DecisionState::Decided(recorded) | DecisionState::Applying(recorded) => Some(recorded),
            DecisionState::Open | DecisionState::Applied { .. } => None,
        }
    }

    pub fn applied_decision(&self) -> Option<&Arc<RecordedDecision>> {
        match &self.state {
            DecisionState::Applied { made, .. } => Some(made),
            _ => None,
        }
    }

    /// Returns the decision that the lane has yet to be told of, or else the unapplied one.
    pub fn unfinished_decision(&self) -> Option<&Arc<RecordedDecision>> {
        match &self.lane_notification {
            Some((recorded, LaneNotification::Due | LaneNotification::Started)) => Some(recorded),
            _ => self.unapplied_decision(),
        }
    }

    /// Returns the applied decision if it is a release that has expired by `now`.
    pub fn expired_release(&self, now: Timestamp) -> Option<&Decision> {
        let decision = &self.applied_decision()?.decision;
        if decision.release && decision.has_expired(now) {
            Some(decision)
        } else {
            None
        }
    }

    /// Returns each decision that does not count: its number, its record and the reason.
    pub fn forged_decisions(&self) -> impl Iterator<Item = (u32, &HoldRecord, ForgeryKind)> {
        self.readable_records()
            .filter_map(|(number, record)| match record.trust {
                SignatureTrust::Forged(forgery) => Some((number, record, forgery)),
                _ => None,
            })
    }

    /// Whether a record keeps the decision with this number from taking effect.
    pub fn is_voided(&self, number: u32) -> bool {
        self.readable_records()
            .any(|(_, record)| record.event.voided_decision_number() == Some(number))
    }

    fn readable_records(&self) -> impl Iterator<Item = (u32, &HoldRecord)> {
        self.records
            .iter()
            .filter_map(|(number, record)| Some((*number, record.as_deref()?)))
    }
}

impl RecordedDecision {
    /// Returns when the decision takes effect. A decision that was made after `now` shows that the
    /// clock has been set back, so it waits no longer.
    pub fn takes_effect_at(&self, now: Timestamp) -> Timestamp {
        if self.at.duration_since(now) > CLOCK_TOLERANCE {
            now
        } else {
            self.decision.effective_at
        }
    }
}
