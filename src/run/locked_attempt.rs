//! Changes to an attempt's state. Each is made under the attempt's lock, and whoever holds that
//! lock can finish what an earlier holder left undone.

use std::fs;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::judging::{Finisher, judge_for_attempt};
use super::project::record_abandoned_work;
use super::project::worktree::remove_finished_bare_worktree;
use super::{blocking_hold, conclusion, remote};
use crate::base::digest::Digest;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::lock::FileLock;
use crate::base::phrase::Lang;
use crate::base::stored_document::StoredDocument;
use crate::base::vocabulary::{ParsedWord, State};
use crate::base::{commit, process_tree};
use crate::checks::{gate_record, risk_findings};
use crate::document::plan::StepKind;
use crate::evidence::Judge;
use crate::memory::page_authors::record_page_authors;
use crate::queue::attempt::Attempt;
use crate::queue::attempt_log::AttemptLogWriter;
use crate::queue::audit::entry::AuditDetails;
use crate::queue::bundle::Bundle;
use crate::queue::messages::request_with_own_messages;
use crate::queue::registrar::Registrar;
use crate::queue::spending::BudgetOverrun;
use crate::queue::state::{FailureCause, StateFile, SupervisorInfo};
use crate::queue::{Queue, questions, records};
use crate::wiki::gate::check_archive_step;
use crate::workspace::config::Config;
use crate::workspace::layout::RequestFolder;
use crate::workspace::{Workspace, runner_choice};

/// An attempt whose lock this process holds, until the value is dropped.
pub struct LockedAttempt<'a> {
    pub workspace: &'a Workspace,
    pub config: &'a Arc<Config>,
    /// The attempt as it was last read from disk.
    pub attempt: Attempt,
    /// The locks of the slots that the attempt's supervisor was given.
    pub slots: &'a [OwnedFd],
    /// The digest of the attempt's files, once they have been judged.
    digest: Option<Digest>,
    _lock: FileLock,
}

// Locking, and reading what the attempt needs.
impl<'a> LockedAttempt<'a> {
    /// Returns `None` while another process has the attempt.
    pub fn try_lock(
        workspace: &'a Workspace,
        config: &'a Arc<Config>,
        attempt: &Attempt,
    ) -> Result<Option<Self>> {
        let dir = workspace.attempt_dir(&attempt.id);
        // The new folder is synced with the first state that is written into it.
        let _ = fs::create_dir(workspace.abs(&dir));
        let dir = workspace.ensure_own_dir(&dir)?;
        let Some(lock) = FileLock::try_acquire(&dir)? else {
            return Ok(None);
        };
        let attempt = Queue::new(workspace, config).get(attempt)?.attempt;
        Ok(Some(Self {
            workspace,
            config,
            attempt,
            slots: &[],
            digest: None,
            _lock: lock,
        }))
    }

    pub fn queue(&self) -> Queue<'a> {
        Queue::new(self.workspace, self.config)
    }

    /// Reads the attempt again. Others may add a newer revision or a decision despite the lock.
    pub fn reload(&mut self) -> Result<()> {
        self.attempt = self.queue().get(&self.attempt)?.attempt;
        Ok(())
    }

    pub fn is_cancelled(&self) -> bool {
        let cancel_flag = self.workspace.cancel_flag_file(&self.attempt.id);
        self.workspace.abs(cancel_flag).exists()
    }

    pub fn is_archive_step(&self) -> bool {
        let assignment = self.attempt.assignment();
        assignment.is_some_and(|assignment| assignment.kind == StepKind::Archive)
    }

    pub fn reason_not_to_start(&self) -> Option<FailureCause> {
        if self.is_cancelled() {
            Some(FailureCause::Cancelled)
        } else if self.attempt.superseded_by.is_some() {
            Some(FailureCause::Superseded)
        } else {
            None
        }
    }

    /// Returns the absolute path of the folder for the worker's artifacts.
    pub fn artifacts_dir(&self) -> PathBuf {
        let workspace = self.workspace;
        workspace.abs(workspace.artifacts_dir(&self.attempt.id))
    }

    /// Returns the request's path, relative to the workspace.
    pub fn request_path(&self) -> PathBuf {
        let request_file = self.attempt.request_file.as_ref();
        request_file.map(|file| file.path()).unwrap_or_default()
    }

    /// Returns where the response belongs, relative to the workspace.
    pub fn outbox_file(&self) -> Option<PathBuf> {
        let lane = self.attempt.lane.as_ref()?;
        Some(self.workspace.outbox_file(lane, &self.attempt.id))
    }

    /// Returns the request's inputs, then the response and the artifacts of the latest revision
    /// that has an answer. The paths are relative to the workspace.
    pub fn input_paths(&self) -> Vec<PathBuf> {
        let mut names = match self.attempt.parsed_request() {
            Some(request) => request.inputs.to_vec(),
            None => Vec::new(),
        };
        for earlier in self.queue().history(&self.attempt) {
            if let Some(response_file) = &earlier.response_file {
                let artifacts_dir = self.workspace.artifacts_dir(&earlier.id);
                names.push(response_file.path().to_string_lossy().into_owned());
                names.push(artifacts_dir.to_string_lossy().into_owned());
                break;
            }
        }
        names
            .iter()
            .filter_map(|name| self.workspace.resolve(name).into_inside_path())
            .collect()
    }
}

