//! The next revision that a decision asks for.

use std::io::Write;

use super::apply::lane_settings;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::id::{LaneName, RequestId};
use crate::base::json::JsonObject;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::program;
use crate::base::text::to_blockquote;
use crate::checks::attempt_detail::load_detail;
use crate::checks::attempt_evidence::load_evidence;
use crate::config::settings::{CommandLine, LaneSettings};
use crate::document::decision::{Decision, DecisionVerb};
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::ticket::TicketKind;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::records::read_request_text;
use crate::queue::registrar::Registrar;
use crate::queue::state::FailureCause;
use crate::task::amend::new_guards_in_note;

/// Registers it, through the lane's own registrar if it has one. That one may not say the id.
pub fn register_next_revision(
    ctx: &Context,
    attempt: &Attempt,
    decision: &Decision,
) -> Result<Option<RequestId>> {
    let instructs = !decision.is_approval() && attempt.is_instruction(decision);
    // A note that asks for a guarded act needs a yes first. The hub asks for that, and then passes it on.
    let task = attempt
        .hub_task()
        .filter(|_| instructs)
        .map(|id| ctx.queue().require_task(id))
        .transpose()?;
    if task.is_some_and(|task| !new_guards_in_note(ctx, &task, &decision.note).is_empty()) {
        return Ok(None);
    }
    // Findings that are only advice reach the worker if the person passes them on, not otherwise.
    let binding = attempt.cause() == Some(FailureCause::Unsupported);
    let evidence = binding
        .then(|| load_detail(ctx, attempt))
        .transpose()?
        .and_then(|detail| load_evidence(ctx, &detail));
    let text = with_note(
        &read_request_text(ctx, attempt)?,
        attempt,
        decision,
        &evidence
            .map(|evidence| evidence.required_fixes())
            .unwrap_or_default(),
    );
    let text = if decision.is_approval() {
        with_grants(&text, attempt)
    } else {
        text
    };
    let lane = attempt.lane.clone().unwrap_or_else(LaneName::main);
    let desk = Registrar::open(&ctx.workspace, &lane, &attempt.goal)?;
    let Some((settings, registrar)) =
        lane_settings(ctx, attempt).and_then(|lane| Some((lane, lane.register.as_ref()?)))
    else {
        return match ctx.queue().get(attempt)?.attempt.superseded_by {
            Some(latest) => Err(Error::refused(say!(
                "error.superseded",
                id = &attempt.id,
                latest = latest
            ))),
            None => Ok(Some(
                desk.register_next_revision(attempt, &text)?.request_id,
            )),
        };
    };
    let (_, text) = desk.draft_next_revision(attempt, &text)?;
    // The lane's registrar may well be `sophie register`, which takes the same lock.
    drop(desk);
    let printed = call_lane_registrar(ctx, settings, registrar, attempt, &lane, &text)?;
    let said = [printed.as_str(), printed.lines().last().unwrap_or_default()]
        .into_iter()
        .find_map(|text| JsonObject::parse(text).ok());
    match said
        .as_ref()
        .and_then(|object| RequestId::new(object.text(&["request_id"])?).ok())
    {
        Some(id) if id == attempt.id => Err(Error::invalid(say!(
            "tool.reused",
            program = &registrar.program,
            id = id
        ))),
        Some(id) => Ok(Some(id)),
        None => Ok(ctx.queue().get(attempt)?.attempt.superseded_by),
    }
}

fn call_lane_registrar(
    ctx: &Context,
    settings: &LaneSettings,
    registrar: &CommandLine,
    attempt: &Attempt,
    lane: &LaneName,
    text: &str,
) -> Result<String> {
    let mut file = tempfile::Builder::new()
        .suffix("-request.md")
        .tempfile()
        .at(&std::env::temp_dir())?;
    file.write_all(text.as_bytes()).at(file.path())?;
    let fill = |arg: &String| match arg.as_str() {
        "{goal}" => attempt.goal.to_string(),
        "{body}" => file.path().to_string_lossy().into_owned(),
        _ => arg.clone(),
    };
    let line = CommandLine {
        program: registrar.program.clone(),
        args: registrar.args.iter().map(fill).collect(),
    };
    let mut command = crate::workspace::workspace_command(&ctx.workspace, &line);
    command
        .env("SOPHIE_LANE", &**lane)
        .env("SOPHIE_GOAL_ID", &*attempt.goal)
        .env("SOPHIE_REQUEST", file.path());
    Ok(program::run_tool(command, text, settings.timeout())?)
}

/// The request as it was, and after it what the person said. That is quoted, so that no line of it
/// can be taken for a header.
fn with_note(request: &str, attempt: &Attempt, decision: &Decision, fixes: &[Phrase]) -> String {
    if !attempt.is_instruction(decision) {
        return request.to_owned();
    }
    let lang = Lang::detect(&format!("{} {}", attempt.title(), decision.note));
    let words = |phrase: Phrase| phrase.text(lang);
    let (heading, closing) = match decision.decision {
        DecisionVerb::Answer => (
            say!("rework.answer", id = &attempt.id),
            say!("rework.go_on"),
        ),
        DecisionVerb::Approve => (
            say!("rework.allowed", id = &attempt.id),
            say!("rework.go_on"),
        ),
        _ => (
            say!("rework.heading", id = &attempt.id),
            say!("rework.narrow"),
        ),
    };
    let mut parts = vec![
        request.trim_end().to_owned(),
        format!("## {}", words(heading)),
        to_blockquote(&decision.note),
    ];
    let unsaid = fixes.iter().filter(|fix| {
        [Lang::En, Lang::Ko]
            .iter()
            .all(|lang| !decision.note.contains(&fix.text(*lang)))
    });
    let unsaid: Vec<String> = unsaid.map(|fix| fix.text(lang)).collect();
    if !unsaid.is_empty() {
        parts.extend([
            words(say!("rework.failed_claims")),
            to_blockquote(&unsaid.join("\n")),
        ]);
    }
    if let Some(response) = &attempt.response_file {
        if !response.doc.questions.is_empty() {
            parts.extend([
                words(say!("rework.remains")),
                to_blockquote(&response.doc.questions.join("\n")),
            ]);
        }
        parts.push(words(say!(
            "rework.earlier",
            path = response.path().display()
        )));
    }
    parts.push(words(closing));
    parts.join("\n\n") + "\n"
}

/// A yes to a step's stop allows what it stopped for.
fn with_grants(request: &str, attempt: &Attempt) -> String {
    let Some(mut ticket) = attempt.ticket().cloned() else {
        return request.to_owned();
    };
    if let TicketKind::Step(assignment) = &mut ticket.part {
        assignment.granted.extend(
            attempt
                .findings()
                .iter()
                .flat_map(|found| &found.stops)
                .filter_map(|stop| stop.condition.act_allowed_by_approval()),
        );
    }
    DocumentHeader::parse(request).render_with_changes(&[(
        HeaderKey::Ticket,
        Some(serde_json::json!(ticket).to_string()),
    )])
}
