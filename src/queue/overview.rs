//! Summaries of the whole queue for a command that reads it once: spending, stalls and tasks.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Queue;
use super::attempt::Attempt;
use super::item::QueueItem;
use super::limits::DelegationLedger;
use super::runner_limits::RunnerLimits;
use super::spending::Spending;
use super::task::{self, TaskProgress};
use crate::base::phrase::Phrase;

/// Sums what the budgets of today and of the unfinished tasks are compared with.
pub fn current_spending(queue: &Queue) -> Spending {
    sum_spending(queue.current().iter())
}

pub fn sum_spending<'a>(items: impl Iterator<Item = &'a Arc<QueueItem>>) -> Spending {
    let mut spending = Spending::new(TimeZone::system());
    spending.enable_task_totals();
    for item in items {
        spending.update(&item.attempt.id, Some(item));
    }
    spending
}

/// Says why work stands still: a runner that is paused or rests, the day's budget or an open breaker.
pub fn stall_warnings(queue: &Queue) -> Vec<Phrase> {
    let items = queue.current();
    let spending = sum_spending(items.iter());
    let settings = &queue.config().settings;
    let now = Timestamp::now();
    let mut ledger = DelegationLedger::default();
    let mut limits = RunnerLimits::default();
    for item in &items {
        ledger.update(&item.attempt.id, Some(&item.attempt));
        limits.update(&item.attempt.id, Some(&item.attempt));
    }

    let mut warnings = limits.warnings(&spending, settings, now);
    warnings.extend(spending.budget_warning(&settings.budget, now));
    warnings.extend(ledger.warnings(&settings.hub, now));
    warnings
}

/// Returns the latest intake of each task and how far the task is, oldest first.
pub fn list_tasks<'a>(queue: &'a Queue) -> Vec<(&'a Attempt, TaskProgress)> {
    let mut items_by_task = BTreeMap::<_, Vec<&QueueItem>>::new();
    for item in queue.all() {
        if let Some(task) = item.attempt.hub_task() {
            items_by_task.entry(task).or_default().push(item);
        }
    }

    let mut tasks = Vec::new();
    for items in items_by_task.values() {
        let latest_intake = items
            .iter()
            .map(|item| &item.attempt)
            .find(|attempt| attempt.intake().is_some() && attempt.superseded_by.is_none());
        if let Some(intake) = latest_intake {
            tasks.push((intake, task::task_progress(items.iter().copied())));
        }
    }
    tasks.sort_by_key(|(intake, _)| intake.created_at());
    tasks
}
