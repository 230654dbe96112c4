//! Changes to an attempt's state. Each is made under the attempt's lock, and whoever holds that
//! lock can finish what an earlier holder left undone.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::{archive, block, project, remote, runner, tree};
use crate::hub;
use crate::hub::spending::Overrun;
use crate::model::attempt::{Attempt, Tray};
use crate::model::audit::About;
use crate::model::digest::Digest;
use crate::model::error::{At, Error, Result};
use crate::model::filed::Filed;
use crate::model::phrase::Lang;
use crate::model::state::{Cause, Scope, Service, StateFile};
use crate::model::words::{State, Word};
use crate::store::bundle::Bundle;
use crate::store::config::Config;
use crate::store::findings;
use crate::store::lock::Lock;
use crate::store::registrar::Desk;
use crate::store::snapshot::Snapshot;
use crate::store::{Workspace, commit, evidence, log, questions, records, task};

pub struct Claim<'a> {
    pub workspace: &'a Workspace,
    pub config: &'a Arc<Config>,
    /// As it stands on disk.
    pub attempt: Attempt,
    /// Of what it has made, once that has been judged.
    digest: Option<Digest>,
    _lock: Lock,
}

impl<'a> Claim<'a> {
    /// None while another process has the attempt.
    pub fn take(workspace: &'a Workspace, config: &'a Arc<Config>, attempt: &Attempt) -> Result<Option<Self>> {
        let dir = workspace.own_dir(&workspace.attempt_dir(&attempt.id))?;
        let Some(lock) = Lock::take(&dir)? else { return Ok(None) };
        let attempt = Snapshot::reread(workspace, config, attempt)?.attempt;
        Ok(Some(Self { workspace, config, attempt, digest: None, _lock: lock }))
    }

    fn changed(&self, state: State, change: impl FnOnce(&mut StateFile)) -> StateFile {
        let fresh = StateFile::new(&self.attempt.id, state, Timestamp::now());
        let mut file = match self.attempt.recorded() {
            Some(old) => StateFile {
                state: Word::Known(state),
                updated_at: fresh.updated_at,
                request_id: fresh.request_id,
                ..old.clone()
            },
            None => StateFile { agent: self.attempt.agent().cloned(), task_id: self.attempt.task().cloned(), ..fresh },
        };
        change(&mut file);
        file
    }

    /// Reads the attempt again, for what others may write while its lock is held.
    pub fn refresh(&mut self) -> Result<()> {
        self.attempt = Snapshot::reread(self.workspace, self.config, &self.attempt)?.attempt;
        Ok(())
    }

    pub fn begin(&mut self, service: Option<Service>) -> Result<()> {
        let agent = runner::agent(self.config, self.attempt.agent()).filter(|_| self.attempt.action().is_none());
        self.record(State::Running, |file| {
            (file.agent, file.started_at, file.service) = (agent, Some(Timestamp::now()), service.map(Arc::new))
        })
    }

    /// Makes the worker's folders and its log.
    pub fn open(&self) -> Result<log::Writer> {
        let (workspace, id) = (self.workspace, &self.attempt.id);
        self.make_folders()?;
        log::Writer::create(workspace, id, self.config.settings.dispatch.max_log_bytes()).at(&workspace.attempt_dir(id))
    }

    pub fn make_folders(&self) -> Result<()> {
        let (workspace, id) = (self.workspace, &self.attempt.id);
        let outbox = self.attempt.lane.as_ref().and_then(|lane| Some(workspace.outbox(lane, id).parent()?.to_owned()));
        outbox.iter().try_for_each(|dir| commit::make_dir(&workspace.abs(dir)))?;
        for dir in [workspace.work_dir(id), workspace.artifacts(id)] {
            // The state that follows the work syncs the folder that has these.
            let _ = std::fs::create_dir(workspace.abs(&dir));
            workspace.own_dir(&dir).map_err(|error| Error::refused(error.cause))?;
        }
        Ok(())
    }

