//! The evidence gate, which checks the claims of a page and its deliverables against their sources.
//!
//! [`check`] takes a [`CheckInput`] and returns a [`GateReport`]. The gate does no I/O of its own:
//! the caller's [`SourceProvider`] opens the files and the snapshots of URLs, and the caller's
//! [`Judge`] calls a model. Without one, the same files always give the same report.
//! `docs/evidence.md` describes the behaviour.
//!
//! A check has these stages, of which `claims/` drives the third to the seventh:
//!
//! 1. **Pick the claims.** `claims/` decides which rows of the page are claims, and `citations/`
//!    separates each claim from its citations. The deliverables are split in the same way later.
//! 2. **Check the format.** `page_format.rs` looks for missing and empty fields.
//! 3. **Follow the citations.** `citations/` opens each cited file and takes the cited lines.
//! 4. **Read.** `reading/` turns claims and source lines into facts. A fact is a value, which
//!    `values/` parses, with the words that say what it is the value of.
//! 5. **Choose the lines** that each claim is checked against. These are the lines that it cites,
//!    or else the lines that `sources/` finds for it.
//! 6. **Verify each value.** `verify/` decides whether a source states the value, and in the right
//!    place. `arithmetic/` recomputes a value that no source states.
//! 7. **Record each claim.** `claims/record/` checks quotations, asks `verify/` about opposites and
//!    writes down the findings with the source lines beside them.
//! 8. **Judge.** `judge/` puts the claims that are still open to the judge, if there is one.
//!    `test_claims.rs` holds a claim that a project's tests pass against Sophie's own check, and
//!    `change_claims.rs` what is said of the change against the diff.
//! 9. **Conclude.** `conclusion.rs` derives the result and the next action. `report/` has the types
//!    of the report and its messages.
//!
//! `lexicon/` has the word lists that these stages use.

mod arithmetic;
mod change_claims;
mod citations;
mod claims;
mod conclusion;
#[cfg(any(test, feature = "fuzz"))]
pub mod fuzz;
mod judge;
mod lexicon;
mod page_format;
mod reading;
mod report;
mod sources;
mod test_claims;
#[cfg(test)]
pub mod tests;
mod values;
mod verify;

use std::collections::HashSet;
use std::rc::Rc;

use crate::base::text::to_nfc;
use crate::base::vocabulary::GateResult;
use crate::document::handoff::{Handoff, HandoffField};
use citations::CitationResolver;
use claims::CheckedClaims;
use conclusion::build_report;

pub use change_claims::ProjectChange;
pub use claims::is_prose_file;
#[cfg(feature = "local-judge")]
pub use judge::QuestionKind;
pub use judge::{AnswerKind, Judge, JudgeAnswer, JudgeCase, JudgeReply, Question};
pub use report::*;
pub use sources::{CitationContext, Source, SourceOpenError, SourceProvider, UrlOpenError};
pub use test_claims::{TestEvidence, claims_that_tests_pass};

/// A larger page is not read.
pub const MAX_PAGE_BYTES: usize = 4 << 20;

/// The work to check, and what it may rest on besides the files that it cites.
pub struct CheckInput<'a> {
    /// The worker's page. It is empty when a document is checked alone.
    pub page: &'a str,
    pub page_name: Option<String>,
    pub mode: GateMode,
    /// Whether the page answers a step of a task. Sophie gave such a worker the task's five
    /// fields, so the page need not repeat them.
    pub is_step: bool,
    pub deliverables: Vec<Deliverable<'a>>,
    /// The sources that no agent wrote.
    pub originals: &'a [Rc<Source>],
    /// What the operator asked. Its values count as given.
    pub request: &'a str,
    /// What is known of the tests, if the work is on a code project.
    pub tests: Option<TestEvidence>,
    /// What such work has changed, if all of that is known.
    pub change: Option<ProjectChange>,
}

