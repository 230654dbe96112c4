//! Running the workspace's evals, and comparing each with its last result.

mod files;
mod quality;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::commit;
use crate::base::error::{Error, Result};
use crate::base::json::JsonObject;
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::{GateResult, Vocabulary, fold_spelling, vocabulary};
use crate::checks::check_file;
use crate::config::usage::Usage;
use crate::evidence::GateMode;
use crate::queue::context::{Context, require_person};
use crate::workspace::PathLookup;
use crate::workspace::layout::EVALS_DIR;
use files::{EvalCase, PASS_MARK};
use quality::run_quality_eval;

const TASK_FILE: &str = "task.md";
const LAST_RESULTS_FILE: &str = "evals/last.json";

vocabulary! {
    EvalLayer in "layer" { Routing = "routing", Structure = "structure", Quality = "quality" }
}

vocabulary! {
    /// An error is neither a pass nor a failure, and is never compared with.
    EvalStatus in "grade" { Passed = "passed", Failed = "failed", Error = "error" }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct EvalScore {
    pub status: EvalStatus,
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
    /// Where the answers are kept.
    pub folder: Option<PathBuf>,
}

impl EvalResult {
    fn new(name: String, layer: EvalLayer, status: EvalStatus, why: Option<Phrase>) -> Self {
        Self {
            name,
            layer,
            score: EvalScore { status, mean: None },
            previous: None,
            dimension_scores: Vec::new(),
            failure_reason: why,
            usage: Usage::default(),
            folder: None,
        }
    }

    fn with_scores(self, scores: Result<Vec<(String, f64)>>) -> Self {
        match scores {
            Ok(scores) => {
                let mean = scores.iter().map(|(_, score)| score).sum::<f64>() / scores.len() as f64;
                Self {
                    score: EvalScore {
                        status: if mean >= PASS_MARK {
                            EvalStatus::Passed
                        } else {
                            EvalStatus::Failed
                        },
                        mean: Some(mean),
                    },
                    dimension_scores: scores,
                    ..self
                }
            }
            Err(error) => Self {
                failure_reason: Some(error.cause),
                ..self
            },
        }
    }

    pub fn mean_change(&self) -> Option<f64> {
        Some(((self.score.mean? - self.previous?.mean?) * 100.0).round() / 100.0)
    }
}

/// Tells of each as it ends, the quick ones first. No `names` means all.
pub fn run_evals(
    ctx: &Context,
    names: &[String],
    quick: bool,
    tell: &mut dyn FnMut(EvalResult),
) -> Result<()> {
    ctx.config.require_valid()?;
    let entries = fs::read_dir(ctx.workspace.abs(EVALS_DIR))
        .into_iter()
        .flatten()
        .flatten();
    let of_cases = |path: &Path| {
        path.extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("toml"))
    };
    let named = |path: PathBuf| {
        let name = if of_cases(&path) {
            path.file_stem()
        } else {
            path.file_name().filter(|_| {
                ctx.workspace
                    .abs(find_eval_file(ctx, &path, TASK_FILE))
                    .exists()
            })
        };
        Some((
            !of_cases(&path),
            name?.to_string_lossy().into_owned(),
            path.clone(),
        ))
    };
    let mut all: Vec<_> = entries
        .filter_map(|entry| named(Path::new(EVALS_DIR).join(entry.file_name())))
        .collect();
    all.sort();
    if let Some(name) = names.iter().find(|name| {
        all.iter()
            .all(|(_, known, _)| fold_spelling(known) != fold_spelling(name))
    }) {
        return Err(Error::invalid(say!("error.no_eval", name = name)));
    }
    all.retain(|(is_slow, name, _)| {
        !(quick && *is_slow)
            && (names.is_empty()
                || names
                    .iter()
                    .any(|wanted| fold_spelling(wanted) == fold_spelling(name)))
    });
    all.iter()
        .any(|(is_slow, ..)| *is_slow)
        .then(require_person)
        .transpose()?;

    let read = |text: &str| {
        Ok(JsonObject::parse(text)?
            .get(&["results"])
            .cloned()
            .map(serde_json::from_value)
            .transpose()?)
    };
    let mut last: BTreeMap<String, EvalScore> = ctx
        .workspace
        .read_parsed(Path::new(LAST_RESULTS_FILE), read)?
        .flatten()
        .unwrap_or_default();
    for (is_slow, name, path) in all {
        let before = last.clone();
        for mut one in if is_slow {
            vec![run_quality_eval(ctx, name, &path)]
        } else {
            run_eval_cases(ctx, &name, &path)
        } {
            one.previous = before.get(&one.name).copied();
            last.extend(
                (one.score.status != EvalStatus::Error).then(|| (one.name.clone(), one.score)),
            );
            tell(one);
        }
        if last != before {
            commit::replace_file(
                &ctx.workspace.abs(LAST_RESULTS_FILE),
                JsonObject::default().render_with_fields(&serde_json::json!({ "results": last })),
            )?;
        }
    }
    Ok(())
}

