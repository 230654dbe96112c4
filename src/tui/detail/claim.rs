//! Writes one claim, what was found about it, and the source lines that it was checked against.

use std::cmp::Reverse;

use ratatui::style::{Style, Stylize};
use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use super::TextPage;
use super::spans::highlight_ranges;
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_start_to_width;
use crate::base::time::format_date_time;
use crate::base::vocabulary::Vocabulary;
use crate::evidence::{Citation, CitationContext, Claim, ClaimMark, SourceLine};
use crate::source::Place;
use crate::tui::theme::{Appearance, Tone};

const MAX_PREVIEW_LINES: usize = 3;
const MAX_CELLS: usize = 6;

/// How much of a cited source is shown.
#[derive(Clone, Copy, PartialEq)]
pub enum Excerpt {
    /// The first few cited lines.
    Preview,
    CitedLines,
    /// The cited lines, and all the lines around them that were loaded.
    WithContext,
}

/// Writes a claim with its rating, and under it how its values were computed and what is wrong.
pub fn render_claim(page: &mut TextPage, claim: &Claim, is_selected: bool) {
    let appearance = page.appearance;
    let (symbol, tone) = Appearance::claim_symbol(claim.rating());
    let prefix = vec![
        pointer(appearance, is_selected),
        appearance.span(format!("{symbol} "), tone).bold(),
    ];
    let base_style = if is_selected {
        Style::new().bold()
    } else {
        Style::new()
    };
    let highlights = claim.values.iter().map(|value| {
        let style = appearance.value_style(claim.value_mark(value));
        (value.range.clone(), style)
    });
    let mut spans = highlight_ranges(&claim.text, base_style, highlights);
    let rating = appearance.translate(&claim.rating().label());
    spans.push(appearance.span(format!(" ({rating})"), tone));
    page.push_hanging(prefix, spans);
    render_claim_notes(page, claim, Span::raw("   "));
}

/// Writes how the claim's values were computed and what is wrong, with `prefix` before the first line.
pub fn render_claim_notes(page: &mut TextPage, claim: &Claim, mut prefix: Span<'static>) {
    let indent = Span::raw(" ".repeat(prefix.width()));
    let mut notes = claim.notes();
    notes.sort_by_key(|(_, mark)| Reverse(*mark));
    for (note, mark) in notes {
        let tone = match mark {
            ClaimMark::Ok => Tone::Accent,
            mark => mark.into(),
        };
        page.push_hanging(vec![prefix], vec![page.appearance.phrase_span(&note, tone)]);
        prefix = indent.clone();
    }
}

fn pointer(appearance: &Appearance, is_visible: bool) -> Span<'static> {
    appearance.span(if is_visible { "▸" } else { " " }, Tone::Accent)
}

pub fn render_citations(
    page: &mut TextPage,
    claim: &Claim,
    contexts: &[Option<CitationContext>],
    excerpt: Excerpt,
) {
    for (citation, context) in claim.citations.iter().zip(contexts) {
        render_citation_title(page, citation);
        render_cells(page, citation);
        let has_cells = citation.kept.iter().any(|line| !line.cells.is_empty());
        match context {
            Some(context) if context.is_edited => {
                render_checked_lines(page, citation, excerpt);
                render_edited_source(page, citation, context);
            }
            Some(context) if excerpt != Excerpt::Preview => {
                render_source_lines(page, citation, &context.lines, excerpt);
            }
            _ if has_cells && excerpt == Excerpt::Preview => {}
            _ => render_checked_lines(page, citation, excerpt),
        }
    }
}

fn render_citation_title(page: &mut TextPage, citation: &Citation) {
    let appearance = page.appearance;
    let title = truncate_start_to_width(
        &appearance.translate(&citation.title()),
        page.width.saturating_sub(1),
    );
    let mut title = vec![appearance.span(title, Tone::Accent)];
    let mut notes = Vec::new();
    if citation.found {
        notes.push(say!("sheet.found"));
    }
    if let Some(time) = citation.fetched_at {
        let date = format_date_time(time, &appearance.zone);
        notes.push(say!("place.fetched", date = date));
    }
    if !notes.is_empty() {
        let notes = appearance.translate(&Phrase::list(notes));
        title.push(appearance.span(format!(" ({notes})"), Tone::Muted));
    }
    page.push_hanging(vec![" ".into()], title);
}

