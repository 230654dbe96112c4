//! Parses the registry, `registry.json` or `registry.yaml`, which lists the agents and the routes.
//! Keys that Sophie does not use are ignored.
//!
//! `agent.rs` and `route.rs` each read one kind of entry. This file checks the entries against one
//! another: names must be distinct, and a route may name only known agents.

mod agent;
mod route;

use std::mem;

use serde::Deserialize;

use super::lenient::{self, deserialize_entries};
use crate::base::error::ParseError;
use crate::base::id::{AgentName, RouteId};
use crate::base::key_spelling::LooseKeys;
use crate::base::phrase::say;

pub use agent::{Agent, RawAgent};
pub use route::{RawRoute, Route};

/// The reviewer and the archiver, who exist whether or not they are listed.
pub const BUILT_IN_AGENTS: [&str; 2] = ["grace", "archie"];

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Registry {
    #[serde(deserialize_with = "deserialize_entries")]
    pub agents: Vec<Agent>,
    #[serde(deserialize_with = "deserialize_entries")]
    pub routes: Vec<Route>,
}

impl Registry {
    /// Parses an object with `agents` and `routes`, or a bare list of agents.
    pub fn from_json(text: &str) -> Result<Self, ParseError> {
        let LooseKeys(registry) = if text.trim_start().starts_with('[') {
            lenient::from_json(&format!("{{\"agents\": {text}}}"))?
        } else {
            lenient::from_json(text)?
        };
        Self::validate(registry, text)
    }

    pub fn from_yaml(text: &str) -> Result<Self, ParseError> {
        let LooseKeys(registry) = lenient::from_yaml(text)?;
        Self::validate(registry, text)
    }

    pub fn agent(&self, name: &str) -> Option<&Agent> {
        self.agents
            .iter()
            .find(|agent| agent.name.eq_ignore_ascii_case(name))
    }

    pub fn route(&self, id: &str) -> Option<&Route> {
        self.routes
            .iter()
            .find(|route| route.id.eq_ignore_ascii_case(id))
    }

    /// `text` is the file that the registry was parsed from, and gives errors their line numbers.
    fn validate(mut self, text: &str) -> Result<Self, ParseError> {
        lenient::check_distinct_names(text, self.agents.iter().map(|agent| &*agent.name))?;
        lenient::check_distinct_names(text, self.routes.iter().map(|route| &*route.id))?;

        let mut routes = mem::take(&mut self.routes);
        for route in &mut routes {
            self.resolve_agents(route, text)?;
        }
        self.routes = routes;
        Ok(self)
    }

    /// Respells each agent of `route` as the agent's own entry does, so that names compare equal.
    fn resolve_agents(&self, route: &mut Route, text: &str) -> Result<(), ParseError> {
        let mut names: Vec<&mut AgentName> = route.later_steps.iter_mut().flatten().collect();
        names.push(&mut route.primary);
        if let Some(suggestion) = &mut route.suggestion {
            names.push(&mut suggestion.to);
        }

        for name in names {
            match self.canonical_name(name) {
                Some(canonical) => *name = canonical,
                None => return Err(self.unknown_agent_error(&route.id, name, text)),
            }
        }
        route.later_agents = route.later_steps.concat();
        Ok(())
    }

    /// Returns the own name of the agent that `name` refers to, in any case or by an alias.
    fn canonical_name(&self, name: &AgentName) -> Option<AgentName> {
        if let Some(agent) = self.agent(name).or_else(|| self.agent_with_alias(name)) {
            return Some(agent.name.clone());
        }
        for built_in in BUILT_IN_AGENTS {
            if built_in.eq_ignore_ascii_case(name) {
                return AgentName::new(built_in).ok();
            }
        }
        // A registry that lists no agents accepts whichever ones its routes name.
        if self.agents.is_empty() {
            return Some(name.clone());
        }
        None
    }

    fn agent_with_alias(&self, name: &str) -> Option<&Agent> {
        self.agents.iter().find(|agent| {
            let mut aliases = agent.aliases.iter();
            aliases.any(|alias| alias.eq_ignore_ascii_case(name))
        })
    }

    fn unknown_agent_error(&self, route: &RouteId, name: &AgentName, text: &str) -> ParseError {
        let known: Vec<&str> = self.agents.iter().map(|agent| &*agent.name).collect();
        ParseError {
            line: lenient::lines_mentioning(text, name).next(),
            cause: say!(
                "problem.stranger",
                route = route,
                agent = name,
                known = known.join(", ")
            ),
        }
    }
}
