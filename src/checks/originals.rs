//! What an attempt's values may rest on: the original files behind it, and what people asked of it.
//!
//! A value does not become true by being handed on, so drafts are passed over and the files behind them are taken.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use walkdir::WalkDir;

use super::cited_files::SourceLoader;
use super::gate_record;
use crate::base::path_mentions;
use crate::document::contract::Contract;
use crate::evidence::{Source, SourceProvider};
use crate::queue::attempt::Attempt;
use crate::queue::line_authors;
use crate::queue::task::Task;
use crate::workspace::Workspace;

/// Of the folders that are inputs, this many files are taken.
const MOST_INPUTS: usize = 500;
/// This many of the paths that a response cites are looked up.
const MOST_CITED: usize = 500;

pub struct Originals {
    /// In the order of their paths. Of a file that people share with agents, only the people's lines are filled.
    pub files: Vec<Rc<Source>>,
    /// Only what people wrote, because its values count as given.
    pub request: String,
}

pub fn collect_originals(
    workspace: &Workspace,
    attempt: &Attempt,
    sources: &mut SourceLoader,
) -> Originals {
    let tasks = sources.task_chain(attempt);
    let earlier = earlier_steps(attempt, &tasks);

    // An excerpt counts if the operator gave it or an earlier step cited it. Any other may be a draft that
    // only has a link near its top.
    let given = match tasks.first() {
        Some(task) => task.contract.input_paths.iter().collect(),
        None => inputs(attempt).collect(),
    };
    let mut chosen = files_below(workspace, given);
    chosen.extend(
        earlier
            .iter()
            .flat_map(|step| gate_record::load_cited_paths(workspace, step)),
    );
    let mut others = cited_in_response(workspace, attempt);
    others.extend(sources.opened_paths());
    if !tasks.is_empty() {
        let of_steps = earlier.iter().copied().chain([attempt]).flat_map(inputs);
        others.extend(files_below(workspace, of_steps.collect()));
    }

    let mut files = BTreeMap::new();
    for name in chosen.union(&others) {
        let Ok(source) = sources.open(name, &[]) else {
            continue;
        };
        let original = if source.is_draft {
            sources.human_written_part(&source)
        } else if !source.is_own_output
            || (chosen.contains(name) && !sources.is_own_output(&source))
        {
            Some(source)
        } else {
            None
        };
        files.extend(original.map(|original| (original.path.clone(), original)));
    }
    Originals {
        files: files.into_values().collect(),
        request: request(workspace, attempt, &tasks),
    }
}

fn inputs(attempt: &Attempt) -> impl Iterator<Item = &String> {
    attempt
        .parsed_request()
        .into_iter()
        .flat_map(|request| &request.inputs)
}

/// The steps that the attempt builds on, however many lie between, and the results of the tasks that it follows up.
fn earlier_steps<'a>(attempt: &'a Attempt, tasks: &'a [Rc<Task>]) -> Vec<&'a Attempt> {
    let mut open: Vec<&Attempt> = tasks
        .iter()
        .skip(1)
        .flat_map(|task| task.accepted_final_attempts())
        .collect();
    open.push(attempt);
    let mut found = BTreeMap::new();
    while let Some(step) = open.pop() {
        if found.insert(&step.id, step).is_none() {
            let before = step.ticket().into_iter().flat_map(|ticket| &ticket.after);
            open.extend(before.filter_map(|id| tasks.iter().find_map(|task| task.attempt(id))));
        }
    }
    found.remove(&attempt.id);
    found.into_values().collect()
}

/// The files that `names` are or hold, relative to the workspace.
fn files_below(workspace: &Workspace, names: Vec<&String>) -> BTreeSet<String> {
    let mut seen = BTreeSet::new();
    let paths = names
        .into_iter()
        .filter(|name| seen.insert(*name))
        .filter_map(|name| workspace.resolve(name).into_inside_path());
    let entries = paths
        .flat_map(|path| WalkDir::new(workspace.abs(path)).sort_by_file_name())
        .flatten();
    let files = entries
        .filter(|entry| !entry.file_type().is_dir())
        .take(MOST_INPUTS);
    files
        .filter_map(|file| {
            Some(
                file.path()
                    .strip_prefix(workspace.root())
                    .ok()?
                    .to_str()?
                    .to_owned(),
            )
        })
        .collect()
}

fn cited_in_response(workspace: &Workspace, attempt: &Attempt) -> BTreeSet<String> {
    let response = attempt
        .response_file
        .as_ref()
        .and_then(|filed| workspace.read_text(&filed.path()).ok());
    let cited: BTreeSet<String> =
        path_mentions::paths_with_line_numbers(&response.unwrap_or_default())
            .into_iter()
            .collect();
    cited.into_iter().take(MOST_CITED).collect()
}

fn request(workspace: &Workspace, attempt: &Attempt, tasks: &[Rc<Task>]) -> String {
    if attempt.ticket().is_none() {
        let read = |path| workspace.read_text(&workspace.current_path(path)).ok();
        let path = attempt.request_file.as_ref().map(|filed| filed.path());
        return line_authors::human_request_text(
            &path.as_deref().and_then(read).unwrap_or_default(),
        );
    }
    let mut parts = Vec::new();
    for task in tasks {
        // A worker wrote the contract of a task that it delegated.
        if task.contract.request_source.as_deref() != Some(Contract::AGENT_REQUEST_SOURCE) {
            parts.extend(terms(task));
        }
        // A note on this very attempt was written after it, and may quote it.
        let decided = task.attempts().filter(|other| other.id != attempt.id);
        parts.extend(
            decided
                .flat_map(Attempt::instructing_decisions)
                .map(|made| line_authors::human_note_text(&made.decision.note)),
        );
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// The request and the other terms of the contract and the plan.
fn terms(task: &Task) -> Vec<String> {
    let contract = &task.contract;
    let mut terms = vec![contract.goal.clone()];
    terms.extend(contract.due_date.map(|date| date.to_string()));
    terms.extend(
        [&contract.target_audience, &contract.expected_output]
            .into_iter()
            .flatten()
            .cloned(),
    );
    let authority = &contract.authority;
    let lists = [
        &contract.context,
        &contract.verification,
        &authority.automatic_allowed,
        &authority.forbidden,
    ];
    terms.extend(lists.into_iter().flatten().cloned());
    for step in &task.intake.steps {
        let brief = &step.brief;
        let fields = [
            &brief.purpose,
            &brief.input,
            &brief.output,
            &brief.scope,
            &brief.done_when,
        ];
        terms.extend(
            fields
                .into_iter()
                .flatten()
                .chain(&brief.forbidden)
                .cloned(),
        );
    }
    terms
}
