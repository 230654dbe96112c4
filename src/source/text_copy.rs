//! The copy of a document's text that an agent is given beside the original.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::SourceText;
use super::rendition::{Layout, Part, column_letters};

/// The folder that holds an attempt's copies, each at its original's path in the workspace.
pub const TEXT_COPIES_DIR: &str = "document-text";
const SUFFIX: &str = ".txt";

/// Returns `in/report.pdf.txt` for `in/report.pdf`.
pub fn text_copy_name(document: &Path) -> PathBuf {
    let mut name = document.as_os_str().to_owned();
    name.push(SUFFIX);
    name.into()
}

/// Returns the document's path, if `path` has the form of a copy's.
pub fn document_of_text_copy(path: &str) -> Option<&str> {
    let below_folder = match path.split_once(&format!("{TEXT_COPIES_DIR}/")) {
        Some((_, rest)) => rest,
        None => path,
    };
    let document = below_folder.strip_suffix(SUFFIX)?;
    Path::new(document).extension()?;
    Some(document)
}

/// Returns the text with the name of each page, slide and run of rows in the blank line before it.
/// Every line keeps its number. The gate reads the text without these marks, so that a page's
/// number vouches for no value.
pub fn text_with_place_marks(source: &SourceText) -> String {
    let Some(document) = &source.document else {
        return source.text.clone();
    };
    let mut marks = place_marks(&document.layout).into_iter().peekable();
    let mut marked = String::with_capacity(source.text.len());
    for (number, line) in (1..).zip(source.text.lines()) {
        while marks.next_if(|(line, _)| *line < number).is_some() {}
        match marks.next_if(|(line, _)| *line == number) {
            Some((_, mark)) if line.is_empty() => {
                let _ = write!(marked, "<!-- {mark} -->");
            }
            _ => marked.push_str(line),
        }
        marked.push('\n');
    }
    marked
}

/// Returns each mark with its line, in order.
fn place_marks(layout: &Layout) -> Vec<(usize, String)> {
    let mut marks = Vec::new();
    for (part, lines) in layout.parts() {
        let first = *lines.start();
        match part {
            Part::Page(page) => marks.push((first, format!("page {page}"))),
            Part::Slide(slide) => marks.push((first, format!("slide {slide}"))),
            Part::Sheet(_) => {}
            Part::Rows {
                sheet,
                first_row,
                columns,
            } => {
                let letters: Vec<String> = columns.iter().copied().map(column_letters).collect();
                let columns = letters.join(" ");
                let mark = format!("sheet {sheet}, from row {first_row}, columns {columns}");
                marks.push((first - 1, mark));
            }
        }
    }
    marks
}
