//! Loads pages: the text files and documents of skills, knowledge, the wiki and artifacts.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::rank::KeywordCounts;
use crate::base::error::{FileProblem, ParseError};
use crate::base::phrase::say;
use crate::base::read;
use crate::base::terms::Keywords;
use crate::document::header::line::parse_key_value;
use crate::source::DocumentKind;
use crate::workspace::{PathLookup, Workspace};

pub const SKILLS_DIR: &str = "skills";
pub const KNOWLEDGE_DIR: &str = "knowledge";
/// The folder where other programs leave their artifacts.
pub const ARTIFACTS_DIR: &str = "artifacts";

/// A page says whose it is within this many lines.
pub const MAX_HEADER_LINES: usize = 30;

const PAGE_EXTENSIONS: [&str; 5] = ["md", "markdown", "txt", "csv", "tsv"];

pub struct MemoryPage {
    /// The path in the workspace, with symbolic links resolved.
    pub path: PathBuf,
    pub text: String,
}

impl MemoryPage {
    /// Reads the page at a path in the workspace. Returns `None` if there is no such file.
    pub fn open(workspace: &Workspace, name: &Path) -> Result<Option<Self>, FileProblem> {
        let path = match workspace.resolve(&name.to_string_lossy()) {
            PathLookup::Inside(path) => path,
            PathLookup::Missing => return Ok(None),
            PathLookup::Outside => return Err(leaves_workspace(name)),
        };
        if DocumentKind::of_name(&path).is_some() {
            let source = workspace
                .source_reader()
                .read_file(&workspace.abs(&path))
                .map_err(|why| ParseError::from(why.phrase()).in_file(name))?;
            let text = source.text;
            return Ok(Some(Self { path, text }));
        }
        let text = read::read_text(&workspace.abs(&path)).map_err(|error| error.in_file(name))?;
        Ok(text.map(|text| Self { path, text }))
    }

    /// Keywords count in a page's name as well as in its text.
    pub fn searchable_name(&self) -> Cow<'_, str> {
        self.path.file_stem().unwrap_or_default().to_string_lossy()
    }

    pub fn count_keywords(&self, keywords: &Keywords) -> KeywordCounts {
        KeywordCounts::count(keywords, [&*self.searchable_name(), &self.text])
    }

    /// Returns the top of the page, with a dash for each line that cannot say whose page it is.
    pub fn header_lines(&self) -> String {
        let mut header = String::new();
        let mut filled_lines = 0;
        for line in self.text.lines() {
            let is_blank = line.trim().is_empty();
            filled_lines += usize::from(!is_blank);
            if filled_lines > MAX_HEADER_LINES {
                break;
            }
            let may_tell = is_blank || line.contains("task_id") || parse_key_value(line).is_some();
            header += if may_tell { line } else { "-" };
            header.push('\n');
        }
        header
    }
}

/// Returns the pages in and below a folder, in the order of their names. Hidden files and folders
/// are left out.
pub fn load_pages_under(
    workspace: &Workspace,
    folder: &str,
    problems: &mut Vec<FileProblem>,
) -> Vec<MemoryPage> {
    let mut pages = Vec::new();
    for name in list_pages_under(workspace, folder, problems) {
        match MemoryPage::open(workspace, &name) {
            Ok(page) => pages.extend(page),
            Err(problem) => problems.push(problem),
        }
    }
    pages
}

/// Returns the names of those pages.
pub fn list_pages_under(
    workspace: &Workspace,
    folder: &str,
    problems: &mut Vec<FileProblem>,
) -> Vec<PathBuf> {
    let mut names = Vec::new();
    let mut walk = WalkDir::new(workspace.abs(folder))
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    while let Some(entry) = walk.next() {
        let Ok(entry) = entry else { continue };
        let Ok(name) = entry.path().strip_prefix(workspace.root()) else {
            continue;
        };
        let is_hidden = entry.file_name().to_string_lossy().starts_with('.');

        if entry.file_type().is_dir() {
            if is_hidden {
                walk.skip_current_dir();
            } else if workspace.resolve(&name.to_string_lossy()) == PathLookup::Outside {
                problems.push(leaves_workspace(name));
                walk.skip_current_dir();
            }
        } else if !is_hidden && has_page_extension(name) {
            names.push(name.to_owned());
        }
    }
    names
}

fn has_page_extension(path: &Path) -> bool {
    let Some(extension) = path.extension() else {
        return false;
    };
    let is_text = PAGE_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known));
    is_text || DocumentKind::of_name(path).is_some()
}

fn leaves_workspace(path: &Path) -> FileProblem {
    ParseError::from(say!("problem.leaves")).in_file(path)
}
