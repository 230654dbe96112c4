//! One step of applying a decision. The hold's history says which step comes next:
//!
//! | The history ends with | The step | It records |
//! |---|---|---|
//! | The decision | Check the files, and carry it out | `Applied`, `Changed` or `Failed` |
//! | `Applying` | Finish what was interrupted | The same |
//! | `Applied`, if the lane has a command | Run that command | `Notifying`, then `Notified` |
//! | `Notifying` | None, because the command may have run | `Notified`, with an error |
//!
//! A decision that writes anything besides these records first records `Applying`, which shuts out
//! an undo.

use super::events::{append_event, try_append_event};
use super::lane::{lane_settings, notify_lane};
use super::next_revision::{register_after_failed_landing, register_next_revision};
use crate::base::digest::ManifestChange;
use crate::base::error::Result;
use crate::base::id::{HoldId, RequestId};
use crate::base::phrase::{Phrase, say};
use crate::decision::proposal::{ApplyError, ApplyRun, ProposalOutcome, execute_proposal};
use crate::document::decision::{DecisionState, HoldEvent, LaneNotification, RecordedDecision};
use crate::document::ticket::Proposal;
use crate::queue::attempt::{Attempt, AttemptKind};
use crate::queue::bundle::Bundle;
use crate::queue::context::Context;
use crate::queue::hold::{DecisionOutcome, Hold};
use crate::queue::item::QueueItem;
use crate::run::project::landing::{LandingOutcome, land_in_child};
use crate::workspace::layout::STATE_FILE;

/// Takes the next step for `recorded`. The caller holds the decision's lock.
pub fn apply_next_decision_step(
    ctx: &Context,
    item: &QueueItem,
    hold_id: &HoldId,
    recorded: &RecordedDecision,
) -> Result<()> {
    let applier = Applier {
        ctx,
        attempt: &item.attempt,
        hold_id,
        current_hold: item.hold.as_deref(),
        recorded,
    };
    let history = item.attempt.hold_history(hold_id);
    match (&history.lane_notification, &history.state) {
        (Some((_, LaneNotification::Due)), _) => notify_lane(ctx, &item.attempt, hold_id, recorded),
        (Some((_, LaneNotification::Started)), _) => applier.record_interrupted_notification(),
        (_, DecisionState::Applying(_)) => applier.resume(),
        _ => applier.begin(),
    }
}

/// A decision that is being applied, with its attempt as that was read under the decision's lock.
struct Applier<'a> {
    ctx: &'a Context,
    attempt: &'a Attempt,
    /// The hold that was decided.
    hold_id: &'a HoldId,
    /// The hold that the attempt's files give rise to at present.
    current_hold: Option<&'a Hold>,
    recorded: &'a RecordedDecision,
}

