//! Parses the sections of an HWP 5 file.
//!
//! A paragraph's text is UTF-16 in which the codes below 32 are controls. Some of these anchor an
//! object, and the paragraph has a child record for each of them, in the same order.

use super::model::{Item, Paragraph, ParagraphBuilder, Part, TableCell, deeper, text_setting};
use super::numbering::numerals_with_code;
use super::records::{Fields, Record, Records, bits, utf16_units};
use super::symbols;
use crate::source::unreadable::Unreadable;

const PARAGRAPH: u32 = 66;
const TEXT: u32 = 67;
const CHARACTER_SHAPES: u32 = 68;
const RANGES: u32 = 70;
const CONTROL: u32 = 71;
const LIST: u32 = 72;
const SHAPE: u32 = 76;
const TABLE: u32 = 77;
const OLE_OBJECT: u32 = 84;
const PICTURE: u32 = 85;
const EQUATION: u32 = 88;
const TEXT_ART: u32 = 90;
const FORM: u32 = 91;

const FIELD_END: u16 = 4;
const TAB: u16 = 9;
const LINE_BREAK: u16 = 10;
const HYPHEN: u16 = 24;
const NO_BREAK_SPACE: u16 = 30;
const FIXED_SPACE: u16 = 31;
/// The number of UTF-16 units that a control with parameters takes up.
const LONG_CONTROL_UNITS: usize = 8;

const PARAGRAPH_SHAPE_OFFSET: usize = 8;
/// Where a list's record has what is particular to a cell or a caption.
const LIST_DETAILS_OFFSET: usize = 8;
const OUTLINE_NUMBERING_OFFSET: usize = 18;
const TEXT_ART_TEXT_OFFSET: usize = 32;
const FORM_SETTINGS_OFFSET: usize = 12;

const DELETED_RANGE: u32 = 0x11;
const FIELD_IS_FILLED: u32 = 1 << 15;
const CAPTION_AT_LEFT: u32 = 0;
const CAPTION_AT_TOP: u32 = 2;
/// The kinds of automatic number that count pictures, tables and equations.
const CAPTION_NUMBERS: [u32; 3] = [3, 4, 5];

pub fn parse_section(records: Records) -> Result<Vec<Paragraph>, Unreadable> {
    paragraphs(records, 0)
}

/// Parses those of `records` that are paragraphs.
fn paragraphs<'a>(
    records: impl Iterator<Item = Record<'a>>,
    depth: usize,
) -> Result<Vec<Paragraph>, Unreadable> {
    let depth = deeper(depth)?;
    let mut paragraphs = Vec::new();
    for record in records.filter(|record| record.tag == PARAGRAPH) {
        paragraphs.extend(paragraph(record, depth)?);
    }
    Ok(paragraphs)
}

fn paragraph(record: Record, depth: usize) -> Result<Option<Paragraph>, Unreadable> {
    let texts = record.children.tagged(TEXT);
    let units: Vec<u16> = texts.flat_map(|text| utf16_units(text.data)).collect();
    let looks = looks(record.children, units.len());
    let mut controls = record.children.tagged(CONTROL);
    let mut builder = ParagraphBuilder::default();

    let mut position = 0;
    while let (Some(&unit), Some(&look)) = (units.get(position), looks.get(position)) {
        let length = piece_length(&units[position..], &looks[position..]);
        let anchored = if is_anchor(unit) {
            controls.next()
        } else {
            None
        };
        if look.is_deleted {
            builder.note_deletion();
        } else if let Some(anchored) = anchored {
            control(anchored, look.shape, depth, &mut builder)?;
        } else {
            push_piece(
                &units[position..position + length],
                look.shape,
                &mut builder,
            );
        }
        position += length;
    }
    // Some programs write an object without its anchor.
    for unanchored in controls {
        control(unanchored, 0, depth, &mut builder)?;
    }
    let shape = Fields::at(record.data, PARAGRAPH_SHAPE_OFFSET).u16();
    Ok(builder.finish(u32::from(shape)))
}

/// How one unit of a paragraph's text is shown.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Look {
    shape: u32,
    is_deleted: bool,
}

