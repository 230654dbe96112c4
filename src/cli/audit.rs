//! `audit`.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde_json::json;

use super::args::{day, parsed};
use super::list::problem_json;
use super::out::{Answer, Out, table};
use crate::model::audit::{Line, Link};
use crate::model::error::Result;
use crate::model::json::escaped;
use crate::model::phrase::say;
use crate::model::text::{clip, visible_line};
use crate::ops::Ops;
use crate::ops::audit::Filter;

/// In columns. JSON has all of a note.
const WIDEST_NOTE: usize = 60;

#[derive(clap::Args)]
pub struct Args {
    /// Only what is about this request, hold or task
    id: Option<String>,
    /// From this day on: a date, or an age such as 7d
    #[arg(long, value_name = "D", value_parser = parsed(day))]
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
    #[arg(long, requires = "verify", value_parser = parsed(|text| Link::parse(text).ok_or_else(|| say!("error.bad_head"))))]
    head: Option<Link>,
}

pub fn run(ops: &Ops, args: Args, out: Out) -> Result<Answer> {
    if args.verify {
        return verify(ops, args.head.as_ref(), out);
    }
    let zone = TimeZone::system();
    let since = args.since.and_then(|day| zone.to_timestamp(day.into()).ok());
    let notable = !args.jsonl && !out.json;
    let lines = ops.audit(&Filter {
        id: args.id,
        since,
        notable,
        limit: args.limit,
        words: args.keywords.unwrap_or_default(),
        decisions: args.decisions,
    })?;
    if args.jsonl {
        let inert = |text: &[u8]| escaped(String::from_utf8_lossy(text).into());
        out.write(|to| lines.iter().try_for_each(|(_, text)| writeln!(to, "{}", inert(text))))?;
    } else if out.json {
        out.json(&lines.iter().map(|(line, _)| line).collect::<Vec<_>>())?;
    } else {
        let row = |(Line { seq, entry, .. }, _): &(Line, _)| {
            vec![
                seq.to_string(),
                zone.to_datetime(entry.at).strftime("%Y-%m-%d %H:%M").to_string(),
                visible_line(&entry.by),
                entry.what().text(out.lang),
                entry.request_id.to_string(),
                visible_line(entry.about.digest.as_ref().map_or("–", |digest| digest.short())),
                clip(&visible_line(&entry.particulars().text(out.lang)), WIDEST_NOTE),
            ]
        };
        table(&say!("audit.columns"), lines.iter().map(row).collect(), &say!("audit.empty"), out)?;
    }
    Ok(Answer::Yes)
}

fn verify(ops: &Ops, kept: Option<&Link>, out: Out) -> Result<Answer> {
    let integrity = ops.verify_audit(kept)?;
    let (head, faults) = (&integrity.head, &integrity.faults);
    if !out.json {
        faults.iter().try_for_each(|fault| out.say(&fault.phrase()))?;
    }
    let listed: Vec<_> = faults.iter().map(|fault| problem_json(fault, out.lang)).collect();
    let value = json!({ "intact": faults.is_empty(), "records": head.seq, "head": head.to_string(), "faults": listed });
    match faults.len() {
        0 => out.report(&value, &say!("audit.intact", n = head.seq, head = head)),
        n => out.report(&value, &say!("audit.broken", n = n)).map(|_| Answer::No),
    }
}
