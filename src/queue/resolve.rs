//! From what a person typed to the attempt that they meant.

use std::collections::HashSet;
use std::sync::Arc;

use super::item::QueueItem;
use super::snapshot::QueueSnapshot;
use super::task;
use crate::base::error::{Error, Result};
use crate::base::id::TaskId;
use crate::base::phrase::say;
use crate::base::text::{closest_match, to_nfc};

/// `typed` is a request's, a hold's, a task's or a goal's id, or else the start of just one.
pub fn resolve_item(snapshot: &QueueSnapshot, typed: &str) -> Result<Arc<QueueItem>> {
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
pub fn resolve_task_id(snapshot: &QueueSnapshot, typed: &str) -> Option<TaskId> {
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
