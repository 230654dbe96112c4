//! Decides which rows of a page are claims, and what each one cites.
//!
//! A claim need not have its citation on its own row. It may get it from a footnote, from a row
//! below it, from the row that it is nested in, or from an evidence row that names its label.

use std::collections::HashMap;
use std::mem;

use super::admits_unverified;
use crate::base::vocabulary::fold_spelling;
use crate::document::handoff::{Handoff, HandoffField, HandoffFormat, HandoffRow, HandoffRowStyle};
use crate::evidence::GateMode;
use crate::evidence::citations::{
    CitedStatement, Footnotes, ParsedCitation, PathExists, RowKind, split_statements,
};

/// With this many of the ten labels, a text is a handoff page even when no format is asked of it.
const MIN_HANDOFF_FIELDS: usize = 5;
/// A claim inherits at most this many citations from another row.
const MAX_INHERITED_CITATIONS: usize = 8;

/// A claim of a page, before it is checked.
#[derive(Debug)]
pub struct UncheckedClaim {
    pub line: usize,
    /// The text without its citations. It is empty for citations that belong to no claim.
    pub text: String,
    pub citations: Vec<ParsedCitation>,
    pub section: PageSection,
    /// Whether the claim's row admits that it has no source.
    pub admits_unverified: bool,
    pub is_heading: bool,
}

/// The part of a page that a row counts as, which decides what happens if it has no citation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageSection {
    /// Any line that the page cites may hold the row's values.
    Summary,
    /// The row fails.
    Evidence,
    /// The row is no claim.
    Other,
}

impl UncheckedClaim {
    fn from_citations(line: usize, citations: Vec<ParsedCitation>, section: PageSection) -> Self {
        Self {
            line,
            text: String::new(),
            citations,
            section,
            admits_unverified: false,
            is_heading: false,
        }
    }

    pub fn has_citations(&self) -> bool {
        !self.citations.is_empty()
    }

    /// Whether the claim cites a file or a URL, and not only markers that lead nowhere.
    fn cites_source(&self) -> bool {
        self.citations
            .iter()
            .any(|citation| !citation.is_unresolved())
    }
}

pub fn collect_page_claims(
    handoff: &Handoff,
    mode: GateMode,
    exists: &mut PathExists,
) -> Vec<UncheckedClaim> {
    let mut collector = ClaimCollector {
        mode,
        is_handoff_page: mode == GateMode::Full
            || handoff.format == HandoffFormat::Packet
            || handoff.labelled_fields.len() >= MIN_HANDOFF_FIELDS,
        footnotes: parse_footnotes(handoff, exists),
        claims: Vec::new(),
        quotation_start: None,
        parents: Vec::new(),
        previous_row: None,
    };
    for row in &handoff.rows {
        collector.add_row(row, exists);
    }

    let mut claims = collector.claims;
    move_citations_to_labelled_rows(&mut claims);
    if mode == GateMode::Bare {
        claims.retain(UncheckedClaim::has_citations);
    } else {
        separate_unresolved_markers(&mut claims);
        claims.retain(|claim| {
            claim.has_citations() || (claim.section != PageSection::Other && !claim.text.is_empty())
        });
    }
    claims
}

fn parse_footnotes(handoff: &Handoff, exists: &mut PathExists) -> Footnotes {
    if handoff.format != HandoffFormat::Packet {
        return Footnotes::parse(&handoff.text, exists);
    }
    // A packet's notes are YAML strings, so they are read from its rows, each put on its own line.
    let mut lines = vec![String::new(); handoff.text.lines().count()];
    for row in &handoff.rows {
        if let Some(line) = lines.get_mut(row.line.saturating_sub(1)) {
            line.push_str(&row.text.replace('\n', " "));
            line.push(' ');
        }
    }
    Footnotes::parse(&lines.join("\n"), exists)
}

/// Reads the rows of a page in order. A `usize` that names a claim is an index into `claims`.
struct ClaimCollector<'a> {
    mode: GateMode,
    /// Whether the text's field labels count. In any other text, no row belongs to a field.
    is_handoff_page: bool,
    footnotes: Footnotes,
    claims: Vec<UncheckedClaim>,
    /// The first claim of the block quotation that the previous row was in.
    quotation_start: Option<usize>,
    /// The rows that the next one may be nested in, the outermost first.
    parents: Vec<ParentRow>,
    previous_row: Option<&'a HandoffRow>,
}

struct ParentRow {
    depth: usize,
    last_claim: usize,
}

/// A row, and how it relates to the rows above it.
struct RowContext<'a> {
    row: &'a HandoffRow,
    section: PageSection,
    /// Whether the row continues the field or the plain text that the previous row was in.
    continues_previous: bool,
    /// Whether the row only gives the source of the block quotation above it.
    is_attribution: bool,
    /// The last claim of the row that this one is nested in.
    parent: Option<usize>,
    admits_unverified: bool,
}

