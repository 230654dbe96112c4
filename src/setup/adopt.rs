//! Finds the agents that a person already has in Hermes or Claude Code, and adds them to the
//! registry.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use crate::base::commit;
use crate::base::error::Result;
use crate::base::id::AgentName;
use crate::config::agent_homes::{self, HERMES_DEFAULT_PROFILE};
use crate::config::registry::Registry;
use crate::config::settings::RunnerProgram;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::REGISTRY_FILES;
use crate::workspace::runner_choice::{self, RunnerKind};

#[derive(Clone, Debug, Serialize)]
pub struct AdoptableAgent {
    pub name: AgentName,
    pub runner: &'static str,
    pub profile: String,
    pub description: Option<String>,
    /// The file or folder that defines the profile.
    pub source: PathBuf,
}

impl AdoptableAgent {
    pub fn registry_entry(&self) -> Value {
        let mut entry = json!({
            "name": self.name,
            "runner": self.runner,
            "profile": self.profile,
        });
        if let Some(description) = &self.description {
            entry["description"] = json!(description);
        }
        entry
    }
}

/// Returns the Hermes profiles and Claude Code agents that no agent of the workspace uses yet.
pub fn find_adoptable_agents(workspace: &Workspace) -> Vec<AdoptableAgent> {
    let Ok(config) = Config::load(workspace) else {
        return Vec::new();
    };
    let hermes = agent_homes::list_hermes_profiles();
    let claude = agent_homes::list_claude_agents(workspace.root());

    let mut found: Vec<AdoptableAgent> = Vec::new();
    for (program, personas) in [
        (RunnerProgram::Hermes, hermes),
        (RunnerProgram::Claude, claude),
    ] {
        for (source, persona) in personas {
            let Some(profile) = persona.name else {
                continue;
            };
            let is_repeat = found
                .iter()
                .any(|agent| agent.runner == program.name() && agent.profile == profile);
            if is_repeat || is_profile_in_use(&config, program, &profile) {
                continue;
            }
            if let Some(name) = choose_name(&config, program, &profile, &found) {
                found.push(AdoptableAgent {
                    name,
                    runner: program.name(),
                    profile,
                    description: persona.description,
                    source,
                });
            }
        }
    }
    found
}

fn is_profile_in_use(config: &Config, program: RunnerProgram, profile: &str) -> bool {
    config.registry.agents.iter().any(|agent| {
        let runs_on_program = runner_choice::resolve_for_agent(config, Some(&agent.name))
            .is_ok_and(|runner| runner.kind == RunnerKind::Program(program));
        let agent_profile = agent.profile.as_deref().unwrap_or(&agent.name);
        runs_on_program && agent_profile.eq_ignore_ascii_case(profile)
    })
}

/// The profile's own name, such as `nora`, or `nora-hermes` if that is taken. None if both are.
fn choose_name(
    config: &Config,
    program: RunnerProgram,
    profile: &str,
    found: &[AdoptableAgent],
) -> Option<AgentName> {
    let plain = if program == RunnerProgram::Hermes && profile == HERMES_DEFAULT_PROFILE {
        program.name().to_owned()
    } else {
        profile.replace(' ', "-")
    };
    let with_program = format!("{plain}-{}", program.name());
    [plain, with_program]
        .iter()
        .filter_map(|name| AgentName::new(name).ok())
        .find(|name| is_name_free(config, program, name, found))
}

/// The name of an agent that has no runner yet counts as free, so that the agents of a new registry
/// take the profiles that bear their names.
fn is_name_free(
    config: &Config,
    program: RunnerProgram,
    name: &AgentName,
    found: &[AdoptableAgent],
) -> bool {
    let mut runner_names = config.settings.runners.keys();
    let names_other_runner =
        **name != *program.name() && runner_names.any(|runner| runner.eq_ignore_ascii_case(name));
    let names_project = config.roster.project(name).is_some();
    let names_found_agent = found
        .iter()
        .any(|agent| agent.name.eq_ignore_ascii_case(name));
    let names_agent_with_runner = config
        .registry
        .agent(name)
        .is_some_and(|agent| agent.runner.is_some());
    !(names_other_runner || names_project || names_found_agent || names_agent_with_runner)
}

/// Adds the agents to `registry.json`, and changes nothing there but the list of agents. Returns
/// `false`, and writes nothing, if the registry is YAML or has no such list.
pub fn adopt_agents(workspace: &Workspace, agents: &[AdoptableAgent]) -> Result<bool> {
    let path = Path::new(REGISTRY_FILES[0]);
    let updated = workspace.read_parsed(path, |text| Ok(registry_with_agents(text, agents)))?;
    let Some(text) = updated.flatten() else {
        return Ok(false);
    };
    commit::replace_file(&workspace.abs(path), text)?;
    Ok(true)
}

/// The registry's text with `agents` in its list, or None if that would be no valid registry.
fn registry_with_agents(text: &str, agents: &[AdoptableAgent]) -> Option<String> {
    let mut registry: Value = serde_json::from_str(text).ok()?;
    let entries = registry.get_mut("agents")?.as_array_mut()?;
    for agent in agents {
        match entries
            .iter_mut()
            .find(|entry| has_name(entry, &agent.name))
        {
            Some(entry) => {
                entry["runner"] = json!(agent.runner);
                entry["profile"] = json!(agent.profile);
            }
            None => entries.push(agent.registry_entry()),
        }
    }
    let lines: Vec<String> = entries
        .iter()
        .map(|entry| format!("    {}", json_on_one_line(entry)))
        .collect();
    let list = format!("[\n{}\n  ]", lines.join(",\n"));

    // Nested objects may have an `agents` key too. The right key is the one whose replacement gives
    // the intended document.
    let updated = text
        .match_indices("\"agents\"")
        .filter_map(|(key_offset, _)| replace_next_list(text, key_offset, &list))
        .find(|updated| {
            serde_json::from_str::<Value>(updated).is_ok_and(|json| json == registry)
        })?;
    Registry::from_json(&updated).ok()?;
    Some(updated)
}

fn has_name(entry: &Value, name: &str) -> bool {
    let entry_name = entry.get("id").or(entry.get("name"));
    entry_name
        .and_then(Value::as_str)
        .is_some_and(|entry_name| entry_name.eq_ignore_ascii_case(name))
}

/// Puts `list` in place of the first JSON list after `offset`.
fn replace_next_list(text: &str, offset: usize, list: &str) -> Option<String> {
    let start = offset + text[offset..].find('[')?;
    let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
    values.next()?.ok()?;
    let end = start + values.byte_offset();
    Some(format!("{}{list}{}", &text[..start], &text[end..]))
}

/// Writes JSON as a person would on one line: `{"name": "nora", "runner": "hermes"}`.
pub fn json_on_one_line(value: &Value) -> String {
    let mut joined = String::new();
    for line in format!("{value:#}").lines() {
        joined.push_str(line.trim_start());
        if line.ends_with(',') {
            joined.push(' ');
        }
    }
    joined
}
