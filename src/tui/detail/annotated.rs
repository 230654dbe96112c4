//! Lays out one of the work's texts with its notes: what the checks found against a passage, the
//! source lines of the selected one, and the operator's comments. On a wide page the notes stand in
//! a margin, and on a narrow one each follows its passage.

use std::collections::BTreeMap;
use std::ops::Range;

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::claim::{Excerpt, render_citations, render_claim_notes};
use super::files::render_numbered_text;
use super::markdown::render_marked_markdown;
use super::passages::{PassageSpot, find_passage_cells, line_range, take_passage_cells};
use super::{DetailViewBuilder, TextPage};
use crate::base::phrase::say;
use crate::base::vocabulary::Vocabulary;
use crate::checks::marked::{MarkedText, TextFormat, TextPassage};
use crate::document::decision::Comment;
use crate::evidence::ClaimMark;
use crate::tui::message::LoadedAttempt;
use crate::tui::theme::{Appearance, Tone};

const MIN_MARGIN_PAGE_WIDTH: usize = 78;
/// The share of the width that the text keeps beside a margin.
const TEXT_COLUMN_PERCENT: usize = 60;
/// In the margin, a doubt that is not selected takes at most this many lines.
const MAX_BRIEF_NOTE_LINES: usize = 3;
/// What stands before each line of a note that follows its passage.
const NOTE_BAR: &str = "┃ ";
const NOTE_BAR_WIDTH: usize = 2;

/// The notes of the passages that start, or end, on one line of the text.
struct NoteGroup<'a> {
    page: TextPage<'a>,
    /// The lines of the selected passage, if it is among them.
    selected_lines: Option<Range<usize>>,
}

impl<'a> DetailViewBuilder<'a> {
    /// Adds `text` to the body, and its passages to those that can be selected.
    pub(super) fn render_annotated_text(&mut self, text: &MarkedText, loaded: &LoadedAttempt) {
        let first_passage = self.passage_count;
        self.passage_count += text.passages.len();
        let has_margin = self.body.width >= MIN_MARGIN_PAGE_WIDTH
            && text.passages.iter().any(|passage| {
                has_doubt(passage, loaded) || self.app.comment_on(&passage.passage).is_some()
            });
        let [mut text_page, note_page] = if has_margin {
            self.body.split_columns(TEXT_COLUMN_PERCENT)
        } else {
            [self.body.new_section(), barred_section(&self.body)]
        };
        match text.format {
            TextFormat::Plain => render_numbered_text(&mut text_page, text, first_passage),
            _ => render_marked_markdown(&mut text_page, text, first_passage),
        }

        let mut groups = BTreeMap::new();
        let cells = find_passage_cells(&text_page.lines);
        let mut lines = 0..0;
        for (index, passage) in (first_passage..).zip(&text.passages) {
            // A passage that the renderer leaves out has its notes with the one before it.
            lines = cells.get(&index).map_or(lines, |cells| line_range(cells));
            let is_selected = self.app.detail.selected_passage == Some(index);
            let mut notes = note_page.new_section();
            self.render_notes(&mut notes, passage, loaded, is_selected, has_margin);
            if is_selected || !notes.lines.is_empty() {
                let anchor = if has_margin { lines.start } else { lines.end };
                let group = groups.entry(anchor).or_insert_with(|| NoteGroup {
                    page: note_page.new_section(),
                    selected_lines: None,
                });
                group.page.append(notes);
                if is_selected {
                    group.selected_lines = Some(lines.clone());
                }
            }
        }

        let start = self.body.lines.len();
        if has_margin {
            self.push_beside_margin(text_page, note_page, groups);
        } else {
            self.push_with_notes_below(text_page, groups);
        }
        self.record_passages(text, first_passage, start, loaded);
    }

