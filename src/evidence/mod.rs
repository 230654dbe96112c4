//! The evidence gate: do the sources bear out what a page claims, and what its deliverables say?
//!
//! It is deterministic and pure, and works in this order:
//!
//! 1. `draft` picks the claims from the page and `document` those of a deliverable. `format` checks the page's fields.
//! 2. `shelf` follows the citations, and `finder` finds the lines of a claim that has none.
//! 3. `reading` turns claims and lines into facts: values, read by `value`, with the words that they belong to.
//! 4. `verify` decides on each value, by `matching`, `binding` and `arithmetic`. `polarity` looks for opposites.
//! 5. `claims`, which drives steps 2 to 4, writes the result down as a `report`.

mod arithmetic;
mod citations;
mod claims;
#[cfg(any(test, feature = "fuzz"))]
pub mod fuzz;
mod lexicon;
mod page_format;
mod reading;
mod report;
mod sources;
#[cfg(test)]
pub mod tests;
mod values;
mod verify;

use std::rc::Rc;

use crate::base::assets::FORMAT_VERSION;
use crate::base::text::to_nfc;
use crate::base::vocabulary::GateResult;
use crate::document::handoff::{Handoff, HandoffField};
use citations::resolver;
use claims::page;

pub use claims::deliverable::is_prose_file;
pub use report::marks::{MarkedRange, UnsourcedValue, find_marked_ranges, unsourced_values};
pub use report::*;
pub use sources::current_lines::CitationContext;
pub use sources::{Source, SourceOpenError, SourceProvider};

/// A larger page is not read.
pub const MAX_PAGE_BYTES: usize = 4 << 20;

/// What is checked, and what it may rest on besides the files that it cites.
pub struct CheckInput<'a> {
    /// The worker's page. Empty for a document that stands alone.
    pub page: &'a str,
    pub page_name: Option<String>,
    pub mode: GateMode,
    /// Whether Sophie gave the worker the task's own five fields, so that the page need not repeat them.
    pub is_step: bool,
    pub deliverables: Vec<Deliverable<'a>>,
    /// The sources that no agent wrote.
    pub originals: &'a [Rc<Source>],
    /// What the operator asked. Its values count as given.
    pub request: &'a str,
}

pub struct Deliverable<'a> {
    pub name: String,
    pub text: &'a str,
    /// Whether the file goes on after `text`.
    pub is_truncated: bool,
}

impl<'a> CheckInput<'a> {
    /// A page with nothing beside it.
    pub fn from_page(page: &'a str, mode: GateMode) -> Self {
        Self {
            page,
            page_name: None,
            mode,
            is_step: false,
            deliverables: Vec::new(),
            originals: &[],
            request: "",
        }
    }
}

pub fn check(work: &CheckInput, sources: &mut impl SourceProvider) -> GateReport {
    if work.page.len() > MAX_PAGE_BYTES {
        let too_large = FormatFinding::PageTooLarge {
            most_bytes: MAX_PAGE_BYTES,
        };
        return conclude(&Handoff::default(), work.mode, vec![too_large], Vec::new());
    }
    let handoff = Handoff::parse(&to_nfc(work.page));
    let mut shelf = resolver::CitationResolver::new(sources, page_format::input_paths(&handoff));
    // A worker that could not do the work owes no page.
    let is_blocked = work.is_step && page_format::is_blocked(work.page);
    let mode = if is_blocked {
        GateMode::Bare
    } else {
        work.mode
    };
    let drafts = page::collect_page_claims(&handoff, mode, &mut |path| shelf.path_exists(path));
    let cited = || drafts.iter().filter(|draft| !draft.citations.is_empty());
    let mut format = Vec::new();
    if mode == GateMode::Full {
        format = page_format::check_format(
            &handoff,
            work.is_step,
            cited().any(|draft| draft.section == page::PageSection::Summary),
        );
    }
    if mode != GateMode::Bare && format.is_empty() && cited().next().is_none() {
        format.push(FormatFinding::NothingCited);
    }
    let report = conclude(
        &handoff,
        work.mode,
        format,
        claims::check_claims(drafts, work, &mut shelf),
    );
    if is_blocked && work.mode == GateMode::Full {
        let reason = report.open_questions.first().cloned();
        return GateReport {
            result: GateResult::Exit,
            next_action: NextAction::Decide { reason },
            ..report
        };
    }
    report
}

impl GateReport {
    /// The claims that stand in one file.
    pub fn claims_in<'a>(&'a self, file: &'a str) -> impl Iterator<Item = &'a Claim> {
        self.claims
            .iter()
            .filter(move |claim| claim.file.as_deref() == Some(file))
    }

    /// Takes the done-when and forbidden lines from `request` where it has them: a worker's copy may be softer.
    pub fn override_terms_from_request(&mut self, request: &str) {
        let asked = Handoff::parse(&to_nfc(request));
        for (field, rows) in [
            (HandoffField::DoneWhen, &mut self.done_when),
            (HandoffField::Forbidden, &mut self.forbidden),
        ] {
            if asked.is_filled(field) {
                *rows = page_format::field_rows(&asked, field);
            }
        }
    }
}

/// `claims` come with the cited ones first, because their fixes are the narrowest.
fn conclude(
    handoff: &Handoff,
    mode: GateMode,
    format: Vec<FormatFinding>,
    mut claims: Vec<Claim>,
) -> GateReport {
    let verdict = page_format::worker_verdict(handoff);
    let open_questions = page_format::field_rows(handoff, HandoffField::OpenQuestions);
    let of = |severity: FindingSeverity| {
        let all = claims
            .iter()
            .flat_map(|claim| claim.findings.iter().map(move |finding| (claim, finding)));
        all.filter(move |(_, finding)| finding.severity() == severity)
            .map(|(claim, finding)| (claim, finding.clone()))
    };
    let question = || open_questions.first().cloned();
    let (result, next_action) = match (
        verdict,
        format.first().cloned(),
        of(FindingSeverity::Failure).next(),
    ) {
        (Some(GateResult::AskBack), ..) => (
            GateResult::AskBack,
            NextAction::Answer {
                question: question(),
            },
        ),
        (Some(GateResult::Exit), ..) => {
            (GateResult::Exit, NextAction::Decide { reason: question() })
        }
        (_, Some(finding), _) => (GateResult::Rework, NextAction::MendFormat { finding }),
        (_, _, Some((claim, finding))) => (
            GateResult::Rework,
            NextAction::MendClaim {
                line: claim.line,
                finding,
            },
        ),
        _ => (GateResult::Pass, NextAction::Review),
    };
    let own = (verdict == Some(GateResult::Rework)).then_some(OpenRisk::OwnRework);
    let open = of(FindingSeverity::Risk).map(|(claim, finding)| OpenRisk::Claim {
        file: claim.file.clone(),
        line: claim.line,
        finding,
    });
    let risks = own.into_iter().chain(open).collect();
    // The page's claims go back into the order of its lines. Those of each deliverable are in theirs.
    for of_one_file in claims.chunk_by_mut(|a, b| a.file == b.file) {
        of_one_file.sort_by_key(|claim| claim.line);
    }
    let (done_when, forbidden) = (
        page_format::field_rows(handoff, HandoffField::DoneWhen),
        page_format::field_rows(handoff, HandoffField::Forbidden),
    );
    GateReport {
        sophie_format: FORMAT_VERSION,
        mode,
        result,
        next_action,
        format,
        risks,
        done_when,
        forbidden,
        verdict,
        open_questions,
        claims,
    }
}
