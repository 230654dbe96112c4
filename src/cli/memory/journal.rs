//! `journal add`, `query`, `archive` and `restore`.

use jiff::civil::Date;
use serde_json::json;

use super::{print_blocks, warn_of_problems};
use crate::base::error::{Error, Result};
use crate::base::id::AgentName;
use crate::base::json::merge_objects;
use crate::base::phrase::{Phrase, say};
use crate::base::text::to_nfc;
use crate::cli::args::{clap_parser, parse_day};
use crate::cli::input::text_or_stdin;
use crate::cli::out::{CliOutput, CommandOutcome};
use crate::memory::access::parse_keywords;
use crate::memory::journal::commands::{
    JournalNote, JournalWriteOutcome, add_journal_entry, archive_journal, query_journal,
    restore_journal_entries,
};
use crate::memory::journal::{JournalEntry, JournalEntryKind, JournalFilter, LocatedJournalEntry};
use crate::queue::context::Context;

#[derive(clap::Subcommand)]
pub enum JournalCommand {
    /// Add an entry
    Add {
        /// Any Markdown, or - for standard input
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// research, analysis, review, writing and planning are kept for good; any other word will do
        #[arg(long = "type", value_name = "T", value_parser = clap_parser(parse_entry_kind))]
        kind: Option<JournalEntryKind>,
        /// The agent whose work it tells of
        #[arg(long, value_name = "A", value_parser = clap_parser(AgentName::new))]
        agent: Option<AgentName>,
        /// The day that it is about [default: today]
        #[arg(long, value_name = "D", value_parser = clap_parser(parse_day))]
        date: Option<Date>,
        /// Keep it from the prompts of all other projects
        #[arg(long, value_name = "ID")]
        project: Option<String>,
        /// A file that it points at
        #[arg(long = "artifact", value_name = "PATH")]
        artifacts: Vec<String>,
    },
    /// Find entries, the newest first, in the archives too
    Query {
        #[command(flatten)]
        terms: JournalFilterArgs,
        /// Look among the entries that were pruned instead
        #[arg(long)]
        pruned: bool,
    },
    /// Move old entries to monthly archives, and prune those of no lasting use
    Archive,
    /// Move pruned entries to their archives: those that match, or else all
    Restore(JournalFilterArgs),
}

