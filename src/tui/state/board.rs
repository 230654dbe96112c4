//! The queue as the panes list it: sorted, filtered and counted.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::load::Load;
use super::{Entry, Pane};
use crate::hub::limits::Ledger;
use crate::hub::spending::Spending;
use crate::hub::{self, Item};
use crate::model::audit::Line;
use crate::model::error::{Problem, Result};
use crate::model::id::RequestId;
use crate::model::id::TaskId;
use crate::model::phrase::{Lang, Phrase};
use crate::model::schedule::Run;
use crate::model::text::nfc;
use crate::model::words::{State, Vocabulary, Word};
use crate::ops::live::Facts;
use crate::ops::memory::Card;
use crate::ops::schedule::Planned;
use crate::store::snapshot::Changed;
use crate::tui::message::Trail;

struct Row {
    item: Arc<Item>,
    /// What runs comes first, then what is queued, then the newest.
    rank: (u8, Reverse<Timestamp>),
    words: OnceCell<String>,
}

#[derive(Default)]
struct List {
    all: Vec<Rc<Row>>,
    shown: Vec<Rc<Row>>,
}

pub struct Board {
    pub facts: Facts,
    pub load: Load,
    /// The rows of the routing matrix.
    pub routing: Vec<Entry>,
    rows: HashMap<RequestId, Rc<Row>>,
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
    open: usize,
    unread: usize,
    /// How many attempts have a decision on record.
    decided: usize,
}

impl Row {
    fn new(item: Arc<Item>) -> Self {
        let attempt = &item.attempt;
        let stage = if attempt.is_live() { 0 } else { 2 - u8::from(attempt.is(State::Queued)) };
        Self { rank: (stage, Reverse(attempt.updated())), words: OnceCell::new(), item }
    }

    /// Whatever a row could show, in both languages.
    fn words(&self) -> &str {
        self.words.get_or_init(|| {
            let Item { attempt, hold } = &*self.item;
            let names = [attempt.agent().map(|name| &**name), attempt.lane.as_deref(), attempt.task().map(|id| &**id)];
            let labels = [
                attempt.state().map(|state| state.label()),
                attempt.status().map(Word::label),
                attempt.verdict().map(Word::label),
                hold.as_ref().map(|hold| hold.kind.label()),
            ];
            let labels = labels.iter().flatten().flat_map(|label| [label.text(Lang::En), label.text(Lang::Ko)]);
            let names = [&*attempt.id, attempt.title()].into_iter().chain(names.into_iter().flatten());
            folded(&names.map(str::to_owned).chain(labels).collect::<Vec<_>>().join("\n"))
        })
    }

    fn counts(&self) -> (usize, usize) {
        let attempt = &self.item.attempt;
        let decided = !attempt.on_result.records.is_empty() || !attempt.on_stop.records.is_empty();
        (self.item.open_hold().is_some().into(), decided.into())
    }
}

fn folded(text: &str) -> String {
    nfc(text).to_lowercase()
}

impl Board {
    pub fn new(facts: Facts, zone: TimeZone) -> Self {
        let (load, routing, rows, holds, attempts, verdicts, filter) = Default::default();
        let (tasks, parts, ledger) = Default::default();
        Self {
            facts,
            tasks,
            parts,
            ledger,
            spending: Spending::new(zone),
            cards: None,
            trail: None,
            unrecalled: Vec::new(),
            load,
            routing,
            rows,
            holds,
            attempts,
            verdicts,
            filter,
            open: 0,
            unread: 0,
            decided: 0,
        }
    }

