//! Turns the statements of a page and of its deliverables into checked claims.
//!
//! Each statement becomes an [`ResolvedStatement`]. `scopes` gives it the lines that it is checked against: those that it
//! cites, or those that Sophie finds. `verify` decides on every value of the work at once, and `record` writes
//! the result down with the source lines beside it.

mod assign_scopes;
pub mod deliverable;
mod findings;
mod locate;
pub mod page;
mod quotes;
mod record;
pub mod scope;
pub mod statement;

use std::collections::HashSet;
use std::rc::Rc;

use super::arithmetic::written;
use super::citations::footnotes::Footnotes;
use super::citations::resolver::CitationResolver;
use super::citations::{CitationTarget, ParsedCitation};
use super::reading::{Cue, LinePosition, ParsedLine, TextCache};
use super::report::{Citation, Claim, ClaimFinding};
use super::sources::passage::CitedPassage;
use super::sources::{Source, SourceProvider};
use super::verify::{self, PreparedClaim};
use super::{CheckInput, Deliverable};
use crate::base::text::to_nfc;
use deliverable::{DeliverableSentence, SentenceKind};
use page::{PageSection, UncheckedClaim};
use scope::EvidenceScope;

/// The deliverables of one check have this many statements checked. The rest are reported as not checked.
const MOST_STATEMENTS: usize = 10_000;
/// With fewer words than this, and no value, a sentence only leads from one thing to the next.
const FEWEST_WORDS: f32 = 2.0;

/// What is asked of a statement that cites nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StatementRole {
    /// A row of a page's evidence, which must cite.
    Evidence,
    /// A row of a page's summary. Its values must be on the lines that the page cites.
    Summary,
    /// A sentence or a row of a deliverable. Sophie finds its lines.
    Statement,
    /// A heading, advice or a greeting. It is no claim unless something is found against a value in it.
    Aside,
    /// A line of code or settings. At most it has a value with no source.
    Code,
}

/// A statement, with its citations followed.
struct ResolvedStatement {
    file: Option<String>,
    role: StatementRole,
    /// Whether it admits that it has no source.
    admits_unverified: bool,
    cites_a_url: bool,
    citations: Vec<(Citation, Option<Rc<CitedPassage>>)>,
    findings: Vec<ClaimFinding>,
}

impl ResolvedStatement {
    fn new(
        file: Option<String>,
        role: StatementRole,
        assumed: bool,
        cites: &[ParsedCitation],
        shelf: &mut CitationResolver<impl SourceProvider>,
    ) -> Self {
        let cites_a_url = cites.iter().any(|cite| cite.target == CitationTarget::Url);
        let mut entry = Self {
            file,
            role,
            admits_unverified: assumed,
            cites_a_url,
            citations: Vec::new(),
            findings: Vec::new(),
        };
        let mut seen = HashSet::new();
        for cite in cites {
            let (citation, passage, finding) = shelf.resolve(cite);
            let name = citation
                .path
                .clone()
                .unwrap_or_else(|| citation.written.clone());
            if seen.insert((name, citation.spans.clone())) {
                entry.findings.extend(finding);
                entry.citations.push((citation, passage));
            }
        }
        entry
    }

    fn passages(&self) -> impl Iterator<Item = &Rc<CitedPassage>> {
        self.citations
            .iter()
            .filter_map(|(_, passage)| passage.as_ref())
    }

    fn cites_a_draft(&self) -> bool {
        self.passages().any(|passage| passage.source.is_draft)
    }

    fn is_on_page(&self) -> bool {
        matches!(self.role, StatementRole::Evidence | StatementRole::Summary)
    }
}

