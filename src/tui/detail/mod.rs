//! Lays out the text of the detail, which shows the selected row on the right of the screen.
//!
//! [`build_detail_view`] returns a [`DetailView`] for one width and height. The state keeps that
//! view, and builds another only when what it shows changes. `tui::view` draws it.
//!
//! - An attempt has a heading (`head`) and one file for each tab: `report`, `evidence`, `files`,
//!   `compare` (the Diff tab), `plan`, `log` and `contract`. A pane lays out any other row itself.
//! - Everything is written on a [`TextPage`] (`page`), which escapes and wraps text (`spans`).
//! - `markdown`, `table`, `claim` and `diff` render one kind of content each.
//! - `annotated` puts notes beside a text, and `passages` finds where its sentences have come to lie.
//! - `help` lays out the help overlay.

mod annotated;
mod claim;
mod compare;
mod contract;
mod diff;
mod evidence;
mod files;
mod head;
mod help;
mod log;
mod markdown;
mod page;
mod passages;
mod plan;
mod report;
mod spans;
mod table;

use std::ops::Range;

use ratatui::text::Line;

use super::message::LoadedAttempt;
use super::screens::RowId;
use super::state::{App, DetailTab};
use super::theme::Tone;
use crate::base::id::RequestId;
use crate::base::phrase::{Phrase, say};

pub use diff::{DiffPosition, DiffWindow};
pub use help::help_lines;
pub use markdown::render_markdown;
pub use page::TextPage;
pub use passages::PassageSpot;
pub use spans::{Spans, clip_line, pad_line, spans_width};
pub use table::render_table;

/// From this width two things stand beside each other. Below it, one follows the other.
pub const MIN_SIDE_BY_SIDE_WIDTH: usize = 64;
const MIN_PART_LIST_ROWS: usize = 2;
const MAX_PART_LIST_ROWS: usize = 8;

/// The lines of the detail. A *part* is something in them that the operator can select: a claim, a
/// file or a comparison. A *passage* is a sentence or a line that they can comment on.
#[derive(Default)]
pub struct DetailView {
    /// The lines that stay in view.
    pub head: Vec<Line<'static>>,
    /// The lines that scroll.
    pub body: Vec<Line<'static>>,
    pub part_count: usize,
    /// The lines of the body that belong to the selected passage, or else to the selected part.
    pub selected_lines: Range<usize>,
    pub passage_count: usize,
    /// The passages that are in the body, in order.
    pub passages: Vec<PassageSpot>,
    /// The indices of the passages that are in doubt, or that start a hunk of a diff.
    pub stops: Vec<usize>,
    /// This is set if the body has only the lines of a diff that are in view.
    pub window: Option<DiffWindow>,
    /// The lines on which a click selects a part, each with that part's index.
    part_click_ranges: Vec<(Range<usize>, usize)>,
}

impl DetailView {
    /// Returns the part that a click on a line selects. Lines are counted through the head and on
    /// into the body.
    pub fn part_at_line(&self, line_index: usize) -> Option<usize> {
        self.part_click_ranges
            .iter()
            .find(|(lines, _)| lines.contains(&line_index))
            .map(|(_, part)| *part)
    }
}

pub fn build_detail_view(app: &App, width: usize, height: usize) -> DetailView {
    if width == 0 {
        // The detail is hidden. Keeping the count keeps the selected part for when it returns.
        return DetailView {
            part_count: app.detail.view.part_count,
            ..DetailView::default()
        };
    }

    let mut builder = DetailViewBuilder {
        app,
        height,
        head: TextPage::new(&app.appearance, width),
        body: TextPage::new(&app.appearance, width),
        part_count: 0,
        selected_lines: 0..0,
        part_click_ranges: Vec::new(),
        passage_count: 0,
        passages: Vec::new(),
        stops: Vec::new(),
        window: None,
        rule_line: 0,
        body_title: None,
        is_reason_cut: false,
        is_alert_cut: false,
    };
    builder.render_subject();
    DetailView {
        head: builder.head.lines,
        body: builder.body.lines,
        part_count: builder.part_count,
        selected_lines: builder.selected_lines,
        part_click_ranges: builder.part_click_ranges,
        passage_count: builder.passage_count,
        passages: builder.passages,
        stops: builder.stops,
        window: builder.window,
    }
}

