//! What the `sophie fact` commands do. Each acts as the caller, who may be a person or a worker.

use jiff::Timestamp;

use super::SharedFact;
use super::file::{FactChange, apply_fact_change, find_fact_key, load_facts};
use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::base::text::{closest_match, is_hidden_char, truncate_chars};
use crate::memory::access::{Caller, MemoryAccess};
use crate::memory::audience::is_attempt_confidential;
use crate::memory::input::{MAX_QUOTED_CHARS, check_text_length};
use crate::memory::project::resolve_project_name;
use crate::memory::reader::{MemoryReader, WithheldReason};
use crate::queue::context::Context;

const MAX_KEY_BYTES: usize = 200;

/// Returns the facts that the caller may see.
pub fn list_facts(ctx: &Context) -> Result<Vec<SharedFact>> {
    let access = MemoryAccess::of_caller(ctx)?;
    let reader = MemoryReader::for_caller(ctx)?;
    let mut facts = load_facts(&ctx.workspace, &access)?;
    facts.retain(|fact| reader.why_fact_is_withheld(fact).is_none());
    Ok(facts)
}

/// Returns the fact with this key. If there is none, the error suggests a similar key.
pub fn find_fact(ctx: &Context, key: &str) -> Result<SharedFact> {
    let facts = list_facts(ctx)?;
    let keys = facts.iter().map(|fact| &fact.key);
    if let Some(exact_key) = find_fact_key(keys.clone(), key)
        && let Some(fact) = facts.iter().find(|fact| fact.key == *exact_key)
    {
        return Ok(fact.clone());
    }

    let cause = match closest_match(key, keys.map(String::as_str)) {
        Some(similar) => say!("error.no_fact_but_near", key = key, meant = similar),
        None => say!("error.no_fact", key = key),
    };
    Err(Error::refused(cause))
}

/// Sets a fact and returns it. A worker's fact belongs to its own project, whatever `project` says.
pub fn set_fact(
    ctx: &Context,
    key: &str,
    value: &str,
    project: Option<&str>,
) -> Result<SharedFact> {
    if key.trim().is_empty() || key.len() > MAX_KEY_BYTES || key.contains(is_hidden_char) {
        return Err(Error::invalid(say!(
            "error.bad_fact_key",
            key = truncate_chars(key, MAX_QUOTED_CHARS),
            most = MAX_KEY_BYTES
        )));
    }
    check_text_length(value)?;

    let redactor = ctx.config.redactor();
    let masking = Caller::identify(ctx)?.masking();
    let key = redactor.redact(key, masking);
    // The key is the value's label, by which a password is known for one.
    let masked = redactor.redact_after(&format!("{key}: "), value, masking);
    change_fact(ctx, &key, Some(masked.as_deref().unwrap_or(value)), project)
}

/// Removes a fact, and returns it as it was.
pub fn unset_fact(ctx: &Context, key: &str) -> Result<SharedFact> {
    let fact = find_fact(ctx, key)?;
    change_fact(ctx, &fact.key, None, None)
}

fn change_fact(
    ctx: &Context,
    key: &str,
    value: Option<&str>,
    project: Option<&str>,
) -> Result<SharedFact> {
    let caller = Caller::identify(ctx)?;
    let access = caller.access(ctx);
    let mut confidential_to = None;
    let mut request_id = None;
    if let Caller::Worker(worker) = &caller {
        let attempt = worker.item.as_ref().map(|item| &item.attempt);
        let confidential = attempt.filter(|attempt| is_attempt_confidential(ctx, attempt));
        confidential_to = confidential.map(|attempt| attempt.id.to_string());
        let step = attempt.filter(|attempt| attempt.hub_task().is_some());
        request_id = step.map(|attempt| attempt.id.to_string());
        check_keeps_its_readers(ctx, key, confidential_to.is_some())?;
    }
    let (author, project) = match caller {
        Caller::Person => (ctx.user.clone(), resolve_project_name(ctx, project)?),
        Caller::Worker(worker) => (worker.author_name(ctx), worker.project),
    };

    let change = FactChange {
        value,
        by: &author,
        at: Timestamp::now(),
        project: project.as_deref(),
        confidential_to: confidential_to.as_deref(),
        request_id: request_id.as_deref(),
    };
    match apply_fact_change(&ctx.workspace, &access, key, &change)? {
        Some(fact) => Ok(fact),
        None => Err(Error::refused(say!("error.no_fact", key = key))),
    }
}

/// Refuses a worker's change to a fact that it may not read, or that its confidential task would
/// take away from everyone else.
fn check_keeps_its_readers(ctx: &Context, key: &str, is_confidential: bool) -> Result<()> {
    let facts = load_facts(&ctx.workspace, &MemoryAccess::Everything)?;
    let key = find_fact_key(facts.iter().map(|fact| &fact.key), key);
    let Some(fact) = facts.iter().find(|fact| Some(&fact.key) == key) else {
        return Ok(());
    };
    let would_hide_it = is_confidential && fact.confidential_to.is_none();
    let reason = MemoryReader::for_caller(ctx)?.why_fact_is_withheld(fact);
    if would_hide_it
        || matches!(
            reason,
            Some(WithheldReason::Confidential | WithheldReason::ForPublic)
        )
    {
        return Err(Error::refused(say!(
            "error.fact_of_other_audience",
            key = &fact.key
        )));
    }
    Ok(())
}
