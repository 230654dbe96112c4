//! Tells what agents wrote from what people wrote or approved.
//!
//! A draft is never evidence. Most drafts are known by their place: an attempt's folder, an outbox or a job's
//! folder. The queue is read only for such a file, to see whether a person has approved its bytes.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use crate::base::digest::{Digest, ManifestRole};
use crate::base::id::{LaneName, RequestId, TaskId};
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::evidence::Source;
use crate::queue::attempt::Attempt;
use crate::queue::task::{Task, load};
use crate::queue::{Queue, bundle, line_authors};
use crate::wiki::files;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::{
    EDIT_REQUEST_FILE, FACTS_FILE, JOBS_DIR, JOURNAL_FILE, QueuePathKind, SCRATCH_DIR,
};

/// What the operator puts in the folder of a task's job.
const GIVEN_TO_A_JOB: [&str; 3] = ["inputs", "request.md", load::CONTRACT_FILE];
/// What work leaves in any job's folder. The rest of another program's job may be its sources.
const MADE_BY_A_JOB: [&str; 5] = [
    "artifacts",
    "handoffs",
    "result.md",
    "execution.md",
    "verification.md",
];
/// The clock that stamps files runs up to a tick behind the one that Sophie reads.
const TICK: SignedDuration = SignedDuration::from_millis(10);
/// A chain of follow-ups, or of an operator's edits, is followed this far.
const LONGEST_CHAIN: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Provenance {
    /// No agent wrote it, or a person has approved it.
    Original,
    /// An agent saved it from the URL that it names.
    Excerpt,
    Draft,
    /// A draft in which people wrote some lines. This is its text with every other line left blank.
    PartlyHuman(String),
}

/// Everything here is read when it is first needed, and once.
pub struct ProvenanceResolver {
    workspace: Workspace,
    /// The attempt that is being checked, if it is one.
    attempt: Option<Attempt>,
    config: OnceCell<Option<Arc<Config>>>,
    tasks: RefCell<HashMap<TaskId, Option<Rc<Task>>>>,
    related: OnceCell<Vec<RelatedAttempt>>,
    /// For each artifact that the journal lists, the attempt that made it.
    journaled: OnceCell<HashMap<PathBuf, RequestId>>,
}

/// An attempt, with the artifacts that it lists and the inputs that it was given.
struct RelatedAttempt {
    attempt: Attempt,
    artifacts: Vec<PathBuf>,
    inputs: Vec<PathBuf>,
}

impl ProvenanceResolver {
    pub fn new(workspace: Workspace, attempt: Option<Attempt>) -> Self {
        Self {
            workspace,
            attempt,
            config: OnceCell::new(),
            tasks: RefCell::default(),
            related: OnceCell::new(),
            journaled: OnceCell::new(),
        }
    }

    pub fn with_config(self, config: &Arc<Config>) -> Self {
        Self {
            config: OnceCell::from(Some(config.clone())),
            ..self
        }
    }

    /// `real` is the file's whole path, with every link followed.
    pub fn provenance(&self, real: &Path, source: &Source, is_input: bool) -> Provenance {
        let Ok(path) = real.strip_prefix(self.workspace.root()) else {
            return Provenance::Original;
        };
        if let Some(provenance) = self.memory_provenance(path, source.text()) {
            return provenance;
        }
        if let Some(provenance) = self
            .queue_provenance(path, source)
            .or_else(|| self.job_provenance(path, source))
        {
            return provenance;
        }
        if files::is_written_by_sophie(source.text()) {
            return self.wiki_page_provenance(source.text());
        }
        match self.find_author_attempt(path, is_input) {
            Some(maker) => {
                self.artifact_provenance(path, source, || self.releasing_attempts(maker))
            }
            None => Provenance::Original,
        }
    }

    /// None if there is no such task, or it cannot be read.
    pub fn task(&self, id: &TaskId) -> Option<Rc<Task>> {
        let load = || {
            Some(Rc::new(
                Queue::new(&self.workspace, self.config()?)
                    .task(id)
                    .ok()??,
            ))
        };
        self.tasks
            .borrow_mut()
            .entry(id.clone())
            .or_insert_with(load)
            .clone()
    }

