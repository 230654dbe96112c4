//! The Evidence tab: each claim beside the lines that it cites, with the values marked on both sides.

use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::page::highlight_ranges;
use super::{DetailViewBuilder, MIN_SIDE_BY_SIDE_WIDTH, TextPage};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_evidence::AttemptEvidence;
use crate::evidence::{Citation, CitationContext, Claim, ClaimMark, SourceLine};
use crate::tui::message::LoadedAttempt;
use crate::tui::theme::{Appearance, Tone};

/// Of a claim that is not selected, so many cited lines are shown.
const PREVIEW_LINES: usize = 3;

impl DetailViewBuilder<'_> {
    pub(super) fn render_evidence_tab(&mut self, loaded: &LoadedAttempt) {
        let Some(evidence) = &loaded.evidence else {
            let why = if loaded.detail.item.attempt.response_file.is_some() {
                say!("sheet.no_claims")
            } else {
                say!("sheet.no_response")
            };
            return self.body.push_phrase_with_hint(&why, Tone::Plain);
        };
        self.render_evidence_summary(evidence);
        for finding in &evidence.gate_record.report.format {
            self.body.push_bullet("✗", Tone::Bad, &finding.phrase());
        }
        self.part_count = evidence.claims().len();
        if self.part_count == 0 && self.body.lines.is_empty() {
            self.body
                .push_phrase_with_hint(&say!("sheet.no_claims"), Tone::Plain);
        }
        for (part, (claim, contexts)) in evidence
            .claims()
            .iter()
            .zip(&evidence.citation_contexts)
            .enumerate()
        {
            let file = claim.file.as_deref().unwrap_or_default();
            let is_new_file = part
                .checked_sub(1)
                .is_none_or(|before| evidence.claims()[before].file != claim.file);
            if is_new_file
                && loaded
                    .detail
                    .bundle
                    .artifacts()
                    .any(|artifact| artifact.listed.name == file)
            {
                self.body
                    .push_section_title(&Phrase::verbatim(file.rsplit('/').next().unwrap_or(file)));
            }
            self.body.push_blank_line();
            let (start, selected) = (self.body.lines.len(), part == self.app.detail.selected_part);
            if self.body.width >= MIN_SIDE_BY_SIDE_WIDTH {
                let [mut left, mut right] = self.body.split_columns(46);
                render_claim(&mut left, claim, selected);
                render_citations(&mut right, claim, contexts, selected.then_some(usize::MAX));
                self.body.push_columns([left, right]);
            } else {
                render_claim(&mut self.body, claim, selected);
                render_citations(&mut self.body, claim, contexts, selected.then_some(0));
            }
            let (end, above) = (self.body.lines.len(), self.head.lines.len());
            self.part_click_ranges
                .push((above + start..above + end, part));
            if selected {
                self.selected_lines = if part == 0 { 0 } else { start }..end;
            }
        }
    }

    /// The tally, and the task's own measure of the work. They stay in view, above the head's rule.
    fn render_evidence_summary(&mut self, evidence: &AttemptEvidence) {
        let (appearance, report) = (&self.app.appearance, &evidence.gate_record.report);
        let rule = self.head.lines.pop();
        for (label, terms) in [
            (say!("label.done_when"), &report.done_when),
            (say!("label.forbidden"), &report.forbidden),
        ] {
            if !terms.is_empty() {
                let mut page = TextPage::new(appearance, self.head.width);
                page.push_labelled(&label, terms.join("; "));
                page.truncate((self.height / 14).clamp(1, 3));
                self.head.lines.append(&mut page.lines);
            }
        }
        match evidence.tally_phrase() {
            Some(tally) => {
                let mut page = TextPage::new(appearance, self.head.width);
                page.push_section_title(&if evidence.is_advisory {
                    say!("sheet.advice", tally = tally)
                } else {
                    tally
                });
                self.head.lines.append(&mut page.lines);
            }
            None => self.head.lines.extend(rule),
        }
    }
}

