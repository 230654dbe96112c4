//! Finds the journal entries that meet a filter.
//!
//! Looking for a word in raw text costs far less than parsing an entry. So each chunk of a file,
//! and then each section, is first checked for the filter's words, and most are never parsed.

use std::cmp::Reverse;
use std::collections::HashSet;

use jiff::civil::Date;

use super::sections::{JournalChunk, JournalSection, split_chunks, split_sections};
use super::{
    Journal, JournalEntry, JournalEntryKind, LocatedJournalEntry, MonthFile, sort_newest_first,
};
use crate::base::error::{FileProblem, ParseError};
use crate::base::parallel::parallel_map;
use crate::base::phrase::say;
use crate::base::terms::Keywords;
use crate::memory::access::MemoryAccess;
use crate::memory::shared_file::with_file_text;
use crate::workspace::layout::JOURNAL_FILE;

/// A large file is searched in parallel, in chunks of about this size.
const CHUNK_BYTES: usize = 1 << 20;

/// The conditions of a query. An entry must meet all of them.
#[derive(Default)]
pub struct JournalFilter {
    pub keywords: Option<Keywords>,
    pub since: Option<Date>,
    pub until: Option<Date>,
    pub kind: Option<JournalEntryKind>,
    /// The name of the agent, or of the person, who wrote the entry.
    pub agent: Option<String>,
    pub id: Option<String>,
    pub limit: Option<usize>,
    /// Whether to search the pruned entries instead of all the others.
    pub pruned: bool,
}

impl Journal<'_> {
    /// Returns the matching entries, the newest first. A file that cannot be read is added to
    /// `problems`, and the others are still searched.
    pub fn query(
        self,
        filter: &JournalFilter,
        access: &MemoryAccess,
        problems: &mut Vec<FileProblem>,
    ) -> Vec<LocatedJournalEntry> {
        let search = JournalSearch::new(self, filter, access);
        // The active file is read before the months are listed, so no moving entry is missed.
        let (active, month_kind) = if filter.pruned {
            (JournalMatches::default(), MonthFile::Pruned)
        } else {
            (search.search_file(JOURNAL_FILE), MonthFile::Archive)
        };
        let mut entries = active.entries;
        problems.extend(active.problems);

        let months = self.month_files(month_kind);
        if !months.is_empty() {
            // An entry that is being archived is in both places, and counts once.
            let in_active: HashSet<&str> = entries.iter().map(|located| &*located.raw).collect();
            let mut older = Vec::new();
            for mut month in parallel_map(&months, |name| search.search_file(name)) {
                month.entries.retain(|old| !in_active.contains(&*old.raw));
                older.extend(month.entries);
                problems.extend(month.problems);
            }
            entries.extend(older);
        }

        sort_newest_first(&mut entries);
        if let Some(limit) = filter.limit {
            entries.truncate(limit);
        }
        entries
    }
}

#[derive(Default)]
pub(super) struct JournalMatches {
    pub entries: Vec<LocatedJournalEntry>,
    problems: Vec<FileProblem>,
}

/// A filter, with the words prepared by which raw text is checked.
pub(super) struct JournalSearch<'a> {
    journal: Journal<'a>,
    filter: &'a JournalFilter,
    access: &'a MemoryAccess,
    agent_words: Option<Keywords>,
    /// The words of each spelling of the filter's type. Empty if the filter has no type.
    kind_spellings: Vec<Keywords>,
}

impl<'a> JournalSearch<'a> {
    pub fn new(journal: Journal<'a>, filter: &'a JournalFilter, access: &'a MemoryAccess) -> Self {
        let kind_spellings = match &filter.kind {
            Some(kind) => kind
                .spellings()
                .into_iter()
                .map(Keywords::from_all_words)
                .collect(),
            None => Vec::new(),
        };
        Self {
            journal,
            filter,
            access,
            agent_words: filter.agent.as_deref().map(Keywords::from_all_words),
            kind_spellings,
        }
    }

