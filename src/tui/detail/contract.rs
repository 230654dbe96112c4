//! The Contract tab: what an attempt was asked to do, and the context pack that its agent got.

use super::TextPage;
use super::report::render_request;
use crate::base::phrase::say;
use crate::base::time::format_date_time;
use crate::base::vocabulary::Vocabulary;
use crate::document::request::Request;
use crate::queue::attempt::Attempt;
use crate::tui::message::LoadedAttempt;
use crate::tui::theme::Tone;

pub fn render_contract_tab(page: &mut TextPage, loaded: &LoadedAttempt) {
    let attempt = &loaded.detail.item.attempt;
    match attempt.parsed_request() {
        Some(request) => {
            render_request_fields(page, attempt, request);
            page.push_section_title(&say!("section.request"));
            render_request(page, &loaded.detail);
        }
        None => page.push_phrase(&say!("sheet.no_request"), Tone::Muted),
    }

    if !loaded.context_pack.is_empty() {
        page.push_section_title(&say!("sheet.given"));
        for line in loaded.context_pack.trim().lines() {
            page.push_text(line, Tone::Plain);
        }
    }
}

fn render_request_fields(page: &mut TextPage, attempt: &Attempt, request: &Request) {
    let appearance = page.appearance;
    page.push_labelled(&say!("label.id"), attempt.id.to_string());
    if let Some(lane) = &attempt.lane {
        page.push_labelled(&say!("label.lane"), lane.to_string());
    }
    if let Some(agent) = attempt.agent() {
        page.push_labelled(&say!("label.agent"), agent.to_string());
    }
    if let Some(route) = &request.route {
        page.push_labelled(&say!("label.route"), route.to_string());
    }
    if let Some(superseded) = &request.supersedes {
        page.push_labelled(&say!("label.replaces"), superseded.to_string());
    }
    let created_at = format_date_time(attempt.created_at(), &appearance.zone);
    page.push_labelled(&say!("label.created"), created_at);
    if let Some(due_date) = request.due_date {
        page.push_labelled(&say!("label.due"), due_date.to_string());
    }
    if let Some(risk) = request.risk {
        page.push_labelled(&say!("label.risk"), appearance.translate(&risk.label()));
    }
    if !request.inputs.is_empty() {
        page.push_labelled(&say!("label.inputs"), request.inputs.join(", "));
    }
}
