//! The evals that need no model. Each `evals/NAME.toml` lists cases: a routing case says where a
//! text should be routed, and a structure case what the gate should conclude about a page.

use std::path::Path;

use serde::Deserialize;
use serde_json::json;

use super::{EvalLayer, EvalResult, EvalStatus};
use crate::base::error::{Error, ParseError, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::{GateResult, Vocabulary};
use crate::checks::check_file::{FileCheckOptions, check_file};
use crate::config::settings;
use crate::evidence::GateMode;
use crate::queue::context::Context;
use crate::workspace::config::Config;
use crate::workspace::{PathLookup, Workspace};

/// How much of a case's text or path goes into its name.
const MAX_SUBJECT_CHARS: usize = 200;

/// A routing case has a `text` and a structure case a `page`. The other fields are what is
/// expected, and what a case leaves out is not checked.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct EvalCase {
    text: Option<String>,
    decision: Option<String>,
    target: Option<String>,
    route: Option<String>,
    then: Option<Vec<String>>,
    page: Option<String>,
    result: Option<String>,
}

impl EvalCase {
    /// Whether the case is of exactly one kind, and expects something of that kind only.
    fn is_valid(&self) -> bool {
        let expects_routing = self.decision.is_some()
            || self.target.is_some()
            || self.route.is_some()
            || self.then.is_some();
        let expects_gate_result = self.result.is_some();
        match (&self.text, &self.page) {
            (Some(_), None) => expects_routing && !expects_gate_result,
            (None, Some(_)) => expects_gate_result && !expects_routing,
            _ => false,
        }
    }
}

/// One field of a case, beside the value that Sophie gives for it.
struct Comparison {
    key: &'static str,
    expected: Option<String>,
    actual: String,
}

impl Comparison {
    fn new(key: &'static str, expected: Option<String>, actual: &str) -> Self {
        Self {
            key,
            expected,
            actual: actual.to_owned(),
        }
    }

    /// None if the values agree, or nothing is expected.
    fn difference(&self) -> Option<Phrase> {
        let expected = self.expected.as_ref()?;
        if expected.trim().to_lowercase() == self.actual.to_lowercase() {
            return None;
        }
        let actual = if self.actual.is_empty() {
            "–"
        } else {
            &self.actual
        };
        Some(say!(
            "eval.differs",
            key = self.key,
            found = actual,
            wanted = expected
        ))
    }
}

/// Returns a result for each case of the file, or one error if the file cannot be read.
pub(super) fn run_eval_cases(ctx: &Context, name: &str, path: &Path) -> Vec<EvalResult> {
    match ctx.workspace.read_parsed(path, parse_cases) {
        Ok(cases) => {
            let cases = cases.unwrap_or_default();
            cases.iter().map(|case| run_case(ctx, name, case)).collect()
        }
        Err(error) => vec![EvalResult::error(
            name.to_owned(),
            EvalLayer::Routing,
            error,
        )],
    }
}

fn parse_cases(text: &str) -> Result<Vec<EvalCase>, ParseError> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct File {
        case: Vec<EvalCase>,
    }

    let cases = settings::parse_toml::<File>(text)?.case;
    if let Some(index) = cases.iter().position(|case| !case.is_valid()) {
        return Err(say!("problem.empty_case", n = index + 1).into());
    }
    Ok(cases)
}

fn run_case(ctx: &Context, eval_name: &str, case: &EvalCase) -> EvalResult {
    let (layer, subject) = match &case.text {
        Some(text) => (EvalLayer::Routing, text.as_str()),
        None => (
            EvalLayer::Structure,
            case.page.as_deref().unwrap_or_default(),
        ),
    };
    let name = format!(
        "{eval_name}: {}",
        truncate_chars(subject, MAX_SUBJECT_CHARS)
    );

    let comparisons = if layer == EvalLayer::Routing {
        compare_routing(&ctx.config, subject, case)
    } else {
        compare_gate_result(&ctx.workspace, subject, case)
    };
    let differences: Vec<Phrase> = match comparisons {
        Ok(comparisons) => comparisons
            .iter()
            .filter_map(Comparison::difference)
            .collect(),
        Err(error) => return EvalResult::error(name, layer, error),
    };
    if differences.is_empty() {
        return EvalResult::new(name, layer, EvalStatus::Passed);
    }
    EvalResult {
        failure_reason: Some(Phrase::list(differences)),
        ..EvalResult::new(name, layer, EvalStatus::Failed)
    }
}

fn compare_routing(config: &Config, text: &str, case: &EvalCase) -> Result<Vec<Comparison>> {
    let routing = config.router().route(text, None).map_err(Error::invalid)?;
    let outcome = json!(routing.outcome());
    let decision = outcome.as_str().unwrap_or_default();

    let mut agent = "";
    let mut route = "";
    let mut later_agents: Vec<&str> = Vec::new();
    if let Some(target) = &routing.target {
        agent = &target.name;
        route = target.route.as_deref().unwrap_or_default();
        later_agents = target.later_agents.iter().map(|name| &**name).collect();
    }

    let expected_later_agents = case.then.as_ref().map(|names| names.join(" → "));
    Ok(vec![
        Comparison::new("decision", case.decision.clone(), decision),
        Comparison::new("target", case.target.clone(), agent),
        Comparison::new("route", case.route.clone(), route),
        Comparison::new("then", expected_later_agents, &later_agents.join(" → ")),
    ])
}

fn compare_gate_result(
    workspace: &Workspace,
    page: &str,
    case: &EvalCase,
) -> Result<Vec<Comparison>> {
    if workspace.resolve(page) == PathLookup::Outside {
        return Err(Error::invalid(say!("error.not_inside", path = page)));
    }
    let options = FileCheckOptions::for_page(Path::new(page), GateMode::Full);
    let report = check_file(workspace.root(), &options, None)?;

    // A case may give the result in any of its spellings.
    let expected = match case.result.as_deref().and_then(GateResult::from_spelling) {
        Some(result) => Some(result.name().to_owned()),
        None => case.result.clone(),
    };
    Ok(vec![Comparison::new(
        "result",
        expected,
        report.result.name(),
    )])
}
