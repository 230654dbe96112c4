//! `sophie ask`: raises a question for a person, and may wait for the decision.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::base::error::Result;
use crate::base::id::RequestId;
use crate::base::phrase::{Phrase, say};
use crate::base::time::parse_duration;
use crate::base::vocabulary::Vocabulary;
use crate::cli::flags::clap_parser;
use crate::cli::input::text_or_stdin;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::decision::ask::{
    QuestionReply, find_question, find_standing_permission, raise_question, wait_for_reply,
};
use crate::document::decision::{DecisionVerb, RecordedDecision};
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
    #[arg(long, value_name = "TIME", value_parser = clap_parser(parse_duration))]
    timeout: Option<Duration>,
    /// For the MCP server: stop waiting after this long, and leave the question open
    #[arg(long, hide = true, requires = "wait", value_parser = clap_parser(parse_duration))]
    wait_for: Option<Duration>,
    /// For the MCP server: TEXT is the id of a question that was raised before
    #[arg(long, hide = true, conflicts_with_all = ["file", "timeout"])]
    raised: bool,
    /// For a runner: the question is an agent's request for this use of a tool
    #[arg(long, hide = true, conflicts_with = "raised")]
    permission: Option<String>,
}

/// How the question stands. The last three fields are null until somebody decides.
#[derive(Serialize)]
struct AskJson<'a> {
    id: &'a RequestId,
    outcome: QuestionReply,
    decision: Option<DecisionVerb>,
    by: Option<&'a str>,
    note: Option<&'a str>,
}

pub fn run(ctx: &Context, args: AskArgs, out: CliOutput) -> Result<CommandOutcome> {
    let deadline = args
        .wait_for
        .and_then(|wait| Instant::now().checked_add(wait));
    let permission = args.permission.as_deref();
    let mut is_new = false;
    let question = if args.raised {
        find_question(ctx, &args.text)?
    } else {
        let text = text_or_stdin(args.text)?;
        if let Some(scope) = permission
            && let Some(allowed) = find_standing_permission(ctx, scope)?
        {
            allowed
        } else {
            is_new = true;
            raise_question(ctx, &text, &args.file, args.timeout, permission)?
        }
    };
    let id = &question.attempt.id;
    if !out.json {
        out.print_phrase(&say!("ask.raised", id = id))?;
    }
    if is_new && let Err(error) = spawn_notifier(ctx, &question.attempt) {
        out.warn(&error.cause);
    }

    let (reply, decision) = if args.wait {
        wait_for_reply(ctx, &question, deadline)?
    } else {
        (QuestionReply::Pending, None)
    };
    let decision = decision.as_ref();
    if out.json {
        out.print_json(&AskJson {
            id,
            outcome: reply,
            decision: decision.map(|recorded| recorded.decision.decision),
            by: decision.map(|recorded| recorded.by.as_str()),
            note: decision.and_then(note),
        })?;
    } else if args.wait {
        out.print_phrase(&describe_reply(reply, decision))?;
    }

    Ok(match reply {
        QuestionReply::Pending | QuestionReply::Approved => CommandOutcome::Yes,
        QuestionReply::Refused | QuestionReply::Changed => CommandOutcome::No,
        QuestionReply::Expired => CommandOutcome::Expired,
    })
}

fn describe_reply(reply: QuestionReply, decision: Option<&RecordedDecision>) -> Phrase {
    let Some(decision) = decision else {
        return reply.label();
    };
    let summary = say!("ask.decided", what = reply.label(), by = &decision.by);
    match note(decision) {
        Some(note) => say!("common.because", what = summary, why = note),
        None => summary,
    }
}

/// The reason that the person gave, if any.
fn note(recorded: &RecordedDecision) -> Option<&str> {
    match recorded.decision.note.as_str() {
        "" => None,
        note => Some(note),
    }
}
