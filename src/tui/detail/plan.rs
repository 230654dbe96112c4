//! The Plan tab: a task's report in three lines, its steps as a graph, and its state log.

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::{MIN_SIDE_BY_SIDE_WIDTH, TextPage, clip_line, pad_line};
use crate::base::phrase::{Phrase, say};
use crate::base::time::format_date_time;
use crate::base::vocabulary::Vocabulary;
use crate::config::usage::UsageTotal;
use crate::queue::attempt::Attempt;
use crate::queue::task::RESULT;
use crate::task::graph::{self, NodeState, TaskGraphNode};
use crate::task::report::task_timeline;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::message::LoadedTask;
use crate::tui::state::App;
use crate::tui::theme::Tone;

/// A step's box, with its border.
const MIN_BOX_WIDTH: usize = 18;
const MAX_BOX_WIDTH: usize = 34;

pub fn render_plan_tab(page: &mut TextPage, app: &App, LoadedTask { task, report }: &LoadedTask) {
    let appearance = page.appearance;
    page.push_blank_line();
    for line in report.summary[1..].iter() {
        page.push_wrapped(vec![Span::raw(line.clone())]);
    }
    let spent: UsageTotal = task.attempts().filter_map(Attempt::countable_usage).sum();
    if let Some(spent) = spent.phrase() {
        page.push_labelled(&say!("label.cost"), appearance.translate(&spent));
    }
    if let Some(next) = &report.suggestion {
        page.push_bullet(
            &app.keymap.key_label(ConsoleCommand::Suggested),
            Tone::Accent,
            &say!("sheet.suggested", text = &next.text, to = &next.to),
        );
    }
    let nodes = graph::task_graph_nodes(task);
    if !nodes.is_empty() {
        page.push_section_title(&say!(
            "common.because",
            what = say!("tab.plan"),
            why = task
                .contract
                .route_type
                .map_or(Phrase::verbatim("–"), Vocabulary::label)
        ));
    }
    let ranks = graph::group_by_rank(&nodes);
    for (at, rank) in ranks.iter().enumerate() {
        let above: Vec<&String> = at
            .checked_sub(1)
            .into_iter()
            .flat_map(|at| &ranks[at])
            .map(|node| &node.id)
            .collect();
        for row in rank.chunks((page.width / (MIN_BOX_WIDTH + 1)).max(1)) {
            render_step_boxes(page, row, &above);
        }
    }
    page.push_section_title(&say!("report.log"));
    for (at, name, what) in task_timeline(task, appearance.lang) {
        let when = format_date_time(at, &appearance.zone);
        let when = if page.width < MIN_SIDE_BY_SIDE_WIDTH {
            when.get(6..11).unwrap_or_default()
        } else {
            &when
        };
        page.push_hanging(
            vec![appearance.span(format!("{when} "), Tone::Muted)],
            vec![
                Span::raw(format!("{name} ")).bold(),
                appearance.phrase_span(&what, Tone::Plain),
            ],
        );
    }
    let package = &report.evidence_package;
    page.push_section_title(&say!("sheet.package"));
    let parts = [
        (say!("label.sources"), &package.source),
        (say!("label.work"), &package.work_done),
        (say!("label.checks"), &package.verification),
        (say!("label.risk"), &package.risk),
        (say!("label.filed"), &package.path),
    ];
    for (label, entries) in parts {
        entries.iter().enumerate().for_each(|(at, entry)| {
            page.push_labelled(
                &if at == 0 {
                    label.clone()
                } else {
                    Phrase::verbatim("")
                },
                entry,
            )
        });
    }
}

fn step_symbol(state: NodeState) -> (&'static str, Tone) {
    match state {
        NodeState::Ahead | NodeState::Queued => ("·", Tone::Muted),
        NodeState::Skipped => ("–", Tone::Muted),
        NodeState::Running => ("●", Tone::Accent),
        NodeState::Done => ("✓", Tone::Good),
        NodeState::SentBack => ("✗", Tone::Warn),
        NodeState::Held => ("!", Tone::Warn),
        NodeState::Ended => ("✗", Tone::Bad),
    }
}

/// Steps side by side, each with an arrow if it waits. One that does not wait for just the row above says what it waits for.
fn render_step_boxes(page: &mut TextPage, row: &[&TaskGraphNode], above: &[&String]) {
    let (appearance, width) = (
        page.appearance,
        (page.width / row.len())
            .saturating_sub(1)
            .clamp(6, MAX_BOX_WIDTH),
    );
    let mut lines = [(); 3].map(|()| Line::default());
    for node in row {
        let (mark, tone) = step_symbol(node.state);
        let plain =
            node.after.len() == above.len() && above.iter().all(|id| node.after.contains(id));
        let waits = (!plain && !node.after.is_empty())
            .then(|| appearance.span(format!(" ← {}", node.after.join(", ")), Tone::Muted));
        let name = match (&node.agent, node.kind) {
            (Some(agent), _) if !node.id.starts_with(&**agent) => {
                format!(" {} · {agent} ", node.id)
            }
            (_, Some(kind)) => format!(" {} · {} ", node.id, appearance.translate(&kind.label())),
            _ if node.id == RESULT => {
                format!(" {} ", appearance.translate(&say!("report.approval")))
            }
            _ => format!(" {} ", appearance.translate(&say!("label.action"))),
        };
        let arrow = appearance.span(if node.after.is_empty() { "─" } else { "↓" }, tone);
        let title = clip_line(vec![arrow, Span::raw(name).bold()], width - 2);
        let rule = "─".repeat(width - 2 - title.width());
        let tries = node
            .revisions
            .iter()
            .filter(|_| node.revisions.len() > 1)
            .map(|(_, state)| step_symbol(*state))
            .map(|(mark, tone)| appearance.span(mark, tone));
        let state = [appearance.span(
            format!(" {mark} {}  ", appearance.translate(&node.state.label())),
            tone,
        )]
        .into_iter()
        .chain(tries)
        .chain(waits);
        let cells = [
            [appearance.span("╭", tone)]
                .into_iter()
                .chain(title)
                .chain([appearance.span(rule + "╮", tone)])
                .collect(),
            [appearance.span("│", tone)]
                .into_iter()
                .chain(pad_line(clip_line(state.collect(), width - 2), width - 2))
                .chain([appearance.span("│", tone)])
                .collect(),
            appearance
                .span(format!("╰{}╯", "─".repeat(width - 2)), tone)
                .into(),
        ];
        for (line, cell) in lines.iter_mut().zip(cells) {
            line.extend(pad_line(cell, width + 1));
        }
    }
    page.lines.extend(lines);
}
