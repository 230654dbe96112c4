//! The order of the decision: a name, then the hints, then asking.

use super::intent::{self, CapabilityOwner};
use super::matches::RequestAnalysis;
use super::scores::{
    HintMatch, RoutingAssignee, find_hint_matches, narrow_to_ordered_work, rank_candidates,
};
use super::{Router, Routing, RoutingCandidate, RoutingTarget, acts};
use crate::base::id::AgentName;
use crate::base::phrase::{Phrase, say};
use crate::config::registry::Route;

/// Four matches against one lead by exactly 0.6, which floats would make a hair less.
const ROUNDING: f64 = 1e-9;

/// Whom the operator gave it to.
#[derive(Clone, Copy)]
pub struct ExplicitAssignee<'a> {
    pub assignee: &'a RoutingAssignee<'a>,
    pub route: Option<&'a Route>,
}

impl Router<'_> {
    pub(super) fn choose_target(
        &self,
        reading: &RequestAnalysis,
        takers: &[RoutingAssignee],
        given: Option<ExplicitAssignee>,
    ) -> Routing {
        let all = find_hint_matches(reading, takers);
        let kept = narrow_to_ordered_work(reading, takers, find_hint_matches(reading, takers));
        let mut candidates = rank_candidates(takers, &kept);
        let mut guards = acts::find_act_guards(reading);
        let chosen = match given {
            Some(given) => Ok((
                given.assignee,
                say!("routing.told", name = &given.assignee.name),
            )),
            None => self.choose_assignee(reading, takers, &kept, &candidates),
        };
        let unmatched = |taker: &RoutingAssignee| RoutingCandidate {
            id: taker.name.to_string(),
            score: 0.0,
            matched: Vec::new(),
        };
        let (taker, why) = match chosen {
            Ok(chosen) => chosen,
            Err(why) => {
                if candidates.is_empty() {
                    candidates.extend(self.configured_assignees(takers).map(unmatched));
                }
                return Routing {
                    target: None,
                    candidates,
                    guards,
                    reason: why,
                };
            }
        };
        let place = candidates
            .iter()
            .position(|candidate| candidate.id == *taker.name);
        let first = place.map_or_else(|| unmatched(taker), |place| candidates.remove(place));
        candidates.insert(0, first);

        let best = |bids: &[HintMatch]| {
            let own = bids
                .iter()
                .rev()
                .filter(|bid| bid.assignee.name == taker.name && bid.route.is_some());
            let id = &own.max_by_key(|bid| bid.terms.len())?.route?.id;
            taker.routes.iter().copied().find(|route| route.id == *id)
        };
        let route = given
            .and_then(|given| given.route)
            .or_else(|| best(&kept))
            .or_else(|| best(&all));
        let route = route.or(taker.routes.first().copied());
        let matches = |name: &AgentName, bids: &[HintMatch]| -> usize {
            bids.iter()
                .filter(|bid| bid.assignee.name == *name)
                .map(|bid| bid.terms.len())
                .sum()
        };
        let pick = |step: &Vec<AgentName>| {
            step.iter()
                .rev()
                .max_by_key(|name| (matches(name, &kept), matches(name, &all)))
                .cloned()
        };
        let then = route
            .iter()
            .flat_map(|route| &route.later_steps)
            .filter_map(pick)
            .collect();

        let hints = [&taker.names[..], &taker.hints].concat();
        let owner = CapabilityOwner {
            id: &taker.name,
            capabilities: taker.capabilities,
            hints,
            is_project: taker.is_project,
        };
        let (capability, own) =
            intent::detect_capability(reading, &owner, &self.roster.guarded_capabilities);
        guards.splice(..0, own);
        let target = RoutingTarget {
            name: taker.name.clone(),
            route: route.map(|route| route.id.clone()),
            later_agents: then,
            capability,
        };
        Routing {
            target: Some(target),
            candidates,
            guards,
            reason: why,
        }
    }

    /// Those whom the files list, without the built-in reviewer and archiver.
    fn configured_assignees<'t>(
        &self,
        takers: &'t [RoutingAssignee<'t>],
    ) -> impl Iterator<Item = &'t RoutingAssignee<'t>> {
        takers.iter().filter(|taker| {
            taker.is_project
                || !taker.routes.is_empty()
                || self.registry.agent(&taker.name).is_some()
        })
    }

    /// Who takes it and why, or why that must be asked.
    fn choose_assignee<'t>(
        &self,
        reading: &RequestAnalysis,
        takers: &'t [RoutingAssignee<'t>],
        bids: &[HintMatch],
        candidates: &[RoutingCandidate],
    ) -> Result<(&'t RoutingAssignee<'t>, Phrase), Phrase> {
        let named: Vec<_> = takers
            .iter()
            .filter_map(|taker| Some((taker, taker.find_explicit_mention(reading, takers)?)))
            .collect();
        let several = || {
            say!(
                "routing.several",
                names = candidates
                    .iter()
                    .map(|one| &*one.id)
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        };
        match named[..] {
            [] => {}
            [(taker, name)] => {
                // 봇이랑 app, or "stop the bot and build the app", is for two projects though it names one.
                let joined =
                    |mark| reading.starts_with_form("conjunctions", reading.korean_suffix(mark));
                let rivals = bids.iter().filter(|bid| {
                    taker.is_project && bid.assignee.is_project && bid.assignee.name != taker.name
                });
                let shared = rivals.flat_map(|bid| &bid.terms).any(|mark| {
                    let apart = mark.clause != name.clause
                        && reading
                            .word_ranges(reading.clauses[name.clause].range.clone())
                            .count()
                            > 1;
                    apart || joined(mark) || joined(name)
                });
                return if shared {
                    Err(several())
                } else {
                    Ok((taker, say!("routing.named", name = &taker.name)))
                };
            }
            _ => return Err(several()),
        }
        let listed: Vec<_> = self.configured_assignees(takers).collect();
        let threshold = self.roster.effective_ambiguity_threshold();
        match (candidates, &listed[..]) {
            (_, [only]) if !only.is_project && !only.has_hints() => {
                Ok((only, say!("routing.only", name = &only.name)))
            }
            (_, []) => Err(say!("routing.nobody")),
            ([first, second, ..], _)
                if first.score - second.score < (threshold - ROUNDING).max(ROUNDING) =>
            {
                Err(say!(
                    "routing.close",
                    first = &first.id,
                    second = &second.id,
                    threshold = threshold
                ))
            }
            ([first, ..], _) => {
                let taker = takers
                    .iter()
                    .find(|taker| *taker.name == first.id)
                    .ok_or_else(|| say!("routing.no_match"))?;
                let (words, score) = (first.matched.join(", "), format!("{:.2}", first.score));
                Ok((
                    taker,
                    say!(
                        "routing.hinted",
                        name = &first.id,
                        words = words,
                        score = score
                    ),
                ))
            }
            _ if self.roster.projects.len() > 1
                && reading.terms.iter().any(|mark| mark.is_cue("topics")) =>
            {
                Err(say!("routing.any_project"))
            }
            _ => Err(say!("routing.no_match")),
        }
    }
}
