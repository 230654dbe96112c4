//! The team's memory: writing to it, asking it, and what of it goes into a prompt.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;

use super::journal::{Journal, JournalFilter};
use super::pack::select::agent_skill_pages;
use super::{MemoryAccess, pages};
use crate::base::error::{Error, FileProblem, Result};
use crate::base::phrase::say;
use crate::base::terms::{Keywords, MAX_KEYWORDS};
use crate::base::text::{decode_text, truncate_chars};
use crate::queue::context::Context;

/// Of an entry, a lesson or a fact's value, in bytes.
const LONGEST_TEXT: usize = 64 << 10;

/// What was found, and the files that could not be read on the way.
pub struct MemoryResults<T> {
    pub found: T,
    pub problems: Vec<FileProblem>,
}

pub fn open_journal(ctx: &Context) -> Journal<'_> {
    Journal {
        workspace: &ctx.workspace,
        config: &ctx.config,
    }
}

/// What is wrong with any of the memory's files.
pub fn memory_problems(ctx: &Context) -> Vec<FileProblem> {
    let mut problems = Vec::new();
    open_journal(ctx).query(
        &JournalFilter {
            limit: Some(0),
            ..JournalFilter::default()
        },
        &MemoryAccess::Everything,
        &mut problems,
    );
    problems
        .extend(crate::memory::facts::load_facts(&ctx.workspace, &MemoryAccess::Everything).err());
    pages::load_pages_under(&ctx.workspace, pages::KNOWLEDGE_DIR, &mut problems);
    let skills = pages::load_pages_under(&ctx.workspace, pages::SKILLS_DIR, &mut problems);
    for agent in &ctx.config.registry.agents {
        agent_skill_pages(ctx, agent, &skills, &mut problems);
    }
    problems
}

/// The words that a person typed to look for.
pub fn parse_keywords(typed: &str) -> Result<Keywords> {
    let keywords = Keywords::from_all_words(check_text_length(typed)?);
    if keywords.is_empty() {
        Err(Error::invalid(say!(
            "error.no_keywords",
            text = truncate_chars(typed, 60)
        )))
    } else if keywords.len() > MAX_KEYWORDS {
        Err(Error::invalid(say!(
            "error.many_keywords",
            most = MAX_KEYWORDS
        )))
    } else {
        Ok(keywords)
    }
}

pub fn check_text_length(text: &str) -> Result<&str> {
    let too_long = || Error::invalid(say!("error.long_memory", most = LONGEST_TEXT >> 10));
    Some(text)
        .filter(|text| text.len() <= LONGEST_TEXT)
        .ok_or_else(too_long)
}

/// Text as it will be read back from a file.
pub fn normalize_memory_text(text: &str) -> Result<String> {
    let text = decode_text(check_text_length(text)?.as_bytes())
        .map_err(|flaw| Error::invalid(flaw.cause))?;
    match text.trim() {
        "" => Err(Error::invalid(say!("error.nothing_to_keep"))),
        text => Ok(text.to_owned()),
    }
}

/// The journal keeps the time of the clock on the wall.
pub fn local_datetime(at: Timestamp) -> DateTime {
    TimeZone::system().to_datetime(at)
}

pub fn local_today() -> Date {
    local_datetime(Timestamp::now()).date()
}

/// Whether a journal entry of this type would be a lesson.
pub fn is_lesson_kind(kind: &str) -> bool {
    crate::memory::journal::JournalEntryKind::new(kind)
        == crate::memory::journal::JournalEntryKind::LESSON
}
