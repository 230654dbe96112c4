//! Reads what each running attempt is doing, for its row.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use crate::base::error::Result;
use crate::base::id::RequestId;
use crate::queue::activity::{Activity, load_activity};
use crate::queue::context::Context;
use crate::tui::screen::ScreenJob;
use crate::tui::state::App;

const READ_INTERVAL: SignedDuration = SignedDuration::from_millis(500);

#[derive(Default)]
pub struct Activities {
    by_attempt: HashMap<RequestId, Activity>,
    is_loading: bool,
    read_at: Timestamp,
}

impl Activities {
    pub fn current(&self, id: &RequestId) -> Option<&str> {
        self.by_attempt.get(id)?.current()
    }
}

pub fn load_if_due(app: &mut App) {
    let activities = &mut app.screen_data.triage.activities;
    if activities.is_loading || app.now.duration_since(activities.read_at).abs() < READ_INTERVAL {
        return;
    }
    let running = app
        .board
        .live_attempts()
        .filter(|item| item.attempt.in_own_lane);
    let ids: Vec<RequestId> = running.map(|item| item.attempt.id.clone()).collect();
    if ids.is_empty() {
        return;
    }
    activities.is_loading = true;
    activities.read_at = app.now;
    let read = move |ctx: &Context| {
        let with_activity = |id: RequestId| Some((id.clone(), load_activity(&ctx.workspace, &id)?));
        Ok(ids.into_iter().filter_map(with_activity).collect())
    };
    let mut job = ScreenJob::new("read what the agents are doing", read, on_loaded);
    job.is_awaited_at_exit = false;
    app.start_screen_job(job);
}

fn on_loaded(app: &mut App, loaded: Result<HashMap<RequestId, Activity>>) {
    let activities = &mut app.screen_data.triage.activities;
    activities.is_loading = false;
    activities.by_attempt = loaded.unwrap_or_default();
}
