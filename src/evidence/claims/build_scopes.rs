//! Chooses the lines that each statement is checked against.
//!
//! | The statement | Its lines |
//! |---|---|
//! | Cites originals | The lines that it cites |
//! | Is an uncited row of the evidence | None |
//! | Is an uncited row of the summary | All the lines that the page cites |
//! | Rests on a draft, or is an uncited part of a deliverable | The best lines of the originals |

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::resolved::{ResolvedStatement, StatementRole, distinct_passages};
use super::scope::EvidenceScope;
use crate::base::text::to_nfc;
use crate::evidence::CheckInput;
use crate::evidence::reading::{ParsedLine, ParsedText, TextCache, TextId};
use crate::evidence::sources::{CitedPassage, LineFinder, SearchRegion, Source, WantedTerms};
use crate::evidence::verify::PreparedClaim;

/// A claim gets the headings of this many of its lines.
const MAX_LINES_WITH_HEADINGS: usize = 60;
/// A claim gets the uncited lines of this many of its files.
const MAX_NEARBY_FILES: usize = 4;

/// Returns a scope for each statement. `claims` has the same statements, with their values read.
pub fn build_scopes(
    statements: &[ResolvedStatement],
    claims: &[PreparedClaim],
    input: &CheckInput,
    texts: &mut TextCache,
) -> Vec<EvidenceScope> {
    let mut cited_originals = distinct_passages(statements);
    cited_originals.retain(|passage| !passage.source.is_draft);
    let any_cites_draft = statements.iter().any(ResolvedStatement::cites_draft);

    let mut builder = ScopeBuilder::new(claims, texts);
    let request = Rc::new(Source::new(
        String::new(),
        to_nfc(input.request).into_owned(),
        false,
    ));
    let request_finder = builder.finder_for_sources([&request]);
    // Indexing is slow, so these two finders are built when the first statement needs them.
    let mut page_finder = None;
    let mut originals_finder = None;

    let mut scopes = Vec::new();
    for (statement, claim) in statements.iter().zip(claims) {
        let claim = &claim.line;
        let mut scope = match choose_basis(statement, claim, any_cites_draft) {
            Basis::Nothing => EvidenceScope::default(),
            Basis::OwnCitations => builder.scope_of_citations(statement, claim),
            Basis::PageCitations => {
                let finder = page_finder
                    .get_or_insert_with(|| builder.finder_for_passages(&cited_originals));
                EvidenceScope {
                    is_whole_page: true,
                    ..builder.scope_of_cited_lines(finder.lines_for_claim(claim))
                }
            }
            Basis::AllOriginals => {
                let finder = originals_finder.get_or_insert_with(|| {
                    let cited_sources = cited_originals.iter().map(|passage| &passage.source);
                    builder.finder_for_sources(input.originals.iter().chain(cited_sources))
                });
                builder.scope_of_search(finder, claim)
            }
        };
        scope.request_lines = request_finder.lines_for_claim(claim);
        scopes.push(scope);
    }
    scopes
}

/// What a statement is checked against.
enum Basis {
    Nothing,
    OwnCitations,
    PageCitations,
    AllOriginals,
}

fn choose_basis(statement: &ResolvedStatement, claim: &ParsedLine, any_cites_draft: bool) -> Basis {
    let has_passages = statement.passages().next().is_some();
    // A link in a deliverable is as often for the reader to follow as it is a source.
    let may_only_link = !statement.is_on_page() && statement.cites_only_urls();
    if has_passages && !statement.cites_draft() && !may_only_link {
        return Basis::OwnCitations;
    }
    if claim.text.is_empty() {
        return Basis::Nothing;
    }
    match statement.role {
        StatementRole::Evidence if !has_passages => Basis::Nothing,
        StatementRole::Summary if !has_passages && !any_cites_draft => Basis::PageCitations,
        _ => Basis::AllOriginals,
    }
}

struct ScopeBuilder<'a> {
    texts: &'a mut TextCache,
    claims: &'a [PreparedClaim],
    /// The terms of all the claims, collected when the first long source is indexed.
    wanted_terms: OnceCell<WantedTerms>,
    passage_finders: HashMap<*const CitedPassage, LineFinder>,
    /// All the lines of each short cited file.
    short_files: HashMap<TextId, Vec<Rc<ParsedLine>>>,
}

impl<'a> ScopeBuilder<'a> {
    fn new(claims: &'a [PreparedClaim], texts: &'a mut TextCache) -> Self {
        Self {
            texts,
            claims,
            wanted_terms: OnceCell::new(),
            passage_finders: HashMap::new(),
            short_files: HashMap::new(),
        }
    }

