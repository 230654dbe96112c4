//! What the hub notes in the header of each request that it writes.
//!
//! A ticket holds all that is needed to judge that one attempt, so its hold follows from its own
//! files, and a count of failures cannot be forgotten by a restart.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::guard::{GateStrictness, Guard, GuardedAct, MetStopCondition, ReviewTrigger};
use super::plan::{Step, StepKind};
use crate::base::digest::Digest;
use crate::base::id::{RequestId, StepId, TaskId};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::vocabulary::{Verdict, vocabulary};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HubTicket {
    #[serde(flatten)]
    pub part: TicketKind,
    /// The attempts that it builds on. Once one of them is replaced, it is out of date.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<RequestId>,
}

/// An intake, a check, a result and a proposal are records: the hub writes them whole, and nothing runs them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "part", rename_all = "snake_case")]
pub enum TicketKind {
    Intake(Intake),
    Step(StepAssignment),
    /// A review that stops the plan before its end, or the limit of a review's loop.
    Check {
        subjects: Vec<RequestId>,
        verdict: Verdict,
        limit: Option<ReworkLimit>,
    },
    /// `verdict` is that of a last review that did not pass, and `checked` the files as they were handed in.
    Result {
        subjects: Vec<RequestId>,
        verdict: Option<Verdict>,
        action: Option<Action>,
        checked: BTreeMap<String, Digest>,
    },
    Action(Action),
    /// Something put before the operator outside any task. It is held as finished work is.
    Proposal(Proposal),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "of", rename_all = "snake_case")]
pub enum Proposal {
    Soul(SoulDeployment),
    /// A script's or an agent's own question. A yes does nothing but let it go on.
    Ask {
        expires_at: Option<Timestamp>,
        /// Each path that was given through a link, with the path that it led to.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        links: BTreeMap<String, String>,
    },
}

/// One version of a Hermes profile's `SOUL.md` in place of another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SoulDeployment {
    pub profile: String,
    /// Of the live file.
    pub path: String,
    /// The wiki's page that the new text is from.
    pub page: String,
    /// None if there is no live file yet.
    pub old_sha256: Option<Digest>,
    pub new_sha256: Digest,
}

/// The contract as it was taken in, and what was made of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intake {
    /// Of `contract.yaml`, by which an edit before the start is noticed.
    pub contract_sha256: Digest,
    /// Why it went where it did, in English and in Korean.
    pub why: [String; 2],
    /// If it is not clear who should take it, those to choose from.
    pub choices: Option<Vec<String>>,
    /// Why an edit of the contract, or an answer, could not be taken in.
    pub flaw: Option<String>,
    pub guards: Vec<Guard>,
    pub stops: Vec<MetStopCondition>,
    pub triggers: Vec<ReviewTrigger>,
    /// The whole plan, with the reviews that the hub has added.
    pub steps: Vec<Step>,
    /// The task that this one follows, while that has not ended. When it has, this one is taken in again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waits_for: Option<TaskId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepAssignment {
    pub step: StepId,
    pub kind: StepKind,
    pub evidence: GateStrictness,
    pub by_rules: bool,
    /// Whether the task is bound for outside.
    pub outward: bool,
    /// Whether another step takes its questions.
    pub can_ask: bool,
    pub granted: Vec<GuardedAct>,
    /// Why each earlier revision of the step was sent back.
    pub faults: Vec<ReworkFault>,
}

/// A configured action, with its arguments as they were when they were put up for approval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub name: String,
    pub command: Vec<String>,
}

vocabulary! {
    ReworkFaultKind in "fault" {
        Format = "format", Evidence = "evidence", Mismatch = "mismatch", OwnCheck = "own_check",
        Question = "question", Review = "review",
    }
}

/// Two failures are for the same reason if their faults are equal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReworkFault {
    pub kind: ReworkFaultKind,
    pub key: String,
}

/// Why a loop was left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReworkLimit {
    pub kind: ReworkFaultKind,
    pub count: usize,
    pub same: bool,
}

/// What was found in a step's work when it was handed in. It is kept in the attempt's state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepFindings {
    pub stops: Vec<MetStopCondition>,
    pub triggers: Vec<ReviewTrigger>,
    /// What the gate failed it for, or what a review found wrong.
    pub fault: Option<ReworkFault>,
    /// The hash of each artifact, by its name.
    pub files: BTreeMap<String, Digest>,
}

impl Proposal {
    /// What a yes does.
    pub fn approval_effect(&self) -> Phrase {
        match self {
            Self::Soul(SoulDeployment { path, .. }) => say!("effect.deploy", path = path),
            Self::Ask { .. } => say!("effect.reply"),
        }
    }
}

impl Intake {
    pub fn routing_reason(&self, lang: Lang) -> &str {
        &self.why[usize::from(lang == Lang::Ko)]
    }
}

impl ReworkLimit {
    const MOST_ALIKE: usize = 3;
    const MOST: usize = 5;

    /// The limit that `fault` reaches, coming after `earlier`.
    pub fn reached_by(earlier: &[ReworkFault], fault: &ReworkFault) -> Option<Self> {
        let alike = earlier.iter().filter(|other| *other == fault).count() + 1;
        let (same, all) = (alike >= Self::MOST_ALIKE, earlier.len() + 1);
        (same || all >= Self::MOST).then_some(Self {
            kind: fault.kind,
            count: if same { alike } else { all },
            same,
        })
    }
}

impl HubTicket {
    pub fn is_hub_record(&self) -> bool {
        !matches!(self.part, TicketKind::Step(_) | TicketKind::Action(_))
    }

    pub fn proposal(&self) -> Option<&Proposal> {
        if let TicketKind::Proposal(proposal) = &self.part {
            Some(proposal)
        } else {
            None
        }
    }

    /// For a check or a result, the attempts whose work it puts before the operator.
    pub fn subjects(&self) -> &[RequestId] {
        match &self.part {
            TicketKind::Check { subjects, .. } | TicketKind::Result { subjects, .. } => subjects,
            _ => &[],
        }
    }
}
