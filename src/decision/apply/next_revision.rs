//! The next revision that a decision asks for: its text, and registering it.

use std::env;
use std::io::Write;

use super::lane::lane_settings;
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
use crate::document::header::DocumentHeader;
use crate::document::ticket::TicketKind;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::messages::request_with_own_messages;
use crate::queue::project_files::failed_check_lines;
use crate::queue::records::read_request_text;
use crate::queue::registrar::Registrar;
use crate::queue::state::FailureCause;
use crate::task::intake::amend::new_guards_in_note;
use crate::task::lookup::load_task_of;
use crate::task::request::{ticket_header_field, with_added_inputs};
use crate::workspace::workspace_command;

/// Registers the next revision, through the lane's own registrar if it has one, and returns its id.
///
/// Returns `None` if the revision is left to the hub, or if the lane's registrar does not say which
/// id it gave.
pub fn register_next_revision(
    ctx: &Context,
    attempt: &Attempt,
    decision: &Decision,
) -> Result<Option<RequestId>> {
    // The hub asks for approval of a guarded act first, and then passes the note on itself.
    if asks_for_guarded_act(ctx, attempt, decision)? {
        return Ok(None);
    }
    let text = revised_request(ctx, attempt, decision)?;
    let lane = attempt.lane.clone().unwrap_or_else(LaneName::main);
    let registrar = Registrar::open(&ctx.workspace, &lane, &attempt.goal)?;

    if let Some(settings) = lane_settings(ctx, attempt)
        && let Some(command) = &settings.register
    {
        let (_, draft) = registrar.draft_next_revision(attempt, &text)?;
        // The lane's registrar may well be `sophie register`, which takes the same lock.
        drop(registrar);
        let output = run_lane_registrar(ctx, settings, command, attempt, &lane, &draft)?;
        return match request_id_in_output(&output) {
            Some(id) if id == attempt.id => Err(Error::invalid(say!(
                "tool.reused",
                program = &command.program,
                id = id
            ))),
            Some(id) => Ok(Some(id)),
            None => Ok(ctx.queue().get(attempt)?.attempt.superseded_by),
        };
    }

    if let Some(latest) = ctx.queue().get(attempt)?.attempt.superseded_by {
        return Err(Error::refused(say!(
            "error.superseded",
            id = &attempt.id,
            latest = latest
        )));
    }
    let registration = registrar.register_next_revision(attempt, &text)?;
    Ok(Some(registration.request_id))
}

/// Sends a bare request back, because its approved change did not land.
pub fn register_after_failed_landing(ctx: &Context, attempt: &Attempt, reason: &str) -> Result<()> {
    let heading = say!("project.not_landed", id = &attempt.id).text(Lang::detect(attempt.title()));
    let request =
        request_with_own_messages(&ctx.workspace, attempt, &read_request_text(ctx, attempt)?);
    let text = format!(
        "{}\n\n## {heading}\n\n{}\n",
        request.trim_end(),
        to_blockquote(reason)
    );

    let lane = attempt.lane.clone().unwrap_or_else(LaneName::main);
    let registrar = Registrar::open(&ctx.workspace, &lane, &attempt.goal)?;
    if ctx.queue().get(attempt)?.attempt.superseded_by.is_none() {
        registrar.register_next_revision(attempt, &text)?;
    }
    Ok(())
}

/// Whether the decision's note asks a task's step for an act that the task has not been held for.
fn asks_for_guarded_act(ctx: &Context, attempt: &Attempt, decision: &Decision) -> Result<bool> {
    if decision.is_approval() || !attempt.is_instruction(decision) {
        return Ok(false);
    }
    let Some(task) = load_task_of(ctx, attempt)? else {
        return Ok(false);
    };
    Ok(!new_guards_in_note(ctx, &task, &decision.note).is_empty())
}

fn revised_request(ctx: &Context, attempt: &Attempt, decision: &Decision) -> Result<String> {
    let mut fixes = binding_fixes(ctx, attempt)?;
    fixes.extend(failed_check_lines(&ctx.workspace, attempt));
    let mut text =
        request_with_own_messages(&ctx.workspace, attempt, &read_request_text(ctx, attempt)?);
    if attempt.is_instruction(decision) {
        text = with_note(&text, attempt, decision, &fixes);
    }
    text = with_added_inputs(&text, &decision.inputs);
    if decision.is_approval() {
        text = with_grants(&text, attempt);
    }
    Ok(text)
}

