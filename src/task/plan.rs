//! From a contract to the whole plan: its own steps, and the reviews and filing that must go with them.

use crate::base::error::ParseError;
use crate::base::id::{AgentName, StepId};
use crate::config::registry::Registry;
use crate::document::contract::{Contract, RouteType};
use crate::document::guard::GateStrictness;
use crate::document::plan::{
    Step, StepKind, StepRunCondition, depends_on, predecessors, sort_by_dependencies,
};

pub struct PlanAgents<'a> {
    pub registry: &'a Registry,
    /// Whether an agent's work is done by Sophie's own reviewer or archiver.
    pub is_built_in: &'a dyn Fn(&AgentName) -> bool,
}

/// `triggered` says that the request itself has met one of the triggers for a review.
pub fn build_plan(
    contract: &Contract,
    lead: &AgentName,
    triggered: bool,
    staff: &PlanAgents,
) -> Result<Vec<Step>, ParseError> {
    let mut plan = PlanBuilder {
        steps: contract.steps.clone(),
        agents: staff,
    };
    if contract.route_type == Some(RouteType::ApprovalOnly) {
        return Ok(Vec::new());
    } else if plan.steps.is_empty() {
        plan.add_agent_chain(contract, lead);
    }
    for step in &mut plan.steps {
        let agent = step.agent.get_or_insert_with(|| match step.kind {
            StepKind::Build | StepKind::Ask => lead.clone(),
            StepKind::Review => AgentName::reviewer(),
            StepKind::Archive => AgentName::archiver(),
        });
        let built_in = (staff.is_built_in)(agent);
        step.by_rules = step.kind == StepKind::Review && built_in;
        step.evidence = step.evidence.or(built_in.then_some(GateStrictness::Off));
        step.after.sort();
    }
    plan.assign_review_subjects();
    for built in plan
        .steps
        .clone()
        .iter()
        .filter(|step| step.kind == StepKind::Build)
    {
        plan.add_required_reviews(built, contract, triggered);
    }
    plan.add_rule_reviews();
    sort_by_dependencies(plan.steps)
}

struct PlanBuilder<'a> {
    steps: Vec<Step>,
    agents: &'a PlanAgents<'a>,
}

