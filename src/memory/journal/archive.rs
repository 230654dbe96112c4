//! Moving old entries out of the journal. Each keeps its text, wherever it goes.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::civil::Date;

use super::sections::{Section, sections};
use super::{ACTIVE, ARCHIVE, Entry, Filter, Journal, PRUNED, Placed, joined, month_file};
use crate::memory::Reader;
use crate::memory::file::{self, Shared};
use crate::model::error::{Problem, Result};

#[derive(Debug, Default, serde::Serialize)]
pub struct Archived {
    pub archived: usize,
    pub pruned: usize,
    /// The entries that are still in the journal.
    pub active: usize,
    pub files: Vec<String>,
}

impl Journal<'_> {
    pub fn archive(self, today: Date) -> Result<Archived> {
        let _lock = file::lock(self.workspace)?;
        self.move_old(today)
    }

    pub(super) fn oldest_active(self, today: Date) -> Date {
        today.saturating_sub(self.config.settings.memory.archive_after.0)
    }

    /// The caller holds the lock.
    pub(super) fn move_old(self, today: Date) -> Result<Archived> {
        let oldest = self.oldest_active(today);
        let mut done = Archived::default();
        done.files = self.shift(ACTIVE, |section, date| {
            let (count, shelf) = if date >= oldest {
                (&mut done.active, None)
            } else if Entry::read(section, self.config).is_worth_keeping() {
                (&mut done.archived, Some(ARCHIVE))
            } else {
                (&mut done.pruned, Some(PRUNED))
            };
            *count += 1;
            shelf
        })?;
        Ok(done)
    }

    /// Moves the entries that a query finds: pruned ones back to their archive, and any others out of sight.
    pub fn swap(self, filter: &Filter, problems: &mut Vec<Problem>) -> Result<Vec<Placed>> {
        let _lock = file::lock(self.workspace)?;
        let mut found = self.query(filter, &Reader::Everything, problems);
        found.retain(|placed| placed.entry.date.is_some());
        let chosen: HashSet<&str> = found.iter().map(|placed| &*placed.raw).collect();
        let shelf = if filter.pruned { ARCHIVE } else { PRUNED };
        for name in found.iter().map(|placed| placed.path.to_string_lossy()).collect::<BTreeSet<_>>() {
            self.shift(&name, |section, _| chosen.contains(section.raw.trim_end()).then_some(shelf))?;
        }
        Ok(found)
    }

    /// Moves each dated entry of a file to its month's file on the shelf that `choose` gives. Returns those files.
    fn shift(self, from: &str, mut choose: impl FnMut(&Section, Date) -> Option<&'static str>) -> Result<Vec<String>> {
        let file = Shared::open(self.workspace, from)?;
        let (mut staying, mut leaving) = (String::new(), BTreeMap::<String, Vec<&str>>::new());
        for section in sections(&file.text) {
            match section.date.and_then(|date| Some(month_file(choose(&section, date)?, date))) {
                Some(name) => leaving.entry(name).or_default().push(section.raw.trim_end()),
                None => staying += section.raw,
            }
        }
        for (name, moving) in &mut leaving {
            let month = Shared::open(self.workspace, name)?;
            // A run that was cut off has left these in both files.
            let there: HashSet<&str> = sections(&month.text).iter().map(|section| section.raw.trim_end()).collect();
            moving.retain(|raw| !there.contains(raw));
            if !moving.is_empty() {
                let text = joined(&month.text, &(moving.join("\n\n") + "\n"));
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
