//! The brief: the request that tells a step's agent what to do.
//!
//! A brief says each thing once, in the language of the task. [`write_step_request`] writes either
//! a new brief or the previous one with a section about what to mend.
//!
//! | File | Part of the brief |
//! |---|---|
//! | [`terms`] | The step's purpose, input, scope, forbidden acts and when it is done |
//! | [`context`] | What else the contract and the operator have said |
//! | [`method`] | The route's template, and how to cite and to answer |
//! | [`code`] | In place of that, how to work on a code project |
//! | [`earlier_step`] | The answer of each step that this one builds on |
//! | [`review`] | For a reviewer, the deliverable and the conditions to answer for |
//! | [`rework`], [`fixes`] | Why the work was sent back, and what the evidence gate wants mended |
//!
//! Beside the brief, [`packet`] keeps the full record of each handoff in the job folder.

mod code;
mod context;
mod earlier_step;
mod fixes;
mod method;
mod packet;
mod review;
mod rework;
mod terms;

use super::next::{StartReason, StepStart};
use super::output::attempt_output_paths;
use super::request::{TaskRequest, distinct_header_list, with_added_inputs, write_task_request};
use crate::base::error::{Error, Result};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::to_blockquote;
use crate::document::header::HeaderKey;
use crate::document::plan::Step;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::task::Task;
use crate::risk::Masking;
use code::{code_instructions, code_project_of};
use context::context_lines;
use earlier_step::render_handover;
use method::{answer_instructions, route_template_text};
use packet::write_handoff_packet;
use review::review_sections;
use rework::render_rework_brief;
use terms::render_step_terms;

/// Puts the step's request into the inbox.
pub fn write_step_request(ctx: &Context, task: &Task, start: &StepStart) -> Result<()> {
    let goal = task.goal_id(&start.name);
    let id = goal.request_id(start.revision).map_err(Error::invalid)?;
    let agent = start.step.agent.as_ref();
    let mut header = vec![(HeaderKey::Agent, agent.map(ToString::to_string))];

    let text = if let Some(previous) = task.latest(&start.name)
        && start.reason != StartReason::Due
    {
        let brief = render_rework_brief(ctx, task, previous, &id, &start.reason)?;
        with_added_inputs(
            &without_agents_secrets(ctx, task, &brief),
            &task.added_inputs(),
        )
    } else {
        let after = &start.ticket.after;
        let predecessors: Vec<&Attempt> = after.iter().filter_map(|id| task.attempt(id)).collect();
        let inputs = existing_inputs(ctx, task, &start.step);
        header.push((
            HeaderKey::Inputs,
            inputs_header(ctx, &inputs, &predecessors),
        ));
        for predecessor in &predecessors {
            write_handoff_packet(ctx, task, predecessor, &id, agent)?;
        }
        render_brief(ctx, task, start, &inputs, &predecessors)?
    };

    let request = TaskRequest {
        name: &start.name,
        revision: start.revision,
        ticket: &start.ticket,
        text: &text,
        header,
    };
    write_task_request(&ctx.workspace, task, request)?;
    Ok(())
}

/// Masks the secrets on the lines that quote an agent's work. The operator's own lines stay.
fn without_agents_secrets(ctx: &Context, task: &Task, brief: &str) -> String {
    let mut typed = vec![task.contract.goal.as_str()];
    typed.extend(task.contract.context.iter().map(String::as_str));
    let decisions = task.attempts().flat_map(Attempt::instructing_decisions);
    let notes: Vec<String> = decisions
        .map(|recorded| recorded.decision.note.clone())
        .collect();
    typed.extend(notes.iter().map(String::as_str));

    let redactor = ctx.config.redactor();
    let mut masked = String::new();
    for line in brief.split_inclusive('\n') {
        let words = line.trim_start_matches(['>', '#', '-', ' ']).trim_end();
        if typed.iter().any(|text| text.contains(words)) {
            masked += line;
        } else {
            masked += &redactor.redact(line, Masking::Secrets);
        }
    }
    masked
}

/// Returns the inputs that the operator named for the task or the step, and that exist.
fn existing_inputs(ctx: &Context, task: &Task, step: &Step) -> Vec<String> {
    let added = task.added_inputs();
    let named = task
        .contract
        .input_paths
        .iter()
        .chain(&added)
        .chain(&step.brief.input_paths);
    named
        .filter(|name| ctx.workspace.resolve(name).into_inside_path().is_some())
        .cloned()
        .collect()
}

/// Lists the operator's inputs, and then the drafts that earlier steps have made.
fn inputs_header(ctx: &Context, inputs: &[String], predecessors: &[&Attempt]) -> Option<String> {
    let mut paths = inputs.to_vec();
    for predecessor in predecessors {
        if predecessor.assignment().is_some() && !predecessor.is_review() {
            paths.extend(attempt_output_paths(&ctx.workspace, predecessor));
        }
    }
    distinct_header_list(paths)
}

fn render_brief(
    ctx: &Context,
    task: &Task,
    start: &StepStart,
    inputs: &[String],
    predecessors: &[&Attempt],
) -> Result<String> {
    let contract = &task.contract;
    let lang = contract.lang();

    let mut parts = vec![format!("# {}", contract.title())];
    if contract.goal.trim() != contract.title() {
        parts.push(section(
            say!("section.request"),
            &to_blockquote(&contract.goal),
            lang,
        ));
    }
    let terms = render_step_terms(task, start, inputs);
    parts.push(section(say!("handoff.task"), &terms, lang));

    let context = context_lines(ctx, task, &start.step);
    if !context.is_empty() {
        parts.push(section(
            say!("brief.context"),
            &to_blockquote(&context.join("\n")),
            lang,
        ));
    }
    if let Some(method) = route_template_text(ctx, task, &start.step)? {
        parts.push(section(say!("brief.method"), &method, lang));
    }
    for predecessor in predecessors {
        parts.push(render_handover(ctx, task, predecessor)?);
    }
    parts.extend(review_sections(ctx, task, start)?);

    // Models copy an example as it stands, so the example cites a real input where there is one.
    let example_source = inputs.iter().find(|name| ctx.workspace.abs(name).is_file());
    parts.push(match code_project_of(ctx, &start.step) {
        Some(project) => code_instructions(ctx, project, lang),
        None => answer_instructions(start, example_source, lang),
    });
    Ok(parts.join("\n\n"))
}

fn section(title: Phrase, body: &str, lang: Lang) -> String {
    format!("## {}\n\n{body}", title.text(lang))
}

fn is_final_step(task: &Task, step: &Step) -> bool {
    task.final_steps().iter().any(|last| last.id == step.id)
}
