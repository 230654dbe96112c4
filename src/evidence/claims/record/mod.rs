//! Writes each verified statement down as a [`Claim`], with its findings, its status and the source
//! lines that bear on it.
//!
//! [`record_claims`] passes the statements to a `ClaimRecorder` one at a time. Each becomes a
//! `ClaimInProgress`, which these files add to in turn:
//!
//! 1. `quotations` checks its quotations, with the searches in `word_search`.
//! 2. `values` records the outcome of each value, which `value_record` turns into a finding.
//!    `missing` chooses the finding for a value or a quotation that the lines lack.
//! 3. `meaning` looks for opposites and swapped names.
//! 4. `finish` adds the source lines to show, with the table cells that `cells` names, and the
//!    status that `status` decides.
//!
//! At the end, `locate` looks for all the missing values in the rest of the cited files, and the
//! judge, if there is one, is asked about the claims that are still open.

mod cells;
mod finish;
mod locate;
mod meaning;
mod missing;
mod quotations;
mod status;
mod value_record;
mod values;
mod word_search;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use super::CheckedClaims;
use super::resolved::{ResolvedStatement, distinct_passages};
use crate::base::text::truncate_chars;
use crate::evidence::CheckInput;
use crate::evidence::judge::{Judge, JudgeSources, OpenClaim, judge_claims};
use crate::evidence::reading::{ParsedLine, ParsedText, TextCache, TextId, TextSpan};
use crate::evidence::report::{Claim, ClaimFinding, ClaimValue, JudgeSummary, LineSpan};
use crate::evidence::sources::{CitedPassage, Source};
use crate::evidence::verify::{PreparedClaim, ValueOutcome};
use finish::Placeholder;
use locate::MissingValue;
use missing::ValueSet;
use word_search::WordSearcher;

/// A finding quotes this many characters of a value.
const MAX_QUOTED_CHARS: usize = 120;
/// A finding about a whole claim quotes this many characters of it.
const MAX_QUOTED_CLAIM_CHARS: usize = 60;

/// Returns the claims for the report. The three lists have an item for each statement.
pub fn record_claims(
    statements: Vec<ResolvedStatement>,
    prepared: &[PreparedClaim],
    outcomes: Vec<Vec<ValueOutcome>>,
    texts: &TextCache,
    input: &CheckInput,
    judge: Option<&mut (dyn Judge + '_)>,
) -> CheckedClaims {
    let mut recorder = ClaimRecorder::new(distinct_passages(&statements), input.originals, texts);
    if judge.is_some() {
        recorder.open_claims = Some(Vec::new());
    }

    let mut pending = Vec::new();
    for ((statement, prepared), outcomes) in statements.into_iter().zip(prepared).zip(outcomes) {
        pending.push((ClaimInProgress::new(statement, prepared), outcomes));
    }
    pending.sort_by_key(|(claim, _)| RecordOrder::of(&claim.statement));

    for (claim, outcomes) in pending {
        recorder.record(claim, outcomes);
    }
    locate::locate_missing_values(&recorder.missing_values, &mut recorder.claims);
    let judge = judge.map(|judge| recorder.ask_judge(judge, input));
    CheckedClaims {
        claims: recorder.into_claims(),
        judge,
    }
}

/// The order in which statements are recorded. The summary comes after the rows that it may repeat.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum RecordOrder {
    CitedRow,
    UncitedEvidence,
    UncitedSummary,
    Deliverable,
}

impl RecordOrder {
    fn of(statement: &ResolvedStatement) -> Self {
        if !statement.is_on_page() {
            Self::Deliverable
        } else if statement.is_uncited_summary() {
            Self::UncitedSummary
        } else if statement.citations.is_empty() {
            Self::UncitedEvidence
        } else {
            Self::CitedRow
        }
    }
}

/// A claim while it is being recorded.
struct ClaimInProgress<'a> {
    statement: ResolvedStatement,
    prepared: &'a PreparedClaim,
    /// The passages that the claim rests on. For an uncited summary row, all the cited ones.
    passages: Vec<Rc<CitedPassage>>,
    values: Vec<ClaimValue>,
    /// The places in the sources that bear on the claim.
    source_spans: Vec<TextSpan>,
    /// The places in `passages` that hold the claim's quotations.
    quotation_matches: Vec<PassageRange>,
}

/// Bytes of one passage out of a list.
struct PassageRange {
    passage_index: usize,
    range: Range<usize>,
}

impl<'a> ClaimInProgress<'a> {
    fn new(statement: ResolvedStatement, prepared: &'a PreparedClaim) -> Self {
        Self {
            passages: statement.passages().cloned().collect(),
            statement,
            prepared,
            values: Vec::new(),
            source_spans: Vec::new(),
            quotation_matches: Vec::new(),
        }
    }

    fn add_finding(&mut self, finding: ClaimFinding) {
        self.statement.findings.push(finding);
    }

