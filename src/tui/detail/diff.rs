//! Lays out the rows of a diff that are in view, and no others.

use std::ops::Range;
use std::time::Duration;

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use similar::{DiffTag, TextDiff};
use unicode_segmentation::UnicodeSegmentation;

use super::annotated::{barred_section, push_barred, render_comment};
use super::passages::PassageSpot;
use super::{DetailViewBuilder, Spans, TextPage};
use crate::base::phrase::{Phrase, say};
use crate::document::decision::{Comment, short_file_name};
use crate::tui::diff::{ChangeCount, Diff, DiffRow, RowKind};
use crate::tui::state::{App, ScrollTarget};
use crate::tui::theme::{Appearance, Tone};

/// Only this much of one line is shown.
const MAX_LINE_BYTES: usize = 8 << 10;
/// After this long, the changed words of a line are found more coarsely.
const WORD_DIFF_TIMEOUT: Duration = Duration::from_millis(2);
/// Two lines that share less than this are different lines, and not one line with changed words.
const MIN_SHARED_RATIO: f32 = 0.4;
/// A row that is scrolled to has this many lines above it.
const LINES_ABOVE_TARGET: isize = 2;

/// The top of the view: this many lines below the start of a row. Scrolling only adds to `offset`,
/// and the layout then finds the row that this comes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DiffPosition {
    pub row: usize,
    pub offset: isize,
}

/// Which part of a diff is in view.
pub struct DiffWindow {
    pub top: DiffPosition,
    pub visible_rows: Range<usize>,
    pub total_rows: usize,
    pub is_at_end: bool,
    /// The parts of the tab that are this diff's files.
    pub parts: Range<usize>,
    pub selected_part: usize,
}

/// The lines of one row, with its comments.
struct RowLines {
    lines: Vec<Line<'static>>,
    /// Those of them that have the row's own text.
    own: Range<usize>,
}

pub struct DiffLayout<'a> {
    pub app: &'a App,
    pub diff: &'a Diff,
    pub labels: Option<&'a [Phrase; 2]>,
    pub width: usize,
    pub height: usize,
}

impl DetailViewBuilder<'_> {
    /// Fills the body with what is in view of a diff that has rows, and returns the selected part.
    pub(super) fn render_diff_window(&mut self, layout: &DiffLayout, parts: Range<usize>) -> usize {
        let detail = &self.app.detail;
        let diff = layout.diff;
        let last_row = diff.rows.len() - 1;
        let mut top = layout.settle(detail.diff_position);
        let mut focused_row = top.row;
        match (detail.scroll_target, detail.selected_passage) {
            (ScrollTarget::SelectedPart, _) => {
                let file = detail.selected_part.clamp(parts.start, parts.end - 1) - parts.start;
                focused_row = diff.files[file].header_row;
                top = layout.settle(DiffPosition {
                    row: focused_row,
                    offset: 0,
                });
            }
            (ScrollTarget::SelectedPassage, Some(row)) => {
                focused_row = row.min(last_row);
                if !layout.shows_whole_row(top, focused_row) {
                    top = layout.settle(DiffPosition {
                        row: focused_row,
                        offset: -LINES_ABOVE_TARGET,
                    });
                }
            }
            _ => {}
        }

        let mut row = top.row;
        let mut skipped = top.offset.unsigned_abs();
        while row <= last_row && self.body.lines.len() < layout.height {
            let RowLines { lines, own } = layout.row_lines(row);
            let start = self.body.lines.len();
            let own =
                start + own.start.saturating_sub(skipped)..start + own.end.saturating_sub(skipped);
            if let Some(passage) = diff.passage(row) {
                self.passages
                    .push(PassageSpot::on_lines(row, passage, own, layout.width));
            }
            self.body.lines.extend(lines.into_iter().skip(skipped));
            skipped = 0;
            row += 1;
        }

        let selected_part = parts.start + diff.rows[focused_row].file;
        self.window = Some(DiffWindow {
            top,
            visible_rows: top.row..row,
            total_rows: diff.rows.len(),
            is_at_end: row > last_row && self.body.lines.len() <= layout.height,
            parts,
            selected_part,
        });
        self.body.lines.truncate(layout.height);
        self.passage_count = diff.rows.len();
        self.stops.clone_from(&diff.hunk_starts);
        selected_part
    }
}

