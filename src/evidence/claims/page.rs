//! Decides which rows of a page are claims, and what each one cites.

use std::collections::HashMap;

use super::statement::{self, CitedStatement};
use crate::base::vocabulary::fold_spelling;
use crate::document::handoff::{Handoff, HandoffField, HandoffFormat, HandoffRow, HandoffRowStyle};
use crate::evidence::GateMode;
use crate::evidence::citations::footnotes::Footnotes;
use crate::evidence::citations::{CitationTarget, ParsedCitation, PathExists};
use crate::evidence::lexicon::CITATION_WORDS;

/// With this many of the ten labels, a text is a handoff page even when no format is asked of it.
const FIELDS_OF_A_PAGE: usize = 5;
/// A claim takes this many citations from the row above it.
const MOST_INHERITED: usize = 8;

/// A claim that has not been checked yet.
#[derive(Debug)]
pub struct UncheckedClaim {
    pub line: usize,
    pub text: String,
    pub citations: Vec<ParsedCitation>,
    pub section: PageSection,
    /// Whether its row in the summary admits that it has no source.
    pub admits_unverified: bool,
    pub is_heading: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageSection {
    /// With no citation, any cited line of the page may hold its values.
    Summary,
    /// Needs a citation.
    Evidence,
    /// A claim only if it has a citation.
    Other,
}

pub fn collect_page_claims(
    handoff: &Handoff,
    mode: GateMode,
    exists: &mut PathExists,
) -> Vec<UncheckedClaim> {
    let is_page = mode == GateMode::Full
        || handoff.format == HandoffFormat::Packet
        || handoff.labelled_fields.len() >= FIELDS_OF_A_PAGE;
    let footnotes = footnotes(handoff, exists);
    let mut drafts: Vec<UncheckedClaim> = Vec::new();
    // The first draft of the block quotation that the present row is in or follows.
    let mut quotation: Option<usize> = None;
    // The rows that the present one is nested in, each with its depth and its last draft.
    let mut parents: Vec<(usize, usize)> = Vec::new();
    let mut previous: Option<&HandoffRow> = None;
    for row in &handoff.rows {
        let Some(place) = place(row, mode, is_page) else {
            continue;
        };
        let strict = place == PageSection::Evidence
            || mode == GateMode::EvidenceOnly && row.text.contains('←');
        if footnotes.is_note_line(row.line) && footnotes.is_referenced(row.line) {
            continue;
        }
        let mut statements = statement::split_statements(&row.text, strict, exists);
        let is_cited = statements
            .iter()
            .any(|statement| !statement.citations.is_empty());
        if footnotes.is_note_line(row.line) && footnotes.has_referenced_notes() && is_cited {
            // No marker refers to this note. Its title is no claim, but its citations must lead somewhere.
            let cites = statements
                .into_iter()
                .flat_map(|statement| statement.citations)
                .collect();
            drafts.push(UncheckedClaim {
                line: row.line,
                text: String::new(),
                citations: cites,
                section: place,
                admits_unverified: false,
                is_heading: false,
            });
            continue;
        }
        for statement in &mut statements {
            footnotes.attach_citations(statement);
        }
        let only_cites = statements.iter().all(|statement| statement.text.is_empty());
        let quoted_from = quotation.take();
        if row.style == HandoffRowStyle::Quoted && !only_cites {
            quotation = quoted_from.or(Some(drafts.len()));
        }
        if let Some(first) = quoted_from.filter(|first| only_cites && *first < drafts.len()) {
            // The source under a block quotation is that of all its sentences. The last one gets it below.
            let cites: Vec<ParsedCitation> = statements
                .iter()
                .flat_map(|statement| &statement.citations)
                .take(MOST_INHERITED)
                .cloned()
                .collect();
            let last = drafts.len() - 1;
            for draft in drafts[first..last]
                .iter_mut()
                .filter(|draft| draft.citations.is_empty())
            {
                draft.citations.clone_from(&cites);
            }
        }
        let follows = previous
            .replace(row)
            .is_some_and(|above| above.field == row.field || row.depth == 0 && !is_page);
        parents.retain(|(depth, _)| follows && *depth < row.depth);
        let is_attribution = only_cites && quoted_from.is_some();
        let parent = if is_attribution {
            None
        } else {
            parents.last().map(|(_, index)| *index)
        };
        let unverified = place != PageSection::Other && admits_unverified(&row.text);
        for CitedStatement {
            text,
            citations: mut cites,
            has_arrow: pointed,
        } in statements
        {
            // A citation on a line of its own belongs to the claim above it.
            let above = drafts
                .len()
                .checked_sub(1)
                .filter(|_| follows && (pointed || is_attribution || place == PageSection::Other));
            if let Some(owner) = parent
                .or(above)
                .filter(|_| text.is_empty() && !cites.is_empty())
                && !drafts[owner].text.ends_with(':')
            {
                drafts[owner].citations.append(&mut cites);
                continue;
            }
            // A block quotation under a citation is offered as its text.
            let excerpt = is_page
                && row.field == Some(HandoffField::Evidence)
                && row.style == HandoffRowStyle::Quoted;
            if let Some(parent) =
                parent.filter(|_| cites.is_empty() && (place == PageSection::Evidence || excerpt))
            {
                cites.extend(
                    drafts[parent]
                        .citations
                        .iter()
                        .take(MOST_INHERITED)
                        .cloned(),
                );
            }
            let unverified = unverified && (place == PageSection::Summary || cites.is_empty());
            drafts.push(UncheckedClaim {
                line: row.line,
                text,
                citations: cites,
                section: place,
                admits_unverified: unverified,
                is_heading: row.style == HandoffRowStyle::Heading,
            });
        }
        // A row that only introduces the rows below it needs no citation of its own.
        if let Some(parent) =
            parent.filter(|parent| drafts[*parent].section == PageSection::Evidence)
        {
            drafts[parent].section = PageSection::Summary;
        }
        parents.extend(drafts.len().checked_sub(1).map(|last| (row.depth, last)));
    }
    let mut drafts = resolve_labels(drafts);
    if mode != GateMode::Bare {
        separate_unresolved(&mut drafts);
    }
    let is_claim = |draft: &UncheckedClaim| match draft.section {
        _ if !draft.citations.is_empty() => true,
        PageSection::Other => false,
        _ => mode != GateMode::Bare && !draft.text.is_empty(),
    };
    drafts.retain(is_claim);
    drafts
}

/// None for a row that claims nothing even if it names a line, such as "next action: fix a.rs:10".
fn place(row: &HandoffRow, mode: GateMode, is_page: bool) -> Option<PageSection> {
    let prose = row.style == HandoffRowStyle::Prose;
    match row.field.filter(|_| is_page) {
        Some(HandoffField::Summary | HandoffField::Evidence)
            if mode == GateMode::Bare && row.style == HandoffRowStyle::Code =>
        {
            None
        }
        Some(HandoffField::Summary) => Some(PageSection::Summary),
        Some(HandoffField::Evidence) if prose && mode != GateMode::Bare => {
            Some(PageSection::Evidence)
        }
        Some(HandoffField::Evidence) => Some(PageSection::Other),
        Some(_) => None,
        None => (row.style != HandoffRowStyle::Code).then_some(PageSection::Other),
    }
}

pub fn admits_unverified(text: &str) -> bool {
    let text = text.to_lowercase();
    CITATION_WORDS
        .unverified
        .iter()
        .any(|mark| text.contains(mark))
}

fn label(text: &str) -> Option<String> {
    let (label, _) = text.split_once(['|', ':', '—', '：'])?;
    Some(fold_spelling(label)).filter(|label| !label.is_empty())
}

fn footnotes(handoff: &Handoff, exists: &mut PathExists) -> Footnotes {
    if handoff.format != HandoffFormat::Packet {
        return Footnotes::parse(&handoff.text, exists);
    }
    // A packet's notes are YAML strings, so they are read from its rows, each put on its own line.
    let mut lines = vec![String::new(); handoff.text.lines().count()];
    for row in &handoff.rows {
        if let Some(line) = lines.get_mut(row.line.saturating_sub(1)) {
            line.extend([&row.text.replace('\n', " "), " "]);
        }
    }
    Footnotes::parse(&lines.join("\n"), exists)
}

/// A marker that leads nowhere must not stand in for a citation that is required: in the summary, in the evidence,
/// or on a page that cites nothing else. There the claim is checked as uncited, and the marker is reported beside it.
fn separate_unresolved(drafts: &mut Vec<UncheckedClaim>) {
    let page_cites_a_source = drafts.iter().any(UncheckedClaim::cites_a_source);
    let mut markers = Vec::new();
    for draft in drafts
        .iter_mut()
        .filter(|draft| !draft.citations.is_empty() && !draft.cites_a_source())
    {
        if !page_cites_a_source {
            draft.section = PageSection::Evidence;
        }
        if draft.section != PageSection::Other {
            let cites = std::mem::take(&mut draft.citations);
            markers.push(UncheckedClaim {
                line: draft.line,
                text: String::new(),
                citations: cites,
                section: PageSection::Other,
                admits_unverified: false,
                is_heading: false,
            });
        }
    }
    drafts.append(&mut markers);
}

/// A claim that is only a label stands for the summary row with that label, and gives it its citations.
fn resolve_labels(mut drafts: Vec<UncheckedClaim>) -> Vec<UncheckedClaim> {
    let mut rows: HashMap<String, usize> = HashMap::new();
    for (index, draft) in drafts
        .iter()
        .enumerate()
        .filter(|(_, draft)| draft.section == PageSection::Summary)
    {
        if let Some(label) = label(&draft.text) {
            rows.entry(label).or_insert(index);
        }
    }
    for index in 0..if rows.is_empty() { 0 } else { drafts.len() } {
        let draft = &drafts[index];
        let Some(&row) = rows
            .get(&fold_spelling(&draft.text))
            .filter(|row| **row != index && !draft.citations.is_empty())
        else {
            continue;
        };
        let mut cites = std::mem::take(&mut drafts[index].citations);
        drafts[index].section = PageSection::Other;
        // The sentences of one row were split, and the label stands for them all.
        let line = drafts[row].line;
        let first_use = drafts[row].citations.is_empty();
        let rest = drafts[row + 1..]
            .iter_mut()
            .take_while(|next| first_use && next.line == line && next.citations.is_empty());
        let more: String = rest
            .map(|next| format!(" {}", std::mem::take(&mut next.text)))
            .collect();
        drafts[row].text.push_str(&more);
        drafts[row].citations.append(&mut cites);
    }
    drafts
}

impl UncheckedClaim {
    /// Whether it cites a file or a URL, as against nothing or only markers that lead nowhere.
    fn cites_a_source(&self) -> bool {
        self.citations
            .iter()
            .any(|cite| cite.target != CitationTarget::Unresolved)
    }
}
