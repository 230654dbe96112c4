//! `sophie show`: one attempt in full, with its hold, evidence, files and history.
//!
//! `text.rs` lays the attempt out for people, and `json.rs` has its JSON.

mod json;
mod text;

use serde::Serialize;

use self::json::ShowJson;
use crate::base::error::Result;
use crate::base::phrase::Lang;
use crate::checks::attempt_detail::{AttemptDetail, load_detail};
use crate::checks::attempt_evidence::{AttemptEvidence, load_evidence};
use crate::cli::flags::IdArg;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::memory::reader::require_readable;
use crate::queue::activity::{Activity, load_activity};
use crate::queue::context::Context;
use crate::queue::messages::{Mailbox, Message};

/// What the agent has reported while it ran, and what it has been told meanwhile.
#[derive(Serialize)]
struct LiveDetail {
    activity: Option<Activity>,
    messages: Vec<Message>,
}

pub fn run(ctx: &Context, args: IdArg, out: CliOutput) -> Result<CommandOutcome> {
    let item = ctx.queue().resolve(&args.id)?;
    require_readable(ctx, &item.attempt)?;
    let detail = load_detail(ctx, &item.attempt)?;
    let evidence = load_evidence(ctx, &detail);
    let live = LiveDetail {
        activity: load_activity(&ctx.workspace, &item.attempt.id),
        messages: Mailbox::of(&ctx.workspace, &item.attempt.id).messages(),
    };

    if out.json {
        out.print_json(&ShowJson::new(&detail, evidence.as_ref(), &live, out.lang))?;
    } else {
        let page = text::render(&detail, evidence.as_ref(), &live, out.lang);
        out.write(|stdout| stdout.write_all(page.as_bytes()))?;
    }
    Ok(CommandOutcome::Yes)
}

/// The attempt's own risks, followed by those that the evidence gate found.
fn risk_lines(
    detail: &AttemptDetail,
    evidence: Option<&AttemptEvidence>,
    lang: Lang,
) -> Vec<String> {
    let mut risks = detail.risks();
    if let Some(evidence) = evidence {
        risks.extend(evidence.risks());
    }
    risks.iter().map(|risk| risk.text(lang)).collect()
}
