//! The console. `state` decides, `sheet` and `view` show, and `io` alone touches the outside.

mod detail;
mod field;
mod geometry;
mod io;
mod keymap;
mod message;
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

/// Runs the console until the operator quits. It has the power that is `wanted` only where it is `trusted`.
pub fn run(
    ctx: Context,
    wanted: EngineMode,
    trusted: bool,
    personal: &UserSettings,
    around: ConsoleEnv,
) -> Result<()> {
    let theme = if around.no_colour {
        Theme::None
    } else {
        personal.theme
    };
    let root = ctx.workspace.root();
    let at_home = around
        .home
        .and_then(|home| Some(Path::new("~").join(root.strip_prefix(home).ok()?)));
    let setup = state::AppSetup {
        appearance: theme::Appearance {
            lang: ctx.lang,
            theme,
            zone: TimeZone::system(),
        },
        keymap: keymap::Keymap::new(&personal.keys).map_err(Error::invalid)?,
        workspace_label: at_home.as_deref().unwrap_or(root).display().to_string(),
        engine_status: WorkspaceStatus {
            config: ctx.config.clone(),
            problems: Vec::new(),
            paused: false,
            polling_reason: None,
            load_percent: Some(0),
            warnings: Vec::new(),
            schedules: Vec::new(),
            worker_pools: Vec::new(),
        },
        requested_mode: wanted,
        trusted,
    };
    io::run(
        state::App::new(setup, Timestamp::now()),
        ctx,
        personal,
        around.editor,
    )
}
