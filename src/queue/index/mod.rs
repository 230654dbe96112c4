//! The index of the past, which spares a reader the files of work that is settled.
//!
//! A *group* is a set of attempts that bear on each other: those of one goal or one task, and any that
//! supersede one another. It is *settled* when nothing in it runs, waits or has a problem. For each
//! settled group the index has the names that it goes by, its files, and its rows in the lists.
//!
//! The index only says which files need not be read yet. A snapshot that wants a group reads the
//! group's real files, and so does one that meets a file with any of the group's names. An index that
//! is missing, damaged, or from another version or other settings counts as none.
//!
//! | File | Job |
//! |---|---|
//! | `mod.rs` | Finds groups by name, age or text |
//! | `table.rs` | Looks a name or a file up by its hash |
//! | `group.rs` | What is kept of one group |
//! | `folders.rs` | Tells a folder's new and missing files from the settled ones |
//! | `write.rs` | Writes the next index |

mod folders;
mod group;
mod table;
#[cfg(test)]
mod tests;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use jiff::Timestamp;
use memchr::memmem::Finder;
use regex::bytes::RegexBuilder;
use serde::{Deserialize, Serialize};

use crate::base::cache_file::{STREAM_BUFFER_BYTES, Section, SectionFile, hash_of};
use crate::base::id::RequestId;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use folders::RecentFindings;
use table::HashTable;

pub use folders::{FolderEntry, read_folder};
pub use group::{GroupFacts, GroupId, GroupRecord, ListRow, Listing, SettledGroup};
pub use write::{IndexLock, write_index};

const INDEX_DIR: &str = ".sophie/index";
const INDEX_FILE: &str = "settled";
/// This goes up whenever the file's layout, or what counts as settled, changes.
const INDEX_FORMAT: u32 = 2;

#[derive(Serialize, Deserialize)]
struct IndexHeader {
    /// See [`setup_key`].
    setup: u64,
    /// This also tells one index from the next.
    written_at: Timestamp,
    /// When every settled file was last compared with its stamp.
    checked_at: Timestamp,
    groups: Section,
    records: Section,
    names: Section,
    rows: Section,
    task_rows: Section,
    folders: BTreeMap<PathBuf, Section>,
    /// The latest settled attempt that shows each agent and each runner to work.
    witnesses: BTreeMap<String, (Timestamp, RequestId)>,
}

pub struct Index {
    file: SectionFile,
    header: IndexHeader,
    /// The groups are numbered from the one that changed last.
    groups: Vec<u8>,
    names: OnceLock<HashTable>,
    recent: Mutex<RecentFindings>,
}

impl Index {
    pub fn open(workspace: &Workspace, config: &Config) -> Option<Self> {
        let dir = workspace.abs(INDEX_DIR);
        let (file, header): (_, IndexHeader) = SectionFile::open(&dir.join(INDEX_FILE))?;
        if header.setup != setup_key(config) {
            return None;
        }
        Some(Self {
            groups: file.read(header.groups)?,
            names: OnceLock::new(),
            recent: Mutex::new(RecentFindings::load(&dir, &header)),
            file,
            header,
        })
    }

    /// Whether a checksum has failed. No answer since this index was opened is then complete.
    pub fn is_damaged(&self) -> bool {
        self.file.is_damaged()
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.header.written_at == other.header.written_at
    }

    /// Returns the groups, the one that changed last first.
    pub fn groups(&self) -> impl Iterator<Item = (GroupId, GroupFacts)> {
        (0..)
            .map(GroupId)
            .map_while(|id| Some((id, self.facts(id)?)))
    }

    pub fn facts(&self, id: GroupId) -> Option<GroupFacts> {
        group::decode_entry(&self.groups, id).map(|(facts, _)| facts)
    }

    pub fn record(&self, id: GroupId) -> Option<GroupRecord> {
        let (_, place) = group::decode_entry(&self.groups, id)?;
        let bytes = self.file.read(place.within(self.header.records))?;
        serde_json::from_slice(&bytes).ok()
    }

    pub fn groups_named(&self, name: &str) -> impl Iterator<Item = GroupId> + use<'_> {
        let read = || HashTable::new(self.file.read(self.header.names).unwrap_or_default());
        self.names
            .get_or_init(read)
            .find(hash_of(name))
            .map(|(_, id)| id)
    }

    /// Returns at least the groups that have `part` in one of their names.
    pub fn groups_with_name_part(&self, part: &str) -> Vec<GroupId> {
        let quoted = serde_json::json!(part).to_string();
        let finder = Finder::new(&quoted[1..quoted.len() - 1]);
        let mut found = Vec::new();
        let mut id = GroupId::FIRST;
        self.for_each_line(self.header.records, |record| {
            if finder.find(GroupRecord::names_text(record)).is_some() {
                found.push(id);
            }
            id = id.next();
        });
        found
    }

    /// Returns the groups in one of whose rows every word stands, in any letter case.
    pub fn groups_with_words(&self, text: &str) -> BTreeSet<GroupId> {
        let pattern = |word| {
            RegexBuilder::new(&regex::escape(word))
                .case_insensitive(true)
                .build()
        };
        let words: Vec<_> = text.split_whitespace().flat_map(pattern).collect();
        let mut found = BTreeSet::new();
        self.for_each_line(self.header.rows, |line| {
            if let Some((id, row)) = ListRow::decode(line)
                && words.iter().all(|word| word.is_match(row.json.as_bytes()))
            {
                found.insert(id);
            }
        });
        found
    }

    /// Returns the text of all rows, for [`ListRow::decode_all`].
    pub fn read_rows(&self, listing: Listing) -> Vec<u8> {
        let section = match listing {
            Listing::Attempts => self.header.rows,
            Listing::Tasks => self.header.task_rows,
        };
        self.file.read(section).unwrap_or_default()
    }

    pub fn listed_ids(&self) -> Vec<String> {
        let mut ids = Vec::new();
        self.for_each_line(self.header.rows, |line| {
            if let Some((_, row)) = ListRow::decode(line) {
                ids.push(row.id.into_owned());
            }
        });
        ids
    }

    pub fn witnesses(&self) -> impl Iterator<Item = &RequestId> {
        self.header.witnesses.values().map(|(_, id)| id)
    }

    fn for_each_line(&self, section: Section, mut on_line: impl FnMut(&[u8])) {
        let mut reader = BufReader::with_capacity(STREAM_BUFFER_BYTES, self.file.stream(section));
        let mut line = Vec::new();
        while let Ok(1..) = reader.read_until(b'\n', &mut line) {
            on_line(line.trim_ascii_end());
            line.clear();
        }
    }
}

/// Hashes what decides, besides its files, whether an attempt is settled and how it is listed.
fn setup_key(config: &Config) -> u64 {
    let signing = config
        .signing
        .as_ref()
        .map(|signing| signing.trust_summary());
    hash_of((
        INDEX_FORMAT,
        env!("CARGO_PKG_VERSION"),
        &config.settings.dispatch.lanes,
        signing,
    ))
}
