//! A task's plan as a graph that shows how each step stands, and that graph as text.

use serde::{Serialize, Serializer};

use crate::base::id::{AgentName, RequestId, StepId};
use crate::base::phrase::Lang;
use crate::base::vocabulary::{State, Verdict, Vocabulary, vocabulary};
use crate::document::plan::{Step, StepKind, StepRunCondition, depends_on};
use crate::queue::attempt::Attempt;
use crate::queue::task::step_outcome::{Disposition, attempt_disposition, review_verdict};
use crate::queue::task::{ACTION, RESULT, Task, check_record_name};

vocabulary! {
    /// `Ahead` has not been reached yet, and `Ended` was ended by a person.
    NodeState in "stand" {
        Ahead = "ahead",
        Skipped = "skipped",
        Queued = "queued",
        Running = "running",
        Done = "done",
        SentBack = "sent_back",
        Held = "held",
        Ended = "ended",
    }
}

/// A step, the result or the action.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TaskGraphNode {
    pub id: String,
    /// `None` for the result and the action.
    pub kind: Option<StepKind>,
    pub agent: Option<AgentName>,
    /// The nodes that this one directly waits for.
    pub after: Vec<String>,
    /// For a review, the node that it may send back.
    pub reviews: Option<String>,
    #[serde(rename = "progress")]
    pub state: NodeState,
    /// The node's attempts, oldest first.
    #[serde(serialize_with = "serialize_revisions")]
    pub revisions: Vec<(RequestId, NodeState)>,
}

#[derive(Serialize)]
struct RevisionOutput<'a> {
    request_id: &'a RequestId,
    progress: NodeState,
}

