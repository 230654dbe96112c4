//! The work of the processes that Sophie starts for one request: its supervisor, and the built-in
//! reviewer or archiver.

use std::path::Path;

use rustix::process::getppid;

use crate::base::commit;
use crate::base::error::{Error, Result};
use crate::base::id::RunnerName;
use crate::base::phrase::say;
use crate::memory::journal::steps::journal_finished_request;
use crate::memory::pack::select::prepare_context_pack;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::run::supervisor;

/// Runs this process as the supervisor of one request.
pub fn supervise_request(
    ctx: &Context,
    request: &Path,
    fallback: Option<&RunnerName>,
) -> Result<()> {
    let dispatcher = getppid();
    let context_pack = |attempt: &Attempt, text: &str| prepare_context_pack(ctx, attempt, text);
    supervisor::supervise(
        &ctx.workspace,
        &ctx.config,
        request,
        fallback,
        ctx.lang,
        &context_pack,
    )?;

    // The dispatcher writes the journal entry, unless it has exited in the meantime.
    if getppid() != dispatcher {
        journal_finished_request(ctx, request)?;
    }
    Ok(())
}

/// Runs this process as a built-in worker: writes what `answer` returns to the file `response`.
pub fn write_rule_based_response(
    ctx: &Context,
    request: &Path,
    response: &Path,
    answer: fn(&Context, &Attempt) -> Result<String>,
) -> Result<()> {
    let path = request
        .strip_prefix(ctx.workspace.root())
        .unwrap_or(request);
    let Some(attempt) = ctx.queue().get_by_request_file(path) else {
        return Err(Error::refused(say!("error.gone", path = path.display())));
    };
    commit::replace_file(response, answer(ctx, &attempt)?)
}
