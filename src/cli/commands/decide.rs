//! `sophie approve`, `rework`, `escalate`, `answer` and `reject`: each decides one hold.
//!
//! A decision made here takes effect at once, with none of the console's undo window.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::lesson::describe_saved_lesson;
use super::revert::warn_of_left_changes;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::id::{HoldId, RequestId};
use crate::base::path_mentions::marked_paths;
use crate::base::phrase::{Phrase, say};
use crate::base::time::parse_duration;
use crate::cli::flags::{IdArg, clap_parser};
use crate::cli::input::read_file_or_stdin;
use crate::cli::invocation::Invocation;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::decision::decide::{
    AppliedDecision, DecisionInput, decide_and_apply, error_after_decision, unrouted_answer_warning,
};
use crate::document::decision::{Annotations, DecisionVerb, HoldKind, LaneNotification};
use crate::memory::lessons::save_lesson_from_attempt;
use crate::notify::spawn_notifier;
use crate::queue::context::Context;
use crate::queue::project_files::{LandingRecord, finished_landing};

#[derive(clap::Args)]
pub struct DecideArgs {
    #[command(flatten)]
    target: IdArg,
    #[command(flatten)]
    options: DecisionOptions,
}

#[derive(clap::Args)]
pub struct ApproveArgs {
    #[command(flatten)]
    common: DecideArgs,
    /// How long the release holds, such as 2h [default: approval.expires, else for good]
    #[arg(long, value_name = "TIME", value_parser = clap_parser(parse_duration))]
    expires: Option<Duration>,
    /// For an agent's request to use a tool: allow the same for the rest of its task
    #[arg(long)]
    for_task: bool,
}

#[derive(clap::Args)]
pub struct ReworkArgs {
    #[command(flatten)]
    common: DecideArgs,
    /// Also keep the reason as a lesson for later work of the same route
    #[arg(long)]
    lesson: bool,
    #[command(flatten)]
    sources: AddedSources,
}

#[derive(clap::Args)]
pub struct AnswerArgs {
    #[command(flatten)]
    common: DecideArgs,
    /// Read the answer from a file, or - for standard input
    #[arg(long, value_name = "FILE", conflicts_with = "message")]
    file: Option<PathBuf>,
    #[command(flatten)]
    sources: AddedSources,
}

#[derive(clap::Args)]
struct AddedSources {
    /// A file, folder or URL to add to the task's sources; may be repeated
    #[arg(short, long, value_name = "PATH")]
    input: Vec<PathBuf>,
}

impl AddedSources {
    /// The sources are reason enough, so a decision that has them needs no note.
    fn add_to(self, decision: &mut DecisionInput, out: CliOutput) {
        if decision.note.trim().is_empty() && !self.input.is_empty() {
            decision.note = say!("rework.see_sources").text(out.lang);
        }
        decision.sources = self.input;
    }
}

#[derive(clap::Args)]
pub struct DecisionOptions {
    /// The reason. Rework, escalate, answer and overrides need one
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
    /// Refuse unless the files still have this digest, as `pending --json` gave it
    #[arg(long, value_parser = clap_parser(|text| Ok(Digest::parse(text))))]
    digest: Option<Digest>,
}

impl DecisionOptions {
    pub fn into_input(self, verb: DecisionVerb) -> DecisionInput {
        DecisionInput {
            verb,
            note: self.message.unwrap_or_default(),
            annotations: Annotations::default(),
            sources: Vec::new(),
            seen_digest: self.digest,
            seen_kind: None,
            expires_after: None,
            may_prompt: io::stderr().is_terminal(),
        }
    }
}

/// Makes a decision whose verb has no flags of its own.
pub fn run(
    ctx: &Context,
    verb: DecisionVerb,
    args: DecideArgs,
    out: CliOutput,
) -> Result<CommandOutcome> {
    decide_and_print(ctx, &args.target.id, &args.options.into_input(verb), out)
}

pub fn run_approve(ctx: &Context, args: ApproveArgs, out: CliOutput) -> Result<CommandOutcome> {
    let mut input = args.common.options.into_input(DecisionVerb::Approve);
    input.expires_after = args.expires;
    input.annotations.for_task = args.for_task;
    decide_and_print(ctx, &args.common.target.id, &input, out)
}

pub fn run_answer(
    invocation: &Invocation,
    mut args: AnswerArgs,
    out: CliOutput,
) -> Result<CommandOutcome> {
    if let Some(file) = &args.file {
        args.common.options.message = Some(read_file_or_stdin(file)?);
    }
    let ctx = invocation.open_context()?;
    let mut input = args.common.options.into_input(DecisionVerb::Answer);
    args.sources.add_to(&mut input, out);

    // Work that has stopped for want of a source has asked no question, but a source answers it.
    let brings_sources = !input.sources.is_empty() || !marked_paths(&input.note).is_empty();
    if brings_sources
        && let Some(hold) = ctx.queue().resolve(&args.common.target.id)?.open_hold()
        && hold.kind == HoldKind::Stop
        && hold.is_reworkable
    {
        input.verb = DecisionVerb::Rework;
    }
    decide_and_print(&ctx, &args.common.target.id, &input, out)
}

