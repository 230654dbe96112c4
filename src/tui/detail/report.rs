//! The Report and Contract tabs: what came back, and what was asked.

use super::{TextPage, markdown};
use crate::base::digest::ManifestRole;
use crate::base::phrase::{Phrase, say};
use crate::base::time::format_date_time;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::AttemptDetail;
use crate::document::header::DocumentHeader;
use crate::evidence::ClaimTally;
use crate::queue::bundle::BundleFile;
use crate::tui::message::LoadedAttempt;
use crate::tui::theme::{Appearance, Tone};

pub fn render_report_tab(page: &mut TextPage, loaded: &LoadedAttempt) {
    let (detail, evidence) = (&loaded.detail, loaded.evidence.as_ref());
    let attempt = &detail.item.attempt;
    let (fixes, mut risks) = (
        evidence
            .map(|evidence| evidence.required_fixes())
            .unwrap_or_default(),
        detail.informational_risks(),
    );
    risks.extend(evidence.into_iter().flat_map(|evidence| evidence.risks()));
    page.push_blank_line();
    let tally =
        ClaimTally::from_claims(evidence.into_iter().flat_map(|evidence| evidence.claims()));
    if let Some((standing, phrase)) = tally.overall_rating().zip(tally.phrase()) {
        let (sign, tone) = Appearance::claim_symbol(standing);
        if fixes.is_empty() {
            page.push_bullet(sign, tone, &phrase)
        } else {
            page.push_phrase(&phrase, Tone::Bad)
        }
    }
    for fix in fixes.iter() {
        page.push_bullet("✗", Tone::Bad, fix);
    }
    for risk in risks.iter() {
        page.push_bullet("!", Tone::Warn, risk);
    }
    // A proposal's own words say what it is about, and its files come after them.
    let proposes = attempt
        .ticket()
        .is_some_and(|ticket| ticket.proposal().is_some());
    if proposes {
        render_page_body(page, detail, ManifestRole::Response);
    }
    if let Some(file) = detail
        .bundle
        .deliverable()
        .filter(|file| file.listed.role == ManifestRole::Artifact)
    {
        page.push_section_title(&Phrase::verbatim(file.listed.file_name()));
        render_document(page, file, loaded);
    }
    match detail.bundle.file_with_role(ManifestRole::Response) {
        _ if proposes => {}
        Some(file) => {
            page.push_section_title(&say!("section.response"));
            render_document(page, file, loaded);
        }
        None => {
            page.push_section_title(&say!("section.request"));
            append_markdown(page, &detail.request_body());
        }
    }
    page.push_section_title(&say!("section.history"));
    let facts: Vec<_> = attempt
        .fact_phrases()
        .iter()
        .map(|fact| page.appearance.translate(fact))
        .collect();
    page.push_wrapped(vec![page.appearance.span(facts.join(" · "), Tone::Muted)]);
    for record in attempt.hold_records() {
        page.push_wrapped(vec![
            page.appearance.span(
                format_date_time(record.at, &page.appearance.zone) + "  ",
                Tone::Muted,
            ),
            page.appearance.phrase_span(&record.phrase(), Tone::Plain),
        ]);
    }
}

/// A file for reading: Markdown is rendered, and other text is left as it is.
pub fn render_document(page: &mut TextPage, file: &BundleFile, loaded: &LoadedAttempt) {
    let name = file.listed.name.to_lowercase();
    let mut own = TextPage::new(page.appearance, page.width);
    match &file.text {
        Some(_) if file.listed.role != ManifestRole::Artifact => {
            render_page_body(&mut own, &loaded.detail, file.listed.role)
        }
        Some(text) if name.ends_with(".md") || name.ends_with(".markdown") => {
            markdown::render_markdown(&mut own, text, &loaded.marks(file))
        }
        _ => super::files::render_raw_file(&mut own, file, &loaded.marks(file)),
    }
    page.lines.append(&mut own.lines);
}

/// The request or the response, without its header.
pub fn render_page_body(page: &mut TextPage, detail: &AttemptDetail, role: ManifestRole) {
    let header = DocumentHeader::parse(detail.bundle.text(role).unwrap_or_default());
    append_markdown(
        page,
        &if role == ManifestRole::Response {
            header.answer_text()
        } else {
            header.body()
        },
    );
}

fn append_markdown(page: &mut TextPage, text: &str) {
    let mut own = TextPage::new(page.appearance, page.width);
    markdown::render_markdown(&mut own, text, &[]);
    page.lines.append(&mut own.lines);
}

pub fn render_contract_tab(page: &mut TextPage, detail: &AttemptDetail) {
    let attempt = &detail.item.attempt;
    let Some(request) = attempt.parsed_request() else {
        return page.push_phrase(&say!("sheet.no_request"), Tone::Muted);
    };
    let facts = [
        (say!("label.id"), Some(attempt.id.to_string())),
        (
            say!("label.lane"),
            attempt.lane.as_ref().map(ToString::to_string),
        ),
        (
            say!("label.agent"),
            attempt.agent().map(ToString::to_string),
        ),
        (
            say!("label.route"),
            request.route.as_ref().map(ToString::to_string),
        ),
        (
            say!("label.replaces"),
            request.supersedes.as_ref().map(ToString::to_string),
        ),
        (
            say!("label.created"),
            Some(format_date_time(
                attempt.created_at(),
                &page.appearance.zone,
            )),
        ),
        (
            say!("label.due"),
            request.due_date.map(|due| due.to_string()),
        ),
        (
            say!("label.risk"),
            request
                .risk
                .map(|risk| page.appearance.translate(&risk.label())),
        ),
        (
            say!("label.inputs"),
            (!request.inputs.is_empty()).then(|| request.inputs.join(", ")),
        ),
    ];
    for (label, value) in facts {
        if let Some(value) = value {
            page.push_labelled(&label, value);
        }
    }
    page.push_section_title(&say!("section.request"));
    render_page_body(page, detail, ManifestRole::Request);
}
