//! Routing: who takes a request, and whether a guard makes it wait for approval first.
//!
//! [`Router::route`] turns a request's text into a [`Routing`]. It uses no model and reads no
//! files. Its inputs are the registry, the roster and the word lists of
//! `assets/policy/routing.toml`. When it is unsure it names no target, and Sophie asks the
//! operator. `docs/tasks.md` describes the behaviour.
//!
//! The text is searched once, into a `RequestAnalysis`: the *terms* (the listed words that occur in
//! the text) and the clauses that hold them. Every rule reads that analysis.
//!
//! | Job | File | Subject |
//! |---|---|---|
//! | Read the text | `word_lists` | The kinds of word list |
//! | | `analysis`, `clauses` | Finding the terms, and splitting the text into clauses |
//! | | `mood` | Whether a verb is ordered, only mentioned, or refused |
//! | | `questions` | Whether a clause only wants an answer |
//! | Choose the target | `choose` | The order of the decision; start here |
//! | | `assignees` | The agents and projects that can take a request |
//! | | `names` | Whether the request names one of them |
//! | | `hints`, `work_kinds` | Scoring by hints, narrowed to the work that is ordered |
//! | | `typos` | A hint that is mistyped |
//! | Raise guards | `acts` | The `act` guard: send, commit, pay and so on |
//! | | `act_objects`, `act_exceptions` | What such a word needs in order to count, and when it is harmless |
//! | | `literals` | URLs, file names and code, whose words order nothing |
//! | | `capabilities`, `capability_match` | The `capability` guard |
//! | | `clarity` | The `unclear` guard |
//! | Check the roster | `guard_patterns` | Entries of `require_user_confirm_for`, and their typos |

mod act_exceptions;
mod act_objects;
mod acts;
mod analysis;
mod assignees;
mod capabilities;
mod capability_match;
mod choose;
mod clarity;
mod clauses;
mod guard_patterns;
mod hints;
mod literals;
mod mood;
mod names;
mod questions;
#[cfg(test)]
mod tests;
mod typos;
mod word_lists;
mod work_kinds;

use serde::Serialize;

use crate::base::id::{AgentName, RouteId};
use crate::base::phrase::{Phrase, say};
use crate::base::text::to_nfc;
use crate::config::policy::Policy;
use crate::config::registry::Registry;
use crate::config::roster::ProjectRoster;
use crate::config::routing_examples::RoutingExample;
use crate::document::guard::Guard;
use acts::Workplace;
use analysis::RequestAnalysis;

pub use guard_patterns::find_mistyped_guards;

/// The configuration that requests are routed by.
#[derive(Clone, Copy)]
pub struct Router<'a> {
    pub registry: &'a Registry,
    pub roster: &'a ProjectRoster,
    pub policy: &'a Policy,
    /// The operator's earlier choices, the latest last.
    pub examples: &'a [RoutingExample],
}

/// The router's answer for one request.
#[derive(Clone, Debug, PartialEq)]
pub struct Routing {
    /// `None` if the operator must be asked who should take the request.
    pub target: Option<RoutingTarget>,
    /// The best candidate comes first. Without a target, the operator chooses among these.
    pub candidates: Vec<RoutingCandidate>,
    /// Any guard makes the request wait for approval. Act guards are found even without a target.
    pub guards: Vec<Guard>,
    /// Why this target was chosen, or why none was.
    pub reason: Phrase,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RoutingTarget {
    /// An agent's name or a project's id.
    pub name: AgentName,
    pub route: Option<RouteId>,
    /// One agent for each later step of the route.
    pub later_agents: Vec<AgentName>,
    /// The target's capability that the request most likely means.
    pub capability: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RoutingCandidate {
    pub id: String,
    /// The candidate's share of all the hints that matched, from 0 to 1.
    pub score: f64,
    /// The candidate's hints that the request holds.
    pub matched: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RoutingOutcome {
    /// The request goes to the target.
    Route,
    /// The operator must say who takes the request.
    Ask,
    /// The request goes to the target once the operator approves.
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
    /// Routes the request `text`. If `to` is given, it names the agent, project or route that takes
    /// the request, and an unknown name is an error.
    pub fn route(&self, text: &str, to: Option<&str>) -> Result<Routing, Phrase> {
        let assignees = self.assignees();
        let explicit = match to {
            Some(name) => Some(self.resolve_explicit_assignee(&assignees, name)?),
            None => None,
        };

        let text = to_nfc(text);
        let words = self.configured_words(&assignees);
        let request = RequestAnalysis::new(self.policy, &text, &words);
        let routing = self.route_request(&request, &assignees, explicit);

        let has_no_hint = routing
            .candidates
            .iter()
            .all(|each| each.matched.is_empty());
        if routing.target.is_none()
            && has_no_hint
            && let Some((range, meant)) = typos::find_typo(&request, &words)
        {
            let typed = &text[range.clone()];
            let corrected = format!("{}{meant}{}", &text[..range.start], &text[range.end..]);
            let request = RequestAnalysis::new(self.policy, &corrected, &words);
            let mut guess = self.route_request(&request, &assignees, None);
            if guess.target.is_some() && guess.guards.len() >= routing.guards.len() {
                guess.reason = say!(
                    "learned.typo",
                    why = guess.reason,
                    typed = typed,
                    meant = meant
                );
                return Ok(guess);
            }
        }
        Ok(routing)
    }

    /// Routes `text` again after the operator was asked who should take it. The `answer` is a name
    /// or a few more words.
    pub fn reroute(&self, text: &str, answer: &str) -> Result<Routing, Phrase> {
        if let Ok(routing) = self.route(text, Some(answer)) {
            return Ok(routing);
        }

        // The answer alone chooses the target if it can, but the guards must read both texts.
        let answer_routing = self.route(answer, None)?;
        let both_texts = format!("{text}\n{answer}");
        let Some(target) = answer_routing.target else {
            return self.route(&both_texts, None);
        };
        let mut routing = self.route(&both_texts, Some(&*target.name))?;
        routing.reason = answer_routing.reason;
        Ok(routing)
    }

    /// Whether `text` itself says who should take it, as "Mason, write it up" does.
    pub fn names_its_target(&self, text: &str) -> bool {
        let assignees = self.assignees();
        let text = to_nfc(text);
        let request = RequestAnalysis::new(self.policy, &text, &self.configured_words(&assignees));
        names::find_named_assignees(&request, &assignees).len() == 1
    }

    /// Whether `text` only asks for an answer, and not for something to be made or done.
    pub fn is_question(&self, text: &str) -> bool {
        let text = to_nfc(text);
        let request = RequestAnalysis::new(self.policy, &text, &[]);
        request.has_question()
            && !request.orders_work()
            && acts::find_act_guards(&request, Workplace::Elsewhere).is_empty()
    }
}
