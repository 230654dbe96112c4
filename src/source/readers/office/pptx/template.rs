//! What the placeholders of a slide inherit from its layout, and those of a layout from its master.

use std::collections::HashMap;

use super::geometry::Bounds;
use super::text::Bullets;
use crate::source::readers::office::xml::{self, Node};
use crate::source::readers::package::NodeExt;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Title,
    Body,
    Date,
    Footer,
    Header,
    SlideNumber,
}

#[derive(Clone, Copy)]
pub struct Placeholder {
    pub role: Role,
    index: Option<u32>,
}

#[derive(Clone, Copy, Default)]
pub struct Inherited {
    pub bounds: Option<Bounds>,
    pub bullets: Bullets,
}

/// The placeholders of a layout or a master.
#[derive(Default)]
pub struct Template {
    by_index: HashMap<u32, Inherited>,
    by_role: HashMap<Role, Inherited>,
}

impl Placeholder {
    pub fn of_shape(shape: Node) -> Option<Self> {
        let node = xml::find(shape.first_element_child()?, &["nvPr", "ph"])?;
        let role = match node.attr("type") {
            Some("title" | "ctrTitle") => Role::Title,
            Some("dt") => Role::Date,
            Some("ftr") => Role::Footer,
            Some("hdr") => Role::Header,
            Some("sldNum") => Role::SlideNumber,
            _ => Role::Body,
        };
        Some(Self {
            role,
            index: xml::number_attr(node, "idx"),
        })
    }
}

impl Template {
    /// `master` is the master of a layout, and is empty for a master itself.
    pub fn read(root: Node, master: &Self) -> Self {
        let body_bullets = Bullets::read(xml::find(root, &["txStyles", "bodyStyle"]));
        let shapes = xml::find(root, &["cSld", "spTree"]).map(xml::elements);
        let mut template = Self::default();
        for shape in shapes.unwrap_or_default() {
            let Some(placeholder) = Placeholder::of_shape(shape) else {
                continue;
            };
            let base = master
                .by_role
                .get(&placeholder.role)
                .copied()
                .unwrap_or_default();
            let mut bullets =
                Bullets::read(xml::find(shape, &["txBody", "lstStyle"])).over(base.bullets);
            if placeholder.role == Role::Body {
                bullets = bullets.over(body_bullets);
            }
            let inherited = Inherited {
                bounds: Bounds::of_shape(shape).or(base.bounds),
                bullets,
            };
            template
                .by_role
                .entry(placeholder.role)
                .or_insert(inherited);
            if let Some(index) = placeholder.index {
                template.by_index.entry(index).or_insert(inherited);
            }
        }
        for (role, inherited) in &master.by_role {
            template.by_role.entry(*role).or_insert(*inherited);
        }
        template
    }

    pub fn inherited_by(&self, placeholder: Placeholder) -> Inherited {
        let by_index = placeholder
            .index
            .and_then(|index| self.by_index.get(&index));
        by_index
            .or(self.by_role.get(&placeholder.role))
            .copied()
            .unwrap_or_default()
    }
}
