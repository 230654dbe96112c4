//! `sophie context`: prints the context pack that an attempt was given, or would be given.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::id::RequestId;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::cli::flags::IdArg;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::memory::pack::ContextPackRecord;
use crate::memory::pack::select::load_context_record;
use crate::queue::context::Context;

#[derive(Serialize)]
struct ContextJson<'a> {
    request_id: &'a RequestId,
    #[serde(flatten)]
    record: &'a ContextPackRecord,
}

pub fn run(ctx: &Context, args: IdArg, out: CliOutput) -> Result<CommandOutcome> {
    let item = ctx.queue().resolve(&args.id)?;
    let id = &item.attempt.id;
    let record = load_context_record(ctx, &item.attempt)?;

    if out.json {
        out.print_json(&ContextJson {
            request_id: id,
            record: &record,
        })?;
    } else {
        print_pack(id, &record, out)?;
    }
    Ok(CommandOutcome::Yes)
}

fn print_pack(id: &RequestId, record: &ContextPackRecord, out: CliOutput) -> Result<()> {
    if !record.given {
        out.warn(&say!("memory.not_given_yet", id = id));
    }
    if record.pack.left_out > 0 {
        out.warn(&say!("memory.left_out", n = record.pack.left_out));
    }
    for work in &record.withheld {
        let why = work.reason.label();
        out.warn(&say!("memory.withheld", id = &work.request_id, why = why));
    }
    for problem in &record.problems {
        out.warn(&Phrase::verbatim(problem));
    }

    match record.pack.text.trim_start() {
        "" => out.print_phrase(&say!("memory.no_pack", id = id)),
        text => out.print_escaped(text),
    }
}
