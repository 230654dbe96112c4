//! The pools of slots that limit how many attempts run at once.
//!
//! Each slot is a lock file, so the limits hold across all the dispatchers of a workspace.

use std::num::NonZeroU16;

use crate::base::id::{AgentName, RunnerName};
use crate::workspace::config::Config;
use crate::workspace::runner_choice::ResolvedRunner;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PoolId {
    /// The slots that all runners on this machine share.
    Local,
    /// The slots of a runner on other machines, which takes no local slot.
    Remote(RunnerName),
    Agent(AgentName),
    /// The one slot of a project's folder, by the folder's key.
    Project(String),
    /// The one attempt that shows whether a runner is back.
    Probe(RunnerName),
}

impl PoolId {
    /// The name that the pool's lock files begin with.
    pub fn lock_name(&self) -> String {
        match self {
            Self::Local => "slot".to_owned(),
            Self::Remote(runner) => format!("remote-{runner}"),
            Self::Agent(agent) => format!("agent-{agent}"),
            Self::Probe(runner) => format!("probe-{runner}"),
            Self::Project(key) => key.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SlotPool {
    pub id: PoolId,
    pub size: NonZeroU16,
}

impl SlotPool {
    /// The pool that every attempt of the runner takes a slot from.
    pub fn for_runner(config: &Config, runner: Option<&ResolvedRunner>) -> Self {
        match runner {
            Some(runner) if runner.is_remote() => Self {
                id: PoolId::Remote(runner.name.clone()),
                size: runner.settings.remote_slots(),
            },
            _ => Self {
                id: PoolId::Local,
                size: config.settings.dispatch.slots,
            },
        }
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.id, PoolId::Remote(_))
    }
}

/// A request starts only with one slot from each of these pools.
#[derive(Clone, Debug, PartialEq)]
pub struct RequiredSlots {
    /// The local pool, or the remote runner's.
    pub shared: SlotPool,
    /// The project's pool or the agent's, if either has a limit.
    pub extra: Option<SlotPool>,
    /// The runner that the slots are for, if it is a fallback of the agent's own.
    pub fallback: Option<RunnerName>,
    /// The runner, if this request is the first to try it again.
    pub probed_runner: Option<RunnerName>,
}
