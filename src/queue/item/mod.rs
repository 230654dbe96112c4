//! An item of the queue: an attempt together with the hold that it raises. Lists and commands work
//! with these.
//!
//! The hold is a pure function of the attempt, so recovering from a crash is the same code as
//! normal running, and no hold can be lost. `tests.rs` checks that function.

#[cfg(test)]
mod tests;

use jiff::Timestamp;

use super::attempt::Attempt;
use super::hold::Hold;
use super::hold::rules::derive_hold;
use crate::document::decision::{DecisionState, HoldHistory};

#[derive(Clone, Debug, PartialEq)]
pub struct QueueItem {
    pub attempt: Attempt,
    /// The hold stays until a decision on it has taken effect.
    pub hold: Option<Box<Hold>>,
}

impl AsRef<Self> for QueueItem {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl QueueItem {
    pub fn new(attempt: Attempt) -> Self {
        Self {
            hold: derive_hold(&attempt).map(Box::new),
            attempt,
        }
    }

    /// Returns the hold, if nobody has decided it.
    pub fn open_hold(&self) -> Option<&Hold> {
        self.hold
            .as_deref()
            .filter(|hold| self.attempt.hold_history(&hold.id).state == DecisionState::Open)
    }

    /// Whether it has an open hold from before `moment` that nobody has escalated.
    pub fn has_stale_hold(&self, moment: Timestamp) -> bool {
        self.open_hold().is_some_and(|hold| !hold.is_escalated)
            && self.attempt.updated_at() <= moment
    }

    pub fn hold_history(&self) -> Option<&HoldHistory> {
        self.hold
            .as_ref()
            .map(|hold| self.attempt.hold_history(&hold.id))
    }
}
