//! Gathers the texts that one reader may see, and ranks them. A search and a context pack both do.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::lessons::is_lesson;
use super::steps::{is_accepted, is_borne_out};
use crate::hub::Item;
use crate::hub::course::{Course, course};
use crate::memory::journal::Placed;
use crate::memory::pages::{self, Page};
use crate::memory::rank::{Passage, Source, Tally, Weights};
use crate::memory::{Reader, facts};
use crate::model::attempt::Attempt;
use crate::model::decision::Verb;
use crate::model::digest::Role;
use crate::model::error::Problem;
use crate::model::hold::HoldKind;
use crate::model::terms::Keywords;
use crate::ops::Ops;
use crate::store::bundle;

/// Of one attempt's artifacts, this many are read.
const MOST_FILES: usize = 50;

pub(super) struct Shelf<'a> {
    ops: &'a Ops,
    pub reader: &'a Reader,
    pub keywords: &'a Keywords,
    /// Of every text, and only of those that have a keyword the text itself.
    tallies: Vec<Tally>,
    matches: Vec<(usize, Passage)>,
    seen: HashSet<PathBuf>,
    pub problems: Vec<Problem>,
}

pub(super) struct Ranked {
    pub weights: Weights,
    /// The best first, each whole and with its score.
    pub passages: Vec<(f64, Passage)>,
}

/// What an attempt is a part of: its task, or else its goal.
fn family(attempt: &Attempt) -> (bool, &str) {
    attempt.own_task().map_or((false, &attempt.goal), |task| (true, task))
}

pub(super) fn are_kin(one: &Attempt, other: &Attempt) -> bool {
    family(one) == family(other)
}

/// The work that stands, the newest first. What was sent back, rejected or stopped may hold just what
/// must not be spread.
pub(super) fn standing<'a>(items: impl Iterator<Item = &'a Item>) -> Vec<&'a Attempt> {
    let current: Vec<_> = items.filter(|item| item.attempt.superseded_by.is_none()).collect();
    let current = || current.iter().copied();
    let doubted = current().filter(|item| {
        let refused = item
            .attempt
            .on_result
            .applied()
            .is_some_and(|made| matches!(made.what.decision, Verb::Reject | Verb::Rework));
        let ended = item.attempt.ticket().is_some() && course(&item.attempt) == Course::Ended;
        refused || ended || item.hold.as_ref().is_some_and(|hold| hold.kind != HoldKind::Approval)
    });
    let doubted: HashSet<_> = doubted.map(|item| family(&item.attempt)).collect();
    let stands =
        |attempt: &&Attempt| is_accepted(attempt) && is_borne_out(attempt) && !doubted.contains(&family(attempt));
    newest_first(current().map(|item| &item.attempt).filter(stands))
}

pub(super) fn newest_first<'a>(attempts: impl Iterator<Item = &'a Attempt>) -> Vec<&'a Attempt> {
    let mut attempts: Vec<_> = attempts.collect();
    attempts.sort_by_cached_key(|attempt| Reverse((attempt.updated(), attempt.id.clone())));
    attempts
}

/// Every response has much the same frontmatter. Blank lines take its place, so the others keep their numbers.
fn headless(mut page: Page) -> Page {
    if let Some((front, body)) = page.text.split_once("\n---\n").filter(|(front, _)| front.starts_with("---\n")) {
        page.text = "\n".repeat(front.lines().count() + 1) + body;
    }
    page
}

impl<'a> Shelf<'a> {
    pub fn new(ops: &'a Ops, reader: &'a Reader, keywords: &'a Keywords) -> Self {
        let (tallies, matches, seen, problems) = Default::default();
        Self { ops, reader, keywords, tallies, matches, seen, problems }
    }

    /// Leaves files out, such as those that the reader has been given already.
    pub fn pass_over(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.seen.extend(paths);
    }

    fn add(&mut self, tally: Tally, passage: Passage) {
        self.matches.extend((tally.distinct() > 0).then_some((self.tallies.len(), passage)));
        self.tallies.push(tally);
    }

    fn add_page(&mut self, source: Source, Page { path, text }: Page) {
        if self.seen.insert(path.clone()) {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            self.add(Tally::of(self.keywords, [&*name, &text].into_iter()), Passage { source, path, line: 1, text });
        }
    }

    pub fn add_entries(&mut self, entries: impl IntoIterator<Item = Placed>) {
        for Placed { entry, path, line, raw } in entries {
            let source = if is_lesson(&entry) { Source::Lesson } else { Source::Journal };
            self.add(Tally::of(self.keywords, entry.words()), Passage { source, path, line, text: raw });
        }
    }

    pub fn add_facts(&mut self) {
        let all = facts::all(&self.ops.workspace, self.reader).map_err(|problem| self.problems.push(problem));
        for fact in all.unwrap_or_default() {
            let passage =
                Passage { source: Source::Fact, path: facts::FILE.into(), line: fact.line, text: fact.stated() };
            self.add(Tally::of(self.keywords, [&*passage.text].into_iter()), passage);
        }
    }

    pub fn add_folder(&mut self, source: Source, folder: &str) {
        for page in pages::under(&self.ops.workspace, folder, &mut self.problems) {
            if self.reader.sees(self.ops.page_holder(&page).as_deref()) {
                self.add_page(source, page);
            }
        }
    }

    /// What each attempt has made: its artifacts that are text, or else its response.
    pub fn add_work<'w>(&mut self, attempts: impl IntoIterator<Item = &'w Attempt>) {
        let (ops, reader, mut visible) = (self.ops, self.reader, HashMap::new());
        for attempt in attempts {
            let sees = || {
                matches!(reader, Reader::Everything)
                    || ops.owner(attempt).is_ok_and(|owner| reader.sees(owner.as_deref()))
            };
            if !*visible.entry(attempt.own_task().ok_or(&attempt.id)).or_insert_with(sees) {
                continue;
            }
            let files = bundle::list(&ops.workspace, attempt);
            let of = |role| {
                let paths = files.iter().filter(move |file| file.role == role).filter_map(|file| file.path());
                paths.take(MOST_FILES).filter_map(|path| Page::open(&ops.workspace, path).ok()?).collect::<Vec<_>>()
            };
            let artifacts = of(Role::Artifact);
            for page in
                if artifacts.is_empty() { of(Role::Response).into_iter().map(headless).collect() } else { artifacts }
            {
                // A worker may call any file its artifact, another project's page among them.
                if reader.sees(ops.holder(&page.path).as_deref()) {
                    self.add_page(Source::Artifact, page);
                }
            }
        }
    }

    /// With `fullest_first`, a text that has more of the keywords comes before any that has fewer.
    pub fn rank(&mut self, fullest_first: bool) -> Ranked {
        let (tallies, weights) = (&self.tallies, Weights::among(&self.tallies, self.keywords));
        let scored = self.matches.drain(..).map(|(at, passage)| {
            (if fullest_first { tallies[at].distinct() } else { 0 }, weights.score(&tallies[at]), passage)
        });
        let mut scored: Vec<_> = scored.collect();
        scored.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        Ranked { passages: scored.into_iter().map(|(_, score, passage)| (score, passage)).collect(), weights }
    }
}
