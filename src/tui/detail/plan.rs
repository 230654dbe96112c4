//! The Plan tab: a task's summary, its steps as a graph, its timeline and its evidence package.

use std::ops::Range;

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::{MIN_SIDE_BY_SIDE_WIDTH, Spans, TextPage, clip_line, pad_line};
use crate::base::phrase::{Phrase, say};
use crate::base::time::format_date_time;
use crate::base::vocabulary::Vocabulary;
use crate::config::usage::UsageTotal;
use crate::queue::attempt::Attempt;
use crate::queue::task::{RESULT, Task};
use crate::task::graph::{self, NodeState, TaskGraphNode};
use crate::task::report::{TaskReport, task_timeline};
use crate::tui::keymap::ConsoleCommand;
use crate::tui::message::LoadedTask;
use crate::tui::state::App;
use crate::tui::theme::{Appearance, Tone};

/// Steps move to another row if their boxes, with the borders, would be narrower than this.
const MIN_SHARED_BOX_WIDTH: usize = 18;
const MIN_BOX_WIDTH: usize = 6;
const MAX_BOX_WIDTH: usize = 34;
/// The bytes that hold `14:05` in `07-03 14:05:09`.
const HOUR_AND_MINUTE: Range<usize> = 6..11;

pub fn render_plan_tab(page: &mut TextPage, app: &App, loaded: &LoadedTask) {
    render_summary(page, app, loaded);
    render_graph(page, &loaded.task);
    render_timeline(page, &loaded.task);
    render_evidence_package(page, &loaded.report);
}

fn render_summary(page: &mut TextPage, app: &App, loaded: &LoadedTask) {
    // The last line is the next action, which the Evidence Package below has.
    for line in &loaded.report.summary[..2] {
        page.push_text(line, Tone::Plain);
    }
    let usage: UsageTotal = loaded
        .task
        .attempts()
        .filter_map(Attempt::countable_usage)
        .sum();
    if let Some(cost) = usage.phrase() {
        page.push_labelled(&say!("label.cost"), app.appearance.translate(&cost));
    }
    if let Some(suggestion) = &loaded.report.suggestion {
        let key = app.keymap.key_label(ConsoleCommand::Suggested);
        let phrase = say!(
            "sheet.suggested",
            text = &suggestion.text,
            to = &suggestion.to
        );
        page.push_bullet(&key, Tone::Accent, &phrase);
    }
}

/// Writes a box for each step. Steps of the same rank can run together, and stand side by side.
fn render_graph(page: &mut TextPage, task: &Task) {
    let nodes = graph::task_graph_nodes(task);
    if nodes.is_empty() {
        return;
    }
    let route_type = match task.contract.route_type {
        Some(route_type) => route_type.label(),
        None => Phrase::verbatim("–"),
    };
    page.push_section_title(&say!(
        "common.because",
        what = say!("tab.plan"),
        why = route_type
    ));

    let boxes_per_row = (page.width / (MIN_SHARED_BOX_WIDTH + 1)).max(1);
    let mut rank_above = Vec::new();
    for rank in graph::group_by_rank(&nodes) {
        for row in rank.chunks(boxes_per_row) {
            render_box_row(page, row, &rank_above);
        }
        rank_above = rank;
    }
}

fn render_box_row(page: &mut TextPage, row: &[&TaskGraphNode], rank_above: &[&TaskGraphNode]) {
    let box_width = (page.width / row.len())
        .saturating_sub(1)
        .clamp(MIN_BOX_WIDTH, MAX_BOX_WIDTH);
    let mut lines: [Line; 3] = Default::default();
    for node in row {
        let box_lines = step_box(page.appearance, node, rank_above, box_width);
        for (line, box_line) in lines.iter_mut().zip(box_lines) {
            line.extend(pad_line(box_line, box_width + 1));
        }
    }
    page.lines.extend(lines);
}

