//! Finds the journal entries, knowledge and earlier work that are related to a request.
//!
//! Earlier work is found through its journal entry, so the queue is never read whole.

use std::collections::HashMap;

use super::record::WithheldWork;
use crate::base::id::RequestId;
use crate::memory::attempts::{is_rule_based, valid_work};
use crate::memory::corpus::{RankOrder, SearchCorpus};
use crate::memory::journal::{Journal, JournalEntry, LocatedJournalEntry};
use crate::memory::lessons::is_lesson;
use crate::memory::pages::{ARTIFACTS_DIR, KNOWLEDGE_DIR};
use crate::memory::rank::{MemoryPassage, MemorySource};
use crate::memory::reader::{MemoryReader, WithheldReason};
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::risk::Redactor;

/// A pack has about this much of one related text.
const EXCERPT_BYTES: usize = 1200;
/// The limit for each of the journal, the knowledge and the artifacts.
const MAX_PASSAGES_PER_SOURCE: usize = 4;
const MAX_LISTED_AS_WITHHELD: usize = 10;
/// The artifacts of this many recent attempts are read, besides those of the best entries.
const MAX_RECENT_ATTEMPTS: usize = 100;

/// Fills the corpus with what may be related to the attempt, and returns the best excerpts in
/// order. Related work that the attempt may not read is added to `withheld`.
pub fn related_passages(
    ctx: &Context,
    attempt: &Attempt,
    corpus: &mut SearchCorpus,
    withheld: &mut Vec<WithheldWork>,
) -> Vec<MemoryPassage> {
    let journal = Journal::new(ctx);
    let mut entries = journal.recall_recent(corpus.keywords, corpus.access, &mut corpus.problems);
    entries.retain(|located| !is_lesson(&located.entry));

    let mut earlier_work = EarlierWork::new(ctx, attempt, corpus.reader);
    let journal_only = SearchCorpus::new(ctx, corpus.access, corpus.reader, corpus.keywords);
    let best_entries = best_entries(journal_only, &entries, &mut earlier_work, withheld);

    // A step's entry always lists its response, so only a second path means that it has artifacts.
    let with_artifacts = entries
        .iter()
        .filter(|located| located.entry.artifacts.len() > 1)
        .take(MAX_RECENT_ATTEMPTS);
    let mut attempts = Vec::new();
    for located in best_entries.iter().chain(with_artifacts) {
        if let WorkValidity::Valid(attempt) = earlier_work.validity(&located.entry) {
            attempts.push(attempt.clone());
        }
    }

    exclude_inputs(ctx, attempt, corpus);
    corpus.add_folder(MemorySource::Knowledge, KNOWLEDGE_DIR);
    corpus.add_folder(MemorySource::Artifact, ARTIFACTS_DIR);
    corpus.add_journal_entries(best_entries);
    corpus.add_attempt_outputs(&attempts);
    best_excerpts(corpus, &ctx.config.redactor())
}

/// Ranks the entries in an empty corpus, and returns the best of those whose work is not excluded.
fn best_entries(
    mut corpus: SearchCorpus,
    entries: &[LocatedJournalEntry],
    earlier_work: &mut EarlierWork,
    withheld: &mut Vec<WithheldWork>,
) -> Vec<LocatedJournalEntry> {
    corpus.add_journal_entries(entries.iter().cloned());
    let mut best = Vec::new();
    for ranked in corpus.rank(RankOrder::ByScore).matches {
        let passage = ranked.passage;
        let located = entries
            .iter()
            .find(|located| located.line == passage.line && located.path == passage.path);
        let Some(located) = located else { continue };
        match earlier_work.validity(&located.entry) {
            WorkValidity::Valid(_) | WorkValidity::Unknown => best.push(located.clone()),
            WorkValidity::Withheld(id, _) if withheld.iter().any(|work| work.request_id == *id) => {
            }
            WorkValidity::Withheld(request_id, reason)
                if withheld.len() < MAX_LISTED_AS_WITHHELD =>
            {
                withheld.push(WithheldWork {
                    request_id: request_id.clone(),
                    reason: *reason,
                });
            }
            WorkValidity::Withheld(..) | WorkValidity::Excluded => {}
        }
        if best.len() == MAX_PASSAGES_PER_SOURCE {
            break;
        }
    }
    best
}

