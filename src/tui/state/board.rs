//! The queue as the panes list it: sorted, filtered and counted.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::tz::TimeZone;

use super::list::{ItemList, LabelIndex, RowFilter};
use super::load::Workload;
use crate::base::id::{RequestId, TaskId};
use crate::base::vocabulary::State;
use crate::engine::WorkspaceStatus;
use crate::queue::hold::rules;
use crate::queue::item::QueueItem;
use crate::queue::limits::DelegationLedger;
use crate::queue::snapshot::AttemptChange;
use crate::queue::spending::Spending;
use crate::queue::task;
use crate::tui::screens::RowId;

pub struct Board {
    pub engine_status: WorkspaceStatus,
    pub workload: Workload,
    /// The rows of the routing matrix.
    pub routing_rows: Vec<RowId>,
    items: HashMap<RequestId, Arc<QueueItem>>,
    pub holds: ItemList,
    pub attempts: ItemList,
    pub verdicts: ItemList,
    /// The latest intake of each.
    pub tasks: ItemList,
    /// The attempts and records of each task.
    ids_by_task: HashMap<TaskId, BTreeSet<RequestId>>,
    pub ledger: DelegationLedger,
    pub spending: Spending,
    filter: String,
    labels: LabelIndex,
    /// The sums of [`counts`].
    counts: [usize; 3],
}

/// Whether it counts as an open hold, as decided, and as unread.
fn counts(item: &QueueItem) -> [usize; 3] {
    let attempt = &item.attempt;
    let decided =
        !attempt.result_history.records.is_empty() || !attempt.stop_history.records.is_empty();
    [
        item.open_hold().is_some(),
        decided,
        is_latest_intake(item) && attempt.is_unread(),
    ]
    .map(usize::from)
}

fn is_latest_intake(item: &QueueItem) -> bool {
    item.attempt.intake().is_some() && item.attempt.superseded_by.is_none()
}

/// What runs comes first, then what is queued, then the newest.
fn list_ordered_by_state(belongs: fn(&QueueItem) -> bool) -> ItemList {
    let rank = |QueueItem { attempt, .. }: &QueueItem| {
        let stage = if attempt.is_in_progress() {
            0
        } else {
            2 - i64::from(attempt.has_state(State::Queued))
        };
        (stage << 56) - attempt.updated_at().as_millisecond()
    };
    ItemList::new(belongs, rank, |a, b| {
        (b.attempt.updated_at(), &b.attempt.id).cmp(&(a.attempt.updated_at(), &a.attempt.id))
    })
}

impl Board {
    pub fn new(facts: WorkspaceStatus, zone: TimeZone) -> Self {
        let (load, routing, rows, filter, parts, ledger, labels, counts) = Default::default();
        let newest = |a: &QueueItem, b: &QueueItem| {
            (b.attempt.created_at(), &b.attempt.id).cmp(&(a.attempt.created_at(), &a.attempt.id))
        };
        Self {
            holds: ItemList::new(
                |item| item.hold.is_some(),
                |_| 0,
                |a, b| rules::urgency_key(a).cmp(&rules::urgency_key(b)),
            ),
            attempts: list_ordered_by_state(|item| !item.attempt.is_hub_record()),
            // A step that builds has no say on its own work, whatever it writes.
            verdicts: list_ordered_by_state(|QueueItem { attempt, .. }| {
                attempt.verdict().is_some()
                    && (attempt.assignment().is_none() || attempt.is_review())
            }),
            tasks: ItemList::new(
                is_latest_intake,
                |item| -item.attempt.created_at().as_millisecond(),
                newest,
            ),
            spending: Spending::new(zone),
            engine_status: facts,
            ids_by_task: parts,
            ledger,
            workload: load,
            routing_rows: routing,
            items: rows,
            filter,
            labels,
            counts,
        }
    }

