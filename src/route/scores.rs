//! What speaks for each agent and project: its name, its hints, and the hints of the routes that it leads.

use super::intent::capability_name_words;
use super::matches::{
    CONFIGURED_TERMS, MatchedTerm, RequestAnalysis, WORK_SIGNS_TABLE, WORK_TABLE,
};
use super::{Router, RoutingCandidate};
use crate::base::id::AgentName;
use crate::base::text::is_hangul;
use crate::config::capability::Capability;
use crate::config::registry::{BUILT_IN_AGENTS, Route};

/// An agent or a project.
pub struct RoutingAssignee<'a> {
    pub name: AgentName,
    pub names: Vec<&'a str>,
    pub hints: Vec<&'a str>,
    pub capabilities: &'a [Capability],
    pub routes: Vec<&'a Route>,
    pub is_project: bool,
}

/// The hints of one route, or a taker's own, that the request holds.
pub struct HintMatch<'a> {
    pub assignee: &'a RoutingAssignee<'a>,
    pub route: Option<&'a Route>,
    pub terms: Vec<&'a MatchedTerm<'a>>,
}

pub fn as_strs(words: &[String]) -> impl Iterator<Item = &str> {
    words.iter().map(String::as_str)
}

impl<'a> Router<'a> {
    pub(super) fn assignees(&self) -> Vec<RoutingAssignee<'a>> {
        let routes = &self.registry.routes;
        let taker = |name: &AgentName,
                     handle: &'a str,
                     aliases: &'a [String],
                     capabilities: &'a [Capability]| {
            RoutingAssignee {
                name: name.clone(),
                names: [handle].into_iter().chain(as_strs(aliases)).collect(),
                hints: capabilities
                    .iter()
                    .flat_map(|capability| as_strs(&capability.hints))
                    .collect(),
                capabilities,
                routes: routes
                    .iter()
                    .filter(|route| route.primary == *name)
                    .collect(),
                is_project: false,
            }
        };
        let mut all = Vec::new();
        for project in &self.roster.projects {
            let mut one = RoutingAssignee {
                is_project: true,
                ..taker(
                    &project.id,
                    &project.id,
                    &project.aliases,
                    &project.capabilities,
                )
            };
            one.hints
                .extend(as_strs(if project.intent_hints.is_empty() {
                    &project.tags
                } else {
                    &project.intent_hints
                }));
            all.push(one);
        }
        // A project's id wins over an agent of the same name, which then only serves it.
        for agent in self
            .registry
            .agents
            .iter()
            .filter(|agent| self.roster.project(&agent.name).is_none())
        {
            let mut one = taker(
                &agent.name,
                &agent.name,
                &agent.aliases,
                &agent.capabilities,
            );
            one.hints.extend(as_strs(&agent.intent_hints));
            let alone = self.registry.agents.len() == 1 && self.roster.projects.is_empty();
            if !alone
                && agent.intent_hints.is_empty()
                && one.routes.iter().all(|route| route.intent_hints.is_empty())
            {
                let abilities = agent
                    .capabilities
                    .iter()
                    .map(|capability| capability.id.as_str());
                one.hints.extend(
                    as_strs(&agent.tags)
                        .chain(as_strs(&agent.skills))
                        .chain(abilities),
                );
            }
            all.push(one);
        }
        let routed = routes
            .iter()
            .flat_map(|route| [&route.primary].into_iter().chain(&route.later_agents))
            .map(|name| &**name);
        for handle in routed.chain(BUILT_IN_AGENTS) {
            if let Some(name) = AgentName::new(handle)
                .ok()
                .filter(|_| !all.iter().any(|known| known.has_name(handle)))
            {
                all.push(taker(&name, handle, &[], &[]));
            }
        }
        all
    }

    /// Every word of the registry and the roster that a request is searched for.
    pub(super) fn configured_terms(&self, takers: &[RoutingAssignee<'a>]) -> Vec<&'a str> {
        let listed = takers
            .iter()
            .flat_map(|taker| taker.capabilities)
            .map(|capability| capability.id.as_str());
        let abilities = listed
            .chain(as_strs(&self.roster.guarded_capabilities))
            .flat_map(|id| capability_name_words(id).into_iter().chain([id]));
        let hints = takers
            .iter()
            .flat_map(|taker| taker.names.iter().chain(&taker.hints))
            .copied();
        let routes = self
            .registry
            .routes
            .iter()
            .flat_map(|route| as_strs(&route.intent_hints));
        let mut words: Vec<_> = hints.chain(routes).chain(abilities).collect();
        words.sort_unstable();
        words.dedup();
        words
    }
}

impl RoutingAssignee<'_> {
    pub fn has_name(&self, name: &str) -> bool {
        self.names
            .iter()
            .any(|own| own.to_lowercase() == name.to_lowercase())
    }

    fn has_hint(&self, word: &str) -> bool {
        let routes = self
            .routes
            .iter()
            .flat_map(|route| as_strs(&route.intent_hints));
        self.hints
            .iter()
            .copied()
            .chain(routes)
            .any(|hint| hint.eq_ignore_ascii_case(word))
    }

    pub fn has_hints(&self) -> bool {
        !self.hints.is_empty()
            || self
                .routes
                .iter()
                .any(|route| !route.intent_hints.is_empty())
    }

    /// Where the request names it outright. An agent must be spoken to: "review Nora's draft" is not for Nora.
    pub fn find_explicit_mention<'r>(
        &'r self,
        reading: &'r RequestAnalysis,
        all: &[RoutingAssignee],
    ) -> Option<&'r MatchedTerm<'r>> {
        reading.find_configured_terms(&self.names).find(|mark| {
            let others = || all.iter().filter(|other| other.name != self.name);
            let longer = |other: &MatchedTerm| {
                other.list == CONFIGURED_TERMS
                    && other.strictly_covers(mark)
                    && others().any(|o| o.has_hint(other.term) || o.has_name(other.term))
            };
            let shared = others().any(|other| other.has_hint(mark.term))
                || reading.terms_near_in_clause(mark).any(longer);
            is_meant(reading, mark)
                && if self.is_project {
                    !shared
                } else {
                    is_addressed(reading, mark)
                }
        })
    }
}

