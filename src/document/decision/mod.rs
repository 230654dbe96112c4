//! A hold's history: a numbered series of records, and the state that they add up to.
//!
//! A person's [`Decision`] is one [`HoldRecord`]. Later records say what became of it, for example
//! that it was undone or applied. No record is ever changed, so [`HoldHistory::from_records`]
//! replays them to find the hold's [`DecisionState`].
//!
//! - `record.rs` has the format of one record.
//! - `annotations.rs` has the comments and the accepted doubts that a decision can carry.
//! - `history.rs` has the state of a hold, and answers questions about it.
//! - `replay.rs` works that state out from the records.

mod annotations;
mod history;
mod record;
mod replay;

pub use annotations::{Annotations, Comment, Passage, short_file_name, without_comment_quotes};
pub use history::{DecisionState, HoldHistory, LaneNotification, RecordedDecision, ReopenReason};
pub use record::{
    Decision, DecisionVerb, EvidencePackage, ForgeryKind, HoldEvent, HoldKind, HoldRecord,
    SignatureTrust,
};
