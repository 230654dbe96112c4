//! One search over all that the team knows.

use std::path::PathBuf;

use super::Recalled;
use super::shelf::{Shelf, newest_first, standing};
use crate::dispatch;
use crate::memory::journal::Filter;
use crate::memory::rank::{Passage, Source};
use crate::memory::{Reader, pages};
use crate::model::error::Result;
use crate::model::terms::Keywords;
use crate::ops::Ops;
use crate::store::wiki;

/// About how much of each text is shown, in bytes.
const EXCERPT: usize = 320;

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Hit {
    pub source: Source,
    pub path: PathBuf,
    pub line: usize,
    pub last_line: usize,
    pub text: String,
    pub score: f64,
}

impl Ops {
    /// The best first. No `sources` means all of them.
    pub fn search(&self, typed: &str, sources: &[Source], limit: usize) -> Result<Recalled<Vec<Hit>>> {
        let (all, reader) = (super::keywords(typed)?, self.reader()?);
        let keywords = Some(Keywords::telling(typed)).filter(|telling| !telling.is_empty()).unwrap_or(all);
        let wanted = |source| sources.is_empty() || sources.contains(&source);
        let mut shelf = Shelf::new(self, &reader, &keywords);
        if wanted(Source::Journal) || wanted(Source::Lesson) {
            let entries = self.journal().query(&Filter::default(), &reader, &mut shelf.problems);
            shelf.add_entries(entries);
        }
        if wanted(Source::Fact) {
            shelf.add_facts();
        }
        let folders = [
            (Source::Skill, pages::SKILLS),
            (Source::Knowledge, pages::KNOWLEDGE),
            (Source::Wiki, wiki::ROOT),
            (Source::Artifact, pages::ARTIFACTS),
        ];
        // The wiki's index and its links name the work of every project.
        let is_open = |source| source != Source::Wiki || matches!(reader, Reader::Everything);
        for (source, folder) in folders.into_iter().filter(|(source, _)| wanted(*source) && is_open(*source)) {
            shelf.add_folder(source, folder);
        }
        if wanted(Source::Artifact) {
            let snapshot = self.snapshot();
            let attempts = snapshot.items().map(|item| &item.attempt);
            let latest = attempts.filter(|attempt| !attempt.is_record() && attempt.superseded_by.is_none());
            shelf.add_work(if dispatch::inside_worker() {
                standing(snapshot.items().map(|item| &**item))
            } else {
                newest_first(latest)
            });
        }
        let ranked = shelf.rank(true);
        let hits =
            ranked.passages.iter().filter(|(_, whole)| wanted(whole.source)).take(limit).map(|(score, whole)| {
                let Passage { source, path, line, text } = ranked.weights.best(whole, &keywords, EXCERPT);
                Hit {
                    source,
                    path,
                    line,
                    last_line: line + text.matches('\n').count(),
                    text,
                    score: (score * 1e3).round() / 1e3,
                }
            });
        Ok(Recalled { found: hits.collect(), problems: shelf.problems })
    }
}
