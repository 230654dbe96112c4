//! Reads a Word document as it looks with all tracked changes accepted.
//!
//! The headers come first, then the body with each note after the block that refers to it, then
//! the footers. The file does not say where its pages break, so the text has no page numbers.

mod body;
mod fields;
mod notes;
mod numbering;
mod runs;
mod styles;
mod table;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use self::body::BodyReader;
use self::notes::{NoteKind, Notes};
use self::numbering::Numbering;
use self::styles::Styles;
use super::xml::{self, Node};
use crate::source::readers::package::{NodeExt, Package};
use crate::source::readers::relationships::{Relationships, main_path};
use crate::source::readers::writer::RenditionWriter;
use crate::source::unreadable::Unreadable;

pub fn read_docx(bytes: &[u8], out: &mut RenditionWriter) -> Result<(), Unreadable> {
    let mut package = Package::open(bytes)?;
    let path = main_path(&mut package, "word/document.xml")?;
    let text = package.require_text(&path)?;
    let document = xml::parse(&text)?;
    let body = document.root_element().child("body");
    let body = body.ok_or_else(|| Unreadable::damaged("the document has no body"))?;

    let links = Relationships::read(&mut package, &path)?;
    let styles = read_linked(&mut package, &links, "styles", Styles::read)?;
    let numbering = read_linked(&mut package, &links, "numbering", |root| {
        Numbering::read(root, &styles)
    })?;
    let has_even_pages = read_linked(&mut package, &links, "settings", |root| {
        xml::is_on(root, "evenAndOddHeaders")
    })?;
    let headers = margin_paths(body, &links, "headerReference", has_even_pages);
    let footers = margin_paths(body, &links, "footerReference", has_even_pages);

    let mut reader = BodyReader {
        package,
        links: Relationships::default(),
        styles,
        numbering,
        notes: Notes::default(),
        out,
    };
    for kind in [NoteKind::Footnote, NoteKind::Endnote] {
        if let Some(path) = links.path_of_kind(kind.link_name()) {
            reader.load_notes(kind, path)?;
        }
    }
    write_margins(&mut reader, &headers)?;
    reader.links = links;
    let blocks = reader.read_body(body)?;
    reader.out.blocks(&blocks);
    write_margins(&mut reader, &footers)
}

/// Reads a file that a document may lack, such as its styles.
fn read_linked<T: Default>(
    package: &mut Package,
    links: &Relationships,
    kind: &str,
    read: impl FnOnce(Node) -> T,
) -> Result<T, Unreadable> {
    match links.read_kind(package, kind)? {
        Some(text) => Ok(read(xml::parse(&text)?.root_element())),
        None => Ok(T::default()),
    }
}

/// Returns the paths of the headers or footers that some page shows. Word also keeps those for
/// first and even pages after they are turned off.
fn margin_paths(
    body: Node,
    links: &Relationships,
    reference: &str,
    has_even_pages: bool,
) -> Vec<String> {
    let mut paths = Vec::new();
    let mut seen = HashSet::new();
    // A section inherits what it does not name from the section before it.
    let mut current = HashMap::new();
    for section in body.descendants().filter(|node| is_current_section(*node)) {
        for node in section.children_named(reference) {
            current.insert(
                node.attr("type").unwrap_or("default"),
                links.linked_path(node, "id"),
            );
        }
        let has_first_page = xml::is_on(section, "titlePg");
        for (pages, is_shown) in [
            ("first", has_first_page),
            ("default", true),
            ("even", has_even_pages),
        ] {
            if is_shown
                && let Some(Some(path)) = current.get(pages)
                && seen.insert(*path)
            {
                paths.push((*path).to_owned());
            }
        }
    }
    paths
}

fn is_current_section(node: Node) -> bool {
    node.name() == "sectPr"
        && node
            .parent()
            .is_some_and(|parent| parent.name() != "sectPrChange")
}

/// Writes headers or footers, without the blocks that an earlier one has too.
fn write_margins(reader: &mut BodyReader, paths: &[String]) -> Result<(), Unreadable> {
    let mut written: HashSet<String> = HashSet::new();
    for path in paths {
        let text = reader.package.require_text(path)?;
        reader.links = Relationships::read(&mut reader.package, path)?;
        let mut blocks = reader.read_blocks(xml::parse(&text)?.root_element())?;
        blocks.retain(|block| !written.contains(block.text().trim()));
        written.extend(blocks.iter().map(|block| block.text().trim().to_owned()));
        reader.out.blocks(&blocks);
    }
    Ok(())
}
