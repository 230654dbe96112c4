//! The console's copy of the queue, with sorted lists and totals that are kept up to date change by
//! change, so that no frame has to go through every item.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::tz::TimeZone;

use super::item_list::ItemList;
use super::row_filter::{LabelIndex, RowFilter};
use super::summary::WorkSummary;
use super::workload::Workload;
use crate::base::id::{RequestId, TaskId};
use crate::base::vocabulary::State;
use crate::engine::WorkspaceStatus;
use crate::queue::attempt::Attempt;
use crate::queue::hold::rules;
use crate::queue::item::QueueItem;
use crate::queue::limits::DelegationLedger;
use crate::queue::snapshot::AttemptChange;
use crate::queue::spending::Spending;
use crate::queue::task::{self, TaskProgress};
use crate::tui::screens::RowId;
use crate::tui::search_index::fold_case;

pub struct Board {
    pub engine_status: WorkspaceStatus,
    pub workload: Workload,
    /// The rows of the routing matrix.
    pub routing_rows: Vec<RowId>,
    items: HashMap<RequestId, Arc<QueueItem>>,
    /// The queue: the holds, and after them the intakes of finished tasks that nobody has read.
    pub holds: ItemList,
    /// What is known of the work of the queue's entries, by each entry's id.
    summaries: HashMap<RequestId, WorkSummary>,
    pub is_sorted_by_doubt: bool,
    /// The open questions of each attempt whose worker waits for a person.
    questions_by_asker: HashMap<RequestId, usize>,
    pub attempts: ItemList,
    pub verdicts: ItemList,
    /// The latest intake of each task, the newest first.
    pub tasks: ItemList,
    /// The attempts and records of each task.
    ids_by_task: HashMap<TaskId, BTreeSet<RequestId>>,
    pub ledger: DelegationLedger,
    pub spending: Spending,
    filter: String,
    labels: LabelIndex,
    open_hold_count: usize,
    decided_count: usize,
    unread_count: usize,
}

impl Board {
    pub fn new(engine_status: WorkspaceStatus, zone: TimeZone) -> Self {
        Self {
            holds: ItemList::new(
                is_queue_entry,
                |item| item.hold.is_none().into(),
                most_urgent_first,
            ),
            summaries: HashMap::new(),
            is_sorted_by_doubt: false,
            questions_by_asker: HashMap::new(),
            attempts: ItemList::new(
                |item| !item.attempt.is_hub_record(),
                rank_by_state,
                last_updated_first,
            ),
            verdicts: ItemList::new(has_review_verdict, rank_by_state, last_updated_first),
            tasks: ItemList::new(
                is_latest_intake,
                |item| -item.attempt.created_at().as_millisecond(),
                last_created_first,
            ),
            spending: Spending::new(zone),
            engine_status,
            ids_by_task: HashMap::new(),
            ledger: DelegationLedger::default(),
            workload: Workload::default(),
            routing_rows: Vec::new(),
            items: HashMap::new(),
            filter: String::new(),
            labels: LabelIndex::default(),
            open_hold_count: 0,
            decided_count: 0,
            unread_count: 0,
        }
    }

    /// Returns whether any of the changes opened a new hold.
    pub fn apply_changes(&mut self, changes: Vec<AttemptChange>) -> bool {
        let mut has_new_hold = false;
        let mut removed = Vec::new();
        let mut added = Vec::new();
        for (id, new) in changes {
            let old = match &new {
                Some(item) => self.items.insert(id.clone(), item.clone()),
                None => self.items.remove(&id),
            };
            self.ledger
                .update(&id, new.as_ref().map(|item| &item.attempt));
            self.spending.update(&id, new.as_ref());
            if let Some(new) = &new {
                has_new_hold |= opens_new_hold(old.as_deref(), new);
            }
            if !new.as_deref().is_some_and(is_queue_entry) {
                self.summaries.remove(&id);
            }
            if let Some(old) = old {
                self.remove_from_totals(&id, &old);
                removed.push(old);
            }
            if let Some(new) = new {
                self.add_to_totals(id, &new);
                added.push(new);
            }
        }

        for list in [
            &mut self.holds,
            &mut self.attempts,
            &mut self.verdicts,
            &mut self.tasks,
        ] {
            list.replace_items(&removed, &added, &mut self.labels);
        }
        self.routing_rows = self.workload.matrix_rows(&self.engine_status.config);
        self.apply_filter();
        has_new_hold
    }