impl DiffLayout<'_> {
    fn row_height(&self, row: usize) -> isize {
        self.row_lines(row).lines.len().cast_signed()
    }

    /// Returns the position with an offset that lies in its row, and no further down than fills the
    /// view.
    fn settle(&self, wanted: DiffPosition) -> DiffPosition {
        let position = self.normalise(wanted);
        let mut missing_lines = self.height.cast_signed() + position.offset;
        for row in position.row..self.diff.rows.len() {
            missing_lines -= self.row_height(row);
            if missing_lines <= 0 {
                return position;
            }
        }
        self.normalise(DiffPosition {
            offset: position.offset - missing_lines,
            ..position
        })
    }

    fn normalise(&self, position: DiffPosition) -> DiffPosition {
        let last_row = self.diff.rows.len() - 1;
        let DiffPosition {
            mut row,
            mut offset,
        } = position;
        if row > last_row {
            row = last_row;
            offset = self.row_height(row);
        }
        while offset < 0 && row > 0 {
            row -= 1;
            offset += self.row_height(row);
        }
        while row < last_row && offset >= self.row_height(row) {
            offset -= self.row_height(row);
            row += 1;
        }
        DiffPosition {
            row,
            offset: offset.max(0),
        }
    }

    /// Whether the row is in view, and with it the new version of a changed line.
    fn shows_whole_row(&self, top: DiffPosition, wanted: usize) -> bool {
        if wanted < top.row || (wanted == top.row && top.offset > 0) {
            return false;
        }
        let last = self.diff.rows[wanted].partner.unwrap_or(wanted).max(wanted);
        let mut room = self.height.cast_signed() + top.offset;
        (top.row..=last).all(|row| {
            room -= self.row_height(row);
            room >= 0
        })
    }

    fn row_lines(&self, index: usize) -> RowLines {
        let row = &self.diff.rows[index];
        let mut page = TextPage::new(&self.app.appearance, self.width);
        if index == 0 {
            self.render_preamble(&mut page);
        } else if row.kind == RowKind::FileHeader {
            page.lines.push(Line::default());
        } else if row.follows_gap {
            page.push_text("   ⋯", Tone::Muted);
        }

        let start = page.lines.len();
        self.render_row(&mut page, row);
        let own = start..page.lines.len();

        let mut notes = barred_section(&page);
        for comment in self.diff.sent_comments.get(&index).into_iter().flatten() {
            render_sent_comment(&mut notes, comment, row.kind);
        }
        if let Some(comment) = self
            .diff
            .passage(index)
            .and_then(|passage| self.app.comment_on(&passage))
        {
            render_comment(&mut notes, comment);
        }
        push_barred(&mut page, notes);
        if self.diff.is_cut && index + 1 == self.diff.rows.len() {
            page.push_phrase(&say!("sheet.cut"), Tone::Warn);
        }
        RowLines {
            lines: page.lines,
            own,
        }
    }

    /// Names the two versions, and writes the comments that have no place among the rows.
    pub fn render_preamble(&self, page: &mut TextPage) {
        let appearance = page.appearance;
        if let Some([old, new]) = self.labels {
            page.push_wrapped(vec![
                appearance.span(format!("- {}", appearance.translate(old)), Tone::Bad),
                "  ".into(),
                appearance.span(format!("+ {}", appearance.translate(new)), Tone::Good),
            ]);
        }
        let mut notes = barred_section(page);
        for comment in &self.diff.unplaced_comments {
            render_sent_comment(&mut notes, comment, RowKind::FileHeader);
        }
        push_barred(page, notes);
    }

    fn render_row(&self, page: &mut TextPage, row: &DiffRow) {
        let appearance = page.appearance;
        let (sign, tone) = match row.kind {
            RowKind::FileHeader => {
                let file = &self.diff.files[row.file];
                let mut spans = vec![
                    appearance
                        .span(short_file_name(&file.path), Tone::Accent)
                        .bold(),
                ];
                spans.extend(change_count_spans(appearance, file.changes));
                page.push_wrapped(spans);
                if let Some(note) = &file.note {
                    page.push_phrase(note, Tone::Warn);
                }
                return;
            }
            RowKind::Remark => return page.push_text(shown_text(&row.text), Tone::Warn),
            RowKind::Unchanged { .. } => ("  ", Tone::Plain),
            RowKind::Removed { .. } => ("- ", Tone::Bad),
            RowKind::Added { .. } => ("+ ", Tone::Good),
        };
        let number = row.kind.shown_line().unwrap_or_default();
        let prefix = vec![
            appearance.span(format!("{number:>3} "), Tone::Muted),
            appearance.span(sign, tone).bold(),
        ];
        let text = shown_text(&row.text);
        let spans = match row.partner {
            Some(partner) => changed_words(
                appearance,
                text,
                shown_text(&self.diff.rows[partner].text),
                tone,
            ),
            None => vec![appearance.span(text, tone)],
        };
        page.push_hanging(prefix, spans);
        if text.len() < row.text.len() {
            page.push_phrase(&say!("sheet.cut"), Tone::Warn);
        }
    }
}

fn shown_text(line: &str) -> &str {
    &line[..line.floor_char_boundary(MAX_LINE_BYTES)]
}

/// Returns ` +3 -1`.
pub fn change_count_spans(appearance: &Appearance, changes: ChangeCount) -> Spans {
    vec![
        appearance.span(format!(" +{}", changes.added), Tone::Good),
        appearance.span(format!(" -{}", changes.removed), Tone::Bad),
    ]
}

/// Writes a comment that the earlier revision was sent back with. It quotes its passage where no
/// row shows that, and says so where the line is as it was.
fn render_sent_comment(page: &mut TextPage, comment: &Comment, row: RowKind) {
    if row == RowKind::FileHeader {
        page.push_text(format!("“{}”", comment.passage.quote), Tone::Muted);
    }
    render_comment(page, comment);
    if matches!(row, RowKind::Unchanged { .. }) {
        page.push_bullet("!", Tone::Warn, &say!("compare.not_changed"));
    }
}

/// Returns `line` in `tone`, with the words that `other` lacks standing out.
fn changed_words(appearance: &Appearance, line: &str, other: &str, tone: Tone) -> Spans {
    let words: Vec<&str> = line.split_word_bounds().collect();
    let other_words: Vec<&str> = other.split_word_bounds().collect();
    let diff = TextDiff::configure()
        .timeout(WORD_DIFF_TIMEOUT)
        .diff_slices(&words, &other_words);
    if diff.ratio() < MIN_SHARED_RATIO {
        return vec![appearance.span(line, tone)];
    }
    let mut spans = Vec::new();
    for op in diff.ops() {
        let (tag, range, _) = op.as_tag_tuple();
        let style = match tag {
            DiffTag::Equal => appearance.style(tone),
            _ => appearance.badge_style(tone).underlined(),
        };
        spans.push(Span::styled(words[range].concat(), style));
    }
    spans
}