impl<'a> ClaimCollector<'a> {
    fn add_row(&mut self, row: &'a HandoffRow, exists: &mut PathExists) {
        let Some(section) = self.section_of(row) else {
            return;
        };
        let is_note = self.footnotes.is_note_line(row.line);
        if is_note && self.footnotes.is_referenced(row.line) {
            return;
        }

        let mut statements = split_statements(&row.text, self.row_kind(row, section), exists);
        let has_citations = statements
            .iter()
            .any(|statement| !statement.citations.is_empty());
        if is_note && has_citations && self.footnotes.has_referenced_notes() {
            // No marker refers to this note. Its title is no claim, but its lines must exist.
            let citations = statements
                .into_iter()
                .flat_map(|statement| statement.citations)
                .collect();
            self.claims
                .push(UncheckedClaim::from_citations(row.line, citations, section));
            return;
        }
        for statement in &mut statements {
            self.footnotes.attach_citations(statement);
        }

        let context = self.enter_row(row, section, &statements);
        for statement in statements {
            self.add_statement(statement, &context);
        }
        self.leave_row(&context);
    }

    /// Returns `None` for a row that claims nothing even if it names a line, such as "next action:
    /// fix a.rs:10".
    fn section_of(&self, row: &HandoffRow) -> Option<PageSection> {
        let field = if self.is_handoff_page {
            row.field
        } else {
            None
        };
        let is_code = row.style == HandoffRowStyle::Code;
        let is_bare = self.mode == GateMode::Bare;
        match field {
            None if is_code => None,
            None => Some(PageSection::Other),
            Some(_) if is_bare && is_code => None,
            Some(HandoffField::Summary) => Some(PageSection::Summary),
            Some(HandoffField::Evidence) if row.style == HandoffRowStyle::Prose && !is_bare => {
                Some(PageSection::Evidence)
            }
            Some(HandoffField::Evidence) => Some(PageSection::Other),
            Some(_) => None,
        }
    }

    fn row_kind(&self, row: &HandoffRow, section: PageSection) -> RowKind {
        if section == PageSection::Evidence
            || (self.mode == GateMode::EvidenceOnly && row.text.contains('←'))
        {
            RowKind::Evidence
        } else {
            RowKind::Prose
        }
    }

    /// Closes the quotation and the nested lists that end before `row`, and returns its context.
    fn enter_row(
        &mut self,
        row: &'a HandoffRow,
        section: PageSection,
        statements: &[CitedStatement],
    ) -> RowContext<'a> {
        let has_text = statements
            .iter()
            .any(|statement| !statement.text.is_empty());
        let quotation_above = self.quotation_start.take();
        if has_text && row.style == HandoffRowStyle::Quoted {
            self.quotation_start = Some(quotation_above.unwrap_or(self.claims.len()));
        }
        let mut is_attribution = false;
        if !has_text && let Some(first_claim) = quotation_above {
            is_attribution = true;
            self.attribute_quotation(first_claim, statements);
        }

