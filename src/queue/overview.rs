//! Summaries of the whole queue for a command that reads it once: spending and stalls.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Queue;
use super::item::QueueItem;
use super::limits::DelegationLedger;
use super::runner_limits::RunnerLimits;
use super::spending::Spending;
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
