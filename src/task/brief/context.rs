//! The context section of a brief: what the contract and the operator have said that bears on the
//! step, besides its terms.

use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::document::guard::StopCondition;
use crate::document::plan::Step;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::messages::Mailbox;
use crate::queue::task::{INTAKE, Task};

pub fn context_lines(ctx: &Context, task: &Task, step: &Step) -> Vec<String> {
    let contract = &task.contract;
    let mut phrases = Vec::new();

    // Sophie checks the stop conditions that it knows by name. Only the agent can check the others.
    let custom_stops: Vec<&str> = contract
        .stop_conditions
        .iter()
        .map(String::as_str)
        .filter(|text| StopCondition::from_name(text).is_none())
        .collect();
    if !custom_stops.is_empty() {
        phrases.push(say!("brief.stop_if", what = custom_stops.join("; ")));
    }
    if let Some(audience) = &contract.target_audience {
        phrases.push(say!("brief.audience", who = audience));
    }
    if let Some(date) = contract.due_date {
        phrases.push(say!("brief.due", date = date));
    }
    phrases.extend(project_phrases(ctx, task, step));
    phrases.extend(decision_phrases(task));
    for attempt in task.attempts() {
        for message in Mailbox::of(&ctx.workspace, &attempt.id).messages() {
            if message.delivered {
                phrases.push(say!("brief.note", note = message.text));
            }
        }
    }

    let lang = contract.lang();
    let mut lines = contract.context.clone();
    lines.extend(phrases.iter().map(|phrase| phrase.text(lang)));
    lines
}

/// Describes the project, if the step's agent is a project's.
fn project_phrases(ctx: &Context, task: &Task, step: &Step) -> Vec<Phrase> {
    let Some(project) = step
        .agent
        .as_ref()
        .and_then(|name| ctx.config.roster.project(name))
    else {
        return Vec::new();
    };
    let mut phrases = vec![match &project.description {
        Some(about) => say!("brief.described_project", id = &project.id, about = about),
        None => say!("brief.project", id = &project.id),
    }];
    if let Some(entry) = &project.entrypoint {
        phrases.push(say!("brief.entry_point", entry = entry));
    }
    if let Some(name) = &task.contract.capability {
        phrases.push(say!("brief.capability", name = name));
    }
    phrases
}

/// Lists the acts that the operator has allowed, and the notes of the operator's decisions.
fn decision_phrases(task: &Task) -> Vec<Phrase> {
    let mut phrases = Vec::new();
    let granted = task.granted_acts();
    if !granted.is_empty() {
        let acts = Phrase::list(granted.iter().map(|act| act.label()));
        phrases.push(say!("brief.granted", acts = acts));
    }

    // An answer to a replaced intake has already gone into the contract.
    let intake_goal = task.goal_id(INTAKE);
    let decisions = task
        .attempts()
        .filter(|attempt| attempt.goal != intake_goal || attempt.superseded_by.is_none())
        .flat_map(Attempt::instructing_decisions);
    for recorded in decisions {
        let note = &recorded.decision.note;
        if !note.is_empty() {
            phrases.push(say!("brief.note", note = note));
        }
    }
    phrases
}
