//! Finds the citations in a text, separates them from the claims, and follows them to their lines.
//!
//! For the row `Tickets fell to 340 ← notes.md:3`:
//!
//! 1. [`find_citations`] (in `scan`) finds `notes.md:3` and returns a [`ParsedCitation`]. It uses
//!    `file_citation` and `path` for the path, `locator` for the line numbers, and
//!    `vendor_markers` for the markers that vendors' tools write. `part_locator` and
//!    `part_citation` read a document's pages, slides and cells.
//! 2. [`split_statements`] (in `statements`) returns a [`CitedStatement`] with the text "Tickets
//!    fell to 340" and that citation. It uses `sentence_ends` to split a row into sentences, and
//!    `strip` to cut the citations out of them.
//! 3. [`Footnotes`] (in `footnotes/`) would replace a marker such as `[1]` with the citations of
//!    its note.
//! 4. [`CitationResolver`] (in `resolver`) opens `notes.md` and returns line 3, or a finding that
//!    says why it cannot. `part_lines` finds the lines of a page or a cell for it.

mod file_citation;
mod footnotes;
mod locator;
mod part_citation;
mod part_lines;
mod part_locator;
mod path;
mod resolver;
mod scan;
mod sentence_ends;
mod statements;
mod strip;
mod vendor_markers;

use std::ops::Range;

use super::report::LineSpan;
use part_locator::CitedPart;

pub use footnotes::Footnotes;
pub use resolver::{CitationResolver, ResolvedCitation};
pub use scan::find_citations;
pub use statements::{CitedStatement, RowKind, split_statements};

/// A citation as it stands in a text, before any lines are read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParsedCitation {
    /// Its bytes in that text.
    pub range: Range<usize>,
    /// The citation as a report shows it.
    pub written: String,
    pub target: CitationTarget,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CitationTarget {
    Url,
    /// `spans` is empty if the citation names the file and no line.
    File {
        path: String,
        spans: Vec<LineSpan>,
    },
    /// Pages, slides or cells of a document.
    Parts {
        path: String,
        parts: Vec<CitedPart>,
    },
    /// The text looks like a citation but leads to no lines. Examples are an undefined footnote, a
    /// vendor's opaque marker and a section's number.
    Unresolved,
}

/// Tells the parsers whether a file exists, which decides where an ambiguous path starts.
pub type PathExists<'a> = dyn FnMut(&str) -> bool + 'a;

impl CitationTarget {
    fn whole_document(path: String) -> Self {
        let parts = vec![CitedPart::Whole];
        Self::Parts { path, parts }
    }
}

impl ParsedCitation {
    pub fn is_file(&self) -> bool {
        self.path().is_some()
    }

    fn path(&self) -> Option<&str> {
        match &self.target {
            CitationTarget::File { path, .. } | CitationTarget::Parts { path, .. } => Some(path),
            CitationTarget::Url | CitationTarget::Unresolved => None,
        }
    }

    pub fn is_url(&self) -> bool {
        self.target == CitationTarget::Url
    }

    pub fn is_unresolved(&self) -> bool {
        self.target == CitationTarget::Unresolved
    }
}
