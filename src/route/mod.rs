//! Who takes a request, and whether it needs a yes first. It is pure, and it asks when it is unsure.

mod acts;
mod choose;
mod clarity;
mod imperatives;
mod intent;
mod matches;
mod scores;
#[cfg(test)]
mod tests;
mod typos;

use serde::Serialize;

use crate::base::id::{AgentName, RouteId};
use crate::base::phrase::{Phrase, say};
use crate::base::text::{closest_match, to_nfc, truncate_chars};
use crate::config::policy::Policy;
use crate::config::registry::Registry;
use crate::config::roster::ProjectRoster;
use crate::document::guard::Guard;
use choose::ExplicitAssignee;
use matches::{MatchedTerm, RequestAnalysis, VERBS_TABLE, WORK_TABLE};
use scores::RoutingAssignee;

pub use typos::find_mistyped_guards;

/// Everything that a request is routed by.
#[derive(Clone, Copy)]
pub struct Router<'a> {
    pub registry: &'a Registry,
    pub roster: &'a ProjectRoster,
    pub policy: &'a Policy,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Routing {
    /// None means ask.
    pub target: Option<RoutingTarget>,
    /// The best first. When it asks, these are whom to choose from.
    pub candidates: Vec<RoutingCandidate>,
    /// Anything here means confirm. Those that need no target are found even when it asks.
    pub guards: Vec<Guard>,
    pub reason: Phrase,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RoutingTarget {
    /// An agent, or a project's id.
    pub name: AgentName,
    pub route: Option<RouteId>,
    /// The route's later agents, with each choice among them made.
    pub later_agents: Vec<AgentName>,
    pub capability: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RoutingCandidate {
    pub id: String,
    pub score: f64,
    pub matched: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RoutingOutcome {
    Route,
    Ask,
    Confirm,
}

impl Routing {
    pub fn outcome(&self) -> RoutingOutcome {
        match self.target {
            None => RoutingOutcome::Ask,
            Some(_) if self.guards.is_empty() => RoutingOutcome::Route,
            Some(_) => RoutingOutcome::Confirm,
        }
    }
}

impl Router<'_> {
    /// `to` names an agent, a project or a route outright. It is an error if nothing has that name.
    pub fn route(&self, text: &str, to: Option<&str>) -> Result<Routing, Phrase> {
        let (text, takers) = (to_nfc(text), self.assignees());
        let given = to
            .map(|name| self.resolve_explicit_assignee(&takers, name))
            .transpose()?;
        let reading = RequestAnalysis::new(
            self.policy,
            &text,
            self.configured_terms(&takers).into_iter(),
        );
        Ok(self.choose_target(&reading, &takers, given))
    }

    /// Routes `text` by the operator's `answer` to being asked who should take it: a name, or a few more words.
    pub fn reroute(&self, text: &str, answer: &str) -> Result<Routing, Phrase> {
        if let Ok(routing) = self.route(text, Some(answer)) {
            return Ok(routing);
        }
        // The answer settles who takes it, but both texts say what is asked for.
        let alone = self.route(answer, None)?;
        let routing = self.route(
            &format!("{text}\n{answer}"),
            alone.target.as_ref().map(|target| &*target.name),
        )?;
        Ok(if alone.target.is_some() {
            Routing {
                reason: alone.reason,
                ..routing
            }
        } else {
            routing
        })
    }

    /// Whether it only asks for an answer, and not for something to be made or done.
    pub fn is_question(&self, text: &str) -> bool {
        let text = to_nfc(text);
        let reading = RequestAnalysis::new(self.policy, &text, std::iter::empty());
        let orders = |mark: &MatchedTerm| {
            matches!(mark.list.0, WORK_TABLE | VERBS_TABLE)
                && !reading.is_also_cue(mark, "explains")
                && reading.is_ordered(mark)
        };
        let asks = |at: usize| {
            reading.wants_answer(at)
                || (reading.clauses[at].has_question_mark && !reading.is_action_request(at))
        };
        (0..reading.clauses.len()).any(asks)
            && !reading.terms.iter().any(orders)
            && acts::find_act_guards(&reading).is_empty()
    }

    fn resolve_explicit_assignee<'t>(
        &'t self,
        takers: &'t [RoutingAssignee<'t>],
        name: &str,
    ) -> Result<ExplicitAssignee<'t>, Phrase> {
        let name = to_nfc(name.trim().trim_start_matches('@'));
        let handled = |name: &str| {
            takers
                .iter()
                .find(|taker| taker.name.eq_ignore_ascii_case(name))
        };
        let route = self
            .registry
            .route(&name)
            .filter(|_| handled(&name).is_none());
        let taker = handled(route.map_or(&name, |route| &route.primary));
        let taker = taker.or_else(|| takers.iter().find(|taker| taker.has_name(&name)));
        taker
            .map(|taker| ExplicitAssignee {
                assignee: taker,
                route,
            })
            .ok_or_else(|| {
                let routes = self.registry.routes.iter().map(|route| &*route.id);
                let known: Vec<&str> = takers
                    .iter()
                    .map(|taker| &*taker.name)
                    .chain(routes)
                    .collect();
                let near = closest_match(&name, known.iter().copied())
                    .map_or_else(|| known.join(", "), str::to_owned);
                say!(
                    "error.unknown_target",
                    name = truncate_chars(&name, 60),
                    known = near
                )
            })
    }
}