impl Applier<'_> {
    /// Carries out a decision that nobody has begun to apply, unless its files have changed.
    fn begin(&self) -> Result<()> {
        let changes = match self.changes_since_decision() {
            Ok(changes) => changes,
            Err(error) => return self.record_if_current(self.failed_event(&error.cause)),
        };
        if !changes.is_empty() {
            return self.record_if_current(self.changed_event(changes));
        }

        let proposal = self.released_proposal();
        if proposal.is_none() && !self.lands_change() && !self.asks_for_next_revision() {
            return self.record_if_current(self.applied_event(None));
        }

        let applying = HoldEvent::Applying {
            of: self.recorded.number,
        };
        if !try_append_event(self.ctx, self.attempt, self.hold_id, applying)? {
            return Ok(());
        }
        let outcome = match proposal {
            Some(proposal) => self.execute_proposal(proposal, ApplyRun::First)?,
            None if self.lands_change() => self.land()?,
            None => self.register_next_revision(),
        };
        self.record(&outcome)
    }

    /// Finishes a decision whose applier was interrupted after it had recorded `Applying`.
    fn resume(&self) -> Result<()> {
        if let Some(proposal) = self.released_proposal() {
            let outcome = self.execute_proposal(proposal, ApplyRun::Resumed)?;
            return self.record_if_current(outcome);
        }
        if self.lands_change() {
            return self.record_if_current(self.land()?);
        }
        if let Some(next) = &self.attempt.superseded_by {
            return self.record_if_current(self.applied_event(Some(next.clone())));
        }
        // Sophie's registrar leaves a whole request or nothing. A lane's own may have left
        // anything, so it is not run again.
        if lane_settings(self.ctx, self.attempt).is_some_and(|lane| lane.register.is_some()) {
            return self.record_if_current(self.failed_event(&say!("tool.cut_off")));
        }
        let outcome = self.register_next_revision();
        self.record(&outcome)
    }

    fn record_interrupted_notification(&self) -> Result<()> {
        self.record_if_current(HoldEvent::Notified {
            of: self.recorded.number,
            error: Some(say!("tool.cut_off").text(self.ctx.lang)),
        })
    }

    /// Returns how the attempt differs from what was decided on.
    fn changes_since_decision(&self) -> Result<Vec<ManifestChange>> {
        let decision = &self.recorded.decision;
        let manifest = Bundle::load(&self.ctx.workspace, self.attempt)?.manifest;
        let mut changes = manifest.changes_since(&decision.manifest);
        if let Some(next) = &self.attempt.superseded_by {
            changes.push(ManifestChange::Added(next.to_string()));
        }

        // A difference that no listed file accounts for is put down to the state file.
        let is_same_hold = self
            .current_hold
            .is_some_and(|hold| hold.id == *self.hold_id && hold.kind == decision.kind);
        if changes.is_empty() && (!is_same_hold || manifest.digest() != decision.digest) {
            changes.push(ManifestChange::Edited(STATE_FILE.into()));
        }
        Ok(changes)
    }

    /// Returns the attempt's proposal, if it is one and the decision releases it.
    fn released_proposal(&self) -> Option<&Proposal> {
        match self.attempt.kind() {
            AttemptKind::Proposal(proposal) if self.recorded.decision.release => Some(proposal),
            _ => None,
        }
    }

    fn lands_change(&self) -> bool {
        self.recorded.decision.release && self.attempt.has_change_to_land()
    }

    /// Lands the approved change, and returns the event that says how that went.
    fn land(&self) -> Result<HoldEvent> {
        let (error, sent_back) = match land_in_child(self.ctx, self.attempt)? {
            LandingOutcome::Landed => return Ok(self.applied_event(None)),
            LandingOutcome::Blocked(error) => (error, false),
            LandingOutcome::SentBack(reason) => {
                // The hub sends a task's work back by itself.
                if self.attempt.hub_task().is_none() {
                    register_after_failed_landing(self.ctx, self.attempt, &reason)?;
                }
                (reason, true)
            }
        };
        Ok(HoldEvent::Failed {
            of: self.recorded.number,
            error,
            sent_back,
        })
    }

    fn asks_for_next_revision(&self) -> bool {
        let verb = self.recorded.decision.decision;
        self.current_hold
            .is_some_and(|hold| hold.outcome(verb) == DecisionOutcome::NextRevision)
    }

    /// Carries out the proposal, and returns the event that says how that went.
    fn execute_proposal(&self, proposal: &Proposal, run: ApplyRun) -> Result<HoldEvent> {
        let outcome = execute_proposal(self.ctx, self.attempt, proposal, self.recorded, run)?;
        Ok(match outcome {
            ProposalOutcome::Applied => self.applied_event(None),
            ProposalOutcome::NotApplied(ApplyError::Changed(changes)) => {
                self.changed_event(changes)
            }
            ProposalOutcome::NotApplied(ApplyError::Failed(error)) => HoldEvent::Failed {
                of: self.recorded.number,
                error: error.cause.text_with_hint(self.ctx.lang),
                sent_back: false,
            },
        })
    }

    /// Registers the next revision, and returns the event that says how that went.
    fn register_next_revision(&self) -> HoldEvent {
        match register_next_revision(self.ctx, self.attempt, &self.recorded.decision) {
            Ok(next_request_id) => self.applied_event(next_request_id),
            Err(error) => self.failed_event(&error.cause),
        }
    }

    fn applied_event(&self, next_request_id: Option<RequestId>) -> HoldEvent {
        let lane = lane_settings(self.ctx, self.attempt);
        HoldEvent::Applied {
            of: self.recorded.number,
            next_request_id,
            notify: lane.is_some_and(|lane| lane.on_decision.is_some()),
        }
    }

    fn changed_event(&self, changes: Vec<ManifestChange>) -> HoldEvent {
        HoldEvent::Changed {
            of: self.recorded.number,
            changes,
        }
    }

    fn failed_event(&self, cause: &Phrase) -> HoldEvent {
        HoldEvent::Failed {
            of: self.recorded.number,
            error: cause.text(self.ctx.lang),
            sent_back: false,
        }
    }

    /// Records the event, whatever else has been recorded since the attempt was read.
    fn record(&self, event: &HoldEvent) -> Result<()> {
        append_event(self.ctx, self.attempt, self.hold_id, event)
    }

    /// Records the event, unless another record such as an undo has come first. In that case the
    /// next step starts from the new history.
    fn record_if_current(&self, event: HoldEvent) -> Result<()> {
        try_append_event(self.ctx, self.attempt, self.hold_id, event)?;
        Ok(())
    }
}
