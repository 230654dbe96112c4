//! What passes between the console's state, which does no I/O, and the threads that do.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crossterm::event::KeyEvent;
use ratatui::layout::Size;
use ratatui::text::Line;

use super::diff::{ChangeCount, Comparison};
use super::keymap::ConsoleCommand;
use super::screen::{PaneRef, ScreenJob, ScreenJobResult};
use super::screens::RowId;
use super::state::DetailTab;
use crate::base::digest::Manifest;
use crate::base::error::Result;
use crate::base::id::{HoldId, RequestId, TaskId};
use crate::base::phrase::{Lang, Phrase};
use crate::checks::attempt_detail::AttemptDetail;
use crate::checks::attempt_evidence::AttemptEvidence;
use crate::checks::marked::MarkedText;
use crate::document::decision::{Annotations, DecisionVerb};
use crate::engine::EngineUpdate;
use crate::evidence::Claim;
use crate::queue::activity::Activity;
use crate::queue::bundle::BundleFile;
use crate::queue::hold::Hold;
use crate::queue::item::QueueItem;
use crate::queue::task::Task;
use crate::queue::watch::OlderWork;
use crate::task::report::TaskReport;
use crate::task::submit::Submission;

/// Something that has happened, which `App::update` applies to the state.
pub enum AppMessage {
    Input(UserInput),
    Resized(Size),
    /// Time has passed.
    Tick,
    EngineUpdate(EngineUpdate),
    DetailLoaded {
        /// The serial of the [`DetailQuery`] that this answers, so that a late answer is dropped.
        serial: u64,
        update: DetailUpdate,
    },
    JobFinished(Result<JobOutcome>),
    DecisionsRecorded(DecideJobResult),
    /// The note, back from the editor.
    NoteEdited(String),
    ScreenJobFinished(ScreenJobResult),
}

/// A part of the detail that has been read for the first time, or has changed.
pub enum DetailUpdate {
    Attempt(Result<Arc<LoadedAttempt>>),
    Comparisons(Arc<Vec<Comparison>>),
    Log(LogTail),
    Task(Arc<LoadedTask>),
}

pub enum UserInput {
    Key(KeyEvent),
    Paste(String),
    Click(HitTarget),
    Wheel(HitTarget, isize),
}

/// What lay under the pointer on the screen as it was drawn. A row is known by its id.
#[derive(Clone)]
pub enum HitTarget {
    Pane(PaneRef),
    Row(PaneRef, RowId),
    Detail,
    Tab(DetailTab),
    Part(usize),
    Passage(usize),
    Command(ConsoleCommand),
    MenuChoice(usize),
    Key(KeyEvent),
    Overlay,
    OutsideOverlay,
}

#[derive(PartialEq)]
pub struct LoadedAttempt {
    pub detail: Arc<AttemptDetail>,
    pub evidence: Option<AttemptEvidence>,
    /// The texts that the Report tab shows, the deliverable first.
    pub texts: Vec<MarkedText>,
    /// How many files of a project the attempt has changed, and how many lines.
    pub changes: Option<(usize, ChangeCount)>,
    /// The context pack that the attempt's agent got.
    pub context_pack: String,
    /// The client of the attempt's task.
    pub client: Option<String>,
}

impl LoadedAttempt {
    pub fn claims(&self) -> &[Claim] {
        self.evidence.as_ref().map_or(&[], AttemptEvidence::claims)
    }
}

/// What an attempt has changed in a project, as git wrote it.
pub struct LoadedPatch {
    pub name: String,
    pub text: String,
    pub is_cut: bool,
}

pub struct LoadedTask {
    pub task: Task,
    pub report: TaskReport,
}

/// Why the Diff tab offers another attempt for comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompareRelation {
    Marked,
    EarlierRevision,
    OtherReviewer,
}

/// The end of a log.
#[derive(Default)]
pub struct LogTail {
    pub lines: Vec<Line<'static>>,
    pub truncated: bool,
    /// What the agent is doing, while it runs.
    pub activity: Option<Activity>,
}

/// I/O that `App::update` asks for, and that `io` carries out.
pub enum AppEffect {
    LoadDetail(Option<DetailQuery>),
    RunJob(ConsoleJob),
    RingBell,
    SetTitle(String),
    CopyToClipboard(String),
    EditNote(String),
    /// Opens the contract in the editor, and submits what comes back.
    EditContract(Box<Submission>),
    /// Opens the text in the editor, and keeps what comes back as a revision.
    EditFile(Arc<LoadedAttempt>, Box<BundleFile>, String),
    OpenInEditor(PathBuf, usize),
    /// Has the engine read more of the settled past.
    LoadOlder(OlderWork),
    /// Has the engine read the workspace again.
    Rescan,
    /// Rescans, and draws the next frame whole.
    Refresh,
    Suspend,
    Quit,
}

