//! The queue as the panes list it: sorted, filtered and counted.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::tz::TimeZone;

use super::list::{Labels, List, Sieve};
use super::load::Load;
use super::{Entry, Pane};
use crate::hub::limits::Ledger;
use crate::hub::spending::Spending;
use crate::hub::{self, Item};
use crate::model::audit::Line;
use crate::model::error::{Problem, Result};
use crate::model::id::RequestId;
use crate::model::id::TaskId;
use crate::model::phrase::Phrase;
use crate::model::schedule::Run;
use crate::model::words::{State, Vocabulary};
use crate::ops::live::Facts;
use crate::ops::memory::Card;
use crate::ops::schedule::Planned;
use crate::store::snapshot::Changed;
use crate::tui::message::Trail;

pub struct Board {
    pub facts: Facts,
    pub load: Load,
    /// The rows of the routing matrix.
    pub routing: Vec<Entry>,
    rows: HashMap<RequestId, Arc<Item>>,
    holds: List,
    attempts: List,
    verdicts: List,
    /// The latest intake of each.
    tasks: List,
    /// The attempts and records of each task.
    parts: HashMap<TaskId, BTreeSet<RequestId>>,
    pub ledger: Ledger,
    pub spending: Spending,
    /// None until the memory has been read.
    pub cards: Option<Vec<Card>>,
    /// What of it could not be.
    pub unrecalled: Vec<Phrase>,
    /// None until the audit trail has been read.
    pub trail: Option<Result<Trail>>,
    filter: String,
    labels: Labels,
    /// The sums of [`counts`].
    counts: [usize; 3],
}

/// Whether it counts as an open hold, as decided, and as unread.
fn counts(item: &Item) -> [usize; 3] {
    let attempt = &item.attempt;
    let decided = !attempt.on_result.records.is_empty() || !attempt.on_stop.records.is_empty();
    [item.open_hold().is_some(), decided, is_task(item) && attempt.is_unread()].map(usize::from)
}

fn is_task(item: &Item) -> bool {
    item.attempt.intake().is_some() && item.attempt.superseded_by.is_none()
}

/// What runs comes first, then what is queued, then the newest.
fn by_stage(belongs: fn(&Item) -> bool) -> List {
    let rank = |Item { attempt, .. }: &Item| {
        let stage = if attempt.is_live() { 0 } else { 2 - i64::from(attempt.is(State::Queued)) };
        (stage << 56) - attempt.updated().as_millisecond()
    };
    List::new(belongs, rank, |a, b| (b.attempt.updated(), &b.attempt.id).cmp(&(a.attempt.updated(), &a.attempt.id)))
}

impl Board {
    pub fn new(facts: Facts, zone: TimeZone) -> Self {
        let (load, routing, rows, filter, parts, ledger, labels, counts) = Default::default();
        let newest =
            |a: &Item, b: &Item| (b.attempt.created(), &b.attempt.id).cmp(&(a.attempt.created(), &a.attempt.id));
        Self {
            holds: List::new(|item| item.hold.is_some(), |_| 0, |a, b| hub::urgency(a).cmp(&hub::urgency(b))),
            attempts: by_stage(|item| !item.attempt.is_record()),
            // A step that builds has no say on its own work, whatever it writes.
            verdicts: by_stage(|Item { attempt, .. }| {
                attempt.verdict().is_some() && (attempt.assignment().is_none() || attempt.is_review())
            }),
            tasks: List::new(is_task, |item| -item.attempt.created().as_millisecond(), newest),
            spending: Spending::new(zone),
            cards: None,
            trail: None,
            unrecalled: Vec::new(),
            facts,
            parts,
            ledger,
            load,
            routing,
            rows,
            filter,
            labels,
            counts,
        }
    }

    /// Returns whether a hold has been raised.
    pub fn take(&mut self, changed: Vec<Changed>) -> bool {
        let mut raised = false;
        let (mut gone, mut fresh) = (Vec::new(), Vec::new());
        for (id, item) in changed {
            let old = match &item {
                Some(item) => self.rows.insert(id.clone(), item.clone()),
                None => self.rows.remove(&id),
            };
            self.ledger.note(&id, item.as_ref().map(|item| &item.attempt));
            self.spending.note(&id, item.as_ref());
            if let Some(old) = &old {
                old.attempt.own_task().map(|task| self.parts.entry(task.clone()).or_default().remove(&id));
                self.load.count(&old.attempt, -1);
                self.counts.iter_mut().zip(counts(old)).for_each(|(sum, count)| *sum -= count);
            }
            if let Some(item) = &item {
                item.attempt.own_task().map(|task| self.parts.entry(task.clone()).or_default().insert(id));
                self.load.count(&item.attempt, 1);
                self.counts.iter_mut().zip(counts(item)).for_each(|(sum, count)| *sum += count);
                let before = old.as_ref().and_then(|old| old.hold.as_ref());
                raised |= item.open_hold().is_some_and(|hold| before.is_none_or(|before| before.id != hold.id));
            }
            gone.extend(old);
            fresh.extend(item);
        }
        for list in [&mut self.holds, &mut self.attempts, &mut self.verdicts, &mut self.tasks] {
            list.renew(&gone, &fresh, &mut self.labels);
        }
        self.routing = self.load.rows(&self.facts.config);
        self.sift();
        raised
    }

    pub fn filter(&self) -> &str {
        &self.filter
    }

