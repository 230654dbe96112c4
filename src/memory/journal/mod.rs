//! The journal: dated Markdown entries, written by Sophie for each finished step, and by people and
//! workers.
//!
//! New entries go to `agent-journal.md`. Old ones move to their month's archive, or if they are not
//! worth keeping, to their month's file of pruned entries. An entry that moves is written to its
//! new file before it leaves the old one, and a reader reads the old one first. So at any instant,
//! and after a crash, an entry may be in two files but is never missing.
//!
//! [`Journal`] stands for all of those files, and [`JournalEntry`] is one entry.
//!
//! | To see how | Open |
//! |---|---|
//! | The `sophie journal` commands act for their caller | [`commands`] |
//! | A finished step gets its entry | [`steps`] |
//! | Entries are added, archived, pruned and restored | `write` |
//! | A query finds entries | `search` |
//! | A context pack finds recent entries and lessons | `recall` |
//! | A file is cut into entries | `sections`, and `heading` for the dates |
//! | One entry is read and written | `entry`, and `vocabulary` for its labels and types |

pub mod commands;
mod entry;
mod heading;
mod recall;
mod search;
mod sections;
pub mod steps;
#[cfg(test)]
mod tests;
mod vocabulary;
mod write;

use std::cmp::Reverse;
use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;

use crate::queue::context::Context;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use sections::JournalSection;

pub use entry::JournalEntry;
pub use search::JournalFilter;
pub use vocabulary::{JournalEntryKind, JournalField};
pub use write::JournalArchiveSummary;

/// The journal's files in one workspace.
#[derive(Clone, Copy)]
pub(super) struct Journal<'a> {
    workspace: &'a Workspace,
    config: &'a Config,
}

impl<'a> Journal<'a> {
    pub fn new(ctx: &'a Context) -> Self {
        Self {
            workspace: &ctx.workspace,
            config: &ctx.config,
        }
    }

    /// Returns the names of the files of this kind, the latest month first.
    fn month_files(self, kind: MonthFile) -> Vec<String> {
        let Ok(files) = fs::read_dir(self.workspace.root()) else {
            return Vec::new();
        };
        let mut names: Vec<String> = files
            .flatten()
            .filter_map(|file| file.file_name().into_string().ok())
            .filter(|name| name.starts_with(kind.prefix()) && name.ends_with(".md"))
            .collect();
        names.sort_by(|a, b| b.cmp(a));
        names
    }
}

/// The two kinds of file that hold one month's old entries.
#[derive(Clone, Copy)]
enum MonthFile {
    Archive,
    /// Pruned entries are found only by a query that asks for them.
    Pruned,
}

impl MonthFile {
    fn prefix(self) -> &'static str {
        match self {
            Self::Archive => "agent-journal-archive-",
            Self::Pruned => "agent-journal-pruned-",
        }
    }

    fn name_for(self, date: Date) -> String {
        format!("{}{}.md", self.prefix(), date.strftime("%Y-%m"))
    }
}

/// An entry, and where it is at present.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct LocatedJournalEntry {
    #[serde(flatten)]
    pub entry: JournalEntry,
    pub path: PathBuf,
    pub line: usize,
    /// The entry's Markdown, as that file has it.
    #[serde(skip)]
    pub raw: String,
}

impl LocatedJournalEntry {
    /// `lines_above` counts the lines of the file before the chunk that has the section.
    fn new(entry: JournalEntry, file: &str, lines_above: usize, section: &JournalSection) -> Self {
        Self {
            entry,
            path: file.into(),
            line: lines_above + section.line,
            raw: section.raw.trim_end().into(),
        }
    }
}

/// Entries of the same time keep their order.
fn sort_newest_first(entries: &mut [LocatedJournalEntry]) {
    entries.sort_by_cached_key(|located| Reverse((located.entry.date, located.entry.time)));
}

/// Converts to the system's time zone, in which the journal is dated.
pub fn local_datetime(at: Timestamp) -> DateTime {
    TimeZone::system().to_datetime(at)
}

fn local_today() -> Date {
    local_datetime(Timestamp::now()).date()
}
