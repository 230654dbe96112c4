//! Gives each statement the lines that it is checked against.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::scope::EvidenceScope;
use super::{ResolvedStatement, StatementRole};
use crate::base::text::to_nfc;
use crate::evidence::CheckInput;
use crate::evidence::reading::{ParsedLine, ParsedText, TextCache, TextId};
use crate::evidence::report::LineSpan;
use crate::evidence::sources::Source;
use crate::evidence::sources::line_finder::{LineFinder, WantedTerms};
use crate::evidence::sources::passage::CitedPassage;
use crate::evidence::verify::PreparedClaim;

/// A claim reads the headings of this many of its lines, and the rest of this many of its files.
const MOST_WITH_CONTEXT: usize = 60;
const MOST_NEARBY_FILES: usize = 4;

struct ScopeBuilder<'a> {
    library: &'a mut TextCache,
    subjects: &'a [PreparedClaim],
    wanted: &'a OnceCell<WantedTerms>,
    /// For each cited passage, and for each short file as a whole.
    of_passage: HashMap<*const CitedPassage, LineFinder>,
    of_file: HashMap<TextId, Vec<Rc<ParsedLine>>>,
}

pub fn assign_scopes(
    entries: &[ResolvedStatement],
    subjects: &mut [PreparedClaim],
    work: &CheckInput,
    library: &mut TextCache,
) {
    let wanted = OnceCell::new();
    let mut finders = ScopeBuilder {
        library,
        subjects,
        wanted: &wanted,
        of_passage: HashMap::new(),
        of_file: HashMap::new(),
    };
    let request = finders.library.get_or_insert(&Rc::new(Source::new(
        String::new(),
        to_nfc(work.request).into_owned(),
        false,
    )));
    let given = finders.finder(&[LineFinder::whole_text(&request)]);
    let mut seen = HashSet::new();
    let cited = entries
        .iter()
        .flat_map(ResolvedStatement::passages)
        .filter(|passage| !passage.source.is_draft);
    let cited: Vec<&Rc<CitedPassage>> = cited
        .filter(|passage| seen.insert(Rc::as_ptr(passage)))
        .collect();
    let (mut all_cited, mut originals) = (None, None);
    let rests_on_drafts = entries.iter().any(ResolvedStatement::cites_a_draft);

    let mut scopes = Vec::new();
    for (entry, PreparedClaim { line, .. }) in entries.iter().zip(finders.subjects) {
        let is_uncited = entry.passages().next().is_none();
        let mut scope = if !is_uncited && !entry.cites_a_draft() {
            finders.cited(entry, line)
        } else if is_uncited && entry.role == StatementRole::Evidence || line.text.is_empty() {
            EvidenceScope::default()
        } else if is_uncited && entry.role == StatementRole::Summary && !rests_on_drafts {
            let finder = all_cited.get_or_insert_with(|| {
                let parts: Vec<_> = cited.iter().map(|passage| finders.part(passage)).collect();
                finders.finder(&parts)
            });
            EvidenceScope {
                is_whole_page: true,
                ..finders.around(finder.lines_for_claim(line))
            }
        } else {
            let finder = originals.get_or_insert_with(|| {
                let mut paths = HashSet::new();
                let sources = work
                    .originals
                    .iter()
                    .chain(cited.iter().map(|passage| &passage.source));
                let sources = sources.filter(|source| paths.insert(&source.path));
                let parts: Vec<_> = sources
                    .map(|source| LineFinder::whole_text(&finders.library.get_or_insert(source)))
                    .collect();
                finders.finder(&parts)
            });
            let lines = finder.lines_for_claim(line);
            let context = if finder.returns_all_lines() {
                Vec::new()
            } else {
                finders.context(&lines)
            };
            EvidenceScope {
                is_sampled: !finder.returns_all_lines(),
                lines,
                heading_lines: context,
                ..EvidenceScope::default()
            }
        };
        scope.request_lines = given.lines_for_claim(line);
        scopes.push(scope);
    }
    for (subject, scope) in subjects.iter_mut().zip(scopes) {
        subject.scope = scope;
    }
}

impl ScopeBuilder<'_> {
    fn finder(&self, parts: &[(Rc<ParsedText>, Vec<LineSpan>)]) -> LineFinder {
        LineFinder::new(parts, || {
            self.wanted.get_or_init(|| {
                WantedTerms::from_claims(self.subjects.iter().map(|subject| &subject.line))
            })
        })
    }

    fn part(&mut self, passage: &CitedPassage) -> (Rc<ParsedText>, Vec<LineSpan>) {
        (
            self.library.get_or_insert(&passage.source),
            passage.spans.clone(),
        )
    }

    fn cited(&mut self, entry: &ResolvedStatement, claim: &ParsedLine) -> EvidenceScope {
        let mut lines = Vec::new();
        for passage in entry.passages() {
            if !self.of_passage.contains_key(&Rc::as_ptr(passage)) {
                let part = self.part(passage);
                self.of_passage
                    .insert(Rc::as_ptr(passage), self.finder(&[part]));
            }
            lines.extend(
                self.of_passage
                    .get(&Rc::as_ptr(passage))
                    .into_iter()
                    .flat_map(|finder| finder.lines_for_claim(claim)),
            );
        }
        self.around(lines)
    }

    /// The scope of a claim that rests on the cited `lines`.
    fn around(&mut self, mut lines: Vec<Rc<ParsedLine>>) -> EvidenceScope {
        let place = |line: &Rc<ParsedLine>| (line.text_id, line.number, line.offset);
        lines.sort_by_key(place);
        lines.dedup_by_key(|line| place(line));
        let mut files: Vec<TextId> = lines.iter().map(|line| line.text_id).collect();
        files.dedup();
        let mut nearby = Vec::new();
        for text in files
            .into_iter()
            .take(MOST_NEARBY_FILES)
            .filter_map(|id| self.library.get(id))
        {
            if LineFinder::is_short(text) {
                let read = || {
                    (1..=text.source.line_count())
                        .flat_map(|line| text.line_chunks(line))
                        .map(|(piece, _)| text.parse_chunk(piece))
                };
                let all = self
                    .of_file
                    .entry(text.id)
                    .or_insert_with(|| read().collect());
                nearby.extend(
                    all.iter()
                        .filter(|line| lines.binary_search_by_key(&place(line), place).is_err())
                        .cloned(),
                );
            }
        }
        EvidenceScope {
            is_cited: true,
            heading_lines: self.context(&lines),
            nearby_lines: nearby,
            lines,
            ..EvidenceScope::default()
        }
    }

    fn context(&self, lines: &[Rc<ParsedLine>]) -> Vec<Rc<ParsedLine>> {
        let mut places = Vec::new();
        for line in lines.iter().take(MOST_WITH_CONTEXT) {
            let numbers = self
                .library
                .get(line.text_id)
                .map(|text| text.context_lines(line.number));
            places.extend(
                numbers
                    .into_iter()
                    .flatten()
                    .map(|number| (line.text_id, number)),
            );
        }
        places.sort_unstable();
        places.dedup();
        places
            .into_iter()
            .filter_map(|(id, number)| Some(self.library.get(id)?.line(number)))
            .collect()
    }
}