    pub fn set_filter(&mut self, text: &str) {
        text.trim().clone_into(&mut self.filter);
        self.sift();
    }

    fn sift(&mut self) {
        let sieve = Sieve::new(&self.filter, &self.labels);
        [&mut self.holds, &mut self.attempts, &mut self.verdicts, &mut self.tasks]
            .into_iter()
            .for_each(|list| list.sift(&sieve));
    }

    pub fn get(&self, id: &RequestId) -> Option<&Arc<Item>> {
        self.rows.get(id)
    }

    /// Every attempt, whatever the filter, with the unsettled ones first.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Item>> {
        self.attempts.all()
    }

    pub fn parts(&self, task: &TaskId) -> impl Iterator<Item = &Arc<Item>> + Clone {
        self.parts.get(task).into_iter().flatten().filter_map(|id| self.get(id))
    }

    pub fn face(&self, task: &TaskId) -> Option<&Arc<Item>> {
        hub::task::face(self.parts(task))
    }

    pub fn intake(&self, task: &TaskId) -> Option<&Arc<Item>> {
        self.parts(task).find(|item| item.attempt.intake().is_some() && item.attempt.superseded_by.is_none())
    }

    pub fn unread(&self) -> usize {
        self.counts[2]
    }

    pub fn holds(&self) -> impl Iterator<Item = &Arc<Item>> {
        self.holds.all()
    }

    pub fn live(&self) -> impl Iterator<Item = &Arc<Item>> {
        self.all().take_while(|item| item.attempt.is_live())
    }

    pub fn open_holds(&self) -> usize {
        self.counts[0]
    }

    pub fn has_decisions(&self) -> bool {
        self.counts[1] > 0
    }

    fn list(&self, pane: Pane) -> Option<&List> {
        match pane {
            Pane::Needs => Some(&self.holds),
            Pane::Attempts => Some(&self.attempts),
            Pane::Verdicts => Some(&self.verdicts),
            Pane::Tasks => Some(&self.tasks),
            Pane::Routing | Pane::Problems | Pane::Memory | Pane::Schedule | Pane::Audit => None,
        }
    }

    pub fn item(&self, pane: Pane, index: usize) -> Option<&Arc<Item>> {
        self.list(pane)?.get(index)
    }

    pub fn problem(&self, entry: &Entry) -> Option<&Problem> {
        self.facts.problems.iter().find(|problem| matches!(entry, Entry::Problem(path) if *path == problem.path))
    }

    pub fn card(&self, entry: &Entry) -> Option<&Card> {
        self.cards.as_ref()?.get(self.position(Pane::Memory, entry)?)
    }

    pub fn lines(&self) -> &[Line] {
        self.trail.as_ref().and_then(|trail| trail.as_ref().ok()).map_or(&[], |trail| &trail.lines)
    }

    pub fn line(&self, entry: &Entry) -> Option<&Line> {
        self.lines().iter().find(|line| *entry == Entry::Line(line.seq))
    }

    pub fn schedule(&self, entry: &Entry) -> Option<&Planned> {
        self.facts.schedules.get(self.position(Pane::Schedule, entry)?)
    }

    /// How the work that a schedule's run has started stands, or why it has started none.
    pub fn standing(&self, run: &Run) -> Phrase {
        let of_task = run
            .task_id
            .as_ref()
            .filter(|id| self.intake(id).is_some())
            .map(|id| hub::task::progress(self.parts(id).map(|item| &**item)).label());
        let of_action = || Some(self.get(run.request_id.as_ref()?)?.attempt.state()?.label());
        of_task.or_else(of_action).unwrap_or_else(|| Phrase::verbatim(run.error.as_deref().unwrap_or("–")))
    }

    pub fn len(&self, pane: Pane) -> usize {
        match pane {
            Pane::Routing => self.routing.len(),
            Pane::Problems => self.facts.problems.len(),
            Pane::Memory => self.cards.as_ref().map_or(0, Vec::len),
            Pane::Schedule => self.facts.schedules.len(),
            Pane::Audit => self.lines().len(),
            _ => self.list(pane).map_or(0, List::len),
        }
    }

    pub fn entry(&self, pane: Pane, index: usize) -> Option<Entry> {
        match pane {
            Pane::Routing => self.routing.get(index).cloned(),
            Pane::Memory => self
                .cards
                .as_ref()?
                .get(index)
                .map(|card| Entry::Card(card.path.clone(), card.line, card.title.clone())),
            Pane::Schedule => self.facts.schedules.get(index).map(|one| Entry::Schedule(one.name.clone())),
            Pane::Audit => self.lines().get(index).map(|line| Entry::Line(line.seq)),
            Pane::Tasks => self.item(pane, index).and_then(|item| item.attempt.task().cloned()).map(Entry::Task),
            Pane::Problems => self.facts.problems.get(index).map(|problem| Entry::Problem(problem.path.clone())),
            _ => self.item(pane, index).map(|item| Entry::Attempt(item.attempt.id.clone())),
        }
    }

    pub fn position(&self, pane: Pane, entry: &Entry) -> Option<usize> {
        match entry {
            Entry::Attempt(id) => self.list(pane)?.position(self.rows.get(id)?),
            Entry::Task(id) if pane == Pane::Tasks => self.tasks.position(self.intake(id)?),
            _ => (0..self.len(pane)).find(|index| self.entry(pane, *index).as_ref() == Some(entry)),
        }
    }
}
