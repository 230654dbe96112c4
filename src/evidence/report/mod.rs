//! The result of a check, which is also the format of `gate.json`.
//!
//! A [`GateReport`] has the result, the next action and a [`Claim`] for each checked statement. It
//! holds data and no sentences, so that it can be shown later in either language.
//!
//! - `claim`: a [`Claim`], its values, and the words for how it stands.
//! - `finding`: a [`ClaimFinding`] is one thing that the gate found against a claim.
//! - `citation`: a [`Citation`] has the source lines that a claim was checked against.
//! - `messages`: the sentences that a person reads for each finding and its fix.
//! - `marks`: finds the wrong and doubtful parts in a deliverable's text.

mod citation;
mod claim;
mod finding;
mod marks;
mod messages;

use serde::{Deserialize, Serialize};

use crate::base::vocabulary::GateResult;
use crate::document::handoff::HandoffField;

pub use citation::{Citation, LineSpan, NamedCell, SourceLine};
pub use claim::{Claim, ClaimMark, ClaimRating, ClaimStatus, ClaimTally, ClaimValue, MeaningCheck};
pub use finding::{ClaimFinding, FindingSeverity, JudgeDoubt, JudgeQuote, SourceLocation};
pub use marks::{
    MarkedRange, TextPosition, UnsourcedValue, find_marked_ranges, locate_claims, unsourced_values,
};

/// How much the gate asks of a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GateMode {
    /// The page must have every handoff field, and evidence for its claims.
    Full,
    /// The page may be any Markdown, but it must cite something.
    EvidenceOnly,
    /// The page answers a bare request. Only the claims that it cites are checked.
    Bare,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GateReport {
    pub sophie_format: u32,
    pub mode: GateMode,
    pub result: GateResult,
    pub next_action: NextAction,
    pub format: Vec<FormatFinding>,
    /// What a person should know although it fails nothing.
    pub risks: Vec<OpenRisk>,
    pub done_when: Vec<String>,
    pub forbidden: Vec<String>,
    /// The worker's own verdict, as against the gate's `result`.
    pub verdict: Option<GateResult>,
    pub open_questions: Vec<String>,
    pub claims: Vec<Claim>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judge: Option<JudgeSummary>,
}

/// How far a judge has checked the claims that the rules left open.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JudgeSummary {
    pub name: String,
    pub asked: usize,
    /// How many claims have no answer, or one whose quotation is not in the sources.
    pub unanswered: usize,
    /// Why the judge gave no answers, or only some.
    pub failure: Option<String>,
}

/// The first thing to do about a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum NextAction {
    /// The gate passed, so a reviewer can take over.
    Review,
    MendFormat {
        finding: FormatFinding,
    },
    MendClaim {
        line: usize,
        finding: ClaimFinding,
    },
    /// The worker asked a question back.
    Answer {
        question: Option<String>,
    },
    /// The worker gave up, so a person must decide how to go on.
    Decide {
        reason: Option<String>,
    },
}

/// A fault of the page as a whole. Any of them fails the gate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum FormatFinding {
    /// The text has none of the field labels.
    NotAPage,
    MissingField {
        field: HandoffField,
    },
    EmptyField {
        field: HandoffField,
    },
    UnknownVerdict {
        line: usize,
        word: String,
    },
    /// The YAML of a handoff packet could not be parsed.
    BrokenPacket {
        line: usize,
        cause: String,
    },
    NothingCited,
    PageTooLarge {
        most_bytes: usize,
    },
}

/// Something that a pass leaves open.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum OpenRisk {
    Claim {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        file: Option<String>,
        line: usize,
        finding: ClaimFinding,
    },
    /// The worker's own verdict is `rework`.
    OwnRework,
    /// The judge has not answered for every claim.
    MeaningNotChecked(JudgeSummary),
}

impl OpenRisk {
    pub fn is_about_judge(&self) -> bool {
        match self {
            Self::Claim { finding, .. } => finding.judge_rank().is_some(),
            Self::MeaningNotChecked(_) => true,
            Self::OwnRework => false,
        }
    }
}
