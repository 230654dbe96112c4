//! Decides which rows of a page are claims, and what each one cites.

use std::collections::HashMap;

use super::Mode;
use super::cite::{Cite, Exists, Target};
use super::footnotes::Footnotes;
use super::lexicon::CITING;
use super::statement::{self, Statement};
use crate::model::handoff::{Field, Form, Handoff, Row, Setting};
use crate::model::words::fold;

/// With this many of the ten labels, a text is a handoff page even when no format is asked of it.
const FIELDS_OF_A_PAGE: usize = 5;
/// A claim takes this many citations from the row above it.
const MOST_INHERITED: usize = 8;

/// A claim that has not been checked yet.
#[derive(Debug)]
pub struct Draft {
    pub line: usize,
    pub text: String,
    pub cites: Vec<Cite>,
    pub place: Place,
    /// Whether its row in the summary admits that it has no source.
    pub unverified: bool,
    pub is_heading: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// With no citation, any cited line of the page may hold its values.
    Summary,
    /// Needs a citation.
    Evidence,
    /// A claim only if it has a citation.
    Elsewhere,
}

pub fn collect(handoff: &Handoff, mode: Mode, exists: &mut Exists) -> Vec<Draft> {
    let is_page = mode == Mode::Full || handoff.form == Form::Packet || handoff.labelled.len() >= FIELDS_OF_A_PAGE;
    let footnotes = footnotes(handoff, exists);
    let mut drafts: Vec<Draft> = Vec::new();
    // The first draft of the block quotation that the present row is in or follows.
    let mut quotation: Option<usize> = None;
    // The rows that the present one is nested in, each with its depth and its last draft.
    let mut parents: Vec<(usize, usize)> = Vec::new();
    let mut previous: Option<&Row> = None;
    for row in &handoff.rows {
        let Some(place) = place(row, mode, is_page) else { continue };
        let strict = place == Place::Evidence || mode == Mode::EvidenceOnly && row.text.contains('←');
        if footnotes.defines(row.line) && footnotes.is_referenced(row.line) {
            continue;
        }
        let mut statements = statement::split(&row.text, strict, exists);
        let is_cited = statements.iter().any(|statement| !statement.cites.is_empty());
        if footnotes.defines(row.line) && footnotes.are_used() && is_cited {
            // No marker refers to this note. Its title is no claim, but its citations must lead somewhere.
            let cites = statements.into_iter().flat_map(|statement| statement.cites).collect();
            drafts.push(Draft {
                line: row.line,
                text: String::new(),
                cites,
                place,
                unverified: false,
                is_heading: false,
            });
            continue;
        }
        for statement in &mut statements {
            footnotes.attach(statement);
        }
        let only_cites = statements.iter().all(|statement| statement.text.is_empty());
        let quoted_from = quotation.take();
        if row.setting == Setting::Quoted && !only_cites {
            quotation = quoted_from.or(Some(drafts.len()));
        }
        if let Some(first) = quoted_from.filter(|first| only_cites && *first < drafts.len()) {
            // The source under a block quotation is that of all its sentences. The last one gets it below.
            let cites: Vec<Cite> =
                statements.iter().flat_map(|statement| &statement.cites).take(MOST_INHERITED).cloned().collect();
            let last = drafts.len() - 1;
            for draft in drafts[first..last].iter_mut().filter(|draft| draft.cites.is_empty()) {
                draft.cites.clone_from(&cites);
            }
        }
        let follows = previous.replace(row).is_some_and(|above| above.field == row.field || row.depth == 0 && !is_page);
        parents.retain(|(depth, _)| follows && *depth < row.depth);
        let is_attribution = only_cites && quoted_from.is_some();
        let parent = if is_attribution { None } else { parents.last().map(|(_, index)| *index) };
        let unverified = place != Place::Elsewhere && admits(&row.text);
        for Statement { text, mut cites, pointed } in statements {
            // A citation on a line of its own belongs to the claim above it.
            let above = drafts
                .len()
                .checked_sub(1)
                .filter(|_| follows && (pointed || is_attribution || place == Place::Elsewhere));
            if let Some(owner) = parent.or(above).filter(|_| text.is_empty() && !cites.is_empty())
                && !drafts[owner].text.ends_with(':')
            {
                drafts[owner].cites.append(&mut cites);
                continue;
            }
            // A block quotation under a citation is offered as its text.
            let excerpt = is_page && row.field == Some(Field::Evidence) && row.setting == Setting::Quoted;
            if let Some(parent) = parent.filter(|_| cites.is_empty() && (place == Place::Evidence || excerpt)) {
                cites.extend(drafts[parent].cites.iter().take(MOST_INHERITED).cloned());
            }
            let unverified = unverified && (place == Place::Summary || cites.is_empty());
            drafts.push(Draft {
                line: row.line,
                text,
                cites,
                place,
                unverified,
                is_heading: row.setting == Setting::Heading,
            });
        }
        // A row that only introduces the rows below it needs no citation of its own.
        if let Some(parent) = parent.filter(|parent| drafts[*parent].place == Place::Evidence) {
            drafts[parent].place = Place::Summary;
        }
        parents.extend(drafts.len().checked_sub(1).map(|last| (row.depth, last)));
    }
    let mut drafts = resolve_labels(drafts);
    if mode != Mode::Bare {
        separate_unresolved(&mut drafts);
    }
    let is_claim = |draft: &Draft| match draft.place {
        _ if !draft.cites.is_empty() => true,
        Place::Elsewhere => false,
        _ => mode != Mode::Bare && !draft.text.is_empty(),
    };
    drafts.retain(is_claim);
    drafts
}

