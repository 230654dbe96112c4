//! The files in `workspace/notifications/`.
//!
//! - `<kind>.<id>.json` marks a notification as sent, and holds its message.
//! - `since.json` has the time before which events are too old to send.
//! - `failure.json` exists while the last run of the notify command has failed.

use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::notification::Notification;
use crate::base::commit;
use crate::base::error::{FileProblem, Result};
use crate::base::json::JsonObject;
use crate::base::phrase::say;
use crate::base::time::parse_offset_timestamp;
use crate::base::vocabulary::Vocabulary;
use crate::queue::context::Context;
use crate::workspace::Workspace;

pub const NOTIFICATIONS_DIR: &str = "workspace/notifications";
const SINCE_FILE: &str = "since.json";
const FAILURE_FILE: &str = "failure.json";

/// When notifications are first turned on, events older than this are not sent.
const MAX_BACKLOG_AGE: SignedDuration = SignedDuration::from_hours(24);

#[derive(Serialize)]
struct SinceRecord {
    since: Timestamp,
}

#[derive(Serialize)]
struct FailureRecord<'a> {
    /// How many notifications have failed since the last one that got through.
    count: u32,
    /// The notification that failed last.
    id: &'a str,
    error: &'a str,
}

pub fn marker_path(workspace: &Workspace, notification: &Notification) -> PathBuf {
    let name = format!("{}.{}.json", notification.kind.name(), notification.id);
    workspace.abs(relative_path(&name))
}

/// Returns the time before which events are not sent. The first call fixes that time.
pub fn load_or_create_cutoff(workspace: &Workspace) -> Result<Timestamp> {
    let record = read_record(workspace, SINCE_FILE);
    if let Some(since) = record.text(&["since"]).and_then(parse_offset_timestamp) {
        return Ok(since);
    }

    let since = Timestamp::now()
        .checked_sub(MAX_BACKLOG_AGE)
        .unwrap_or_default();
    let text = JsonObject::default().render_with_fields(&SinceRecord { since });
    commit::create_if_absent(&workspace.abs(relative_path(SINCE_FILE)), text)?;
    Ok(since)
}

pub fn record_failure(workspace: &Workspace, id: &str, error: &str) -> Result<()> {
    let earlier_count = read_record(workspace, FAILURE_FILE)
        .number::<u32>(&["count"])
        .unwrap_or(0);
    let record = FailureRecord {
        count: earlier_count.saturating_add(1),
        id,
        error,
    };
    let text = JsonObject::default().render_with_fields(&record);
    commit::replace_file(&workspace.abs(relative_path(FAILURE_FILE)), text)
}

pub fn clear_failure(workspace: &Workspace) -> Result<()> {
    commit::remove_if_present(&workspace.abs(relative_path(FAILURE_FILE)))?;
    Ok(())
}

/// Describes the notifications that have failed since the last one that got through, if any have
/// and notifications are still on.
pub fn notification_problem(ctx: &Context) -> Option<FileProblem> {
    let are_on = ctx.config.settings.notify.is_some();
    if !are_on {
        return None;
    }
    let record = read_record(&ctx.workspace, FAILURE_FILE);
    let cause = say!(
        "problem.not_notified",
        n = record.number::<u32>(&["count"])?,
        id = record.text(&["id"])?,
        error = record.text(&["error"])?
    );
    Some(FileProblem {
        path: relative_path(FAILURE_FILE),
        line: None,
        cause,
    })
}

/// Reads a record. A file that is missing or unreadable counts as an empty record.
fn read_record(workspace: &Workspace, name: &str) -> JsonObject {
    match workspace.read_parsed(&relative_path(name), JsonObject::parse) {
        Ok(Some(record)) => record,
        Ok(None) | Err(_) => JsonObject::default(),
    }
}

fn relative_path(name: &str) -> PathBuf {
    Path::new(NOTIFICATIONS_DIR).join(name)
}
