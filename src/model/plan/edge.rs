//! Edges, as `a -> b, c -> d [label]`.

use super::words::{Link, WORDS};
use crate::model::error::Flaw;
use crate::model::phrase::say;
use crate::model::text::shorten;
use crate::model::words::fold;

/// The longer first, where one holds another.
const ARROWS: [&str; 8] = ["-->", "->", "–>", "—>", "=>", "⟶", "⇒", "➔"];
const LONGEST: usize = 8 << 10;
const ARROW: &str = "→";

pub struct Edge {
    pub line: usize,
    pub from: String,
    pub to: String,
    pub link: Link,
}

pub fn has_arrow(text: &str) -> bool {
    text.contains(ARROW) || ARROWS.iter().any(|arrow| text.contains(arrow))
}

pub fn link(label: &str) -> Link {
    let label = fold(label);
    WORDS.labels.find(|word| label.starts_with(word)).unwrap_or(Link::Then)
}

/// The edges of one chain. Its label is that of its last edge.
pub fn chain(line: usize, written: &str) -> Result<Vec<Edge>, Flaw> {
    let text = ARROWS.iter().fold(written.trim().to_owned(), |text, arrow| text.replace(arrow, ARROW));
    // Round brackets may be part of a name, so they are a label only if they hold one that is known.
    let round = || text.strip_suffix(')')?.rsplit_once('(').filter(|(_, label)| link(label) != Link::Then);
    let square = text.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
    let (names, label) =
        square.filter(|(names, _)| !names.trim_end().ends_with(ARROW)).or_else(round).unwrap_or((&text, ""));
    let names: Vec<&str> = names.split(ARROW).map(str::trim).collect();
    if names.len() < 2 || written.len() > LONGEST || names.contains(&"") {
        return Err(Flaw::at_line(line, say!("problem.bad_edge", text = shorten(written, 80))));
    }
    let edge = |(at, pair): (usize, &[&str])| {
        let link = if at + 2 == names.len() { link(label) } else { Link::Then };
        Edge { line, from: pair[0].to_owned(), to: pair[1].to_owned(), link }
    };
    Ok(names.windows(2).enumerate().map(edge).collect())
}
