//! The Routing screen: which agents serve each route, and how much work each has. Its one pane,
//! [`MATRIX`], is also a pane of the Triage screen.
//!
//! `matrix.rs` draws the pane's rows, and `detail.rs` writes the tables below it. The counts come
//! from `state/workload.rs`.

mod detail;
mod matrix;

use std::ops::Range;

use ratatui::layout::Rect;

use super::RowId;
use super::triage::render_empty_queue_or;
use crate::base::id::RouteId;
use crate::base::phrase::{Phrase, say};
use crate::config::registry::Route;
use crate::tui::detail::{Spans, TextPage};
use crate::tui::geometry::{BodyLayout, frame_rows};
use crate::tui::keymap::ConsoleCommand;
use crate::tui::screen::{Pane, PaneRef, Screen, ScreenEvent};
use crate::tui::state::App;

pub const MATRIX: PaneRef = &MatrixPane;

pub struct RoutingScreen;

impl Screen for RoutingScreen {
    fn open_command(&self) -> ConsoleCommand {
        ConsoleCommand::Routing
    }

    fn panes(&self) -> &'static [PaneRef] {
        &[MATRIX]
    }

    fn key_hints(&self, _app: &App) -> &'static [ConsoleCommand] {
        use ConsoleCommand::{FollowUp, NewTask, Right, Suggested};
        &[Suggested, FollowUp, NewTask, Right]
    }

    /// The matrix needs the whole width, so it stands above the detail.
    fn layout(&self, app: &App, body: Rect) -> BodyLayout {
        if app.zoomed {
            return BodyLayout {
                panes: Vec::new(),
                detail: body,
            };
        }
        let rows = u16::try_from(MATRIX.row_count(app).max(1)).unwrap_or(u16::MAX);
        let height = rows.saturating_add(frame_rows(MATRIX)).min(body.height / 2);
        let matrix = Rect { height, ..body };
        let detail = Rect {
            y: matrix.bottom(),
            height: body.height - height,
            ..body
        };
        BodyLayout {
            panes: vec![(MATRIX, matrix)],
            detail,
        }
    }

    fn needs_ticks(&self, app: &App) -> bool {
        let status = &app.board.engine_status;
        !status.warnings.is_empty() || !status.worker_pools.is_empty()
    }

    fn on_event(&self, app: &mut App, event: ScreenEvent) {
        // The detail counts down the wait of an open breaker.
        if let ScreenEvent::Tick = event {
            app.detail.needs_layout = true;
        }
    }
}

struct MatrixPane;

impl Pane for MatrixPane {
    fn title_note(&self, app: &App) -> Option<Phrase> {
        app.partial_past_note()
    }

    fn name(&self) -> Phrase {
        say!("pane.routing")
    }

    fn row_count(&self, app: &App) -> usize {
        app.board.routing_rows.len()
    }

    fn row_id_at(&self, app: &App, index: usize) -> Option<RowId> {
        app.board.routing_rows.get(index).cloned()
    }

    fn render_rows(&self, app: &App, visible: Range<usize>, width: usize) -> Vec<Spans> {
        let rows = app.board.routing_rows.get(visible).unwrap_or_default();
        // The matrix also uses the column that other panes leave blank before the border.
        matrix::render_matrix(app, rows, width + 1)
    }

    fn empty_text(&self, _app: &App) -> Phrase {
        say!("vacant.routing")
    }

    fn render_detail(&self, page: &mut TextPage, app: &App, row: &RowId) {
        detail::render_routing_detail(page, app, row);
    }

    fn render_empty_detail(&self, page: &mut TextPage, app: &App) {
        render_empty_queue_or(page, app, self.empty_text(app));
    }

    fn title_count(&self, _app: &App) -> usize {
        0
    }

    fn heading_rows(&self) -> u16 {
        1
    }
}

fn find_route<'a>(app: &'a App, id: &RouteId) -> Option<&'a Route> {
    let routes = &app.board.engine_status.config.registry.routes;
    routes.iter().find(|route| route.id == *id)
}
