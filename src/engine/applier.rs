//! Applies each decision when its undo window ends, and closes each question when its time is up.
//!
//! The work runs on a pool of threads, because hashing files and running a lane's commands take
//! longer than the engine may wait.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tracing::warn;

use super::EngineMode;
use super::pool::KeyedThreadPool;
use crate::base::error::{Error, Result};
use crate::base::id::RequestId;
use crate::decision::apply::{apply_due_decisions, is_safe_to_apply_untrusted};
use crate::memory::journal::steps::journal_finished_steps;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::snapshot::{AttemptChange, QueueSnapshot};
use crate::queue::watch::QueueFollower;

const RETRY_DELAY: Duration = Duration::from_secs(10);
/// Decisions are applied one at a time, not counting the slow ones.
const CONCURRENT_JOBS: usize = 1;

pub struct ApplyResult {
    id: RequestId,
    error: Option<Error>,
}

pub struct DecisionApplier {
    on_finished: Arc<dyn Fn(ApplyResult) + Send + Sync>,
    pool: KeyedThreadPool<RequestId>,
    /// When each attempt next has a decision to apply or a question to close.
    due_times: HashMap<RequestId, Timestamp>,
    /// Whether an attempt is due and the pool has had no room for it.
    is_waiting_for_room: bool,
    /// The attempts whose files this process has written, and so whose decisions are this user's.
    written_here: HashSet<RequestId>,
}

impl DecisionApplier {
    pub fn new(on_finished: impl Fn(ApplyResult) + Send + Sync + 'static) -> Self {
        Self {
            on_finished: Arc::new(on_finished),
            pool: KeyedThreadPool::new(CONCURRENT_JOBS),
            due_times: HashMap::new(),
            is_waiting_for_room: false,
            written_here: HashSet::new(),
        }
    }

    /// Starts a job for each attempt that is due, earliest first, and returns when to tick again.
    pub fn tick(
        &mut self,
        ctx: &Context,
        snapshot: &QueueSnapshot,
        mode: EngineMode,
    ) -> Option<Instant> {
        let now = Timestamp::now();
        let mut due = Vec::new();
        let mut next_due_at: Option<Timestamp> = None;
        for (id, &due_at) in &self.due_times {
            let Some(item) = snapshot.get(id) else {
                continue;
            };
            let attempt = &item.attempt;
            if !self.may_apply(ctx, attempt, mode) || self.pool.is_running(id) {
                continue;
            }
            if due_at <= now || was_clock_set_back(attempt, due_at, now) {
                due.push((due_at, attempt));
            } else if next_due_at.is_none_or(|next| due_at < next) {
                next_due_at = Some(due_at);
            }
        }
        due.sort_by_key(|(due_at, _)| *due_at);

        self.is_waiting_for_room = false;
        for (_, attempt) in due {
            if !self.try_start_job(ctx, attempt) {
                self.is_waiting_for_room = true;
                return Some(self.pool.next_room_at());
            }
        }
        Instant::now().checked_add(next_due_at?.duration_since(now).unsigned_abs())
    }

    pub fn apply_change(&mut self, (id, item): &AttemptChange) {
        match item.as_ref().and_then(|item| due_time(&item.attempt)) {
            Some(due_at) => self.due_times.insert(id.clone(), due_at),
            None => self.due_times.remove(id),
        };
    }

    pub fn mark_written_here(&mut self, id: RequestId) {
        self.written_here.insert(id);
    }

    /// Returns the job's error, if it had one. The attempt is then tried again later.
    pub fn on_job_finished(
        &mut self,
        ApplyResult { id, error }: ApplyResult,
        follower: &mut QueueFollower,
    ) -> Result<()> {
        self.pool.on_job_finished(&id);
        if let Some(item) = follower.snapshot.get(&id).cloned() {
            follower.schedule_reread(&item.attempt);
        }
        let Some(error) = error else {
            return Ok(());
        };

        warn!(%id, %error, "could not apply a decision");
        if let Some(due_at) = self.due_times.get_mut(&id)
            && let Ok(retry_at) = Timestamp::now().checked_add(RETRY_DELAY)
        {
            *due_at = retry_at;
        }
        Err(error)
    }

    pub fn is_idle(&self) -> bool {
        self.pool.is_idle() && !self.is_waiting_for_room
    }

    fn may_apply(&self, ctx: &Context, attempt: &Attempt, mode: EngineMode) -> bool {
        match mode {
            EngineMode::ReadOnly => false,
            EngineMode::ApplyOwnDecisions => {
                self.written_here.contains(&attempt.id) || is_safe_to_apply_untrusted(ctx, attempt)
            }
            EngineMode::ApplyDecisions | EngineMode::Dispatch => true,
        }
    }

    fn try_start_job(&mut self, ctx: &Context, attempt: &Attempt) -> bool {
        let id = attempt.id.clone();
        let ctx = ctx.clone();
        let attempt = attempt.clone();
        let on_finished = self.on_finished.clone();
        self.pool.try_start(id, move || {
            let error = apply_and_journal(&ctx, &attempt).err();
            on_finished(ApplyResult {
                id: attempt.id,
                error,
            });
        })
    }
}

fn apply_and_journal(ctx: &Context, attempt: &Attempt) -> Result<()> {
    let updated = apply_due_decisions(ctx, attempt, Timestamp::now())?;
    journal_finished_steps(ctx, &[updated])?;
    Ok(())
}

/// The earliest time at which a decision on the attempt takes effect or its question expires.
fn due_time(attempt: &Attempt) -> Option<Timestamp> {
    let mut earliest = attempt.expires_at();
    for history in [&attempt.stop_history, &attempt.result_history] {
        if let Some(recorded) = history.unfinished_decision() {
            let effective_at = recorded.takes_effect_at(Timestamp::now());
            if earliest.is_none_or(|earliest| effective_at < earliest) {
                earliest = Some(effective_at);
            }
        }
    }
    earliest
}

/// Whether the clock has been set back since `due_at` was noted. The decision then takes effect
/// sooner than its record says.
fn was_clock_set_back(attempt: &Attempt, due_at: Timestamp, now: Timestamp) -> bool {
    [&attempt.stop_history, &attempt.result_history]
        .into_iter()
        .filter_map(|history| history.unapplied_decision())
        .any(|recorded| {
            recorded.decision.effective_at == due_at && recorded.takes_effect_at(now) < due_at
        })
}
