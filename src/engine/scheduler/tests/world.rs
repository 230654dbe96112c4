//! A queue that is only a list of attempts, with counters for slots, and a scheduler over it.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use jiff::SignedDuration;

use crate::base::id::{RunnerName, StepId, TaskId};
use crate::base::stored_document::StoredDocument;
use crate::config::settings;
use crate::document::guard::GateStrictness;
use crate::document::plan::StepKind;
use crate::document::request::Request;
use crate::document::ticket::{HubTicket, StepAssignment, TicketKind};
use crate::engine::scheduler::*;
use crate::queue::item::QueueItem;
use crate::queue::state::{FailureCause, StateFile};

/// Each agent in these tests runs on the runner of its own name.
const RUNNERS: &str = "[runners.ann]\ncommand = ['ann']\n[runners.bob]\ncommand = ['bob']";
pub const REMOTE_RUNNER: &str = "[runners.far]\nnats = 'nats://127.0.0.1:1'\nremote_slots = 2";

pub struct FakeQueue {
    pub config: Config,
    pub attempts: HashMap<RequestId, Attempt>,
    pub task_submitted_at: HashMap<TaskId, Timestamp>,
    pub is_paused: bool,
    pub incomplete: HashSet<RequestId>,
    pub locked: HashSet<RequestId>,
    /// The key of the project folder that every agent works in.
    pub project: Option<String>,
    pub lookups: Cell<usize>,
}

impl QueueView for FakeQueue {
    fn config(&self) -> &Config {
        &self.config
    }

    fn attempt(&self, id: &RequestId) -> Option<&Attempt> {
        self.lookups.set(self.lookups.get() + 1);
        self.attempts.get(id)
    }

    fn submitted_at(&self, attempt: &Attempt) -> Timestamp {
        match attempt.task() {
            Some(task) => self.task_submitted_at[task],
            None => attempt.created_at(),
        }
    }

    fn is_paused(&self) -> bool {
        self.is_paused
    }

    fn is_request_complete(&self, attempt: &Attempt) -> bool {
        !self.incomplete.contains(&attempt.id)
    }

    fn is_attempt_locked(&self, id: &RequestId) -> bool {
        self.locked.contains(id)
    }

    fn fallbacks<'a>(&'a self, _: &Attempt, _: &ResolvedRunner<'a>) -> Vec<ResolvedRunner<'a>> {
        Vec::new()
    }

    fn project_key(&self, _: &ResolvedRunner) -> Option<String> {
        self.project.clone()
    }
}

pub struct World {
    pub scheduler: Scheduler,
    pub queue: FakeQueue,
    pub now: Moment,
    pub oldest_starting_task: Option<Timestamp>,
    /// One entry for each slot that is locked.
    pub locked_slots: Vec<PoolId>,
    /// The error with which every start fails.
    pub start_error: Option<&'static str>,
}

/// What one tick has decided.
#[derive(Default)]
pub struct Tick {
    pub started: Vec<String>,
    pub held: Vec<String>,
    pub waits: HashMap<String, WaitReason>,
    pub next_delay: Option<Duration>,
}

impl World {
    pub fn new(extra_settings: &str) -> Self {
        let config = Config {
            settings: settings::parse_toml(&format!("{extra_settings}\n{RUNNERS}")).unwrap(),
            registry: Default::default(),
            roster: Default::default(),
            routing_examples: Vec::new(),
            policy: Default::default(),
            signing: None,
            problems: Vec::new(),
        };
        Self {
            scheduler: Scheduler::new(TimeZone::UTC),
            queue: FakeQueue {
                config,
                attempts: HashMap::new(),
                task_submitted_at: HashMap::new(),
                is_paused: false,
                incomplete: HashSet::new(),
                locked: HashSet::new(),
                project: None,
                lookups: Cell::new(0),
            },
            now: Moment {
                monotonic: Instant::now(),
                wall: "2026-01-15T12:00:00Z".parse().unwrap(),
            },
            oldest_starting_task: None,
            locked_slots: Vec::new(),
            start_error: None,
        }
    }

    pub fn advance(&mut self, seconds: u64) {
        self.now.monotonic += Duration::from_secs(seconds);
        self.now.wall += Duration::from_secs(seconds);
    }

    pub fn seconds_from_now(&self, seconds: i64) -> Timestamp {
        self.now.wall + SignedDuration::from_secs(seconds)
    }

    /// Queues a bare request, and lets a second pass so that the next one is younger.
    pub fn add(&mut self, name: &str, agent: &str) {
        self.add_with(name, agent, |_| {});
    }

