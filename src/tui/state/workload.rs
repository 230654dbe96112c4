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

type WorkloadKey = (Option<RouteId>, Option<LaneName>, Option<AgentName>);

#[derive(Default)]
pub struct Workload(BTreeMap<WorkloadKey, AttemptCounts>);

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
    pub fn add_attempt(&mut self, attempt: &Attempt, times: isize) {
        if attempt.is_hub_record() || attempt.action().is_some() {
            return;
        }
        let route = attempt
            .parsed_request()
            .and_then(|request| request.route.clone());
        let is = |state| attempt.has_state(state).into();
        let one = AttemptCounts {
            total: 1,
            running: attempt.is_in_progress().into(),
            queued: is(State::Queued),
            succeeded: is(State::Succeeded),
            failed: is(State::Failed),
        };
        self.0
            .entry((route, attempt.lane.clone(), attempt.agent().cloned()))
            .or_default()
            .add(one, times);
    }

    /// Work that names no route of the registry is counted under its lane.
    fn cells<'a>(
        &'a self,
        config: &'a Config,
    ) -> impl Iterator<Item = (RowId, Option<&'a AgentName>, AttemptCounts)> {
        self.0
            .iter()
            .filter(|(_, tally)| tally.total > 0)
            .filter_map(|((route, lane, agent), tally)| {
                let route = route
                    .clone()
                    .filter(|id| config.registry.routes.iter().any(|route| route.id == *id));
                let agent = agent.as_ref().map(|name| {
                    config
                        .registry
                        .agent(name)
                        .map_or(name, |agent| &agent.name)
                });
                Some((
                    route
                        .map(RowId::Route)
                        .or_else(|| lane.clone().map(RowId::Lane))?,
                    agent,
                    *tally,
                ))
            })
    }

    /// All of one agent's work, on whatever route.
    pub fn agent_counts(&self, config: &Config, agent: &AgentName) -> AttemptCounts {
        let mut sum = AttemptCounts::default();
        for (.., tally) in self.cells(config).filter(|(_, of, _)| *of == Some(agent)) {
            sum.add(tally, 1);
        }
        sum
    }

    pub fn matrix_rows(&self, config: &Config) -> Vec<RowId> {
        let lanes: BTreeSet<RowId> = self
            .cells(config)
            .map(|(row, ..)| row)
            .filter(|row| matches!(row, RowId::Lane(_)))
            .collect();
        config
            .registry
            .routes
            .iter()
            .map(|route| RowId::Route(route.id.clone()))
            .chain(lanes)
            .collect()
    }

    /// The registry's agents in its order, the projects, and then any others that have work. None is work for no named agent.
    pub fn agents<'a>(&'a self, config: &'a Config) -> Vec<Option<&'a AgentName>> {
        let registry = &config.registry;
        let routed = registry
            .routes
            .iter()
            .flat_map(|route| [&route.primary].into_iter().chain(&route.later_agents));
        let named = registry
            .agents
            .iter()
            .map(|agent| &agent.name)
            .chain(routed)
            .chain(config.roster.projects.iter().map(|project| &project.id))
            .map(Some);
        let mut seen = BTreeSet::new();
        named
            .chain(self.cells(config).map(|(_, agent, _)| agent))
            .filter(|agent| seen.insert(*agent))
            .collect()
    }

    pub fn counts_for_row<'a>(
        &'a self,
        config: &'a Config,
        row: &RowId,
    ) -> BTreeMap<Option<&'a AgentName>, AttemptCounts> {
        let mut tallies: BTreeMap<_, AttemptCounts> = BTreeMap::new();
        for (_, agent, tally) in self.cells(config).filter(|(of, ..)| of == row) {
            tallies.entry(agent).or_default().add(tally, 1);
        }
        tallies
    }
}
