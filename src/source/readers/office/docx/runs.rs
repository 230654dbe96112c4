//! Reads what is inside a paragraph: its runs of text and the drawings that are anchored in it.

use super::body::BodyReader;
use super::fields::Fields;
use super::notes::NoteKind;
use super::styles::Format;
use crate::source::readers::block::Block;
use crate::source::readers::office::equation::equation_text;
use crate::source::readers::office::graphic::read_graphic;
use crate::source::readers::office::xml::{self, Node};
use crate::source::readers::package::NodeExt;
use crate::source::readers::styled_text::StyledText;
use crate::source::readers::symbol_fonts::{self, SymbolFont};
use crate::source::unreadable::Unreadable;

/// With more digits than `12 / 34`, a footer also holds a date or a phone number.
const MAX_PAGE_DIGITS: usize = 4;

#[derive(Default)]
pub struct ParagraphContent {
    text: StyledText,
    fields: Fields,
    /// The text boxes, charts and diagrams, which are written after the paragraph.
    anchored: Vec<Block>,
}

impl ParagraphContent {
    pub fn finish(self) -> (String, Vec<Block>) {
        let mut text = self.text.finish();
        // A bare page number is only that of the page that Word last drew.
        if self.fields.has_page_number && is_bare_page_number(&text) {
            text.clear();
        }
        (text, self.anchored)
    }
}

impl BodyReader<'_> {
    pub fn read_runs(
        &mut self,
        parent: Node,
        format: Format,
        content: &mut ParagraphContent,
    ) -> Result<(), Unreadable> {
        for child in xml::elements(parent) {
            match child.name() {
                "pPr" | "sdtPr" | "sdtEndPr" | "del" | "moveFrom" => {}
                "r" => self.read_run(child, format, content)?,
                "oMath" | "oMathPara" => content.text.push_plain(&equation_text(child)),
                "fldSimple" => {
                    content
                        .fields
                        .note_code(child.attr("instr").unwrap_or_default());
                    self.read_runs(child, format, content)?;
                }
                // Links, content controls, insertions and the like only wrap their runs.
                _ => self.read_runs(child, format, content)?,
            }
        }
        Ok(())
    }

    fn read_run(
        &mut self,
        run: Node,
        paragraph: Format,
        content: &mut ParagraphContent,
    ) -> Result<(), Unreadable> {
        let format = self.styles.run_format(run, paragraph);
        let is_hidden = format.is_hidden == Some(true);
        for child in xml::elements(run) {
            match child.name() {
                "fldChar" => {
                    if let Some(text) = content.fields.follow(child)
                        && !is_hidden
                    {
                        content.text.push(&text, format.text_style());
                    }
                }
                "instrText" => content.fields.push_code(xml::text_of(child)),
                _ if is_hidden || content.fields.is_in_code() => {}
                _ => self.read_run_child(child, format, content)?,
            }
        }
        Ok(())
    }

    fn read_run_child(
        &mut self,
        node: Node,
        format: Format,
        content: &mut ParagraphContent,
    ) -> Result<(), Unreadable> {
        let style = format.text_style();
        match node.name() {
            "t" => {
                // Word shows a newline in the XML as a space.
                let text = xml::text_of(node).replace('\n', " ");
                content
                    .text
                    .push(&symbol_fonts::decode(&text, format.symbol_font()), style);
            }
            "tab" | "ptab" => content.text.push(" ", style),
            "br" | "cr" => content.text.push("\n", style),
            "noBreakHyphen" => content.text.push("-", style),
            "sym" | "symEx" => content
                .text
                .push(&symbol_text(node).unwrap_or_default(), style),
            "footnoteReference" => self.push_note_label(node, NoteKind::Footnote, content),
            "endnoteReference" => self.push_note_label(node, NoteKind::Endnote, content),
            "ruby" => {
                if let Some(base) = node.child("rubyBase") {
                    self.read_runs(base, format, content)?;
                }
            }
            "drawing" | "pict" | "object" => {
                // A drawing in the line parts the figures on its two sides.
                if node.child("inline").is_some() || node.name() == "object" {
                    content.text.push(" ", style);
                }
                self.read_drawing(node, &mut content.anchored)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn push_note_label(&mut self, reference: Node, kind: NoteKind, content: &mut ParagraphContent) {
        if let Some(id) = xml::number_attr(reference, "id")
            && let Some(label) = self.notes.refer_to(kind, id)
        {
            content.text.push_plain(label);
        }
    }

    fn read_drawing(&mut self, node: Node, blocks: &mut Vec<Block>) -> Result<(), Unreadable> {
        if is_hidden_drawing(node) {
            return Ok(());
        }
        match node.name() {
            "txbxContent" => blocks.extend(self.read_blocks(node)?),
            // WordArt and watermarks keep their text in an attribute.
            "textpath" => blocks.extend(
                node.attr("string")
                    .map(|text| Block::Paragraph(text.to_owned())),
            ),
            _ => {
                blocks.extend(read_graphic(
                    node,
                    &mut self.package,
                    &self.links,
                    self.out,
                )?);
                for child in xml::elements(node) {
                    self.read_drawing(child, blocks)?;
                }
            }
        }
        Ok(())
    }
}

fn is_bare_page_number(text: &str) -> bool {
    let digits = text.chars().filter(char::is_ascii_digit).count();
    digits <= MAX_PAGE_DIGITS && !text.chars().any(char::is_alphabetic)
}

fn is_hidden_drawing(node: Node) -> bool {
    let properties = node.child("docPr").or(node.child("cNvPr"));
    let style = node.attr("style").unwrap_or_default();
    properties.and_then(|properties| xml::flag(properties, "hidden")) == Some(true)
        || style.replace(' ', "").contains("visibility:hidden")
}

fn symbol_text(symbol: Node) -> Option<String> {
    let code = u32::from_str_radix(symbol.attr("char")?, 16).ok()?;
    let font = symbol.attr("font").and_then(SymbolFont::from_name);
    let stored = symbol_fonts::decode_private(char::from_u32(code)?, font);
    match u8::try_from(code) {
        Ok(_) => Some(symbol_fonts::decode(&stored.to_string(), font).into_owned()),
        Err(_) => Some(stored.to_string()),
    }
}
