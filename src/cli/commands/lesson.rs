//! `sophie lesson save`, `add`, `list` and `drop`. A lesson is a journal entry that later prompts
//! carry, so it is printed as one.

use super::journal::{print_entries, print_written_entry};
use crate::base::error::Result;
use crate::base::phrase::{Phrase, say};
use crate::cli::flags::IdArg;
use crate::cli::input::text_or_stdin;
use crate::cli::layout::DASH;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::cli::warnings::warn_of_unreadable_memory;
use crate::memory::journal::JournalEntry;
use crate::memory::journal::commands::JournalWriteOutcome;
use crate::memory::lessons::{add_lesson, drop_lesson, list_lessons, save_lesson_from_attempt};
use crate::memory::proposed_lessons::{accept_proposed_lesson, proposed_lessons};
use crate::queue::context::Context;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum LessonCommand {
    /// Keep the reason for which work was sent back, for later work of its route
    Save {
        #[command(flatten)]
        target: IdArg,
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
    /// List the reasons for rework that have repeated, and could become lessons
    Proposed,
    /// Keep a proposed lesson
    Accept {
        /// Its id, as `lesson proposed` gives it
        id: String,
    },
    /// Keep a lesson out of later prompts; `journal restore` brings it back
    Drop {
        /// Its id, as `lesson list` gives it
        id: String,
    },
}

pub fn run(ctx: &Context, command: LessonCommand, out: CliOutput) -> Result<CommandOutcome> {
    match command {
        LessonCommand::Save { target, message } => {
            let item = ctx.queue().resolve(&target.id)?;
            let lesson = save_lesson_from_attempt(ctx, &item.attempt, message.as_deref())?;
            print_written_entry(&lesson, &describe_saved_lesson(&lesson), out)?;
        }
        LessonCommand::Add { text, to } => {
            let lesson = add_lesson(ctx, &text_or_stdin(text)?, to.as_deref())?;
            print_written_entry(&lesson, &describe_saved_lesson(&lesson), out)?;
        }
        LessonCommand::List => {
            let lessons = warn_of_unreadable_memory(list_lessons(ctx)?, out);
            print_entries(&lessons, &say!("memory.no_lessons"), out)?;
        }
        LessonCommand::Proposed => print_proposals(ctx, out)?,
        LessonCommand::Accept { id } => {
            let lesson = accept_proposed_lesson(ctx, &id)?;
            print_written_entry(&lesson, &describe_saved_lesson(&lesson), out)?;
        }
        LessonCommand::Drop { id } => {
            let lesson = drop_lesson(ctx, &id)?;
            out.print_result(&lesson.entry, &say!("memory.lesson_dropped", id = &id))?;
        }
    }
    Ok(CommandOutcome::Yes)
}

fn print_proposals(ctx: &Context, out: CliOutput) -> Result<()> {
    let proposals = proposed_lessons(ctx)?;
    if out.json {
        return out.print_json(&proposals);
    }
    if proposals.is_empty() {
        out.print_phrase(&say!("learned.none_proposed"))?;
    }
    for proposal in proposals {
        let lesson = say!(
            "learned.proposed",
            n = proposal.tasks,
            text = &proposal.text
        );
        out.print_phrase(&Phrase::verbatim(format!(
            "{}  {}  {}",
            proposal.id,
            proposal.to,
            lesson.text(out.lang)
        )))?;
    }
    Ok(())
}

pub fn describe_saved_lesson(lesson: &JournalWriteOutcome) -> Phrase {
    let id = lesson.entry.id.as_deref().unwrap_or(DASH);
    let audience = describe_audience(&lesson.entry);
    if lesson.created {
        say!("memory.lesson_kept", id = id, to = audience)
    } else {
        say!("memory.lesson_known", id = id, to = audience)
    }
}

/// Whose prompts will carry the lesson: a route's or an agent's, a project's, or everyone's.
fn describe_audience(lesson: &JournalEntry) -> Phrase {
    let route_or_agent = lesson.route.as_deref().or(lesson.agent.as_deref());
    match (route_or_agent, lesson.project.as_deref()) {
        (Some(name), Some(project)) if name != project => {
            Phrase::verbatim(format!("{name}, {project}"))
        }
        (Some(name), _) | (None, Some(name)) => Phrase::verbatim(name),
        (None, None) => say!("memory.everyone"),
    }
}
