//! Reads OpenDocument spreadsheets, which store each cell's text as it is shown.

use std::collections::HashSet;

use super::format::write_general;
use super::grid::{Grid, MAX_CELLS, MAX_COLUMNS, Merge, Position, TOO_MUCH_TEXT};
use super::output::WorkbookWriter;
use super::xml::{Content, Element, XmlStream};
use crate::source::readers::package::Package;
use crate::source::readers::writer::RenditionWriter;
use crate::source::unreadable::Unreadable;

pub fn read_ods(bytes: &[u8], out: &mut RenditionWriter) -> Result<(), Unreadable> {
    let mut package = Package::open(bytes)?;
    let manifest = package.read_text("META-INF/manifest.xml")?;
    if manifest.is_some_and(|text| text.contains(":encryption-data")) {
        return Err(Unreadable::Password);
    }
    let text = package.require_text("content.xml")?;
    let (mut xml, root) = XmlStream::open(&text)?;
    let mut writer = WorkbookWriter::new(out);
    let mut hidden_styles = HashSet::new();
    let mut style_name = None;
    while let Some(element) = xml.next_element(&root)? {
        match element.name() {
            "style" => style_name = element.attr("name"),
            "table-properties" if is_switched_off(&element) => {
                hidden_styles.insert(style_name.take().unwrap_or_default());
            }
            "table" => {
                let style = element.attr("style-name");
                if style.is_some_and(|style| hidden_styles.contains(&style)) {
                    writer.hidden_sheet(Ok(holds_value(&mut xml, &element)?));
                } else {
                    let name = element.attr("name").unwrap_or_default();
                    writer.sheet(&name, read_sheet(&mut xml, &element)?)?;
                }
            }
            // These hold copies of cells from other files and from earlier versions.
            "dde-links" | "tracked-changes" => xml.skip(&element)?,
            _ => {}
        }
    }
    writer.finish();
    Ok(())
}

fn read_sheet(xml: &mut XmlStream, table: &Element) -> Result<Grid, Unreadable> {
    let mut grid = Grid::default();
    let mut next = Position::default();
    while let Some(element) = xml.next_element(table)? {
        match element.name() {
            "table-column" => {
                let last = last_index(next.column, &element, "number-columns-repeated");
                if is_collapsed(&element) {
                    grid.hidden_columns.hide(next.column, last);
                }
                next.column = last.saturating_add(1);
            }
            "table-row" => {
                let last = last_index(next.row, &element, "number-rows-repeated");
                if is_collapsed(&element) {
                    grid.hidden_rows.hide(next.row, last);
                }
                let cells = read_row(xml, &element, next.row, &mut grid)?;
                repeat_cells(&cells, next.row, last, &mut grid)?;
                next.row = last.saturating_add(1);
            }
            "shapes" => read_shape(xml, &element, &mut grid)?,
            "table-source" if is_linked_copy(table) => xml.skip(table)?,
            _ => {}
        }
    }
    Ok(grid)
}

/// Reads to the end of a sheet, and returns whether a cell of its own has a value.
fn holds_value(xml: &mut XmlStream, table: &Element) -> Result<bool, Unreadable> {
    while let Some(element) = xml.next_element(table)? {
        if element.name() == "table-cell"
            && (stored_value(&element).is_some() || !xml.text(&element)?.trim().is_empty())
        {
            xml.skip(table)?;
            return Ok(!is_linked_copy(table));
        }
    }
    Ok(false)
}

/// Whether a sheet is the hidden copy of one in another file, to which a formula refers.
fn is_linked_copy(table: &Element) -> bool {
    table.attr("name").is_some_and(|name| name.contains("'#"))
}

/// Equal cells side by side.
struct CellRun {
    first_column: u32,
    last_column: u32,
    text: String,
}

/// Adds the same cells to each row from `first` to `last`.
fn repeat_cells(
    runs: &[CellRun],
    first: u32,
    last: u32,
    grid: &mut Grid,
) -> Result<(), Unreadable> {
    if runs.is_empty() {
        return Ok(());
    }
    let widths = runs
        .iter()
        .map(|run| run.last_column - run.first_column + 1);
    let count = u64::from(widths.sum::<u32>()) * (u64::from(last - first) + 1);
    if count > MAX_CELLS as u64 {
        return Err(TOO_MUCH_TEXT);
    }
    for row in first..=last {
        for run in runs {
            for column in run.first_column..=run.last_column {
                grid.push(Position { row, column }, &run.text)?;
            }
        }
    }
    Ok(())
}

