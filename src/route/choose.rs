//! Chooses who takes a request: by `--to`, else by a name in the request, else as the operator
//! placed a like request, else by hints, else by descriptions. If none of those gives one clear answer, the operator is asked.

use super::acts::{Workplace, find_act_guards};
use super::analysis::RequestAnalysis;
use super::assignees::{Assignee, ExplicitAssignee};
use super::capabilities::detect_capability;
use super::hints::{HintMatch, find_hint_matches, prefer_projects, rank_candidates};
use super::names::{NamedAssignee, find_named_assignees};
use super::word_lists::{Cue, Form};
use super::work_kinds::{narrow_to_ordered_work, orders_draft_before_review};
use super::{Router, Routing, RoutingCandidate, RoutingTarget};
use crate::base::id::AgentName;
use crate::base::phrase::{Phrase, say};
use crate::base::terms::{are_alike, count_shared_words};
use crate::base::text::truncate_chars;
use crate::config::registry::Route;
use crate::config::routing_examples::{EXAMPLES_FILE, RoutingExample};

/// The tolerance for comparing scores. Four matches against one lead by exactly 0.6, which floats
/// would make slightly less.
const SCORE_TOLERANCE: f64 = 1e-9;

/// A description must have this many of a request's words, unless its owner has no hints at all.
const MIN_DESCRIBED_WORDS: usize = 2;
/// Two words of three are too few: "news on robots" says nothing of "news on drones".
const MIN_SHARED_WORDS: f64 = 0.7;
const MAX_EXAMPLE_CHARS: usize = 60;

/// Who takes a request and why, or why the operator must be asked.
enum Choice<'a> {
    Assign(&'a Assignee<'a>, Phrase),
    Ask(Phrase),
}

/// A request's hint matches, before and after they are narrowed to the work that it orders.
struct Matches<'a> {
    all: Vec<HintMatch<'a>>,
    narrowed: Vec<HintMatch<'a>>,
}

