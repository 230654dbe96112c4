//! The console's state, and `update`: the only way in which it changes. Nothing here does I/O.

mod audit;
mod board;
mod commands;
mod cursor;
mod decide;
mod input;
mod list;
mod load;
mod memory;
mod menu;
mod moves;
mod notice;
mod own;
mod reader;
mod tasks;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use ratatui::layout::{Position, Rect, Size};

pub use board::Board;
use cursor::Cursor;
pub use decide::Decision;
pub use load::Tally;
pub use menu::{Confirm, Menu};
use notice::Notice;
pub use reader::Reader;
pub use tasks::NewTask;

use super::field::Field;
use super::geometry::{Geometry, Needs};
use super::keymap::Keymap;
use super::look::{Look, Tone};
use super::message::{Done, Effect, Focus, Input, Message, Own, Relation, Target};
use super::sheet;
use crate::hub::Item;
use crate::model::decision::Verb;
use crate::model::id::{LaneName, RequestId, RouteId, ScheduleName, TaskId};
use crate::model::phrase::say;
use crate::model::words::{Vocabulary, vocabulary};
use crate::ops::live::{Facts, Power, Update};

/// One frame of the spinner.
pub const BEAT: Duration = Duration::from_millis(200);
/// So many other reviewers' verdicts can be put beside one.
const MOST_REVIEWERS: usize = 8;

vocabulary! {
    Pane in "pane" { Needs = "needs", Attempts = "attempts", Verdicts = "verdicts", Routing = "routing", Problems = "problems", Tasks = "tasks",
        Memory = "memory", Schedule = "schedule", Audit = "audit" }
}

vocabulary! {
    Tab in "tab" { Report = "report", Evidence = "evidence", Files = "files", Diff = "diff", Log = "log", Contract = "contract", Plan = "plan" }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Screen {
    Triage,
    Tasks,
    Routing,
    Memory,
    Schedule,
    Audit,
}

/// A row of a pane, by its id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Entry {
    Attempt(RequestId),
    Task(TaskId),
    Route(RouteId),
    Lane(LaneName),
    Problem(PathBuf),
    /// A piece of the memory, by its file, its line and its title.
    Card(PathBuf, usize, String),
    Schedule(ScheduleName),
    /// Of the audit trail, by its number.
    Line(u64),
}

/// What has the keys in place of the panes.
pub enum Overlay {
    Decision(Decision),
    NewTask(Box<NewTask>),
    Confirm(Confirm),
    Menu(Menu),
    Filter(Field),
    Help { scroll: usize },
}

pub struct Setup {
    pub look: Look,
    pub keymap: Keymap,
    /// The workspace, as a person would write it.
    pub place: String,
    pub facts: Facts,
    pub wanted: Power,
    pub trusted: bool,
}

pub struct App {
    pub look: Look,
    pub keymap: Keymap,
    pub place: String,
    pub wanted: Power,
    pub trusted: bool,
    pub now: Timestamp,
    /// Whether any of the queue has been read.
    pub ready: bool,
    pub board: Board,
    pub geometry: Geometry,
    pub screen: Screen,
    pub pane: Pane,
    pub in_detail: bool,
    pub reader: Reader,
    pub overlay: Option<Overlay>,
    /// Each with its hold as it was seen when it was marked, if it had one.
    pub marks: BTreeMap<RequestId, Option<Target>>,
    /// Whether the operator has done anything yet.
    is_touched: bool,
    size: Size,
    zoomed: bool,
    cursors: [Cursor; Pane::ALL.len()],
    notice: Option<Notice>,
    offers_declined: bool,
    drafts: HashMap<(RequestId, Verb), String>,
    task_draft: String,
    last_read: Option<Arc<Item>>,
    /// This console's decisions that have not taken effect, grouped as they were made.
    own: Vec<Vec<Own>>,
    deciding: bool,
    /// Input that waits for what it is about to be read.
    backlog: VecDeque<Input>,
    /// A revision that this console made, to select when it appears.
    awaited: Option<RequestId>,
    focus: Option<Focus>,
    title: String,
    /// What the memory was last asked for and when, and whether the answer is still to come.
    recalled: Option<(String, Timestamp, bool)>,
    audited: Option<audit::Asked>,
    effects: Vec<Effect>,
}

impl App {
    pub fn new(Setup { look, keymap, place, facts, wanted, trusted }: Setup, now: Timestamp) -> Self {
        Self {
            board: Board::new(facts, look.zone.clone()),
            look,
            keymap,
            place,
            wanted,
            trusted,
            now,
            ready: false,

            geometry: Geometry::default(),
            screen: Screen::Triage,
            pane: Pane::Needs,
            task_draft: String::new(),
            last_read: None,
            in_detail: false,
            reader: Reader::default(),
            overlay: None,
            marks: BTreeMap::new(),
            is_touched: false,
            size: Size::default(),
            zoomed: false,
            cursors: Default::default(),
            notice: None,
            offers_declined: false,
            drafts: HashMap::new(),
            own: Vec::new(),
            deciding: false,
            backlog: VecDeque::new(),
            awaited: None,
            focus: None,
            title: String::new(),
            recalled: None,
            audited: None,
            effects: Vec::new(),
        }
    }

