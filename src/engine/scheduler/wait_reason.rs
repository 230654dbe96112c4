//! The reasons for which a queued request waits. The diagnostic log shows them by these names.

use jiff::Timestamp;

use super::PoolId;
use crate::base::id::RunnerName;
use crate::queue::state::BlockScope;

#[derive(Clone, Debug, PartialEq)]
pub enum WaitReason {
    /// A person has paused the workspace.
    Paused,
    /// A configuration file has a problem, so the request could go to the wrong command.
    InvalidConfig,
    /// The request retries a failed attempt, and may not start before this time.
    RetryAt(Timestamp),
    /// The request's agent has failed too often in a row.
    BreakerOpen { until: Timestamp },
    /// The runner needs a login or has no quota left, and a hold asks a person about it.
    RunnerPaused(RunnerName),
    /// The runner has met a rate limit or an outage.
    RunnerResting { until: Timestamp },
    /// Another attempt goes first, to see whether the runner is back.
    RunnerProbed(RunnerName),
    /// The budget has run out, and a person has been asked about it.
    OverBudget(BlockScope),

    /// A budget has run out, and the hold for it is still to be raised.
    BudgetHoldPending,
    /// An older task is about to queue a step, which must get the next slot.
    OlderTaskStarting,
    /// Every slot on this machine and of each remote runner is taken.
    AllSlotsTaken,
    /// The request can get no slot of this pool in this round.
    NoFreeSlot(PoolId),
    /// A supervisor is offering the request to the workers on other machines.
    OnOffer,
    /// The request has a supervisor, which has not yet recorded it as running.
    Starting,
    /// The request's last supervisor has only just exited, or has failed.
    BackingOff,
    /// Another revision of the goal is running, and the two would write the same files.
    GoalBusy,
    /// A breaker or a runner's rest has let one attempt through, and that has not ended.
    AwaitingProbe,
    /// The request's file may still be being written.
    FileIncomplete,
}

impl WaitReason {
    /// Whether only a person or a later time can end the wait. Other waits may end at any moment.
    pub(super) fn is_long(&self) -> bool {
        matches!(
            self,
            Self::Paused
                | Self::InvalidConfig
                | Self::RetryAt(_)
                | Self::BreakerOpen { .. }
                | Self::RunnerPaused(_)
                | Self::RunnerResting { .. }
                | Self::RunnerProbed(_)
                | Self::OverBudget(_)
        )
    }
}
