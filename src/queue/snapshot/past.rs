//! Reads settled groups into a snapshot, when they are asked for or a new file bears on them.

use std::collections::HashSet;
use std::mem;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::QueueSnapshot;
use crate::base::parallel::parallel_map;
use crate::queue::index::{GroupFacts, GroupId, Index, ListRow, Listing};
use crate::queue::item::QueueItem;
use crate::queue::limits::BACKLOG_WINDOW;
use crate::queue::task::row::task_rows;

/// Today began less than this long ago, in any time zone and on any day of the year.
const LONGEST_DAY: SignedDuration = SignedDuration::from_hours(26);
/// The backlog warning makes do with this many of a day's settled groups.
const MAX_BACKLOG_GROUPS: usize = 200;
const ROWS_PER_CHUNK: usize = 1024;

/// A snapshot's index, and how much of it has been read.
pub(super) struct Past {
    pub index: Index,
    pub loaded: HashSet<GroupId>,
    /// The names in the files that have been read since the index was last asked about them.
    pub new_names: Vec<String>,
    unloaded_attempts: usize,
}

impl Past {
    pub fn new(index: Index) -> Self {
        Self {
            unloaded_attempts: index
                .groups()
                .map(|(_, facts)| facts.attempts as usize)
                .sum(),
            index,
            loaded: HashSet::new(),
            new_names: Vec::new(),
        }
    }
}

impl QueueSnapshot {
    pub(super) fn index(&self) -> Option<&Index> {
        Some(&self.past.as_ref()?.index)
    }

    pub(in crate::queue) fn has_index(&self) -> bool {
        self.past.is_some()
    }

    /// Takes the workspace's index into use, if it has one that this snapshot does not. Returns whether
    /// it has, and the files must then be listed again.
    pub(in crate::queue) fn open_index(&mut self) -> bool {
        let Some(index) = Index::open(&self.workspace, &self.config) else {
            return false;
        };
        if self.has_met_damage || self.index().is_some_and(|own| own.is_same_as(&index)) {
            return false;
        }
        let mut past = Past::new(index);
        past.new_names = self.known_files().flat_map(|file| file.names()).collect();
        self.past = Some(past);
        true
    }

    /// How many attempts the index has that are not in this snapshot.
    pub fn unloaded_attempts(&self) -> usize {
        self.past.as_ref().map_or(0, |past| past.unloaded_attempts)
    }

    pub(in crate::queue) fn check_old_files_if_due(&self, interval: SignedDuration) {
        if let Some(index) = self.index() {
            index.check_stamps_if_due(&self.workspace, interval);
        }
    }

