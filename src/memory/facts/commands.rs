//! The shared facts' verbs.

use jiff::Timestamp;

use super::{FactChange, SharedFact};
use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::base::text::{closest_match, is_hidden_char, truncate_chars};
use crate::memory::access::check_text_length;
use crate::memory::journal::commands::worker_author_name;
use crate::memory::scope::{
    Caller, caller_memory_scope, identify_caller, project_memory_scope, resolve_project_name,
};
use crate::memory::{MemoryAccess, facts};
use crate::queue::context::Context;

/// In bytes.
const LONGEST_KEY: usize = 200;

pub fn list_facts(ctx: &Context) -> Result<Vec<SharedFact>> {
    Ok(facts::load_facts(
        &ctx.workspace,
        &caller_memory_scope(ctx)?,
    )?)
}

pub fn find_fact(ctx: &Context, key: &str) -> Result<SharedFact> {
    let all = list_facts(ctx)?;
    let spelt = facts::find_fact_key(all.iter().map(|fact| &fact.key), key);
    all.iter()
        .find(|fact| Some(&fact.key) == spelt)
        .cloned()
        .ok_or_else(|| {
            Error::refused(
                match closest_match(key, all.iter().map(|fact| &*fact.key)) {
                    Some(meant) => say!("error.no_fact_but_near", key = key, meant = meant),
                    None => say!("error.no_fact", key = key),
                },
            )
        })
}

/// A worker's fact belongs to its own project, whatever `project` says.
pub fn set_fact(
    ctx: &Context,
    key: &str,
    value: &str,
    project: Option<&str>,
) -> Result<SharedFact> {
    if key.trim().is_empty() || key.len() > LONGEST_KEY || key.contains(is_hidden_char) {
        return Err(Error::invalid(say!(
            "error.bad_fact_key",
            key = truncate_chars(key, 60),
            most = LONGEST_KEY
        )));
    }
    change_fact(ctx, key, Some(check_text_length(value)?), project)
}

/// Returns it as it was.
pub fn unset_fact(ctx: &Context, key: &str) -> Result<SharedFact> {
    change_fact(ctx, &find_fact(ctx, key)?.key, None, None)
}

fn change_fact(
    ctx: &Context,
    key: &str,
    value: Option<&str>,
    project: Option<&str>,
) -> Result<SharedFact> {
    let (by, project, reader) = match identify_caller(ctx)? {
        Caller::Person => (
            ctx.user.clone(),
            resolve_project_name(ctx, project)?,
            MemoryAccess::Everything,
        ),
        Caller::Worker { item, project } => (
            worker_author_name(ctx, item.as_ref().map(|item| &item.attempt)),
            project.clone(),
            project_memory_scope(ctx, project),
        ),
    };
    let change = FactChange {
        value,
        by: &by,
        at: Timestamp::now(),
        project: project.as_deref(),
    };
    let changed = facts::apply_fact_change(&ctx.workspace, &reader, key, &change)?;
    changed.ok_or_else(|| Error::refused(say!("error.no_fact", key = key)))
}
