//! The small records of the queue: decisions and states.

use std::path::{Path, PathBuf};

use super::attempt::Attempt;
use super::audit;
use super::audit::entry::{AuditDetails, AuditEntry};
use super::context::Context;
use super::state::StateFile;
use crate::base::commit;
use crate::base::error::{Error, IoResultExt, ParseError, Result};
use crate::base::json::JsonObject;
use crate::base::phrase::say;
use crate::document::decision::HoldRecord;
use crate::workspace::Workspace;
use crate::workspace::config::Config;

/// A decision is followed by at most this many records, and must not be made without numbers for them.
const RECORDS_OF_A_DECISION: u32 = 4;

/// The record at this number of its hold's history, with its signature checked.
pub fn parse_decision_record(
    config: &Config,
    number: u32,
    text: &str,
) -> Result<HoldRecord, ParseError> {
    let record = HoldRecord::parse(text)?;
    let signed = config.signing.as_ref().zip(record.decision());
    Ok(HoldRecord {
        trust: signed
            .map(|(signing, what)| signing.check_trust(number, &record, what))
            .unwrap_or_default(),
        ..record
    })
}

/// Adds the record after those that `attempt` has seen. It returns `false` if another writer got
/// there first, in which case the caller must look again.
pub fn append_decision_record(
    workspace: &Workspace,
    config: &Config,
    attempt: &Attempt,
    record: &HoldRecord,
) -> Result<bool> {
    let history = attempt.hold_history(&record.hold);
    let following = if record.decision().is_some() {
        RECORDS_OF_A_DECISION
    } else {
        0
    };
    if history.last_number.checked_add(1 + following).is_none() {
        let last = workspace.decision_record_file(&record.hold, history.last_number);
        return Err(Error::invalid(say!(
            "error.no_record_left",
            id = &record.hold,
            path = last.display()
        )));
    }
    let (path, text) = (
        workspace.decision_record_file(&record.hold, history.next_number()),
        JsonObject::default().render_with_fields(record),
    );
    let trail = audit::AuditWriter::open(workspace)?;
    if workspace.abs(&path).symlink_metadata().is_ok() {
        // A link that leads nowhere is no record, so looking again would find the same number free for ever.
        return workspace.abs(&path).metadata().map(|_| false).at(&path);
    }
    let won = trail.append_then_write(
        AuditEntry::from_hold_record(attempt, record),
        &path,
        &text,
        |path| commit::create_if_absent(path, &text),
    )?;
    let voided = history
        .unapplied_decision()
        .filter(|made| won && record.event.voided_decision_number() == Some(made.number));
    config
        .signing
        .as_ref()
        .zip(voided)
        .map_or(Ok(()), |(signing, made)| {
            signing.revoke_signature(&made.decision)
        })?;
    Ok(won)
}

/// Whether an [`append_decision_record`] that has failed got as far as to put the record in place.
pub fn is_record_written(workspace: &Workspace, attempt: &Attempt, record: &HoldRecord) -> bool {
    let path = workspace.decision_record_file(
        &record.hold,
        attempt.hold_history(&record.hold).next_number(),
    );
    crate::base::read::has_contents(
        &workspace.abs(path),
        JsonObject::default().render_with_fields(record).as_bytes(),
    )
}

/// The caller holds the attempt's lock.
pub fn write_state(workspace: &Workspace, attempt: &Attempt, state: &StateFile) -> Result<()> {
    let (path, text) = state_text(workspace, attempt, state);
    commit::replace_file(&workspace.abs(path), text)
}

/// [`write_state`], with a line in the audit trail.
pub fn write_state_audited(
    workspace: &Workspace,
    attempt: &Attempt,
    state: &StateFile,
    about: AuditDetails,
) -> Result<()> {
    let (path, text) = state_text(workspace, attempt, state);
    let write = |path: &Path| commit::replace_file(path, &text).map(|()| true);
    audit::AuditWriter::open(workspace)?
        .append_then_write(
            AuditEntry::from_run(attempt, state, about),
            &path,
            &text,
            write,
        )
        .map(drop)
}

fn state_text(workspace: &Workspace, attempt: &Attempt, state: &StateFile) -> (PathBuf, String) {
    let path = attempt
        .state_file
        .as_ref()
        .map_or_else(|| workspace.state_file(&attempt.id), |filed| filed.path());
    let kept = workspace
        .read_parsed(&path, JsonObject::parse)
        .ok()
        .flatten()
        .unwrap_or_default();
    (path, kept.render_with_fields(state))
}

/// Another dispatcher may have taken the request away. The title is then all that is left of it.
pub fn read_request_text(ctx: &Context, attempt: &Attempt) -> Result<String> {
    attempt.request_file.as_ref().map_or_else(
        || Ok(format!("# {}\n", attempt.title())),
        |filed| ctx.workspace.read_text(&filed.path()),
    )
}
