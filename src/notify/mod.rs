//! Telling a configured command of each new hold, escalation and finished task.
//!
//! A file is made for each piece of news before the command starts. Of several processes one makes
//! it, so the command is never told twice, even if Sophie is killed while it runs.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::base::error::{Error, FileProblem, IoResultExt, Result};
use crate::base::json::JsonObject;
use crate::base::phrase::say;
use crate::base::time::parse_offset_timestamp;
use crate::base::vocabulary::{Vocabulary, vocabulary};
use crate::base::{commit, process_tree, program};
use crate::checks::attempt_detail::attempt_digest;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::item::QueueItem;
use crate::queue::task::task_progress;
use crate::run::runners;
use crate::task::report::build_task_report;

pub const NOTIFICATIONS_DIR: &str = "workspace/notifications";
const SINCE_FILE: &str = "since.json";
const FAILURE_FILE: &str = "failure.json";
const SPAWN_WAIT: Duration = Duration::from_millis(500);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// What had happened this long before notifications were turned on is no news.
const STALE: SignedDuration = SignedDuration::from_hours(24);

vocabulary! {
    NotificationKind in "news" { Hold = "hold", Escalation = "escalation", Task = "task" }
}

/// What there is to tell of an item, each with a name that is its own and with when it happened.
pub fn item_notifications(item: &QueueItem) -> Vec<(NotificationKind, String, Timestamp)> {
    let attempt = &item.attempt;
    let hold = item.open_hold();
    let escalated_at = item
        .hold_history()
        .and_then(|history| history.escalation.as_ref())
        .map(|made| made.at);
    let ended = attempt
        .intake()
        .and(attempt.parsed_state())
        .filter(|_| attempt.superseded_by.is_none());
    let all = [
        hold.map(|hold| {
            (
                NotificationKind::Hold,
                hold.id.to_string(),
                attempt.updated_at(),
            )
        }),
        hold.filter(|hold| hold.escalated).map(|hold| {
            (
                NotificationKind::Escalation,
                hold.id.to_string(),
                escalated_at.unwrap_or(attempt.updated_at()),
            )
        }),
        // A task that has stopped may be retried, and then end in another way.
        ended.zip(attempt.task()).map(|(end, task)| {
            (
                NotificationKind::Task,
                format!("{task}.{}", end.state.name()),
                attempt.updated_at(),
            )
        }),
    ];
    all.into_iter().flatten().collect()
}

fn notification_file(name: &str) -> PathBuf {
    Path::new(NOTIFICATIONS_DIR).join(name)
}

/// For a command that has just made news, since no dispatcher may be running. A worker leaves it to its own.
/// A process of its own does the telling, and is waited for only a moment.
pub fn spawn_notifier(ctx: &Context, attempt: &Attempt) -> Result<()> {
    if ctx.config.settings.notify.is_none() || process_tree::is_inside_worker() {
        return Ok(());
    }
    let root = ctx.workspace.root();
    let mut command = runners::self_command_in_workspace(&ctx.workspace, "notify").at(root)?;
    command
        .args(["--lang", ctx.lang.code(), "--", &attempt.id])
        .process_group(0);
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .at(root)?;
    let (sender, ended) = mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait()));
    let has_failed = matches!(ended.recv_timeout(SPAWN_WAIT), Ok(Ok(status)) if !status.success());
    notification_problem(ctx)
        .filter(|_| has_failed)
        .map_or(Ok(()), |problem| Err(Error::invalid(problem.cause)))
}

/// Tells of whatever has not been told. A failure is kept for [`Self::notification_problem`], and returned.
pub fn send_notifications(ctx: &Context, item: &QueueItem) -> Result<()> {
    let Some(notify) = &ctx.config.settings.notify else {
        return Ok(());
    };
    let mut told = Ok(());
    for (kind, name, at) in item_notifications(item) {
        let mark = sent_marker_path(ctx, kind, &name);
        if mark.exists() || at < notification_cutoff(ctx)? {
            continue;
        }
        let message = notification_message(ctx, kind, item, at)?;
        if !commit::create_if_absent(&mark, &message)? {
            continue;
        }
        let (command, limit) = (
            crate::workspace::workspace_command(&ctx.workspace, &notify.command),
            notify.timeout.map_or(DEFAULT_TIMEOUT, |span| span.0),
        );
        let failure = ctx.workspace.abs(notification_file(FAILURE_FILE));
        match program::run_tool(command, &message, limit) {
            Ok(_) => drop(commit::remove_if_present(&failure)?),
            Err(cause) => {
                let count = read_notification_state(ctx, FAILURE_FILE)
                    .number::<u32>(&["count"])
                    .unwrap_or(0)
                    .saturating_add(1);
                commit::replace_file(
                    &failure,
                    JsonObject::default().render_with_fields(
                        &json!({ "count": count, "id": name, "error": cause.phrase().text(ctx.lang) }),
                    ),
                )?;
                told = notification_problem(ctx)
                    .map_or(Ok(()), |problem| Err(Error::invalid(problem.cause)));
            }
        }
    }
    told
}

