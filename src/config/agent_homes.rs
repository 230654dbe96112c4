//! Finds the folders in which Hermes, Codex and Claude Code keep their settings, and lists the
//! profiles and agents in them.

use std::path::{Path, PathBuf};
use std::{env, fs};

use walkdir::{DirEntry, WalkDir};

use super::persona::Persona;
use crate::base::read;

/// The name of the profile whose folder is the Hermes home itself.
pub const HERMES_DEFAULT_PROFILE: &str = "default";

/// Each profile needs its own copy of this file, because it does not inherit the home's.
pub const HERMES_CONFIG_FILE: &str = "config.yaml";

const HERMES_PROFILES_DIR: &str = "profiles";
const MAX_HERMES_NAME_BYTES: usize = 64;

/// A link in a folder of agents may lead to a tree of any size, so the walk stops here.
const MAX_AGENT_DIR_ENTRIES: usize = 20_000;

/// Resolves a path as a person writes it in settings: below `~`, absolute, or relative to `base`.
pub fn expand_path(name: &str, base: &Path) -> PathBuf {
    if let Ok(below_home) = Path::new(name).strip_prefix("~")
        && let Some(home) = env::home_dir()
    {
        return home.join(below_home);
    }
    base.join(name)
}

/// Returns the folder that `variable` names, or else `default_folder` in the user's home.
fn program_home(variable: &str, default_folder: &str) -> Option<PathBuf> {
    match env::var_os(variable) {
        Some(path) if !path.is_empty() => Some(PathBuf::from(path)),
        _ => Some(env::home_dir()?.join(default_folder)),
    }
}

pub fn hermes_home() -> Option<PathBuf> {
    let home = program_home("HERMES_HOME", ".hermes")?;
    // Inside a profile's own session, `HERMES_HOME` is `<root>/profiles/<name>`.
    if let Some(parent) = home.parent()
        && parent.ends_with(HERMES_PROFILES_DIR)
        && let Some(root) = parent.parent()
    {
        return Some(root.to_owned());
    }
    Some(home)
}

/// Returns a profile's folder, whether or not it exists, or `None` for a name that Hermes refuses.
pub fn hermes_profile_dir(name: &str) -> Option<PathBuf> {
    if !is_valid_hermes_name(name) {
        return None;
    }
    let home = hermes_home()?;
    if name == HERMES_DEFAULT_PROFILE {
        return Some(home);
    }
    Some(home.join(HERMES_PROFILES_DIR).join(name))
}

fn is_valid_hermes_name(name: &str) -> bool {
    name.len() <= MAX_HERMES_NAME_BYTES
        && name.starts_with(char::is_alphanumeric)
        && name
            .chars()
            .all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-'))
}

/// Returns each profile that has been set up, with its folder, by name and with the default last.
pub fn list_hermes_profiles() -> Vec<(PathBuf, Persona)> {
    let mut names = Vec::new();
    if let Some(home) = hermes_home()
        && let Ok(entries) = fs::read_dir(home.join(HERMES_PROFILES_DIR))
    {
        names = entries
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
    }
    names.sort();
    names.push(HERMES_DEFAULT_PROFILE.to_owned());
    names.into_iter().filter_map(read_hermes_profile).collect()
}

/// Returns a profile's folder and persona, or `None` if it has not been set up.
fn read_hermes_profile(name: String) -> Option<(PathBuf, Persona)> {
    let folder = hermes_profile_dir(&name)?;
    // Hermes gives the default profile a `SOUL.md` before anyone has set it up.
    let is_set_up = folder.join(HERMES_CONFIG_FILE).is_file()
        || (name != HERMES_DEFAULT_PROFILE && folder.join("SOUL.md").is_file());
    if !is_set_up {
        return None;
    }

    let mut persona = match read::read_text(&folder.join("profile.yaml")) {
        Ok(Some(text)) => Persona::from_fields(&text),
        Ok(None) | Err(_) => Persona::default(),
    };
    persona.name = Some(name);
    Some((folder, persona))
}

pub fn codex_home() -> Option<PathBuf> {
    program_home("CODEX_HOME", ".codex")
}

/// Returns the file of a Codex profile, whether or not it exists.
pub fn codex_profile_file(name: &str) -> PathBuf {
    let home = codex_home().unwrap_or_default();
    home.join(format!("{name}.config.toml"))
}

pub fn claude_home() -> Option<PathBuf> {
    program_home("CLAUDE_CONFIG_DIR", ".claude")
}

/// Returns the agents that Claude Code knows when it starts in `dir`, each with its file. Those
/// defined nearest to `dir` come first.
pub fn list_claude_agents(dir: &Path) -> Vec<(PathBuf, Persona)> {
    let mut folders: Vec<PathBuf> = dir.ancestors().map(|above| above.join(".claude")).collect();
    if let Some(home) = claude_home() {
        folders.push(home);
    }

    let mut agents = Vec::new();
    for folder in folders {
        for path in markdown_files(&folder.join("agents")) {
            if let Ok(Some(text)) = read::read_text(&path) {
                agents.push((path, Persona::from_frontmatter(&text)));
            }
        }
    }
    agents
}

/// Returns the Markdown files at any depth, those nearest the top first. Claude Code follows links,
/// so this does too.
fn markdown_files(folder: &Path) -> Vec<PathBuf> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    let mut files: Vec<DirEntry> = walk
        .into_iter()
        .take(MAX_AGENT_DIR_ENTRIES)
        .flatten()
        .filter(is_markdown_file)
        .collect();
    files.sort_by_key(DirEntry::depth);
    files.into_iter().map(DirEntry::into_path).collect()
}

fn is_markdown_file(entry: &DirEntry) -> bool {
    let extension = entry.path().extension().unwrap_or_default();
    entry.file_type().is_file() && extension.eq_ignore_ascii_case("md")
}