    pub(in crate::queue) fn load_named<'n>(&mut self, names: impl IntoIterator<Item = &'n str>) {
        if let Some(past) = &mut self.past {
            past.new_names.extend(names.into_iter().map(str::to_owned));
        }
    }

    pub(in crate::queue) fn load_with_name_part(&mut self, part: &str) {
        let groups = self.index().map(|index| index.groups_with_name_part(part));
        self.load_groups(groups.unwrap_or_default());
    }

    /// Returns the ids of the attempts that the index lists.
    pub(in crate::queue) fn settled_ids(&self) -> Vec<String> {
        self.index().map(Index::listed_ids).unwrap_or_default()
    }

    /// Tells the next reader if this attempt's files are no longer those that the index has.
    pub(in crate::queue) fn note_if_edited(&mut self, id: &str) {
        if self
            .index()
            .is_some_and(|index| index.check_stamps_of(&self.workspace, id))
        {
            self.update_index();
        }
    }

    /// Loads the latest `count` groups that have all of these words.
    pub(in crate::queue) fn load_with_words(&mut self, text: &str, count: usize) {
        let groups = self.index().map(|index| index.groups_with_words(text));
        self.load_groups(groups.into_iter().flatten().take(count).collect());
    }

    /// Loads up to `most` further groups of which `is_wanted` is true, the latest first.
    pub(in crate::queue) fn load_latest(
        &mut self,
        most: usize,
        is_wanted: impl Fn(&GroupFacts) -> bool,
    ) {
        let Some(past) = &self.past else { return };
        let wanted = past
            .index
            .groups()
            .filter(|(id, facts)| is_wanted(facts) && !past.loaded.contains(id));
        self.load_groups(wanted.map(|(id, _)| id).take(most).collect());
    }

    /// Loads what budgets, breakers and the rests of runners are worked out from.
    pub(in crate::queue) fn load_for_limits(&mut self) {
        let Some(index) = self.index() else { return };
        let witnesses: Vec<_> = index.witnesses().cloned().collect();
        self.load_named(witnesses.iter().map(|id| &**id));
        let now = Timestamp::now().as_second();
        let is_within =
            |facts: &GroupFacts, span: SignedDuration| facts.updated_at >= now - span.as_secs();
        self.load_latest(usize::MAX, |facts| {
            facts.bears_on_limits && is_within(facts, LONGEST_DAY)
        });
        self.load_latest(MAX_BACKLOG_GROUPS, |facts| {
            facts.has_delegations && is_within(facts, BACKLOG_WINDOW)
        });
    }

    /// Loads the groups that the files read so far bear on, and those that they do in turn. If the
    /// index turns out to be damaged, this reads the whole queue instead.
    pub(in crate::queue) fn load_related_groups(&mut self) {
        while let Some(past) = &mut self.past {
            if past.index.is_damaged() {
                self.past = None;
                self.has_met_damage = true;
                self.rescan();
                return;
            }
            let names = mem::take(&mut past.new_names);
            if names.is_empty() {
                return;
            }
            let groups = names
                .iter()
                .flat_map(|name| past.index.groups_named(name))
                .collect();
            self.load_groups(groups);
        }
    }

    pub(super) fn load_groups(&mut self, mut groups: Vec<GroupId>) {
        let Some(past) = &mut self.past else { return };
        groups.retain(|id| past.loaded.insert(*id));
        let mut paths = Vec::new();
        for id in groups {
            paths.extend(
                past.index
                    .record(id)
                    .into_iter()
                    .flat_map(|record| record.files),
            );
            let attempts = past.index.facts(id).map_or(0, |facts| facts.attempts);
            past.unloaded_attempts = past.unloaded_attempts.saturating_sub(attempts as usize);
        }
        self.read_paths(&paths);
    }

    /// Passes every row of a list to `print`, the oldest first. The settled ones come from the index.
    pub(in crate::queue) fn with_list_rows<T>(
        &mut self,
        listing: Listing,
        print: impl FnOnce(&[ListRow]) -> T,
    ) -> T {
        let settled_text = self
            .index()
            .map(|index| index.read_rows(listing))
            .unwrap_or_default();
        self.rebuild_stale();

        let mut rows = Vec::new();
        if let Some(past) = &self.past {
            let settled =
                ListRow::decode_all(&settled_text).filter(|(id, _)| !past.loaded.contains(id));
            rows.extend(settled.map(|(_, row)| row));
        }
        match listing {
            Listing::Attempts => rows.extend(self.loaded_attempt_rows()),
            Listing::Tasks => {
                let tasks = task_rows(self.items().map(|item| &**item));
                for task in &tasks {
                    rows.extend(ListRow::of_task(task));
                }
            }
        }
        rows.sort();
        print(&rows)
    }

    fn loaded_attempt_rows(&self) -> Vec<ListRow<'static>> {
        let items: Vec<_> = self.items().collect();
        let chunks: Vec<_> = items.chunks(ROWS_PER_CHUNK).collect();
        let rows_of = |chunk: &&[&Arc<QueueItem>]| -> Vec<ListRow<'static>> {
            chunk
                .iter()
                .filter_map(|item| ListRow::of(&item.attempt))
                .collect()
        };
        parallel_map(&chunks, rows_of)
            .into_iter()
            .flatten()
            .collect()
    }
}
