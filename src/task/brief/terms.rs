//! The section of a brief that lists the step's five terms.

use super::is_final_step;
use crate::base::phrase::say;
use crate::base::vocabulary::Vocabulary;
use crate::config::templates::translate_default_text;
use crate::document::handoff::HandoffField;
use crate::document::plan::{Step, StepKind};
use crate::queue::task::Task;
use crate::task::next::StepStart;

/// The terms that Sophie has a default for, and that a plan may replace.
struct Terms {
    purpose: String,
    scope: String,
    done_when: String,
}

/// Renders the terms as a list. A term that is empty or only repeats the title is left out.
pub fn render_step_terms(task: &Task, start: &StepStart, inputs: &[String]) -> String {
    let step = &start.step;
    let terms = resolve_terms(task, start);
    let rows = [
        (HandoffField::Purpose, terms.purpose),
        (HandoffField::Input, input_text(task, step, inputs)),
        (HandoffField::Scope, terms.scope),
        (HandoffField::Forbidden, forbidden_text(task, step)),
        (
            HandoffField::DoneWhen,
            done_when_text(task, step, &terms.done_when),
        ),
    ];

    let title = task.contract.title();
    let lang = task.contract.lang();
    let mut lines = Vec::new();
    for (field, text) in rows {
        if !text.is_empty() && text != title {
            let label = field.label().text(lang);
            lines.push(format!("- {label}: {}", text.replace('\n', " ")));
        }
    }
    lines.join("\n")
}

fn resolve_terms(task: &Task, start: &StepStart) -> Terms {
    let answers_questions = start.name.ends_with("-ask");
    let defaults = default_terms(task, start.step.kind, answers_questions);
    // The plan's terms describe the step's own work, not the answering of another's questions.
    if answers_questions {
        return defaults;
    }
    let planned = &start.step.brief;
    Terms {
        purpose: planned.purpose.clone().unwrap_or(defaults.purpose),
        scope: planned.scope.clone().unwrap_or(defaults.scope),
        done_when: planned.done_when.clone().unwrap_or(defaults.done_when),
    }
}

fn default_terms(task: &Task, kind: StepKind, answers_questions: bool) -> Terms {
    let contract = &task.contract;
    let scope = contract.authority.automatic_allowed.join("; ");
    let (purpose, done_when) = match kind {
        StepKind::Review => (say!("brief.review"), say!("brief.reviewed")),
        StepKind::Archive => {
            let folders = contract.omw_expected_paths.join(", ");
            (
                say!("brief.archive", folder = folders),
                say!("brief.archived"),
            )
        }
        StepKind::Ask if answers_questions => (say!("brief.ask"), say!("brief.asked")),
        StepKind::Build | StepKind::Ask => {
            return Terms {
                purpose: String::new(),
                scope,
                done_when: contract.verification.join("; "),
            };
        }
    };
    Terms {
        purpose: purpose.text(contract.lang()),
        scope,
        done_when: done_when.text(contract.lang()),
    }
}

fn input_text(task: &Task, step: &Step, inputs: &[String]) -> String {
    let mut entries = Vec::new();
    if let Some(description) = &step.brief.input {
        entries.push(description.clone());
    }
    entries.extend_from_slice(inputs);
    entries.extend_from_slice(&task.contract.input_urls);
    entries.join(", ")
}

/// Lists what is forbidden outright, and the acts that need an approval that has not been given.
fn forbidden_text(task: &Task, step: &Step) -> String {
    let authority = &task.contract.authority;
    let lang = task.contract.lang();

    let mut entries = Vec::new();
    if let Some(forbidden) = &step.brief.forbidden {
        entries.push(forbidden.clone());
    }
    entries.extend_from_slice(&authority.forbidden);

    let granted: Vec<String> = task
        .granted_acts()
        .iter()
        .map(|act| act.label().text(lang))
        .collect();
    let mut unapproved = authority.approval_required.clone();
    unapproved.retain(|act| !granted.contains(act));
    if !unapproved.is_empty() {
        entries.push(say!("brief.without_approval", acts = unapproved.join(" / ")).text(lang));
    }
    entries.join("; ")
}

/// Puts the step's output before `condition`. A final step's output defaults to the task's.
fn done_when_text(task: &Task, step: &Step, condition: &str) -> String {
    let lang = task.contract.lang();
    let mut output = step.brief.output.as_ref();
    if output.is_none() && is_final_step(task, step) {
        output = task.contract.expected_output.as_ref();
    }
    let condition = translate_default_text(condition, lang);
    match output {
        Some(output) => format!("{}; {condition}", translate_default_text(output, lang)),
        None => condition.to_owned(),
    }
}
