//! Prepares each statement of the page and the deliverables for checking: follows its citations,
//! reads its values and decides its role.

use std::rc::Rc;

use super::deliverable::{self, DeliverableSentence, SentenceKind};
use super::page::{PageSection, UncheckedClaim};
use super::resolved::{ResolvedStatement, StatementRole};
use super::scope::EvidenceScope;
use crate::base::text::to_nfc;
use crate::evidence::arithmetic::written;
use crate::evidence::citations::{CitationResolver, Footnotes};
use crate::evidence::reading::{Cue, LinePosition, ParsedLine, ParsedText, TextCache};
use crate::evidence::report::ClaimFinding;
use crate::evidence::sources::{Source, SourceProvider};
use crate::evidence::verify::PreparedClaim;
use crate::evidence::{CheckInput, Deliverable};

/// One check reads this many statements of its deliverables. The rest are reported as not checked.
const MAX_STATEMENTS: usize = 10_000;
/// A sentence with no value and fewer words than this only leads from one thing to the next.
const MIN_CLAIM_WORDS: f32 = 2.0;

/// The statements of a check. The same index in both lists is the same statement.
#[derive(Default)]
pub struct PreparedStatements {
    pub statements: Vec<ResolvedStatement>,
    /// Their scopes are still empty.
    pub claims: Vec<PreparedClaim>,
}

pub fn prepare_statements(
    page_claims: Vec<UncheckedClaim>,
    input: &CheckInput,
    resolver: &mut CitationResolver<impl SourceProvider>,
    texts: &mut TextCache,
) -> PreparedStatements {
    let mut prepared = PreparedStatements::default();
    for claim in page_claims {
        prepared.add_page_claim(claim, input.page_name.clone(), resolver);
    }

    let cited_paths: Vec<String> = prepared
        .statements
        .iter()
        .flat_map(ResolvedStatement::passages)
        .map(|passage| passage.source.path.clone())
        .collect();
    let mut statements_left = MAX_STATEMENTS;
    for deliverable in &input.deliverables {
        // An excerpt that the page cites is a source, and no part of the work.
        if cited_paths
            .iter()
            .any(|path| path.ends_with(&deliverable.name))
        {
            continue;
        }
        let content = to_nfc(deliverable.text).into_owned();
        let text = texts.get_or_insert(&Rc::new(Source::new(
            deliverable.name.clone(),
            content,
            true,
        )));
        prepared.add_deliverable(deliverable, &text, &mut statements_left, resolver);
    }
    prepared
}

impl PreparedStatements {
    fn push(&mut self, statement: ResolvedStatement, claim: PreparedClaim) {
        self.statements.push(statement);
        self.claims.push(claim);
    }

    fn add_page_claim(
        &mut self,
        unchecked: UncheckedClaim,
        page_name: Option<String>,
        resolver: &mut CitationResolver<impl SourceProvider>,
    ) {
        let role = match unchecked.section {
            PageSection::Summary => StatementRole::Summary,
            PageSection::Evidence | PageSection::Other => StatementRole::Evidence,
        };
        let mut statement = ResolvedStatement::new(page_name, role);
        statement.admits_unverified = unchecked.admits_unverified;
        statement.resolve_citations(&unchecked.citations, resolver);

        let mut claim = prose_claim(&unchecked.text, detached_position(unchecked.line));
        claim.is_title = unchecked.is_heading;
        self.push(statement, claim);
    }

    /// Adds the statements of `deliverable`, parsed as `text`, while `statements_left` lasts.
    fn add_deliverable(
        &mut self,
        deliverable: &Deliverable,
        text: &ParsedText,
        statements_left: &mut usize,
        resolver: &mut CitationResolver<impl SourceProvider>,
    ) {
        let mut exists = |path: &str| resolver.path_exists(path);
        let footnotes = Footnotes::parse(text.source.text(), &mut exists);
        let mut sentences = deliverable::split_sentences(text, &footnotes, &mut exists);

        let first_unread_line = match sentences.get(*statements_left) {
            Some(first_left_out) => Some(first_left_out.position.line_number),
            None if deliverable.is_truncated => Some(text.source.line_count()),
            None => None,
        };
        sentences.truncate(*statements_left);
        *statements_left -= sentences.len();

        for sentence in sentences {
            self.add_sentence(sentence, &deliverable.name, resolver);
        }
        if let Some(line) = first_unread_line {
            self.add_unread_notice(&deliverable.name, line);
        }
    }

    fn add_sentence(
        &mut self,
        sentence: DeliverableSentence,
        file: &str,
        resolver: &mut CitationResolver<impl SourceProvider>,
    ) {
        let mut claim = match &sentence.row {
            Some(row) => {
                let line =
                    ParsedLine::parse_row(&sentence.text, &row.cells, row.table, sentence.position);
                PreparedClaim {
                    table_first_line: Some(row.table.first_line()),
                    ..plain_claim(line)
                }
            }
            None => prose_claim(&sentence.text, sentence.position),
        };
        claim.is_title = sentence.kind == SentenceKind::Title;

        let role = match sentence.kind {
            SentenceKind::Code => StatementRole::Code,
            SentenceKind::Title => StatementRole::Aside,
            SentenceKind::Body if sentence.row.is_none() && is_aside(&claim.line) => {
                StatementRole::Aside
            }
            SentenceKind::Body => StatementRole::Body,
        };
        let mut statement = ResolvedStatement::new(Some(file.to_owned()), role);
        statement.admits_unverified = sentence.admits_unverified;
        if role != StatementRole::Code {
            statement.resolve_citations(&sentence.citations, resolver);
        }
        if sentence.is_truncated {
            statement.findings.push(ClaimFinding::Unread {
                line: claim.line.number,
            });
        }
        self.push(statement, claim);
    }

    /// Adds an empty statement, whose finding says that `file` is not checked from `line` on.
    fn add_unread_notice(&mut self, file: &str, line: usize) {
        let mut statement = ResolvedStatement::new(Some(file.to_owned()), StatementRole::Aside);
        statement.findings.push(ClaimFinding::Unread { line });
        let empty_line = ParsedLine::parse_prose("", detached_position(line));
        self.push(statement, plain_claim(empty_line));
    }
}

/// Reads the values of a sentence, and any formulas that it spells out.
fn prose_claim(text: &str, position: LinePosition) -> PreparedClaim {
    let (line, formulas) = written::parse_line_with_formulas(text, position);
    PreparedClaim {
        formulas,
        ..plain_claim(line)
    }
}

fn plain_claim(line: ParsedLine) -> PreparedClaim {
    PreparedClaim {
        line,
        formulas: Vec::new(),
        scope: EvidenceScope::default(),
        table_first_line: None,
        is_title: false,
    }
}

/// Returns the position of a line that is read without the lines around it.
fn detached_position(line_number: usize) -> LinePosition {
    LinePosition {
        line_number,
        ..LinePosition::detached()
    }
}

/// Whether a sentence asks, advises, greets or only leads on to the next.
fn is_aside(sentence: &ParsedLine) -> bool {
    let text = sentence.text.trim_end_matches(['*', ' ']);
    if text.ends_with('?') {
        return true;
    }
    if sentence.facts.iter().any(|fact| fact.is_firm()) {
        return false;
    }
    let says_little = sentence.terms.total_weight() < MIN_CLAIM_WORDS
        && sentence
            .clauses
            .iter()
            .all(|clause| clause.contrast_sides.is_empty());
    says_little || sentence.cues.has(Cue::Advice) || text.ends_with(':')
}
