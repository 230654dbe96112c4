//! The request that sends a step back: its brief, with just what failed and no new condition.

use std::collections::BTreeSet;

use super::archive::archive_gate_fixes;
use super::next::StartReason;
use super::reconcile::attempt_output_paths;
use crate::base::digest::ManifestRole;
use crate::base::error::Result;
use crate::base::id::RequestId;
use crate::base::phrase::{Phrase, say};
use crate::base::text::{to_blockquote, truncate_chars};
use crate::checks::attempt_detail::load_detail;
use crate::checks::attempt_evidence::load_evidence;
use crate::document::header::DocumentHeader;
use crate::document::request;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::hold::HoldReason;
use crate::queue::records::read_request_text;
use crate::queue::task::Task;

/// A reviewer's longer text is passed on by its path.
const LONGEST_QUOTE: usize = 6000;

/// The text of the request `id`, which replaces `earlier`. What people and reviewers have added stays. What the
/// check found in still earlier revisions goes, since it is either mended or said again.
pub(super) fn render_rework_brief(
    ctx: &Context,
    task: &Task,
    earlier: &Attempt,
    id: &RequestId,
    why: &StartReason,
) -> Result<String> {
    let words = |phrase: Phrase| phrase.text(task.contract.lang());
    let mut brief =
        request::retarget_response_references(&read_request_text(ctx, earlier)?, &earlier.id, id);
    for revision in task.attempts().filter(|other| other.goal == earlier.goal) {
        brief = without_section(&brief, &words(say!("rework.checked", id = &revision.id)));
    }
    let (heading, lines) = match why {
        StartReason::Answered(id) => (
            say!("rework.answer", id = &earlier.id),
            quote_answers(ctx, task, std::slice::from_ref(id))?,
        ),
        StartReason::Reviewed(ids) => (
            say!("rework.heading", id = &earlier.id),
            quote_answers(ctx, task, ids)?,
        ),
        StartReason::ReturnedByPerson(id) => {
            let made = task.attempt(id).and_then(|record| {
                record
                    .result_history
                    .applied_decision()
                    .or(record.stop_history.applied_decision())
            });
            (
                say!("rework.heading", id = &earlier.id),
                made.iter().map(|made| made.decision.note.clone()).collect(),
            )
        }
        StartReason::PreviousFailed | StartReason::Due => (
            say!("rework.checked", id = &earlier.id),
            rework_faults(ctx, task, earlier)?
                .into_iter()
                .map(words)
                .collect(),
        ),
    };
    let closing = if matches!(why, StartReason::Answered(_)) {
        say!("rework.go_on")
    } else {
        say!("rework.narrow")
    };
    let response = earlier
        .response_file
        .iter()
        .map(|filed| filed.path().display().to_string());
    let files: BTreeSet<String> = response.chain(attempt_output_paths(ctx, earlier)).collect();
    let parts = [
        brief.trim_end().to_owned(),
        format!("## {}", words(heading)),
        to_blockquote(&lines.join("\n")),
        words(say!(
            "rework.earlier",
            path = Vec::from_iter(files).join("`, `")
        )),
        words(closing),
    ];
    Ok(parts.join("\n\n") + "\n")
}

/// What each of these attempts answered, under the name of its agent.
fn quote_answers(ctx: &Context, task: &Task, ids: &[RequestId]) -> Result<Vec<String>> {
    let answer = |from: &Attempt| {
        let body = DocumentHeader::parse(
            load_detail(ctx, from)?
                .bundle
                .text(ManifestRole::Response)
                .unwrap_or_default(),
        )
        .answer_text();
        let agent = from.agent().map_or("", |agent| agent);
        Ok(format!(
            "{agent} ({}):\n{}",
            attempt_output_paths(ctx, from).join(", "),
            truncate_chars(&body, LONGEST_QUOTE)
        ))
    };
    ids.iter()
        .filter_map(|id| task.attempt(id))
        .map(answer)
        .collect()
}

/// Why the hub itself sends an attempt back.
fn rework_faults(ctx: &Context, task: &Task, attempt: &Attempt) -> Result<Vec<Phrase>> {
    let mismatches = crate::queue::hold::rules::shortfall_reasons(attempt)
        .into_iter()
        .filter(|reason| *reason != HoldReason::UnsupportedClaims);
    let mut faults: Vec<Phrase> = mismatches.map(|reason| reason.phrase()).collect();
    faults.extend(archive_gate_fixes(ctx, attempt, task.contract.lang()));
    faults.extend(
        load_evidence(ctx, &load_detail(ctx, attempt)?)
            .iter()
            .flat_map(|evidence| evidence.required_fixes()),
    );
    if faults.is_empty() {
        faults.push(say!("reason.own_rework"));
    }
    Ok(faults)
}

/// What a section holds of others' words is quoted, so the next heading is where it ends.
fn without_section(text: &str, title: &str) -> String {
    let Some((before, rest)) = text.split_once(&format!("\n## {title}\n")) else {
        return text.to_owned();
    };
    format!(
        "{before}{}",
        rest.find("\n## ").map_or("", |end| &rest[end..])
    )
}
