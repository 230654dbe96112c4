//! Finds the attempt or the task that a person means by what they typed.
//!
//! Any id may be cut short, and a task's id may be typed without its date: `brief` finds
//! `20250102-brief` as long as it fits nothing else.

use std::collections::HashSet;
use std::sync::Arc;

use super::item::QueueItem;
use super::snapshot::QueueSnapshot;
use super::task;
use crate::base::error::{Error, Result};
use crate::base::id::TaskId;
use crate::base::phrase::say;
use crate::base::text::{closest_match, to_nfc};

/// The error for an ambiguous name lists at most this many of the ids that it fits.
const MAX_IDS_IN_ERROR: usize = 5;
/// A task's id begins with its day, as `YYYYMMDD`.
const DATE_DIGITS: usize = 8;

/// A way in which what was typed can fit a name.
#[derive(Clone, Copy)]
enum MatchRule {
    Exact,
    Prefix,
    ExactWithoutDate,
    PrefixWithoutDate,
}

impl MatchRule {
    /// The first rule that fits any name decides.
    const STRICTEST_FIRST: [Self; 4] = [
        Self::Exact,
        Self::Prefix,
        Self::ExactWithoutDate,
        Self::PrefixWithoutDate,
    ];

    fn fits(self, name: &str, typed: &str) -> bool {
        let is_prefix_of = |name: &str| !typed.is_empty() && name.starts_with(typed);
        match self {
            Self::Exact => name == typed,
            Self::Prefix => is_prefix_of(name),
            Self::ExactWithoutDate => equals_without_date(name, typed),
            Self::PrefixWithoutDate => strip_date_prefix(name).is_some_and(is_prefix_of),
        }
    }
}

/// Finds the one attempt that `typed` names by the id of a request, a hold, a task or a goal.
/// Fails if it names several.
pub(super) fn find_item(snapshot: &QueueSnapshot, typed: &str) -> Result<Option<Arc<QueueItem>>> {
    let typed = to_nfc(typed.trim());
    if let Some(item) = snapshot.get(&typed) {
        return Ok(Some(item.clone()));
    }

    for rule in MatchRule::STRICTEST_FIRST {
        match matching_items(snapshot, rule, &typed).as_slice() {
            [] => {}
            [item] => return Ok(Some(Arc::clone(item))),
            several => return Err(ambiguous_error(&typed, several)),
        }
    }
    Ok(None)
}

pub(super) fn not_found_error(snapshot: &QueueSnapshot, typed: &str) -> Error {
    let typed = to_nfc(typed.trim());
    let settled = snapshot.settled_ids();
    let loaded = snapshot.items().map(|item| &*item.attempt.id);
    let cause = match closest_match(&typed, loaded.chain(settled.iter().map(String::as_str))) {
        Some(meant) => say!("error.not_found_but_near", id = typed, meant = meant),
        None => say!("error.not_found", id = typed),
    };
    Error::invalid(cause)
}

/// Whether `typed` is all of some attempt's name, so that no name which only begins with it counts.
pub(super) fn is_whole_name(snapshot: &QueueSnapshot, typed: &str) -> bool {
    snapshot
        .items()
        .any(|item| has_fitting_name(item, MatchRule::Exact, typed))
}

/// Finds the one task whose own id fits `typed`. A step's id names no task, and neither does a name
/// that also fits an attempt outside any task.
pub(super) fn resolve_task_id(snapshot: &QueueSnapshot, typed: &str) -> Option<TaskId> {
    let typed = to_nfc(typed.trim());
    if typed.is_empty() {
        return None;
    }

    let tasks: HashSet<&TaskId> = snapshot
        .items()
        .filter_map(|item| item.attempt.hub_task())
        .collect();
    for rule in MatchRule::STRICTEST_FIRST {
        let fits_other_attempt = snapshot
            .items()
            .any(|item| item.attempt.hub_task().is_none() && has_fitting_name(item, rule, &typed));
        if fits_other_attempt {
            return None;
        }
        let fitting: Vec<_> = tasks.iter().filter(|id| rule.fits(id, &typed)).collect();
        match fitting.as_slice() {
            [] => {}
            [only] => return Some(TaskId::clone(only)),
            _ => return None,
        }
    }
    None
}

/// Returns `brief` for the task id `20250102-brief`, and None for a name without such a date.
pub fn strip_date_prefix(name: &str) -> Option<&str> {
    let (day, rest) = name.split_once('-')?;
    let is_date = day.len() == DATE_DIGITS && day.bytes().all(|byte| byte.is_ascii_digit());
    if is_date { Some(rest) } else { None }
}

/// Returns the items that `typed` can mean under `rule`, in order of their ids.
fn matching_items<'a>(
    snapshot: &'a QueueSnapshot,
    rule: MatchRule,
    typed: &str,
) -> Vec<&'a Arc<QueueItem>> {
    let mut items: Vec<_> = snapshot
        .items()
        .filter(|item| has_fitting_name(item, rule, typed))
        .collect();
    let hold_count = items.iter().filter(|item| item.hold.is_some()).count();

    // One of the hub's tasks stands for a single item, unless the person has holds to choose from.
    if let Some(task) = items.first().and_then(|item| item.attempt.hub_task())
        && rule.fits(task, typed)
        && items
            .iter()
            .all(|item| item.attempt.hub_task() == Some(task))
        && hold_count < 2
    {
        return match task::representative_item(items.into_iter()) {
            Some(item) => vec![item],
            None => Vec::new(),
        };
    }

    // Any other task stands for the parts of it that wait for a person.
    let names_only_tasks = items.iter().all(|item| {
        item.attempt
            .task()
            .is_some_and(|task| rule.fits(task, typed))
    });
    if names_only_tasks && hold_count > 0 {
        items.retain(|item| item.hold.is_some());
    }
    items.sort_by_key(|item| &item.attempt.id);
    items
}

/// An item goes by its own id and by those of the holds that it has raised. The latest revision
/// also goes by the ids of its goal and its task.
fn has_fitting_name(item: &QueueItem, rule: MatchRule, typed: &str) -> bool {
    let attempt = &item.attempt;
    let fits = |name: &str| rule.fits(name, typed);
    if fits(&attempt.id) {
        return true;
    }
    for (hold_id, history) in attempt.hold_histories() {
        let is_current = item.hold.as_ref().is_some_and(|hold| hold.id == hold_id);
        if (is_current || !history.records.is_empty()) && fits(&hold_id) {
            return true;
        }
    }
    attempt.superseded_by.is_none()
        && (fits(&attempt.goal) || attempt.task().is_some_and(|task| fits(task)))
}

/// Whether `typed` is all of `name` but its date.
///
/// A number at the end is ambiguous: `brief-2` may be the second "brief", or the words "brief 2".
/// Where the two collide, one task gets an id with a hash added, so such an id fits too.
fn equals_without_date(name: &str, typed: &str) -> bool {
    let Some(name) = strip_date_prefix(name) else {
        return false;
    };
    let ends_in_number = typed.ends_with(|c: char| c.is_ascii_digit());
    name == typed || (ends_in_number && TaskId::is_hashed_variant_of(name, typed))
}

fn ambiguous_error(typed: &str, items: &[&Arc<QueueItem>]) -> Error {
    let first_ids: Vec<&str> = items
        .iter()
        .take(MAX_IDS_IN_ERROR)
        .map(|item| &*item.attempt.id)
        .collect();
    Error::invalid(say!(
        "error.ambiguous",
        id = typed,
        n = items.len(),
        some = first_ids.join(", ")
    ))
}
