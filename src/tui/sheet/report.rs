//! The Report and Contract tabs: what came back, and what was asked.

use super::{Page, markdown};
use crate::gate::Tally;
use crate::model::digest::Role;
use crate::model::header::Header;
use crate::model::phrase::{Phrase, say};
use crate::model::time::clock;
use crate::model::words::Vocabulary;
use crate::ops::detail::Detail;
use crate::store::bundle::Piece;
use crate::tui::look::{Look, Tone};
use crate::tui::message::Reading;

pub fn report(page: &mut Page, reading: &Reading) {
    let (detail, evidence) = (&reading.detail, reading.evidence.as_ref());
    let attempt = &detail.item.attempt;
    let (fixes, mut risks) = (evidence.map(|evidence| evidence.fixes()).unwrap_or_default(), detail.remarks());
    risks.extend(evidence.into_iter().flat_map(|evidence| evidence.risks()));
    page.gap();
    let tally = Tally::of(evidence.into_iter().flat_map(|evidence| evidence.claims()));
    if let Some((standing, phrase)) = tally.least().zip(tally.phrase()) {
        let (sign, tone) = Look::sign(standing);
        if fixes.is_empty() { page.point(sign, tone, &phrase) } else { page.say(&phrase, Tone::Bad) }
    }
    fixes.iter().for_each(|fix| page.point("✗", Tone::Bad, fix));
    risks.iter().for_each(|risk| page.point("!", Tone::Warn, risk));
    // A proposal's own words say what it is about, and its files come after them.
    let proposes = attempt.ticket().is_some_and(|ticket| ticket.proposal().is_some());
    if proposes {
        body(page, detail, Role::Response);
    }
    if let Some(piece) = detail.bundle.deliverable().filter(|piece| piece.file.role == Role::Artifact) {
        page.section(&Phrase::verbatim(piece.file.short_name()));
        document(page, piece, reading);
    }
    match detail.bundle.piece(Role::Response) {
        _ if proposes => {}
        Some(piece) => {
            page.section(&say!("section.response"));
            document(page, piece, reading);
        }
        None => {
            page.section(&say!("section.request"));
            rendered(page, &detail.asked());
        }
    }
    page.section(&say!("section.history"));
    let facts: Vec<_> = attempt.facts().iter().map(|fact| page.look.words(fact)).collect();
    page.text(vec![page.look.span(facts.join(" · "), Tone::Quiet)]);
    for record in attempt.records() {
        page.text(vec![
            page.look.span(clock(record.at, &page.look.zone) + "  ", Tone::Quiet),
            page.look.say(&record.phrase(), Tone::Plain),
        ]);
    }
}

/// A file for reading: Markdown is rendered, and other text is left as it is.
pub fn document(page: &mut Page, piece: &Piece, reading: &Reading) {
    let name = piece.file.name.to_lowercase();
    let mut own = Page::new(page.look, page.width);
    match &piece.text {
        Some(_) if piece.file.role != Role::Artifact => body(&mut own, &reading.detail, piece.file.role),
        Some(text) if name.ends_with(".md") || name.ends_with(".markdown") => {
            markdown::render(&mut own, text, &reading.marks(piece))
        }
        _ => super::files::preview(&mut own, piece, &reading.marks(piece)),
    }
    page.lines.append(&mut own.lines);
}

/// The request or the response, without its header.
pub fn body(page: &mut Page, detail: &Detail, role: Role) {
    let header = Header::parse(detail.bundle.text(role).unwrap_or_default());
    rendered(page, &if role == Role::Response { header.answer() } else { header.body() });
}

fn rendered(page: &mut Page, text: &str) {
    let mut own = Page::new(page.look, page.width);
    markdown::render(&mut own, text, &[]);
    page.lines.append(&mut own.lines);
}

pub fn contract(page: &mut Page, detail: &Detail) {
    let attempt = &detail.item.attempt;
    let Some(request) = attempt.asked() else { return page.say(&say!("sheet.no_request"), Tone::Quiet) };
    let facts = [
        (say!("label.id"), Some(attempt.id.to_string())),
        (say!("label.lane"), attempt.lane.as_ref().map(ToString::to_string)),
        (say!("label.agent"), attempt.agent().map(ToString::to_string)),
        (say!("label.route"), request.route.as_ref().map(ToString::to_string)),
        (say!("label.replaces"), request.supersedes.as_ref().map(ToString::to_string)),
        (say!("label.created"), Some(clock(attempt.created(), &page.look.zone))),
        (say!("label.due"), request.due.map(|due| due.to_string())),
        (say!("label.risk"), request.risk.map(|risk| page.look.words(&risk.label()))),
        (say!("label.inputs"), (!request.inputs.is_empty()).then(|| request.inputs.join(", "))),
    ];
    for (label, value) in facts {
        value.into_iter().for_each(|value| page.fact(&label, value));
    }
    page.section(&say!("section.request"));
    body(page, detail, Role::Request);
}
