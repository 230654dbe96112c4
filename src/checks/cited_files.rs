//! Finds and loads the files that a page cites.
//!
//! A citation is an agent's text, so it can reach only the files below the root and the declared
//! inputs. Each file that is loaded is marked as an original, a draft or the worker's own output.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use jiff::Timestamp;
use unicode_normalization::UnicodeNormalization;

use super::cited_urls::CitedUrls;
use super::drafts::ReleaseReader;
use super::drafts::{Provenance, ProvenanceResolver, creation_time, run_period};
use crate::base::digest::Digest;
use crate::base::read::open_regular_file;
use crate::base::text::to_nfc;
use crate::evidence::{Source, SourceOpenError, SourceProvider, UrlOpenError};
use crate::queue::attempt::Attempt;
use crate::queue::task::Task;
use crate::source::{
    DocumentKind, Limit, SourceReader, SourceText, TEXT_COPIES_DIR, Unreadable,
    document_of_text_copy,
};
use crate::workspace::Workspace;

/// The limit on all the sources of one page together.
const MAX_TOTAL_BYTES: u64 = 512 << 20;

/// Opens sources for the gate. It reads each file once, so only a new loader sees later edits.
///
/// A *real* path here is absolute, with every link followed.
pub struct SourceLoader {
    root: PathBuf,
    page_dir: PathBuf,
    declared_inputs: Vec<PathBuf>,
    /// The real paths of the files and folders that the worker under review wrote.
    own_output: Vec<PathBuf>,
    /// When that worker ran.
    run_period: Option<RangeInclusive<Timestamp>>,
    /// None outside a workspace.
    resolver: Option<ProvenanceResolver>,
    /// For each draft in which people wrote some lines, those lines, by the path of the draft.
    human_written_parts: HashMap<String, Rc<Source>>,
    loaded: HashMap<PathBuf, Result<Rc<Source>, SourceOpenError>>,
    loaded_bytes: u64,
    reader: SourceReader,
    pub(super) urls: CitedUrls,
    /// The project that the worker changes. Its HTML is code, and is cited by its lines.
    project_dir: Option<PathBuf>,
}

/// How good a file is as the meaning of a cited path. The best comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CandidateRank {
    Usable,
    /// This ranks lower so that a draft that shares its name with an input does not hide the input.
    OwnOutput,
    NotAFile,
    Outside,
}

impl SourceLoader {
    /// Relative paths are relative to `root`. A declared input, file or folder, may lie outside it.
    pub(super) fn new(
        root: &Path,
        page_dir: &Path,
        declared_inputs: &[PathBuf],
        own_output: &[PathBuf],
    ) -> Self {
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        let own_output = own_output
            .iter()
            .filter_map(|path| root.join(path).canonicalize().ok())
            .collect();
        let workspace = Workspace::discover(&root).ok();
        Self {
            page_dir: root.join(page_dir),
            declared_inputs: declared_inputs.iter().map(|path| root.join(path)).collect(),
            own_output,
            run_period: None,
            reader: workspace
                .as_ref()
                .map(Workspace::source_reader)
                .unwrap_or_default(),
            urls: CitedUrls::default(),
            project_dir: None,
            resolver: workspace
                .map(|workspace| ProvenanceResolver::new(ReleaseReader::new(workspace), None)),
            human_written_parts: HashMap::new(),
            loaded: HashMap::new(),
            loaded_bytes: 0,
            root,
        }
    }

