//! `ask`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;

use super::args::parsed;
use super::input::given;
use super::out::{Answer, Out};
use crate::model::error::Result;
use crate::model::phrase::say;
use crate::model::time;
use crate::model::words::Vocabulary;
use crate::ops::Ops;
use crate::ops::ask::Reply;

#[derive(clap::Args)]
pub struct Args {
    /// What a yes is wanted for; - reads standard input
    text: String,
    /// A file or folder that the decision covers; may be repeated
    #[arg(long, value_name = "PATH")]
    file: Vec<PathBuf>,
    /// Wait for the decision. Exit 0 on approval, 1 on a no, and 3 if it expires
    #[arg(long)]
    wait: bool,
    /// Let it expire after this long, such as 30m [default: never]
    #[arg(long, value_name = "TIME", value_parser = parsed(time::span))]
    timeout: Option<Duration>,
    /// For the MCP server: stop waiting after this long, and leave the question open
    #[arg(long, hide = true, requires = "wait", value_parser = parsed(time::span))]
    wait_for: Option<Duration>,
    /// For the MCP server: TEXT is the id of a question that was raised before
    #[arg(long, hide = true, conflicts_with_all = ["file", "timeout"])]
    raised: bool,
}

pub fn run(ops: &Ops, args: Args, out: Out) -> Result<Answer> {
    let deadline = args.wait_for.and_then(|wait| Instant::now().checked_add(wait));
    let asked = if args.raised {
        ops.asked_before(&args.text)?
    } else {
        ops.ask(&given(args.text)?, &args.file, args.timeout)?
    };
    let id = &asked.attempt.id;
    if !out.json {
        out.say(&say!("ask.raised", id = id))?;
    }
    if !args.raised {
        ops.notify_now(&asked.attempt).unwrap_or_else(|error| out.warn(&error.cause));
    }
    let (reply, made) = if args.wait { ops.await_reply(&asked, deadline)? } else { (Reply::Pending, None) };
    let (by, note) =
        (made.as_ref().map(|made| &made.by), made.as_ref().map(|made| &made.what.note).filter(|note| !note.is_empty()));
    if out.json {
        out.json(&json!({ "id": id, "outcome": reply, "decision": made.as_ref().map(|made| made.what.decision), "by": by, "note": note }))?;
    } else if args.wait {
        let said = by.map_or(reply.label(), |by| say!("ask.decided", what = reply.label(), by = by));
        out.say(&note.map_or(said.clone(), |note| say!("common.because", what = said, why = note)))?;
    }
    Ok(match reply {
        Reply::Pending | Reply::Approved => Answer::Yes,
        Reply::Refused | Reply::Changed => Answer::No,
        Reply::Expired => Answer::Expired,
    })
}
