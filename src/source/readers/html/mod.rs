//! Reads a web page as a browser shows it when no script has run.
//!
//! [`charset`] turns the bytes into text, and [`tree`] parses that. [`walk`] visits the elements
//! that [`style`] finds visible, and gathers their text in a [`flow::Flow`] of blocks.
//! [`links`] adds the addresses of the links that cite a source.

pub mod charset;
mod css;
mod flow;
mod form;
mod links;
mod list;
mod style;
mod table;
mod tree;
mod walk;

#[cfg(test)]
mod tests;

use html5ever::local_name;

use super::block::Block;
use super::writer::RenditionWriter;
use crate::source::unreadable::Unreadable;
use tree::Tree;

/// A `<meta>` that names the charset is looked for in this many bytes.
const MAX_HEAD_BYTES: usize = 16 << 10;

/// Writes a page under its title. `charset` is the one that an HTTP header declared.
pub fn read(
    bytes: &[u8],
    charset: Option<&str>,
    out: &mut RenditionWriter,
) -> Result<(), Unreadable> {
    let tree = parse(bytes, charset)?;
    let blocks = walk::to_blocks(&tree)?;
    if blocks.is_empty() {
        // A page that a script fills in has a title and often a logo, and is still empty.
        let has = |name| tree.elements_named(name).next().is_some();
        if has(local_name!("img")) && !has(local_name!("script")) {
            out.note_picture();
        }
        return Ok(());
    }
    if let Some(title) = tree.elements_named(local_name!("title")).next() {
        let title = title.own_text();
        if !blocks.iter().any(|block| is_heading(block, &title)) {
            out.heading(1, &title);
        }
    }
    out.blocks(&blocks);
    Ok(())
}

/// Returns a page without its title, as a mail program shows it.
pub fn body_blocks(bytes: &[u8], charset: Option<&str>) -> Result<Vec<Block>, Unreadable> {
    walk::to_blocks(&parse(bytes, charset)?)
}

fn parse(bytes: &[u8], declared: Option<&str>) -> Result<Tree, Unreadable> {
    let in_page = meta_charset(bytes);
    let labels = declared.into_iter().chain(in_page.as_deref());
    Tree::parse(&charset::decode(bytes, labels)?)
}

fn meta_charset(bytes: &[u8]) -> Option<String> {
    let head = &bytes[..bytes.len().min(MAX_HEAD_BYTES)];
    let tree = Tree::parse(&String::from_utf8_lossy(head)).ok()?;
    let label = tree.elements_named(local_name!("meta")).find_map(|meta| {
        meta.attribute("charset")
            .or_else(|| charset::first_label(meta.attribute("content")?.as_bytes()))
    })?;
    // A tag that could be read as ASCII is not in UTF-16, whatever it says.
    let encoding = charset::encoding_for(label)?.output_encoding();
    Some(encoding.name().to_owned())
}

fn is_heading(block: &Block, title: &str) -> bool {
    let Block::Heading { text, .. } = block else {
        return false;
    };
    text.split_whitespace().eq(title.split_whitespace())
}
