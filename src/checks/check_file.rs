//! Runs the evidence gate on one file, with no workspace.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use walkdir::WalkDir;

use super::cited_files::{self, SourceLoader};
use crate::base::error::{Error, ParseError, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::text::decode_text;
use crate::evidence::{
    self, CheckInput, Deliverable, GateMode, GateReport, MAX_PAGE_BYTES, Source, SourceOpenError,
    SourceProvider,
};

/// A folder may hold this many sources.
const MOST_SOURCES: usize = 500;

pub struct FileCheckOptions<'a> {
    pub file: &'a Path,
    /// How much is asked of a page. It does not apply where there is something to check `against`.
    pub mode: GateMode,
    /// With any of these, the file is a document, and all its sentences and rows are checked.
    pub source_paths: &'a [PathBuf],
    pub request: &'a str,
}

impl<'a> FileCheckOptions<'a> {
    pub fn for_page(file: &'a Path, mode: GateMode) -> Self {
        Self {
            file,
            mode,
            source_paths: &[],
            request: "",
        }
    }
}

/// Citations may lead anywhere under `dir` and to the sources, but not to the file itself.
pub fn check_file(dir: &Path, asked: &FileCheckOptions) -> Result<GateReport> {
    let file = asked.file;
    let bytes =
        cited_files::read_source_bytes(&dir.join(file), MAX_PAGE_BYTES as u64).map_err(|why| {
            match why {
                SourceOpenError::TooLarge { most_bytes } => {
                    ParseError::from(say!("check.page_too_large", most = most_bytes >> 20))
                        .in_file(file)
                        .into()
                }
                SourceOpenError::Unreadable { cause } => {
                    Error::invalid(say!("error.io", path = file.display(), cause = cause))
                }
                _ => Error::invalid(say!("check.no_page", path = file.display())),
            }
        })?;
    let text = decode_text(&bytes).map_err(|flaw| flaw.in_file(file))?;
    let mut files = SourceLoader::new(
        dir,
        file.parent().unwrap_or(dir),
        asked.source_paths,
        &[PathBuf::from(file)],
    );
    let name = file.to_string_lossy().into_owned();
    if asked.source_paths.is_empty() {
        let work = CheckInput {
            page_name: Some(name),
            request: asked.request,
            ..CheckInput::from_page(&text, asked.mode)
        };
        return Ok(evidence::check(&work, &mut files));
    }
    let mut originals = Vec::new();
    for path in asked.source_paths {
        originals.extend(open_sources_at(dir, path, &mut files)?);
    }
    let deliverables = vec![Deliverable {
        name,
        text: &text,
        is_truncated: false,
    }];
    let work = CheckInput {
        deliverables,
        originals: &originals,
        request: asked.request,
        ..CheckInput::from_page("", GateMode::Bare)
    };
    Ok(evidence::check(&work, &mut files))
}

/// The file at `path`, or the text files below it. A file that is named must be readable.
fn open_sources_at(dir: &Path, path: &Path, files: &mut SourceLoader) -> Result<Vec<Rc<Source>>> {
    let unusable = |why: Phrase| Error::invalid(say!("check.bad_source", why = why));
    let name = path.to_string_lossy();
    if !dir.join(path).is_dir() {
        let source = files
            .open(&name, &[])
            .map_err(|why: SourceOpenError| unusable(why.phrase(&name)))?;
        if files.is_own_output(&source) {
            return Err(unusable(say!("check.own_source", path = &*name)));
        }
        return Ok(vec![source]);
    }
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let entries = WalkDir::new(dir.join(path))
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_shown)
        .flatten();
    let paths: Vec<PathBuf> = entries
        .filter(|entry| !entry.file_type().is_dir())
        .take(MOST_SOURCES + 1)
        .map(walkdir::DirEntry::into_path)
        .collect();
    if paths.len() > MOST_SOURCES {
        return Err(unusable(say!(
            "check.too_many_sources",
            path = &*name,
            most = MOST_SOURCES
        )));
    }
    let absolute = paths
        .iter()
        .filter_map(|path| std::path::absolute(path).ok());
    let opened: Vec<_> = absolute
        .map(|path| files.open(&path.to_string_lossy(), &[]))
        .collect();
    let mut sources: Vec<Rc<Source>> = opened.iter().flatten().cloned().collect();
    sources.retain(|source| !source.is_own_output && !source.is_draft);
    if sources.is_empty() {
        let refused = paths
            .iter()
            .zip(&opened)
            .find_map(|(path, source)| Some((path, source.as_ref().err()?)));
        return Err(unusable(match refused {
            Some((path, why)) => {
                why.phrase(&path.strip_prefix(dir).unwrap_or(path).to_string_lossy())
            }
            None => say!("check.no_source", path = &*name),
        }));
    }
    Ok(sources)
}
