//! Building a task's plan: the contract's own steps, and the reviews that must go with them.
//!
//! This file is pure.

use std::slice;

use crate::base::error::ParseError;
use crate::base::id::{AgentName, StepId};
use crate::config::registry::Registry;
use crate::document::contract::{Contract, RouteType};
use crate::document::guard::GateStrictness;
use crate::document::plan::{
    Step, StepKind, StepRunCondition, depends_on, predecessors, sort_by_dependencies,
};

/// What planning needs to know about the agents.
pub struct PlanAgents<'a> {
    pub registry: &'a Registry,
    /// Whether an agent's work is done by Sophie's own reviewer or archiver.
    pub is_built_in: &'a dyn Fn(&AgentName) -> bool,
}

/// Returns every step of the task, each after those that it waits for.
///
/// `lead` is the agent that the task was routed to. With `needs_review`, Grace always reviews the
/// last work. Without it, she does so only if that work meets a review trigger.
pub fn build_plan(
    contract: &Contract,
    lead: &AgentName,
    needs_review: bool,
    agents: &PlanAgents,
) -> Result<Vec<Step>, ParseError> {
    if contract.route_type == Some(RouteType::ApprovalOnly) {
        return Ok(Vec::new());
    }
    let mut plan = PlanBuilder {
        steps: contract.steps.clone(),
        contract,
        agents,
    };
    if plan.steps.is_empty() {
        plan.add_agent_chain(lead);
    }
    plan.assign_agents(lead);
    plan.assign_review_subjects();
    plan.add_required_reviews(needs_review);
    plan.add_rule_reviews();
    sort_by_dependencies(plan.steps)
}

struct PlanBuilder<'a> {
    steps: Vec<Step>,
    contract: &'a Contract,
    agents: &'a PlanAgents<'a>,
}

