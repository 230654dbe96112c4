//! The lists on the left. Only the rows in view are made.

use ratatui::layout::{Margin, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::{Canvas, nth_row, rows, skip_columns};
use crate::base::id::AgentName;
use crate::base::phrase::say;
use crate::base::text::{escape_for_terminal_line, fit_to_width};
use crate::base::vocabulary::Vocabulary;
use crate::tui::detail::{Spans, TextPage};
use crate::tui::message::HitTarget;
use crate::tui::state::{AttemptCounts, Pane, RowId};
use crate::tui::theme::Tone;

impl Canvas<'_> {
    pub(super) fn draw_pane(&mut self, pane: Pane, area: Rect) {
        let app = self.app;
        let (look, cursor, len) = (&app.appearance, app.cursor(pane), app.board.row_count(pane));
        let has_keys = app.pane == pane && !app.detail_focused;
        let tone = if has_keys { Tone::Accent } else { Tone::Muted };
        let top = self.draw_border(area, tone);
        self.add_hit_target(area, HitTarget::Pane(pane));
        let title_tone = match pane {
            Pane::Problems if len > 0 => Tone::Bad,
            _ if has_keys => Tone::Accent,
            _ => Tone::Plain,
        };
        let count = if pane == Pane::Needs && app.board.filter().is_empty() {
            app.board.open_hold_count()
        } else {
            len
        };
        let count = (pane != Pane::Routing && count > 0)
            .then(|| look.span(format!("{count} "), title_tone));
        self.draw_spans(
            top,
            [look
                .span(format!(" {} ", look.translate(&pane.label())), title_tone)
                .bold()]
            .into_iter()
            .chain(count)
            .collect(),
        );

        let mut inner = area.inner(Margin::new(1, 1));
        if len == 0 {
            let mut page = TextPage::new(look, inner.width.saturating_sub(2).into());
            page.push_phrase(&app.empty_pane_text(pane), Tone::Muted);
            page.truncate(inner.height.into());
            return self.draw_lines(skip_columns(inner, 1), &page.lines);
        }
        let (shown, width) = (
            cursor.first_visible..len.min(cursor.first_visible + app.layout.visible_rows(pane)),
            usize::from(inner.width.saturating_sub(2)),
        );
        let entries: Vec<RowId> = shown
            .clone()
            .filter_map(|index| app.board.row_id_at(pane, index))
            .collect();
        let lines = match pane {
            Pane::Routing => {
                let (names, lines) = self.routing_matrix(&entries, width + 1);
                self.draw_spans(skip_columns(inner, 1), names);
                (inner.y, inner.height) = (inner.y + 1, inner.height.saturating_sub(1));
                lines
            }
            Pane::Memory | Pane::Schedule => rows::memory_or_schedule_rows(app, pane, shown, width),
            Pane::Audit => rows::audit_rows(app, shown, width),
            Pane::Problems => entries
                .iter()
                .map(|entry| self.problem_row(entry))
                .collect(),
            _ => rows::item_rows(
                app,
                pane,
                &shown
                    .filter_map(|index| Some(&**app.board.item_at(pane, index)?))
                    .collect::<Vec<_>>(),
                width,
            ),
        };
        for (index, (entry, spans)) in entries.into_iter().zip(lines).enumerate() {
            let line = nth_row(inner, index);
            let selected = app.pane == pane && cursor.selected.as_ref() == Some(&entry);
            let marked = matches!(&entry, RowId::Attempt(id) if app.marks.contains_key(id));
            let sign = if marked {
                "■"
            } else if selected {
                "▸"
            } else {
                " "
            };
            self.draw_spans(line, [vec![look.span(sign, Tone::Accent)], spans].concat());
            if selected {
                self.frame.buffer.set_style(
                    line,
                    if has_keys {
                        look.selection_style()
                    } else {
                        Style::new().bold()
                    },
                );
            }
            self.add_hit_target(line, HitTarget::Row(pane, entry));
        }
        self.draw_scrollbar(
            area,
            cursor.first_visible,
            app.layout.visible_rows(pane),
            len,
            tone,
        );
    }

    fn problem_row(&self, entry: &RowId) -> Spans {
        let (look, Some(problem)) = (&self.app.appearance, self.app.board.problem(entry)) else {
            return Vec::new();
        };
        let name = problem
            .path
            .file_name()
            .unwrap_or(problem.path.as_os_str())
            .to_string_lossy();
        vec![
            look.span("✗ ", Tone::Bad),
            Span::raw(format!("{name}  ")),
            look.phrase_span(&problem.cause, Tone::Muted),
        ]
    }

    /// The names of as many agents as fit, and a line of cells for each row.
    fn routing_matrix(&self, entries: &[RowId], width: usize) -> (Spans, Vec<Spans>) {
        let (look, board) = (&self.app.appearance, &self.app.board);
        let config = &board.engine_status.config;
        let name = |entry: &RowId| match entry {
            RowId::Route(id) => escape_for_terminal_line(id),
            RowId::Lane(lane) => escape_for_terminal_line(lane),
            _ => String::new(),
        };
        let agents = board.workload.agents(config);
        let longest = board
            .routing_rows
            .iter()
            .map(|entry| Span::raw(name(entry)).width())
            .max()
            .unwrap_or(0);
        let label = |agent: &Option<&AgentName>| {
            agent.map_or_else(
                || look.translate(&say!("label.nobody")),
                |agent| escape_for_terminal_line(agent),
            )
        };
        let natural: Vec<usize> = agents
            .iter()
            .map(|agent| Span::raw(label(agent)).width().clamp(3, 10) + 1)
            .collect();
        let first = longest.min(width.saturating_sub(natural.iter().sum()).max(width / 5));
        let spare = (width.saturating_sub(first + natural.iter().sum::<usize>())
            / agents.len().max(1))
        .min(if width > 70 { 5 } else { 2 });
        let mut room = width - first;
        let fits =
            |(_, column): &(_, usize)| room.checked_sub(*column).map(|left| room = left).is_some();
        let agents: Vec<_> = agents
            .iter()
            .zip(natural.iter().map(|column| column + spare))
            .take_while(fits)
            .collect();
        let cell = |text: &str, indent: usize, column: usize, tone| {
            look.span(fit_to_width(&(" ".repeat(indent) + text), column), tone)
        };
        let names = agents
            .iter()
            .map(|(agent, column)| cell(&label(agent), 1, *column, Tone::Muted));
        let line = |entry: &RowId| {
            let route = config
                .registry
                .routes
                .iter()
                .find(|route| matches!(entry, RowId::Route(id) if *id == route.id));
            let tallies = board.workload.counts_for_row(config, entry);
            let load = |&(agent, column): &(&Option<&AgentName>, usize)| {
                let AttemptCounts {
                    total: all,
                    running,
                    queued,
                    ..
                } = tallies.get(agent).copied().unwrap_or_default();
                let leads = route.map_or(all > 0, |route| Some(&route.primary) == *agent);
                let follows = all > 0
                    || route.is_some_and(|route| {
                        route.later_agents.iter().any(|next| Some(next) == *agent)
                    });
                let sign = if leads {
                    "●"
                } else if follows {
                    "○"
                } else {
                    ""
                };
                match running + queued {
                    0 => cell(
                        sign,
                        2,
                        column,
                        if leads { Tone::Plain } else { Tone::Muted },
                    ),
                    busy => cell(&format!("{sign}{busy}"), 2, column, Tone::Accent).bold(),
                }
            };
            [Span::raw(fit_to_width(&name(entry), first))]
                .into_iter()
                .chain(agents.iter().map(load))
                .collect()
        };
        (
            [Span::raw(" ".repeat(first))]
                .into_iter()
                .chain(names)
                .collect(),
            entries.iter().map(line).collect(),
        )
    }
}
