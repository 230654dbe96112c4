//! Parses edges that are written with arrows.
//!
//! | Form                      | Example                           |
//! |---------------------------|-----------------------------------|
//! | A chain                   | `draft -> review → main`          |
//! | Several steps on one side | `news, papers -> draft`           |
//! | A label                   | `review -> draft [rework: wrong]` |
//! | A label in round brackets | `draft -> questions (ask-back)`   |

use super::order::shorten_for_error;
use super::words::{EdgeKind, PLAN_VOCABULARY};
use crate::base::error::ParseError;
use crate::base::phrase::say;

const ARROW: &str = "→";
/// The other ways to write [`ARROW`]. `-->` must come before `->`, which is a part of it.
const OTHER_ARROWS: [&str; 8] = ["-->", "->", "–>", "—>", "=>", "⟶", "⇒", "➔"];
const MAX_CHAIN_BYTES: usize = 8 * 1024;

/// An edge as it is written. Either end may name several steps, as `news, papers` does.
pub struct PlanEdge {
    pub line: usize,
    pub from: String,
    pub to: String,
    pub kind: EdgeKind,
}

/// Returns the edges of a chain such as `a -> b -> c [rework]`. A label applies to the last edge.
pub fn parse_edge_chain(line: usize, written: &str) -> Result<Vec<PlanEdge>, ParseError> {
    let mut text = written.trim().to_owned();
    for arrow in OTHER_ARROWS {
        text = text.replace(arrow, ARROW);
    }
    let (chain, label) = split_label(&text);

    let names: Vec<&str> = chain.split(ARROW).map(str::trim).collect();
    if names.len() < 2 || written.len() > MAX_CHAIN_BYTES || names.contains(&"") {
        return Err(bad_edge_error(line, written));
    }

    let mut edges = Vec::new();
    for ends in names.windows(2) {
        edges.push(PlanEdge {
            line,
            from: ends[0].to_owned(),
            to: ends[1].to_owned(),
            kind: EdgeKind::Then,
        });
    }
    if let Some(last) = edges.last_mut() {
        last.kind = edge_kind_from_label(label);
    }
    Ok(edges)
}

/// Returns the chain and its label. The label is empty if there is none.
fn split_label(text: &str) -> (&str, &str) {
    // In `a → [b]`, the brackets hold a name.
    if let Some(rest) = text.strip_suffix(']')
        && let Some((chain, label)) = rest.rsplit_once('[')
        && !chain.trim_end().ends_with(ARROW)
    {
        return (chain, label);
    }
    // Round brackets may be part of a name, so only a known label counts in them.
    if let Some(rest) = text.strip_suffix(')')
        && let Some((chain, label)) = rest.rsplit_once('(')
        && edge_kind_from_label(label) != EdgeKind::Then
    {
        return (chain, label);
    }
    (text, "")
}

pub fn has_arrow(text: &str) -> bool {
    text.contains(ARROW) || OTHER_ARROWS.iter().any(|arrow| text.contains(arrow))
}

/// Returns the kind that a label such as `rework: a wrong figure` starts with. An edge with any
/// other label is an ordinary one.
pub fn edge_kind_from_label(label: &str) -> EdgeKind {
    PLAN_VOCABULARY
        .labels
        .lookup_prefix(label)
        .unwrap_or(EdgeKind::Then)
}

pub fn bad_edge_error(line: usize, written: &str) -> ParseError {
    let cause = say!("problem.bad_edge", text = shorten_for_error(written));
    ParseError::at_line(line, cause)
}