/// What the detail's loader should read, and read again whenever it changes.
#[derive(Clone, PartialEq)]
pub struct DetailQuery {
    pub serial: u64,
    pub item: Arc<QueueItem>,
    /// None unless the Diff tab is open.
    pub comparisons: Option<ComparisonQuery>,
    pub wants_log: bool,
    /// Every item of the item's task, so that a change to any of them makes a new query.
    pub task_items: Vec<Arc<QueueItem>>,
    /// The language of the task's report.
    pub lang: Lang,
}

/// What the Diff tab compares the item with.
#[derive(Clone, PartialEq)]
pub struct ComparisonQuery {
    pub related: Vec<(CompareRelation, Arc<QueueItem>)>,
    pub is_item_marked: bool,
    /// The item as the operator saw it, if its files have changed since.
    pub outdated: Option<Arc<AttemptDetail>>,
}

/// Work that runs off the UI thread, and reports back with an [`AppMessage`].
pub enum ConsoleJob {
    Decide {
        verb: DecisionVerb,
        note: String,
        targets: Vec<DecisionTarget>,
        /// How long the decision can be undone.
        window: Duration,
    },
    Undo(Vec<Arc<QueueItem>>),
    Cancel(Arc<QueueItem>),
    Say {
        item: Arc<QueueItem>,
        text: String,
        is_for_next_revision: bool,
    },
    Retry(Arc<QueueItem>),
    Revert(Arc<QueueItem>),
    Resend(Arc<QueueItem>),
    Submit(Box<Submission>),
    /// Gives the task to the agent, project or route of this name.
    Reassign(TaskId, String),
    /// Notes that the report of this intake's task has been on the screen.
    MarkRead(Arc<QueueItem>),
    /// Takes the results of these intakes' tasks off the queue, at the operator's word.
    FinishReading(Vec<Arc<QueueItem>>),
    SaveLesson(Arc<QueueItem>, String),
    Screen(ScreenJob),
    SetPaused(bool),
    Trust,
    LoadForCopy(Box<BundleFile>),
    LoadForEdit(Arc<LoadedAttempt>, Box<BundleFile>),
    OpenFile(PathBuf),
    /// Lists the paths that begin with this text.
    CompletePath(String),
}

/// A hold as the operator saw it.
#[derive(Clone)]
pub struct DecisionTarget {
    pub item: Arc<QueueItem>,
    pub hold: Hold,
    /// None for a hold that is dismissed unread.
    pub seen_manifest: Option<Manifest>,
    /// The comments and the accepted doubts. Until the dialog opens, this has only the wrong claims.
    pub annotations: Annotations,
}

impl DecisionTarget {
    /// Returns the hold of `item` as `loaded` has it, or `None` if it has no hold there.
    pub fn as_loaded(item: &Arc<QueueItem>, loaded: &LoadedAttempt) -> Option<Self> {
        let mut annotations = Annotations::default();
        if let Some(evidence) = &loaded.evidence {
            annotations.unseen_wrong = evidence.wrong_claims_besides(&[]);
        }
        Some(Self {
            item: item.clone(),
            hold: *loaded.detail.item.hold.clone()?,
            seen_manifest: Some(loaded.detail.bundle.manifest.clone()),
            annotations,
        })
    }
}

/// A decision that this console made.
#[derive(Clone)]
pub struct SessionDecision {
    pub item: Arc<QueueItem>,
    pub hold: HoldId,
    pub number: u32,
}

#[derive(Default)]
pub struct DecideJobResult {
    pub recorded: Vec<SessionDecision>,
    pub refused: Vec<(RequestId, Phrase)>,
}

/// The result of a [`ConsoleJob`] that succeeded. Each phrase is a notice for the banner.
pub enum JobOutcome {
    Notice(Phrase),
    MessageSent(Phrase),
    LessonSaved(Phrase),
    Undone(Vec<Arc<QueueItem>>, Phrase),
    /// There is a new revision to look at.
    Revised(RequestId, Phrase),
    /// The notice says that the task is under way, or as an error why it needs the operator.
    Submitted(TaskId, Result<Phrase, Phrase>),
    Trusted,
    /// The intakes that are now marked as read, and why any other is not.
    ReadingFinished(Vec<Arc<QueueItem>>, Option<Phrase>),
    PathsListed(Vec<String>),
    LoadedForCopy(String, Phrase),
    LoadedForEdit(Arc<LoadedAttempt>, Box<BundleFile>, String),
}