    /// Lets the loader recognise the files, anywhere in the workspace, that were left by the
    /// attempt, its earlier revisions and the other steps of its task.
    pub(super) fn for_attempt(mut self, releases: ReleaseReader, attempt: &Attempt) -> Self {
        let workspace = releases.workspace.clone();
        self.run_period = run_period(attempt);
        self.resolver = Some(ProvenanceResolver::new(releases, Some(attempt.clone())));
        if let Some(info) = attempt.supervisor_info() {
            self.project_dir = info.folder.clone();
        }

        let tasks = self.task_chain(attempt);
        let mut dirs: Vec<PathBuf> = tasks
            .iter()
            .map(|task| workspace.task_snapshots_dir(&task.id))
            .collect();
        dirs.push(workspace.attempt_snapshots_dir(&attempt.id));
        self.urls = CitedUrls::new(dirs.into_iter().map(|dir| workspace.abs(dir)));
        self
    }

    /// The attempt's task, then the task that it follows up, and so on.
    pub(super) fn task_chain(&self, attempt: &Attempt) -> Vec<Rc<Task>> {
        match &self.resolver {
            Some(resolver) => resolver.task_chain(attempt),
            None => Vec::new(),
        }
    }

    /// The paths of the files that have been read so far.
    pub(super) fn opened_paths(&self) -> Vec<String> {
        let sources = self.loaded.values().flatten();
        sources.map(|source| source.path.clone()).collect()
    }

    /// The lines of a draft that people wrote, with the others blank. None if agents wrote it all.
    pub(super) fn human_written_part(&self, draft: &Source) -> Option<Rc<Source>> {
        self.human_written_parts.get(&draft.path).cloned()
    }

    /// Whether the attempt under review wrote the file. [`Source::is_own_output`] is wider: it is
    /// also set for another attempt's excerpt.
    pub(super) fn is_own_output(&self, source: &Source) -> bool {
        self.is_own_path(&self.root.join(&source.path))
    }

    /// Returns the real path of the file that the cited `path` means. An agent may cite the copy of
    /// a document's text that it was given, which has the same lines as the document.
    fn resolve(&self, path: &str, inputs: &[String]) -> Result<PathBuf, SourceOpenError> {
        let best = self.find_best_file(path, inputs);
        let may_be_copy = match &best {
            Ok(real) => real.iter().any(|part| part == TEXT_COPIES_DIR),
            Err(_) => true,
        };
        if may_be_copy
            && let Some(document) = document_of_text_copy(path)
            && let Ok(real) = self.find_best_file(document, inputs)
        {
            return Ok(real);
        }
        best
    }

    fn find_best_file(&self, path: &str, inputs: &[String]) -> Result<PathBuf, SourceOpenError> {
        let mut best: Option<(CandidateRank, PathBuf)> = None;
        for spelling in unicode_spellings(path) {
            for candidate in self.candidates(Path::new(&spelling), inputs) {
                let Ok(real) = candidate.canonicalize() else {
                    continue;
                };
                let rank = self.rank(&real);
                if rank == CandidateRank::Usable {
                    return Ok(real);
                }
                if best.as_ref().is_none_or(|(best_rank, _)| rank < *best_rank) {
                    best = Some((rank, real));
                }
            }
        }
        match best {
            None => Err(SourceOpenError::Missing),
            Some((CandidateRank::Outside, _)) => Err(SourceOpenError::Outside),
            Some((_, real)) => Ok(real),
        }
    }

    /// Every place that `path` could mean, likeliest first: below the root or the page's folder, an
    /// input whose path ends in it, and then inside or beside an input.
    fn candidates(&self, path: &Path, page_inputs: &[String]) -> Vec<PathBuf> {
        let mut inputs = self.declared_inputs.clone();
        for input in page_inputs {
            inputs.push(self.root.join(input));
            inputs.push(self.page_dir.join(input));
        }

        // A coder means its own checkout, even where the operator's has a file of that name.
        let mut candidates = Vec::new();
        if let Some(project_dir) = &self.project_dir {
            candidates.extend(project_dir.ancestors().take(2).map(|dir| dir.join(path)));
        }
        candidates.extend([self.root.join(path), self.page_dir.join(path)]);
        candidates.extend(inputs.iter().filter(|input| input.ends_with(path)).cloned());
        for input in &inputs {
            candidates.push(input.join(path));
            if let Some(parent) = input.parent() {
                candidates.push(parent.join(path));
            }
        }

        let mut distinct = HashSet::new();
        candidates.retain(|candidate| distinct.insert(candidate.clone()));
        candidates
    }