    fn scope_of_citations(
        &mut self,
        statement: &ResolvedStatement,
        claim: &ParsedLine,
    ) -> EvidenceScope {
        let mut lines = Vec::new();
        for passage in statement.passages() {
            let address = Rc::as_ptr(passage);
            if !self.passage_finders.contains_key(&address) {
                let finder = self.finder_for_passages([passage]);
                self.passage_finders.insert(address, finder);
            }
            lines.extend(self.passage_finders[&address].lines_for_claim(claim));
        }
        self.scope_of_cited_lines(lines)
    }

    fn scope_of_cited_lines(&mut self, mut lines: Vec<Rc<ParsedLine>>) -> EvidenceScope {
        lines.sort_by_key(line_order);
        lines.dedup_by_key(|line| line_order(line));
        EvidenceScope {
            is_cited: true,
            nearby_lines: self.nearby_lines(&lines),
            heading_lines: self.heading_lines(&lines),
            lines,
            ..EvidenceScope::default()
        }
    }

    fn scope_of_search(&self, finder: &LineFinder, claim: &ParsedLine) -> EvidenceScope {
        let mut scope = EvidenceScope {
            lines: finder.lines_for_claim(claim),
            ..EvidenceScope::default()
        };
        // Where the finder returns every line, the headings are already among them.
        if !finder.returns_all_lines() {
            scope.is_sampled = true;
            scope.heading_lines = self.heading_lines(&scope.lines);
        }
        scope
    }

    /// Returns the other lines of the short files that the sorted `cited` lines are in.
    fn nearby_lines(&mut self, cited: &[Rc<ParsedLine>]) -> Vec<Rc<ParsedLine>> {
        let mut text_ids: Vec<TextId> = cited.iter().map(|line| line.text_id).collect();
        text_ids.dedup();

        let mut nearby = Vec::new();
        for id in text_ids.into_iter().take(MAX_NEARBY_FILES) {
            if let Some(text) = self.texts.get(id)
                && LineFinder::is_short(text)
            {
                let all_lines = self
                    .short_files
                    .entry(id)
                    .or_insert_with(|| parse_all_lines(text));
                let uncited = all_lines.iter().filter(|line| {
                    cited
                        .binary_search_by_key(&line_order(line), line_order)
                        .is_err()
                });
                nearby.extend(uncited.cloned());
            }
        }
        nearby
    }

    /// Returns the titles, headings and table headers that `lines` stand under.
    fn heading_lines(&self, lines: &[Rc<ParsedLine>]) -> Vec<Rc<ParsedLine>> {
        let mut headings: Vec<(TextId, usize)> = Vec::new();
        for line in lines.iter().take(MAX_LINES_WITH_HEADINGS) {
            if let Some(text) = self.texts.get(line.text_id) {
                for number in text.context_lines(line.number) {
                    headings.push((line.text_id, number));
                }
            }
        }
        headings.sort_unstable();
        headings.dedup();
        headings
            .into_iter()
            .filter_map(|(id, number)| Some(self.texts.get(id)?.line(number)))
            .collect()
    }

    fn finder_for_passages<'p>(
        &mut self,
        passages: impl IntoIterator<Item = &'p Rc<CitedPassage>>,
    ) -> LineFinder {
        let mut regions = Vec::new();
        for passage in passages {
            regions.push(SearchRegion {
                text: self.texts.get_or_insert(&passage.source),
                spans: passage.spans.clone(),
            });
        }
        self.finder(&regions)
    }

    /// Returns a finder for the whole of each source. Of sources with one path, the first counts.
    fn finder_for_sources<'s>(
        &mut self,
        sources: impl IntoIterator<Item = &'s Rc<Source>>,
    ) -> LineFinder {
        let mut paths = HashSet::new();
        let mut regions = Vec::new();
        for source in sources {
            if paths.insert(&source.path) {
                regions.push(SearchRegion::whole_text(self.texts.get_or_insert(source)));
            }
        }
        self.finder(&regions)
    }

    fn finder(&self, regions: &[SearchRegion]) -> LineFinder {
        LineFinder::new(regions, || self.wanted_terms())
    }

    fn wanted_terms(&self) -> &WantedTerms {
        self.wanted_terms
            .get_or_init(|| WantedTerms::from_claims(self.claims.iter().map(|claim| &claim.line)))
    }
}

/// The key that sorts lines by file and then by position.
fn line_order(line: &Rc<ParsedLine>) -> (TextId, usize, usize) {
    (line.text_id, line.number, line.offset)
}

fn parse_all_lines(text: &ParsedText) -> Vec<Rc<ParsedLine>> {
    (1..=text.source.line_count())
        .flat_map(|number| text.line_chunks(number))
        .map(|(chunk, _)| text.parse_chunk(chunk))
        .collect()
}