/// None for a row that claims nothing even if it names a line, such as "next action: fix a.rs:10".
fn place(row: &Row, mode: Mode, is_page: bool) -> Option<Place> {
    let prose = row.setting == Setting::Prose;
    match row.field.filter(|_| is_page) {
        Some(Field::Summary | Field::Evidence) if mode == Mode::Bare && row.setting == Setting::Code => None,
        Some(Field::Summary) => Some(Place::Summary),
        Some(Field::Evidence) if prose && mode != Mode::Bare => Some(Place::Evidence),
        Some(Field::Evidence) => Some(Place::Elsewhere),
        Some(_) => None,
        None => (row.setting != Setting::Code).then_some(Place::Elsewhere),
    }
}

pub fn admits(text: &str) -> bool {
    let text = text.to_lowercase();
    CITING.unverified.iter().any(|mark| text.contains(mark))
}

fn label(text: &str) -> Option<String> {
    let (label, _) = text.split_once(['|', ':', '—', '：'])?;
    Some(fold(label)).filter(|label| !label.is_empty())
}

fn footnotes(handoff: &Handoff, exists: &mut Exists) -> Footnotes {
    if handoff.form != Form::Packet {
        return Footnotes::read(&handoff.text, exists);
    }
    // A packet's notes are YAML strings, so they are read from its rows, each put on its own line.
    let mut lines = vec![String::new(); handoff.text.lines().count()];
    for row in &handoff.rows {
        if let Some(line) = lines.get_mut(row.line.saturating_sub(1)) {
            line.extend([&row.text.replace('\n', " "), " "]);
        }
    }
    Footnotes::read(&lines.join("\n"), exists)
}

/// A marker that leads nowhere must not stand in for a citation that is required: in the summary, in the evidence,
/// or on a page that cites nothing else. There the claim is checked as uncited, and the marker is reported beside it.
fn separate_unresolved(drafts: &mut Vec<Draft>) {
    let page_cites_a_source = drafts.iter().any(Draft::cites_a_source);
    let mut markers = Vec::new();
    for draft in drafts.iter_mut().filter(|draft| !draft.cites.is_empty() && !draft.cites_a_source()) {
        if !page_cites_a_source {
            draft.place = Place::Evidence;
        }
        if draft.place != Place::Elsewhere {
            let cites = std::mem::take(&mut draft.cites);
            markers.push(Draft {
                line: draft.line,
                text: String::new(),
                cites,
                place: Place::Elsewhere,
                unverified: false,
                is_heading: false,
            });
        }
    }
    drafts.append(&mut markers);
}

/// A claim that is only a label stands for the summary row with that label, and gives it its citations.
fn resolve_labels(mut drafts: Vec<Draft>) -> Vec<Draft> {
    let mut rows: HashMap<String, usize> = HashMap::new();
    for (index, draft) in drafts.iter().enumerate().filter(|(_, draft)| draft.place == Place::Summary) {
        if let Some(label) = label(&draft.text) {
            rows.entry(label).or_insert(index);
        }
    }
    for index in 0..if rows.is_empty() { 0 } else { drafts.len() } {
        let draft = &drafts[index];
        let Some(&row) = rows.get(&fold(&draft.text)).filter(|row| **row != index && !draft.cites.is_empty()) else {
            continue;
        };
        let mut cites = std::mem::take(&mut drafts[index].cites);
        drafts[index].place = Place::Elsewhere;
        // The sentences of one row were split, and the label stands for them all.
        let line = drafts[row].line;
        let first_use = drafts[row].cites.is_empty();
        let rest =
            drafts[row + 1..].iter_mut().take_while(|next| first_use && next.line == line && next.cites.is_empty());
        let more: String = rest.map(|next| format!(" {}", std::mem::take(&mut next.text))).collect();
        drafts[row].text.push_str(&more);
        drafts[row].cites.append(&mut cites);
    }
    drafts
}

impl Draft {
    /// Whether it cites a file or a URL, as against nothing or only markers that lead nowhere.
    fn cites_a_source(&self) -> bool {
        self.cites.iter().any(|cite| cite.target != Target::Unresolved)
    }
}
