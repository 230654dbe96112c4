//! The agents and projects that can take a request, gathered from the registry and the roster.

use super::Router;
use super::analysis::{RequestAnalysis, Term};
use super::capability_match::capability_name_words;
use crate::base::id::AgentName;
use crate::base::phrase::{Phrase, say};
use crate::base::text::{closest_match, to_nfc, truncate_chars};
use crate::config::capability::Capability;
use crate::config::registry::{Agent, BUILT_IN_AGENTS, Route};
use crate::config::roster::Project;

/// An error message repeats at most this much of an unknown name.
const MAX_SHOWN_NAME_CHARS: usize = 60;

/// An agent or a project.
pub struct Assignee<'a> {
    pub name: AgentName,
    /// The name and its aliases.
    pub names: Vec<&'a str>,
    /// The assignee's own hints and those of its capabilities, without those of its routes.
    pub hints: Vec<&'a str>,
    pub capabilities: &'a [Capability],
    /// The routes that the assignee leads.
    pub routes: Vec<&'a Route>,
    pub is_project: bool,
}

/// The assignee that the operator chose with `--to`.
#[derive(Clone, Copy)]
pub struct ExplicitAssignee<'a> {
    pub assignee: &'a Assignee<'a>,
    /// The route, if the operator named one. The assignee is then its first agent.
    pub route: Option<&'a Route>,
}

impl<'a> Router<'a> {
    /// Lists the projects, then the registry's agents, then the agents that are built in or that
    /// only a route names.
    pub(super) fn assignees(&self) -> Vec<Assignee<'a>> {
        let mut assignees = Vec::new();
        for project in &self.roster.projects {
            assignees.push(self.project_assignee(project));
        }
        for agent in &self.registry.agents {
            // A project's id wins over an agent of the same name, which then only serves it.
            if self.roster.project(&agent.name).is_none() {
                assignees.push(self.agent_assignee(agent));
            }
        }

        let mut other_names: Vec<&'a str> = Vec::new();
        for route in &self.registry.routes {
            other_names.push(&route.primary);
            other_names.extend(route.later_agents.iter().map(|name| &**name));
        }
        other_names.extend(BUILT_IN_AGENTS);
        for other_name in other_names {
            let is_listed = assignees.iter().any(|known| known.has_name(other_name));
            if !is_listed && let Ok(name) = AgentName::new(other_name) {
                assignees.push(self.new_assignee(name, vec![other_name], &[]));
            }
        }
        assignees
    }

    fn project_assignee(&self, project: &'a Project) -> Assignee<'a> {
        let names = name_and_aliases(&project.id, &project.aliases);
        let mut assignee = self.new_assignee(project.id.clone(), names, &project.capabilities);
        assignee.is_project = true;
        if project.intent_hints.is_empty() {
            assignee.hints.extend(as_strs(&project.tags));
        } else {
            assignee.hints.extend(as_strs(&project.intent_hints));
        }
        assignee
    }

    fn agent_assignee(&self, agent: &'a Agent) -> Assignee<'a> {
        let names = name_and_aliases(&agent.name, &agent.aliases);
        let mut assignee = self.new_assignee(agent.name.clone(), names, &agent.capabilities);
        assignee.hints.extend(as_strs(&agent.intent_hints));

        // Tags, skills and capabilities stand in for missing hints. A lone agent gets no stand-ins,
        // because without hints it takes every request.
        let is_alone = self.registry.agents.len() == 1 && self.roster.projects.is_empty();
        let lacks_hints = agent.intent_hints.is_empty() && assignee.route_hints().next().is_none();
        if lacks_hints && !is_alone {
            assignee.hints.extend(as_strs(&agent.tags));
            assignee.hints.extend(as_strs(&agent.skills));
            assignee.hints.extend(capability_ids(&agent.capabilities));
        }
        assignee
    }

    fn new_assignee(
        &self,
        name: AgentName,
        names: Vec<&'a str>,
        capabilities: &'a [Capability],
    ) -> Assignee<'a> {
        let hints = capabilities
            .iter()
            .flat_map(|capability| as_strs(&capability.hints))
            .collect();
        let all_routes = self.registry.routes.iter();
        let routes = all_routes.filter(|route| route.primary == name).collect();
        Assignee {
            name,
            names,
            hints,
            capabilities,
            routes,
            is_project: false,
        }
    }

    /// Returns every word of the registry and the roster that a request is searched for.
    pub(super) fn configured_words(&self, assignees: &[Assignee<'a>]) -> Vec<&'a str> {
        let mut words: Vec<&'a str> = Vec::new();
        let mut ids: Vec<&'a str> = as_strs(&self.roster.guarded_capabilities).collect();
        for assignee in assignees {
            words.extend(&assignee.names);
            words.extend(&assignee.hints);
            ids.extend(capability_ids(assignee.capabilities));
        }
        for route in &self.registry.routes {
            words.extend(as_strs(&route.intent_hints));
        }
        for id in ids {
            words.push(id);
            words.extend(capability_name_words(id));
        }

        words.sort_unstable();
        words.dedup();
        words
    }

    /// Looks `name` up as an assignee's name, then as a route's id, then as an alias.
    pub(super) fn resolve_explicit_assignee<'s>(
        &'s self,
        assignees: &'s [Assignee<'s>],
        name: &str,
    ) -> Result<ExplicitAssignee<'s>, Phrase> {
        let name = to_nfc(name.trim().trim_start_matches('@'));
        if let Some(assignee) = find_by_name(assignees, &name) {
            return Ok(ExplicitAssignee {
                assignee,
                route: None,
            });
        }

        let route = self.registry.route(&name);
        let assignee = route
            .and_then(|route| find_by_name(assignees, &route.primary))
            .or_else(|| assignees.iter().find(|assignee| assignee.has_name(&name)));
        match assignee {
            Some(assignee) => Ok(ExplicitAssignee { assignee, route }),
            None => Err(self.unknown_target_error(assignees, &name)),
        }
    }

    fn unknown_target_error(&self, assignees: &[Assignee], name: &str) -> Phrase {
        let mut known: Vec<&str> = assignees.iter().map(|assignee| &*assignee.name).collect();
        known.extend(self.registry.routes.iter().map(|route| &*route.id));
        let suggestion = match closest_match(name, known.iter().copied()) {
            Some(closest) => closest.to_owned(),
            None => known.join(", "),
        };
        say!(
            "error.unknown_target",
            name = truncate_chars(name, MAX_SHOWN_NAME_CHARS),
            known = suggestion
        )
    }
}