fn sent_marker_path(ctx: &Context, kind: NotificationKind, name: &str) -> PathBuf {
    ctx.workspace
        .abs(notification_file(&format!("{}.{name}.json", kind.name())))
}

pub fn has_unsent_notifications(ctx: &Context, item: &QueueItem) -> bool {
    item_notifications(item)
        .iter()
        .any(|(kind, name, _)| !sent_marker_path(ctx, *kind, name).exists())
}

fn read_notification_state(ctx: &Context, name: &str) -> JsonObject {
    ctx.workspace
        .read_parsed(&notification_file(name), JsonObject::parse)
        .ok()
        .flatten()
        .unwrap_or_default()
}

fn notification_cutoff(ctx: &Context) -> Result<Timestamp> {
    if let Some(since) = read_notification_state(ctx, SINCE_FILE)
        .text(&["since"])
        .and_then(parse_offset_timestamp)
    {
        return Ok(since);
    }
    let since = Timestamp::now().checked_sub(STALE).unwrap_or_default();
    commit::create_if_absent(
        &ctx.workspace.abs(notification_file(SINCE_FILE)),
        JsonObject::default().render_with_fields(&json!({ "since": since })),
    )
    .map(|_| since)
}

fn notification_message(
    ctx: &Context,
    kind: NotificationKind,
    item: &QueueItem,
    at: Timestamp,
) -> Result<String> {
    let attempt = &item.attempt;
    let about = match (
        &item.hold,
        attempt
            .hub_task()
            .filter(|_| kind == NotificationKind::Task),
    ) {
        (_, Some(id)) => {
            let task = ctx.queue().require_task(id)?;
            json!({ "id": id, "progress": task_progress(task.items.iter()), "summary": build_task_report(ctx, &task)?.summary, "request_source": task.contract.request_source, "requested_by": task.contract.requested_by })
        }
        (hold, None) => {
            let made = item
                .hold_history()
                .and_then(|history| history.escalation.as_ref());
            let reasons: Vec<_> = hold
                .iter()
                .flat_map(|hold| &hold.reasons)
                .map(|reason| reason.phrase().text(ctx.lang))
                .collect();
            json!({
                "id": hold.as_ref().map(|hold| &hold.id), "kind": hold.as_ref().map(|hold| hold.kind), "request_id": attempt.id,
                "reasons": reasons, "escalated": hold.as_ref().is_some_and(|hold| hold.escalated), "digest": attempt_digest(ctx, attempt).ok(),
                "by": made.map(|made| &made.by), "note": made.map(|made| &made.decision.note),
            })
        }
    };
    let common = json!({ "event": kind, "task_id": attempt.task(), "title": attempt.title(), "agent": attempt.agent(), "at": at, "workspace": ctx.workspace.root().to_string_lossy() });
    Ok(JsonObject::default()
        .with_fields(&common)
        .with_fields(&about)
        .into_value()
        .to_string()
        + "\n")
}

/// The notifications that have failed since the last one that got through.
pub fn notification_problem(ctx: &Context) -> Option<FileProblem> {
    let failure = ctx
        .config
        .settings
        .notify
        .as_ref()
        .map(|_| read_notification_state(ctx, FAILURE_FILE))?;
    let cause = say!(
        "problem.not_notified",
        n = failure.number::<u32>(&["count"])?,
        id = failure.text(&["id"])?,
        error = failure.text(&["error"])?
    );
    Some(FileProblem {
        path: notification_file(FAILURE_FILE),
        line: None,
        cause,
    })
}
