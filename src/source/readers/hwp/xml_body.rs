//! Parses the sections of an HWPX file.

use roxmltree::Node;

use super::model::{Item, Paragraph, ParagraphBuilder, Part, TableCell, deeper, text_setting};
use super::numbering::numerals_named;
use super::symbols;
use crate::source::readers::package::NodeExt;
use crate::source::unreadable::Unreadable;

type Element<'a> = Node<'a, 'a>;

pub fn parse_section(root: Element) -> Result<Vec<Paragraph>, Unreadable> {
    Parser::default().paragraphs(root, 0)
}

pub fn number(node: Element, attribute: &str) -> Option<u32> {
    node.attr(attribute)?.trim().parse().ok()
}

pub fn is_set(node: Element, attribute: &str) -> bool {
    matches!(node.attr(attribute), Some("1" | "true"))
}

/// Parses one list of paragraphs.
#[derive(Default)]
struct Parser {
    builder: ParagraphBuilder,
    /// The character shape of the current run.
    shape: u32,
    /// Whether a tracked deletion is open. It may span paragraphs.
    is_deleting: bool,
}

/// Returns the paragraphs of a cell, a note or anything else that has its own.
fn inner_paragraphs(owner: Element, depth: usize) -> Result<Vec<Paragraph>, Unreadable> {
    Parser::default().paragraphs(owner, deeper(depth)?)
}

impl Parser {
    fn paragraphs(mut self, owner: Element, depth: usize) -> Result<Vec<Paragraph>, Unreadable> {
        let lists = std::iter::once(owner).chain(owner.children_named("subList"));
        let mut paragraphs = Vec::new();
        for node in lists.flat_map(|list| list.children_named("p")) {
            self.children(node, depth)?;
            let shape = number(node, "paraPrIDRef").unwrap_or_default();
            paragraphs.extend(std::mem::take(&mut self.builder).finish(shape));
        }
        Ok(paragraphs)
    }

    fn children(&mut self, parent: Element, depth: usize) -> Result<(), Unreadable> {
        for node in parent.children() {
            match node.name() {
                "deleteBegin" => self.is_deleting = true,
                "deleteEnd" => self.is_deleting = false,
                "run" => {
                    self.shape = number(node, "charPrIDRef").unwrap_or_default();
                    self.children(node, deeper(depth)?)?;
                }
                "t" | "ctrl" => self.children(node, deeper(depth)?)?,
                "switch" => {
                    if let Some(branch) = readable_branch(node) {
                        self.children(branch, deeper(depth)?)?;
                    }
                }
                _ if self.is_deleting => self.builder.note_deletion(),
                _ if node.is_text() && parent.name() == "t" => {
                    self.push_text(node.text().unwrap_or_default());
                }
                _ => self.element(node, depth)?,
            }
        }
        Ok(())
    }

    /// Hidden comments, memos, bookmarks and page numbers are among what this passes over.
    fn element(&mut self, node: Element, depth: usize) -> Result<(), Unreadable> {
        let attribute = |name| node.attr(name).unwrap_or_default();
        let child_text = |name| {
            node.child(name)
                .and_then(|child| child.text())
                .unwrap_or_default()
        };
        let (builder, shape) = (&mut self.builder, self.shape);
        match node.name() {
            "tab" | "nbSpace" | "fwSpace" => self.push_text(" "),
            "lineBreak" => self.push_text("\n"),
            // The format's schema has the second spelling.
            "hyphen" | "hypen" => self.push_text("-"),
            "footNote" | "endNote" => builder.push(Item::Note(inner_paragraphs(node, depth)?)),
            "header" => builder.push(Item::Header(inner_paragraphs(node, depth)?)),
            "footer" => builder.push(Item::Footer(inner_paragraphs(node, depth)?)),
            "secPr" => builder.push(Item::Section {
                outline_numbering: number(node, "outlineShapeIDRef").unwrap_or_default(),
            }),
            "autoNum" => self.push_text(&automatic_number(node)),
            "compose" => {
                let has_frame = node.attr("circleType") != Some("CHAR");
                self.push_text(&symbols::overlapped(attribute("composeText"), has_frame));
            }
            "dutmal" => builder.push_ruby(child_text("mainText"), child_text("subText"), shape),
            "fieldBegin" => builder.start_field(guide_text(node)),
            "fieldEnd" => builder.end_field(),
            "checkBtn" | "radioBtn" => {
                builder.push_choice(attribute("value") == "CHECKED", attribute("caption"), shape);
            }
            "btn" => builder.push_apart(attribute("caption"), shape),
            "comboBox" => builder.push_apart(attribute("selectedValue"), shape),
            "edit" if attribute("passwordChar").trim().is_empty() => {
                builder.push_apart(child_text("text"), shape);
            }
            "equation" => {
                builder.push_apart(child_text("script"), shape);
                let parts = object_parts(node, depth)?;
                let is_inline = false;
                builder.push(Item::Object { parts, is_inline });
            }
            name if is_object(name) => builder.push(Item::Object {
                parts: object_parts(node, depth)?,
                is_inline: node
                    .child("pos")
                    .is_none_or(|pos| is_set(pos, "treatAsChar")),
            }),
            _ => {}
        }
        Ok(())
    }

