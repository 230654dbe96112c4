//! What passes between the console's state, which does no I/O, and the threads that do.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crossterm::event::KeyEvent;
use ratatui::layout::Size;
use ratatui::text::Line;

use super::keymap::Command;
use super::state::{Entry, Pane, Tab};
use crate::gate::Marked;
use crate::hub::Item;
use crate::hub::task::Task;
use crate::model::audit;
use crate::model::decision::Verb;
use crate::model::digest::Manifest;
use crate::model::error::Result;
use crate::model::hold::Hold;
use crate::model::id::ScheduleName;
use crate::model::id::TaskId;
use crate::model::id::{HoldId, RequestId};
use crate::model::phrase::Phrase;
use crate::ops::detail::Detail;
use crate::ops::evidence::Evidence;
use crate::ops::live::Update;
use crate::ops::memory::{Card, Recalled};
use crate::ops::task::Submission;
use crate::ops::task::report::Report;
use crate::store::audit::Integrity;
use crate::store::bundle::Piece;

pub enum Message {
    Input(Input),
    Resized(Size),
    /// Time has passed.
    Tick,
    Queue(Update),
    /// Each answer carries the serial of its [`Focus`], so that a late one is dropped.
    Read(u64, Result<Arc<Reading>>),
    Compared(u64, Vec<(Relation, Arc<Detail>)>),
    Log(u64, Tail),
    Planned(u64, Arc<TaskView>),
    Done(Result<Done>),
    Decided(Decided),
    /// The note, back from the editor.
    Noted(String),
    Recalled(Result<Recalled<Vec<Card>>>),
    Audited(Result<Trail>),
}

pub enum Input {
    Key(KeyEvent),
    Paste(String),
    Click(Spot),
    Wheel(Spot, isize),
}

/// What lay under the pointer on the screen as it was drawn. A row is known by its id.
#[derive(Clone, Debug, PartialEq)]
pub enum Spot {
    Pane(Pane),
    Row(Pane, Entry),
    Detail,
    Tab(Tab),
    Part(usize),
    Command(Command),
    Choice(usize),
    Key(KeyEvent),
    Overlay,
    Outside,
}

pub struct Reading {
    pub detail: Detail,
    pub evidence: Option<Evidence>,
    /// The context pack that its agent got.
    pub given: String,
}

impl Reading {
    /// The wrong and the doubtful parts of a file.
    pub fn marks(&self, piece: &Piece) -> Vec<Marked> {
        self.evidence.as_ref().map(|evidence| evidence.marks(piece)).unwrap_or_default()
    }
}

pub struct TaskView {
    pub task: Task,
    pub report: Report,
}

pub struct Trail {
    /// The newest first.
    pub lines: Vec<audit::Line>,
    pub integrity: Integrity,
}

/// Why another attempt stands beside the one that is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Marked,
    Earlier,
    Reviewer,
}

/// The end of a log.
#[derive(Default)]
pub struct Tail {
    pub lines: Vec<Line<'static>>,
    pub cut: bool,
}

pub enum Effect {
    Focus(Option<Focus>),
    Job(Job),
    Bell,
    Title(String),
    Copy(String),
    EditNote(String),
    /// Opens the contract in the editor, and submits what comes back.
    EditContract(Box<Submission>),
    /// Opens the text in the editor, and keeps what comes back as a revision.
    EditFile(Arc<Reading>, Box<Piece>, String),
    View(PathBuf, usize),
    Refresh,
    Suspend,
    Quit,
}

/// What to read, and to keep reading as it changes.
#[derive(Clone, PartialEq)]
pub struct Focus {
    pub serial: u64,
    pub item: Arc<Item>,
    /// None while no comparison is in view.
    pub others: Option<Vec<(Relation, Arc<Item>)>>,
    pub log: bool,
    /// All of the item's task, so that a change to any part of it is a new focus.
    pub parts: Vec<Arc<Item>>,
}

pub enum Job {
    Decide { verb: Verb, note: String, targets: Vec<Target>, window: Duration },
    Undo(Vec<Arc<Item>>),
    Cancel(Arc<Item>),
    Retry(Arc<Item>),
    Resend(Arc<Item>),
    Submit(Box<Submission>),
    MarkRead(Arc<Item>),
    Lesson(Arc<Item>, String),
    Recall(String),
    Audit(String),
    RunSchedule(ScheduleName),
    Pause(bool),
    Trust,
    Copy(Box<Piece>),
    Fetch(Arc<Reading>, Box<Piece>),
    Open(PathBuf),
}

/// A hold as the operator saw it.
#[derive(Clone)]
pub struct Target {
    pub item: Arc<Item>,
    pub hold: Hold,
    /// None for a hold that is dismissed unread.
    pub seen: Option<Manifest>,
}

/// A decision that this console made.
#[derive(Clone)]
pub struct Own {
    pub item: Arc<Item>,
    pub hold: HoldId,
    pub number: u32,
}

#[derive(Default)]
pub struct Decided {
    pub made: Vec<Own>,
    pub refused: Vec<(RequestId, Phrase)>,
}

pub enum Done {
    Said(Phrase),
    Learnt(Phrase),
    Undone(Vec<Arc<Item>>, Phrase),
    /// There is a new revision to look at.
    Revised(RequestId, Phrase),
    /// With what is to be said: that it is under way, or why it needs a look.
    Submitted(TaskId, Result<Phrase, Phrase>),
    Trusted,
    Copy(String, Phrase),
    Fetched(Arc<Reading>, Box<Piece>, String),
}