    pub fn add_with(&mut self, name: &str, agent: &str, edit: impl FnOnce(&mut Request)) {
        let mut request = Request::parse("Do it", &id(name)).unwrap();
        request.agent = Some(AgentName::new(agent).unwrap());
        edit(&mut request);
        self.put(Attempt {
            request_folder: Some(RequestFolder::Inbox),
            request_file: Some(StoredDocument::new(Path::new(name), self.now.wall, request)),
            in_own_lane: true,
            ..Attempt::new(id(name))
        });
        self.advance(1);
    }

    /// Queues a step. Its task counts as submitted when the task's first step was queued.
    pub fn add_step(&mut self, name: &str, agent: &str, task: &str) {
        let task = TaskId::new(task).unwrap();
        let submitted_at = &mut self.queue.task_submitted_at;
        submitted_at.entry(task.clone()).or_insert(self.now.wall);
        let part = TicketKind::Step(StepAssignment {
            step: StepId::new(name).unwrap(),
            kind: StepKind::Build,
            evidence: GateStrictness::Off,
            by_rules: false,
            done_when: Vec::new(),
            runner: None,
            outward: false,
            can_ask: false,
            granted: Vec::new(),
            faults: Vec::new(),
        });
        self.add_with(name, agent, |request| {
            request.task = Some(task);
            request.ticket = Some(Box::new(HubTicket {
                part,
                after: Vec::new(),
            }));
        });
    }

    pub fn put(&mut self, attempt: Attempt) {
        let id = attempt.id.clone();
        self.queue.attempts.insert(id.clone(), attempt.clone());
        let change = (id, Some(Arc::new(QueueItem::new(attempt))));
        self.scheduler.apply_change(&change, &self.queue);
    }

    pub fn edit(&mut self, name: &str, edit: impl FnOnce(&mut Attempt)) {
        let mut attempt = self.queue.attempts[name].clone();
        edit(&mut attempt);
        self.put(attempt);
    }

    pub fn set_state(&mut self, name: &str, state: State, edit: impl FnOnce(&mut StateFile)) {
        let now = self.now.wall;
        let mut file = StateFile::new(&id(name), state, now);
        edit(&mut file);
        self.edit(name, |attempt| {
            attempt.state_file = Some(StoredDocument::new(Path::new(name), now, file));
            if !attempt.is_in_progress() {
                attempt.request_folder = Some(RequestFolder::Done);
            }
        });
    }

    pub fn spend_tokens(&mut self, name: &str, tokens: u64) {
        self.set_state(name, State::Succeeded, |file| {
            file.usage.input_tokens = Some(tokens);
        });
    }

    /// Records a failure whose hold stands for all the work in `scope`.
    pub fn block(&mut self, name: &str, cause: FailureCause, scope: BlockScope) {
        self.set_state(name, State::Failed, |file| {
            file.cause = Some(cause);
            file.supervisor_info_mut().blocks = Some(scope);
        });
    }

    pub fn tick(&mut self) -> Tick {
        let mut tick = Tick::default();
        let now = self.now;
        self.scheduler.begin_tick(&self.queue.config, now.monotonic);
        let mut round = Round::new(&self.scheduler, &self.queue, now, self.oldest_starting_task);
        while let Some((attempt, decision)) = round.next_decision() {
            let name = attempt.id.to_string();
            match decision {
                Decision::Start(slots) => {
                    let outcome = match self.start_error {
                        Some(error) => StartOutcome::Failed(error.to_owned()),
                        None => lock_slots(&mut self.locked_slots, &slots),
                    };
                    if matches!(outcome, StartOutcome::Started) {
                        tick.started.push(name);
                    }
                    round.record_start(attempt, &slots, outcome);
                }
                Decision::HoldForBudget(_) => tick.held.push(name),
                Decision::Wait(reason) | Decision::RestOfQueueWaits(reason) => {
                    tick.waits.insert(name, reason);
                }
            }
        }
        let result = round.finish();
        tick.next_delay = self.scheduler.next_tick_delay(result.poll_soon);
        self.scheduler.finish_round(result, now.monotonic);
        tick
    }

    pub fn is_idle(&self) -> bool {
        self.scheduler.is_idle(&self.queue, self.now.wall)
    }
}

fn lock_slots(locked: &mut Vec<PoolId>, slots: &RequiredSlots) -> StartOutcome {
    let mut pools = vec![slots.shared.clone()];
    if let Some(extra) = &slots.extra {
        pools.push(extra.clone());
    }
    for pool in &pools {
        let used = locked.iter().filter(|id| **id == pool.id).count();
        if used >= usize::from(pool.size.get()) {
            return StartOutcome::PoolFull(pool.id.clone());
        }
    }
    locked.extend(pools.into_iter().map(|pool| pool.id));
    StartOutcome::Started
}

pub fn id(name: &str) -> RequestId {
    RequestId::new(name).unwrap()
}

pub fn runner(name: &str) -> RunnerName {
    RunnerName::new(name).unwrap()
}
