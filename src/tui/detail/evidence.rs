//! The Evidence tab: each claim beside the lines that it cites, with the values marked on both
//! sides.

use super::annotated::render_comment;
use super::claim::{Excerpt, render_citations, render_claim};
use super::head::project_check_span;
use super::passages::PassageSpot;
use super::{DetailViewBuilder, MIN_SIDE_BY_SIDE_WIDTH, TextPage};
use crate::base::phrase::{Phrase, say};
use crate::base::text::escape_for_terminal_line;
use crate::checks::attempt_detail::AttemptDetail;
use crate::evidence::{CitationContext, Claim, ClaimMark};
use crate::tui::message::LoadedAttempt;
use crate::tui::theme::Tone;

/// The share of the width that a claim takes when its citations stand beside it.
const CLAIM_COLUMN_PERCENT: usize = 46;
/// The most lines that a term of the contract, such as "done when", takes.
const MAX_TERM_LINES: usize = 3;

impl DetailViewBuilder<'_> {
    pub(super) fn render_evidence_tab(&mut self, loaded: &LoadedAttempt) {
        self.render_project_check(&loaded.detail);
        let Some(evidence) = &loaded.evidence else {
            let reason = if loaded.detail.item.attempt.response_file.is_some() {
                say!("sheet.no_claims")
            } else {
                say!("sheet.no_response")
            };
            self.body.push_phrase_with_hint(&reason, Tone::Plain);
            return;
        };

        let report = &evidence.gate_record.report;
        self.render_terms(&say!("label.done_when"), &report.done_when);
        self.render_terms(&say!("label.forbidden"), &report.forbidden);
        for finding in &report.format {
            self.body.push_bullet("✗", Tone::Bad, &finding.phrase());
        }
        let claims = evidence.claims();
        self.part_count = claims.len();
        self.passage_count = claims.len();
        if claims.is_empty() && report.format.is_empty() {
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

    /// Writes the command of a project's check, how it ended, and the end of its output.
    fn render_project_check(&mut self, detail: &AttemptDetail) {
        let Some(work) = detail.item.attempt.project_work() else {
            return;
        };
        self.body
            .push_wrapped(vec![project_check_span(&self.app.appearance, work)]);
        for line in detail.check_output.lines() {
            let bar = self.app.appearance.span("│ ", Tone::Muted);
            self.body
                .push_hanging(vec![bar], vec![escape_for_terminal_line(line).into()]);
        }
        self.body.push_blank_line();
    }

    fn render_terms(&mut self, label: &Phrase, terms: &[String]) {
        if terms.is_empty() {
            return;
        }
        let mut section = self.body.new_section();
        section.push_labelled(label, terms.join("; "));
        section.truncate((self.height / 14).clamp(1, MAX_TERM_LINES));
        self.body.append(section);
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
            self.render_annotations(&mut left, claim);
            render_citations(&mut right, claim, contexts, excerpt);
            self.body.push_columns([left, right]);
        } else {
            let mut section = self.body.new_section();
            render_claim(&mut section, claim, is_selected);
            self.render_annotations(&mut section, claim);
            render_citations(&mut section, claim, contexts, excerpt);
            self.body.append(section);
        }
        let end = self.body.lines.len();

        // On this tab each claim is a passage, and selecting the one selects the other.
        self.passages.push(PassageSpot {
            claims: vec![part],
            ..PassageSpot::on_lines(part, claim.passage(), start..end, 0)
        });
        if claim.mark() != ClaimMark::Ok {
            self.stops.push(part);
        }

        let head_lines = self.head.lines.len();
        self.part_click_ranges
            .push((head_lines + start..head_lines + end, part));
        if is_selected {
            // Selecting the first claim also brings what is above it into view.
            self.selected_lines = if part == 0 { 0..end } else { start..end };
        }
    }

    fn render_annotations(&self, page: &mut TextPage, claim: &Claim) {
        if self.app.is_accepted(claim) {
            page.push_bullet(" ✓", Tone::Muted, &say!("sheet.accepted"));
        }
        if let Some(comment) = self.app.comment_on(&claim.passage()) {
            render_comment(page, comment);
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
