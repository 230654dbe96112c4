//! Changes to an attempt's state. Each is made under the attempt's lock, and whoever holds that
//! lock can finish what an earlier holder left undone.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::{blocking_hold, conclusion, remote, workdir};
use crate::base::digest::Digest;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::filed::StoredDocument;
use crate::base::lock::FileLock;
use crate::base::phrase::Lang;
use crate::base::vocabulary::{ParsedWord, State};
use crate::base::{commit, process_tree};
use crate::checks::{gate_record, risk_findings};
use crate::queue::attempt::Attempt;
use crate::queue::audit::entry::AuditDetails;
use crate::queue::bundle::Bundle;
use crate::queue::registrar::Registrar;
use crate::queue::spending::BudgetOverrun;
use crate::queue::state::{BlockScope, FailureCause, StateFile, SupervisorInfo};
use crate::queue::{Queue, attempt_log, questions, records};
use crate::wiki::gate;
use crate::workspace::config::Config;
use crate::workspace::layout::RequestFolder;
use crate::workspace::{Workspace, runner_choice};

pub struct LockedAttempt<'a> {
    pub workspace: &'a Workspace,
    pub config: &'a Arc<Config>,
    /// As it stands on disk.
    pub attempt: Attempt,
    /// Of what it has made, once that has been judged.
    digest: Option<Digest>,
    _lock: FileLock,
}

impl<'a> LockedAttempt<'a> {
    /// None while another process has the attempt.
    pub fn try_lock(
        workspace: &'a Workspace,
        config: &'a Arc<Config>,
        attempt: &Attempt,
    ) -> Result<Option<Self>> {
        let dir = workspace.ensure_own_dir(&workspace.attempt_dir(&attempt.id))?;
        let Some(lock) = FileLock::try_acquire(&dir)? else {
            return Ok(None);
        };
        let attempt = Queue::new(workspace, config).get(attempt)?.attempt;
        Ok(Some(Self {
            workspace,
            config,
            attempt,
            digest: None,
            _lock: lock,
        }))
    }

