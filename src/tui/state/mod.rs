//! The console's state, and `update`: the only way in which it changes. Nothing here does I/O.

mod board;
mod commands;
mod cursor;
mod decide;
mod input;
mod list;
mod load;

mod menu;
mod moves;
mod notice;
mod own;
mod reader;
mod tasks;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use ratatui::layout::{Position, Rect, Size};

use super::detail;
use super::field::TextField;
use super::geometry::ScreenLayout;
use super::keymap::ConsoleCommand;
use super::keymap::Keymap;
use super::message::ConsoleJob;
use super::message::{
    AppEffect, AppMessage, CompareRelation, DecisionTarget, DetailQuery, JobOutcome,
    SessionDecision, UserInput,
};
use super::screen::{PaneRef, ScreenEvent, ScreenJob, ScreenRef};
use super::screens::{RowId, SCREENS, ScreenData};
use super::theme::{Appearance, Tone};
use crate::base::id::RequestId;
use crate::base::phrase::Phrase;
use crate::base::phrase::say;
use crate::base::vocabulary::vocabulary;
use crate::document::decision::DecisionVerb;
use crate::engine::{EngineMode, EngineUpdate, WorkspaceStatus};
use crate::queue::item::QueueItem;
use cursor::PaneCursor;
use notice::BannerNotice;

pub use board::Board;
pub use decide::DecisionDialog;
pub use list::ItemList;
pub use load::AttemptCounts;
pub use menu::{CommandMenu, ConfirmDialog};
pub use reader::DetailState;
pub use tasks::NewTaskDialog;

/// One frame of the spinner.
pub const SPINNER_FRAME: Duration = Duration::from_millis(200);
/// So many other reviewers' verdicts can be put beside one.
const MAX_COMPARED_REVIEWERS: usize = 8;

vocabulary! {
    DetailTab in "tab" { Report = "report", Evidence = "evidence", Files = "files", Diff = "diff", Log = "log", Contract = "contract", Plan = "plan" }
}

/// What has the keys in place of the panes.
pub enum Overlay {
    Decision(DecisionDialog),
    NewTask(Box<NewTaskDialog>),
    Confirm(ConfirmDialog),
    Menu(CommandMenu),
    Filter(TextField),
    Help { scroll: usize },
}

pub struct AppSetup {
    pub appearance: Appearance,
    pub keymap: Keymap,
    /// The workspace, as a person would write it.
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
    /// Each with its hold as it was seen when it was marked, if it had one.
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
    task_draft: String,
    last_marked_read: Option<Arc<QueueItem>>,
    /// This console's decisions that have not taken effect, grouped as they were made.
    pending_decisions: Vec<Vec<SessionDecision>>,
    awaiting_decision_job: bool,
    /// Input that waits for what it is about to be read.
    input_queue: VecDeque<UserInput>,
    /// A revision that this console made, to select when it appears.
    awaited_revision: Option<RequestId>,
    detail_query: Option<DetailQuery>,
    window_title: String,
    effects: Vec<AppEffect>,
}

