//! Writes the queue's small records, which are decisions and states, along with their lines in the
//! audit trail.

use std::path::PathBuf;

use super::attempt::Attempt;
use super::audit::AuditWriter;
use super::audit::entry::{AuditDetails, AuditEntry};
use super::context::Context;
use super::state::StateFile;
use crate::base::error::{Error, IoResultExt, ParseError, Result};
use crate::base::json::JsonObject;
use crate::base::phrase::say;
use crate::base::vocabulary::Vocabulary;
use crate::base::{commit, read};
use crate::document::decision::{HoldHistory, HoldRecord, SignatureTrust};
use crate::workspace::Workspace;
use crate::workspace::config::Config;

/// Applying a decision adds at most this many records, so no decision is made without numbers left
/// for them.
const MAX_RECORDS_AFTER_DECISION: u32 = 4;

/// Parses the record that has this `number` in its hold's history, and checks its signature.
pub(super) fn parse_decision_record(
    config: &Config,
    number: u32,
    text: &str,
) -> Result<HoldRecord, ParseError> {
    let record = HoldRecord::parse(text)?;
    let trust = match (&config.signing, record.decision()) {
        (Some(signing), Some(decision)) => signing.check_trust(number, &record, decision),
        _ => SignatureTrust::default(),
    };
    Ok(HoldRecord { trust, ..record })
}

/// Adds the record after those that `attempt` holds. Returns `false` if another writer got there
/// first, and the caller must then read the attempt again.
pub fn append_decision_record(
    workspace: &Workspace,
    config: &Config,
    attempt: &Attempt,
    record: &HoldRecord,
) -> Result<bool> {
    let history = attempt.hold_history(&record.hold);
    require_numbers_left(workspace, history, record)?;
    let (path, text) = decision_path_and_text(workspace, attempt, record);

    let trail = AuditWriter::open(workspace)?;
    if workspace.abs(&path).symlink_metadata().is_ok() {
        // A link that leads nowhere is an error. It is no record, so a caller that read the attempt
        // again would find the same number free for ever.
        workspace.abs(&path).metadata().at(&path)?;
        return Ok(false);
    }
    let entry = AuditEntry::from_hold_record(attempt, record);
    let is_written = trail.append_then_write(entry, &path, &text, |path| {
        commit::create_if_absent(path, &text)
    })?;
    if !is_written {
        return Ok(false);
    }
    tracing::info!(hold = %record.hold, path = %path.display(), "wrote a decision record");

    if let Some(signing) = &config.signing
        && let Some(unapplied) = history.unapplied_decision()
        && record.event.voided_decision_number() == Some(unapplied.number)
    {
        signing.revoke_signature(&unapplied.decision)?;
    }
    Ok(true)
}

/// Whether an [`append_decision_record`] that has failed got as far as putting the record in place.
pub fn is_record_written(workspace: &Workspace, attempt: &Attempt, record: &HoldRecord) -> bool {
    let (path, text) = decision_path_and_text(workspace, attempt, record);
    read::has_contents(&workspace.abs(path), text.as_bytes())
}

fn require_numbers_left(
    workspace: &Workspace,
    history: &HoldHistory,
    record: &HoldRecord,
) -> Result<()> {
    let numbers_needed = match record.decision() {
        Some(_) => 1 + MAX_RECORDS_AFTER_DECISION,
        None => 1,
    };
    if history.last_number.checked_add(numbers_needed).is_some() {
        return Ok(());
    }
    let last = workspace.decision_record_file(&record.hold, history.last_number);
    Err(Error::invalid(say!(
        "error.no_record_left",
        id = &record.hold,
        path = last.display()
    )))
}

fn decision_path_and_text(
    workspace: &Workspace,
    attempt: &Attempt,
    record: &HoldRecord,
) -> (PathBuf, String) {
    let number = attempt.hold_history(&record.hold).next_number();
    let path = workspace.decision_record_file(&record.hold, number);
    (path, JsonObject::default().render_with_fields(record))
}

/// Replaces the attempt's state file. The caller holds the attempt's lock.
pub fn write_state(workspace: &Workspace, attempt: &Attempt, state: &StateFile) -> Result<()> {
    let (path, text) = state_path_and_text(workspace, attempt, state);
    commit::replace_file(&workspace.abs(path), text)?;
    log_state_write(attempt, state);
    Ok(())
}

/// Works like [`write_state`], and adds a line to the audit trail first.
pub fn write_state_audited(
    workspace: &Workspace,
    attempt: &Attempt,
    state: &StateFile,
    details: AuditDetails,
) -> Result<()> {
    let (path, text) = state_path_and_text(workspace, attempt, state);
    let entry = AuditEntry::from_run(attempt, state, details);
    AuditWriter::open(workspace)?.append_then_write(entry, &path, &text, |path| {
        commit::replace_file(path, &text)?;
        Ok(true)
    })?;
    log_state_write(attempt, state);
    Ok(())
}

/// The text keeps whatever keys another program has put in the file.
fn state_path_and_text(
    workspace: &Workspace,
    attempt: &Attempt,
    state: &StateFile,
) -> (PathBuf, String) {
    let path = match &attempt.state_file {
        Some(file) => file.path(),
        None => workspace.state_file(&attempt.id),
    };
    let existing = workspace.read_parsed_if_valid(&path, JsonObject::parse);
    (path, existing.unwrap_or_default().render_with_fields(state))
}

fn log_state_write(attempt: &Attempt, state: &StateFile) {
    tracing::info!(
        id = %attempt.id,
        state = state.state.known().map(Vocabulary::name),
        cause = state.cause.map(Vocabulary::name),
        "wrote a state"
    );
}

/// Reads the attempt's request. Another dispatcher may have taken the file away, and the title is
/// then all that is left of it.
pub fn read_request_text(ctx: &Context, attempt: &Attempt) -> Result<String> {
    match &attempt.request_file {
        Some(file) => ctx.workspace.read_text(&file.path()),
        None => Ok(format!("# {}\n", attempt.title())),
    }
}
