//! What a review reads when no step built anything for it: its inputs, the files that the request names, or
//! text in the request itself.

use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

use crate::model::contract::Contract;
use crate::model::guard::{Condition, Stop};
use crate::model::phrase::say;
use crate::model::plan::{Step, StepKind};
use crate::model::text::nfc;
use crate::model::{embedded, mention};
use crate::ops::Ops;

/// Fewer words than this are a title or a topic, and no text to review.
const FEWEST_WORDS: usize = 3;

#[derive(Deserialize)]
struct Words {
    instruction_starts: Vec<String>,
    instruction_endings: Vec<String>,
    field_labels: Vec<String>,
}

static WORDS: LazyLock<Words> = LazyLock::new(|| embedded(include_str!("../../../assets/gate/review.toml")));

/// Whether `step` reviews what the operator gave, as against another step's work.
pub fn reviews_inputs(step: &Step) -> bool {
    step.kind == StepKind::Review && step.reviews.is_none()
}

/// Whether the request holds the text to review: in quotation marks, after a colon, or on lines of its own.
pub fn quotes_its_subject(request: &str) -> bool {
    let mut lines = request.lines().map(str::trim).filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or_default();
    let after_colon = first.split_once(": ").or(first.split_once('：'));
    let instruction = after_colon.map_or(first, |(instruction, _)| instruction);
    let mut parts = instruction.split(['"', '“', '”', '「', '」', '‘']);
    let opening = parts.next().unwrap_or_default();
    if is_instruction(instruction) && !mention::paths(opening).is_empty() {
        // The request is about a file, and the rest of it says how to review that.
        return false;
    }
    let rest: Vec<&str> = lines.collect();
    let opens_with_text = rest.last().is_some_and(|last| is_instruction(last)) && is_subject(first);
    opens_with_text || parts.step_by(2).chain(after_colon.map(|(_, text)| text)).chain(rest).any(is_subject)
}

fn is_subject(text: &str) -> bool {
    let words = text.split_whitespace().filter(|word| word.contains(char::is_alphanumeric));
    words.count() >= FEWEST_WORDS && !is_instruction(text)
}

fn is_instruction(text: &str) -> bool {
    let text = text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let starts_with = |word: &String, next: &[char]| {
        text.strip_prefix(word).is_some_and(|rest| rest.is_empty() || rest.starts_with(next))
    };
    WORDS.instruction_starts.iter().any(|word| starts_with(word, &[' ', ',']))
        || WORDS.field_labels.iter().any(|word| starts_with(word, &[':']))
        || WORDS.instruction_endings.iter().any(|ending| text.ends_with(ending))
}

impl Ops {
    /// Makes inputs of the files that the goal names. If that leaves none, a note from the operator may name one.
    pub(super) fn attach_named_files(&self, contract: &mut Contract) {
        self.add_named_files(&contract.goal, &mut contract.input_paths);
        if contract.input_paths.is_empty() {
            self.add_named_files(&contract.context.join("\n"), &mut contract.input_paths);
        }
    }

    /// Adds the workspace's files and folders that `text` names, unless an input already stands for them.
    pub(super) fn add_named_files(&self, text: &str, inputs: &mut Vec<String>) {
        // A name in quotation marks may have spaces, and one after `@` is typed as in the console.
        let quoted = text
            .split(['`', '"', '\'', '“', '”', '‘', '’', '「', '」'])
            .filter(|name| name.contains('.') && !name.contains('\n'));
        let typed = text.split_whitespace().filter_map(|word| word.strip_prefix('@')).map(mention::typed);
        for name in mention::paths(text).iter().map(String::as_str).chain(quoted).chain(typed) {
            let Some(path) = self.workspace.find(name).inside() else { continue };
            let is_given = inputs.iter().any(|input| path.starts_with(input) || Path::new(input).ends_with(&path));
            let is_workspace = path.as_os_str().is_empty();
            if !is_given && !is_workspace {
                inputs.push(nfc(&path.to_string_lossy()).into_owned());
            }
        }
    }

    /// The regular files among the inputs, and in those that are folders.
    pub(super) fn input_files(&self, inputs: &[String]) -> impl Iterator<Item = DirEntry> {
        let paths = inputs.iter().filter_map(|name| Some(self.workspace.abs(self.workspace.find(name).inside()?)));
        let entries = paths.flat_map(|path| WalkDir::new(path).sort_by_file_name()).flatten();
        entries.filter(|entry| entry.file_type().is_file())
    }

    /// The stop for a review that has no file and no text to read.
    pub(super) fn nothing_to_review(&self, contract: &Contract, steps: &[Step]) -> Option<Stop> {
        let inputs: Vec<String> = contract.inputs(steps).cloned().collect();
        let has_file = self.input_files(&inputs).any(|file| file.metadata().is_ok_and(|metadata| metadata.len() > 0));
        if has_file || quotes_its_subject(&contract.goal) {
            return None;
        }
        Some(Stop { condition: Condition::InputMissing, seen: say!("hub.nothing_to_review").text(contract.lang()) })
    }
}
