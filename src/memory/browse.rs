//! The memory as one list, for a person to look through.

use std::path::PathBuf;

use super::access::MemoryResults;
use super::journal::commands::query_journal;
use super::journal::{JournalFilter, LocatedJournalEntry};
use super::lessons::list_lessons;
use super::rank::MemorySource;
use super::scope::caller_memory_scope;
use super::search::search_memory;
use super::{facts, pages};
use crate::base::error::Result;
use crate::document::header::DocumentHeader;
use crate::document::header::line::strip_markdown;
use crate::queue::context::Context;

/// Of the journal, and of a search.
const MAX_CARDS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct MemoryCard {
    pub source: MemorySource,
    pub path: PathBuf,
    pub line: usize,
    pub title: String,
    /// Who and when, and whom it is for.
    pub labels: Vec<String>,
    pub text: String,
}

impl MemoryCard {
    fn new(
        source: MemorySource,
        path: PathBuf,
        line: usize,
        text: String,
        about: impl IntoIterator<Item = Option<String>>,
    ) -> Self {
        let title = DocumentHeader::parse(&text)
            .title()
            .unwrap_or_else(|| strip_markdown(text.lines().next().unwrap_or_default()));
        Self {
            source,
            path,
            line,
            title,
            labels: about.into_iter().flatten().collect(),
            text,
        }
    }

    fn from_entry(
        source: MemorySource,
        LocatedJournalEntry {
            entry, path, line, ..
        }: LocatedJournalEntry,
    ) -> Self {
        let kind = entry
            .kind
            .as_ref()
            .filter(|_| source != MemorySource::Lesson)
            .map(|kind| kind.name().to_owned());
        let about = [
            entry.date.map(|date| date.to_string()),
            entry.author().map(str::to_owned),
            kind,
            entry.route,
            entry.project,
        ];
        let artifacts = entry.artifacts.iter().map(|path| format!("\n\n→ `{path}`"));
        Self::new(
            source,
            path,
            line,
            [entry.text].into_iter().chain(artifacts).collect(),
            about,
        )
    }
}

/// What has the words of `query`, best first; or with none, the lessons, facts, pages and latest entries.
pub fn browse_memory(ctx: &Context, query: &str) -> Result<MemoryResults<Vec<MemoryCard>>> {
    if query.contains(char::is_alphanumeric) {
        let MemoryResults { found, problems } = search_memory(ctx, query, &[], MAX_CARDS)?;
        return Ok(MemoryResults {
            found: found
                .into_iter()
                .map(|hit| MemoryCard::new(hit.source, hit.path, hit.line, hit.text, []))
                .collect(),
            problems,
        });
    }
    let MemoryResults {
        found: mut entries,
        mut problems,
    } = query_journal(
        ctx,
        &JournalFilter {
            limit: Some(MAX_CARDS),
            ..JournalFilter::default()
        },
    )?;
    let lessons = list_lessons(ctx)?.found;
    entries.retain(|entry| !lessons.contains(entry));
    let mut found: Vec<_> = lessons
        .into_iter()
        .map(|lesson| MemoryCard::from_entry(MemorySource::Lesson, lesson))
        .collect();
    let facts = facts::load_facts(&ctx.workspace, &caller_memory_scope(ctx)?)
        .map_err(|problem| problems.push(problem))
        .unwrap_or_default();
    found.extend(facts.into_iter().map(|fact| MemoryCard {
        title: fact.summary_line(),
        ..MemoryCard::new(
            MemorySource::Fact,
            facts::SHARED_FACTS_FILE.into(),
            fact.line,
            fact.value_text().to_owned(),
            [fact.updated_at, fact.updated_by, fact.project],
        )
    }));
    for (source, folder) in [
        (MemorySource::Skill, pages::SKILLS_DIR),
        (MemorySource::Knowledge, pages::KNOWLEDGE_DIR),
    ] {
        found.extend(
            pages::load_pages_under(&ctx.workspace, folder, &mut problems)
                .into_iter()
                .map(|page| MemoryCard::new(source, page.path, 1, page.text, [])),
        );
    }
    found.extend(
        entries
            .into_iter()
            .map(|entry| MemoryCard::from_entry(MemorySource::Journal, entry)),
    );
    Ok(MemoryResults { found, problems })
}
