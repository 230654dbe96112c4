//! Reads a task's inputs before anything runs, and finds those that no step could work from.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::base::phrase::{Lang, Phrase, say};
use crate::base::read;
use crate::document::contract::Contract;
use crate::document::guard::{MetStopCondition, StopCondition};
use crate::document::plan::{Step, StepKind};
use crate::queue::context::Context;
use crate::run::runners;
use crate::source::{DocumentKind, Unreadable};
use crate::task::review_subject::is_input_review;
use crate::workspace::runner_choice::{self, RunnerKind};
use crate::workspace::{PathLookup, Workspace};

/// At most this many input files are read.
const MAX_FILES: usize = 500;
/// A hold names at most this many unreadable files.
const MAX_NAMED_FILES: usize = 10;

#[derive(Default)]
pub struct InputScan {
    /// A stop for each input that is missing or empty, or cannot be opened.
    pub stops: Vec<MetStopCondition>,
    /// The path and the text of each file that has been read.
    pub texts: Vec<(String, String)>,
    /// The path of each file that gives no text, and why.
    pub unreadable: Vec<(String, Unreadable)>,
    /// The parts of the other documents that could not be read.
    pub gaps: Vec<Phrase>,
}

pub fn scan_inputs(workspace: &Workspace, contract: &Contract, steps: &[Step]) -> InputScan {
    let mut scan = InputScan::default();
    for name in contract.all_input_paths(steps) {
        let PathLookup::Inside(path) = workspace.resolve(name) else {
            scan.add_stop(StopCondition::InputMissing, name.clone());
            continue;
        };
        let files = WalkDir::new(workspace.abs(&path))
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter(|entry| !entry.file_type().is_dir());
        let room = MAX_FILES.saturating_sub(scan.texts.len() + scan.unreadable.len());
        for file in files.take(room) {
            let is_input_itself = file.depth() == 0;
            if !is_input_itself || scan.check_opens(name, file.path(), contract.lang()) {
                scan.read_file(workspace, &file);
            }
        }
    }
    scan
}

impl InputScan {
    /// Adds a stop, and returns false, if the file cannot be opened or is empty.
    fn check_opens(&mut self, name: &str, path: &Path, lang: Lang) -> bool {
        let Ok((_, metadata)) = read::open_regular_file(path) else {
            self.add_stop(StopCondition::SourceUnavailable, name.to_owned());
            return false;
        };
        if metadata.len() == 0 {
            let reason = say!("hub.empty_input", path = name).text(lang);
            self.add_stop(StopCondition::InputMissing, reason);
            return false;
        }
        true
    }

    fn read_file(&mut self, workspace: &Workspace, file: &DirEntry) {
        let path = file.path();
        let name = path.strip_prefix(workspace.root()).unwrap_or(path);
        let name = name.display().to_string();
        if file.path_is_symlink() {
            return;
        }

        // A folder holds all sorts of files, of which only the documents were surely meant.
        let is_hidden = file.file_name().as_encoded_bytes().starts_with(b".");
        let is_document = DocumentKind::of_name(path).is_some() && !is_hidden;
        if file.depth() > 0 && !is_document {
            if let Ok(Some(text)) = read::read_text(path) {
                self.texts.push((name, text));
            }
            return;
        }

        match workspace.source_reader().read_file(path) {
            Ok(source) => {
                let gaps = source.gaps().iter();
                self.gaps.extend(gaps.map(|gap| gap.phrase_for(&name)));
                self.texts.push((name, source.text));
            }
            Err(Unreadable::Empty) if file.depth() > 0 => {}
            Err(why) => self.unreadable.push((name, why)),
        }
    }

    fn add_stop(&mut self, condition: StopCondition, reason: String) {
        self.stops.push(MetStopCondition {
            condition,
            seen: reason,
        });
    }
}

/// Returns a stop for each file that gives no text, unless every step that works from the inputs
/// can open that file itself.
pub fn unreadable_input_stops(
    ctx: &Context,
    steps: &[Step],
    unreadable: &[(String, Unreadable)],
    lang: Lang,
) -> Vec<MetStopCondition> {
    unreadable
        .iter()
        .filter(|(_, why)| !can_steps_open(ctx, steps, why))
        .take(MAX_NAMED_FILES)
        .map(|(path, why)| {
            let why = why.phrase_for(path).text_with_hint(lang);
            MetStopCondition {
                condition: StopCondition::SourceUnavailable,
                seen: say!("unreadable.held", why = why).text(lang),
            }
        })
        .collect()
}

pub fn can_steps_open(ctx: &Context, steps: &[Step], why: &Unreadable) -> bool {
    steps
        .iter()
        .filter(|step| {
            matches!(step.kind, StepKind::Build | StepKind::Ask) || is_input_review(step)
        })
        .all(|step| can_step_open(ctx, step, why))
}

fn can_step_open(ctx: &Context, step: &Step, why: &Unreadable) -> bool {
    if step.by_rules {
        return false;
    }
    // An agent that has no runner fails without running, and says so itself.
    let Ok(runner) = runner_choice::resolve_for_agent(&ctx.config, step.agent.as_ref()) else {
        return true;
    };
    match runner.kind {
        // The operator's own script may know a password, or a format that Sophie does not.
        RunnerKind::Command(_) => true,
        kind => runners::for_kind(kind).has_tools() && why.may_open_with_tools(),
    }
}
