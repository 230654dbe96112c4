//! `sophie log`: prints an attempt's log, and with `--follow` goes on until the attempt ends.

use std::borrow::Cow;
use std::io::{self, Write};
use std::thread;
use std::time::Duration;

use serde::Serialize;

use crate::base::ansi::AnsiFilter;
use crate::base::error::{IoResultExt, Result};
use crate::base::id::RequestId;
use crate::base::vocabulary::State;
use crate::cli::flags::IdArg;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::memory::reader::require_readable;
use crate::queue::attempt::Attempt;
use crate::queue::attempt_log::{AttemptLogCursor, list_log_files};
use crate::queue::context::Context;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct LogArgs {
    #[command(flatten)]
    target: IdArg,
    /// Go on printing until the attempt ends
    #[arg(short, long)]
    follow: bool,
}

#[derive(Serialize)]
struct LogJson<'a> {
    request_id: &'a RequestId,
    log: Cow<'a, str>,
}

pub fn run(ctx: &Context, args: LogArgs, out: CliOutput) -> Result<CommandOutcome> {
    let item = ctx.queue().resolve(&args.target.id)?;
    require_readable(ctx, &item.attempt)?;
    let attempt = &item.attempt;

    if out.json {
        let mut bytes = Vec::new();
        let keep_colours = false;
        let filter = AnsiFilter::new(&mut bytes, keep_colours);
        copy_log(ctx, attempt, args.follow, filter).at(&ctx.workspace.attempt_dir(&attempt.id))?;
        out.print_json(&LogJson {
            request_id: &attempt.id,
            log: String::from_utf8_lossy(&bytes),
        })?;
    } else {
        out.write(|stdout| {
            let filter = AnsiFilter::new(stdout, out.use_colour());
            copy_log(ctx, attempt, args.follow, filter)
        })?;
    }
    Ok(CommandOutcome::Yes)
}

fn copy_log(
    ctx: &Context,
    attempt: &Attempt,
    follow: bool,
    mut filter: AnsiFilter<impl Write>,
) -> io::Result<()> {
    let mut cursor = AttemptLogCursor::default();
    loop {
        // The state is read before the log, so that the last lines are never missed.
        let keep_following = follow && is_unfinished(ctx, attempt);
        cursor.copy_new_bytes(&list_log_files(&ctx.workspace, &attempt.id), &mut filter)?;
        if !keep_following {
            break;
        }
        filter.flush()?;
        thread::sleep(POLL_INTERVAL);
    }
    filter.finish()?;
    Ok(())
}

/// Whether the attempt, as it is on disk now, is queued or in progress.
fn is_unfinished(ctx: &Context, attempt: &Attempt) -> bool {
    let Ok(current) = ctx.queue().get(attempt) else {
        return false;
    };
    current.attempt.is_in_progress() || current.attempt.has_state(State::Queued)
}
