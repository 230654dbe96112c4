//! Writes an equation on one line, as in `(a+b)/2` or `x²`.

use super::xml::{self, Node};
use crate::source::readers::package::NodeExt;
use crate::source::readers::styled_text::Position::{Lowered, Raised};

pub fn equation_text(node: Node) -> String {
    let part = |name| node.child(name).map(equation_text).unwrap_or_default();
    let scripts = || Lowered.write(&part("sub")) + &Raised.write(&part("sup"));
    match node.name() {
        "t" => xml::text_of(node).to_owned(),
        "del" | "moveFrom" => String::new(),
        "r" if node
            .children_named("rPr")
            .any(|style| xml::is_on(style, "vanish")) =>
        {
            String::new()
        }
        "f" => {
            // Without a space, the mixed number 1 1/2 would read as 11/2.
            let space = if follows_digit(node) { " " } else { "" };
            format!("{space}{}/{}", operand(part("num")), operand(part("den")))
        }
        "sSup" | "sSub" | "sSubSup" => part("e") + &scripts(),
        "sPre" => scripts() + &part("e"),
        "limLow" => part("e") + &Lowered.write(&part("lim")),
        "limUpp" => part("e") + &Raised.write(&part("lim")),
        "rad" => format!("{}√{}", Raised.write(&part("deg")), operand(part("e"))),
        "nary" => format!("{}{} {}", sign(node, "chr", "∫"), scripts(), part("e")),
        "func" => format!("{} {}", part("fName"), part("e")),
        "acc" => part("e") + sign(node, "chr", "\u{302}"),
        "d" => {
            let inside = join(node, "e", sign(node, "sepChr", "|"));
            format!(
                "{}{inside}{}",
                sign(node, "begChr", "("),
                sign(node, "endChr", ")")
            )
        }
        "m" => join(node, "mr", "; "),
        "mr" => join(node, "e", ", "),
        "eqArr" => join(node, "e", "; "),
        "oMathPara" => join(node, "oMath", "\n"),
        _ => node.children().map(equation_text).collect(),
    }
}

fn follows_digit(node: Node) -> bool {
    let previous = node.prev_sibling_element().and_then(|run| run.child("t"));
    previous.is_some_and(|text| xml::text_of(text).ends_with(|c: char| c.is_ascii_digit()))
}

/// Returns a sign that the element's properties choose. They are always its first child.
fn sign<'a>(node: Node<'a>, name: &str, default: &'a str) -> &'a str {
    let properties = node.first_element_child();
    properties
        .and_then(|properties| xml::value(properties, name))
        .unwrap_or(default)
}

fn join(node: Node, name: &str, separator: &str) -> String {
    let parts: Vec<String> = node.children_named(name).map(equation_text).collect();
    parts.join(separator)
}

fn operand(text: String) -> String {
    if text
        .chars()
        .all(|c| c.is_alphanumeric() || c == '.' || c == ',')
    {
        text
    } else {
        format!("({text})")
    }
}
