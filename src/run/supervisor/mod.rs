//! The supervisor: a detached process that runs one attempt at a time.
//!
//! The supervisor marks the attempt as running itself, just before it starts the worker, so a
//! dispatcher may die at any point. It holds the attempt's lock until the final state is written.

mod local;
mod own_work;
mod plan;

use std::sync::Arc;

use crate::base::error::Result;
use crate::base::phrase::Lang;
use crate::base::process_tree;
use crate::queue::Queue;
use crate::queue::attempt::Attempt;
use crate::run::handover::Handover;
use crate::run::locked_attempt::LockedAttempt;
use crate::run::remote;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::runner_choice::RuleWorker;
use local::run_locally;
use plan::RunPlan;

pub use own_work::has_abandoned_work;

/// Does the work of the built-in reviewer or archiver, and returns its response.
pub type RuleWork = Box<dyn FnOnce() -> Result<String> + Send>;

/// What a supervisor needs from the memory and the hub.
pub trait SupervisorServices {
    /// Returns the text to add to an agent's request.
    fn context_pack(&self, attempt: &Attempt, request: &str) -> String;

    fn work_by_rules(&self, worker: RuleWorker, attempt: &Attempt) -> RuleWork;
}

/// Runs the request, unless another process has it or it should no longer run.
pub fn supervise(
    workspace: &Workspace,
    config: &Arc<Config>,
    handover: &Handover,
    lang: Lang,
    services: &dyn SupervisorServices,
) -> Result<()> {
    let path = &handover.request;
    // This fails only for a process that leads a group already, as it does after its first attempt.
    let _ = rustix::process::setsid();
    process_tree::adopt_orphans();
    config.require_valid()?;
    let Some(attempt) = Queue::new(workspace, config).get_by_request_file(path) else {
        tracing::debug!(?path, "there is no request to supervise");
        return Ok(());
    };

    // The span has the highest level so that the id is shown at every setting of the log.
    let _span = tracing::error_span!("attempt", id = %attempt.id).entered();
    tracing::info!(pid = std::process::id(), "the supervisor started");
    let Some(mut locked) = LockedAttempt::try_lock(workspace, config, &attempt)? else {
        tracing::debug!("another process has the attempt");
        return Ok(());
    };
    locked.slots = &handover.slots;
    if locked.attempt.is_running_remotely() {
        return remote::resume_attempt(locked, lang);
    }
    let Some(plan) = RunPlan::new(&locked, path, handover.fallback.as_ref())? else {
        tracing::info!("the attempt is not runnable, or the workspace or its runner is paused");
        return Ok(());
    };

    if let Some(runner) = &plan.runner
        && runner.is_remote()
        && plan.refusal.is_none()
    {
        let prompt = plan.request.clone() + &services.context_pack(&locked.attempt, &plan.request);
        return remote::offer_attempt(locked, runner, plan.supervisor_info(runner), prompt, lang);
    }
    run_locally(locked, &plan, lang, services)
}
