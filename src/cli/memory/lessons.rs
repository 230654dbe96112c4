//! `lesson`, and `rework --lesson`.

use super::journal::{print_entries, print_written_entry};
use super::warn_of_problems;
use crate::base::error::Result;
use crate::base::phrase::{Phrase, say};
use crate::cli::args::{DecideArgs, IdArg};
use crate::cli::decide;
use crate::cli::input::text_or_stdin;
use crate::cli::out::{CliOutput, CommandOutcome};
use crate::document::decision::DecisionVerb;
use crate::memory::journal::commands::JournalWriteOutcome;
use crate::memory::lessons::{add_lesson, drop_lesson, list_lessons, save_lesson_from_attempt};
use crate::queue::context::Context;

#[derive(clap::Subcommand)]
pub enum LessonCommand {
    /// Keep the reason for which work was sent back, for later work of its route
    Save {
        #[command(flatten)]
        id: IdArg,
        /// Keep these words instead
        #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
        message: Option<String>,
    },
    /// Add one that no rework led to
    Add {
        /// The lesson, or - for standard input
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// The route, agent or project that it is for [default: everyone]
        #[arg(long, value_name = "NAME")]
        to: Option<String>,
    },
    /// List the lessons, the newest first
    List,
    /// Keep a lesson out of later prompts; `journal restore` brings it back
    Drop {
        /// Its id, as `lesson list` gives it
        id: String,
    },
}

fn describe_saved_lesson(
    JournalWriteOutcome { entry, created, .. }: &JournalWriteOutcome,
) -> Phrase {
    let mut names: Vec<&str> = [
        entry.route.as_deref().or(entry.agent.as_deref()),
        entry.project.as_deref(),
    ]
    .into_iter()
    .flatten()
    .collect();
    names.dedup();
    let to = if names.is_empty() {
        say!("memory.everyone")
    } else {
        Phrase::verbatim(names.join(", "))
    };
    let id = entry.id.as_deref().unwrap_or("–");
    if *created {
        say!("memory.lesson_kept", id = id, to = to)
    } else {
        say!("memory.lesson_known", id = id, to = to)
    }
}

pub fn run_lesson(ctx: &Context, command: LessonCommand, out: CliOutput) -> Result<CommandOutcome> {
    let written = match command {
        LessonCommand::Save { id, message } => save_lesson_from_attempt(
            ctx,
            &ctx.queue().resolve(&id.id)?.attempt,
            message.as_deref(),
        )?,
        LessonCommand::Add { text, to } => add_lesson(ctx, &text_or_stdin(text)?, to.as_deref())?,
        LessonCommand::List => {
            return print_entries(
                &warn_of_problems(list_lessons(ctx)?, out),
                &say!("memory.no_lessons"),
                out,
            );
        }
        LessonCommand::Drop { id } => {
            return out.print_result(
                &drop_lesson(ctx, &id)?.entry,
                &say!("memory.lesson_dropped", id = &id),
            );
        }
    };
    print_written_entry(&written, &describe_saved_lesson(&written), out)
}

/// The rework stands, and is the answer, even if its reason cannot be kept.
pub fn run_rework_with_lesson(
    ctx: &Context,
    what: DecideArgs,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let (item, reason) = (
        ctx.queue().resolve(&what.id.id)?,
        what.terms.message.clone(),
    );
    let answer = decide::run_decision(ctx, DecisionVerb::Rework, what, out)?;
    match save_lesson_from_attempt(ctx, &item.attempt, reason.as_deref()) {
        Ok(_) if out.json => {}
        Ok(written) => out.print_phrase(&describe_saved_lesson(&written))?,
        Err(error) => out.warn(&say!(
            "memory.lesson_not_kept",
            id = &item.attempt.id,
            cause = error.cause
        )),
    }
    Ok(answer)
}
