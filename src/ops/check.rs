//! Runs the evidence gate on one file, with no workspace.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use walkdir::WalkDir;

use crate::gate::{self, CheckInput, Deliverable, LARGEST_PAGE, Mode, Report, Source, Sources, Unopened};
use crate::model::error::{Error, Flaw, Result};
use crate::model::phrase::{Phrase, say};
use crate::model::text::decode;
use crate::store::sources::{self, Files};

/// A folder may hold this many sources.
const MOST_SOURCES: usize = 500;

pub struct Asked<'a> {
    pub file: &'a Path,
    /// How much is asked of a page. It does not apply where there is something to check `against`.
    pub mode: Mode,
    /// With any of these, the file is a document, and all its sentences and rows are checked.
    pub against: &'a [PathBuf],
    pub request: &'a str,
}

impl<'a> Asked<'a> {
    pub fn page(file: &'a Path, mode: Mode) -> Self {
        Self { file, mode, against: &[], request: "" }
    }
}

/// Citations may lead anywhere under `dir` and to the sources, but not to the file itself.
pub fn check(dir: &Path, asked: &Asked) -> Result<Report> {
    let file = asked.file;
    let bytes = sources::read(&dir.join(file), LARGEST_PAGE as u64).map_err(|why| match why {
        Unopened::TooLarge { most_bytes } => {
            Flaw::from(say!("check.page_too_large", most = most_bytes >> 20)).in_file(file).into()
        }
        Unopened::Unreadable { cause } => Error::invalid(say!("error.io", path = file.display(), cause = cause)),
        _ => Error::invalid(say!("check.no_page", path = file.display())),
    })?;
    let text = decode(&bytes).map_err(|flaw| flaw.in_file(file))?;
    let mut files = Files::new(dir, file.parent().unwrap_or(dir), asked.against, &[PathBuf::from(file)]);
    let name = file.to_string_lossy().into_owned();
    if asked.against.is_empty() {
        let work = CheckInput { page_name: Some(name), request: asked.request, ..CheckInput::page(&text, asked.mode) };
        return Ok(gate::check(&work, &mut files));
    }
    let mut originals = Vec::new();
    for path in asked.against {
        originals.extend(sources_at(dir, path, &mut files)?);
    }
    let deliverables = vec![Deliverable { name, text: &text, is_cut: false }];
    let work =
        CheckInput { deliverables, originals: &originals, request: asked.request, ..CheckInput::page("", Mode::Bare) };
    Ok(gate::check(&work, &mut files))
}

/// The file at `path`, or the text files below it. A file that is named must be readable.
fn sources_at(dir: &Path, path: &Path, files: &mut Files) -> Result<Vec<Rc<Source>>> {
    let unusable = |why: Phrase| Error::invalid(say!("check.bad_source", why = why));
    let name = path.to_string_lossy();
    if !dir.join(path).is_dir() {
        let source = files.open(&name, &[]).map_err(|why: Unopened| unusable(why.phrase(&name)))?;
        if files.is_own_output(&source) {
            return Err(unusable(say!("check.own_source", path = &*name)));
        }
        return Ok(vec![source]);
    }
    let is_shown =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let entries = WalkDir::new(dir.join(path)).sort_by_file_name().into_iter().filter_entry(is_shown).flatten();
    let paths: Vec<PathBuf> = entries
        .filter(|entry| !entry.file_type().is_dir())
        .take(MOST_SOURCES + 1)
        .map(walkdir::DirEntry::into_path)
        .collect();
    if paths.len() > MOST_SOURCES {
        return Err(unusable(say!("check.too_many_sources", path = &*name, most = MOST_SOURCES)));
    }
    let absolute = paths.iter().filter_map(|path| std::path::absolute(path).ok());
    let opened: Vec<_> = absolute.map(|path| files.open(&path.to_string_lossy(), &[])).collect();
    let mut sources: Vec<Rc<Source>> = opened.iter().flatten().cloned().collect();
    sources.retain(|source| !source.own && !source.draft);
    if sources.is_empty() {
        let refused = paths.iter().zip(&opened).find_map(|(path, source)| Some((path, source.as_ref().err()?)));
        return Err(unusable(match refused {
            Some((path, why)) => why.phrase(&path.strip_prefix(dir).unwrap_or(path).to_string_lossy()),
            None => say!("check.no_source", path = &*name),
        }));
    }
    Ok(sources)
}
