//! Running the workspace's evals, and comparing each with its last result.

mod quality;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Ops, check, require_person};
use crate::gate::Mode;
use crate::model::error::{Error, Result};
use crate::model::eval::{self, Case, PASS_MARK};
use crate::model::json::Object;
use crate::model::phrase::{Phrase, say};
use crate::model::text::shorten;
use crate::model::usage::Usage;
use crate::model::words::{GateResult, Vocabulary, fold, vocabulary};
use crate::store::layout::EVALS;
use crate::store::{Found, commit};

const TASK: &str = "task.md";
const LAST: &str = "evals/last.json";

vocabulary! {
    Layer in "layer" { Routing = "routing", Structure = "structure", Quality = "quality" }
}

vocabulary! {
    /// An error is neither a pass nor a failure, and is never compared with.
    Grade in "grade" { Passed = "passed", Failed = "failed", Error = "error" }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub status: Grade,
    pub mean: Option<f64>,
}

pub struct Evaluated {
    pub name: String,
    pub layer: Layer,
    pub mark: Mark,
    pub previous: Option<Mark>,
    pub scores: Vec<(String, f64)>,
    pub why: Option<Phrase>,
    /// What the agent and the judge have used together.
    pub usage: Usage,
    /// Where the answers are kept.
    pub folder: Option<PathBuf>,
}

impl Evaluated {
    fn new(name: String, layer: Layer, status: Grade, why: Option<Phrase>) -> Self {
        Self {
            name,
            layer,
            mark: Mark { status, mean: None },
            previous: None,
            scores: Vec::new(),
            why,
            usage: Usage::default(),
            folder: None,
        }
    }

    fn scored(self, scores: Result<Vec<(String, f64)>>) -> Self {
        match scores {
            Ok(scores) => {
                let mean = scores.iter().map(|(_, score)| score).sum::<f64>() / scores.len() as f64;
                Self {
                    mark: Mark {
                        status: if mean >= PASS_MARK { Grade::Passed } else { Grade::Failed },
                        mean: Some(mean),
                    },
                    scores,
                    ..self
                }
            }
            Err(error) => Self { why: Some(error.cause), ..self },
        }
    }

    pub fn change(&self) -> Option<f64> {
        Some(((self.mark.mean? - self.previous?.mean?) * 100.0).round() / 100.0)
    }
}

impl Ops {
    /// Tells of each as it ends, the quick ones first. No `names` means all.
    pub fn evaluate(&self, names: &[String], quick: bool, tell: &mut dyn FnMut(Evaluated)) -> Result<()> {
        self.config.require_sound()?;
        let entries = fs::read_dir(self.workspace.abs(EVALS)).into_iter().flatten().flatten();
        let of_cases = |path: &Path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"));
        let named = |path: PathBuf| {
            let name = if of_cases(&path) {
                path.file_stem()
            } else {
                path.file_name().filter(|_| self.workspace.abs(self.eval_file(&path, TASK)).exists())
            };
            Some((!of_cases(&path), name?.to_string_lossy().into_owned(), path.clone()))
        };
        let mut all: Vec<_> = entries.filter_map(|entry| named(Path::new(EVALS).join(entry.file_name()))).collect();
        all.sort();
        if let Some(name) = names.iter().find(|name| all.iter().all(|(_, known, _)| fold(known) != fold(name))) {
            return Err(Error::invalid(say!("error.no_eval", name = name)));
        }
        all.retain(|(is_slow, name, _)| {
            !(quick && *is_slow) && (names.is_empty() || names.iter().any(|wanted| fold(wanted) == fold(name)))
        });
        all.iter().any(|(is_slow, ..)| *is_slow).then(require_person).transpose()?;

        let read =
            |text: &str| Ok(Object::read(text)?.get(&["results"]).cloned().map(serde_json::from_value).transpose()?);
        let mut last: BTreeMap<String, Mark> =
            self.workspace.read(Path::new(LAST), read)?.flatten().unwrap_or_default();
        for (is_slow, name, path) in all {
            let before = last.clone();
            for mut one in if is_slow { vec![self.of_quality(name, &path)] } else { self.of_cases(&name, &path) } {
                one.previous = before.get(&one.name).copied();
                last.extend((one.mark.status != Grade::Error).then(|| (one.name.clone(), one.mark)));
                tell(one);
            }
            if last != before {
                commit::replace(
                    &self.workspace.abs(LAST),
                    Object::default().with(&serde_json::json!({ "results": last })),
                )?;
            }
        }
        Ok(())
    }

