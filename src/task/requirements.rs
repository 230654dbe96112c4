//! What a task's work is required to deliver, as a review checks it.
//!
//! This file is pure.

use super::request::remove_repeats;
use crate::base::phrase::say;
use crate::config::templates::translate_default_text;
use crate::document::contract::Contract;
use crate::document::plan::Step;
use crate::queue::task::Task;
use crate::risk::find_required_sections;

/// Returns the conditions under which the work that `review` reads is done.
pub fn done_when_items(task: &Task, review: &Step) -> Vec<String> {
    let contract = &task.contract;
    let lang = contract.lang();
    let reviewed = task.reviewed_step(review);

    let mut items = Vec::new();
    for text in stated_requirements(contract, reviewed) {
        let item = translate_default_text(text, lang).replace('\n', " ");
        if !items.contains(&item) {
            items.push(item);
        }
    }
    if let Some(step) = reviewed {
        let sections = required_sections(task, step);
        if !sections.is_empty() {
            items.push(say!("brief.has_sections", sections = sections.join(", ")).text(lang));
        }
    }
    items
}

/// Returns the sections that the work of `step` must have. Those that the request and the contract
/// name apply only to the task's last work.
pub fn required_sections(task: &Task, step: &Step) -> Vec<String> {
    let mut sections = Vec::new();
    if task.final_steps().iter().any(|last| last.id == step.id) {
        sections = sections_in_contract(&task.contract);
    }
    for text in step_requirements(step) {
        sections.extend(find_required_sections(text));
    }
    remove_repeats(&mut sections);
    sections
}

/// Whether the contract or one of its steps names sections that the work must have.
pub fn names_sections(contract: &Contract) -> bool {
    let mut of_steps = contract.steps.iter().flat_map(step_requirements);
    !sections_in_contract(contract).is_empty()
        || of_steps.any(|text| !find_required_sections(text).is_empty())
}

fn sections_in_contract(contract: &Contract) -> Vec<String> {
    let mut texts = vec![&contract.goal];
    texts.extend(stated_requirements(contract, None));
    texts
        .into_iter()
        .flat_map(|text| find_required_sections(text))
        .collect()
}

fn stated_requirements<'a>(contract: &'a Contract, step: Option<&'a Step>) -> Vec<&'a String> {
    let mut texts: Vec<&String> = step.into_iter().flat_map(step_requirements).collect();
    texts.extend(&contract.expected_output);
    texts.extend(&contract.verification);
    texts
}

fn step_requirements(step: &Step) -> impl Iterator<Item = &String> {
    step.brief.output.iter().chain(&step.brief.done_when)
}
