//! The text of the detail, laid out for a width. It is made again only when what it shows changes.

mod audit;
mod compare;
mod diff;
mod evidence;
mod files;
mod head;
mod help;
mod markdown;
mod other;
mod page;
mod plan;
mod recall;
mod report;
mod table;

use std::ops::Range;

pub use help::help;
pub use page::{Page, Spans, clipped, padded};
use ratatui::text::Line;

use super::look::Tone;
use super::message::Reading;
use super::state::{App, Entry, Tab};
use crate::model::phrase::say;
use crate::model::words::State;

/// From this width two things stand beside each other; below it, one follows the other.
pub const SIDE_BY_SIDE: usize = 64;

#[derive(Default)]
pub struct Sheet {
    /// Stays in view.
    pub head: Vec<Line<'static>>,
    /// Scrolls.
    pub body: Vec<Line<'static>>,
    /// How many claims, files or comparisons there are to pick from.
    pub parts: usize,
    /// The lines of the body that belong to the picked one.
    pub current: Range<usize>,
    /// The lines that a click picks a part by, counted through the head and on into the body.
    pub picks: Vec<(Range<usize>, usize)>,
}

/// A sheet while it is being written.
struct Draft<'a> {
    app: &'a App,
    height: usize,
    head: Page<'a>,
    body: Page<'a>,
    parts: usize,
    current: Range<usize>,
    picks: Vec<(Range<usize>, usize)>,
}

pub fn of(app: &App, width: usize, height: usize) -> Sheet {
    let page = || Page::new(&app.look, width);
    let mut draft = Draft { app, height, head: page(), body: page(), parts: 0, current: 0..0, picks: Vec::new() };
    match (&app.reader.subject, &app.reader.reading) {
        _ if width == 0 => draft.parts = app.reader.sheet.parts,
        (Some(Entry::Attempt(_)), Some(reading)) => draft.attempt(reading),
        (Some(Entry::Attempt(id)), None) => other::unread(&mut draft.body, app, id),
        (Some(entry @ (Entry::Route(_) | Entry::Lane(_))), _) => other::route(&mut draft.body, app, entry),
        (Some(entry @ Entry::Problem(_)), _) => other::problem(&mut draft.body, app, entry),
        (Some(entry @ Entry::Card(..)), _) => recall::card(&mut draft.body, app, entry),
        (Some(entry @ Entry::Schedule(_)), _) => recall::schedule(&mut draft.body, app, entry),
        (Some(entry @ Entry::Line(_)), _) => audit::line(&mut draft.body, app, app.board.line(entry)),
        (None | Some(Entry::Task(_)), _) => other::nothing(&mut draft.body, app),
    }
    let Draft { head, body, parts, current, picks, .. } = draft;
    Sheet { head: head.lines, body: body.lines, parts, current, picks }
}

impl Draft<'_> {
    fn attempt(&mut self, reading: &Reading) {
        let tab = self.app.reader.tab();
        self.heading(&reading.detail, matches!(tab, Tab::Report | Tab::Plan));
        match tab {
            Tab::Report => report::report(&mut self.body, reading),
            Tab::Evidence => self.evidence(reading),
            Tab::Files => self.files(reading),
            Tab::Diff => self.comparisons(&reading.detail),
            Tab::Plan => self.app.reader.task.iter().for_each(|task| plan::plan(&mut self.body, self.app, task)),
            Tab::Log => self.log(reading),
            Tab::Contract => {
                report::contract(&mut self.body, &reading.detail);
                if !reading.given.is_empty() {
                    self.body.section(&say!("sheet.given"));
                    reading.given.trim().lines().for_each(|line| self.body.text(vec![line.to_owned().into()]));
                }
            }
        }
    }

    fn log(&mut self, reading: &Reading) {
        let Some(tail) = &self.app.reader.log else { return };
        let attempt = &reading.detail.item.attempt;
        if tail.cut {
            self.body.say(&say!("sheet.log_cut", id = &attempt.id), Tone::Quiet);
        }
        if tail.lines.iter().any(|line| line.width() > 0) {
            tail.lines.iter().for_each(|line| self.body.text(line.spans.clone()));
        } else {
            let coming = attempt.run_here && (attempt.is_live() || attempt.is(State::Queued));
            self.body.say(&if coming { say!("sheet.no_log_yet") } else { say!("sheet.no_log") }, Tone::Quiet);
        }
    }

    /// Lists the parts in the head, a few at a time, with a pointer at the picked one, which it returns.
    fn list(&mut self, rows: Vec<Spans>) -> usize {
        let (count, most) = (rows.len(), (self.height / 5).clamp(2, 8));
        let picked = self.app.reader.part.min(count.saturating_sub(1));
        let top = picked.saturating_sub(most / 2).min(count.saturating_sub(most));
        for (part, row) in rows.into_iter().enumerate().skip(top).take(most) {
            let pointer = match () {
                () if part == picked => self.app.look.span("▸ ", Tone::Accent),
                () if part == top && top > 0 => self.app.look.span("↑ ", Tone::Quiet),
                () if part + 1 == top + most && part + 1 < count => self.app.look.span("↓ ", Tone::Quiet),
                () => "  ".into(),
            };
            self.picks.push((self.head.lines.len()..self.head.lines.len() + 1, part));
            self.head.line([vec![pointer], row].concat());
        }
        self.head.rule();
        self.parts = count;
        picked
    }
}