    fn add_to_totals(&mut self, id: RequestId, item: &QueueItem) {
        if let Some(task) = item.attempt.hub_task() {
            self.ids_by_task.entry(task.clone()).or_default().insert(id);
        }
        if let Some(asker) = waiting_asker(item) {
            *self.questions_by_asker.entry(asker.clone()).or_default() += 1;
        }
        self.workload.add_attempt(&item.attempt);
        self.open_hold_count += usize::from(item.open_hold().is_some());
        self.decided_count += usize::from(has_hold_records(item));
        self.unread_count += usize::from(is_unread_task(item));
    }

    fn remove_from_totals(&mut self, id: &RequestId, item: &QueueItem) {
        if let Some(task) = item.attempt.hub_task()
            && let Some(ids) = self.ids_by_task.get_mut(task)
        {
            ids.remove(id);
        }
        if let Some(count) =
            waiting_asker(item).and_then(|asker| self.questions_by_asker.get_mut(asker))
        {
            *count -= 1;
        }
        self.workload.remove_attempt(&item.attempt);
        self.open_hold_count -= usize::from(item.open_hold().is_some());
        self.decided_count -= usize::from(has_hold_records(item));
        self.unread_count -= usize::from(is_unread_task(item));
    }

    pub fn filter(&self) -> &str {
        &self.filter
    }

    pub fn set_filter(&mut self, text: &str) {
        text.trim().clone_into(&mut self.filter);
        self.apply_filter();
    }

    fn apply_filter(&mut self) {
        let filter = RowFilter::new(&self.filter, &self.labels);
        for list in [&mut self.attempts, &mut self.verdicts, &mut self.tasks] {
            list.apply_filter(&filter, |_| String::new());
        }
        self.arrange_queue(&filter);
    }

    fn arrange_queue(&mut self, filter: &RowFilter) {
        let summaries = &self.summaries;
        self.holds.apply_filter(filter, |entry| {
            let summary = summaries.get(&entry.attempt.id);
            fold_case(
                summary
                    .and_then(|summary| summary.title.as_deref())
                    .unwrap_or_default(),
            )
        });
        if self.is_sorted_by_doubt {
            self.holds
                .reorder(|entry| doubt_order(entry, summaries.get(&entry.attempt.id)));
        }
    }

    pub fn toggle_sort(&mut self) {
        self.is_sorted_by_doubt = !self.is_sorted_by_doubt;
        self.apply_filter();
    }

    pub fn summary(&self, entry: &QueueItem) -> Option<&WorkSummary> {
        self.summaries.get(&entry.attempt.id)
    }

    pub fn add_summaries(&mut self, summaries: Vec<WorkSummary>) {
        for summary in summaries {
            self.summaries
                .insert(summary.entry.attempt.id.clone(), summary);
        }
        self.arrange_queue(&RowFilter::new(&self.filter, &self.labels));
    }

    /// Returns the entry of the queue whose row stands for the attempt `id`.
    pub fn queue_entry(&self, id: &RequestId) -> Option<&Arc<QueueItem>> {
        let item = self.get(id)?;
        if item.hold.is_some() {
            return Some(item);
        }
        self.unread_intake(&item.attempt)
    }

    /// Returns the item that an entry of the queue shows: a hold itself, or an unread task's work.
    pub fn work_of_entry<'a>(&'a self, entry: &'a Arc<QueueItem>) -> &'a Arc<QueueItem> {
        match entry.attempt.hub_task() {
            Some(task) if entry.hold.is_none() => self.representative_item(task).unwrap_or(entry),
            _ => entry,
        }
    }

    /// If the attempt is the work of a task that is finished and unread, returns that task's intake.
    pub fn unread_intake(&self, attempt: &Attempt) -> Option<&Arc<QueueItem>> {
        let intake = self.latest_intake(attempt.hub_task()?)?;
        if intake.attempt.is_unread() && self.work_of_entry(intake).attempt.id == attempt.id {
            Some(intake)
        } else {
            None
        }
    }

    /// Returns the deliverable's own title if that is known, or else the request's.
    pub fn title_of<'a>(&'a self, attempt: &'a Attempt) -> &'a str {
        let summary = self
            .queue_entry(&attempt.id)
            .and_then(|entry| self.summary(entry));
        summary
            .and_then(|summary| summary.title.as_deref())
            .unwrap_or(attempt.title())
    }

    /// Whether the attempt runs, and its worker waits for a person's answer to a question.
    pub fn is_waiting_for_answer(&self, attempt: &Attempt) -> bool {
        attempt.is_in_progress()
            && self
                .questions_by_asker
                .get(&attempt.id)
                .is_some_and(|count| *count > 0)
    }

