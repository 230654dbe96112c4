//! Reads the records of one XLS sheet.

use std::collections::BTreeMap;

use super::records::{Record, next_record};
use super::{BOF, EOF, Workbook};
use crate::source::readers::sheet::grid::{Grid, Merge, Position};
use crate::source::unreadable::Unreadable;

const FORMULA: u16 = 0x06;
const NOTE: u16 = 0x1C;
const OBJECT: u16 = 0x5D;
const COLUMN_INFO: u16 = 0x7D;
const MULTIPLE_RK: u16 = 0xBD;
const RICH_LABEL: u16 = 0xD6;
const MERGED_CELLS: u16 = 0xE5;
const SHARED_LABEL: u16 = 0xFD;
const TEXT_OBJECT: u16 = 0x1B6;
const NUMBER: u16 = 0x203;
const LABEL: u16 = 0x204;
const BOOLEAN_OR_ERROR: u16 = 0x205;
const FORMULA_STRING: u16 = 0x207;
const ROW: u16 = 0x208;
const RK: u16 = 0x27E;

const HIDDEN_ROW: u16 = 0x20;
const HIDDEN_COLUMN: u16 = 0x01;
const PICTURE_OBJECT: u16 = 0x08;
const NOTE_OBJECT: u16 = 0x19;
/// The token of a formula for the text `""`.
const EMPTY_STRING_TOKEN: [u8; 2] = [0x17, 0];
/// A formula is stored compiled, so only the fact that there is one is shown.
const UNCALCULATED_FORMULA: &str = "=?";

struct SheetReader<'a> {
    workbook: &'a Workbook,
    grid: Grid,
    /// The cell and style of the formula whose text the next record holds.
    awaited_string: Option<(Position, usize)>,
    /// The formulas that have an empty result, though they do not ask for one.
    blank_formulas: Vec<Position>,
    has_calculated_formula: bool,
    /// The type and id of the last drawn object.
    object: (u16, u16),
    note_texts: BTreeMap<u16, String>,
}

/// Reads the sheet at the front of `stream`, and leaves what follows it.
pub fn read(stream: &mut &[u8], workbook: &Workbook) -> Result<Grid, Unreadable> {
    if next_record(stream)?.kind != BOF {
        return Err(Unreadable::damaged("a sheet has no start"));
    }
    let mut reader = SheetReader {
        workbook,
        grid: Grid::default(),
        awaited_string: None,
        blank_formulas: Vec::new(),
        has_calculated_formula: false,
        object: (0, 0),
        note_texts: BTreeMap::new(),
    };
    // A chart is nested in its sheet, and has cells of its own.
    let mut depth: usize = 1;
    while depth > 0 {
        let record = next_record(stream)?;
        match record.kind {
            BOF => depth += 1,
            EOF => depth -= 1,
            _ if depth == 1 => reader.read_record(record)?,
            _ => {}
        }
    }
    reader.finish()
}

