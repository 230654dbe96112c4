//! The journal entries, knowledge and earlier work that bear on a request.
//!
//! Earlier work is found through its journal entry, so the queue is never read whole.

use std::collections::HashMap;

use super::select::is_rule_based;
use crate::base::id::RequestId;
use crate::memory::access::open_journal;
use crate::memory::corpus::{SearchCorpus, is_same_task_or_goal, valid_work};
use crate::memory::journal::LocatedJournalEntry;
use crate::memory::lessons::is_lesson;
use crate::memory::pages;
use crate::memory::rank::{MemoryPassage, MemorySource};
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;

/// About how much of one related text is given, in bytes.
const EXCERPT: usize = 1200;
/// Of the journal, of knowledge and of artifacts.
const MOST_OF_EACH: usize = 4;
/// The artifacts of this many attempts are read, besides those of the best entries.
const MOST_ATTEMPTS: usize = 100;

/// What has become of the work that an entry tells of.
#[derive(Clone)]
enum WorkValidity {
    Valid(Attempt),
    Excluded,
    /// An entry outlives an attempt that was cleared away.
    Unknown,
}

pub fn related_passages(
    ctx: &Context,
    attempt: &Attempt,
    shelf: &mut SearchCorpus,
) -> Vec<MemoryPassage> {
    let mut entries =
        open_journal(ctx).recall_recent(shelf.keywords, shelf.reader, &mut shelf.problems);
    entries.retain(|placed| !is_lesson(&placed.entry));
    let mut fates = HashMap::new();
    let mut fate = |placed: &LocatedJournalEntry| {
        let Some(id) = placed
            .entry
            .request_id
            .as_deref()
            .and_then(|id| RequestId::new(id).ok())
        else {
            return WorkValidity::Unknown;
        };
        fates
            .entry(id)
            .or_insert_with_key(|id| work_validity(ctx, id, attempt))
            .clone()
    };
    let mut among_entries = SearchCorpus::new(ctx, shelf.reader, shelf.keywords);
    among_entries.add_journal_entries(entries.iter().cloned());
    let ranked = among_entries
        .rank(false)
        .passages
        .into_iter()
        .map(|(_, whole)| whole);
    let ranked = ranked.filter_map(|whole| {
        entries
            .iter()
            .find(|placed| placed.line == whole.line && placed.path == whole.path)
    });
    let best: Vec<&LocatedJournalEntry> = ranked
        .filter(|placed| !matches!(fate(placed), WorkValidity::Excluded))
        .take(MOST_OF_EACH)
        .collect();
    // The last of an entry's artifacts is the response.
    let with_files = entries
        .iter()
        .filter(|placed| placed.entry.artifacts.len() > 1)
        .take(MOST_ATTEMPTS);
    let stands = |placed| {
        if let WorkValidity::Valid(work) = fate(placed) {
            Some(work)
        } else {
            None
        }
    };
    let work: Vec<Attempt> = best
        .iter()
        .copied()
        .chain(with_files)
        .filter_map(stands)
        .collect();

    let inputs = attempt
        .parsed_request()
        .into_iter()
        .flat_map(|asked| &asked.inputs);
    shelf.exclude_paths(inputs.filter_map(|name| ctx.workspace.resolve(name).into_inside_path()));
    shelf.add_folder(MemorySource::Knowledge, pages::KNOWLEDGE_DIR);
    shelf.add_folder(MemorySource::Artifact, pages::ARTIFACTS_DIR);
    shelf.add_journal_entries(best.into_iter().cloned());
    shelf.add_attempt_outputs(&work);
    let (ranked, mut taken) = (shelf.rank(false), HashMap::new());
    let has_room = |(_, whole): &&(f64, MemoryPassage)| {
        *taken
            .entry(whole.source)
            .and_modify(|n| *n += 1)
            .or_insert(1)
            <= MOST_OF_EACH
    };
    ranked
        .passages
        .iter()
        .filter(has_room)
        .map(|(_, whole)| ranked.weights.best_excerpt(whole, shelf.keywords, EXCERPT))
        .collect()
}

fn work_validity(ctx: &Context, id: &RequestId, asker: &Attempt) -> WorkValidity {
    let Some(item) = ctx.queue().get_by_id(id) else {
        return WorkValidity::Unknown;
    };
    if is_same_task_or_goal(asker, &item.attempt) || is_rule_based(ctx, &item.attempt) {
        return WorkValidity::Excluded;
    }
    let family = match item.attempt.hub_task() {
        Some(task) => ctx
            .queue()
            .require_task(task)
            .map(|task| task.items)
            .unwrap_or_default(),
        None => vec![item],
    };
    valid_work(family.iter())
        .into_iter()
        .find(|work| work.id == *id)
        .cloned()
        .map_or(WorkValidity::Excluded, WorkValidity::Valid)
}
