//! How much work each agent has on each route: the cells of the routing matrix.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::id::{AgentName, LaneName, RouteId};
use crate::base::vocabulary::State;
use crate::queue::attempt::Attempt;
use crate::tui::screens::RowId;
use crate::workspace::config::Config;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AttemptCounts {
    pub total: isize,
    pub running: isize,
    pub queued: isize,
    pub succeeded: isize,
    pub failed: isize,
}

/// The number of attempts for each combination of route, lane and agent.
#[derive(Default)]
pub struct Workload(BTreeMap<WorkloadKey, AttemptCounts>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct WorkloadKey {
    route: Option<RouteId>,
    lane: Option<LaneName>,
    agent: Option<AgentName>,
}

/// The counts of one key, with the row and column of the matrix that they belong to.
struct MatrixCell<'a> {
    row: RowId,
    agent: Option<&'a AgentName>,
    counts: AttemptCounts,
}

impl AttemptCounts {
    fn add(&mut self, other: Self, times: isize) {
        self.total += other.total * times;
        self.running += other.running * times;
        self.queued += other.queued * times;
        self.succeeded += other.succeeded * times;
        self.failed += other.failed * times;
    }
}

impl Workload {
    pub fn add_attempt(&mut self, attempt: &Attempt) {
        self.count_attempt(attempt, 1);
    }

    pub fn remove_attempt(&mut self, attempt: &Attempt) {
        self.count_attempt(attempt, -1);
    }

    fn count_attempt(&mut self, attempt: &Attempt, times: isize) {
        if attempt.is_hub_record() || attempt.action().is_some() {
            return;
        }
        let key = WorkloadKey {
            route: attempt
                .parsed_request()
                .and_then(|request| request.route.clone()),
            lane: attempt.lane.clone(),
            agent: attempt.agent().cloned(),
        };
        let counts = AttemptCounts {
            total: 1,
            running: attempt.is_in_progress().into(),
            queued: attempt.has_state(State::Queued).into(),
            succeeded: attempt.has_state(State::Succeeded).into(),
            failed: (attempt.has_state(State::Failed) && !attempt.is_set_aside()).into(),
        };
        self.0.entry(key).or_default().add(counts, times);
    }

    /// Adds up one agent's work on every route and lane.
    pub fn agent_counts(&self, config: &Config, agent: &AgentName) -> AttemptCounts {
        let mut sum = AttemptCounts::default();
        for cell in self.cells(config) {
            if cell.agent == Some(agent) {
                sum.add(cell.counts, 1);
            }
        }
        sum
    }

    /// Returns the registry's routes, and then the lanes that have work outside any route.
    pub fn matrix_rows(&self, config: &Config) -> Vec<RowId> {
        let lanes: BTreeSet<RowId> = self
            .cells(config)
            .map(|cell| cell.row)
            .filter(|row| matches!(row, RowId::Lane(_)))
            .collect();
        let routes = config.registry.routes.iter();
        routes
            .map(|route| RowId::Route(route.id.clone()))
            .chain(lanes)
            .collect()
    }

    /// Returns the registry's agents in its order, the projects, and then any others that have work.
    /// `None` stands for work that names no agent.
    pub fn agents<'a>(&'a self, config: &'a Config) -> Vec<Option<&'a AgentName>> {
        let mut agents = Vec::new();
        for agent in &config.registry.agents {
            agents.push(Some(&agent.name));
        }
        for route in &config.registry.routes {
            agents.push(Some(&route.primary));
            agents.extend(route.later_agents.iter().map(Some));
        }
        for project in &config.roster.projects {
            agents.push(Some(&project.id));
        }
        agents.extend(self.cells(config).map(|cell| cell.agent));

        let mut unique = BTreeSet::new();
        agents.retain(|agent| unique.insert(*agent));
        agents
    }

    pub fn counts_for_row<'a>(
        &'a self,
        config: &'a Config,
        row: &RowId,
    ) -> BTreeMap<Option<&'a AgentName>, AttemptCounts> {
        let mut counts_by_agent: BTreeMap<_, AttemptCounts> = BTreeMap::new();
        for cell in self.cells(config) {
            if cell.row == *row {
                counts_by_agent
                    .entry(cell.agent)
                    .or_default()
                    .add(cell.counts, 1);
            }
        }
        counts_by_agent
    }

    fn cells<'a>(&'a self, config: &'a Config) -> impl Iterator<Item = MatrixCell<'a>> {
        self.0
            .iter()
            .filter(|(_, counts)| counts.total > 0)
            .filter_map(|(key, counts)| {
                Some(MatrixCell {
                    row: key.matrix_row(config)?,
                    agent: key.matrix_agent(config),
                    counts: *counts,
                })
            })
    }
}

impl WorkloadKey {
    /// Work that names no route of the registry is counted under its lane.
    fn matrix_row(&self, config: &Config) -> Option<RowId> {
        if let Some(id) = &self.route
            && config.registry.routes.iter().any(|route| route.id == *id)
        {
            return Some(RowId::Route(id.clone()));
        }
        self.lane.clone().map(RowId::Lane)
    }

    /// An agent that the registry knows is counted under the name that it has there.
    fn matrix_agent<'a>(&'a self, config: &'a Config) -> Option<&'a AgentName> {
        let name = self.agent.as_ref()?;
        match config.registry.agent(name) {
            Some(agent) => Some(&agent.name),
            None => Some(name),
        }
    }
}