impl Router<'_> {
    pub(super) fn route_request(
        &self,
        request: &RequestAnalysis,
        assignees: &[Assignee],
        explicit: Option<ExplicitAssignee>,
    ) -> Routing {
        let mut all = find_hint_matches(request, assignees);
        prefer_projects(request, &mut all);
        let narrowed = narrow_to_ordered_work(request, assignees, all.clone());
        let matches = Matches { all, narrowed };
        let mut candidates = rank_candidates(assignees, &matches.narrowed);

        let learned = match explicit {
            None => self.find_learned(request, assignees),
            Some(_) => None,
        };
        let explicit = explicit.or(learned.map(|(target, _)| target));
        let choice = match explicit {
            Some(ExplicitAssignee { assignee, .. }) if let Some((_, example)) = learned => {
                let request = truncate_chars(&example.request, MAX_EXAMPLE_CHARS);
                let reason = say!(
                    "learned.like",
                    name = &example.target,
                    request = request,
                    file = EXAMPLES_FILE
                );
                Choice::Assign(assignee, reason)
            }
            Some(ExplicitAssignee { assignee, .. }) => {
                Choice::Assign(assignee, say!("routing.told", name = &assignee.name))
            }
            None => self.choose_assignee(request, assignees, &matches.narrowed, &candidates),
        };
        let (assignee, reason) = match choice {
            Choice::Assign(assignee, reason) => (assignee, reason),
            Choice::Ask(reason) => {
                if orders_draft_before_review(request) {
                    candidates.retain(|candidate| *AgentName::reviewer() != candidate.id);
                }
                return self.ask(request, assignees, candidates, reason);
            }
        };
        move_to_front(&mut candidates, assignee);

        let route = explicit
            .and_then(|explicit| explicit.route)
            .or_else(|| matches.choose_route(assignee));
        let later_agents = match route {
            Some(route) => matches.choose_later_agents(route),
            None => Vec::new(),
        };
        let detected = detect_capability(request, assignee, &self.roster.guarded_capabilities);
        let mut guards = detected.guards;
        let workplace = if assignee.is_project {
            Workplace::Project
        } else {
            Workplace::Elsewhere
        };
        guards.extend(find_act_guards(request, workplace));

        Routing {
            target: Some(RoutingTarget {
                name: assignee.name.clone(),
                route: route.map(|route| route.id.clone()),
                later_agents,
                capability: detected.capability,
            }),
            candidates,
            guards,
            reason,
        }
    }

    /// Returns the latest like request whose target still exists. A name in the request comes first.
    fn find_learned<'a>(
        &'a self,
        request: &'a RequestAnalysis<'a>,
        assignees: &'a [Assignee<'a>],
    ) -> Option<(ExplicitAssignee<'a>, &'a RoutingExample)> {
        if self.examples.is_empty() || !find_named_assignees(request, assignees).is_empty() {
            return None;
        }
        let examples = self.examples.iter().rev();
        let mut alike =
            examples.filter(|example| are_alike(&example.request, request.text, MIN_SHARED_WORDS));
        alike.find_map(|example| {
            let target = self
                .resolve_explicit_assignee(assignees, &example.target)
                .ok()?;
            Some((target, example))
        })
    }

    /// Returns the one assignee whose descriptions have the most of the request's words.
    fn choose_by_description<'a>(
        &self,
        request: &RequestAnalysis,
        assignees: &'a [Assignee<'a>],
    ) -> Option<&'a Assignee<'a>> {
        let mut scores = Vec::new();
        for assignee in assignees {
            let agent = self
                .registry
                .agent(&assignee.name)
                .and_then(|agent| agent.description.as_deref());
            let project = self
                .roster
                .project(&assignee.name)
                .and_then(|project| project.description.as_deref());
            let triggers = assignee
                .routes
                .iter()
                .filter_map(|route| route.trigger.as_deref());
            let texts: Vec<&str> = agent.into_iter().chain(project).chain(triggers).collect();
            scores.push((
                count_shared_words(&texts.join("\n"), request.text),
                assignee,
            ));
        }
        scores.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        let &(best, assignee) = scores.first()?;
        let least = if assignee.has_any_hint() {
            MIN_DESCRIBED_WORDS
        } else {
            1
        };
        let is_alone = scores.get(1).is_none_or(|(second, _)| *second < best);
        if best >= least && is_alone {
            Some(assignee)
        } else {
            None
        }
    }

    /// Builds a routing without a target. If no hint matched, everyone is offered as a candidate.
    fn ask(
        &self,
        request: &RequestAnalysis,
        assignees: &[Assignee],
        mut candidates: Vec<RoutingCandidate>,
        reason: Phrase,
    ) -> Routing {
        if candidates.is_empty() {
            let configured = self.configured_assignees(assignees);
            candidates = configured.into_iter().map(unmatched_candidate).collect();
        }
        Routing {
            target: None,
            candidates,
            guards: find_act_guards(request, Workplace::Elsewhere),
            reason,
        }
    }

    fn choose_assignee<'a>(
        &self,
        request: &'a RequestAnalysis<'a>,
        assignees: &'a [Assignee<'a>],
        matches: &[HintMatch],
        candidates: &[RoutingCandidate],
    ) -> Choice<'a> {
        match &find_named_assignees(request, assignees)[..] {
            [] => self.choose_by_hints(request, assignees, candidates),
            [named] if !is_also_for_another_project(request, named, matches) => {
                let assignee = named.assignee;
                Choice::Assign(assignee, say!("routing.named", name = &assignee.name))
            }
            _ => {
                let names: Vec<&str> = candidates.iter().map(|each| &*each.id).collect();
                Choice::Ask(say!("routing.several", names = names.join(", ")))
            }
        }
    }

    fn choose_by_hints<'a>(
        &self,
        request: &RequestAnalysis,
        assignees: &'a [Assignee<'a>],
        candidates: &[RoutingCandidate],
    ) -> Choice<'a> {
        match self.configured_assignees(assignees)[..] {
            [] => return Choice::Ask(say!("routing.nobody")),
            [only] if !only.is_project && !only.has_any_hint() => {
                return Choice::Assign(only, say!("routing.only", name = &only.name));
            }
            _ => {}
        }
        let Some(first) = candidates.first() else {
            return match self.choose_by_description(request, assignees) {
                Some(assignee) => {
                    Choice::Assign(assignee, say!("learned.described", name = &assignee.name))
                }
                None => Choice::Ask(self.no_match_reason(request)),
            };
        };

        // A tie is too close even if the threshold is 0.
        let threshold = self.roster.effective_ambiguity_threshold();
        let min_lead = (threshold - SCORE_TOLERANCE).max(SCORE_TOLERANCE);
        if let Some(second) = candidates.get(1)
            && first.score - second.score < min_lead
        {
            return Choice::Ask(say!(
                "routing.close",
                first = &first.id,
                second = &second.id,
                threshold = threshold
            ));
        }

        let Some(assignee) = assignees.iter().find(|each| *each.name == first.id) else {
            return Choice::Ask(say!("routing.no_match"));
        };
        if assignee.name.is_reviewer() && orders_draft_before_review(request) {
            return Choice::Ask(say!("hub.who_builds", agent = &assignee.name));
        }
        let reason = say!(
            "routing.hinted",
            name = &first.id,
            words = first.matched.join(", "),
            score = format!("{:.2}", first.score)
        );
        Choice::Assign(assignee, reason)
    }

    fn no_match_reason(&self, request: &RequestAnalysis) -> Phrase {
        // "Show the status" could be for any project.
        let has_topic = request.terms.iter().any(|term| term.is_cue(Cue::Topics));
        if has_topic && self.roster.projects.len() > 1 {
            say!("routing.any_project")
        } else {
            say!("routing.no_match")
        }
    }

    /// The projects, the registry's agents and whoever leads a route. This leaves out the built-in
    /// reviewer and archiver, unless the registry lists them.
    fn configured_assignees<'a>(&self, assignees: &'a [Assignee<'a>]) -> Vec<&'a Assignee<'a>> {
        assignees
            .iter()
            .filter(|assignee| {
                assignee.is_project
                    || !assignee.routes.is_empty()
                    || self.registry.agent(&assignee.name).is_some()
            })
            .collect()
    }
}

