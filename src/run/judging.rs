//! Sets up the judge for an attempt whose worker has ended, so that a slow judge delays no other
//! work.
//!
//! Before a model is called, the supervisor gives up the slots that its worker had, and takes one
//! of the judge's own.

use std::os::fd::OwnedFd;
use std::thread;
use std::time::{Duration, Instant};

use rustix::fs::{FlockOperation, flock};

use super::judge::{ConfiguredJudge, JudgeHome, JudgeLimits};
use crate::base::lock::FileLock;
use crate::base::phrase::{Lang, Phrase, say};
use crate::config::settings::JudgeChoice;
use crate::queue::attempt::Attempt;
use crate::workspace::Workspace;
use crate::workspace::config::Config;

const JUDGE_POOL: &str = "judge";
/// The local model takes every core and most of a gigabyte, so it judges one attempt at a time.
const LOCAL_JUDGE_SLOTS: u16 = 1;
const SLOT_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Who gives an attempt its final state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Finisher {
    Supervisor,
    /// A dispatcher or a command, after the supervisor has died. It must not wait for a model, so
    /// the judge gives only the answers that it has cached.
    Recovery,
}

/// Returns `None` if the settings name no judge, or if the run has failed.
pub fn judge_for_attempt<'a>(
    workspace: &'a Workspace,
    config: &'a Config,
    attempt: &Attempt,
    worker_slots: &'a [OwnedFd],
    finisher: Finisher,
) -> Option<ConfiguredJudge<'a>> {
    let settings = &config.settings;
    let choice = settings.evidence.judge.as_ref()?;
    if attempt.cause().is_some() {
        return None;
    }
    let slot_count = match choice {
        JudgeChoice::Local => LOCAL_JUDGE_SLOTS,
        JudgeChoice::Runner(_) => settings.dispatch.slots.get(),
    };

    let before_work = move |deadline| {
        if finisher == Finisher::Recovery {
            return Err(say!("judge.interrupted"));
        }
        for slot in worker_slots {
            let _ = flock(slot, FlockOperation::Unlock);
        }
        wait_for_judge_slot(workspace, slot_count, deadline).map(Some)
    };
    let limits = JudgeLimits {
        cancel_flag: Some(workspace.abs(workspace.cancel_flag_file(&attempt.id))),
        before_work: Box::new(before_work),
        ..JudgeLimits::from_settings(&settings.evidence)
    };
    let home = JudgeHome { workspace, config };
    let lang = Lang::detect(attempt.title());
    Some(ConfiguredJudge::new(choice, Some(home), limits, lang))
}

fn wait_for_judge_slot(
    workspace: &Workspace,
    count: u16,
    deadline: Instant,
) -> Result<FileLock, Phrase> {
    while Instant::now() < deadline {
        let slot = workspace.try_lock_slot(JUDGE_POOL, count);
        if let Some(slot) = slot.map_err(|error| error.cause)? {
            return Ok(slot);
        }
        thread::sleep(SLOT_POLL_INTERVAL);
    }
    Err(say!("judge.busy"))
}
