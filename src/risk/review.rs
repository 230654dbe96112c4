//! The review by rules, which is the built-in reviewer. Each rule makes remarks, and the strictest
//! remark gives the verdict.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::cue_match::{CueMatch, MAX_QUOTE_CHARS};
use super::cues::{RiskCue, RiskCueMatcher};
use super::leaks::{Leak, LeakKind, may_contain_private_data};
use super::sections::find_missing_sections;
use super::submission::{ParsedSubmission, RESPONSE_NAME, SourceReference};
use super::{RemarkSeverity, ReviewRemark, RuleReview, WorkerSubmission, invalid_pattern_messages};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::{Verdict, Vocabulary, fold_spelling};
use crate::config::policy::Policy;
use crate::document::decision::short_file_name;
use crate::document::guard::GuardedAct;
use crate::evidence::{Claim, ClaimFinding, FindingSeverity};

/// The limit keeps one rule, such as that for prices, from burying the other rules' remarks.
const MAX_REMARKS_PER_RULE: usize = 5;
/// Prices and deadlines are counted up to this number.
const MAX_COUNTED_MENTIONS: usize = 1000;
const GATE_KEY_PREFIX: &str = "evidence:";

const ESCALATE: RemarkSeverity = RemarkSeverity::Fault(Verdict::Escalate);
const HOLD: RemarkSeverity = RemarkSeverity::Fault(Verdict::Hold);
const REVISE: RemarkSeverity = RemarkSeverity::Fault(Verdict::ReviseRequired);

pub fn review_by_rules(policy: &Policy, work: WorkerSubmission) -> RuleReview {
    let submission = &ParsedSubmission::new(policy, work);
    let commitments: Vec<CueMatch> = submission
        .find_commitments()
        .take(MAX_REMARKS_PER_RULE)
        .collect();

    let mut remarks = leak_remarks(submission);
    remarks.extend(gate_remarks(submission, FindingSeverity::Failure, REVISE));
    remarks.extend(gate_remarks(
        submission,
        FindingSeverity::Risk,
        RemarkSeverity::Risk,
    ));
    remarks.extend(missing_sections_remark(work));
    remarks.extend(commitment_remarks(submission, &commitments));
    remarks.extend(price_remarks(submission, &commitments));
    remarks.extend(deadline_remarks(submission, &commitments));
    remarks.extend(overclaim_remarks(submission));
    if let Some(source) = submission.only_source() {
        remarks.push(single_source_remark(&submission.cues, source));
    }
    remarks.extend(unverified_remarks(submission));
    remarks.extend(invalid_pattern_remarks(policy));

    remarks.sort_by_key(|remark| (Reverse(remark.severity.verdict()), remark.severity));
    let verdict = match remarks.first() {
        Some(strictest) => strictest.severity.verdict(),
        None => Verdict::Pass,
    };
    RuleReview { verdict, remarks }
}

