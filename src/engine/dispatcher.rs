//! Carries out the scheduler's decisions: it starts attempts, raises budget holds and finishes the
//! attempts that no worker will finish.
//!
//! A dispatcher owns nothing that lasts. It hands the locks of the slots to the supervisor, so any
//! number of dispatchers may share a queue, and any of them may be killed.

use std::collections::HashMap;
use std::time::Instant;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tracing::{Level, debug, info, warn};

use super::launcher::{SupervisionEnd, SupervisorLauncher, try_lock_slot};
use super::scheduler::{
    Decision, Moment, QueueView, Round, Scheduler, SlotPool, StartOutcome, WaitReason, runner_of,
};
use crate::base::error::{Error, FileProblem, ParseError};
use crate::base::id::RequestId;
use crate::base::lock;
use crate::base::phrase::{Lang, Phrase, say};
use crate::config::settings::Isolation;
use crate::queue::attempt::Attempt;
use crate::queue::snapshot::{AttemptChange, QueueSnapshot};
use crate::queue::spending::BudgetOverrun;
use crate::queue::watch::QueueFollower;
use crate::run::locked_attempt::{finish_without_worker, hold_for_budget};
use crate::run::project::{find_project, folder_key};
use crate::run::runners;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::runner_choice::ResolvedRunner;

pub struct Dispatcher {
    scheduler: Scheduler,
    launcher: SupervisorLauncher,
    wait_log: WaitLog,
    lang: Lang,
}

impl Dispatcher {
    pub fn new(lang: Lang, on_end: impl Fn(SupervisionEnd) + Send + Sync + 'static) -> Self {
        Self {
            scheduler: Scheduler::new(TimeZone::system()),
            launcher: SupervisorLauncher::new(lang, on_end),
            wait_log: WaitLog::default(),
            lang,
        }
    }

    /// Does what can be done now, and returns when to tick again. [`Round::new`] explains
    /// `oldest_starting_task`.
    pub fn tick(
        &mut self,
        follower: &mut QueueFollower,
        oldest_starting_task: Option<Timestamp>,
    ) -> Option<Instant> {
        self.scheduler
            .begin_tick(&follower.snapshot.config, Instant::now());
        self.launcher.reap_idle();
        self.clean_up_attempts(follower);
        self.resume_remote_attempts(&follower.snapshot);
        let poll_soon = self.start_queued_requests(follower, oldest_starting_task);
        let delay = self.scheduler.next_tick_delay(poll_soon)?;
        Some(Instant::now() + delay)
    }

    pub fn apply_change(&mut self, change: &AttemptChange, follower: &QueueFollower) {
        self.scheduler.apply_change(change, follower);
        let (id, _) = change;
        if !self.scheduler.is_queued(id) {
            self.wait_log.forget(id);
        }
    }

    pub fn on_supervision_end(&mut self, end: SupervisionEnd, follower: &mut QueueFollower) {
        let SupervisionEnd { id, error } = end;
        match &error {
            None => info!(%id, "the supervisor is done with the attempt"),
            Some(error) => warn!(%id, error, "supervisor failed"),
        }
        if let Some(item) = follower.snapshot.get(&id).cloned() {
            follower.schedule_reread(&item.attempt);
        }
        self.scheduler
            .on_supervision_end(&id, error, Instant::now());
    }

    /// Whether nothing runs and nothing can be started.
    pub fn is_idle(&self, follower: &QueueFollower) -> bool {
        self.scheduler.is_idle(follower, Timestamp::now())
    }

    pub fn resting_runners(&self) -> Vec<Phrase> {
        self.scheduler.resting_runners(Timestamp::now())
    }

    pub fn warnings(&self, config: &Config) -> Vec<Phrase> {
        self.scheduler.warnings(config, Timestamp::now())
    }

    /// The attempts that Sophie itself keeps failing to start or finish, as on a full disk.
    pub fn problems(&self, workspace: &Workspace) -> Vec<FileProblem> {
        let mut problems = Vec::new();
        for (id, error) in self.scheduler.stuck_attempts() {
            let cause = say!("problem.stuck", id = id, error = error);
            problems.push(ParseError::from(cause).in_file(workspace.attempt_dir(id)));
        }
        problems.sort_by(|a, b| a.path.cmp(&b.path));
        problems
    }

    /// Finishes the attempts that are lost, or that were replaced before they started.
    fn clean_up_attempts(&mut self, follower: &mut QueueFollower) {
        for id in self.scheduler.due_cleanups(Instant::now()) {
            let snapshot = &follower.snapshot;
            let Some(item) = snapshot.get(&id).cloned() else {
                continue;
            };
            let result =
                finish_without_worker(&snapshot.workspace, &snapshot.config, &item.attempt);
            if let Err(error) = &result {
                warn!(%id, %error, "could not finish an attempt that has no worker");
            }
            self.back_off(&id, result.err());
            follower.schedule_reread(&item.attempt);
        }
    }

    fn resume_remote_attempts(&mut self, snapshot: &QueueSnapshot) {
        let config = &snapshot.config;
        for id in self.scheduler.due_resumptions(config, Instant::now()) {
            let Some(item) = snapshot.get(&id) else {
                continue;
            };
            let attempt = &item.attempt;

            // The attempt is running already, so it gets a supervisor even without a free slot.
            let pool = SlotPool::for_runner(config, runner_of(config, attempt).as_ref());
            let slot = if pool.is_remote() {
                try_lock_slot(&snapshot.workspace, &pool).unwrap_or(None)
            } else {
                None
            };
            match self
                .launcher
                .launch(&snapshot.workspace, attempt, None, Vec::from_iter(slot))
            {
                Ok(()) => self.scheduler.on_attempt_resumed(attempt),
                Err(error) => {
                    warn!(%id, %error, "could not resume a remote attempt");
                    self.back_off(&id, Some(error));
                }
            }
        }
    }

