//! A worker's response and artifacts, split into sentences, with the searches that the triggers,
//! the stops and the review share.

use std::collections::BTreeSet;
use std::iter;

use super::cue_match::CueMatch;
use super::cues::{RiskCue, RiskCueMatcher};
use super::leaks::{self, Leak};
use super::sentences::SentenceText;
use super::{NamedText, WorkerSubmission};
use crate::config::policy::Policy;
use crate::document::guard::GuardedAct;
use crate::evidence::{Claim, ClaimFinding};

/// The document name of the response, as in the location `response:3`.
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

    /// Whether the operator has approved `act` for this task.
    pub fn is_granted(&self, act: GuardedAct) -> bool {
        self.work.granted_acts.contains(&act)
    }

    fn documents(&self) -> impl Iterator<Item = &SentenceText<'a>> {
        iter::once(&self.response).chain(&self.artifacts)
    }

    /// Finds `cue` in the response and then in each artifact.
    pub fn find_matches(&self, cue: RiskCue) -> impl Iterator<Item = CueMatch<'_>> {
        self.documents()
            .flat_map(move |document| document.find_matches(&self.cues, cue))
    }

    pub fn find_unnegated_matches(&self, cue: RiskCue) -> impl Iterator<Item = CueMatch<'_>> {
        self.find_matches(cue)
            .filter(|found| !found.is_negated(&self.cues))
    }

    /// Finds secrets and personal data anywhere, even in a handoff page's copy of the task.
    pub fn find_all_leaks(&self) -> Vec<Leak<'a>> {
        self.documents()
            .flat_map(|text| leaks::find_leaks(&self.cues, text.document))
            .chain(self.find_leaks_in_markup())
            .collect()
    }

    /// Finds secrets and personal data outside a handoff page's copy of the task.
    pub fn find_leaks_in_own_words(&self) -> Vec<Leak<'a>> {
        self.documents()
            .flat_map(|text| {
                leaks::find_leaks_outside(&self.cues, text.document, &text.restated_task_lines)
            })
            .chain(self.find_leaks_in_markup())
            .collect()
    }

    /// Finds what a page hides in its scripts and comments, where its text has no leak of the kind.
    fn find_leaks_in_markup(&self) -> Vec<Leak<'a>> {
        let mut hidden = Vec::new();
        for markup in self.work.markup {
            let texts = self.work.artifacts.iter();
            let shown: Vec<Leak> = texts
                .filter(|text| text.name == markup.name)
                .flat_map(|text| leaks::find_leaks(&self.cues, *text))
                .collect();
            let mut leaks = leaks::find_leaks(&self.cues, *markup);
            leaks.retain(|leak| shown.iter().all(|other| other.kind != leak.kind));
            hidden.extend(leaks);
        }
        hidden
    }

    /// Finds the writer's own firm promises about a price, a contract or a deadline: "we guarantee
    /// delivery by June", but not if the sentence adds "subject to approval".
    pub fn find_commitments(&self) -> impl Iterator<Item = CueMatch<'_>> {
        const NOT_BINDING: [RiskCue; 2] = [RiskCue::Tentative, RiskCue::Reported];
        self.find_matches(RiskCue::Commitment).filter(|found| {
            found.is_unconditional_statement(&self.cues)
                && !self.cues.is_any_match(&NOT_BINDING, found.sentence)
        })
    }

    /// The claims that the evidence gate checked. There are none if the gate is off.
    fn claims(&self) -> &'a [Claim] {
        match self.work.evidence {
            Some(report) => &report.claims,
            None => &[],
        }
    }

    pub fn gate_findings(&self) -> impl Iterator<Item = (&'a Claim, &'a ClaimFinding)> + use<'a> {
        self.claims()
            .iter()
            .flat_map(|claim| claim.findings.iter().map(move |finding| (claim, finding)))
    }

    /// Returns the work's source, if it cites exactly one.
    pub fn only_source(&self) -> Option<SourceReference<'_>> {
        let mut sources = self.cited_sources();
        if sources.len() == 1 {
            sources.pop_first()
        } else {
            None
        }
    }

    fn cited_sources(&self) -> BTreeSet<SourceReference<'_>> {
        let mut sources = BTreeSet::new();
        for citation in self.claims().iter().flat_map(|claim| &claim.citations) {
            // The gate found these lines by itself, so the writer did not cite them.
            if citation.found {
                continue;
            }
            if let Some(url) = &citation.supplied_from {
                sources.insert(url_source(url));
            } else if let Some(path) = &citation.path {
                sources.insert(SourceReference::File(path));
            }
        }
        for (_, finding) in self.gate_findings() {
            if let ClaimFinding::Url { url, .. } = finding {
                sources.insert(url_source(url));
            }
        }

        // A link is a source only if the text says so, which may be in a heading above the link.
        let links: Vec<_> = self.find_matches(RiskCue::Url).collect();
        if !links.is_empty() && self.find_matches(RiskCue::Sourcing).next().is_some() {
            sources.extend(links.iter().map(|link| url_source(link.matched_text)));
        }
        sources
    }
}

/// Drops a URL's fragment and trailing punctuation, so that two links to one page are one source.
fn url_source(url: &str) -> SourceReference<'_> {
    let page = url.split('#').next().unwrap_or(url);
    SourceReference::Url(page.trim_end_matches(['.', ',', ';', ':', '/']))
}
