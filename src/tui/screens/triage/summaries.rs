//! Reads the summaries of the queue's entries in the background, a few at a time.

use std::sync::Arc;

use super::HOLDS;
use super::activities::Activities;
use crate::base::error::Result;
use crate::checks::attempt_detail::load_detail;
use crate::queue::context::Context;
use crate::queue::item::QueueItem;
use crate::tui::io::attempt::load_findings;
use crate::tui::screen::ScreenJob;
use crate::tui::state::{App, WorkSummary};

/// Besides the rows in view, this many from the top of the queue are read.
const READ_AHEAD_ROWS: usize = 100;
/// Sorting and filtering go by the summaries, so more are read for them.
const MAX_ARRANGED_ROWS: usize = 1000;
const ENTRIES_PER_JOB: usize = 8;

#[derive(Default)]
pub struct TriageData {
    is_loading: bool,
    pub(super) activities: Activities,
}

/// An entry of the queue, and the item whose files it stands for.
type EntryAndWork = (Arc<QueueItem>, Arc<QueueItem>);

pub fn load_missing(app: &mut App) {
    if app.screen_data.triage.is_loading {
        return;
    }
    let wanted = stale_entries(app);
    if wanted.is_empty() {
        return;
    }
    app.screen_data.triage.is_loading = true;
    let mut job = ScreenJob::new(
        "read the queue's summaries",
        move |ctx| Ok(read_summaries(ctx, wanted)),
        on_loaded,
    );
    job.is_awaited_at_exit = false;
    app.start_screen_job(job);
}

/// Returns the next entries to read. Those in view come first.
fn stale_entries(app: &App) -> Vec<EntryAndWork> {
    let board = &app.board;
    let read_ahead = if board.engine_status.load_percent.is_some() {
        0
    } else if board.is_sorted_by_doubt || !board.filter().is_empty() {
        MAX_ARRANGED_ROWS
    } else {
        READ_AHEAD_ROWS
    };
    let first_visible = app.cursor(HOLDS).first_visible;
    let in_view = (first_visible..first_visible + app.layout.visible_rows(HOLDS))
        .filter_map(|index| board.holds.get(index));

    let mut wanted: Vec<EntryAndWork> = Vec::new();
    for entry in in_view.chain(board.holds.unfiltered().take(read_ahead)) {
        let is_current = board
            .summary(entry)
            .is_some_and(|summary| Arc::ptr_eq(&summary.entry, entry));
        if !is_current && !wanted.iter().any(|(other, _)| Arc::ptr_eq(other, entry)) {
            wanted.push((entry.clone(), board.work_of_entry(entry).clone()));
        }
        if wanted.len() == ENTRIES_PER_JOB {
            break;
        }
    }
    wanted
}

fn read_summaries(ctx: &Context, wanted: Vec<EntryAndWork>) -> Vec<WorkSummary> {
    let mut summaries = Vec::new();
    for (entry, work) in wanted {
        // The detail says why an item cannot be read, once it is selected.
        let loaded = load_detail(ctx, &work.attempt).map(|detail| load_findings(ctx, detail));
        summaries.push(WorkSummary::new(entry, loaded.as_ref().ok()));
    }
    summaries
}

fn on_loaded(app: &mut App, summaries: Result<Vec<WorkSummary>>) {
    app.screen_data.triage.is_loading = false;
    add(app, summaries.unwrap_or_default());
}

/// Renews the selected entry's summary. The detail follows changes to its files, which the queue
/// does not.
pub fn take_from_detail(app: &mut App) {
    if let Some(loaded) = &app.detail.loaded
        && let Some(entry) = app.board.queue_entry(&loaded.detail.item.attempt.id)
    {
        let summary = WorkSummary::new(entry.clone(), Some(loaded));
        add(app, vec![summary]);
    }
}

fn add(app: &mut App, summaries: Vec<WorkSummary>) {
    app.board.add_summaries(summaries);
    app.sync_cursor(HOLDS);
}
