//! Gathers the texts that one reader may see, and ranks them. A search and a context pack both do.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::journal::LocatedJournalEntry;
use super::journal::steps::{has_no_gate_failure, is_work_accepted};
use super::lessons::is_lesson;
use super::pages::{self, MemoryPage};
use super::rank::{Bm25Weights, KeywordCounts, MemoryPassage, MemorySource};
use super::scope::{attempt_project, file_project, page_project};
use super::{MemoryAccess, facts};
use crate::base::digest::ManifestRole;
use crate::base::error::FileProblem;
use crate::base::terms::Keywords;
use crate::document::decision::{DecisionVerb, HoldKind};
use crate::queue::attempt::Attempt;
use crate::queue::bundle;
use crate::queue::context::Context;
use crate::queue::item::QueueItem;
use crate::queue::task::step_outcome::{Disposition, attempt_disposition};

/// Of one attempt's artifacts, this many are read.
const MOST_FILES: usize = 50;

pub(super) struct SearchCorpus<'a> {
    ctx: &'a Context,
    pub reader: &'a MemoryAccess,
    pub keywords: &'a Keywords,
    /// Of every text, and only of those that have a keyword the text itself.
    tallies: Vec<KeywordCounts>,
    matches: Vec<(usize, MemoryPassage)>,
    seen: HashSet<PathBuf>,
    pub problems: Vec<FileProblem>,
}

pub(super) struct RankedPassages {
    pub weights: Bm25Weights,
    /// The best first, each whole and with its score.
    pub passages: Vec<(f64, MemoryPassage)>,
}

/// What an attempt is a part of: its task, or else its goal.
fn task_or_goal(attempt: &Attempt) -> (bool, &str) {
    attempt
        .hub_task()
        .map_or((false, &attempt.goal), |task| (true, task))
}

pub(super) fn is_same_task_or_goal(one: &Attempt, other: &Attempt) -> bool {
    task_or_goal(one) == task_or_goal(other)
}

/// The work that stands, the newest first. What was sent back, rejected or stopped may hold just what
/// must not be spread.
pub(super) fn valid_work<'a>(items: impl Iterator<Item = &'a QueueItem>) -> Vec<&'a Attempt> {
    let current: Vec<_> = items
        .filter(|item| item.attempt.superseded_by.is_none())
        .collect();
    let current = || current.iter().copied();
    let doubted = current().filter(|item| {
        let refused = item
            .attempt
            .result_history
            .applied_decision()
            .is_some_and(|made| {
                matches!(
                    made.decision.decision,
                    DecisionVerb::Reject | DecisionVerb::Rework
                )
            });
        let ended = item.attempt.ticket().is_some()
            && attempt_disposition(&item.attempt) == Disposition::EndedByPerson;
        refused
            || ended
            || item
                .hold
                .as_ref()
                .is_some_and(|hold| hold.kind != HoldKind::Approval)
    });
    let doubted: HashSet<_> = doubted.map(|item| task_or_goal(&item.attempt)).collect();
    let stands = |attempt: &&Attempt| {
        is_work_accepted(attempt)
            && has_no_gate_failure(attempt)
            && !doubted.contains(&task_or_goal(attempt))
    };
    sort_newest_first(current().map(|item| &item.attempt).filter(stands))
}

pub(super) fn sort_newest_first<'a>(
    attempts: impl Iterator<Item = &'a Attempt>,
) -> Vec<&'a Attempt> {
    let mut attempts: Vec<_> = attempts.collect();
    attempts.sort_by_cached_key(|attempt| Reverse((attempt.updated_at(), attempt.id.clone())));
    attempts
}

/// Every response has much the same frontmatter. Blank lines take its place, so the others keep their numbers.
fn blank_frontmatter(mut page: MemoryPage) -> MemoryPage {
    if let Some((front, body)) = page
        .text
        .split_once("\n---\n")
        .filter(|(front, _)| front.starts_with("---\n"))
    {
        page.text = "\n".repeat(front.lines().count() + 1) + body;
    }
    page
}

impl<'a> SearchCorpus<'a> {
    pub fn new(ctx: &'a Context, reader: &'a MemoryAccess, keywords: &'a Keywords) -> Self {
        let (tallies, matches, seen, problems) = Default::default();
        Self {
            ctx,
            reader,
            keywords,
            tallies,
            matches,
            seen,
            problems,
        }
    }

