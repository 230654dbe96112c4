//! Whom a task's work is for: a client, the public, or the whole team.
//!
//! `reader` decides from this what may go into which prompt.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::project::attempt_that_wrote;
use super::shared_file::{SharedFile, append_line};
use crate::base::commit;
use crate::base::error::{Error, Result};
use crate::base::id::TaskId;
use crate::base::phrase::say;
use crate::base::terms::TermMatcher;
use crate::base::text::{is_hidden_char, to_nfc};
use crate::base::vocabulary::fold_spelling;
use crate::document::contract::Contract;
use crate::document::guard::{GuardedAct, ReviewTrigger, StopCondition};
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, require_person};
use crate::queue::task::Task;
use crate::risk;

/// The clients that tasks have named, one to a line. A person may add others.
const CLIENTS_FILE: &str = "clients.txt";
/// A file of one of these names in a task's job folder says that the operator has shared its work,
/// or has made it confidential.
const SHARED_MARKER: &str = "shared";
const CONFIDENTIAL_MARKER: &str = "confidential";
const MAX_CLIENT_CHARS: usize = 100;
/// A chain of follow-ups is followed back this far, which also ends one that was edited into a loop.
const MAX_FOLLOWED_TASKS: usize = 50;

/// Whether the work is for a customer or holds customers' data, or follows up work that does.
pub fn is_confidential(ctx: &Context, task: &Task) -> bool {
    is_confidential_itself(ctx, task)
        || followed_tasks(ctx, &task.contract)
            .iter()
            .any(|earlier| is_confidential_itself(ctx, earlier) && !is_shared(ctx, &earlier.id))
}

fn is_confidential_itself(ctx: &Context, task: &Task) -> bool {
    let contract = &task.contract;
    let intake = &task.intake;
    let findings = || task.attempts().filter_map(Attempt::findings);
    let mut acts = intake.guards.iter().filter_map(|guard| guard.guarded_act());
    let mut stops = intake
        .stops
        .iter()
        .chain(findings().flat_map(|found| &found.stops));

    contract.confidential
        || contract.client.is_some()
        || marker_path(ctx, &task.id, CONFIDENTIAL_MARKER).is_file()
        || acts.any(|act| act == GuardedAct::CustomerData)
        || stops.any(|stop| stop.condition == StopCondition::SensitiveData)
        || findings().any(|found| found.triggers.contains(&ReviewTrigger::Customer))
        || risk::is_request_for_customer(&ctx.config.policy, &contract.goal)
}

/// Whether what the attempt writes is confidential. A bare request has only its title to go by.
pub fn is_attempt_confidential(ctx: &Context, attempt: &Attempt) -> bool {
    match attempt.hub_task().map(|id| ctx.queue().require_task(id)) {
        Some(Ok(task)) => is_confidential(ctx, &task),
        Some(Err(_)) => true,
        None => risk::is_request_for_customer(&ctx.config.policy, attempt.title()),
    }
}

/// Returns the task that `contract` follows, the one that that follows, and so on.
pub fn followed_tasks(ctx: &Context, contract: &Contract) -> Vec<Task> {
    let mut tasks = Vec::new();
    let mut next = contract.follows.clone();
    while let Some(id) = next
        && tasks.len() < MAX_FOLLOWED_TASKS
        && let Ok(earlier) = ctx.queue().require_task(&id)
    {
        next = earlier.contract.follows.clone();
        tasks.push(earlier);
    }
    tasks
}