fn render_claim(page: &mut TextPage, claim: &Claim, selected: bool) {
    let appearance = page.appearance;
    let (sign, tone) = Appearance::claim_symbol(claim.rating());
    let base = if selected {
        Style::new().bold()
    } else {
        Style::new()
    };
    let mut spans = highlight_ranges(
        &claim.text,
        base,
        claim.values.iter().map(|value| {
            (
                value.range.clone(),
                appearance.value_style(claim.value_mark(value)),
            )
        }),
    );
    spans.push(appearance.span(
        format!(" ({})", appearance.translate(&claim.rating().label())),
        tone,
    ));
    page.push_hanging(
        vec![
            pointer(page, selected),
            appearance.span(format!("{sign} "), tone).bold(),
        ],
        spans,
    );
    for value in claim.values.iter().filter(|value| value.held) {
        if let Some(formula) = &value.formula {
            let formula = say!(
                "check.formula",
                value = claim.value_text(value),
                formula = formula
            );
            page.push_hanging(
                vec!["   ".into()],
                vec![appearance.phrase_span(&formula, Tone::Accent)],
            );
        }
    }
    for finding in &claim.findings {
        page.push_hanging(
            vec!["   ".into()],
            vec![appearance.phrase_span(&finding.phrase(), finding.mark().into())],
        );
    }
}

fn pointer(page: &TextPage, shown: bool) -> Span<'static> {
    page.appearance
        .span(if shown { "▸" } else { " " }, Tone::Accent)
}

/// The selected claim gets all of its cited lines, and up to `around` lines on each side.
fn render_citations(
    page: &mut TextPage,
    claim: &Claim,
    contexts: &[Option<CitationContext>],
    around: Option<usize>,
) {
    let appearance = page.appearance;
    for (citation, context) in claim.citations.iter().zip(contexts) {
        let mut title = vec![appearance.span(&citation.written, Tone::Accent)];
        if citation.found {
            title.push(appearance.span(
                format!(" ({})", appearance.translate(&say!("sheet.found"))),
                Tone::Muted,
            ));
        }
        page.push_hanging(vec![" ".into()], title);
        let edited = context.as_ref().is_some_and(|context| context.is_edited);
        match context.as_ref().zip(around) {
            Some((context, around)) if !edited => {
                render_source_lines(page, citation, &context.lines, around, usize::MAX)
            }
            _ => render_source_lines(
                page,
                citation,
                &citation.kept,
                0,
                if around.is_some() {
                    usize::MAX
                } else {
                    PREVIEW_LINES
                },
            ),
        }
        if let Some(context) = context.as_ref().filter(|_| edited) {
            page.push_bullet(
                " !",
                Tone::Warn,
                &if context.lines.is_empty() {
                    say!("sheet.source_gone")
                } else {
                    say!("sheet.source_edited")
                },
            );
            render_source_lines(page, citation, &context.lines, 0, PREVIEW_LINES);
        }
    }
}

fn render_source_lines(
    page: &mut TextPage,
    citation: &Citation,
    lines: &[SourceLine],
    around: usize,
    most: usize,
) {
    let appearance = page.appearance;
    let near = |line: &SourceLine, by: usize| {
        citation.spans.iter().any(|span| {
            (span.first.saturating_sub(by)..=span.last.saturating_add(by)).contains(&line.number)
        })
    };
    let digits = lines
        .last()
        .map_or(0, |line| line.number.to_string().len())
        .max(2);
    let mut shown = lines
        .iter()
        .filter(|line| near(line, around) && !line.text.trim().is_empty());
    for line in shown.by_ref().take(most) {
        let cited = near(line, 0);
        let base = appearance.style(if cited { Tone::Plain } else { Tone::Muted });
        let spans = highlight_ranges(
            &line.text,
            base,
            line.marks
                .iter()
                .map(|range| (range.clone(), appearance.value_style(ClaimMark::Ok))),
        );
        let number = appearance.span(format!("{:>digits$} ", line.number), Tone::Muted);
        page.push_hanging(vec![pointer(page, cited && around > 0), number], spans);
    }
    if shown.next().is_some() {
        page.push_wrapped(vec![appearance.span("  …", Tone::Muted)]);
    }
}
