//! `ask`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;

use super::args::clap_parser;
use super::input::text_or_stdin;
use super::out::{CliOutput, CommandOutcome};
use crate::base::error::Result;
use crate::base::phrase::say;
use crate::base::time;
use crate::base::vocabulary::Vocabulary;
use crate::decision::ask::{QuestionReply, find_question, raise_question, wait_for_reply};
use crate::notify::spawn_notifier;
use crate::queue::context::Context;

#[derive(clap::Args)]
pub struct AskArgs {
    /// What a yes is wanted for; - reads standard input
    text: String,
    /// A file or folder that the decision covers; may be repeated
    #[arg(long, value_name = "PATH")]
    file: Vec<PathBuf>,
    /// Wait for the decision. Exit 0 on approval, 1 on a no, and 3 if it expires
    #[arg(long)]
    wait: bool,
    /// Let it expire after this long, such as 30m [default: never]
    #[arg(long, value_name = "TIME", value_parser = clap_parser(time::parse_duration))]
    timeout: Option<Duration>,
    /// For the MCP server: stop waiting after this long, and leave the question open
    #[arg(long, hide = true, requires = "wait", value_parser = clap_parser(time::parse_duration))]
    wait_for: Option<Duration>,
    /// For the MCP server: TEXT is the id of a question that was raised before
    #[arg(long, hide = true, conflicts_with_all = ["file", "timeout"])]
    raised: bool,
}

pub fn run(ctx: &Context, args: AskArgs, out: CliOutput) -> Result<CommandOutcome> {
    let deadline = args
        .wait_for
        .and_then(|wait| Instant::now().checked_add(wait));
    let asked = if args.raised {
        find_question(ctx, &args.text)?
    } else {
        raise_question(ctx, &text_or_stdin(args.text)?, &args.file, args.timeout)?
    };
    let id = &asked.attempt.id;
    if !out.json {
        out.print_phrase(&say!("ask.raised", id = id))?;
    }
    if !args.raised {
        spawn_notifier(ctx, &asked.attempt).unwrap_or_else(|error| out.warn(&error.cause));
    }
    let (reply, made) = if args.wait {
        wait_for_reply(ctx, &asked, deadline)?
    } else {
        (QuestionReply::Pending, None)
    };
    let (by, note) = (
        made.as_ref().map(|made| &made.by),
        made.as_ref()
            .map(|made| &made.decision.note)
            .filter(|note| !note.is_empty()),
    );
    if out.json {
        out.print_json(&json!({ "id": id, "outcome": reply, "decision": made.as_ref().map(|made| made.decision.decision), "by": by, "note": note }))?;
    } else if args.wait {
        let said = by.map_or(reply.label(), |by| {
            say!("ask.decided", what = reply.label(), by = by)
        });
        out.print_phrase(&note.map_or(said.clone(), |note| {
            say!("common.because", what = said, why = note)
        }))?;
    }
    Ok(match reply {
        QuestionReply::Pending | QuestionReply::Approved => CommandOutcome::Yes,
        QuestionReply::Refused | QuestionReply::Changed => CommandOutcome::No,
        QuestionReply::Expired => CommandOutcome::Expired,
    })
}
