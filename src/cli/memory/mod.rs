//! `search` and `context`, and what the memory's other commands share.

mod facts;
mod journal;
mod lessons;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;

pub use facts::{Fact, fact};
pub use journal::{Journal, journal};
pub use lessons::{Lesson, lesson, rework};

use super::input::given;
use super::out::{Answer, Out};
use crate::memory::rank::Source;
use crate::model::error::Result;
use crate::model::json::merged;
use crate::model::phrase::{Phrase, say};
use crate::model::text::{shorten, visible, visible_line};
use crate::model::words::Vocabulary;
use crate::ops::Ops;
use crate::ops::memory::Recalled;

/// A longer line of a hit is cut on the screen, in characters.
const LONGEST_LINE: usize = 400;

#[derive(clap::Args)]
pub struct Search {
    /// The words to look for
    #[arg(required = true, value_name = "TEXT")]
    words: Vec<String>,
    /// Look only there
    #[arg(long = "in", value_name = "SOURCE", value_delimiter = ',', ignore_case = true, value_parser = source())]
    sources: Vec<Source>,
    /// The most hits to give
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

fn source() -> impl TypedValueParser<Value = Source> {
    PossibleValuesParser::new(Source::ALL.iter().map(|source| source.name()))
        .try_map(|name| Source::named(&name.to_lowercase()).ok_or(name))
}

/// Files that could not be read go to standard error, and what the others hold is the answer.
fn heeded<T>(recalled: Recalled<T>, out: Out) -> T {
    recalled.problems.iter().for_each(|problem| out.warn(&problem.phrase()));
    recalled.found
}

/// Each has one line about it, and then its text, indented.
fn blocks(blocks: impl ExactSizeIterator<Item = (String, String)>, if_empty: &Phrase, out: Out) -> Result<()> {
    if blocks.len() == 0 {
        return out.say(if_empty);
    }
    out.write(|to| {
        blocks.enumerate().try_for_each(|(at, (about, text))| {
            writeln!(to, "{}{}", if at > 0 { "\n" } else { "" }, visible_line(&about))?;
            let text = visible(&text);
            text.lines().filter(|line| !line.trim().is_empty()).try_for_each(|line| writeln!(to, "  {line}"))
        })
    })
}

pub fn search(ops: &Ops, args: Search, out: Out) -> Result<Answer> {
    let hits = heeded(ops.search(&args.words.join(" "), &args.sources, args.limit)?, out);
    if out.json {
        return out.json(&hits).map(|()| Answer::Yes);
    }
    let shown = hits.iter().map(|hit| {
        let lines: Vec<String> = hit.text.lines().map(|line| shorten(line, LONGEST_LINE)).collect();
        (format!("{}:{}  {}", hit.path.display(), hit.line, hit.source.label().text(out.lang)), lines.join("\n"))
    });
    blocks(shown, &say!("memory.no_hits"), out).map(|()| Answer::Yes)
}

pub fn context(ops: &Ops, id: &str, out: Out) -> Result<Answer> {
    let attempt = &ops.find(id)?.attempt;
    let (id, context) = (&attempt.id, ops.context(attempt)?);
    if out.json {
        return out.json(&merged(&json!({ "request_id": id }), &context)).map(|()| Answer::Yes);
    }
    let left_out = (context.pack.left_out > 0).then(|| say!("memory.left_out", n = context.pack.left_out));
    let foreseen = (!context.given).then(|| say!("memory.not_given_yet", id = id));
    foreseen
        .into_iter()
        .chain(left_out)
        .chain(context.problems.iter().map(Phrase::verbatim))
        .for_each(|remark| out.warn(&remark));
    match context.pack.text.trim_start() {
        "" => out.say(&say!("memory.no_pack", id = id)),
        text => out.write(|to| to.write_all(visible(text).as_bytes())),
    }
    .map(|()| Answer::Yes)
}