#[derive(clap::Args)]
pub struct JournalFilterArgs {
    /// Words that an entry must all have
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    keywords: Option<String>,
    /// From this day on: a date, or an age such as 7d
    #[arg(long, value_name = "D", value_parser = clap_parser(parse_day))]
    since: Option<Date>,
    /// Up to and including this day
    #[arg(long, value_name = "D", value_parser = clap_parser(parse_day))]
    until: Option<Date>,
    /// Of this type
    #[arg(long = "type", value_name = "T", value_parser = clap_parser(parse_entry_kind))]
    kind: Option<JournalEntryKind>,
    /// By this agent or person
    #[arg(long, value_name = "A")]
    agent: Option<String>,
    /// The entry of this id
    #[arg(long)]
    id: Option<String>,
    /// The most entries to take
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

fn parse_entry_kind(text: &str) -> Result<JournalEntryKind, Phrase> {
    const LONGEST: usize = 100;
    let fits = text.contains(char::is_alphanumeric) && text.len() <= LONGEST;
    fits.then(|| JournalEntryKind::new(text))
        .ok_or_else(|| say!("error.bad_type", most = LONGEST))
}

impl JournalFilterArgs {
    fn into_filter(self, pruned: bool) -> Result<JournalFilter> {
        let Self {
            since,
            until,
            kind,
            id,
            limit,
            ..
        } = self;
        if let Some((since, until)) = since.zip(until).filter(|(since, until)| since > until) {
            return Err(Error::invalid(say!(
                "error.no_days",
                since = since,
                until = until
            )));
        }
        let keywords = self
            .keywords
            .as_deref()
            .filter(|text| !text.trim().is_empty())
            .map(parse_keywords)
            .transpose()?;
        let agent = self.agent.map(|name| to_nfc(name.trim()).into());
        Ok(JournalFilter {
            keywords,
            since,
            until,
            kind,
            agent,
            id,
            limit,
            pruned,
        })
    }
}

pub fn run_journal(
    ctx: &Context,
    command: JournalCommand,
    out: CliOutput,
) -> Result<CommandOutcome> {
    match command {
        JournalCommand::Add {
            text,
            kind,
            agent,
            date,
            project,
            artifacts,
        } => {
            let written = add_journal_entry(
                ctx,
                JournalNote {
                    text: text_or_stdin(text)?,
                    kind,
                    agent,
                    project,
                    date,
                    artifacts,
                },
            )?;
            print_written_entry(
                &written,
                &say!(
                    "memory.added",
                    id = written.entry.id.as_deref().unwrap_or_default()
                ),
                out,
            )
        }
        JournalCommand::Query { terms, pruned } => print_entries(
            &warn_of_problems(query_journal(ctx, &terms.into_filter(pruned)?)?, out),
            &say!("memory.no_entries"),
            out,
        ),
        JournalCommand::Archive => {
            let done = archive_journal(ctx)?;
            let moved = say!(
                "memory.archived",
                archived = done.archived,
                pruned = done.pruned,
                active = done.active
            );
            let way_back = (done.pruned > 0).then(|| say!("memory.recoverable"));
            out.print_result(&done, &moved)?;
            way_back
                .filter(|_| !out.json)
                .map_or(Ok(()), |phrase| out.print_phrase(&phrase))
                .map(|()| CommandOutcome::Yes)
        }
        JournalCommand::Restore(terms) => {
            let n = warn_of_problems(restore_journal_entries(ctx, terms.into_filter(true)?)?, out)
                .len();
            out.print_result(&json!({ "restored": n }), &say!("memory.restored", n = n))
        }
    }
}

pub(super) fn print_written_entry(
    written: &JournalWriteOutcome,
    phrase: &Phrase,
    out: CliOutput,
) -> Result<CommandOutcome> {
    written
        .archive_error
        .iter()
        .for_each(|error| out.warn(&say!("memory.not_archived", cause = error.cause.clone())));
    out.print_result(
        &merge_objects(
            &written.entry,
            &json!({ "result": if written.created { "created" } else { "reused" } }),
        ),
        phrase,
    )
}

pub(super) fn print_entries(
    entries: &[LocatedJournalEntry],
    if_empty: &Phrase,
    out: CliOutput,
) -> Result<CommandOutcome> {
    if out.json {
        out.print_json(&entries)
    } else {
        print_blocks(entries.iter().map(entry_block), if_empty, out)
    }
    .map(|()| CommandOutcome::Yes)
}

fn entry_block(
    LocatedJournalEntry {
        entry, path, line, ..
    }: &LocatedJournalEntry,
) -> (String, String) {
    let JournalEntry {
        date,
        time,
        kind,
        route,
        project,
        id,
        ..
    } = entry;
    let clock = time
        .map(|time| time.strftime(" %H:%M").to_string())
        .unwrap_or_default();
    let (when, place) = (
        date.map(|date| format!("{date}{clock}")),
        format!("{}:{line}", path.display()),
    );
    let project = project
        .as_deref()
        .filter(|project| entry.author() != Some(project));
    let about = [
        when.as_deref(),
        entry.author(),
        kind.as_ref().map(JournalEntryKind::name),
        route.as_deref(),
        project,
        id.as_deref(),
    ];
    let artifacts = entry.artifacts.iter().map(|path| format!("\n→ {path}"));
    (
        about
            .into_iter()
            .flatten()
            .chain([&*place])
            .collect::<Vec<_>>()
            .join(" · "),
        [entry.text.clone()].into_iter().chain(artifacts).collect(),
    )
}