/// Writes each cell that bears on the claim, as `Q3!B7  North · Revenue: 74,500`.
fn render_cells(page: &mut TextPage, citation: &Citation) {
    let appearance = page.appearance;
    let cells = citation.kept.iter().flat_map(|line| &line.cells);
    for cell in cells.take(MAX_CELLS) {
        let mut spans = Vec::new();
        if let Some(place) = &cell.place {
            let address = appearance.translate(&place.label());
            spans.push(appearance.span(format!("{address}  "), Tone::Accent));
        }
        if !cell.headers().is_empty() {
            spans.push(Span::raw(format!("{}: ", cell.headers())));
        }
        let value_style = appearance.value_style(ClaimMark::Ok);
        spans.push(Span::styled(cell.text.clone(), value_style));
        if let Some(unit_line) = &cell.unit_line {
            spans.push(appearance.span(format!("  {unit_line}"), Tone::Muted));
        }
        page.push_hanging(vec!["  ".into()], spans);
    }
}

/// Writes the cited lines as they were when the gate checked them. The gate kept no context.
fn render_checked_lines(page: &mut TextPage, citation: &Citation, excerpt: Excerpt) {
    let excerpt = match excerpt {
        Excerpt::Preview => Excerpt::Preview,
        Excerpt::CitedLines | Excerpt::WithContext => Excerpt::CitedLines,
    };
    render_source_lines(page, citation, &citation.kept, excerpt);
}

/// Warns that the source has changed since it was checked, and shows what it says at present.
fn render_edited_source(page: &mut TextPage, citation: &Citation, context: &CitationContext) {
    let warning = if context.lines.is_empty() {
        say!("sheet.source_gone")
    } else {
        say!("sheet.source_edited")
    };
    page.push_bullet(" !", Tone::Warn, &warning);
    render_source_lines(page, citation, &context.lines, Excerpt::Preview);
}

/// Writes the numbered lines that `excerpt` asks for, and leaves out blank ones.
fn render_source_lines(
    page: &mut TextPage,
    citation: &Citation,
    lines: &[SourceLine],
    excerpt: Excerpt,
) {
    let appearance = page.appearance;
    let labels: Vec<String> = lines
        .iter()
        .map(|line| gutter_label(appearance, line))
        .collect();
    let gutter_width = labels
        .iter()
        .map(|label| label.width())
        .max()
        .unwrap_or(0)
        .max(2);
    let shows_context = excerpt == Excerpt::WithContext && !citation.spans.is_empty();

    let mut line_count = 0;
    for (line, label) in lines.iter().zip(&labels) {
        let is_cited = citation.highlights_line(line.number);
        if !(is_cited || shows_context) || line.text.trim().is_empty() {
            continue;
        }
        if excerpt == Excerpt::Preview && line_count == MAX_PREVIEW_LINES {
            page.push_text("  …", Tone::Muted);
            return;
        }
        line_count += 1;

        let prefix = vec![
            pointer(appearance, is_cited && shows_context),
            appearance.span(
                format!("{}{label} ", " ".repeat(gutter_width - label.width())),
                Tone::Muted,
            ),
        ];
        let base_style = appearance.style(if is_cited { Tone::Plain } else { Tone::Muted });
        let value_style = appearance.value_style(ClaimMark::Ok);
        let highlights = line.marks.iter().map(|range| (range.clone(), value_style));
        page.push_hanging(prefix, highlight_ranges(&line.text, base_style, highlights));
    }
}

/// A line of a document is known by its page or its row, and any other by its number.
fn gutter_label(appearance: &Appearance, line: &SourceLine) -> String {
    match &line.place {
        Some(Place::Row { row, .. }) => row.to_string(),
        Some(Place::Sheet { .. }) => String::new(),
        Some(place) => appearance.translate(&place.label()),
        None => line.number.to_string(),
    }
}
