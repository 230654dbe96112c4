//! The Evidence tab: each claim beside the lines that it cites, with the values marked on both
//! sides.

use ratatui::style::{Style, Stylize};
use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use super::spans::highlight_ranges;
use super::{DetailViewBuilder, MIN_SIDE_BY_SIDE_WIDTH, TextPage};
use crate::base::phrase::{Phrase, say};
use crate::base::time::format_date_time;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::AttemptDetail;
use crate::checks::attempt_evidence::AttemptEvidence;
use crate::evidence::{Citation, CitationContext, Claim, ClaimMark, SourceLine};
use crate::source::Place;
use crate::tui::message::LoadedAttempt;
use crate::tui::theme::{Appearance, Tone};

const MAX_PREVIEW_LINES: usize = 3;
const MAX_CELLS: usize = 6;
/// The share of the width that a claim takes when its citations stand beside it.
const CLAIM_COLUMN_PERCENT: usize = 46;
/// The most lines that a term of the contract, such as "done when", takes in the head.
const MAX_TERM_LINES: usize = 3;

/// How much of a cited source is shown.
#[derive(Clone, Copy, PartialEq)]
enum Excerpt {
    /// The first few cited lines.
    Preview,
    CitedLines,
    /// The cited lines, and all the lines around them that were loaded.
    WithContext,
}

impl DetailViewBuilder<'_> {
    pub(super) fn render_evidence_tab(&mut self, loaded: &LoadedAttempt) {
        let Some(evidence) = &loaded.evidence else {
            let reason = if loaded.detail.item.attempt.response_file.is_some() {
                say!("sheet.no_claims")
            } else {
                say!("sheet.no_response")
            };
            self.body.push_phrase_with_hint(&reason, Tone::Plain);
            return;
        };

        self.render_evidence_summary(evidence);
        for finding in &evidence.gate_record.report.format {
            self.body.push_bullet("✗", Tone::Bad, &finding.phrase());
        }
        let claims = evidence.claims();
        self.part_count = claims.len();
        if claims.is_empty() && self.body.lines.is_empty() {
            self.body
                .push_phrase_with_hint(&say!("sheet.no_claims"), Tone::Plain);
        }

        for (part, (claim, contexts)) in claims.iter().zip(&evidence.citation_contexts).enumerate()
        {
            let starts_file = part == 0 || claims[part - 1].file != claim.file;
            if starts_file {
                render_artifact_title(&mut self.body, &loaded.detail, claim);
            }
            self.body.push_blank_line();
            self.render_claim_part(part, claim, contexts);
        }
    }

    /// Adds the contract's terms and the tally of the claims to the head, where they stay in view.
    fn render_evidence_summary(&mut self, evidence: &AttemptEvidence) {
        // The heading ended with a rule, which belongs under the terms.
        self.head.lines.pop();
        let report = &evidence.gate_record.report;
        self.render_terms(&say!("label.done_when"), &report.done_when);
        self.render_terms(&say!("label.forbidden"), &report.forbidden);

        let Some(mut tally) = evidence.tally_phrase() else {
            self.head.push_rule();
            return;
        };
        if evidence.is_advisory {
            tally = say!("sheet.advice", tally = tally);
        }
        let mut section = self.head.new_section();
        section.push_section_title(&tally);
        self.head.append(section);
    }

    fn render_terms(&mut self, label: &Phrase, terms: &[String]) {
        if terms.is_empty() {
            return;
        }
        let mut section = self.head.new_section();
        section.push_labelled(label, terms.join("; "));
        section.truncate((self.height / 14).clamp(1, MAX_TERM_LINES));
        self.head.append(section);
    }

    /// Writes a claim with its citations, and records the lines that they take.
    fn render_claim_part(
        &mut self,
        part: usize,
        claim: &Claim,
        contexts: &[Option<CitationContext>],
    ) {
        let is_selected = part == self.app.detail.selected_part;
        let is_wide = self.body.width >= MIN_SIDE_BY_SIDE_WIDTH;
        let excerpt = if !is_selected {
            Excerpt::Preview
        } else if is_wide {
            Excerpt::WithContext
        } else {
            Excerpt::CitedLines
        };

        let start = self.body.lines.len();
        if is_wide {
            let [mut left, mut right] = self.body.split_columns(CLAIM_COLUMN_PERCENT);
            render_claim(&mut left, claim, is_selected);
            render_citations(&mut right, claim, contexts, excerpt);
            self.body.push_columns([left, right]);
        } else {
            render_claim(&mut self.body, claim, is_selected);
            render_citations(&mut self.body, claim, contexts, excerpt);
        }
        let end = self.body.lines.len();

        let head_lines = self.head.lines.len();
        self.part_click_ranges
            .push((head_lines + start..head_lines + end, part));
        if is_selected {
            // Selecting the first claim also brings what is above it into view.
            self.selected_lines = if part == 0 { 0..end } else { start..end };
        }
    }
}

/// Writes the name of the claim's file as a title, if that file is an artifact.
fn render_artifact_title(page: &mut TextPage, detail: &AttemptDetail, claim: &Claim) {
    let path = claim.file.as_deref().unwrap_or_default();
    if detail
        .bundle
        .artifacts()
        .any(|artifact| artifact.listed.name == path)
    {
        let file_name = path.rsplit('/').next().unwrap_or(path);
        page.push_section_title(&Phrase::verbatim(file_name));
    }
}

/// Writes a claim with its rating, and under it how its values were computed and what is wrong.
fn render_claim(page: &mut TextPage, claim: &Claim, is_selected: bool) {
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

    for value in &claim.values {
        if value.held
            && let Some(formula) = &value.formula
        {
            let note = say!(
                "check.formula",
                value = claim.value_text(value),
                formula = formula
            );
            render_claim_note(page, &note, Tone::Accent);
        }
    }
    for finding in &claim.findings {
        render_claim_note(page, &finding.phrase(), finding.mark().into());
    }
}

fn render_claim_note(page: &mut TextPage, note: &Phrase, tone: Tone) {
    page.push_hanging(
        vec!["   ".into()],
        vec![page.appearance.phrase_span(note, tone)],
    );
}

fn pointer(appearance: &Appearance, is_visible: bool) -> Span<'static> {
    appearance.span(if is_visible { "▸" } else { " " }, Tone::Accent)
}

fn render_citations(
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
    let title = appearance.translate(&citation.title());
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
