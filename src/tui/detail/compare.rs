//! The Diff tab: a list of the changed files and the other comparisons, and under it the selected one.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::diff::{DiffLayout, change_count_spans};
use super::report::{deliverable_artifact, render_request, render_response};
use super::{
    DetailViewBuilder, MIN_SIDE_BY_SIDE_WIDTH, Spans, TextPage, render_markdown, spans_width,
};
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_start_to_width;
use crate::checks::attempt_detail::AttemptDetail;
use crate::document::decision::short_file_name;
use crate::tui::diff::{Comparison, ComparisonContent, find_part};
use crate::tui::keymap::ConsoleCommand;
use crate::tui::theme::{Appearance, Tone};

impl DetailViewBuilder<'_> {
    pub(super) fn render_diff_tab(&mut self) {
        let app = self.app;
        let Some(comparisons) = &app.detail.comparisons else {
            return;
        };
        let part_count: usize = comparisons.iter().map(Comparison::part_count).sum();
        let mut selected = app.detail.selected_part.min(part_count.saturating_sub(1));
        let Some((comparison, parts)) = find_part(comparisons, selected) else {
            let key = app.keymap.key_label(ConsoleCommand::Mark);
            self.body
                .push_phrase_with_hint(&say!("compare.nothing", key = key), Tone::Plain);
            return;
        };

        match &comparison.content {
            ComparisonContent::Diff { diff, labels } => {
                let list_height = if part_count > 1 {
                    self.part_list_height(part_count)
                } else {
                    0
                };
                let layout = DiffLayout {
                    app,
                    diff,
                    labels: labels.as_ref(),
                    width: self.body.width,
                    height: self
                        .height
                        .saturating_sub(self.head.lines.len() + list_height)
                        .max(1),
                };
                if diff.rows.is_empty() {
                    layout.render_preamble(&mut self.body);
                    let text = if diff.is_cut {
                        say!("sheet.not_text")
                    } else {
                        say!("compare.same")
                    };
                    self.body.push_phrase(&text, Tone::Muted);
                } else {
                    selected = self.render_diff_window(&layout, parts);
                }
            }
            ComparisonContent::SideBySide([left, right]) => {
                render_side_by_side(&mut self.body, left, right)
            }
        }
        self.selected_lines = 0..self.body.lines.len();

        if part_count > 1 {
            let width = self.head.width.saturating_sub(2);
            self.render_part_list(part_count, selected, |part| {
                part_row(&app.appearance, comparisons, part, width)
            });
        }
    }
}

/// A file's row has its counts. Among several comparisons, the first row of each also names it.
fn part_row(
    appearance: &Appearance,
    comparisons: &[Comparison],
    part: usize,
    width: usize,
) -> Spans {
    let Some((comparison, parts)) = find_part(comparisons, part) else {
        return Vec::new();
    };
    let name = appearance.translate(&comparison.name);
    let Some(file) = comparison
        .diff()
        .and_then(|diff| diff.files.get(part - parts.start))
    else {
        return vec![name.into()];
    };
    let counts = change_count_spans(appearance, file.changes);
    let room = width.saturating_sub(spans_width(&counts));
    let mut spans = vec![truncate_start_to_width(short_file_name(&file.path), room).into()];
    spans.extend(counts);
    if comparisons.len() > 1 && part == parts.start {
        spans.push(appearance.span(format!("  {name}"), Tone::Muted));
    }
    spans
}

fn render_side_by_side(page: &mut TextPage, left: &AttemptDetail, right: &AttemptDetail) {
    if page.width >= MIN_SIDE_BY_SIDE_WIDTH {
        let [mut left_page, mut right_page] = page.split_columns(50);
        render_side(&mut left_page, left);
        render_side(&mut right_page, right);
        page.push_columns([left_page, right_page]);
    } else {
        render_side(page, left);
        render_side(page, right);
    }
}

/// Writes an attempt's agent, verdict and title, and then the best text that it has: the
/// deliverable, the response or the request.
fn render_side(page: &mut TextPage, detail: &AttemptDetail) {
    let appearance = page.appearance;
    let attempt = &detail.item.attempt;
    let agent = attempt.agent().map_or(&*attempt.id, |agent| agent);
    page.push_section_title(&Phrase::verbatim(agent));

    let mut title = Vec::new();
    if let Some((verdict, label)) = attempt.verdict().zip(attempt.verdict_label()) {
        let label = appearance.translate(&label);
        title.push(appearance.span(label + "  ", verdict.into()));
    }
    title.push(Span::raw(attempt.title().to_owned()).bold());
    page.push_wrapped(title);
    page.push_blank_line();

    if let Some(file) = deliverable_artifact(detail)
        && let Some(text) = &file.text
    {
        render_markdown(page, text);
    } else if attempt.response_file.is_some() {
        render_response(page, detail);
    } else {
        render_request(page, detail);
    }
}
