//! What the gate can find against one claim, and how serious each finding is.

use serde::{Deserialize, Serialize};

use super::LineSpan;
use super::claim::ClaimMark;
use crate::evidence::sources::SourceOpenError;
use crate::source::web::FetchError;
use crate::source::{Place, Unreadable};

/// Something that the gate found against a claim.
///
/// `value` is the claim's value as written, and `right` is what the sources give in its place. A
/// finding that is not `sure` is only a doubt. A `place` or `found` of `None` means the request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum ClaimFinding {
    /// A row of the evidence cites nothing.
    NoCitation,
    /// The citation names a file and no line.
    NoLine { path: String },
    /// The cited file could not be opened.
    Unopened { path: String, why: SourceOpenError },
    /// The cited file is the attempt's own work.
    OwnOutput { path: String },
    /// The citation names `line`, and the file has only `lines` lines.
    NoSuchLine {
        path: String,
        line: usize,
        lines: usize,
    },
    /// The citation names `page`, and the document has only `pages` pages or slides.
    NoSuchPage { path: String, page: u32, pages: u32 },
    NoSuchSheet {
        path: String,
        sheet: String,
        sheets: Vec<String>,
    },
    /// The citation names no place that can be found, such as a section, or a page of a format that
    /// stores none. So the whole document was searched.
    WholeDocument { citation: String },
    /// The cited document, or its cited page, gives no text. The writer may have looked at it.
    UnreadSource { path: String, why: Unreadable },
    /// All the cited lines are blank.
    Blank { citation: String },
    /// The citation, alone or with the earlier ones, covers more text than the limit.
    TooWide { citation: String, most_bytes: usize },
    /// The page names too many files, or has too many quotations, for this claim to be checked.
    TooMany,
    /// The cited `spans` do not hold `value`. `elsewhere` is a line of a cited file that does.
    Missing {
        value: String,
        spans: Vec<LineSpan>,
        /// The citations as they were written, if they are of documents and not of lines.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cited: Option<String>,
        elsewhere: Option<SourceLocation>,
    },
    /// No line that the page cites holds this value of its summary.
    Uncited {
        value: String,
        elsewhere: Option<SourceLocation>,
    },
    /// The writer admits that `value` has no source, or it rests on a URL in another row.
    Unverified { value: String },
    /// The claim cites a URL that was not fetched. There is no `why` if fetching is off.
    Url {
        url: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        why: Option<FetchError>,
    },
    /// Something looks like a citation and leads to no lines.
    Unresolved { citation: String },
    /// The source is an excerpt that the agent says it saved from `url`.
    Supplied { path: String, url: String },
    /// The lines lack a quoted title or name.
    NameNotFound { name: String },
    /// The lines have the date, but its year stands elsewhere in them.
    DateApart { value: String },
    /// The lines have the number without its unit.
    NoUnit { value: String },
    /// The cited lines share next to no words with the claim.
    Weak,
    /// `formula` gives `right`, and not `value`.
    Miscalculated {
        value: String,
        right: String,
        formula: String,
        sure: bool,
    },
    /// No source has `value`, and the line that the claim is about has `right`.
    Differs {
        value: String,
        right: String,
        place: Option<SourceLocation>,
        sure: bool,
    },
    /// The sources have `value` at `found`, as the value of `owner`. The claim's words lead to
    /// `right`, which is at `place`.
    Misplaced {
        value: String,
        owner: Option<String>,
        found: Option<SourceLocation>,
        right: String,
        place: Option<SourceLocation>,
        sure: bool,
    },
    /// The only line that has `value` shares no word with the claim.
    Unrelated {
        value: String,
        found: Option<SourceLocation>,
    },
    /// No source has this value of a deliverable.
    Unsourced { value: String },
    /// The value reads as a result, but no formula was found for it.
    NotRecomputed { value: String },
    /// The size of a change is right, and its direction is not.
    Reversed { value: String, formula: String },
    /// The claim's own two figures go the other way than its words say.
    Backwards { from: String, to: String },
    /// A source has `words`, which differ from the claim by a negation or an opposite.
    Opposite {
        words: String,
        place: SourceLocation,
    },
    /// The line that the claim is about names `other`, where the claim has `name`.
    OtherName {
        name: String,
        other: String,
        place: SourceLocation,
    },
    /// A draft holds `value`, and no original does.
    OnlyInDraft { value: String, path: String },
    /// The claim repeats a cell without the scale of its table.
    NoScale { value: String },
    /// A deliverable is too long to be checked from this line on.
    Unread { line: usize },
    /// The claim is that the tests pass, and the project's check has failed.
    TestsFailed { command: String },
    /// The claim is that the tests pass, and Sophie ran no check.
    TestsNotRun,
    /// The claim is that `count` tests pass, and the check printed no such number.
    OtherTestCount { count: String },
    /// The claim is that this file has changed, and the diff does not have it.
    NotChanged { path: String },
    /// The judge says that a source rules the claim out.
    Contradicted(JudgeDoubt),
    /// The judge says that a source has a condition or a caveat that the claim leaves out.
    DroppedCaveat(JudgeDoubt),
    /// The judge says that no source states the claim.
    NotStated(JudgeDoubt),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JudgeDoubt {
    /// The start of the claim, so that the finding can be listed apart from it.
    pub claim: String,
    pub quote: Option<JudgeQuote>,
    /// The judge's own explanation, which nothing has checked.
    pub reason: Option<String>,
    /// How sure the judge is, from 0 to 100.
    pub strength: u8,
}

