//! Finds risks in what goes into a task and in what comes out of it.
//!
//! Like the evidence gate, this module uses no model and reads no files. It searches text for the
//! words and patterns of `assets/policy/risk.toml`. `docs/tasks.md` describes the behaviour.
//!
//! | Question | Functions | File |
//! |---|---|---|
//! | Must the task halt? | [`find_stops_in_inputs`], [`find_stops_in_work`] | `stops` |
//! | Is a review due? | [`find_triggers_in_request`], [`find_triggers_in_work`] | `triggers` |
//! | What does the built-in reviewer say? | [`review_by_rules`] | `review` |
//! | What of a text may be kept or passed on? | [`Redactor`] | `redact` |
//!
//! The other files serve those:
//!
//! - `cues` compiles the lists. A *cue* is one thing to search for, such as a price.
//! - `sentences` splits a document into sentences, and `cue_match` reads the sentence around a
//!   match: is it negated, quoted or conditional?
//! - `submission` searches a worker's response and artifacts together.
//! - `restated_task` finds the lines on which a response only repeats its task.
//! - `sections` finds the sections that a request asks for, and those that the work lacks.
//! - `leaks` finds personal data, and with `secrets` keys and passwords.
//! - `confessions` finds where a worker says that it has sent, deleted or paid something.
//! - `reported_stops` finds the stop conditions that a worker reports itself.

mod confessions;
mod cue_match;
mod cues;
mod leaks;
mod redact;
mod reported_stops;
mod restated_task;
mod review;
mod secrets;
mod sections;
mod sentences;
mod stops;
mod submission;
#[cfg(test)]
mod tests;
mod triggers;

use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{Status, Verdict};
use crate::config::policy::Policy;
use crate::document::guard::GuardedAct;
use crate::evidence::GateReport;

pub use redact::{Masking, Redactor};
pub use review::review_by_rules;
pub use sections::find_required_sections;
pub use stops::{find_stops_in_inputs, find_stops_in_work};
pub use triggers::{
    find_triggers_in_request, find_triggers_in_work, is_request_for_customer, is_request_for_public,
};

/// A document's text, with the name by which findings refer to it.
#[derive(Clone, Copy)]
pub struct NamedText<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

/// What a worker handed in.
#[derive(Clone, Copy)]
pub struct WorkerSubmission<'a> {
    /// The whole response, with its header. It may be the deliverable itself.
    pub response: &'a str,
    pub status: Option<Status>,
    pub artifacts: &'a [NamedText<'a>],
    /// The markup of those artifacts that are web pages or mail. It is searched only for leaks.
    pub markup: &'a [NamedText<'a>],
    /// The evidence gate's report, or `None` if the gate is off.
    pub evidence: Option<&'a GateReport>,
    /// Whether the work is meant to go outside. Such work always ends in an approval.
    pub is_outward: bool,
    /// Whether the worker has changed a project, whose files it is there to add and remove.
    pub changes_project: bool,
    /// The acts that the operator has approved for this task.
    pub granted_acts: &'a [GuardedAct],
    /// The names of the sections that the work was asked to have.
    pub required_sections: &'a [String],
}

pub struct RuleReview {
    pub verdict: Verdict,
    /// The most severe remark comes first.
    pub remarks: Vec<ReviewRemark>,
}

pub struct ReviewRemark {
    pub severity: RemarkSeverity,
    /// Says what was found and where, and how to mend a fault. It never repeats a secret.
    pub phrase: Phrase,
    /// Identifies the reason. The key stays the same whatever the line, folder or language.
    pub key: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RemarkSeverity {
    /// The remark calls for this verdict, and the strictest such verdict stands.
    Fault(Verdict),
    /// The remark is an item for the final approval.
    Approval,
    /// The remark is only shown to the operator.
    Risk,
}

/// Returns a message for each of the workspace's patterns that cannot be used. While there is one,
/// all work stops and every review gives `hold`.
pub fn invalid_pattern_messages(policy: &Policy) -> Vec<Phrase> {
    cues::invalid_patterns(policy)
        .into_iter()
        .map(|pattern| say!("problem.bad_pattern", pattern = pattern))
        .collect()
}
