//! A worker's output, read once for the triggers, the stops and the review alike.

use std::collections::BTreeSet;

use super::cues::{Cue, Cues};
use super::leaks::{self, Leak};
use super::prose::{Prose, Spot};
use super::{Document, Work};
use crate::gate::{Claim, Finding};
use crate::model::policy::Policy;

/// What the response is called where a place in it is named.
pub const RESPONSE: &str = "response";

pub struct Output<'a> {
    pub cues: Cues<'a>,
    pub work: Work<'a>,
    pub response: Prose<'a>,
    artifacts: Vec<Prose<'a>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Source<'a> {
    Url(&'a str),
    File(&'a str),
}

impl<'a> Output<'a> {
    pub fn new(policy: &'a Policy, work: Work<'a>) -> Self {
        let response = Prose::of_output(Document { name: RESPONSE, text: work.response });
        let artifacts = work.artifacts.iter().copied().map(Prose::of_output).collect();
        Self { cues: Cues::new(policy), work, response, artifacts }
    }

    fn all(&self) -> impl Iterator<Item = &Prose<'a>> {
        [&self.response].into_iter().chain(&self.artifacts)
    }

    pub fn spots(&self, cue: Cue) -> impl Iterator<Item = Spot<'_>> {
        self.all().flat_map(move |prose| prose.spots(&self.cues, cue))
    }

    pub fn undenied(&self, cue: Cue) -> impl Iterator<Item = Spot<'_>> {
        self.spots(cue).filter(|spot| !spot.is_denied(&self.cues))
    }

    /// With `restated`, also those in the task that a handoff page repeats.
    pub fn leaks(&self, restated: bool) -> Vec<Leak<'a>> {
        let texts = [self.work.response].into_iter().chain(self.work.artifacts.iter().map(|artifact| artifact.text));
        let none = Default::default();
        let of = |(prose, text): (&Prose<'a>, &'a str)| {
            leaks::find(&self.cues, Document { name: prose.name, text }, if restated { &none } else { &prose.restated })
        };
        self.all().zip(texts).flat_map(of).collect()
    }

    /// Firm words about a price, a contract or a deadline, in the writer's own voice.
    pub fn commitments(&self) -> impl Iterator<Item = Spot<'_>> {
        self.spots(Cue::Commitment).filter(|spot| {
            spot.is_asserted(&self.cues)
                && ![Cue::Tentative, Cue::Reported].into_iter().any(|cue| self.cues.has(cue, spot.sentence))
        })
    }

    pub fn findings(&self) -> impl Iterator<Item = (&'a Claim, &'a Finding)> + use<'a> {
        let claims = self.work.evidence.into_iter().flat_map(|report| &report.claims);
        claims.flat_map(|claim| claim.findings.iter().map(move |finding| (claim, finding)))
    }

    /// What the work rests on, if that is one thing.
    pub fn only_source(&self) -> Option<Source<'_>> {
        let claims = self.work.evidence.into_iter().flat_map(|report| &report.claims);
        let files =
            claims.flat_map(|claim| &claim.citations).filter(|citation| !citation.found).filter_map(|citation| {
                match &citation.supplied_from {
                    Some(address) => Some(url(address)),
                    None => citation.path.as_deref().map(Source::File),
                }
            });
        let mut sources: BTreeSet<_> = files.collect();
        sources.extend(self.findings().filter_map(|(_, finding)| match finding {
            Finding::Url { url: address } => Some(url(address)),
            _ => None,
        }));
        // A link is a source only where the text says so, which may be in a heading above it.
        let links: BTreeSet<_> = self.spots(Cue::Url).map(|spot| url(spot.words)).collect();
        if !links.is_empty() && self.spots(Cue::Sourcing).next().is_some() {
            sources.extend(links);
        }
        sources.pop_first().filter(|_| sources.is_empty())
    }
}

fn url(written: &str) -> Source<'_> {
    Source::Url(written.split('#').next().unwrap_or(written).trim_end_matches(['.', ',', ';', ':', '/']))
}
