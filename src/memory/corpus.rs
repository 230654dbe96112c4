//! Gathers the texts that one reader may see, and ranks them by some keywords. A search and a
//! context pack each fill a [`SearchCorpus`] with the sources that they want.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::access::MemoryAccess;
use super::facts::load_facts;
use super::journal::LocatedJournalEntry;
use super::lessons::is_lesson;
use super::pages::MemoryPage;
use super::project::{attempt_project, file_project, page_project};
use super::rank::{Bm25Weights, KeywordCounts, MemoryPassage, MemorySource};
use super::reader::MemoryReader;
use super::term_cache::{CountedPage, count_pages_under};
use crate::base::digest::ManifestRole;
use crate::base::error::FileProblem;
use crate::base::terms::Keywords;
use crate::queue::attempt::Attempt;
use crate::queue::bundle::{self, ListedFile};
use crate::queue::context::Context;
use crate::workspace::Workspace;
use crate::workspace::layout::FACTS_FILE;

const MAX_FILES_PER_ATTEMPT: usize = 50;

pub struct SearchCorpus<'a> {
    ctx: &'a Context,
    pub access: &'a MemoryAccess,
    pub reader: &'a MemoryReader<'a>,
    pub keywords: &'a Keywords,
    /// The counts for every text. Even a text with no keyword tells how rare each keyword is.
    counts: Vec<KeywordCounts>,
    /// The texts that have a keyword, each with its index in `counts`.
    matches: Vec<(usize, MemoryPassage)>,
    /// The pages that were added already, or that the caller excluded.
    skipped_paths: HashSet<PathBuf>,
    /// The pages of which only the counts and the header are known.
    unread_paths: HashSet<PathBuf>,
    pub problems: Vec<FileProblem>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum RankOrder {
    ByScore,
    /// A text that has more of the keywords comes before any that has fewer, whatever its score.
    ByKeywordsThenScore,
}

pub struct Ranking {
    pub weights: Bm25Weights,
    /// The texts that have a keyword, the best first.
    pub matches: Vec<RankedPassage>,
}

pub struct RankedPassage {
    /// For a page's text, ask [`SearchCorpus::whole_passage`].
    pub passage: MemoryPassage,
    pub score: f64,
    distinct_keywords: usize,
}

impl<'a> SearchCorpus<'a> {
    pub fn new(
        ctx: &'a Context,
        access: &'a MemoryAccess,
        reader: &'a MemoryReader<'a>,
        keywords: &'a Keywords,
    ) -> Self {
        Self {
            ctx,
            access,
            reader,
            keywords,
            counts: Vec::new(),
            matches: Vec::new(),
            skipped_paths: HashSet::new(),
            unread_paths: HashSet::new(),
            problems: Vec::new(),
        }
    }

    /// Takes the matching texts out of the corpus, and orders them.
    pub fn rank(&mut self, order: RankOrder) -> Ranking {
        let weights = Bm25Weights::from_counts(&self.counts, self.keywords);
        let mut matches = Vec::with_capacity(self.matches.len());
        for (index, passage) in self.matches.drain(..) {
            let counts = &self.counts[index];
            matches.push(RankedPassage {
                passage,
                score: weights.score(counts),
                distinct_keywords: counts.distinct_keywords(),
            });
        }

        matches.sort_by(|a, b| {
            let by_score = b.score.total_cmp(&a.score);
            let by_keywords = b.distinct_keywords.cmp(&a.distinct_keywords);
            match order {
                RankOrder::ByScore => by_score,
                RankOrder::ByKeywordsThenScore => by_keywords.then(by_score),
            }
        });
        Ranking { weights, matches }
    }

    /// Keeps a file from being added later, for example because the reader has it already.
    pub fn exclude_path(&mut self, path: PathBuf) {
        self.skipped_paths.insert(path);
    }

    /// Adds entries, which the caller has already limited to those that the reader may see.
    pub fn add_journal_entries(&mut self, entries: impl IntoIterator<Item = LocatedJournalEntry>) {
        for located in entries {
            let source = if is_lesson(&located.entry) {
                MemorySource::Lesson
            } else {
                MemorySource::Journal
            };
            let counts = KeywordCounts::count(self.keywords, located.entry.searchable_texts());
            let passage = MemoryPassage {
                source,
                path: located.path,
                line: located.line,
                text: located.raw,
            };
            self.add(counts, passage);
        }
    }

    pub fn add_facts(&mut self) {
        let facts = match load_facts(&self.ctx.workspace, self.access) {
            Ok(facts) => facts,
            Err(problem) => {
                self.problems.push(problem);
                return;
            }
        };
        for fact in facts
            .iter()
            .filter(|fact| self.reader.why_fact_is_withheld(fact).is_none())
        {
            let text = fact.summary_line();
            let counts = KeywordCounts::count(self.keywords, [text.as_str()]);
            let passage = MemoryPassage {
                source: MemorySource::Fact,
                path: FACTS_FILE.into(),
                line: fact.line,
                text,
            };
            self.add(counts, passage);
        }
    }

