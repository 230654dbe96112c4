//! `agent-journal.md`, its monthly archives, and the entries that were pruned from them.
//!
//! An entry that moves is written to its new file before it leaves the old one, and a reader reads
//! the old one first. So at any instant, and after a crash, it may be there twice but is never missing.

mod archive;
pub mod commands;
mod entry;
mod recall;
mod search;
mod sections;
pub mod steps;
#[cfg(test)]
mod tests;
mod words;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use jiff::civil::Date;

use super::MemoryAccess;
use super::shared_file::{self, SharedFile};
use crate::base::error::{Error, FileProblem, Result};
use crate::base::parallel;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use search::{JournalMatches, JournalSearch};
use sections::{ID_LINE_PREFIX, JournalSection, split_sections};

pub use archive::JournalArchiveSummary;
pub use entry::JournalEntry;
pub use search::JournalFilter;
pub use words::{JournalEntryKind, JournalField};

pub const ACTIVE_JOURNAL_FILE: &str = crate::workspace::layout::JOURNAL_FILE;
const ARCHIVE_FILE_PREFIX: &str = "agent-journal-archive-";
const PRUNED_FILE_PREFIX: &str = "agent-journal-pruned-";

#[derive(Clone, Copy)]
pub struct Journal<'a> {
    pub workspace: &'a Workspace,
    pub config: &'a Config,
}

/// An entry, and where it stands at present.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct LocatedJournalEntry {
    #[serde(flatten)]
    pub entry: JournalEntry,
    pub path: PathBuf,
    pub line: usize,
    /// As it is written there.
    #[serde(skip)]
    pub raw: String,
}

impl LocatedJournalEntry {
    /// `above` is the number of lines before the part of the file that has the section.
    fn new(entry: JournalEntry, name: &str, above: usize, section: &JournalSection) -> Self {
        Self {
            entry,
            path: name.into(),
            line: above + section.line,
            raw: section.raw.trim_end().into(),
        }
    }
}

pub struct JournalAddOutcome {
    /// False if every entry was there already.
    pub created: bool,
    /// Why old entries could not be archived afterwards. The new one is safe all the same.
    pub archive_error: Option<Error>,
}

fn month_file_name(prefix: &str, date: Date) -> String {
    format!("{prefix}{}.md", date.strftime("%Y-%m"))
}

/// `text`, and after a blank line `more`.
fn join_with_blank_line(text: &str, more: &str) -> String {
    let gap = ["\n\n", "\n", ""][text
        .bytes()
        .rev()
        .take(2)
        .take_while(|byte| *byte == b'\n')
        .count()];
    [text, if text.is_empty() { "" } else { gap }, more].concat()
}

impl Journal<'_> {
    /// The newest first. A file that cannot be read is a problem, and the others are read.
    pub fn query(
        self,
        filter: &JournalFilter,
        reader: &MemoryAccess,
        problems: &mut Vec<FileProblem>,
    ) -> Vec<LocatedJournalEntry> {
        let search = JournalSearch::new(filter, reader, self.config);
        let mut keep = |(found, met): JournalMatches| {
            problems.extend(met);
            found
        };
        let mut found = if filter.pruned {
            Vec::new()
        } else {
            keep(search.search_file(self.workspace, ACTIVE_JOURNAL_FILE))
        };
        let months = self.month_files(if filter.pruned {
            PRUNED_FILE_PREFIX
        } else {
            ARCHIVE_FILE_PREFIX
        });
        if !months.is_empty() {
            let unmoved: HashSet<&str> = found.iter().map(|placed| &*placed.raw).collect();
            let moved =
                parallel::parallel_map(&months, |name| search.search_file(self.workspace, name))
                    .into_iter()
                    .flat_map(keep);
            let moved: Vec<_> = moved
                .filter(|placed| !unmoved.contains(&*placed.raw))
                .collect();
            found.extend(moved);
        }
        found.sort_by_cached_key(|placed| Reverse((placed.entry.date, placed.entry.time)));
        found.truncate(filter.limit.unwrap_or(usize::MAX));
        found
    }

    /// The latest month first.
    fn month_files(self, prefix: &str) -> Vec<String> {
        let names = fs::read_dir(self.workspace.root())
            .into_iter()
            .flatten()
            .flatten();
        let names = names.filter_map(|file| file.file_name().into_string().ok());
        let mut names: Vec<_> = names
            .filter(|name| name.starts_with(prefix) && name.ends_with(".md"))
            .collect();
        names.sort_by(|a, b| b.cmp(a));
        names
    }

    /// Adds each entry, unless one of its id is in the journal or among those of its month.
    pub fn add_entries(self, entries: &[JournalEntry], today: Date) -> Result<JournalAddOutcome> {
        let _lock = shared_file::lock_memory(self.workspace)?;
        let active = SharedFile::open(self.workspace, ACTIVE_JOURNAL_FILE)?;
        let mut text = active.text.clone();
        for entry in entries {
            let mark = format!(
                "\n{ID_LINE_PREFIX}{}\n",
                entry.id.as_deref().unwrap_or_default()
            );
            let is_in =
                |text: &str| memchr::memmem::find(text.as_bytes(), mark.as_bytes()).is_some();
            let has = |name: String| {
                shared_file::with_file_text(self.workspace, &name, is_in).unwrap_or_default()
            };
            let past = entry.date.filter(|date| *date < today);
            if !is_in(&text)
                && !past.is_some_and(|date| {
                    [ARCHIVE_FILE_PREFIX, PRUNED_FILE_PREFIX]
                        .iter()
                        .any(|at| has(month_file_name(at, date)))
                })
            {
                text = join_with_blank_line(&text, &entry.to_markdown());
            }
        }
        if text.len() == active.text.len() {
            return Ok(JournalAddOutcome {
                created: false,
                archive_error: None,
            });
        }
        active.replace(&text)?;
        let dates: Vec<Date> = split_sections(&text)
            .iter()
            .filter_map(|section| section.date)
            .collect();
        let is_old = |date: &Date| *date < self.oldest_active_date(today);
        let crowded = dates.len() > self.config.settings.memory.archive_above.get().into()
            && dates.iter().any(is_old);
        Ok(JournalAddOutcome {
            created: true,
            archive_error: crowded
                .then(|| self.move_old_entries(today))
                .and_then(Result::err),
        })
    }
}
