//! Reads a PowerPoint presentation: each slide that is not hidden, and then its speaker notes.
//!
//! Text that a layout or a master draws on its slides, such as a notice, is written once, at the
//! end of the first slide that shows it.

mod geometry;
mod order;
mod shapes;
mod template;
#[cfg(test)]
mod tests;
mod text;

use std::collections::{HashMap, HashSet};

use self::geometry::{Bounds, coordinate};
use self::shapes::ShapeReader;
use self::template::{Placeholder, Role, Template};
use self::text::{Bullets, text_blocks};
use super::xml::{self, Node};
use crate::source::readers::block::Block;
use crate::source::readers::package::{NodeExt, Package};
use crate::source::readers::relationships::{Relationships, main_path};
use crate::source::readers::writer::RenditionWriter;
use crate::source::unreadable::Unreadable;

const NOTES_HEADING: &str = "Notes";

struct Presentation<'a> {
    package: Package<'a>,
    out: &'a mut RenditionWriter,
    slide_bounds: Option<Bounds>,
    /// The layouts and masters that have been read, by path.
    backdrops: HashMap<String, Backdrop>,
    written_backdrop_texts: HashSet<String>,
}

/// A layout or a master.
struct Backdrop {
    template: Template,
    /// Its own text, until a slide shows it.
    unwritten: Vec<Block>,
    /// The path of a layout's master, if the layout shows the master's shapes.
    shown_master: Option<String>,
}

pub fn read_pptx(bytes: &[u8], out: &mut RenditionWriter) -> Result<(), Unreadable> {
    let mut package = Package::open(bytes)?;
    let path = main_path(&mut package, "ppt/presentation.xml")?;
    let text = package.require_text(&path)?;
    let document = xml::parse(&text)?;
    let root = document.root_element();
    let links = Relationships::read(&mut package, &path)?;

    let mut presentation = Presentation {
        package,
        out,
        slide_bounds: slide_bounds(root),
        backdrops: HashMap::new(),
        written_backdrop_texts: HashSet::new(),
    };
    let mut number: u32 = xml::number_attr(root, "firstSlideNum").unwrap_or(1);
    for slide in root
        .children_named("sldIdLst")
        .flat_map(|list| list.children_named("sldId"))
    {
        presentation.write_slide(links.require_path(slide, "id")?, number)?;
        number = number.saturating_add(1);
    }
    Ok(())
}

impl Presentation<'_> {
    fn write_slide(&mut self, path: &str, number: u32) -> Result<(), Unreadable> {
        let text = self.package.require_text(path)?;
        let document = xml::parse(&text)?;
        let root = document.root_element();
        if xml::flag(root, "show") == Some(false) {
            return Ok(());
        }
        let links = Relationships::read(&mut self.package, path)?;
        let layout_path = links.path_of_kind("slideLayout");
        if let Some(layout_path) = layout_path {
            self.load_layout(layout_path)?;
        }

        let layout = layout_path.and_then(|path| self.backdrops.get(path));
        let no_template = Template::default();
        let mut reader = ShapeReader {
            package: &mut self.package,
            links: &links,
            out: self.out,
            slide_bounds: self.slide_bounds,
            template: Some(layout.map_or(&no_template, |layout| &layout.template)),
        };
        let blocks = reader.read(root)?;
        self.out.start_slide(number);
        self.out.blocks(&blocks);
        if shows_backdrop(root) {
            let master_path = layout.and_then(|layout| layout.shown_master.clone());
            for path in layout_path.into_iter().chain(master_path.as_deref()) {
                self.write_backdrop(path);
            }
        }
        self.write_notes(&links)
    }

    fn load_layout(&mut self, path: &str) -> Result<(), Unreadable> {
        if self.backdrops.contains_key(path) {
            return Ok(());
        }
        let links = Relationships::read(&mut self.package, path)?;
        if let Some(master_path) = links.path_of_kind("slideMaster")
            && !self.backdrops.contains_key(master_path)
        {
            let master_links = Relationships::read(&mut self.package, master_path)?;
            self.load_backdrop(master_path, &master_links)?;
        }
        self.load_backdrop(path, &links)
    }

    fn load_backdrop(&mut self, path: &str, links: &Relationships) -> Result<(), Unreadable> {
        let Some(text) = self.package.read_text(path)? else {
            return Ok(());
        };
        let document = xml::parse(&text)?;
        let root = document.root_element();
        let master_path = links.path_of_kind("slideMaster");
        let template = match master_path.and_then(|path| self.backdrops.get(path)) {
            Some(master) => Template::read(root, &master.template),
            None => Template::read(root, &Template::default()),
        };
        let mut reader = ShapeReader {
            package: &mut self.package,
            links,
            out: self.out,
            slide_bounds: self.slide_bounds,
            template: None,
        };
        let shown_master = if shows_backdrop(root) {
            master_path
        } else {
            None
        };
        let backdrop = Backdrop {
            template,
            unwritten: reader.read(root)?,
            shown_master: shown_master.map(str::to_owned),
        };
        self.backdrops.insert(path.to_owned(), backdrop);
        Ok(())
    }

    fn write_backdrop(&mut self, path: &str) {
        let Some(backdrop) = self.backdrops.get_mut(path) else {
            return;
        };
        for block in std::mem::take(&mut backdrop.unwritten) {
            let text = block.text().trim().to_owned();
            if self.written_backdrop_texts.insert(text) {
                self.out.blocks(&[block]);
            }
        }
    }

    fn write_notes(&mut self, links: &Relationships) -> Result<(), Unreadable> {
        let Some(text) = links.read_kind(&mut self.package, "notesSlide")? else {
            return Ok(());
        };
        let document = xml::parse(&text)?;
        let shapes = xml::find(document.root_element(), &["cSld", "spTree"]).map(xml::elements);
        let mut blocks = Vec::new();
        for shape in shapes.unwrap_or_default() {
            if Placeholder::of_shape(shape).is_none_or(|placeholder| placeholder.role == Role::Body)
                && let Some(body) = shape.child("txBody")
            {
                blocks.extend(text_blocks(body, Bullets::default()));
            }
        }
        if !blocks.is_empty() {
            self.out.heading(2, NOTES_HEADING);
            self.out.blocks(&blocks);
        }
        Ok(())
    }
}

fn slide_bounds(presentation: Node) -> Option<Bounds> {
    let size = presentation.child("sldSz")?;
    Some(Bounds::from_size(
        coordinate(size, "cx")?,
        coordinate(size, "cy")?,
    ))
}

/// Whether a slide shows the shapes of its layout, or a layout those of its master.
fn shows_backdrop(root: Node) -> bool {
    xml::flag(root, "showMasterSp") != Some(false)
}
