//! The whole queue at a glance, for a command that reads it once.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Queue;
use super::attempt::Attempt;
use super::item::QueueItem;
use super::limits::DelegationLedger;
use super::spending::Spending;
use super::task::{self, TaskProgress};
use crate::base::phrase::Phrase;

pub fn sum_spending(queue: &Queue) -> Spending {
    let mut spending = Spending::new(TimeZone::system());
    spending.enable_task_totals();
    queue
        .all()
        .for_each(|item| spending.update(&item.attempt.id, Some(item)));
    spending
}

/// Why work stands still: a paused runner, the day's budget or an open breaker.
pub fn stall_warnings(queue: &Queue, spending: &Spending) -> Vec<Phrase> {
    let (settings, now, mut ledger) = (
        &queue.config().settings,
        Timestamp::now(),
        DelegationLedger::default(),
    );
    queue
        .all()
        .for_each(|item| ledger.update(&item.attempt.id, Some(&item.attempt)));
    [
        spending.warnings(&settings.budget, now),
        ledger.warnings(&settings.hub, now),
    ]
    .concat()
}

/// The intake of each task and how far the task is, oldest first.
pub fn list_tasks<'a>(queue: &'a Queue) -> Vec<(&'a Attempt, TaskProgress)> {
    let mut tasks = BTreeMap::<_, Vec<&QueueItem>>::new();
    for item in queue.all() {
        item.attempt
            .hub_task()
            .into_iter()
            .for_each(|task| tasks.entry(task).or_default().push(item));
    }
    let is_intake =
        |attempt: &&Attempt| attempt.intake().is_some() && attempt.superseded_by.is_none();
    let rows = tasks.values().filter_map(|items| {
        Some((
            items.iter().map(|item| &item.attempt).find(is_intake)?,
            task::task_progress(items.iter().copied()),
        ))
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|(intake, _)| intake.created_at());
    rows
}