    fn render_notes(
        &self,
        page: &mut TextPage,
        passage: &TextPassage,
        loaded: &LoadedAttempt,
        is_selected: bool,
        has_margin: bool,
    ) {
        // A search needs lines that stay where they are, so the selection opens nothing meanwhile.
        let shows_sources = is_selected && self.app.detail.search.is_none();
        if let Some(evidence) = &loaded.evidence {
            for &index in &passage.claims {
                let claim = &evidence.claims()[index];
                let is_brief = has_margin && claim.mark() != ClaimMark::Ok;
                if !shows_sources && !is_brief {
                    continue;
                }
                let mut note = page.new_section();
                let (symbol, tone) = Appearance::claim_symbol(claim.rating());
                let symbol = page.appearance.span(format!("{symbol} "), tone).bold();
                if self.app.is_accepted(claim) {
                    note.push_bullet("✓", Tone::Muted, &say!("sheet.accepted"));
                }
                if claim.notes().is_empty() {
                    let rating = page.appearance.phrase_span(&claim.rating().label(), tone);
                    note.push_hanging(vec![symbol], vec![rating]);
                } else {
                    render_claim_notes(&mut note, claim, symbol);
                }
                if shows_sources {
                    let contexts = &evidence.citation_contexts[index];
                    render_citations(&mut note, claim, contexts, Excerpt::CitedLines);
                } else {
                    note.truncate(MAX_BRIEF_NOTE_LINES);
                }
                page.append(note);
            }
        }
        if let Some(comment) = self.app.comment_on(&passage.passage) {
            render_comment(page, comment);
        }
    }

    /// Each group starts beside its line. Where notes are longer than their text, the text waits.
    fn push_beside_margin(
        &mut self,
        text_page: TextPage<'a>,
        empty_notes: TextPage<'a>,
        mut groups: BTreeMap<usize, NoteGroup<'a>>,
    ) {
        groups.entry(0).or_insert(NoteGroup {
            page: empty_notes,
            selected_lines: None,
        });
        let ends: Vec<usize> = groups.keys().copied().skip(1).chain([usize::MAX]).collect();
        let empty_text = text_page.new_section();
        let mut lines = text_page.lines.into_iter();
        for ((start, group), end) in groups.into_iter().zip(ends) {
            if let Some(selected) = group.selected_lines {
                let first = self.body.lines.len();
                self.selected_lines = first..first + selected.len().max(group.page.lines.len());
            }
            let mut left = empty_text.new_section();
            left.lines.extend(lines.by_ref().take(end - start));
            self.body.push_columns([left, group.page]);
        }
    }

    fn push_with_notes_below(&mut self, text_page: TextPage, groups: BTreeMap<usize, NoteGroup>) {
        let mut lines = text_page.lines.into_iter();
        let mut written = 0;
        for (end, group) in groups {
            self.body.lines.extend(lines.by_ref().take(end - written));
            written = end;
            let passage_end = self.body.lines.len();
            push_barred(&mut self.body, group.page);
            if let Some(selected) = group.selected_lines {
                self.selected_lines = passage_end - selected.len()..self.body.lines.len();
            }
        }
        self.body.lines.extend(lines);
    }

    /// Notes where the passages of `text` have come to lie, from line `start` of the body on.
    fn record_passages(
        &mut self,
        text: &MarkedText,
        first_passage: usize,
        start: usize,
        loaded: &LoadedAttempt,
    ) {
        let mut found = take_passage_cells(&mut self.body.lines[start..]);
        for (index, passage) in (first_passage..).zip(&text.passages) {
            let mut cells = found.remove(&index).unwrap_or_default();
            let is_doubtful = has_doubt(passage, loaded);
            if cells.is_empty() && !is_doubtful {
                continue;
            }
            for stretch in &mut cells {
                stretch.line += start;
            }
            if is_doubtful {
                self.stops.push(index);
            }
            self.passages.push(PassageSpot {
                index,
                passage: passage.passage.clone(),
                claims: passage.claims.clone(),
                cells,
            });
        }
    }
}

fn has_doubt(passage: &TextPassage, loaded: &LoadedAttempt) -> bool {
    let mut claims = passage.claims.iter().map(|index| &loaded.claims()[*index]);
    claims.any(|claim| claim.mark() != ClaimMark::Ok)
}

/// Returns an empty page for notes that [`push_barred`] adds to `page`.
pub fn barred_section<'a>(page: &TextPage<'a>) -> TextPage<'a> {
    TextPage::new(page.appearance, page.width.saturating_sub(NOTE_BAR_WIDTH))
}

/// Adds notes with a bar before each line, which sets them off from the agent's text.
pub fn push_barred(page: &mut TextPage, notes: TextPage) {
    for note in notes.lines {
        let mut line = Line::from(page.appearance.span(NOTE_BAR, Tone::Accent));
        line.extend(note);
        page.lines.push(line);
    }
}

pub fn render_comment(page: &mut TextPage, comment: &Comment) {
    let mut symbol = page.appearance.span("✎ ", Tone::Owner).bold();
    for line in comment.text.lines() {
        page.push_hanging(vec![symbol], vec![page.appearance.span(line, Tone::Owner)]);
        symbol = Span::raw("  ");
    }
}
