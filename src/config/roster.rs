//! `projects.yaml`: the projects that work can go to, and what needs a yes first. Sophie never
//! rewrites it, so the keys that it does not use stay as they are.

use std::path::Path;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::bad_value::BadValue;
use super::capability::{Capability, deserialize_capabilities};
use super::lenient::{
    self, NamedEntry, deserialize_entries, deserialize_text, deserialize_words, value_as_text,
};
use crate::base::error::ParseError;
use crate::base::id::AgentName;
use crate::base::key_spelling::{LooseKeys, is_spelling_of};

const AMBIGUITY_THRESHOLD: f64 = 0.6;
const SUBAGENT: &str = "claudecodesubagent";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProjectRoster {
    pub projects: Vec<Project>,
    /// The capabilities in `require_user_confirm_for`. A `*` stands for any letters.
    pub guarded_capabilities: Vec<String>,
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
    pub works_in_place: bool,
}

/// The keys of `policy` and `routing` count at the top too: a guard in the wrong place must not be lost.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RawRoster {
    #[serde(deserialize_with = "deserialize_entries")]
    projects: Vec<Project>,
    policy: Option<Box<LooseKeys<RawRoster>>>,
    routing: Option<Box<LooseKeys<RawRoster>>>,
    #[serde(deserialize_with = "deserialize_text")]
    workspace_root: Option<String>,
    #[serde(deserialize_with = "deserialize_words")]
    require_user_confirm_for: Vec<String>,
    #[serde(deserialize_with = "share")]
    ambiguity_threshold: Option<f64>,
}

fn share<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    let value = Option::<Value>::deserialize(deserializer)?;
    let read = |value| {
        value_as_text(&value)?
            .parse()
            .ok()
            .filter(|share| (0.0..=1.0).contains(share))
    };
    value
        .map(|value| read(value).ok_or_else(|| D::Error::custom(BadValue::Fraction)))
        .transpose()
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RawProject {
    #[serde(deserialize_with = "deserialize_text")]
    id: Option<String>,
    #[serde(deserialize_with = "deserialize_text")]
    name: Option<String>,
    #[serde(deserialize_with = "deserialize_words")]
    aliases: Vec<String>,
    #[serde(deserialize_with = "deserialize_text")]
    description: Option<String>,
    #[serde(deserialize_with = "deserialize_words")]
    intent_hints: Vec<String>,
    #[serde(deserialize_with = "deserialize_words")]
    tags: Vec<String>,
    #[serde(deserialize_with = "deserialize_capabilities")]
    capabilities: Vec<Capability>,
    ceo: Value,
    #[serde(deserialize_with = "deserialize_text")]
    path: Option<String>,
}

impl NamedEntry for Project {
    type Written = RawProject;

    fn named(key: Option<String>, written: RawProject) -> Result<Self, String> {
        let mut names = [written.id, key, written.name].into_iter().flatten();
        let of_ceo = |key| {
            Some(
                written
                    .ceo
                    .as_object()?
                    .iter()
                    .find(|(typed, _)| is_spelling_of(typed, key))?
                    .1,
            )
        };
        let entrypoint = value_as_text(of_ceo("entrypoint").unwrap_or(&written.ceo));
        let kind = of_ceo("type").and_then(value_as_text);
        // An entry point such as `trading/.claude` lies within the project's folder.
        let around = entrypoint.as_deref().and_then(|path| {
            let path = path.trim_start_matches("./");
            let hidden = path
                .split_once("/.")
                .filter(|(folder, _)| !folder.ends_with('.'));
            hidden
                .or(path.split_once('/'))
                .map(|(folder, _)| folder)
                .filter(|f| !matches!(*f, "" | ".." | "~"))
        });
        Ok(Self {
            id: names.next().ok_or(BadValue::NamelessProject)?.try_into()?,
            aliases: names.chain(written.aliases).collect(),
            description: written.description,
            intent_hints: written.intent_hints,
            tags: written.tags,
            capabilities: written.capabilities,
            works_in_place: kind.is_some_and(|kind| {
                kind.replace(|c: char| !c.is_alphabetic(), "")
                    .eq_ignore_ascii_case(SUBAGENT)
            }),
            folder: written.path.or(around.map(str::to_owned)),
            entrypoint,
        })
    }
}

impl ProjectRoster {
    pub fn from_json(text: &str) -> Result<Self, ParseError> {
        Self::checked(lenient::from_json(text)?, text)
    }

    pub fn from_yaml(text: &str) -> Result<Self, ParseError> {
        Self::checked(lenient::from_yaml(text)?, text)
    }

    fn checked(
        LooseKeys(mut written): LooseKeys<RawRoster>,
        text: &str,
    ) -> Result<Self, ParseError> {
        let mut projects = std::mem::take(&mut written.projects);
        lenient::check_distinct_names(text, projects.iter().map(|project| &*project.id))?;
        let sections = || {
            [&written.policy, &written.routing]
                .into_iter()
                .flatten()
                .map(|section| &section.0)
                .chain([&written])
        };
        if let Some(root) = sections()
            .find_map(|section| section.workspace_root.as_deref())
            .filter(|root| *root != ".")
        {
            for folder in projects
                .iter_mut()
                .filter_map(|project| project.folder.as_mut())
            {
                *folder = Path::new(root).join(&folder).to_string_lossy().into_owned();
            }
        }
        Ok(Self {
            projects,
            guarded_capabilities: sections()
                .flat_map(|section| section.require_user_confirm_for.clone())
                .collect(),
            ambiguity_threshold: sections().find_map(|section| section.ambiguity_threshold),
        })
    }

    pub fn project(&self, id: &str) -> Option<&Project> {
        self.projects
            .iter()
            .find(|project| project.id.eq_ignore_ascii_case(id))
    }

    /// The lead that the best candidate needs over the second.
    pub fn effective_ambiguity_threshold(&self) -> f64 {
        self.ambiguity_threshold.unwrap_or(AMBIGUITY_THRESHOLD)
    }
}
