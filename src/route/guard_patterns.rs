//! The roster's entries of `require_user_confirm_for`: which capabilities such a pattern guards,
//! and which patterns look mistyped. A typo there leaves the real capability unguarded.

use crate::base::text::closest_match;
use crate::config::capability::Capability;
use crate::config::registry::Registry;
use crate::config::roster::ProjectRoster;

/// A name that is at most this many edits from another is taken for a typo of it.
const MAX_TYPO_EDITS: usize = 2;

/// Whether `pattern` guards the capability `id` of the project or agent `owner`.
pub fn guards_capability(pattern: &str, owner: &str, id: &str) -> bool {
    pattern_matches(pattern, id) || pattern_matches(pattern, &format!("{owner}.{id}"))
}

/// Whether `pattern` names `id`, in any case. A pattern without an owner is for every owner, so
/// `deploy*` matches `app.deploy_staging`.
pub fn pattern_matches(pattern: &str, id: &str) -> bool {
    let pattern = pattern.to_lowercase();
    let id = id.to_lowercase();
    wildcard_matches(&pattern, &id)
        || id
            .split_once('.')
            .is_some_and(|(_owner, name)| wildcard_matches(&pattern, name))
}

/// The part before the first `*` must start `name`. The other parts must follow in order, anywhere
/// in the rest.
fn wildcard_matches(pattern: &str, name: &str) -> bool {
    let Some((start, later_parts)) = pattern.split_once('*') else {
        return name == pattern;
    };
    let Some(mut rest) = name.strip_prefix(start) else {
        return false;
    };
    for part in later_parts.split('*') {
        match rest.split_once(part) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    true
}

/// A project or an agent.
struct Owner<'a> {
    name: &'a str,
    capabilities: &'a [Capability],
}

/// Returns each pattern that looks mistyped, with the capability that was probably meant.
pub fn find_mistyped_guards<'a>(
    registry: &Registry,
    roster: &'a ProjectRoster,
) -> Vec<(&'a str, Option<String>)> {
    let projects = roster.projects.iter().map(|project| Owner {
        name: &project.id,
        capabilities: &project.capabilities,
    });
    let agents = registry.agents.iter().map(|agent| Owner {
        name: &agent.name,
        capabilities: &agent.capabilities,
    });
    let owners: Vec<Owner> = projects.chain(agents).collect();
    let ids = qualified_ids(&owners);

    let mut mistyped = Vec::new();
    for pattern in &roster.guarded_capabilities {
        let guards_something = owners.iter().any(|owner| owner.is_guarded_by(pattern));
        if !guards_something && !may_be_deliberate(pattern, &owners, &ids) {
            mistyped.push((pattern.as_str(), closest_id(pattern, &ids)));
        }
    }
    mistyped
}

impl Owner<'_> {
    fn is_guarded_by(&self, pattern: &str) -> bool {
        self.capabilities
            .iter()
            .any(|capability| guards_capability(pattern, self.name, &capability.id))
    }
}

/// Lists every capability's id with its owner, as in `app.deploy`.
fn qualified_ids(owners: &[Owner]) -> Vec<String> {
    let mut ids = Vec::new();
    for owner in owners {
        for capability in owner.capabilities {
            if capability.id.contains('.') {
                ids.push(capability.id.clone());
            } else {
                ids.push(format!("{}.{}", owner.name, capability.id));
            }
        }
    }
    ids
}

/// Whether a pattern that guards nothing may still be right. Its owner may list no capabilities,
/// and a wildcard may be meant for capabilities that are still to come.
fn may_be_deliberate(pattern: &str, owners: &[Owner], ids: &[String]) -> bool {
    let name = bare_name(pattern);
    let resembles_an_id = ids
        .iter()
        .any(|id| strsim::damerau_levenshtein(&name, &bare_name(id)) <= MAX_TYPO_EDITS);
    let is_for_the_future = pattern.contains('*') && !resembles_an_id;

    match pattern.split_once('.') {
        Some((prefix, _)) if !prefix.contains('*') => owners
            .iter()
            .find(|owner| owner.name.eq_ignore_ascii_case(prefix))
            .is_some_and(|owner| owner.capabilities.is_empty() || is_for_the_future),
        _ => ids.is_empty() || is_for_the_future,
    }
}

/// Finds the closest bare name first, and then the closest of the ids that have that name.
fn closest_id(pattern: &str, ids: &[String]) -> Option<String> {
    let names: Vec<String> = ids.iter().map(|id| bare_name(id)).collect();
    let name = closest_match(&bare_name(pattern), names.iter().map(String::as_str))?;
    ids.iter()
        .filter(|id| bare_name(id) == name)
        .min_by_key(|id| strsim::damerau_levenshtein(pattern, id))
        .cloned()
}

/// Strips the owner and the wildcards: `app.Deploy*` gives `deploy`.
fn bare_name(id: &str) -> String {
    let name = id.rsplit('.').next().unwrap_or(id);
    name.replace('*', "").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_may_have_any_number_of_wildcards() {
        let name = "app.deploy_production";
        for pattern in ["*", "app.*", "*deploy*", "app.*ploy*tion", "a*p*p*y"] {
            assert!(wildcard_matches(pattern, name), "{pattern}");
        }
        for pattern in ["app", "web.*", "app.*tion*ploy"] {
            assert!(!wildcard_matches(pattern, name), "{pattern}");
        }
    }
}
