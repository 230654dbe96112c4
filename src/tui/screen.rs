//! The two traits through which the shell knows a screen: [`Screen`] and [`Pane`].
//!
//! A screen is one tab of the header. It shows one or more panes, and the detail of the selected
//! row. A pane is a list of rows, to which the shell gives a cursor, a border and scrolling.
//!
//! Screens and panes are unit structs, and read their state from the [`App`]. None of their methods
//! does I/O: a screen that needs a file starts a [`ScreenJob`].

use std::ops::Range;
use std::path::PathBuf;

use ratatui::layout::Rect;

use super::detail::{Spans, TextPage};
use super::geometry::BodyLayout;
use super::keymap::ConsoleCommand;
use super::screens::RowId;
use super::state::App;
use super::theme::Tone;
use crate::base::error::Result;
use crate::base::id::{RequestId, TaskId};
use crate::base::phrase::Phrase;
use crate::queue::context::Context;

pub type ScreenRef = &'static dyn Screen;
pub type PaneRef = &'static dyn Pane;

pub trait Screen {
    /// The command that opens the screen. Its label names the screen's tab in the header.
    fn open_command(&self) -> ConsoleCommand;

    /// The panes, in the order in which Tab visits them. The screen opens on the first.
    fn panes(&self) -> &'static [PaneRef];

    /// The commands that the footer offers while a pane has the focus, the most useful first.
    fn key_hints(&self, app: &App) -> &'static [ConsoleCommand];

    /// Places the panes and the detail. By default the focused pane stands left of the detail.
    fn layout(&self, app: &App, body: Rect) -> BodyLayout {
        BodyLayout::side_by_side(app, body, &[(app.pane, body.height)])
    }

    /// Returns `Some` to handle `command` in place of the shell. Every screen is asked, open or
    /// not, so that it can say why its own key does nothing elsewhere. Decide by the selected row,
    /// `app.detail.subject`.
    fn own_command(&self, _app: &App, _command: ConsoleCommand) -> Option<ScreenCommand> {
        None
    }

    /// Starts a [`ScreenJob`] if the screen's data is missing or stale. The shell calls this at the
    /// end of every update while the screen is open.
    fn load_if_stale(&self, _app: &mut App) {}

    /// Whether the screen needs an update every second, even when nothing happens.
    fn needs_ticks(&self, _app: &App) -> bool {
        false
    }

    fn on_event(&self, _app: &mut App, _event: ScreenEvent) {}
}

pub trait Pane: Sync {
    /// The title, a `pane.*` phrase. It also identifies the pane, so it must be unique.
    fn name(&self) -> Phrase;

    fn row_count(&self, app: &App) -> usize;

    fn row_id_at(&self, app: &App, index: usize) -> Option<RowId>;

    /// Returns the heading's lines, if there are any, and then a line for each row in `visible`.
    fn render_rows(&self, app: &App, visible: Range<usize>, width: usize) -> Vec<Spans>;

    /// What the pane says when it has no rows.
    fn empty_text(&self, app: &App) -> Phrase;

    /// Writes the detail of a row, which may have left the list since it was selected. The shell
    /// writes the detail of an attempt, so a pane of attempts does not need this method.
    fn render_detail(&self, _page: &mut TextPage, _app: &App, _row: &RowId) {}

    /// Writes the detail while no row is selected.
    fn render_empty_detail(&self, page: &mut TextPage, app: &App) {
        page.push_phrase_with_hint(&self.empty_text(app), Tone::Plain);
    }

    /// The file and line at which the Source command opens the editor for a row.
    fn source_location(&self, _app: &App, _row: &RowId) -> Option<(PathBuf, usize)> {
        None
    }

    /// Finds a row by its id. A pane that can be very long should do better than this scan.
    fn position(&self, app: &App, row: &RowId) -> Option<usize> {
        (0..self.row_count(app)).find(|index| self.row_id_at(app, *index).as_ref() == Some(row))
    }

    /// What the detail shows while `row` is selected.
    fn detail_subject(&self, _app: &App, row: &RowId) -> Option<RowId> {
        Some(row.clone())
    }

    /// Whether an attempt in the detail stands for its whole task, and so opens on the Plan tab.
    fn shows_whole_task(&self) -> bool {
        false
    }

    /// Whether the list goes on into the settled past, which is read as the cursor nears it.
    fn lists_the_past(&self) -> bool {
        false
    }

    /// The number after the title. Zero is not shown.
    fn title_count(&self, app: &App) -> usize {
        self.row_count(app)
    }

    /// Words after the title's number, such as the order of the rows.
    fn title_note(&self, _app: &App) -> Option<Phrase> {
        None
    }

    /// How many lines stay above the rows while they scroll.
    fn heading_rows(&self) -> u16 {
        0
    }

    /// Whether any row means trouble. Such a pane has a red title, and is hidden while it is empty.
    fn is_alert(&self) -> bool {
        false
    }
}

impl PartialEq for dyn Screen {
    fn eq(&self, other: &Self) -> bool {
        self.open_command() == other.open_command()
    }
}

impl PartialEq for dyn Pane {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

/// Something that has happened in the shell. Only the open screen is told, unless a variant says
/// otherwise.
#[derive(Clone, Copy)]
pub enum ScreenEvent<'a> {
    /// The screen has just opened. `app.detail` still shows what was selected before.
    Opened,
    /// Another screen is about to open.
    Closing,
    Tick,
    /// More of the queue has been read at start-up, and the operator has not pressed a key yet.
    QueueLoading,
    FilterChanged,
    /// The detail's attempt has been read, for the first time or after a change.
    AttemptLoaded,
    /// The operator will want to see this attempt next, such as a revision that they just made.
    AttemptWanted(&'a RequestId),
    TaskSubmitted(&'a TaskId),
    /// The operator has decided the hold that the detail shows, or has finished reading its result.
    ShownHoldDecided,
    /// A decision made in this console has taken effect, or has failed to. Every screen is told.
    DecisionFinished(&'a RequestId),
}

/// A command as a screen handles it.
pub struct ScreenCommand {
    /// The name in the footer and in menus.
    pub label: Phrase,
    /// An error says why the command does not apply at the moment.
    pub availability: Result<(), Phrase>,
    pub run: fn(&mut App),
}

/// I/O that a screen needs, which runs on a thread of its own.
pub struct ScreenJob {
    pub is_awaited_at_exit: bool,
    work: Box<dyn FnOnce(&Context) -> ScreenJobResult + Send>,
}

/// Hands the result of a [`ScreenJob`] to the screen that started it.
pub type ScreenJobResult = Box<dyn FnOnce(&mut App) + Send>;

impl ScreenJob {
    /// `work` does the I/O. `on_done` then gets its result inside `update`, and must do none. The
    /// `name` is for the diagnostic log.
    pub fn new<T: Send + 'static>(
        name: &'static str,
        work: impl FnOnce(&Context) -> Result<T> + Send + 'static,
        on_done: fn(&mut App, Result<T>),
    ) -> Self {
        let work = move |ctx: &Context| -> ScreenJobResult {
            let result = work(ctx);
            if let Err(error) = &result {
                tracing::warn!(job = name, ?error, "a console job failed");
            }
            Box::new(move |app| on_done(app, result))
        };
        Self {
            is_awaited_at_exit: true,
            work: Box::new(work),
        }
    }

    pub fn run(self, ctx: &Context) -> ScreenJobResult {
        (self.work)(ctx)
    }
}
