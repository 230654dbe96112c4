//! The line of JSON that the notify command gets on standard input.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::Serialize;

use super::notification::{Notification, NotificationKind, escalation};
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::id::{AgentName, HoldId, RequestId, TaskId};
use crate::base::json::JsonObject;
use crate::checks::attempt_detail::attempt_digest;
use crate::document::decision::HoldKind;
use crate::queue::context::Context;
use crate::queue::item::QueueItem;
use crate::queue::task::{TaskProgress, task_progress};
use crate::risk::Masking;
use crate::task::report::build_task_report;

#[derive(Serialize)]
struct Message<'a> {
    event: NotificationKind,
    task_id: Option<&'a TaskId>,
    title: String,
    agent: Option<&'a AgentName>,
    at: Timestamp,
    workspace: Cow<'a, str>,
    #[serde(flatten)]
    subject: Subject<'a>,
}

/// The keys that depend on what the notification is about.
#[derive(Serialize)]
#[serde(untagged)]
enum Subject<'a> {
    Task {
        id: &'a TaskId,
        progress: TaskProgress,
        summary: [String; 3],
        request_source: Option<String>,
        requested_by: Option<String>,
    },
    Hold {
        id: Option<&'a HoldId>,
        kind: Option<HoldKind>,
        request_id: &'a RequestId,
        reasons: Vec<String>,
        escalated: bool,
        digest: Option<Digest>,
        /// Who escalated the hold.
        by: Option<&'a str>,
        /// Why they escalated it.
        note: Option<String>,
    },
}

/// Returns the message with the format version as its first key, and a newline at its end.
pub fn render(ctx: &Context, notification: &Notification, item: &QueueItem) -> Result<String> {
    let attempt = &item.attempt;
    let subject = match attempt.hub_task() {
        Some(id) if notification.kind == NotificationKind::Task => task_subject(ctx, id)?,
        _ => hold_subject(ctx, item),
    };
    // A question's title is an agent's text, and any other is the operator's.
    let masking = if attempt.asker().is_some() {
        Masking::PrivateData
    } else {
        Masking::Secrets
    };
    let message = Message {
        event: notification.kind,
        task_id: attempt.task(),
        title: ctx.config.redactor().redact(attempt.title(), masking),
        agent: attempt.agent(),
        at: notification.at,
        workspace: ctx.workspace.root().to_string_lossy(),
        subject,
    };
    let json = JsonObject::default().with_fields(&message).into_value();
    Ok(format!("{json}\n"))
}

fn task_subject<'a>(ctx: &Context, id: &'a TaskId) -> Result<Subject<'a>> {
    let task = ctx.queue().require_task(id)?;
    let summary = build_task_report(ctx, &task, task.contract.lang())?.summary;
    let redactor = ctx.config.redactor();
    Ok(Subject::Task {
        id,
        progress: task_progress(task.items.iter()),
        summary: summary.map(|line| redactor.redact(&line, Masking::PrivateData)),
        request_source: task.contract.request_source,
        requested_by: task.contract.requested_by,
    })
}

fn hold_subject<'a>(ctx: &Context, item: &'a QueueItem) -> Subject<'a> {
    let hold = item.hold.as_deref();
    let reasons = hold.map_or(&[][..], |hold| &hold.reasons);
    let escalation = escalation(item);
    let redactor = ctx.config.redactor();
    Subject::Hold {
        id: hold.map(|hold| &hold.id),
        kind: hold.map(|hold| hold.kind),
        request_id: &item.attempt.id,
        reasons: reasons
            .iter()
            .map(|reason| redactor.redact(&reason.phrase().text(ctx.lang), Masking::PrivateData))
            .collect(),
        escalated: hold.is_some_and(|hold| hold.is_escalated),
        digest: attempt_digest(ctx, &item.attempt).ok(),
        by: escalation.map(|recorded| recorded.by.as_str()),
        note: escalation.map(|recorded| redactor.redact(&recorded.decision.note, Masking::Secrets)),
    }
}
