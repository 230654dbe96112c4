//! The text of the detail, laid out for a width. It is made again only when what it shows changes.

mod compare;
mod diff;
mod evidence;
mod files;
mod head;
mod help;
mod markdown;

mod page;
mod plan;

mod report;
mod table;

use std::ops::Range;

use ratatui::text::Line;

use super::message::LoadedAttempt;
use super::screens::RowId;
use super::state::{App, DetailTab};
use super::theme::Tone;
use crate::base::id::RequestId;
use crate::base::phrase::say;
use crate::base::vocabulary::State;

pub use help::help_lines;
pub use markdown::render_markdown;
pub use page::{Spans, TextPage, clip_line, pad_line};
pub use table::render_table;

/// From this width two things stand beside each other; below it, one follows the other.
pub const MIN_SIDE_BY_SIDE_WIDTH: usize = 64;

#[derive(Default)]
pub struct DetailView {
    /// Stays in view.
    pub head: Vec<Line<'static>>,
    /// Scrolls.
    pub body: Vec<Line<'static>>,
    /// How many claims, files or comparisons there are to pick from.
    pub part_count: usize,
    /// The lines of the body that belong to the selected one.
    pub selected_lines: Range<usize>,
    /// The lines that a click picks a part by, counted through the head and on into the body.
    pub part_click_ranges: Vec<(Range<usize>, usize)>,
}

/// A view while it is being written.
struct DetailViewBuilder<'a> {
    app: &'a App,
    height: usize,
    head: TextPage<'a>,
    body: TextPage<'a>,
    part_count: usize,
    selected_lines: Range<usize>,
    part_click_ranges: Vec<(Range<usize>, usize)>,
}

pub fn build_detail_view(app: &App, width: usize, height: usize) -> DetailView {
    let page = || TextPage::new(&app.appearance, width);
    let mut draft = DetailViewBuilder {
        app,
        height,
        head: page(),
        body: page(),
        part_count: 0,
        selected_lines: 0..0,
        part_click_ranges: Vec::new(),
    };
    match (&app.detail.subject, &app.detail.loaded) {
        _ if width == 0 => draft.part_count = app.detail.view.part_count,
        (Some(RowId::Attempt(_)), Some(loaded)) => draft.render_attempt(loaded),
        (Some(RowId::Attempt(id)), None) => render_unloaded_attempt(&mut draft.body, app, id),
        (Some(row), _) => app.pane.render_detail(&mut draft.body, app, row),
        (None, _) if app.queue_loaded => app.pane.render_empty_detail(&mut draft.body, app),
        (None, _) => draft
            .body
            .push_phrase_with_hint(&say!("sheet.reading"), Tone::Plain),
    }
    let DetailViewBuilder {
        head,
        body,
        part_count: parts,
        selected_lines: current,
        part_click_ranges: picks,
        ..
    } = draft;
    DetailView {
        head: head.lines,
        body: body.lines,
        part_count: parts,
        selected_lines: current,
        part_click_ranges: picks,
    }
}

impl DetailViewBuilder<'_> {
    fn render_attempt(&mut self, loaded: &LoadedAttempt) {
        let tab = self.app.detail.tab();
        self.render_heading(
            &loaded.detail,
            matches!(tab, DetailTab::Report | DetailTab::Plan),
        );
        match tab {
            DetailTab::Report => report::render_report_tab(&mut self.body, loaded),
            DetailTab::Evidence => self.render_evidence_tab(loaded),
            DetailTab::Files => self.render_files_tab(loaded),
            DetailTab::Diff => self.render_diff_tab(&loaded.detail),
            DetailTab::Plan => self
                .app
                .detail
                .task
                .iter()
                .for_each(|task| plan::render_plan_tab(&mut self.body, self.app, task)),
            DetailTab::Log => self.render_log_tab(loaded),
            DetailTab::Contract => {
                report::render_contract_tab(&mut self.body, &loaded.detail);
                if !loaded.context_pack.is_empty() {
                    self.body.push_section_title(&say!("sheet.given"));
                    for line in loaded.context_pack.trim().lines() {
                        self.body.push_wrapped(vec![line.to_owned().into()]);
                    }
                }
            }
        }
    }

    fn render_log_tab(&mut self, loaded: &LoadedAttempt) {
        let Some(tail) = &self.app.detail.log else {
            return;
        };
        let attempt = &loaded.detail.item.attempt;
        if tail.truncated {
            self.body
                .push_phrase(&say!("sheet.log_cut", id = &attempt.id), Tone::Muted);
        }
        if tail.lines.iter().any(|line| line.width() > 0) {
            for line in tail.lines.iter() {
                self.body.push_wrapped(line.spans.clone());
            }
        } else {
            let coming = attempt.in_own_lane
                && (attempt.is_in_progress() || attempt.has_state(State::Queued));
            self.body.push_phrase(
                &if coming {
                    say!("sheet.no_log_yet")
                } else {
                    say!("sheet.no_log")
                },
                Tone::Muted,
            );
        }
    }

    /// Lists the parts in the head, a few at a time, with a pointer at the selected one, which it returns.
    fn render_part_list(&mut self, rows: Vec<Spans>) -> usize {
        let (count, most) = (rows.len(), (self.height / 5).clamp(2, 8));
        let selected = self.app.detail.selected_part.min(count.saturating_sub(1));
        let top = selected
            .saturating_sub(most / 2)
            .min(count.saturating_sub(most));
        for (part, row) in rows.into_iter().enumerate().skip(top).take(most) {
            let pointer = match () {
                () if part == selected => self.app.appearance.span("▸ ", Tone::Accent),
                () if part == top && top > 0 => self.app.appearance.span("↑ ", Tone::Muted),
                () if part + 1 == top + most && part + 1 < count => {
                    self.app.appearance.span("↓ ", Tone::Muted)
                }
                () => "  ".into(),
            };
            self.part_click_ranges
                .push((self.head.lines.len()..self.head.lines.len() + 1, part));
            self.head.push_clipped([vec![pointer], row].concat());
        }
        self.head.push_rule();
        self.part_count = count;
        selected
    }
}

fn render_unloaded_attempt(page: &mut TextPage, app: &App, id: &RequestId) {
    page.push_title(app.board.get(id).map_or(id, |item| item.attempt.title()));
    match (app.board.get(id), &app.detail.load_error) {
        (None, _) => page.push_phrase(&say!("sheet.gone"), Tone::Warn),
        (_, Some(failure)) => page.push_phrase_with_hint(failure, Tone::Bad),
        (_, None) => page.push_phrase(&say!("sheet.reading"), Tone::Muted),
    }
}
