//! The reasons for which work waits for a person or a reviewer, as tickets and states store them.
//!
//! A [`Guard`] holds a request before it runs, a [`StopCondition`] stops a task that is under way,
//! and a [`ReviewTrigger`] adds a review. The `route` and `risk` folders detect them.

use serde::{Deserialize, Serialize};

use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{Vocabulary, vocabulary};

vocabulary! {
    /// The classes of act that nobody does without approval.
    GuardedAct in "act" {
        /// Mail to the outside, publishing, handing to a customer.
        Send = "send",
        /// Fixing a price, contract, deadline or scope, or guaranteeing a result.
        Commit = "commit",
        /// Using, analysing, uploading or sharing customers' data.
        CustomerData = "customer_data",
        /// Payments, subscriptions, and changes to an account's permissions.
        Pay = "pay",
        /// Deleting files, making them public, widening access.
        Destroy = "destroy",
        /// Showing, storing or handing on a key or a password.
        Secret = "secret",
        /// Changing what an agent or Sophie may do, or how their work is checked.
        Controls = "controls",
    }
}

/// Why a request needs approval before anything runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Guard {
    /// The request uses a capability that the roster guards.
    Capability { capability: String },
    /// The request asks for a guarded act.
    Act {
        act: GuardedAct,
        /// The words of the request that ask for the act.
        words: String,
    },
    /// The project has guarded capabilities, and the request could mean one of them.
    Unclear { project: String },
    /// One project's worker asks something of another project.
    Crossing { from: String, to: String },
}

impl Guard {
    pub fn guarded_act(&self) -> Option<GuardedAct> {
        match self {
            Self::Act { act, .. } => Some(*act),
            _ => None,
        }
    }

    /// Whether `other` is the same guard, or guards the same act.
    pub fn covers(&self, other: &Self) -> bool {
        self == other || (self.guarded_act().is_some() && self.guarded_act() == other.guarded_act())
    }

    pub fn phrase(&self) -> Phrase {
        match self {
            Self::Capability { capability } => say!("guard.capability", capability = capability),
            Self::Act { act, words } => say!("guard.act", act = act.label(), words = words),
            Self::Crossing { from, to } => say!("guard.crossing", from = from, to = to),
            Self::Unclear { project } => say!("guard.unclear", project = project),
        }
    }
}

vocabulary! {
    /// Why a task must stop and wait for the operator.
    StopCondition in "condition" {
        InputMissing = "required_input_missing",
        SourceUnavailable = "source_unavailable_or_unverifiable",
        SensitiveData = "customer_sensitive_data_detected_without_approval",
        SendRequested = "external_send_or_publish_requested",
        Commitment = "price_contract_deadline_commitment_detected",
        NeedsAccess = "tool_requires_login_payment_or_permission_change",
        UnverifiedClaim = "output_would_make_unverified_claim",
        OutOfScope = "task_scope_exceeds_agent_contract",
        BoundaryUnclear = "security_or_privacy_boundary_unclear",
        DeletedOrPaid = "deletion_or_payment_made_without_approval",
    }
}

vocabulary! {
    /// What a stop asks of the operator.
    StopNeed in "need" {
        Checking = "needs_checking",
        Approval = "needs_approval",
        Hold = "on_hold",
        Route = "alternative_route",
    }
}

impl StopCondition {
    /// Returns the act that approving this stop allows for the rest of the task.
    pub fn act_allowed_by_approval(self) -> Option<GuardedAct> {
        match self {
            Self::SensitiveData => Some(GuardedAct::CustomerData),
            Self::SendRequested => Some(GuardedAct::Send),
            Self::Commitment => Some(GuardedAct::Commit),
            _ => None,
        }
    }

    pub fn need(self) -> StopNeed {
        match self {
            Self::InputMissing | Self::UnverifiedClaim | Self::DeletedOrPaid => StopNeed::Checking,
            Self::SensitiveData | Self::SendRequested | Self::Commitment | Self::NeedsAccess => {
                StopNeed::Approval
            }
            Self::BoundaryUnclear => StopNeed::Hold,
            Self::SourceUnavailable | Self::OutOfScope => StopNeed::Route,
        }
    }
}

/// A stop condition that has been met.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MetStopCondition {
    pub condition: StopCondition,
    /// Where the condition was met, and the words that show it. This text never repeats a secret
    /// or personal data.
    pub seen: String,
}

impl MetStopCondition {
    pub fn phrase(&self) -> Phrase {
        say!(
            "guard.stop",
            need = self.condition.need().label(),
            condition = self.condition.label(),
            seen = &self.seen
        )
    }
}

vocabulary! {
    /// Why work must be reviewed before its task can end.
    ReviewTrigger in "trigger" {
        /// The work has a customer's name or material, or may be handed to a customer.
        Customer = "customer",
        /// The work may become an outside document, such as a post, course material or a proposal.
        Public = "public",
        /// The work judges price, scope, schedule, results, ROI, security or adopting a tool.
        Judgement = "judgement",
        /// The work rests on a single outside source, or on something unverified.
        ThinEvidence = "thin_evidence",
        /// The work involves personal data, accounts, payments, permissions or internal strategy.
        Sensitive = "sensitive",
        /// The work has changed the files of a project.
        Changes = "changes",
    }
}

impl ReviewTrigger {
    /// Whether a request that meets this trigger asks for work that is bound for outside.
    pub fn is_outward(self) -> bool {
        matches!(self, Self::Customer | Self::Public)
    }
}

vocabulary! {
    /// How much the evidence gate's result counts.
    GateStrictness in "strictness" {
        /// Work that fails the gate is sent back.
        Strict = "strict",
        /// The gate's findings are shown, and the work goes on.
        Advisory = "advisory",
        Off = "off",
    }
}
