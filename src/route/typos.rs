//! Entries of `require_user_confirm_for` that match no capability. A typo there leaves the real one unguarded.

use super::intent::pattern_matches_capability;
use crate::base::text::closest_match;
use crate::config::capability::Capability;
use crate::config::registry::Registry;
use crate::config::roster::ProjectRoster;

/// A name that is at most this many edits from another is taken for a typo of it.
const MOST_EDITS: usize = 2;

/// Each such entry, with the capability that was probably meant.
pub fn find_mistyped_guards<'a>(
    registry: &Registry,
    roster: &'a ProjectRoster,
) -> Vec<(&'a str, Option<String>)> {
    let projects = roster
        .projects
        .iter()
        .map(|project| (&*project.id, &project.capabilities));
    let owners: Vec<_> = projects
        .chain(
            registry
                .agents
                .iter()
                .map(|agent| (&*agent.name, &agent.capabilities)),
        )
        .collect();
    let mut listed = Vec::new();
    for (owner, capabilities) in &owners {
        for capability in *capabilities {
            let id = &capability.id;
            listed.push(if id.contains('.') {
                id.clone()
            } else {
                format!("{owner}.{id}")
            });
        }
    }
    let mut mistyped = Vec::new();
    for entry in &roster.guarded_capabilities {
        if owners
            .iter()
            .any(|(owner, capabilities)| guards_any(entry, owner, capabilities))
        {
            continue;
        }
        let is_typo = listed
            .iter()
            .any(|id| strsim::damerau_levenshtein(&bare(entry), &bare(id)) <= MOST_EDITS);
        // A pattern may be meant for capabilities that are still to come, and a project may list none.
        let is_meant = match entry.split_once('.') {
            Some((prefix, name)) if !prefix.contains('*') => {
                let owner = owners
                    .iter()
                    .find(|(owner, _)| owner.eq_ignore_ascii_case(prefix));
                owner.is_some_and(|(_, capabilities)| {
                    capabilities.is_empty() || (name.contains('*') && !is_typo)
                })
            }
            _ => listed.is_empty() || (entry.contains('*') && !is_typo),
        };
        if !is_meant {
            mistyped.push((entry.as_str(), closest(entry, &listed)));
        }
    }
    mistyped
}

fn guards_any(entry: &str, owner: &str, capabilities: &[Capability]) -> bool {
    capabilities.iter().any(|own| {
        pattern_matches_capability(entry, &own.id)
            || pattern_matches_capability(entry, &format!("{owner}.{}", own.id))
    })
}

/// The name without its owner and its wildcards.
fn bare(name: &str) -> String {
    name.rsplit('.')
        .next()
        .unwrap_or(name)
        .replace('*', "")
        .to_lowercase()
}

fn closest(entry: &str, listed: &[String]) -> Option<String> {
    let names: Vec<String> = listed.iter().map(|id| bare(id)).collect();
    let name = closest_match(&bare(entry), names.iter().map(String::as_str))?;
    let namesakes = listed.iter().filter(|id| bare(id) == name);
    namesakes
        .min_by_key(|id| strsim::damerau_levenshtein(entry, id))
        .cloned()
}
