//! Finds the groups of a snapshot that are settled, and adds them to the index.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::{env, io};

use jiff::Timestamp;

use super::QueueSnapshot;
use super::entry::names_in_path;
use super::scan::{self, QueueListing};
use crate::base::vocabulary::State;
use crate::queue::attempt::Liveness;
use crate::queue::index::{GroupRecord, IndexLock, ListRow, SettledGroup, write_index};
use crate::queue::item::QueueItem;
use crate::queue::task::row::task_rows;
use crate::queue::{limits, runner_limits};
use crate::workspace::PathLookup;
use crate::workspace::layout::RequestFolder;

/// The index is written once this many attempts have settled, or groups have changed, since the last
/// time. A smaller queue has no index.
const BATCH_ATTEMPTS: usize = 1000;

/// Sets of names, which are joined whenever one file or one attempt has two of them.
#[derive(Default)]
struct NameSets {
    numbers: HashMap<String, usize>,
    parents: Vec<usize>,
}

impl NameSets {
    fn join(&mut self, names: Vec<String>) {
        let mut first_root = None;
        for name in names {
            let number = *self.numbers.entry(name).or_insert(self.parents.len());
            if number == self.parents.len() {
                self.parents.push(number);
            }
            let root = self.root(number);
            self.parents[root] = *first_root.get_or_insert(root);
        }
    }

    fn set_of(&mut self, name: &str) -> Option<usize> {
        Some(self.root(*self.numbers.get(name)?))
    }

    fn root(&mut self, mut number: usize) -> usize {
        while self.parents[number] != number {
            self.parents[number] = self.parents[self.parents[number]];
            number = self.parents[number];
        }
        number
    }
}

impl QueueSnapshot {
    /// Writes what the next reader need not find out again. The snapshot must have listed the queue.
    pub(in crate::queue) fn update_index(&mut self) {
        let changed = self.index().map_or(0, |index| index.changed_groups().len());
        let is_due = |attempts| self.has_met_damage || attempts + changed >= batch_attempts();
        let now = Timestamp::now();
        let mut is_index_due = is_due(self.count_unindexed(|item| is_settled(item, now)));
        let has_findings = self
            .index()
            .is_some_and(|index| index.has_unsaved_findings());
        if !is_index_due && !has_findings {
            return;
        }
        let Some(lock) = IndexLock::try_acquire(&self.workspace) else {
            return;
        };

        let mut result = Ok(());
        if is_index_due {
            let mut sets = self.name_sets();
            let unsettled = self.unsettled_sets(&mut sets, now);
            let is_in_settled_set = |item: &QueueItem| {
                sets.set_of(&item.attempt.id)
                    .is_some_and(|set| !unsettled.contains(&set))
            };
            is_index_due = is_due(self.count_unindexed(is_in_settled_set));
            if is_index_due {
                result = self.write_settled_groups(&lock, sets, unsettled);
                self.has_met_damage &= result.is_err();
            }
        }
        if has_findings
            && !is_index_due
            && let Some(index) = self.index()
        {
            result = index.save_findings(&lock);
        }
        if let Err(error) = result {
            tracing::debug!(%error, "the index was not written");
        }
    }

    pub(in crate::queue) fn replace_damaged_index(&mut self) {
        if self.has_met_damage {
            self.update_index();
        }
    }

    fn count_unindexed(&self, mut counts: impl FnMut(&QueueItem) -> bool) -> usize {
        let is_indexed = |item: &QueueItem| {
            self.index()
                .is_some_and(|index| index.groups_named(&item.attempt.id).next().is_some())
        };
        self.items()
            .filter(|item| counts(item) && !is_indexed(item))
            .count()
    }

    fn name_sets(&self) -> NameSets {
        let mut sets = NameSets::default();
        for file in self.known_files() {
            sets.join(file.names());
        }
        sets
    }

    fn unsettled_sets(&self, sets: &mut NameSets, now: Timestamp) -> HashSet<usize> {
        let mut names: Vec<&str> = Vec::new();
        names.extend(
            self.items()
                .filter(|item| !is_settled(item, now))
                .map(|item| &*item.attempt.id),
        );
        names.extend(self.attempt_problems.keys().map(|id| &**id));
        let faulty = self
            .known_files()
            .filter(|file| file.parse_error().is_some() || file.stamp.is_none());
        names.extend(faulty.map(|file| file.kind.id_in_path()));
        names
            .into_iter()
            .filter_map(|name| sets.set_of(name))
            .collect()
    }