impl<'a> Assignee<'a> {
    /// Whether `name` is the assignee's name or one of its aliases, in any case.
    pub fn has_name(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        self.names.iter().any(|own| own.to_lowercase() == name)
    }

    /// Whether `word` is a hint of the assignee or of a route that it leads.
    pub fn has_hint(&self, word: &str) -> bool {
        let mut hints = self.hints.iter().copied().chain(self.route_hints());
        hints.any(|hint| hint.eq_ignore_ascii_case(word))
    }

    pub fn has_any_hint(&self) -> bool {
        !self.hints.is_empty() || self.route_hints().next().is_some()
    }

    fn route_hints(&self) -> impl Iterator<Item = &'a str> {
        let routes = self.routes.iter().copied();
        routes.flat_map(|route| as_strs(&route.intent_hints))
    }

    /// Whether `term` is one of the assignee's names or own hints. Such a word says whose request
    /// it is, and not what is wanted.
    pub fn is_identified_by(&self, term: &Term) -> bool {
        term.is_configured()
            && (self.names.contains(&term.entry) || self.hints.contains(&term.entry))
    }

    /// Whether `verb` is only part of a name or hint, and so orders nothing: "trade journal".
    pub fn name_contains_verb(&self, request: &RequestAnalysis, verb: &Term) -> bool {
        request
            .terms_near_in_clause(verb)
            .any(|other| other.strictly_covers(verb) && self.is_identified_by(other))
    }
}

fn find_by_name<'a>(assignees: &'a [Assignee<'a>], name: &str) -> Option<&'a Assignee<'a>> {
    assignees
        .iter()
        .find(|assignee| assignee.name.eq_ignore_ascii_case(name))
}

fn name_and_aliases<'a>(name: &'a str, aliases: &'a [String]) -> Vec<&'a str> {
    let mut names = vec![name];
    names.extend(as_strs(aliases));
    names
}

fn capability_ids(capabilities: &[Capability]) -> impl Iterator<Item = &str> {
    capabilities.iter().map(|capability| capability.id.as_str())
}

pub fn as_strs(words: &[String]) -> impl Iterator<Item = &str> {
    words.iter().map(String::as_str)
}
