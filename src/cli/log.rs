//! `log`.

use std::io::Write;
use std::time::Duration;

use serde_json::json;

use super::out::{CliOutput, CommandOutcome};
use crate::base::ansi::AnsiFilter;
use crate::base::error::{IoResultExt, Result};
use crate::base::vocabulary::State;
use crate::queue::attempt_log;
use crate::queue::context::Context;

const POLL: Duration = Duration::from_millis(100);

pub fn run(ctx: &Context, id: &str, follow: bool, out: CliOutput) -> Result<CommandOutcome> {
    let item = ctx.queue().resolve(id)?;
    let id = &item.attempt.id;
    let copy = |to: &mut dyn Write, colours: bool| {
        let (mut cursor, mut filter) = (
            attempt_log::AttemptLogCursor::default(),
            AnsiFilter::new(to, colours),
        );
        loop {
            // The state is read first, so that the last of the log is never missed.
            let going = follow
                && ctx.queue().get(&item.attempt).is_ok_and(|now| {
                    now.attempt.is_in_progress() || now.attempt.has_state(State::Queued)
                });
            cursor.copy_new_bytes(
                &attempt_log::list_log_files(&ctx.workspace, id),
                &mut filter,
            )?;
            if !going {
                return filter.finish().map(drop);
            }
            filter.flush()?;
            std::thread::sleep(POLL);
        }
    };
    if out.json {
        let mut bytes = Vec::new();
        copy(&mut bytes, false).at(&ctx.workspace.attempt_dir(id))?;
        out.print_json(&json!({ "request_id": id, "log": String::from_utf8_lossy(&bytes) }))?;
    } else {
        out.write(|to| copy(to, out.use_colour()))?;
    }
    Ok(CommandOutcome::Yes)
}
