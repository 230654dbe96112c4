//! The user's own settings, which live outside every workspace and so out of a worker's way.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use directories::ProjectDirs;
use serde::Deserialize;

use super::Workspace;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::phrase::{Lang, say};
use crate::base::{commit, read};
use crate::config::settings;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserSettings {
    pub lang: Option<Lang>,
    pub theme: Theme,
    pub bell: bool,
    pub mouse: bool,
    /// A command of the console, and the keys that replace its own.
    pub keys: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    /// Mid tones that can be read on a light or a dark background.
    #[default]
    Auto,
    /// The terminal's own sixteen colours.
    Terminal,
    None,
}

impl Default for UserSettings {
    fn default() -> Self {
        Self {
            lang: None,
            theme: Theme::Auto,
            bell: true,
            mouse: true,
            keys: BTreeMap::new(),
        }
    }
}

pub fn user_config_dir() -> Result<PathBuf> {
    let folders =
        ProjectDirs::from("", "", "sophie").ok_or_else(|| Error::invalid(say!("error.no_home")))?;
    Ok(folders.config_dir().to_owned())
}

impl UserSettings {
    pub fn path() -> Result<PathBuf> {
        Ok(user_config_dir()?.join("config.toml"))
    }

    pub fn load() -> Result<Self> {
        let Ok(path) = Self::path() else {
            return Ok(Self::default());
        };
        let loaded =
            read::read_text(&path).and_then(|text| settings::parse_toml(&text.unwrap_or_default()));
        loaded.map_err(|flaw| flaw.in_file(path).into())
    }
}

/// One file for each workspace, so that no two writers ever edit one list.
pub fn workspace_marker_file(list: &str, workspace: &Workspace) -> Result<PathBuf> {
    Ok(user_config_dir()?
        .join(list)
        .join(Digest::from_content(workspace.root().as_os_str().as_bytes()).to_string()))
}

fn trust_mark(workspace: &Workspace) -> Result<PathBuf> {
    workspace_marker_file("trusted", workspace)
}

pub fn is_trusted(workspace: &Workspace) -> bool {
    trust_mark(workspace).is_ok_and(|mark| mark.is_file())
}

pub fn set_trusted(workspace: &Workspace, trusted: bool) -> Result<()> {
    let mark = trust_mark(workspace)?;
    if trusted {
        commit::replace_file(&mark, format!("{}\n", workspace.root().display()))
    } else {
        commit::remove_if_present(&mark).map(drop)
    }
}
