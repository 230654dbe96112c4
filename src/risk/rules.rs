//! The built-in reviewer.

use std::collections::HashSet;

use super::cues::RiskCue;
use super::leaks::{self, Leak, LeakKind};
use super::output::{ParsedSubmission, RESPONSE_NAME, SourceReference};
use super::prose::CueMatch;
use super::{RemarkSeverity, ReviewRemark, RuleReview, WorkerSubmission};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::{Verdict, Vocabulary, fold_spelling};
use crate::config::policy::Policy;
use crate::document::guard::GuardedAct;
use crate::evidence::FindingSeverity;

/// One rule makes at most this many remarks, so that a price list cannot bury the rest.
const MOST_REMARKS: usize = 5;
const REVISE: RemarkSeverity = RemarkSeverity::Fault(Verdict::ReviseRequired);

pub fn review_by_rules(policy: &Policy, work: WorkerSubmission) -> RuleReview {
    let output = &ParsedSubmission::new(policy, work);
    let broken = super::invalid_pattern_messages(policy)
        .into_iter()
        .map(|phrase| remark(RemarkSeverity::Fault(Verdict::Hold), "policy", phrase));
    let mut remarks = [
        private(output),
        evidence(output),
        terms(output),
        overclaims(output),
        doubts(output),
        few(broken),
    ]
    .into_iter()
    .flatten()
    .collect::<Vec<_>>();
    remarks.sort_by_key(|remark| {
        (
            std::cmp::Reverse(remark.severity.verdict()),
            remark.severity,
        )
    });
    RuleReview {
        verdict: remarks
            .first()
            .map_or(Verdict::Pass, |remark| remark.severity.verdict()),
        remarks,
    }
}

impl RemarkSeverity {
    fn verdict(self) -> Verdict {
        match self {
            Self::Fault(verdict) => verdict,
            Self::Approval | Self::Risk => Verdict::Pass,
        }
    }
}

fn remark(weight: RemarkSeverity, key: impl Into<String>, phrase: Phrase) -> ReviewRemark {
    ReviewRemark {
        severity: weight,
        phrase,
        key: key.into(),
    }
}

fn few(remarks: impl Iterator<Item = ReviewRemark>) -> Vec<ReviewRemark> {
    let mut said = HashSet::new();
    remarks
        .filter(|remark| said.insert(remark.phrase.text(Lang::En)))
        .take(MOST_REMARKS)
        .collect()
}

fn private(output: &ParsedSubmission) -> Vec<ReviewRemark> {
    let granted = output.work.granted_acts.contains(&GuardedAct::CustomerData);
    let mut leaks = output.find_leaks(true);
    leaks.sort_by_key(|leak| leak.kind);
    few(leaks.into_iter().map(
        |Leak {
             kind,
             document_name: name,
             line,
         }| {
            let (place, what) = (format!("{name}:{line}"), kind.label());
            let (weight, phrase) = match kind {
                LeakKind::Secret => (
                    RemarkSeverity::Fault(Verdict::Escalate),
                    say!("remark.secret", place = place, what = what),
                ),
                _ if granted => (
                    RemarkSeverity::Approval,
                    say!("remark.granted_data", place = place, what = what),
                ),
                _ => (
                    RemarkSeverity::Fault(Verdict::Hold),
                    say!("remark.personal", place = place, what = what),
                ),
            };
            remark(weight, kind.name(), phrase)
        },
    ))
}

fn evidence(output: &ParsedSubmission) -> Vec<ReviewRemark> {
    let of = |severity, weight| {
        few(output
            .gate_findings()
            .filter(|(_, finding)| finding.severity() == severity)
            .map(|(claim, finding)| {
                let (place, what) = (
                    format!(
                        "{}:{}",
                        claim.file.as_deref().unwrap_or(RESPONSE_NAME),
                        claim.line
                    ),
                    finding.phrase(),
                );
                let private = [&claim.text, &what.text(Lang::En)]
                    .iter()
                    .any(|text| leaks::may_contain_private_data(&output.cues, text));
                let value = finding
                    .missing_value()
                    .filter(|_| !private)
                    .map_or_else(|| what.code().to_owned(), fold_spelling);
                let phrase = match (private, finding.fix_instruction()) {
                    (false, Some(fix)) => {
                        say!("remark.unsupported", place = place, what = what, fix = fix)
                    }
                    (false, None) => say!("remark.unchecked", place = place, what = what),
                    (true, Some(_)) => say!("remark.unsupported_private", place = place),
                    (true, None) => say!("remark.unchecked_private", place = place),
                };
                remark(weight, format!("evidence:{value}"), phrase)
            }))
    };
    of(FindingSeverity::Failure, REVISE)
        .into_iter()
        .chain(of(FindingSeverity::Risk, RemarkSeverity::Risk))
        .collect()
}

