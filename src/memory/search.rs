//! One search over all that the team knows.

use std::path::PathBuf;

use super::access::{MemoryResults, open_journal};
use super::corpus::{SearchCorpus, sort_newest_first, valid_work};
use super::journal::JournalFilter;
use super::rank::{MemoryPassage, MemorySource};
use super::scope::caller_memory_scope;
use super::{MemoryAccess, pages};
use crate::base::error::Result;
use crate::base::process_tree;
use crate::base::terms::Keywords;
use crate::queue::context::Context;
use crate::wiki::files;

/// About how much of each text is shown, in bytes.
const EXCERPT: usize = 320;

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct MemorySearchHit {
    pub source: MemorySource,
    pub path: PathBuf,
    pub line: usize,
    pub last_line: usize,
    pub text: String,
    pub score: f64,
}

/// The best first. No `sources` means all of them.
pub fn search_memory(
    ctx: &Context,
    typed: &str,
    sources: &[MemorySource],
    limit: usize,
) -> Result<MemoryResults<Vec<MemorySearchHit>>> {
    let (all, reader) = (
        super::access::parse_keywords(typed)?,
        caller_memory_scope(ctx)?,
    );
    let keywords = Some(Keywords::from_significant_words(typed))
        .filter(|telling| !telling.is_empty())
        .unwrap_or(all);
    let wanted = |source| sources.is_empty() || sources.contains(&source);
    let mut shelf = SearchCorpus::new(ctx, &reader, &keywords);
    if wanted(MemorySource::Journal) || wanted(MemorySource::Lesson) {
        let entries =
            open_journal(ctx).query(&JournalFilter::default(), &reader, &mut shelf.problems);
        shelf.add_journal_entries(entries);
    }
    if wanted(MemorySource::Fact) {
        shelf.add_facts();
    }
    let folders = [
        (MemorySource::Skill, pages::SKILLS_DIR),
        (MemorySource::Knowledge, pages::KNOWLEDGE_DIR),
        (MemorySource::Wiki, files::WIKI_DIR),
        (MemorySource::Artifact, pages::ARTIFACTS_DIR),
    ];
    // The wiki's index and its links name the work of every project.
    let is_open =
        |source| source != MemorySource::Wiki || matches!(reader, MemoryAccess::Everything);
    for (source, folder) in folders
        .into_iter()
        .filter(|(source, _)| wanted(*source) && is_open(*source))
    {
        shelf.add_folder(source, folder);
    }
    if wanted(MemorySource::Artifact) {
        let queue = ctx.queue();
        let attempts = queue.all().map(|item| &item.attempt);
        let latest =
            attempts.filter(|attempt| !attempt.is_hub_record() && attempt.superseded_by.is_none());
        shelf.add_attempt_outputs(if process_tree::is_inside_worker() {
            valid_work(queue.all().map(|item| &**item))
        } else {
            sort_newest_first(latest)
        });
    }
    let ranked = shelf.rank(true);
    let hits = ranked
        .passages
        .iter()
        .filter(|(_, whole)| wanted(whole.source))
        .take(limit)
        .map(|(score, whole)| {
            let MemoryPassage {
                source,
                path,
                line,
                text,
            } = ranked.weights.best_excerpt(whole, &keywords, EXCERPT);
            MemorySearchHit {
                source,
                path,
                line,
                last_line: line + text.matches('\n').count(),
                text,
                score: (score * 1e3).round() / 1e3,
            }
        });
    Ok(MemoryResults {
        found: hits.collect(),
        problems: shelf.problems,
    })
}