/// A [`DetailView`] while it is being written.
struct DetailViewBuilder<'a> {
    app: &'a App,
    height: usize,
    head: TextPage<'a>,
    body: TextPage<'a>,
    part_count: usize,
    selected_lines: Range<usize>,
    part_click_ranges: Vec<(Range<usize>, usize)>,
    passage_count: usize,
    passages: Vec<PassageSpot>,
    stops: Vec<usize>,
    window: Option<DiffWindow>,
    /// The index in `head` of the rule under its three lines.
    rule_line: usize,
    /// The name of the text with which the body starts.
    body_title: Option<Phrase>,
    /// Whether the head had no room for all of the hold's reasons, or of the warnings.
    is_reason_cut: bool,
    is_alert_cut: bool,
}

impl DetailViewBuilder<'_> {
    fn render_subject(&mut self) {
        let app = self.app;
        match &app.detail.subject {
            Some(RowId::Attempt(id)) => match &app.detail.loaded {
                Some(loaded) => self.render_attempt(loaded),
                None => render_unloaded_attempt(&mut self.body, app, id),
            },
            Some(row) => app.pane.render_detail(&mut self.body, app, row),
            None if app.queue_loaded => app.pane.render_empty_detail(&mut self.body, app),
            None => self
                .body
                .push_phrase_with_hint(&say!("sheet.reading"), Tone::Plain),
        }
    }

    fn render_attempt(&mut self, loaded: &LoadedAttempt) {
        let app = self.app;
        self.render_head(loaded);
        match app.detail.tab() {
            DetailTab::Report => self.render_report_tab(loaded),
            DetailTab::Evidence => self.render_evidence_tab(loaded),
            DetailTab::Files => self.render_files_tab(loaded),
            DetailTab::Diff => self.render_diff_tab(),
            DetailTab::Plan => {
                if let Some(task) = &app.detail.task {
                    plan::render_plan_tab(&mut self.body, app, task);
                }
            }
            DetailTab::Log => {
                if let Some(tail) = &app.detail.log {
                    log::render_log_tab(&mut self.body, &loaded.detail.item.attempt, tail);
                }
            }
            DetailTab::Contract => contract::render_contract_tab(&mut self.body, loaded),
        }
        self.label_rule(loaded);
    }

    /// How many lines of the head a list of `count` parts takes, with the rule under it.
    fn part_list_height(&self, count: usize) -> usize {
        count.min((self.height / 5).clamp(MIN_PART_LIST_ROWS, MAX_PART_LIST_ROWS)) + 1
    }

    /// Lists the parts in the head, a few at a time. An arrow on the first or last row shows that
    /// there are more.
    fn render_part_list(&mut self, count: usize, selected: usize, row_of: impl Fn(usize) -> Spans) {
        let appearance = &self.app.appearance;
        let row_count = self.part_list_height(count) - 1;
        let first = selected
            .saturating_sub(row_count / 2)
            .min(count - row_count);

        for part in first..first + row_count {
            let pointer = if part == selected {
                appearance.span("▸ ", Tone::Accent)
            } else if part == first && part > 0 {
                appearance.span("↑ ", Tone::Muted)
            } else if part + 1 == first + row_count && part + 1 < count {
                appearance.span("↓ ", Tone::Muted)
            } else {
                "  ".into()
            };
            let mut row = row_of(part);
            row.insert(0, pointer);
            let line_index = self.head.lines.len();
            self.part_click_ranges
                .push((line_index..line_index + 1, part));
            self.head.push_clipped(row);
        }
        self.head.push_rule();
        self.part_count = count;
    }
}

/// Says why an attempt cannot be shown: it is gone, it could not be read, or it is being read.
fn render_unloaded_attempt(page: &mut TextPage, app: &App, id: &RequestId) {
    let Some(item) = app.board.get(id) else {
        page.push_title(id);
        page.push_phrase(&say!("sheet.gone"), Tone::Warn);
        return;
    };
    page.push_title(item.attempt.title());
    match &app.detail.load_error {
        Some(error) => page.push_phrase_with_hint(error, Tone::Bad),
        None => page.push_phrase(&say!("sheet.reading"), Tone::Muted),
    }
}
