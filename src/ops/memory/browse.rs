//! The memory as one list, for a person to look through.

use std::path::PathBuf;

use super::Recalled;
use crate::memory::journal::{Filter, Placed};
use crate::memory::rank::Source;
use crate::memory::{facts, pages};
use crate::model::error::Result;
use crate::model::header::Header;
use crate::model::header::line::plain;
use crate::ops::Ops;

/// Of the journal, and of a search.
const MOST: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    pub source: Source,
    pub path: PathBuf,
    pub line: usize,
    pub title: String,
    /// Who and when, and whom it is for.
    pub about: Vec<String>,
    pub text: String,
}

impl Card {
    fn new(
        source: Source,
        path: PathBuf,
        line: usize,
        text: String,
        about: impl IntoIterator<Item = Option<String>>,
    ) -> Self {
        let title = Header::parse(&text).title().unwrap_or_else(|| plain(text.lines().next().unwrap_or_default()));
        Self { source, path, line, title, about: about.into_iter().flatten().collect(), text }
    }

    fn of_entry(source: Source, Placed { entry, path, line, .. }: Placed) -> Self {
        let kind = entry.kind.as_ref().filter(|_| source != Source::Lesson).map(|kind| kind.name().to_owned());
        let about = [
            entry.date.map(|date| date.to_string()),
            entry.author().map(str::to_owned),
            kind,
            entry.route,
            entry.project,
        ];
        let artifacts = entry.artifacts.iter().map(|path| format!("\n\n→ `{path}`"));
        Self::new(source, path, line, [entry.text].into_iter().chain(artifacts).collect(), about)
    }
}

impl Ops {
    /// What has the words of `query`, best first; or with none, the lessons, facts, pages and latest entries.
    pub fn browse(&self, query: &str) -> Result<Recalled<Vec<Card>>> {
        if query.contains(char::is_alphanumeric) {
            let Recalled { found, problems } = self.search(query, &[], MOST)?;
            return Ok(Recalled {
                found: found.into_iter().map(|hit| Card::new(hit.source, hit.path, hit.line, hit.text, [])).collect(),
                problems,
            });
        }
        let Recalled { found: mut entries, mut problems } =
            self.journal_query(&Filter { limit: Some(MOST), ..Filter::default() })?;
        let lessons = self.lessons()?.found;
        entries.retain(|entry| !lessons.contains(entry));
        let mut found: Vec<_> = lessons.into_iter().map(|lesson| Card::of_entry(Source::Lesson, lesson)).collect();
        let facts =
            facts::all(&self.workspace, &self.reader()?).map_err(|problem| problems.push(problem)).unwrap_or_default();
        found.extend(facts.into_iter().map(|fact| Card {
            title: fact.stated(),
            ..Card::new(
                Source::Fact,
                facts::FILE.into(),
                fact.line,
                fact.text().to_owned(),
                [fact.updated_at, fact.updated_by, fact.project],
            )
        }));
        for (source, folder) in [(Source::Skill, pages::SKILLS), (Source::Knowledge, pages::KNOWLEDGE)] {
            found.extend(
                pages::under(&self.workspace, folder, &mut problems)
                    .into_iter()
                    .map(|page| Card::new(source, page.path, 1, page.text, [])),
            );
        }
        found.extend(entries.into_iter().map(|entry| Card::of_entry(Source::Journal, entry)));
        Ok(Recalled { found, problems })
    }
}
