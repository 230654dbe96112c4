//! Edges, as `a -> b, c -> d [label]`.

use super::words::{EdgeKind, PLAN_VOCABULARY};
use crate::base::error::ParseError;
use crate::base::phrase::say;
use crate::base::text::truncate_chars;
use crate::base::vocabulary::fold_spelling;

/// The longer first, where one holds another.
const ARROWS: [&str; 8] = ["-->", "->", "–>", "—>", "=>", "⟶", "⇒", "➔"];
const LONGEST: usize = 8 << 10;
const ARROW: &str = "→";

pub struct PlanEdge {
    pub line: usize,
    pub from: String,
    pub to: String,
    pub kind: EdgeKind,
}

pub fn has_arrow(text: &str) -> bool {
    text.contains(ARROW) || ARROWS.iter().any(|arrow| text.contains(arrow))
}

pub fn edge_kind_from_label(label: &str) -> EdgeKind {
    let label = fold_spelling(label);
    PLAN_VOCABULARY
        .labels
        .find(|word| label.starts_with(word))
        .unwrap_or(EdgeKind::Then)
}

/// The edges of one chain. Its label is that of its last edge.
pub fn parse_edge_chain(line: usize, written: &str) -> Result<Vec<PlanEdge>, ParseError> {
    let text = ARROWS
        .iter()
        .fold(written.trim().to_owned(), |text, arrow| {
            text.replace(arrow, ARROW)
        });
    // Round brackets may be part of a name, so they are a label only if they hold one that is known.
    let round = || {
        text.strip_suffix(')')?
            .rsplit_once('(')
            .filter(|(_, label)| edge_kind_from_label(label) != EdgeKind::Then)
    };
    let square = text
        .strip_suffix(']')
        .and_then(|rest| rest.rsplit_once('['));
    let (names, label) = square
        .filter(|(names, _)| !names.trim_end().ends_with(ARROW))
        .or_else(round)
        .unwrap_or((&text, ""));
    let names: Vec<&str> = names.split(ARROW).map(str::trim).collect();
    if names.len() < 2 || written.len() > LONGEST || names.contains(&"") {
        return Err(ParseError::at_line(
            line,
            say!("problem.bad_edge", text = truncate_chars(written, 80)),
        ));
    }
    let edge = |(at, pair): (usize, &[&str])| {
        let link = if at + 2 == names.len() {
            edge_kind_from_label(label)
        } else {
            EdgeKind::Then
        };
        PlanEdge {
            line,
            from: pair[0].to_owned(),
            to: pair[1].to_owned(),
            kind: link,
        }
    };
    Ok(names.windows(2).enumerate().map(edge).collect())
}
