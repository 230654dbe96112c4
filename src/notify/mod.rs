//! Runs the configured notify command for each new hold, escalation and finished task.
//!
//! [`item_notifications`] says what there is to tell about an item of the queue, and
//! [`send_notifications`] tells it. The engine calls those two as the queue changes. A command that
//! raises a hold calls [`spawn_notifier`] instead, since no engine may be running.
//!
//! A marker file is created for each notification before the command starts. Only one of several
//! processes can create it, so nothing is sent twice, even if Sophie is killed meanwhile.
//!
//! - `notification.rs` derives the notifications of an item.
//! - `message.rs` builds the JSON that the command gets on standard input.
//! - `records.rs` keeps the markers, the starting time and the last failure on disk.

mod message;
mod notification;
mod records;

use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::base::error::{Error, IoResultExt, Result};
use crate::base::{commit, process_tree, program};
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::item::QueueItem;
use crate::run::runners::self_command_in_workspace;
use crate::workspace::workspace_command;

pub use notification::item_notifications;
pub use records::{NOTIFICATIONS_DIR, notification_problem};

/// How long the notify command may run, unless the settings say otherwise.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// How long [`spawn_notifier`] waits to see whether the notification fails.
const SPAWN_WAIT: Duration = Duration::from_millis(500);

/// Sends each of the item's notifications that has not been sent. A failure of the notify command
/// is recorded for [`notification_problem`], and returned after the rest have been tried.
pub fn send_notifications(ctx: &Context, item: &QueueItem) -> Result<()> {
    let Some(settings) = &ctx.config.settings.notify else {
        return Ok(());
    };
    let timeout = settings
        .timeout
        .map_or(DEFAULT_TIMEOUT, |setting| setting.0);

    let mut result = Ok(());
    for notification in item_notifications(item) {
        let marker = records::marker_path(&ctx.workspace, &notification);
        if marker.exists() || notification.at < records::load_or_create_cutoff(&ctx.workspace)? {
            continue;
        }
        let message = message::render(ctx, &notification, item)?;
        let is_ours_to_send = commit::create_if_absent(&marker, &message)?;
        if !is_ours_to_send {
            continue;
        }

        let command = workspace_command(&ctx.workspace, &settings.command);
        match program::run_tool(command, &message, timeout) {
            Ok(_) => records::clear_failure(&ctx.workspace)?,
            Err(error) => {
                let error = error.phrase().text(ctx.lang);
                records::record_failure(&ctx.workspace, &notification.id, &error)?;
                result = fail_if_failure_recorded(ctx);
            }
        }
    }
    result
}

pub fn has_unsent_notifications(ctx: &Context, item: &QueueItem) -> bool {
    item_notifications(item)
        .iter()
        .any(|notification| !records::marker_path(&ctx.workspace, notification).exists())
}

/// Starts `sophie notify` to send the attempt's notifications, and waits only a moment for it.
/// Inside a worker this does nothing, and leaves the sending to the worker's dispatcher.
pub fn spawn_notifier(ctx: &Context, attempt: &Attempt) -> Result<()> {
    if ctx.config.settings.notify.is_none() || process_tree::is_inside_worker() {
        return Ok(());
    }
    let root = ctx.workspace.root();
    let mut child = self_command_in_workspace(&ctx.workspace, "notify")
        .at(root)?
        .args(["--lang", ctx.lang.code(), "--", &attempt.id])
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .at(root)?;

    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait()));
    match receiver.recv_timeout(SPAWN_WAIT) {
        Ok(Ok(status)) if !status.success() => fail_if_failure_recorded(ctx),
        _ => Ok(()),
    }
}

fn fail_if_failure_recorded(ctx: &Context) -> Result<()> {
    match notification_problem(ctx) {
        Some(problem) => Err(Error::invalid(problem.cause)),
        None => Ok(()),
    }
}
