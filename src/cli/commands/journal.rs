//! `sophie journal add`, `query`, `archive` and `restore`: the team's journal.

use jiff::civil::Date;
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::id::AgentName;
use crate::base::phrase::{Phrase, say};
use crate::base::text::to_nfc;
use crate::cli::flags::{clap_parser, parse_day};
use crate::cli::input::text_or_stdin;
use crate::cli::json::WriteResult;
use crate::cli::layout::{TextBlock, print_blocks};
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::cli::warnings::warn_of_unreadable_memory;
use crate::memory::journal::commands::{
    JournalNote, JournalWriteOutcome, add_journal_entry, archive_journal, query_journal,
    restore_journal_entries,
};
use crate::memory::journal::{JournalEntry, JournalEntryKind, JournalFilter, LocatedJournalEntry};
use crate::memory::parse_keywords;
use crate::queue::context::Context;

const MAX_KIND_BYTES: usize = 100;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum JournalCommand {
    /// Add an entry
    Add(AddArgs),
    /// Find entries, the newest first, in the archives too
    Query(QueryArgs),
    /// Move old entries to monthly archives, and prune those of no lasting use
    Archive,
    /// Move pruned entries to their archives: those that match, or else all
    Restore(JournalFilterArgs),
}

#[derive(clap::Args)]
pub struct AddArgs {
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
}

#[derive(clap::Args)]
pub struct QueryArgs {
    #[command(flatten)]
    filter: JournalFilterArgs,
    /// Look among the entries that were pruned instead
    #[arg(long)]
    pruned: bool,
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

#[derive(Serialize)]
struct WrittenEntryJson<'a> {
    #[serde(flatten)]
    entry: &'a JournalEntry,
    result: WriteResult,
}

#[derive(Serialize)]
struct RestoreJson {
    restored: usize,
}

pub fn run(ctx: &Context, command: JournalCommand, out: CliOutput) -> Result<CommandOutcome> {
    match command {
        JournalCommand::Add(args) => add(ctx, args, out)?,
        JournalCommand::Query(args) => query(ctx, args, out)?,
        JournalCommand::Archive => archive(ctx, out)?,
        JournalCommand::Restore(args) => restore(ctx, args, out)?,
    }
    Ok(CommandOutcome::Yes)
}

fn add(ctx: &Context, args: AddArgs, out: CliOutput) -> Result<()> {
    let note = JournalNote {
        text: text_or_stdin(args.text)?,
        kind: args.kind,
        agent: args.agent,
        project: args.project,
        date: args.date,
        artifacts: args.artifacts,
    };
    let outcome = add_journal_entry(ctx, note)?;
    let id = outcome.entry.id.as_deref().unwrap_or_default();
    print_written_entry(&outcome, &say!("memory.added", id = id), out)
}

fn query(ctx: &Context, args: QueryArgs, out: CliOutput) -> Result<()> {
    let mut filter = args.filter.into_filter()?;
    filter.pruned = args.pruned;
    let entries = warn_of_unreadable_memory(query_journal(ctx, &filter)?, out);
    print_entries(&entries, &say!("memory.no_entries"), out)
}

fn archive(ctx: &Context, out: CliOutput) -> Result<()> {
    let counts = archive_journal(ctx)?;
    let summary = say!(
        "memory.archived",
        archived = counts.archived,
        pruned = counts.pruned,
        active = counts.active
    );
    out.print_result(&counts, &summary)?;
    if counts.pruned > 0 && !out.json {
        out.print_phrase(&say!("memory.recoverable"))?;
    }
    Ok(())
}

fn restore(ctx: &Context, args: JournalFilterArgs, out: CliOutput) -> Result<()> {
    let mut filter = args.into_filter()?;
    filter.pruned = true;
    let entries = warn_of_unreadable_memory(restore_journal_entries(ctx, filter)?, out);
    let restored = entries.len();
    out.print_result(
        &RestoreJson { restored },
        &say!("memory.restored", n = restored),
    )
}

fn parse_entry_kind(text: &str) -> Result<JournalEntryKind, Phrase> {
    if !text.contains(char::is_alphanumeric) || text.len() > MAX_KIND_BYTES {
        return Err(say!("error.bad_type", most = MAX_KIND_BYTES));
    }
    Ok(JournalEntryKind::new(text))
}

impl JournalFilterArgs {
    /// Checks the flags, and makes of them a filter over the entries that are not pruned.
    fn into_filter(self) -> Result<JournalFilter> {
        if let (Some(since), Some(until)) = (self.since, self.until)
            && since > until
        {
            return Err(Error::invalid(say!(
                "error.no_days",
                since = since,
                until = until
            )));
        }
        let keywords = match &self.keywords {
            Some(text) if !text.trim().is_empty() => Some(parse_keywords(text)?),
            _ => None,
        };
        Ok(JournalFilter {
            keywords,
            since: self.since,
            until: self.until,
            kind: self.kind,
            agent: self.agent.map(|name| to_nfc(name.trim()).into()),
            id: self.id,
            limit: self.limit,
            pruned: false,
        })
    }
}

/// Prints the entry that was just written under `--json`, and otherwise `summary`.
pub fn print_written_entry(
    outcome: &JournalWriteOutcome,
    summary: &Phrase,
    out: CliOutput,
) -> Result<()> {
    if let Some(error) = &outcome.archive_error {
        out.warn(&say!("memory.not_archived", cause = error.cause.clone()));
    }
    let result = if outcome.created {
        WriteResult::Created
    } else {
        WriteResult::Reused
    };
    out.print_result(
        &WrittenEntryJson {
            entry: &outcome.entry,
            result,
        },
        summary,
    )
}

pub fn print_entries(
    entries: &[LocatedJournalEntry],
    if_empty: &Phrase,
    out: CliOutput,
) -> Result<()> {
    if out.json {
        out.print_json(&entries)
    } else {
        print_blocks(entries.iter().map(entry_block), if_empty, out)
    }
}

fn entry_block(located: &LocatedJournalEntry) -> TextBlock {
    let mut text = located.entry.text.clone();
    for path in &located.entry.artifacts {
        text += &format!("\n→ {path}");
    }
    TextBlock {
        heading: entry_heading(located),
        text,
    }
}

/// `date time · author · type · route · project · id · path:line`, without the unknown parts.
fn entry_heading(located: &LocatedJournalEntry) -> String {
    let entry = &located.entry;
    let mut parts = Vec::new();
    match (entry.date, entry.time) {
        (Some(date), Some(time)) => parts.push(format!("{date} {}", time.strftime("%H:%M"))),
        (Some(date), None) => parts.push(date.to_string()),
        (None, _) => {}
    }
    if let Some(author) = entry.author() {
        parts.push(author.to_owned());
    }
    if let Some(kind) = &entry.kind {
        parts.push(kind.name().to_owned());
    }
    if let Some(route) = &entry.route {
        parts.push(route.clone());
    }
    if let Some(project) = &entry.project
        && entry.author() != Some(project)
    {
        parts.push(project.clone());
    }
    if let Some(id) = &entry.id {
        parts.push(id.clone());
    }
    parts.push(format!("{}:{}", located.path.display(), located.line));
    parts.join(" · ")
}
