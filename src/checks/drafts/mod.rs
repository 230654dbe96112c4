//! Tells what agents wrote from what people wrote or approved. A draft is never evidence.
//!
//! [`ProvenanceResolver::provenance`] knows most drafts by their place: an attempt's folder, an
//! outbox or a job's folder. For a file anywhere else, `authors.rs` looks for an attempt that wrote
//! it. Only for a draft does `releases.rs` read the queue, to see whether a person has approved it.

mod authors;
mod releases;

use std::path::Path;
use std::rc::Rc;

use super::cited_files::pack_copy_name;
use crate::base::digest::Digest;
use crate::base::id::{LaneName, RequestId};
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::evidence::Source;
use crate::queue::attempt::Attempt;
use crate::queue::task::Task;
use crate::queue::task::load::CONTRACT_FILE;
use crate::queue::{bundle, line_authors};
use crate::wiki::files::{inline_field, is_written_by_sophie};
use crate::workspace::Workspace;
use crate::workspace::layout::{FACTS_FILE, JOBS_DIR, JOURNAL_FILE, QueuePathKind, SCRATCH_DIR};
use authors::AuthorFinder;
use releases::released_hashes;

pub use authors::{creation_time, run_period};
pub use releases::ReleaseReader;

/// The entries of a job's folder that come from the operator.
const JOB_INPUTS: [&str; 3] = ["inputs", "request.md", CONTRACT_FILE];
/// The entries that the work leaves in any job's folder. In another program's job, all other
/// entries may be sources.
const JOB_OUTPUTS: [&str; 5] = [
    "artifacts",
    "handoffs",
    "result.md",
    "execution.md",
    "verification.md",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Provenance {
    /// No agent wrote the file, or a person has approved it.
    Original,
    /// An agent saved the file from the URL that the file names.
    Excerpt,
    Draft,
    /// A draft in which people wrote some lines. This is its text with all other lines blank.
    PartlyHuman(String),
}

impl Provenance {
    /// `human_text` is `text` with the lines that agents wrote left blank.
    fn of_shared_text(text: &str, human_text: String) -> Self {
        if human_text.lines().eq(text.lines()) {
            Self::Original
        } else {
            Self::PartlyHuman(human_text)
        }
    }
}

pub struct ProvenanceResolver {
    workspace: Workspace,
    releases: ReleaseReader,
    authors: AuthorFinder,
}

impl ProvenanceResolver {
    /// `attempt` is the one whose work is being checked, if the work is an attempt's.
    pub fn new(releases: ReleaseReader, attempt: Option<Attempt>) -> Self {
        let workspace = releases.workspace.clone();
        Self {
            releases,
            authors: AuthorFinder::new(workspace.clone(), attempt),
            workspace,
        }
    }

    /// `real` is the file's absolute path, with every link followed. `is_input` says whether the
    /// file was given to the work that is being checked.
    pub fn provenance(&self, real: &Path, source: &Source, is_input: bool) -> Provenance {
        let Ok(path) = real.strip_prefix(self.workspace.root()) else {
            return Provenance::Original;
        };
        let by_place = self
            .memory_provenance(path, source.text())
            .or_else(|| self.queue_provenance(path, source))
            .or_else(|| self.job_provenance(path, source));
        if let Some(provenance) = by_place {
            return provenance;
        }
        if is_written_by_sophie(source.text()) {
            return self.wiki_page_provenance(source.text());
        }

        let Some(author) = self.authors.find_author(&self.releases, path, is_input) else {
            return Provenance::Original;
        };
        if source.excerpt_url().is_some() {
            return Provenance::Excerpt;
        }
        self.draft_unless_released(path, &self.releases.releasing_attempts(author))
    }

    /// The attempt's task, then the task that it follows up, and so on.
    pub fn task_chain(&self, attempt: &Attempt) -> Vec<Rc<Task>> {
        self.releases.task_chain(attempt)
    }

    /// None for a file that is not the journal, the facts, or a context pack's copy of those.
    fn memory_provenance(&self, path: &Path, text: &str) -> Option<Provenance> {
        let name = path.file_name()?.to_str()?;
        let is_agent = |name: &str| self.is_agent_name(name);
        let is_released = |id: &RequestId| self.releases.is_released(id);

        // The journal's archives lie beside it, and their names begin as its name does.
        let is_at_root = path == Path::new(name);
        if is_at_root && name.starts_with(JOURNAL_FILE.trim_end_matches(".md")) {
            let human_text = line_authors::trusted_journal_text(text, &is_released);
            return Some(Provenance::of_shared_text(text, human_text));
        }
        if path.starts_with(self.workspace.attempts_dir()) && name == pack_copy_name(text) {
            let human_text = line_authors::trusted_pack_copy_text(text, &is_released, &is_agent);
            return Some(Provenance::of_shared_text(text, human_text));
        }
        if path != Path::new(FACTS_FILE) {
            return None;
        }
        if line_authors::fact_authors(text)
            .iter()
            .any(|name| is_agent(name))
        {
            Some(Provenance::Draft)
        } else {
            Some(Provenance::Original)
        }
    }

    /// If the settings cannot be read, every name counts as an agent's.
    fn is_agent_name(&self, name: &str) -> bool {
        let config = self.releases.config();
        config.is_none_or(|config| line_authors::is_agent_name(config, name))
    }

    /// None for a file outside the queue.
    fn queue_provenance(&self, path: &Path, source: &Source) -> Option<Provenance> {
        let workspace = &self.workspace;
        match workspace.classify_path(path) {
            Some(QueuePathKind::Request { .. }) => return Some(request_provenance(source.text())),
            Some(QueuePathKind::Response { lane, stem }) => {
                return Some(self.work_provenance(path, stem, lane));
            }
            Some(QueuePathKind::MisnamedRequest { .. }) => return None,
            Some(_) => return Some(Provenance::Draft),
            None => {}
        }
        for folder in [workspace.attempts_dir(), workspace.edits_dir()] {
            if let Some((attempt_name, _)) = split_below(path, &folder) {
                return Some(self.attempt_file_provenance(path, source, attempt_name));
            }
        }
        if path.starts_with(SCRATCH_DIR) || path == workspace.audit_trail_file() {
            return Some(Provenance::Draft);
        }
        None
    }

    /// For a file in the folder of an attempt, or of an operator's edit.
    fn attempt_file_provenance(
        &self,
        path: &Path,
        source: &Source,
        attempt_name: &str,
    ) -> Provenance {
        let Ok(id) = RequestId::new(attempt_name) else {
            return Provenance::Draft;
        };
        // A prompt or an answer may have a URL near its top, which does not make it an excerpt.
        if path == self.workspace.prompt_file(&id)
            || path == self.workspace.draft_response_file(&id)
        {
            return Provenance::Draft;
        }
        if source.excerpt_url().is_some() {
            return Provenance::Excerpt;
        }
        self.work_provenance(path, id, None)
    }

    /// For a file that the attempt `author` is known to have written.
    fn work_provenance(
        &self,
        path: &Path,
        author: RequestId,
        lane: Option<LaneName>,
    ) -> Provenance {
        match self.releases.read_attempt(author, lane) {
            Some(author) => {
                self.draft_unless_released(path, &self.releases.releasing_attempts(author))
            }
            None => Provenance::Draft,
        }
    }

    /// None for a file outside the jobs' folders, and for one that a job was given.
    fn job_provenance(&self, path: &Path, source: &Source) -> Option<Provenance> {
        let (job, entry) = split_below(path, Path::new(JOBS_DIR))?;
        if JOB_INPUTS.contains(&entry) {
            return None;
        }
        let attempts = match self.releases.task_named(job) {
            Some(task) => task.attempts().cloned().collect(),
            None if JOB_OUTPUTS.contains(&entry) => self.releases.attempts_of_foreign_job(job),
            None => return None,
        };
        if entry == "artifacts" && source.excerpt_url().is_some() {
            return Some(Provenance::Excerpt);
        }
        Some(self.draft_unless_released(path, &attempts))
    }

    /// A wiki page that Sophie wrote repeats either a task's result or a file that was filed as it
    /// stood. The page is an original if that result is released, or that file is not the queue's.
    fn wiki_page_provenance(&self, text: &str) -> Provenance {
        let is_draft = if let Some(id) = inline_field(text, "task_id") {
            let task = self.releases.task_named(id);
            task.is_none_or(|task| task.released_result().is_none())
        } else if let Some(source) = inline_field(text, "source") {
            let source = Path::new(source);
            source.starts_with(self.workspace.attempts_dir())
                || self.workspace.classify_path(source).is_some()
        } else {
            false
        };
        if is_draft {
            Provenance::Draft
        } else {
            Provenance::Original
        }
    }

    /// The file is a draft, unless a release of one of `attempts` covers these very bytes.
    fn draft_unless_released(&self, path: &Path, attempts: &[Attempt]) -> Provenance {
        let released: Vec<&Digest> = attempts.iter().flat_map(released_hashes).collect();
        if released.is_empty() {
            return Provenance::Draft;
        }
        match bundle::hash_file(&self.workspace.abs(path)) {
            Ok(hash) if released.contains(&&hash) => Provenance::Original,
            _ => Provenance::Draft,
        }
    }
}

/// A request is not always a person's words: the hub's briefs quote earlier steps, and a rework
/// quotes the claims that failed.
fn request_provenance(text: &str) -> Provenance {
    let header = DocumentHeader::parse(text);
    if header.raw_frontmatter_value(HeaderKey::Ticket).is_some() {
        return Provenance::Draft;
    }
    Provenance::of_shared_text(text, line_authors::human_request_text(text))
}

/// The first two parts of `path` below `folder`: `jobs/a/b/c` below `jobs` gives `a` and `b`.
fn split_below<'a>(path: &'a Path, folder: &Path) -> Option<(&'a str, &'a str)> {
    let mut parts = path.strip_prefix(folder).ok()?.iter();
    let first = parts.next()?.to_str()?;
    let second = parts.next()?.to_str()?;
    Some((first, second))
}
