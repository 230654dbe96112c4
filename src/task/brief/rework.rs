//! The brief that sends a step back: its previous brief, with what failed and no new condition.

use std::collections::BTreeSet;
use std::slice;

use crate::base::error::Result;
use crate::base::id::RequestId;
use crate::base::phrase::{Lang, say};
use crate::base::text::{to_blockquote, truncate_chars};
use crate::checks::attempt_detail::load_detail;
use crate::checks::attempt_evidence::load_evidence;
use crate::document::request::retarget_response_references;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::hold::HoldReason;
use crate::queue::hold::rules::shortfall_reasons;
use crate::queue::project_files::failed_check_lines;
use crate::queue::records::read_request_text;
use crate::queue::task::Task;
use crate::task::archive::archive_gate_fixes;
use crate::task::next::StartReason;
use crate::task::output::{answer_text, attempt_output_paths};

/// A longer review or answer is cut here, and the brief gives the path of the whole.
const MAX_QUOTE_CHARS: usize = 6000;

/// Returns the text of the request `id`, which replaces `previous`.
pub fn render_rework_brief(
    ctx: &Context,
    task: &Task,
    previous: &Attempt,
    id: &RequestId,
    reason: &StartReason,
) -> Result<String> {
    let lang = task.contract.lang();
    let brief = reusable_brief(ctx, task, previous, id)?;

    let (heading, feedback) = match reason {
        StartReason::Answered(answer) => (
            say!("rework.answer", id = &previous.id),
            quote_answers(ctx, task, slice::from_ref(answer))?,
        ),
        StartReason::Reviewed(reviews) => (
            say!("rework.heading", id = &previous.id),
            quote_answers(ctx, task, reviews)?,
        ),
        StartReason::ReturnedByPerson(record)
            if let Some(objection) = task.attempt(record).and_then(Attempt::landing_objection) =>
        {
            (
                say!("project.not_landed", id = &previous.id),
                objection.to_owned(),
            )
        }
        StartReason::ReturnedByPerson(record) => (
            say!("rework.heading", id = &previous.id),
            decision_note(task, record).unwrap_or_default(),
        ),
        StartReason::PreviousFailed | StartReason::Due => (
            say!("rework.checked", id = &previous.id),
            describe_faults(ctx, previous, lang)?,
        ),
    };
    let closing = match reason {
        StartReason::Answered(_) => say!("rework.go_on"),
        _ => say!("rework.narrow"),
    };

    let previous_files = response_and_output_paths(ctx, previous).join("`, `");
    let parts = [
        brief.trim_end().to_owned(),
        format!("## {}", heading.text(lang)),
        to_blockquote(&feedback),
        say!("rework.earlier", path = previous_files).text(lang),
        closing.text(lang),
    ];
    Ok(parts.join("\n\n") + "\n")
}

/// Returns the brief of `previous`, addressed to the request `id`. What people and reviewers have
/// added stays. What the hub's checks found earlier goes, since it is either mended or found again.
fn reusable_brief(
    ctx: &Context,
    task: &Task,
    previous: &Attempt,
    id: &RequestId,
) -> Result<String> {
    let text = read_request_text(ctx, previous)?;
    let mut brief = retarget_response_references(&text, &previous.id, id);
    for revision in task.attempts().filter(|other| other.goal == previous.goal) {
        let id = &revision.id;
        for title in [
            say!("rework.checked", id = id),
            say!("project.not_landed", id = id),
        ] {
            brief = without_section(&brief, &title.text(task.contract.lang()));
        }
    }
    Ok(brief)
}

/// Removes the section `title`. Other people's words in it are quoted, so it ends at the next
/// line that starts with `## `.
fn without_section(text: &str, title: &str) -> String {
    let Some((before, rest)) = text.split_once(&format!("\n## {title}\n")) else {
        return text.to_owned();
    };
    match rest.find("\n## ") {
        Some(next_heading) => format!("{before}{}", &rest[next_heading..]),
        None => before.to_owned(),
    }
}

/// Quotes what each of these attempts answered, under the name of its agent.
fn quote_answers(ctx: &Context, task: &Task, ids: &[RequestId]) -> Result<String> {
    let mut quotes = Vec::new();
    for attempt in ids.iter().filter_map(|id| task.attempt(id)) {
        let answer = truncate_chars(&answer_text(&load_detail(ctx, attempt)?), MAX_QUOTE_CHARS);
        let agent = attempt.agent().map_or("", |agent| agent);
        let paths = attempt_output_paths(&ctx.workspace, attempt).join(", ");
        quotes.push(format!("{agent} ({paths}):\n{answer}"));
    }
    Ok(quotes.join("\n"))
}

/// Returns the note of the decision that was applied to the attempt `id`.
fn decision_note(task: &Task, id: &RequestId) -> Option<String> {
    let attempt = task.attempt(id)?;
    let on_result = attempt.result_history.applied_decision();
    let recorded = on_result.or(attempt.stop_history.applied_decision())?;
    Some(recorded.decision.note.clone())
}

/// Says why the hub itself sends the attempt back, with one fault on each line.
fn describe_faults(ctx: &Context, attempt: &Attempt, lang: Lang) -> Result<String> {
    // Unsupported claims are listed one by one below.
    let mut faults = failed_check_lines(&ctx.workspace, attempt);
    let is_check_told = !faults.is_empty();
    for reason in shortfall_reasons(attempt) {
        match reason {
            HoldReason::UnsupportedClaims => {}
            HoldReason::CheckFailed(_) if is_check_told => {}
            other => faults.push(other.phrase()),
        }
    }
    faults.extend(archive_gate_fixes(&ctx.workspace, attempt, lang));
    if let Some(evidence) = load_evidence(ctx, &load_detail(ctx, attempt)?) {
        faults.extend(evidence.required_fixes());
    }
    if faults.is_empty() {
        faults.push(say!("reason.own_rework"));
    }

    let lines: Vec<String> = faults.iter().map(|fault| fault.text(lang)).collect();
    Ok(lines.join("\n"))
}

/// Returns the paths sorted, each once.
fn response_and_output_paths(ctx: &Context, attempt: &Attempt) -> Vec<String> {
    let mut paths = BTreeSet::from_iter(attempt_output_paths(&ctx.workspace, attempt));
    if let Some(response) = &attempt.response_file {
        paths.insert(response.path().display().to_string());
    }
    paths.into_iter().collect()
}