    /// The attempt's task, and then each task that the one before follows up.
    pub fn task_chain(&self, attempt: &Attempt) -> Vec<Rc<Task>> {
        let own = attempt.hub_task().and_then(|id| self.task(id));
        std::iter::successors(own, |task| self.task(task.contract.follows.as_ref()?))
            .take(LONGEST_CHAIN)
            .collect()
    }

    /// Without the settings no decision can be trusted, so nothing then counts as approved.
    fn config(&self) -> Option<&Arc<Config>> {
        self.config
            .get_or_init(|| Config::load(&self.workspace).ok().map(Arc::new))
            .as_ref()
    }

    /// None for a file that is not the journal, the facts, or a context pack's copy of those.
    fn memory_provenance(&self, path: &Path, text: &str) -> Option<Provenance> {
        let name = path.file_name()?.to_str()?;
        let is_agent = |name: &str| {
            self.config()
                .is_none_or(|config| line_authors::is_agent_name(config, name))
        };
        let is_approved = |id: &RequestId| self.is_released(id);
        let is_journal =
            path == Path::new(name) && name.starts_with(JOURNAL_FILE.trim_end_matches(".md"));
        let is_copy = path.starts_with(self.workspace.attempts_dir())
            && name == super::cited_files::pack_copy_name(text);
        let kept = if is_journal {
            line_authors::trusted_journal_text(text, &is_approved)
        } else if is_copy {
            line_authors::trusted_pack_copy_text(text, &is_approved, &is_agent)
        } else if path == Path::new(FACTS_FILE) {
            let by_agent = line_authors::fact_authors(text)
                .iter()
                .any(|name| is_agent(name));
            return Some(if by_agent {
                Provenance::Draft
            } else {
                Provenance::Original
            });
        } else {
            return None;
        };
        Some(if kept.lines().eq(text.lines()) {
            Provenance::Original
        } else {
            Provenance::PartlyHuman(kept)
        })
    }

    /// None for a file outside the queue.
    fn queue_provenance(&self, path: &Path, source: &Source) -> Option<Provenance> {
        let workspace = &self.workspace;
        let approvers = |id, lane| {
            self.read_attempt(id, lane)
                .map_or_else(Vec::new, |maker| self.releasing_attempts(maker))
        };
        match workspace.classify_path(path) {
            Some(QueuePathKind::Request { .. }) => return Some(of_request(source.text())),
            Some(QueuePathKind::Response { lane, stem }) => {
                return Some(self.draft_unless_approved(path, &approvers(stem, lane)));
            }
            Some(QueuePathKind::MisnamedRequest { .. }) => return None,
            Some(_) => return Some(Provenance::Draft),
            None => {}
        }
        for folder in [workspace.attempts_dir(), workspace.edits_dir()] {
            if let Some((name, _)) = split_below(path, &folder) {
                let Ok(id) = RequestId::new(name) else {
                    return Some(Provenance::Draft);
                };
                // A prompt or an answer may have a URL near its top, and is no excerpt for that.
                if path == workspace.prompt_file(&id) || path == workspace.draft_response_file(&id)
                {
                    return Some(Provenance::Draft);
                }
                return Some(self.artifact_provenance(path, source, || approvers(id, None)));
            }
        }
        if path.starts_with(SCRATCH_DIR) || path == workspace.audit_trail_file() {
            Some(Provenance::Draft)
        } else {
            None
        }
    }

    /// None for a file outside the jobs' folders, and for one that a job was given.
    fn job_provenance(&self, path: &Path, source: &Source) -> Option<Provenance> {
        let (job, part) = split_below(path, Path::new(JOBS_DIR))?;
        if GIVEN_TO_A_JOB.contains(&part) {
            return None;
        }
        let task = TaskId::new(job).ok().and_then(|id| self.task(&id));
        if task.is_none() && !MADE_BY_A_JOB.contains(&part) {
            return None;
        }
        let approvers = match task {
            Some(task) => task.attempts().cloned().collect(),
            None => self.attempts_of_job(job),
        };
        if part == "artifacts" {
            return Some(self.artifact_provenance(path, source, || approvers));
        }
        Some(self.draft_unless_approved(path, &approvers))
    }

    /// Another program names a job after its request, or after its goal.
    fn attempts_of_job(&self, job: &str) -> Vec<Attempt> {
        let ids = (1..=LONGEST_CHAIN).map(|revision| format!("{job}.r{revision}"));
        let read = |name: &str| self.read_attempt(RequestId::new(name).ok()?, None);
        read(job)
            .into_iter()
            .chain(ids.map_while(|name| read(&name)))
            .collect()
    }

