//! Finds and loads the files that a page cites, and never one outside the allowed places.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use jiff::Timestamp;
use unicode_normalization::UnicodeNormalization;

use super::drafts::{Provenance, ProvenanceResolver};
use crate::base::digest::Digest;
use crate::base::text::{decode_text, to_nfc};
use crate::evidence::{Source, SourceOpenError, SourceProvider};
use crate::queue::attempt::Attempt;
use crate::queue::task::Task;
use crate::workspace::Workspace;
use crate::workspace::config::Config;

/// A larger file is not read.
const LARGEST_SOURCE: u64 = 128 << 20;
/// One page makes Sophie hold no more than this in all.
const LARGEST_TOTAL: u64 = 512 << 20;

/// Each file is read once, so make a new one to see later edits.
pub struct SourceLoader {
    root: PathBuf,
    page_dir: PathBuf,
    declared: Vec<PathBuf>,
    own: Vec<PathBuf>,
    ran: Option<RangeInclusive<Timestamp>>,
    /// None outside a workspace.
    drafts: Option<ProvenanceResolver>,
    /// For each draft in which people wrote some lines, those lines, by the path of the draft.
    human_written_parts: HashMap<String, Rc<Source>>,
    loaded: HashMap<PathBuf, Result<Rc<Source>, SourceOpenError>>,
    loaded_bytes: u64,
}

impl SourceLoader {
    /// Relative paths are relative to `root`. A declared input, file or folder, may lie outside it.
    pub fn new(
        root: &Path,
        page_dir: &Path,
        declared_inputs: &[PathBuf],
        own_output: &[PathBuf],
    ) -> Self {
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        let within =
            |paths: &[PathBuf]| paths.iter().map(|path| root.join(path)).collect::<Vec<_>>();
        let own = within(own_output)
            .iter()
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        Self {
            page_dir: root.join(page_dir),
            declared: within(declared_inputs),
            own,
            ran: None,
            drafts: Workspace::discover(&root)
                .ok()
                .map(|workspace| ProvenanceResolver::new(workspace, None)),
            human_written_parts: HashMap::new(),
            root,
            loaded: HashMap::new(),
            loaded_bytes: 0,
        }
    }

    /// Also takes a file for the worker's own if it was created while the worker `ran`, and is no declared
    /// input. A file that only changed meanwhile may be anyone's, such as a live log.
    pub fn with_run_period(self, ran: Option<RangeInclusive<Timestamp>>) -> Self {
        Self { ran, ..self }
    }

    /// Also takes for drafts the files that the attempt's earlier revisions and the other steps of its task have left
    /// anywhere in the workspace.
    pub fn for_attempt(self, workspace: &Workspace, attempt: &Attempt) -> Self {
        Self {
            drafts: Some(ProvenanceResolver::new(
                workspace.clone(),
                Some(attempt.clone()),
            )),
            ..self
        }
    }

    /// Spares reading the settings again, which telling a draft from an original may need.
    pub fn with_config(self, config: &Arc<Config>) -> Self {
        Self {
            drafts: self.drafts.map(|drafts| drafts.with_config(config)),
            ..self
        }
    }

    /// The attempt's task, and then each task that the one before follows up.
    pub fn task_chain(&self, attempt: &Attempt) -> Vec<Rc<Task>> {
        self.drafts
            .as_ref()
            .map(|drafts| drafts.task_chain(attempt))
            .unwrap_or_default()
    }

    /// The paths of the files that have been read so far.
    pub fn opened_paths(&self) -> Vec<String> {
        self.loaded
            .values()
            .flatten()
            .map(|source| source.path.clone())
            .collect()
    }

    /// The lines of a draft that people wrote, with the others left blank. None if it is all agents'.
    pub fn human_written_part(&self, draft: &Source) -> Option<Rc<Source>> {
        self.human_written_parts.get(&draft.path).cloned()
    }

    /// Whether the attempt under review wrote it. [`Source::own`] is also set for another attempt's excerpt.
    pub fn is_own_output(&self, source: &Source) -> bool {
        self.is_own(&self.root.join(&source.path))
    }

    /// Every place that `path` could mean, likeliest first.
    fn candidates(&self, path: &Path, inputs: &[String]) -> Vec<PathBuf> {
        let bases = [&self.root, &self.page_dir];
        let listed = inputs
            .iter()
            .flat_map(|input| bases.map(|base| base.join(input)));
        let inputs: Vec<PathBuf> = self.declared.iter().cloned().chain(listed).collect();
        let named = inputs.iter().filter(|input| input.ends_with(path)).cloned();
        let near = inputs
            .iter()
            .flat_map(|input| [Some(input.as_path()), input.parent()])
            .flatten();
        let mut all: Vec<PathBuf> = bases.map(|base| base.join(path)).into();
        all.extend(named.chain(near.map(|folder| folder.join(path))));
        let mut seen = HashSet::new();
        all.retain(|path| seen.insert(path.clone()));
        all
    }

    fn allows(&self, real: &Path) -> bool {
        real.starts_with(&self.root) || self.is_declared(real)
    }