    /// Leaves files out, such as those that the reader has been given already.
    pub fn exclude_paths(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.seen.extend(paths);
    }

    fn add(&mut self, tally: KeywordCounts, passage: MemoryPassage) {
        self.matches
            .extend((tally.distinct_keywords() > 0).then_some((self.tallies.len(), passage)));
        self.tallies.push(tally);
    }

    fn add_page(&mut self, source: MemorySource, MemoryPage { path, text }: MemoryPage) {
        if self.seen.insert(path.clone()) {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            self.add(
                KeywordCounts::count(self.keywords, [&*name, &text].into_iter()),
                MemoryPassage {
                    source,
                    path,
                    line: 1,
                    text,
                },
            );
        }
    }

    pub fn add_journal_entries(&mut self, entries: impl IntoIterator<Item = LocatedJournalEntry>) {
        for LocatedJournalEntry {
            entry,
            path,
            line,
            raw,
        } in entries
        {
            let source = if is_lesson(&entry) {
                MemorySource::Lesson
            } else {
                MemorySource::Journal
            };
            self.add(
                KeywordCounts::count(self.keywords, entry.searchable_texts()),
                MemoryPassage {
                    source,
                    path,
                    line,
                    text: raw,
                },
            );
        }
    }

    pub fn add_facts(&mut self) {
        let all = facts::load_facts(&self.ctx.workspace, self.reader)
            .map_err(|problem| self.problems.push(problem));
        for fact in all.unwrap_or_default() {
            let passage = MemoryPassage {
                source: MemorySource::Fact,
                path: facts::SHARED_FACTS_FILE.into(),
                line: fact.line,
                text: fact.summary_line(),
            };
            self.add(
                KeywordCounts::count(self.keywords, [&*passage.text].into_iter()),
                passage,
            );
        }
    }

    pub fn add_folder(&mut self, source: MemorySource, folder: &str) {
        for page in pages::load_pages_under(&self.ctx.workspace, folder, &mut self.problems) {
            if self
                .reader
                .can_see(page_project(self.ctx, &page).as_deref())
            {
                self.add_page(source, page);
            }
        }
    }

    /// What each attempt has made: its artifacts that are text, or else its response.
    pub fn add_attempt_outputs<'w>(&mut self, attempts: impl IntoIterator<Item = &'w Attempt>) {
        let (ctx, reader, mut visible) = (self.ctx, self.reader, HashMap::new());
        for attempt in attempts {
            let sees = || {
                matches!(reader, MemoryAccess::Everything)
                    || attempt_project(ctx, attempt)
                        .is_ok_and(|owner| reader.can_see(owner.as_deref()))
            };
            if !*visible
                .entry(attempt.hub_task().ok_or(&attempt.id))
                .or_insert_with(sees)
            {
                continue;
            }
            let files = bundle::list_attempt_files(&ctx.workspace, attempt);
            let of = |role| {
                let paths = files
                    .iter()
                    .filter(move |file| file.role == role)
                    .filter_map(|file| file.real_path());
                paths
                    .take(MOST_FILES)
                    .filter_map(|path| MemoryPage::open(&ctx.workspace, path).ok()?)
                    .collect::<Vec<_>>()
            };
            let artifacts = of(ManifestRole::Artifact);
            for page in if artifacts.is_empty() {
                of(ManifestRole::Response)
                    .into_iter()
                    .map(blank_frontmatter)
                    .collect()
            } else {
                artifacts
            } {
                // A worker may call any file its artifact, another project's page among them.
                if reader.can_see(file_project(ctx, &page.path).as_deref()) {
                    self.add_page(MemorySource::Artifact, page);
                }
            }
        }
    }

    /// With `fullest_first`, a text that has more of the keywords comes before any that has fewer.
    pub fn rank(&mut self, fullest_first: bool) -> RankedPassages {
        let (tallies, weights) = (
            &self.tallies,
            Bm25Weights::from_counts(&self.tallies, self.keywords),
        );
        let scored = self.matches.drain(..).map(|(at, passage)| {
            (
                if fullest_first {
                    tallies[at].distinct_keywords()
                } else {
                    0
                },
                weights.score(&tallies[at]),
                passage,
            )
        });
        let mut scored: Vec<_> = scored.collect();
        scored.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        RankedPassages {
            passages: scored
                .into_iter()
                .map(|(_, score, passage)| (score, passage))
                .collect(),
            weights,
        }
    }
}
