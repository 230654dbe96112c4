//! Writes the next index: the groups that stay from the last one, and those that have settled since.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::table::HashTable;
use super::{
    GroupFacts, GroupId, INDEX_DIR, INDEX_FILE, Index, IndexHeader, ListRow, Listing, SettledGroup,
    setup_key,
};
use crate::base::cache_file::{Section, SectionWriter, hash_of};
use crate::base::lock::FileLock;
use crate::base::{commit, process_tree};
use crate::workspace::Workspace;
use crate::workspace::config::Config;

pub struct IndexLock {
    pub(super) dir: PathBuf,
    _lock: FileLock,
}

impl IndexLock {
    /// Returns `None` if another process is writing, or this one may not. Nobody waits for the index.
    pub fn try_acquire(workspace: &Workspace) -> Option<Self> {
        let dir = workspace.abs(INDEX_DIR);
        if process_tree::is_inside_worker() || commit::ensure_scratch_dir(&dir).is_err() {
            return None;
        }
        let lock = FileLock::try_acquire(&dir).ok()??;
        Some(Self { dir, _lock: lock })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    Kept(GroupId),
    Added(usize),
}

/// Writes the groups of `old` for which `is_kept` is true, and `added`. The entries of those are in
/// `folders`.
pub fn write_index(
    lock: &IndexLock,
    config: &Config,
    old: Option<&Index>,
    is_kept: impl Fn(GroupId) -> bool,
    added: &[SettledGroup],
    folders: &[&Path],
) -> io::Result<()> {
    let mut groups: Vec<(Origin, GroupFacts)> = Vec::new();
    let kept = old
        .iter()
        .flat_map(|old| old.groups())
        .filter(|(id, _)| is_kept(*id));
    groups.extend(kept.map(|(id, facts)| (Origin::Kept(id), facts)));
    groups.extend(
        added
            .iter()
            .enumerate()
            .map(|(position, group)| (Origin::Added(position), group.facts)),
    );
    groups.sort_by_key(|(_, facts)| Reverse(facts.updated_at));
    let merge = Merge {
        old,
        added,
        new_ids: (0..)
            .zip(&groups)
            .map(|(number, (origin, _))| (*origin, GroupId(number)))
            .collect(),
    };

    let mut file = SectionWriter::create(&lock.dir)?;
    let (groups, records) = merge.write_groups(&groups, &mut file)?;
    let mut tables = BTreeMap::new();
    for (position, folder) in folders.iter().enumerate() {
        tables.insert(
            folder.to_path_buf(),
            file.add(&merge.folder_table(position, folder))?,
        );
    }
    let mut witnesses = old
        .map(|old| old.header.witnesses.clone())
        .unwrap_or_default();
    for (whose, witness) in added.iter().flat_map(|group| &group.witnesses) {
        if witnesses.get(whose).is_none_or(|known| known < witness) {
            witnesses.insert(whose.clone(), witness.clone());
        }
    }
    let header = IndexHeader {
        setup: setup_key(config),
        written_at: Timestamp::now(),
        checked_at: old.map_or(Timestamp::now(), Index::checked_at),
        groups,
        records,
        names: file.add(&merge.name_table())?,
        rows: file.add(&merge.rows(Listing::Attempts)?)?,
        task_rows: file.add(&merge.rows(Listing::Tasks)?)?,
        folders: tables,
        witnesses,
    };
    if old.is_some_and(Index::is_damaged) {
        return Err(io::ErrorKind::InvalidData.into());
    }
    file.finish(&header, INDEX_FILE)
}

struct Merge<'a> {
    old: Option<&'a Index>,
    added: &'a [SettledGroup],
    new_ids: HashMap<Origin, GroupId>,
}

impl Merge<'_> {
    /// Returns the sections of the groups' table and of their records.
    fn write_groups(
        &self,
        groups: &[(Origin, GroupFacts)],
        file: &mut SectionWriter,
    ) -> io::Result<(Section, Section)> {
        let old_text = self
            .old
            .and_then(|old| old.file.read(old.header.records))
            .unwrap_or_default();
        let old_records: Vec<&[u8]> = old_text.split(|byte| *byte == b'\n').collect();
        let mut table = Vec::new();
        let mut records = Vec::new();
        for (origin, facts) in groups {
            let start = records.len();
            match *origin {
                Origin::Kept(id) => records.extend(
                    *old_records
                        .get(id.0 as usize)
                        .ok_or(io::ErrorKind::InvalidData)?,
                ),
                Origin::Added(position) => {
                    serde_json::to_writer(&mut records, &self.added[position].record)?
                }
            }
            facts.encode(Section::of(start as u64, &records[start..]), &mut table);
            records.push(b'\n');
        }
        Ok((file.add(&table)?, file.add(&records)?))
    }

    fn folder_table(&self, position: usize, folder: &Path) -> Vec<u8> {
        let mut pairs = self.kept_pairs(
            &self
                .old
                .map(|old| old.folder_table(folder))
                .unwrap_or_default(),
        );
        for (id, group) in self.added_groups() {
            let entries = group
                .entries
                .iter()
                .filter(|(folder, _)| *folder == position);
            pairs.extend(entries.map(|(_, hash)| (*hash, id)));
        }
        HashTable::encode(pairs)
    }

    fn name_table(&self) -> Vec<u8> {
        let old_table = self.old.and_then(|old| old.file.read(old.header.names));
        let mut pairs = self.kept_pairs(&HashTable::new(old_table.unwrap_or_default()));
        for (id, group) in self.added_groups() {
            pairs.extend(
                group
                    .record
                    .names
                    .iter()
                    .map(|name| (hash_of(name.as_str()), id)),
            );
        }
        HashTable::encode(pairs)
    }

    fn rows(&self, listing: Listing) -> io::Result<Vec<u8>> {
        let old_text = self
            .old
            .map(|old| old.read_rows(listing))
            .unwrap_or_default();
        let kept: Vec<(GroupId, ListRow)> = ListRow::decode_all(&old_text).collect();
        let mut rows: Vec<(&ListRow, GroupId)> = Vec::new();
        for (id, row) in &kept {
            rows.extend(self.new_ids.get(&Origin::Kept(*id)).map(|id| (row, *id)));
        }
        for (id, group) in self.added_groups() {
            let added = match listing {
                Listing::Attempts => &group.rows,
                Listing::Tasks => &group.task_rows,
            };
            rows.extend(added.iter().map(|row| (row, id)));
        }
        rows.sort();
        let mut text = Vec::new();
        for (row, id) in rows {
            row.encode(id, &mut text)?;
        }
        Ok(text)
    }

    fn kept_pairs(&self, table: &HashTable) -> Vec<(u64, GroupId)> {
        let renumber = |(hash, id)| Some((hash, *self.new_ids.get(&Origin::Kept(id))?));
        table.pairs().filter_map(renumber).collect()
    }

    fn added_groups(&self) -> impl Iterator<Item = (GroupId, &SettledGroup)> {
        let with_id =
            |(position, group)| Some((*self.new_ids.get(&Origin::Added(position))?, group));
        self.added.iter().enumerate().filter_map(with_id)
    }
}