    /// Returns whether a hold has been raised.
    pub fn apply_changes(&mut self, changed: Vec<AttemptChange>) -> bool {
        let mut raised = false;
        let (mut gone, mut fresh) = (Vec::new(), Vec::new());
        for (id, item) in changed {
            let old = match &item {
                Some(item) => self.items.insert(id.clone(), item.clone()),
                None => self.items.remove(&id),
            };
            self.ledger
                .update(&id, item.as_ref().map(|item| &item.attempt));
            self.spending.update(&id, item.as_ref());
            if let Some(old) = &old {
                old.attempt.hub_task().map(|task| {
                    self.ids_by_task
                        .entry(task.clone())
                        .or_default()
                        .remove(&id)
                });
                self.workload.add_attempt(&old.attempt, -1);
                self.counts
                    .iter_mut()
                    .zip(counts(old))
                    .for_each(|(sum, count)| *sum -= count);
            }
            if let Some(item) = &item {
                item.attempt
                    .hub_task()
                    .map(|task| self.ids_by_task.entry(task.clone()).or_default().insert(id));
                self.workload.add_attempt(&item.attempt, 1);
                self.counts
                    .iter_mut()
                    .zip(counts(item))
                    .for_each(|(sum, count)| *sum += count);
                let before = old.as_ref().and_then(|old| old.hold.as_ref());
                raised |= item
                    .open_hold()
                    .is_some_and(|hold| before.is_none_or(|before| before.id != hold.id));
            }
            gone.extend(old);
            fresh.extend(item);
        }
        for list in [
            &mut self.holds,
            &mut self.attempts,
            &mut self.verdicts,
            &mut self.tasks,
        ] {
            list.replace_items(&gone, &fresh, &mut self.labels);
        }
        self.routing_rows = self.workload.matrix_rows(&self.engine_status.config);
        self.apply_filter();
        raised
    }

    pub fn filter(&self) -> &str {
        &self.filter
    }

    pub fn set_filter(&mut self, text: &str) {
        text.trim().clone_into(&mut self.filter);
        self.apply_filter();
    }

    fn apply_filter(&mut self) {
        let sieve = RowFilter::new(&self.filter, &self.labels);
        [
            &mut self.holds,
            &mut self.attempts,
            &mut self.verdicts,
            &mut self.tasks,
        ]
        .into_iter()
        .for_each(|list| list.apply_filter(&sieve));
    }

    pub fn get(&self, id: &RequestId) -> Option<&Arc<QueueItem>> {
        self.items.get(id)
    }

    /// Every attempt, whatever the filter, with the unsettled ones first.
    pub fn all_attempts(&self) -> impl Iterator<Item = &Arc<QueueItem>> {
        self.attempts.unfiltered()
    }

    pub fn task_items(&self, task: &TaskId) -> impl Iterator<Item = &Arc<QueueItem>> + Clone {
        self.ids_by_task
            .get(task)
            .into_iter()
            .flatten()
            .filter_map(|id| self.get(id))
    }

    pub fn representative_item(&self, task: &TaskId) -> Option<&Arc<QueueItem>> {
        task::representative_item(self.task_items(task))
    }

    pub fn latest_intake(&self, task: &TaskId) -> Option<&Arc<QueueItem>> {
        self.task_items(task)
            .find(|item| item.attempt.intake().is_some() && item.attempt.superseded_by.is_none())
    }

    pub fn unread_count(&self) -> usize {
        self.counts[2]
    }

    pub fn held_items(&self) -> impl Iterator<Item = &Arc<QueueItem>> {
        self.holds.unfiltered()
    }

    pub fn live_attempts(&self) -> impl Iterator<Item = &Arc<QueueItem>> {
        self.all_attempts()
            .take_while(|item| item.attempt.is_in_progress())
    }

    pub fn open_hold_count(&self) -> usize {
        self.counts[0]
    }

    pub fn has_decisions(&self) -> bool {
        self.counts[1] > 0
    }
}
