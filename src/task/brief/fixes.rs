//! The list of fixes that a rework asks for: each fault that the evidence gate found, with faults
//! of the same kind together.
//!
//! A line about a claim opens with that claim in quotation marks. The code that reads a request as
//! a source relies on this, so that a failed value does not count as something the operator said.

use std::collections::HashSet;
use std::mem::discriminant;

use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_evidence::{AttemptEvidence, MAX_FIXES};
use crate::evidence::{Claim, ClaimFinding, FindingSeverity, FormatFinding};

/// This many characters of a claim are enough to find it.
const MAX_CLAIM_CHARS: usize = 120;

/// A finding that fails the gate, and what to do about it.
struct FailedFinding<'a> {
    claim: &'a Claim,
    finding: &'a ClaimFinding,
    advice: Phrase,
}

impl AttemptEvidence {
    /// Says what is wrong with the page's form and with its claims, and what to do about it. Each
    /// phrase is one line.
    pub fn required_fixes(&self) -> Vec<Phrase> {
        let mut lines = format_fixes(&self.gate_record.report.format);
        for failures in group_alike(failed_findings(self.claims()), is_same_kind) {
            lines.extend(fixes_for_kind(&failures));
        }
        lines
    }

    /// Asks for each claim that the judge finds contradicted to be mended. Only a person sends
    /// these back.
    pub fn suggested_fixes(&self) -> Vec<Phrase> {
        let mut lines = Vec::new();
        for claim in self.claims() {
            if let Some(ClaimFinding::Contradicted(doubt)) = claim.judge_doubt()
                && let Some(grounds) = doubt.grounds()
            {
                let fault = say!("mend.fault", claims = quote_claim(claim), finding = grounds);
                lines.push(say!("mend.one", fault = fault, fix = say!("mend.meaning")));
            }
        }
        lines.truncate(MAX_FIXES);
        lines
    }
}

/// Returns one line for all the missing fields, and one for each other fault in the page's form.
fn format_fixes(findings: &[FormatFinding]) -> Vec<Phrase> {
    let mut missing_fields = Vec::new();
    let mut lines = Vec::new();
    for finding in findings {
        match finding {
            FormatFinding::MissingField { field } | FormatFinding::EmptyField { field } => {
                missing_fields.push(field.label());
            }
            FormatFinding::NotAPage => lines.push(with_advice(finding, say!("mend.page"))),
            _ => lines.push(with_advice(finding, finding.fix_instruction())),
        }
    }

    if !missing_fields.is_empty() {
        let count = missing_fields.len();
        lines.insert(
            0,
            say!(
                "mend.fields",
                n = count,
                fields = Phrase::list(missing_fields)
            ),
        );
    }
    lines
}

fn with_advice(finding: &FormatFinding, advice: Phrase) -> Phrase {
    say!("common.because", what = finding.phrase(), why = advice)
}

/// Returns the failures of cited claims first, because their fixes are the narrowest.
fn failed_findings(claims: &[Claim]) -> Vec<FailedFinding<'_>> {
    let (cited, uncited): (Vec<&Claim>, Vec<&Claim>) = claims
        .iter()
        .partition(|claim| claim.citations.iter().any(|citation| !citation.found));

    let mut failures = Vec::new();
    let mut missing_values = HashSet::new();
    for claim in cited.into_iter().chain(uncited) {
        for finding in &claim.findings {
            if finding.severity() != FindingSeverity::Failure {
                continue;
            }
            if let Some(value) = finding.missing_value() {
                let is_repeat = !missing_values.insert(value);
                // A value that the summary repeats needs mending once, where it is cited.
                if is_repeat && matches!(finding, ClaimFinding::Uncited { .. }) {
                    continue;
                }
            }
            if let Some(advice) = advice_for(finding) {
                failures.push(FailedFinding {
                    claim,
                    finding,
                    advice,
                });
            }
        }
    }
    failures
}

/// The advice names no value, so that many claims can share it. It never says to leave a claim
/// out, since the operator may have asked for just that figure.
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

fn is_same_kind(a: &FailedFinding, b: &FailedFinding) -> bool {
    discriminant(a.finding) == discriminant(b.finding) || a.advice == b.advice
}

/// Returns one line for each distinct fault with the claims that have it, and then the advice.
fn fixes_for_kind(failures: &[FailedFinding]) -> Vec<Phrase> {
    let faults = group_alike(failures, |a, b| a.finding == b.finding);
    let mut lines = Vec::new();
    let mut advice = Vec::new();
    for fault in faults.iter().take(MAX_FIXES) {
        let Some(first) = fault.first() else { continue };
        lines.push(say!(
            "mend.fault",
            claims = quote_claims(fault),
            finding = first.finding.phrase()
        ));
        if !advice.contains(&first.advice) {
            advice.push(first.advice.clone());
        }
    }

    // A single fault shares its line with the advice.
    if let ([line], [advice]) = (lines.as_slice(), advice.as_slice()) {
        return vec![say!("mend.one", fault = line.clone(), fix = advice.clone())];
    }
    if faults.len() > MAX_FIXES {
        lines.push(say!("mend.more", n = faults.len() - MAX_FIXES));
    }
    lines.push(say!("mend.all_above", fix = Phrase::list(advice)));
    lines
}

/// Quotes the first few claims, and counts the rest.
fn quote_claims(failures: &[&FailedFinding]) -> Phrase {
    let mut quotes: Vec<Phrase> = failures
        .iter()
        .map(|failure| quote_claim(failure.claim))
        .collect();
    quotes.dedup();
    if quotes.len() > MAX_FIXES {
        let left_out = quotes.len() - MAX_FIXES;
        quotes.truncate(MAX_FIXES);
        quotes.push(say!("mend.more", n = left_out));
    }
    Phrase::list(quotes)
}

/// Quotes the claim, with its file and line unless it is in the response itself.
fn quote_claim(claim: &Claim) -> Phrase {
    let text = truncate_chars(&claim.text, MAX_CLAIM_CHARS);
    let file_name = claim
        .file
        .as_deref()
        .and_then(|path| path.rsplit('/').next());
    match file_name {
        Some(name) if !name.ends_with("response.md") => {
            say!("mend.claim_in", text = text, name = name, line = claim.line)
        }
        _ => say!("mend.claim", text = text),
    }
}

/// Puts each item into the first group whose first item it is like, and keeps their order.
fn group_alike<T>(
    items: impl IntoIterator<Item = T>,
    is_alike: impl Fn(&T, &T) -> bool,
) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| is_alike(&group[0], &item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}
