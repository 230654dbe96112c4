//! Running a released action: once, on a frozen copy of the bytes that were approved. An action that the
//! settings call unattended may also be run by a schedule, on nothing.

use std::fs;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use crate::base::commit;
use crate::base::digest::{Digest, ManifestChange, ManifestRole};
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::say;
use crate::base::text::to_blockquote;
use crate::base::vocabulary::{Status, Vocabulary};
use crate::queue::attempt::Attempt;
use crate::queue::audit::entry::AuditEvent;
use crate::queue::bundle::{Bundle, proof};
use crate::queue::{Queue, audit};
use crate::workspace::Workspace;
use crate::workspace::config::Config;

/// Of what an action prints, so much is repeated in its response. All of it is in its log.
const MOST_QUOTED: usize = 4000;
const ACTION_KEY_ENV: &str = "SOPHIE_ACTION_KEY";

/// The request only names the action. What runs is the settings' command, and only if it is the one approved.
pub fn prepare_action_command(
    workspace: &Workspace,
    config: &Arc<Config>,
    attempt: &Attempt,
) -> Result<(Command, Duration)> {
    let action = attempt
        .action()
        .ok_or_else(|| Error::refused(say!("refusal.no_agent")))?;
    let unreleased = || Error::refused(say!("refusal.not_released", name = &action.name));
    let configured = config
        .settings
        .actions
        .get(&action.name)
        .filter(|now| now.command.to_argv() == action.command);
    let configured = configured
        .ok_or_else(|| Error::refused(say!("refusal.action_changed", name = &action.name)))?;
    let mut command = crate::workspace::workspace_command(workspace, &configured.command);
    let limit = configured
        .timeout
        .unwrap_or(config.settings.dispatch.timeout)
        .0;
    if configured.unattended && attempt.task().is_none() {
        // A schedule names its request after the time that it was due.
        command.env(
            ACTION_KEY_ENV,
            idempotency_key(&attempt.goal, None, &action.name),
        );
        return Ok((command, limit));
    }
    let task = Queue::new(workspace, config)
        .task(attempt.task().ok_or_else(unreleased)?)?
        .ok_or_else(unreleased)?;
    let result = task.release_authorizing(attempt).ok_or_else(unreleased)?;
    let approved = &result
        .result_history
        .applied_decision()
        .ok_or_else(unreleased)?
        .decision;
    if approved.has_expired(Timestamp::now()) {
        return Err(Error::refused(say!(
            "refusal.approval_expired",
            name = &action.name
        )));
    }
    // This start is in the trail already. One more is that of a run whose files have been deleted.
    let entries = audit::load_action_entries(workspace, &task.id, task.submitted_at())?;
    if entries
        .iter()
        .filter(|entry| entry.event == AuditEvent::Started && entry.request_id == attempt.id)
        .count()
        > 1
    {
        return Err(Error::refused(say!(
            "refusal.already_ran",
            name = &action.name
        )));
    }
    command.env(
        ACTION_KEY_ENV,
        idempotency_key(&task.id, Some(task.submitted_at()), &action.name),
    );
    let mut bundle = Bundle::load(workspace, result)?;
    if bundle.manifest.digest() != approved.digest {
        let changes =
            ManifestChange::list_phrase(&bundle.manifest.changes_since(&approved.manifest));
        return Err(Error::refused(say!(
            "refusal.files_changed",
            changes = changes
        )));
    }
    // The report is for the operator, and an action that sends the whole folder must not send it too.
    bundle
        .files
        .retain(|piece| piece.listed.role == ManifestRole::Artifact);
    let frozen = workspace.abs(workspace.attempt_dir(&attempt.id).join("approved"));
    commit::ensure_dir(&frozen)?;
    for path in bundle.copy_released(workspace, &frozen, approved)? {
        let mut permissions = fs::metadata(&path).at(&path)?.permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&path, permissions).at(&path)?;
    }
    command
        .env("SOPHIE_APPROVED", frozen)
        .env("SOPHIE_DIGEST", approved.digest.to_string());
    if let Some(proof) =
        proof::write_proof(&workspace.abs(workspace.attempt_dir(&attempt.id)), approved)?
    {
        command.env("SOPHIE_PROOF", proof);
    }
    Ok((command, limit))
}

/// Names one act, such as one task's publishing. It is the same in every run of that act, and in every copy of the
/// workspace, so the command can refuse a repeat that Sophie cannot know of, as after a backup is restored.
fn idempotency_key(owner: &str, submitted_at: Option<Timestamp>, action: &str) -> String {
    Digest::from_content(serde_json::json!([owner, submitted_at, action]).to_string()).to_string()
}

/// An action's exit status is its answer. Nothing that it prints is read as a header.
pub fn format_action_response(printed: &[u8], status: Status) -> String {
    let printed = String::from_utf8_lossy(printed);
    format!(
        "---\nstatus: {}\n---\n{}\n",
        status.name(),
        to_blockquote(&crate::base::text::truncate_chars(&printed, MOST_QUOTED))
    )
}
