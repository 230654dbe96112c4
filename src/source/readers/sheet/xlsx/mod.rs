//! Reads XLSX and XLSM workbooks: the list of sheets, and the parts that the sheets refer to.

mod reference;
mod strings;
mod worksheet;

use std::collections::{HashMap, HashSet};

use roxmltree::Node;

use super::format::{CellFormats, DateSystem};
use super::grid::Grid;
use super::output::WorkbookWriter;
use super::xml::{XmlStream, is_true};
use crate::source::readers::package::{NodeExt, Package, parse_xml};
use crate::source::readers::relationships::{Relationships, main_path};
use crate::source::readers::writer::RenditionWriter;
use crate::source::unreadable::Unreadable;

/// What a workbook's sheets share.
struct Workbook {
    strings: Vec<String>,
    formats: CellFormats,
    /// Whether the producer asks for all formulas to be calculated when the file is opened.
    needs_calculation: bool,
}

pub fn read_xlsx(bytes: &[u8], out: &mut RenditionWriter) -> Result<(), Unreadable> {
    let mut package = Package::open(bytes)?;
    let path = main_path(&mut package, "xl/workbook.xml")?;
    if path.ends_with(".bin") {
        return Err(Unreadable::other_format("Excel binary workbook (XLSB)"));
    }
    let text = package.require_text(&path)?;
    let document = parse_xml(&text)?;
    let root = document.root_element();
    let links = Relationships::read(&mut package, &path)?;
    let workbook = read_workbook(&mut package, root, &links)?;

    let mut writer = WorkbookWriter::new(out);
    let sheets = root.child("sheets");
    let sheets = sheets.ok_or_else(|| Unreadable::damaged("the workbook lists no sheets"))?;
    for sheet in sheets.children_named("sheet") {
        let is_hidden = matches!(sheet.attr("state"), Some("hidden" | "veryHidden"));
        let name = strings::unescape(sheet.attr("name").unwrap_or_default());
        match links.linked_path(sheet, "id") {
            Some(path) if is_hidden => {
                let text = package.require_text(path);
                writer.hidden_sheet(text.and_then(|text| worksheet::holds_value(&text)));
            }
            Some(path) => {
                let mut grid = worksheet::read(&package.require_text(path)?, &workbook)?;
                read_attached_parts(&mut package, path, &mut grid)?;
                writer.sheet(&name, grid)?;
            }
            // Excel lists an old module of macros as a hidden sheet that has no file.
            None if is_hidden => {}
            None => return Err(Unreadable::damaged(format!("sheet {name} is missing"))),
        }
    }
    writer.finish();
    Ok(())
}

fn read_workbook<'a>(
    package: &mut Package,
    root: Node<'a, 'a>,
    links: &Relationships,
) -> Result<Workbook, Unreadable> {
    let has_flag = |element, name| {
        let value = root.child(element).and_then(|node| node.attr(name));
        value.is_some_and(is_true)
    };
    let date_system = if has_flag("workbookPr", "date1904") {
        DateSystem::From1904
    } else {
        DateSystem::From1900
    };
    let strings_path = links
        .path_of_kind("sharedStrings")
        .unwrap_or("xl/sharedStrings.xml");
    let styles_path = links.path_of_kind("styles").unwrap_or("xl/styles.xml");
    Ok(Workbook {
        strings: match package.read_text(strings_path)? {
            Some(text) => strings::read_shared_strings(&text)?,
            None => Vec::new(),
        },
        formats: read_formats(package.read_text(styles_path)?, date_system)?,
        needs_calculation: has_flag("calcPr", "fullCalcOnLoad"),
    })
}

fn read_formats(text: Option<String>, date_system: DateSystem) -> Result<CellFormats, Unreadable> {
    let mut codes = HashMap::new();
    let mut format_ids = Vec::new();
    let (mut xml, root) = XmlStream::open(text.as_deref().unwrap_or("<styleSheet/>"))?;
    while let Some(list) = xml.next_element(&root)? {
        while let Some(item) = xml.next_element(&list)? {
            let id = item.number("numFmtId").unwrap_or_default();
            match (list.name(), item.name()) {
                ("numFmts", "numFmt") => {
                    codes.insert(id, item.attr("formatCode").unwrap_or_default());
                }
                ("cellXfs", "xf") => format_ids.push(id),
                // Hancom Cell writes some styles twice, as a choice and a fallback.
                (_, "Choice") => xml.skip(&item)?,
                _ => {}
            }
        }
    }
    Ok(CellFormats::new(&format_ids, &codes, date_system))
}

/// Reads a sheet's comments and text boxes.
fn read_attached_parts(
    package: &mut Package,
    sheet_path: &str,
    grid: &mut Grid,
) -> Result<(), Unreadable> {
    let links = Relationships::read(package, sheet_path)?;
    // The plain comments repeat each thread, under a notice for older versions of Excel.
    for kind in ["threadedComment", "comments"] {
        if let Some(text) = links.read_kind(package, kind)? {
            read_comments(&text, grid)?;
        }
    }
    if let Some(text) = links.read_kind(package, "drawing")? {
        read_drawing(&text, grid)?;
    }
    Ok(())
}

/// Adds the comments on the cells that have none yet.
fn read_comments(text: &str, grid: &mut Grid) -> Result<(), Unreadable> {
    let taken: HashSet<_> = grid.comments.iter().map(|(at, _)| *at).collect();
    let (mut xml, root) = XmlStream::open(text)?;
    while let Some(element) = xml.next_element(&root)? {
        let cell = element.attr("ref").unwrap_or_default();
        let Some(position) = reference::parse_cell(&cell) else {
            continue;
        };
        let comment = match element.name() {
            "comment" => strings::read_rich_text(&mut xml, &element)?,
            _ => xml.text(&element)?.into_owned(),
        };
        if !taken.contains(&position) {
            grid.comments.push((position, comment));
        }
    }
    Ok(())
}

fn read_drawing(text: &str, grid: &mut Grid) -> Result<(), Unreadable> {
    let (mut xml, root) = XmlStream::open(text)?;
    let mut is_hidden = false;
    while let Some(element) = xml.next_element(&root)? {
        match element.name() {
            "pic" => grid.has_picture = true,
            "cNvPr" => is_hidden = element.flag("hidden"),
            "txBody" if !is_hidden => {
                let text = strings::read_rich_text(&mut xml, &element)?;
                grid.text_boxes.push(text);
            }
            // A fallback repeats a shape, or is a notice for older versions of Excel.
            "Fallback" => xml.skip(&element)?,
            _ => {}
        }
    }
    Ok(())
}
