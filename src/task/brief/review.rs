//! The sections that only a reviewer's brief has: the deliverable, and the numbered conditions that
//! the reviewer must answer for.

use super::section;
use crate::base::error::Result;
use crate::base::phrase::say;
use crate::base::text::to_blockquote;
use crate::checks::attempt_detail::load_detail;
use crate::document::ticket::TicketKind;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::task::Task;
use crate::task::next::StepStart;

/// The brief quotes files up to this size in all. The reviewer has the others among its inputs.
const MAX_QUOTED_BYTES: usize = 32 << 10;

/// Returns nothing for any other step, or for the review by rules.
pub fn review_sections(ctx: &Context, task: &Task, start: &StepStart) -> Result<Vec<String>> {
    let TicketKind::Step(assignment) = &start.ticket.part else {
        return Ok(Vec::new());
    };
    if assignment.done_when.is_empty() {
        return Ok(Vec::new());
    }
    let lang = task.contract.lang();
    let mut sections = Vec::new();
    if let Some(work) = start.step.reviews.as_ref().and_then(|id| task.latest(id)) {
        sections = deliverable_sections(ctx, task, work)?;
    }

    let mut body = say!("brief.answer_items").text(lang) + "\n";
    for (number, item) in (1..).zip(&assignment.done_when) {
        body += &format!("\n{number}. {item}");
    }
    sections.push(section(say!("brief.done_when_items"), &body, lang));
    Ok(sections)
}

fn deliverable_sections(ctx: &Context, task: &Task, work: &Attempt) -> Result<Vec<String>> {
    let detail = load_detail(ctx, work)?;
    let mut sections = Vec::new();
    let mut bytes_left = MAX_QUOTED_BYTES;
    for file in detail.bundle.artifacts() {
        if let Some(text) = &file.text
            && text.len() <= bytes_left
        {
            bytes_left -= text.len();
            let title = say!("brief.deliverable", name = file.listed.file_name());
            sections.push(section(
                title,
                &to_blockquote(text.trim()),
                task.contract.lang(),
            ));
        }
    }
    Ok(sections)
}
