//! Parses the roster, `projects.yaml`: the projects that work can go to, and the capabilities that
//! need approval first. Sophie never rewrites the file, so the keys that it does not use stay.

use std::mem;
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

const DEFAULT_AMBIGUITY_THRESHOLD: f64 = 0.6;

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
    /// The project's `name`, and whatever else it is called.
    pub aliases: Vec<String>,
    pub description: Option<String>,
    /// Words in a request that suggest this project.
    pub intent_hints: Vec<String>,
    /// Routing uses the tags when the project has no hints.
    pub tags: Vec<String>,
    pub capabilities: Vec<Capability>,
    /// The entry point of the project's lead agent, as written under the key `ceo`.
    pub entrypoint: Option<String>,
    /// The folder that holds the project: relative to the workspace, or absolute.
    pub folder: Option<String>,
    pub lead: ProjectLead,
}

/// What the roster's `ceo` says of the program that leads a project.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProjectLead {
    /// The `ceo` is a `claude_code_subagent`, which works on the project's files.
    ClaudeCode,
    /// The `ceo` has another type.
    Other,
    Unnamed,
}

impl ProjectRoster {
    pub fn from_json(text: &str) -> Result<Self, ParseError> {
        let LooseKeys(raw) = lenient::from_json(text)?;
        Self::from_raw(raw, text)
    }

    pub fn from_yaml(text: &str) -> Result<Self, ParseError> {
        let LooseKeys(raw) = lenient::from_yaml(text)?;
        Self::from_raw(raw, text)
    }

    pub fn project(&self, id: &str) -> Option<&Project> {
        self.projects
            .iter()
            .find(|project| project.id.eq_ignore_ascii_case(id))
    }

    /// Returns the lead that routing's best candidate needs over the second.
    pub fn effective_ambiguity_threshold(&self) -> f64 {
        self.ambiguity_threshold
            .unwrap_or(DEFAULT_AMBIGUITY_THRESHOLD)
    }

    /// `text` is the file that `raw` was parsed from, and gives errors their line numbers.
    fn from_raw(mut raw: RawRoster, text: &str) -> Result<Self, ParseError> {
        let mut projects = mem::take(&mut raw.projects);
        lenient::check_distinct_names(text, projects.iter().map(|project| &*project.id))?;

        let sections = raw.sections();
        let root = sections
            .iter()
            .find_map(|section| section.workspace_root.as_deref());
        if let Some(root) = root
            && root != "."
        {
            for project in &mut projects {
                if let Some(folder) = &mut project.folder {
                    *folder = Path::new(root).join(&folder).to_string_lossy().into_owned();
                }
            }
        }

        Ok(Self {
            projects,
            guarded_capabilities: sections
                .iter()
                .flat_map(|section| section.require_user_confirm_for.clone())
                .collect(),
            ambiguity_threshold: sections
                .iter()
                .find_map(|section| section.ambiguity_threshold),
        })
    }
}

/// The file as written. Its `policy` and `routing` sections take the same keys as its top level, so
/// that a guard in the wrong place is not lost.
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
    #[serde(deserialize_with = "deserialize_fraction")]
    ambiguity_threshold: Option<f64>,
}

impl RawRoster {
    /// Returns the places where a setting may be, in order of precedence.
    fn sections(&self) -> Vec<&Self> {
        let mut sections = Vec::new();
        if let Some(policy) = &self.policy {
            sections.push(&policy.0);
        }
        if let Some(routing) = &self.routing {
            sections.push(&routing.0);
        }
        sections.push(self);
        sections
    }
}

/// Reads a number from 0 to 1, with or without quotes.
fn deserialize_fraction<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<f64>, D::Error> {
    let Some(value) = Option::<Value>::deserialize(deserializer)? else {
        return Ok(None);
    };
    match value_as_text(&value).and_then(|text| text.parse().ok()) {
        Some(fraction) if (0.0..=1.0).contains(&fraction) => Ok(Some(fraction)),
        _ => Err(D::Error::custom(BadValue::Fraction)),
    }
}

/// A project as written.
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
    /// Either an entry point, or a map with the keys `entrypoint` and `type`.
    ceo: Value,
    #[serde(deserialize_with = "deserialize_text")]
    path: Option<String>,
}

impl NamedEntry for Project {
    type Raw = RawProject;

    fn from_raw(key: Option<String>, raw: RawProject) -> Result<Self, String> {
        let (id, mut aliases) =
            lenient::choose_name([raw.id, key, raw.name]).ok_or(BadValue::NamelessProject)?;
        aliases.extend(raw.aliases);

        let entrypoint = value_as_text(find_field(&raw.ceo, "entrypoint").unwrap_or(&raw.ceo));
        let ceo_type = find_field(&raw.ceo, "type").and_then(value_as_text);
        let entrypoint_folder = entrypoint.as_deref().and_then(folder_of_entrypoint);
        Ok(Self {
            id: id.try_into()?,
            aliases,
            description: raw.description,
            intent_hints: raw.intent_hints,
            tags: raw.tags,
            capabilities: raw.capabilities,
            lead: match ceo_type.as_deref() {
                Some(name) if is_claude_code_subagent(name) => ProjectLead::ClaudeCode,
                Some(_) => ProjectLead::Other,
                None => ProjectLead::Unnamed,
            },
            folder: raw.path.or(entrypoint_folder),
            entrypoint,
        })
    }
}

/// Returns the value of `key`, however it is spelt, if `value` is a map.
fn find_field<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    let fields = value.as_object()?;
    let (_, field) = fields
        .iter()
        .find(|(typed, _)| is_spelling_of(typed, key))?;
    Some(field)
}

/// Guesses the project's folder from an entry point inside it.
///
/// The folder is the part before a hidden folder (`apps/trading` for `apps/trading/.claude`), or
/// else the path's first part (`trading` for `trading/bin/ceo`).
fn folder_of_entrypoint(entrypoint: &str) -> Option<String> {
    let path = entrypoint.trim_start_matches("./");
    let folder = match path.split_once("/.") {
        Some((folder, _)) if !folder.ends_with('.') => folder,
        _ => path.split_once('/')?.0,
    };
    match folder {
        "" | ".." | "~" => None,
        _ => Some(folder.to_owned()),
    }
}

fn is_claude_code_subagent(ceo_type: &str) -> bool {
    let letters = ceo_type.replace(|c: char| !c.is_alphabetic(), "");
    letters.eq_ignore_ascii_case("claudecodesubagent")
}
