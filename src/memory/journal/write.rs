//! Adds entries to the journal, and moves them between its files. An entry that moves keeps its
//! exact text.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::civil::Date;
use memchr::memmem;

use super::sections::{ID_LINE_PREFIX, JournalSection, split_sections};
use super::{Journal, JournalEntry, JournalFilter, LocatedJournalEntry, MonthFile};
use crate::base::error::{Error, FileProblem, Result};
use crate::memory::access::MemoryAccess;
use crate::memory::shared_file::{SharedFile, lock_memory, with_file_text};
use crate::workspace::layout::JOURNAL_FILE;

pub struct JournalAddOutcome {
    /// False if every entry was there already.
    pub created: bool,
    /// Why old entries could not be archived afterwards. The new ones are safe all the same.
    pub archive_error: Option<Error>,
}

/// How many entries a run of archiving moved, and where to.
#[derive(Debug, Default, serde::Serialize)]
pub struct JournalArchiveSummary {
    pub archived: usize,
    pub pruned: usize,
    /// The number of dated entries that are still in the journal.
    pub active: usize,
    pub files: Vec<String>,
}

impl Journal<'_> {
    /// Adds each entry whose id the journal does not have yet. Then archives old entries, if the
    /// journal has grown too long.
    pub fn add_entries(self, entries: &[JournalEntry], today: Date) -> Result<JournalAddOutcome> {
        let _lock = lock_memory(self.workspace)?;
        let active = SharedFile::open(self.workspace, JOURNAL_FILE)?;
        let mut text = active.text.clone();
        let mut outcome = JournalAddOutcome {
            created: false,
            archive_error: None,
        };
        for entry in entries {
            if !self.has_entry(&text, entry, today) {
                text = join_with_blank_line(&text, &entry.to_markdown());
                outcome.created = true;
            }
        }

        if outcome.created {
            active.replace(&text)?;
            if self.needs_archiving(&text, today) {
                outcome.archive_error = self.move_old_entries(today).err();
            }
        }
        Ok(outcome)
    }

    /// Moves the entries that are older than the settings allow out of the active journal.
    pub fn archive(self, today: Date) -> Result<JournalArchiveSummary> {
        let _lock = lock_memory(self.workspace)?;
        self.move_old_entries(today)
    }

    /// Prunes the dated entries that meet the filter, and returns them. If the filter asks for
    /// pruned entries, moves them back to their archives instead.
    pub fn prune_or_restore(
        self,
        filter: &JournalFilter,
        problems: &mut Vec<FileProblem>,
    ) -> Result<Vec<LocatedJournalEntry>> {
        let _lock = lock_memory(self.workspace)?;
        let mut entries = self.query(filter, &MemoryAccess::Everything, problems);
        entries.retain(|located| located.entry.date.is_some());

        let destination = if filter.pruned {
            MonthFile::Archive
        } else {
            MonthFile::Pruned
        };
        let texts: HashSet<&str> = entries.iter().map(|located| &*located.raw).collect();
        let files: BTreeSet<_> = entries
            .iter()
            .map(|located| located.path.to_string_lossy())
            .collect();
        for file in files {
            self.move_entries(&file, |section, _| {
                if texts.contains(section.raw.trim_end()) {
                    Some(destination)
                } else {
                    None
                }
            })?;
        }
        Ok(entries)
    }

    /// Returns whether the entry's id is in `active_text`, or in one of its month's files.
    fn has_entry(self, active_text: &str, entry: &JournalEntry, today: Date) -> bool {
        let id = entry.id.as_deref().unwrap_or_default();
        let id_line = format!("\n{ID_LINE_PREFIX}{id}\n");
        let has_id = |text: &str| memmem::find(text.as_bytes(), id_line.as_bytes()).is_some();
        if has_id(active_text) {
            return true;
        }

        // Only an entry of an earlier day can have been archived.
        match entry.date {
            Some(date) if date < today => [MonthFile::Archive, MonthFile::Pruned]
                .iter()
                .map(|kind| kind.name_for(date))
                .any(|name| with_file_text(self.workspace, &name, has_id).unwrap_or(false)),
            _ => false,
        }
    }

    /// Returns whether the journal has too many entries, of which some are old enough to move.
    fn needs_archiving(self, active_text: &str, today: Date) -> bool {
        let sections = split_sections(active_text);
        let dates: Vec<Date> = sections.iter().filter_map(|section| section.date).collect();
        let max_entries: usize = self.config.settings.memory.archive_above.get().into();
        let oldest = self.oldest_active_date(today);
        dates.len() > max_entries && dates.iter().any(|date| *date < oldest)
    }

    fn oldest_active_date(self, today: Date) -> Date {
        today.saturating_sub(self.config.settings.memory.archive_after.0)
    }

    /// Archives the old entries that are worth keeping, and prunes the other old ones. The caller
    /// must hold the lock.
    fn move_old_entries(self, today: Date) -> Result<JournalArchiveSummary> {
        let oldest = self.oldest_active_date(today);
        let mut summary = JournalArchiveSummary::default();
        summary.files = self.move_entries(JOURNAL_FILE, |section, date| {
            if date >= oldest {
                summary.active += 1;
                None
            } else if JournalEntry::from_section(section, self.config).is_worth_keeping() {
                summary.archived += 1;
                Some(MonthFile::Archive)
            } else {
                summary.pruned += 1;
                Some(MonthFile::Pruned)
            }
        })?;
        Ok(summary)
    }

    /// Moves each dated entry of the file `source` to the kind of month file that `destination`
    /// returns for it, if any. Returns the names of those files.
    fn move_entries(
        self,
        source: &str,
        mut destination: impl FnMut(&JournalSection, Date) -> Option<MonthFile>,
    ) -> Result<Vec<String>> {
        let file = SharedFile::open(self.workspace, source)?;
        let mut staying = String::new();
        let mut leaving: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for section in split_sections(&file.text) {
            if let Some(date) = section.date
                && let Some(kind) = destination(&section, date)
            {
                let entries = leaving.entry(kind.name_for(date)).or_default();
                entries.push(section.raw.trim_end());
            } else {
                staying += section.raw;
            }
        }

        let mut names = Vec::new();
        for (name, entries) in leaving {
            self.append_to_month(&name, entries)?;
            names.push(name);
        }
        if !names.is_empty() {
            file.replace(&staying)?;
        }
        Ok(names)
    }

    fn append_to_month(self, name: &str, mut entries: Vec<&str>) -> Result<()> {
        let month = SharedFile::open(self.workspace, name)?;
        // A move that was cut off may have written some of the entries already.
        let present: HashSet<&str> = split_sections(&month.text)
            .iter()
            .map(|section| section.raw.trim_end())
            .collect();
        entries.retain(|entry| !present.contains(entry));
        if entries.is_empty() {
            return Ok(());
        }

        let addition = entries.join("\n\n") + "\n";
        let text = join_with_blank_line(&month.text, &addition);
        month.replace(&text)
    }
}

pub fn join_with_blank_line(text: &str, addition: &str) -> String {
    let gap = if text.is_empty() || text.ends_with("\n\n") {
        ""
    } else if text.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    [text, gap, addition].concat()
}
