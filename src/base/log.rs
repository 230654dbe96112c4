//! The diagnostic log, which is off unless `SOPHIE_LOG` is set.
//!
//! The log goes to a file, because the console owns the terminal and a supervisor has none. Every
//! Sophie process inherits the setting and appends to the same file. Events hold ids, paths and
//! errors, and never a document's text.

use std::fs::{self, File, OpenOptions};
use std::os::unix::fs::OpenOptionsExt;
use std::{env, fmt, process};

use jiff::Timestamp;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::FormatTime;
use tracing_subscriber::prelude::*;

use super::error::{Error, IoResultExt, Result};
use super::phrase::say;
use super::process_tree::is_inside_worker;
use crate::base::user_folders::user_folders;

/// Starts appending to the log, at the level that `SOPHIE_LOG` names.
pub fn start_if_enabled() -> Result<()> {
    let setting = env::var("SOPHIE_LOG").unwrap_or_default();
    // A worker's sandbox does not let it write the file.
    if setting.trim().is_empty() || is_inside_worker() {
        return Ok(());
    }
    let level: LevelFilter = setting
        .trim()
        .parse()
        .map_err(|_| Error::invalid(say!("error.log_level", value = &setting)))?;
    if level == LevelFilter::OFF {
        return Ok(());
    }

    // Libraries log what passes through them, which may be a password or a request.
    let own_events = Targets::new().with_target("sophie", level);
    let lines = tracing_subscriber::fmt::layer()
        .with_timer(TimeAndProcess)
        .with_writer(open_log_file()?);
    tracing_subscriber::registry()
        .with(own_events)
        .with(lines)
        .init();
    Ok(())
}

fn open_log_file() -> Result<File> {
    let folders = user_folders().map_err(Error::invalid)?;
    let folder = folders.state_dir().unwrap_or(folders.data_local_dir());
    fs::create_dir_all(folder).at(folder)?;
    let path = folder.join("sophie.log");
    OpenOptions::new()
        .create(true)
        .append(true)
        .mode(0o600)
        .open(&path)
        .at(&path)
}

/// Starts each line with the time and the process id, because all processes share one file.
struct TimeAndProcess;

impl FormatTime for TimeAndProcess {
    fn format_time(&self, line: &mut Writer<'_>) -> fmt::Result {
        write!(line, "{:.3} [{}]", Timestamp::now(), process::id())
    }
}
