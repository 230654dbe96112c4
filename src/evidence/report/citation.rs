//! A citation as the report records it, with a copy of the cited lines.

use std::fmt;
use std::ops::{Range, RangeInclusive};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::phrase::{Phrase, say};
use crate::source::Place;

const MAX_NARROW_LINES: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Citation {
    /// The citation as the writer spelt it.
    pub written: String,
    /// This is `None` for a file that could not be opened, and for a URL that was not fetched.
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
    /// For a document, the hash of its own bytes. While that is the same, the kept lines stand,
    /// even if a newer reader gives other lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original_sha256: Option<Digest>,
    /// The cell of a workbook that the writer cited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cell: Option<Place>,
    /// For the snapshot of a URL, when Sophie fetched it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fetched_at: Option<Timestamp>,
}

impl Citation {
    /// Returns a citation that leads nowhere yet.
    pub fn new(written: String) -> Self {
        Self {
            written,
            path: None,
            spans: Vec::new(),
            kept: Vec::new(),
            sha256: None,
            supplied_from: None,
            found: false,
            original_sha256: None,
            cell: None,
            fetched_at: None,
        }
    }

    /// Names the citation for a person. Where it gives lines of a document, their pages, slides or
    /// sheets are named too, or for lines that Sophie found, in their place.
    pub fn title(&self) -> Phrase {
        let mut places: Vec<Place> = Vec::new();
        for line in &self.kept {
            let place = match line.place.clone() {
                Some(Place::Row { sheet, .. }) => Place::Sheet { sheet },
                Some(place) => place,
                None => continue,
            };
            if !places.contains(&place) {
                places.push(place);
            }
        }
        let last_line = self.spans.last().map(|span| span.last.to_string());
        let cites_lines = self.written.contains(':')
            && last_line.is_some_and(|number| self.written.ends_with(&number));
        let Some(path) = self.path.as_ref() else {
            return Phrase::verbatim(&self.written);
        };
        if places.is_empty() || !cites_lines {
            return Phrase::verbatim(&self.written);
        }
        let file = if self.found { path } else { &self.written };
        let places = Phrase::list(places.iter().map(Place::label));
        say!("place.in_citation", citation = file, places = places)
    }

    /// Whether it cites a document or a web page, whose writer does not think in lines.
    pub fn is_of_document(&self) -> bool {
        self.original_sha256.is_some() || self.fetched_at.is_some()
    }

    /// Whether it covers so much of a document, such as a page, that only the lines that bear on
    /// the claim are kept and shown.
    pub fn is_broad(&self) -> bool {
        let line_count: usize = self.spans.iter().map(|span| span.lines().count()).sum();
        self.is_of_document() && !self.found && line_count > MAX_NARROW_LINES
    }

    /// Whether a line is shown as cited, and not as the context around the citation.
    pub fn highlights_line(&self, number: usize) -> bool {
        if self.is_broad() {
            return self.kept.iter().any(|line| line.number == number);
        }
        self.spans.iter().any(|span| span.lines().contains(&number))
    }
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
    /// The page, slide or row, if the line is a document's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// The cells that bear on the claim, if the line is a row of a document's table.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cells: Vec<NamedCell>,
}

/// A cell with the headers that say what it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NamedCell {
    /// Only a workbook's cell has an address.
    pub place: Option<Place>,
    pub row_header: String,
    pub column_header: String,
    pub text: String,
    /// The line that gives the table's scale, such as "(in thousands)".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit_line: Option<String>,
}

impl NamedCell {
    /// Returns `North · Revenue`, or as much of that as the table gives.
    pub fn headers(&self) -> String {
        let mut headers = vec![self.row_header.as_str(), &self.column_header];
        headers.retain(|header| !header.is_empty());
        headers.join(" · ")
    }
}

impl LineSpan {
    /// Returns the span between two lines, which may come in either order.
    pub fn between(a: usize, b: usize) -> Self {
        Self {
            first: a.min(b),
            last: a.max(b),
        }
    }

    /// Groups line numbers into runs: 5, 1 and 4 become `1` and `4-5`.
    pub fn runs_of(mut lines: Vec<usize>) -> Vec<Self> {
        lines.sort_unstable();
        lines.dedup();
        lines
            .chunk_by(|a, b| a + 1 == *b)
            .map(|run| Self::between(run[0], run[run.len() - 1]))
            .collect()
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