    /// The file of that name in an eval's folder, in whatever letter case it was saved.
    fn eval_file(&self, folder: &Path, name: &str) -> PathBuf {
        let mut names =
            fs::read_dir(self.workspace.abs(folder)).into_iter().flatten().flatten().map(|entry| entry.file_name());
        folder.join(names.find(|saved| saved.eq_ignore_ascii_case(name)).unwrap_or_else(|| name.into()))
    }

    fn of_cases(&self, name: &str, path: &Path) -> Vec<Evaluated> {
        let one = |case: &Case| {
            let (layer, subject) =
                case.text.as_ref().map_or((Layer::Structure, &case.page), |_| (Layer::Routing, &case.text));
            let name = format!("{name}: {}", shorten(subject.as_deref().unwrap_or_default(), 200));
            match self.differences(case) {
                Ok(found) if found.is_empty() => Evaluated::new(name, layer, Grade::Passed, None),
                Ok(found) => Evaluated::new(name, layer, Grade::Failed, Some(Phrase::list(found))),
                Err(error) => Evaluated::new(name, layer, Grade::Error, Some(error.cause)),
            }
        };
        match self.workspace.read(path, eval::cases) {
            Ok(cases) => cases.iter().flatten().map(one).collect(),
            Err(error) => vec![Evaluated::new(name.to_owned(), Layer::Routing, Grade::Error, Some(error.cause))],
        }
    }

    fn differences(&self, case: &Case) -> Result<Vec<Phrase>> {
        let mut pairs: Vec<(&str, Option<String>, String)> = Vec::new();
        if let Some(text) = &case.text {
            let routing = self.config.router().route(text, None).map_err(Error::invalid)?;
            let target = routing.target.as_ref();
            let then =
                target.iter().flat_map(|target| &target.then).map(|name| &**name).collect::<Vec<_>>().join(" → ");
            pairs.extend([
                (
                    "decision",
                    case.decision.clone(),
                    serde_json::json!(routing.decision()).as_str().unwrap_or_default().to_owned(),
                ),
                ("target", case.target.clone(), target.map(|target| target.name.to_string()).unwrap_or_default()),
                (
                    "route",
                    case.route.clone(),
                    target.and_then(|target| target.route.as_deref()).unwrap_or_default().to_owned(),
                ),
                ("then", case.then.as_ref().map(|names| names.join(" → ")), then),
            ]);
        }
        if let Some(page) = &case.page {
            if self.workspace.find(page) == Found::Outside {
                return Err(Error::invalid(say!("error.not_inside", path = page)));
            }
            let wanted = case
                .result
                .as_ref()
                .map(|word| GateResult::spelt(word).map_or(word.clone(), |known| known.name().to_owned()));
            pairs.push((
                "result",
                wanted,
                check::check(self.workspace.root(), &check::Asked::page(Path::new(page), Mode::Full))?
                    .result
                    .name()
                    .to_owned(),
            ));
        }
        let differs = |(key, wanted, found): (&str, Option<String>, String)| {
            let wanted = wanted.filter(|wanted| wanted.trim().to_lowercase() != found.to_lowercase())?;
            Some(say!("eval.differs", key = key, found = if found.is_empty() { "–" } else { &found }, wanted = wanted))
        };
        Ok(pairs.into_iter().filter_map(differs).collect())
    }
}