/// Returns the three lines of a step's box. The arrow shows that the step waits for another.
///
/// ```text
/// ╭↓ review · vera ──╮
/// │ ✓ done  ✗✓       │
/// ╰──────────────────╯
/// ```
fn step_box(
    appearance: &Appearance,
    node: &TaskGraphNode,
    rank_above: &[&TaskGraphNode],
    width: usize,
) -> [Line<'static>; 3] {
    let inner_width = width - 2;
    let (_, tone) = step_symbol(node.state);

    let arrow = appearance.span(if node.after.is_empty() { "─" } else { "↓" }, tone);
    let name = Span::raw(format!(" {} ", step_name(appearance, node))).bold();
    let title = clip_line(vec![arrow, name], inner_width);
    let rule = "─".repeat(inner_width - title.width());
    let mut top = Line::from(appearance.span("╭", tone));
    top.extend(title);
    top.push_span(appearance.span(rule + "╮", tone));

    let state = clip_line(step_state(appearance, node, rank_above), inner_width);
    let mut middle = Line::from(appearance.span("│", tone));
    middle.extend(pad_line(state, inner_width));
    middle.push_span(appearance.span("│", tone));

    let bottom = appearance.span(format!("╰{}╯", "─".repeat(inner_width)), tone);
    [top, middle, bottom.into()]
}

/// Names a step by its id and its agent, or by its id and its kind if the id names the agent.
fn step_name(appearance: &Appearance, node: &TaskGraphNode) -> String {
    if let Some(agent) = &node.agent
        && !node.id.starts_with(&**agent)
    {
        format!("{} · {agent}", node.id)
    } else if let Some(kind) = node.kind {
        format!("{} · {}", node.id, appearance.translate(&kind.label()))
    } else if node.id == RESULT {
        appearance.translate(&say!("report.approval"))
    } else {
        appearance.translate(&say!("label.action"))
    }
}

/// Describes a step's state, with a symbol for each revision if there are several. It also names
/// the steps that this one waits for, unless those are exactly the rank above.
fn step_state(
    appearance: &Appearance,
    node: &TaskGraphNode,
    rank_above: &[&TaskGraphNode],
) -> Spans {
    let (symbol, tone) = step_symbol(node.state);
    let state = appearance.translate(&node.state.label());
    let mut spans = vec![appearance.span(format!(" {symbol} {state}  "), tone)];

    if node.revisions.len() > 1 {
        for (_, state) in &node.revisions {
            let (symbol, tone) = step_symbol(*state);
            spans.push(appearance.span(symbol, tone));
        }
    }
    let waits_for_rank_above = node.after.len() == rank_above.len()
        && rank_above
            .iter()
            .all(|above| node.after.contains(&above.id));
    if !waits_for_rank_above && !node.after.is_empty() {
        spans.push(appearance.span(format!(" ← {}", node.after.join(", ")), Tone::Muted));
    }
    spans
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

fn render_timeline(page: &mut TextPage, task: &Task) {
    let appearance = page.appearance;
    page.push_section_title(&say!("report.log"));
    for (timestamp, name, event) in task_timeline(task, appearance.lang) {
        let date_time = format_date_time(timestamp, &appearance.zone);
        let time = if page.width < MIN_SIDE_BY_SIDE_WIDTH {
            date_time.get(HOUR_AND_MINUTE).unwrap_or_default()
        } else {
            &date_time
        };
        page.push_hanging(
            vec![appearance.span(format!("{time} "), Tone::Muted)],
            vec![
                Span::raw(format!("{name} ")).bold(),
                appearance.phrase_span(&event, Tone::Plain),
            ],
        );
    }
}

fn render_evidence_package(page: &mut TextPage, report: &TaskReport) {
    page.push_section_title(&say!("package.title"));
    for (label, entries) in report.evidence_package.labelled_fields() {
        render_labelled_list(page, &label, entries);
    }
}

/// Writes the entries one under another, with the label beside the first.
fn render_labelled_list(page: &mut TextPage, label: &Phrase, entries: &[String]) {
    let no_label = Phrase::verbatim("");
    for (index, entry) in entries.iter().enumerate() {
        page.push_labelled(if index == 0 { label } else { &no_label }, entry);
    }
}
