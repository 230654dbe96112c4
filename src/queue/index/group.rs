//! What the index keeps of one settled group, and how each part is written.

use std::borrow::Cow;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::cache_file::{Section, hash_of};
use crate::base::id::RequestId;
use crate::base::json::to_terminal_safe_json;
use crate::base::read::FileStamp;
use crate::queue::attempt::{Attempt, AttemptJson};
use crate::queue::task::row::TaskRow;
use crate::workspace::Workspace;

const FACTS_BYTES: usize = 15;
const TABLE_ENTRY_BYTES: usize = FACTS_BYTES + Section::BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct GroupId(pub(super) u32);

/// What a reader can know of every group without reading its record.
#[derive(Clone, Copy, Default)]
pub struct GroupFacts {
    /// When the last of its attempts changed, in seconds.
    pub updated_at: i64,
    /// How many rows it has.
    pub attempts: u32,
    /// Whether it has spent anything, or has met a budget or a runner's limit.
    pub bears_on_limits: bool,
    pub has_delegations: bool,
    pub is_unread: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct GroupRecord {
    /// The ids of its attempts, goals, tasks and holds, and any other that one of its files names.
    pub names: Vec<String>,
    pub files: Vec<PathBuf>,
    /// The artifacts whose loss would raise a hold.
    pub artifacts: Vec<PathBuf>,
    /// The sum of [`GroupRecord::file_stamp`] over its files, as they were read.
    pub stamp: u64,
}

#[derive(Clone, Copy)]
pub enum Listing {
    /// The rows of `sophie list`.
    Attempts,
    /// The rows of `sophie tasks`.
    Tasks,
}

/// An attempt or a task as JSON, with what its list is sorted by.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ListRow<'a> {
    created_at: i128,
    pub(super) id: Cow<'a, str>,
    pub json: Cow<'a, str>,
}

/// A group that is to be added to the index.
#[derive(Default)]
pub struct SettledGroup {
    pub facts: GroupFacts,
    pub record: GroupRecord,
    pub rows: Vec<ListRow<'static>>,
    pub task_rows: Vec<ListRow<'static>>,
    /// The position of a folder among those listed, and the hash of an entry in it.
    pub entries: Vec<(usize, u64)>,
    pub witnesses: Vec<(String, (Timestamp, RequestId))>,
}

impl GroupId {
    pub(super) const FIRST: Self = Self(0);

    pub(super) fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl GroupFacts {
    pub(super) fn encode(self, record: Section, table: &mut Vec<u8>) {
        table.extend(self.updated_at.to_le_bytes());
        table.extend(self.attempts.to_le_bytes());
        table.extend([self.bears_on_limits, self.has_delegations, self.is_unread].map(u8::from));
        record.encode(table);
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let (updated_at, rest) = bytes.split_first_chunk()?;
        let (attempts, rest) = rest.split_first_chunk()?;
        let [bears_on_limits, has_delegations, is_unread] =
            rest.first_chunk()?.map(|flag| flag == 1);
        Some(Self {
            updated_at: i64::from_le_bytes(*updated_at),
            attempts: u32::from_le_bytes(*attempts),
            bears_on_limits,
            has_delegations,
            is_unread,
        })
    }
}

/// Returns a group's facts, and the place of its record among the records.
pub fn decode_entry(table: &[u8], id: GroupId) -> Option<(GroupFacts, Section)> {
    let entry = table.get(id.0 as usize * TABLE_ENTRY_BYTES..)?;
    Some((
        GroupFacts::decode(entry)?,
        Section::decode(entry.get(FACTS_BYTES..)?)?,
    ))
}

impl GroupRecord {
    /// Returns the part of a record's line that has its names.
    pub(super) fn names_text(line: &[u8]) -> &[u8] {
        let names = line.strip_prefix(br#"{"names":"#).unwrap_or(line);
        &names[..memchr::memmem::find(names, br#","files":["#).unwrap_or(names.len())]
    }

    /// `fingerprint` is `None` for a file that is not there.
    pub fn file_stamp(path: &Path, fingerprint: Option<u64>) -> u64 {
        hash_of((path.as_os_str(), fingerprint))
    }

    pub fn has_changed(&self, workspace: &Workspace) -> bool {
        let mut stamp: u64 = 0;
        for path in &self.files {
            let metadata = fs::metadata(workspace.abs(path)).ok();
            let fingerprint =
                metadata.map(|metadata| FileStamp::from_metadata(&metadata).fingerprint().get());
            stamp = stamp.wrapping_add(Self::file_stamp(path, fingerprint));
        }
        stamp != self.stamp
            || !self
                .artifacts
                .iter()
                .all(|path| workspace.abs(path).exists())
    }
}

impl<'a> ListRow<'a> {
    /// Returns `None` for one of the hub's own records, which are not listed.
    pub fn of(attempt: &Attempt) -> Option<ListRow<'static>> {
        if attempt.is_hub_record() {
            return None;
        }
        Some(ListRow {
            created_at: attempt.created_at().as_nanosecond(),
            id: attempt.id.to_string().into(),
            json: to_terminal_safe_json(&AttemptJson::new(attempt))
                .ok()?
                .into(),
        })
    }

    pub fn of_task(task: &TaskRow) -> Option<ListRow<'static>> {
        Some(ListRow {
            created_at: task.created_at.as_nanosecond(),
            id: task.task_id.to_string().into(),
            json: to_terminal_safe_json(task).ok()?.into(),
        })
    }

    /// Neither an id nor JSON has a tab or a line end.
    pub(super) fn encode(&self, group: GroupId, text: &mut Vec<u8>) -> std::io::Result<()> {
        writeln!(
            text,
            "{}\t{}\t{}\t{}",
            group.0, self.created_at, self.id, self.json
        )
    }

    pub(super) fn decode(line: &'a [u8]) -> Option<(GroupId, Self)> {
        let mut fields = str::from_utf8(line).ok()?.splitn(4, '\t');
        let group = GroupId(fields.next()?.parse().ok()?);
        let row = Self {
            created_at: fields.next()?.parse().ok()?,
            id: fields.next()?.into(),
            json: fields.next()?.into(),
        };
        Some((group, row))
    }

    pub fn decode_all(text: &'a [u8]) -> impl Iterator<Item = (GroupId, Self)> {
        let mut start = 0;
        memchr::memchr_iter(b'\n', text).filter_map(move |end| {
            let line = &text[start..end];
            start = end + 1;
            Self::decode(line)
        })
    }
}
