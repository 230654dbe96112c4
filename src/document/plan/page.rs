//! Reads a plan that is a Markdown page: a table with a row for each step, and lines with arrows.
//!
//! ```text
//! | node    | sub agent      | guard                    |
//! |---------|----------------|--------------------------|
//! | Compare | mason          | Each figure cites a line |
//! | Recount | review session | The values match         |
//!
//! ## Edges
//! Compare -> Recount
//! ```

use super::draft::{DraftNode, NodeLink, PlanDraft};
use super::edge::{self, PlanEdge};
use super::words::{EdgeKind, PLAN_VOCABULARY, PlanKey};
use crate::base::error::ParseError;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::fold_spelling;
use crate::document::handoff::lines::is_table_rule;
use crate::document::header::line::{heading_text, list_item_text};

/// The table that lists the steps.
struct StepTable {
    /// The index of the line with the columns' headings.
    heading_index: usize,
    /// What each column holds. `None` is a column that Sophie ignores.
    columns: Vec<Option<PlanKey>>,
}

/// Reads the page, or returns `None` if the text has no table of steps.
pub fn parse_markdown_plan(text: &str) -> Result<Option<PlanDraft>, ParseError> {
    let lines: Vec<String> = text
        .lines()
        .map(|line| line.trim().replace("**", "").replace('`', ""))
        .collect();
    let Some(table) = find_step_table(&lines) else {
        return Ok(None);
    };

    let mut draft = PlanDraft::default();
    let first_row = table.heading_index + 2;
    for (index, row) in lines.iter().enumerate().skip(first_row) {
        if !row.is_empty() && !row.contains('|') {
            break;
        }
        if row.contains(char::is_alphanumeric) {
            let line = index + 1;
            let node = parse_row(line, &table.columns, row)
                .map_err(|cause| ParseError::at_line(line, cause))?;
            draft.add_leaf(node)?;
        }
    }
    draft.edges = parse_edges(&lines, &table)?;
    Ok(Some(draft))
}

/// Returns the first table that has a column for the steps' ids or names.
fn find_step_table(lines: &[String]) -> Option<StepTable> {
    for (heading_index, pair) in lines.windows(2).enumerate() {
        if !is_table_rule(&pair[1]) {
            continue;
        }
        let headings = table_cells(&pair[0]);
        let columns: Vec<_> = headings.iter().map(|text| column_key(text)).collect();
        if columns.contains(&Some(PlanKey::Id)) || columns.contains(&Some(PlanKey::Name)) {
            return Some(StepTable {
                heading_index,
                columns,
            });
        }
    }
    None
}

/// Returns what a column holds. Its heading may go on, as in `node = leaf` or `input (handoff)`.
fn column_key(heading: &str) -> Option<PlanKey> {
    let name = heading.split(['(', '=', '/']).next()?;
    match PLAN_VOCABULARY.keys.lookup(name)? {
        PlanKey::Steps => Some(PlanKey::Id),
        key => Some(key),
    }
}

/// Splits a row at its bars. A bar after a backslash is part of a cell.
fn table_cells(row: &str) -> Vec<String> {
    const ESCAPED_BAR: &str = "\0";
    let row = row.strip_prefix('|').unwrap_or(row);
    row.replace("\\|", ESCAPED_BAR)
        .split('|')
        .map(|cell| cell.trim().replace(ESCAPED_BAR, "|"))
        .collect()
}

fn parse_row(line: usize, columns: &[Option<PlanKey>], row: &str) -> Result<DraftNode, Phrase> {
    let mut node = DraftNode {
        line,
        ..DraftNode::default()
    };
    for (key, cell) in columns.iter().zip(table_cells(row)) {
        if !cell.contains(char::is_alphanumeric) {
            continue;
        }
        match key {
            Some(PlanKey::Id | PlanKey::Name) if node.name.is_empty() => node.name = cell,
            Some(PlanKey::Id | PlanKey::Name) => node.title = Some(cell),
            Some(PlanKey::Agent | PlanKey::Kind) => node.set_kind_or_agent(&cell)?,
            Some(PlanKey::After) => node.links.push(NodeLink {
                kind: EdgeKind::Then,
                line,
                name: cell,
            }),
            Some(PlanKey::Purpose) => node.brief.purpose = Some(cell),
            Some(PlanKey::Input) => node.brief.input = Some(cell),
            Some(PlanKey::Output) => node.brief.output = Some(cell),
            Some(PlanKey::Scope) => node.brief.scope = Some(cell),
            Some(PlanKey::Forbidden) => node.brief.forbidden = Some(cell),
            Some(PlanKey::DoneWhen) => node.brief.done_when = Some(cell),
            _ => {}
        }
    }

    if node.name.is_empty() {
        return Err(say!("problem.nameless_step"));
    }
    Ok(node)
}

/// Reads the lines with an arrow in the `Edges` section, because other sections use arrows in
/// their prose. On a page without that section, all such lines below the table are edges.
fn parse_edges(lines: &[String], table: &StepTable) -> Result<Vec<PlanEdge>, ParseError> {
    let edges_heading = lines.iter().position(|line| is_edges_heading(line));
    let start = edges_heading.unwrap_or(table.heading_index) + 1;

    let mut edges = Vec::new();
    for (index, text) in lines.iter().enumerate().skip(start) {
        let is_heading = heading_text(text).is_some();
        if is_heading && edges_heading.is_some() {
            break;
        }
        if !is_heading && edge::has_arrow(text) && !text.contains('|') && !text.starts_with("<!--")
        {
            let chain = list_item_text(text).unwrap_or(text);
            edges.extend(edge::parse_edge_chain(index + 1, chain)?);
        }
    }
    Ok(edges)
}

/// Whether the line is a title such as `Edges`, `## Edges` or `## 2. Edges (three)`.
fn is_edges_heading(line: &str) -> bool {
    let title = match heading_text(line) {
        Some(heading) => list_item_text(heading).unwrap_or(heading),
        None => line,
    };
    let before_remark = title.split(['(', '—']).next().unwrap_or(title);
    PLAN_VOCABULARY
        .edge_headings
        .contains(&fold_spelling(before_remark))
}