        let continues_previous = self.previous_row.is_some_and(|previous| {
            previous.field == row.field || (row.depth == 0 && !self.is_handoff_page)
        });
        if continues_previous {
            self.parents.retain(|parent| parent.depth < row.depth);
        } else {
            self.parents.clear();
        }
        let parent = match self.parents.last() {
            Some(parent) if !is_attribution => Some(parent.last_claim),
            _ => None,
        };
        RowContext {
            row,
            section,
            continues_previous,
            is_attribution,
            parent,
            admits_unverified: section != PageSection::Other && admits_unverified(&row.text),
        }
    }

    /// Gives the source under a block quotation to its uncited sentences. The last sentence is left
    /// out, because `add_statement` gives it the citations of the row below it anyway.
    fn attribute_quotation(&mut self, first_claim: usize, attribution: &[CitedStatement]) {
        let Some((_, sentences)) = self.claims[first_claim..].split_last_mut() else {
            return;
        };
        let citations: Vec<ParsedCitation> = attribution
            .iter()
            .flat_map(|statement| &statement.citations)
            .take(MAX_INHERITED_CITATIONS)
            .cloned()
            .collect();
        for sentence in sentences {
            if !sentence.has_citations() {
                sentence.citations.clone_from(&citations);
            }
        }
    }

    fn add_statement(&mut self, statement: CitedStatement, context: &RowContext) {
        if let Some(owner) = self.owner_of_lone_citations(&statement, context) {
            self.claims[owner].citations.extend(statement.citations);
            return;
        }

        let RowContext { row, section, .. } = *context;
        // A block quotation under a citation claims to be the cited text.
        let is_excerpt = self.is_handoff_page
            && row.field == Some(HandoffField::Evidence)
            && row.style == HandoffRowStyle::Quoted;
        let mut citations = statement.citations;
        if citations.is_empty()
            && (section == PageSection::Evidence || is_excerpt)
            && let Some(parent) = context.parent
        {
            let inherited = self.claims[parent]
                .citations
                .iter()
                .take(MAX_INHERITED_CITATIONS);
            citations.extend(inherited.cloned());
        }

        self.claims.push(UncheckedClaim {
            line: row.line,
            text: statement.text,
            section,
            admits_unverified: context.admits_unverified
                && (section == PageSection::Summary || citations.is_empty()),
            citations,
            is_heading: row.style == HandoffRowStyle::Heading,
        });
    }

    /// If `statement` is only citations, returns the claim above it that they belong to.
    fn owner_of_lone_citations(
        &self,
        statement: &CitedStatement,
        context: &RowContext,
    ) -> Option<usize> {
        if !statement.text.is_empty() || statement.citations.is_empty() {
            return None;
        }
        let belongs_to_previous = context.continues_previous
            && (statement.has_arrow
                || context.is_attribution
                || context.section == PageSection::Other);
        let owner = match context.parent {
            Some(parent) => parent,
            None if belongs_to_previous => self.claims.len().checked_sub(1)?,
            None => return None,
        };
        // A row such as "Files read:" only introduces a list.
        if self.claims[owner].text.ends_with(':') {
            None
        } else {
            Some(owner)
        }
    }

    fn leave_row(&mut self, context: &RowContext<'a>) {
        // A row that only introduces the rows below it needs no citation of its own.
        if let Some(parent) = context.parent
            && self.claims[parent].section == PageSection::Evidence
        {
            self.claims[parent].section = PageSection::Summary;
        }
        if let Some(last_claim) = self.claims.len().checked_sub(1) {
            self.parents.push(ParentRow {
                depth: context.row.depth,
                last_claim,
            });
        }
        self.previous_row = Some(context.row);
    }
}

/// A claim that is only a label stands for the summary row with that label. This moves the citation
/// of "Volume ← a.md:3" to the row "Volume: 340 tickets".
fn move_citations_to_labelled_rows(claims: &mut [UncheckedClaim]) {
    let mut rows_by_label: HashMap<String, usize> = HashMap::new();
    for (index, claim) in claims.iter().enumerate() {
        if claim.section == PageSection::Summary
            && let Some(label) = row_label(&claim.text)
        {
            rows_by_label.entry(label).or_insert(index);
        }
    }
    if rows_by_label.is_empty() {
        return;
    }

    for index in 0..claims.len() {
        if claims[index].has_citations()
            && let Some(&row) = rows_by_label.get(&fold_spelling(&claims[index].text))
            && row != index
        {
            let citations = mem::take(&mut claims[index].citations);
            claims[index].section = PageSection::Other;
            if !claims[row].has_citations() {
                rejoin_sentences(&mut claims[row..]);
            }
            claims[row].citations.extend(citations);
        }
    }
}

fn row_label(text: &str) -> Option<String> {
    let (written, _) = text.split_once(['|', ':', '—', '：'])?;
    let label = fold_spelling(written);
    if label.is_empty() { None } else { Some(label) }
}

/// Moves the uncited sentences that follow the first claim on its line back into it, because a
/// label stands for the whole row.
fn rejoin_sentences(claims: &mut [UncheckedClaim]) {
    let Some((first, following)) = claims.split_first_mut() else {
        return;
    };
    for sentence in following {
        if sentence.line != first.line || sentence.has_citations() {
            break;
        }
        first.text.push(' ');
        first.text.push_str(&mem::take(&mut sentence.text));
    }
}

/// A marker that leads nowhere must not stand in for a citation that is required: in the summary,
/// in the evidence, or on a page that cites nothing else. This moves such markers to claims of
/// their own, so that they are reported and the claim is checked as uncited.
fn separate_unresolved_markers(claims: &mut Vec<UncheckedClaim>) {
    let page_cites_source = claims.iter().any(UncheckedClaim::cites_source);
    let mut marker_claims = Vec::new();
    for claim in claims.iter_mut() {
        if !claim.has_citations() || claim.cites_source() {
            continue;
        }
        if !page_cites_source {
            claim.section = PageSection::Evidence;
        }
        if claim.section != PageSection::Other {
            let markers = mem::take(&mut claim.citations);
            marker_claims.push(UncheckedClaim::from_citations(
                claim.line,
                markers,
                PageSection::Other,
            ));
        }
    }
    claims.extend(marker_claims);
}
