//! Reads the text of slides, charts and SmartArt, which all write paragraphs in the same way.

use super::equation::equation_text;
use super::styled_text::{Script, StyledText, TextStyle};
use super::symbols::{self, SymbolFont};
use super::xml::{self, Node};
use crate::source::readers::package::NodeExt;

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
    let letters: String = symbols::decode(&stored.replace("_x000B_", "\n"), font("latin"))
        .chars()
        .map(|c| symbols::decode_private(c, symbol_font))
        .collect();
    text.push(&letters, run_style(properties));
}

fn run_style(properties: Node) -> TextStyle {
    let baseline = properties.attr("baseline").unwrap_or_default();
    let script = match baseline.trim_end_matches('%').parse::<f64>() {
        Ok(offset) if offset > 0.0 => Script::Super,
        Ok(offset) if offset < 0.0 => Script::Sub,
        _ => Script::Normal,
    };
    let is_struck = matches!(properties.attr("strike"), Some("sngStrike" | "dblStrike"));
    TextStyle { is_struck, script }
}
