//! Finds a worker's answer, and makes a response of it.

use std::path::Path;

use super::runners::RunOutcome;
use crate::base::error::{ParseError, Result};
use crate::base::id::RequestId;
use crate::base::phrase::say;
use crate::base::vocabulary::{Status, Vocabulary};
use crate::base::{ansi, read};
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::reply;
use crate::document::response::{self, Response};
use crate::workspace::runner_choice::ResolvedRunner;
use crate::workspace::{PathLookup, Workspace};

/// Returns the worker's answer: the first of `files` that is not blank, or else what it printed.
///
/// A model's text gets frontmatter, which keeps it apart from Sophie's own keys.
pub fn collect_answer(
    workspace: &Workspace,
    files: &[&Path],
    runner: &ResolvedRunner,
    outcome: &RunOutcome,
) -> Result<Option<String>, ParseError> {
    let Some(text) = first_nonblank_answer(workspace, files, &outcome.answer)? else {
        return Ok(None);
    };
    if runner.answers_as_model() {
        let cautions = outcome.cautions.clone();
        return Ok(Some(reply::reply_to_response(&text, cautions)));
    }
    Ok(Some(text))
}

fn first_nonblank_answer(
    workspace: &Workspace,
    files: &[&Path],
    stdout: &[u8],
) -> Result<Option<String>, ParseError> {
    for path in files {
        if workspace.resolve(&path.to_string_lossy()) == PathLookup::Outside {
            return Err(say!("problem.leaves").into());
        }
        if let Some(text) = read::read_text(&workspace.abs(path))?
            && !text.trim().is_empty()
        {
            return Ok(Some(text));
        }
    }

    let printed = read::read_text_from(stdout, stdout.len() as u64)?;
    // A colour code around `status: failed` must not hide that line.
    let printed = ansi::strip_colour_codes(&printed);
    if printed.trim().is_empty() {
        return Ok(None);
    }
    Ok(Some(printed))
}

/// Adds the request's id and the status where the worker left them out, and checks that the result
/// can be read as a response.
pub fn add_missing_headers(
    text: &str,
    id: &RequestId,
    status: Status,
) -> Result<String, ParseError> {
    let from_json = response::wrap_json_answer(text);
    let text = from_json.as_deref().unwrap_or(text);
    let header = DocumentHeader::parse(text);
    let lacks_id = header.text(HeaderKey::RequestId).is_none();
    let lacks_status = header.word::<Status>(HeaderKey::Status).is_none();

    let mut additions = Vec::new();
    if lacks_id {
        additions.push((HeaderKey::RequestId, Some(id.to_string())));
    }
    if lacks_status {
        additions.push((HeaderKey::Status, Some(status.name().to_owned())));
    }

    let completed = if additions.is_empty() {
        text.to_owned()
    } else if lacks_id && lacks_status && !has_own_header(&header) {
        let new_header = DocumentHeader::parse("").render_with_changes(&additions);
        format!("{new_header}{}\n", text.trim_end_matches('\n'))
    } else {
        header.render_with_changes(&additions)
    };
    Response::parse(&read::read_text_from(completed.as_bytes(), 0)?)?;
    Ok(completed)
}

/// Whether the answer has a header that lines can be added to. An `inputs` line alone does not
/// count, because a handoff page restates its task's input as part of its own text.
fn has_own_header(header: &DocumentHeader) -> bool {
    header.has_frontmatter()
        || HeaderKey::ALL
            .iter()
            .any(|key| *key != HeaderKey::Inputs && header.has_key_above_body(*key))
}
