//! A statement whose citations have been followed to their lines.

use std::collections::HashSet;
use std::rc::Rc;

use crate::evidence::citations::{CitationResolver, ParsedCitation, ResolvedCitation};
use crate::evidence::report::ClaimFinding;
use crate::evidence::sources::{CitedPassage, SourceProvider};

pub struct ResolvedStatement {
    /// The name of the page or deliverable that the statement is in.
    pub file: Option<String>,
    pub role: StatementRole,
    /// Whether the statement admits that it has no source.
    pub admits_unverified: bool,
    /// Whether it cites a URL that was not fetched, or a document that gives no text.
    pub cites_unread: bool,
    pub citations: Vec<ResolvedCitation>,
    /// What has been found against the statement so far.
    pub findings: Vec<ClaimFinding>,
}

/// The kind of a statement, which decides how it is checked if it cites nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StatementRole {
    /// A row of a page's evidence. It fails without a citation.
    Evidence,
    /// A row of a page's summary. Its values must be on the lines that the page cites.
    Summary,
    /// A sentence or a row of a deliverable. Sophie finds its lines.
    Body,
    /// A heading, advice or a greeting. It is a claim only if a value in it has a finding.
    Aside,
    /// A line of code or settings. Its values can raise a doubt, and no more.
    Code,
}

impl ResolvedStatement {
    /// Returns a statement that has no citations yet.
    pub fn new(file: Option<String>, role: StatementRole) -> Self {
        Self {
            file,
            role,
            admits_unverified: false,
            cites_unread: false,
            citations: Vec::new(),
            findings: Vec::new(),
        }
    }

    /// Follows `citations` and adds them with their findings. A repeated citation is added once.
    pub fn resolve_citations(
        &mut self,
        citations: &[ParsedCitation],
        resolver: &mut CitationResolver<impl SourceProvider>,
    ) {
        let mut added = HashSet::new();
        for parsed in citations {
            let (resolved, finding) = resolver.resolve(parsed);
            let citation = &resolved.citation;
            let name = citation.path.as_ref().unwrap_or(&citation.written);
            if !added.insert((name.clone(), citation.spans.clone())) {
                continue;
            }
            self.citations.push(resolved);
            if let Some(finding) = finding {
                self.cites_unread |= finding.is_unread();
                self.findings.push(finding);
            }
        }
    }

    /// Returns the lines of each citation that leads to any.
    pub fn passages(&self) -> impl Iterator<Item = &Rc<CitedPassage>> {
        self.citations
            .iter()
            .filter_map(|resolved| resolved.passage.as_ref())
    }

    pub fn cites_draft(&self) -> bool {
        self.passages().any(|passage| passage.source.is_draft)
    }

    /// Whether all that it cites is fetched web pages.
    pub fn cites_only_urls(&self) -> bool {
        self.passages()
            .all(|passage| passage.source.fetched_at.is_some())
    }

    pub fn is_on_page(&self) -> bool {
        matches!(self.role, StatementRole::Evidence | StatementRole::Summary)
    }

    /// Whether this is a row of the summary that relies on the citations of the other rows.
    pub fn is_uncited_summary(&self) -> bool {
        self.role == StatementRole::Summary && self.citations.is_empty()
    }

    pub fn is_aside_or_code(&self) -> bool {
        matches!(self.role, StatementRole::Aside | StatementRole::Code)
    }

    pub fn has_failed(&self) -> bool {
        self.findings.iter().any(ClaimFinding::is_failure)
    }
}

/// Returns every passage that `statements` cite, once each, in the order of first citation.
pub fn distinct_passages(statements: &[ResolvedStatement]) -> Vec<Rc<CitedPassage>> {
    let mut addresses = HashSet::new();
    statements
        .iter()
        .flat_map(ResolvedStatement::passages)
        .filter(|passage| addresses.insert(Rc::as_ptr(passage)))
        .cloned()
        .collect()
}
