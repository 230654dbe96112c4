//! The files that claims cite, as the gate sees them. Whoever implements [`Sources`] does the I/O.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::csv;
use super::cursor::Cursor;
use super::value::name::url;

/// An excerpt names its URL within this many lines of its top.
const EXCERPT_HEAD: usize = 10;

pub trait Sources {
    /// The file that a citation's `path` means. `inputs` are the paths that the page lists as its
    /// inputs: places to look, which allow nothing.
    fn open(&mut self, path: &str, inputs: &[String]) -> Result<Rc<Source>, Unopened>;
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unopened {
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
    pub own: bool,
    /// Whether agents wrote it and no person has approved it. A saved excerpt is not a draft.
    pub draft: bool,
    pub(super) is_table: bool,
    text: String,
    /// The offset just past each line.
    ends: Vec<usize>,
}

impl Source {
    pub fn new(path: String, text: String, own: bool) -> Self {
        let mut ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).collect();
        if ends.last().copied().unwrap_or(0) < text.len() {
            ends.push(text.len());
        }
        let is_table = [".csv", ".tsv"].iter().any(|ending| path.to_ascii_lowercase().ends_with(ending));
        Self { path, own, draft: false, is_table, text, ends }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn line_count(&self) -> usize {
        self.ends.len()
    }

    /// The text of `lines`, counted from 1. None if one of them is not there.
    pub(super) fn span(&self, lines: RangeInclusive<usize>) -> Option<&str> {
        let start = match lines.start().checked_sub(1)? {
            0 => 0,
            above => *self.ends.get(above - 1)?,
        };
        let text = self.text.get(start..*self.ends.get(lines.end().checked_sub(1)?)?)?;
        Some(text.strip_suffix('\n').unwrap_or(text))
    }

    /// The lines that are `wanted`, with their numbers.
    pub(super) fn lines(&self, wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
        let all = (1..=self.line_count()).filter_map(|number| Some((number, self.span(number..=number)?)));
        all.filter(move |(_, line)| wanted(line)).map(|(number, line)| (number, csv::parted(line, self.is_table)))
    }

    /// The URL that an excerpt was saved from: one alone on a line near the top, or after a label.
    pub fn saved_from(&self) -> Option<&str> {
        self.text.lines().take(EXCERPT_HEAD).find_map(|line| {
            let start = Cursor::new(line, line.find("http")?);
            let end = url(start)?;
            (start.before().split_whitespace().count() <= 4).then(|| start.up_to(end))
        })
    }
}
