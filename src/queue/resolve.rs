//! From what a person typed to the attempt that they meant.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::attempt::Attempt;
use super::context::Context;
use super::hold::rules;
use super::item::QueueItem;
use super::store::Queue;
use super::task;
use crate::base::error::{Error, Result};
use crate::base::id::{LaneName, RequestId, TaskId};
use crate::base::phrase::say;
use crate::base::process_tree;
use crate::base::text::{closest_match, to_nfc};

pub fn find_item(ctx: &Context, typed: &str) -> Result<Arc<QueueItem>> {
    resolve_item(&ctx.snapshot(), typed)
}

/// Those that are named, and every open hold of at least that age. Each is there once.
pub fn select_items_to_dismiss(
    ctx: &Context,
    ids: &[String],
    older_than: Option<Duration>,
) -> Result<Vec<Arc<QueueItem>>> {
    let snapshot = ctx.snapshot();
    let mut items = ids
        .iter()
        .map(|id| resolve_item(&snapshot, id))
        .collect::<Result<Vec<_>>>()?;
    if let Some(before) = older_than.and_then(|age| Timestamp::now().checked_sub(age).ok()) {
        items.extend(
            items_with_open_holds(&snapshot)
                .into_iter()
                .filter(|item| item.has_stale_hold(before))
                .cloned(),
        );
    }
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.attempt.id.clone()));
    Ok(items)
}

/// The attempt of this very id in one of the lanes that Sophie runs, at a cost that does not grow with the queue.
pub fn find_in_dispatched_lanes(ctx: &Context, id: &RequestId) -> Option<QueueItem> {
    let in_lane = |lane: &LaneName| {
        ctx.reread(&Attempt {
            lane: Some(lane.clone()),
            ..Attempt::new(id.clone())
        })
        .ok()
    };
    ctx.config
        .settings
        .dispatch
        .lanes
        .iter()
        .filter_map(in_lane)
        .find(|item| item.attempt.request_file.is_some())
}

/// The attempt that this process works for.
pub fn current_worker_item(ctx: &Context) -> Option<Arc<QueueItem>> {
    let id = process_tree::own_request_id()?;
    find_in_dispatched_lanes(ctx, &id)
        .map(Arc::new)
        .or_else(|| find_item(ctx, &id).ok())
}

/// `typed` is a request's, a hold's, a task's or a goal's id, or else the start of just one.
pub fn resolve_item(snapshot: &Queue, typed: &str) -> Result<Arc<QueueItem>> {
    let typed = to_nfc(typed.trim());
    if let Some(item) = snapshot.get(&typed) {
        return Ok(item.clone());
    }
    let matching = |fits: &dyn Fn(&str) -> bool| {
        let mut items: Vec<_> = snapshot
            .items()
            .filter(|item| item_names(item).any(|name| fits(&name)))
            .collect();
        let task = items
            .first()
            .and_then(|item| item.attempt.hub_task())
            .filter(|task| fits(task));
        if task.is_some()
            && items.iter().all(|item| item.attempt.hub_task() == task)
            && items.iter().filter(|item| item.hold.is_some()).count() < 2
        {
            return task::representative_item(items.into_iter())
                .into_iter()
                .collect();
        }
        // A task stands for the part of it that waits for a person.
        if items
            .iter()
            .all(|item| item.attempt.task().is_some_and(|task| fits(task)))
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
        items = matching(&|name| matches_without_date(name, &typed));
    }
    if items.is_empty() && !typed.is_empty() {
        items =
            matching(&|name| strip_date_prefix(name).is_some_and(|name| name.starts_with(&*typed)));
    }
    match items.as_slice() {
        [item] => Ok(Arc::clone(item)),
        [] => Err(Error::invalid(
            match closest_match(&typed, snapshot.items().map(|item| &*item.attempt.id)) {
                Some(meant) => say!("error.not_found_but_near", id = typed, meant = meant),
                None => say!("error.not_found", id = typed),
            },
        )),
        several => {
            let some: Vec<&str> = several
                .iter()
                .take(5)
                .map(|item| &*item.attempt.id)
                .collect();
            Err(Error::invalid(say!(
                "error.ambiguous",
                id = typed,
                n = several.len(),
                some = some.join(", ")
            )))
        }
    }
}

/// Whether `typed` is all of `name` but its date. A number at its end may count the repeats of one goal and belong to
/// the words of another, so the id that the other goal got in its place fits too.
fn matches_without_date(name: &str, typed: &str) -> bool {
    let ends_in_number = typed.ends_with(|c: char| c.is_ascii_digit());
    strip_date_prefix(name).is_some_and(|name| {
        name == typed || (ends_in_number && TaskId::is_hashed_variant_of(name, typed))
    })
}

/// The one task whose own id `typed` is or begins, with or without its date. The id of a part names no task.
pub fn resolve_task_id(snapshot: &Queue, typed: &str) -> Option<TaskId> {
    let typed = to_nfc(typed.trim());
    if typed.is_empty() {
        return None;
    }
    let tasks: HashSet<&TaskId> = snapshot
        .items()
        .filter_map(|item| item.attempt.hub_task())
        .collect();
    let ways: [&dyn Fn(&str) -> bool; 4] = [
        &|id| id == typed,
        &|id| id.starts_with(&*typed),
        &|id| matches_without_date(id, &typed),
        &|id| strip_date_prefix(id).is_some_and(|name| name.starts_with(&*typed)),
    ];
    for fits in ways {
        let fitting: Vec<_> = tasks.iter().filter(|id| fits(id)).collect();
        let is_of_other = |item: &Arc<QueueItem>| {
            item.attempt.hub_task().is_none() && item_names(item).any(|name| fits(&name))
        };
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
pub fn strip_date_prefix(name: &str) -> Option<&str> {
    let (day, rest) = name.split_once('-')?;
    (day.len() == 8 && day.bytes().all(|byte| byte.is_ascii_digit())).then_some(rest)
}

/// A goal's name and a task's belong to the latest revision only.
fn item_names(item: &QueueItem) -> impl Iterator<Item = String> {
    let attempt = &item.attempt;
    let raised = attempt
        .hold_histories()
        .into_iter()
        .filter(|(id, history)| {
            !history.records.is_empty() || item.hold.as_ref().is_some_and(|hold| hold.id == *id)
        });
    let shared = [
        Some(attempt.goal.to_string()),
        attempt.task().map(ToString::to_string),
    ];
    let shared = shared
        .into_iter()
        .flatten()
        .filter(|_| attempt.superseded_by.is_none());
    [attempt.id.to_string()]
        .into_iter()
        .chain(raised.map(|(id, _)| id.to_string()))
        .chain(shared)
}

/// The holds that nobody has decided, the most urgent first.
pub fn items_with_open_holds(snapshot: &Queue) -> Vec<&Arc<QueueItem>> {
    let mut items: Vec<_> = snapshot
        .items()
        .filter(|item| item.open_hold().is_some())
        .collect();
    // With no dispatcher, nothing has closed a question whose time is up.
    let now = Timestamp::now();
    items.retain(|item| item.attempt.expires_at().is_none_or(|at| at > now));
    items.sort_by_cached_key(|item| rules::urgency_key(item));
    items
}