    pub fn update(&mut self, message: Message, now: Timestamp) -> Vec<Effect> {
        self.now = now;
        let serial = self.reader.serial;
        match message {
            Message::Input(input) => self.queue_input(input),
            Message::Resized(size) => self.size = size,
            // A breaker's wait is counted down there.
            Message::Tick => self.reader.stale |= self.screen == Screen::Routing,
            Message::Planned(of, task) if of == serial => (self.reader.task, self.reader.stale) = (Some(task), true),
            Message::Queue(update) => self.take_update(update),
            Message::Read(of, read) if of == serial => self.reader.take(read),
            Message::Compared(of, others) if of == serial => {
                (self.reader.others, self.reader.stale) = (Some(others), true)
            }
            Message::Log(of, tail) if of == serial => self.reader.take_log(tail),
            Message::Read(..) | Message::Planned(..) | Message::Compared(..) | Message::Log(..) => {}
            Message::Done(Ok(done)) => self.take_done(done),
            Message::Done(Err(error)) => self.complain(error.cause),
            Message::Decided(decided) => self.take_decided(decided),
            Message::Noted(text) => self.set_note(&text),
            Message::Recalled(cards) => self.take_cards(cards),
            Message::Audited(trail) => self.take_trail(trail),
        }
        self.settle();
        while let Some(input) = self.next_input() {
            self.is_touched = true;
            self.act(input);
            self.settle();
        }
        self.ask_for_reading();
        self.ask_for_cards();
        self.ask_for_trail();
        self.note_read();
        std::mem::take(&mut self.effects)
    }

    fn take_update(&mut self, Update { changed, facts, failures }: Update) {
        let was_whole = self.board.facts.progress.is_none();
        if let Some(facts) = facts {
            self.board.facts = facts;
        }
        if self.board.take(changed) && was_whole {
            self.effects.push(Effect::Bell);
        }
        self.ready = true;
        // Until a key is pressed, the pointer goes with the top of what has been read.
        let is_opening = !was_whole && !self.is_touched;
        if is_opening {
            let is_idle = self.board.len(Pane::Needs) == 0 && self.board.len(Pane::Attempts) > 0;
            self.pane = if is_idle { Pane::Attempts } else { Pane::Needs };
            self.cursors = Default::default();
        }
        self.after_board();
        failures.into_iter().for_each(|failure| self.complain(failure.cause));
    }

    /// Puts right everything that refers to the board's rows.
    fn after_board(&mut self) {
        for (pane, cursor) in Pane::ALL.iter().zip(&mut self.cursors) {
            // A pane that does not have the keys stays at its top, where new work appears.
            if *pane != self.pane && cursor.index == 0 {
                cursor.go(&self.board, *pane, 0);
            }
            cursor.refind(&self.board, *pane);
        }
        let still_there = |item: &Arc<Item>, held: bool| !held || item.open_hold().is_some();
        self.marks.retain(|id, target| self.board.get(id).is_some_and(|item| still_there(item, target.is_some())));
        self.follow_own();
        if let Some(id) = self.awaited.take_if(|id| self.board.get(id).is_some()).filter(|_| self.overlay.is_none()) {
            self.reveal(id);
        }
        self.reader.stale |= self.reader.reading.is_none();
    }

    fn take_done(&mut self, done: Done) {
        match done {
            Done::Said(phrase) => self.tell(phrase, Tone::Good),
            // It has to show over the countdown of the rework that it is about.
            Done::Learnt(phrase) => self.tell(phrase, Tone::Accent),
            Done::Undone(items, phrase) => self.take_undone(items, phrase),
            Done::Revised(id, phrase) => {
                self.awaited = Some(id);
                self.after_board();
                self.tell(phrase, Tone::Good);
            }
            Done::Submitted(id, phrase) => self.take_submitted(id, phrase),
            Done::Trusted => {
                self.trusted = true;
                self.tell(say!("cli.trusted", dir = &self.place), Tone::Good);
            }
            Done::Copy(text, phrase) => {
                self.effects.push(Effect::Copy(text));
                self.tell(phrase, Tone::Good);
            }
            Done::Fetched(reading, piece, text) => self.effects.push(Effect::EditFile(reading, piece, text)),
        }
    }

