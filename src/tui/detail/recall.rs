//! The detail of a piece of the memory, and of a schedule.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::{TextPage, markdown};
use crate::base::phrase::say;
use crate::base::text::truncate_chars;
use crate::base::vocabulary::Vocabulary;
use crate::document::header::DocumentHeader;
use crate::schedule::file::ScheduledWork;
use crate::tui::state::{App, RowId};
use crate::tui::theme::Tone;

/// A longer page is cut here, in characters. The editor has all of it.
const MAX_CARD_CHARS: usize = 64 << 10;

pub fn render_memory_card(page: &mut TextPage, app: &App, entry: &RowId) {
    let Some(card) = app.board.memory_card(entry) else {
        return page.push_phrase(&say!("sheet.gone"), Tone::Warn);
    };
    let about = [page.appearance.translate(&card.source.label())]
        .into_iter()
        .chain(card.labels.clone());
    page.push_wrapped(vec![
        Span::raw(about.collect::<Vec<_>>().join(" · ")).bold(),
    ]);
    page.push_wrapped(vec![page.appearance.span(
        format!("{}:{}", card.path.display(), card.line),
        Tone::Muted,
    )]);
    app.board
        .memory_problems
        .iter()
        .for_each(|problem| page.push_bullet("!", Tone::Warn, problem));
    page.push_blank_line();
    markdown::render_markdown(
        page,
        &DocumentHeader::parse(&truncate_chars(&card.text, MAX_CARD_CHARS)).body(),
        &[],
    );
}

pub fn render_schedule(page: &mut TextPage, app: &App, entry: &RowId) {
    let Some(one) = app.board.schedule(entry) else {
        return page.push_phrase(&say!("sheet.gone"), Tone::Warn);
    };
    let (look, schedule) = (page.appearance, &one.schedule);
    page.push_wrapped(vec![
        Span::raw(one.name.to_string()).bold(),
        look.span(format!("  {}", one.path.display()), Tone::Muted),
    ]);
    page.push_labelled(
        &say!("schedule.when"),
        format!("{} · {}", schedule.expression, schedule.zone_name()),
    );
    page.push_labelled(
        &say!("schedule.next"),
        one.next_due.map_or_else(
            || look.translate(&say!("schedule.off")),
            |at| schedule.format_time(at),
        ),
    );
    page.push_blank_line();
    match &schedule.work {
        ScheduledWork::Task {
            text, to, inputs, ..
        } => {
            markdown::render_markdown(page, text, &[]);
            to.iter()
                .for_each(|name| page.push_labelled(&say!("label.agent"), name));
            inputs
                .iter()
                .for_each(|path| page.push_labelled(&say!("field.input"), path));
        }
        ScheduledWork::Action(name) => {
            page.push_phrase(&say!("schedule.title", name = name), Tone::Plain)
        }
    }
    page.push_section_title(&say!("section.history"));
    if one.history.runs.is_empty() {
        page.push_phrase(&say!("schedule.no_runs"), Tone::Muted);
    }
    for run in &one.history.runs {
        let missed =
            (run.missed > 0).then(|| look.translate(&say!("schedule.missed", n = run.missed)));
        let rest = missed
            .as_deref()
            .into_iter()
            .chain(run.started_id())
            .map(|text| look.span(format!("  {text}"), Tone::Muted));
        let standing = look.phrase_span(
            &app.board.schedule_run_label(run),
            if run.error.is_some() {
                Tone::Warn
            } else {
                Tone::Plain
            },
        );
        page.push_hanging(
            vec![look.span(
                format!("{} ", schedule.format_time(run.due_at)),
                Tone::Muted,
            )],
            [standing].into_iter().chain(rest).collect(),
        );
    }
}
