//! From what a person typed to the attempt that they meant.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::Ops;
use crate::dispatch;
use crate::hub::{self, Item};
use crate::model::attempt::Attempt;
use crate::model::error::{Error, Problem, Result};
use crate::model::id::{LaneName, RequestId, TaskId};
use crate::model::phrase::say;
use crate::model::text::{nearest, nfc};
use crate::store::snapshot::Snapshot;

impl Ops {
    pub fn find(&self, typed: &str) -> Result<Arc<Item>> {
        find(&self.snapshot(), typed)
    }

    /// Those that are named, and every open hold of at least that age. Each is there once.
    pub fn to_dismiss(&self, ids: &[String], older_than: Option<Duration>) -> Result<Vec<Arc<Item>>> {
        let snapshot = self.snapshot();
        let mut items = ids.iter().map(|id| find(&snapshot, id)).collect::<Result<Vec<_>>>()?;
        if let Some(before) = older_than.and_then(|age| Timestamp::now().checked_sub(age).ok()) {
            items.extend(pending(&snapshot).into_iter().filter(|item| item.is_past(before)).cloned());
        }
        let mut seen = HashSet::new();
        items.retain(|item| seen.insert(item.attempt.id.clone()));
        Ok(items)
    }

    /// What cannot be read or has failed, in the queue and all around it.
    pub fn problems(&self) -> Vec<Problem> {
        let (schedules, notifications) = (self.schedules(super::schedule::now()).1, self.notify_problem());
        [
            self.snapshot().problems(),
            self.config_warnings(),
            self.misplaced_files(),
            self.memory_problems(),
            schedules,
            Vec::from_iter(notifications),
        ]
        .concat()
    }

    /// The attempt of this very id in one of the lanes that Sophie runs, at a cost that does not grow with the queue.
    pub(super) fn run_here(&self, id: &RequestId) -> Option<Item> {
        let in_lane =
            |lane: &LaneName| self.reread(&Attempt { lane: Some(lane.clone()), ..Attempt::new(id.clone()) }).ok();
        self.config.settings.dispatch.lanes.iter().filter_map(in_lane).find(|item| item.attempt.request.is_some())
    }

    /// The attempt that this process works for.
    pub(super) fn own_item(&self) -> Option<Arc<Item>> {
        let id = dispatch::own_request()?;
        self.run_here(&id).map(Arc::new).or_else(|| self.find(&id).ok())
    }
}

/// `typed` is a request's, a hold's, a task's or a goal's id, or else the start of just one.
pub fn find(snapshot: &Snapshot, typed: &str) -> Result<Arc<Item>> {
    let typed = nfc(typed.trim());
    if let Some(item) = snapshot.get(&typed) {
        return Ok(item.clone());
    }
    let matching = |fits: &dyn Fn(&str) -> bool| {
        let mut items: Vec<_> = snapshot.items().filter(|item| names(item).any(|name| fits(&name))).collect();
        let task = items.first().and_then(|item| item.attempt.own_task()).filter(|task| fits(task));
        if task.is_some()
            && items.iter().all(|item| item.attempt.own_task() == task)
            && items.iter().filter(|item| item.hold.is_some()).count() < 2
        {
            return hub::task::face(items.into_iter()).into_iter().collect();
        }
        // A task stands for the part of it that waits for a person.
        if items.iter().all(|item| item.attempt.task().is_some_and(|task| fits(task)))
            && items.iter().any(|item| item.hold.is_some())
        {
            items.retain(|item| item.hold.is_some());
        }
        items.sort_by_key(|item| &item.attempt.id);
        items
    };
    let mut items = matching(&|name| name == typed);
    if items.is_empty() && !typed.is_empty() {
        items = matching(&|name| name.starts_with(&*typed));
    }
    if items.is_empty() {
        items = matching(&|name| is_whole_undated(name, &typed));
    }
    if items.is_empty() && !typed.is_empty() {
        items = matching(&|name| undated(name).is_some_and(|name| name.starts_with(&*typed)));
    }
    match items.as_slice() {
        [item] => Ok(Arc::clone(item)),
        [] => Err(Error::invalid(match nearest(&typed, snapshot.items().map(|item| &*item.attempt.id)) {
            Some(meant) => say!("error.not_found_but_near", id = typed, meant = meant),
            None => say!("error.not_found", id = typed),
        })),
        several => {
            let some: Vec<&str> = several.iter().take(5).map(|item| &*item.attempt.id).collect();
            Err(Error::invalid(say!("error.ambiguous", id = typed, n = several.len(), some = some.join(", "))))
        }
    }
}

/// Whether `typed` is all of `name` but its date. A number at its end may count the repeats of one goal and belong to
/// the words of another, so the id that the other goal got in its place fits too.
fn is_whole_undated(name: &str, typed: &str) -> bool {
    let ends_in_number = typed.ends_with(|c: char| c.is_ascii_digit());
    undated(name).is_some_and(|name| name == typed || (ends_in_number && TaskId::is_told_apart_from(name, typed)))
}

/// The one task whose own id `typed` is or begins, with or without its date. The id of a part names no task.
pub fn task_named(snapshot: &Snapshot, typed: &str) -> Option<TaskId> {
    let typed = nfc(typed.trim());
    if typed.is_empty() {
        return None;
    }
    let tasks: HashSet<&TaskId> = snapshot.items().filter_map(|item| item.attempt.own_task()).collect();
    let ways: [&dyn Fn(&str) -> bool; 4] =
        [&|id| id == typed, &|id| id.starts_with(&*typed), &|id| is_whole_undated(id, &typed), &|id| {
            undated(id).is_some_and(|name| name.starts_with(&*typed))
        }];
    for fits in ways {
        let fitting: Vec<_> = tasks.iter().filter(|id| fits(id)).collect();
        let is_of_other = |item: &Arc<Item>| item.attempt.own_task().is_none() && names(item).any(|name| fits(&name));
        match fitting.as_slice() {
            _ if snapshot.items().any(is_of_other) => return None,
            [] => {}
            [only] => return Some(TaskId::clone(only)),
            _ => return None,
        }
    }
    None
}

/// What follows the day with which a task's id begins.
pub fn undated(name: &str) -> Option<&str> {
    let (day, rest) = name.split_once('-')?;
    (day.len() == 8 && day.bytes().all(|byte| byte.is_ascii_digit())).then_some(rest)
}

/// A goal's name and a task's belong to the latest revision only.
fn names(item: &Item) -> impl Iterator<Item = String> {
    let attempt = &item.attempt;
    let raised = attempt
        .histories()
        .into_iter()
        .filter(|(id, history)| !history.records.is_empty() || item.hold.as_ref().is_some_and(|hold| hold.id == *id));
    let shared = [Some(attempt.goal.to_string()), attempt.task().map(ToString::to_string)];
    let shared = shared.into_iter().flatten().filter(|_| attempt.superseded_by.is_none());
    [attempt.id.to_string()].into_iter().chain(raised.map(|(id, _)| id.to_string())).chain(shared)
}

/// The holds that nobody has decided, the most urgent first.
pub fn pending(snapshot: &Snapshot) -> Vec<&Arc<Item>> {
    let mut items: Vec<_> = snapshot.items().filter(|item| item.open_hold().is_some()).collect();
    // With no dispatcher, nothing has closed a question whose time is up.
    let now = Timestamp::now();
    items.retain(|item| item.attempt.expires_at().is_none_or(|at| at > now));
    items.sort_by_cached_key(|item| hub::urgency(item));
    items
}