    fn write_settled_groups(
        &self,
        lock: &IndexLock,
        mut sets: NameSets,
        mut unsettled: HashSet<usize>,
    ) -> io::Result<()> {
        let (listing, problems) = scan::list_queue_files(&self.workspace, None);
        if !problems.is_empty() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let mut groups: HashMap<usize, SettledGroup> = HashMap::new();
        for item in self.items() {
            if let Some(set) = sets.set_of(&item.attempt.id) {
                self.add_item(groups.entry(set).or_default(), item);
            }
        }
        for task in task_rows(self.items().map(|item| &**item)) {
            if let Some(group) = sets
                .set_of(&task.task_id)
                .and_then(|set| groups.get_mut(&set))
            {
                group.task_rows.extend(ListRow::of_task(&task));
            }
        }
        self.add_files(&listing, &mut groups, &mut sets, &mut unsettled);
        for (name, number) in std::mem::take(&mut sets.numbers) {
            if let Some(group) = groups.get_mut(&sets.root(number)) {
                group.record.names.push(name);
            }
        }

        groups.retain(|set, _| !unsettled.contains(set));
        let added: Vec<SettledGroup> = groups.into_values().collect();
        let is_kept = |id| {
            self.past
                .as_ref()
                .is_some_and(|past| !past.loaded.contains(&id))
        };
        let folders: Vec<&Path> = listing.folders().collect();
        write_index(lock, &self.config, self.index(), is_kept, &added, &folders)?;
        tracing::debug!(groups = added.len(), "wrote the index");
        Ok(())
    }

    fn add_item(&self, group: &mut SettledGroup, item: &QueueItem) {
        let attempt = &item.attempt;
        let facts = &mut group.facts;
        let runner = attempt
            .supervisor_info()
            .and_then(|info| info.runner.as_ref());
        facts.updated_at = facts.updated_at.max(attempt.updated_at().as_second());
        facts.bears_on_limits |= attempt.countable_usage().is_some()
            || attempt.blocked_scope().is_some()
            || attempt.retry_at().is_some();
        facts.has_delegations |= attempt.is_delegated();
        facts.is_unread |= attempt.is_unread() && attempt.superseded_by.is_none();
        if let Some(row) = ListRow::of(attempt) {
            facts.attempts += 1;
            group.rows.push(row);
        }

        let witness = || (attempt.updated_at(), attempt.id.clone());
        if let Some(agent) = attempt.agent()
            && limits::was_answered(attempt)
        {
            group.witnesses.push((format!("agent {agent}"), witness()));
        }
        if let Some(runner) = runner
            && runner_limits::was_served(attempt)
        {
            group
                .witnesses
                .push((format!("runner {runner}"), witness()));
        }
        if attempt.superseded_by.is_none() {
            for artifact in self.workspace.declared_artifacts(attempt) {
                if matches!(artifact.lookup, PathLookup::Inside(_)) {
                    group.record.artifacts.push(artifact.name.into());
                }
            }
        }
    }

    /// A file that has come since the snapshot was read unsettles its group.
    fn add_files(
        &self,
        listing: &QueueListing,
        groups: &mut HashMap<usize, SettledGroup>,
        sets: &mut NameSets,
        unsettled: &mut HashSet<usize>,
    ) {
        for (entry, paths) in listing.entries() {
            for (position, path) in paths.into_iter().enumerate() {
                let Some(kind) = self.workspace.classify_path(&path) else {
                    continue;
                };
                let Some(set) = names_in_path(&kind)
                    .first()
                    .and_then(|name| sets.set_of(name))
                else {
                    continue;
                };
                let Some(group) = groups.get_mut(&set) else {
                    continue;
                };
                let stamp = self.cached_file(&kind, &path).and_then(|file| file.stamp);
                if stamp.is_none() && self.workspace.abs(&path).symlink_metadata().is_ok() {
                    unsettled.insert(set);
                }
                if position == 0 {
                    group.entries.push(entry);
                }
                let record = &mut group.record;
                record.stamp = record
                    .stamp
                    .wrapping_add(GroupRecord::file_stamp(&path, stamp.map(u64::from)));
                record.files.push(path);
            }
        }
    }
}

/// Whether nothing more comes of the attempt unless one of the queue's files changes.
fn is_settled(item: &QueueItem, now: Timestamp) -> bool {
    let attempt = &item.attempt;
    let is_open_task = attempt.intake().is_some()
        && attempt.superseded_by.is_none()
        && attempt.parsed_state().is_none();
    let is_in_inbox = attempt.request_folder == Some(RequestFolder::Inbox);
    let limit = attempt.supervisor_info().and_then(|info| info.limit);
    let histories = [&attempt.stop_history, &attempt.result_history];
    let is_unfinished =
        attempt.is_queued_or_in_progress() || attempt.has_state(State::Waiting) || is_open_task;
    let awaits_cleanup =
        (attempt.in_own_lane && is_in_inbox) || attempt.liveness != Liveness::AsRecorded;
    let awaits_decision = item.hold.is_some()
        || attempt.is_blocking()
        || attempt.expires_at().is_some()
        || histories
            .iter()
            .any(|history| history.unfinished_decision().is_some());
    let rests_its_runner = limit.is_some_and(|limit| limit.until >= now);
    !(is_unfinished || awaits_cleanup || awaits_decision || rests_its_runner)
}

fn batch_attempts() -> usize {
    if cfg!(test) {
        return 1;
    }
    if cfg!(test_hooks)
        && let Ok(Ok(count)) = env::var("SOPHIE_TEST_INDEX_BATCH").map(|count| count.parse())
    {
        return count;
    }
    BATCH_ATTEMPTS
}
