//! `sophie search`: one query over the journal, facts, pages, wiki and earlier work.

use std::path::PathBuf;

use super::MemoryResults;
use super::access::MemoryAccess;
use super::attempts::{sort_newest_first, valid_work};
use super::corpus::{RankOrder, SearchCorpus};
use super::input::parse_keywords;
use super::journal::{Journal, JournalFilter};
use super::pages::{ARTIFACTS_DIR, KNOWLEDGE_DIR, SKILLS_DIR};
use super::rank::{MemoryPassage, MemorySource};
use super::reader::MemoryReader;
use crate::base::error::Result;
use crate::base::process_tree;
use crate::base::terms::Keywords;
use crate::queue::context::Context;
use crate::source::{DocumentKind, Place};
use crate::wiki::files::WIKI_DIR;

/// A hit shows about this much of its text.
const EXCERPT_BYTES: usize = 320;

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct MemorySearchHit {
    pub source: MemorySource,
    pub path: PathBuf,
    pub line: usize,
    pub last_line: usize,
    /// Where the hit's first keyword is, if its file is a document.
    #[serde(flatten)]
    pub place: Option<Place>,
    pub text: String,
    /// The BM25 score of the whole text, to three decimal places.
    pub score: f64,
}

/// Returns up to `limit` hits, the best first. An empty `sources` means all of them.
pub fn search_memory(
    ctx: &Context,
    query: &str,
    sources: &[MemorySource],
    limit: usize,
) -> Result<MemoryResults<Vec<MemorySearchHit>>> {
    let keywords = search_keywords(query)?;
    let access = MemoryAccess::of_caller(ctx)?;
    let is_wanted = |source| sources.is_empty() || sources.contains(&source);

    let reader = MemoryReader::for_caller(ctx)?;
    let mut corpus = SearchCorpus::new(ctx, &access, &reader, &keywords);
    add_sources(ctx, &mut corpus, is_wanted);
    let ranking = corpus.rank(RankOrder::ByKeywordsThenScore);

    // The journal gives both entries and lessons, even when only one of them is wanted.
    let matches = ranking.matches.iter();
    let wanted = matches.filter(|ranked| is_wanted(ranked.passage.source));
    let weights = &ranking.weights;
    let redactor = ctx.config.redactor();
    let mut hits = Vec::new();
    for ranked in wanted.take(limit) {
        let Some(mut passage) = corpus.whole_passage(ranked) else {
            continue;
        };
        if process_tree::is_inside_worker() {
            passage.redact(&redactor);
        }
        let excerpt = weights.best_excerpt(&passage, &keywords, EXCERPT_BYTES);
        let place = place_in_document(ctx, &excerpt, &keywords);
        hits.push(MemorySearchHit::new(excerpt, place, ranked.score));
    }
    Ok(MemoryResults {
        found: hits,
        problems: corpus.problems,
    })
}

/// Returns the significant words of the query, or all its words if none is significant.
fn search_keywords(query: &str) -> Result<Keywords> {
    let all = parse_keywords(query)?;
    let significant = Keywords::from_significant_words(query);
    if significant.is_empty() {
        return Ok(all);
    }
    Ok(significant)
}

fn add_sources(ctx: &Context, corpus: &mut SearchCorpus, is_wanted: impl Fn(MemorySource) -> bool) {
    if is_wanted(MemorySource::Journal) || is_wanted(MemorySource::Lesson) {
        let all = JournalFilter::default();
        let mut entries = Journal::new(ctx).query(&all, corpus.access, &mut corpus.problems);
        entries.retain(|located| {
            corpus
                .reader
                .why_entry_is_withheld(&located.entry)
                .is_none()
        });
        corpus.add_journal_entries(entries);
    }
    if is_wanted(MemorySource::Fact) {
        corpus.add_facts();
    }
    if is_wanted(MemorySource::Skill) {
        corpus.add_folder(MemorySource::Skill, SKILLS_DIR);
    }
    if is_wanted(MemorySource::Knowledge) {
        corpus.add_folder(MemorySource::Knowledge, KNOWLEDGE_DIR);
    }
    // The wiki's index and its links name the work of every project.
    if is_wanted(MemorySource::Wiki) && corpus.access.sees_everything() {
        corpus.add_folder(MemorySource::Wiki, WIKI_DIR);
    }
    if is_wanted(MemorySource::Artifact) {
        corpus.add_folder(MemorySource::Artifact, ARTIFACTS_DIR);
        add_earlier_work(ctx, corpus);
    }
}

/// Adds the attempts' outputs. A worker finds only work that may be passed on, while a person finds
/// the latest revision of everything.
fn add_earlier_work(ctx: &Context, corpus: &mut SearchCorpus) {
    let queue = ctx.queue();
    let attempts = if process_tree::is_inside_worker() {
        let items = queue.all().map(|item| &**item);
        valid_work(items.filter(|item| corpus.reader.why_item_is_withheld(item).is_none()))
    } else {
        let latest = queue
            .all()
            .map(|item| &item.attempt)
            .filter(|attempt| !attempt.is_hub_record() && attempt.superseded_by.is_none());
        sort_newest_first(latest)
    };
    corpus.add_attempt_outputs(attempts);
}

fn place_in_document(ctx: &Context, excerpt: &MemoryPassage, keywords: &Keywords) -> Option<Place> {
    DocumentKind::of_name(&excerpt.path)?;
    let path = ctx.workspace.abs(&excerpt.path);
    let source = ctx.workspace.source_reader().read_file(&path).ok()?;
    let has_keyword = |line: &str| keywords.count_occurrences([line]).iter().any(|n| *n > 0);
    let first_match = excerpt.text.lines().position(has_keyword).unwrap_or(0);
    source.place_of(excerpt.line + first_match)
}

impl MemorySearchHit {
    fn new(excerpt: MemoryPassage, place: Option<Place>, score: f64) -> Self {
        Self {
            source: excerpt.source,
            path: excerpt.path,
            line: excerpt.line,
            last_line: excerpt.line + excerpt.text.matches('\n').count(),
            place,
            text: excerpt.text,
            score: (score * 1e3).round() / 1e3,
        }
    }
}
