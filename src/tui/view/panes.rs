//! The lists on the left. Only the rows in view are made.

use ratatui::layout::{Margin, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::{Canvas, after, row, rows};
use crate::model::id::AgentName;
use crate::model::phrase::say;
use crate::model::text::{fit, visible_line};
use crate::model::words::Vocabulary;
use crate::tui::look::Tone;
use crate::tui::message::Spot;
use crate::tui::sheet::{Page, Spans};
use crate::tui::state::{Entry, Pane, Tally};

impl Canvas<'_> {
    pub(super) fn pane(&mut self, pane: Pane, area: Rect) {
        let app = self.app;
        let (look, cursor, len) = (&app.look, app.cursor(pane), app.board.len(pane));
        let has_keys = app.pane == pane && !app.in_detail;
        let tone = if has_keys { Tone::Accent } else { Tone::Quiet };
        let top = self.frame(area, tone);
        self.mark(area, Spot::Pane(pane));
        let title_tone = match pane {
            Pane::Problems if len > 0 => Tone::Bad,
            _ if has_keys => Tone::Accent,
            _ => Tone::Plain,
        };
        let count = if pane == Pane::Needs && app.board.filter().is_empty() { app.board.open_holds() } else { len };
        let count = (pane != Pane::Routing && count > 0).then(|| look.span(format!("{count} "), title_tone));
        self.put(
            top,
            [look.span(format!(" {} ", look.words(&pane.label())), title_tone).bold()]
                .into_iter()
                .chain(count)
                .collect(),
        );

        let mut inner = area.inner(Margin::new(1, 1));
        if len == 0 {
            let mut page = Page::new(look, inner.width.saturating_sub(2).into());
            page.say(&app.vacancy(pane), Tone::Quiet);
            page.clamp(inner.height.into());
            return self.lines(after(inner, 1), &page.lines);
        }
        let (shown, width) =
            (cursor.top..len.min(cursor.top + app.geometry.rows(pane)), usize::from(inner.width.saturating_sub(2)));
        let entries: Vec<Entry> = shown.clone().filter_map(|index| app.board.entry(pane, index)).collect();
        let lines = match pane {
            Pane::Routing => {
                let (names, lines) = self.matrix(&entries, width + 1);
                self.put(after(inner, 1), names);
                (inner.y, inner.height) = (inner.y + 1, inner.height.saturating_sub(1));
                lines
            }
            Pane::Memory | Pane::Schedule => rows::others(app, pane, shown, width),
            Pane::Audit => rows::audited(app, shown, width),
            Pane::Problems => entries.iter().map(|entry| self.problem(entry)).collect(),
            _ => rows::rows(
                app,
                pane,
                &shown.filter_map(|index| Some(&**app.board.item(pane, index)?)).collect::<Vec<_>>(),
                width,
            ),
        };
        for (index, (entry, spans)) in entries.into_iter().zip(lines).enumerate() {
            let line = row(inner, index);
            let selected = app.pane == pane && cursor.selected.as_ref() == Some(&entry);
            let marked = matches!(&entry, Entry::Attempt(id) if app.marks.contains_key(id));
            let sign = if marked {
                "■"
            } else if selected {
                "▸"
            } else {
                " "
            };
            self.put(line, [vec![look.span(sign, Tone::Accent)], spans].concat());
            if selected {
                self.picture.buffer.set_style(line, if has_keys { look.selected() } else { Style::new().bold() });
            }
            self.mark(line, Spot::Row(pane, entry));
        }
        self.scrollbar(area, cursor.top, app.geometry.rows(pane), len, tone);
    }

    fn problem(&self, entry: &Entry) -> Spans {
        let (look, Some(problem)) = (&self.app.look, self.app.board.problem(entry)) else { return Vec::new() };
        let name = problem.path.file_name().unwrap_or(problem.path.as_os_str()).to_string_lossy();
        vec![look.span("✗ ", Tone::Bad), Span::raw(format!("{name}  ")), look.say(&problem.cause, Tone::Quiet)]
    }

    /// The names of as many agents as fit, and a line of cells for each row.
    fn matrix(&self, entries: &[Entry], width: usize) -> (Spans, Vec<Spans>) {
        let (look, board) = (&self.app.look, &self.app.board);
        let config = &board.facts.config;
        let name = |entry: &Entry| match entry {
            Entry::Route(id) => visible_line(id),
            Entry::Lane(lane) => visible_line(lane),
            _ => String::new(),
        };
        let agents = board.load.agents(config);
        let longest = board.routing.iter().map(|entry| Span::raw(name(entry)).width()).max().unwrap_or(0);
        let label = |agent: &Option<&AgentName>| {
            agent.map_or_else(|| look.words(&say!("label.nobody")), |agent| visible_line(agent))
        };
        let natural: Vec<usize> = agents.iter().map(|agent| Span::raw(label(agent)).width().clamp(3, 10) + 1).collect();
        let first = longest.min(width.saturating_sub(natural.iter().sum()).max(width / 5));
        let spare = (width.saturating_sub(first + natural.iter().sum::<usize>()) / agents.len().max(1))
            .min(if width > 70 { 5 } else { 2 });
        let mut room = width - first;
        let fits = |(_, column): &(_, usize)| room.checked_sub(*column).map(|left| room = left).is_some();
        let agents: Vec<_> = agents.iter().zip(natural.iter().map(|column| column + spare)).take_while(fits).collect();
        let cell =
            |text: &str, indent: usize, column: usize, tone| look.span(fit(&(" ".repeat(indent) + text), column), tone);
        let names = agents.iter().map(|(agent, column)| cell(&label(agent), 1, *column, Tone::Quiet));
        let line = |entry: &Entry| {
            let route =
                config.registry.routes.iter().find(|route| matches!(entry, Entry::Route(id) if *id == route.id));
            let tallies = board.load.of(config, entry);
            let load = |&(agent, column): &(&Option<&AgentName>, usize)| {
                let Tally { all, running, queued, .. } = tallies.get(agent).copied().unwrap_or_default();
                let leads = route.map_or(all > 0, |route| Some(&route.primary) == *agent);
                let follows = all > 0 || route.is_some_and(|route| route.then.iter().any(|next| Some(next) == *agent));
                let sign = if leads {
                    "●"
                } else if follows {
                    "○"
                } else {
                    ""
                };
                match running + queued {
                    0 => cell(sign, 2, column, if leads { Tone::Plain } else { Tone::Quiet }),
                    busy => cell(&format!("{sign}{busy}"), 2, column, Tone::Accent).bold(),
                }
            };
            [Span::raw(fit(&name(entry), first))].into_iter().chain(agents.iter().map(load)).collect()
        };
        ([Span::raw(" ".repeat(first))].into_iter().chain(names).collect(), entries.iter().map(line).collect())
    }
}