/// Prices and deadlines. A line that commits to one is not also said to mention it.
fn terms(output: &ParsedSubmission) -> Vec<ReviewRemark> {
    let seen = |spot: &CueMatch| spot.location_and_quote(&output.cues);
    let firm: Vec<_> = output.find_commitments().take(MOST_REMARKS).collect();
    let mut remarks =
        few(firm.iter().map(
            |spot| match output.work.granted_acts.contains(&GuardedAct::Commit) {
                true => remark(
                    RemarkSeverity::Approval,
                    "commitment",
                    say!("remark.granted_commitment", seen = seen(spot)),
                ),
                false => remark(
                    REVISE,
                    "commitment",
                    say!("remark.commitment", seen = seen(spot)),
                ),
            },
        ));
    let mentions = |cue| {
        // It is the artifacts that go out, and a response mostly repeats them.
        let in_artifacts = output
            .find_matches(cue)
            .any(|spot| spot.document_name != RESPONSE_NAME);
        let spots = output
            .find_matches(cue)
            .filter(move |spot| !in_artifacts || spot.document_name != RESPONSE_NAME);
        spots.filter(|spot| {
            firm.iter()
                .all(|firm| (firm.document_name, firm.line) != (spot.document_name, spot.line))
        })
    };
    let item = |key, phrase| remark(RemarkSeverity::Approval, key, phrase);
    remarks.extend(few(mentions(RiskCue::Price)
        .map(|spot| item("price", say!("remark.price", seen = seen(&spot))))));
    remarks.extend(few(mentions(RiskCue::Deadline).map(|spot| {
        item("deadline", say!("remark.deadline", seen = seen(&spot)))
    })));
    remarks
}

fn overclaims(output: &ParsedSubmission) -> Vec<ReviewRemark> {
    let cues = &output.cues;
    let own = |spot: &CueMatch| {
        !spot.is_quoted
            && spot.is_own_statement(cues)
            && !cues.is_match(RiskCue::Reported, spot.sentence)
    };
    few(output
        .find_matches(RiskCue::Overclaim)
        .filter(own)
        .map(|spot| {
            remark(
                REVISE,
                "overclaim",
                say!("remark.overclaim", seen = spot.location_and_quote(cues)),
            )
        }))
}

fn doubts(output: &ParsedSubmission) -> Vec<ReviewRemark> {
    let cues = &output.cues;
    let single = output.only_source().map(
        |(SourceReference::Url(name) | SourceReference::File(name))| {
            // The query of an address, and what stands before its host, may be a key.
            let name = name
                .split('?')
                .next()
                .filter(|name| !name.contains('@') && !leaks::may_contain_private_data(cues, name));
            remark(
                RemarkSeverity::Risk,
                "single_source",
                say!(
                    "remark.single_source",
                    source = truncate_chars(name.unwrap_or("…"), 120)
                ),
            )
        },
    );
    let gated: HashSet<_> = output
        .gate_findings()
        .map(|(claim, _)| (RESPONSE_NAME, claim.line))
        .collect();
    let marked = output
        .find_unnegated_matches(RiskCue::Unverified)
        .filter(|spot| !gated.contains(&(spot.document_name, spot.line)));
    let marked = marked.map(|spot| {
        remark(
            RemarkSeverity::Risk,
            "unverified",
            say!("remark.unverified", seen = spot.location_and_quote(cues)),
        )
    });
    single.into_iter().chain(few(marked)).collect()
}
