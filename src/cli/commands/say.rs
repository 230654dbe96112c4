//! `sophie say`: sends a message to a running attempt.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::id::RequestId;
use crate::base::phrase::say;
use crate::cli::flags::IdArg;
use crate::cli::input::text_or_stdin;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::queue::context::Context;
use crate::task::control::{send_as_next_revision, send_message};

#[derive(clap::Args)]
pub struct SayArgs {
    #[command(flatten)]
    target: IdArg,
    /// The message; - reads standard input
    text: String,
    /// Queue a next revision with the message as its note, for a runner that takes no messages
    #[arg(long)]
    next: bool,
}

#[derive(Serialize)]
struct SayJson<'a> {
    request_id: &'a RequestId,
    delivered: bool,
    next_request_id: Option<&'a RequestId>,
}

pub fn run(ctx: &Context, args: SayArgs, out: CliOutput) -> Result<CommandOutcome> {
    let item = ctx.queue().resolve(&args.target.id)?;
    let id = &item.attempt.id;
    let text = text_or_stdin(args.text)?;
    let mut json = SayJson {
        request_id: id,
        delivered: false,
        next_request_id: None,
    };
    if args.next {
        let next = send_as_next_revision(ctx, &item.attempt, &text)?;
        json.next_request_id = Some(&next);
        out.print_result(&json, &say!("live.noted", id = &next))?;
        return Ok(CommandOutcome::Yes);
    }

    json.delivered = send_message(ctx, &item.attempt, &text)?;
    if json.delivered {
        out.print_result(&json, &say!("live.sent", id = id))?;
    } else {
        if out.json {
            out.print_json(&json)?;
        }
        out.warn(&say!("live.not_taken", id = id));
    }
    Ok(CommandOutcome::yes_if(json.delivered))
}
