//! The sections of a brief that say how to work: the route's template, and the form of the answer.

use std::path::PathBuf;

use super::is_final_step;
use crate::base::error::Result;
use crate::base::phrase::{Lang, say};
use crate::config::templates::translate_default_text;
use crate::document::contract::Contract;
use crate::document::guard::GateStrictness;
use crate::document::plan::{Step, StepKind};
use crate::document::ticket::TicketKind;
use crate::queue::context::Context;
use crate::queue::task::Task;
use crate::task::lookup::contract_route;
use crate::task::next::StepStart;

/// The instructions on how to answer, in one language.
struct Instructions {
    /// How to cite, calculate and mark assumptions.
    sources: &'static str,
    handoff_page: &'static str,
    plain_answer: &'static str,
    review: &'static str,
}

const ENGLISH: Instructions = Instructions {
    sources: include_str!("../../../assets/brief/en/sources.md"),
    handoff_page: include_str!("../../../assets/brief/en/page.md"),
    plain_answer: include_str!("../../../assets/brief/en/plain.md"),
    review: include_str!("../../../assets/brief/en/review.md"),
};

const KOREAN: Instructions = Instructions {
    sources: include_str!("../../../assets/brief/ko/sources.md"),
    handoff_page: include_str!("../../../assets/brief/ko/page.md"),
    plain_answer: include_str!("../../../assets/brief/ko/plain.md"),
    review: include_str!("../../../assets/brief/ko/review.md"),
};

/// Returns the text of the route's template, if the step makes what the route is for.
pub fn route_template_text(ctx: &Context, task: &Task, step: &Step) -> Result<Option<String>> {
    let contract = &task.contract;
    let makes_output = match step.kind {
        StepKind::Build => true,
        StepKind::Ask | StepKind::Review => is_final_step(task, step),
        StepKind::Archive => false,
    };
    if !makes_output {
        return Ok(None);
    }
    let Some(path) = template_path(ctx, contract) else {
        return Ok(None);
    };

    let text = ctx.workspace.read_text(&path)?;
    let template = translate_default_text(&text, contract.lang()).trim();
    let method = without_goal_line(template).trim();
    Ok(Some(method.replace("{goal}", &contract.title())))
}

fn template_path(ctx: &Context, contract: &Contract) -> Option<PathBuf> {
    let route = contract_route(&ctx.config.registry, contract)?;
    // A plain question does not take on its route's output, and so needs no template for that.
    if route.output.is_some() && contract.expected_output.is_none() {
        return None;
    }
    ctx.workspace
        .resolve(route.template.as_ref()?)
        .into_inside_path()
}

/// Removes a first line such as `Goal: {goal}`, because the brief already opens with the goal.
fn without_goal_line(template: &str) -> &str {
    for lang in [Lang::En, Lang::Ko] {
        let goal_line = format!("{}: {{goal}}\n", say!("brief.goal").text(lang));
        if let Some(rest) = template.strip_prefix(&goal_line) {
            return rest;
        }
    }
    template
}

/// Says how to cite and in what form to answer. The example of a citation shows `example_source`.
pub fn answer_instructions(
    start: &StepStart,
    example_source: Option<&String>,
    lang: Lang,
) -> String {
    let Instructions {
        sources,
        handoff_page,
        plain_answer,
        review,
    } = match lang {
        Lang::En => ENGLISH,
        Lang::Ko => KOREAN,
    };
    let is_gate_strict = matches!(
        &start.ticket.part,
        TicketKind::Step(assignment) if assignment.evidence == GateStrictness::Strict
    );
    let text = match start.step.kind {
        StepKind::Review => review.to_owned(),
        StepKind::Archive => plain_answer.to_owned(),
        StepKind::Build if is_gate_strict => format!("{sources}\n{handoff_page}"),
        StepKind::Build | StepKind::Ask => format!("{sources}\n{plain_answer}"),
    };

    let source = match example_source {
        Some(path) => path.clone(),
        None => say!("brief.any_source").text(lang),
    };
    // A runner that has its own way of taking files later replaces this sentence with another.
    let files_sentence = say!("brief.files").text(lang);
    text.replace("{files}", &files_sentence)
        .replace("{source}", &source)
}
