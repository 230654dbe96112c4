//! Gathers what an attempt's values may rest on: the original files behind it, and what people
//! asked of it.
//!
//! A value does not become true by being passed from step to step. So the drafts of earlier steps
//! are left out, and the files that those steps were given or cited are taken instead.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use walkdir::WalkDir;

use super::cited_files::SourceLoader;
use super::gate_record::load_cited_paths;
use super::input_names;
use crate::base::path_mentions::paths_with_line_numbers;
use crate::document::contract::Contract;
use crate::document::decision::without_comment_quotes;
use crate::evidence::{Source, SourceProvider};
use crate::queue::attempt::Attempt;
use crate::queue::line_authors::{human_note_text, human_request_text};
use crate::queue::task::Task;
use crate::workspace::Workspace;

/// How many files are taken from one list of inputs, which may name folders.
const MAX_INPUT_FILES: usize = 500;
/// How many of the paths that a response cites are looked up.
const MAX_CITED_PATHS: usize = 500;

pub struct Originals {
    /// Sorted by path. In a file that people share with agents, the agents' lines are blank.
    pub files: Vec<Rc<Source>>,
    /// What was asked. It has only what people wrote, because its values count as given.
    pub request: String,
}

pub fn collect_originals(
    workspace: &Workspace,
    attempt: &Attempt,
    sources: &mut SourceLoader,
) -> Originals {
    let tasks = sources.task_chain(attempt);
    let earlier_steps = earlier_steps(attempt, &tasks);

    // The files that the operator gave, and those that an earlier step cited.
    let given = match tasks.first() {
        Some(task) => &task.contract.input_paths,
        None => input_names(attempt),
    };
    let mut given_or_cited = files_below(workspace, given);
    for step in &earlier_steps {
        given_or_cited.extend(load_cited_paths(workspace, step));
    }

    let mut others = cited_in_response(workspace, attempt);
    others.extend(sources.opened_paths());
    if !tasks.is_empty() {
        let steps = earlier_steps.iter().copied().chain([attempt]);
        others.extend(files_below(workspace, steps.flat_map(input_names)));
    }

    let mut files = BTreeMap::new();
    for path in given_or_cited.union(&others) {
        if let Some(original) = open_original(sources, path, &given_or_cited) {
            files.insert(original.path.clone(), original);
        }
    }
    Originals {
        files: files.into_values().collect(),
        request: match attempt.ticket() {
            Some(_) => task_request_text(attempt, &tasks),
            None => bare_request_text(workspace, attempt),
        },
    }
}

/// Returns the part of the file that counts as an original, if any does.
fn open_original(
    sources: &mut SourceLoader,
    path: &str,
    given_or_cited: &BTreeSet<String>,
) -> Option<Rc<Source>> {
    let source = sources.open(path, &[]).ok()?;
    if source.is_draft {
        return sources.human_written_part(&source);
    }
    let is_excerpt = source.is_own_output;
    if !is_excerpt {
        return Some(source);
    }
    // Another attempt's excerpt of a web page counts if the operator gave it or an earlier step
    // cited it. Any other may be a draft that merely has a link near its top.
    if given_or_cited.contains(path) && !sources.is_own_output(&source) {
        return Some(source);
    }
    None
}

/// The steps that the attempt builds on, however many lie between, and the results of the tasks
/// that it follows up.
fn earlier_steps<'a>(attempt: &'a Attempt, tasks: &'a [Rc<Task>]) -> Vec<&'a Attempt> {
    let followed_tasks = tasks.iter().skip(1);
    let mut to_visit: Vec<&Attempt> = followed_tasks
        .flat_map(|task| task.accepted_final_attempts())
        .collect();
    to_visit.push(attempt);

    let mut visited = BTreeMap::new();
    while let Some(step) = to_visit.pop() {
        let is_new = visited.insert(&step.id, step).is_none();
        if is_new && let Some(ticket) = step.ticket() {
            for id in &ticket.after {
                if let Some(earlier) = tasks.iter().find_map(|task| task.attempt(id)) {
                    to_visit.push(earlier);
                }
            }
        }
    }
    visited.remove(&attempt.id);
    visited.into_values().collect()
}

/// The files that `names` are or contain, relative to the workspace.
fn files_below<'a>(
    workspace: &Workspace,
    names: impl IntoIterator<Item = &'a String>,
) -> BTreeSet<String> {
    let mut distinct_names = BTreeSet::new();
    let paths = names
        .into_iter()
        .filter(|name| distinct_names.insert(*name))
        .filter_map(|name| workspace.resolve(name).into_inside_path());
    let entries = paths
        .flat_map(|path| WalkDir::new(workspace.abs(path)).sort_by_file_name())
        .flatten()
        .filter(|entry| !entry.file_type().is_dir());

    let mut files = BTreeSet::new();
    for entry in entries.take(MAX_INPUT_FILES) {
        if let Ok(relative) = entry.path().strip_prefix(workspace.root())
            && let Some(relative) = relative.to_str()
        {
            files.insert(relative.to_owned());
        }
    }
    files
}

fn cited_in_response(workspace: &Workspace, attempt: &Attempt) -> BTreeSet<String> {
    let Some(response) = &attempt.response_file else {
        return BTreeSet::new();
    };
    let text = workspace.read_text(&response.path()).unwrap_or_default();
    let cited: BTreeSet<String> = paths_with_line_numbers(&text).into_iter().collect();
    cited.into_iter().take(MAX_CITED_PATHS).collect()
}

/// The lines that people wrote in a request that belongs to no task.
fn bare_request_text(workspace: &Workspace, attempt: &Attempt) -> String {
    let mut text = String::new();
    if let Some(request) = &attempt.request_file {
        let path = workspace.current_path(&request.path());
        text = workspace.read_text(&path).unwrap_or_default();
    }
    human_request_text(&text)
}

/// The terms of the tasks, and the notes that people have written on their decisions in them.
fn task_request_text(attempt: &Attempt, tasks: &[Rc<Task>]) -> String {
    let mut parts = Vec::new();
    for task in tasks {
        // A worker wrote the contract of a task that it delegated.
        if task.contract.request_source.as_deref() != Some(Contract::AGENT_REQUEST_SOURCE) {
            parts.extend(task_terms(task));
        }
        // A note on this very attempt was written after it, and may quote it.
        let other_attempts = task.attempts().filter(|other| other.id != attempt.id);
        for recorded in other_attempts.flat_map(Attempt::instructing_decisions) {
            parts.push(human_note_text(&recorded.decision.note));
        }
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// The goal and the other terms of the task's contract and plan. An absent term is an empty string.
fn task_terms(task: &Task) -> Vec<String> {
    let contract = &task.contract;
    let mut terms = vec![without_comment_quotes(&contract.goal)];
    if let Some(date) = contract.due_date {
        terms.push(date.to_string());
    }
    terms.push(contract.target_audience.clone().unwrap_or_default());
    terms.push(contract.expected_output.clone().unwrap_or_default());
    terms.extend_from_slice(&contract.context);
    terms.extend_from_slice(&contract.verification);
    terms.extend_from_slice(&contract.authority.automatic_allowed);
    terms.extend_from_slice(&contract.authority.forbidden);

    for step in &task.intake.steps {
        let brief = &step.brief;
        for field in [
            &brief.purpose,
            &brief.input,
            &brief.output,
            &brief.scope,
            &brief.done_when,
            &brief.forbidden,
        ] {
            terms.push(field.clone().unwrap_or_default());
        }
    }
    terms
}