    /// Returns the item that an attempt's request says it replaces.
    pub fn superseded_item(&self, attempt: &Attempt) -> Option<&Arc<QueueItem>> {
        self.get(attempt.parsed_request()?.supersedes.as_ref()?)
    }

    pub fn get(&self, id: &RequestId) -> Option<&Arc<QueueItem>> {
        self.items.get(id)
    }

    /// Every attempt, whatever the filter, with the running and queued ones first.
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

    pub fn task_progress(&self, task: &TaskId) -> TaskProgress {
        if self
            .task_items(task)
            .any(|item| self.is_waiting_for_answer(&item.attempt))
        {
            return TaskProgress::Waiting;
        }
        task::task_progress(self.task_items(task).map(|item| &**item))
    }

    pub fn latest_intake(&self, task: &TaskId) -> Option<&Arc<QueueItem>> {
        self.task_items(task).find(|item| is_latest_intake(item))
    }

    pub fn unread_count(&self) -> usize {
        self.unread_count
    }

    pub fn held_items(&self) -> impl Iterator<Item = &Arc<QueueItem>> {
        self.holds
            .unfiltered()
            .take_while(|item| item.hold.is_some())
    }

    pub fn live_attempts(&self) -> impl Iterator<Item = &Arc<QueueItem>> {
        self.all_attempts()
            .take_while(|item| item.attempt.is_in_progress())
    }

    pub fn open_hold_count(&self) -> usize {
        self.open_hold_count
    }

    pub fn has_decisions(&self) -> bool {
        self.decided_count > 0
    }
}

fn is_queue_entry(item: &QueueItem) -> bool {
    item.hold.is_some() || is_unread_task(item)
}

/// For a question that is still held, returns the attempt whose worker has asked it.
fn waiting_asker(item: &QueueItem) -> Option<&RequestId> {
    item.hold.as_ref().and(item.attempt.asker())
}

/// The most wrong come first, and the clean approvals stand together before the unread results.
fn doubt_order(entry: &QueueItem, summary: Option<&WorkSummary>) -> impl Ord + use<> {
    let counts = summary.map_or((0, 0), |summary| (summary.wrong_count, summary.doubt_count));
    let is_clean = summary.is_some_and(|summary| summary.clean_target.is_some());
    (entry.hold.is_none(), is_clean, Reverse(counts))
}

fn opens_new_hold(old: Option<&QueueItem>, new: &QueueItem) -> bool {
    let Some(new_hold) = new.open_hold() else {
        return false;
    };
    let old_hold = old.and_then(|item| item.hold.as_ref());
    old_hold.is_none_or(|hold| hold.id != new_hold.id)
}

fn has_hold_records(item: &QueueItem) -> bool {
    let attempt = &item.attempt;
    !attempt.result_history.records.is_empty() || !attempt.stop_history.records.is_empty()
}

fn is_unread_task(item: &QueueItem) -> bool {
    is_latest_intake(item) && item.attempt.is_unread()
}

fn is_latest_intake(item: &QueueItem) -> bool {
    item.attempt.intake().is_some() && item.attempt.superseded_by.is_none()
}

/// A verdict does not count if a step wrote it about its own work.
fn has_review_verdict(item: &QueueItem) -> bool {
    let attempt = &item.attempt;
    attempt.verdict().is_some() && (attempt.assignment().is_none() || attempt.is_review())
}

/// Running attempts come first, then queued ones, then the rest. Each group has its newest first.
fn rank_by_state(item: &QueueItem) -> i64 {
    let attempt = &item.attempt;
    let group: i64 = if attempt.is_in_progress() {
        0
    } else if attempt.has_state(State::Queued) {
        1
    } else {
        2
    };
    // The shift makes the group outweigh any time in milliseconds.
    (group << 56) - attempt.updated_at().as_millisecond()
}

fn most_urgent_first(a: &QueueItem, b: &QueueItem) -> Ordering {
    rules::urgency_key(a).cmp(&rules::urgency_key(b))
}

fn last_updated_first(a: &QueueItem, b: &QueueItem) -> Ordering {
    (b.attempt.updated_at(), &b.attempt.id).cmp(&(a.attempt.updated_at(), &a.attempt.id))
}

fn last_created_first(a: &QueueItem, b: &QueueItem) -> Ordering {
    (b.attempt.created_at(), &b.attempt.id).cmp(&(a.attempt.created_at(), &a.attempt.id))
}
