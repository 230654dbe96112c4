//! What the gate found. This is the format of `gate.json`: it holds facts and no sentence, so that
//! it can be shown later in either language.

mod claim;
mod finding;
pub mod marks;
mod messages;

use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::vocabulary::GateResult;
use crate::document::handoff::HandoffField;

pub use claim::{Claim, ClaimMark, ClaimRating, ClaimStatus, ClaimTally, ClaimValue, MeaningCheck};
pub use finding::{ClaimFinding, FindingSeverity, SourceLocation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GateMode {
    /// Format, evidence and correction.
    Full,
    /// Any Markdown: no format stage, but it must cite something.
    EvidenceOnly,
    /// The answer to a bare request: only the claims that it cites.
    Bare,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GateReport {
    pub sophie_format: u32,
    pub mode: GateMode,
    pub result: GateResult,
    pub next_action: NextAction,
    pub format: Vec<FormatFinding>,
    pub risks: Vec<OpenRisk>,
    pub done_when: Vec<String>,
    pub forbidden: Vec<String>,
    /// The worker's own verdict.
    pub verdict: Option<GateResult>,
    pub open_questions: Vec<String>,
    pub claims: Vec<Claim>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum NextAction {
    Review,
    MendFormat { finding: FormatFinding },
    MendClaim { line: usize, finding: ClaimFinding },
    Answer { question: Option<String> },
    Decide { reason: Option<String> },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum FormatFinding {
    /// None of the labels is there.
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
    OwnRework,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Citation {
    pub written: String,
    /// None for a URL, and for a file that could not be opened.
    pub path: Option<String>,
    pub spans: Vec<LineSpan>,
    /// The cited lines as they were. Of a long citation, the lines that hold a value and the first others.
    pub kept: Vec<SourceLine>,
    /// Over all the cited lines, kept or not.
    pub sha256: Option<Digest>,
    /// For an excerpt that the agent supplied, the URL that it says it saved it from.
    pub supplied_from: Option<String>,
    /// Whether Sophie found these lines, and the writer did not cite them.
    #[serde(default)]
    pub found: bool,
}

/// Lines `first` to `last` of a file, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LineSpan {
    pub first: usize,
    pub last: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLine {
    pub number: usize,
    /// Of a long line, the part around its first mark, with ellipses.
    pub text: String,
    /// The bytes of `text` that hold a value of the claim, in order and never overlapping.
    pub marks: Vec<Range<usize>>,
}

impl LineSpan {
    pub fn lines(self) -> RangeInclusive<usize> {
        self.first..=self.last
    }
}

impl std::fmt::Display for LineSpan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.first == self.last {
            write!(f, "{}", self.first)
        } else {
            write!(f, "{}-{}", self.first, self.last)
        }
    }
}
