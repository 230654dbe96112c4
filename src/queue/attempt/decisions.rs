//! What people have decided about an attempt.
//!
//! An attempt has two possible holds, each with its own history of records: one on its finished
//! work, named `<id>`, and one on work that has stopped, named `<id>.stop`.

use std::sync::Arc;

use super::Attempt;
use crate::base::id::HoldId;
use crate::base::vocabulary::{ParsedWord, Verdict};
use crate::document::decision::ReopenReason;
use crate::document::decision::{
    Decision, DecisionVerb, HoldHistory, HoldRecord, RecordedDecision,
};
use crate::document::ticket::TicketKind;
use crate::queue::state::FailureCause;

impl Attempt {
    pub fn hold_histories(&self) -> [(HoldId, &HoldHistory); 2] {
        [
            (HoldId::for_stop(&self.id), &self.stop_history),
            (HoldId::for_result(&self.id), &self.result_history),
        ]
    }

    /// Returns the history of `hold`, which is one of this attempt's two.
    pub fn hold_history(&self, hold: &HoldId) -> &HoldHistory {
        if **hold == *self.id {
            &self.result_history
        } else {
            &self.stop_history
        }
    }

    /// Returns the readable records of both its holds, oldest first.
    pub fn hold_records(&self) -> Vec<&Arc<HoldRecord>> {
        let mut records: Vec<_> = [&self.stop_history, &self.result_history]
            .iter()
            .flat_map(|history| &history.records)
            .filter_map(|(_, record)| record.as_ref())
            .collect();
        records.sort_by_key(|record| record.at);
        records
    }

    /// Returns why its approved change has gone back to the agent and not landed, if it has.
    pub fn landing_objection(&self) -> Option<&str> {
        match &self.result_history.reopen_reason {
            Some(ReopenReason::SentBack(reason)) => Some(reason),
            _ => None,
        }
    }

    /// Whether a decision that releases its finished work has been applied.
    pub(in crate::queue) fn has_applied_release(&self) -> bool {
        let applied = self.result_history.applied_decision();
        applied.is_some_and(|recorded| recorded.decision.release)
    }

    /// Returns the decision by which a person has sent it back, whether or not that has taken effect.
    pub fn rework_decision(&self) -> Option<&Decision> {
        [&self.result_history, &self.stop_history]
            .into_iter()
            .filter_map(|history| history.unapplied_decision().or(history.applied_decision()))
            .map(|recorded| &recorded.decision)
            .find(|decision| decision.decision == DecisionVerb::Rework)
    }

    /// Whether other work stands still until a person decides this attempt's hold.
    pub fn is_blocking(&self) -> bool {
        let is_decided = self.stop_history.applied_decision().is_some()
            || self.result_history.applied_decision().is_some();
        let is_open = self.superseded_by.is_none() && !is_decided && !self.is_hold_closed;
        self.blocked_scope().is_some() && is_open && !self.is_in_progress()
    }

    /// Whether a verdict makes its hold the owner's to decide.
    pub fn is_escalated_by_verdict(&self) -> bool {
        let verdict_in_ticket = match self.ticket_kind() {
            Some(TicketKind::Check { verdict, .. }) => Some(*verdict),
            Some(TicketKind::Result { verdict, .. }) => *verdict,
            _ => None,
        };
        if verdict_in_ticket == Some(Verdict::Escalate) {
            return true;
        }
        // A review step's verdict is about other work.
        !self.is_review() && self.verdict().and_then(ParsedWord::known) == Some(Verdict::Escalate)
    }

    /// Returns the applied decisions whose notes are a person's instructions.
    pub fn instructing_decisions(&self) -> impl Iterator<Item = &RecordedDecision> {
        [&self.stop_history, &self.result_history]
            .into_iter()
            .filter_map(|history| history.applied_decision())
            .map(|recorded| &**recorded)
            .filter(|recorded| self.is_instruction(&recorded.decision))
    }

    /// Whether the decision's note tells an agent what to do. An answer pasted from a chat does
    /// not, nor does the approval that lets a paused runner or a spent budget go on.
    pub fn is_instruction(&self, decision: &Decision) -> bool {
        let only_unblocks = decision.is_approval() && self.blocked_scope().is_some();
        !self.is_pasted_answer(decision) && !only_unblocks
    }

    /// Returns the answer that a person has pasted for the manual runner.
    pub fn pasted_answer(&self) -> Option<&str> {
        let decision = self.decision_behind_next_revision()?;
        if self.is_pasted_answer(decision) {
            Some(&decision.note)
        } else {
            None
        }
    }

    /// Whether a budget has stopped the attempt, and a person has said to go on.
    pub fn is_budget_override_approved(&self) -> bool {
        self.cause() == Some(FailureCause::Budget)
            && self
                .decision_behind_next_revision()
                .is_some_and(Decision::is_approval)
    }

    /// Whether the decision's note is the work itself, pasted back for the manual runner.
    pub(super) fn is_pasted_answer(&self, decision: &Decision) -> bool {
        self.cause() == Some(FailureCause::Manual) && decision.decision == DecisionVerb::Answer
    }

    /// Returns the decision on its stop that has led to the next revision. The revision is written
    /// before the decision is recorded as applied, so an unapplied decision counts too.
    fn decision_behind_next_revision(&self) -> Option<&Decision> {
        let history = &self.stop_history;
        let recorded = history
            .applied_decision()
            .or(history.unapplied_decision())?;
        if self.superseded_by.is_some() {
            Some(&recorded.decision)
        } else {
            None
        }
    }
}
