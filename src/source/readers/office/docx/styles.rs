//! The styles of a Word document, as far as they change what its text says.

use std::collections::HashMap;

use crate::source::readers::office::xml::{self, Node};
use crate::source::readers::package::NodeExt;
use crate::source::readers::styled_text::{Position, TextStyle};
use crate::source::readers::symbol_fonts::SymbolFont;

/// A chain of styles is followed only so far, since they can be based on each other in a circle.
const MAX_BASE_STYLES: usize = 32;

#[derive(Default)]
pub struct Styles {
    by_id: HashMap<String, Format>,
    default_paragraph: Format,
}

/// The properties that a style, a paragraph or a run sets. The others are inherited.
#[derive(Clone, Copy, Default)]
pub struct Format {
    /// The top level is 0, and 9 is body text.
    pub outline_level: Option<usize>,
    pub list_id: Option<u32>,
    pub list_level: Option<usize>,
    pub is_hidden: Option<bool>,
    is_struck: Option<bool>,
    is_struck_twice: Option<bool>,
    position: Option<Position>,
    /// The inner value is `None` for an ordinary font.
    font: Option<Option<SymbolFont>>,
}

impl Styles {
    pub fn read(root: Node) -> Self {
        let nodes: HashMap<&str, Node> = root
            .children_named("style")
            .filter_map(|style| Some((style.attr("styleId")?, style)))
            .collect();
        let own_formats: HashMap<&str, (Format, Option<&str>)> = nodes
            .iter()
            .map(|(id, style)| {
                (
                    *id,
                    (Format::of_style(*style), xml::value(*style, "basedOn")),
                )
            })
            .collect();

        let mut styles = Self::default();
        for (id, own) in &own_formats {
            let chain = std::iter::successors(Some(own), |(_, base)| own_formats.get((*base)?));
            let formats = chain.take(MAX_BASE_STYLES).map(|(format, _)| *format);
            let format = formats.fold(Format::default(), Format::over);
            styles.by_id.insert((*id).to_owned(), format);
        }
        let default = root.children_named("style").find(|style| {
            style.attr("type") == Some("paragraph") && xml::flag(*style, "default") == Some(true)
        });
        styles.default_paragraph = styles
            .get(default.and_then(|style| style.attr("styleId")))
            .unwrap_or_default();
        styles
    }

    pub fn get(&self, id: Option<&str>) -> Option<Format> {
        self.by_id.get(id?).copied()
    }

    pub fn paragraph_format(&self, paragraph: Node) -> Format {
        let style = self.get(paragraph_style_id(paragraph));
        let own = paragraph.child("pPr").map(Format::of_paragraph);
        own.unwrap_or_default()
            .over(style.unwrap_or(self.default_paragraph))
    }

    /// Returns the format of a run, or of a paragraph's mark if `owner` is its properties.
    pub fn run_format(&self, owner: Node, paragraph: Format) -> Format {
        let Some(properties) = owner.child("rPr") else {
            return paragraph;
        };
        let style = self
            .get(xml::value(properties, "rStyle"))
            .unwrap_or_default();
        Format::of_run(properties).over(style).over(paragraph)
    }
}

pub fn paragraph_style_id(paragraph: Node<'_>) -> Option<&str> {
    xml::value(paragraph.child("pPr")?, "pStyle")
}

impl Format {
    pub fn text_style(self) -> TextStyle {
        TextStyle {
            is_struck: self.is_struck == Some(true) || self.is_struck_twice == Some(true),
            position: self.position.unwrap_or_default(),
        }
    }

    pub fn symbol_font(self) -> Option<SymbolFont> {
        self.font.flatten()
    }

    fn of_style(style: Node) -> Self {
        let paragraph = style
            .child("pPr")
            .map(Self::of_paragraph)
            .unwrap_or_default();
        let run = style.child("rPr").map(Self::of_run).unwrap_or_default();
        let by_name = Self {
            outline_level: xml::value(style, "name").and_then(outline_level_of_name),
            ..Self::default()
        };
        paragraph.over(run).over(by_name)
    }

    fn of_paragraph(properties: Node) -> Self {
        let list = properties.child("numPr");
        Self {
            outline_level: xml::number_value(properties, "outlineLvl"),
            list_id: list.and_then(|list| xml::number_value(list, "numId")),
            list_level: list.and_then(|list| xml::number_value(list, "ilvl")),
            ..Self::default()
        }
    }

    fn of_run(properties: Node) -> Self {
        let position = xml::value(properties, "vertAlign").map(|alignment| match alignment {
            "superscript" => Position::Raised,
            "subscript" => Position::Lowered,
            _ => Position::Baseline,
        });
        let font = properties
            .child("rFonts")
            .and_then(|fonts| fonts.attr("ascii"));
        Self {
            is_hidden: xml::switch(properties, "vanish"),
            is_struck: xml::switch(properties, "strike"),
            is_struck_twice: xml::switch(properties, "dstrike"),
            position,
            font: font.map(SymbolFont::from_name),
            ..Self::default()
        }
    }

    /// Takes from `base` the properties that this format does not set.
    fn over(self, base: Self) -> Self {
        Self {
            outline_level: self.outline_level.or(base.outline_level),
            list_id: self.list_id.or(base.list_id),
            list_level: self.list_level.or(base.list_level),
            is_hidden: self.is_hidden.or(base.is_hidden),
            is_struck: self.is_struck.or(base.is_struck),
            is_struck_twice: self.is_struck_twice.or(base.is_struck_twice),
            position: self.position.or(base.position),
            font: self.font.or(base.font),
        }
    }
}

/// A built-in style's id depends on the language of Word, but its name is always English.
fn outline_level_of_name(name: &str) -> Option<usize> {
    let name = name.to_ascii_lowercase();
    if name == "title" {
        return Some(0);
    }
    name.strip_prefix("heading ")?
        .parse::<usize>()
        .ok()?
        .checked_sub(1)
}