    /// Has `line` shown beside the claim, with no part of it marked.
    fn show_line(&mut self, line: &ParsedLine) {
        self.source_spans.push(TextSpan {
            text_id: line.text_id,
            line: line.number,
            range: 0..0,
        });
    }

    /// Adds the finding for a row of the evidence that cites nothing.
    fn report_no_citation(&mut self) {
        if self.statement.admits_unverified {
            let value = truncate_chars(&self.prepared.line.text, MAX_QUOTED_CLAIM_CHARS);
            self.add_finding(ClaimFinding::Unverified { value });
        } else {
            self.add_finding(ClaimFinding::NoCitation);
        }
    }
}

struct ClaimRecorder<'a> {
    texts: &'a TextCache,
    /// The texts that are evidence, as against the work itself and the request.
    evidence_sources: HashSet<*const Source>,
    /// Every passage that the work cites.
    cited_passages: Vec<Rc<CitedPassage>>,
    /// The files of those passages, in which a missing value of the summary is looked for.
    cited_files: Rc<[Rc<ParsedText>]>,
    searcher: WordSearcher,
    /// A cache of the passages that Sophie found itself.
    found_passages: HashMap<(TextId, Vec<LineSpan>), Option<Rc<CitedPassage>>>,

    /// The claims that are finished.
    claims: Vec<Claim>,
    missing_values: Vec<MissingValue>,
    /// The values of the claims that rest on a URL or admit that they have no source. The summary
    /// may repeat them.
    unchecked_values: ValueSet,
    /// The values of the claims that have failed. The summary does not fail for them again.
    failed_values: ValueSet,
    placeholders: Vec<Placeholder>,
    /// The indices in `claims` of the placeholders whose citation a summary row has taken over.
    replaced_placeholders: HashSet<usize>,
    /// The claims to put to the judge, or `None` if there is no judge.
    open_claims: Option<Vec<OpenClaim<'a>>>,
    /// The indices in `claims` of those that are reported only if the judge doubts them.
    minor_claims: HashSet<usize>,
}

impl<'a> ClaimRecorder<'a> {
    fn new(
        cited_passages: Vec<Rc<CitedPassage>>,
        originals: &[Rc<Source>],
        texts: &'a TextCache,
    ) -> Self {
        let cited_sources = cited_passages.iter().map(|passage| &passage.source);
        Self {
            texts,
            evidence_sources: originals
                .iter()
                .chain(cited_sources)
                .map(Rc::as_ptr)
                .collect(),
            cited_files: locate::files_to_search(&cited_passages, texts),
            cited_passages,
            searcher: WordSearcher::default(),
            found_passages: HashMap::new(),
            claims: Vec::new(),
            missing_values: Vec::new(),
            unchecked_values: ValueSet::default(),
            failed_values: ValueSet::default(),
            placeholders: Vec::new(),
            replaced_placeholders: HashSet::new(),
            open_claims: None,
            minor_claims: HashSet::new(),
        }
    }

    fn record(&mut self, mut claim: ClaimInProgress<'a>, outcomes: Vec<ValueOutcome>) {
        let is_uncited_summary = claim.statement.is_uncited_summary();
        if is_uncited_summary {
            claim.passages.clone_from(&self.cited_passages);
        }

        let has_lines =
            !claim.passages.is_empty() || is_uncited_summary || !claim.statement.is_on_page();
        if has_lines {
            let failed_quotations = self.check_quotations(&mut claim);
            self.record_values(&mut claim, outcomes, &failed_quotations);
            meaning::check_meaning(&mut claim, self.texts);
        } else if claim.statement.citations.is_empty() {
            claim.report_no_citation();
        }

        if claim.statement.cites_unread || (!has_lines && claim.statement.admits_unverified) {
            self.unchecked_values.add_values_of(&claim.prepared.line);
        } else if claim.statement.has_failed() {
            self.failed_values.add_values_of(&claim.prepared.line);
        }
        self.finish_claim(claim);
    }

    fn ask_judge(&mut self, judge: &mut dyn Judge, input: &CheckInput) -> JudgeSummary {
        let cited_sources = self.cited_passages.iter().map(|passage| &passage.source);
        let files = input.originals.iter().chain(cited_sources);
        let sources = JudgeSources {
            files: files.filter(|file| !file.is_draft).cloned().collect(),
            request: input.request,
            texts: self.texts,
        };
        let open_claims = self.open_claims.take().unwrap_or_default();
        judge_claims(judge, &open_claims, &mut self.claims, sources)
    }

    fn into_claims(self) -> Vec<Claim> {
        let mut claims = Vec::new();
        for (index, claim) in self.claims.into_iter().enumerate() {
            let is_redundant =
                self.replaced_placeholders.contains(&index) && claim.findings.is_empty();
            let is_minor = self.minor_claims.contains(&index) && claim.judge_doubt().is_none();
            if !is_redundant && !is_minor {
                claims.push(claim);
            }
        }
        claims
    }
}
