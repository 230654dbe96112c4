//! Supervises one request, with the help of the folders that `run/` may not use.

use rustix::process::getppid;

use crate::base::error::Result;
use crate::memory::journal::steps::journal_finished_request;
use crate::memory::pack::select::prepare_context_pack;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::run::handover::Handover;
use crate::run::supervisor::{self, RuleWork, SupervisorServices};
use crate::task::archive::rule_archiver_response;
use crate::task::review::rule_reviewer_response;
use crate::workspace::runner_choice::RuleWorker;

/// Runs this process as the supervisor of one request.
pub fn supervise_request(ctx: &Context, handover: &Handover) -> Result<()> {
    let dispatcher = getppid();
    supervisor::supervise(&ctx.workspace, &ctx.config, handover, ctx.lang, ctx)?;

    // The dispatcher writes the journal entry, unless it has exited in the meantime.
    if getppid() != dispatcher {
        journal_finished_request(ctx, &handover.request)?;
    }
    Ok(())
}

impl SupervisorServices for Context {
    fn context_pack(&self, attempt: &Attempt, request: &str) -> String {
        prepare_context_pack(self, attempt, request)
    }

    fn work_by_rules(&self, worker: RuleWorker, attempt: &Attempt) -> RuleWork {
        let ctx = self.clone();
        let attempt = attempt.clone();
        Box::new(move || match worker {
            RuleWorker::Reviewer => rule_reviewer_response(&ctx, &attempt),
            RuleWorker::Archiver => rule_archiver_response(&ctx, &attempt),
        })
    }
}