    /// Of two entries with the same time, the one that is lower in the file comes first.
    fn search_file(&self, name: &str) -> JournalMatches {
        let by_chunk = with_file_text(self.journal.workspace, name, |text| {
            let chunks = split_chunks(text, CHUNK_BYTES);
            parallel_map(&chunks, |chunk| self.search_chunk(name, *chunk))
        });

        let mut matches = JournalMatches::default();
        match by_chunk {
            Ok(mut by_chunk) => {
                for chunk in &mut by_chunk {
                    matches.problems.append(&mut chunk.problems);
                }
                for chunk in by_chunk.into_iter().rev() {
                    matches.entries.extend(chunk.entries);
                }
            }
            Err(problem) => matches.problems.push(problem),
        }
        matches
    }

    /// Searches one chunk of the file `name`, and returns its matches with the newest first.
    pub fn search_chunk(&self, name: &str, chunk: JournalChunk) -> JournalMatches {
        let mut sections = split_sections(chunk.text);
        let mut matches = JournalMatches {
            entries: Vec::new(),
            problems: date_problems(name, chunk.lines_above, &sections),
        };
        if !self.may_match(chunk.text) {
            return matches;
        }

        sections.retain(|section| self.filter.accepts_section(section));
        // Without a limit, checking the words first leaves less to sort. With one, the search ends
        // after the newest few sections, so only those are checked.
        let checks_words_first = self.filter.limit.is_none();
        if checks_words_first {
            sections.retain(|section| self.may_match(section.raw));
        }
        sections.sort_by_key(|section| Reverse((section.date, section.time, section.line)));

        for section in &sections {
            if self.filter.limit == Some(matches.entries.len()) {
                break;
            }
            if !checks_words_first && !self.may_match(section.raw) {
                continue;
            }
            let entry = JournalEntry::from_section(section, self.journal.config);
            if self.access.can_see(entry.project.as_deref()) && self.filter.accepts_entry(&entry) {
                let located = LocatedJournalEntry::new(entry, name, chunk.lines_above, section);
                matches.entries.push(located);
            }
        }
        matches
    }

    /// Checks raw text quickly. Returns false only if no entry in it can meet the filter.
    pub fn may_match(&self, raw: &str) -> bool {
        let may_have = |words: &Keywords| words.may_all_be_in(raw);
        self.filter.keywords.as_ref().is_none_or(may_have)
            && self.agent_words.as_ref().is_none_or(may_have)
            && (self.kind_spellings.is_empty() || self.kind_spellings.iter().any(may_have))
    }
}

/// Returns a problem for each heading whose date cannot be understood.
fn date_problems(name: &str, lines_above: usize, sections: &[JournalSection]) -> Vec<FileProblem> {
    let mut problems = Vec::new();
    for section in sections {
        if let Some(text) = section.unparsed_date() {
            let cause = say!("problem.journal_date", text = text);
            problems.push(ParseError::at_line(lines_above + section.line, cause).in_file(name));
        }
    }
    problems
}

impl JournalFilter {
    /// Returns the filter for all entries of the type `lesson`.
    pub(in crate::memory) fn lessons() -> Self {
        Self {
            kind: Some(JournalEntryKind::LESSON),
            ..Self::default()
        }
    }

    /// Checks what can be told without parsing the entry.
    fn accepts_section(&self, section: &JournalSection) -> bool {
        if let Some(date) = section.date {
            return self.since.is_none_or(|since| date >= since)
                && self.until.is_none_or(|until| date <= until);
        }
        if self.since.is_some() || self.until.is_some() {
            return false;
        }

        // A heading such as `April` with nothing under it is no entry. The text above the first
        // heading is found only by its words.
        let mut lines = section.raw.lines();
        let has_prose = lines.any(|line| !line.starts_with('#') && !line.trim().is_empty());
        has_prose && (section.has_heading() || self.keywords.is_some())
    }

    fn accepts_entry(&self, entry: &JournalEntry) -> bool {
        if self.kind.is_some() && self.kind != entry.kind {
            return false;
        }
        if self.id.is_some() && self.id != entry.id {
            return false;
        }
        if let Some(name) = &self.agent {
            let is_name = |author: &str| author.eq_ignore_ascii_case(name);
            let is_author = entry.agent.as_deref().is_some_and(is_name)
                || entry.by.as_deref().is_some_and(is_name);
            if !is_author {
                return false;
            }
        }
        match &self.keywords {
            Some(keywords) => keywords.are_all_in(entry.searchable_texts()),
            None => true,
        }
    }
}
