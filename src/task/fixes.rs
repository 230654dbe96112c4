//! What a rework asks for: each fault that the gate found, with like faults together.
//!
//! A line about a claim opens with that claim in quotation marks. `snapshot::authors` relies on that to keep a failed
//! value from counting as something that the operator said.

use std::collections::HashSet;
use std::mem::discriminant;

use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_evidence::{AttemptEvidence, MAX_FIXES};
use crate::evidence::{Claim, ClaimFinding, FindingSeverity, FormatFinding};

/// This many characters of a claim are enough to find it.
const LONGEST_CLAIM: usize = 120;

/// A finding that fails the gate, and what to do about it.
struct FailedFinding<'a> {
    claim: &'a Claim,
    finding: &'a ClaimFinding,
    advice: Phrase,
}

impl AttemptEvidence {
    /// What is wrong with the page's form and with its claims, and what to do about it. Each phrase is one line.
    pub fn required_fixes(&self) -> Vec<Phrase> {
        let mut lines = format_fixes(&self.gate_record.report.format);
        let is_alike = |a: &FailedFinding, b: &FailedFinding| {
            discriminant(a.finding) == discriminant(b.finding) || a.advice == b.advice
        };
        for misses in group_alike(failed_findings(self.claims()), is_alike) {
            lines.extend(fixes_for_kind(&misses));
        }
        lines
    }
}

fn format_fixes(findings: &[FormatFinding]) -> Vec<Phrase> {
    let (mut fields, mut lines) = (Vec::new(), Vec::new());
    for finding in findings {
        match finding {
            FormatFinding::MissingField { field } | FormatFinding::EmptyField { field } => {
                fields.push(field.label())
            }
            FormatFinding::NotAPage => {
                lines.push(say!(
                    "common.because",
                    what = finding.phrase(),
                    why = say!("mend.page")
                ));
            }
            _ => lines.push(say!(
                "common.because",
                what = finding.phrase(),
                why = finding.fix_instruction()
            )),
        }
    }
    if !fields.is_empty() {
        lines.insert(
            0,
            say!(
                "mend.fields",
                n = fields.len(),
                fields = Phrase::list(fields)
            ),
        );
    }
    lines
}

/// Those of cited claims come first, because their fixes are the narrowest.
fn failed_findings(claims: &[Claim]) -> Vec<FailedFinding<'_>> {
    let (cited, uncited): (Vec<&Claim>, Vec<&Claim>) = claims
        .iter()
        .partition(|claim| claim.citations.iter().any(|citation| !citation.found));
    let (mut misses, mut values) = (Vec::new(), HashSet::new());
    for claim in cited.into_iter().chain(uncited) {
        for finding in claim
            .findings
            .iter()
            .filter(|finding| finding.severity() == FindingSeverity::Failure)
        {
            let is_repeat = finding
                .missing_value()
                .is_some_and(|value| !values.insert(value));
            // A value that the summary repeats needs mending once, where it is cited.
            if is_repeat && matches!(finding, ClaimFinding::Uncited { .. }) {
                continue;
            }
            misses.extend(advice_for(finding).map(|advice| FailedFinding {
                claim,
                finding,
                advice,
            }));
        }
    }
    misses
}

/// The advice names no value, so that many claims can share it. It never says to leave a claim out, since the
/// operator may have asked for just that figure.
fn advice_for(finding: &ClaimFinding) -> Option<Phrase> {
    match finding {
        ClaimFinding::Missing { .. } | ClaimFinding::Uncited { .. } => Some(say!("mend.value")),
        ClaimFinding::Miscalculated { .. } => Some(say!("mend.result")),
        ClaimFinding::Differs { .. } | ClaimFinding::Misplaced { .. } => Some(say!("mend.copy")),
        ClaimFinding::NoCitation
        | ClaimFinding::NoLine { .. }
        | ClaimFinding::NoSuchLine { .. }
        | ClaimFinding::Blank { .. } => Some(say!("mend.citation")),
        ClaimFinding::Unopened { .. } | ClaimFinding::OwnOutput { .. } => Some(say!("mend.source")),
        _ => finding.fix_instruction(),
    }
}

/// One line for each different fault with the claims that have it, and then the advice.
fn fixes_for_kind(misses: &[FailedFinding]) -> Vec<Phrase> {
    let faults = group_alike(misses, |a, b| a.finding == b.finding);
    let (mut lines, mut advice) = (Vec::new(), Vec::new());
    for fault in faults.iter().take(MAX_FIXES) {
        let Some(first) = fault.first() else { continue };
        let mut claims: Vec<Phrase> = fault.iter().map(|miss| quote_claim(miss.claim)).collect();
        claims.dedup();
        lines.push(say!(
            "mend.fault",
            claims = Phrase::list(truncate_fixes(claims)),
            finding = first.finding.phrase()
        ));
        if !advice.contains(&first.advice) {
            advice.push(first.advice.clone());
        }
    }
    if let ([line], [advice]) = (lines.as_slice(), advice.as_slice()) {
        return vec![say!("mend.one", fault = line.clone(), fix = advice.clone())];
    }
    if faults.len() > MAX_FIXES {
        lines.push(say!("mend.more", n = faults.len() - MAX_FIXES));
    }
    lines.push(say!("mend.all_above", fix = Phrase::list(advice)));
    lines
}

fn quote_claim(claim: &Claim) -> Phrase {
    let text = truncate_chars(&claim.text, LONGEST_CLAIM);
    match claim
        .file
        .as_deref()
        .and_then(|file| file.rsplit('/').next())
        .filter(|name| !name.ends_with("response.md"))
    {
        Some(name) => say!("mend.claim_in", text = text, name = name, line = claim.line),
        None => say!("mend.claim", text = text),
    }
}

fn truncate_fixes(mut phrases: Vec<Phrase>) -> Vec<Phrase> {
    let more = phrases.len().saturating_sub(MAX_FIXES);
    if more > 0 {
        phrases.truncate(MAX_FIXES);
        phrases.push(say!("mend.more", n = more));
    }
    phrases
}

/// Puts each item with the first earlier one that it is like, and keeps their order.
fn group_alike<T>(
    items: impl IntoIterator<Item = T>,
    is_alike: impl Fn(&T, &T) -> bool,
) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        match groups
            .iter_mut()
            .find(|group| group.first().is_some_and(|first| is_alike(first, &item)))
        {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}
