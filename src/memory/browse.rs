//! Lists the whole memory as cards, for a person to look through in the console.

use std::path::PathBuf;

use super::MemoryResults;
use super::access::MemoryAccess;
use super::facts::{SharedFact, load_facts};
use super::journal::commands::query_journal;
use super::journal::{JournalFilter, LocatedJournalEntry};
use super::lessons::list_lessons;
use super::pages::{KNOWLEDGE_DIR, SKILLS_DIR, load_pages_under};
use super::proposed_lessons::proposed_lessons;
use super::rank::MemorySource;
use super::search::{MemorySearchHit, search_memory};
use crate::base::error::Result;
use crate::base::phrase::say;
use crate::document::header::DocumentHeader;
use crate::document::header::line::strip_markdown;
use crate::queue::context::Context;
use crate::workspace::layout::{FACTS_FILE, JOURNAL_FILE};

/// The limit for the hits of a search, and for the journal's entries in the full list.
const MAX_CARDS: usize = 200;

/// One lesson, fact, page, journal entry or search hit.
#[derive(Clone, Debug, PartialEq)]
pub struct MemoryCard {
    pub source: MemorySource,
    pub path: PathBuf,
    pub line: usize,
    pub title: String,
    /// Short details, such as the date, the author and the project.
    pub labels: Vec<String>,
    pub text: String,
    /// For a lesson that is only proposed, the id by which it is accepted.
    pub proposal: Option<String>,
}

/// Returns the hits for `query`, the best first. If the query has no words, returns the proposed lessons, the lessons,
/// facts, pages and latest journal entries, in that order.
pub fn browse_memory(ctx: &Context, query: &str) -> Result<MemoryResults<Vec<MemoryCard>>> {
    if !query.contains(char::is_alphanumeric) {
        return list_everything(ctx);
    }
    let hits = search_memory(ctx, query, &[], MAX_CARDS)?;
    let to_card = |hit: MemorySearchHit| MemoryCard::new(hit.source, hit.path, hit.line, hit.text);
    Ok(MemoryResults {
        found: hits.found.into_iter().map(to_card).collect(),
        problems: hits.problems,
    })
}

fn list_everything(ctx: &Context) -> Result<MemoryResults<Vec<MemoryCard>>> {
    let latest = JournalFilter {
        limit: Some(MAX_CARDS),
        ..JournalFilter::default()
    };
    let journal = query_journal(ctx, &latest)?;
    let mut entries = journal.found;
    let mut problems = journal.problems;
    let lessons = list_lessons(ctx)?.found;
    entries.retain(|entry| !lessons.contains(entry));

    let mut cards = Vec::new();
    for proposal in proposed_lessons(ctx).unwrap_or_default() {
        let heading = say!(
            "learned.proposed",
            n = proposal.tasks,
            text = &proposal.text
        );
        let mut card = MemoryCard::new(MemorySource::Lesson, JOURNAL_FILE.into(), 1, proposal.text);
        card.text = heading.text(ctx.lang);
        card.labels.push(proposal.to);
        card.proposal = Some(proposal.id);
        cards.push(card);
    }
    for lesson in lessons {
        cards.push(MemoryCard::from_entry(MemorySource::Lesson, lesson));
    }
    match load_facts(&ctx.workspace, &MemoryAccess::of_caller(ctx)?) {
        Ok(facts) => cards.extend(facts.iter().map(MemoryCard::from_fact)),
        Err(problem) => problems.push(problem),
    }
    for (source, folder) in [
        (MemorySource::Skill, SKILLS_DIR),
        (MemorySource::Knowledge, KNOWLEDGE_DIR),
    ] {
        for page in load_pages_under(&ctx.workspace, folder, &mut problems) {
            cards.push(MemoryCard::new(source, page.path, 1, page.text));
        }
    }
    for entry in entries {
        cards.push(MemoryCard::from_entry(MemorySource::Journal, entry));
    }

    Ok(MemoryResults {
        found: cards,
        problems,
    })
}

impl MemoryCard {
    /// Makes a card with no labels. Its title is that of the text, or else the first line.
    fn new(source: MemorySource, path: PathBuf, line: usize, text: String) -> Self {
        let title = DocumentHeader::parse(&text)
            .title()
            .unwrap_or_else(|| strip_markdown(text.lines().next().unwrap_or_default()));
        Self {
            source,
            path,
            line,
            title,
            labels: Vec::new(),
            text,
            proposal: None,
        }
    }

    fn from_entry(source: MemorySource, located: LocatedJournalEntry) -> Self {
        let entry = located.entry;
        let mut text = entry.text.clone();
        for artifact in &entry.artifacts {
            text += &format!("\n\n→ `{artifact}`");
        }

        let mut card = Self::new(source, located.path, located.line, text);
        card.add_label(entry.date);
        card.add_label(entry.author());
        if source != MemorySource::Lesson {
            card.add_label(entry.kind.as_ref().map(|kind| kind.name()));
        }
        card.add_label(entry.route);
        card.add_label(entry.project);
        card
    }

    fn from_fact(fact: &SharedFact) -> Self {
        let text = fact.value_text().to_owned();
        let mut card = Self::new(MemorySource::Fact, FACTS_FILE.into(), fact.line, text);
        card.title = fact.summary_line();
        card.add_label(fact.updated_at.as_ref());
        card.add_label(fact.updated_by.as_ref());
        card.add_label(fact.project.as_ref());
        card
    }

    fn add_label(&mut self, label: Option<impl ToString>) {
        if let Some(label) = label {
            self.labels.push(label.to_string());
        }
    }
}
