//! The sources that a person adds to work that is under way, with an answer or a rework.

use std::path::PathBuf;

use super::inputs::InputResolver;
use super::urls::fetch_urls;
use crate::base::error::{Error, Result};
use crate::base::path_mentions::marked_paths;
use crate::base::phrase::say;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::source::DocumentKind;
use crate::source::web::is_url;
use crate::task::intake::check_added_inputs;
use crate::task::lookup::load_task_of;
use crate::task::request::remove_repeats;
use crate::workspace::PathLookup;

/// Brings the `typed` inputs, and those that `note` marks with `@`, into the workspace, and returns
/// their paths there. It refuses a source that the work could not use, while the person is still at
/// hand to give another.
pub fn add_sources(
    ctx: &Context,
    attempt: &Attempt,
    typed: &[PathBuf],
    note: &str,
) -> Result<Vec<String>> {
    let workspace = &ctx.workspace;
    let mut given = typed.to_vec();
    given.extend(marked_paths(note).into_iter().map(PathBuf::from));
    if given.is_empty() {
        return Ok(Vec::new());
    }

    let task = load_task_of(ctx, attempt)?;
    let texts = given.iter().map(|path| path.to_string_lossy().into_owned());
    let pages = fetch_urls(ctx, texts, false)?;
    let mut resolver = InputResolver::new(workspace, task.as_ref().map(|task| &task.id), &pages);
    let mut names = Vec::new();
    for path in &given {
        names.push(resolver.resolve_typed(path)?);
    }
    for copy in &resolver.copies {
        copy.write(workspace)?;
    }

    let mut added = Vec::new();
    for (index, name) in names.into_iter().enumerate() {
        // Only a task has a folder for the copy of a page or of a file from outside.
        let lookup = workspace.resolve(&name);
        if is_url(&name) || lookup == PathLookup::Outside {
            return Err(Error::invalid(say!("error.input_needs_task", path = name)));
        }
        // A word such as `@kim.lee` or `@types/node` is no file, and stays a word of the note.
        let is_meant_as_file = index < typed.len() || looks_like_file(ctx, &name);
        if lookup != PathLookup::Missing {
            added.push(name);
        } else if is_meant_as_file {
            return Err(Error::invalid(say!("error.no_such_input", path = name)));
        }
    }
    remove_repeats(&mut added);
    if let Some(task) = &task {
        check_added_inputs(ctx, task, &added)?;
    }
    Ok(added)
}

/// Whether `name` has a source's extension, or begins in a folder of the workspace, as the first
/// word of a name with spaces does.
fn looks_like_file(ctx: &Context, name: &str) -> bool {
    let is_text = [".md", ".txt", ".csv"]
        .iter()
        .any(|ending| name.to_lowercase().ends_with(ending));
    let is_in_folder = name
        .rsplit_once('/')
        .is_some_and(|(folder, _)| ctx.workspace.abs(folder).is_dir());
    // `@notes.md:3` cites a line, and adds nothing.
    !name.contains(':') && (is_text || is_in_folder || DocumentKind::of_name(name).is_some())
}