impl App {
    pub fn new(
        AppSetup {
            appearance: look,
            keymap,
            workspace_label: place,
            engine_status: facts,
            requested_mode: wanted,
            trusted,
        }: AppSetup,
        now: Timestamp,
    ) -> Self {
        Self {
            board: Board::new(facts, look.zone.clone()),
            appearance: look,
            keymap,
            workspace_label: place,
            requested_mode: wanted,
            trusted,
            now,
            queue_loaded: false,

            layout: ScreenLayout::default(),
            screen_data: ScreenData::default(),
            screen: SCREENS[0],
            pane: SCREENS[0].panes()[0],
            task_draft: String::new(),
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

    pub fn update(&mut self, message: AppMessage, now: Timestamp) -> Vec<AppEffect> {
        self.now = now;
        let serial = self.detail.serial;
        match message {
            AppMessage::Input(input) => self.queue_input(input),
            AppMessage::Resized(size) => self.size = size,
            AppMessage::Tick => self.notify_screen(ScreenEvent::Tick),
            AppMessage::TaskLoaded(of, task) if of == serial => {
                (self.detail.task, self.detail.needs_layout) = (Some(task), true)
            }
            AppMessage::EngineUpdate(update) => self.on_engine_update(update),
            AppMessage::AttemptLoaded(of, read) if of == serial => {
                self.detail.on_attempt_loaded(read)
            }
            AppMessage::ComparisonsLoaded(of, others) if of == serial => {
                (self.detail.comparisons, self.detail.needs_layout) = (Some(others), true)
            }
            AppMessage::LogLoaded(of, tail) if of == serial => self.detail.on_log_loaded(tail),
            AppMessage::AttemptLoaded(..)
            | AppMessage::TaskLoaded(..)
            | AppMessage::ComparisonsLoaded(..)
            | AppMessage::LogLoaded(..) => {}
            AppMessage::JobFinished(Ok(done)) => self.on_job_finished(done),
            AppMessage::JobFinished(Err(error)) => self.show_error(error.cause),
            AppMessage::DecisionsRecorded(decided) => self.on_decisions_recorded(decided),
            AppMessage::NoteEdited(text) => self.set_decision_note(&text),
            AppMessage::ScreenJobFinished(deliver) => deliver(self),
        }
        self.update_derived_state();
        while let Some(input) = self.next_ready_input() {
            self.has_had_input = true;
            self.handle_input(input);
            self.update_derived_state();
        }
        self.request_detail();
        self.screen.load_if_stale(self);
        self.mark_shown_task_read();
        std::mem::take(&mut self.effects)
    }

    fn on_engine_update(
        &mut self,
        EngineUpdate {
            changed,
            status: facts,
            failures,
        }: EngineUpdate,
    ) {
        let was_whole = self.board.engine_status.load_percent.is_none();
        if let Some(facts) = facts {
            self.board.engine_status = facts;
        }
        if self.board.apply_changes(changed) && was_whole {
            self.effects.push(AppEffect::RingBell);
        }
        self.queue_loaded = true;
        // Until a key is pressed, the pointer goes with the top of what has been read.
        let is_opening = !was_whole && !self.has_had_input;
        if is_opening {
            self.notify_screen(ScreenEvent::QueueLoading);
            self.cursors = Default::default();
        }
        self.sync_with_board();
        failures
            .into_iter()
            .for_each(|failure| self.show_error(failure.cause));
    }

    /// Puts right everything that refers to the board's rows.
    fn sync_with_board(&mut self) {
        self.sync_cursors();
        let still_there = |item: &Arc<QueueItem>, held: bool| !held || item.open_hold().is_some();
        self.marks.retain(|id, target| {
            self.board
                .get(id)
                .is_some_and(|item| still_there(item, target.is_some()))
        });
        self.report_finished_decisions();
        if let Some(id) = self
            .awaited_revision
            .take_if(|id| self.board.get(id).is_some())
            .filter(|_| self.overlay.is_none())
        {
            self.notify_screen(ScreenEvent::AttemptWanted(&id));
        }
        self.detail.needs_layout |= self.detail.loaded.is_none();
    }

    fn on_job_finished(&mut self, done: JobOutcome) {
        match done {
            JobOutcome::Notice(phrase) => self.show_notice(phrase, Tone::Good),
            // It has to show over the countdown of the rework that it is about.
            JobOutcome::LessonSaved(phrase) => self.show_notice(phrase, Tone::Accent),
            JobOutcome::Undone(items, phrase) => self.on_undone(items, phrase),
            JobOutcome::Revised(id, phrase) => {
                self.awaited_revision = Some(id);
                self.sync_with_board();
                self.show_notice(phrase, Tone::Good);
            }
            JobOutcome::Submitted(id, phrase) => self.on_task_submitted(id, phrase),
            JobOutcome::Trusted => {
                self.trusted = true;
                self.show_notice(say!("cli.trusted", dir = &self.workspace_label), Tone::Good);
            }
            JobOutcome::LoadedForCopy(text, phrase) => {
                self.effects.push(AppEffect::CopyToClipboard(text));
                self.show_notice(phrase, Tone::Good);
            }
            JobOutcome::LoadedForEdit(reading, piece, text) => {
                self.effects.push(AppEffect::EditFile(reading, piece, text))
            }
        }
    }

    /// Works out what follows from the state: the geometry, the detail's subject and its sheet.
    fn update_derived_state(&mut self) {
        self.notice.take_if(|notice| notice.is_expired(self.now));
        let geometry = ScreenLayout::compute(self, (Position::ORIGIN, self.size).into());
        self.detail.needs_layout |= geometry.detail != self.layout.detail;
        self.layout = geometry;
        self.keep_cursors_in_view();
        let selected_row = self.cursor(self.pane).selected.as_ref();
        let subject = selected_row.and_then(|row| self.pane.detail_subject(self, row));
        let shows_whole_task = self.pane.shows_whole_task();
        if self.detail.subject != subject || self.detail.shows_whole_task != shows_whole_task {
            self.detail.set_subject(subject, shows_whole_task);
        }
        if self.selected_item().is_none() {
            self.detail.clear_loaded();
        }
        if self.detail.needs_layout {
            let Rect { width, height, .. } = self.layout.detail_text_area();
            let sheet = detail::build_detail_view(self, width.into(), height.into());
            self.detail.set_view(sheet, height.into());
        }
        self.fit_overlay();
        let title = self
            .appearance
            .translate(&match self.board.open_hold_count() {
                0 => say!("header.title_idle"),
                n => say!("header.title", n = n),
            });
        if title != self.window_title {
            self.effects.push(AppEffect::SetTitle(title.clone()));
            self.window_title = title;
        }
    }

    fn request_detail(&mut self) {
        let tab = self.detail.tab();
        let focus = self.selected_item().map(|item| DetailQuery {
            serial: self.detail.serial,
            comparisons: (tab == DetailTab::Diff).then(|| self.comparison_candidates(item)),
            wants_log: tab == DetailTab::Log,
            task_items: item
                .attempt
                .hub_task()
                .map(|task| self.board.task_items(task).cloned().collect())
                .unwrap_or_default(),
            item: item.clone(),
        });
        if focus != self.detail_query {
            self.detail_query.clone_from(&focus);
            self.effects.push(AppEffect::LoadDetail(focus));
        }
    }

    /// What can stand beside an attempt: what is marked, the revision before it, and its fellow reviewers.
    pub fn comparison_candidates(
        &self,
        item: &QueueItem,
    ) -> Vec<(CompareRelation, Arc<QueueItem>)> {
        let attempt = &item.attempt;
        let others = || {
            self.board
                .all_attempts()
                .filter(|other| other.attempt.id != attempt.id)
        };
        let marked = self
            .marks
            .keys()
            .filter(|id| **id != attempt.id)
            .filter_map(|id| self.board.get(id))
            .take(2);
        let named = attempt
            .parsed_request()
            .and_then(|request| self.board.get(request.supersedes.as_ref()?));
        let order = |item: &QueueItem| (item.attempt.revision(), item.attempt.created_at());
        let of_goal = others().filter(|other| {
            other.attempt.goal == attempt.goal && other.attempt.lane == attempt.lane
        });
        let earlier = named.or_else(|| {
            of_goal
                .filter(|other| order(other) < order(item))
                .max_by_key(|other| order(other))
        });
        let of_task = others()
            .filter(|other| attempt.task().is_some() && other.attempt.task() == attempt.task());
        let reviews = |other: &&Arc<QueueItem>| {
            other.attempt.verdict().is_some() && other.attempt.superseded_by.is_none()
        };
        let reviewers = of_task
            .filter(reviews)
            .filter(|other| other.attempt.goal != attempt.goal)
            .take(MAX_COMPARED_REVIEWERS);
        let marked = marked.map(|other| (CompareRelation::Marked, other.clone()));
        let earlier = earlier.map(|other| (CompareRelation::EarlierRevision, other.clone()));
        marked
            .chain(earlier)
            .chain(reviewers.map(|other| (CompareRelation::OtherReviewer, other.clone())))
            .collect()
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
        self.detail.loading || self.awaiting_decision_job
    }

    /// How long until the mere passing of time could change the screen.
    pub fn time_to_next_tick(&self) -> Duration {
        let moving = self
            .board
            .live_attempts()
            .any(|item| item.attempt.in_own_lane)
            || !self.pending_decisions.is_empty();
        let counting = self
            .board
            .held_items()
            .any(|item| item.open_hold().is_none());
        if moving {
            SPINNER_FRAME
        } else if counting || self.notice.is_some() || self.screen.needs_ticks(self) {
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