impl PlanBuilder<'_> {
    /// Plans a contract that has no steps: a step for `lead`, and one for each agent in `then`.
    fn add_agent_chain(&mut self, lead: &AgentName) {
        let contract = self.contract;
        // The steps that the next one in the chain waits for.
        let mut chain_end = Vec::new();
        // The latest build step, which is all that a parallel review waits for.
        let mut last_build = Vec::new();

        let mut ends_in_review = lead.is_reviewer() || contract.reviewers.contains(lead);
        if ends_in_review {
            // Nothing is built first, so all the reviewers read the inputs side by side.
            chain_end.push(self.add_agent_step(lead, StepKind::Review, Vec::new()));
            for reviewer in contract.reviewers.iter().filter(|other| *other != lead) {
                chain_end.push(self.add_agent_step(reviewer, StepKind::Review, Vec::new()));
            }
        } else {
            chain_end.push(self.add_agent_step(lead, StepKind::Build, Vec::new()));
            last_build.clone_from(&chain_end);
        }
        if contract.route_type == Some(RouteType::Single) {
            return;
        }

        for agent in contract.then.iter().flatten() {
            let kind = self.kind_of_later_step(agent);
            let is_parallel =
                kind == StepKind::Review && contract.route_type == Some(RouteType::ParallelReview);
            let after = if is_parallel { &last_build } else { &chain_end };
            let id = self.add_agent_step(agent, kind, after.clone());

            let joins_panel = is_parallel && ends_in_review;
            if !joins_panel {
                chain_end.clear();
            }
            chain_end.push(id.clone());
            if kind == StepKind::Build {
                last_build = vec![id];
            }
            ends_in_review = kind == StepKind::Review;
        }
    }

    /// An agent in the chain reviews if it is Grace, another agent's reviewer, or one of the
    /// contract's reviewers.
    fn kind_of_later_step(&self, agent: &AgentName) -> StepKind {
        let registered = &self.agents.registry.agents;
        let is_named_reviewer = registered
            .iter()
            .filter_map(|other| other.reviewer.as_ref())
            .chain(&self.contract.reviewers)
            .any(|reviewer| reviewer.eq_ignore_ascii_case(agent));
        if agent.is_reviewer() || is_named_reviewer {
            StepKind::Review
        } else if agent.is_archiver() {
            StepKind::Archive
        } else {
            StepKind::Build
        }
    }

    /// Gives each step that names no agent the default one, and marks the built-in agents' steps.
    fn assign_agents(&mut self, lead: &AgentName) {
        for step in &mut self.steps {
            let agent = step.agent.get_or_insert_with(|| match step.kind {
                StepKind::Build | StepKind::Ask => lead.clone(),
                StepKind::Review => AgentName::reviewer(),
                StepKind::Archive => AgentName::archiver(),
            });
            let is_built_in = (self.agents.is_built_in)(agent);
            step.by_rules = is_built_in && step.kind == StepKind::Review;
            if is_built_in && step.evidence.is_none() {
                step.evidence = Some(GateStrictness::Off);
            }
            step.after.sort();
        }
    }

    /// Points each review that names no subject at the nearest build step before it. A review that
    /// follows several such steps becomes one review of each.
    fn assign_review_subjects(&mut self) {
        let original_steps = self.steps.clone();
        for review in &original_steps {
            if review.kind != StepKind::Review || review.reviews.is_some() {
                continue;
            }
            let mut subjects = nearest_builds(&original_steps, review).into_iter().rev();

            let own_subject = subjects.next();
            for step in &mut self.steps {
                if step.id == review.id {
                    step.reviews = own_subject.cloned();
                }
            }
            for subject in subjects {
                let copy = Step {
                    reviews: Some(subject.clone()),
                    ..review.clone()
                };
                self.add_beside(&review.id, &review.id, copy);
            }
        }
    }

    /// An agent's own reviewer always follows its work. The last work is also reviewed by those
    /// whom the contract names, and by Grace.
    fn add_required_reviews(&mut self, needs_review: bool) {
        let original_steps = self.steps.clone();
        for build in original_steps
            .iter()
            .filter(|step| step.kind == StepKind::Build)
        {
            let Some(agent) = &build.agent else { continue };
            let is_last = self.is_last_build(&build.id);

            if let Some(registered) = self.agents.registry.agent(agent)
                && let Some(reviewer) = &registered.reviewer
            {
                self.add_review(&build.id, reviewer, StepRunCondition::Always);
            }
            if is_last {
                self.add_final_reviews(&build.id, agent, needs_review);
            }
        }
    }

    /// Whether no other build step depends on `build`.
    fn is_last_build(&self, build: &StepId) -> bool {
        let sorted = sort_by_dependencies(self.steps.clone()).unwrap_or_default();
        !sorted
            .iter()
            .any(|step| step.kind == StepKind::Build && depends_on(&sorted, step, build))
    }

    fn add_final_reviews(&mut self, build: &StepId, builder: &AgentName, needs_review: bool) {
        let contract = self.contract;
        for reviewer in &contract.reviewers {
            self.add_review(build, reviewer, StepRunCondition::Always);
        }

        let grace = AgentName::reviewer();
        if contract.route_type == Some(RouteType::ParallelReview) && contract.reviewers.is_empty() {
            self.add_review(build, &grace, StepRunCondition::Always);
        }
        if !(self.agents.is_built_in)(builder) {
            let when = if needs_review {
                StepRunCondition::Always
            } else {
                StepRunCondition::Triggered
            };
            self.add_review(build, &grace, when);
        }
    }

    /// Adds `reviewer`'s review of `build`, unless the plan has one. The review runs beside those
    /// that directly follow `build`, and the steps after them wait for it too.
    fn add_review(&mut self, build: &StepId, reviewer: &AgentName, when: StepRunCondition) {
        let mut panel = Vec::new();
        for step in &self.steps {
            if step.kind != StepKind::Review || step.reviews.as_ref() != Some(build) {
                continue;
            }
            if step
                .agent
                .as_ref()
                .is_some_and(|agent| agent.eq_ignore_ascii_case(reviewer))
            {
                return;
            }
            if step.after == slice::from_ref(build) {
                panel.push(step.id.clone());
            }
        }

        let review = Step {
            agent: Some(reviewer.clone()),
            after: vec![build.clone()],
            reviews: Some(build.clone()),
            when,
            by_rules: (self.agents.is_built_in)(reviewer),
            ..Step::new(build.clone(), StepKind::Review)
        };
        let id = self.add_step(reviewer, review);

        for step in &mut self.steps {
            let is_in_panel = step.id == id || panel.contains(&step.id);
            let follows_work = step
                .after
                .iter()
                .any(|other| other == build || panel.contains(other));
            if follows_work && !is_in_panel {
                add_dependency(step, &id);
            }
        }
    }

    /// Adds the review by rules beside each review that a model does as Grace, so that the model
    /// can only make the verdict stricter.
    fn add_rule_reviews(&mut self) {
        for index in 0..self.steps.len() {
            let review = &self.steps[index];
            let is_by_grace = review.agent.as_ref().is_some_and(AgentName::is_reviewer);
            if review.kind != StepKind::Review || review.by_rules || !is_by_grace {
                continue;
            }
            let id = review.id.clone();
            let rule_review = Step {
                by_rules: true,
                ..review.clone()
            };
            self.add_beside(&id, &format!("{id}-rules"), rule_review);
        }
    }

    fn add_agent_step(&mut self, agent: &AgentName, kind: StepKind, after: Vec<StepId>) -> StepId {
        let step = Step {
            agent: Some(agent.clone()),
            after,
            ..Step::new(StepId::from_name(agent, 1), kind)
        };
        self.add_step(agent, step)
    }

    /// Adds a step, and makes whatever waits for `sibling` wait for the new step too.
    fn add_beside(&mut self, sibling: &StepId, name: &str, step: Step) {
        let id = self.add_step(name, step);
        for later in &mut self.steps {
            if later.after.contains(sibling) {
                add_dependency(later, &id);
            }
        }
    }

    /// Adds `step` under an id made from `name`, with a number if that id is taken.
    fn add_step(&mut self, name: &str, step: Step) -> StepId {
        let mut number = 1;
        let mut id = StepId::from_name(name, number);
        while self
            .steps
            .iter()
            .any(|other| other.id.eq_ignore_ascii_case(&id))
        {
            number += 1;
            id = StepId::from_name(name, number);
        }
        self.steps.push(Step {
            id: id.clone(),
            ..step
        });
        id
    }
}

/// Returns the build steps before `review` that no other build step before it depends on.
fn nearest_builds<'a>(steps: &'a [Step], review: &Step) -> Vec<&'a StepId> {
    let mut builds = predecessors(steps, review);
    builds.retain(|step| step.kind == StepKind::Build);
    builds
        .iter()
        .map(|build| &build.id)
        .filter(|id| !builds.iter().any(|other| depends_on(steps, other, id)))
        .collect()
}

fn add_dependency(step: &mut Step, awaited: &StepId) {
    step.after.push(awaited.clone());
    step.after.sort();
}