impl PlanBuilder<'_> {
    /// Adds a step that is named after `name`, with a number if that is taken.
    fn add_step(&mut self, name: &str, like: Step) -> StepId {
        let taken = |id: &StepId| {
            self.steps
                .iter()
                .any(|step| step.id.eq_ignore_ascii_case(id))
        };
        let id = (1..)
            .map(|count| StepId::from_name(name, count))
            .find(|id| !taken(id))
            .unwrap_or_else(|| like.id.clone());
        self.steps.push(Step {
            id: id.clone(),
            ..like
        });
        id
    }

    fn add_agent_step(&mut self, agent: &AgentName, kind: StepKind, after: Vec<StepId>) -> StepId {
        self.add_step(
            agent,
            Step {
                agent: Some(agent.clone()),
                after,
                ..Step::new(StepId::from_name(agent, 1), kind)
            },
        )
    }

    fn add_agent_chain(&mut self, contract: &Contract, lead: &AgentName) {
        let reviews = |agent: &AgentName| {
            let mut named = self
                .agents
                .registry
                .agents
                .iter()
                .filter_map(|agent| agent.reviewer.as_ref())
                .chain(&contract.reviewers);
            agent.is_reviewer() || named.any(|reviewer| reviewer.eq_ignore_ascii_case(agent))
        };
        let then = contract
            .then
            .iter()
            .flatten()
            .filter(|_| contract.route_type != Some(RouteType::Single));
        let kinds: Vec<_> = then.map(|agent| (agent, reviews(agent))).collect();
        let reviews_inputs = lead.is_reviewer() || contract.reviewers.contains(lead);
        let first = self.add_agent_step(
            lead,
            if reviews_inputs {
                StepKind::Review
            } else {
                StepKind::Build
            },
            Vec::new(),
        );
        let (mut last, mut built) = (
            vec![first.clone()],
            if reviews_inputs {
                Vec::new()
            } else {
                vec![first]
            },
        );
        for reviewer in contract
            .reviewers
            .iter()
            .filter(|reviewer| reviews_inputs && *reviewer != lead)
        {
            last.push(self.add_agent_step(reviewer, StepKind::Review, Vec::new()));
        }
        let mut reviewing = reviews_inputs;
        for (agent, is_review) in kinds {
            let side_by_side = is_review && contract.route_type == Some(RouteType::ParallelReview);
            let kind = match () {
                () if is_review || (side_by_side && reviewing) => StepKind::Review,
                () if agent.is_archiver() => StepKind::Archive,
                () => StepKind::Build,
            };
            let id = self.add_agent_step(
                agent,
                kind,
                if side_by_side {
                    built.clone()
                } else {
                    last.clone()
                },
            );
            last.retain(|_| side_by_side && reviewing);
            last.push(id.clone());
            built = if kind == StepKind::Build {
                vec![id]
            } else {
                built
            };
            reviewing = is_review;
        }
    }

    /// A review of several steps' work becomes one review of each.
    fn assign_review_subjects(&mut self) {
        let steps = self.steps.clone();
        for review in steps
            .iter()
            .filter(|step| step.kind == StepKind::Review && step.reviews.is_none())
        {
            let built: Vec<&Step> = predecessors(&steps, review)
                .into_iter()
                .filter(|step| step.kind == StepKind::Build)
                .collect();
            let mut nearest = built
                .iter()
                .filter(|step| {
                    !built
                        .iter()
                        .any(|other| depends_on(&steps, other, &step.id))
                })
                .rev();
            let first = nearest.next().map(|step| step.id.clone());
            self.steps
                .iter_mut()
                .filter(|step| step.id == review.id)
                .for_each(|step| step.reviews.clone_from(&first));
            for subject in nearest {
                self.add_beside(
                    review,
                    &review.id,
                    Step {
                        reviews: Some(subject.id.clone()),
                        ..review.clone()
                    },
                );
            }
        }
    }

    /// Whatever waits for `sibling` then waits for the new step too.
    fn add_beside(&mut self, sibling: &Step, name: &str, step: Step) {
        let id = self.add_step(name, step);
        self.add_dependency(|step| step.after.contains(&sibling.id), &id);
    }

    fn add_dependency(&mut self, waits: impl Fn(&Step) -> bool, id: &StepId) {
        for step in self.steps.iter_mut().filter(|step| waits(step)) {
            step.after.push(id.clone());
            step.after.sort();
        }
    }

    /// An agent's own reviewer always follows it. The last work is reviewed by those whom the contract
    /// names, and by Grace if nobody else does and a trigger is met.
    fn add_required_reviews(&mut self, built: &Step, contract: &Contract, triggered: bool) {
        let Some(agent) = built.agent.as_ref() else {
            return;
        };
        let in_order = sort_by_dependencies(self.steps.clone()).unwrap_or_default();
        let is_last = !in_order
            .iter()
            .any(|step| step.kind == StepKind::Build && depends_on(&in_order, step, &built.id));
        let own = self
            .agents
            .registry
            .agent(agent)
            .and_then(|agent| agent.reviewer.as_ref());
        let grace = AgentName::reviewer();
        let parallel = is_last
            && contract.route_type == Some(RouteType::ParallelReview)
            && contract.reviewers.is_empty();
        let named = own
            .into_iter()
            .chain(contract.reviewers.iter().filter(|_| is_last))
            .chain(parallel.then_some(&grace));
        let unasked = (is_last && !(self.agents.is_built_in)(agent)).then_some((
            &grace,
            if triggered {
                StepRunCondition::Always
            } else {
                StepRunCondition::Triggered
            },
        ));
        for (reviewer, when) in named
            .map(|reviewer| (reviewer, StepRunCondition::Always))
            .chain(unasked)
        {
            let reviews_it = |step: &Step| {
                step.kind == StepKind::Review && step.reviews.as_ref() == Some(&built.id)
            };
            if self.steps.iter().any(|step| {
                reviews_it(step)
                    && step
                        .agent
                        .as_ref()
                        .is_some_and(|agent| agent.eq_ignore_ascii_case(reviewer))
            }) {
                continue;
            }
            let (after, reviews, by_rules) = (
                vec![built.id.clone()],
                Some(built.id.clone()),
                (self.agents.is_built_in)(reviewer),
            );
            let like = Step {
                agent: Some(reviewer.clone()),
                after,
                reviews,
                when,
                by_rules,
                ..Step::new(built.id.clone(), StepKind::Review)
            };
            let panel: Vec<StepId> = self
                .steps
                .iter()
                .filter(|step| reviews_it(step) && step.after == like.after)
                .map(|step| step.id.clone())
                .collect();
            let id = self.add_step(reviewer, like);
            let waits = |step: &Step| {
                !panel.contains(&step.id)
                    && step.id != id
                    && step
                        .after
                        .iter()
                        .any(|other| *other == built.id || panel.contains(other))
            };
            self.add_dependency(waits, &id);
        }
    }

    /// Beside a model in Grace's place sits the review by rules, so that the model can only be stricter.
    fn add_rule_reviews(&mut self) {
        let is_model = |step: &&Step| {
            step.kind == StepKind::Review
                && !step.by_rules
                && step.agent.as_ref().is_some_and(AgentName::is_reviewer)
        };
        for review in self.steps.clone().iter().filter(is_model) {
            let now = self
                .steps
                .iter()
                .find(|step| step.id == review.id)
                .unwrap_or(review)
                .clone();
            self.add_beside(
                review,
                &format!("{}-rules", review.id),
                Step {
                    by_rules: true,
                    ..now
                },
            );
        }
    }
}