/// Returns the cells of a row that have text.
fn read_row(
    xml: &mut XmlStream,
    element: &Element,
    row: u32,
    grid: &mut Grid,
) -> Result<Vec<CellRun>, Unreadable> {
    let mut runs = Vec::new();
    let mut column = 0;
    while let Some(cell) = xml.next_element(element)? {
        let last_column = last_index(column, &cell, "number-columns-repeated");
        match cell.name() {
            "table-cell" if column < MAX_COLUMNS => {
                let text = read_cell(xml, &cell, Position { row, column }, grid)?;
                if !text.trim().is_empty() {
                    runs.push(CellRun {
                        first_column: column,
                        last_column: last_column.min(MAX_COLUMNS - 1),
                        text,
                    });
                }
            }
            _ => xml.skip(&cell)?,
        }
        column = last_column.saturating_add(1);
    }
    Ok(runs)
}

fn read_cell(
    xml: &mut XmlStream,
    cell: &Element,
    at: Position,
    grid: &mut Grid,
) -> Result<String, Unreadable> {
    let last = Position {
        row: last_index(at.row, cell, "number-rows-spanned"),
        column: last_index(at.column, cell, "number-columns-spanned"),
    };
    if last != at {
        grid.merges.push(Merge { first: at, last });
    }
    let mut shown: Option<String> = None;
    while let Some(child) = xml.next_element(cell)? {
        match child.name() {
            "p" | "h" => read_paragraph(xml, &child, shown.get_or_insert_default())?,
            "annotation" => {
                let text = read_paragraphs(xml, &child, grid)?;
                grid.comments.push((at, text));
            }
            _ => read_shape(xml, &child, grid)?,
        }
    }
    if let Some(text) = shown.or_else(|| stored_value(cell)) {
        return Ok(text);
    }
    let Some(formula) = cell.attr("formula") else {
        return Ok(String::new());
    };
    grid.formulas_without_values.push(at);
    // `of:=SUM([.B2:.B5])` is shown as `=SUM(B2:B5)`.
    let formula = formula.split_once('=').map_or(&*formula, |(_, rest)| rest);
    let formula = formula.replace("[.", "").replace(":.", ":");
    Ok(format!("={}", formula.replace(['[', ']'], "")))
}

/// Returns the value of a cell that a library wrote without its text.
fn stored_value(cell: &Element) -> Option<String> {
    if let Some(number) = cell.attr("value") {
        let number: f64 = number.parse().ok()?;
        let mut text = String::new();
        if cell.attr("value-type").as_deref() == Some("percentage") {
            write_general(number * 100.0, &mut text);
            text.push('%');
        } else {
            write_general(number, &mut text);
        }
        return Some(text);
    }
    if let Some(boolean) = cell.attr("boolean-value") {
        return Some(boolean.to_uppercase());
    }
    let names = ["string-value", "date-value", "time-value"];
    names.into_iter().find_map(|name| cell.attr(name))
}

fn read_shape(xml: &mut XmlStream, shape: &Element, grid: &mut Grid) -> Result<(), Unreadable> {
    let text = read_paragraphs(xml, shape, grid)?;
    grid.text_boxes.push(text);
    Ok(())
}

fn read_paragraphs(
    xml: &mut XmlStream,
    parent: &Element,
    grid: &mut Grid,
) -> Result<String, Unreadable> {
    let mut text = String::new();
    while let Some(element) = xml.next_element(parent)? {
        match element.name() {
            "p" | "h" => read_paragraph(xml, &element, &mut text)?,
            "image" => grid.has_picture = true,
            _ => {}
        }
    }
    Ok(text)
}

/// Adds a paragraph to `text`, on a line of its own.
fn read_paragraph(
    xml: &mut XmlStream,
    paragraph: &Element,
    text: &mut String,
) -> Result<(), Unreadable> {
    if !text.is_empty() {
        text.push('\n');
    }
    while let Some(content) = xml.next_content(paragraph)? {
        match content {
            Content::Text(part) => text.push_str(&part),
            Content::Element(element) => match element.name() {
                "s" | "tab" | "line-break" => text.push(' '),
                "ruby-text" => xml.skip(&element)?,
                _ => {}
            },
        }
    }
    Ok(())
}

/// Returns the last of the rows or columns from `first` on that the attribute `count` covers.
fn last_index(first: u32, element: &Element, count: &str) -> u32 {
    first.saturating_add(element.number(count).unwrap_or(1).saturating_sub(1))
}

fn is_collapsed(element: &Element) -> bool {
    let visibility = element.attr("visibility");
    matches!(visibility.as_deref(), Some("collapse" | "filter"))
}

fn is_switched_off(element: &Element) -> bool {
    element.attr("display").as_deref() == Some("false")
}
