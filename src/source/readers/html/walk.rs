//! Visits the visible elements of a page in order, and turns them into blocks.

use super::css::StyleSheet;
use super::flow::{Flow, Joint};
use super::list::Counter;
use super::style::{Display, Style};
use super::tree::{Child, Element, MAX_TABLE_DEPTH, Tree};
use super::{form, links};
use crate::source::readers::block::Block;
use crate::source::readers::styled_text::Position;
use crate::source::unreadable::Unreadable;

/// The parser keeps a tree shallower than this, unless misnested tags make it move whole branches.
const MAX_WALK_DEPTH: usize = MAX_TABLE_DEPTH + 60;
/// A definition with more characters than this is a text of its own, and not a value.
const MAX_VALUE_CHARS: usize = 200;

pub fn to_blocks(tree: &Tree) -> Result<Vec<Block>, Unreadable> {
    let mut walker = Walker {
        sheet: StyleSheet::of(tree),
        flow: Flow::default(),
        lists: Vec::new(),
        depth: 0,
        term_end: None,
        is_in_source_item: false,
    };
    if let Some(root) = tree.root() {
        walker.element(root, walker.style_of(root, Style::default()))?;
    }
    Ok(walker.flow.blocks)
}

pub struct Walker {
    pub flow: Flow,
    sheet: StyleSheet,
    /// The lists around the current element, from the outermost.
    lists: Vec<Counter>,
    depth: usize,
    /// The number of blocks when the last term of a definition list ended.
    term_end: Option<usize>,
    /// Whether the current element is in an item of a list of sources, which has just one link.
    is_in_source_item: bool,
}

impl Walker {
    pub fn style_of(&self, element: Element, parent: Style) -> Style {
        Style::of(element, parent, &self.sheet)
    }

    /// Returns the blocks in `element`, apart from those around it.
    pub fn blocks_in(&mut self, element: Element, style: Style) -> Result<Vec<Block>, Unreadable> {
        let outer_flow = std::mem::take(&mut self.flow);
        let outer_term_end = self.term_end.take();
        self.children(element, style)?;
        self.flow.end_block();
        self.term_end = outer_term_end;
        Ok(std::mem::replace(&mut self.flow, outer_flow).blocks)
    }

    pub fn element(&mut self, element: Element, style: Style) -> Result<(), Unreadable> {
        match style.display {
            Display::None => {}
            Display::Inline => self.content(element, style)?,
            Display::InlineBox => {
                if style.position == Position::Baseline {
                    self.flow.join(Joint::Space);
                }
                self.content(element, style)?;
                self.flow.join(Joint::Space);
            }
            Display::Table if self.flow.heading.is_none() => {
                self.flow.end_block();
                self.table(element, style)?;
            }
            _ => {
                self.flow.end_block();
                self.content(element, style)?;
                self.flow.end_block();
            }
        }
        Ok(())
    }