    fn rank(&self, real: &Path) -> CandidateRank {
        if !real.starts_with(&self.root) && !self.is_declared_input(real) {
            CandidateRank::Outside
        } else if !real.is_file() {
            CandidateRank::NotAFile
        } else if self.is_own_path(real) {
            CandidateRank::OwnOutput
        } else {
            CandidateRank::Usable
        }
    }

    fn is_declared_input(&self, real: &Path) -> bool {
        self.declared_inputs
            .iter()
            .filter_map(|input| input.canonicalize().ok())
            .any(|input| real.starts_with(input))
    }

    /// Whether the file is listed as the worker's output, or was created while the worker ran and
    /// is no input. A file that only changed meanwhile may be anyone's, such as a live log.
    fn is_own_path(&self, real: &Path) -> bool {
        if self.own_output.iter().any(|own| real.starts_with(own)) {
            return true;
        }
        if let Some(period) = &self.run_period
            && let Ok(metadata) = real.metadata()
            && let Some(created_at) = creation_time(&metadata)
        {
            return period.contains(&created_at) && !self.is_declared_input(real);
        }
        false
    }

    fn load(&mut self, real: &Path) -> Result<Rc<Source>, SourceOpenError> {
        let bytes_left = MAX_TOTAL_BYTES.saturating_sub(self.loaded_bytes);
        let bytes = read_source_bytes(real, Limit::FileSize.amount().min(bytes_left))?;
        self.loaded_bytes += bytes.len() as u64;
        let SourceText { text, document } = self.read(real, &bytes)?;
        if document.is_some() {
            self.loaded_bytes += text.len() as u64;
        }

        let path = real.strip_prefix(&self.root).unwrap_or(real);
        let is_own_output = self.is_own_path(real) && !real.ends_with(pack_copy_name(&text));
        let mut source = Source::new(path.to_string_lossy().into_owned(), text, is_own_output);
        source.document = document;

        // Sophie saves a snapshot while the attempt is under way, but it is not the worker's.
        if let Some(snapshot) = self.urls.snapshot_at(real)
            && snapshot.sha256 == Digest::from_content(&bytes)
        {
            source.is_own_output = false;
            source.fetched_at = Some(snapshot.fetched_at);
            return Ok(Rc::new(source));
        }
        match self.provenance(real, &source) {
            Provenance::Original => {}
            Provenance::Excerpt => source.is_own_output = true,
            Provenance::Draft => source.is_draft = true,
            Provenance::PartlyHuman(human_text) => {
                source.is_draft = true;
                if !human_text.trim().is_empty() {
                    let part = Source::new(source.path.clone(), human_text, false);
                    self.human_written_parts
                        .insert(source.path.clone(), Rc::new(part));
                }
            }
        }
        Ok(Rc::new(source))
    }

    fn read(&self, real: &Path, bytes: &[u8]) -> Result<SourceText, SourceOpenError> {
        let result = if self.is_project_markup(real) {
            SourceText::from_plain_bytes(bytes)
        } else {
            self.reader.read_bytes(real, bytes)
        };
        result.map_err(|cause| match cause {
            Unreadable::NotText if is_picture(real) => {
                SourceOpenError::Document(Unreadable::Scanned)
            }
            Unreadable::NotText => SourceOpenError::NotText,
            Unreadable::Io { cause } => SourceOpenError::Unreadable { cause },
            other => SourceOpenError::Document(other),
        })
    }

