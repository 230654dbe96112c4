//! `search` and `context`, and what the memory's other commands share.

mod facts;
mod journal;
mod lessons;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;

use super::out::{CliOutput, CommandOutcome};
use crate::base::error::Result;
use crate::base::json::merge_objects;
use crate::base::phrase::{Phrase, say};
use crate::base::text::{escape_for_terminal, escape_for_terminal_line, truncate_chars};
use crate::base::vocabulary::Vocabulary;
use crate::memory::access::MemoryResults;
use crate::memory::pack::select::load_context_record;
use crate::memory::rank::MemorySource;
use crate::memory::search::search_memory;
use crate::queue::context::Context;

pub use facts::{FactCommand, run_fact};
pub use journal::{JournalCommand, run_journal};
pub use lessons::{LessonCommand, run_lesson, run_rework_with_lesson};

/// A longer line of a hit is cut on the screen, in characters.
const LONGEST_LINE: usize = 400;

#[derive(clap::Args)]
pub struct SearchArgs {
    /// The words to look for
    #[arg(required = true, value_name = "TEXT")]
    words: Vec<String>,
    /// Look only there
    #[arg(long = "in", value_name = "SOURCE", value_delimiter = ',', ignore_case = true, value_parser = source_parser())]
    sources: Vec<MemorySource>,
    /// The most hits to give
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

fn source_parser() -> impl TypedValueParser<Value = MemorySource> {
    PossibleValuesParser::new(MemorySource::ALL.iter().map(|source| source.name()))
        .try_map(|name| MemorySource::named(&name.to_lowercase()).ok_or(name))
}

/// Files that could not be read go to standard error, and what the others hold is the answer.
fn warn_of_problems<T>(recalled: MemoryResults<T>, out: CliOutput) -> T {
    recalled
        .problems
        .iter()
        .for_each(|problem| out.warn(&problem.phrase()));
    recalled.found
}

/// Each has one line about it, and then its text, indented.
fn print_blocks(
    blocks: impl ExactSizeIterator<Item = (String, String)>,
    if_empty: &Phrase,
    out: CliOutput,
) -> Result<()> {
    if blocks.len() == 0 {
        return out.print_phrase(if_empty);
    }
    out.write(|to| {
        blocks.enumerate().try_for_each(|(at, (about, text))| {
            writeln!(
                to,
                "{}{}",
                if at > 0 { "\n" } else { "" },
                escape_for_terminal_line(&about)
            )?;
            let text = escape_for_terminal(&text);
            text.lines()
                .filter(|line| !line.trim().is_empty())
                .try_for_each(|line| writeln!(to, "  {line}"))
        })
    })
}

pub fn run_search(ctx: &Context, args: SearchArgs, out: CliOutput) -> Result<CommandOutcome> {
    let hits = warn_of_problems(
        search_memory(ctx, &args.words.join(" "), &args.sources, args.limit)?,
        out,
    );
    if out.json {
        return out.print_json(&hits).map(|()| CommandOutcome::Yes);
    }
    let shown = hits.iter().map(|hit| {
        let lines: Vec<String> = hit
            .text
            .lines()
            .map(|line| truncate_chars(line, LONGEST_LINE))
            .collect();
        (
            format!(
                "{}:{}  {}",
                hit.path.display(),
                hit.line,
                hit.source.label().text(out.lang)
            ),
            lines.join("\n"),
        )
    });
    print_blocks(shown, &say!("memory.no_hits"), out).map(|()| CommandOutcome::Yes)
}

pub fn run_context(ctx: &Context, id: &str, out: CliOutput) -> Result<CommandOutcome> {
    let attempt = &ctx.queue().resolve(id)?.attempt;
    let (id, context) = (&attempt.id, load_context_record(ctx, attempt)?);
    if out.json {
        return out
            .print_json(&merge_objects(&json!({ "request_id": id }), &context))
            .map(|()| CommandOutcome::Yes);
    }
    let left_out =
        (context.pack.left_out > 0).then(|| say!("memory.left_out", n = context.pack.left_out));
    let foreseen = (!context.given).then(|| say!("memory.not_given_yet", id = id));
    foreseen
        .into_iter()
        .chain(left_out)
        .chain(context.problems.iter().map(Phrase::verbatim))
        .for_each(|remark| out.warn(&remark));
    match context.pack.text.trim_start() {
        "" => out.print_phrase(&say!("memory.no_pack", id = id)),
        text => out.write(|to| to.write_all(escape_for_terminal(text).as_bytes())),
    }
    .map(|()| CommandOutcome::Yes)
}
