//! `projects.yaml`: the projects that work can go to, and what needs a yes first. Sophie never
//! rewrites it, so the keys that it does not use stay as they are.

use std::path::Path;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::capability::{Capability, capabilities};
use super::error::Flaw;
use super::id::AgentName;
use super::keys::{Loose, spells};
use super::lenient::{self, Named, entries, text, text_of, words};
use super::misfit::Misfit;

const AMBIGUITY_THRESHOLD: f64 = 0.6;
const SUBAGENT: &str = "claudecodesubagent";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Roster {
    pub projects: Vec<Project>,
    /// The capabilities in `require_user_confirm_for`. A `*` stands for any letters.
    pub guarded: Vec<String>,
    pub ambiguity_threshold: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Project {
    /// A project takes work under its id, as an agent does under its name.
    pub id: AgentName,
    /// Its `name`, and whatever else it is called.
    pub aliases: Vec<String>,
    pub description: Option<String>,
    pub intent_hints: Vec<String>,
    /// They stand in for hints where it has none.
    pub tags: Vec<String>,
    pub capabilities: Vec<Capability>,
    /// Its `ceo` entry point, as written.
    pub entrypoint: Option<String>,
    /// The folder that holds the project: relative to the workspace, or absolute.
    pub folder: Option<String>,
    /// Its `ceo` is a `claude_code_subagent`, which works in that folder.
    pub in_place: bool,
}

/// The keys of `policy` and `routing` count at the top too: a guard in the wrong place must not be lost.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Written {
    #[serde(deserialize_with = "entries")]
    projects: Vec<Project>,
    policy: Option<Box<Loose<Written>>>,
    routing: Option<Box<Loose<Written>>>,
    #[serde(deserialize_with = "text")]
    workspace_root: Option<String>,
    #[serde(deserialize_with = "words")]
    require_user_confirm_for: Vec<String>,
    #[serde(deserialize_with = "share")]
    ambiguity_threshold: Option<f64>,
}

fn share<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    let value = Option::<Value>::deserialize(deserializer)?;
    let read = |value| text_of(&value)?.parse().ok().filter(|share| (0.0..=1.0).contains(share));
    value.map(|value| read(value).ok_or_else(|| D::Error::custom(Misfit::Share))).transpose()
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WrittenProject {
    #[serde(deserialize_with = "text")]
    id: Option<String>,
    #[serde(deserialize_with = "text")]
    name: Option<String>,
    #[serde(deserialize_with = "words")]
    aliases: Vec<String>,
    #[serde(deserialize_with = "text")]
    description: Option<String>,
    #[serde(deserialize_with = "words")]
    intent_hints: Vec<String>,
    #[serde(deserialize_with = "words")]
    tags: Vec<String>,
    #[serde(deserialize_with = "capabilities")]
    capabilities: Vec<Capability>,
    ceo: Value,
    #[serde(deserialize_with = "text")]
    path: Option<String>,
}

impl Named for Project {
    type Written = WrittenProject;

    fn named(key: Option<String>, written: WrittenProject) -> Result<Self, String> {
        let mut names = [written.id, key, written.name].into_iter().flatten();
        let of_ceo = |key| Some(written.ceo.as_object()?.iter().find(|(typed, _)| spells(typed, key))?.1);
        let entrypoint = text_of(of_ceo("entrypoint").unwrap_or(&written.ceo));
        let kind = of_ceo("type").and_then(text_of);
        // An entry point such as `trading/.claude` lies within the project's folder.
        let around = entrypoint.as_deref().and_then(|path| {
            let path = path.trim_start_matches("./");
            let hidden = path.split_once("/.").filter(|(folder, _)| !folder.ends_with('.'));
            hidden.or(path.split_once('/')).map(|(folder, _)| folder).filter(|f| !matches!(*f, "" | ".." | "~"))
        });
        Ok(Self {
            id: names.next().ok_or(Misfit::Project)?.try_into()?,
            aliases: names.chain(written.aliases).collect(),
            description: written.description,
            intent_hints: written.intent_hints,
            tags: written.tags,
            capabilities: written.capabilities,
            in_place: kind
                .is_some_and(|kind| kind.replace(|c: char| !c.is_alphabetic(), "").eq_ignore_ascii_case(SUBAGENT)),
            folder: written.path.or(around.map(str::to_owned)),
            entrypoint,
        })
    }
}

impl Roster {
    pub fn from_json(text: &str) -> Result<Self, Flaw> {
        Self::checked(lenient::from_json(text)?, text)
    }

    pub fn from_yaml(text: &str) -> Result<Self, Flaw> {
        Self::checked(lenient::from_yaml(text)?, text)
    }

    fn checked(Loose(mut written): Loose<Written>, text: &str) -> Result<Self, Flaw> {
        let mut projects = std::mem::take(&mut written.projects);
        lenient::distinct(text, projects.iter().map(|project| &*project.id))?;
        let sections =
            || [&written.policy, &written.routing].into_iter().flatten().map(|section| &section.0).chain([&written]);
        if let Some(root) = sections().find_map(|section| section.workspace_root.as_deref()).filter(|root| *root != ".")
        {
            for folder in projects.iter_mut().filter_map(|project| project.folder.as_mut()) {
                *folder = Path::new(root).join(&folder).to_string_lossy().into_owned();
            }
        }
        Ok(Self {
            projects,
            guarded: sections().flat_map(|section| section.require_user_confirm_for.clone()).collect(),
            ambiguity_threshold: sections().find_map(|section| section.ambiguity_threshold),
        })
    }

    pub fn project(&self, id: &str) -> Option<&Project> {
        self.projects.iter().find(|project| project.id.eq_ignore_ascii_case(id))
    }

    /// The lead that the best candidate needs over the second.
    pub fn threshold(&self) -> f64 {
        self.ambiguity_threshold.unwrap_or(AMBIGUITY_THRESHOLD)
    }
}
