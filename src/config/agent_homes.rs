//! Where the agents' own programs keep their profiles.

use std::path::{Path, PathBuf};
use std::{env, fs};

use walkdir::{DirEntry, WalkDir};

use super::persona::Persona;
use crate::base::read;

/// The profile that is Hermes's own folder.
pub const HERMES_DEFAULT_PROFILE: &str = "default";

/// A profile does not inherit this from the root.
pub const HERMES_CONFIG_FILE: &str = "config.yaml";

/// A link in a folder of agents may lead to a tree of any size.
const MOST_AGENT_ENTRIES: usize = 20_000;

fn home(variable: &str, folder: &str) -> Option<PathBuf> {
    let named = env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from);
    named.or_else(|| Some(env::home_dir()?.join(folder)))
}

/// A path as a person writes it in settings: below `~`, absolute, or relative to `base`.
pub fn expand_path(name: &str, base: &Path) -> PathBuf {
    let from_home = Path::new(name)
        .strip_prefix("~")
        .ok()
        .and_then(|rest| Some(env::home_dir()?.join(rest)));
    from_home.unwrap_or_else(|| base.join(name))
}

/// Inside a profile's own session, `HERMES_HOME` names that profile and not the root.
pub fn hermes_home() -> Option<PathBuf> {
    let home = home("HERMES_HOME", ".hermes")?;
    let root = home
        .parent()
        .filter(|parent| parent.ends_with("profiles"))
        .and_then(|parent| parent.parent());
    Some(root.map_or_else(|| home.clone(), PathBuf::from))
}

/// The folder of a profile, whether or not it exists. None for a name that Hermes would refuse.
pub fn hermes_profile_dir(name: &str) -> Option<PathBuf> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '_' | '-');
    let is_name =
        name.len() <= 64 && name.starts_with(char::is_alphanumeric) && name.chars().all(allowed);
    let root = hermes_home().filter(|_| is_name)?;
    Some(if name == HERMES_DEFAULT_PROFILE {
        root
    } else {
        root.join("profiles").join(name)
    })
}

/// Each profile that has been set up, with its folder.
pub fn list_hermes_profiles() -> Vec<(PathBuf, Persona)> {
    let folders = hermes_home()
        .into_iter()
        .flat_map(|root| fs::read_dir(root.join("profiles")))
        .flatten()
        .flatten();
    let mut names: Vec<String> = folders
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    names.sort();
    let profile = |name: String| {
        let folder = hermes_profile_dir(&name)?;
        let text = |file: &str| read::read_text(&folder.join(file)).ok().flatten();
        // Hermes gives its own folder a soul before anyone has set it up.
        let is_set_up = folder.join(HERMES_CONFIG_FILE).is_file()
            || (name != HERMES_DEFAULT_PROFILE && folder.join("SOUL.md").is_file());
        let described = Persona::from_fields(&text("profile.yaml").unwrap_or_default());
        is_set_up.then(|| {
            (
                folder.clone(),
                Persona {
                    name: Some(name),
                    ..described
                },
            )
        })
    };
    names
        .into_iter()
        .chain([HERMES_DEFAULT_PROFILE.to_owned()])
        .filter_map(profile)
        .collect()
}

/// The file of a Codex profile, whether or not it exists.
pub fn codex_profile_file(name: &str) -> PathBuf {
    codex_home()
        .unwrap_or_default()
        .join(format!("{name}.config.toml"))
}

pub fn codex_home() -> Option<PathBuf> {
    home("CODEX_HOME", ".codex")
}

pub fn claude_home() -> Option<PathBuf> {
    home("CLAUDE_CONFIG_DIR", ".claude")
}

/// The agents that Claude Code knows when it starts in `dir`, the nearest first, each with its file.
pub fn list_claude_agents(dir: &Path) -> Vec<(PathBuf, Persona)> {
    let folders = dir
        .ancestors()
        .map(|folder| folder.join(".claude"))
        .chain(claude_home());
    let files = folders.flat_map(|folder| agent_files(&folder.join("agents")));
    files
        .filter_map(|path| {
            read::read_text(&path)
                .ok()?
                .map(|text| (path, Persona::from_frontmatter(&text)))
        })
        .collect()
}

/// The Markdown files at any depth, those nearest the top first. Claude Code follows links, so this does too.
fn agent_files(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .take(MOST_AGENT_ENTRIES);
    let mut files: Vec<_> = entries
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .collect();
    files.retain(|file| {
        file.path()
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
    });
    files.sort_by_key(DirEntry::depth);
    files.into_iter().map(DirEntry::into_path).collect()
}
