//! Narrows the hint matches to the routes that do the kind of work that the request orders.
//!
//! "Review the blog draft" holds hints of the blog route, but the blog is only the material. The
//! verb orders the kind of work `review`, so the route that reviews should win.

use super::analysis::{RequestAnalysis, Term};
use super::assignees::{Assignee, as_strs};
use super::hints::HintMatch;
use super::word_lists::WordList;
use crate::config::registry::Route;

pub fn narrow_to_ordered_work<'a>(
    request: &'a RequestAnalysis<'a>,
    assignees: &'a [Assignee<'a>],
    mut matches: Vec<HintMatch<'a>>,
) -> Vec<HintMatch<'a>> {
    let work = OrderedWork::new(request);

    if matches.iter().any(|each| work.is_done_by(each)) {
        matches.retain(|each| work.is_done_by(each) || !is_for_other_work(request, each));
    } else if matches.iter().any(|each| !work_kinds(each).is_empty()) {
        // Only the material matched, as in "find customer stories", so the verb counts as a hint.
        if let Some(verb_match) = match_first_verb(&work, assignees) {
            matches.push(verb_match);
        }
    }

    for (assignee, route) in all_routes(assignees) {
        if replaces_its_parts(route, &work, &matches) {
            let terms = matches
                .extract_if(.., |each| is_part_of(route, each))
                .flat_map(|part| part.terms)
                .collect();
            matches.push(HintMatch {
                assignee,
                route: Some(route),
                terms,
            });
        }
    }

    while let Some((first, later)) = find_later_step(&work, &matches) {
        let terms = std::mem::take(&mut matches[later].terms);
        matches[first].terms.extend(terms);
        matches.remove(later);
    }
    matches
}

/// Whether the request has something written, and reviewed only in a later clause. A reviewer alone
/// would end such a task with nothing written.
pub fn orders_draft_before_review(request: &RequestAnalysis) -> bool {
    let work = OrderedWork::new(request);
    let first_clause_of = |kind| {
        let verb = work
            .verbs
            .iter()
            .find(|verb| verb.list == WordList::Work(kind))?;
        Some(verb.clause)
    };
    match (first_clause_of("draft"), first_clause_of("review")) {
        (Some(draft), Some(review)) => draft < review,
        _ => false,
    }
}

/// The work verbs that the request orders, in the order of the text.
struct OrderedWork<'a> {
    verbs: Vec<&'a Term<'a>>,
}

impl<'a> OrderedWork<'a> {
    fn new(request: &'a RequestAnalysis<'a>) -> Self {
        let verbs = request
            .terms
            .iter()
            .filter(|term| term.is_work_verb() && request.is_ordered(term))
            .collect();
        Self { verbs }
    }

    /// The byte offset at which the request first orders this kind of work.
    fn offset_of_kind(&self, kind: &str) -> Option<usize> {
        let list = WordList::Work(kind);
        let verb = self.verbs.iter().find(|verb| verb.list == list)?;
        Some(verb.range.start)
    }

    /// The byte offset at which the request first orders any work that the match's route does.
    fn offset_of_match(&self, hint_match: &HintMatch) -> Option<usize> {
        as_strs(work_kinds(hint_match))
            .filter_map(|kind| self.offset_of_kind(kind))
            .min()
    }

    fn is_done_by(&self, hint_match: &HintMatch) -> bool {
        self.offset_of_match(hint_match).is_some()
    }

    /// Whether the request orders all these kinds of work, in this order.
    fn has_in_order(&self, kinds: &[String]) -> bool {
        let offsets: Option<Vec<usize>> = as_strs(kinds)
            .map(|kind| self.offset_of_kind(kind))
            .collect();
        offsets.is_some_and(|offsets| offsets.is_sorted())
    }
}

fn work_kinds<'a>(hint_match: &HintMatch<'a>) -> &'a [String] {
    match hint_match.route {
        Some(route) => &route.work_kinds,
        None => &[],
    }
}

fn all_routes<'a>(
    assignees: &'a [Assignee<'a>],
) -> impl Iterator<Item = (&'a Assignee<'a>, &'a Route)> {
    assignees
        .iter()
        .flat_map(|assignee| assignee.routes.iter().map(move |route| (assignee, *route)))
}

/// Whether the match's route does a single kind of work, of which the request shows no sign. In
/// "review the broken links", "broken links" is a sign of the kind `file`.
fn is_for_other_work(request: &RequestAnalysis, hint_match: &HintMatch) -> bool {
    let [kind] = work_kinds(hint_match) else {
        return false;
    };
    let signs = WordList::WorkSigns(kind);
    !request.terms.iter().any(|term| term.list == signs)
}

/// Makes the first ordered verb a match for the route that does just its kind of work. Returns
/// `None` if several routes do, or if the verb is of several kinds, as "check" is.
fn match_first_verb<'a>(
    work: &OrderedWork<'a>,
    assignees: &'a [Assignee<'a>],
) -> Option<HintMatch<'a>> {
    let (&verb, other_verbs) = work.verbs.split_first()?;
    if other_verbs.iter().any(|other| other.range == verb.range) {
        return None;
    }
    let WordList::Work(kind) = verb.list else {
        return None;
    };

    let routes: Vec<_> = all_routes(assignees)
        .filter(|(_, route)| route.work_kinds == [kind])
        .collect();
    let [(assignee, route)] = routes[..] else {
        return None;
    };
    Some(HintMatch {
        assignee,
        route: Some(route),
        terms: vec![verb],
    })
}

/// Whether a route of several kinds of work takes over from the routes that each do one of them.
/// It does if its own hints match, or if the request orders each kind in turn, as in "collect the
/// news and write a blog post".
fn replaces_its_parts(route: &Route, work: &OrderedWork, matches: &[HintMatch]) -> bool {
    if route.work_kinds.len() <= 1 {
        return false;
    }
    if matches.iter().any(|each| each.route == Some(route)) {
        return true;
    }
    work.has_in_order(&route.work_kinds)
        && as_strs(&route.work_kinds).all(|kind| {
            let parts = matches
                .iter()
                .filter(|each| is_part_of(route, each) && work_kinds(each) == [kind]);
            parts.count() == 1
        })
}

/// Whether the match is for a route that one of the agents of `route` leads.
fn is_part_of(route: &Route, hint_match: &HintMatch) -> bool {
    let agent = &hint_match.assignee.name;
    hint_match.route.is_some() && (*agent == route.primary || route.later_agents.contains(agent))
}

/// Finds two matches of which the second is only a later step of the first, and returns their
/// indices. "Draft it and then review it" is for the drafting route, which includes the review.
fn find_later_step(work: &OrderedWork, matches: &[HintMatch]) -> Option<(usize, usize)> {
    for (first_index, first) in matches.iter().enumerate() {
        let (Some(route), Some(first_offset)) = (first.route, work.offset_of_match(first)) else {
            continue;
        };
        for (later_index, later) in matches.iter().enumerate() {
            if later_index != first_index
                && route.later_agents.contains(&later.assignee.name)
                && let Some(later_offset) = work.offset_of_match(later)
                && first_offset <= later_offset
            {
                return Some((first_index, later_index));
            }
        }
    }
    None
}
