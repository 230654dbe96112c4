//! Guesses the artifacts of an attempt that another program has run.
//!
//! Other programs' workers seldom list their artifacts. They name them in passing, or leave them in
//! the job's folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::base::path_mentions;
use crate::base::stored_document::StoredDocument;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::queue::attempt::Attempt;
use crate::workspace::layout::JOBS_DIR;
use crate::workspace::{PathLookup, Workspace};

pub struct GuessedArtifacts {
    /// The files that the response mentions, other than the request's inputs.
    pub mentioned_files: Vec<PathBuf>,
    pub job_dir: Option<PathBuf>,
}

pub fn guess_artifacts(workspace: &Workspace, attempt: &Attempt) -> GuessedArtifacts {
    let response = text_or_empty(workspace, attempt.response_file.as_deref());
    let request = text_or_empty(workspace, attempt.request_file.as_deref());
    let mut all_mentions = mentioned_paths(workspace, attempt, &response);
    all_mentions.extend(mentioned_paths(workspace, attempt, &request));
    GuessedArtifacts {
        mentioned_files: files_mentioned_in_response(workspace, attempt, response),
        job_dir: find_job_dir(workspace, attempt, &all_mentions),
    }
}

fn files_mentioned_in_response(
    workspace: &Workspace,
    attempt: &Attempt,
    mut response: String,
) -> Vec<PathBuf> {
    // A declared name that contains another path is blanked out, because listing the file
    // `deploy.sh (new)` is no mention of `deploy.sh`.
    for artifact in workspace.declared_artifacts(attempt) {
        let paths_in_name = path_mentions::mentioned_paths(&artifact.name);
        if paths_in_name.iter().any(|path| *path != artifact.name) {
            response = response.replace(&artifact.name, " ");
        }
    }

    let inputs: Vec<PathBuf> = match attempt.parsed_request() {
        Some(request) => request
            .inputs
            .iter()
            .filter_map(|name| workspace.resolve(name).into_inside_path())
            .collect(),
        None => Vec::new(),
    };
    let mut files = mentioned_paths(workspace, attempt, &response);
    files.retain(|path| workspace.abs(path).is_file() && !inputs.contains(path));
    files
}

/// Returns the first job folder that exists: one named after the attempt's task, goal or id, or
/// else one that a mentioned path lies in.
fn find_job_dir(workspace: &Workspace, attempt: &Attempt, mentions: &[PathBuf]) -> Option<PathBuf> {
    let mut names = Vec::new();
    if let Some(task) = attempt.task() {
        names.push(task.to_string());
    }
    names.push(attempt.goal.to_string());
    names.push(attempt.id.to_string());
    names.extend(mentions.iter().filter_map(|path| job_name_in(path)));
    names
        .iter()
        .map(|name| workspace.job_dir(name))
        .find(|dir| workspace.abs(dir).is_dir())
}

/// Returns `blog` for `workspace/jobs/blog/draft.md`.
fn job_name_in(path: &Path) -> Option<String> {
    let name = path.strip_prefix(JOBS_DIR).ok()?.iter().next()?;
    Some(name.to_string_lossy().into_owned())
}

/// Returns the paths in the workspace that `text` mentions. What a text cites or calls its input is
/// not something that its author made, so those are left out.
fn mentioned_paths(workspace: &Workspace, attempt: &Attempt, text: &str) -> Vec<PathBuf> {
    let mut skipped_names = HashSet::new();
    skipped_names.extend(DocumentHeader::parse(text).paths(HeaderKey::Inputs));
    skipped_names.extend(path_mentions::paths_with_line_numbers(text));

    let mut paths = Vec::new();
    for name in path_mentions::mentioned_paths(text) {
        if skipped_names.contains(&name) {
            continue;
        }
        if let PathLookup::Inside(path) = workspace.resolve_artifact(attempt, &name) {
            paths.push(path);
        }
        // Each name is looked up only once.
        skipped_names.insert(name);
    }
    paths
}

fn text_or_empty<T>(workspace: &Workspace, file: Option<&StoredDocument<T>>) -> String {
    match file {
        Some(file) => workspace.read_text(&file.path()).unwrap_or_default(),
        None => String::new(),
    }
}
