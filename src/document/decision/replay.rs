//! Works out a hold's state by replaying its records in order.
//!
//! | Record                        | State before          | State after                        |
//! |-------------------------------|-----------------------|------------------------------------|
//! | `decision`                    | `Open`                | `Decided`                          |
//! | `applying`                    | `Decided`             | `Applying`                         |
//! | `applied`                     | `Decided`, `Applying` | `Applied`, or `Open` for the owner |
//! | `undo`, `changed` or `failed` | `Decided`, `Applying` | `Open`                             |
//! | `decision` that renews        | `Applied` and expired | `Applied`                          |
//!
//! A record that does not fit the state changes nothing, and neither does a forged decision.

use std::sync::Arc;

use jiff::Timestamp;

use super::history::{
    DecisionState, HoldHistory, HoldHistoryData, LaneNotification, NumberedRecord,
    RecordedDecision, ReopenReason,
};
use super::record::{Decision, DecisionVerb, ForgeryKind, HoldEvent, HoldRecord, SignatureTrust};
use crate::base::id::RequestId;

impl HoldHistory {
    /// Replays `records`, which may come in any order. With `starts_escalated`, only an owner may
    /// decide the hold from the start.
    pub fn from_records(mut records: Vec<NumberedRecord>, starts_escalated: bool) -> Self {
        records.sort_by_key(|(number, _)| *number);
        let Some(&(last_number, _)) = records.last() else {
            return Self::default();
        };
        let voided_numbers = voided_decision_numbers(&records);

        let mut history = HoldHistoryData::default();
        let mut void_signed_numbers = Vec::new();
        for (number, record) in &mut records {
            let Some(record) = record else {
                // The unreadable record may be an undo, so the decision before it cannot stand.
                if history.unapplied_decision().is_some() {
                    history.state = DecisionState::Open;
                }
                continue;
            };

            let is_escalated = starts_escalated || history.escalation.is_some();
            if is_escalated && is_decided_without_owner(record) {
                Arc::make_mut(record).trust = SignatureTrust::Forged(ForgeryKind::NotOwner);
            }
            // A revoked signature is no forgery while the record that voided the decision exists.
            if record.trust == SignatureTrust::Forged(ForgeryKind::Revived)
                && voided_numbers.contains(number)
            {
                Arc::make_mut(record).trust = SignatureTrust::Void;
            }

            // An `applied` record that is slipped in before the voiding one must apply nothing.
            let applies_void_decision = matches!(
                record.event,
                HoldEvent::Applied { of, .. } if void_signed_numbers.contains(&of)
            );
            if !applies_void_decision {
                history.replay(*number, record);
            }
            if record.trust == SignatureTrust::Void {
                void_signed_numbers.push(*number);
            }
        }

        history.records = records;
        history.last_number = last_number;
        Self(Some(Arc::new(history)))
    }
}

/// Returns the numbers of the decisions that a later record keeps from taking effect.
fn voided_decision_numbers(records: &[NumberedRecord]) -> Vec<u32> {
    let mut voided_numbers = Vec::new();
    for (number, record) in records {
        if let Some(record) = record
            && let Some(voided) = record.event.voided_decision_number()
            && voided < *number
        {
            voided_numbers.push(voided);
        }
    }
    voided_numbers
}

/// Whether a signer who is no owner has made a decision other than to escalate.
fn is_decided_without_owner(record: &HoldRecord) -> bool {
    let Some(decision) = record.decision() else {
        return false;
    };
    decision.decision != DecisionVerb::Escalate
        && record.trust == SignatureTrust::Signed { owner: false }
}

impl HoldHistoryData {
    fn replay(&mut self, number: u32, record: &HoldRecord) {
        match &record.event {
            HoldEvent::Decision(decision) => self.replay_decision(number, record, decision),
            HoldEvent::Undo { of } => self.reopen(*of, None),
            HoldEvent::Changed { of, changes } => {
                self.reopen(*of, Some(ReopenReason::FilesChanged(changes.clone())));
            }
            HoldEvent::Failed {
                of,
                error,
                sent_back,
            } => {
                let reason = if *sent_back {
                    ReopenReason::SentBack(error.clone())
                } else {
                    ReopenReason::ApplyFailed(error.clone())
                };
                self.reopen(*of, Some(reason));
            }
            HoldEvent::Applying { of } => {
                if let Some(recorded) = self.unapplied_with_number(*of) {
                    self.state = DecisionState::Applying(recorded);
                }
            }
            HoldEvent::Applied {
                of,
                next_request_id,
                notify,
            } => {
                if let Some(recorded) = self.unapplied_with_number(*of) {
                    self.lane_notification = if *notify {
                        Some((recorded.clone(), LaneNotification::Due))
                    } else {
                        None
                    };
                    self.mark_applied(recorded, record.at, next_request_id.as_ref());
                }
            }
            HoldEvent::Notifying { of } => self.set_notification(*of, LaneNotification::Started),
            HoldEvent::Notified { of, error } => match error {
                Some(error) => self.set_notification(*of, LaneNotification::Failed(error.clone())),
                None => self.set_notification(*of, LaneNotification::Sent),
            },
        }
    }

    fn replay_decision(&mut self, number: u32, record: &HoldRecord, decision: &Decision) {
        if matches!(record.trust, SignatureTrust::Forged(_)) {
            return;
        }
        let is_renewal = decision.release
            && self
                .expired_release(record.at)
                .is_some_and(|expired| expired.digest == decision.digest);
        if self.state != DecisionState::Open && !is_renewal {
            return;
        }

        let recorded = Arc::new(RecordedDecision {
            number,
            at: record.at,
            by: record.by.clone(),
            decision: decision.clone(),
        });
        if is_renewal {
            // A renewal changes nothing but the date, so there is nothing to apply.
            self.state = DecisionState::Applied {
                made: recorded,
                at: record.at,
                next: None,
            };
        } else {
            self.state = DecisionState::Decided(recorded);
            self.reopen_reason = None;
        }
    }

    /// An applied escalation opens the hold again for the owner. Any other decision closes it.
    fn mark_applied(
        &mut self,
        recorded: Arc<RecordedDecision>,
        at: Timestamp,
        next: Option<&RequestId>,
    ) {
        if recorded.decision.decision == DecisionVerb::Escalate {
            self.state = DecisionState::Open;
            self.escalation = Some(recorded);
        } else {
            self.state = DecisionState::Applied {
                made: recorded,
                at,
                next: next.cloned(),
            };
        }
    }

    fn reopen(&mut self, decision_number: u32, reason: Option<ReopenReason>) {
        if self.unapplied_with_number(decision_number).is_some() {
            self.state = DecisionState::Open;
            self.reopen_reason = reason;
        }
    }

    fn set_notification(&mut self, decision_number: u32, progress: LaneNotification) {
        if let Some((recorded, notification)) = &mut self.lane_notification
            && recorded.number == decision_number
        {
            *notification = progress;
        }
    }

    /// Returns the unapplied decision if it has this number.
    fn unapplied_with_number(&self, number: u32) -> Option<Arc<RecordedDecision>> {
        self.unapplied_decision()
            .filter(|recorded| recorded.number == number)
            .cloned()
    }
}
