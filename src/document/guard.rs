//! What makes work wait for a person or a reviewer.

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
    }
}

/// Why a request needs a yes before anything runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Guard {
    Capability {
        capability: String,
    },
    /// `words` are those of the request that ask for it.
    Act {
        act: GuardedAct,
        words: String,
    },
    /// The project has guarded capabilities, and the request could mean one of them.
    Unclear {
        project: String,
    },
    /// One project's worker asks something of another project.
    Crossing {
        from: String,
        to: String,
    },
}

impl Guard {
    pub fn guarded_act(&self) -> Option<GuardedAct> {
        if let Self::Act { act, .. } = self {
            Some(*act)
        } else {
            None
        }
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
    }
}

vocabulary! {
    /// What a stop asks of the operator.
    StopNeed in "need" {
        Checking = "needs_checking", Approval = "needs_approval", Hold = "on_hold", Route = "alternative_route",
    }
}

impl StopCondition {
    /// What a yes to this stop allows for the rest of the task.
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
            Self::InputMissing | Self::UnverifiedClaim => StopNeed::Checking,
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
    /// Where, and the words that show it. It never repeats a secret or personal data.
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
    /// What puts a review before completion.
    ReviewTrigger in "trigger" {
        /// A customer's name or material, or something that may be handed to one.
        Customer = "customer",
        /// It may become a post, a newsletter, course material, a proposal or another outside document.
        Public = "public",
        /// A judgement of price, scope, schedule, results, ROI, security or adopting a tool.
        Judgement = "judgement",
        /// It rests on a single outside source, or on something unverified.
        ThinEvidence = "thin_evidence",
        /// Personal data, accounts, payments, permissions or internal strategy.
        Sensitive = "sensitive",
        /// It has changed the files of a project.
        Changes = "changes",
    }
}

impl ReviewTrigger {
    /// Whether a request that meets it is for work that is bound for outside.
    pub fn is_outward(self) -> bool {
        matches!(self, Self::Customer | Self::Public)
    }
}

vocabulary! {
    /// What a failed evidence gate means.
    GateStrictness in "strictness" { Strict = "strict", Advisory = "advisory", Off = "off" }
}