    /// Its inputs, and what the last revision that answered has made, relative to the workspace.
    pub fn given(&self) -> Vec<PathBuf> {
        let Self { workspace, config, attempt, .. } = self;
        let inputs = attempt.asked().into_iter().flat_map(|request| request.inputs.clone());
        let answered = Snapshot::predecessors(workspace, config, attempt)
            .find_map(|earlier| Some([earlier.response?.path(), workspace.artifacts(&earlier.id)]));
        let names = inputs.chain(answered.into_iter().flatten().map(|path| path.to_string_lossy().into_owned()));
        names.filter_map(|name| workspace.find(&name).inside()).collect()
    }

    /// Notes how the run has ended. Unless it is to be `durable`, that is written only with the judgement.
    pub fn verifying(&mut self, durable: bool, change: impl FnOnce(&mut StateFile)) -> Result<()> {
        if durable {
            return self.record(State::Verifying, change);
        }
        let doc = self.changed(State::Verifying, change);
        self.refresh()?;
        self.attempt.state_file = Some(Filed::new(&self.workspace.state_file(&self.attempt.id), Timestamp::now(), doc));
        Ok(())
    }

    pub fn record(&mut self, state: State, change: impl FnOnce(&mut StateFile)) -> Result<()> {
        let file = self.changed(state, change);
        // The questions come first: after a crash in between, the attempt is settled again.
        if questions::end_with(&self.attempt, &file) {
            questions::expire_all(self.workspace, self.config, &self.attempt.id)?;
        }
        match state {
            State::Verifying => records::write_state(self.workspace, &self.attempt, &file)?,
            // That an action has begun is on record before it can do anything.
            State::Running if self.attempt.action().is_none() => {
                records::write_state(self.workspace, &self.attempt, &file)?
            }
            _ => records::write_audited(self.workspace, &self.attempt, &file, self.what_ran(&file))?,
        }
        self.refresh()
    }

    fn what_ran(&self, file: &StateFile) -> About {
        let Self { workspace, config, attempt, .. } = self;
        let Some(action) = attempt.action() else {
            let runner =
                file.service.as_ref().and_then(|service| config.settings.runners.get(service.runner.as_ref()?));
            let command =
                runner.and_then(|runner| Some([runner.command.as_ref()?.words(), runner.args.clone()].concat()));
            return About { command, digest: self.digest.clone(), ..About::default() };
        };
        let task = attempt.task().and_then(|id| task::load(workspace, config, id).ok()?);
        let digest = task.and_then(|task| Some(task.released()?.on_result.applied()?.what.digest.clone()));
        About { command: Some(action.command.clone()), digest, ..About::default() }
    }

    pub fn is_cancelled(&self) -> bool {
        self.workspace.abs(self.workspace.cancel_flag(&self.attempt.id)).exists()
    }

    pub fn reason_not_to_start(&self) -> Option<Cause> {
        self.is_cancelled().then_some(Cause::Cancelled).or(self
            .attempt
            .superseded_by
            .as_ref()
            .map(|_| Cause::Superseded))
    }

    pub fn fail(self, cause: Cause, error: Option<String>) -> Result<()> {
        self.stop(State::Failed, cause, error)
    }

    /// Settles an attempt that has no answer.
    pub fn stop(mut self, state: State, cause: Cause, error: Option<String>) -> Result<()> {
        let may_have_run = cause == Cause::Lost || (cause == Cause::Cancelled && self.attempt.is_live());
        self.record(state, |file| {
            (file.cause, file.error) = (Some(cause), error.map(Into::into));
            file.service.iter_mut().for_each(|service| Arc::make_mut(service).metered &= may_have_run);
        })?;
        self.file_away()
    }

    /// Adds the diff of the project that it has worked in, if it has worked in one.
    pub fn note_changes(&self) -> Result<()> {
        let folder = self.attempt.service().and_then(|service| service.folder.as_ref());
        folder.map_or(Ok(()), |folder| project::end(self.workspace, self.config, &self.attempt.id, folder))
    }