    fn push_text(&mut self, text: &str) {
        self.builder.push_text(text, self.shape);
    }
}

/// A switch has content for newer versions of Hangul and a default for the others. The default for
/// a chart is an OLE object, which cannot be read.
fn readable_branch(switch: Element<'_>) -> Option<Element<'_>> {
    let mut cases = switch.children_named("case");
    let chart = cases.find(|case| case.child("chart").is_some());
    chart.or(switch.child("default")).or(switch.child("case"))
}

fn is_object(name: &str) -> bool {
    let is_figure = matches!(name, "rect" | "ellipse" | "arc" | "polygon" | "curve");
    let is_line = matches!(name, "line" | "connectLine");
    let is_embedded = matches!(name, "pic" | "video" | "ole" | "chart");
    is_figure || is_line || is_embedded || matches!(name, "tbl" | "container" | "textart")
}

fn automatic_number(node: Element) -> String {
    if !matches!(node.attr("numType"), Some("PICTURE" | "TABLE" | "EQUATION")) {
        return String::new();
    }
    let format = node.child("autoNumFormat");
    let setting = |name| format.and_then(|node| node.attr(name)).unwrap_or_default();
    let number = numerals_named(setting("type")).write(number(node, "num").unwrap_or(1));
    format!("{}{number}{}", setting("prefixChar"), setting("suffixChar"))
}

fn guide_text(field: Element) -> Option<String> {
    if field.attr("type") != Some("CLICK_HERE") || is_set(field, "dirty") {
        return None;
    }
    let parameters = field.child("parameters")?;
    let parameter = |name| {
        let mut nodes = parameters.children();
        nodes.find(|node| node.attr("name") == Some(name))?.text()
    };
    match parameter("Direction") {
        Some(guide) => Some(guide.to_owned()),
        None => text_setting(parameter("Command")?, "Direction"),
    }
}

/// Returns what a table or a drawing shows, with its caption.
fn object_parts(object: Element, depth: usize) -> Result<Vec<Part>, Unreadable> {
    let mut parts = Vec::new();
    match object.name() {
        "tbl" => parts.push(Part::Table(cells(object, depth)?)),
        "textart" => {
            // Hangul writes a line break in this attribute as the two control pictures.
            let text = object.attr("text").unwrap_or_default();
            parts.push(Part::Text(text.replace(['␍', '␊'], "\n")));
        }
        "pic" | "video" => parts.push(Part::Picture),
        "ole" => parts.push(Part::OleObject),
        "chart" => {
            let path = object.attr("chartIDRef").unwrap_or("chart");
            parts.push(Part::Chart(path.to_owned()));
        }
        _ => {}
    }
    for child in object.children() {
        if child.name() == "drawText" {
            parts.push(Part::Paragraphs(inner_paragraphs(child, depth)?));
        } else if is_object(child.name()) {
            parts.extend(object_parts(child, deeper(depth)?)?);
        }
    }
    if let Some(node) = object.child("caption") {
        let caption = Part::Paragraphs(inner_paragraphs(node, depth)?);
        match node.attr("side") {
            Some("BOTTOM" | "RIGHT") => parts.push(caption),
            _ => parts.insert(0, caption),
        }
    }
    Ok(parts)
}

fn cells(table: Element, depth: usize) -> Result<Vec<TableCell>, Unreadable> {
    let mut cells = Vec::new();
    for (row_index, row) in table.children_named("tr").enumerate() {
        for (column_index, cell) in row.children_named("tc").enumerate() {
            let value = |child, name| Some(number(cell.child(child)?, name)? as usize);
            cells.push(TableCell {
                row: value("cellAddr", "rowAddr")
                    .unwrap_or_default()
                    .max(row_index),
                column: value("cellAddr", "colAddr").unwrap_or(column_index),
                row_span: value("cellSpan", "rowSpan").unwrap_or(1),
                column_span: value("cellSpan", "colSpan").unwrap_or(1),
                paragraphs: inner_paragraphs(cell, depth)?,
            });
        }
    }
    Ok(cells)
}
