//! Given the files, what happens next. Everything here is a pure function, so recovering from a
//! crash is the same code as normal running, and no hold can be lost.

mod conclude;
pub mod course;
mod holds;
pub mod limits;
mod lineage;
pub mod spending;
pub mod task;

pub use conclude::conclusion;
pub use holds::{hold, is_finished, shortfalls, urgency};
pub use lineage::latest;

use jiff::Timestamp;

use crate::model::attempt::Attempt;
use crate::model::decision::{History, Standing};
use crate::model::hold::Hold;

/// An attempt, with the hold that it raises.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub attempt: Attempt,
    /// Until a decision on it has taken effect.
    pub hold: Option<Box<Hold>>,
}

impl AsRef<Self> for Item {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl Item {
    pub fn new(attempt: Attempt) -> Self {
        Self { hold: hold(&attempt).map(Box::new), attempt }
    }

    /// The hold, if nobody has decided it.
    pub fn open_hold(&self) -> Option<&Hold> {
        self.hold.as_deref().filter(|hold| self.attempt.history(&hold.id).standing == Standing::Open)
    }

    /// Whether it is an open hold from before `moment`, which nobody has thought worth escalating.
    pub fn is_past(&self, moment: Timestamp) -> bool {
        self.open_hold().is_some_and(|hold| !hold.escalated) && self.attempt.updated() <= moment
    }

    pub fn hold_history(&self) -> Option<&History> {
        self.hold.as_ref().map(|hold| self.attempt.history(&hold.id))
    }
}

#[cfg(test)]
mod tests;
