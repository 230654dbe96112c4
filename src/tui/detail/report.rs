//! The Report tab: what the checks found, the deliverable, the response and the attempt's history.

use super::files::render_raw_file;
use super::markdown::render_rendition;
use super::{TextPage, render_markdown};
use crate::base::digest::ManifestRole;
use crate::base::phrase::{Phrase, say};
use crate::base::time::format_date_time;
use crate::checks::attempt_detail::AttemptDetail;
use crate::checks::attempt_evidence::AttemptEvidence;
use crate::document::header::DocumentHeader;
use crate::evidence::ClaimTally;
use crate::queue::attempt::Attempt;
use crate::queue::bundle::BundleFile;
use crate::tui::message::LoadedAttempt;
use crate::tui::theme::{Appearance, Tone};

pub fn render_report_tab(page: &mut TextPage, loaded: &LoadedAttempt) {
    let detail = &loaded.detail;
    let attempt = &detail.item.attempt;
    page.push_blank_line();
    render_findings(page, loaded);

    // A proposal's own words say what it is about, so they come before its files.
    let is_proposal = attempt
        .ticket()
        .is_some_and(|ticket| ticket.proposal().is_some());
    if is_proposal {
        render_response(page, detail);
    }
    if let Some(file) = deliverable_artifact(detail) {
        page.push_section_title(&Phrase::verbatim(file.listed.file_name()));
        render_document(page, file, loaded);
    }
    if !is_proposal {
        if let Some(file) = detail.bundle.file_with_role(ManifestRole::Response) {
            page.push_section_title(&say!("section.response"));
            render_document(page, file, loaded);
        } else {
            page.push_section_title(&say!("section.request"));
            append_markdown(page, &detail.request_body());
        }
    }
    render_history(page, attempt);
}

/// Writes the tally of the claims, the fixes that the evidence gate requires, and the risks.
fn render_findings(page: &mut TextPage, loaded: &LoadedAttempt) {
    let mut risks = loaded.detail.informational_risks();
    if let Some(evidence) = &loaded.evidence {
        render_gate_findings(page, evidence);
        risks.extend(evidence.risks());
    }
    for risk in &risks {
        page.push_bullet("!", Tone::Warn, risk);
    }
}

fn render_gate_findings(page: &mut TextPage, evidence: &AttemptEvidence) {
    let fixes = evidence.required_fixes();
    let tally = ClaimTally::from_claims(evidence.claims());
    if let Some(rating) = tally.overall_rating()
        && let Some(phrase) = tally.phrase()
    {
        if fixes.is_empty() {
            let (symbol, tone) = Appearance::claim_symbol(rating);
            page.push_bullet(symbol, tone, &phrase);
        } else {
            page.push_phrase(&phrase, Tone::Bad);
        }
    }
    for fix in &fixes {
        page.push_bullet("✗", Tone::Bad, fix);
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
            appearance.phrase_span(&record.phrase(), Tone::Plain),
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

/// Writes an artifact or the response for reading. Markdown is rendered, and other text is left as
/// it is.
fn render_document(page: &mut TextPage, file: &BundleFile, loaded: &LoadedAttempt) {
    let name = file.listed.name.to_lowercase();
    let is_markdown = name.ends_with(".md") || name.ends_with(".markdown");
    let mut section = page.new_section();
    match &file.text {
        Some(_) if file.listed.role == ManifestRole::Response => {
            render_response(&mut section, &loaded.detail);
        }
        Some(text) if file.has_rendition() => {
            render_rendition(&mut section, text, &loaded.marks(file))
        }
        Some(text) if is_markdown => render_markdown(&mut section, text, &loaded.marks(file)),
        _ => render_raw_file(&mut section, file, &loaded.marks(file)),
    }
    page.append(section);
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
    render_markdown(&mut section, text, &[]);
    page.append(section);
}
