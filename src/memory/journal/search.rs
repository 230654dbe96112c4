//! Finding the entries of one file that meet a filter.
//!
//! Looking for a word costs far less than reading an entry, so most entries are never read.

use std::cmp::Reverse;

use jiff::civil::Date;

use super::sections::{JournalSection, split_chunks, split_sections};
use super::{JournalEntry, JournalEntryKind, LocatedJournalEntry};
use crate::base::error::{FileProblem, ParseError};
use crate::base::parallel;
use crate::base::phrase::say;
use crate::base::terms::Keywords;
use crate::memory::{MemoryAccess, shared_file};
use crate::workspace::Workspace;
use crate::workspace::config::Config;

/// Of a larger file, each core takes about so many bytes at a time.
const PART: usize = 1 << 20;

/// An entry must meet all of it.
#[derive(Default)]
pub struct JournalFilter {
    pub keywords: Option<Keywords>,
    pub since: Option<Date>,
    pub until: Option<Date>,
    pub kind: Option<JournalEntryKind>,
    pub agent: Option<String>,
    pub id: Option<String>,
    pub limit: Option<usize>,
    /// Looks among the entries that were pruned, and no others.
    pub pruned: bool,
}

pub type JournalMatches = (Vec<LocatedJournalEntry>, Vec<FileProblem>);

pub struct JournalSearch<'a> {
    filter: &'a JournalFilter,
    reader: &'a MemoryAccess,
    config: &'a Config,
    agent: Option<Keywords>,
    /// One for each spelling of the type.
    kinds: Vec<Keywords>,
}

impl<'a> JournalSearch<'a> {
    pub fn new(filter: &'a JournalFilter, reader: &'a MemoryAccess, config: &'a Config) -> Self {
        let kinds = filter
            .kind
            .iter()
            .flat_map(JournalEntryKind::spellings)
            .map(Keywords::from_all_words)
            .collect();
        Self {
            filter,
            reader,
            config,
            agent: filter.agent.as_deref().map(Keywords::from_all_words),
            kinds,
        }
    }

    /// Of two entries of the same time, the lower comes first.
    pub fn search_file(&self, workspace: &Workspace, name: &str) -> JournalMatches {
        let search = |text: &str| {
            parallel::parallel_map(&split_chunks(text, PART), |(above, part)| {
                self.search_chunk(name, *above, part)
            })
        };
        match shared_file::with_file_text(workspace, name, search) {
            Ok(matches) => {
                let (found, problems): (Vec<_>, Vec<_>) = matches.into_iter().unzip();
                (
                    found.into_iter().rev().flatten().collect(),
                    problems.concat(),
                )
            }
            Err(problem) => (Vec::new(), vec![problem]),
        }
    }

    pub fn search_chunk(&self, name: &str, above: usize, text: &str) -> JournalMatches {
        let Self {
            filter,
            reader,
            config,
            ..
        } = self;
        let mut all = split_sections(text);
        let undated = all.iter().filter_map(|section| {
            let cause = say!("problem.journal_date", text = section.unparsed_date()?);
            Some(ParseError::at_line(above + section.line, cause).in_file(name))
        });
        let problems = undated.collect();
        let has_any = self.may_match(text);
        all.retain(|section| has_any && filter.accepts_section(section));
        // With a limit, the search ends at the newest few.
        let sieves_first = filter.limit.is_none();
        all.retain(|section| !sieves_first || self.may_match(section.raw));
        all.sort_by_key(|section| Reverse((section.date, section.time, section.line)));
        let likely = all
            .iter()
            .filter(|section| sieves_first || self.may_match(section.raw));
        let read = likely.map(|section| (section, JournalEntry::from_section(section, config)));
        let wanted = read.filter(|(_, entry)| {
            reader.can_see(entry.project.as_deref()) && filter.accepts_entry(entry)
        });
        let place = |(section, entry): (&JournalSection, JournalEntry)| {
            LocatedJournalEntry::new(entry, name, above, section)
        };
        (
            wanted
                .take(filter.limit.unwrap_or(usize::MAX))
                .map(place)
                .collect(),
            problems,
        )
    }

    pub fn may_match(&self, raw: &str) -> bool {
        let is_there = |words: &Keywords| words.may_all_be_in(raw);
        self.filter.keywords.iter().chain(&self.agent).all(is_there)
            && (self.kinds.is_empty() || self.kinds.iter().any(is_there))
    }
}

impl JournalFilter {
    /// What stands above the first entry, or under a bare heading such as `April`, is found by its words only.
    fn accepts_section(&self, section: &JournalSection) -> bool {
        match section.date {
            Some(date) => {
                self.since.is_none_or(|since| date >= since)
                    && self.until.is_none_or(|until| date <= until)
            }
            None if self.since.or(self.until).is_some() => false,
            None => {
                let has_prose = section
                    .raw
                    .lines()
                    .any(|line| !line.starts_with('#') && !line.trim().is_empty());
                has_prose && (section.heading_level > 0 || self.keywords.is_some())
            }
        }
    }

    fn accepts_entry(&self, entry: &JournalEntry) -> bool {
        let is_by = |name: &String| {
            [&entry.agent, &entry.by]
                .into_iter()
                .flatten()
                .any(|who| who.eq_ignore_ascii_case(name))
        };
        self.kind
            .as_ref()
            .is_none_or(|kind| entry.kind.as_ref() == Some(kind))
            && (self.id.is_none() || self.id == entry.id)
            && self.agent.as_ref().is_none_or(is_by)
            && self
                .keywords
                .as_ref()
                .is_none_or(|words| words.are_all_in(entry.searchable_texts()))
    }
}
