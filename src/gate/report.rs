//! What the gate found. This is the format of `gate.json`: it holds facts and no sentence, so that
//! it can be shown later in either language.

use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

use super::source::Unopened;
use crate::model::digest::Digest;
use crate::model::handoff::Field;
use crate::model::words::{GateResult, vocabulary};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// Format, evidence and correction.
    Full,
    /// A strict step of a task: as `Full`, but the page need not repeat the task's own five fields.
    Step,
    /// Any Markdown: no format stage, but it must cite something.
    EvidenceOnly,
    /// The answer to a bare request: only the claims that it cites.
    Bare,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub sophie_format: u32,
    pub mode: Mode,
    pub result: GateResult,
    pub next_action: NextAction,
    pub format: Vec<FormatFinding>,
    pub risks: Vec<Risk>,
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
    MendClaim { line: usize, finding: Finding },
    Answer { question: Option<String> },
    Decide { reason: Option<String> },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum FormatFinding {
    /// None of the labels is there.
    NotAPage,
    MissingField {
        field: Field,
    },
    EmptyField {
        field: Field,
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

/// Something that a pass leaves open. `line` is on the page.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum Risk {
    Claim { line: usize, finding: Finding },
    OwnRework,
}

vocabulary! {
    ClaimStatus in "claim" {
        /// The cited lines hold the claim word for word.
        Literal = "literal",
        /// They hold every value, in other words.
        WordingOnly = "wording-only",
        /// Nothing is missing, but they have next to nothing in common with the claim.
        Weak = "weak",
        Unsupported = "unsupported",
        NotChecked = "not-checked",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    /// Without its citations, and composed (NFC).
    pub text: String,
    pub line: usize,
    pub status: ClaimStatus,
    pub findings: Vec<Finding>,
    /// In order, and never overlapping.
    pub values: Vec<ClaimValue>,
    pub citations: Vec<Citation>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClaimValue {
    /// Bytes of the claim's text.
    pub range: Range<usize>,
    pub held: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Citation {
    pub written: String,
    /// None for a URL, and for a file that could not be opened.
    pub path: Option<String>,
    pub spans: Vec<Span>,
    /// The cited lines as they were. Of a long citation, the lines that hold a value and the first others.
    pub kept: Vec<SourceLine>,
    /// Over all the cited lines, kept or not.
    pub sha256: Option<Digest>,
    /// For an excerpt that the agent supplied, the URL that it says it saved it from.
    pub supplied_from: Option<String>,
}

/// Lines `first` to `last` of a file, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum Finding {
    NoCitation,
    NoLine {
        path: String,
    },
    Unopened {
        path: String,
        why: Unopened,
    },
    OwnOutput {
        path: String,
    },
    NoSuchLine {
        path: String,
        line: usize,
        lines: usize,
    },
    Blank {
        citation: String,
    },
    TooWide {
        citation: String,
        most_bytes: usize,
    },
    /// The page names too many files, or has too many quotations, for this claim to be checked.
    TooMany,
    /// The cited `spans` do not hold `value`; `elsewhere` is a line of a cited file that does.
    Missing {
        value: String,
        spans: Vec<Span>,
        elsewhere: Option<Place>,
    },
    /// A value in the summary that no cited line holds.
    Uncited {
        value: String,
        elsewhere: Option<Place>,
    },
    Unverified {
        value: String,
    },
    Url {
        url: String,
    },
    /// Something that looks like a citation and leads to no lines.
    Unresolved {
        citation: String,
    },
    Supplied {
        path: String,
        url: String,
    },
    NameNotFound {
        name: String,
    },
    DateApart {
        value: String,
    },
    NoUnit {
        value: String,
    },
    Weak,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub path: String,
    pub line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Worth a look.
    Warning,
    /// Something was not checked.
    Risk,
    /// Fails the gate.
    Miss,
}

impl Finding {
    pub fn severity(&self) -> Severity {
        match self {
            Self::NameNotFound { .. } | Self::DateApart { .. } | Self::NoUnit { .. } | Self::Weak => Severity::Warning,
            Self::Unverified { .. } | Self::Url { .. } | Self::Supplied { .. } => Severity::Risk,
            Self::Unresolved { .. } => Severity::Risk,
            _ => Severity::Miss,
        }
    }

    /// The value that this finding confirms as missing.
    pub fn missing(&self) -> Option<&str> {
        match self {
            Self::Missing { value, .. } | Self::Uncited { value, .. } => Some(value),
            _ => None,
        }
    }
}

impl Span {
    pub fn lines(self) -> RangeInclusive<usize> {
        self.first..=self.last
    }
}

impl std::fmt::Display for Span {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.first == self.last { write!(f, "{}", self.first) } else { write!(f, "{}-{}", self.first, self.last) }
    }
}

impl Claim {
    /// Whether its cited lines bear it out. One that was not checked does not count.
    pub fn holds(&self) -> bool {
        !matches!(self.status, ClaimStatus::Unsupported | ClaimStatus::NotChecked)
    }
}
