//! Collects the visible shapes of a slide, or those that a layout or a master draws behind it.

use super::geometry::{Bounds, Transform};
use super::order::{Shape, reading_order};
use super::template::{Inherited, Placeholder, Role, Template};
use super::text::{table_block, text_blocks};
use crate::source::readers::block::Block;
use crate::source::readers::office::drawing_text::body_text;
use crate::source::readers::office::graphic::read_graphic;
use crate::source::readers::office::xml::{self, Node};
use crate::source::readers::package::{NodeExt, Package};
use crate::source::readers::relationships::Relationships;
use crate::source::readers::writer::RenditionWriter;
use crate::source::unreadable::Unreadable;

pub struct ShapeReader<'a, 'bytes> {
    pub package: &'a mut Package<'bytes>,
    pub links: &'a Relationships,
    pub out: &'a mut RenditionWriter,
    pub slide_bounds: Option<Bounds>,
    /// This is `None` for a layout or a master, whose placeholders hold only prompts.
    pub template: Option<&'a Template>,
}

#[derive(Default)]
struct Found {
    titles: Vec<Block>,
    shapes: Vec<Shape>,
    /// The shapes whose position nothing gives.
    unplaced: Vec<Block>,
}

impl ShapeReader<'_, '_> {
    /// Returns the title, and then the other shapes in reading order.
    pub fn read(&mut self, root: Node) -> Result<Vec<Block>, Unreadable> {
        let mut found = Found::default();
        if let Some(tree) = xml::find(root, &["cSld", "spTree"]) {
            self.read_group(tree, None, &mut found)?;
        }
        let mut blocks = found.titles;
        for shape in reading_order(&found.shapes) {
            blocks.extend_from_slice(&shape.blocks);
        }
        blocks.extend(found.unplaced);
        Ok(blocks)
    }

    fn read_group(
        &mut self,
        group: Node,
        transform: Option<Transform>,
        found: &mut Found,
    ) -> Result<(), Unreadable> {
        for shape in xml::elements(group) {
            if is_hidden(shape) {
                continue;
            }
            let own_bounds = Bounds::of_shape(shape);
            let bounds = own_bounds
                .map(|bounds| transform.map_or(bounds, |transform| transform.apply(bounds)));
            match shape.name() {
                "grpSp" => {
                    let frames = Bounds::inside_group(shape).zip(bounds);
                    let inside = frames.map(|(inner, outer)| Transform { inner, outer });
                    found.shapes.extend(bounds.map(|bounds| Shape {
                        bounds,
                        blocks: Vec::new(),
                    }));
                    self.read_group(shape, inside.or(transform), found)?;
                }
                "sp" | "graphicFrame" | "pic" => self.read_shape(shape, bounds, found)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn read_shape(
        &mut self,
        shape: Node,
        bounds: Option<Bounds>,
        found: &mut Found,
    ) -> Result<(), Unreadable> {
        let placeholder = Placeholder::of_shape(shape);
        let role = placeholder.map(|placeholder| placeholder.role);
        let inherited = match (placeholder, self.template) {
            (None, _) => Inherited::default(),
            (Some(placeholder), Some(template)) => template.inherited_by(placeholder),
            (Some(_), None) => return Ok(()),
        };
        let bounds = bounds.or(inherited.bounds);
        let is_off_slide = bounds
            .zip(self.slide_bounds)
            .is_some_and(|(bounds, slide)| !bounds.touches(slide));
        if is_off_slide || role == Some(Role::SlideNumber) {
            return Ok(());
        }

        let blocks = match shape.child("txBody") {
            Some(body) if role == Some(Role::Title) => {
                found.titles.push(Block::Heading {
                    level: 1,
                    text: body_text(body),
                });
                return Ok(());
            }
            Some(body) => text_blocks(body, inherited.bullets),
            None => self.read_objects(shape)?,
        };
        let may_be_card = shape.name() == "sp" && placeholder.is_none();
        match bounds {
            Some(bounds) if may_be_card || !blocks.is_empty() => {
                found.shapes.push(Shape { bounds, blocks })
            }
            _ => found.unplaced.extend(blocks),
        }
        Ok(())
    }

    fn read_objects(&mut self, node: Node) -> Result<Vec<Block>, Unreadable> {
        if node.name() == "tbl" {
            return Ok(vec![table_block(node)]);
        }
        let mut blocks = read_graphic(node, self.package, self.links, self.out)?;
        for child in xml::elements(node) {
            blocks.extend(self.read_objects(child)?);
        }
        Ok(blocks)
    }
}

fn is_hidden(shape: Node) -> bool {
    let properties = shape
        .first_element_child()
        .and_then(|first| first.child("cNvPr"));
    properties.and_then(|properties| xml::flag(properties, "hidden")) == Some(true)
}