/// The file of that name in an eval's folder, in whatever letter case it was saved.
fn find_eval_file(ctx: &Context, folder: &Path, name: &str) -> PathBuf {
    let mut names = fs::read_dir(ctx.workspace.abs(folder))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name());
    folder.join(
        names
            .find(|saved| saved.eq_ignore_ascii_case(name))
            .unwrap_or_else(|| name.into()),
    )
}

fn run_eval_cases(ctx: &Context, name: &str, path: &Path) -> Vec<EvalResult> {
    let one = |case: &EvalCase| {
        let (layer, subject) = case
            .text
            .as_ref()
            .map_or((EvalLayer::Structure, &case.page), |_| {
                (EvalLayer::Routing, &case.text)
            });
        let name = format!(
            "{name}: {}",
            truncate_chars(subject.as_deref().unwrap_or_default(), 200)
        );
        match eval_case_differences(ctx, case) {
            Ok(found) if found.is_empty() => EvalResult::new(name, layer, EvalStatus::Passed, None),
            Ok(found) => {
                EvalResult::new(name, layer, EvalStatus::Failed, Some(Phrase::list(found)))
            }
            Err(error) => EvalResult::new(name, layer, EvalStatus::Error, Some(error.cause)),
        }
    };
    match ctx.workspace.read_parsed(path, files::parse_eval_cases) {
        Ok(cases) => cases.iter().flatten().map(one).collect(),
        Err(error) => vec![EvalResult::new(
            name.to_owned(),
            EvalLayer::Routing,
            EvalStatus::Error,
            Some(error.cause),
        )],
    }
}

fn eval_case_differences(ctx: &Context, case: &EvalCase) -> Result<Vec<Phrase>> {
    let mut pairs: Vec<(&str, Option<String>, String)> = Vec::new();
    if let Some(text) = &case.text {
        let routing = ctx
            .config
            .router()
            .route(text, None)
            .map_err(Error::invalid)?;
        let target = routing.target.as_ref();
        let then = target
            .iter()
            .flat_map(|target| &target.later_agents)
            .map(|name| &**name)
            .collect::<Vec<_>>()
            .join(" → ");
        pairs.extend([
            (
                "decision",
                case.decision.clone(),
                serde_json::json!(routing.outcome())
                    .as_str()
                    .unwrap_or_default()
                    .to_owned(),
            ),
            (
                "target",
                case.target.clone(),
                target
                    .map(|target| target.name.to_string())
                    .unwrap_or_default(),
            ),
            (
                "route",
                case.route.clone(),
                target
                    .and_then(|target| target.route.as_deref())
                    .unwrap_or_default()
                    .to_owned(),
            ),
            (
                "then",
                case.then.as_ref().map(|names| names.join(" → ")),
                then,
            ),
        ]);
    }
    if let Some(page) = &case.page {
        if ctx.workspace.resolve(page) == PathLookup::Outside {
            return Err(Error::invalid(say!("error.not_inside", path = page)));
        }
        let wanted = case.result.as_ref().map(|word| {
            GateResult::spelt(word).map_or(word.clone(), |known| known.name().to_owned())
        });
        pairs.push((
            "result",
            wanted,
            check_file::check_file(
                ctx.workspace.root(),
                &check_file::FileCheckOptions::for_page(Path::new(page), GateMode::Full),
            )?
            .result
            .name()
            .to_owned(),
        ));
    }
    let differs = |(key, wanted, found): (&str, Option<String>, String)| {
        let wanted =
            wanted.filter(|wanted| wanted.trim().to_lowercase() != found.to_lowercase())?;
        Some(say!(
            "eval.differs",
            key = key,
            found = if found.is_empty() { "–" } else { &found },
            wanted = wanted
        ))
    };
    Ok(pairs.into_iter().filter_map(differs).collect())
}