    /// Works out what follows from the state: the geometry, the detail's subject and its sheet.
    fn settle(&mut self) {
        self.notice.take_if(|notice| notice.is_over(self.now));
        let problems = self.board.len(Pane::Problems);
        let needs = Needs {
            screen: self.screen,
            pane: self.pane,
            in_detail: self.in_detail,
            zoomed: self.zoomed,
            routing_rows: self.board.len(Pane::Routing),
            problems: (problems > 0 || self.pane == Pane::Problems).then_some(problems),
        };
        let geometry = Geometry::of((Position::ORIGIN, self.size).into(), &needs);
        self.reader.stale |= geometry.detail != self.geometry.detail;
        self.geometry = geometry;
        for (pane, cursor) in Pane::ALL.iter().zip(&mut self.cursors) {
            if (*pane != self.pane && !cursor.present) || (cursor.selected.is_none() && self.overlay.is_none()) {
                cursor.go(&self.board, *pane, 0);
            }
            cursor.keep_in_view(self.board.len(*pane), self.geometry.rows(*pane));
        }
        let subject = match &self.cursor(self.pane).selected {
            // A task stands for the part of it that matters now, but not anew while a box is open on it.
            Some(Entry::Task(_))
                if self.overlay.as_ref().is_some_and(|overlay| !matches!(overlay, Overlay::Filter(_))) =>
            {
                self.reader.subject.clone()
            }
            Some(Entry::Task(id)) => self.board.face(id).map(|item| Entry::Attempt(item.attempt.id.clone())),
            entry => entry.clone(),
        };
        if self.reader.subject != subject || self.reader.of_task != (self.pane == Pane::Tasks) {
            self.reader.show(subject, self.pane == Pane::Tasks);
        }
        if self.selected().is_none() {
            self.reader.forget_reading();
        }
        if self.reader.stale {
            let Rect { width, height, .. } = self.geometry.page();
            let sheet = sheet::of(self, width.into(), height.into());
            self.reader.set_sheet(sheet, height.into());
        }
        self.fit_overlay();
        let title = self.look.words(&match self.board.open_holds() {
            0 => say!("header.title_idle"),
            n => say!("header.title", n = n),
        });
        if title != self.title {
            self.effects.push(Effect::Title(title.clone()));
            self.title = title;
        }
    }

    fn ask_for_reading(&mut self) {
        let tab = self.reader.tab();
        let focus = self.selected().map(|item| Focus {
            serial: self.reader.serial,
            others: (tab == Tab::Diff).then(|| self.counterparts(item)),
            log: tab == Tab::Log,
            parts: item.attempt.own_task().map(|task| self.board.parts(task).cloned().collect()).unwrap_or_default(),
            item: item.clone(),
        });
        if focus != self.focus {
            self.focus.clone_from(&focus);
            self.effects.push(Effect::Focus(focus));
        }
    }

    /// What can stand beside an attempt: what is marked, the revision before it, and its fellow reviewers.
    pub fn counterparts(&self, item: &Item) -> Vec<(Relation, Arc<Item>)> {
        let attempt = &item.attempt;
        let others = || self.board.all().filter(|other| other.attempt.id != attempt.id);
        let marked = self.marks.keys().filter(|id| **id != attempt.id).filter_map(|id| self.board.get(id)).take(2);
        let named = attempt.asked().and_then(|request| self.board.get(request.supersedes.as_ref()?));
        let order = |item: &Item| (item.attempt.revision(), item.attempt.created());
        let of_goal = others().filter(|other| other.attempt.goal == attempt.goal && other.attempt.lane == attempt.lane);
        let earlier =
            named.or_else(|| of_goal.filter(|other| order(other) < order(item)).max_by_key(|other| order(other)));
        let of_task = others().filter(|other| attempt.task().is_some() && other.attempt.task() == attempt.task());
        let reviews = |other: &&Arc<Item>| other.attempt.verdict().is_some() && other.attempt.superseded_by.is_none();
        let reviewers = of_task.filter(reviews).filter(|other| other.attempt.goal != attempt.goal).take(MOST_REVIEWERS);
        let marked = marked.map(|other| (Relation::Marked, other.clone()));
        let earlier = earlier.map(|other| (Relation::Earlier, other.clone()));
        marked.chain(earlier).chain(reviewers.map(|other| (Relation::Reviewer, other.clone()))).collect()
    }

    pub fn cursor(&self, pane: Pane) -> &Cursor {
        &self.cursors[pane as usize]
    }

    /// The attempt that the detail is about, as the board has it.
    pub fn selected(&self) -> Option<&Arc<Item>> {
        match &self.reader.subject {
            Some(Entry::Attempt(id)) => self.board.get(id),
            _ => None,
        }
    }

    /// Whether the next frame would be a half-finished one that is about to be replaced.
    pub fn is_catching_up(&self) -> bool {
        self.reader.loading || self.deciding
    }

    /// How long until the mere passing of time could change the screen.
    pub fn next_tick(&self) -> Duration {
        let moving = self.board.live().any(|item| item.attempt.run_here) || !self.own.is_empty();
        let counting = self.board.holds().any(|item| item.open_hold().is_none());
        match () {
            () if moving => BEAT,
            () if counting
                || matches!(self.screen, Screen::Memory | Screen::Audit)
                || self.notice.is_some()
                || (self.screen == Screen::Routing
                    && !(self.board.facts.warnings.is_empty() && self.board.facts.crews.is_empty())) =>
            {
                BEAT * 5
            }
            () => Duration::from_secs(60),
        }
    }

    /// The decisions that take effect when the console closes.
    pub fn unapplied(&self) -> impl Iterator<Item = &Own> {
        self.own.iter().flatten()
    }
}
