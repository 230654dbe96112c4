//! Reads the cells of one XLSX sheet, and which of them are merged or hidden, in one pass.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{Workbook, reference, strings};
use crate::source::readers::sheet::grid::{Grid, Position};
use crate::source::readers::sheet::xml::{Element, XmlStream, is_true};
use crate::source::unreadable::Unreadable;

struct SheetReader<'a> {
    xml: XmlStream<'a>,
    workbook: &'a Workbook,
    grid: Grid,
    /// Where the next cell stands if it does not say so.
    next: Position,
    /// The formulas that several cells share, each with the cell that it is written for.
    shared_formulas: HashMap<u32, (Position, Cow<'a, str>)>,
    /// The text of the cell that is being read.
    shown: String,
}

struct Formula<'a> {
    text: Cow<'a, str>,
    shared_index: Option<u32>,
}

pub fn read(text: &str, workbook: &Workbook) -> Result<Grid, Unreadable> {
    let (xml, root) = XmlStream::open(text)?;
    let mut reader = SheetReader {
        xml,
        workbook,
        grid: Grid::default(),
        next: Position::default(),
        shared_formulas: HashMap::new(),
        shown: String::new(),
    };
    while let Some(element) = reader.xml.next_element(&root)? {
        match element.name() {
            "row" => reader.read_row(&element)?,
            "col" => reader.read_columns(&element),
            "mergeCell" => {
                let range = element.attr("ref").unwrap_or_default();
                reader.grid.merges.extend(reference::parse_range(&range));
            }
            // The anchors of controls have elements named `row` and `col` too.
            "anchor" | "extLst" => reader.xml.skip(&element)?,
            _ => {}
        }
    }
    Ok(reader.grid)
}

/// Whether any cell has a value or a formula. This stops at the first, since a sheet may be huge.
pub fn holds_value(text: &str) -> Result<bool, Unreadable> {
    let (mut xml, root) = XmlStream::open(text)?;
    while let Some(element) = xml.next_element(&root)? {
        if element.name() == "c" && !xml.text(&element)?.trim().is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

impl<'a> SheetReader<'a> {
    fn read_columns(&mut self, element: &Element) {
        let width = element.attr("width").and_then(|width| width.parse().ok());
        if (element.flag("hidden") || width == Some(0.0))
            && let (Some(first @ 1..), Some(last @ 1..)) =
                (element.number("min"), element.number("max"))
        {
            self.grid.hidden_columns.hide(first - 1, last - 1);
        }
    }

    fn read_row(&mut self, element: &Element) -> Result<(), Unreadable> {
        let mut is_hidden = false;
        for (name, value) in element.attributes() {
            match name {
                "r" => {
                    if let Ok(number @ 1..) = value.parse::<u32>() {
                        self.next.row = number - 1;
                    }
                }
                "hidden" => is_hidden |= is_true(&value),
                "ht" => is_hidden |= value.parse() == Ok(0.0),
                _ => {}
            }
        }
        if is_hidden {
            self.grid.hidden_rows.hide(self.next.row, self.next.row);
        }
        self.next.column = 0;
        while let Some(cell) = self.xml.next_element(element)? {
            if cell.name() == "c" {
                self.read_cell(&cell)?;
            }
        }
        self.next.row = self.next.row.saturating_add(1);
        Ok(())
    }

    fn read_cell(&mut self, element: &Element) -> Result<(), Unreadable> {
        let mut position = self.next;
        let mut style = 0;
        let mut kind = Cow::Borrowed("n");
        for (name, value) in element.attributes() {
            match name {
                "r" => position = reference::parse_cell(&value).unwrap_or(position),
                "s" => style = value.parse().unwrap_or_default(),
                "t" => kind = value,
                _ => {}
            }
        }
        self.next.column = position.column.saturating_add(1);

        let mut value = None;
        let mut formula = None;
        while let Some(child) = self.xml.next_element(element)? {
            match child.name() {
                "v" => value = Some(self.xml.text(&child)?),
                "is" => {
                    value = Some(strings::read_rich_text(&mut self.xml, &child)?.into());
                    kind = "inlineStr".into();
                }
                "f" => formula = Some(self.read_formula(&child, position)?),
                _ => {}
            }
        }

        self.shown.clear();
        if let Some(formula) = formula
            && !self.is_result(value.as_deref(), &kind)
        {
            self.show_formula(&formula, position);
        } else if let Some(value) = value
            && !value.is_empty()
        {
            self.show_value(&value, &kind, style)?;
        }
        self.grid.push(position, &self.shown)
    }

    fn read_formula(&mut self, element: &Element, at: Position) -> Result<Formula<'a>, Unreadable> {
        let text = self.xml.text(element)?;
        let shared_index = element.number("si");
        if let Some(index) = shared_index
            && !text.is_empty()
        {
            self.shared_formulas.insert(index, (at, text.clone()));
        }
        Ok(Formula { text, shared_index })
    }

    /// Whether what is stored with a formula is its result. XlsxWriter stores 0 with every formula,
    /// and asks for the workbook to be calculated.
    fn is_result(&self, value: Option<&str>, kind: &str) -> bool {
        match value {
            None => false,
            Some("") => kind == "str" || kind == "inlineStr",
            Some("0") => kind != "n" || !self.workbook.needs_calculation,
            Some(_) => true,
        }
    }

    fn show_formula(&mut self, formula: &Formula, position: Position) {
        self.grid.formulas_without_values.push(position);
        let index = formula.shared_index;
        let text = match index.and_then(|index| self.shared_formulas.get(&index)) {
            Some((origin, text)) => &reference::move_formula(text, *origin, position),
            None => &*formula.text,
        };
        self.shown.push('=');
        self.shown.push_str(text.trim_start_matches('='));
    }

    fn show_value(&mut self, value: &str, kind: &str, style: usize) -> Result<(), Unreadable> {
        let formats = &self.workbook.formats;
        let out = &mut self.shown;
        match kind {
            "s" => {
                let index = value.trim().parse::<usize>().ok();
                let text = index.and_then(|index| self.workbook.strings.get(index));
                let text = text.ok_or_else(|| Unreadable::damaged("a cell's text is missing"))?;
                formats.write_text(style, text, out);
            }
            "inlineStr" => formats.write_text(style, value, out),
            "str" => formats.write_text(style, &strings::unescape(value), out),
            "b" if is_true(value) => out.push_str("TRUE"),
            "b" => out.push_str("FALSE"),
            "d" => formats.write_iso_date(style, value, out),
            _ => match value.trim().parse() {
                Ok(number) => formats.write_number(style, number, out),
                // An error is stored as it is shown.
                Err(_) => out.push_str(value),
            },
        }
        Ok(())
    }
}
