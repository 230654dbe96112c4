//! Moving old entries out of the journal. Each keeps its text, wherever it goes.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::civil::Date;

use super::sections::{JournalSection, split_sections};
use super::{
    ACTIVE_JOURNAL_FILE, ARCHIVE_FILE_PREFIX, Journal, JournalEntry, JournalFilter,
    LocatedJournalEntry, PRUNED_FILE_PREFIX, join_with_blank_line, month_file_name,
};
use crate::base::error::{FileProblem, Result};
use crate::memory::MemoryAccess;
use crate::memory::shared_file::{self, SharedFile};

#[derive(Debug, Default, serde::Serialize)]
pub struct JournalArchiveSummary {
    pub archived: usize,
    pub pruned: usize,
    /// The entries that are still in the journal.
    pub active: usize,
    pub files: Vec<String>,
}

impl Journal<'_> {
    pub fn archive(self, today: Date) -> Result<JournalArchiveSummary> {
        let _lock = shared_file::lock_memory(self.workspace)?;
        self.move_old_entries(today)
    }

    pub(super) fn oldest_active_date(self, today: Date) -> Date {
        today.saturating_sub(self.config.settings.memory.archive_after.0)
    }

    /// The caller holds the lock.
    pub(super) fn move_old_entries(self, today: Date) -> Result<JournalArchiveSummary> {
        let oldest = self.oldest_active_date(today);
        let mut done = JournalArchiveSummary::default();
        done.files = self.move_entries(ACTIVE_JOURNAL_FILE, |section, date| {
            let (count, shelf) = if date >= oldest {
                (&mut done.active, None)
            } else if JournalEntry::from_section(section, self.config).is_worth_keeping() {
                (&mut done.archived, Some(ARCHIVE_FILE_PREFIX))
            } else {
                (&mut done.pruned, Some(PRUNED_FILE_PREFIX))
            };
            *count += 1;
            shelf
        })?;
        Ok(done)
    }

    /// Moves the entries that a query finds: pruned ones back to their archive, and any others out of sight.
    pub fn prune_or_restore(
        self,
        filter: &JournalFilter,
        problems: &mut Vec<FileProblem>,
    ) -> Result<Vec<LocatedJournalEntry>> {
        let _lock = shared_file::lock_memory(self.workspace)?;
        let mut found = self.query(filter, &MemoryAccess::Everything, problems);
        found.retain(|placed| placed.entry.date.is_some());
        let chosen: HashSet<&str> = found.iter().map(|placed| &*placed.raw).collect();
        let shelf = if filter.pruned {
            ARCHIVE_FILE_PREFIX
        } else {
            PRUNED_FILE_PREFIX
        };
        for name in found
            .iter()
            .map(|placed| placed.path.to_string_lossy())
            .collect::<BTreeSet<_>>()
        {
            self.move_entries(&name, |section, _| {
                chosen.contains(section.raw.trim_end()).then_some(shelf)
            })?;
        }
        Ok(found)
    }

    /// Moves each dated entry of a file to its month's file on the shelf that `choose` gives. Returns those files.
    fn move_entries(
        self,
        from: &str,
        mut choose: impl FnMut(&JournalSection, Date) -> Option<&'static str>,
    ) -> Result<Vec<String>> {
        let file = SharedFile::open(self.workspace, from)?;
        let (mut staying, mut leaving) = (String::new(), BTreeMap::<String, Vec<&str>>::new());
        for section in split_sections(&file.text) {
            match section
                .date
                .and_then(|date| Some(month_file_name(choose(&section, date)?, date)))
            {
                Some(name) => leaving
                    .entry(name)
                    .or_default()
                    .push(section.raw.trim_end()),
                None => staying += section.raw,
            }
        }
        for (name, moving) in &mut leaving {
            let month = SharedFile::open(self.workspace, name)?;
            // A run that was cut off has left these in both files.
            let there: HashSet<&str> = split_sections(&month.text)
                .iter()
                .map(|section| section.raw.trim_end())
                .collect();
            moving.retain(|raw| !there.contains(raw));
            if !moving.is_empty() {
                let text = join_with_blank_line(&month.text, &(moving.join("\n\n") + "\n"));
                month.replace(&text)?;
            }
        }
        let names: Vec<String> = leaving.into_keys().collect();
        if !names.is_empty() {
            file.replace(&staying)?;
        }
        Ok(names)
    }
}
