//! Loads the workspace's configuration: its settings, registry, roster, policy and signers.

use std::env;
use std::path::{Path, PathBuf};

use super::layout::{REGISTRY_FILES, SETTINGS_FILE};
use super::signing::SigningConfig;
use super::{Workspace, identity};
use crate::base::error::{FileProblem, ParseError};
use crate::config::agent_homes;
use crate::config::policy::Policy;
use crate::config::registry::Registry;
use crate::config::roster::ProjectLead;
use crate::config::roster::ProjectRoster;
use crate::config::routing_examples::{EXAMPLES_FILE, RoutingExample, parse_examples};
use crate::config::settings::{self, Settings};
use crate::risk;
use crate::route::Router;

const POLICY_FILE: &str = "policy.toml";
pub const ROSTER_FILES: [&str; 3] = ["projects.yaml", "projects.yml", "projects.json"];
/// The files that say who takes a request.
pub const ROUTING_FILES: [&[&str]; 3] = [&REGISTRY_FILES, &ROSTER_FILES, &[POLICY_FILE]];

#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub settings: Settings,
    pub registry: Registry,
    pub roster: ProjectRoster,
    pub policy: Policy,
    pub routing_examples: Vec<RoutingExample>,
    /// None where decisions are not signed.
    pub signing: Option<SigningConfig>,
    /// While any of the files has a problem, no work is started, because it could go to the wrong
    /// command.
    pub problems: Vec<FileProblem>,
}

impl Config {
    /// Fails only for the settings, the signers and the workspace's id, without which not even the
    /// meaning of a lane or a decision is known. Any other faulty file is listed in `problems`.
    pub fn load(workspace: &Workspace) -> Result<Self, FileProblem> {
        let declared_id = identity::read_declared_id(workspace)?;
        let settings = read_settings(workspace)?;

        let mut problems = Vec::new();
        let registry = read_first_present(
            workspace,
            &REGISTRY_FILES,
            Registry::from_json,
            Registry::from_yaml,
        );
        let registry = default_on_problem(registry, &mut problems);
        let roster = read_first_present(
            workspace,
            &ROSTER_FILES,
            ProjectRoster::from_json,
            ProjectRoster::from_yaml,
        );
        let roster = default_on_problem(roster, &mut problems);
        let policy = workspace.read_parsed_or_problem(POLICY_FILE, parse_policy);
        let policy = default_on_problem(policy, &mut problems);

        let examples =
            workspace.read_parsed_or_problem(EXAMPLES_FILE, |text| Ok(parse_examples(text)));
        let routing_examples = default_on_problem(examples, &mut problems);

        let signing = SigningConfig::load(workspace, declared_id.clone())?;
        if let Some(signing) = &signing
            && let Some(pinned_id) = &signing.workspace_id
            && let Some(declared_id) = &declared_id
            && let Some(conflict) = identity::find_id_conflict(workspace, pinned_id, declared_id)
        {
            problems.push(conflict);
        }

        Ok(Self {
            settings,
            registry,
            roster,
            policy,
            routing_examples,
            signing,
            problems,
        })
    }

    /// Fails if any file has a problem. Work that is planned from only some of the files could miss
    /// a guard, or go to the wrong command.
    pub fn require_valid(&self) -> Result<(), FileProblem> {
        match self.problems.first() {
            Some(problem) => Err(problem.clone()),
            None => Ok(()),
        }
    }

    pub fn router(&self) -> Router<'_> {
        Router {
            registry: &self.registry,
            roster: &self.roster,
            policy: &self.policy,
            examples: &self.routing_examples,
        }
    }

    /// Returns what masks private data, with the keys that this process's environment has.
    pub fn redactor(&self) -> risk::Redactor {
        let mut names = self.policy.word_list("secrets", "variables");
        let runners = self.settings.runners.values();
        names.extend(runners.filter_map(|runner| runner.key_env.as_deref()));
        let variables = names
            .into_iter()
            .filter_map(|name| Some((name, env::var(name).ok()?)));
        risk::Redactor::new(&self.policy, variables)
    }

    /// Whether Sophie has a lane to run, and anything names a runner for it.
    pub fn has_workers(&self) -> bool {
        let dispatch = &self.settings.dispatch;
        let names_a_runner = !self.settings.runners.is_empty()
            || dispatch.runner.is_some()
            || self
                .registry
                .agents
                .iter()
                .any(|agent| agent.runner.is_some())
            || self
                .roster
                .projects
                .iter()
                .any(|project| project.lead == ProjectLead::ClaudeCode);
        !dispatch.lanes.is_empty() && names_a_runner
    }

    /// Loads the files again. If someone has just broken them, it keeps the configuration that last
    /// worked and lists the problem.
    pub fn reload_or_keep(&self, workspace: &Workspace) -> Self {
        Self::load(workspace).unwrap_or_else(|problem| Self {
            problems: vec![problem],
            ..self.clone()
        })
    }

    /// Returns the path of every configuration file, whether or not it exists.
    pub fn file_paths() -> impl Iterator<Item = PathBuf> {
        [SETTINGS_FILE, POLICY_FILE, EXAMPLES_FILE]
            .into_iter()
            .chain(REGISTRY_FILES)
            .chain(ROSTER_FILES)
            .map(PathBuf::from)
    }

    pub fn is_config_file(path: &Path) -> bool {
        path.parent() == Some(Path::new("")) && Self::file_paths().any(|file| file == path)
    }
}

/// A workspace without a settings file is only watched.
fn read_settings(workspace: &Workspace) -> Result<Settings, FileProblem> {
    let mut settings = workspace
        .read_parsed_or_problem(SETTINGS_FILE, settings::parse_toml)?
        .unwrap_or_else(Settings::watch_only);
    for runner in settings.runners.values_mut() {
        for path in runner.nats_files_mut() {
            *path = agent_homes::expand_path(&path.to_string_lossy(), workspace.root());
        }
    }
    Ok(settings)
}

/// Reads the first of `names` that exists, as JSON or YAML according to its name.
fn read_first_present<T>(
    workspace: &Workspace,
    names: &[&str],
    parse_json: fn(&str) -> Result<T, ParseError>,
    parse_yaml: fn(&str) -> Result<T, ParseError>,
) -> Result<Option<T>, FileProblem> {
    for name in names {
        let parse = if name.ends_with(".json") {
            parse_json
        } else {
            parse_yaml
        };
        if let Some(parsed) = workspace.read_parsed_or_problem(name, parse)? {
            return Ok(Some(parsed));
        }
    }
    Ok(None)
}

fn parse_policy(text: &str) -> Result<Policy, ParseError> {
    let policy = Policy::parse(text)?;
    match risk::invalid_pattern_messages(&policy).into_iter().next() {
        Some(message) => Err(message.into()),
        None => Ok(policy),
    }
}

/// Returns the default for a file that is missing or faulty, and adds a fault to `problems`.
fn default_on_problem<T: Default>(
    loaded: Result<Option<T>, FileProblem>,
    problems: &mut Vec<FileProblem>,
) -> T {
    match loaded {
        Ok(value) => value.unwrap_or_default(),
        Err(problem) => {
            problems.push(problem);
            T::default()
        }
    }
}
