//! Writes each checked statement down as a claim, with its findings and the source lines that bear on it.

mod close;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use super::findings::{self, MAX_QUOTED_CHARS, ValueRecord};
use super::locate::{self, MissingValue};
use super::quotes::QuoteSearcher;
use super::{ResolvedStatement, StatementRole};
use crate::base::text::truncate_chars;
use crate::evidence::reading::{Fact, ParsedLine, ParsedText, TextCache, TextId, TextSpan};
use crate::evidence::report::{
    Citation, Claim, ClaimFinding, ClaimValue, FindingSeverity, LineSpan, SourceLocation,
};
use crate::evidence::sources::Source;
use crate::evidence::sources::passage::CitedPassage;
use crate::evidence::sources::value_search::SoughtValue;
use crate::evidence::values::key::MatchKey;
use crate::evidence::values::{self, quote};
use crate::evidence::verify::matching::ValueMatcher;
use crate::evidence::verify::{PreparedClaim, ValueOutcome, name_binding, polarity};
use crate::evidence::{CheckInput, arithmetic};

/// A missing value is looked for in this many of the cited files.
const MOST_FILES: usize = 16;
/// A finding lists this many of the cited spans, and Sophie shows this many lines of a file that it found.
const MOST_SPANS: usize = 8;
/// A summary's count up to this may count the parts of the work itself, as in "two decisions and three actions".
const SMALL_COUNT: f64 = 12.0;

struct ClaimRecorder<'a> {
    library: &'a TextCache,
    /// The texts that are evidence, as against the work itself and the request.
    sources: HashSet<*const Source>,
    claims: Vec<Claim>,
    missing_values: Vec<MissingValue>,
    searcher: QuoteSearcher,
    /// Every passage that the page cites.
    cited_passages: Vec<Rc<CitedPassage>>,
    cited_files: Rc<[Rc<ParsedText>]>,
    found_passages: HashMap<(TextId, Vec<LineSpan>), Option<Rc<CitedPassage>>>,
    /// The values of the claims that rest on a URL or admit to no source, which the summary may repeat.
    unchecked_keys: HashSet<MatchKey>,
    /// The values of the claims that already failed, which the summary need not fail for again.
    failed_keys: HashSet<MatchKey>,
    /// The citations that came with no claim, each with the index of the claim that stands in for one.
    claimless_citations: Vec<(usize, Citation, Rc<CitedPassage>)>,
    /// The stand-ins that a row of the summary has taken the place of.
    replaced_placeholders: HashSet<usize>,
}

/// A claim while it is written down.
struct ClaimInProgress<'a> {
    entry: ResolvedStatement,
    subject: &'a PreparedClaim,
    /// The passages that may hold its quotations.
    passages: Vec<Rc<CitedPassage>>,
    values: Vec<ClaimValue>,
    spots: Vec<TextSpan>,
    /// The bytes of each of `passages` that hold a quotation.
    quotation_ranges: Vec<(usize, Range<usize>)>,
}

pub fn record_claims(
    entries: Vec<ResolvedStatement>,
    subjects: &[PreparedClaim],
    outcomes: Vec<Vec<ValueOutcome>>,
    library: &TextCache,
    work: &CheckInput,
) -> Vec<Claim> {
    let mut seen = HashSet::new();
    let cited = entries
        .iter()
        .flat_map(ResolvedStatement::passages)
        .filter(|passage| seen.insert(Rc::as_ptr(passage)));
    let cited: Vec<Rc<CitedPassage>> = cited.cloned().collect();
    let sources = work
        .originals
        .iter()
        .chain(cited.iter().map(|passage| &passage.source))
        .map(Rc::as_ptr)
        .collect();
    let mut recorder = ClaimRecorder {
        library,
        sources,
        claims: Vec::new(),
        missing_values: Vec::new(),
        searcher: QuoteSearcher::default(),
        cited_files: files(&cited, library),
        cited_passages: cited,
        found_passages: HashMap::new(),
        unchecked_keys: HashSet::new(),
        failed_keys: HashSet::new(),
        claimless_citations: Vec::new(),
        replaced_placeholders: HashSet::new(),
    };
    let mut all: Vec<_> = entries.into_iter().zip(subjects).zip(outcomes).collect();
    // The summary comes after the rows that it may repeat.
    all.sort_by_key(|((entry, _), _)| {
        (
            !entry.is_on_page(),
            entry.is_on_page() && entry.citations.is_empty(),
            entry.role == StatementRole::Summary && entry.citations.is_empty(),
        )
    });
    for ((entry, subject), outcomes) in all {
        recorder.add(entry, subject, outcomes);
    }
    let ClaimRecorder {
        mut claims,
        missing_values: lost,
        replaced_placeholders: replaced,
        ..
    } = recorder;
    locate::locate_missing_values(&lost, &mut claims);
    let kept = claims
        .into_iter()
        .enumerate()
        .filter(|(index, claim)| !replaced.contains(index) || !claim.findings.is_empty());
    kept.map(|(_, claim)| claim).collect()
}