// The files around the work.
impl LockedAttempt<'_> {
    pub fn create_dirs_and_log(&self) -> Result<AttemptLogWriter> {
        self.create_dirs()?;
        let id = &self.attempt.id;
        let max_bytes = self.config.settings.dispatch.max_log_bytes();
        AttemptLogWriter::create(self.workspace, id, max_bytes).at(&self.workspace.attempt_dir(id))
    }

    /// Creates the outbox and the worker's folders.
    pub fn create_dirs(&self) -> Result<()> {
        let workspace = self.workspace;
        if let Some(outbox_file) = self.outbox_file()
            && let Some(outbox) = outbox_file.parent()
        {
            commit::ensure_dir(&workspace.abs(outbox))?;
        }

        let id = &self.attempt.id;
        for dir in [workspace.work_dir(id), workspace.artifacts_dir(id)] {
            // No sync is needed here, since writing the next state syncs the parent folder.
            let _ = fs::create_dir(workspace.abs(&dir));
            workspace
                .ensure_own_dir(&dir)
                .map_err(|error| Error::refused(error.cause.clone()).with_source(error))?;
        }
        Ok(())
    }
}

// Changes of state.
impl LockedAttempt<'_> {
    /// `info` is `None` for an attempt that has no runner, such as an action.
    pub fn mark_running(&mut self, info: Option<SupervisorInfo>) -> Result<()> {
        let agent = match self.attempt.action() {
            Some(_) => None,
            None => runner_choice::resolve_agent_name(self.config, self.attempt.agent()),
        };
        self.write_state(State::Running, |file| {
            file.agent = agent;
            file.started_at = Some(Timestamp::now());
            file.service = info.map(Arc::new);
        })
    }

    /// Notes how the run ended, but leaves it to the final state to write that to disk.
    pub fn mark_verifying_in_memory(&mut self, change: impl FnOnce(&mut StateFile)) -> Result<()> {
        let file = self.next_state_file(State::Verifying, change);
        self.reload()?;
        let path = self.workspace.state_file(&self.attempt.id);
        self.attempt.state_file = Some(StoredDocument::new(&path, Timestamp::now(), file));
        Ok(())
    }

    /// Judges an attempt whose answer and exit are both recorded, and writes its final state.
    pub fn verify_and_finish(mut self, finisher: Finisher) -> Result<()> {
        let bundle = Bundle::load(self.workspace, &self.attempt)?.read_documents(self.workspace);
        if let Some(excess) = bundle.over_limit_message() {
            let error = excess.text(Lang::detect(self.attempt.title()));
            self.write_state(State::Failed, |file| {
                file.cause = Some(FailureCause::TooLarge);
                file.error = Some(error.into());
            })?;
            return self.move_request_to_done();
        }

        let attempt = &self.attempt;
        record_page_authors(self.workspace, attempt, &bundle)?;
        let mut judge =
            judge_for_attempt(self.workspace, self.config, attempt, self.slots, finisher);
        let gate = gate_record::run_gate_and_save(
            self.workspace,
            self.config,
            attempt,
            &bundle,
            judge.as_mut().map(|judge| judge as &mut dyn Judge),
        )?;
        let judge_usage = judge.map(|judge| judge.usage());
        let findings =
            risk_findings::compute_findings(&self.config.policy, attempt, &bundle, gate.as_ref());
        let gate_result = gate.map(|gate| gate.report.result);
        let (mut state, mut cause) = conclusion::final_state(attempt, gate_result);
        // A judge takes long enough for a person to cancel the attempt meanwhile.
        if judge_usage.is_some() && self.is_cancelled() {
            state = State::Failed;
            cause = Some(FailureCause::Cancelled);
        }

        let mut archive_error = None;
        if state == State::Succeeded {
            archive_error = check_archive_step(self.workspace, self.config, attempt)?;
        }
        if archive_error.is_some() {
            state = State::Failed;
            cause = Some(FailureCause::Mismatch);
        }

        let session_id = attempt.session_id().map(Into::into);
        self.digest = Some(bundle.manifest.digest());
        self.write_state(state, |file| {
            file.gate = gate_result;
            file.usage = file.usage.plus(judge_usage.unwrap_or_default());
            file.cause = cause;
            file.session_id = session_id;
            file.findings = findings.map(Box::new);
            if let Some(error) = archive_error {
                file.error = Some(error.into());
            }
        })?;
        self.move_request_to_done()
    }

    pub fn fail(self, cause: FailureCause, error: Option<String>) -> Result<()> {
        self.finish_without_answer(State::Failed, cause, error)
    }

    pub fn finish_without_answer(
        mut self,
        state: State,
        cause: FailureCause,
        error: Option<String>,
    ) -> Result<()> {
        let may_have_run = cause == FailureCause::Lost
            || (cause == FailureCause::Cancelled && self.attempt.is_in_progress());
        self.write_state(state, |file| {
            file.cause = Some(cause);
            file.error = error.map(Into::into);
            if !may_have_run && let Some(info) = &mut file.service {
                Arc::make_mut(info).metered = false;
            }
        })?;
        self.move_request_to_done()
    }

    /// Writes the current state file again with a new state and the caller's changes.
    pub fn write_state(&mut self, state: State, change: impl FnOnce(&mut StateFile)) -> Result<()> {
        let file = self.next_state_file(state, change);
        // The questions come first, because a crash in between has the attempt finished again.
        if questions::should_expire_questions(&self.attempt, &file) {
            questions::expire_open_questions(self.workspace, self.config, &self.attempt.id)?;
        }

        if self.attempt.state_file.is_none() {
            let dir = self
                .workspace
                .abs(self.workspace.attempt_dir(&self.attempt.id));
            commit::sync_parent_dir(&dir).at(&dir)?;
        }

        let is_audited = match state {
            State::Verifying => false,
            // The start of an action is on record before the action can do anything.
            State::Running => self.attempt.action().is_some(),
            _ => true,
        };
        if is_audited {
            let details = self.audit_details(&file);
            records::write_state_audited(self.workspace, &self.attempt, &file, details)?;
        } else {
            records::write_state(self.workspace, &self.attempt, &file)?;
        }
        if state == State::Failed {
            let id = &self.attempt.id;
            tracing::warn!(%id, cause = ?file.cause, "the attempt failed; `sophie log {id}` shows what its worker printed");
        }
        self.reload()
    }

    fn next_state_file(&self, state: State, change: impl FnOnce(&mut StateFile)) -> StateFile {
        let fresh = StateFile::new(&self.attempt.id, state, Timestamp::now());
        let mut file = match self.attempt.parsed_state() {
            Some(current) => StateFile {
                state: ParsedWord::Known(state),
                updated_at: fresh.updated_at,
                request_id: fresh.request_id,
                ..current.clone()
            },
            None => StateFile {
                agent: self.attempt.agent().cloned(),
                task_id: self.attempt.task().cloned(),
                ..fresh
            },
        };
        change(&mut file);
        file
    }

    fn audit_details(&self, file: &StateFile) -> AuditDetails {
        match self.attempt.action() {
            Some(action) => AuditDetails {
                command: Some(action.command.clone()),
                digest: self.released_digest(),
                ..AuditDetails::default()
            },
            None => AuditDetails {
                command: self.runner_command(file),
                digest: self.digest.clone(),
                ..AuditDetails::default()
            },
        }
    }

    /// Returns the digest of the files that were released for the attempt's task.
    fn released_digest(&self) -> Option<Digest> {
        let task = self.queue().task(self.attempt.task()?).ok()??;
        let approval = task.released_result()?.result_history.applied_decision()?;
        Some(approval.decision.digest.clone())
    }

    /// Returns the command that the settings give the attempt's runner, with its arguments.
    fn runner_command(&self, file: &StateFile) -> Option<Vec<String>> {
        let name = file.service.as_ref()?.runner.as_ref()?;
        let runner = self.config.settings.runners.get(name)?;
        let mut argv = runner.command.as_ref()?.to_argv();
        argv.extend_from_slice(&runner.args);
        Some(argv)
    }

    /// Registers the attempt's retry, if it has one, and then takes the request out of the inbox.
    /// After a crash in between, the request in the inbox makes a dispatcher come back to it.
    fn move_request_to_done(self) -> Result<()> {
        let workspace = self.workspace;
        let Attempt {
            request_file: Some(request_file),
            lane: Some(lane),
            request_folder: Some(RequestFolder::Inbox),
            ..
        } = &self.attempt
        else {
            return Ok(());
        };
        let request_path = request_file.path();

        if let Some(retry_at) = self.attempt.retry_at() {
            let registrar = Registrar::open(workspace, lane, &self.attempt.goal)?;
            let attempt = self.queue().get(&self.attempt)?.attempt;
            if attempt.superseded_by.is_none() {
                let request = workspace.read_text(&request_path)?;
                let request = request_with_own_messages(workspace, &attempt, &request);
                registrar.register_next_revision(&attempt, &request)?;
                tracing::info!(id = %attempt.id, %retry_at, "registered a retry");
            }
        }

        remove_finished_bare_worktree(workspace, self.config, &self.attempt);

        let file_name = request_path.file_name().unwrap_or_default();
        let done_path = workspace.done_dir(lane).join(file_name);
        commit::rename_no_clobber(&workspace.abs(&request_path), &workspace.abs(done_path))?;
        Ok(())
    }

    /// Fails an attempt whose supervisor died while the worker ran, and ends what is left of it.
    fn fail_abandoned(mut self) -> Result<()> {
        tracing::warn!(id = %self.attempt.id, "the attempt's supervisor is gone");
        process_tree::kill_orphaned_workers(&self.artifacts_dir());
        let cause = if self.is_cancelled() {
            FailureCause::Cancelled
        } else {
            FailureCause::Lost
        };
        // The failure must be recorded even if the project can no longer be read.
        let lang = Lang::detect(self.attempt.title());
        let mut error = None;
        match record_abandoned_work(&self, lang) {
            Ok(None) => {}
            Ok(Some(work)) => self.write_state(State::Running, |file| {
                file.supervisor_info_mut().project = Some(Box::new(work));
            })?,
            Err(failure) => error = Some(failure.cause.text(lang)),
        }
        self.fail(cause, error)
    }
}

