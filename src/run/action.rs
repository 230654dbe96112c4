//! Prepares an action's command, and makes a response of its output.
//!
//! A released action runs once, on a read-only copy of the bytes that were approved. An action that
//! the settings call `unattended` may also be run by a schedule, with no approval and no files.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use crate::base::commit;
use crate::base::digest::{Digest, ManifestChange, ManifestRole};
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::say;
use crate::base::text::{to_blockquote, truncate_chars};
use crate::base::vocabulary::{Status, Vocabulary};
use crate::document::decision::Decision;
use crate::document::project_work::ObjectId;
use crate::queue::attempt::Attempt;
use crate::queue::audit::entry::AuditEvent;
use crate::queue::bundle::{Bundle, proof};
use crate::queue::project_files::{LandingRecord, finished_landing};
use crate::queue::task::Task;
use crate::queue::{Queue, audit};
use crate::workspace::config::Config;
use crate::workspace::{Workspace, workspace_command};

/// How much of an action's output is repeated in its response. The log has all of it.
const MAX_QUOTED_CHARS: usize = 4000;
const ACTION_KEY_ENV: &str = "SOPHIE_ACTION_KEY";

/// Returns the action's command and its timeout, or refuses to run it.
///
/// The request only names the action. The command comes from the settings, and must still be the
/// one that was approved.
pub fn prepare_action_command(
    workspace: &Workspace,
    config: &Arc<Config>,
    attempt: &Attempt,
) -> Result<(Command, Duration)> {
    let Some(action) = attempt.action() else {
        return Err(Error::refused(say!("refusal.no_agent")));
    };
    let name = &action.name;
    let settings = match config.settings.actions.get(name) {
        Some(settings) if settings.command.to_argv() == action.command => settings,
        _ => return Err(Error::refused(say!("refusal.action_changed", name = name))),
    };
    let mut command = workspace_command(workspace, &settings.command);
    let timeout = settings.timeout.unwrap_or(config.settings.dispatch.timeout);

    if settings.unattended && attempt.task().is_none() {
        // A schedule names its goal after the time that it was due, so each run has its own key.
        command.env(ACTION_KEY_ENV, idempotency_key(&attempt.goal, None, name));
    } else {
        add_released_files(workspace, config, attempt, name, &mut command)?;
    }
    Ok((command, timeout.0))
}

/// Checks that a person has released the action, and gives `command` the approved files.
fn add_released_files(
    workspace: &Workspace,
    config: &Arc<Config>,
    attempt: &Attempt,
    name: &str,
    command: &mut Command,
) -> Result<()> {
    let not_released = || Error::refused(say!("refusal.not_released", name = name));
    let task_id = attempt.task().ok_or_else(not_released)?;
    let task = Queue::new(workspace, config).task(task_id)?;
    let task = task.ok_or_else(not_released)?;
    let result = task.release_authorizing(attempt).ok_or_else(not_released)?;
    let applied = result.result_history.applied_decision();
    let approval = &applied.ok_or_else(not_released)?.decision;
    if approval.has_expired(Timestamp::now()) {
        let cause = say!("refusal.approval_expired", name = name);
        return Err(Error::refused(cause));
    }
    if has_started_before(workspace, &task, attempt)? {
        return Err(Error::refused(say!("refusal.already_ran", name = name)));
    }

    let attempt_dir = workspace.abs(workspace.attempt_dir(&attempt.id));
    let approved_dir = attempt_dir.join("approved");
    copy_approved_artifacts(workspace, result, approval, &approved_dir)?;

    let key = idempotency_key(&task.id, Some(task.submitted_at()), name);
    command.env(ACTION_KEY_ENV, key);
    command.env("SOPHIE_APPROVED", approved_dir);
    command.env("SOPHIE_DIGEST", approval.digest.to_string());
    if let Some(landing) = finished_landing(workspace, result) {
        add_landing(command, &landing);
    }
    if let Some(proof) = proof::write_proof(&attempt_dir, approval)? {
        command.env("SOPHIE_PROOF", proof);
    }
    Ok(())
}

/// Tells the command where the approved change has landed.
fn add_landing(command: &mut Command, landing: &LandingRecord) {
    command.env("SOPHIE_PROJECT", &*landing.project);
    command.env("SOPHIE_PROJECT_DIR", &landing.folder);
    for (name, value) in [
        ("SOPHIE_BRANCH", landing.branch.as_deref()),
        ("SOPHIE_BASE_BRANCH", landing.target.as_deref()),
        (
            "SOPHIE_COMMIT",
            landing.commit.as_ref().map(ObjectId::as_str),
        ),
    ] {
        command.env(name, value.unwrap_or_default());
    }
}

/// The audit trail already has the current start. A second entry is that of an earlier run whose
/// files have been deleted.
fn has_started_before(workspace: &Workspace, task: &Task, attempt: &Attempt) -> Result<bool> {
    let entries = audit::load_action_entries(workspace, &task.id, task.submitted_at())?;
    let starts = entries
        .iter()
        .filter(|entry| entry.event == AuditEvent::Started && entry.request_id == attempt.id);
    Ok(starts.count() > 1)
}

/// Makes read-only copies of the result's artifacts, unless they have changed since the approval.
fn copy_approved_artifacts(
    workspace: &Workspace,
    result: &Attempt,
    approval: &Decision,
    target_dir: &Path,
) -> Result<()> {
    let mut bundle = Bundle::load(workspace, result)?;
    if bundle.manifest.digest() != approval.digest {
        let changes = bundle.manifest.changes_since(&approval.manifest);
        let changes = ManifestChange::list_phrase(&changes);
        let cause = say!("refusal.files_changed", changes = changes);
        return Err(Error::refused(cause));
    }

    // The report is for the operator, and an action that sends the whole folder must not send it.
    bundle
        .files
        .retain(|file| file.listed.role == ManifestRole::Artifact);
    commit::ensure_dir(target_dir)?;
    for path in bundle.copy_released(workspace, target_dir, approval)? {
        let mut permissions = fs::metadata(&path).at(&path)?.permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&path, permissions).at(&path)?;
    }
    Ok(())
}

/// Returns a name for one act, such as the publishing of one task.
///
/// The key is the same in every run of that act and in every copy of the workspace. So the command
/// can refuse a repeat that Sophie cannot know of, as after a backup is restored.
fn idempotency_key(owner: &str, submitted_at: Option<Timestamp>, action: &str) -> String {
    let identity = serde_json::json!([owner, submitted_at, action]);
    Digest::from_content(identity.to_string()).to_string()
}

/// An action's exit status is its answer. Its output is quoted, so that none is read as a header.
pub fn format_action_response(output: &[u8], status: Status) -> String {
    let output = truncate_chars(&String::from_utf8_lossy(output), MAX_QUOTED_CHARS);
    let quote = to_blockquote(&output);
    format!("---\nstatus: {}\n---\n{quote}\n", status.name())
}
