//! Holds: attempts that wait for a person.
//!
//! No file records a hold. [`rules::derive_hold`] works it out from the attempt's files each time,
//! and gives it one or more [`HoldReason`]s, which are in `reason.rs`, and `summary.rs` words
//! them briefly. This file has the [`Hold`] itself,
//! which says what a person may decide and what each decision would do.

mod reason;
pub mod rules;
mod summary;

use crate::base::id::HoldId;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::document::decision::{DecisionVerb, HoldKind};
use crate::document::ticket::Action;

pub use reason::HoldReason;

#[derive(Clone, Debug, PartialEq)]
pub struct Hold {
    pub id: HoldId,
    pub kind: HoldKind,
    pub reasons: Vec<HoldReason>,
    /// Whether the owner has to decide it.
    pub is_escalated: bool,
    /// Whether there is finished work that an approval would release.
    pub approval_releases: bool,
    /// Whether Sophie runs the lane, and so can make stopped work go on.
    pub in_own_lane: bool,
    /// Whether an approval lets a task go on with things as they are.
    pub approval_resumes_task: bool,
    /// Whether the hold is on one of the hub's own records, so that the hub acts on the decision.
    pub on_hub_record: bool,
    /// Whether there is anyone to send the work back to.
    pub is_reworkable: bool,
    /// What an approval does, where that is something other than releasing work.
    pub approval_effect: Option<Phrase>,
}

/// What a decision does once it takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecisionOutcome {
    Release,
    NextRevision,
    /// The hub takes the task on from there.
    ResumeTask,
    /// Another dispatcher owns the work, so Sophie only tells it of the decision.
    NotifyDispatcher,
    Escalate,
    Close,
}

impl Hold {
    /// Returns the decisions that make sense here, the usual one first.
    pub fn allowed_verbs(&self) -> Vec<DecisionVerb> {
        let mut verbs = vec![self.usual_verb()];
        if self.is_reworkable {
            verbs.push(DecisionVerb::Rework);
        }
        verbs.extend([
            DecisionVerb::Escalate,
            DecisionVerb::Reject,
            DecisionVerb::Dismiss,
        ]);
        verbs
    }

    pub fn usual_verb(&self) -> DecisionVerb {
        if self.kind == HoldKind::Question {
            DecisionVerb::Answer
        } else {
            DecisionVerb::Approve
        }
    }

    pub fn outcome(&self, verb: DecisionVerb) -> DecisionOutcome {
        match verb {
            DecisionVerb::Approve if self.approval_releases => DecisionOutcome::Release,
            DecisionVerb::Approve if self.approval_resumes_task => DecisionOutcome::ResumeTask,
            DecisionVerb::Rework | DecisionVerb::Answer if self.on_hub_record => {
                DecisionOutcome::ResumeTask
            }
            DecisionVerb::Approve if !self.in_own_lane => DecisionOutcome::NotifyDispatcher,
            DecisionVerb::Approve | DecisionVerb::Rework | DecisionVerb::Answer => {
                DecisionOutcome::NextRevision
            }
            DecisionVerb::Escalate => DecisionOutcome::Escalate,
            DecisionVerb::Reject | DecisionVerb::Dismiss => DecisionOutcome::Close,
        }
    }

    /// Whether `verb` approves work in spite of something that is wrong with it.
    pub fn is_override(&self, verb: DecisionVerb) -> bool {
        verb == DecisionVerb::Approve
            && !matches!(self.kind, HoldKind::Approval | HoldKind::Confirm)
    }

    pub fn needs_note(&self, verb: DecisionVerb) -> bool {
        self.is_override(verb)
            || matches!(
                verb,
                DecisionVerb::Rework | DecisionVerb::Escalate | DecisionVerb::Answer
            )
    }

    /// Returns the command for the usual decision, as it has to be typed. Contradicted work usually
    /// goes back.
    pub fn suggested_command(&self, id: &str) -> String {
        let verb = match self.reasons.first() {
            Some(HoldReason::Contradicted(_)) => DecisionVerb::Rework,
            _ => self.usual_verb(),
        };
        let note_flag = if self.needs_note(verb) {
            " -m \"…\""
        } else {
            ""
        };
        format!("sophie {} {id}{note_flag}", verb.name())
    }

    /// Names the usual decision, and says what it would do.
    pub fn default_effect_phrase(&self) -> Phrase {
        let verb = self.usual_verb();
        say!(
            "common.because",
            what = verb.label(),
            why = self.effect_phrase(verb)
        )
    }

    /// Says what `verb` would do, for the person who is about to choose it.
    pub fn effect_phrase(&self, verb: DecisionVerb) -> Phrase {
        match self.outcome(verb) {
            DecisionOutcome::Release => match &self.approval_effect {
                Some(effect) => effect.clone(),
                None if let Some(action) = self.action() => {
                    say!("effect.run_action", name = &action.name)
                }
                None if self.is_override(verb) => say!("effect.override"),
                None => say!("effect.release"),
            },
            DecisionOutcome::ResumeTask => match verb {
                DecisionVerb::Approve if self.kind == HoldKind::Confirm => say!("effect.delegate"),
                DecisionVerb::Approve => say!("effect.resume"),
                DecisionVerb::Answer if let [HoldReason::TwoReadings(_)] = self.reasons[..] => {
                    say!("effect.reintake")
                }
                DecisionVerb::Answer => say!("effect.route"),
                _ if self.is_before_work() => say!("effect.reintake"),
                _ => say!("effect.rework"),
            },
            DecisionOutcome::NextRevision => match verb {
                DecisionVerb::Approve => say!("effect.run_again"),
                DecisionVerb::Answer if self.reasons.contains(&HoldReason::AwaitsPastedAnswer) => {
                    say!("effect.paste")
                }
                DecisionVerb::Answer => say!("effect.answer"),
                _ => say!("effect.rework"),
            },
            DecisionOutcome::NotifyDispatcher => say!("effect.go_on"),
            DecisionOutcome::Escalate => say!("effect.escalate"),
            DecisionOutcome::Close if verb == DecisionVerb::Reject => say!("effect.reject"),
            DecisionOutcome::Close => say!("effect.dismiss"),
        }
    }

    /// Returns the action that an approval sets off.
    pub fn action(&self) -> Option<&Action> {
        self.reasons.iter().find_map(|reason| match reason {
            HoldReason::ActionNeedsApproval(action) => Some(action),
            _ => None,
        })
    }

    /// Whether the hold stops a task at its intake, before any step has run.
    fn is_before_work(&self) -> bool {
        self.on_hub_record
            && self.reasons.iter().all(|reason| {
                matches!(
                    reason,
                    HoldReason::Unrouted(_)
                        | HoldReason::IntakeFailed(_)
                        | HoldReason::Guard(_)
                        | HoldReason::StopConditionMet(_)
                )
            })
    }
}
