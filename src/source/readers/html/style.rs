//! How an element is shown, by its tag, its attributes and its CSS.

use super::css::{Declaration, StyleSheet};
use super::list::Numbering;
use super::tree::Element;
use crate::source::readers::numerals::Numerals;
use crate::source::readers::styled_text::Position;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Display {
    None,
    #[default]
    Inline,
    /// A box in a line, which stands apart from the text beside it.
    InlineBox,
    Block,
    Table,
    RowGroup,
    Row,
    Cell,
}

/// A font size of 0 hides text. Layouts also use it to close gaps, and set a size again inside.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum FontSize {
    #[default]
    Readable,
    ZeroInline,
    ZeroByRule,
}

#[derive(Clone, Copy, Default)]
pub struct Style {
    pub display: Display,
    pub position: Position,
    pub numbering: Numbering,
    pub is_struck: bool,
    pub keeps_lines: bool,
    /// Whether each child is a box, as in a flex or grid layout.
    separates_children: bool,
    is_invisible: bool,
    font_size: FontSize,
}

impl Style {
    pub fn of(element: Element, parent: Self, sheet: &StyleSheet) -> Self {
        let mut style = Self::without_css(element, parent);
        if is_left_out(element) {
            style.display = Display::None;
            return style;
        }
        let mut is_set_apart = parent.separates_children;
        for declaration in sheet.declarations_for(element) {
            is_set_apart |= sets_apart(&declaration);
            style.apply(&declaration, element, parent);
        }
        if is_set_apart && style.display == Display::Inline {
            style.display = Display::InlineBox;
        }
        // A page that is hidden as a whole is shown by a script once it has loaded.
        if matches!(element.name(), "html" | "body") {
            style.display = Display::Block;
            style.is_invisible = false;
        }
        style
    }

    pub fn shows_text(self) -> bool {
        !self.is_invisible && self.font_size == FontSize::Readable
    }

    fn without_css(element: Element, parent: Self) -> Self {
        let name = element.name();
        let mut style = Self {
            display: default_display(element),
            position: Position::Baseline,
            separates_children: false,
            ..parent
        };
        match name {
            "sup" => style.position = Position::Raised,
            "sub" => style.position = Position::Lowered,
            "del" | "s" | "strike" => style.is_struck = true,
            "pre" | "xmp" | "listing" | "plaintext" | "textarea" => style.keeps_lines = true,
            "ol" => style.numbering = Numbering::Numbered(Numerals::Decimal),
            "ul" | "menu" | "dir" => style.numbering = Numbering::Bullet,
            _ => {}
        }
        if matches!(name, "ol" | "li")
            && let Some(numbering) = element.attribute("type").and_then(Numbering::named)
        {
            style.numbering = numbering;
        }
        // A rule that is not read here may give these elements a size again.
        let may_have_size = matches!(name, "font" | "table") || element.has_attribute("class");
        if may_have_size || parent.font_size == FontSize::ZeroByRule {
            style.font_size = FontSize::Readable;
        }
        if element.has_attribute("hidden") {
            style.display = Display::None;
        }
        style
    }

    fn apply(&mut self, declaration: &Declaration, element: Element, parent: Self) {
        let value = declaration.value.as_str();
        match declaration.property {
            "display" => {
                self.display = display_named(value, default_display(element));
                self.separates_children = value.ends_with("flex") || value.ends_with("grid");
            }
            "visibility" => match value {
                "hidden" | "collapse" => self.is_invisible = true,
                "visible" => self.is_invisible = false,
                _ => {}
            },
            "font" | "font-size" => {
                self.font_size = match (declaration.is_zero(), declaration.is_inline) {
                    (false, _) => FontSize::Readable,
                    (true, true) => FontSize::ZeroInline,
                    (true, false) => FontSize::ZeroByRule,
                };
            }
            "white-space" => self.keeps_lines = value.starts_with("pre") || value == "break-spaces",
            "vertical-align" if value == "super" => self.position = Position::Raised,
            "vertical-align" if value == "sub" => self.position = Position::Lowered,
            "text-decoration" | "text-decoration-line" => {
                let is_deletion = element.name() == "del";
                self.is_struck = parent.is_struck || is_deletion || value.contains("line-through");
            }
            "list-style" | "list-style-type" => {
                let named = value.split(' ').find_map(Numbering::named);
                self.numbering = named.unwrap_or(self.numbering);
            }
            _ => {}
        }
    }
}

/// Whether a declaration puts a gap between an element and its neighbours in the line.
fn sets_apart(declaration: &Declaration) -> bool {
    let property = declaration.property;
    if property.starts_with("margin") || property.starts_with("padding") {
        return !declaration.is_zero() && !declaration.value.starts_with('-');
    }
    property == "float" && declaration.value != "none"
}

fn is_left_out(element: Element) -> bool {
    match element.name() {
        "head" | "title" | "script" | "style" | "template" | "noscript" | "nav" | "datalist" => {
            true
        }
        // These hold what a browser shows only if it lacks the feature.
        "noembed" | "noframes" | "rp" | "annotation" | "annotation-xml" => true,
        // Office keeps its settings in this element.
        "xml" => true,
        "dialog" => !element.has_attribute("open"),
        // KaTeX writes each formula twice, and this copy has no structure.
        _ => element.attribute("class") == Some("katex-html"),
    }
}

fn default_display(element: Element) -> Display {
    match element.name() {
        "table" => return Display::Table,
        "thead" | "tbody" | "tfoot" => return Display::RowGroup,
        "tr" => return Display::Row,
        "td" | "th" => return Display::Cell,
        _ => {}
    }
    match element.attribute("role") {
        Some("table" | "grid") => return Display::Table,
        Some("rowgroup") => return Display::RowGroup,
        Some("row") => return Display::Row,
        Some("cell" | "gridcell" | "columnheader" | "rowheader") => return Display::Cell,
        _ => {}
    }
    match element.name() {
        "address" | "article" | "aside" | "blockquote" | "caption" | "center" | "dd"
        | "details" | "dialog" | "dir" | "div" | "dl" | "dt" | "fieldset" | "figcaption"
        | "figure" | "footer" | "form" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "header"
        | "hgroup" | "hr" | "legend" | "li" | "listing" | "main" | "menu" | "ol" | "p"
        | "plaintext" | "pre" | "search" | "section" | "summary" | "ul" | "xmp" | "mtr" => {
            Display::Block
        }
        "button" | "input" | "select" | "textarea" | "label" | "img" | "svg" | "iframe"
        | "video" | "audio" | "canvas" | "rt" | "mtd" => Display::InlineBox,
        _ => Display::Inline,
    }
}

fn display_named(value: &str, default: Display) -> Display {
    let is_table_part = matches!(
        default,
        Display::Table | Display::RowGroup | Display::Row | Display::Cell
    );
    match value {
        "none" => Display::None,
        // A table that CSS lays out in another way still has its rows and columns.
        _ if is_table_part => default,
        "table" | "inline-table" => Display::Table,
        "table-row-group" | "table-header-group" | "table-footer-group" => Display::RowGroup,
        "table-row" => Display::Row,
        "table-cell" => Display::Cell,
        "block" | "flex" | "grid" | "list-item" | "flow-root" => Display::Block,
        "inline" if default == Display::Inline => Display::Inline,
        _ if value.starts_with("inline") => Display::InlineBox,
        _ => default,
    }
}