    /// Runs one round of the scheduler, and returns whether the next tick should come soon.
    fn start_queued_requests(
        &mut self,
        follower: &mut QueueFollower,
        oldest_starting_task: Option<Timestamp>,
    ) -> bool {
        let now = Moment {
            monotonic: Instant::now(),
            wall: Timestamp::now(),
        };
        let mut round = Round::new(&self.scheduler, &*follower, now, oldest_starting_task);
        let mut budget_hold = None;
        while let Some((attempt, decision)) = round.next_decision() {
            match decision {
                Decision::Start(slots) => {
                    let workspace = &follower.snapshot.workspace;
                    let outcome = self.launcher.start(workspace, attempt, &slots);
                    if let StartOutcome::PoolFull(pool) = &outcome {
                        let reason = WaitReason::NoFreeSlot(pool.clone());
                        self.wait_log.request_waits(&attempt.id, &reason);
                    }
                    round.record_start(attempt, &slots, outcome);
                }
                Decision::HoldForBudget(overrun) => budget_hold = Some((attempt.clone(), overrun)),
                Decision::Wait(reason) => self.wait_log.request_waits(&attempt.id, &reason),
                Decision::RestOfQueueWaits(reason) => {
                    self.wait_log.rest_of_queue_waits(&attempt.id, &reason);
                }
            }
        }
        let result = round.finish();
        let poll_soon = result.poll_soon;

        if let Some((attempt, overrun)) = budget_hold {
            self.raise_budget_hold(follower, &attempt, &overrun);
        }
        self.scheduler.finish_round(result, Instant::now());
        poll_soon
    }

    fn raise_budget_hold(
        &mut self,
        follower: &mut QueueFollower,
        attempt: &Attempt,
        overrun: &BudgetOverrun,
    ) {
        let id = &attempt.id;
        let QueueSnapshot {
            workspace, config, ..
        } = &follower.snapshot;
        let result = hold_for_budget(workspace, config, attempt, overrun, self.lang);
        match &result {
            Ok(()) => info!(%id, scope = ?overrun.scope, "a budget has run out"),
            Err(error) => warn!(%id, %error, "could not raise the hold for a budget"),
        }
        self.back_off(id, result.err());
        follower.schedule_reread(attempt);
    }

    fn back_off(&mut self, id: &RequestId, error: Option<Error>) {
        let message = error.map(|error| error.cause.text(self.lang));
        self.scheduler.back_off(id, message, Instant::now());
    }
}

/// A supervisor that has an attempt goes on, and exits once that is done.
impl Drop for Dispatcher {
    fn drop(&mut self) {
        self.launcher.dismiss_idle();
    }
}

/// Logs why a request waits, but only when the reason changes: a round may run every 50 ms.
#[derive(Default)]
struct WaitLog {
    last_reasons: HashMap<RequestId, WaitReason>,
}

impl WaitLog {
    fn request_waits(&mut self, id: &RequestId, reason: &WaitReason) {
        if self.record_if_new(id, reason) {
            debug!(%id, ?reason, "request waits");
        }
    }

    fn rest_of_queue_waits(&mut self, id: &RequestId, reason: &WaitReason) {
        if self.record_if_new(id, reason) {
            debug!(%id, ?reason, "request waits, and so does every request behind it");
        }
    }

    /// Returns whether to log the reason. While the log is off, nothing is recorded.
    fn record_if_new(&mut self, id: &RequestId, reason: &WaitReason) -> bool {
        if !tracing::enabled!(Level::DEBUG) || self.last_reasons.get(id) == Some(reason) {
            return false;
        }
        self.last_reasons.insert(id.clone(), reason.clone());
        true
    }

    fn forget(&mut self, id: &RequestId) {
        self.last_reasons.remove(id);
    }
}

impl QueueView for QueueFollower {
    fn config(&self) -> &Config {
        &self.snapshot.config
    }

    fn attempt(&self, id: &RequestId) -> Option<&Attempt> {
        self.snapshot.get(id).map(|item| &item.attempt)
    }

    fn submitted_at(&self, attempt: &Attempt) -> Timestamp {
        self.snapshot.submitted_at(attempt)
    }

    fn is_paused(&self) -> bool {
        self.snapshot.workspace.is_paused()
    }

    fn is_request_complete(&self, attempt: &Attempt) -> bool {
        QueueFollower::is_request_complete(self, attempt)
    }

    fn is_attempt_locked(&self, id: &RequestId) -> bool {
        let workspace = &self.snapshot.workspace;
        let dir = workspace.abs(workspace.attempt_dir(id));
        dir.is_dir() && !lock::is_unlocked(&dir)
    }

    fn fallbacks<'a>(
        &'a self,
        attempt: &Attempt,
        own: &ResolvedRunner<'a>,
    ) -> Vec<ResolvedRunner<'a>> {
        runners::fallbacks_for(
            &self.snapshot.workspace,
            &self.snapshot.config,
            attempt,
            own,
        )
    }

    fn project_key(&self, runner: &ResolvedRunner) -> Option<String> {
        let snapshot = &self.snapshot;
        let project = find_project(&snapshot.workspace, &snapshot.config, runner).ok()??;
        match project.isolation {
            Isolation::InPlace => Some(folder_key(&project.folder)),
            Isolation::Worktree => None,
        }
    }
}