    /// A page of Sophie's repeats a task's result, or a file that was filed as it stood.
    fn wiki_page_provenance(&self, text: &str) -> Provenance {
        let is_original = match files::inline_field(text, "task_id") {
            Some(id) => {
                let task = TaskId::new(id).ok().and_then(|id| self.task(&id));
                task.is_some_and(|task| task.released_result().is_some())
            }
            None => files::inline_field(text, "source")
                .map(Path::new)
                .is_none_or(|source| {
                    !source.starts_with(self.workspace.attempts_dir())
                        && self.workspace.classify_path(source).is_none()
                }),
        };
        if is_original {
            Provenance::Original
        } else {
            Provenance::Draft
        }
    }

    fn artifact_provenance(
        &self,
        path: &Path,
        source: &Source,
        approvers: impl FnOnce() -> Vec<Attempt>,
    ) -> Provenance {
        if source.excerpt_url().is_some() {
            Provenance::Excerpt
        } else {
            self.draft_unless_approved(path, &approvers())
        }
    }

    /// A draft, unless a release of one of `approvers` covers a file with these very bytes.
    fn draft_unless_approved(&self, path: &Path, approvers: &[Attempt]) -> Provenance {
        let approved: Vec<&Digest> = approvers.iter().flat_map(released_files).collect();
        if !approved.is_empty()
            && bundle::hash_file(&self.workspace.abs(path))
                .is_ok_and(|now| approved.contains(&&now))
        {
            Provenance::Original
        } else {
            Provenance::Draft
        }
    }

    /// Whether a person has released the attempt's work, by itself or as its task's result.
    fn is_released(&self, id: &RequestId) -> bool {
        let Some(attempt) = self.read_attempt(id.clone(), None) else {
            return false;
        };
        let task = attempt.task().and_then(|id| self.task(id));
        let result = task
            .as_ref()
            .and_then(|task| task.released_result()?.ticket());
        !released_files(&attempt).is_empty()
            || result.is_some_and(|ticket| ticket.subjects().contains(id))
    }

    /// The attempts whose release could cover what `maker` made: itself, the operator's edits of it, and its task's.
    fn releasing_attempts(&self, maker: Attempt) -> Vec<Attempt> {
        let task = maker.task().and_then(|id| self.task(id));
        let edit = |earlier: &Attempt| self.read_edit(&earlier.id.next_edit_id().ok()?);
        let mut all: Vec<Attempt> = std::iter::successors(Some(maker), edit)
            .take(LONGEST_CHAIN)
            .collect();
        all.extend(task.iter().flat_map(|task| task.attempts()).cloned());
        all
    }

    fn read_attempt(&self, id: RequestId, lane: Option<LaneName>) -> Option<Attempt> {
        if let Some(edit) = self.read_edit(&id) {
            return Some(edit);
        }
        let known = Attempt {
            lane: lane.or(Some(LaneName::main())),
            ..Attempt::new(id)
        };
        Some(
            Queue::new(&self.workspace, self.config()?)
                .get(&known)
                .ok()?
                .attempt,
        )
    }

    fn read_edit(&self, id: &RequestId) -> Option<Attempt> {
        let request = self
            .workspace
            .edits_dir()
            .join(&**id)
            .join(EDIT_REQUEST_FILE);
        if !self.workspace.abs(&request).exists() {
            return None;
        }
        let edit = Queue::new(&self.workspace, self.config()?).get_by_request_file(&request)?;
        Some(
            Queue::new(&self.workspace, self.config()?)
                .get(&edit)
                .ok()?
                .attempt,
        )
    }

