//! What a review reads when no step has built anything for it: its inputs, the files that the
//! request names, or text in the request itself.

use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

use crate::base::assets::parse_embedded_toml;
use crate::base::path_mentions::{mentioned_paths, trim_typed_path};
use crate::base::phrase::say;
use crate::base::text::to_nfc;
use crate::document::contract::Contract;
use crate::document::guard::{MetStopCondition, StopCondition};
use crate::document::plan::{Step, StepKind};
use crate::workspace::Workspace;

/// Fewer words than this are a title or a topic, not a text to review.
const MIN_SUBJECT_WORDS: usize = 3;
/// The marks around a text. Those that also serve as an apostrophe are left out.
const TEXT_QUOTES: [char; 6] = ['"', '“', '”', '「', '」', '‘'];
const FILE_NAME_QUOTES: [char; 9] = ['`', '"', '\'', '“', '”', '‘', '’', '「', '」'];

/// The words by which a line is known to tell the reviewer what to do.
#[derive(Deserialize)]
struct InstructionWords {
    instruction_starts: Vec<String>,
    instruction_endings: Vec<String>,
    field_labels: Vec<String>,
    not_source_before: Vec<String>,
    not_source_after: Vec<String>,
}

static WORDS: LazyLock<InstructionWords> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../assets/gate/review.toml")));

/// Whether `step` reviews what the operator gave, rather than another step's work.
pub fn is_input_review(step: &Step) -> bool {
    step.kind == StepKind::Review && step.reviews.is_none()
}

/// Returns the stop for a review that has no file and no text to read.
pub fn empty_review_stop(
    workspace: &Workspace,
    contract: &Contract,
    steps: &[Step],
) -> Option<MetStopCondition> {
    let inputs: Vec<String> = contract.all_input_paths(steps).cloned().collect();
    let has_file = walk_input_files(workspace, &inputs)
        .any(|file| file.metadata().is_ok_and(|metadata| metadata.len() > 0));
    if has_file || contains_text_to_review(&contract.goal) {
        return None;
    }
    Some(MetStopCondition {
        condition: StopCondition::InputMissing,
        seen: say!("hub.nothing_to_review").text(contract.lang()),
    })
}

/// Whether the request holds the text to review: in quotation marks, after a colon, or on lines of
/// its own. "Review this: we ship on Friday" does, and "Review notes.md: check the tone" does not.
pub fn contains_text_to_review(request: &str) -> bool {
    let mut lines = request
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty());
    let first_line = lines.next().unwrap_or_default();
    let later_lines: Vec<&str> = lines.collect();
    let (instruction, after_colon) = first_line
        .split_once(": ")
        .or(first_line.split_once('：'))
        .unwrap_or((first_line, ""));

    let mut parts = instruction.split(TEXT_QUOTES);
    let before_quote = parts.next().unwrap_or_default();
    if is_instruction(instruction) && !mentioned_paths(before_quote).is_empty() {
        // The request is about a file, and the rest of it says how to review that file.
        return false;
    }
    // After the first quotation mark, the parts are inside and outside the marks by turns.
    let mut quotations = parts.step_by(2);

    let ends_with_instruction = later_lines.last().is_some_and(|line| is_instruction(line));
    (ends_with_instruction && is_subject(first_line))
        || quotations.any(is_subject)
        || is_subject(after_colon)
        || later_lines.into_iter().any(is_subject)
}

/// Whether `text` could be what is to be reviewed.
fn is_subject(text: &str) -> bool {
    let words = text
        .split_whitespace()
        .filter(|word| word.contains(char::is_alphanumeric));
    words.count() >= MIN_SUBJECT_WORDS && !is_instruction(text)
}

