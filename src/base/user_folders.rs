//! Where the user's own settings, state and downloads lie, outside any workspace.

use directories::ProjectDirs;

use super::phrase::{Phrase, say};

pub fn user_folders() -> Result<ProjectDirs, Phrase> {
    ProjectDirs::from("", "", "sophie").ok_or_else(|| say!("error.no_home"))
}
