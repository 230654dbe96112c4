//! The console: the full-screen interface in which the operator reads work and decides holds.
//!
//! `io` turns keys, engine updates and finished jobs into messages. `App::update`, in `state`,
//! applies each message and returns effects, which `io` carries out. `view` turns the state into a
//! frame, and `detail` lays out the text of the selected row. `diff` has what its Diff tab
//! compares. Only `io` does I/O.
//!
//! `screens/` holds everything that is particular to one screen. The rest
//! is the shell, which knows a screen only through the traits in `screen.rs`.

mod detail;
mod diff;
mod field;
mod geometry;
mod io;
mod keymap;
mod message;
mod row;
mod screen;
mod screens;
mod search_index;
mod state;
mod theme;
mod view;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::base::error::{Error, Result};
use crate::engine::{EngineMode, WorkspaceStatus};
use crate::queue::context::Context;
use crate::workspace::personal::{Theme, UserSettings};

/// What the console takes from its environment.
pub struct ConsoleEnv {
    pub editor: String,
    pub no_colour: bool,
    pub home: Option<PathBuf>,
}

/// Runs the console until the operator quits. The engine runs work only if `requested_mode` asks for
/// that and the workspace is `trusted`.
pub fn run(
    ctx: Context,
    requested_mode: EngineMode,
    trusted: bool,
    user_settings: &UserSettings,
    env: ConsoleEnv,
) -> Result<()> {
    let theme = if env.no_colour {
        Theme::None
    } else {
        user_settings.theme
    };
    let root = ctx.workspace.root();
    let setup = state::AppSetup {
        appearance: theme::Appearance {
            lang: ctx.lang,
            theme,
            zone: TimeZone::system(),
        },
        keymap: keymap::Keymap::new(&user_settings.keys).map_err(Error::invalid)?,
        workspace_label: workspace_label(root, env.home.as_deref()),
        engine_status: WorkspaceStatus {
            config: ctx.config.clone(),
            problems: Vec::new(),
            paused: false,
            polling_reason: None,
            load_percent: Some(0),
            unloaded_attempts: 0,
            warnings: Vec::new(),
            resting_runners: Vec::new(),
            schedules: Vec::new(),
            worker_pools: Vec::new(),
        },
        requested_mode,
        trusted,
    };

    tracing::info!(workspace = %root.display(), mode = ?requested_mode, trusted, "the console started");
    let result = io::run(
        state::App::new(setup, Timestamp::now()),
        ctx,
        user_settings,
        env.editor,
    );
    match &result {
        Ok(()) => tracing::info!("the console exited"),
        Err(error) => tracing::error!(?error, "the console exited with an error"),
    }
    result
}

/// Returns the workspace's path, with `~` in place of the home folder.
fn workspace_label(root: &Path, home: Option<&Path>) -> String {
    if let Some(home) = home
        && let Ok(relative) = root.strip_prefix(home)
    {
        return Path::new("~").join(relative).display().to_string();
    }
    root.display().to_string()
}
