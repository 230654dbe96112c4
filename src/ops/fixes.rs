//! What a rework asks for: each fault that the gate found, with like faults together.
//!
//! A line about a claim opens with that claim in quotation marks. `store::authors` relies on that to keep a failed
//! value from counting as something that the operator said.

use std::collections::HashSet;
use std::mem::discriminant;

use super::evidence::Evidence;
use crate::gate::{Claim, Finding, FormatFinding, Severity};
use crate::model::phrase::{Phrase, say};
use crate::model::text::shorten;
use crate::model::words::Vocabulary;

/// A rework that lists more than this of one kind is no longer a narrow one.
pub(super) const MOST_FIXES: usize = 20;
/// This many characters of a claim are enough to find it.
const LONGEST_CLAIM: usize = 120;

/// A finding that fails the gate, and what to do about it.
struct Miss<'a> {
    claim: &'a Claim,
    finding: &'a Finding,
    advice: Phrase,
}

impl Evidence {
    /// What is wrong with the page's form and with its claims, and what to do about it. Each phrase is one line.
    pub fn fixes(&self) -> Vec<Phrase> {
        let mut lines = of_format(&self.checked.report.format);
        let is_alike = |a: &Miss, b: &Miss| discriminant(a.finding) == discriminant(b.finding) || a.advice == b.advice;
        for misses in group(misses(self.claims()), is_alike) {
            lines.extend(of_kind(&misses));
        }
        lines
    }
}

fn of_format(findings: &[FormatFinding]) -> Vec<Phrase> {
    let (mut fields, mut lines) = (Vec::new(), Vec::new());
    for finding in findings {
        match finding {
            FormatFinding::MissingField { field } | FormatFinding::EmptyField { field } => fields.push(field.label()),
            FormatFinding::NotAPage => {
                lines.push(say!("common.because", what = finding.phrase(), why = say!("mend.page")));
            }
            _ => lines.push(say!("common.because", what = finding.phrase(), why = finding.fix())),
        }
    }
    if !fields.is_empty() {
        lines.insert(0, say!("mend.fields", n = fields.len(), fields = Phrase::list(fields)));
    }
    lines
}

/// Those of cited claims come first, because their fixes are the narrowest.
fn misses(claims: &[Claim]) -> Vec<Miss<'_>> {
    let (cited, uncited): (Vec<&Claim>, Vec<&Claim>) =
        claims.iter().partition(|claim| claim.citations.iter().any(|citation| !citation.found));
    let (mut misses, mut values) = (Vec::new(), HashSet::new());
    for claim in cited.into_iter().chain(uncited) {
        for finding in claim.findings.iter().filter(|finding| finding.severity() == Severity::Miss) {
            let is_repeat = finding.missing().is_some_and(|value| !values.insert(value));
            // A value that the summary repeats needs mending once, where it is cited.
            if is_repeat && matches!(finding, Finding::Uncited { .. }) {
                continue;
            }
            misses.extend(advice(finding).map(|advice| Miss { claim, finding, advice }));
        }
    }
    misses
}

/// The advice names no value, so that many claims can share it. It never says to leave a claim out, since the
/// operator may have asked for just that figure.
fn advice(finding: &Finding) -> Option<Phrase> {
    match finding {
        Finding::Missing { .. } | Finding::Uncited { .. } => Some(say!("mend.value")),
        Finding::Miscalculated { .. } => Some(say!("mend.result")),
        Finding::Differs { .. } | Finding::Misplaced { .. } => Some(say!("mend.copy")),
        Finding::NoCitation | Finding::NoLine { .. } | Finding::NoSuchLine { .. } | Finding::Blank { .. } => {
            Some(say!("mend.citation"))
        }
        Finding::Unopened { .. } | Finding::OwnOutput { .. } => Some(say!("mend.source")),
        _ => finding.fix(),
    }
}

/// One line for each different fault with the claims that have it, and then the advice.
fn of_kind(misses: &[Miss]) -> Vec<Phrase> {
    let faults = group(misses, |a, b| a.finding == b.finding);
    let (mut lines, mut advice) = (Vec::new(), Vec::new());
    for fault in faults.iter().take(MOST_FIXES) {
        let Some(first) = fault.first() else { continue };
        let mut claims: Vec<Phrase> = fault.iter().map(|miss| quote(miss.claim)).collect();
        claims.dedup();
        lines.push(say!("mend.fault", claims = Phrase::list(first_few(claims)), finding = first.finding.phrase()));
        if !advice.contains(&first.advice) {
            advice.push(first.advice.clone());
        }
    }
    if let ([line], [advice]) = (lines.as_slice(), advice.as_slice()) {
        return vec![say!("mend.one", fault = line.clone(), fix = advice.clone())];
    }
    if faults.len() > MOST_FIXES {
        lines.push(say!("mend.more", n = faults.len() - MOST_FIXES));
    }
    lines.push(say!("mend.all_above", fix = Phrase::list(advice)));
    lines
}

fn quote(claim: &Claim) -> Phrase {
    let text = shorten(&claim.text, LONGEST_CLAIM);
    match claim.file.as_deref().and_then(|file| file.rsplit('/').next()).filter(|name| !name.ends_with("response.md")) {
        Some(name) => say!("mend.claim_in", text = text, name = name, line = claim.line),
        None => say!("mend.claim", text = text),
    }
}

fn first_few(mut phrases: Vec<Phrase>) -> Vec<Phrase> {
    let more = phrases.len().saturating_sub(MOST_FIXES);
    if more > 0 {
        phrases.truncate(MOST_FIXES);
        phrases.push(say!("mend.more", n = more));
    }
    phrases
}

/// Puts each item with the first earlier one that it is like, and keeps their order.
fn group<T>(items: impl IntoIterator<Item = T>, is_alike: impl Fn(&T, &T) -> bool) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| group.first().is_some_and(|first| is_alike(first, &item))) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}