impl SheetReader<'_> {
    fn read_record(&mut self, mut record: Record) -> Result<(), Unreadable> {
        match record.kind {
            NUMBER | RK | MULTIPLE_RK | LABEL | RICH_LABEL | SHARED_LABEL | BOOLEAN_OR_ERROR
            | FORMULA => self.read_cell(record)?,
            FORMULA_STRING => {
                if let Some((position, style)) = self.awaited_string.take() {
                    self.push_text(position, style, &record.string()?)?;
                }
            }
            ROW => {
                let [row, _, _, _, _, _, flags] = read_fields(&mut record)?;
                if flags & HIDDEN_ROW != 0 {
                    self.grid.hidden_rows.hide(row.into(), row.into());
                }
            }
            COLUMN_INFO => {
                let [first, last, width, _, flags] = read_fields(&mut record)?;
                if flags & HIDDEN_COLUMN != 0 || width == 0 {
                    self.grid.hidden_columns.hide(first.into(), last.into());
                }
            }
            MERGED_CELLS => {
                for _ in 0..record.u16()? {
                    let [top, bottom, left, right] = read_fields(&mut record)?;
                    let (first, last) = (position(top, left), position(bottom, right));
                    self.grid.merges.push(Merge { first, last });
                }
            }
            OBJECT | TEXT_OBJECT | NOTE => self.read_drawing(record)?,
            _ => {}
        }
        Ok(())
    }

    fn read_cell(&mut self, mut record: Record) -> Result<(), Unreadable> {
        let [row, column, style] = read_fields(&mut record)?;
        let mut at = position(row, column);
        let mut style = usize::from(style);
        match record.kind {
            NUMBER => self.push_number(at, style, f64::from_le_bytes(record.bytes()?)),
            // The cells of a run follow one another, and the run ends with its last column.
            RK | MULTIPLE_RK => loop {
                self.push_number(at, style, decode_rk(record.u32()?))?;
                if record.rest().len() <= 2 {
                    return Ok(());
                }
                at.column += 1;
                style = record.u16()?.into();
            },
            SHARED_LABEL => {
                let text = self.workbook.strings.get(record.u32()? as usize);
                let text = text.ok_or_else(|| Unreadable::damaged("a cell's text is missing"))?;
                self.push_text(at, style, text)
            }
            BOOLEAN_OR_ERROR => match record.bytes()? {
                [value, 0] => self.grid.push(at, boolean_text(value)),
                [code, _] => self.grid.push(at, error_text(code)),
            },
            FORMULA => self.read_formula(record, at, style),
            _ => self.push_text(at, style, &record.string()?),
        }
    }

    fn read_formula(
        &mut self,
        mut record: Record,
        at: Position,
        style: usize,
    ) -> Result<(), Unreadable> {
        let result: [u8; 8] = record.bytes()?;
        // A result that is no number ends in two full bytes, and starts with its kind: a text, a
        // truth value, an error or nothing.
        match result {
            [0, .., 0xFF, 0xFF] => self.awaited_string = Some((at, style)),
            [1, _, value, .., 0xFF, 0xFF] => self.grid.push(at, boolean_text(value))?,
            [2, _, code, .., 0xFF, 0xFF] => self.grid.push(at, error_text(code))?,
            [.., 0xFF, 0xFF] => {
                let _flags_and_length: [u16; 4] = read_fields(&mut record)?;
                if !record.rest().windows(2).any(|t| t == EMPTY_STRING_TOKEN) {
                    self.blank_formulas.push(at);
                }
                return Ok(());
            }
            _ => self.push_number(at, style, f64::from_le_bytes(result))?,
        }
        self.has_calculated_formula = true;
        Ok(())
    }

    /// Reads a part of a text box or a comment. An object's text follows the object, and a
    /// comment's cell comes at the end of the sheet.
    fn read_drawing(&mut self, mut record: Record) -> Result<(), Unreadable> {
        match record.kind {
            OBJECT => {
                let [_, _, kind, id] = read_fields(&mut record)?;
                self.object = (kind, id);
                self.grid.has_picture |= kind == PICTURE_OBJECT;
            }
            TEXT_OBJECT => {
                let [_, _, _, _, _, length] = read_fields(&mut record)?;
                if length == 0 {
                    return Ok(());
                }
                record.continue_record()?;
                let text = record.string_of(length.into())?;
                match self.object {
                    (NOTE_OBJECT, id) => {
                        self.note_texts.insert(id, text);
                    }
                    _ => self.grid.text_boxes.push(text),
                }
            }
            _ => {
                let [row, column, _, id] = read_fields(&mut record)?;
                if let Some(text) = self.note_texts.remove(&id) {
                    self.grid.comments.push((position(row, column), text));
                }
            }
        }
        Ok(())
    }

    fn push_number(&mut self, at: Position, style: usize, value: f64) -> Result<(), Unreadable> {
        let mut shown = String::new();
        self.workbook.formats.write_number(style, value, &mut shown);
        self.grid.push(at, &shown)
    }

    fn push_text(&mut self, at: Position, style: usize, text: &str) -> Result<(), Unreadable> {
        let mut shown = String::new();
        self.workbook.formats.write_text(style, text, &mut shown);
        self.grid.push(at, &shown)
    }

    /// A library such as xlwt stores an empty result with every formula.
    fn finish(mut self) -> Result<Grid, Unreadable> {
        if !self.has_calculated_formula {
            for position in &self.blank_formulas {
                self.grid.push(*position, UNCALCULATED_FORMULA)?;
            }
            self.grid.formulas_without_values = self.blank_formulas;
        }
        Ok(self.grid)
    }
}

fn read_fields<const N: usize>(record: &mut Record) -> Result<[u16; N], Unreadable> {
    let mut fields = [0; N];
    for field in &mut fields {
        *field = record.u16()?;
    }
    Ok(fields)
}

fn position(row: u16, column: u16) -> Position {
    Position {
        row: row.into(),
        column: column.into(),
    }
}

/// An RK number is an integer or the top of a float in 30 bits, and may count hundredths.
fn decode_rk(bits: u32) -> f64 {
    let number = if bits & 2 != 0 {
        f64::from(bits.cast_signed() >> 2)
    } else {
        f64::from_bits(u64::from(bits & !3) << 32)
    };
    if bits & 1 != 0 {
        number / 100.0
    } else {
        number
    }
}

fn boolean_text(value: u8) -> &'static str {
    if value == 0 { "FALSE" } else { "TRUE" }
}

fn error_text(code: u8) -> &'static str {
    match code {
        0x00 => "#NULL!",
        0x07 => "#DIV/0!",
        0x0F => "#VALUE!",
        0x17 => "#REF!",
        0x1D => "#NAME?",
        0x24 => "#NUM!",
        _ => "#N/A",
    }
}
