//! Finds what a context pack takes from the journal, at a cost that does not grow with the journal.
//!
//! Files are read from the end, so line numbers are not known. The `line` of an entry from here is
//! built on a byte offset, and serves only to tell one entry from another.

use std::collections::HashSet;
use std::fs;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::search::{JournalFilter, JournalSearch};
use super::sections::{JournalChunk, find_first_sophie_entry, split_chunks, split_sections};
use super::{Journal, JournalEntry, LocatedJournalEntry, MonthFile, sort_newest_first};
use crate::base::commit;
use crate::base::error::FileProblem;
use crate::base::read::FileStamp;
use crate::base::terms::Keywords;
use crate::memory::access::MemoryAccess;
use crate::memory::shared_file::read_chunks_backwards;
use crate::workspace::layout::{JOURNAL_FILE, SCRATCH_DIR};

/// Only this much of the end of the journal is searched, which is about 4,000 entries.
const MAX_SEARCHED_BYTES: usize = 1 << 20;
/// Within this much of the end, an entry whose work left artifacts is taken whatever it says.
const RECENT_WORK_BYTES: usize = 100 << 10;
/// A keyword is no longer looked for once this many entries have it.
const MAX_ENTRIES_PER_KEYWORD: u32 = 24;
/// A chunk of about this size is passed over as a whole if it has nothing of interest.
const CHUNK_BYTES: usize = 4 << 10;

impl Journal<'_> {
    /// Returns the recent entries that may have a keyword, and the latest ones whose work left
    /// artifacts, the newest first.
    pub fn recall_recent(
        self,
        keywords: &Keywords,
        access: &MemoryAccess,
        problems: &mut Vec<FileProblem>,
    ) -> Vec<LocatedJournalEntry> {
        let mut recall = Recall {
            journal: self,
            keywords,
            access,
            entries_per_keyword: vec![0; keywords.len()],
            searched_bytes: 0,
            entries: Vec::new(),
        };
        recall.search_file(JOURNAL_FILE, problems);
        if !recall.is_done() {
            for name in self.month_files(MonthFile::Archive) {
                recall.search_file(&name, problems);
                if recall.is_done() {
                    break;
                }
            }
        }
        dedup_and_sort(recall.entries)
    }

    /// Returns every entry of the type `lesson`, however old, the newest first. An archive that has
    /// none is not read again until it changes.
    pub fn lessons(
        self,
        access: &MemoryAccess,
        problems: &mut Vec<FileProblem>,
    ) -> Vec<LocatedJournalEntry> {
        // The markers are shared by all readers, so the search must see every project's lessons.
        let filter = JournalFilter::lessons();
        let search = JournalSearch::new(self, &filter, &MemoryAccess::Everything);
        let archives = self.month_files(MonthFile::Archive);

        let mut lessons = Vec::new();
        if let Err(problem) = self.collect_matches(&search, JOURNAL_FILE, &mut lessons) {
            problems.push(problem);
        }
        for name in archives {
            let marker = self.no_lessons_marker(&name);
            if marker.as_ref().is_some_and(|marker| marker.exists()) {
                continue;
            }
            let count_before = lessons.len();
            if let Err(problem) = self.collect_matches(&search, &name, &mut lessons) {
                problems.push(problem);
            } else if lessons.len() == count_before
                && let Some(marker) = marker
            {
                // Without the marker, the archive is merely read again.
                let _ = commit::ensure_scratch_dir(&marker);
            }
        }

        lessons.retain(|located| access.can_see(located.entry.project.as_deref()));
        dedup_and_sort(lessons)
    }

    /// Adds the file's matches to `entries`. Those found before an error are kept.
    fn collect_matches(
        self,
        search: &JournalSearch,
        name: &str,
        entries: &mut Vec<LocatedJournalEntry>,
    ) -> Result<(), FileProblem> {
        let visit = |offset: usize, text: &str| {
            if search.may_match(text) {
                let chunk = JournalChunk {
                    lines_above: offset,
                    text,
                };
                entries.extend(search.search_chunk(name, chunk).entries);
            }
            ControlFlow::Continue(())
        };
        read_chunks_backwards(self.workspace, name, find_first_sophie_entry, visit)
    }

    /// Returns the path of an empty folder whose presence says that the archive has no lessons. The
    /// folder has no content to be damaged, and its name changes whenever the archive does.
    fn no_lessons_marker(self, archive: &str) -> Option<PathBuf> {
        let metadata = fs::metadata(self.workspace.abs(archive)).ok()?;
        let fingerprint = FileStamp::from_metadata(&metadata).fingerprint();
        let markers = self.workspace.abs(SCRATCH_DIR).join("no-lessons");
        Some(markers.join(format!("{archive}.{fingerprint:x}")))
    }
}