/// Whether a request that names one project also has work for another, which it only hints at.
fn is_also_for_another_project(
    request: &RequestAnalysis,
    named: &NamedAssignee,
    matches: &[HintMatch],
) -> bool {
    if !named.assignee.is_project {
        return false;
    }
    let name = named.term;
    // A name that is a clause by itself, as in "app: …", speaks for the other clauses too.
    let name_has_own_work = request.words_in_clause(name.clause).count() > 1;

    let mut hints_of_other_projects = matches
        .iter()
        .filter(|each| each.assignee.is_project && each.assignee.name != named.assignee.name)
        .flat_map(|each| &each.terms);
    hints_of_other_projects.any(|hint| {
        // "Stop the bot and build the app".
        let has_own_clause = name_has_own_work && hint.clause != name.clause;
        // 봇이랑 app.
        let is_joined = request.has_suffix(hint, Form::Conjunctions)
            || request.has_suffix(name, Form::Conjunctions);
        has_own_clause || is_joined
    })
}

/// Makes `assignee` the first candidate, and adds it if none of its hints matched.
fn move_to_front(candidates: &mut Vec<RoutingCandidate>, assignee: &Assignee) {
    let candidate = match candidates.iter().position(|each| each.id == *assignee.name) {
        Some(index) => candidates.remove(index),
        None => unmatched_candidate(assignee),
    };
    candidates.insert(0, candidate);
}

fn unmatched_candidate(assignee: &Assignee) -> RoutingCandidate {
    RoutingCandidate {
        id: assignee.name.to_string(),
        score: 0.0,
        matched: Vec::new(),
    }
}

impl Matches<'_> {
    /// Returns the assignee's route whose hints match best, or else its first.
    fn choose_route<'a>(&self, assignee: &Assignee<'a>) -> Option<&'a Route> {
        best_matching_route(assignee, &self.narrowed)
            .or_else(|| best_matching_route(assignee, &self.all))
            .or(assignee.routes.first().copied())
    }

    /// Picks one agent for each later step. Of a choice such as `nora|mason`, the agent with more
    /// matched hints wins, or else the first.
    fn choose_later_agents(&self, route: &Route) -> Vec<AgentName> {
        let rank = |agent: &&AgentName| {
            (
                count_hints(agent, &self.narrowed),
                count_hints(agent, &self.all),
            )
        };
        // `max_by_key` returns the last of equals, so `rev` makes the first win.
        route
            .later_steps
            .iter()
            .filter_map(|choices| choices.iter().rev().max_by_key(rank))
            .cloned()
            .collect()
    }
}

/// Returns the assignee's route with the most matched hints, and the first of equals.
fn best_matching_route<'a>(assignee: &Assignee<'a>, matches: &[HintMatch]) -> Option<&'a Route> {
    let best = matches
        .iter()
        .filter(|each| each.assignee.name == assignee.name && each.route.is_some())
        .rev()
        .max_by_key(|each| each.terms.len())?;
    let id = &best.route?.id;
    assignee
        .routes
        .iter()
        .copied()
        .find(|route| route.id == *id)
}

fn count_hints(agent: &AgentName, matches: &[HintMatch]) -> usize {
    matches
        .iter()
        .filter(|each| each.assignee.name == *agent)
        .map(|each| each.terms.len())
        .sum()
}