    pub fn add_folder(&mut self, source: MemorySource, folder: &str) {
        for counted in count_pages_under(
            &self.ctx.workspace,
            folder,
            self.keywords,
            &mut self.problems,
        ) {
            if self.may_see_page(&counted.page) {
                self.add_page(source, counted);
            }
        }
    }

    /// Adds each attempt's artifacts that are text, or else its response.
    pub fn add_attempt_outputs<'w>(&mut self, attempts: impl IntoIterator<Item = &'w Attempt>) {
        // Finding a project reads the task's files, so it is done once for all of a task's steps.
        let mut visible_tasks = HashMap::new();
        for attempt in attempts {
            let is_visible = match attempt.hub_task() {
                Some(task) => *visible_tasks
                    .entry(task)
                    .or_insert_with(|| self.can_see_attempt(attempt)),
                None => self.can_see_attempt(attempt),
            };
            if !is_visible {
                continue;
            }

            for page in load_outputs(&self.ctx.workspace, attempt) {
                // A worker may call any file its artifact, even another project's page.
                let project = file_project(self.ctx, &page.path);
                if self.access.can_see(project.as_deref()) {
                    let counts = page.count_keywords(self.keywords);
                    self.add_page(
                        MemorySource::Artifact,
                        CountedPage {
                            page,
                            counts,
                            is_whole: true,
                        },
                    );
                }
            }
        }
    }

    fn can_see_attempt(&self, attempt: &Attempt) -> bool {
        self.access.sees_everything()
            || attempt_project(self.ctx, attempt)
                .is_ok_and(|project| self.access.can_see(project.as_deref()))
    }

    /// Returns the whole text of a match, or `None` if its page has gone or may no longer be read.
    pub fn whole_passage(&self, ranked: &RankedPassage) -> Option<MemoryPassage> {
        let mut passage = ranked.passage.clone();
        if self.unread_paths.contains(&passage.path) {
            let page = MemoryPage::open(&self.ctx.workspace, &passage.path).ok()??;
            if !self.may_see_page(&page) {
                return None;
            }
            passage.text = page.text;
        }
        Some(passage)
    }

    fn may_see_page(&self, page: &MemoryPage) -> bool {
        self.access.can_see(page_project(self.ctx, page).as_deref())
            && self.reader.may_read_page(&page.path, &page.text)
    }

    /// Adds a page once.
    fn add_page(
        &mut self,
        source: MemorySource,
        CountedPage {
            page,
            counts,
            is_whole,
        }: CountedPage,
    ) {
        if !self.skipped_paths.insert(page.path.clone()) {
            return;
        }
        if !is_whole {
            self.unread_paths.insert(page.path.clone());
        }
        let passage = MemoryPassage {
            source,
            path: page.path,
            line: 1,
            text: page.text,
        };
        self.add(counts, passage);
    }

    fn add(&mut self, counts: KeywordCounts, passage: MemoryPassage) {
        if counts.distinct_keywords() > 0 {
            self.matches.push((self.counts.len(), passage));
        }
        self.counts.push(counts);
    }
}

/// Returns the attempt's artifacts that are text, or if it has none, its response.
fn load_outputs(workspace: &Workspace, attempt: &Attempt) -> Vec<MemoryPage> {
    let files = bundle::list_attempt_files(workspace, attempt);
    let artifacts = load_text_files(workspace, &files, ManifestRole::Artifact);
    if !artifacts.is_empty() {
        return artifacts;
    }
    let responses = load_text_files(workspace, &files, ManifestRole::Response);
    responses.into_iter().map(blank_frontmatter).collect()
}

/// Reads the files that have `role`, and passes over any that cannot be read as text.
fn load_text_files(
    workspace: &Workspace,
    files: &[ListedFile],
    role: ManifestRole,
) -> Vec<MemoryPage> {
    files
        .iter()
        .filter(|file| file.role == role)
        .filter_map(ListedFile::real_path)
        .take(MAX_FILES_PER_ATTEMPT)
        .filter_map(|path| MemoryPage::open(workspace, path).ok()?)
        .collect()
}

/// Removes a response's frontmatter, which is much the same in all of them. Blank lines take its
/// place, so that the other lines keep their numbers.
fn blank_frontmatter(mut page: MemoryPage) -> MemoryPage {
    if let Some((frontmatter, body)) = page.text.split_once("\n---\n")
        && frontmatter.starts_with("---\n")
    {
        page.text = "\n".repeat(frontmatter.lines().count() + 1) + body;
    }
    page
}
