//! A task's plan as a graph, with how each step stands.

use serde::Serialize;

use crate::base::id::{AgentName, RequestId, StepId};
use crate::base::phrase::Lang;
use crate::base::vocabulary::{State, Verdict, Vocabulary, vocabulary};
use crate::document::plan::{StepKind, StepRunCondition, depends_on};
use crate::queue::attempt::Attempt;
use crate::queue::task::step_outcome::{Disposition, attempt_disposition, review_verdict};
use crate::queue::task::{ACTION, RESULT, Task, check_record_name};

vocabulary! {
    NodeState in "stand" {
        Ahead = "ahead", Skipped = "skipped", Queued = "queued", Running = "running", Done = "done",
        SentBack = "sent_back", Held = "held", Ended = "ended",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TaskGraphNode {
    pub id: String,
    /// None for the approval and the action.
    pub kind: Option<StepKind>,
    pub agent: Option<AgentName>,
    pub after: Vec<String>,
    pub reviews: Option<String>,
    #[serde(rename = "progress")]
    pub state: NodeState,
    /// Oldest first.
    #[serde(serialize_with = "as_objects")]
    pub revisions: Vec<(RequestId, NodeState)>,
}

fn as_objects<S: serde::Serializer>(
    revisions: &[(RequestId, NodeState)],
    to: S,
) -> Result<S::Ok, S::Error> {
    to.collect_seq(
        revisions
            .iter()
            .map(|(id, stand)| serde_json::json!({ "request_id": id, "progress": stand })),
    )
}

fn node_state(task: &Task, attempt: &Attempt) -> NodeState {
    let held = task
        .items
        .iter()
        .any(|item| item.attempt.id == attempt.id && item.hold.is_some());
    match attempt_disposition(attempt) {
        _ if held => NodeState::Held,
        Disposition::EndedByPerson => NodeState::Ended,
        Disposition::Working if attempt.is_in_progress() => NodeState::Running,
        Disposition::Working
            if attempt.superseded_by.is_none() && attempt.has_state(State::Queued) =>
        {
            NodeState::Queued
        }
        Disposition::Accepted if attempt.is_review() => {
            if review_verdict(attempt) == Verdict::Pass {
                NodeState::Done
            } else {
                NodeState::SentBack
            }
        }
        Disposition::Accepted if attempt.superseded_by.is_none() => NodeState::Done,
        _ => NodeState::SentBack,
    }
}

/// In order: each after those that it waits for.
pub fn task_graph_nodes(task: &Task) -> Vec<TaskGraphNode> {
    let node = |id: &str, after: Vec<String>| {
        let revisions: Vec<_> = task
            .revisions(id)
            .map(|attempt| (attempt.id.clone(), node_state(task, attempt)))
            .collect();
        let state = task
            .latest(id)
            .map_or(NodeState::Ahead, |latest| node_state(task, latest));
        TaskGraphNode {
            id: id.to_owned(),
            kind: None,
            agent: None,
            after,
            reviews: None,
            state,
            revisions,
        }
    };
    let mut nodes = Vec::new();
    for step in task
        .intake
        .steps
        .iter()
        .filter(|step| step.runs_without_being_asked())
    {
        // An edge that two others imply is left out.
        let steps = &task.intake.steps;
        let implied = |id: &&StepId| {
            steps
                .iter()
                .any(|other| step.after.contains(&other.id) && depends_on(steps, other, id))
        };
        let mut own = node(
            &step.id,
            step.after
                .iter()
                .filter(|id| !implied(id))
                .map(ToString::to_string)
                .collect(),
        );
        let subject = step
            .reviews
            .as_ref()
            .and_then(|id| task.latest(id))
            .filter(|work| attempt_disposition(work) == Disposition::Accepted);
        let calm = subject.is_some_and(|work| {
            work.findings()
                .is_none_or(|found| found.triggers.is_empty())
        });
        if step.when == StepRunCondition::Triggered && own.revisions.is_empty() && calm {
            own.state = NodeState::Skipped;
        } else if task
            .latest(&check_record_name(step))
            .is_some_and(|check| node_state(task, check) == NodeState::Held)
        {
            own.state = NodeState::Held;
        }
        nodes.push(TaskGraphNode {
            kind: Some(step.kind),
            agent: step.agent.clone(),
            reviews: step.reviews.as_ref().map(ToString::to_string),
            ..own
        });
    }
    if task.contract.approval_required || task.latest(RESULT).is_some() {
        let last = nodes
            .iter()
            .filter(|node| !nodes.iter().any(|later| later.after.contains(&node.id)));
        nodes.push(node(RESULT, last.map(|node| node.id.clone()).collect()));
    }
    nodes.extend(
        task.contract
            .action
            .as_ref()
            .map(|_| node(ACTION, vec![RESULT.into()])),
    );
    nodes
}

/// The nodes by how many lie before them. Those of one rank can run side by side.
pub fn group_by_rank(nodes: &[TaskGraphNode]) -> Vec<Vec<&TaskGraphNode>> {
    let mut ranks: Vec<Vec<&TaskGraphNode>> = Vec::new();
    for node in nodes {
        let behind = ranks
            .iter()
            .rposition(|rank| rank.iter().any(|other| node.after.contains(&other.id)));
        match ranks.get_mut(behind.map_or(0, |rank| rank + 1)) {
            Some(rank) => rank.push(node),
            None => ranks.push(vec![node]),
        }
    }
    ranks
}

/// The plan on one line. A review that may not be needed is in brackets.
pub fn plan_outline(task: &Task) -> String {
    let name = |node: &&TaskGraphNode| {
        let optional = task
            .intake
            .steps
            .iter()
            .any(|step| *step.id == *node.id && step.when == StepRunCondition::Triggered);
        if optional {
            format!("({})", node.id)
        } else {
            node.id.clone()
        }
    };
    group_by_rank(&task_graph_nodes(task))
        .iter()
        .map(|rank| rank.iter().map(name).collect::<Vec<_>>().join(" + "))
        .collect::<Vec<_>>()
        .join(" → ")
}

pub fn render_mermaid(nodes: &[TaskGraphNode], lang: Lang) -> String {
    let number = |id: &String| {
        nodes
            .iter()
            .position(|node| node.id == *id)
            .unwrap_or_default()
    };
    let mut lines = vec!["flowchart TD".to_owned()];
    for (at, node) in nodes.iter().enumerate() {
        let agent = node
            .agent
            .as_ref()
            .filter(|agent| ***agent != *node.id)
            .map(|agent| format!(" · {agent}"));
        let label = format!(
            "{}{}: {}",
            node.id,
            agent.unwrap_or_default(),
            node.state.label().text(lang)
        );
        lines.push(format!(
            "  n{at}[\"{}\"]",
            label.replace(['"', '<', '>', '#', '`'], " ")
        ));
        lines.extend(
            node.after
                .iter()
                .map(|id| format!("  n{} --> n{at}", number(id))),
        );
        lines.extend(
            node.reviews
                .iter()
                .map(|id| format!("  n{at} -. rework .-> n{}", number(id))),
        );
    }
    lines.join("\n") + "\n"
}
