//! The files that claims cite, as the gate sees them. Whoever implements [`SourceProvider`] does the I/O.

pub mod current_lines;
pub mod line_filter;
pub mod line_finder;
pub mod passage;
pub mod value_search;

use std::ops::RangeInclusive;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::values::cursor::TextCursor;
use super::values::name::find_url_end;

/// An excerpt names its URL within this many lines of its top.
const EXCERPT_HEAD: usize = 10;

pub trait SourceProvider {
    /// The file that a citation's `path` means. `inputs` are the paths that the page lists as its
    /// inputs: places to look, which allow nothing.
    fn open(&mut self, path: &str, inputs: &[String]) -> Result<Rc<Source>, SourceOpenError>;
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceOpenError {
    Missing,
    Outside,
    NotAFile,
    TooLarge { most_bytes: u64 },
    NotText,
    Unreadable { cause: String },
}

#[derive(Debug)]
pub struct Source {
    /// Relative to the workspace, or absolute for a declared input outside it.
    pub path: String,
    /// Whether the attempt under review wrote it, or any attempt saved it as an excerpt of a URL.
    pub is_own_output: bool,
    /// Whether agents wrote it and no person has approved it. A saved excerpt is not a draft.
    pub is_draft: bool,
    text: String,
    /// The offset just past each line.
    ends: Vec<usize>,
}

impl Source {
    pub fn new(path: String, text: String, own: bool) -> Self {
        let mut ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes())
            .map(|at| at + 1)
            .collect();
        if ends.last().copied().unwrap_or(0) < text.len() {
            ends.push(text.len());
        }
        Self {
            path,
            is_own_output: own,
            is_draft: false,
            text,
            ends,
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn line_count(&self) -> usize {
        self.ends.len()
    }

    /// The text of `lines`, counted from 1. None if one of them is not there.
    pub fn text_of_lines(&self, lines: RangeInclusive<usize>) -> Option<&str> {
        let start = match lines.start().checked_sub(1)? {
            0 => 0,
            above => *self.ends.get(above - 1)?,
        };
        let text = self
            .text
            .get(start..*self.ends.get(lines.end().checked_sub(1)?)?)?;
        Some(text.strip_suffix('\n').unwrap_or(text))
    }

    pub fn line(&self, number: usize) -> Option<&str> {
        self.text_of_lines(number..=number)
    }

    /// Where in the text a line starts.
    pub fn line_start_offset(&self, number: usize) -> usize {
        number
            .checked_sub(2)
            .and_then(|above| self.ends.get(above))
            .copied()
            .unwrap_or(0)
    }

    /// The number of the line that a byte of the text is on.
    pub fn line_number_at(&self, offset: usize) -> usize {
        self.ends.partition_point(|end| *end <= offset) + 1
    }

    /// The URL that an excerpt was saved from: one alone on a line near the top, or after a label.
    pub fn excerpt_url(&self) -> Option<&str> {
        self.text.lines().take(EXCERPT_HEAD).find_map(|line| {
            let start = TextCursor::new(line, line.find("http")?);
            let end = find_url_end(start)?;
            (start.before().split_whitespace().count() <= 4).then(|| start.text_until(end))
        })
    }
}