    fn next_state_file(&self, state: State, change: impl FnOnce(&mut StateFile)) -> StateFile {
        let fresh = StateFile::new(&self.attempt.id, state, Timestamp::now());
        let mut file = match self.attempt.parsed_state() {
            Some(old) => StateFile {
                state: ParsedWord::Known(state),
                updated_at: fresh.updated_at,
                request_id: fresh.request_id,
                ..old.clone()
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

    /// Reads the attempt again, for what others may write while its lock is held.
    pub fn reload(&mut self) -> Result<()> {
        self.attempt = Queue::new(self.workspace, self.config)
            .get(&self.attempt)?
            .attempt;
        Ok(())
    }

    pub fn mark_running(&mut self, service: Option<SupervisorInfo>) -> Result<()> {
        let agent = runner_choice::resolve_agent_name(self.config, self.attempt.agent())
            .filter(|_| self.attempt.action().is_none());
        self.write_state(State::Running, |file| {
            (file.agent, file.started_at, file.service) =
                (agent, Some(Timestamp::now()), service.map(Arc::new))
        })
    }

    /// Makes the worker's folders and its log.
    pub fn create_dirs_and_log(&self) -> Result<attempt_log::AttemptLogWriter> {
        let (workspace, id) = (self.workspace, &self.attempt.id);
        self.create_dirs()?;
        attempt_log::AttemptLogWriter::create(
            workspace,
            id,
            self.config.settings.dispatch.max_log_bytes(),
        )
        .at(&workspace.attempt_dir(id))
    }

    pub fn create_dirs(&self) -> Result<()> {
        let (workspace, id) = (self.workspace, &self.attempt.id);
        let outbox = self
            .attempt
            .lane
            .as_ref()
            .and_then(|lane| Some(workspace.outbox_file(lane, id).parent()?.to_owned()));
        outbox
            .iter()
            .try_for_each(|dir| commit::ensure_dir(&workspace.abs(dir)))?;
        for dir in [workspace.work_dir(id), workspace.artifacts_dir(id)] {
            // The state that follows the work syncs the folder that has these.
            let _ = std::fs::create_dir(workspace.abs(&dir));
            workspace
                .ensure_own_dir(&dir)
                .map_err(|error| Error::refused(error.cause))?;
        }
        Ok(())
    }

    /// Its inputs, and what the last revision that answered has made, relative to the workspace.
    pub fn input_paths(&self) -> Vec<PathBuf> {
        let Self {
            workspace,
            config,
            attempt,
            ..
        } = self;
        let inputs = attempt
            .parsed_request()
            .into_iter()
            .flat_map(|request| request.inputs.clone());
        let answered = Queue::new(workspace, config)
            .history(attempt)
            .find_map(|earlier| {
                Some([
                    earlier.response_file?.path(),
                    workspace.artifacts_dir(&earlier.id),
                ])
            });
        let names = inputs.chain(
            answered
                .into_iter()
                .flatten()
                .map(|path| path.to_string_lossy().into_owned()),
        );
        names
            .filter_map(|name| workspace.resolve(&name).into_inside_path())
            .collect()
    }

    /// Notes how the run has ended. Unless it is to be `durable`, that is written only with the judgement.
    pub fn mark_verifying(
        &mut self,
        durable: bool,
        change: impl FnOnce(&mut StateFile),
    ) -> Result<()> {
        if durable {
            return self.write_state(State::Verifying, change);
        }
        let doc = self.next_state_file(State::Verifying, change);
        self.reload()?;
        self.attempt.state_file = Some(StoredDocument::new(
            &self.workspace.state_file(&self.attempt.id),
            Timestamp::now(),
            doc,
        ));
        Ok(())
    }

    pub fn write_state(&mut self, state: State, change: impl FnOnce(&mut StateFile)) -> Result<()> {
        let file = self.next_state_file(state, change);
        // The questions come first: after a crash in between, the attempt is settled again.
        if questions::should_expire_questions(&self.attempt, &file) {
            questions::expire_open_questions(self.workspace, self.config, &self.attempt.id)?;
        }
        match state {
            State::Verifying => records::write_state(self.workspace, &self.attempt, &file)?,
            // That an action has begun is on record before it can do anything.
            State::Running if self.attempt.action().is_none() => {
                records::write_state(self.workspace, &self.attempt, &file)?
            }
            _ => records::write_state_audited(
                self.workspace,
                &self.attempt,
                &file,
                self.audit_details(&file),
            )?,
        }
        self.reload()
    }

    fn audit_details(&self, file: &StateFile) -> AuditDetails {
        let Self {
            workspace,
            config,
            attempt,
            ..
        } = self;
        let Some(action) = attempt.action() else {
            let runner = file
                .service
                .as_ref()
                .and_then(|service| config.settings.runners.get(service.runner.as_ref()?));
            let command = runner.and_then(|runner| {
                Some([runner.command.as_ref()?.to_argv(), runner.args.clone()].concat())
            });
            return AuditDetails {
                command,
                digest: self.digest.clone(),
                ..AuditDetails::default()
            };
        };
        let task = attempt
            .task()
            .and_then(|id| Queue::new(workspace, config).task(id).ok()?);
        let digest = task.and_then(|task| {
            Some(
                task.released_result()?
                    .result_history
                    .applied_decision()?
                    .decision
                    .digest
                    .clone(),
            )
        });
        AuditDetails {
            command: Some(action.command.clone()),
            digest,
            ..AuditDetails::default()
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.workspace
            .abs(self.workspace.cancel_flag_file(&self.attempt.id))
            .exists()
    }

    pub fn reason_not_to_start(&self) -> Option<FailureCause> {
        self.is_cancelled()
            .then_some(FailureCause::Cancelled)
            .or(self
                .attempt
                .superseded_by
                .as_ref()
                .map(|_| FailureCause::Superseded))
    }

    pub fn fail(self, cause: FailureCause, error: Option<String>) -> Result<()> {
        self.finish_without_answer(State::Failed, cause, error)
    }

    /// Settles an attempt that has no answer.
    pub fn finish_without_answer(
        mut self,
        state: State,
        cause: FailureCause,
        error: Option<String>,
    ) -> Result<()> {
        let may_have_run = cause == FailureCause::Lost
            || (cause == FailureCause::Cancelled && self.attempt.is_in_progress());
        self.write_state(state, |file| {
            (file.cause, file.error) = (Some(cause), error.map(Into::into));
            file.service
                .iter_mut()
                .for_each(|service| Arc::make_mut(service).metered &= may_have_run);
        })?;
        self.move_request_to_done()
    }

    /// Adds the diff of the project that it has worked in, if it has worked in one.
    pub fn write_project_diff(&self) -> Result<()> {
        let folder = self
            .attempt
            .supervisor_info()
            .and_then(|service| service.folder.as_ref());
        folder.map_or(Ok(()), |folder| {
            workdir::write_diff(self.workspace, self.config, &self.attempt.id, folder)
        })
    }

    /// Judges an attempt whose answer and exit are both on disk.
    pub fn verify_and_finish(mut self) -> Result<()> {
        let bundle = Bundle::load(self.workspace, &self.attempt)?;
        if let Some(excess) = bundle.over_limit_message() {
            let error = Some(excess.text(Lang::detect(self.attempt.title())).into());
            self.write_state(State::Failed, |file| {
                (file.cause, file.error) = (Some(FailureCause::TooLarge), error)
            })?;
            return self.move_request_to_done();
        }
        let checked =
            gate_record::run_gate_and_save(self.workspace, self.config, &self.attempt, &bundle)?;
        let findings = risk_findings::compute_findings(
            &self.config.policy,
            &self.attempt,
            &bundle,
            checked.as_ref(),
        )
        .map(Box::new);
        let gate = checked.map(|checked| checked.report.result);
        let (state, cause) = conclusion::final_state(
            &self.attempt,
            gate.filter(|_| self.attempt.is_gate_strict()),
        );
        let unfiled = (state == State::Succeeded)
            .then(|| gate::check_archive_step(self.workspace, self.config, &self.attempt));
        let unfiled = unfiled.transpose()?.flatten();
        let (state, cause) = if unfiled.is_some() {
            (State::Failed, Some(FailureCause::Mismatch))
        } else {
            (state, cause)
        };
        let session = self.attempt.session_id().map(Into::into);
        self.digest = Some(bundle.manifest.digest());
        self.write_state(state, |file| {
            (file.gate, file.cause, file.session_id, file.findings) =
                (gate, cause, session, findings);
            file.error = unfiled.map(Into::into).or(file.error.take());
        })?;
        self.move_request_to_done()
    }

    /// Its retry is registered first. A request that is still in the inbox is what makes someone come back to it.
    fn move_request_to_done(self) -> Result<()> {
        let Attempt {
            request_file: Some(request),
            lane: Some(lane),
            request_folder: Some(RequestFolder::Inbox),
            ..
        } = &self.attempt
        else {
            return Ok(());
        };
        if self.attempt.retry_at().is_some() {
            let desk = Registrar::open(self.workspace, lane, &self.attempt.goal)?;
            let attempt = Queue::new(self.workspace, self.config)
                .get(&self.attempt)?
                .attempt;
            if attempt.superseded_by.is_none() {
                desk.register_next_revision(&attempt, &self.workspace.read_text(&request.path())?)?;
            }
        }
        let done = self
            .workspace
            .done_dir(lane)
            .join(request.path().file_name().unwrap_or_default());
        commit::rename_no_clobber(
            &self.workspace.abs(request.path()),
            &self.workspace.abs(done),
        )
        .map(drop)
    }
}

/// Settles an attempt that needs no worker: one that was cancelled or superseded before it started,
/// or whose supervisor is gone. It returns `false` if a living process has the attempt.
pub fn finish_without_worker(
    workspace: &Workspace,
    config: &Arc<Config>,
    attempt: &Attempt,
) -> Result<bool> {
    let Some(claim) = LockedAttempt::try_lock(workspace, config, attempt)? else {
        return Ok(false);
    };
    let attempt = &claim.attempt;
    if attempt.has_state(State::Verifying) && attempt.was_run_by_sophie() {
        claim.verify_and_finish()?;
    } else if attempt.is_running_remotely() {
        // It may well be running still, so only a cancellation ends it here.
        let lang = Lang::detect(attempt.title());
        claim
            .is_cancelled()
            .then(|| remote::resume_attempt(claim, lang))
            .transpose()?;
    } else if attempt.is_in_progress() {
        process_tree::kill_orphaned_workers(&workspace.abs(workspace.artifacts_dir(&attempt.id)));
        let cause = if claim.is_cancelled() {
            FailureCause::Cancelled
        } else {
            FailureCause::Lost
        };
        // That it was cut off must be recorded even if its project can no longer be read.
        let undiffed = claim
            .write_project_diff()
            .err()
            .map(|error| error.cause.text(Lang::detect(attempt.title())));
        claim.fail(cause, undiffed)?;
    } else if !attempt.has_state(State::Queued) {
        claim.move_request_to_done()?;
    } else if let Some(cause) = claim.reason_not_to_start() {
        claim.fail(cause, None)?;
    }
    Ok(true)
}

/// Fails a request for a budget that has run out, unless another has that hold or a person has just said to go on.
pub fn hold_for_budget(
    workspace: &Workspace,
    config: &Arc<Config>,
    attempt: &Attempt,
    over: &BudgetOverrun,
    lang: Lang,
) -> Result<()> {
    let Some(mut claim) = LockedAttempt::try_lock(workspace, config, attempt)? else {
        return Ok(());
    };
    // The dispatcher may not have heard of the yes yet.
    let latest = blocking_hold::latest_blocking_attempt(workspace, config, &over.scope);
    let is_granted = latest.is_some_and(|latest| {
        latest.is_budget_override_approved() && Some(latest.updated_at()) > over.last_granted_at
    });
    if !claim.attempt.is_runnable() || is_granted {
        return Ok(());
    }
    let election = blocking_hold::elect_blocker(&claim, &over.scope)?;
    if election.won {
        claim.write_state(State::Failed, |file| {
            (file.cause, file.error) = (
                Some(FailureCause::Budget),
                Some(over.description.text(lang).into()),
            );
            file.supervisor_info_mut().blocks = Some(BlockScope::clone(&over.scope));
        })?;
        claim.move_request_to_done()?;
    }
    Ok(())
}
