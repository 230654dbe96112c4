//! The small records of the queue: decisions and states.

use std::path::{Path, PathBuf};

use super::config::Config;
use super::{Workspace, audit, commit};
use crate::model::attempt::Attempt;
use crate::model::audit::{About, Entry};
use crate::model::decision::Record;
use crate::model::error::{At, Error, Flaw, Result};
use crate::model::json::Object;
use crate::model::phrase::say;
use crate::model::state::StateFile;

/// A decision is followed by at most this many records, and must not be made without numbers for them.
const RECORDS_OF_A_DECISION: u32 = 4;

/// The record at this number of its hold's history, with its signature checked.
pub fn read(config: &Config, number: u32, text: &str) -> Result<Record, Flaw> {
    let record = Record::read(text)?;
    let signed = config.signing.as_ref().zip(record.decision());
    Ok(Record {
        trust: signed.map(|(signing, what)| signing.trust(number, &record, what)).unwrap_or_default(),
        ..record
    })
}

/// Adds the record after those that `attempt` has seen. It returns `false` if another writer got
/// there first, in which case the caller must look again.
pub fn append(workspace: &Workspace, config: &Config, attempt: &Attempt, record: &Record) -> Result<bool> {
    let history = attempt.history(&record.hold);
    let following = if record.decision().is_some() { RECORDS_OF_A_DECISION } else { 0 };
    if history.last_number.checked_add(1 + following).is_none() {
        let last = workspace.record(&record.hold, history.last_number);
        return Err(Error::invalid(say!("error.no_record_left", id = &record.hold, path = last.display())));
    }
    let (path, text) = (workspace.record(&record.hold, history.next_number()), Object::default().with(record));
    let trail = audit::Trail::open(workspace)?;
    if workspace.abs(&path).symlink_metadata().is_ok() {
        // A link that leads nowhere is no record, so looking again would find the same number free for ever.
        return workspace.abs(&path).metadata().map(|_| false).at(&path);
    }
    let won = trail.record(Entry::of_record(attempt, record), &path, &text, |path| commit::create(path, &text))?;
    let voided = history.unapplied().filter(|made| won && record.event.voids() == Some(made.number));
    config.signing.as_ref().zip(voided).map_or(Ok(()), |(signing, made)| signing.void(&made.what))?;
    Ok(won)
}

/// Whether an [`append`] that has failed got as far as to put the record in place.
pub fn is_placed(workspace: &Workspace, attempt: &Attempt, record: &Record) -> bool {
    let path = workspace.record(&record.hold, attempt.history(&record.hold).next_number());
    super::read::holds(&workspace.abs(path), Object::default().with(record).as_bytes())
}

/// The caller holds the attempt's lock.
pub fn write_state(workspace: &Workspace, attempt: &Attempt, state: &StateFile) -> Result<()> {
    let (path, text) = state_text(workspace, attempt, state);
    commit::replace(&workspace.abs(path), text)
}

/// [`write_state`], with a line in the audit trail.
pub fn write_audited(workspace: &Workspace, attempt: &Attempt, state: &StateFile, about: About) -> Result<()> {
    let (path, text) = state_text(workspace, attempt, state);
    let write = |path: &Path| commit::replace(path, &text).map(|()| true);
    audit::Trail::open(workspace)?.record(Entry::of_run(attempt, state, about), &path, &text, write).map(drop)
}

fn state_text(workspace: &Workspace, attempt: &Attempt, state: &StateFile) -> (PathBuf, String) {
    let path = attempt.state_file.as_ref().map_or_else(|| workspace.state_file(&attempt.id), |filed| filed.path());
    let kept = workspace.read(&path, Object::read).ok().flatten().unwrap_or_default();
    (path, kept.with(state))
}