fn is_meant(reading: &RequestAnalysis, mark: &MatchedTerm) -> bool {
    let in_idiom = !mark.term.contains(' ')
        && reading
            .terms_near_in_clause(mark)
            .any(|other| other.is_cue("not_names") && other.strictly_covers(mark));
    !in_idiom && !reading.is_refused(mark)
}

fn is_addressed(reading: &RequestAnalysis, mark: &MatchedTerm) -> bool {
    let (tail, rest) = (reading.korean_suffix(mark), &reading.text[mark.range.end..]);
    if !tail.is_empty() {
        return reading.starts_with_form("addressed", tail);
    }
    let next = reading.word_after(mark);
    let calls = next.is_empty()
        || next.starts_with(is_hangul)
        || reading.terms_near_in_clause(mark).any(|other| {
            other.range.start == mark.range.end + 1
                && (other.list.0 == WORK_TABLE || other.is_cue("openers") || other.is_cue("reads"))
        });
    !rest.starts_with(['\'', '’'])
        && (reading.cue_before(mark, "addresses").is_some()
            || (reading.starts_clause(mark) && calls))
}

pub fn find_hint_matches<'a>(
    reading: &'a RequestAnalysis<'a>,
    takers: &'a [RoutingAssignee<'a>],
) -> Vec<HintMatch<'a>> {
    let mut bids = Vec::new();
    for taker in takers {
        let found = |terms: Vec<&str>| -> Vec<&MatchedTerm> {
            let own = reading
                .terms
                .iter()
                .filter(|mark| mark.list == CONFIGURED_TERMS && terms.contains(&mark.term));
            own.filter(|mark| is_meant(reading, mark)).collect()
        };
        // A name that is only mentioned counts as a hint of the first route that its agent leads.
        let mut names = taker.names.clone();
        for route in &taker.routes {
            bids.push(HintMatch {
                assignee: taker,
                route: Some(route),
                terms: found(
                    as_strs(&route.intent_hints)
                        .chain(names.drain(..))
                        .collect(),
                ),
            });
        }
        bids.push(HintMatch {
            assignee: taker,
            route: None,
            terms: found([names, taker.hints.clone()].concat()),
        });
    }
    // The longest hint takes its words: "blog post" is one match, and "release notes" is no release.
    let mut all: Vec<&MatchedTerm> = bids
        .iter()
        .flat_map(|bid| bid.terms.iter().copied())
        .collect();
    all.sort_by_key(|mark| mark.range.start);
    for bid in &mut bids {
        bid.terms.retain(|mark| {
            let upto = all.partition_point(|other| other.range.start <= mark.range.start);
            !all[..upto]
                .iter()
                .rev()
                .take(32)
                .any(|other| other.strictly_covers(mark))
        });
    }
    bids.retain(|bid| !bid.terms.is_empty());
    bids
}