/// Returns the look of each of a paragraph's `length` units.
fn looks(children: Records, length: usize) -> Vec<Look> {
    let mut looks = Vec::with_capacity(length);
    let mut look = Look::default();
    for change in children.data_of(CHARACTER_SHAPES).chunks_exact(8) {
        let mut fields = Fields::at(change, 0);
        let start = fields.u32() as usize;
        looks.resize(start.clamp(looks.len(), length), look);
        look.shape = fields.u32();
    }
    looks.resize(length, look);

    let mut deletions = Vec::new();
    for record in children.tagged(RANGES) {
        for range in record.data.chunks_exact(12) {
            let mut fields = Fields::at(range, 0);
            let (start, end, kind) = (fields.u32(), fields.u32(), bits(fields.u32(), 24, 8));
            if kind == DELETED_RANGE {
                deletions.push((start as usize, end as usize));
            }
        }
    }
    deletions.sort_unstable();
    let mut marked = 0;
    for (start, end) in deletions {
        for look in looks.iter_mut().take(end).skip(start.max(marked)) {
            look.is_deleted = true;
        }
        marked = marked.max(end);
    }
    looks
}

/// Whether a control in the text stands for one of the paragraph's child records.
fn is_anchor(unit: u16) -> bool {
    matches!(unit, 1..=3 | 11 | 12 | 14..=18 | 21..=23)
}

/// Returns the length of the control, or of the text with one look, that `units` start with.
fn piece_length(units: &[u16], looks: &[Look]) -> usize {
    match units.first() {
        Some(1..=9 | 11 | 12 | 14..=23) => LONG_CONTROL_UNITS.min(units.len()),
        Some(0..32) => 1,
        _ => {
            let is_alike = |(unit, look): &(&u16, &Look)| **unit >= 32 && **look == looks[0];
            units.iter().zip(looks).take_while(is_alike).count()
        }
    }
}

fn push_piece(piece: &[u16], shape: u32, builder: &mut ParagraphBuilder) {
    match piece.first().copied() {
        Some(FIELD_END) => builder.end_field(),
        Some(TAB | NO_BREAK_SPACE | FIXED_SPACE) => builder.push_text(" ", shape),
        Some(LINE_BREAK) => builder.push_text("\n", shape),
        Some(HYPHEN) => builder.push_text("-", shape),
        Some(0..32) => {}
        _ => builder.push_text(&String::from_utf16_lossy(piece), shape),
    }
}

/// Hidden comments, bookmarks, index entries and page numbers are among what this passes over.
fn control(
    record: Record,
    shape: u32,
    depth: usize,
    builder: &mut ParagraphBuilder,
) -> Result<(), Unreadable> {
    let children = record.children;
    let mut fields = Fields::at(record.data, 0);
    match &fields.u32().to_be_bytes() {
        // These are a table and a drawing.
        b"tbl " | b"gso " => {
            let is_inline = bits(fields.u32(), 0, 1) == 1;
            let parts = object_parts(children, depth)?;
            builder.push(Item::Object { parts, is_inline });
        }
        b"eqed" => {
            builder.push_apart(&Fields::at(children.data_of(EQUATION), 4).string(), shape);
            let parts = object_parts(children, depth)?;
            let is_inline = false;
            builder.push(Item::Object { parts, is_inline });
        }
        b"fn  " | b"en  " => builder.push(Item::Note(paragraphs(children, depth)?)),
        b"head" => builder.push(Item::Header(paragraphs(children, depth)?)),
        b"foot" => builder.push(Item::Footer(paragraphs(children, depth)?)),
        // The paragraphs in a section's definition are its master pages.
        b"secd" => {
            let outline_numbering = Fields::at(record.data, OUTLINE_NUMBERING_OFFSET)
                .u16()
                .into();
            builder.push(Item::Section { outline_numbering });
            builder.push(Item::Footer(paragraphs(children, depth)?));
        }
        b"atno" => builder.push_text(&automatic_number(fields), shape),
        b"tcps" => {
            let (text, has_frame) = (fields.string(), fields.u8() != 0);
            builder.push_text(&symbols::overlapped(&text, has_frame), shape);
        }
        b"tdut" => builder.push_ruby(&fields.string(), &fields.string(), shape),
        b"form" => push_form(children.data_of(FORM), shape, builder),
        // The id of each field starts with a percent sign, and this one is filled in by a click.
        b"%clk" => builder.start_field(guide_text(fields)),
        [b'%', ..] => builder.start_field(None),
        _ => {}
    }
    Ok(())
}