    /// The attempt that wrote a file outside Sophie's folders. It is looked for among the related attempts and in
    /// the journal, because reading the whole queue for each source would be too slow.
    fn find_author_attempt(&self, path: &Path, is_input: bool) -> Option<Attempt> {
        let metadata = self.workspace.abs(path).metadata().ok()?;
        let modified = Timestamp::try_from(metadata.modified().ok()?).ok()?;
        let created = metadata
            .created()
            .ok()
            .and_then(|at| Timestamp::try_from(at).ok());
        for work in self.related.get_or_init(|| self.related_attempts()) {
            let is_listed = work.artifacts.iter().any(|artifact| artifact == path);
            let is_given = is_input || work.inputs.iter().any(|input| path.starts_with(input));
            let is_new = !is_given && created.is_some_and(|at| ran_at(&work.attempt, at));
            if is_new || (is_listed && could_have_written(&work.attempt, modified)) {
                return Some(work.attempt.clone());
            }
        }
        let journaled = self.journaled.get_or_init(|| {
            line_authors::artifacts_in_journal(
                &self
                    .workspace
                    .read_text(Path::new(JOURNAL_FILE))
                    .unwrap_or_default(),
            )
        });
        let maker = self.read_attempt(journaled.get(path)?.clone(), None)?;
        if could_have_written(&maker, modified) {
            Some(maker)
        } else {
            None
        }
    }

    /// The other steps and the earlier revisions.
    fn related_attempts(&self) -> Vec<RelatedAttempt> {
        let Some(attempt) = &self.attempt else {
            return Vec::new();
        };
        let mut others: Vec<Attempt> = self
            .task_chain(attempt)
            .iter()
            .flat_map(|task| task.attempts())
            .cloned()
            .collect();
        let is_bare_revision = others.is_empty()
            && attempt
                .parsed_request()
                .is_some_and(|asked| asked.supersedes.is_some());
        if is_bare_revision && let Some(config) = self.config() {
            others.extend(Queue::new(&self.workspace, config).history(attempt));
        }
        others.retain(|other| other.id != attempt.id && !other.is_hub_record());
        others
            .into_iter()
            .map(|other| self.to_related_attempt(other))
            .collect()
    }

    fn to_related_attempt(&self, attempt: Attempt) -> RelatedAttempt {
        let workspace = &self.workspace;
        let listed = workspace.declared_artifacts(&attempt);
        let mut artifacts: Vec<PathBuf> = listed
            .into_iter()
            .filter_map(|artifact| artifact.lookup.into_inside_path())
            .collect();
        let filed = files::load_archive_record(workspace, &workspace.attempt_dir(&attempt.id));
        artifacts.extend(
            filed
                .into_iter()
                .flat_map(|record| record.pages.into_keys())
                .map(PathBuf::from),
        );
        let given = attempt
            .parsed_request()
            .into_iter()
            .flat_map(|request| &request.inputs);
        let inputs = given
            .filter_map(|name| workspace.resolve(name).into_inside_path())
            .collect();
        RelatedAttempt {
            attempt,
            artifacts,
            inputs,
        }
    }
}

/// The hub's briefs quote earlier steps, and a rework quotes the claims that failed.
fn of_request(text: &str) -> Provenance {
    if DocumentHeader::parse(text)
        .raw_frontmatter_value(HeaderKey::Ticket)
        .is_some()
    {
        return Provenance::Draft;
    }
    let kept = line_authors::human_request_text(text);
    if kept.lines().eq(text.lines()) {
        Provenance::Original
    } else {
        Provenance::PartlyHuman(kept)
    }
}

/// The first two parts of `path` below `folder`.
fn split_below<'a>(path: &'a Path, folder: &Path) -> Option<(&'a str, &'a str)> {
    let mut parts = path.strip_prefix(folder).ok()?.iter();
    Some((parts.next()?.to_str()?, parts.next()?.to_str()?))
}

/// The hashes of the response and the artifacts that a person has released.
fn released_files(attempt: &Attempt) -> Vec<&Digest> {
    let release = attempt
        .result_history
        .applied_decision()
        .filter(|made| made.decision.release);
    let files = release
        .into_iter()
        .flat_map(|made| &made.decision.manifest.files);
    files
        .filter(|file| file.role != ManifestRole::Request)
        .filter_map(|file| file.sha256.as_ref())
        .collect()
}

fn ran_at(attempt: &Attempt, moment: Timestamp) -> bool {
    let Some(state) = attempt.parsed_state() else {
        return false;
    };
    let run = state.started_at.zip(state.updated_at);
    attempt.was_run_by_sophie() && run.is_some_and(|(start, end)| (start..=end).contains(&moment))
}

/// A worker may list a file that it only read, and that file stays an original.
fn could_have_written(attempt: &Attempt, modified: Timestamp) -> bool {
    let started = attempt
        .parsed_state()
        .and_then(|state| state.started_at)
        .unwrap_or_else(|| attempt.created_at());
    started.duration_since(modified) <= TICK
}
