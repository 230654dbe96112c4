//! The settings, the registry, the roster, the policy and the signers, as they stand on disk.

use std::path::{Path, PathBuf};

use super::layout::{REGISTRIES, SETTINGS};
use super::signing::Signing;
use super::{Workspace, homes, identity};
use crate::gate::risk;
use crate::model::error::{Flaw, Problem};
use crate::model::policy::Policy;
use crate::model::registry::Registry;
use crate::model::roster::Roster;
use crate::model::settings::{self, Runner, Settings};
use crate::route::Router;

const POLICY: &str = "policy.toml";
pub const ROSTERS: [&str; 3] = ["projects.yaml", "projects.yml", "projects.json"];
/// The files that say who takes a request.
pub const ROUTING: [&[&str]; 3] = [&REGISTRIES, &ROSTERS, &[POLICY]];

#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub settings: Settings,
    pub registry: Registry,
    pub roster: Roster,
    pub policy: Policy,
    /// None where decisions are not signed.
    pub signing: Option<Signing>,
    /// While any of the files has a problem, nothing is started: it could go to the wrong command.
    pub problems: Vec<Problem>,
}

impl Config {
    /// Fails only for the settings and the signers, without which not even the meaning of a lane or a decision is known.
    pub fn load(workspace: &Workspace) -> Result<Self, Problem> {
        let id = identity::stated(workspace)?;
        let mut settings = workspace.load(SETTINGS, settings::read)?.unwrap_or_else(Settings::watching);
        for path in settings.runners.values_mut().flat_map(Runner::nats_files) {
            *path = homes::expanded(&path.to_string_lossy(), workspace.root());
        }
        let registry = REGISTRIES.iter().find_map(|name| {
            let parse = if name.ends_with(".json") { Registry::from_json } else { Registry::from_yaml };
            workspace.load(name, parse).transpose()
        });
        let roster = ROSTERS.iter().find_map(|name| {
            let parse = if name.ends_with(".json") { Roster::from_json } else { Roster::from_yaml };
            workspace.load(name, parse).transpose()
        });
        let mut problems = Vec::new();
        let registry = or_default(registry.transpose(), &mut problems);
        let roster = or_default(roster.transpose(), &mut problems);
        let policy = or_default(workspace.load(POLICY, read_policy), &mut problems);
        let signing = Signing::load(workspace, id.clone())?;
        let ids = signing.as_ref().and_then(|signing| signing.workspace.as_ref()).zip(id.as_ref());
        problems.extend(ids.and_then(|(pinned, stated)| identity::conflict(workspace, pinned, stated)));
        Ok(Self { settings, registry, roster, policy, signing, problems })
    }

    /// What is worked out from half of the files could leave a guard out, or go to the wrong command.
    pub fn require_sound(&self) -> Result<(), Problem> {
        self.problems.first().cloned().map_or(Ok(()), Err)
    }

    pub fn router(&self) -> Router<'_> {
        Router { registry: &self.registry, roster: &self.roster, policy: &self.policy }
    }

    /// Whether Sophie has a lane to run, and anything names a runner for it.
    pub fn has_workers(&self) -> bool {
        let Settings { dispatch, runners, .. } = &self.settings;
        let is_named = self.registry.agents.iter().any(|agent| agent.runner.is_some())
            || self.roster.projects.iter().any(|project| project.in_place);
        !dispatch.lanes.is_empty() && (!runners.is_empty() || dispatch.runner.is_some() || is_named)
    }

    /// Keeps the settings that last worked if someone has just broken them.
    pub fn reloaded(&self, workspace: &Workspace) -> Self {
        Self::load(workspace).unwrap_or_else(|problem| Self { problems: vec![problem], ..self.clone() })
    }

    /// Whether or not they exist.
    pub fn files() -> impl Iterator<Item = PathBuf> {
        [SETTINGS, POLICY].into_iter().chain(REGISTRIES).chain(ROSTERS).map(PathBuf::from)
    }

    pub fn is_read_from(path: &Path) -> bool {
        path.parent() == Some(Path::new("")) && Self::files().any(|file| file == path)
    }
}

fn read_policy(text: &str) -> Result<Policy, Flaw> {
    let policy = Policy::read(text)?;
    risk::flaws(&policy).into_iter().next().map_or(Ok(policy), |cause| Err(cause.into()))
}

fn or_default<T: Default>(loaded: Result<Option<T>, Problem>, problems: &mut Vec<Problem>) -> T {
    loaded.map_err(|problem| problems.push(problem)).ok().flatten().unwrap_or_default()
}