    /// Whether the file is HTML in the worker's project, and was not given to it as a document.
    fn is_project_markup(&self, real: &Path) -> bool {
        let Some(project_dir) = &self.project_dir else {
            return false;
        };
        let project_dir = self.root.join(project_dir);
        let is_given = self
            .declared_inputs
            .iter()
            .any(|input| *input != project_dir && real.starts_with(input));
        DocumentKind::of_name(real) == Some(DocumentKind::Html)
            && real.starts_with(project_dir)
            && !is_given
    }

    fn open_real(&mut self, real: PathBuf) -> Result<Rc<Source>, SourceOpenError> {
        if let Some(result) = self.loaded.get(&real) {
            return result.clone();
        }
        let result = self.load(&real);
        self.loaded.insert(real, result.clone());
        result
    }

    fn provenance(&self, real: &Path, source: &Source) -> Provenance {
        if source.is_own_output {
            return match source.excerpt_url() {
                Some(_) => Provenance::Excerpt,
                None => Provenance::Draft,
            };
        }
        match &self.resolver {
            Some(resolver) => resolver.provenance(real, source, self.is_declared_input(real)),
            None => Provenance::Original,
        }
    }
}

impl SourceProvider for SourceLoader {
    fn open(&mut self, path: &str, inputs: &[String]) -> Result<Rc<Source>, SourceOpenError> {
        let real = self.resolve(path, inputs)?;
        self.open_real(real)
    }

    fn open_url(&mut self, url: &str) -> Result<Rc<Source>, UrlOpenError> {
        let path = self
            .urls
            .find_or_fetch(url)
            .map_err(UrlOpenError::NotFetched)?;
        match self.open_real(path) {
            Ok(source) if source.fetched_at.is_some() => Ok(source),
            Err(SourceOpenError::Document(why)) => Err(UrlOpenError::Unreadable(why)),
            Err(SourceOpenError::NotText) => Err(UrlOpenError::Unreadable(Unreadable::NotText)),
            _ => Err(UrlOpenError::Unreadable(Unreadable::damaged(
                "its snapshot has changed or is gone",
            ))),
        }
    }
}

/// A worker with tools can look at a picture, so a claim that cites one is not wrong for that.
fn is_picture(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["png", "jpg", "jpeg"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// The file name for the copy of what a context pack quoted.
///
/// Sophie writes that copy during the attempt, so it would pass for the worker's output. The digest
/// in the name tells it apart, and matches only for as long as nobody has changed the text.
pub fn pack_copy_name(text: &str) -> String {
    format!("memory-{}.md", Digest::from_content(text).short())
}

/// The ways in which `name` may be stored. macOS decomposes Hangul in file names, and a name stays
/// decomposed when the file is copied to Linux.
fn unicode_spellings(name: &str) -> Vec<String> {
    let mut spellings = vec![name.to_owned()];
    for other in [to_nfc(name).into_owned(), name.nfd().collect()] {
        if other != name {
            spellings.push(other);
        }
    }
    spellings
}

/// Reads a regular file of at most `max_bytes`.
pub(super) fn read_source_bytes(path: &Path, max_bytes: u64) -> Result<Vec<u8>, SourceOpenError> {
    let too_large = SourceOpenError::TooLarge {
        most_bytes: max_bytes,
    };
    let metadata = path.metadata().map_err(open_error)?;
    if !metadata.is_file() {
        return Err(SourceOpenError::NotAFile);
    }
    if metadata.len() > max_bytes {
        return Err(too_large);
    }

    // The file may have grown since its size was read.
    let (file, _) = open_regular_file(path).map_err(open_error)?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(max_bytes + 1)
        .read_to_end(&mut bytes)
        .map_err(open_error)?;
    if bytes.len() as u64 > max_bytes {
        return Err(too_large);
    }
    Ok(bytes)
}

fn open_error(error: io::Error) -> SourceOpenError {
    match error.kind() {
        io::ErrorKind::NotFound => SourceOpenError::Missing,
        _ => SourceOpenError::Unreadable {
            cause: error.to_string(),
        },
    }
}