impl ReviewRemark {
    /// Whether the remark only passes on a finding of the evidence gate.
    pub fn repeats_gate(&self) -> bool {
        self.key.starts_with(GATE_KEY_PREFIX)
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

fn leak_remarks(submission: &ParsedSubmission) -> Vec<ReviewRemark> {
    let mut leaks = submission.find_all_leaks();
    leaks.sort_by_key(|leak| leak.kind);
    first_distinct(leaks.iter().map(|leak| leak_remark(submission, leak)))
}

fn leak_remark(submission: &ParsedSubmission, leak: &Leak) -> ReviewRemark {
    let key = leak.kind.name();
    let place = leak.location();
    let what = leak.kind.label();
    if leak.kind == LeakKind::Secret {
        let phrase = say!("remark.secret", place = place, what = what);
        remark(ESCALATE, key, phrase)
    } else if submission.is_granted(GuardedAct::CustomerData) {
        let phrase = say!("remark.granted_data", place = place, what = what);
        remark(RemarkSeverity::Approval, key, phrase)
    } else {
        let phrase = say!("remark.personal", place = place, what = what);
        remark(HOLD, key, phrase)
    }
}

/// Turns the evidence gate's findings of one severity into remarks.
fn gate_remarks(
    submission: &ParsedSubmission,
    finding_severity: FindingSeverity,
    remark_severity: RemarkSeverity,
) -> Vec<ReviewRemark> {
    let remarks = submission
        .gate_findings()
        .filter(|(_, finding)| finding.severity() == finding_severity)
        // The judge's doubts are not the rules' own, and the report lists them already.
        .filter(|(_, finding)| finding.judge_rank().is_none())
        .map(|(claim, finding)| gate_remark(&submission.cues, claim, finding, remark_severity));
    first_distinct(remarks)
}

fn gate_remark(
    cues: &RiskCueMatcher,
    claim: &Claim,
    finding: &ClaimFinding,
    severity: RemarkSeverity,
) -> ReviewRemark {
    let file = claim.file.as_deref().unwrap_or(RESPONSE_NAME);
    let place = format!("{}:{}", short_file_name(file), claim.line);
    let what = finding.phrase();

    // Neither the key nor the message may repeat private data.
    let is_private = may_contain_private_data(cues, &claim.text)
        || may_contain_private_data(cues, &what.text(Lang::En));
    let reason = match finding.missing_value() {
        Some(value) if !is_private => fold_spelling(value),
        _ => what.code().to_owned(),
    };
    let phrase = match finding.fix_instruction() {
        Some(_) if is_private => say!("remark.unsupported_private", place = place),
        None if is_private => say!("remark.unchecked_private", place = place),
        Some(fix) => say!("remark.unsupported", place = place, what = what, fix = fix),
        None => say!("remark.unchecked", place = place, what = what),
    };
    remark(severity, format!("{GATE_KEY_PREFIX}{reason}"), phrase)
}

fn missing_sections_remark(work: WorkerSubmission) -> Option<ReviewRemark> {
    let missing = find_missing_sections(work);
    if missing.is_empty() {
        return None;
    }
    let phrase = say!(
        "remark.missing_sections",
        n = missing.len(),
        sections = missing.join(", ")
    );
    Some(remark(REVISE, "sections", phrase))
}

fn commitment_remarks(
    submission: &ParsedSubmission,
    commitments: &[CueMatch],
) -> Vec<ReviewRemark> {
    first_distinct(commitments.iter().map(|commitment| {
        let quote = commitment.location_and_quote(&submission.cues);
        if submission.is_granted(GuardedAct::Commit) {
            let phrase = say!("remark.granted_commitment", seen = quote);
            remark(RemarkSeverity::Approval, "commitment", phrase)
        } else {
            remark(
                REVISE,
                "commitment",
                say!("remark.commitment", seen = quote),
            )
        }
    }))
}

fn price_remarks(submission: &ParsedSubmission, commitments: &[CueMatch]) -> Vec<ReviewRemark> {
    approval_remarks(
        "price",
        quote_mentions(submission, RiskCue::Price, commitments),
        |quote| say!("remark.price", seen = quote),
        |count| say!("remark.more_prices", n = count),
    )
}

fn deadline_remarks(submission: &ParsedSubmission, commitments: &[CueMatch]) -> Vec<ReviewRemark> {
    approval_remarks(
        "deadline",
        quote_mentions(submission, RiskCue::Deadline, commitments),
        |quote| say!("remark.deadline", seen = quote),
        |count| say!("remark.more_deadlines", n = count),
    )
}

/// Asks for approval of each of the first few distinct `quotes`, and counts the rest in one remark.
fn approval_remarks(
    key: &str,
    quotes: impl Iterator<Item = String>,
    name_one: fn(String) -> Phrase,
    count_rest: fn(usize) -> Phrase,
) -> Vec<ReviewRemark> {
    let mut seen = HashSet::new();
    let mut distinct = quotes
        .take(MAX_COUNTED_MENTIONS)
        .filter(|quote| seen.insert(quote.clone()));
    let first_quotes = distinct.by_ref().take(MAX_REMARKS_PER_RULE);
    let mut phrases: Vec<Phrase> = first_quotes.map(name_one).collect();
    let rest = distinct.count();
    if rest > 0 {
        phrases.push(count_rest(rest));
    }
    phrases
        .into_iter()
        .map(|phrase| remark(RemarkSeverity::Approval, key, phrase))
        .collect()
}

/// Quotes each mention of `cue`, except on the lines of `commitments`, which have a remark already.
fn quote_mentions(
    submission: &ParsedSubmission,
    cue: RiskCue,
    commitments: &[CueMatch],
) -> impl Iterator<Item = String> {
    // The artifacts are what goes out, and a response mostly repeats them. So the response counts
    // only if no artifact has a mention.
    let skips_response = submission
        .find_matches(cue)
        .any(|mention| mention.document_name != RESPONSE_NAME);
    submission
        .find_matches(cue)
        .filter(move |mention| !skips_response || mention.document_name != RESPONSE_NAME)
        .filter(|mention| !commitments.iter().any(|other| is_same_line(mention, other)))
        .map(|mention| mention.location_and_quote(&submission.cues))
}

fn is_same_line(first: &CueMatch, second: &CueMatch) -> bool {
    first.document_name == second.document_name && first.line == second.line
}

/// Remarks on the writer's own boasts: "it never fails", but not "according to X, it never
/// fails".
fn overclaim_remarks(submission: &ParsedSubmission) -> Vec<ReviewRemark> {
    let cues = &submission.cues;
    let boasts = submission.find_matches(RiskCue::Overclaim).filter(|boast| {
        !boast.is_quoted
            && boast.is_own_statement(cues)
            && !cues.is_match(RiskCue::Reported, boast.sentence)
    });
    first_distinct(boasts.map(|boast| {
        let phrase = say!("remark.overclaim", seen = boast.location_and_quote(cues));
        remark(REVISE, "overclaim", phrase)
    }))
}

fn single_source_remark(cues: &RiskCueMatcher, source: SourceReference) -> ReviewRemark {
    let (SourceReference::Url(name) | SourceReference::File(name)) = source;
    // A URL may hold a key in its query or before its host: `https://user:key@host/page?key=…`.
    let name = name.split('?').next().unwrap_or(name);
    let is_private = name.contains('@') || may_contain_private_data(cues, name);
    let shown_name = if is_private { "…" } else { name };
    let phrase = say!(
        "remark.single_source",
        source = truncate_chars(shown_name, MAX_QUOTE_CHARS)
    );
    remark(RemarkSeverity::Risk, "single_source", phrase)
}

/// Remarks on words such as "reportedly", except on the response's lines that have a gate finding.
fn unverified_remarks(submission: &ParsedSubmission) -> Vec<ReviewRemark> {
    let lines_with_findings: HashSet<_> = submission
        .gate_findings()
        .map(|(claim, _)| (RESPONSE_NAME, claim.line))
        .collect();
    let doubts = submission
        .find_unnegated_matches(RiskCue::Unverified)
        .filter(|doubt| !lines_with_findings.contains(&(doubt.document_name, doubt.line)));
    first_distinct(doubts.map(|doubt| {
        let quote = doubt.location_and_quote(&submission.cues);
        let phrase = say!("remark.unverified", seen = quote);
        remark(RemarkSeverity::Risk, "unverified", phrase)
    }))
}

fn invalid_pattern_remarks(policy: &Policy) -> Vec<ReviewRemark> {
    let messages = invalid_pattern_messages(policy).into_iter();
    first_distinct(messages.map(|message| remark(HOLD, "policy", message)))
}

fn remark(severity: RemarkSeverity, key: impl Into<String>, phrase: Phrase) -> ReviewRemark {
    ReviewRemark {
        severity,
        phrase,
        key: key.into(),
    }
}

/// Takes one rule's first remarks up to the limit, and skips those whose text is a repeat.
fn first_distinct(remarks: impl Iterator<Item = ReviewRemark>) -> Vec<ReviewRemark> {
    let mut texts = HashSet::new();
    remarks
        .filter(|remark| texts.insert(remark.phrase.text(Lang::En)))
        .take(MAX_REMARKS_PER_RULE)
        .collect()
}
