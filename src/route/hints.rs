//! Finds the hints that a request holds, and scores each assignee by its share of them.

use std::cmp::Reverse;

use super::RoutingCandidate;
use super::analysis::{RequestAnalysis, Term};
use super::assignees::{Assignee, as_strs};
use super::names::find_meant_words;
use super::word_lists::WordList;
use crate::config::registry::Route;

/// How many preceding hints are searched for a longer one that covers a hint. The bound keeps a
/// long request from taking quadratic time.
const MAX_PRECEDING_HINTS: usize = 32;

/// The hints of one route, or of the assignee itself, that the request holds.
#[derive(Clone)]
pub struct HintMatch<'a> {
    pub assignee: &'a Assignee<'a>,
    /// `None` for the assignee's own hints.
    pub route: Option<&'a Route>,
    pub terms: Vec<&'a Term<'a>>,
}

/// Returns a match for each route and each assignee that has a hint in the request.
pub fn find_hint_matches<'a>(
    request: &'a RequestAnalysis<'a>,
    assignees: &'a [Assignee<'a>],
) -> Vec<HintMatch<'a>> {
    let mut matches = Vec::new();
    for assignee in assignees {
        // A name counts as a hint of the first route that its agent leads.
        for (index, route) in assignee.routes.iter().enumerate() {
            let mut hints: Vec<&str> = as_strs(&route.intent_hints).collect();
            if index == 0 {
                hints.extend(&assignee.names);
            }
            matches.push(HintMatch {
                assignee,
                route: Some(route),
                terms: find_meant_words(request, &hints),
            });
        }

        let mut hints = assignee.hints.clone();
        if assignee.routes.is_empty() {
            hints.extend(&assignee.names);
        }
        matches.push(HintMatch {
            assignee,
            route: None,
            terms: find_meant_words(request, &hints),
        });
    }

    drop_parts_of_longer_hints(&mut matches);
    matches.retain(|hint_match| !hint_match.terms.is_empty());
    matches
}

/// A project's hint beats a general agent's. Where a project matches, an agent's match is dropped
/// if it rests on one of the same words, or on nothing but verbs such as "summarise".
pub fn prefer_projects(request: &RequestAnalysis, matches: &mut Vec<HintMatch>) {
    let of_projects = matches.iter().filter(|each| each.assignee.is_project);
    let taken: Vec<usize> = of_projects
        .flat_map(|each| &each.terms)
        .map(|term| term.range.start)
        .collect();
    if taken.is_empty() {
        return;
    }
    let is_verb = |hint: &&Term| {
        let mut terms = request.terms_near_in_clause(hint);
        terms.any(|other| other.range == hint.range && other.list == WordList::Work("collect"))
    };
    matches.retain(|each| {
        let shares_a_word = each
            .terms
            .iter()
            .any(|term| taken.contains(&term.range.start));
        each.assignee.is_project || !(shares_a_word || each.terms.iter().all(is_verb))
    });
}

/// The longest hint takes its words: "blog post" is one match, and "release notes" is no release.
fn drop_parts_of_longer_hints(matches: &mut [HintMatch]) {
    let mut all_hints: Vec<&Term> = matches
        .iter()
        .flat_map(|hint_match| hint_match.terms.iter().copied())
        .collect();
    all_hints.sort_by_key(|hint| hint.range.start);

    for hint_match in matches {
        hint_match.terms.retain(|hint| {
            let started = all_hints.partition_point(|other| other.range.start <= hint.range.start);
            let preceding = &all_hints[started.saturating_sub(MAX_PRECEDING_HINTS)..started];
            !preceding.iter().any(|other| other.strictly_covers(hint))
        });
    }
}

/// Scores each assignee that has a match by its share of all the matched hints, the best first.
pub fn rank_candidates(assignees: &[Assignee], matches: &[HintMatch]) -> Vec<RoutingCandidate> {
    let mut candidates = Vec::new();
    for assignee in assignees {
        let matched = distinct_hints(assignee, matches);
        if !matched.is_empty() {
            candidates.push(RoutingCandidate {
                id: assignee.name.to_string(),
                score: 0.0,
                matched,
            });
        }
    }

    let total: usize = candidates.iter().map(|each| each.matched.len()).sum();
    for candidate in &mut candidates {
        candidate.score = candidate.matched.len() as f64 / total as f64;
    }
    candidates.sort_by_key(|candidate| Reverse(candidate.matched.len()));
    candidates
}

/// Lists the assignee's matched hints in the request's order. A repeated hint counts once.
fn distinct_hints(assignee: &Assignee, matches: &[HintMatch]) -> Vec<String> {
    let mut terms: Vec<&Term> = matches
        .iter()
        .filter(|hint_match| hint_match.assignee.name == assignee.name)
        .flat_map(|hint_match| hint_match.terms.iter().copied())
        .collect();
    terms.sort_by_key(|term| term.range.start);
    terms.dedup_by_key(|term| term.range.start);

    let mut hints: Vec<String> = Vec::new();
    for term in terms {
        if !hints.iter().any(|hint| hint == term.entry) {
            hints.push(term.entry.to_owned());
        }
    }
    hints
}