fn serialize_revisions<S: Serializer>(
    revisions: &[(RequestId, NodeState)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let outputs = revisions.iter().map(|(request_id, state)| RevisionOutput {
        request_id,
        progress: *state,
    });
    serializer.collect_seq(outputs)
}

/// Returns the task's nodes, each after those that it waits for.
pub fn task_graph_nodes(task: &Task) -> Vec<TaskGraphNode> {
    let mut nodes = Vec::new();
    for step in &task.intake.steps {
        if step.runs_without_being_asked() {
            nodes.push(step_node(task, step));
        }
    }

    if task.contract.approval_required || task.latest(RESULT).is_some() {
        let last_nodes = nodes
            .iter()
            .filter(|node| !nodes.iter().any(|later| later.after.contains(&node.id)))
            .map(|node| node.id.clone())
            .collect();
        nodes.push(new_node(task, RESULT, last_nodes));
    }
    if task.contract.action.is_some() {
        nodes.push(new_node(task, ACTION, vec![RESULT.into()]));
    }
    nodes
}

fn step_node(task: &Task, step: &Step) -> TaskGraphNode {
    let direct_predecessors = step
        .after
        .iter()
        .filter(|id| !is_implied_edge(&task.intake.steps, step, id))
        .map(ToString::to_string)
        .collect();
    let mut node = new_node(task, &step.id, direct_predecessors);
    node.kind = Some(step.kind);
    node.agent = step.agent.clone();
    node.reviews = step.reviews.as_ref().map(ToString::to_string);

    let check = task.latest(&check_record_name(step));
    if node.revisions.is_empty() && is_review_unneeded(task, step) {
        node.state = NodeState::Skipped;
    } else if check.is_some_and(|check| attempt_state(task, check) == NodeState::Held) {
        node.state = NodeState::Held;
    }
    node
}

fn new_node(task: &Task, id: &str, after: Vec<String>) -> TaskGraphNode {
    let state = match task.latest(id) {
        Some(latest) => attempt_state(task, latest),
        None => NodeState::Ahead,
    };
    let revisions = task
        .revisions(id)
        .map(|attempt| (attempt.id.clone(), attempt_state(task, attempt)))
        .collect();
    TaskGraphNode {
        id: id.to_owned(),
        kind: None,
        agent: None,
        after,
        reviews: None,
        state,
        revisions,
    }
}

/// Whether `step` already waits for `earlier` by way of another step.
fn is_implied_edge(steps: &[Step], step: &Step, earlier: &StepId) -> bool {
    steps
        .iter()
        .any(|other| step.after.contains(&other.id) && depends_on(steps, other, earlier))
}

/// Whether the review runs only on a trigger, and its work was accepted without meeting one.
fn is_review_unneeded(task: &Task, review: &Step) -> bool {
    if review.when != StepRunCondition::Triggered {
        return false;
    }
    let Some(work) = review.reviews.as_ref().and_then(|id| task.latest(id)) else {
        return false;
    };
    attempt_disposition(work) == Disposition::Accepted
        && work
            .findings()
            .is_none_or(|findings| findings.triggers.is_empty())
}

fn attempt_state(task: &Task, attempt: &Attempt) -> NodeState {
    let is_held = task
        .items
        .iter()
        .any(|item| item.attempt.id == attempt.id && item.hold.is_some());
    if is_held {
        return NodeState::Held;
    }

    // The answer to a brief for the manual runner comes in as the next revision.
    if attempt.pasted_answer().is_some() {
        return NodeState::Done;
    }

    let is_latest = attempt.superseded_by.is_none();
    match attempt_disposition(attempt) {
        Disposition::EndedByPerson => NodeState::Ended,
        Disposition::Working if attempt.is_in_progress() => NodeState::Running,
        Disposition::Working if is_latest && attempt.has_state(State::Queued) => NodeState::Queued,
        Disposition::Accepted if attempt.is_review() => match review_verdict(attempt) {
            Verdict::Pass => NodeState::Done,
            _ => NodeState::SentBack,
        },
        Disposition::Accepted if is_latest => NodeState::Done,
        _ => NodeState::SentBack,
    }
}

/// Puts each node one rank after the last node that it waits for. The nodes of one rank can run
/// side by side.
pub fn group_by_rank(nodes: &[TaskGraphNode]) -> Vec<Vec<&TaskGraphNode>> {
    let mut ranks: Vec<Vec<&TaskGraphNode>> = Vec::new();
    for node in nodes {
        let last_awaited_rank = ranks
            .iter()
            .rposition(|rank| rank.iter().any(|other| node.after.contains(&other.id)));
        let own_rank = last_awaited_rank.map_or(0, |rank| rank + 1);
        match ranks.get_mut(own_rank) {
            Some(rank) => rank.push(node),
            None => ranks.push(vec![node]),
        }
    }
    ranks
}

/// Renders the plan on one line, as in `mason → vera + (grace) → result`. A review that may not be
/// needed is in brackets.
pub fn plan_outline(task: &Task) -> String {
    let nodes = task_graph_nodes(task);
    let mut ranks = Vec::new();
    for rank in group_by_rank(&nodes) {
        let names: Vec<String> = rank.iter().map(|node| outline_name(task, node)).collect();
        ranks.push(names.join(" + "));
    }
    ranks.join(" → ")
}

fn outline_name(task: &Task, node: &TaskGraphNode) -> String {
    let steps = &task.intake.steps;
    let is_optional = steps
        .iter()
        .any(|step| *step.id == *node.id && step.when == StepRunCondition::Triggered);
    if is_optional {
        format!("({})", node.id)
    } else {
        node.id.clone()
    }
}

/// Renders the graph as a Mermaid flowchart, whose nodes are named `n0`, `n1` and so on.
pub fn render_mermaid(nodes: &[TaskGraphNode], lang: Lang) -> String {
    let mut lines = vec!["flowchart TD".to_owned()];
    for (index, node) in nodes.iter().enumerate() {
        lines.push(format!("  n{index}[\"{}\"]", mermaid_label(node, lang)));
        for earlier in &node.after {
            lines.push(format!("  n{} --> n{index}", index_of(nodes, earlier)));
        }
        if let Some(subject) = &node.reviews {
            lines.push(format!(
                "  n{index} -. rework .-> n{}",
                index_of(nodes, subject)
            ));
        }
    }
    lines.join("\n") + "\n"
}

fn index_of(nodes: &[TaskGraphNode], id: &str) -> usize {
    nodes
        .iter()
        .position(|node| node.id == id)
        .unwrap_or_default()
}

/// Returns the node's label, without the characters that mean something to Mermaid.
fn mermaid_label(node: &TaskGraphNode, lang: Lang) -> String {
    let state = node.state.label().text(lang);
    let label = match node.agent.as_deref() {
        Some(agent) if agent != node.id => format!("{} · {agent}: {state}", node.id),
        _ => format!("{}: {state}", node.id),
    };
    label.replace(['"', '<', '>', '#', '`'], " ")
}
