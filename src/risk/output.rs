//! A worker's output, read once for the triggers, the stops and the review alike.

use std::collections::BTreeSet;

use super::cues::{RiskCue, RiskCueMatcher};
use super::leaks::{self, Leak};
use super::prose::{CueMatch, SentenceText};
use super::{NamedText, WorkerSubmission};
use crate::config::policy::Policy;
use crate::evidence::{Claim, ClaimFinding};

/// What the response is called where a place in it is named.
pub const RESPONSE_NAME: &str = "response";

pub struct ParsedSubmission<'a> {
    pub cues: RiskCueMatcher<'a>,
    pub work: WorkerSubmission<'a>,
    pub response: SentenceText<'a>,
    artifacts: Vec<SentenceText<'a>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum SourceReference<'a> {
    Url(&'a str),
    File(&'a str),
}

impl<'a> ParsedSubmission<'a> {
    pub fn new(policy: &'a Policy, work: WorkerSubmission<'a>) -> Self {
        let response = SentenceText::from_worker_output(NamedText {
            name: RESPONSE_NAME,
            text: work.response,
        });
        let artifacts = work
            .artifacts
            .iter()
            .copied()
            .map(SentenceText::from_worker_output)
            .collect();
        Self {
            cues: RiskCueMatcher::new(policy),
            work,
            response,
            artifacts,
        }
    }

    fn all(&self) -> impl Iterator<Item = &SentenceText<'a>> {
        [&self.response].into_iter().chain(&self.artifacts)
    }

    pub fn find_matches(&self, cue: RiskCue) -> impl Iterator<Item = CueMatch<'_>> {
        self.all()
            .flat_map(move |prose| prose.find_matches(&self.cues, cue))
    }

    pub fn find_unnegated_matches(&self, cue: RiskCue) -> impl Iterator<Item = CueMatch<'_>> {
        self.find_matches(cue)
            .filter(|spot| !spot.is_negated(&self.cues))
    }

    /// With `restated`, also those in the task that a handoff page repeats.
    pub fn find_leaks(&self, restated: bool) -> Vec<Leak<'a>> {
        let texts = [self.work.response]
            .into_iter()
            .chain(self.work.artifacts.iter().map(|artifact| artifact.text));
        let none = Default::default();
        let of = |(prose, text): (&SentenceText<'a>, &'a str)| {
            leaks::find_leaks(
                &self.cues,
                NamedText {
                    name: prose.name,
                    text,
                },
                if restated {
                    &none
                } else {
                    &prose.restated_task_lines
                },
            )
        };
        self.all().zip(texts).flat_map(of).collect()
    }

    /// Firm words about a price, a contract or a deadline, in the writer's own voice.
    pub fn find_commitments(&self) -> impl Iterator<Item = CueMatch<'_>> {
        self.find_matches(RiskCue::Commitment).filter(|spot| {
            spot.is_unconditional_statement(&self.cues)
                && ![RiskCue::Tentative, RiskCue::Reported]
                    .into_iter()
                    .any(|cue| self.cues.is_match(cue, spot.sentence))
        })
    }

    pub fn gate_findings(&self) -> impl Iterator<Item = (&'a Claim, &'a ClaimFinding)> + use<'a> {
        let claims = self
            .work
            .evidence
            .into_iter()
            .flat_map(|report| &report.claims);
        claims.flat_map(|claim| claim.findings.iter().map(move |finding| (claim, finding)))
    }

    /// What the work rests on, if that is one thing.
    pub fn only_source(&self) -> Option<SourceReference<'_>> {
        let claims = self
            .work
            .evidence
            .into_iter()
            .flat_map(|report| &report.claims);
        let files = claims
            .flat_map(|claim| &claim.citations)
            .filter(|citation| !citation.found)
            .filter_map(|citation| match &citation.supplied_from {
                Some(address) => Some(url(address)),
                None => citation.path.as_deref().map(SourceReference::File),
            });
        let mut sources: BTreeSet<_> = files.collect();
        sources.extend(
            self.gate_findings()
                .filter_map(|(_, finding)| match finding {
                    ClaimFinding::Url { url: address } => Some(url(address)),
                    _ => None,
                }),
        );
        // A link is a source only where the text says so, which may be in a heading above it.
        let links: BTreeSet<_> = self
            .find_matches(RiskCue::Url)
            .map(|spot| url(spot.matched_text))
            .collect();
        if !links.is_empty() && self.find_matches(RiskCue::Sourcing).next().is_some() {
            sources.extend(links);
        }
        sources.pop_first().filter(|_| sources.is_empty())
    }
}

fn url(written: &str) -> SourceReference<'_> {
    SourceReference::Url(
        written
            .split('#')
            .next()
            .unwrap_or(written)
            .trim_end_matches(['.', ',', ';', ':', '/']),
    )
}
