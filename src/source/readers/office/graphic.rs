//! Reads the objects that both formats embed in the same way: charts, SmartArt and pictures.

use super::chart::chart_blocks;
use super::drawing_text::body_text;
use super::smart_art::smart_art_blocks;
use super::xml::{self, Node};
use crate::source::readers::block::Block;
use crate::source::readers::package::{NodeExt, Package, embedded_gap};
use crate::source::readers::relationships::Relationships;
use crate::source::readers::writer::RenditionWriter;
use crate::source::unreadable::Unreadable;

/// Returns what `node` shows if it is a chart or SmartArt, and notes it if it is a picture.
pub fn read_graphic(
    node: Node,
    package: &mut Package,
    links: &Relationships,
    out: &mut RenditionWriter,
) -> Result<Vec<Block>, Unreadable> {
    match node.name() {
        "chart" => read_chart(package, links.require_path(node, "id")?),
        "relIds" => {
            let text = package.require_text(links.require_path(node, "dm")?)?;
            Ok(smart_art_blocks(xml::parse(&text)?.root_element()))
        }
        "oleObj" | "OLEObject" => {
            // An embedded worksheet or equation is shown as a picture, whose figures are not read.
            if let Some(path) = links.linked_path(node, "id") {
                out.note_gap(embedded_gap(path));
            }
            Ok(Vec::new())
        }
        "blip" | "imagedata" => {
            out.note_picture();
            Ok(Vec::new())
        }
        _ => Ok(Vec::new()),
    }
}

/// Reads a chart and the text boxes that are drawn on it, which often give its unit or source.
pub fn read_chart(package: &mut Package, path: &str) -> Result<Vec<Block>, Unreadable> {
    let text = package.require_text(path)?;
    let mut blocks = chart_blocks(xml::parse(&text)?.root_element())?;
    let links = Relationships::read(package, path)?;
    if let Some(text) = links.read_kind(package, "chartUserShapes")? {
        let shapes = xml::parse(&text)?;
        let bodies = shapes.descendants().filter(|node| node.name() == "txBody");
        blocks.extend(bodies.map(|body| Block::Paragraph(body_text(body))));
    }
    Ok(blocks)
}
