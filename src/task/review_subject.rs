//! What a review reads when no step built anything for it: its inputs, the files that the request names, or
//! text in the request itself.

use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

use crate::base::assets::parse_embedded_toml;
use crate::base::path_mentions;
use crate::base::phrase::say;
use crate::base::text::to_nfc;
use crate::document::contract::Contract;
use crate::document::guard::{MetStopCondition, StopCondition};
use crate::document::plan::{Step, StepKind};
use crate::queue::context::Context;

/// Fewer words than this are a title or a topic, and no text to review.
const FEWEST_WORDS: usize = 3;

#[derive(Deserialize)]
struct InstructionWords {
    instruction_starts: Vec<String>,
    instruction_endings: Vec<String>,
    field_labels: Vec<String>,
}

static WORDS: LazyLock<InstructionWords> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../assets/gate/review.toml")));

/// Whether `step` reviews what the operator gave, as against another step's work.
pub fn is_input_review(step: &Step) -> bool {
    step.kind == StepKind::Review && step.reviews.is_none()
}

/// Whether the request holds the text to review: in quotation marks, after a colon, or on lines of its own.
pub fn contains_text_to_review(request: &str) -> bool {
    let mut lines = request
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or_default();
    let after_colon = first.split_once(": ").or(first.split_once('：'));
    let instruction = after_colon.map_or(first, |(instruction, _)| instruction);
    let mut parts = instruction.split(['"', '“', '”', '「', '」', '‘']);
    let opening = parts.next().unwrap_or_default();
    if is_instruction(instruction) && !path_mentions::mentioned_paths(opening).is_empty() {
        // The request is about a file, and the rest of it says how to review that.
        return false;
    }
    let rest: Vec<&str> = lines.collect();
    let opens_with_text = rest.last().is_some_and(|last| is_instruction(last)) && is_subject(first);
    opens_with_text
        || parts
            .step_by(2)
            .chain(after_colon.map(|(_, text)| text))
            .chain(rest)
            .any(is_subject)
}

fn is_subject(text: &str) -> bool {
    let words = text
        .split_whitespace()
        .filter(|word| word.contains(char::is_alphanumeric));
    words.count() >= FEWEST_WORDS && !is_instruction(text)
}

fn is_instruction(text: &str) -> bool {
    let text = text
        .trim_matches(|c: char| !c.is_alphanumeric())
        .to_lowercase();
    let starts_with = |word: &String, next: &[char]| {
        text.strip_prefix(word)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(next))
    };
    WORDS
        .instruction_starts
        .iter()
        .any(|word| starts_with(word, &[' ', ',']))
        || WORDS
            .field_labels
            .iter()
            .any(|word| starts_with(word, &[':']))
        || WORDS
            .instruction_endings
            .iter()
            .any(|ending| text.ends_with(ending))
}

/// Makes inputs of the files that the goal names. If that leaves none, a note from the operator may name one.
pub(super) fn add_named_files_to_contract(ctx: &Context, contract: &mut Contract) {
    add_named_files(ctx, &contract.goal, &mut contract.input_paths);
    if contract.input_paths.is_empty() {
        add_named_files(ctx, &contract.context.join("\n"), &mut contract.input_paths);
    }
}

/// Adds the workspace's files and folders that `text` names, unless an input already stands for them.
pub(super) fn add_named_files(ctx: &Context, text: &str, inputs: &mut Vec<String>) {
    // A name in quotation marks may have spaces, and one after `@` is typed as in the console.
    let quoted = text
        .split(['`', '"', '\'', '“', '”', '‘', '’', '「', '」'])
        .filter(|name| name.contains('.') && !name.contains('\n'));
    let typed = text
        .split_whitespace()
        .filter_map(|word| word.strip_prefix('@'))
        .map(path_mentions::trim_typed_path);
    for name in path_mentions::mentioned_paths(text)
        .iter()
        .map(String::as_str)
        .chain(quoted)
        .chain(typed)
    {
        let Some(path) = ctx.workspace.resolve(name).into_inside_path() else {
            continue;
        };
        let is_given = inputs
            .iter()
            .any(|input| path.starts_with(input) || Path::new(input).ends_with(&path));
        let is_workspace = path.as_os_str().is_empty();
        if !is_given && !is_workspace {
            inputs.push(to_nfc(&path.to_string_lossy()).into_owned());
        }
    }
}

/// The regular files among the inputs, and in those that are folders.
pub(super) fn walk_input_files(ctx: &Context, inputs: &[String]) -> impl Iterator<Item = DirEntry> {
    let paths = inputs.iter().filter_map(|name| {
        Some(
            ctx.workspace
                .abs(ctx.workspace.resolve(name).into_inside_path()?),
        )
    });
    let entries = paths
        .flat_map(|path| WalkDir::new(path).sort_by_file_name())
        .flatten();
    entries.filter(|entry| entry.file_type().is_file())
}

/// The stop for a review that has no file and no text to read.
pub(super) fn empty_review_stop(
    ctx: &Context,
    contract: &Contract,
    steps: &[Step],
) -> Option<MetStopCondition> {
    let inputs: Vec<String> = contract.all_input_paths(steps).cloned().collect();
    let has_file = walk_input_files(ctx, &inputs)
        .any(|file| file.metadata().is_ok_and(|metadata| metadata.len() > 0));
    if has_file || contains_text_to_review(&contract.goal) {
        return None;
    }
    Some(MetStopCondition {
        condition: StopCondition::InputMissing,
        seen: say!("hub.nothing_to_review").text(contract.lang()),
    })
}
