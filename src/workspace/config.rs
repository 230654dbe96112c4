//! The settings, the registry, the roster, the policy and the signers, as they stand on disk.

use std::path::{Path, PathBuf};

use super::layout::{REGISTRY_FILES, SETTINGS_FILE};
use super::signing::SigningConfig;
use super::{Workspace, identity};
use crate::base::error::{FileProblem, ParseError};
use crate::config::agent_homes;
use crate::config::policy::Policy;
use crate::config::registry::Registry;
use crate::config::roster::ProjectRoster;
use crate::config::settings::{self, RunnerSettings, Settings};
use crate::risk;
use crate::route::Router;

const POLICY: &str = "policy.toml";
pub const ROSTER_FILES: [&str; 3] = ["projects.yaml", "projects.yml", "projects.json"];
/// The files that say who takes a request.
pub const ROUTING_FILES: [&[&str]; 3] = [&REGISTRY_FILES, &ROSTER_FILES, &[POLICY]];

#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub settings: Settings,
    pub registry: Registry,
    pub roster: ProjectRoster,
    pub policy: Policy,
    /// None where decisions are not signed.
    pub signing: Option<SigningConfig>,
    /// While any of the files has a problem, nothing is started: it could go to the wrong command.
    pub problems: Vec<FileProblem>,
}

impl Config {
    /// Fails only for the settings and the signers, without which not even the meaning of a lane or a decision is known.
    pub fn load(workspace: &Workspace) -> Result<Self, FileProblem> {
        let id = identity::read_declared_id(workspace)?;
        let mut settings = workspace
            .read_parsed_or_problem(SETTINGS_FILE, settings::parse_toml)?
            .unwrap_or_else(Settings::watch_only);
        for path in settings
            .runners
            .values_mut()
            .flat_map(RunnerSettings::nats_files_mut)
        {
            *path = agent_homes::expand_path(&path.to_string_lossy(), workspace.root());
        }
        let registry = REGISTRY_FILES.iter().find_map(|name| {
            let parse = if name.ends_with(".json") {
                Registry::from_json
            } else {
                Registry::from_yaml
            };
            workspace.read_parsed_or_problem(name, parse).transpose()
        });
        let roster = ROSTER_FILES.iter().find_map(|name| {
            let parse = if name.ends_with(".json") {
                ProjectRoster::from_json
            } else {
                ProjectRoster::from_yaml
            };
            workspace.read_parsed_or_problem(name, parse).transpose()
        });
        let mut problems = Vec::new();
        let registry = or_default(registry.transpose(), &mut problems);
        let roster = or_default(roster.transpose(), &mut problems);
        let policy = or_default(
            workspace.read_parsed_or_problem(POLICY, read_policy),
            &mut problems,
        );
        let signing = SigningConfig::load(workspace, id.clone())?;
        let ids = signing
            .as_ref()
            .and_then(|signing| signing.workspace_id.as_ref())
            .zip(id.as_ref());
        problems.extend(
            ids.and_then(|(pinned, stated)| identity::find_id_conflict(workspace, pinned, stated)),
        );
        Ok(Self {
            settings,
            registry,
            roster,
            policy,
            signing,
            problems,
        })
    }

    /// What is worked out from half of the files could leave a guard out, or go to the wrong command.
    pub fn require_valid(&self) -> Result<(), FileProblem> {
        self.problems.first().cloned().map_or(Ok(()), Err)
    }

    pub fn router(&self) -> Router<'_> {
        Router {
            registry: &self.registry,
            roster: &self.roster,
            policy: &self.policy,
        }
    }

    /// Whether Sophie has a lane to run, and anything names a runner for it.
    pub fn has_workers(&self) -> bool {
        let Settings {
            dispatch, runners, ..
        } = &self.settings;
        let is_named = self
            .registry
            .agents
            .iter()
            .any(|agent| agent.runner.is_some())
            || self
                .roster
                .projects
                .iter()
                .any(|project| project.works_in_place);
        !dispatch.lanes.is_empty() && (!runners.is_empty() || dispatch.runner.is_some() || is_named)
    }

    /// Keeps the settings that last worked if someone has just broken them.
    pub fn reload_or_keep(&self, workspace: &Workspace) -> Self {
        Self::load(workspace).unwrap_or_else(|problem| Self {
            problems: vec![problem],
            ..self.clone()
        })
    }

    /// Whether or not they exist.
    pub fn file_paths() -> impl Iterator<Item = PathBuf> {
        [SETTINGS_FILE, POLICY]
            .into_iter()
            .chain(REGISTRY_FILES)
            .chain(ROSTER_FILES)
            .map(PathBuf::from)
    }

    pub fn is_config_file(path: &Path) -> bool {
        path.parent() == Some(Path::new("")) && Self::file_paths().any(|file| file == path)
    }
}

fn read_policy(text: &str) -> Result<Policy, ParseError> {
    let policy = Policy::parse(text)?;
    risk::invalid_pattern_messages(&policy)
        .into_iter()
        .next()
        .map_or(Ok(policy), |cause| Err(cause.into()))
}

fn or_default<T: Default>(
    loaded: Result<Option<T>, FileProblem>,
    problems: &mut Vec<FileProblem>,
) -> T {
    loaded
        .map_err(|problem| problems.push(problem))
        .ok()
        .flatten()
        .unwrap_or_default()
}
