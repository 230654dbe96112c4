//! The console's screens. Each has a file or folder here with all that is particular to it.
//!
//! `docs/architecture.md` says how to add a screen.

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
    triage: triage::TriageData,
    memory: memory::MemoryData,
    audit: audit::AuditData,
}

/// The panes of every screen. A pane that two screens show comes twice.
pub fn all_panes() -> impl Iterator<Item = PaneRef> {
    SCREENS.iter().flat_map(|screen| screen.panes()).copied()
}
