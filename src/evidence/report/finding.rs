//! What the gate can find against one claim, and how much each finding weighs.

use serde::{Deserialize, Serialize};

use super::LineSpan;
use super::claim::ClaimMark;
use crate::evidence::sources::SourceOpenError;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum ClaimFinding {
    NoCitation,
    NoLine {
        path: String,
    },
    Unopened {
        path: String,
        why: SourceOpenError,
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
        spans: Vec<LineSpan>,
        elsewhere: Option<SourceLocation>,
    },
    /// A value in the summary that no cited line holds.
    Uncited {
        value: String,
        elsewhere: Option<SourceLocation>,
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
    /// `formula` gives `right`. Here and below, a finding that is not `sure` is only a doubt.
    Miscalculated {
        value: String,
        right: String,
        formula: String,
        sure: bool,
    },
    /// No source has `value`, and the line that the claim is about has `right`. No `place` means the request.
    Differs {
        value: String,
        right: String,
        place: Option<SourceLocation>,
        sure: bool,
    },
    /// `value` is `found` in the sources, as the value of `owner`. The claim's words lead to `right`.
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
    /// A value of a deliverable that no source has.
    Unsourced {
        value: String,
    },
    /// It reads as a result, but no formula was found for it.
    NotRecomputed {
        value: String,
    },
    /// The size of a change is right, and its direction is not.
    Reversed {
        value: String,
        formula: String,
    },
    /// The claim's own two figures go the other way than its words say.
    Backwards {
        from: String,
        to: String,
    },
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
    OnlyInDraft {
        value: String,
        path: String,
    },
    /// The claim repeats a cell without the scale of its table.
    NoScale {
        value: String,
    },
    /// A deliverable is too long to be checked from this line on.
    Unread {
        line: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLocation {
    pub path: String,
    pub line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FindingSeverity {
    /// Worth a look.
    Warning,
    /// Something was not checked.
    Risk,
    /// Fails the gate.
    Failure,
}

impl ClaimFinding {
    pub fn severity(&self) -> FindingSeverity {
        match self {
            Self::NameNotFound { .. }
            | Self::DateApart { .. }
            | Self::NoUnit { .. }
            | Self::NoScale { .. }
            | Self::Weak => FindingSeverity::Warning,
            Self::Unverified { .. }
            | Self::Url { .. }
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
            | Self::Unread { .. } => FindingSeverity::Risk,
            _ => FindingSeverity::Failure,
        }
    }

    pub fn mark(&self) -> ClaimMark {
        match self {
            // These say how a value was matched, and nothing against it.
            Self::DateApart { .. }
            | Self::NoUnit { .. }
            | Self::NoScale { .. }
            | Self::Supplied { .. } => ClaimMark::Ok,
            _ if self.severity() == FindingSeverity::Failure => ClaimMark::Wrong,
            _ => ClaimMark::Doubt,
        }
    }

    /// The value that this finding confirms as missing from the claim's lines.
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

    /// What the sources give in place of the claim's value.
    pub fn correct_value(&self) -> Option<&str> {
        match self {
            Self::Miscalculated { right, .. }
            | Self::Differs { right, .. }
            | Self::Misplaced { right, .. } => Some(right),
            _ => None,
        }
    }

    /// The value of the claim that this is about.
    pub fn claimed_value(&self) -> Option<&str> {
        match self {
            Self::Misplaced { value, .. }
            | Self::Unrelated { value, .. }
            | Self::Reversed { value, .. } => Some(value),
            _ => self.missing_value(),
        }
    }

    /// Whether the claim's values are in the sources, and it is their sense that is in doubt.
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

    /// The same finding, as no more than a doubt.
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
