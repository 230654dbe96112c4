//! The ticket that the hub puts in each request that it writes, as JSON under `sophie_ticket`.
//!
//! An example is `sophie_ticket: {"part":"action","name":"publish","command":["./publish"]}`.
//!
//! A ticket holds all that is needed to judge that one attempt. So the attempt's hold follows from
//! its own files, and a restart cannot lose the count of its failures.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::done_when::DoneWhenAnswers;
use super::guard::{GateStrictness, Guard, GuardedAct, MetStopCondition, ReviewTrigger};
use super::plan::{Step, StepKind};
use super::project_work::ProjectWork;
use crate::base::digest::Digest;
use crate::base::id::{RequestId, StepId, TaskId};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::vocabulary::{Verdict, vocabulary};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HubTicket {
    #[serde(flatten)]
    pub part: TicketKind,
    /// The attempts that this request builds on. It is out of date once one of them is replaced.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<RequestId>,
}

/// The part that a request plays. Only a step and an action run. The other kinds are records,
/// which the hub writes whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "part", rename_all = "snake_case")]
pub enum TicketKind {
    Intake(Intake),
    Step(StepAssignment),
    /// A review has stopped the plan before its end, or has reached the limit on reworks.
    Check {
        subjects: Vec<RequestId>,
        verdict: Verdict,
        limit: Option<ReworkLimit>,
    },
    /// The task's finished work, which is what an approval covers.
    Result {
        subjects: Vec<RequestId>,
        /// The verdict of the last review, if that review did not pass.
        verdict: Option<Verdict>,
        action: Option<Action>,
        /// The hash that each file had when it was handed in.
        checked: BTreeMap<String, Digest>,
        /// How many claims of the task's work the judge finds contradicted.
        #[serde(default, skip_serializing_if = "is_zero")]
        contradictions: usize,
        /// The last work on a code project, with the change that an approval lands.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        project: Option<Box<ProjectWork>>,
    },
    Action(Action),
    /// A proposal comes before the operator outside any task, and is held as finished work is.
    Proposal(Proposal),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "of", rename_all = "snake_case")]
pub enum Proposal {
    Soul(SoulDeployment),
    /// A script or an agent asks a question of its own. An approval only lets the asker go on.
    Ask {
        expires_at: Option<Timestamp>,
        /// Each path that was given through a link, with the path that it led to.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        links: BTreeMap<String, String>,
        /// The attempt whose worker asks, and waits for the answer.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        asker: Option<RequestId>,
        /// For a request for a tool, the hash of what an approval for the whole task would cover.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        permission: Option<Digest>,
    },
}

/// A proposal to replace a Hermes profile's `SOUL.md` with a new version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SoulDeployment {
    pub profile: String,
    /// The path of the file that Hermes reads.
    pub path: String,
    /// The wiki's page that the new text is from.
    pub page: String,
    /// The hash of the file at `path`, or `None` if there is no such file yet.
    pub old_sha256: Option<Digest>,
    pub new_sha256: Digest,
}

/// What the hub concluded when it took a contract in: the routing, the guards and the plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intake {
    /// The hash of `contract.yaml`, by which the hub notices an edit before the task starts.
    pub contract_sha256: Digest,
    /// Why the task was routed as it was, in English and in Korean.
    pub why: [String; 2],
    /// The candidates, if it is not clear who should take the task.
    pub choices: Option<Vec<String>>,
    /// Why an edit of the contract, or an answer, could not be taken in.
    pub flaw: Option<String>,
    pub guards: Vec<Guard>,
    pub stops: Vec<MetStopCondition>,
    pub triggers: Vec<ReviewTrigger>,
    /// The whole plan, with the reviews that the hub has added.
    pub steps: Vec<Step>,
    /// The unfinished task that this one follows. When that task ends, this one is taken in again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waits_for: Option<TaskId>,
    /// Those of `guards` that a person approved while the task waited.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approved_guards: Vec<Guard>,
    /// Whether the hub's model is still to read the request. Until then there is no plan.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaits_reading: bool,
    /// Those of `guards` that the contract's words do not raise, such as the model's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept_guards: Vec<Guard>,
    /// What the model asks about a request that has two readings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
}

