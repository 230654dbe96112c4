//! The `[projects.NAME]` tables of `sophie.toml`, and `dispatch.isolation`.

use serde::Deserialize;

use super::CommandLine;
use crate::document::project_work::LandMode;

/// Where projects are worked on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Isolation {
    #[default]
    InPlace,
    Worktree,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectSettings {
    /// Runs once in each new worktree.
    pub setup: Option<CommandLine>,
    /// Runs on the tree that is put up for approval.
    pub check: Option<CommandLine>,
    pub land: LandMode,
}
