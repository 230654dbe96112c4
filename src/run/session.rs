//! The earlier session that a revision or a follow-up task resumes.
//!
//! The agents' programs report running totals for a session. Those are kept with the attempt that
//! began the session, so that each attempt is charged only for what it has added.

use std::fs;

use walkdir::WalkDir;

use super::locked_attempt::LockedAttempt;
use super::runners::RunOutcome;
use crate::base::commit;
use crate::base::error::{IoResultExt, Result};
use crate::base::id::RequestId;
use crate::base::json::JsonObject;
use crate::base::lock::FileLock;
use crate::config::usage::Usage;
use crate::queue::attempt::Attempt;
use crate::workspace::Workspace;
use crate::workspace::layout::CHANGES_DIFF_FILE;
use crate::workspace::runner_choice::ResolvedRunner;

/// The session's running totals, in the folder of the attempt that began it.
const TOTALS_FILE: &str = "session.json";

/// A session that no other attempt can resume until this value is dropped.
pub struct ResumedSession {
    pub id: String,
    pub started_by: RequestId,
    _lock: FileLock,
}

impl ResumedSession {
    /// Returns the session of the latest earlier revision that has one, or else of the task that
    /// this one follows up. It must be the same agent's, on the same runner, and not in use.
    pub fn find_resumable(locked: &LockedAttempt, runner: &ResolvedRunner) -> Option<Self> {
        if !runner.is_metered() {
            return None;
        }
        let mut revisions = locked.queue().history(&locked.attempt);
        let (id, started_by) = revisions
            .find_map(|earlier| session_of(&earlier, runner))
            .or_else(|| session_of_followed_task(locked, runner))?;

        // The id becomes an argument, and must not pass for a flag.
        if !id.starts_with(char::is_alphanumeric) || id.contains(char::is_whitespace) {
            return None;
        }
        let workspace = locked.workspace;
        let lock =
            FileLock::try_acquire(&workspace.abs(workspace.work_dir(&started_by))).ok()??;
        tracing::debug!(%started_by, "resuming an earlier session");
        Some(Self {
            id,
            started_by,
            _lock: lock,
        })
    }
}

/// Returns the id of an earlier attempt's session and the attempt that began that session, if the
/// same agent ran it on the same runner.
fn session_of(earlier: &Attempt, runner: &ResolvedRunner) -> Option<(String, RequestId)> {
    let info = earlier.supervisor_info()?;
    if info.runner.as_ref() != Some(&runner.name) || earlier.agent() != runner.agent.as_ref() {
        return None;
    }
    let id = earlier.parsed_state()?.session_id.as_deref()?;
    Some((id.to_owned(), info.session_of.clone()?))
}

fn session_of_followed_task(
    locked: &LockedAttempt,
    runner: &ResolvedRunner,
) -> Option<(String, RequestId)> {
    let queue = locked.queue();
    let task = queue.task_terms(locked.attempt.hub_task()?).ok()??;
    let followed = queue.task(task.contract.follows.as_ref()?).ok()??;
    let mut latest_first = followed.items.iter().rev();
    latest_first.find_map(|item| session_of(&item.attempt, runner))
}

/// Gives a continuation the files that its agent had made when it was cut short.
pub fn copy_unfinished_artifacts(locked: &LockedAttempt, earlier: Option<&Attempt>) -> Result<()> {
    let Some(earlier) = earlier else {
        return Ok(());
    };
    let from = locked
        .workspace
        .abs(locked.workspace.artifacts_dir(&earlier.id));
    for entry in WalkDir::new(&from).into_iter().flatten() {
        let is_diff = entry
            .file_name()
            .to_string_lossy()
            .ends_with(CHANGES_DIFF_FILE);
        if entry.file_type().is_file()
            && !is_diff
            && let Ok(name) = entry.path().strip_prefix(&from)
        {
            let target = locked.artifacts_dir().join(name);
            commit::ensure_dir(target.parent().unwrap_or(&target))?;
            fs::copy(entry.path(), &target).at(&target)?;
        }
    }
    Ok(())
}

/// Saves a session's new totals, and returns how much they have grown.
pub fn record_session_usage(
    workspace: &Workspace,
    started_by: &RequestId,
    outcome: &RunOutcome,
) -> Result<Usage> {
    let totals = outcome.session_usage;
    let path = workspace.attempt_dir(started_by).join(TOTALS_FILE);
    let saved = match workspace.read_parsed(&path, JsonObject::parse) {
        Ok(saved) => saved.unwrap_or_default(),
        Err(_) => {
            tracing::warn!(?path, "the session's totals cannot be read, and count as 0");
            JsonObject::default()
        }
    };
    let mut earlier_totals = Usage::from_json(|key| saved.get(&[key]));
    // Some programs count from zero in each process.
    if outcome
        .first_session_cost
        .is_some_and(|first| Some(first) < earlier_totals.cost_usd)
    {
        earlier_totals = Usage::default();
    }

    if totals != Usage::default() {
        let text = saved.render_with_fields(&totals.or(earlier_totals));
        commit::replace_file(&workspace.abs(&path), text)?;
    }
    Ok(totals.since(earlier_totals))
}
