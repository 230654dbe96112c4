//! Reads the workbooks of Excel 97 to 2003, whose format is BIFF8 in a compound file.
//!
//! The workbook's stream starts with what the sheets share, and each sheet's records follow.

mod records;
mod worksheet;

use std::collections::HashMap;
use std::io::{Cursor, Read};

use super::format::{CellFormats, DateSystem};
use super::output::WorkbookWriter;
use crate::source::readers::writer::RenditionWriter;
use crate::source::unreadable::Unreadable;
use records::{Record, next_record};

const BOF: u16 = 0x809;
const EOF: u16 = 0x0A;
const DATE_1904: u16 = 0x22;
const FILE_PASS: u16 = 0x2F;
const BOUND_SHEET: u16 = 0x85;
const XF: u16 = 0xE0;
const SHARED_STRINGS: u16 = 0xFC;
const FORMAT: u16 = 0x41E;

const BIFF8_VERSION: u16 = 0x600;
const OLDER_FORMAT: &str = "Excel 5.0/95";
const HIDDEN_STATES: u8 = 0x03;
const WORKSHEET_TYPE: u8 = 0;

/// What a workbook's sheets share.
struct Workbook {
    strings: Vec<String>,
    formats: CellFormats,
    sheets: Vec<SheetEntry>,
}

struct SheetEntry {
    name: String,
    /// Where in the stream the sheet starts.
    offset: usize,
    is_hidden: bool,
}

pub fn read_xls(bytes: &[u8], out: &mut RenditionWriter) -> Result<(), Unreadable> {
    let stream = read_stream(bytes)?;
    let workbook = read_workbook(&stream)?;
    let mut writer = WorkbookWriter::new(out);
    let mut bytes_left = stream.len();
    for sheet in &workbook.sheets {
        let mut records = stream.get(sheet.offset..).unwrap_or_default();
        let length = records.len();
        let grid = worksheet::read(&mut records, &workbook);
        bytes_left = bytes_left
            .checked_sub(length - records.len())
            .ok_or_else(|| Unreadable::damaged("the sheets overlap"))?;
        if sheet.is_hidden {
            writer.hidden_sheet(grid.map(|grid| !grid.cells().is_empty()));
        } else {
            writer.sheet(&sheet.name, grid?)?;
        }
    }
    writer.finish();
    Ok(())
}

/// Any damaged compound file ends up here, so these errors do not speak of workbooks.
fn read_stream(bytes: &[u8]) -> Result<Vec<u8>, Unreadable> {
    let mut file = cfb::CompoundFile::open(Cursor::new(bytes))
        .map_err(|_| Unreadable::damaged("the file is cut short or malformed"))?;
    if !file.is_stream("Workbook") && file.is_stream("Book") {
        return Err(Unreadable::other_format(OLDER_FORMAT));
    }
    let stream = file
        .open_stream("Workbook")
        .map_err(|_| Unreadable::damaged("its content is not what its name says"))?;
    let mut data = Vec::new();
    stream
        .take(bytes.len() as u64)
        .read_to_end(&mut data)
        .map_err(Unreadable::damaged)?;
    Ok(data)
}

fn read_workbook(mut stream: &[u8]) -> Result<Workbook, Unreadable> {
    let mut first = next_record(&mut stream)?;
    if first.kind != BOF {
        return Err(Unreadable::damaged("the workbook has no start"));
    }
    if first.u16()? != BIFF8_VERSION {
        return Err(Unreadable::other_format(OLDER_FORMAT));
    }
    let mut strings = Vec::new();
    let mut sheets = Vec::new();
    let mut codes = HashMap::new();
    let mut format_ids = Vec::new();
    let mut date_system = DateSystem::From1900;
    loop {
        let mut record = next_record(&mut stream)?;
        match record.kind {
            EOF => break,
            FILE_PASS => return Err(Unreadable::Password),
            DATE_1904 if record.rest().starts_with(&[1]) => date_system = DateSystem::From1904,
            BOUND_SHEET => sheets.extend(read_sheet_entry(record)?),
            FORMAT => {
                codes.insert(record.u16()?.into(), record.string()?);
            }
            XF => {
                let _font = record.u16()?;
                format_ids.push(record.u16()?.into());
            }
            SHARED_STRINGS => strings = read_shared_strings(record)?,
            _ => {}
        }
    }
    Ok(Workbook {
        strings,
        formats: CellFormats::new(&format_ids, &codes, date_system),
        sheets,
    })
}

/// Returns `None` for a chart and a macro.
fn read_sheet_entry(mut record: Record) -> Result<Option<SheetEntry>, Unreadable> {
    let offset = record.u32()? as usize;
    let [state, kind, name_length] = record.bytes()?;
    if kind != WORKSHEET_TYPE {
        return Ok(None);
    }
    let name = record.string_of(name_length.into())?;
    Ok(Some(SheetEntry {
        name,
        offset,
        is_hidden: state & HIDDEN_STATES != 0,
    }))
}

fn read_shared_strings(mut record: Record) -> Result<Vec<String>, Unreadable> {
    let _uses = record.u32()?;
    let count = record.u32()? as usize;
    let mut strings = Vec::new();
    while strings.len() < count && record.has_more() {
        strings.push(record.string()?);
    }
    Ok(strings)
}
