//! Reads the text of slides, charts and SmartArt, which all write paragraphs in the same way.

use super::equation::equation_text;
use super::xml::{self, Node};
use crate::source::readers::package::NodeExt;
use crate::source::readers::styled_text::{Position, StyledText, TextStyle};
use crate::source::readers::symbol_fonts::{self, SymbolFont};

/// A smaller shift of the baseline only aligns the text.
const MIN_SCRIPT_PERCENT: f64 = 5.0;

/// Returns the paragraphs of `body` as one line.
pub fn body_text(body: Node) -> String {
    let paragraphs: Vec<String> = body.children_named("p").map(paragraph_text).collect();
    paragraphs.join(" ").trim().to_owned()
}

pub fn paragraph_text(paragraph: Node) -> String {
    let mut text = StyledText::default();
    for child in xml::elements(paragraph) {
        match child.name() {
            "fld" if child.attr("type") == Some("slidenum") => text.push_plain(" "),
            "r" | "fld" => push_run(child, &mut text),
            "br" => text.push_plain("\n"),
            "m" => text.push_plain(&child.children().map(equation_text).collect::<String>()),
            _ => {}
        }
    }
    text.finish()
}

fn push_run(run: Node, text: &mut StyledText) {
    let properties = run.child("rPr").unwrap_or(run);
    let font = |name| SymbolFont::from_name(properties.child(name)?.attr("typeface")?);
    let symbol_font = font("sym").or(font("latin"));
    let stored = run.child("t").map(xml::text_of).unwrap_or_default();
    // python-pptx writes a line break inside a run as this escape.
    let letters: String = symbol_fonts::decode(&stored.replace("_x000B_", "\n"), font("latin"))
        .chars()
        .map(|c| symbol_fonts::decode_private(c, symbol_font))
        .collect();
    text.push(&letters, run_style(properties));
}

fn run_style(properties: Node) -> TextStyle {
    let position = match properties.attr("baseline").and_then(percentage) {
        Some(offset) if offset >= MIN_SCRIPT_PERCENT => Position::Raised,
        Some(offset) if offset <= -MIN_SCRIPT_PERCENT => Position::Lowered,
        _ => Position::Baseline,
    };
    let is_struck = matches!(properties.attr("strike"), Some("sngStrike" | "dblStrike"));
    TextStyle {
        is_struck,
        position,
    }
}

/// Strict files write `30%`, and the others write thousandths of a percent.
fn percentage(text: &str) -> Option<f64> {
    match text.strip_suffix('%') {
        Some(percent) => percent.parse().ok(),
        None => Some(text.parse::<f64>().ok()? / 1000.0),
    }
}
