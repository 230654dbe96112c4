//! What the Diff tab shows, as data. The detail's loader builds it off the UI thread, and
//! `detail/diff.rs` lays out only the rows that are in view, so a diff's size does not slow the keys.
//!
//! - This file has [`Diff`], which is one list of rows over all its files.
//! - `texts.rs` fills it from two versions of a text, and `patch.rs` from git's output.
//! - `comparison.rs` decides what is compared with what.

mod comparison;
mod patch;
mod texts;

use std::collections::BTreeMap;

use super::search_index::SearchIndex;
use crate::base::phrase::Phrase;
use crate::document::decision::{Comment, Passage};

pub use comparison::{
    Comparison, ComparisonContent, ComparisonInputs, find_part, list_comparisons,
};
pub use patch::count_patch_changes;

#[derive(Default)]
pub struct Diff {
    pub files: Vec<DiffFile>,
    pub rows: Vec<DiffRow>,
    /// The first changed line of each run of changes, and each unchanged row that has a comment.
    pub hunk_starts: Vec<usize>,
    /// The comments that the earlier version was sent back with, by the row that they follow.
    pub sent_comments: BTreeMap<usize, Vec<Comment>>,
    /// Those of them that are about no file of this diff.
    pub unplaced_comments: Vec<Comment>,
    /// Whether the diff goes on after its last row.
    pub is_cut: bool,
    pub search_index: SearchIndex,
}

pub struct DiffFile {
    /// The path by which a comment names the file.
    pub path: String,
    pub header_row: usize,
    pub changes: ChangeCount,
    /// What there is to say in place of rows, as of a file that is not text.
    pub note: Option<Phrase>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChangeCount {
    pub added: usize,
    pub removed: usize,
}

pub struct DiffRow {
    /// The index in [`Diff::files`].
    pub file: usize,
    pub kind: RowKind,
    pub text: String,
    /// For a line that was changed, the row with its other version.
    pub partner: Option<usize>,
    /// Whether unchanged lines are left out before this row.
    pub follows_gap: bool,
}

/// The numbers are those of the line in the old file and in the new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowKind {
    FileHeader,
    /// One of git's own lines, such as `new file mode 100755`.
    Remark,
    Unchanged {
        old: usize,
        new: usize,
    },
    Removed {
        old: usize,
    },
    Added {
        new: usize,
    },
}

impl RowKind {
    fn old_line(self) -> Option<usize> {
        match self {
            Self::Unchanged { old, .. } | Self::Removed { old } => Some(old),
            _ => None,
        }
    }

    /// The number that is shown: the new file's, except for a line that only the old file has.
    pub fn shown_line(self) -> Option<usize> {
        match self {
            Self::Unchanged { new, .. } | Self::Added { new } => Some(new),
            Self::Removed { old } => Some(old),
            Self::FileHeader | Self::Remark => None,
        }
    }

    pub fn is_change(self) -> bool {
        matches!(self, Self::Removed { .. } | Self::Added { .. })
    }
}

impl Diff {
    /// Returns the passage that a comment on this row is about.
    pub fn passage(&self, index: usize) -> Option<Passage> {
        let row = self.rows.get(index)?;
        let line = row.kind.shown_line().unwrap_or(0);
        let sign = match row.kind {
            RowKind::Removed { .. } => "- ",
            _ => "",
        };
        let path = &self.files[row.file].path;
        Some(Passage::new(
            path,
            line,
            &format!("{sign}{}", row.text.trim()),
        ))
    }

    fn start_file(&mut self, path: &str) {
        self.files.push(DiffFile {
            path: path.to_owned(),
            header_row: self.rows.len(),
            changes: ChangeCount::default(),
            note: None,
        });
        self.push_row(RowKind::FileHeader, path, false);
    }

    /// Adds a row to the last file.
    fn push_row(&mut self, kind: RowKind, text: &str, follows_gap: bool) {
        let Some(file) = self.files.last_mut() else {
            return;
        };
        match kind {
            RowKind::Added { .. } => file.changes.added += 1,
            RowKind::Removed { .. } => file.changes.removed += 1,
            _ => {}
        }
        self.rows.push(DiffRow {
            file: self.files.len() - 1,
            kind,
            text: text.to_owned(),
            partner: None,
            follows_gap,
        });
    }

    /// Puts a comment on line `old_line` of a file's old version after that line's new version. If
    /// the diff does not have the line, the comment goes under the file's name.
    fn place_comment(&mut self, file: usize, old_line: usize, comment: &Comment) {
        let header_row = self.files[file].header_row;
        let row = (header_row..self.rows.len())
            .take_while(|index| self.rows[*index].file == file)
            .find(|index| self.rows[*index].kind.old_line() == Some(old_line));
        let row = match row {
            Some(row) => self.rows[row].partner.unwrap_or(row),
            None => header_row,
        };
        self.sent_comments
            .entry(row)
            .or_default()
            .push(comment.clone());
    }

    /// Pairs each removed line from row `start` on with the added line that takes its place.
    fn pair_changed_lines(&mut self, start: usize) {
        let mut index = start;
        while index < self.rows.len() {
            let run = |from: usize, is_of_run: fn(RowKind) -> bool| {
                let rows = self.rows[from..].iter();
                rows.take_while(|row| is_of_run(row.kind)).count()
            };
            let removed = run(index, |kind| matches!(kind, RowKind::Removed { .. }));
            let added = run(index + removed, |kind| {
                matches!(kind, RowKind::Added { .. })
            });
            for old in index..index + removed.min(added) {
                self.rows[old].partner = Some(old + removed);
                self.rows[old + removed].partner = Some(old);
            }
            index += (removed + added).max(1);
        }
    }

    /// Works out what follows from the rows, once all have been added.
    fn finish(mut self) -> Self {
        let mut is_in_change = false;
        for (index, row) in self.rows.iter().enumerate() {
            let is_change = row.kind.is_change();
            let starts_change = is_change && (!is_in_change || row.follows_gap);
            if starts_change || (!is_change && self.sent_comments.contains_key(&index)) {
                // Of a changed line, it is the new version that a person comments on.
                self.hunk_starts
                    .push(row.partner.unwrap_or(index).max(index));
            }
            is_in_change = is_change;
        }
        self.search_index = SearchIndex::new(self.rows.iter().map(|row| &row.text), '\n');
        self
    }
}
