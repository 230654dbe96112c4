//! The console's state, [`App`], and [`App::update`], the only way in which it changes. Nothing here
//! does I/O: `update` returns effects, and `io` carries them out.
//!
//! | File | Job |
//! |---|---|
//! | `update.rs` | Applies one message, and works out the layout and the detail that follow |
//! | `input.rs` | Gives a key, a paste or a click to the overlay or command that it is for |
//! | `commands.rs` | What each command does, and when it applies |
//! | `navigation.rs`, `cursor.rs` | The open screen, the focus, and each pane's selection |
//! | `board.rs`, `item_list.rs`, `row_filter.rs`, `workload.rs` | The queue, sorted, filtered and counted |
//! | `detail.rs`, `compare.rs` | The detail's tab and scrolling, and what its Diff tab offers |
//! | `passages.rs`, `search.rs`, `annotate.rs` | Selecting a sentence or a doubt, searching, and comments |
//! | `summary.rs` | What a row of the queue says of its work |
//! | `decide.rs`, `pending.rs` | The decision dialog, and decisions until they take effect |
//! | `new_task.rs`, `menu.rs` | The other dialogs |
//! | `notice.rs` | The banner above the footer |

mod annotate;
mod board;
mod carry_over;
mod commands;
mod compare;
mod complete;
mod cursor;
mod decide;
mod detail;
mod input;
mod item_list;
mod menu;
mod navigation;
mod new_task;
mod notice;
mod older;
mod passages;
mod pending;
mod row_filter;
mod say;
mod search;
mod summary;
mod update;
mod workload;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use ratatui::layout::Size;

use super::field::TextField;
use super::geometry::ScreenLayout;
use super::keymap::{ConsoleCommand, Keymap};
use super::message::{
    AppEffect, ConsoleJob, DecisionTarget, DetailQuery, SessionDecision, UserInput,
};
use super::screen::{PaneRef, ScreenJob, ScreenRef};
use super::screens::{RowId, SCREENS, ScreenData};
use super::theme::Appearance;
use crate::base::id::RequestId;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::vocabulary;
use crate::document::decision::{Annotations, Comment, DecisionVerb};
use crate::engine::{EngineMode, WorkspaceStatus};
use crate::queue::item::QueueItem;
use cursor::PaneCursor;
use notice::BannerNotice;

pub use annotate::{CommentDialog, PASSAGE_LABELS};
pub use board::Board;
pub use decide::DecisionDialog;
pub use detail::{DetailState, ScrollTarget};
pub use item_list::ItemList;
pub use menu::{CommandMenu, ConfirmDialog};
pub use new_task::NewTaskDialog;
pub use say::MessageDialog;
pub use summary::WorkSummary;
pub use workload::AttemptCounts;

/// One frame of the spinner.
pub const SPINNER_FRAME: Duration = Duration::from_millis(200);

vocabulary! {
    DetailTab in "tab" { Report = "report", Evidence = "evidence", Files = "files", Diff = "diff", Log = "log", Contract = "contract", Plan = "plan" }
}

/// Something that lies over the screen, and gets every key while it is open.
pub enum Overlay {
    Decision(DecisionDialog),
    NewTask(Box<NewTaskDialog>),
    Message(MessageDialog),
    Confirm(ConfirmDialog),
    Menu(CommandMenu),
    Filter(TextField),
    Search(TextField),
    /// Each passage in view has a label, and its key opens the comment dialog.
    PickPassage,
    Comment(Box<CommentDialog>),
    Help {
        scroll: usize,
    },
}

pub struct AppSetup {
    pub appearance: Appearance,
    pub keymap: Keymap,
    /// The workspace's path, with `~` for the home folder.
    pub workspace_label: String,
    pub engine_status: WorkspaceStatus,
    pub requested_mode: EngineMode,
    pub trusted: bool,
}