/// Leaves out the request's own inputs, which the agent has already.
fn exclude_inputs(ctx: &Context, attempt: &Attempt, corpus: &mut SearchCorpus) {
    let Some(request) = attempt.parsed_request() else {
        return;
    };
    for input in &request.inputs {
        if let Some(path) = ctx.workspace.resolve(input).into_inside_path() {
            corpus.exclude_path(path);
        }
    }
}

/// Returns an excerpt of each of the best texts of each source.
fn best_excerpts(corpus: &mut SearchCorpus, redactor: &Redactor) -> Vec<MemoryPassage> {
    let ranking = corpus.rank(RankOrder::ByScore);
    let weights = &ranking.weights;
    let mut count_by_source: HashMap<MemorySource, usize> = HashMap::new();
    let mut excerpts = Vec::new();
    for ranked in &ranking.matches {
        let count = count_by_source.entry(ranked.passage.source).or_default();
        if *count < MAX_PASSAGES_PER_SOURCE
            && let Some(mut passage) = corpus.whole_passage(ranked)
        {
            *count += 1;
            // The whole text is masked, because an excerpt may part a secret from its label.
            passage.redact(redactor);
            excerpts.push(weights.best_excerpt(&passage, corpus.keywords, EXCERPT_BYTES));
        }
    }
    excerpts
}

/// Whether the work that a journal entry describes may go into the pack.
enum WorkValidity {
    Valid(Attempt),
    Withheld(RequestId, WithheldReason),
    /// The work is in doubt, was done by rules, or is part of the task or goal that asks.
    Excluded,
    /// The entry names no attempt, or one that has been cleared away. The entry may still be used.
    Unknown,
}

/// Looks up the attempts that journal entries describe, each only once.
struct EarlierWork<'a> {
    ctx: &'a Context,
    /// The attempt that the pack is for.
    recipient: &'a Attempt,
    reader: &'a MemoryReader<'a>,
    cache: HashMap<RequestId, WorkValidity>,
}

impl<'a> EarlierWork<'a> {
    fn new(ctx: &'a Context, recipient: &'a Attempt, reader: &'a MemoryReader<'a>) -> Self {
        Self {
            ctx,
            recipient,
            reader,
            cache: HashMap::new(),
        }
    }

    fn validity(&mut self, entry: &JournalEntry) -> &WorkValidity {
        let Some(Ok(id)) = entry.request_id.as_deref().map(RequestId::new) else {
            return match self.reader.why_entry_is_withheld(entry) {
                Some(_) => &WorkValidity::Excluded,
                None => &WorkValidity::Unknown,
            };
        };
        self.cache
            .entry(id)
            .or_insert_with_key(|id| check_work(self.ctx, id, entry, self.recipient, self.reader))
    }
}

fn check_work(
    ctx: &Context,
    id: &RequestId,
    entry: &JournalEntry,
    recipient: &Attempt,
    reader: &MemoryReader,
) -> WorkValidity {
    let Some(item) = ctx.queue().get_by_id(id) else {
        return match reader.why_entry_is_withheld(entry) {
            Some(reason) => WorkValidity::Withheld(id.clone(), reason),
            None => WorkValidity::Unknown,
        };
    };
    if recipient.is_same_task_or_goal(&item.attempt) || is_rule_based(ctx, &item.attempt) {
        return WorkValidity::Excluded;
    }

    if let Some(reason) = reader.why_item_is_withheld(&item) {
        return WorkValidity::Withheld(id.clone(), reason);
    }

    // A step is valid only if the rest of its task is not in doubt.
    let items = match item.attempt.hub_task() {
        Some(task_id) => match ctx.queue().require_task(task_id) {
            Ok(task) => task.items,
            Err(_) => return WorkValidity::Excluded,
        },
        None => vec![item],
    };
    match valid_work(items.iter())
        .into_iter()
        .find(|work| work.id == *id)
    {
        Some(work) => WorkValidity::Valid(work.clone()),
        None => WorkValidity::Excluded,
    }
}
