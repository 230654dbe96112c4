//! Keeps whom the operator has given a request to, so that a like request goes the same way.

use crate::base::error::Result;
use crate::base::text::{escape_for_terminal_line, truncate_chars};
use crate::config::routing_examples::EXAMPLES_FILE;
use crate::memory::audience::is_confidential;
use crate::memory::shared_file::append_line;
use crate::queue::context::Context;
use crate::queue::task::Task;
use crate::risk::Masking;

const MAX_REQUEST_CHARS: usize = 300;

/// Adds the task's request with its target to the examples. A confidential task gives none, because
/// the examples are shown with other tasks.
pub fn learn_target(ctx: &Context, task: &Task) -> Result<()> {
    let contract = &task.contract;
    let Some(target) = contract
        .route
        .as_deref()
        .or(contract.assigned_profile.as_deref())
    else {
        return Ok(());
    };
    if is_confidential(ctx, task) {
        return Ok(());
    }
    let words: Vec<&str> = contract.goal.split_whitespace().collect();
    let request = ctx
        .config
        .redactor()
        .redact(&words.join(" "), Masking::PrivateData);
    let request = escape_for_terminal_line(&truncate_chars(&request, MAX_REQUEST_CHARS));
    append_line(
        &ctx.workspace,
        EXAMPLES_FILE,
        &format!("{target}: {request}"),
    )
}