pub struct App {
    pub appearance: Appearance,
    pub keymap: Keymap,
    pub workspace_label: String,
    pub requested_mode: EngineMode,
    pub trusted: bool,
    pub now: Timestamp,
    /// Whether any of the queue has been read.
    pub queue_loaded: bool,
    pub board: Board,
    pub layout: ScreenLayout,
    pub screen_data: ScreenData,
    pub screen: ScreenRef,
    pub pane: PaneRef,
    pub detail_focused: bool,
    pub detail: DetailState,
    pub overlay: Option<Overlay>,
    /// The marked attempts. One that was held when it was marked has that hold, as it was seen.
    pub marks: BTreeMap<RequestId, Option<DecisionTarget>>,
    /// Whether the operator has done anything yet.
    has_had_input: bool,
    size: Size,
    pub zoomed: bool,
    /// The key is the code of a pane's name.
    cursors: HashMap<&'static str, PaneCursor>,
    notice: Option<BannerNotice>,
    hints_dismissed: bool,
    note_drafts: HashMap<(RequestId, DecisionVerb), String>,
    /// The comments and the accepted doubts on each item, until it is decided.
    annotations: HashMap<RequestId, Annotations>,
    /// What had been typed when the comment dialog was last closed without saving.
    unsaved_comment: Option<Comment>,
    /// Whether the last key was a Quit that only warned of unsent comments.
    was_quit_warned: bool,
    task_draft: String,
    message_draft: String,
    older_request: older::OlderRequest,
    pub completion: complete::PathCompletion,
    last_marked_read: Option<Arc<QueueItem>>,
    /// This console's decisions that have not taken effect, grouped as they were made.
    pending_decisions: Vec<Vec<SessionDecision>>,
    awaiting_decision_job: bool,
    /// Input that waits until what it acts on has been read.
    input_queue: VecDeque<UserInput>,
    /// A revision that this console made, to select when it appears.
    awaited_revision: Option<RequestId>,
    detail_query: Option<DetailQuery>,
    window_title: String,
    effects: Vec<AppEffect>,
}

impl App {
    pub fn new(setup: AppSetup, now: Timestamp) -> Self {
        Self {
            board: Board::new(setup.engine_status, setup.appearance.zone.clone()),
            appearance: setup.appearance,
            keymap: setup.keymap,
            workspace_label: setup.workspace_label,
            requested_mode: setup.requested_mode,
            trusted: setup.trusted,
            now,
            queue_loaded: false,
            layout: ScreenLayout::default(),
            screen_data: ScreenData::default(),
            screen: SCREENS[0],
            pane: SCREENS[0].panes()[0],
            annotations: HashMap::new(),
            unsaved_comment: None,
            was_quit_warned: false,
            task_draft: String::new(),
            message_draft: String::new(),
            older_request: Default::default(),
            completion: Default::default(),
            last_marked_read: None,
            detail_focused: false,
            detail: DetailState::default(),
            overlay: None,
            marks: BTreeMap::new(),
            has_had_input: false,
            size: Size::default(),
            zoomed: false,
            cursors: Default::default(),
            notice: None,
            hints_dismissed: false,
            note_drafts: HashMap::new(),
            pending_decisions: Vec::new(),
            awaiting_decision_job: false,
            input_queue: VecDeque::new(),
            awaited_revision: None,
            detail_query: None,
            window_title: String::new(),
            effects: Vec::new(),
        }
    }

    /// The attempt that the detail is about, as the board has it.
    pub fn selected_item(&self) -> Option<&Arc<QueueItem>> {
        match &self.detail.subject {
            Some(RowId::Attempt(id)) => self.board.get(id),
            _ => None,
        }
    }

    /// Whether the next frame would be a half-finished one that is about to be replaced.
    pub fn is_loading(&self) -> bool {
        self.detail.is_loading() || self.awaiting_decision_job
    }

    /// How long until the mere passing of time could change the screen.
    pub fn time_to_next_tick(&self) -> Duration {
        let is_animated = self
            .board
            .live_attempts()
            .any(|item| item.attempt.in_own_lane)
            || !self.pending_decisions.is_empty();
        let has_countdown = self
            .board
            .held_items()
            .any(|item| item.open_hold().is_none());
        if is_animated {
            SPINNER_FRAME
        } else if has_countdown || self.notice.is_some() || self.screen.needs_ticks(self) {
            Duration::from_secs(1)
        } else {
            Duration::from_secs(60)
        }
    }

    pub fn push_effect(&mut self, effect: AppEffect) {
        self.effects.push(effect);
    }

    /// Has `io` start a screen's job once this update has returned.
    pub fn start_screen_job(&mut self, job: ScreenJob) {
        self.push_effect(AppEffect::RunJob(ConsoleJob::Screen(job)));
    }

    /// Returns the text for an empty list: that the filter matches nothing if one is set, or else
    /// `unfiltered_text`.
    pub fn no_match_text_or(&self, unfiltered_text: Phrase) -> Phrase {
        if self.board.filter().is_empty() {
            return unfiltered_text;
        }
        let key = self.keymap.key_label(ConsoleCommand::Back);
        say!("vacant.filtered", key = key)
    }

    /// The decisions that take effect when the console closes.
    pub fn unapplied_decisions(&self) -> impl Iterator<Item = &SessionDecision> {
        self.pending_decisions.iter().flatten()
    }
}
