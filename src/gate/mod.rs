//! The evidence gate: is what a page claims on the lines that it cites?
//!
//! It is deterministic and pure. `draft` picks the claims from the page, `format` is stage 1,
//! `shelf` follows the citations (stage 2), and `compare` holds the values against the lines (stage 3).

pub mod archive;
mod cite;
mod compare;
mod csv;
mod cursor;
mod deliverable;
mod draft;
mod elsewhere;
mod footnotes;
mod format;
#[cfg(any(test, feature = "fuzz"))]
pub mod fuzz;
pub mod job;
mod judge;
mod lexicon;
mod locator;
mod marker;
mod passage;
mod report;
mod revisit;
pub mod risk;
mod sentences;
mod shelf;
mod sieve;
mod source;
mod source_list;
mod statement;
#[cfg(test)]
mod tests;
mod value;
mod vendor;
mod wanted;
mod wording;

pub use deliverable::{Unsourced, unsourced};
pub use report::*;
pub use revisit::Context;
pub use source::{Source, Sources, Unopened};

use crate::model::FORMAT;
use crate::model::handoff::{Field, Handoff};
use crate::model::text::nfc;
use crate::model::words::GateResult;

/// A larger page is not read.
pub const LARGEST_PAGE: usize = 4 << 20;

pub fn check(page: &str, mode: Mode, sources: &mut impl Sources) -> Report {
    if page.len() > LARGEST_PAGE {
        return conclude(
            &Handoff::default(),
            mode,
            vec![FormatFinding::PageTooLarge { most_bytes: LARGEST_PAGE }],
            Vec::new(),
        );
    }
    let handoff = Handoff::read(&nfc(page));
    let mut shelf = shelf::Shelf::new(sources, format::inputs(&handoff));
    if mode == Mode::Step && format::is_blocked(page) {
        let drafts = draft::collect(&handoff, Mode::Bare, &mut |path| shelf.exists(path));
        let report = conclude(&handoff, mode, Vec::new(), judge::claims(drafts, &mut shelf));
        let reason = report.open_questions.first().cloned();
        return Report { result: GateResult::Exit, next_action: NextAction::Decide { reason }, ..report };
    }
    let read_as = if mode == Mode::Step { Mode::Full } else { mode };
    let drafts = draft::collect(&handoff, read_as, &mut |path| shelf.exists(path));
    let cited = || drafts.iter().filter(|draft| !draft.cites.is_empty());
    let mut format = match mode {
        Mode::Full | Mode::Step => {
            format::findings(&handoff, mode, cited().any(|draft| draft.place == draft::Place::Summary))
        }
        Mode::EvidenceOnly | Mode::Bare => Vec::new(),
    };
    if mode != Mode::Bare && format.is_empty() && cited().next().is_none() {
        format.push(FormatFinding::NothingCited);
    }
    conclude(&handoff, mode, format, judge::claims(drafts, &mut shelf))
}

impl Report {
    /// Takes the done-when and forbidden lines from `request` where it has them: a worker's copy may be softer.
    pub fn prefer_terms_of(&mut self, request: &str) {
        let asked = Handoff::read(&nfc(request));
        for (field, rows) in [(Field::DoneWhen, &mut self.done_when), (Field::Forbidden, &mut self.forbidden)] {
            if asked.is_filled(field) {
                *rows = format::rows(&asked, field);
            }
        }
    }
}

/// `claims` come with the cited ones first, because their fixes are the narrowest.
fn conclude(handoff: &Handoff, mode: Mode, format: Vec<FormatFinding>, mut claims: Vec<Claim>) -> Report {
    let verdict = format::verdict(handoff);
    let open_questions = format::rows(handoff, Field::OpenQuestions);
    let of = |severity: Severity| {
        let all = claims.iter().flat_map(|claim| claim.findings.iter().map(|finding| (claim.line, finding)));
        all.filter(move |(_, finding)| finding.severity() == severity).map(|(line, finding)| (line, finding.clone()))
    };
    let question = || open_questions.first().cloned();
    let (result, next_action) = match (verdict, format.first().cloned(), of(Severity::Miss).next()) {
        (Some(GateResult::AskBack), ..) => (GateResult::AskBack, NextAction::Answer { question: question() }),
        (Some(GateResult::Exit), ..) => (GateResult::Exit, NextAction::Decide { reason: question() }),
        (_, Some(finding), _) => (GateResult::Rework, NextAction::MendFormat { finding }),
        (_, _, Some((line, finding))) => (GateResult::Rework, NextAction::MendClaim { line, finding }),
        _ => (GateResult::Pass, NextAction::Review),
    };
    let own = (verdict == Some(GateResult::Rework)).then_some(Risk::OwnRework);
    let risks =
        own.into_iter().chain(of(Severity::Risk).map(|(line, finding)| Risk::Claim { line, finding })).collect();
    claims.sort_by_key(|claim| claim.line);
    let (done_when, forbidden) = (format::rows(handoff, Field::DoneWhen), format::rows(handoff, Field::Forbidden));
    Report {
        sophie_format: FORMAT,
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