fn is_instruction(text: &str) -> bool {
    let text = text
        .trim_matches(|c: char| !c.is_alphanumeric())
        .to_lowercase();
    starts_with_word(&text, &WORDS.instruction_starts, &[' ', ','])
        || starts_with_word(&text, &WORDS.field_labels, &[':'])
        || WORDS
            .instruction_endings
            .iter()
            .any(|ending| text.ends_with(ending))
}

/// Whether `text` is one of `words`, or starts with one that is followed by one of `separators`.
fn starts_with_word(text: &str, words: &[String], separators: &[char]) -> bool {
    words
        .iter()
        .filter_map(|word| text.strip_prefix(word))
        .any(|rest| rest.is_empty() || rest.starts_with(separators))
}

/// Makes inputs of the files that the goal names. If the contract then still has no input, a note
/// from the operator in its context may name one.
pub fn add_named_files_to_contract(workspace: &Workspace, contract: &mut Contract) {
    add_named_files(workspace, &contract.goal, &mut contract.input_paths);
    if contract.input_paths.is_empty() {
        add_named_files(
            workspace,
            &contract.context.join("\n"),
            &mut contract.input_paths,
        );
    }
}

/// Makes inputs of the files that the goal names. A folder, or a hidden file such as `.env`, is too
/// much to hand over on a mention.
pub fn add_named_sources(workspace: &Workspace, contract: &mut Contract) {
    let given = contract.input_paths.len();
    add_named_files(workspace, &contract.goal, &mut contract.input_paths);
    let mut named = contract.input_paths.split_off(given);
    named.retain(|name| {
        workspace.abs(name).is_file() && !name.split('/').any(|part| part.starts_with('.'))
    });
    named.retain(|name| !is_ruled_out(&contract.goal, name));
    contract.input_paths.extend(named);
}

/// Whether the request names the file as one to leave out, or as the place for the result.
fn is_ruled_out(request: &str, name: &str) -> bool {
    let request = request.to_lowercase();
    let Some((before, after)) = request.split_once(&name.to_lowercase()) else {
        return false;
    };
    let before = before.trim_end_matches([' ', '`', '"', '@']);
    let after = after.trim_start_matches(['`', '"']).replace(' ', "");
    WORDS
        .not_source_before
        .iter()
        .any(|words| before.ends_with(words))
        || WORDS
            .not_source_after
            .iter()
            .any(|words| after.starts_with(words))
}

/// Adds the workspace's files and folders that `text` names, unless an input already covers them.
pub fn add_named_files(workspace: &Workspace, text: &str, inputs: &mut Vec<String>) {
    for name in possible_file_names(text) {
        let Some(path) = workspace.resolve(&name).into_inside_path() else {
            continue;
        };
        let is_covered = inputs
            .iter()
            .any(|input| path.starts_with(input) || Path::new(input).ends_with(&path));
        let is_whole_workspace = path.as_os_str().is_empty();
        if !is_covered && !is_whole_workspace {
            inputs.push(to_nfc(&path.to_string_lossy()).into_owned());
        }
    }
}

fn possible_file_names(text: &str) -> Vec<String> {
    let mut names = mentioned_paths(text);
    // A name in quotation marks may have spaces.
    for part in text.split(FILE_NAME_QUOTES) {
        if part.contains('.') && !part.contains('\n') {
            names.push(part.to_owned());
        }
    }
    // A name after `@` is typed as in the console.
    for word in text.split_whitespace() {
        if let Some(typed) = word.strip_prefix('@') {
            names.push(trim_typed_path(typed).to_owned());
        }
    }
    names
}

/// Yields the regular files among the inputs, and those inside the inputs that are folders.
pub fn walk_input_files(
    workspace: &Workspace,
    inputs: &[String],
) -> impl Iterator<Item = DirEntry> {
    inputs
        .iter()
        .filter_map(|name| workspace.resolve(name).into_inside_path())
        .flat_map(|path| WalkDir::new(workspace.abs(path)).sort_by_file_name())
        .flatten()
        .filter(|entry| entry.file_type().is_file())
}
