//! Runs the evidence gate on one file that belongs to no attempt. It needs no workspace.

use std::path::{self, Path, PathBuf};
use std::rc::Rc;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use walkdir::{DirEntry, WalkDir};

use super::cited_files::{SourceLoader, read_source_bytes};
use super::cited_urls::CitedUrls;
use crate::base::error::{Error, ParseError, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::text::decode_text;
use crate::evidence::{
    self, CheckInput, Deliverable, GateMode, GateReport, Judge, MAX_PAGE_BYTES, Source,
    SourceOpenError, SourceProvider,
};
use crate::source::DocumentKind;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::SCRATCH_DIR;

const MAX_SOURCES_PER_FOLDER: usize = 500;

pub struct FileCheckOptions<'a> {
    pub file: &'a Path,
    /// How much is asked of a page. It does not apply if there are `source_paths`.
    pub mode: GateMode,
    /// Files or folders to check against. With any, the file is checked as a deliverable: all its
    /// sentences and table rows count as claims, whether or not they cite anything.
    pub source_paths: &'a [PathBuf],
    /// What the writer was asked. The values in it count as given.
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

/// Checks the file. It may cite anything under `dir` and any of the sources, but not itself.
pub fn check_file(
    dir: &Path,
    options: &FileCheckOptions,
    judge: Option<&mut (dyn Judge + '_)>,
) -> Result<GateReport> {
    let file = options.file;
    let workspace = Workspace::discover(dir).ok();
    let text = read_page(workspace.as_ref(), dir, file)?;
    let name = file.to_string_lossy().into_owned();
    let page_dir = file.parent().unwrap_or(dir);
    let mut loader = SourceLoader::new(dir, page_dir, options.source_paths, &[file.to_owned()]);
    if let Some(workspace) = &workspace {
        loader.urls = cited_urls(workspace);
    }

    if options.source_paths.is_empty() {
        let input = CheckInput {
            page_name: Some(name),
            request: options.request,
            ..CheckInput::from_page(&text, options.mode)
        };
        return Ok(evidence::check(&input, &mut loader, judge));
    }

    let mut originals = Vec::new();
    for path in options.source_paths {
        if dir.join(path).is_dir() {
            originals.extend(open_source_folder(dir, path, &mut loader).map_err(bad_source)?);
        } else {
            originals.push(open_source_file(path, &mut loader).map_err(bad_source)?);
        }
    }
    let deliverable = Deliverable {
        name,
        text: &text,
        is_truncated: false,
    };
    let input = CheckInput {
        deliverables: vec![deliverable],
        originals: &originals,
        request: options.request,
        ..CheckInput::from_page("", GateMode::Bare)
    };
    Ok(evidence::check(&input, &mut loader, judge))
}

/// A file that belongs to no task has no folder for snapshots, so they are kept for the day among
/// the workspace's caches.
fn cited_urls(workspace: &Workspace) -> CitedUrls {
    let today = TimeZone::system()
        .to_datetime(Timestamp::now())
        .date()
        .to_string();
    let mut urls = CitedUrls::new([workspace.abs(SCRATCH_DIR).join("web").join(today)]);
    if Config::load(workspace).is_ok_and(|config| config.settings.evidence.fetch) {
        urls.allow_fetching();
    }
    urls
}

fn read_page(workspace: Option<&Workspace>, dir: &Path, file: &Path) -> Result<String> {
    let path = dir.join(file);
    if DocumentKind::of_name(file).is_none() || !path.is_file() {
        return read_plain_page(dir, file);
    }
    let reader = workspace.map(Workspace::source_reader).unwrap_or_default();
    let source = reader
        .read_file(&path)
        .map_err(|why| Error::invalid(why.phrase_for(file.display())))?;
    if source.text.len() > MAX_PAGE_BYTES {
        return Err(page_too_large(file));
    }
    Ok(source.text)
}

fn page_too_large(file: &Path) -> Error {
    let cause = say!("check.page_too_large", most = MAX_PAGE_BYTES >> 20);
    ParseError::from(cause).in_file(file).into()
}

fn read_plain_page(dir: &Path, file: &Path) -> Result<String> {
    match read_source_bytes(&dir.join(file), MAX_PAGE_BYTES as u64) {
        Ok(bytes) => Ok(decode_text(&bytes).map_err(|error| error.in_file(file))?),
        Err(SourceOpenError::TooLarge { .. }) => Err(page_too_large(file)),
        Err(SourceOpenError::Unreadable { cause }) => {
            let cause = say!("error.io", path = file.display(), cause = cause);
            Err(Error::invalid(cause))
        }
        Err(_) => Err(Error::invalid(say!("check.no_page", path = file.display()))),
    }
}

fn bad_source(cause: Phrase) -> Error {
    Error::invalid(say!("check.bad_source", why = cause))
}

fn open_source_file(path: &Path, loader: &mut SourceLoader) -> Result<Rc<Source>, Phrase> {
    let name = path.to_string_lossy();
    let source = loader
        .open(&name, &[])
        .map_err(|error| error.phrase(&name))?;
    if loader.is_own_output(&source) {
        return Err(say!("check.own_source", path = &*name));
    }
    Ok(source)
}

/// Opens the originals below `folder`. A file that cannot be opened is an error only if the folder
/// has no original at all.
fn open_source_folder(
    dir: &Path,
    folder: &Path,
    loader: &mut SourceLoader,
) -> Result<Vec<Rc<Source>>, Phrase> {
    let name = folder.to_string_lossy();
    let paths: Vec<PathBuf> = visible_files_below(&dir.join(folder))
        .take(MAX_SOURCES_PER_FOLDER + 1)
        .collect();
    if paths.len() > MAX_SOURCES_PER_FOLDER {
        return Err(say!(
            "check.too_many_sources",
            path = &*name,
            most = MAX_SOURCES_PER_FOLDER
        ));
    }

    let mut originals = Vec::new();
    let mut first_error = None;
    for path in &paths {
        let Ok(absolute) = path::absolute(path) else {
            continue;
        };
        match loader.open(&absolute.to_string_lossy(), &[]) {
            Ok(source) if !source.is_own_output && !source.is_draft => originals.push(source),
            Err(error) if first_error.is_none() => {
                let relative = path.strip_prefix(dir).unwrap_or(path);
                first_error = Some(error.phrase(&relative.to_string_lossy()));
            }
            _ => {}
        }
    }
    if originals.is_empty() {
        return Err(first_error.unwrap_or_else(|| say!("check.no_source", path = &*name)));
    }
    Ok(originals)
}

/// The files below `folder` in order of name, without hidden files and folders.
fn visible_files_below(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
        })
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .map(DirEntry::into_path)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::fs;

    use serde::Deserialize;

    use super::*;
    use crate::base::vocabulary::GateResult;
    use crate::evidence::ClaimMark;

    /// A model-labelled case: sources, a right deliverable, and errors to plant one at a time.
    #[derive(Deserialize)]
    struct Case {
        id: String,
        request: String,
        /// The text of each source, by name.
        inputs: BTreeMap<String, String>,
        deliverable: String,
        errors: Vec<PlantedError>,
    }

    /// A piece of the deliverable, and the text that replaces it.
    #[derive(Deserialize)]
    struct PlantedError {
        right: String,
        wrong: String,
    }

    /// Writes the case's sources to a folder in `dir` that is named by its id.
    fn write_sources(dir: &Path, case: &Case) {
        for (name, text) in &case.inputs {
            let path = dir.join(&case.id).join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
    }

    /// Checks `text` against the case's sources and request.
    fn check_deliverable(dir: &Path, case: &Case, text: &str) -> GateReport {
        let file = Path::new("page.md");
        fs::write(dir.join(file), text).unwrap();
        let options = FileCheckOptions {
            file,
            mode: GateMode::Full,
            source_paths: &[PathBuf::from(&case.id)],
            request: &case.request,
        };
        check_file(dir, &options, None).unwrap()
    }

    /// Whether a claim on `line` is marked as wrong or in doubt.
    fn is_line_marked(report: &GateReport, line: usize) -> bool {
        report
            .claims
            .iter()
            .any(|claim| claim.line == line && claim.mark() != ClaimMark::Ok)
    }

    #[test]
    fn right_deliverables_pass_and_most_planted_errors_are_marked() {
        let temporary = tempfile::tempdir().unwrap();
        let dir = temporary.path().canonicalize().unwrap();
        let mut planted = 0;
        let mut caught = 0;
        for row in include_str!("../../tests/cases/work.jsonl").lines() {
            let case: Case = serde_json::from_str(row).unwrap();
            let text = &case.deliverable;
            write_sources(&dir, &case);
            let report = check_deliverable(&dir, &case, text);
            assert_eq!(report.result, GateResult::Pass, "{}", case.id);

            for PlantedError { right, wrong } in case.errors.iter().take(2) {
                let line = text[..text.find(right).unwrap()].matches('\n').count() + 1;
                let report = check_deliverable(&dir, &case, &text.replace(right, wrong));
                planted += 1;
                if is_line_marked(&report, line) {
                    caught += 1;
                }
            }
        }
        assert!(caught * 10 >= planted * 9, "{caught} of {planted}");
    }
}
