//! The user's own settings, and the list of workspaces that the user trusts. Both lie outside every
//! workspace, and so out of a worker's way.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use serde::Deserialize;

use super::Workspace;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::phrase::Lang;
use crate::base::user_folders::user_folders;
use crate::base::{commit, read};
use crate::config::settings;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserSettings {
    pub lang: Option<Lang>,
    pub theme: Theme,
    pub bell: bool,
    pub mouse: bool,
    /// Maps a command of the console to the keys that replace its default ones.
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
    let folders = user_folders().map_err(Error::invalid)?;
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
        read::read_text(&path)
            .and_then(|text| settings::parse_toml(&text.unwrap_or_default()))
            .map_err(|error| error.in_file(path).into())
    }
}

/// Returns the workspace's file in the folder `list` of the user's configuration. Each workspace
/// has a file of its own, so that no two writers ever edit one list.
pub(super) fn workspace_marker_file(list: &str, workspace: &Workspace) -> Result<PathBuf> {
    let name = Digest::from_content(workspace.root().as_os_str().as_bytes()).to_string();
    Ok(user_config_dir()?.join(list).join(name))
}

pub fn is_trusted(workspace: &Workspace) -> bool {
    trust_marker_file(workspace).is_ok_and(|marker| marker.is_file())
}

pub fn set_trusted(workspace: &Workspace, trusted: bool) -> Result<()> {
    let marker = trust_marker_file(workspace)?;
    if trusted {
        commit::replace_file(&marker, format!("{}\n", workspace.root().display()))?;
    } else {
        commit::remove_if_present(&marker)?;
    }
    Ok(())
}

fn trust_marker_file(workspace: &Workspace) -> Result<PathBuf> {
    workspace_marker_file("trusted", workspace)
}
