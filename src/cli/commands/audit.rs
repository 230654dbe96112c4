//! `sophie audit`: lists the audit trail, or with `--verify` checks that it is whole.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::json::escape_hidden_chars;
use crate::base::phrase::{Lang, say};
use crate::base::text::escape_for_terminal_line;
use crate::cli::flags::{clap_parser, parse_day};
use crate::cli::json::ProblemJson;
use crate::cli::layout::{DASH, print_table, short_cell};
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::decision::audit::{AuditFilter, query_audit_trail, verify_workspace_audit};
use crate::document::signed_statement::AuditLink;
use crate::queue::audit::entry::AuditLine;
use crate::queue::context::Context;

/// The table cuts a note to this many columns. JSON has all of it.
const MAX_NOTE_WIDTH: usize = 60;

#[derive(clap::Args)]
pub struct AuditArgs {
    /// Only what is about this request, hold or task
    id: Option<String>,
    /// From this day on: a date, or an age such as 7d
    #[arg(long, value_name = "D", value_parser = clap_parser(parse_day))]
    since: Option<Date>,
    /// Only lines that hold all of these words
    #[arg(long, value_name = "TEXT")]
    keywords: Option<String>,
    /// Only people's decisions, and not what ran
    #[arg(long)]
    decisions: bool,
    /// Only the last so many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Print the lines as they are stored, as JSON Lines
    #[arg(long)]
    jsonl: bool,
    /// Exit 1 if a line, or a record that it covers, has been edited, removed or moved
    #[arg(long, conflicts_with_all = ["id", "since", "keywords", "decisions", "limit", "jsonl"])]
    verify: bool,
    /// Also require this head, which an earlier --verify has printed
    #[arg(long, requires = "verify", value_parser = clap_parser(|text| AuditLink::parse(text).ok_or_else(|| say!("error.bad_head"))))]
    head: Option<AuditLink>,
}

#[derive(Serialize)]
struct IntegrityJson<'a> {
    intact: bool,
    records: u64,
    head: String,
    faults: Vec<ProblemJson<'a>>,
}

pub fn run(ctx: &Context, args: AuditArgs, out: CliOutput) -> Result<CommandOutcome> {
    if args.verify {
        verify(ctx, args.head.as_ref(), out)
    } else {
        list(ctx, args, out)
    }
}

fn list(ctx: &Context, args: AuditArgs, out: CliOutput) -> Result<CommandOutcome> {
    let zone = TimeZone::system();
    let filter = AuditFilter {
        id_prefix: args.id,
        since: args
            .since
            .and_then(|day| zone.to_timestamp(day.into()).ok()),
        notable_only: !args.jsonl && !out.json,
        limit: args.limit,
        words: args.keywords.unwrap_or_default(),
        decisions_only: args.decisions,
    };
    let lines = query_audit_trail(ctx, &filter)?;

    if args.jsonl {
        let stored_lines = lines
            .iter()
            .map(|(_, bytes)| escape_hidden_chars(String::from_utf8_lossy(bytes).into()));
        out.print_lines(stored_lines)?;
    } else if out.json {
        let parsed_lines: Vec<_> = lines.iter().map(|(line, _)| line).collect();
        out.print_json(&parsed_lines)?;
    } else {
        let rows = lines
            .iter()
            .map(|(line, _)| table_row(line, &zone, out.lang))
            .collect();
        print_table(&say!("audit.columns"), rows, &say!("audit.empty"), out)?;
    }
    Ok(CommandOutcome::Yes)
}

fn table_row(line: &AuditLine, zone: &TimeZone, lang: Lang) -> Vec<String> {
    let entry = &line.entry;
    let time = zone.to_datetime(entry.at).strftime("%Y-%m-%d %H:%M");
    let digest = entry.about.digest.as_ref().map_or(DASH, Digest::short);
    vec![
        line.seq.to_string(),
        time.to_string(),
        escape_for_terminal_line(&entry.by),
        entry.summary_label().text(lang),
        entry.request_id.to_string(),
        escape_for_terminal_line(digest),
        short_cell(&entry.detail_phrase().text(lang), MAX_NOTE_WIDTH),
    ]
}

fn verify(
    ctx: &Context,
    earlier_head: Option<&AuditLink>,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let integrity = verify_workspace_audit(ctx, earlier_head)?;
    let head = &integrity.head;
    let problems = &integrity.problems;
    let is_intact = problems.is_empty();

    if out.json {
        out.print_json(&IntegrityJson {
            intact: is_intact,
            records: head.seq,
            head: head.to_string(),
            faults: ProblemJson::list(problems, out.lang),
        })?;
    } else if is_intact {
        out.print_phrase(&say!("audit.intact", n = head.seq, head = head))?;
    } else {
        for problem in problems {
            out.print_phrase(&problem.phrase())?;
        }
        out.print_phrase(&say!("audit.broken", n = problems.len()))?;
    }
    Ok(CommandOutcome::yes_if(is_intact))
}
