//! The team's memory: writing to it, asking it, and what of it goes into a prompt.

mod browse;
mod context;
mod facts;
mod journal;
mod lessons;
mod related;
mod scope;
mod search;
mod shelf;
mod steps;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;

pub use browse::Card;
pub use context::extract;
pub use journal::{Note, Written};

use super::Ops;
use crate::memory::journal::{Filter, Journal};
use crate::memory::{Reader, pages};
use crate::model::error::{Error, Problem, Result};
use crate::model::phrase::say;
use crate::model::terms::{Keywords, MOST_KEYWORDS};
use crate::model::text::{decode, shorten};

/// Of an entry, a lesson or a fact's value, in bytes.
const LONGEST_TEXT: usize = 64 << 10;

/// What was found, and the files that could not be read on the way.
pub struct Recalled<T> {
    pub found: T,
    pub problems: Vec<Problem>,
}

impl Ops {
    fn journal(&self) -> Journal<'_> {
        Journal { workspace: &self.workspace, config: &self.config }
    }

    /// What is wrong with any of the memory's files.
    pub fn memory_problems(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        self.journal().query(&Filter { limit: Some(0), ..Filter::default() }, &Reader::Everything, &mut problems);
        problems.extend(crate::memory::facts::all(&self.workspace, &Reader::Everything).err());
        pages::under(&self.workspace, pages::KNOWLEDGE, &mut problems);
        let skills = pages::under(&self.workspace, pages::SKILLS, &mut problems);
        for agent in &self.config.registry.agents {
            self.skills_of(agent, &skills, &mut problems);
        }
        problems
    }
}

/// The words that a person typed to look for.
pub fn keywords(typed: &str) -> Result<Keywords> {
    let keywords = Keywords::all(within_limit(typed)?);
    if keywords.is_empty() {
        Err(Error::invalid(say!("error.no_keywords", text = shorten(typed, 60))))
    } else if keywords.len() > MOST_KEYWORDS {
        Err(Error::invalid(say!("error.many_keywords", most = MOST_KEYWORDS)))
    } else {
        Ok(keywords)
    }
}

fn within_limit(text: &str) -> Result<&str> {
    let too_long = || Error::invalid(say!("error.long_memory", most = LONGEST_TEXT >> 10));
    Some(text).filter(|text| text.len() <= LONGEST_TEXT).ok_or_else(too_long)
}

/// Text as it will be read back from a file.
fn fit_to_keep(text: &str) -> Result<String> {
    let text = decode(within_limit(text)?.as_bytes()).map_err(|flaw| Error::invalid(flaw.cause))?;
    match text.trim() {
        "" => Err(Error::invalid(say!("error.nothing_to_keep"))),
        text => Ok(text.to_owned()),
    }
}

/// The journal keeps the time of the clock on the wall.
pub fn local(at: Timestamp) -> DateTime {
    TimeZone::system().to_datetime(at)
}

fn today() -> Date {
    local(Timestamp::now()).date()
}

/// Whether a journal entry of this type would be a lesson.
pub fn names_lesson(kind: &str) -> bool {
    crate::memory::journal::Kind::new(kind) == crate::memory::journal::Kind::LESSON
}