pub fn run_rework(ctx: &Context, args: ReworkArgs, out: CliOutput) -> Result<CommandOutcome> {
    let id = &args.common.target.id;
    let reason = args.common.options.message.clone();
    let mut input = args.common.options.into_input(DecisionVerb::Rework);
    args.sources.add_to(&mut input, out);
    if !args.lesson {
        return decide_and_print(ctx, id, &input, out);
    }

    // After the rework, the same id may stand for the next revision.
    let item = ctx.queue().resolve(id)?;
    let outcome = decide_and_print(ctx, id, &input, out)?;

    // The rework stands even if its reason cannot be kept, so that is only a warning.
    match save_lesson_from_attempt(ctx, &item.attempt, reason.as_deref()) {
        Ok(_) if out.json => {}
        Ok(lesson) => out.print_phrase(&describe_saved_lesson(&lesson))?,
        Err(error) => out.warn(&say!(
            "memory.lesson_not_kept",
            id = &item.attempt.id,
            cause = error.cause
        )),
    }
    Ok(outcome)
}

fn decide_and_print(
    ctx: &Context,
    id: &str,
    input: &DecisionInput,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let item = ctx.queue().resolve(id)?;
    let applied = decide_and_apply(ctx, &item.attempt, input)?;
    if let Some(warning) = unrouted_answer_warning(ctx, &applied) {
        out.warn(&warning);
    }
    warn_if_undelivered(&applied, out);
    let unseen_wrong = &applied.decision.annotations.unseen_wrong;
    if let Some(first) = unseen_wrong.first() {
        out.warn(&say!(
            "done.unseen_wrong",
            n = unseen_wrong.len(),
            quote = first.readable_quote()
        ));
    }

    // The decision is on disk, so an escalation is announced even if printing fails.
    let landing = finished_landing(&ctx.workspace, &applied.attempt);
    let mut message = describe_decision(&applied);
    if let Some(landing) = &landing {
        message = say!(
            "project.after_decision",
            decided = message,
            landed = landing.phrase()
        );
    }
    let json = DecisionJson {
        landing,
        ..DecisionJson::new(&applied)
    };
    let print_result = out
        .print_result(&json, &message)
        .map_err(|error| error_after_decision(&applied.attempt, error));
    if input.verb == DecisionVerb::Escalate
        && let Err(error) = spawn_notifier(ctx, &applied.attempt)
    {
        out.warn(&error.cause);
    }
    print_result?;
    warn_of_left_changes(ctx, &applied.attempt, out);
    Ok(CommandOutcome::Yes)
}

/// Warns if the lane's `on_decision` command has failed to take the decision.
pub fn warn_if_undelivered(applied: &AppliedDecision, out: CliOutput) {
    let history = applied.attempt.hold_history(&applied.hold);
    if let Some((_, LaneNotification::Failed(error))) = &history.lane_notification {
        out.warn(&say!(
            "problem.undelivered",
            id = &applied.hold,
            error = error
        ));
    }
}

pub fn describe_decision(applied: &AppliedDecision) -> Phrase {
    if applied.decision.annotations.for_task {
        return say!("live.allows_for_task");
    }
    applied
        .decision
        .applied_message(&applied.hold, applied.next_request.as_ref())
}

#[derive(Serialize)]
pub struct DecisionJson {
    id: HoldId,
    request_id: RequestId,
    decision: DecisionVerb,
    kind: HoldKind,
    digest: Digest,
    release: bool,
    next_request_id: Option<RequestId>,
    /// The sources that an answer or a rework has added.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    inputs: Vec<String>,
    #[serde(flatten)]
    annotations: Annotations,
    expires_at: Option<Timestamp>,
    signed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    landing: Option<LandingRecord>,
}

impl DecisionJson {
    pub fn new(applied: &AppliedDecision) -> Self {
        let decision = &applied.decision;
        Self {
            id: applied.hold.clone(),
            request_id: applied.attempt.id.clone(),
            decision: decision.decision,
            kind: decision.kind,
            digest: decision.digest.clone(),
            release: decision.release,
            next_request_id: applied.next_request.clone(),
            inputs: decision.inputs.clone(),
            annotations: decision.annotations.clone(),
            expires_at: decision.expires_at,
            signed: decision.signature.is_some(),
            landing: None,
        }
    }
}
