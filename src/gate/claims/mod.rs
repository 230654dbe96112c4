//! Turns the statements of a page and of its deliverables into checked claims.
//!
//! Each statement becomes an [`Entry`]. `scopes` gives it the lines that it is checked against: those that it
//! cites, or those that Sophie finds. `verify` decides on every value of the work at once, and `record` writes
//! the result down with the source lines beside it.

mod findings;
mod locate;
mod quotes;
mod record;
mod scopes;

use std::collections::HashSet;
use std::rc::Rc;

use super::arithmetic::written;
use super::cite::{Cite, Target};
use super::document::{self, Sentence, Setting};
use super::draft::{Draft, Place};
use super::footnotes::Footnotes;
use super::passage::Passage;
use super::reading::{Cue, Library, Line, Position};
use super::report::{Citation, Claim, Finding};
use super::scope::Scope;
use super::shelf::Shelf;
use super::source::{Source, Sources};
use super::verify::{self, Subject};
use super::{CheckInput, Deliverable};
use crate::model::text::nfc;

/// The deliverables of one check have this many statements checked. The rest are reported as not checked.
const MOST_STATEMENTS: usize = 10_000;
/// With fewer words than this, and no value, a sentence only leads from one thing to the next.
const FEWEST_WORDS: f32 = 2.0;

/// What is asked of a statement that cites nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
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
struct Entry {
    file: Option<String>,
    role: Role,
    /// Whether it admits that it has no source.
    assumed: bool,
    cites_a_url: bool,
    citations: Vec<(Citation, Option<Rc<Passage>>)>,
    findings: Vec<Finding>,
}

impl Entry {
    fn new(file: Option<String>, role: Role, assumed: bool, cites: &[Cite], shelf: &mut Shelf<impl Sources>) -> Self {
        let cites_a_url = cites.iter().any(|cite| cite.target == Target::Url);
        let mut entry = Self { file, role, assumed, cites_a_url, citations: Vec::new(), findings: Vec::new() };
        let mut seen = HashSet::new();
        for cite in cites {
            let (citation, passage, finding) = shelf.follow(cite);
            let name = citation.path.clone().unwrap_or_else(|| citation.written.clone());
            if seen.insert((name, citation.spans.clone())) {
                entry.findings.extend(finding);
                entry.citations.push((citation, passage));
            }
        }
        entry
    }

    fn passages(&self) -> impl Iterator<Item = &Rc<Passage>> {
        self.citations.iter().filter_map(|(_, passage)| passage.as_ref())
    }

    fn cites_a_draft(&self) -> bool {
        self.passages().any(|passage| passage.source.draft)
    }

    fn is_on_page(&self) -> bool {
        matches!(self.role, Role::Evidence | Role::Summary)
    }
}

/// The claims of the page, with the cited ones first, and then those of the deliverables.
pub fn check(drafts: Vec<Draft>, work: &CheckInput, shelf: &mut Shelf<impl Sources>) -> Vec<Claim> {
    let mut library = Library::default();
    let (mut entries, mut subjects) = (Vec::new(), Vec::new());
    for draft in drafts {
        let role = if draft.place == Place::Summary { Role::Summary } else { Role::Evidence };
        entries.push(Entry::new(work.page_name.clone(), role, draft.unverified, &draft.cites, shelf));
        let (line, formulas) = written::read(&draft.text, Position { number: draft.line, ..Position::nowhere() });
        subjects.push(Subject { line, formulas, scope: Scope::default(), table: None, is_title: draft.is_heading });
    }
    let cited: Vec<String> =
        entries.iter().flat_map(Entry::passages).map(|passage| passage.source.path.clone()).collect();
    let mut room = MOST_STATEMENTS;
    // An excerpt that the page cites is a source, and no part of the work.
    for deliverable in work.deliverables.iter().filter(|file| !cited.iter().any(|path| path.ends_with(&file.name))) {
        for (entry, subject) in statements(deliverable, &mut room, &mut library, shelf) {
            entries.push(entry);
            subjects.push(subject);
        }
    }
    scopes::assign(&entries, &mut subjects, work, &mut library);
    let outcomes = verify::verify(&subjects, &library);
    record::claims(entries, &subjects, outcomes, &library, work)
}

fn statements(
    deliverable: &Deliverable,
    room: &mut usize,
    library: &mut Library,
    shelf: &mut Shelf<impl Sources>,
) -> Vec<(Entry, Subject)> {
    let text = library.add(&Rc::new(Source::new(deliverable.name.clone(), nfc(deliverable.text).into_owned(), true)));
    let footnotes = Footnotes::read(text.source.text(), &mut |path| shelf.exists(path));
    let mut sentences = document::sentences(&text, &footnotes, &mut |path| shelf.exists(path));
    let left_out = sentences.get(*room).map(|first| first.position.number);
    sentences.truncate(*room);
    *room -= sentences.len();
    let mut statements = Vec::new();
    for Sentence { text, cites, position, row, setting, assumed, is_cut } in sentences {
        let (line, formulas) = match &row {
            Some((table, cells)) => (Line::row(&text, cells, table, position), Vec::new()),
            None => written::read(&text, position),
        };
        let role = match setting {
            Setting::Code => Role::Code,
            Setting::Title => Role::Aside,
            Setting::Body if row.is_none() && is_aside(&line) => Role::Aside,
            Setting::Body => Role::Statement,
        };
        let cites = if role == Role::Code { &[][..] } else { &cites };
        let mut entry = Entry::new(Some(deliverable.name.clone()), role, assumed, cites, shelf);
        if is_cut {
            entry.findings.push(Finding::Unread { line: line.number });
        }
        let (table, is_title) = (row.map(|(table, _)| table.first_line()), setting == Setting::Title);
        statements.push((entry, Subject { line, formulas, scope: Scope::default(), table, is_title }));
    }
    let unread = left_out.or(deliverable.is_cut.then(|| text.source.line_count()));
    if let Some(number) = unread {
        let mut entry = Entry::new(Some(deliverable.name.clone()), Role::Aside, false, &[], shelf);
        entry.findings.push(Finding::Unread { line: number });
        let line = Line::prose("", Position { number, ..Position::nowhere() });
        statements.push((
            entry,
            Subject { line, formulas: Vec::new(), scope: Scope::default(), table: None, is_title: false },
        ));
    }
    statements
}

/// Whether a sentence advises, asks, greets or only leads on to the next.
fn is_aside(sentence: &Line) -> bool {
    let text = sentence.text.trim_end_matches(['*', ' ']);
    let has_value = sentence.facts.iter().any(|fact| fact.is_firm());
    let is_short = sentence.terms.sum() < FEWEST_WORDS && sentence.clauses.iter().all(|clause| clause.sides.is_empty());
    let is_advice = sentence.cues.has(Cue::Advice) && !has_value;
    is_advice || text.ends_with('?') || !has_value && (is_short || text.ends_with(':'))
}
