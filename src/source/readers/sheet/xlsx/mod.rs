//! Reads XLSX and XLSM workbooks: the list of sheets, and the parts that the sheets refer to.

mod reference;
mod strings;
mod worksheet;

use std::collections::{HashMap, HashSet};

use super::format::{CellFormats, DateSystem};
use super::grid::Grid;
use super::output::WorkbookWriter;
use super::xml::{XmlStream, is_true};
use crate::source::readers::package::{NodeExt, Package, parse_xml};
use crate::source::readers::writer::RenditionWriter;
use crate::source::unreadable::Unreadable;

/// What a workbook's sheets share.
struct Workbook {
    strings: Vec<String>,
    formats: CellFormats,
    /// Whether the producer asks for all formulas to be calculated when the file is opened.
    needs_calculation: bool,
}

/// A link from one part of the package to another.
struct Relationship {
    id: String,
    /// The last word of the type, such as `worksheet`.
    kind: String,
    path: String,
}

pub fn read_xlsx(bytes: &[u8], out: &mut RenditionWriter) -> Result<(), Unreadable> {
    let mut package = Package::open(bytes)?;
    let root_links = read_relationships(&mut package, "")?;
    let path = path_of(&root_links, "officeDocument").unwrap_or("xl/workbook.xml");
    if path.ends_with(".bin") {
        return Err(Unreadable::other_format("Excel binary workbook (XLSB)"));
    }
    let text = package.require_text(path)?;
    let document = parse_xml(&text)?;
    let root = document.root_element();
    let links = read_relationships(&mut package, path)?;

    let has_flag = |element, name| {
        let value = root.child(element).and_then(|node| node.attr(name));
        value.is_some_and(is_true)
    };
    let date_system = if has_flag("workbookPr", "date1904") {
        DateSystem::From1904
    } else {
        DateSystem::From1900
    };
    let strings_path = path_of(&links, "sharedStrings").unwrap_or("xl/sharedStrings.xml");
    let styles_path = path_of(&links, "styles").unwrap_or("xl/styles.xml");
    let workbook = Workbook {
        strings: match package.read_text(strings_path)? {
            Some(text) => strings::read_shared_strings(&text)?,
            None => Vec::new(),
        },
        formats: read_formats(package.read_text(styles_path)?, date_system)?,
        needs_calculation: has_flag("calcPr", "fullCalcOnLoad"),
    };

    let links_by_id: HashMap<&str, _> = links.iter().map(|l| (l.id.as_str(), l)).collect();
    let mut writer = WorkbookWriter::new(out);
    let sheets = root.child("sheets");
    let sheets = sheets.ok_or_else(|| Unreadable::damaged("the workbook lists no sheets"))?;
    for sheet in sheets.children_named("sheet") {
        if matches!(sheet.attr("state"), Some("hidden" | "veryHidden")) {
            continue;
        }
        let name = strings::unescape(sheet.attr("name").unwrap_or_default());
        let link = sheet.attr("id").and_then(|id| links_by_id.get(id));
        let link = link.ok_or_else(|| Unreadable::damaged(format!("sheet {name} is missing")))?;
        let mut grid = worksheet::read(&package.require_text(&link.path)?, &workbook)?;
        read_attached_parts(&mut package, &link.path, &mut grid)?;
        writer.sheet(&name, grid)?;
    }
    writer.finish();
    Ok(())
}

/// Returns the links of the part at `path`. An empty path stands for the package.
fn read_relationships(package: &mut Package, path: &str) -> Result<Vec<Relationship>, Unreadable> {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let Some(text) = package.read_text(&resolve(folder, &format!("_rels/{name}.rels")))? else {
        return Ok(Vec::new());
    };
    let (mut xml, root) = XmlStream::open(&text)?;
    let mut links = Vec::new();
    while let Some(link) = xml.next_element(&root)? {
        let kind = link.attr("Type").unwrap_or_default();
        links.push(Relationship {
            id: link.attr("Id").unwrap_or_default(),
            kind: kind.rsplit('/').next().unwrap_or_default().to_owned(),
            path: resolve(folder, &link.attr("Target").unwrap_or_default()),
        });
    }
    Ok(links)
}

fn resolve(folder: &str, target: &str) -> String {
    let base = if target.starts_with('/') { "" } else { folder };
    let mut names = Vec::new();
    for name in base.split('/').chain(target.split(['/', '\\'])) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names.join("/")
}

fn path_of<'a>(links: &'a [Relationship], kind: &str) -> Option<&'a str> {
    let link = links.iter().find(|link| link.kind == kind)?;
    Some(&link.path)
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
    let links = read_relationships(package, sheet_path)?;
    // The plain comments repeat each thread, under a notice for older versions of Excel.
    for kind in ["threadedComment", "comments"] {
        if let Some(path) = path_of(&links, kind)
            && let Some(text) = package.read_text(path)?
        {
            read_comments(&text, grid)?;
        }
    }
    if let Some(path) = path_of(&links, "drawing")
        && let Some(text) = package.read_text(path)?
    {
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