fn files(passages: &[Rc<CitedPassage>], library: &TextCache) -> Rc<[Rc<ParsedText>]> {
    let mut seen = HashSet::new();
    let sources = passages
        .iter()
        .map(|passage| &passage.source)
        .filter(|source| seen.insert(&source.path));
    sources
        .filter_map(|source| library.get_by_source(source))
        .take(MOST_FILES)
        .cloned()
        .collect()
}

fn remember(line: &ParsedLine, keys: &mut HashSet<MatchKey>) {
    keys.extend(line.facts.iter().flat_map(|fact| &fact.match_keys).cloned());
    keys.extend(
        quote::scan_quotes(&line.text)
            .into_iter()
            .flat_map(|quote| quote.parts)
            .map(MatchKey::Identifier),
    );
}

fn among(sought: &SoughtValue, keys: &HashSet<MatchKey>) -> bool {
    match sought {
        SoughtValue::Keys(wanted) => wanted.iter().any(|key| keys.contains(key)),
        SoughtValue::Letters(letters) => keys.contains(&MatchKey::Identifier(letters.clone())),
    }
}

impl ClaimInProgress<'_> {
    fn is_summary(&self) -> bool {
        self.entry.role == StatementRole::Summary && self.entry.citations.is_empty()
    }

    fn has(&self, severity: FindingSeverity) -> bool {
        self.entry
            .findings
            .iter()
            .any(|finding| finding.severity() == severity)
    }
}

