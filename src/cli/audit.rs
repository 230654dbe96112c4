//! `audit`.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde_json::json;

use super::args::{clap_parser, parse_day};
use super::list::problem_json;
use super::out::{CliOutput, CommandOutcome, print_table};
use crate::base::error::Result;
use crate::base::json::escape_hidden_chars;
use crate::base::phrase::say;
use crate::base::text::{escape_for_terminal_line, truncate_to_width};
use crate::decision::audit::{AuditFilter, query_audit_trail, verify_workspace_audit};
use crate::document::signed_statement::AuditLink;
use crate::queue::audit::entry::AuditLine;
use crate::queue::context::Context;

/// In columns. JSON has all of a note.
const WIDEST_NOTE: usize = 60;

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

pub fn run(ctx: &Context, args: AuditArgs, out: CliOutput) -> Result<CommandOutcome> {
    if args.verify {
        return run_verify(ctx, args.head.as_ref(), out);
    }
    let zone = TimeZone::system();
    let since = args
        .since
        .and_then(|day| zone.to_timestamp(day.into()).ok());
    let notable = !args.jsonl && !out.json;
    let lines = query_audit_trail(
        ctx,
        &AuditFilter {
            id_prefix: args.id,
            since,
            notable_only: notable,
            limit: args.limit,
            words: args.keywords.unwrap_or_default(),
            decisions_only: args.decisions,
        },
    )?;
    if args.jsonl {
        let inert = |text: &[u8]| escape_hidden_chars(String::from_utf8_lossy(text).into());
        out.write(|to| {
            lines
                .iter()
                .try_for_each(|(_, text)| writeln!(to, "{}", inert(text)))
        })?;
    } else if out.json {
        out.print_json(&lines.iter().map(|(line, _)| line).collect::<Vec<_>>())?;
    } else {
        let row = |(AuditLine { seq, entry, .. }, _): &(AuditLine, _)| {
            vec![
                seq.to_string(),
                zone.to_datetime(entry.at)
                    .strftime("%Y-%m-%d %H:%M")
                    .to_string(),
                escape_for_terminal_line(&entry.by),
                entry.summary_label().text(out.lang),
                entry.request_id.to_string(),
                escape_for_terminal_line(
                    entry
                        .about
                        .digest
                        .as_ref()
                        .map_or("–", |digest| digest.short()),
                ),
                truncate_to_width(
                    &escape_for_terminal_line(&entry.detail_phrase().text(out.lang)),
                    WIDEST_NOTE,
                ),
            ]
        };
        print_table(
            &say!("audit.columns"),
            lines.iter().map(row).collect(),
            &say!("audit.empty"),
            out,
        )?;
    }
    Ok(CommandOutcome::Yes)
}

fn run_verify(ctx: &Context, kept: Option<&AuditLink>, out: CliOutput) -> Result<CommandOutcome> {
    let integrity = verify_workspace_audit(ctx, kept)?;
    let (head, faults) = (&integrity.head, &integrity.problems);
    if !out.json {
        faults
            .iter()
            .try_for_each(|fault| out.print_phrase(&fault.phrase()))?;
    }
    let listed: Vec<_> = faults
        .iter()
        .map(|fault| problem_json(fault, out.lang))
        .collect();
    let value = json!({ "intact": faults.is_empty(), "records": head.seq, "head": head.to_string(), "faults": listed });
    match faults.len() {
        0 => out.print_result(&value, &say!("audit.intact", n = head.seq, head = head)),
        n => out
            .print_result(&value, &say!("audit.broken", n = n))
            .map(|_| CommandOutcome::No),
    }
}