/// Finishes an attempt that needs no worker: one that was cancelled or superseded before it
/// started, or whose supervisor is gone. Returns `false` if a living process has the attempt.
pub fn finish_without_worker(
    workspace: &Workspace,
    config: &Arc<Config>,
    attempt: &Attempt,
) -> Result<bool> {
    let Some(locked) = LockedAttempt::try_lock(workspace, config, attempt)? else {
        return Ok(false);
    };
    let attempt = &locked.attempt;
    if attempt.has_state(State::Verifying) && attempt.was_run_by_sophie() {
        locked.verify_and_finish(Finisher::Recovery)?;
    } else if attempt.is_running_remotely() {
        // The remote worker may still be running, so only a cancellation ends the attempt here.
        if locked.is_cancelled() {
            let lang = Lang::detect(attempt.title());
            remote::resume_attempt(locked, lang)?;
        }
    } else if attempt.is_in_progress() {
        locked.fail_abandoned()?;
    } else if !attempt.has_state(State::Queued) {
        locked.move_request_to_done()?;
    } else if let Some(cause) = locked.reason_not_to_start() {
        locked.fail(cause, None)?;
    }
    Ok(true)
}

/// Fails a request because a budget has run out, which raises a hold. It does nothing if another
/// attempt already has that hold, or if a person has just agreed to spend more.
pub fn hold_for_budget(
    workspace: &Workspace,
    config: &Arc<Config>,
    attempt: &Attempt,
    overrun: &BudgetOverrun,
    lang: Lang,
) -> Result<()> {
    let Some(mut locked) = LockedAttempt::try_lock(workspace, config, attempt)? else {
        return Ok(());
    };
    // The dispatcher may have found the overrun before it saw the approval.
    let blocker = blocking_hold::latest_blocking_attempt(workspace, config, &overrun.scope);
    let is_newly_approved = blocker.is_some_and(|blocker| {
        blocker.is_budget_override_approved()
            && Some(blocker.updated_at()) > overrun.last_granted_at
    });
    if !locked.attempt.is_runnable() || is_newly_approved {
        return Ok(());
    }

    let election = blocking_hold::elect_blocker(&locked, &overrun.scope)?;
    if election.won {
        locked.write_state(State::Failed, |file| {
            file.cause = Some(FailureCause::Budget);
            file.error = Some(overrun.description.text(lang).into());
            file.supervisor_info_mut().blocks = Some(overrun.scope.clone());
        })?;
        locked.move_request_to_done()?;
    }
    Ok(())
}