/// The words that a judge has quoted, as the source has them. No `place` means the request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JudgeQuote {
    pub words: String,
    pub place: Option<SourceLocation>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLocation {
    pub path: String,
    pub line: usize,
    /// The page, slide or cell, if the source is a document.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FindingSeverity {
    /// The finding is worth a look.
    Warning,
    /// Something is in doubt or was not checked. The report lists it among its risks.
    Risk,
    /// The finding fails the gate.
    Failure,
}

impl ClaimFinding {
    pub fn severity(&self) -> FindingSeverity {
        match self {
            Self::NameNotFound { .. }
            | Self::DateApart { .. }
            | Self::NoUnit { .. }
            | Self::NoScale { .. }
            | Self::WholeDocument { .. }
            | Self::Weak => FindingSeverity::Warning,
            Self::Unverified { .. }
            | Self::Url { .. }
            | Self::UnreadSource { .. }
            | Self::Unresolved { .. }
            | Self::Supplied { .. }
            | Self::Miscalculated { sure: false, .. }
            | Self::Differs { sure: false, .. }
            | Self::Misplaced { sure: false, .. }
            | Self::Unrelated { .. }
            | Self::Unsourced { .. }
            | Self::NotRecomputed { .. }
            | Self::Reversed { .. }
            | Self::Backwards { .. }
            | Self::Opposite { .. }
            | Self::OtherName { .. }
            | Self::OnlyInDraft { .. }
            | Self::Unread { .. }
            | Self::TestsNotRun
            | Self::OtherTestCount { .. }
            | Self::NotChanged { .. }
            | Self::Contradicted(_)
            | Self::DroppedCaveat(_)
            | Self::NotStated(_) => FindingSeverity::Risk,
            _ => FindingSeverity::Failure,
        }
    }

    pub fn is_failure(&self) -> bool {
        self.severity() == FindingSeverity::Failure
    }

    pub fn is_warning(&self) -> bool {
        self.severity() == FindingSeverity::Warning
    }

    /// Whether the claim cites something that the gate could not read, and that may bear it out.
    pub fn is_unread(&self) -> bool {
        matches!(self, Self::Url { .. } | Self::UnreadSource { .. })
    }

    pub fn mark(&self) -> ClaimMark {
        match self {
            // These say how a value was matched, and nothing against it.
            Self::DateApart { .. }
            | Self::NoUnit { .. }
            | Self::NoScale { .. }
            | Self::WholeDocument { .. }
            | Self::Supplied { .. } => ClaimMark::Ok,
            _ if self.is_failure() => ClaimMark::Wrong,
            _ => ClaimMark::Doubt,
        }
    }

    /// Returns the claim's value, if this finding says that the claim's lines lack it.
    pub fn missing_value(&self) -> Option<&str> {
        match self {
            Self::Missing { value, .. }
            | Self::Uncited { value, .. }
            | Self::Miscalculated { value, .. }
            | Self::Differs { value, .. }
            | Self::Unsourced { value }
            | Self::NotRecomputed { value } => Some(value),
            _ => None,
        }
    }

    /// Returns what the sources give in place of the claim's value.
    pub fn correct_value(&self) -> Option<&str> {
        match self {
            Self::Miscalculated { right, .. }
            | Self::Differs { right, .. }
            | Self::Misplaced { right, .. } => Some(right),
            _ => None,
        }
    }

    /// Whether something is known that rules the claim out, beyond a lack of support.
    pub fn refutes(&self) -> bool {
        matches!(self, Self::TestsFailed { .. })
            || (self.mark() == ClaimMark::Wrong && self.correct_value().is_some())
    }

    /// Returns the claim's value that this finding is about.
    pub fn claimed_value(&self) -> Option<&str> {
        match self {
            Self::Misplaced { value, .. }
            | Self::Unrelated { value, .. }
            | Self::Reversed { value, .. } => Some(value),
            _ => self.missing_value(),
        }
    }

    /// Whether the sources have the claim's values, and only their meaning is in doubt.
    pub fn is_about_meaning(&self) -> bool {
        matches!(
            self,
            Self::Misplaced { .. }
                | Self::Unrelated { .. }
                | Self::Reversed { .. }
                | Self::Backwards { .. }
                | Self::Opposite { .. }
                | Self::OtherName { .. }
        )
    }

    /// Returns `None` for a rule's finding. A contradiction outranks the judge's other doubts, and
    /// then the strength decides.
    pub fn judge_rank(&self) -> Option<(bool, u8)> {
        match self {
            Self::Contradicted(doubt) => Some((true, doubt.strength)),
            Self::DroppedCaveat(doubt) | Self::NotStated(doubt) => Some((false, doubt.strength)),
            _ => None,
        }
    }

    /// Returns the same finding with `sure` cleared.
    pub fn downgrade_to_doubt(mut self) -> Self {
        if let Self::Miscalculated { sure, .. }
        | Self::Differs { sure, .. }
        | Self::Misplaced { sure, .. } = &mut self
        {
            *sure = false;
        }
        self
    }
}