    /// Returns whether a hold has been raised.
    pub fn take(&mut self, changed: Vec<Changed>) -> bool {
        let mut raised = false;
        let (mut gone, mut fresh) = (HashSet::new(), Vec::new());
        for (id, item) in changed {
            let old = self.rows.remove(&id);
            self.ledger.note(&id, item.as_ref().map(|item| &item.attempt));
            self.spending.note(&id, item.as_ref().map(|item| &item.attempt));
            if let Some(task) = old.as_ref().and_then(|old| old.item.attempt.own_task()) {
                self.parts.entry(task.clone()).or_default().remove(&id);
            }
            if let Some(task) = item.as_ref().and_then(|item| item.attempt.own_task()) {
                self.parts.entry(task.clone()).or_default().insert(id.clone());
            }
            if let Some(old) = &old {
                self.load.count(&old.item.attempt, -1);
                (self.open, self.decided) = (self.open - old.counts().0, self.decided - old.counts().1);
                gone.insert(Rc::as_ptr(old));
            }
            let Some(row) = item.map(Row::new).map(Rc::new) else { continue };
            let before = old.as_ref().and_then(|old| old.item.hold.as_ref());
            raised |= row.item.open_hold().is_some_and(|hold| before.is_none_or(|before| before.id != hold.id));
            self.load.count(&row.item.attempt, 1);
            (self.open, self.decided) = (self.open + row.counts().0, self.decided + row.counts().1);
            self.rows.insert(id, row.clone());
            fresh.push(row);
        }
        let renew = |list: &mut List, belongs: fn(&Item) -> bool| {
            list.all.extend(fresh.iter().filter(|row| belongs(&row.item)).cloned());
            list.all.retain(|row| !gone.contains(&Rc::as_ptr(row)));
        };
        renew(&mut self.holds, |item| item.hold.is_some());
        renew(&mut self.attempts, |item| !item.attempt.is_record());
        renew(&mut self.tasks, |item| item.attempt.intake().is_some() && item.attempt.superseded_by.is_none());
        self.tasks.all.sort_by_key(|row| Reverse(row.item.attempt.created()));
        renew(&mut self.verdicts, |item| {
            // A step that builds has no say on its own work, whatever it writes.
            item.attempt.verdict().is_some() && (item.attempt.assignment().is_none() || item.attempt.is_review())
        });
        self.holds.all.sort_by_cached_key(|row| hub::urgency(&row.item));
        // These are nearly sorted already, which a stable sort is quick at.
        for list in [&mut self.attempts, &mut self.verdicts] {
            list.all.sort_by(|a, b| a.rank.cmp(&b.rank).then_with(|| b.item.attempt.id.cmp(&a.item.attempt.id)));
        }
        self.unread = self.tasks.all.iter().filter(|row| row.item.attempt.is_unread()).count();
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
        let filter = folded(&self.filter);
        let wanted: Vec<&str> = filter.split_whitespace().collect();
        for list in [&mut self.holds, &mut self.attempts, &mut self.verdicts, &mut self.tasks] {
            let fits = |row: &&Rc<Row>| wanted.iter().all(|word| row.words().contains(word));
            list.shown = list.all.iter().filter(fits).cloned().collect();
        }
    }

    pub fn get(&self, id: &RequestId) -> Option<&Arc<Item>> {
        self.rows.get(id).map(|row| &row.item)
    }

    /// Every attempt, whatever the filter, with the unsettled ones first.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Item>> {
        self.attempts.all.iter().map(|row| &row.item)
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
        self.unread
    }

    pub fn holds(&self) -> impl Iterator<Item = &Arc<Item>> {
        self.holds.all.iter().map(|row| &row.item)
    }

    pub fn live(&self) -> impl Iterator<Item = &Arc<Item>> {
        self.all().take_while(|item| item.attempt.is_live())
    }

    pub fn open_holds(&self) -> usize {
        self.open
    }

    pub fn has_decisions(&self) -> bool {
        self.decided > 0
    }

    fn list(&self, pane: Pane) -> &[Rc<Row>] {
        match pane {
            Pane::Needs => &self.holds.shown,
            Pane::Attempts => &self.attempts.shown,
            Pane::Verdicts => &self.verdicts.shown,
            Pane::Tasks => &self.tasks.shown,
            Pane::Routing | Pane::Problems | Pane::Memory | Pane::Schedule | Pane::Audit => &[],
        }
    }

    pub fn item(&self, pane: Pane, index: usize) -> Option<&Arc<Item>> {
        self.list(pane).get(index).map(|row| &row.item)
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
            _ => self.list(pane).len(),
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
            Entry::Attempt(id) => {
                let wanted = self.rows.get(id)?;
                self.list(pane).iter().position(|row| Rc::ptr_eq(row, wanted))
            }
            _ => (0..self.len(pane)).find(|index| self.entry(pane, *index).as_ref() == Some(entry)),
        }
    }
}