/// The terms on which one revision of a step runs and is checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepAssignment {
    pub step: StepId,
    pub kind: StepKind,
    pub evidence: GateStrictness,
    /// Whether Sophie's rules do the review, whatever runner the agent has.
    pub by_rules: bool,
    /// The runner that serves this step in place of its agent's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runner: Option<String>,
    /// Whether the task is bound for outside.
    pub outward: bool,
    /// Whether another step takes this one's questions.
    pub can_ask: bool,
    /// The guarded acts that the operator has allowed for this task.
    pub granted: Vec<GuardedAct>,
    /// Why each earlier revision of the step was sent back.
    pub faults: Vec<ReworkFault>,
    /// For a review, the conditions of the reviewed work that the reviewer must answer for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub done_when: Vec<String>,
}

/// A configured action, with its arguments as they were when they were put up for approval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub name: String,
    pub command: Vec<String>,
}

vocabulary! {
    /// The kind of reason for which a step was sent back.
    ReworkFaultKind in "fault" {
        Format = "format",
        Evidence = "evidence",
        Mismatch = "mismatch",
        OwnCheck = "own_check",
        Question = "question",
        Review = "review",
        Check = "check",
    }
}

/// Why a step was sent back. Two failures have the same reason if their faults are equal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReworkFault {
    pub kind: ReworkFaultKind,
    /// The key tells faults of one kind apart.
    pub key: String,
}

/// The limit that a step's reworks have reached, after which the hub stops sending it back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReworkLimit {
    /// The kind of the last fault.
    pub kind: ReworkFaultKind,
    pub count: usize,
    /// Whether `count` is that of equal faults, and not that of all faults.
    pub same: bool,
}

/// What was found in a step's work when it was handed in. It is kept in the attempt's state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepFindings {
    pub stops: Vec<MetStopCondition>,
    pub triggers: Vec<ReviewTrigger>,
    /// Why the gate failed the work, or what a review found wrong.
    pub fault: Option<ReworkFault>,
    /// The hash of each artifact, by its name.
    pub files: BTreeMap<String, Digest>,
    /// How many claims the judge finds contradicted.
    #[serde(skip_serializing_if = "is_zero")]
    pub contradictions: usize,
    /// What a review says of the conditions in its ticket.
    #[serde(skip_serializing_if = "DoneWhenAnswers::are_all_met")]
    pub done_when: DoneWhenAnswers,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Proposal {
    /// Describes what approving the proposal does.
    pub fn approval_effect(&self) -> Phrase {
        match self {
            Self::Soul(SoulDeployment { path, .. }) => say!("effect.deploy", path = path),
            Self::Ask {
                permission: Some(_),
                ..
            } => say!("live.allows_once"),
            Self::Ask { .. } => say!("effect.reply"),
        }
    }
}

impl Intake {
    pub fn routing_reason(&self, lang: Lang) -> &str {
        let [english, korean] = &self.why;
        match lang {
            Lang::En => english,
            Lang::Ko => korean,
        }
    }
}

impl ReworkLimit {
    const MAX_EQUAL_FAULTS: usize = 3;
    const MAX_FAULTS: usize = 5;

    /// Returns the limit that a step reaches with `fault` after its `earlier` faults, if any.
    pub fn reached_by(earlier: &[ReworkFault], fault: &ReworkFault) -> Option<Self> {
        let equal_count = earlier.iter().filter(|other| *other == fault).count() + 1;
        if equal_count >= Self::MAX_EQUAL_FAULTS {
            return Some(Self {
                kind: fault.kind,
                count: equal_count,
                same: true,
            });
        }

        let total_count = earlier.len() + 1;
        if total_count >= Self::MAX_FAULTS {
            return Some(Self {
                kind: fault.kind,
                count: total_count,
                same: false,
            });
        }
        None
    }
}

impl HubTicket {
    /// Whether the request is only a record, which nothing runs.
    pub fn is_hub_record(&self) -> bool {
        !matches!(self.part, TicketKind::Step(_) | TicketKind::Action(_))
    }

    /// Returns the attempts whose work a check or a result puts before the operator.
    pub fn subjects(&self) -> &[RequestId] {
        match &self.part {
            TicketKind::Check { subjects, .. } | TicketKind::Result { subjects, .. } => subjects,
            _ => &[],
        }
    }
}