    /// Judges an attempt whose answer and exit are both on disk.
    pub fn conclude(mut self) -> Result<()> {
        let bundle = Bundle::gather(self.workspace, &self.attempt)?;
        if let Some(excess) = bundle.excess() {
            let error = Some(excess.text(Lang::of(self.attempt.title())).into());
            self.record(State::Failed, |file| (file.cause, file.error) = (Some(Cause::TooLarge), error))?;
            return self.file_away();
        }
        let checked = evidence::record(self.workspace, self.config, &self.attempt, &bundle)?;
        let findings = findings::of(&self.config.policy, &self.attempt, &bundle, checked.as_ref()).map(Box::new);
        let gate = checked.map(|checked| checked.report.result);
        let (state, cause) = hub::conclusion(&self.attempt, gate.filter(|_| self.attempt.gate_binds()));
        let unfiled = (state == State::Succeeded).then(|| archive::of_step(self.workspace, self.config, &self.attempt));
        let unfiled = unfiled.transpose()?.flatten();
        let (state, cause) = if unfiled.is_some() { (State::Failed, Some(Cause::Mismatch)) } else { (state, cause) };
        let session = self.attempt.session().map(Into::into);
        self.digest = Some(bundle.manifest.digest());
        self.record(state, |file| {
            (file.gate, file.cause, file.session_id, file.findings) = (gate, cause, session, findings);
            file.error = unfiled.map(Into::into).or(file.error.take());
        })?;
        self.file_away()
    }

    /// Its retry is registered first. A request that is still in the inbox is what makes someone come back to it.
    fn file_away(self) -> Result<()> {
        let Attempt { request: Some(request), lane: Some(lane), tray: Some(Tray::Inbox), .. } = &self.attempt else {
            return Ok(());
        };
        if self.attempt.retry_at().is_some() {
            let desk = Desk::open(self.workspace, lane, &self.attempt.goal)?;
            let attempt = Snapshot::reread(self.workspace, self.config, &self.attempt)?.attempt;
            if attempt.superseded_by.is_none() {
                desk.revise(&attempt, &self.workspace.text(&request.path())?)?;
            }
        }
        let done = self.workspace.done_dir(lane).join(request.path().file_name().unwrap_or_default());
        commit::shift(&self.workspace.abs(request.path()), &self.workspace.abs(done)).map(drop)
    }
}

/// Settles an attempt that needs no worker: one that was cancelled or superseded before it started,
/// or whose supervisor is gone. It returns `false` if a living process has the attempt.
pub fn tidy(workspace: &Workspace, config: &Arc<Config>, attempt: &Attempt) -> Result<bool> {
    let Some(claim) = Claim::take(workspace, config, attempt)? else { return Ok(false) };
    let attempt = &claim.attempt;
    if attempt.is(State::Verifying) && attempt.ran_here() {
        claim.conclude()?;
    } else if attempt.is_away() {
        // It may well be running still, so only a cancellation ends it here.
        let lang = Lang::of(attempt.title());
        claim.is_cancelled().then(|| remote::resume(claim, lang)).transpose()?;
    } else if attempt.is_live() {
        tree::sweep(&workspace.abs(workspace.artifacts(&attempt.id)));
        let cause = if claim.is_cancelled() { Cause::Cancelled } else { Cause::Lost };
        // That it was cut off must be recorded even if its project can no longer be read.
        let undiffed = claim.note_changes().err().map(|error| error.cause.text(Lang::of(attempt.title())));
        claim.fail(cause, undiffed)?;
    } else if !attempt.is(State::Queued) {
        claim.file_away()?;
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
    over: &Overrun,
    lang: Lang,
) -> Result<()> {
    let Some(mut claim) = Claim::take(workspace, config, attempt)? else { return Ok(()) };
    // The dispatcher may not have heard of the yes yet.
    let latest = block::latest(workspace, config, &over.scope);
    let is_granted = latest.is_some_and(|latest| latest.is_granted() && Some(latest.updated()) > over.since);
    if !claim.attempt.is_runnable() || is_granted {
        return Ok(());
    }
    let election = block::elect(&claim, &over.scope)?;
    if election.won {
        claim.record(State::Failed, |file| {
            (file.cause, file.error) = (Some(Cause::Budget), Some(over.what.text(lang).into()));
            file.service().blocks = Some(Scope::clone(&over.scope));
        })?;
        claim.file_away()?;
    }
    Ok(())
}
