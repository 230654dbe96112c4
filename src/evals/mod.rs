//! Evals: the tests that a workspace keeps in `evals/` for its own routes, pages and agents.
//!
//! [`run_evals`] finds them, runs them, and compares each [`EvalResult`] with the last one, which
//! is kept in `evals/last.json`. An eval is one of two things:
//!
//! - A TOML file of routing and structure cases, which need no model. See `cases.rs`.
//! - A folder with a `task.md`, which an agent does and a judge scores. `quality.rs` runs it,
//!   `task_file.rs` parses the task, and `scores.rs` reads the judge's answer.

mod cases;
mod quality;
mod scores;
mod task_file;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::base::commit;
use crate::base::error::{Error, ParseError, Result};
use crate::base::json::JsonObject;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::vocabulary;
use crate::config::usage::Usage;
use crate::queue::context::{Context, require_person};
use crate::workspace::Workspace;
use crate::workspace::layout::EVALS_DIR;
use cases::run_eval_cases;
use quality::run_quality_eval;
use scores::is_same_name;

const TASK_FILE: &str = "task.md";
const LAST_RESULTS_FILE: &str = "evals/last.json";

vocabulary! {
    EvalLayer in "layer" { Routing = "routing", Structure = "structure", Quality = "quality" }
}

vocabulary! {
    /// An error is neither a pass nor a failure, and is not kept as a last result.
    EvalStatus in "grade" { Passed = "passed", Failed = "failed", Error = "error" }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct EvalScore {
    pub status: EvalStatus,
    /// The mean of a quality eval's scores.
    pub mean: Option<f64>,
}

pub struct EvalResult {
    pub name: String,
    pub layer: EvalLayer,
    pub score: EvalScore,
    pub previous: Option<EvalScore>,
    pub dimension_scores: Vec<(String, f64)>,
    pub failure_reason: Option<Phrase>,
    /// What the agent and the judge have used together.
    pub usage: Usage,
    /// Where a quality eval's answer and scores are kept.
    pub folder: Option<PathBuf>,
}

impl EvalResult {
    fn new(name: String, layer: EvalLayer, status: EvalStatus) -> Self {
        Self {
            name,
            layer,
            score: EvalScore { status, mean: None },
            previous: None,
            dimension_scores: Vec::new(),
            failure_reason: None,
            usage: Usage::default(),
            folder: None,
        }
    }

    fn error(name: String, layer: EvalLayer, error: Error) -> Self {
        Self {
            failure_reason: Some(error.cause),
            ..Self::new(name, layer, EvalStatus::Error)
        }
    }

    /// How far the mean has moved since the last result, rounded to two decimals.
    pub fn mean_change(&self) -> Option<f64> {
        let change = self.score.mean? - self.previous?.mean?;
        Some((change * 100.0).round() / 100.0)
    }
}

/// The fields are in the order in which evals run: the quick ones first, and each kind by name.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Eval {
    kind: EvalKind,
    name: String,
    path: PathBuf,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum EvalKind {
    Cases,
    Quality,
}

/// Runs the evals with these names, or all if there are no names. `quick` leaves out the quality
/// evals. `on_result` gets each result as soon as its eval has ended.
pub fn run_evals(
    ctx: &Context,
    names: &[String],
    quick: bool,
    on_result: &mut dyn FnMut(EvalResult),
) -> Result<()> {
    ctx.config.require_valid()?;
    let mut evals = select_evals(&ctx.workspace, names)?;
    if quick {
        evals.retain(|eval| eval.kind == EvalKind::Cases);
    }
    if evals.iter().any(|eval| eval.kind == EvalKind::Quality) {
        require_person()?;
    }

    let mut last_scores = ctx
        .workspace
        .read_parsed(Path::new(LAST_RESULTS_FILE), parse_last_scores)?
        .unwrap_or_default();
    for eval in evals {
        let results = match eval.kind {
            EvalKind::Cases => run_eval_cases(ctx, &eval.name, &eval.path),
            EvalKind::Quality => vec![run_quality_eval(ctx, eval.name, &eval.path)],
        };
        let previous_scores = last_scores.clone();
        for mut result in results {
            result.previous = previous_scores.get(&result.name).copied();
            if result.score.status != EvalStatus::Error {
                last_scores.insert(result.name.clone(), result.score);
            }
            on_result(result);
        }
        if last_scores != previous_scores {
            let text = JsonObject::default().render_with_fields(&json!({ "results": last_scores }));
            commit::replace_file(&ctx.workspace.abs(LAST_RESULTS_FILE), text)?;
        }
    }
    Ok(())
}

fn select_evals(workspace: &Workspace, names: &[String]) -> Result<Vec<Eval>> {
    let mut evals: Vec<Eval> = list_file_names(workspace, Path::new(EVALS_DIR))
        .into_iter()
        .filter_map(|name| eval_at(workspace, Path::new(EVALS_DIR).join(name)))
        .collect();
    evals.sort();

    for name in names {
        if !evals.iter().any(|eval| is_same_name(&eval.name, name)) {
            return Err(Error::invalid(say!("error.no_eval", name = name)));
        }
    }
    if !names.is_empty() {
        evals.retain(|eval| names.iter().any(|name| is_same_name(name, &eval.name)));
    }
    Ok(evals)
}

/// None if `path` is neither a TOML file nor a folder with a task.
fn eval_at(workspace: &Workspace, path: PathBuf) -> Option<Eval> {
    let extension = path.extension().unwrap_or_default();
    let (kind, name) = if extension.eq_ignore_ascii_case("toml") {
        (EvalKind::Cases, path.file_stem()?)
    } else if workspace
        .abs(find_eval_file(workspace, &path, TASK_FILE))
        .exists()
    {
        (EvalKind::Quality, path.file_name()?)
    } else {
        return None;
    };
    let name = name.to_string_lossy().into_owned();
    Some(Eval { kind, name, path })
}

/// The path of the file `name` in an eval's folder, in whatever letter case it was saved.
fn find_eval_file(workspace: &Workspace, folder: &Path, name: &str) -> PathBuf {
    let saved_names = list_file_names(workspace, folder);
    match saved_names
        .iter()
        .find(|saved| saved.eq_ignore_ascii_case(name))
    {
        Some(saved) => folder.join(saved),
        None => folder.join(name),
    }
}

/// A folder that cannot be read counts as empty.
fn list_file_names(workspace: &Workspace, folder: &Path) -> Vec<OsString> {
    match fs::read_dir(workspace.abs(folder)) {
        Ok(entries) => entries.flatten().map(|entry| entry.file_name()).collect(),
        Err(_) => Vec::new(),
    }
}

fn parse_last_scores(text: &str) -> Result<BTreeMap<String, EvalScore>, ParseError> {
    match JsonObject::parse(text)?.get(&["results"]) {
        Some(results) => Ok(serde_json::from_value(results.clone())?),
        None => Ok(BTreeMap::new()),
    }
}
