//! Calls the notify command on a thread of its own, so that a command that hangs holds up nothing
//! else.

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;

use tracing::warn;

use crate::base::error::{FileProblem, ParseError};
use crate::notify::{
    NOTIFICATIONS_DIR, has_unsent_notifications, item_notifications, notification_problem,
    send_notifications,
};
use crate::queue::context::Context;
use crate::queue::item::QueueItem;

struct Batch {
    ctx: Context,
    items: Vec<Arc<QueueItem>>,
}

pub struct NotifyResult {
    problem: Option<FileProblem>,
}

pub struct Notifier {
    batches: Sender<Batch>,
    unfinished_batches: usize,
    /// What has last gone wrong with a notification, until one works again.
    pub problem: Option<FileProblem>,
}

impl Notifier {
    pub fn new(ctx: &Context, on_finished: impl Fn(NotifyResult) + Send + 'static) -> Self {
        let (batches, receiver) = mpsc::channel();
        thread::spawn(move || {
            for batch in receiver {
                on_finished(send_batch(batch));
            }
        });
        Self {
            batches,
            unfinished_batches: 0,
            problem: notification_problem(ctx),
        }
    }

    /// Hands the thread those of `items` that call for a notification.
    pub fn queue<'a>(&mut self, ctx: &Context, items: impl Iterator<Item = &'a Arc<QueueItem>>) {
        if ctx.config.settings.notify.is_none() {
            self.problem = None;
            return;
        }
        let items: Vec<_> = items
            .filter(|item| !item_notifications(item).is_empty())
            .cloned()
            .collect();
        if items.is_empty() {
            return;
        }
        let ctx = ctx.clone();
        if self.batches.send(Batch { ctx, items }).is_ok() {
            self.unfinished_batches += 1;
        }
    }

    pub fn on_batch_finished(&mut self, result: NotifyResult) {
        self.unfinished_batches -= 1;
        self.problem = result.problem;
    }

    pub fn is_idle(&self) -> bool {
        self.unfinished_batches == 0
    }
}

fn send_batch(Batch { ctx, items }: Batch) -> NotifyResult {
    let mut unrecorded_problem = None;
    for item in &items {
        if !has_unsent_notifications(&ctx, item) {
            continue;
        }
        // The item is read again, because a hold may have been decided while it waited its turn.
        let Ok(current) = ctx.queue().get(&item.attempt) else {
            continue;
        };
        if let Err(error) = send_notifications(&ctx, &current) {
            warn!(id = %current.attempt.id, %error, "could not send a notification");
            unrecorded_problem = Some(ParseError::from(error.cause).in_file(NOTIFICATIONS_DIR));
        }
    }
    NotifyResult {
        problem: notification_problem(&ctx).or(unrecorded_problem),
    }
}
