//! Reads the Markdown page of nodes and edges: a table with a row for each step, and lines with arrows.

use super::draft::{PlanDraft, PlanDraftNode};
use super::edge;
use super::words::{EdgeKind, PLAN_VOCABULARY, PlanKey};
use crate::base::error::ParseError;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::fold_spelling;
use crate::document::header::line::{heading_text, list_item_text};

/// None if the text has no table of nodes.
pub fn parse_markdown_plan(text: &str) -> Option<Result<PlanDraft, ParseError>> {
    let lines: Vec<String> = text
        .lines()
        .map(|line| line.trim().replace("**", "").replace('`', ""))
        .collect();
    let ruled = |at: &usize| lines.get(at + 1).is_some_and(|line| is_rule(line));
    let (top, columns) = (0..lines.len())
        .filter(ruled)
        .find_map(|at| Some((at, columns(&lines[at])?)))?;
    Some(draft(&lines, top, &columns))
}

fn draft(
    lines: &[String],
    top: usize,
    columns: &[Option<PlanKey>],
) -> Result<PlanDraft, ParseError> {
    let mut draft = PlanDraft::default();
    let numbered = || lines.iter().map(String::as_str).zip(1..);
    let rows = numbered()
        .skip(top + 2)
        .filter(|(row, _)| !row.is_empty())
        .take_while(|(row, _)| row.contains('|'));
    for (row, line) in rows.filter(|(row, _)| row.contains(char::is_alphanumeric)) {
        draft.add_leaf(
            node(line, columns, row).map_err(|cause| ParseError::at_line(line, cause))?,
        )?;
    }
    // Other sections use arrows in their prose. With no heading for the edges, they are below the table.
    let section = lines.iter().position(|line| opens_edges(line));
    let below = numbered().skip(section.unwrap_or(top) + 1);
    for (text, line) in
        below.take_while(|(text, _)| section.is_none() || heading_text(text).is_none())
    {
        if edge::has_arrow(text)
            && !text.contains('|')
            && !text.starts_with("<!--")
            && heading_text(text).is_none()
        {
            draft.edges.extend(edge::parse_edge_chain(
                line,
                list_item_text(text).unwrap_or(text),
            )?);
        }
    }
    Ok(draft)
}

fn is_rule(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.chars().all(|c| "|-: ".contains(c))
}

fn opens_edges(line: &str) -> bool {
    let title = heading_text(line).map_or(line, |title| list_item_text(title).unwrap_or(title));
    let title = fold_spelling(title.split(['(', '—']).next().unwrap_or(title));
    PLAN_VOCABULARY.edge_headings.contains(&title)
}

fn cells(row: &str) -> Vec<String> {
    let row = row.strip_prefix('|').unwrap_or(row).replace("\\|", "\0");
    row.split('|')
        .map(|cell| cell.trim().replace('\0', "|"))
        .collect()
}

/// What each column holds, if one of them names the steps. A heading may go on: `node = leaf`, `input (handoff)`.
fn columns(row: &str) -> Option<Vec<Option<PlanKey>>> {
    let key = |cell: &String| match PLAN_VOCABULARY
        .keys
        .lookup(cell.split(['(', '=', '/']).next()?)?
    {
        PlanKey::Steps => Some(PlanKey::Id),
        key => Some(key),
    };
    let columns: Vec<_> = cells(row).iter().map(key).collect();
    columns
        .iter()
        .any(|key| matches!(key, Some(PlanKey::Id | PlanKey::Name)))
        .then_some(columns)
}

fn node(line: usize, columns: &[Option<PlanKey>], row: &str) -> Result<PlanDraftNode, Phrase> {
    let mut node = PlanDraftNode {
        line,
        ..PlanDraftNode::default()
    };
    for (key, cell) in columns
        .iter()
        .zip(cells(row))
        .filter(|(_, cell)| cell.contains(char::is_alphanumeric))
    {
        match key {
            Some(PlanKey::Id | PlanKey::Name) if node.name.is_empty() => node.name = cell,
            Some(PlanKey::Id | PlanKey::Name) => node.title = Some(cell),
            Some(PlanKey::Agent | PlanKey::Kind) => node.set_agent_or_kind(&cell, true)?,
            Some(PlanKey::After) => node.links.push((EdgeKind::Then, line, cell)),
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
        Err(say!("problem.nameless_step"))
    } else {
        Ok(node)
    }
}
