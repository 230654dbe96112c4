//! A task's contract: what is to be done, by whom, with what authority, and how it is checked.
//!
//! This file has the [`Contract`] type and writes it as `contract.yaml`. `parse.rs` reads one that
//! Sophie or a person wrote. "The contract" in `docs/task-reference.md` describes each key.

mod parse;

use jiff::civil::Date;
use serde::Serialize;

use super::guard::GateStrictness;
use super::plan::Step;
use crate::base::id::{AgentName, RouteId, TaskId};
use crate::base::phrase::Lang;
use crate::base::text::truncate_chars;
use crate::base::vocabulary::{Risk, vocabulary};

/// A contract file has all its fields under this key.
const ROOT_KEY: &str = "task_contract";
const MAX_TITLE_CHARS: usize = 100;

vocabulary! {
    /// The shape of the plan that the hub makes for a task.
    RouteType in "route_type" {
        Single = "single",
        Sequential = "sequential",
        ParallelReview = "parallel_review",
        ApprovalOnly = "approval_only",
    }
}

/// A task's terms. Intake fills in the fields that it can. Empty fields are written too, so that a
/// person sees what can be filled in.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Contract {
    pub task_id: Option<TaskId>,
    pub requested_by: Option<String>,
    pub request_source: Option<String>,
    pub business_area: Option<String>,
    pub goal: String,
    pub target_audience: Option<String>,
    /// Whose work it is. Only that client's tasks are given it as memory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    /// Keeps the work out of other tasks' prompts, even if nothing else shows that it is a client's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub confidential: bool,
    pub context: Vec<String>,
    pub input_paths: Vec<String>,
    pub input_urls: Vec<String>,
    pub expected_output: Option<String>,
    pub assigned_profile: Option<AgentName>,
    pub route: Option<RouteId>,
    pub capability: Option<String>,
    /// The runner that serves the task's agent in place of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runner: Option<String>,
    pub route_type: Option<RouteType>,
    /// The agents that follow the first. `None` leaves them to the route.
    pub then: Option<Vec<AgentName>>,
    /// The agents that each review the work independently.
    pub reviewers: Vec<AgentName>,
    pub due_date: Option<Date>,
    pub authority: Authority,
    pub verification: Vec<String>,
    pub evidence: Option<GateStrictness>,
    pub risk_level: Option<Risk>,
    pub approval_required: bool,
    pub action: Option<String>,
    /// The wiki folder that the result is filed in.
    pub omw_expected_paths: Vec<String>,
    pub stop_conditions: Vec<String>,
    /// The task that this one follows up.
    pub follows: Option<TaskId>,
    /// How many delegations by workers lie between this task and a person.
    pub delegation_depth: u32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
}

/// What the agents are told that they may do freely, only with approval, and never.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Authority {
    pub automatic_allowed: Vec<String>,
    pub approval_required: Vec<String>,
    pub forbidden: Vec<String>,
}

impl Contract {
    /// The `request_source` of a task that a worker has submitted.
    pub const AGENT_REQUEST_SOURCE: &str = "agent";

    pub fn to_yaml(&self) -> String {
        to_yaml_under_key(ROOT_KEY, self)
    }

    /// Returns the contract's own input paths, and then those of `steps`.
    pub fn all_input_paths<'a>(&'a self, steps: &'a [Step]) -> impl Iterator<Item = &'a String> {
        self.input_paths
            .iter()
            .chain(steps.iter().flat_map(|step| &step.brief.input_paths))
    }

    /// Returns the first line of the goal, without the `#` of a heading.
    pub fn title(&self) -> String {
        let first_line = self
            .goal
            .lines()
            .map(|line| line.trim_start_matches(['#', ' ']))
            .find(|line| !line.is_empty())
            .unwrap_or_default();
        truncate_chars(first_line, MAX_TITLE_CHARS)
    }

    /// Returns the language of everything that is written for this task.
    pub fn lang(&self) -> Lang {
        Lang::detect(&self.goal)
    }
}

/// Returns YAML that has `value` under `key`. If the YAML writer refuses the value, the result is
/// JSON, which is valid YAML too.
pub fn to_yaml_under_key(key: &str, value: &impl Serialize) -> String {
    let wrapped = serde_json::json!({ key: value });
    serde_saphyr::to_string(&wrapped).unwrap_or_else(|_| format!("{wrapped:#}\n"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn a_contract_reads_back_as_it_was_written(goal in "[a-z가]([a-z가 :#'\"\n-]|```|no|\\{){0,30}[a-z1]", note in "(no|1\\.0|~|null|a: b|- x)") {
            let contract = Contract { goal, context: vec![note], evidence: Some(GateStrictness::Off), then: Some(Vec::new()), ..Contract::default() };
            prop_assert_eq!(&Contract::parse(&contract.to_yaml()).unwrap(), &contract);
            prop_assert_eq!(Contract::parse(&format!("# Title\n\n```yaml\n{}```\n", contract.to_yaml())).unwrap(), contract);
        }
    }
}