    pub fn children(&mut self, parent: Element, style: Style) -> Result<(), Unreadable> {
        if self.depth > MAX_WALK_DEPTH {
            return Err(Unreadable::damaged("the elements are nested too deeply"));
        }
        self.depth += 1;
        let mut previous = None;
        for child in parent.children() {
            match child {
                Child::Text(text) => {
                    self.text(text, style);
                    previous = None;
                }
                Child::Element(element) => {
                    if let Some(previous) = previous.replace(element) {
                        self.between(parent, previous, element);
                    }
                    self.element(element, self.style_of(element, style))?;
                }
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// Parts two elements that have no text between them.
    fn between(&mut self, parent: Element, first: Element, second: Element) {
        let holds_own_value = |element: Element| matches!(element.name(), "a" | "time" | "data");
        let are_unlike = first.attribute("class") != second.attribute("class")
            || (holds_own_value(first) && holds_own_value(second));
        match parent.name() {
            "mfrac" => self.flow.push("/", false),
            "msup" => self.flow.push("^", false),
            "msub" | "msubsup" => self.flow.push("_", false),
            _ if are_unlike || first.name() == "mn" => self.flow.join(Joint::UnlikeElements),
            _ => self.flow.join(Joint::AlikeElements),
        }
    }

    fn text(&mut self, text: &str, style: Style) {
        if !style.shows_text() {
            self.flow.join(Joint::UnlikeElements);
        } else if style.keeps_lines {
            for (index, line) in text.split('\n').enumerate() {
                if index > 0 {
                    self.flow.join(Joint::LineBreak);
                }
                self.flow.push(line, style.is_struck);
            }
        } else {
            self.flow.push(text, style.is_struck);
        }
    }

    fn content(&mut self, element: Element, style: Style) -> Result<(), Unreadable> {
        match element.name() {
            "br" => self.flow.join(Joint::LineBreak),
            "svg" | "iframe" | "video" | "audio" | "canvas" => {}
            "input" => self.text(form::input_text(element), style),
            "select" => self.text(&form::select_text(element), style),
            "h1" => self.heading(1, element, style)?,
            "h2" => self.heading(2, element, style)?,
            "h3" => self.heading(3, element, style)?,
            "h4" => self.heading(4, element, style)?,
            "h5" => self.heading(5, element, style)?,
            "h6" => self.heading(6, element, style)?,
            "ol" | "ul" | "menu" | "dir" => {
                self.lists.push(Counter::for_list(element));
                self.children(element, style)?;
                self.lists.pop();
            }
            "li" if style.display == Display::Block => self.list_item(element, style)?,
            "a" => self.link(element, style)?,
            "footer" => {
                // The menus at the foot of a page often follow its list of sources.
                self.flow.sources_level = None;
                self.children(element, style)?;
            }
            "article" | "main" => {
                self.children(element, style)?;
                self.flow.end_block();
                self.flow.sources_level = None;
            }
            "dt" => self.term(element, style)?,
            "dd" => self.definition(element, style)?,
            "blockquote" => {
                let was_quoted = std::mem::replace(&mut self.flow.is_quoted, true);
                self.children(element, style)?;
                self.flow.end_block();
                self.flow.is_quoted = was_quoted;
            }
            _ => self.running_text(element, style)?,
        }
        Ok(())
    }

    fn running_text(&mut self, element: Element, style: Style) -> Result<(), Unreadable> {
        match style.position {
            Position::Baseline => return self.children(element, style),
            Position::Raised => self.flow.join(Joint::Superscript),
            Position::Lowered => self.flow.join(Joint::Subscript),
        }
        let outer_position = std::mem::replace(&mut self.flow.position, style.position);
        self.children(element, style)?;
        self.flow.position = outer_position;
        self.flow.end_script();
        Ok(())
    }

    fn heading(&mut self, level: usize, element: Element, style: Style) -> Result<(), Unreadable> {
        // A heading that was never closed holds the rest of the page.
        let holds_blocks = element
            .child_elements()
            .any(|child| matches!(child.name(), "p" | "table" | "ul" | "ol"));
        if holds_blocks || self.flow.heading.is_some() {
            return self.children(element, style);
        }
        self.flow.end_block();
        self.flow.heading = Some(level);
        self.children(element, style)?;
        self.flow.end_heading();
        Ok(())
    }

    fn list_item(&mut self, item: Element, style: Style) -> Result<(), Unreadable> {
        let number = self.lists.last_mut().map_or(1, |list| list.count(item));
        let depth = self.lists.len().saturating_sub(1);
        self.flow.item = Some((depth, style.numbering.marker(number)));
        let is_source = self.flow.sources_level.is_some() && links::has_one_link(item);
        let was_in_source_item = std::mem::replace(&mut self.is_in_source_item, is_source);
        self.children(item, style)?;
        self.is_in_source_item = was_in_source_item;
        self.flow.end_block();
        self.flow.item = None;
        Ok(())
    }

    fn link(&mut self, element: Element, style: Style) -> Result<(), Unreadable> {
        if let Some(url) = links::web_address(element) {
            self.flow.start_link(url, self.is_in_source_item);
        }
        self.running_text(element, style)?;
        self.flow.end_link();
        Ok(())
    }

    fn term(&mut self, element: Element, style: Style) -> Result<(), Unreadable> {
        let start = self.flow.blocks.len();
        self.children(element, style)?;
        self.flow.end_block();
        if self.flow.blocks.len() > start {
            self.term_end = Some(self.flow.blocks.len());
        }
        Ok(())
    }

    /// Puts a short definition on the line of its term, so that a figure stays with its label.
    fn definition(&mut self, element: Element, style: Style) -> Result<(), Unreadable> {
        let start = self.flow.blocks.len();
        let follows_term = self.term_end.take() == Some(start);
        self.children(element, style)?;
        self.flow.end_block();
        if follows_term
            && !self.flow.is_quoted
            && let Some([Block::Paragraph(term), Block::Paragraph(value)]) =
                self.flow.blocks.get_mut(start.saturating_sub(1)..)
            && value.chars().count() <= MAX_VALUE_CHARS
        {
            *term = format!("{}: {value}", term.trim_end_matches([':', ' ']));
            self.flow.blocks.pop();
        }
        Ok(())
    }
}
