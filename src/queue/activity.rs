//! What a running attempt's agent is doing, as its supervisor notes it in `activity.json`.
//!
//! The file is only for showing, so it is not synced. The tool calls themselves are in the log.

use serde::{Deserialize, Serialize};

use crate::base::id::RequestId;
use crate::base::json::parse_as;
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;
use crate::config::usage::Usage;
use crate::document::project_work::list_paths;
use crate::workspace::Workspace;

const MAX_FILES: usize = 100;
const MAX_PLAN_STEPS: usize = 50;
const MAX_LINE_CHARS: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Activity {
    /// The tool call that is under way.
    pub tool: Option<String>,
    /// The agent's own plan.
    pub plan: Vec<AgentPlanStep>,
    /// The files that the agent's tools have written.
    pub files: Vec<String>,
    /// What the attempt has used so far.
    pub usage: Usage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentPlanStep {
    pub text: String,
    pub status: AgentStepStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentStepStatus {
    Pending,
    InProgress,
    Completed,
}

impl AgentStepStatus {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Pending => "·",
            Self::InProgress => "▸",
            Self::Completed => "✓",
        }
    }
}

impl Activity {
    pub fn start_tool(&mut self, description: &str) {
        self.tool = Some(first_line(description));
    }

    pub fn set_plan<'a>(&mut self, steps: impl Iterator<Item = (&'a str, AgentStepStatus)>) {
        let steps = steps.take(MAX_PLAN_STEPS);
        self.plan = steps
            .map(|(text, status)| AgentPlanStep {
                text: first_line(text),
                status,
            })
            .collect();
    }

    pub fn add_file(&mut self, path: &str) {
        let path = first_line(path);
        if !path.is_empty() && self.files.len() < MAX_FILES && !self.files.contains(&path) {
            self.files.push(path);
        }
    }

    /// Returns the tool call that is under way, or else the plan's step that is.
    pub fn current(&self) -> Option<&str> {
        let mut steps = self.plan.iter();
        let step = steps.find(|step| step.status == AgentStepStatus::InProgress);
        self.tool.as_deref().or(step.map(|step| &*step.text))
    }

    /// Says which files have been written and what has been used, as far as either is known.
    pub fn facts(&self) -> Vec<Phrase> {
        let mut facts = Vec::new();
        if !self.files.is_empty() {
            facts.push(say!("live.files", paths = list_paths(&self.files)));
        }
        if self.usage != Usage::default() {
            facts.push(say!(
                "live.usage",
                usage = Phrase::list(self.usage.phrases())
            ));
        }
        facts
    }

    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let steps = self.plan.iter_mut().map(|step| &mut step.text);
        self.tool.iter_mut().chain(steps).chain(&mut self.files)
    }
}

fn first_line(text: &str) -> String {
    truncate_chars(
        text.trim().lines().next().unwrap_or_default(),
        MAX_LINE_CHARS,
    )
}

/// Returns `None` if the attempt's runner has reported nothing.
pub fn load_activity(workspace: &Workspace, id: &RequestId) -> Option<Activity> {
    workspace.read_parsed_if_valid(&workspace.activity_file(id), parse_as)
}
