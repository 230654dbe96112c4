//! The Report tab, on which work is read: the deliverable with its marks, and after it what the agents
//! said, why it waits, its risks and its history.

use super::head::{alerts, risks};
use super::{DetailViewBuilder, TextPage, render_markdown};
use crate::base::digest::ManifestRole;
use crate::base::phrase::{Phrase, say};
use crate::base::time::format_date_time;
use crate::checks::attempt_detail::AttemptDetail;
use crate::document::decision::HoldKind;
use crate::document::header::DocumentHeader;
use crate::queue::attempt::Attempt;
use crate::queue::bundle::BundleFile;
use crate::queue::hold::Hold;
use crate::tui::message::LoadedAttempt;
use crate::tui::theme::Tone;

impl DetailViewBuilder<'_> {
    pub(super) fn render_report_tab(&mut self, loaded: &LoadedAttempt) {
        let detail = &loaded.detail;
        let attempt = &detail.item.attempt;
        let hold = detail.item.hold.as_deref();
        self.render_preamble(loaded);
        let leads_with_reasons = hold.is_some_and(|hold| is_about_reasons(hold, detail));
        if let Some(hold) = hold
            && leads_with_reasons
            && self.is_reason_cut
        {
            render_reasons(&mut self.body, hold);
        }

        if hold.is_none()
            && let Some(reason) = attempt.stop_reason()
            && self
                .app
                .appearance
                .phrase_span(&reason, Tone::Plain)
                .width()
                > self.body.width
        {
            self.body.push_phrase(&reason, Tone::Warn);
        }

        if let Some((files, _)) = loaded.changes {
            self.body
                .push_phrase(&say!("sheet.has_changes", n = files), Tone::Muted);
        }
        for text in &loaded.texts {
            // The rule under the head names the text that comes first.
            if !self.body.lines.is_empty() {
                self.body.push_section_title(&text.heading);
            } else {
                self.body_title = Some(text.heading.clone());
            }
            self.render_annotated_text(text, loaded);
        }
        if attempt.response_file.is_none() {
            self.body.push_section_title(&say!("section.request"));
            append_markdown(&mut self.body, &detail.request_body());
        }

        if let Some(hold) = hold
            && !leads_with_reasons
        {
            self.body.push_section_title(&say!("section.reasons"));
            render_reasons(&mut self.body, hold);
        }
        let risks = risks(loaded);
        if !risks.is_empty() {
            self.body.push_section_title(&say!("section.risk"));
        }
        for risk in &risks {
            self.body.push_bullet("!", Tone::Warn, risk);
        }
        if attempt.is_hub_record() && attempt.response_file.is_some() {
            self.render_agents_words();
        }
        render_history(&mut self.body, attempt);
    }

    /// Writes what must be known before reading: the warnings that the head has no room for, and what
    /// the owner was asked.
    fn render_preamble(&mut self, loaded: &LoadedAttempt) {
        if self.is_alert_cut {
            for alert in alerts(self.app, &loaded.detail) {
                self.body.push_phrase(&alert, Tone::Bad);
            }
        }
        if let Some(history) = loaded.detail.item.hold_history()
            && let Some(escalation) = &history.escalation
        {
            let note = escalation.decision.note.trim();
            let phrase = say!("sheet.escalated", by = &escalation.by, note = note);
            self.body.push_bullet("↑", Tone::Owner, &phrase);
        }
    }

    /// Writes the builder's summary and each review, as the task's report quotes them.
    fn render_agents_words(&mut self) {
        let Some(task) = &self.app.detail.task else {
            return;
        };
        for section in &task.report.detail {
            self.body
                .push_section_title(&Phrase::verbatim(&section.heading));
            append_markdown(&mut self.body, &section.text);
        }
    }
}

/// Whether the operator is to answer the reasons themselves, and not to judge a deliverable.
fn is_about_reasons(hold: &Hold, detail: &AttemptDetail) -> bool {
    match hold.kind {
        HoldKind::Question | HoldKind::Confirm => true,
        HoldKind::Stop => deliverable_artifact(detail).is_none(),
        _ => detail.item.attempt.response_file.is_none(),
    }
}

fn render_reasons(page: &mut TextPage, hold: &Hold) {
    for reason in &hold.reasons {
        page.push_bullet("•", reason.kind().into(), &hold.reason_phrase(reason));
    }
}

fn render_history(page: &mut TextPage, attempt: &Attempt) {
    let appearance = page.appearance;
    page.push_section_title(&say!("section.history"));
    let facts: Vec<_> = attempt
        .fact_phrases()
        .iter()
        .map(|fact| appearance.translate(fact))
        .collect();
    page.push_text(facts.join(" · "), Tone::Muted);

    for record in attempt.hold_records() {
        let time = format_date_time(record.at, &appearance.zone);
        page.push_wrapped(vec![
            appearance.span(time + "  ", Tone::Muted),
            appearance.phrase_span(&attempt.record_phrase(record), Tone::Plain),
        ]);
    }
}

/// Returns the deliverable if it is an artifact, and not the response itself.
pub fn deliverable_artifact(detail: &AttemptDetail) -> Option<&BundleFile> {
    detail
        .bundle
        .deliverable()
        .filter(|file| file.listed.role == ManifestRole::Artifact)
}

/// Writes the request without its header.
pub fn render_request(page: &mut TextPage, detail: &AttemptDetail) {
    let text = detail
        .bundle
        .text(ManifestRole::Request)
        .unwrap_or_default();
    append_markdown(page, &DocumentHeader::parse(text).body());
}

/// Writes the response without its header.
pub fn render_response(page: &mut TextPage, detail: &AttemptDetail) {
    let text = detail
        .bundle
        .text(ManifestRole::Response)
        .unwrap_or_default();
    append_markdown(page, &DocumentHeader::parse(text).answer_text());
}

/// Renders Markdown directly under the last line, with no blank line between.
fn append_markdown(page: &mut TextPage, text: &str) {
    let mut section = page.new_section();
    render_markdown(&mut section, text);
    page.append(section);
}
