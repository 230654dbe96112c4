//! Opens an HWPX file, and reads the definitions in its header.

use std::collections::HashMap;

use roxmltree::Node;

use super::model::{Document, Head, HeadKind, Item, Paragraph, Styles};
use super::numbering::{Level, MAX_LEVELS, Numbering, numerals_named};
use super::xml_body::{self, is_set, number};
use crate::source::readers::package::{NodeExt, Package, parse_xml};
use crate::source::readers::styled_text::{Position, TextStyle};
use crate::source::unreadable::Unreadable;

const CONTENTS: &str = "Contents/content.hpf";
const HEADER: &str = "Contents/header.xml";
const MANIFEST: &str = "META-INF/manifest.xml";

pub fn parse(package: &mut Package) -> Result<Document, Unreadable> {
    let contents = package.read_text(CONTENTS)?;
    let contents = contents.as_deref().map(parse_xml).transpose();
    if is_encrypted(package)? {
        return Err(match contents {
            Ok(Some(xml)) if is_set(xml.root_element(), "distribution") => Unreadable::Locked,
            _ => Unreadable::Password,
        });
    }

    let mut names = match contents? {
        Some(contents) => listed_sections(contents.root_element(), package),
        None => Vec::new(),
    };
    if names.is_empty() {
        names = numbered_files("section", package);
    }
    if names.is_empty() {
        return Err(Unreadable::damaged("the document has no section"));
    }
    let mut paragraphs = Vec::new();
    for name in names {
        paragraphs.extend(read_paragraphs(&name, package)?);
    }
    for name in numbered_files("masterpage", package) {
        let items = vec![Item::Footer(read_paragraphs(&name, package)?)];
        paragraphs.push(Paragraph { shape: 0, items });
    }

    let styles = match package.read_text(HEADER)? {
        Some(header) => read_styles(parse_xml(&header)?.root_element()),
        None => Styles::default(),
    };
    Ok(Document { styles, paragraphs })
}

fn is_encrypted(package: &mut Package) -> Result<bool, Unreadable> {
    let manifest = package.read_text(MANIFEST)?;
    Ok(manifest.is_some_and(|text| text.contains("encryption-data")))
}

/// Returns the names of the sections' files in reading order.
fn listed_sections<'a>(contents: Node<'a, 'a>, package: &Package) -> Vec<String> {
    let named = |name| {
        contents
            .descendants()
            .filter(move |node| node.name() == name)
    };
    let mut files: HashMap<_, _> = named("item")
        .filter_map(|item| Some((item.attr("id")?, item.attr("href")?)))
        .collect();
    let mut names = Vec::new();
    for reference in named("itemref") {
        let file = reference.attr("idref").and_then(|id| files.remove(id));
        let file = file.unwrap_or_default().trim_start_matches(['.', '/']);
        // The reading order also lists the header and scripts.
        if !file.to_lowercase().contains("section") {
            continue;
        }
        if package.contains(file) || file.contains('/') {
            names.push(file.to_owned());
        } else {
            names.push(format!("Contents/{file}"));
        }
    }
    names
}

fn numbered_files(stem: &str, package: &Package) -> Vec<String> {
    let names = (0_usize..).map(|index| format!("Contents/{stem}{index}.xml"));
    names.take_while(|name| package.contains(name)).collect()
}

fn read_paragraphs(name: &str, package: &mut Package) -> Result<Vec<Paragraph>, Unreadable> {
    let text = package.require_text(name)?;
    xml_body::parse_section(parse_xml(&text)?.root_element())
}

fn read_styles<'a>(header: Node<'a, 'a>) -> Styles {
    let mut styles = Styles::default();
    let lists = header
        .children_named("refList")
        .flat_map(|node| node.children());
    for node in lists.flat_map(|list| list.children()) {
        let id = number(node, "id").unwrap_or_default();
        match node.name() {
            "charPr" => {
                styles.characters.insert(id, character_style(node));
            }
            "paraPr" => styles.heads.extend(head(node).map(|head| (id, head))),
            "numbering" => {
                styles.numberings.insert(id, numbering(node));
            }
            "bullet" => {
                let bullet = node.attr("char").unwrap_or_default();
                styles.bullets.insert(id, bullet.chars().take(1).collect());
            }
            _ => {}
        }
    }
    styles
}

fn character_style<'a>(node: Node<'a, 'a>) -> TextStyle {
    let position = if node.child("supscript").is_some() {
        Position::Raised
    } else if node.child("subscript").is_some() {
        Position::Lowered
    } else {
        Position::Baseline
    };
    // Hangul does not draw a strike with a 3D line, and many files have one.
    let line = node
        .child("strikeout")
        .and_then(|strike| strike.attr("shape"));
    TextStyle {
        position,
        is_struck: line.is_some_and(|line| line != "NONE" && !line.contains("3D")),
    }
}

fn head<'a>(shape: Node<'a, 'a>) -> Option<Head> {
    let heading = shape.descendants().find(|node| node.name() == "heading")?;
    let id = number(heading, "idRef").unwrap_or_default();
    let kind = match heading.attr("type")? {
        "OUTLINE" => HeadKind::Outline,
        "NUMBER" => HeadKind::Number(id),
        "BULLET" => HeadKind::Bullet(id),
        _ => return None,
    };
    let level = (number(heading, "level").unwrap_or_default() as usize).min(MAX_LEVELS - 1);
    Some(Head { kind, level })
}

fn numbering<'a>(node: Node<'a, 'a>) -> Numbering {
    let heads = node.descendants().filter(|node| node.name() == "paraHead");
    let levels = heads.take(MAX_LEVELS).map(|head| Level {
        numerals: numerals_named(head.attr("numFormat").unwrap_or_default()),
        pattern: head.text().unwrap_or_default().to_owned(),
        start: number(head, "start").unwrap_or(1).max(1),
    });
    Numbering {
        levels: levels.collect(),
    }
}
