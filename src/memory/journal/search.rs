//! Finding the entries of one file that meet a filter.
//!
//! Looking for a word costs far less than reading an entry, so most entries are never read.

use std::cmp::Reverse;

use jiff::civil::Date;

use super::sections::{Section, parts, sections};
use super::{Entry, Kind, Placed};
use crate::memory::{Reader, file};
use crate::model::error::{Flaw, Problem};
use crate::model::phrase::say;
use crate::model::terms::Keywords;
use crate::store::config::Config;
use crate::store::{Workspace, parallel};

/// Of a larger file, each core takes about so many bytes at a time.
const PART: usize = 1 << 20;

/// An entry must meet all of it.
#[derive(Default)]
pub struct Filter {
    pub keywords: Option<Keywords>,
    pub since: Option<Date>,
    pub until: Option<Date>,
    pub kind: Option<Kind>,
    pub agent: Option<String>,
    pub id: Option<String>,
    pub limit: Option<usize>,
    /// Looks among the entries that were pruned, and no others.
    pub pruned: bool,
}

pub type Matches = (Vec<Placed>, Vec<Problem>);

pub struct Search<'a> {
    filter: &'a Filter,
    reader: &'a Reader,
    config: &'a Config,
    agent: Option<Keywords>,
    /// One for each spelling of the type.
    kinds: Vec<Keywords>,
}

impl<'a> Search<'a> {
    pub fn new(filter: &'a Filter, reader: &'a Reader, config: &'a Config) -> Self {
        let kinds = filter.kind.iter().flat_map(Kind::spellings).map(Keywords::all).collect();
        Self { filter, reader, config, agent: filter.agent.as_deref().map(Keywords::all), kinds }
    }

    /// Of two entries of the same time, the lower comes first.
    pub fn in_file(&self, workspace: &Workspace, name: &str) -> Matches {
        let search = |text: &str| parallel::map(&parts(text, PART), |(above, part)| self.in_part(name, *above, part));
        match file::read(workspace, name, search) {
            Ok(matches) => {
                let (found, problems): (Vec<_>, Vec<_>) = matches.into_iter().unzip();
                (found.into_iter().rev().flatten().collect(), problems.concat())
            }
            Err(problem) => (Vec::new(), vec![problem]),
        }
    }

    pub fn in_part(&self, name: &str, above: usize, text: &str) -> Matches {
        let Self { filter, reader, config, .. } = self;
        let mut all = sections(text);
        let undated = all.iter().filter_map(|section| {
            let cause = say!("problem.journal_date", text = section.unread_date()?);
            Some(Flaw::at_line(above + section.line, cause).in_file(name))
        });
        let problems = undated.collect();
        let has_any = self.may_match(text);
        all.retain(|section| has_any && filter.covers(section));
        // With a limit, the search ends at the newest few.
        let sieves_first = filter.limit.is_none();
        all.retain(|section| !sieves_first || self.may_match(section.raw));
        all.sort_by_key(|section| Reverse((section.date, section.time, section.line)));
        let likely = all.iter().filter(|section| sieves_first || self.may_match(section.raw));
        let read = likely.map(|section| (section, Entry::read(section, config)));
        let wanted = read.filter(|(_, entry)| reader.sees(entry.project.as_deref()) && filter.takes(entry));
        let place = |(section, entry): (&Section, Entry)| Placed::new(entry, name, above, section);
        (wanted.take(filter.limit.unwrap_or(usize::MAX)).map(place).collect(), problems)
    }

    pub fn may_match(&self, raw: &str) -> bool {
        let is_there = |words: &Keywords| words.may_all_be_in(raw);
        self.filter.keywords.iter().chain(&self.agent).all(is_there)
            && (self.kinds.is_empty() || self.kinds.iter().any(is_there))
    }
}

impl Filter {
    /// What stands above the first entry, or under a bare heading such as `April`, is found by its words only.
    fn covers(&self, section: &Section) -> bool {
        match section.date {
            Some(date) => self.since.is_none_or(|since| date >= since) && self.until.is_none_or(|until| date <= until),
            None if self.since.or(self.until).is_some() => false,
            None => {
                let has_prose = section.raw.lines().any(|line| !line.starts_with('#') && !line.trim().is_empty());
                has_prose && (section.level > 0 || self.keywords.is_some())
            }
        }
    }

    fn takes(&self, entry: &Entry) -> bool {
        let is_by =
            |name: &String| [&entry.agent, &entry.by].into_iter().flatten().any(|who| who.eq_ignore_ascii_case(name));
        self.kind.as_ref().is_none_or(|kind| entry.kind.as_ref() == Some(kind))
            && (self.id.is_none() || self.id == entry.id)
            && self.agent.as_ref().is_none_or(is_by)
            && self.keywords.as_ref().is_none_or(|words| words.are_all_in(entry.words()))
    }
}