    fn is_declared(&self, real: &Path) -> bool {
        self.declared.iter().any(|input| {
            input
                .canonicalize()
                .is_ok_and(|input| real.starts_with(input))
        })
    }

    fn is_own(&self, real: &Path) -> bool {
        let made = |ran: &RangeInclusive<Timestamp>| {
            let created = real
                .metadata()
                .and_then(|file| file.created())
                .ok()
                .and_then(|at| Timestamp::try_from(at).ok());
            created.is_some_and(|at| ran.contains(&at)) && !self.is_declared(real)
        };
        self.own.iter().any(|own| real.starts_with(own)) || self.ran.as_ref().is_some_and(made)
    }

    fn load(&mut self, real: &Path) -> Result<Rc<Source>, SourceOpenError> {
        let room = LARGEST_TOTAL.saturating_sub(self.loaded_bytes);
        let bytes = read_source_bytes(real, LARGEST_SOURCE.min(room))?;
        self.loaded_bytes += bytes.len() as u64;
        let text = decode_text(&bytes).map_err(|_| SourceOpenError::NotText)?;
        let path = real
            .strip_prefix(&self.root)
            .unwrap_or(real)
            .to_string_lossy()
            .into_owned();
        let own = self.is_own(real) && !real.ends_with(pack_copy_name(&text));
        let mut source = Source::new(path, text, own);
        match self.provenance(real, &source) {
            Provenance::Original => {}
            Provenance::Excerpt => source.is_own_output = true,
            Provenance::Draft => source.is_draft = true,
            Provenance::PartlyHuman(text) => {
                source.is_draft = true;
                if !text.trim().is_empty() {
                    let part = Source::new(source.path.clone(), text, false);
                    self.human_written_parts
                        .insert(source.path.clone(), Rc::new(part));
                }
            }
        }
        Ok(Rc::new(source))
    }

    fn provenance(&self, real: &Path, source: &Source) -> Provenance {
        match &self.drafts {
            _ if source.is_own_output && source.excerpt_url().is_some() => Provenance::Excerpt,
            _ if source.is_own_output => Provenance::Draft,
            Some(drafts) => drafts.provenance(real, source, self.is_declared(real)),
            None => Provenance::Original,
        }
    }
}

impl SourceProvider for SourceLoader {
    fn open(&mut self, path: &str, inputs: &[String]) -> Result<Rc<Source>, SourceOpenError> {
        let spellings = unicode_spellings(path);
        let candidates = spellings
            .iter()
            .flat_map(|path| self.candidates(Path::new(path), inputs));
        let mut best: Option<(u8, PathBuf)> = None;
        for real in candidates.filter_map(|candidate| candidate.canonicalize().ok()) {
            // A draft that shares its name with an input does not hide that input.
            let rank = if !self.allows(&real) {
                3
            } else if !real.is_file() {
                2
            } else {
                u8::from(self.is_own(&real))
            };
            if best.as_ref().is_none_or(|(known, _)| rank < *known) {
                best = Some((rank, real));
            }
            if rank == 0 {
                break;
            }
        }
        let (_, real) = best.ok_or(SourceOpenError::Missing)?;
        if !self.allows(&real) {
            return Err(SourceOpenError::Outside);
        }
        if let Some(known) = self.loaded.get(&real) {
            return known.clone();
        }
        let source = self.load(&real);
        self.loaded.insert(real, source.clone());
        source
    }
}

/// The name of the copy of what a context pack quoted. It is made during the attempt, but not by the
/// worker, and the digest in its name holds only for as long as nobody has changed it.
pub fn pack_copy_name(text: &str) -> String {
    format!("memory-{}.md", Digest::from_content(text).short())
}

/// The ways in which `name` may be stored: macOS takes Hangul apart, and it stays so when copied to Linux.
pub fn unicode_spellings(name: &str) -> Vec<String> {
    let mut all = vec![name.to_owned()];
    all.extend(
        [to_nfc(name).into_owned(), name.nfd().collect()]
            .into_iter()
            .filter(|other| other != name),
    );
    all
}

/// The bytes of a regular file of at most `most_bytes`.
pub fn read_source_bytes(path: &Path, most_bytes: u64) -> Result<Vec<u8>, SourceOpenError> {
    let failed = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => SourceOpenError::Missing,
        _ => SourceOpenError::Unreadable {
            cause: error.to_string(),
        },
    };
    let metadata = path.metadata().map_err(failed)?;
    if !metadata.is_file() {
        return Err(SourceOpenError::NotAFile);
    }
    if metadata.len() > most_bytes {
        return Err(SourceOpenError::TooLarge { most_bytes });
    }
    let (file, _) = crate::base::read::open_regular_file(path).map_err(failed)?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(most_bytes + 1)
        .read_to_end(&mut bytes)
        .map_err(failed)?;
    if bytes.len() as u64 > most_bytes {
        Err(SourceOpenError::TooLarge { most_bytes })
    } else {
        Ok(bytes)
    }
}
