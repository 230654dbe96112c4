//! The console. `state` decides, `sheet` and `view` show, and `io` alone touches the outside.

mod field;
mod geometry;
mod io;
mod keymap;
mod look;
mod message;
mod sheet;
mod state;
mod view;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::model::error::{Error, Result};
use crate::ops::Ops;
use crate::ops::live::{Facts, Power};
use crate::store::personal::{Personal, Theme};

/// What the console takes from its environment.
pub struct Surroundings {
    pub editor: String,
    pub no_colour: bool,
    pub home: Option<PathBuf>,
}

/// Runs the console until the operator quits. It has the power that is `wanted` only where it is `trusted`.
pub fn run(ops: Ops, wanted: Power, trusted: bool, personal: &Personal, around: Surroundings) -> Result<()> {
    let theme = if around.no_colour { Theme::None } else { personal.theme };
    let root = ops.workspace.root();
    let at_home = around.home.and_then(|home| Some(Path::new("~").join(root.strip_prefix(home).ok()?)));
    let setup = state::Setup {
        look: look::Look { lang: ops.lang, theme, zone: TimeZone::system() },
        keymap: keymap::Keymap::new(&personal.keys).map_err(Error::invalid)?,
        place: at_home.as_deref().unwrap_or(root).display().to_string(),
        facts: Facts {
            config: ops.config.clone(),
            problems: Vec::new(),
            paused: false,
            polling: None,
            progress: Some(0),
            warnings: Vec::new(),
            schedules: Vec::new(),
            crews: Vec::new(),
        },
        wanted,
        trusted,
    };
    io::run(state::App::new(setup, Timestamp::now()), ops, personal, around.editor)
}
