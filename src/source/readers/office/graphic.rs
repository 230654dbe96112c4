//! Reads the objects that both formats embed in the same way: charts, SmartArt and pictures.

use super::chart::chart_blocks;
use super::relationships::Relationships;
use super::smart_art::smart_art_blocks;
use super::xml::{self, Node};
use crate::source::readers::block::Block;
use crate::source::readers::package::{NodeExt, Package};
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
        "chart" => {
            let text = package.require_text(links.require_path(node, "id")?)?;
            chart_blocks(xml::parse(&text)?.root_element())
        }
        "relIds" => {
            let text = package.require_text(links.require_path(node, "dm")?)?;
            Ok(smart_art_blocks(xml::parse(&text)?.root_element()))
        }
        "blip" | "imagedata" => {
            out.note_picture();
            Ok(Vec::new())
        }
        _ => Ok(Vec::new()),
    }
}
