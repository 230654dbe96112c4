//! The console's screens. Each has a file or folder here with all that is particular to it.
//!
//! To add a screen:
//!
//! 1. Write `screens/<name>.rs` with unit structs that implement `Screen` and `Pane`. `memory.rs`
//!    shows a screen that loads its rows, and `schedule.rs` one that handles a key.
//! 2. In this file, declare the module, add the screen to [`SCREENS`], and give its rows a variant
//!    of [`RowId`]. If it loads anything, add a field to [`ScreenData`].
//! 3. In `keymap.rs`, add the command that opens the screen after `Audit`, and any commands of its
//!    own before `Down`. List those that write in `needs_write_access`.
//! 4. Put the keys in `assets/keymap.toml` and the words in `assets/text/console.toml`.

mod audit;
mod memory;
mod routing;
mod schedule;
mod tasks;
mod triage;

use std::path::PathBuf;

use super::screen::{PaneRef, ScreenRef};
use crate::base::id::{LaneName, RequestId, RouteId, ScheduleName, TaskId};

/// Every screen, in the order of the header's tabs. The console starts on the first.
pub const SCREENS: &[ScreenRef] = &[
    &triage::TriageScreen,
    &tasks::TasksScreen,
    &routing::RoutingScreen,
    &memory::MemoryScreen,
    &schedule::ScheduleScreen,
    &audit::AuditScreen,
];

/// Identifies a row, so that the selection can follow it while the list changes. The shell loads
/// and writes the detail of an `Attempt` itself, and leaves every other row to its pane.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RowId {
    Attempt(RequestId),
    Task(TaskId),
    Route(RouteId),
    Lane(LaneName),
    /// A file that could not be read.
    Problem(PathBuf),
    /// A card of the memory, by its file, its line and its title.
    MemoryCard(PathBuf, usize, String),
    Schedule(ScheduleName),
    /// A line of the audit trail, by its sequence number.
    AuditLine(u64),
}

/// What the screens have loaded for themselves. The shell keeps it and never reads it.
#[derive(Default)]
pub struct ScreenData {
    memory: memory::MemoryData,
    audit: audit::AuditData,
}

/// The panes of every screen. A pane that two screens show comes twice.
pub fn all_panes() -> impl Iterator<Item = PaneRef> {
    SCREENS.iter().flat_map(|screen| screen.panes()).copied()
}