/// The claims of the page, with the cited ones first, and then those of the deliverables.
pub fn check_claims(
    drafts: Vec<UncheckedClaim>,
    work: &CheckInput,
    shelf: &mut CitationResolver<impl SourceProvider>,
) -> Vec<Claim> {
    let mut library = TextCache::default();
    let (mut entries, mut subjects) = (Vec::new(), Vec::new());
    for draft in drafts {
        let role = if draft.section == PageSection::Summary {
            StatementRole::Summary
        } else {
            StatementRole::Evidence
        };
        entries.push(ResolvedStatement::new(
            work.page_name.clone(),
            role,
            draft.admits_unverified,
            &draft.citations,
            shelf,
        ));
        let (line, formulas) = written::parse_line_with_formulas(
            &draft.text,
            LinePosition {
                line_number: draft.line,
                ..LinePosition::detached()
            },
        );
        subjects.push(PreparedClaim {
            line,
            formulas,
            scope: EvidenceScope::default(),
            table_first_line: None,
            is_title: draft.is_heading,
        });
    }
    let cited: Vec<String> = entries
        .iter()
        .flat_map(ResolvedStatement::passages)
        .map(|passage| passage.source.path.clone())
        .collect();
    let mut room = MOST_STATEMENTS;
    // An excerpt that the page cites is a source, and no part of the work.
    for deliverable in work
        .deliverables
        .iter()
        .filter(|file| !cited.iter().any(|path| path.ends_with(&file.name)))
    {
        for (entry, subject) in statements(deliverable, &mut room, &mut library, shelf) {
            entries.push(entry);
            subjects.push(subject);
        }
    }
    assign_scopes::assign_scopes(&entries, &mut subjects, work, &mut library);
    let outcomes = verify::verify_values(&subjects, &library);
    record::record_claims(entries, &subjects, outcomes, &library, work)
}

fn statements(
    deliverable: &Deliverable,
    room: &mut usize,
    library: &mut TextCache,
    shelf: &mut CitationResolver<impl SourceProvider>,
) -> Vec<(ResolvedStatement, PreparedClaim)> {
    let text = library.get_or_insert(&Rc::new(Source::new(
        deliverable.name.clone(),
        to_nfc(deliverable.text).into_owned(),
        true,
    )));
    let footnotes = Footnotes::parse(text.source.text(), &mut |path| shelf.path_exists(path));
    let mut sentences =
        deliverable::split_sentences(&text, &footnotes, &mut |path| shelf.path_exists(path));
    let left_out = sentences.get(*room).map(|first| first.position.line_number);
    sentences.truncate(*room);
    *room -= sentences.len();
    let mut statements = Vec::new();
    for DeliverableSentence {
        text,
        citations: cites,
        position,
        row,
        kind: setting,
        is_assumption: assumed,
        is_truncated: is_cut,
    } in sentences
    {
        let (line, formulas) = match &row {
            Some((table, cells)) => (
                ParsedLine::parse_row(&text, cells, table, position),
                Vec::new(),
            ),
            None => written::parse_line_with_formulas(&text, position),
        };
        let role = match setting {
            SentenceKind::Code => StatementRole::Code,
            SentenceKind::Title => StatementRole::Aside,
            SentenceKind::Body if row.is_none() && is_aside(&line) => StatementRole::Aside,
            SentenceKind::Body => StatementRole::Statement,
        };
        let cites = if role == StatementRole::Code {
            &[][..]
        } else {
            &cites
        };
        let mut entry =
            ResolvedStatement::new(Some(deliverable.name.clone()), role, assumed, cites, shelf);
        if is_cut {
            entry
                .findings
                .push(ClaimFinding::Unread { line: line.number });
        }
        let (table, is_title) = (
            row.map(|(table, _)| table.first_line()),
            setting == SentenceKind::Title,
        );
        statements.push((
            entry,
            PreparedClaim {
                line,
                formulas,
                scope: EvidenceScope::default(),
                table_first_line: table,
                is_title,
            },
        ));
    }
    let unread = left_out.or(deliverable.is_truncated.then(|| text.source.line_count()));
    if let Some(number) = unread {
        let mut entry = ResolvedStatement::new(
            Some(deliverable.name.clone()),
            StatementRole::Aside,
            false,
            &[],
            shelf,
        );
        entry.findings.push(ClaimFinding::Unread { line: number });
        let line = ParsedLine::parse_prose(
            "",
            LinePosition {
                line_number: number,
                ..LinePosition::detached()
            },
        );
        statements.push((
            entry,
            PreparedClaim {
                line,
                formulas: Vec::new(),
                scope: EvidenceScope::default(),
                table_first_line: None,
                is_title: false,
            },
        ));
    }
    statements
}

/// Whether a sentence advises, asks, greets or only leads on to the next.
fn is_aside(sentence: &ParsedLine) -> bool {
    let text = sentence.text.trim_end_matches(['*', ' ']);
    let has_value = sentence.facts.iter().any(|fact| fact.is_firm());
    let is_short = sentence.terms.total_weight() < FEWEST_WORDS
        && sentence
            .clauses
            .iter()
            .all(|clause| clause.contrast_sides.is_empty());
    let is_advice = sentence.cues.has(Cue::Advice) && !has_value;
    is_advice || text.ends_with('?') || !has_value && (is_short || text.ends_with(':'))
}