impl ClaimRecorder<'_> {
    fn add(
        &mut self,
        entry: ResolvedStatement,
        subject: &PreparedClaim,
        outcomes: Vec<ValueOutcome>,
    ) {
        let passages = entry.passages().cloned().collect();
        let mut open = ClaimInProgress {
            entry,
            subject,
            passages,
            values: Vec::new(),
            spots: Vec::new(),
            quotation_ranges: Vec::new(),
        };
        let line = &subject.line;
        if open.is_summary() {
            open.passages.clone_from(&self.cited_passages);
        }
        let is_unread = open.entry.is_on_page() && !open.is_summary() && open.passages.is_empty();
        if is_unread && open.entry.citations.is_empty() {
            let value = truncate_chars(&line.text, 60);
            open.entry.findings.push(if open.entry.admits_unverified {
                ClaimFinding::Unverified { value }
            } else {
                ClaimFinding::NoCitation
            });
        }
        if !is_unread {
            let failed_quotes = self.quotations(&mut open);
            let has_open_result = outcomes
                .iter()
                .any(|outcome| matches!(outcome, ValueOutcome::NotRecomputed));
            for (fact, outcome) in line.facts.iter().zip(outcomes) {
                // An amount of the summary may come from a result beside it that could not be recomputed.
                let may_follow = has_open_result && open.is_summary() && fact.quantity.is_some();
                let outcome = if may_follow && matches!(outcome, ValueOutcome::Absent) {
                    ValueOutcome::NotRecomputed
                } else {
                    outcome
                };
                let range = &fact.span.range;
                if !failed_quotes
                    .iter()
                    .any(|quote| quote.start < range.end && range.start < quote.end)
                {
                    self.value(&mut open, fact, outcome);
                }
            }
            self.sense(&mut open);
        }
        if open.entry.cites_a_url || is_unread && open.entry.admits_unverified {
            remember(line, &mut self.unchecked_keys);
        } else if open.has(FindingSeverity::Failure) {
            remember(line, &mut self.failed_keys);
        }
        self.finish_claim(open);
    }

    /// Checks the quotations, and gives the bytes of those that failed.
    fn quotations(&mut self, open: &mut ClaimInProgress) -> Vec<Range<usize>> {
        let text = &open.subject.line.text;
        let is_strict = open.entry.is_on_page() || !open.passages.is_empty();
        let mut failed = Vec::new();
        // A draft has words of its own, so in a deliverable only what someone is said to have said needs a source.
        for quote in quote::scan_quotes(text)
            .into_iter()
            .filter(|quote| is_strict || quote.is_speech)
        {
            let shown = truncate_chars(
                &text[quote.range.clone()].replace(['*', '`'], ""),
                MAX_QUOTED_CHARS,
            );
            let is_held = if is_strict {
                let found = self.searcher.find(&quote.parts, &open.passages);
                open.quotation_ranges.extend(found.clone());
                found.is_some()
            } else {
                let has = |line: &&Rc<ParsedLine>| {
                    let letters = values::NormalizedText::alphanumeric_only(&line.text);
                    quote.parts.iter().all(|part| letters.text.contains(part))
                };
                let found = open.subject.scope.source_and_request_lines().find(has);
                open.spots.extend(found.map(|line| TextSpan {
                    text_id: line.text_id,
                    line: line.number,
                    range: 0..0,
                }));
                found.is_some()
            };
            if !is_held && self.searcher.is_budget_exhausted() && is_strict {
                open.entry.findings.push(ClaimFinding::TooMany);
                break;
            }
            if !is_held && quote.is_name {
                open.entry
                    .findings
                    .push(ClaimFinding::NameNotFound { name: shown });
                continue;
            }
            open.values.push(ClaimValue {
                range: quote.range.clone(),
                held: is_held,
                formula: None,
                right: None,
            });
            if !is_held {
                let longest = quote
                    .parts
                    .into_iter()
                    .max_by_key(String::len)
                    .unwrap_or_default();
                self.lack(
                    open,
                    ClaimFinding::Unsourced {
                        value: format!("“{shown}”"),
                    },
                    SoughtValue::Letters(longest),
                );
                failed.push(quote.range);
            }
        }
        failed
    }

    fn value(&mut self, open: &mut ClaimInProgress, fact: &Fact, outcome: ValueOutcome) {
        let PreparedClaim { line, scope, .. } = open.subject;
        let is_cited = !open.entry.citations.is_empty();
        let is_small_count = fact.quantity.is_some_and(|own| {
            own.measure.is_count() && own.number <= SMALL_COUNT && own.precision >= 1.0
        });
        let outcome = match outcome {
            ValueOutcome::Absent | ValueOutcome::Miscalculated { sure: false, .. }
                if open.is_summary() && is_small_count =>
            {
                ValueOutcome::NotRecomputed
            }
            ValueOutcome::Miscalculated { sure: false, .. }
                if !fact.is_described_as_computed() && !fact.is_share_or_multiple() =>
            {
                ValueOutcome::Absent
            }
            outcome => outcome,
        };
        // Where the cited lines are data that could give the value in more steps than can be guessed, the value
        // is in doubt. Where they are not, it is simply not there.
        let is_unsure = match outcome {
            ValueOutcome::Absent | ValueOutcome::Miscalculated { sure: false, .. } => true,
            ValueOutcome::Differs {
                sure: false,
                ref rival,
            } => {
                let is_larger = fact
                    .quantity
                    .zip(rival.quantity)
                    .is_some_and(|(own, other)| own.number > 1.5 * other.number);
                fact.sentence_cues.has_operation_cue() || fact.is_share_or_multiple() || is_larger
            }
            _ => false,
        };
        let is_open = is_unsure && scope.is_cited && arithmetic::may_be_computed(fact, scope);
        let outcome = match outcome {
            ValueOutcome::Miscalculated {
                calculation,
                sure: false,
            } if scope.is_cited => ValueOutcome::Miscalculated {
                calculation,
                sure: !is_open,
            },
            _ if is_open => ValueOutcome::NotRecomputed,
            outcome => outcome,
        };
        let Some(ValueRecord {
            value,
            finding,
            spots,
        }) = findings::record_value_outcome(fact, outcome, is_cited, self.library)
        else {
            return;
        };
        open.values.push(value);
        open.spots.extend(spots);
        match finding {
            Some(finding) if finding.missing_value().is_some() => {
                self.lack(
                    open,
                    finding,
                    SoughtValue::Keys(ValueMatcher::new(fact, line, scope).sufficient_keys()),
                );
            }
            Some(finding) if open.entry.role == StatementRole::Code => {
                open.entry.findings.push(finding.downgrade_to_doubt())
            }
            finding => open.entry.findings.extend(finding),
        }
    }

    /// Notes a value that its lines do not hold. What that means depends on what the claim rests on.
    fn lack(&mut self, open: &mut ClaimInProgress, finding: ClaimFinding, sought: SoughtValue) {
        let value = finding.missing_value().unwrap_or_default().to_owned();
        let (entry, is_summary) = (&open.entry, open.is_summary());
        let is_broken = |finding: &ClaimFinding| {
            finding.severity() == FindingSeverity::Failure
                && finding.missing_value().is_none()
                && finding.correct_value().is_none()
        };
        if entry.findings.iter().any(is_broken)
            || entry
                .findings
                .iter()
                .any(|other| other.missing_value() == Some(&value))
        {
            return;
        }
        let is_refuted = finding.severity() == FindingSeverity::Failure;
        let drafts = open
            .passages
            .iter()
            .filter(|passage| passage.source.is_draft);
        let in_draft = drafts
            .clone()
            .find(|passage| passage.contains_value(&sought));
        let finding = if entry.cites_a_url && !is_refuted
            || is_summary && among(&sought, &self.failed_keys)
        {
            return;
        } else if entry.admits_unverified || is_summary && among(&sought, &self.unchecked_keys) {
            ClaimFinding::Unverified { value }
        } else if let Some(draft) = in_draft.filter(|_| !is_refuted) {
            ClaimFinding::OnlyInDraft {
                value,
                path: draft.source.path.clone(),
            }
        } else if entry.role == StatementRole::Code {
            ClaimFinding::Unsourced { value }
        } else if open.passages.is_empty() && !is_summary
            || matches!(
                finding,
                ClaimFinding::NotRecomputed { .. } | ClaimFinding::Miscalculated { .. }
            )
        {
            finding
        } else {
            let files = if is_summary {
                self.cited_files.clone()
            } else {
                files(&open.passages, self.library)
            };
            self.missing_values.push(MissingValue {
                claim_index: self.claims.len(),
                finding_index: entry.findings.len(),
                sought,
                files,
            });
            let spans = open
                .passages
                .iter()
                .flat_map(|passage| &passage.spans)
                .take(MOST_SPANS)
                .copied()
                .collect();
            if is_summary {
                ClaimFinding::Uncited {
                    value,
                    elsewhere: None,
                }
            } else {
                ClaimFinding::Missing {
                    value,
                    spans,
                    elsewhere: None,
                }
            }
        };
        open.entry.findings.push(finding);
    }

    /// Looks for a negation, an opposite or another name in the line that the claim is about.
    fn sense(&mut self, open: &mut ClaimInProgress) {
        let PreparedClaim { line, scope, .. } = open.subject;
        if matches!(open.entry.role, StatementRole::Aside | StatementRole::Code)
            || open.has(FindingSeverity::Failure)
        {
            return;
        }
        if let Some((old, new)) = polarity::find_backwards_change(line) {
            open.entry.findings.push(ClaimFinding::Backwards {
                from: old.literal.clone(),
                to: new.literal.clone(),
            });
        }
        let place = |source: &ParsedLine| {
            Some(SourceLocation {
                path: self.library.get(source.text_id)?.source.path.clone(),
                line: source.number,
            })
        };
        let opposite = polarity::find_opposite_clause(line, &scope.lines).and_then(
            |polarity::OppositeClause {
                 line: source,
                 clause: other,
             }| {
                let words =
                    source.text[other.range.clone()].trim_matches(|c: char| !c.is_alphanumeric());
                Some((
                    ClaimFinding::Opposite {
                        words: truncate_chars(words, MAX_QUOTED_CHARS),
                        place: place(source)?,
                    },
                    source,
                ))
            },
        );
        let mixup = || {
            let name_binding::NameMixup {
                claimed_name: name,
                source_name: other,
                line: source,
            } = name_binding::find_name_mixup(line, &scope.lines)?;
            Some((
                ClaimFinding::OtherName {
                    name: name.to_owned(),
                    other: other.to_owned(),
                    place: place(source)?,
                },
                source,
            ))
        };
        if let Some((finding, source)) = opposite.or_else(mixup) {
            open.entry.findings.push(finding);
            open.spots.push(TextSpan {
                text_id: source.text_id,
                line: source.number,
                range: 0..0,
            });
        }
    }
}