fn automatic_number(mut fields: Fields) -> String {
    let flags = fields.u32();
    if !CAPTION_NUMBERS.contains(&bits(flags, 0, 4)) {
        return String::new();
    }
    let number = numerals_with_code(bits(flags, 4, 8)).write(fields.u16().into());
    let (_symbol, prefix, suffix) = (fields.character(), fields.character(), fields.character());
    format!("{prefix}{number}{suffix}")
}

fn guide_text(mut fields: Fields) -> Option<String> {
    if fields.u32() & FIELD_IS_FILLED != 0 {
        return None;
    }
    fields.skip(1);
    text_setting(&fields.string(), "Direction")
}

fn push_form(data: &[u8], shape: u32, builder: &mut ParagraphBuilder) {
    let settings = Fields::at(data, FORM_SETTINGS_OFFSET).string();
    let text = |name| text_setting(&settings, name).unwrap_or_default();
    match &Fields::at(data, 0).u32().to_be_bytes() {
        b"+cbt" | b"+rbt" => {
            builder.push_choice(settings.contains(" Value:int:1"), &text("Caption"), shape);
        }
        b"+pbt" => builder.push_apart(&text("Caption"), shape),
        _ if !text("PasswordChar").trim().is_empty() => {}
        _ => builder.push_apart(&text(" Text"), shape),
    }
}

/// Returns what a table or a drawing shows, with its caption, which is its first list.
fn object_parts(mut children: Records, depth: usize) -> Result<Vec<Part>, Unreadable> {
    let is_content = |record: &Record| matches!(record.tag, TABLE | SHAPE | EQUATION);
    let caption = children.take_while(|record| !is_content(record));
    let side = match caption.clone().find(|record| record.tag == LIST) {
        Some(list) => bits(Fields::at(list.data, LIST_DETAILS_OFFSET).u32(), 0, 2),
        None => CAPTION_AT_TOP,
    };
    let caption = Part::Paragraphs(paragraphs(caption, depth)?);

    let mut parts = Vec::new();
    match children.find(is_content) {
        Some(record) if record.tag == TABLE => parts.push(Part::Table(cells(children, depth)?)),
        Some(record) => push_shape(record, depth, &mut parts)?,
        None => {}
    }
    match side {
        CAPTION_AT_LEFT | CAPTION_AT_TOP => parts.insert(0, caption),
        _ => parts.push(caption),
    }
    Ok(parts)
}

/// Each cell is a list's record, which the cell's paragraphs follow on the same level.
fn cells(mut records: Records, depth: usize) -> Result<Vec<TableCell>, Unreadable> {
    let mut cells = Vec::new();
    while let Some(list) = records.find(|record| record.tag == LIST) {
        let mut fields = Fields::at(list.data, LIST_DETAILS_OFFSET);
        cells.push(TableCell {
            column: fields.u16().into(),
            row: fields.u16().into(),
            column_span: fields.u16().into(),
            row_span: fields.u16().into(),
            paragraphs: paragraphs(records.take_while(|record| record.tag != LIST), depth)?,
        });
    }
    Ok(cells)
}

fn push_shape(shape: Record, depth: usize, parts: &mut Vec<Part>) -> Result<(), Unreadable> {
    parts.push(Part::Paragraphs(paragraphs(shape.children, depth)?));
    for child in shape.children {
        match child.tag {
            SHAPE => push_shape(child, deeper(depth)?, parts)?,
            PICTURE => parts.push(Part::Picture),
            OLE_OBJECT => parts.push(Part::OleObject),
            TEXT_ART => {
                let text = Fields::at(child.data, TEXT_ART_TEXT_OFFSET).string();
                parts.push(Part::Text(text));
            }
            _ => {}
        }
    }
    Ok(())
}