/// Gives a new task the client and the confidentiality of what it is made from: the task that it
/// follows, the tasks that wrote its inputs, and `parent`, whose worker submits it. Failing that, a
/// known client that its request names is its client.
///
/// Fails if that would bring one client's work into another's.
pub fn inherit_audience(
    ctx: &Context,
    contract: &mut Contract,
    parent: Option<&Task>,
) -> Result<()> {
    let mut sources: Vec<Task> = followed_tasks(ctx, contract).into_iter().take(1).collect();
    sources.extend(parent.cloned());
    for input in &contract.input_paths {
        if let Some(path) = ctx.workspace.resolve(input).into_inside_path() {
            sources.extend(task_that_wrote(ctx, &path));
        }
    }
    for source in sources {
        if !is_confidential(ctx, &source) || is_shared(ctx, &source.id) {
            continue;
        }
        contract.confidential = true;
        if let Some(theirs) = source.contract.client {
            let own = contract.client.get_or_insert_with(|| theirs.clone());
            if !is_same_client(own, &theirs) {
                return Err(Error::refused(say!(
                    "error.two_clients",
                    id = &source.id,
                    client = theirs
                )));
            }
        }
    }

    // A public text may name a client, and must not become that client's for it.
    let named = clients_in(&known_clients(ctx), &contract.goal);
    if contract.client.is_none()
        && parent.is_none()
        && !risk::is_request_for_public(&ctx.config.policy, &contract.goal)
    {
        match &named[..] {
            [] => {}
            [only] => contract.client = Some(only.clone()),
            _ => contract.confidential = true,
        }
    }
    Ok(())
}

/// Returns those of `clients` whose names are in `text`.
pub(super) fn clients_in(clients: &[String], text: &str) -> Vec<String> {
    let matcher = TermMatcher::new(clients.iter().map(String::as_str));
    let found: BTreeSet<usize> = matcher.find(text).iter().map(|name| name.index).collect();
    found
        .into_iter()
        .map(|index| clients[index].clone())
        .collect()
}

fn task_that_wrote(ctx: &Context, path: &Path) -> Option<Task> {
    let attempt = attempt_that_wrote(ctx, path)?;
    ctx.queue().require_task(attempt.hub_task()?).ok()
}

/// Returns the name as it is stored. If a known client differs only in spelling, that one is meant.
pub fn client_name(ctx: &Context, typed: &str) -> Result<String> {
    let name = to_nfc(typed.trim()).into_owned();
    let is_usable = name.contains(char::is_alphanumeric)
        && name.chars().count() <= MAX_CLIENT_CHARS
        && !name.contains(|c: char| c.is_control() || is_hidden_char(c));
    if !is_usable {
        return Err(Error::invalid(say!(
            "error.bad_client",
            most = MAX_CLIENT_CHARS
        )));
    }
    let mut known = known_clients(ctx).into_iter();
    Ok(known
        .find(|other| is_same_client(other, &name))
        .unwrap_or(name))
}

pub fn is_same_client(one: &str, other: &str) -> bool {
    fold_spelling(one) == fold_spelling(other)
}

pub fn known_clients(ctx: &Context) -> Vec<String> {
    let Ok(file) = SharedFile::open(&ctx.workspace, CLIENTS_FILE) else {
        return Vec::new();
    };
    let names = file.text.lines().map(str::trim);
    names
        .filter(|name| !name.is_empty() && !name.starts_with('#'))
        .map(|name| to_nfc(name).into_owned())
        .collect()
}

/// Adds the name to the known clients, unless it is one.
pub fn remember_client(ctx: &Context, name: &str) -> Result<()> {
    if known_clients(ctx)
        .iter()
        .any(|known| is_same_client(known, name))
    {
        return Ok(());
    }
    append_line(&ctx.workspace, CLIENTS_FILE, name)
}

pub fn is_shared(ctx: &Context, id: &TaskId) -> bool {
    marker_path(ctx, id, SHARED_MARKER).is_file()
}

/// Lets a task's work into every prompt, or with `false` makes it confidential.
pub fn set_shared(ctx: &Context, id: &TaskId, is_wanted: bool) -> Result<()> {
    require_person()?;
    let (added, removed) = if is_wanted {
        (SHARED_MARKER, CONFIDENTIAL_MARKER)
    } else {
        (CONFIDENTIAL_MARKER, SHARED_MARKER)
    };
    commit::replace_file(&marker_path(ctx, id, added), format!("{}\n", ctx.user))?;
    commit::remove_if_present(&marker_path(ctx, id, removed))?;
    Ok(())
}

fn marker_path(ctx: &Context, id: &TaskId, name: &str) -> PathBuf {
    ctx.workspace.abs(ctx.workspace.job_dir(id)).join(name)
}
