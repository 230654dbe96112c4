//! The files that claims are checked against, and the ways to search them.
//!
//! The gate's caller implements [`SourceProvider`], which does the I/O and returns a [`Source`]: a
//! text with an index of its lines.
//!
//! - `passage`: a [`CitedPassage`] is the lines of one citation.
//! - `line_finder`: a [`LineFinder`] picks the lines that a claim is most likely about.
//! - `value_search`: [`find_first_lines`] looks through a whole file for missing values.
//!   `line_filter` makes that fast in a large file.
//! - `current_lines`: a [`CitationContext`] shows a recorded citation in the file as it is today.

mod current_lines;
mod line_filter;
mod line_finder;
mod passage;
mod value_search;

use std::ops::RangeInclusive;
use std::rc::Rc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::report::{LineSpan, SourceLocation};
use super::values::cursor::TextCursor;
use super::values::identifier::find_url_end;
use crate::source::web::FetchError;
use crate::source::{DocumentInfo, Place, Unreadable};

pub use current_lines::CitationContext;
pub use line_filter::DigitPrefilter;
pub use line_finder::{LineFinder, SearchRegion, WantedTerms};
pub use passage::CitedPassage;
pub use value_search::{SoughtValue, find_first_lines};

/// An excerpt names its URL within this many lines of its top.
const EXCERPT_HEAD_LINES: usize = 10;
/// A label of at most this many words may come before that URL.
const MAX_URL_LABEL_WORDS: usize = 4;

pub trait SourceProvider {
    /// Opens the file that a citation's `path` means. `inputs` are the paths that the page lists as
    /// its inputs. They are places to look, and give access to nothing.
    fn open(&mut self, path: &str, inputs: &[String]) -> Result<Rc<Source>, SourceOpenError>;

    /// Opens the snapshot of a cited URL.
    fn open_url(&mut self, _url: &str) -> Result<Rc<Source>, UrlOpenError> {
        Err(UrlOpenError::NotFetched(None))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UrlOpenError {
    /// This holds no error if nothing was tried, because fetching is off.
    NotFetched(Option<FetchError>),
    Unreadable(Unreadable),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceOpenError {
    Missing,
    /// The path leads out of the places that may be cited.
    Outside,
    NotAFile,
    /// The citation names no file, and several inputs could be meant.
    Ambiguous,
    TooLarge {
        most_bytes: u64,
    },
    NotText,
    /// The file is a document that gives no text, such as a scan.
    Document(Unreadable),
    Unreadable {
        cause: String,
    },
}

/// The text of a file. Its lines are counted from 1.
#[derive(Debug)]
pub struct Source {
    /// The path is relative to the workspace, or absolute for a declared input outside it.
    pub path: String,
    /// Whether the attempt under review wrote it, or any attempt saved it as an excerpt of a URL.
    pub is_own_output: bool,
    /// Whether agents wrote it and no person has approved it. A saved excerpt is not a draft.
    pub is_draft: bool,
    /// This is set if the text is the rendition of a document.
    pub document: Option<DocumentInfo>,
    /// When the file was fetched, if it is the snapshot of a URL.
    pub fetched_at: Option<Timestamp>,
    text: String,
    /// The offset just past each line and its newline.
    line_ends: Vec<usize>,
}

impl Source {
    pub fn new(path: String, text: String, is_own_output: bool) -> Self {
        let mut line_ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes())
            .map(|newline| newline + 1)
            .collect();
        if !text.is_empty() && !text.ends_with('\n') {
            line_ends.push(text.len());
        }
        Self {
            path,
            is_own_output,
            is_draft: false,
            document: None,
            fetched_at: None,
            text,
            line_ends,
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn file_name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn all_lines(&self) -> LineSpan {
        LineSpan::between(1, self.line_count().max(1))
    }

    /// Returns the page, slide or row that a line of a document is on.
    pub fn place_of(&self, number: usize) -> Option<Place> {
        self.document.as_ref()?.layout.place_of(number)
    }

    /// Like [`Self::place_of`], but in a sheet returns the cell at the byte `offset` of the line.
    pub fn place_at(&self, number: usize, offset: usize) -> Option<Place> {
        let before = self.line(number)?.get(..offset).unwrap_or_default();
        let bars = before.matches('|').count() - before.matches("\\|").count();
        let layout = &self.document.as_ref()?.layout;
        layout.place_of_cell(number, bars.saturating_sub(1))
    }

    /// Returns where the byte `offset` of a line is, for a finding.
    pub fn location(&self, number: usize, offset: usize) -> SourceLocation {
        SourceLocation {
            path: self.path.clone(),
            line: number,
            place: self.place_at(number, offset),
        }
    }

    /// Returns where a whole line is, for a finding.
    pub fn line_location(&self, number: usize) -> SourceLocation {
        SourceLocation {
            path: self.path.clone(),
            line: number,
            place: self.place_of(number),
        }
    }

    pub fn line_count(&self) -> usize {
        self.line_ends.len()
    }

    /// Returns the text of `lines` without the last newline, or `None` if one of them is missing.
    pub fn text_of_lines(&self, lines: RangeInclusive<usize>) -> Option<&str> {
        let start = match *lines.start() {
            1 => 0,
            first => self.line_end(first.checked_sub(1)?)?,
        };
        let text = self.text.get(start..self.line_end(*lines.end())?)?;
        Some(text.strip_suffix('\n').unwrap_or(text))
    }

    pub fn line(&self, number: usize) -> Option<&str> {
        self.text_of_lines(number..=number)
    }

    /// Returns the offset in the text at which a line starts.
    pub fn line_start_offset(&self, number: usize) -> usize {
        self.line_end(number.saturating_sub(1)).unwrap_or(0)
    }

    /// Returns the number of the line that a byte of the text is on.
    pub fn line_number_at(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|end| *end <= offset) + 1
    }

    /// Returns the URL that an excerpt was saved from. It must be near the top, at the start of a
    /// line or after a label such as "Source:".
    pub fn excerpt_url(&self) -> Option<&str> {
        self.text
            .lines()
            .take(EXCERPT_HEAD_LINES)
            .find_map(leading_url)
    }

    fn line_end(&self, number: usize) -> Option<usize> {
        self.line_ends.get(number.checked_sub(1)?).copied()
    }
}

fn leading_url(line: &str) -> Option<&str> {
    let start = TextCursor::new(line, line.find("http")?);
    if start.before().split_whitespace().count() > MAX_URL_LABEL_WORDS {
        return None;
    }
    Some(start.text_until(find_url_end(start)?))
}