/// Returns the evidence gate's fixes if the gate has failed the attempt. Findings that are only
/// advice reach the worker only if the person passes them on.
fn binding_fixes(ctx: &Context, attempt: &Attempt) -> Result<Vec<Phrase>> {
    if attempt.cause() != Some(FailureCause::Unsupported) {
        return Ok(Vec::new());
    }
    match load_evidence(ctx, &load_detail(ctx, attempt)?) {
        Some(evidence) => Ok(evidence.required_fixes()),
        None => Ok(Vec::new()),
    }
}

/// Adds a section with what the person said. The note is quoted, so that no line of it can be taken
/// for a header.
fn with_note(request: &str, attempt: &Attempt, decision: &Decision, fixes: &[Phrase]) -> String {
    let lang = Lang::detect(&format!("{} {}", attempt.title(), decision.note));
    let id = &attempt.id;
    let (heading, closing) = match decision.decision {
        DecisionVerb::Answer => (say!("rework.answer", id = id), say!("rework.go_on")),
        DecisionVerb::Approve => (say!("rework.allowed", id = id), say!("rework.go_on")),
        _ => (say!("rework.heading", id = id), say!("rework.narrow")),
    };
    let mut parts = vec![
        request.trim_end().to_owned(),
        format!("## {}", heading.text(lang)),
        to_blockquote(&decision.note),
    ];
    if !decision.inputs.is_empty() {
        let paths = decision.inputs.join("`, `");
        parts.push(say!("rework.added_sources", paths = paths).text(lang));
    }

    let other_fixes: Vec<String> = fixes
        .iter()
        .filter(|fix| !note_contains(&decision.note, fix))
        .map(|fix| fix.text(lang))
        .collect();
    if !other_fixes.is_empty() {
        parts.push(say!("rework.failed_claims").text(lang));
        parts.push(to_blockquote(&other_fixes.join("\n")));
    }
    if let Some(response) = &attempt.response_file {
        if !response.document.questions.is_empty() {
            parts.push(say!("rework.remains").text(lang));
            parts.push(to_blockquote(&response.document.questions.join("\n")));
        }
        parts.push(say!("rework.earlier", path = response.path().display()).text(lang));
    }
    parts.push(closing.text(lang));
    parts.join("\n\n") + "\n"
}

/// Whether the note already has the fix, in either language.
fn note_contains(note: &str, fix: &Phrase) -> bool {
    note.contains(&fix.text(Lang::En)) || note.contains(&fix.text(Lang::Ko))
}

/// Adds the acts that a step stopped for to its ticket, because approving the stop allows them.
fn with_grants(request: &str, attempt: &Attempt) -> String {
    let Some(mut ticket) = attempt.ticket().cloned() else {
        return request.to_owned();
    };
    if let TicketKind::Step(assignment) = &mut ticket.part
        && let Some(findings) = attempt.findings()
    {
        let acts = findings
            .stops
            .iter()
            .filter_map(|stop| stop.condition.act_allowed_by_approval());
        assignment.granted.extend(acts);
    }
    DocumentHeader::parse(request).render_with_changes(&[ticket_header_field(&ticket)])
}

/// Runs the lane's registrar, and returns its output. It gets `text` both as its input and in a
/// temporary file, whose path replaces the argument `{body}`.
fn run_lane_registrar(
    ctx: &Context,
    settings: &LaneSettings,
    template: &CommandLine,
    attempt: &Attempt,
    lane: &LaneName,
    text: &str,
) -> Result<String> {
    let mut file = tempfile::Builder::new()
        .suffix("-request.md")
        .tempfile()
        .at(&env::temp_dir())?;
    file.write_all(text.as_bytes()).at(file.path())?;

    let mut command_line = template.clone();
    for arg in &mut command_line.args {
        match arg.as_str() {
            "{goal}" => *arg = attempt.goal.to_string(),
            "{body}" => *arg = file.path().to_string_lossy().into_owned(),
            _ => {}
        }
    }
    let mut command = workspace_command(&ctx.workspace, &command_line);
    command
        .env("SOPHIE_LANE", &**lane)
        .env("SOPHIE_GOAL_ID", &*attempt.goal)
        .env("SOPHIE_REQUEST", file.path());
    Ok(program::run_tool(command, text, settings.timeout())?)
}

/// Reads `request_id` from a JSON object that is either the whole output or its last line.
fn request_id_in_output(output: &str) -> Option<RequestId> {
    let last_line = output.lines().last().unwrap_or_default();
    let object = JsonObject::parse(output)
        .or_else(|_| JsonObject::parse(last_line))
        .ok()?;
    RequestId::new(object.text(&["request_id"])?).ok()
}
