//! Gives a worker that opens files itself the text of each document among its inputs, so that the
//! lines that it cites are the lines that the gate reads.

use std::path::Path;

use super::runners::{RunnerJob, bullet_section, prompt_lang, visible_files_in};
use crate::base::commit;
use crate::base::error::Result;
use crate::base::phrase::{Phrase, say};
use crate::base::read::read_bytes;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::source::{DocumentKind, text_copy_name, text_with_place_marks};

const MAX_COPIES: usize = 200;
/// This many files of the inputs are looked at. A folder may be a whole repository.
const MAX_FILES: usize = 5000;
/// People save files of these kinds in legacy encodings, which agents' tools show as nonsense.
const TEXT_EXTENSIONS: [&str; 4] = ["csv", "tsv", "txt", "md"];

/// Writes the copies, and returns the section of the prompt that lists them. That is empty if all
/// the inputs are UTF-8 text.
pub fn write_text_copies(job: &RunnerJob) -> Result<String> {
    let workspace = job.workspace;
    let names = DocumentHeader::parse(job.request).paths(HeaderKey::Inputs);
    let inputs = names
        .iter()
        .filter_map(|name| workspace.resolve(name).into_inside_path())
        .map(|path| workspace.abs(path));
    let files = visible_files_in(inputs).take(MAX_FILES);

    let mut notes = Vec::new();
    for path in files.filter(|path| needs_copy(path)).take(MAX_COPIES) {
        notes.extend(write_copy(job, &path)?);
    }
    if notes.is_empty() {
        return Ok(String::new());
    }
    notes.push(say!("prompt.cite_documents"));
    let section = bullet_section(&say!("prompt.documents"), &notes, prompt_lang(job));
    Ok(format!("\n{section}"))
}

fn needs_copy(path: &Path) -> bool {
    if DocumentKind::of_name(path).is_some() {
        return true;
    }
    let extension = path.extension().unwrap_or_default();
    let is_text = TEXT_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known));
    is_text && matches!(read_bytes(path), Ok(Some(bytes)) if str::from_utf8(&bytes).is_err())
}

/// Returns what to tell the worker about the file.
fn write_copy(job: &RunnerJob, path: &Path) -> Result<Vec<Phrase>> {
    let workspace = job.workspace;
    let name = path.strip_prefix(workspace.root()).unwrap_or(path);
    let source = match workspace.source_reader().read_file(path) {
        Ok(source) => source,
        Err(why) => {
            let note = say!("prompt.no_text", path = name.display(), why = why.phrase());
            return Ok(vec![note]);
        }
    };

    let copy = job.text_copies_dir().join(text_copy_name(name));
    commit::ensure_dir(copy.parent().unwrap_or(&copy))?;
    commit::replace_without_dir_sync(&copy, text_with_place_marks(&source))?;
    let mut notes = vec![say!(
        "prompt.text_copy",
        path = name.display(),
        copy = copy.display()
    )];
    notes.extend(
        source
            .gaps()
            .iter()
            .map(|gap| gap.phrase_for(name.display())),
    );
    Ok(notes)
}