/// A document of which every sentence and table row is checked, cited or not.
pub struct Deliverable<'a> {
    pub name: String,
    pub text: &'a str,
    /// Whether the file goes on after `text`.
    pub is_truncated: bool,
}

impl<'a> CheckInput<'a> {
    /// Returns the input for a page that has no deliverables, originals or request.
    pub fn from_page(page: &'a str, mode: GateMode) -> Self {
        Self {
            page,
            page_name: None,
            mode,
            is_step: false,
            deliverables: Vec::new(),
            originals: &[],
            request: "",
            tests: None,
            change: None,
        }
    }
}

/// Runs the gate on `input`. `sources` opens the files that it cites.
pub fn check(
    input: &CheckInput,
    sources: &mut impl SourceProvider,
    judge: Option<&mut (dyn Judge + '_)>,
) -> GateReport {
    if input.page.len() > MAX_PAGE_BYTES {
        let too_large = FormatFinding::PageTooLarge {
            most_bytes: MAX_PAGE_BYTES,
        };
        let no_claims = CheckedClaims::default();
        return build_report(&Handoff::default(), input.mode, vec![too_large], no_claims);
    }
    let handoff = Handoff::parse(&to_nfc(input.page));
    let mut resolver =
        CitationResolver::new(sources, page_format::input_paths(&handoff), input.originals);

    // A worker that could not do the work need not write a handoff page.
    let is_blocked = input.is_step && page_format::is_blocked(input.page);
    let mode = if is_blocked {
        GateMode::Bare
    } else {
        input.mode
    };

    let page_claims =
        claims::collect_page_claims(&handoff, mode, &mut |path| resolver.path_exists(path));
    let format_findings = page_format::check_format(&handoff, mode, input.is_step, &page_claims);
    let mut claims = claims::check_claims(page_claims, input, &mut resolver, judge);
    let page_name = input.page_name.as_ref();
    if let Some(change) = &input.change {
        change_claims::check_change_claims(&mut claims.claims, input.page, page_name, change);
    }
    if let Some(tests) = &input.tests {
        test_claims::check_test_claims(&mut claims.claims, input.page, page_name, tests);
    }

    let mut report = build_report(&handoff, input.mode, format_findings, claims);
    if is_blocked && input.mode == GateMode::Full {
        report.result = GateResult::Exit;
        report.next_action = NextAction::Decide {
            reason: report.open_questions.first().cloned(),
        };
    }
    report
}

impl GateReport {
    /// Returns the claims that the page or deliverable named `file` makes.
    pub fn claims_in<'a>(&'a self, file: &'a str) -> impl Iterator<Item = &'a Claim> {
        self.claims
            .iter()
            .filter(move |claim| claim.file.as_deref() == Some(file))
    }

    /// Counts the claims that the judge finds contradicted. One that is repeated counts once.
    pub fn contradiction_count(&self) -> usize {
        let mut texts = HashSet::new();
        for claim in &self.claims {
            if let Some(ClaimFinding::Contradicted(_)) = claim.judge_doubt() {
                texts.insert(claim.text.trim_end_matches('.'));
            }
        }
        texts.len()
    }

    /// Whether some claims are unconfirmed, and no judge has answered for them all.
    pub fn leaves_meaning_unchecked(&self) -> bool {
        match &self.judge {
            Some(judge) => judge.unanswered > 0,
            None => self.claims.iter().any(|claim| {
                !claim.is_citation_only() && claim.meaning() == MeaningCheck::NotChecked
            }),
        }
    }

    /// Takes the done-when and forbidden rows from `request` where it has them, because the
    /// worker's copy of them may be more lenient.
    pub fn override_terms_from_request(&mut self, request: &str) {
        let request = Handoff::parse(&to_nfc(request));
        if request.is_filled(HandoffField::DoneWhen) {
            self.done_when = page_format::field_rows(&request, HandoffField::DoneWhen);
        }
        if request.is_filled(HandoffField::Forbidden) {
            self.forbidden = page_format::field_rows(&request, HandoffField::Forbidden);
        }
    }
}
