//! Risks in what goes into a task and what comes out: stop conditions, review triggers, and the
//! review by rules. Like the evidence gate it is pure and uses no model.

mod cues;
mod leaks;
mod output;
mod prose;
mod reported_stops;
mod rules;
mod stops;
#[cfg(test)]
mod tests;
mod triggers;

use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{Status, Verdict};
use crate::config::policy::Policy;
use crate::document::guard::GuardedAct;
use crate::evidence::GateReport;

pub use rules::review_by_rules;
pub use stops::{find_stops_in_inputs, find_stops_in_work};
pub use triggers::{find_triggers_in_request, find_triggers_in_work};

/// A text, and what to call it.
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
    /// None where the evidence gate is off.
    pub evidence: Option<&'a GateReport>,
    /// Whether it is meant to go outside in the end. It then ends in an approval in any case.
    pub is_outward: bool,
    /// What the operator has allowed for this task.
    pub granted_acts: &'a [GuardedAct],
}

pub struct RuleReview {
    pub verdict: Verdict,
    /// The weightiest first.
    pub remarks: Vec<ReviewRemark>,
}

pub struct ReviewRemark {
    pub severity: RemarkSeverity,
    /// What was found and where, and for a fault the one thing to do. It never repeats a secret.
    pub phrase: Phrase,
    /// Names the reason, whatever the line, the file's folder and the language.
    pub key: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RemarkSeverity {
    /// It decides the verdict.
    Fault(Verdict),
    /// An item for the final approval.
    Approval,
    Risk,
}

/// The workspace's patterns that cannot be used. While there is one, all work stops and every review holds.
pub fn invalid_pattern_messages(policy: &Policy) -> Vec<Phrase> {
    cues::invalid_patterns(policy)
        .into_iter()
        .map(|pattern| say!("problem.bad_pattern", pattern = pattern))
        .collect()
}