/// Keeps the routes that do the work that is ordered. In "review the blog draft" the blog is only the material.
pub fn narrow_to_ordered_work<'a>(
    reading: &'a RequestAnalysis<'a>,
    takers: &'a [RoutingAssignee<'a>],
    mut bids: Vec<HintMatch<'a>>,
) -> Vec<HintMatch<'a>> {
    let orders: Vec<&MatchedTerm> = reading
        .terms
        .iter()
        .filter(|mark| mark.list.0 == WORK_TABLE && reading.is_ordered(mark))
        .collect();
    let place = |kind: &str| {
        orders
            .iter()
            .find(|mark| mark.list.1 == kind)
            .map(|mark| mark.range.start)
    };
    let ordered = |bid: &HintMatch| {
        bid.route
            .and_then(|route| as_strs(&route.work_kinds).filter_map(place).min())
    };
    let signed = |kind: &str| {
        reading
            .terms
            .iter()
            .any(|mark| mark.list == (WORK_SIGNS_TABLE, kind))
    };
    if bids.iter().any(|bid| ordered(bid).is_some()) {
        bids.retain(|bid| {
            ordered(bid).is_some()
                || bid
                    .route
                    .is_none_or(|route| route.work_kinds.len() != 1 || signed(&route.work_kinds[0]))
        });
    } else if bids
        .iter()
        .any(|bid| bid.route.is_some_and(|route| !route.work_kinds.is_empty()))
    {
        // Only the material matched, as in "find customer stories". The verb is then a match for whoever does such work.
        let plain = |mark: &&&MatchedTerm| {
            orders
                .iter()
                .filter(|other| other.range == mark.range)
                .take(2)
                .count()
                == 1
        };
        for order in orders.iter().take(1).filter(plain) {
            let routes = takers
                .iter()
                .flat_map(|taker| taker.routes.iter().map(move |route| (taker, *route)));
            if let [(taker, route)] = routes
                .filter(|(_, route)| route.work_kinds == [order.list.1])
                .collect::<Vec<_>>()[..]
            {
                bids.push(HintMatch {
                    assignee: taker,
                    route: Some(route),
                    terms: vec![order],
                });
            }
        }
    }
    // A route of several kinds of work takes over from the routes that each do one of them.
    for (taker, route) in takers
        .iter()
        .flat_map(|taker| taker.routes.iter().map(move |route| (taker, *route)))
    {
        let runs = |bid: &HintMatch| {
            bid.route.is_some()
                && (bid.assignee.name == route.primary
                    || route.later_agents.contains(&bid.assignee.name))
        };
        let does = |kind: &str| {
            bids.iter()
                .filter(|bid| runs(bid) && bid.route.is_some_and(|own| own.work_kinds == [kind]))
                .count()
        };
        let places: Option<Vec<usize>> = as_strs(&route.work_kinds).map(place).collect();
        let whole = route.work_kinds.len() > 1
            && places.is_some_and(|at| at.is_sorted())
            && as_strs(&route.work_kinds).all(|kind| does(kind) == 1);
        if whole || (route.work_kinds.len() > 1 && bids.iter().any(|bid| bid.route == Some(route)))
        {
            let marks = bids
                .extract_if(.., |bid| runs(bid))
                .flat_map(|bid| bid.terms)
                .collect();
            bids.push(HintMatch {
                assignee: taker,
                route: Some(route),
                terms: marks,
            });
        }
    }
    // "Draft it and then review it" is the drafting route, whose later steps hold the review.
    let follows = |first: &HintMatch, later: &HintMatch| {
        first
            .route
            .is_some_and(|route| route.later_agents.contains(&later.assignee.name))
            && ordered(first)
                .zip(ordered(later))
                .is_some_and(|(first, later)| first <= later)
    };
    while let Some((first, later)) = (0..bids.len())
        .flat_map(|first| (0..bids.len()).map(move |later| (first, later)))
        .find(|(first, later)| first != later && follows(&bids[*first], &bids[*later]))
    {
        let marks = std::mem::take(&mut bids[later].terms);
        bids[first].terms.extend(marks);
        bids.remove(later);
    }
    bids
}

/// Each taker's share of the matches, the best first. A hint counts once, however often it is said.
pub fn rank_candidates(takers: &[RoutingAssignee], bids: &[HintMatch]) -> Vec<RoutingCandidate> {
    let candidate = |taker: &RoutingAssignee| {
        let mut marks: Vec<&MatchedTerm> = bids
            .iter()
            .filter(|bid| bid.assignee.name == taker.name)
            .flat_map(|bid| bid.terms.clone())
            .collect();
        marks.sort_by_key(|mark| mark.range.start);
        marks.dedup_by_key(|mark| mark.range.start);
        let mut matched: Vec<String> = Vec::new();
        for mark in marks {
            if !matched.iter().any(|term| term == mark.term) {
                matched.push(mark.term.to_owned());
            }
        }
        Some(RoutingCandidate {
            id: taker.name.to_string(),
            score: 0.0,
            matched,
        })
        .filter(|one| !one.matched.is_empty())
    };
    let mut all: Vec<_> = takers.iter().filter_map(candidate).collect();
    let total: usize = all.iter().map(|one| one.matched.len()).sum();
    all.iter_mut()
        .for_each(|one| one.score = one.matched.len() as f64 / total as f64);
    all.sort_by_key(|one| std::cmp::Reverse(one.matched.len()));
    all
}
