//! `sophie search`: searches all of the team's memory, and prints the best hit first.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::base::error::Result;
use crate::base::phrase::{Lang, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::Vocabulary;
use crate::cli::layout::{TextBlock, print_blocks};
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::cli::warnings::warn_of_unreadable_memory;
use crate::memory::rank::MemorySource;
use crate::memory::search::{MemorySearchHit, search_memory};
use crate::queue::context::Context;

/// A longer line of a hit is cut on the screen. JSON has all of it.
const MAX_LINE_CHARS: usize = 400;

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

pub fn run(ctx: &Context, args: SearchArgs, out: CliOutput) -> Result<CommandOutcome> {
    let results = search_memory(ctx, &args.words.join(" "), &args.sources, args.limit)?;
    let hits = warn_of_unreadable_memory(results, out);
    if out.json {
        out.print_json(&hits)?;
    } else {
        let blocks = hits.iter().map(|hit| hit_block(hit, out.lang));
        print_blocks(blocks, &say!("memory.no_hits"), out)?;
    }
    Ok(CommandOutcome::Yes)
}

fn hit_block(hit: &MemorySearchHit, lang: Lang) -> TextBlock {
    let source = hit.source.label().text(lang);
    let lines: Vec<String> = hit
        .text
        .lines()
        .map(|line| truncate_chars(line, MAX_LINE_CHARS))
        .collect();
    let mut heading = format!("{}:{}", hit.path.display(), hit.line);
    if let Some(place) = &hit.place {
        heading += &format!(" ({})", place.label().text(lang));
    }
    TextBlock {
        heading: format!("{heading}  {source}"),
        text: lines.join("\n"),
    }
}

/// Parses the value of `--in`, and lets `--help` list the sources.
fn source_parser() -> impl TypedValueParser<Value = MemorySource> {
    PossibleValuesParser::new(MemorySource::ALL.iter().map(|source| source.name()))
        .try_map(|name| MemorySource::from_name(&name.to_lowercase()).ok_or(name))
}
