//! A citation as the report records it, with a copy of the cited lines.

use std::fmt;
use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Citation {
    /// The citation as the writer spelt it.
    pub written: String,
    /// This is `None` for a URL, and for a file that could not be opened.
    pub path: Option<String>,
    pub spans: Vec<LineSpan>,
    /// The cited lines as they were. A long citation keeps the lines that hold a value, and the
    /// first of the others.
    pub kept: Vec<SourceLine>,
    /// The digest of all the cited lines, kept or not, by which a later edit shows.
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
    /// The line, or for a long one the part around its first mark, with ellipses.
    pub text: String,
    /// The bytes of `text` that hold a value of the claim, in order and never overlapping.
    pub marks: Vec<Range<usize>>,
}

impl LineSpan {
    /// Returns the span between two lines, which may come in either order.
    pub fn between(a: usize, b: usize) -> Self {
        Self {
            first: a.min(b),
            last: a.max(b),
        }
    }

    pub fn is_single_line(self) -> bool {
        self.first == self.last
    }

    pub fn lines(self) -> RangeInclusive<usize> {
        self.first..=self.last
    }
}

impl fmt::Display for LineSpan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_single_line() {
            write!(f, "{}", self.first)
        } else {
            write!(f, "{}-{}", self.first, self.last)
        }
    }
}
