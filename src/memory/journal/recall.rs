//! What a context pack takes from the journal, at a cost that does not grow with it.
//!
//! Files are read from the end, so the `line` of what is found only tells one entry from another.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::search::{JournalFilter, JournalSearch};
use super::sections::{find_first_sophie_entry, split_chunks, split_sections};
use super::{
    ACTIVE_JOURNAL_FILE, ARCHIVE_FILE_PREFIX, Journal, JournalEntry, JournalEntryKind,
    LocatedJournalEntry,
};
use crate::base::commit;
use crate::base::error::FileProblem;
use crate::base::read::FileStamp;
use crate::base::terms::Keywords;
use crate::memory::{MemoryAccess, shared_file};
use crate::workspace::layout::SCRATCH_DIR;

/// So much of the end of the journal is searched, in bytes: about 4,000 entries.
const REACH: usize = 1 << 20;
/// In so much of it, work that has left files is taken whatever its entry says.
const LATELY: usize = 100 << 10;
/// Of the entries that have a keyword, the newest so many are taken.
const MOST_OF_A_WORD: u32 = 24;
const PART: usize = 4 << 10;

impl Journal<'_> {
    /// The newest first.
    pub fn recall_recent(
        self,
        keywords: &Keywords,
        reader: &MemoryAccess,
        problems: &mut Vec<FileProblem>,
    ) -> Vec<LocatedJournalEntry> {
        let (mut found, mut taken, mut searched) = (Vec::new(), vec![0; keywords.len()], 0);
        let mut months = std::iter::once_with(|| self.month_files(ARCHIVE_FILE_PREFIX)).flatten();
        let mut next = Some(ACTIVE_JOURNAL_FILE.to_owned());
        while let Some(name) = next.filter(|_| searched < REACH) {
            let search = |offset: usize, text: &str| {
                for (above, part) in split_chunks(text, PART).into_iter().rev() {
                    let wanted = |taken: &[u32], text| {
                        keywords.may_any_be_in(
                            (0..taken.len()).filter(|word| taken[*word] < MOST_OF_A_WORD),
                            text,
                        )
                    };
                    let has_files = |text: &str| searched < LATELY && has_two_artifacts(text);
                    if searched < REACH && (has_files(part) || wanted(&taken, part)) {
                        for section in split_sections(part)
                            .iter()
                            .rev()
                            .filter(|section| section.heading_level > 0)
                        {
                            if !has_files(section.raw) && !wanted(&taken, section.raw) {
                                continue;
                            }
                            let entry = JournalEntry::from_section(section, self.config);
                            if reader.can_see(entry.project.as_deref()) {
                                let counts = keywords.count_occurrences(entry.searchable_texts());
                                taken
                                    .iter_mut()
                                    .zip(counts)
                                    .for_each(|(taken, count)| *taken += count.min(1));
                                found.push(LocatedJournalEntry::new(
                                    entry,
                                    &name,
                                    offset + above,
                                    section,
                                ));
                            }
                        }
                    }
                    searched += part.len();
                }
                searched < REACH
            };
            problems.extend(
                shared_file::read_chunks_backwards(
                    self.workspace,
                    &name,
                    find_first_sophie_entry,
                    search,
                )
                .err(),
            );
            next = (searched < REACH).then(|| months.next()).flatten();
        }
        distinct(found)
    }

    /// Of all time, the newest first. An archive that has none is not read again until it changes.
    pub fn lessons(
        self,
        reader: &MemoryAccess,
        problems: &mut Vec<FileProblem>,
    ) -> Vec<LocatedJournalEntry> {
        let filter = JournalFilter {
            kind: Some(JournalEntryKind::LESSON),
            ..JournalFilter::default()
        };
        let search = JournalSearch::new(&filter, &MemoryAccess::Everything, self.config);
        let mut found = Vec::new();
        for name in [ACTIVE_JOURNAL_FILE.to_owned()]
            .into_iter()
            .chain(self.month_files(ARCHIVE_FILE_PREFIX))
        {
            let mark = (name != ACTIVE_JOURNAL_FILE)
                .then(|| self.no_lessons_marker(&name))
                .flatten();
            if mark.as_ref().is_some_and(|mark| mark.exists()) {
                continue;
            }
            let before = found.len();
            let read = shared_file::read_chunks_backwards(
                self.workspace,
                &name,
                find_first_sophie_entry,
                |offset, text| {
                    if search.may_match(text) {
                        found.extend(search.search_chunk(&name, offset, text).0);
                    }
                    true
                },
            );
            if let Some(mark) = mark.filter(|_| found.len() == before && read.is_ok()) {
                let _ = commit::ensure_scratch_dir(&mark);
            }
            problems.extend(read.err());
        }
        found.retain(|placed| reader.can_see(placed.entry.project.as_deref()));
        distinct(found)
    }

    /// It has no content to be damaged, and its name is of one state of the archive only.
    fn no_lessons_marker(self, name: &str) -> Option<PathBuf> {
        let stamp =
            FileStamp::from_metadata(&fs::metadata(self.workspace.abs(name)).ok()?).fingerprint();
        Some(
            self.workspace
                .abs(SCRATCH_DIR)
                .join("no-lessons")
                .join(format!("{name}.{stamp:x}")),
        )
    }
}

/// Whether two lines in a row name one.
fn has_two_artifacts(text: &str) -> bool {
    const LINE: &str = "\n- Artifact: ";
    static FINDER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(LINE));
    let next_line = |at: usize| text[at + 1..].find('\n').map(|end| &text[at + 1 + end..]);
    FINDER
        .find_iter(text.as_bytes())
        .filter_map(next_line)
        .any(|rest| rest.starts_with(LINE))
}

/// An entry that is being moved is in two files.
fn distinct(mut found: Vec<LocatedJournalEntry>) -> Vec<LocatedJournalEntry> {
    let mut seen = HashSet::new();
    found.retain(|placed| seen.insert(placed.raw.clone()));
    found.sort_by_key(|placed| std::cmp::Reverse((placed.entry.date, placed.entry.time)));
    found
}
