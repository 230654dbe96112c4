//! The built-in reviewer.

use std::collections::HashSet;

use super::cues::Cue;
use super::leaks::{self, Kind, Leak};
use super::output::{Output, RESPONSE, Source};
use super::prose::Spot;
use super::{Remark, Review, Weight, Work};
use crate::gate::Severity;
use crate::model::guard::Act;
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::policy::Policy;
use crate::model::text::shorten;
use crate::model::words::{Verdict, Vocabulary, fold};

/// One rule makes at most this many remarks, so that a price list cannot bury the rest.
const MOST_REMARKS: usize = 5;
const REVISE: Weight = Weight::Fault(Verdict::ReviseRequired);

pub fn review(policy: &Policy, work: Work) -> Review {
    let output = &Output::new(policy, work);
    let broken = super::flaws(policy).into_iter().map(|phrase| remark(Weight::Fault(Verdict::Hold), "policy", phrase));
    let mut remarks =
        [private(output), evidence(output), terms(output), overclaims(output), doubts(output), few(broken)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>();
    remarks.sort_by_key(|remark| (std::cmp::Reverse(remark.weight.verdict()), remark.weight));
    Review { verdict: remarks.first().map_or(Verdict::Pass, |remark| remark.weight.verdict()), remarks }
}

impl Weight {
    fn verdict(self) -> Verdict {
        match self {
            Self::Fault(verdict) => verdict,
            Self::Approval | Self::Risk => Verdict::Pass,
        }
    }
}

fn remark(weight: Weight, key: impl Into<String>, phrase: Phrase) -> Remark {
    Remark { weight, phrase, key: key.into() }
}

fn few(remarks: impl Iterator<Item = Remark>) -> Vec<Remark> {
    let mut said = HashSet::new();
    remarks.filter(|remark| said.insert(remark.phrase.text(Lang::En))).take(MOST_REMARKS).collect()
}

fn private(output: &Output) -> Vec<Remark> {
    let granted = output.work.granted.contains(&Act::CustomerData);
    let mut leaks = output.leaks(true);
    leaks.sort_by_key(|leak| leak.kind);
    few(leaks.into_iter().map(|Leak { kind, name, line }| {
        let (place, what) = (format!("{name}:{line}"), kind.label());
        let (weight, phrase) = match kind {
            Kind::Secret => (Weight::Fault(Verdict::Escalate), say!("remark.secret", place = place, what = what)),
            _ if granted => (Weight::Approval, say!("remark.granted_data", place = place, what = what)),
            _ => (Weight::Fault(Verdict::Hold), say!("remark.personal", place = place, what = what)),
        };
        remark(weight, kind.name(), phrase)
    }))
}

fn evidence(output: &Output) -> Vec<Remark> {
    let of = |severity, weight| {
        few(output.findings().filter(|(_, finding)| finding.severity() == severity).map(|(claim, finding)| {
            let (place, what) =
                (format!("{}:{}", claim.file.as_deref().unwrap_or(RESPONSE), claim.line), finding.phrase());
            let private = [&claim.text, &what.text(Lang::En)].iter().any(|text| leaks::is_private(&output.cues, text));
            let value = finding.missing().filter(|_| !private).map_or_else(|| what.code().to_owned(), fold);
            let phrase = match (private, finding.fix()) {
                (false, Some(fix)) => say!("remark.unsupported", place = place, what = what, fix = fix),
                (false, None) => say!("remark.unchecked", place = place, what = what),
                (true, Some(_)) => say!("remark.unsupported_private", place = place),
                (true, None) => say!("remark.unchecked_private", place = place),
            };
            remark(weight, format!("evidence:{value}"), phrase)
        }))
    };
    of(Severity::Miss, REVISE).into_iter().chain(of(Severity::Risk, Weight::Risk)).collect()
}

/// Prices and deadlines. A line that commits to one is not also said to mention it.
fn terms(output: &Output) -> Vec<Remark> {
    let seen = |spot: &Spot| spot.seen(&output.cues);
    let firm: Vec<_> = output.commitments().take(MOST_REMARKS).collect();
    let mut remarks = few(firm.iter().map(|spot| match output.work.granted.contains(&Act::Commit) {
        true => remark(Weight::Approval, "commitment", say!("remark.granted_commitment", seen = seen(spot))),
        false => remark(REVISE, "commitment", say!("remark.commitment", seen = seen(spot))),
    }));
    let mentions = |cue| {
        // It is the artifacts that go out, and a response mostly repeats them.
        let in_artifacts = output.spots(cue).any(|spot| spot.name != RESPONSE);
        let spots = output.spots(cue).filter(move |spot| !in_artifacts || spot.name != RESPONSE);
        spots.filter(|spot| firm.iter().all(|firm| (firm.name, firm.line) != (spot.name, spot.line)))
    };
    let item = |key, phrase| remark(Weight::Approval, key, phrase);
    remarks.extend(few(mentions(Cue::Price).map(|spot| item("price", say!("remark.price", seen = seen(&spot))))));
    remarks
        .extend(few(mentions(Cue::Deadline).map(|spot| item("deadline", say!("remark.deadline", seen = seen(&spot))))));
    remarks
}

fn overclaims(output: &Output) -> Vec<Remark> {
    let cues = &output.cues;
    let own = |spot: &Spot| !spot.quoted && spot.is_stated(cues) && !cues.has(Cue::Reported, spot.sentence);
    few(output
        .spots(Cue::Overclaim)
        .filter(own)
        .map(|spot| remark(REVISE, "overclaim", say!("remark.overclaim", seen = spot.seen(cues)))))
}

fn doubts(output: &Output) -> Vec<Remark> {
    let cues = &output.cues;
    let single = output.only_source().map(|(Source::Url(name) | Source::File(name))| {
        // The query of an address, and what stands before its host, may be a key.
        let name = name.split('?').next().filter(|name| !name.contains('@') && !leaks::is_private(cues, name));
        remark(Weight::Risk, "single_source", say!("remark.single_source", source = shorten(name.unwrap_or("…"), 120)))
    });
    let gated: HashSet<_> = output.findings().map(|(claim, _)| (RESPONSE, claim.line)).collect();
    let marked = output.undenied(Cue::Unverified).filter(|spot| !gated.contains(&(spot.name, spot.line)));
    let marked =
        marked.map(|spot| remark(Weight::Risk, "unverified", say!("remark.unverified", seen = spot.seen(cues))));
    single.into_iter().chain(few(marked)).collect()
}