/// A search backwards through the journal, from its newest entry.
struct Recall<'a> {
    journal: Journal<'a>,
    keywords: &'a Keywords,
    access: &'a MemoryAccess,
    /// How many of `entries` have each keyword.
    entries_per_keyword: Vec<u32>,
    searched_bytes: usize,
    entries: Vec<LocatedJournalEntry>,
}

impl Recall<'_> {
    fn is_done(&self) -> bool {
        self.searched_bytes >= MAX_SEARCHED_BYTES
    }

    fn search_file(&mut self, name: &str, problems: &mut Vec<FileProblem>) {
        let workspace = self.journal.workspace;
        let visit = |offset: usize, text: &str| {
            for chunk in split_chunks(text, CHUNK_BYTES).into_iter().rev() {
                self.search_chunk(name, offset, chunk);
                self.searched_bytes += chunk.text.len();
                if self.is_done() {
                    return ControlFlow::Break(());
                }
            }
            ControlFlow::Continue(())
        };
        if let Err(problem) = read_chunks_backwards(workspace, name, find_first_sophie_entry, visit)
        {
            problems.push(problem);
        }
    }

    fn search_chunk(&mut self, name: &str, offset: usize, chunk: JournalChunk) {
        if !self.may_want(chunk.text) {
            return;
        }
        for section in split_sections(chunk.text).iter().rev() {
            if !section.has_heading() || !self.may_want(section.raw) {
                continue;
            }
            let entry = JournalEntry::from_section(section, self.journal.config);
            if !self.access.can_see(entry.project.as_deref()) {
                continue;
            }

            let counts = self.keywords.count_occurrences(entry.searchable_texts());
            for (entries, count) in self.entries_per_keyword.iter_mut().zip(counts) {
                if count > 0 {
                    *entries += 1;
                }
            }
            let located =
                LocatedJournalEntry::new(entry, name, offset + chunk.lines_above, section);
            self.entries.push(located);
        }
    }

    /// Checks raw text quickly for recent work with artifacts, or a keyword that is still wanted.
    fn may_want(&self, raw: &str) -> bool {
        if self.searched_bytes < RECENT_WORK_BYTES && lists_artifacts(raw) {
            return true;
        }
        let wanted = (0..self.keywords.len())
            .filter(|keyword| self.entries_per_keyword[*keyword] < MAX_ENTRIES_PER_KEYWORD);
        self.keywords.may_any_be_in(wanted, raw)
    }
}

/// Returns whether two `Artifact` lines follow each other. One alone is only a step's response.
fn lists_artifacts(raw: &str) -> bool {
    const ARTIFACT_LINE: &str = "\n- Artifact: ";
    static FINDER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(ARTIFACT_LINE));
    FINDER.find_iter(raw.as_bytes()).any(|newline| {
        let line = &raw[newline + 1..];
        line.find('\n')
            .is_some_and(|end| line[end..].starts_with(ARTIFACT_LINE))
    })
}

/// Drops repeats, since an entry that is being moved is in two files, and puts the newest first.
fn dedup_and_sort(mut entries: Vec<LocatedJournalEntry>) -> Vec<LocatedJournalEntry> {
    let mut texts = HashSet::new();
    entries.retain(|located| texts.insert(located.raw.clone()));
    sort_newest_first(&mut entries);
    entries
}
