//! From a sentence, a contract or a plan to a task. Submitting runs nothing.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::intake::Draft;
use crate::dispatch;
use crate::dispatch::runner;
use crate::hub::task::Task;
use crate::model::contract::Contract;
use crate::model::digest::Digest;
use crate::model::error::{At, Error, Result};
use crate::model::id::AgentName;
use crate::model::id::TaskId;
use crate::model::mention;
use crate::model::phrase::{Phrase, say};
use crate::model::text::nfc;
use crate::model::ticket::Intake;
use crate::ops::Ops;
use crate::ops::find::undated;
use crate::store::Found;
use crate::store::layout::JOBS;
use crate::store::read;
use crate::store::task::CONTRACT;
use crate::store::wiki;
use crate::store::{self, commit};

const LONGEST_GOAL: usize = 64 << 10;
/// A file outside the workspace is copied into the job's folder, up to this size.
const LARGEST_COPY: u64 = 128 << 20;

#[derive(Clone, Default)]
pub struct Submission {
    pub contract: Contract,
    /// An agent, a project or a route.
    pub to: Option<String>,
    /// As typed: relative to the current folder, or else to the workspace.
    pub inputs: Vec<PathBuf>,
    pub after: Option<TaskId>,
}

impl Submission {
    fn named(&self, id: &TaskId) -> Self {
        Self { contract: Contract { task_id: Some(id.clone()), ..self.contract.clone() }, ..self.clone() }
    }
}

pub struct Submitted {
    pub task: Task,
    /// The same request was already under way.
    pub reused: bool,
}

impl Ops {
    /// The contract as it would be taken in. Nothing is written.
    pub fn draft(&self, submission: &Submission) -> Result<Contract> {
        Ok(self.prepare(submission)?.0.contract)
    }

    /// What whoever has submitted the task may have mistyped or left out.
    pub fn doubts(&self, task: &Task) -> Vec<Phrase> {
        let (inputs, contract) = (&task.contract.input_paths, self.workspace.job_dir(&task.id).join(CONTRACT));
        let missing = inputs.iter().filter(|name| self.workspace.find(name) == Found::Missing);
        let missing = missing.map(|name| say!("hub.input_missing", path = name, contract = contract.display()));
        let is_left_out =
            |path: &PathBuf| self.workspace.abs(path).is_file() && !inputs.iter().any(|input| path.starts_with(input));
        let named =
            mention::paths(&task.contract.goal).into_iter().filter_map(|name| self.workspace.find(&name).inside());
        missing.chain(named.filter(is_left_out).map(|path| say!("hub.not_an_input", path = path.display()))).collect()
    }

    pub fn submit(&self, submission: &Submission) -> Result<Submitted> {
        let (Draft { contract: asked, intake }, _) = self.prepare(submission)?;
        self.keep_confined(&asked, &intake)?;
        let today = TimeZone::system().to_datetime(Timestamp::now()).date();
        if asked.task_id.is_none() {
            for id in self.namesakes(&asked.goal) {
                // A task that cannot be read is listed as a problem, and must not stop a new one.
                let Ok(Some(task)) = store::task::load(&self.workspace, &self.config, &id) else { continue };
                if task.contract.goal == asked.goal && self.is_under_way_as(submission, &task)? {
                    return Ok(Submitted { task, reused: true });
                }
            }
        }
        let plain = TaskId::after(today, &asked.goal);
        let (mut stem, mut count) = (plain.clone(), 1);
        loop {
            let id = asked.task_id.clone().unwrap_or_else(|| stem.repeated(count));
            let _lock = self.lock_task(&id)?;
            let named = submission.named(&id);
            let (mut draft, copies) = self.prepare(&named)?;
            let job = self.workspace.abs(self.workspace.job_dir(&id));
            match store::task::load(&self.workspace, &self.config, &id)? {
                Some(task) if self.is_under_way_as(submission, &task)? => {
                    return Ok(Submitted { task, reused: true });
                }
                None if is_free(&job, &draft.contract)? => {
                    for (from, to) in &copies {
                        commit::create(&self.workspace.own_file(to)?, read::whole(from, LARGEST_COPY)?)?;
                    }
                    if !copies.is_empty() {
                        draft = self.prepare(&named)?.0;
                    }
                    return self
                        .take_in(&id, draft, None)
                        .and_then(|()| Ok(Submitted { task: self.task(&id)?, reused: false }));
                }
                _ if asked.task_id.is_some() => return Err(Error::invalid(say!("error.task_taken", id = id))),
                Some(other) if stem == plain && other.contract.goal != asked.goal => {
                    (stem, count) = (plain.told_apart(&asked.goal), 1);
                }
                _ => count += 1,
            }
        }
    }

    /// The tasks of any day whose ids were made from a goal that begins as this one does, the latest first.
    fn namesakes(&self, goal: &str) -> Vec<TaskId> {
        let jobs = fs::read_dir(self.workspace.abs(JOBS)).into_iter().flatten().flatten();
        let ids = jobs.filter_map(|job| TaskId::new(job.file_name().to_str()?).ok());
        let slug = TaskId::first_words(goal);
        let mut namesakes = Vec::new();
        for id in ids {
            let suffix = undated(&id).and_then(|name| name.strip_prefix(&slug));
            if suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('-')) {
                namesakes.push(id);
            }
        }
        namesakes.sort_by(|a, b| b.cmp(a));
        namesakes
    }

    /// Whether `task` has not ended, and is what the submission asks for, down to the bytes of each copied input.
    fn is_under_way_as(&self, submission: &Submission, task: &Task) -> Result<bool> {
        if task.is_marked() {
            return Ok(false);
        }
        let (draft, copies) = self.prepare(&submission.named(&task.id))?;
        if draft.contract != task.contract {
            return Ok(false);
        }
        for (from, to) in &copies {
            if !read::holds(&self.workspace.abs(to), &read::whole(from, LARGEST_COPY)?) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Also returns the files that have to be copied into the workspace, and where to.
    fn prepare(&self, submission: &Submission) -> Result<(Draft, Vec<(PathBuf, String)>)> {
        self.config.require_sound()?;
        let mut contract = submission.contract.clone();
        contract.goal = nfc(contract.goal.trim()).into_owned();
        if contract.goal.is_empty() {
            return Err(Error::invalid(say!("error.no_goal")));
        } else if contract.goal.len() > LONGEST_GOAL
            || contract.task_id.as_ref().is_some_and(|id| id.len() > TaskId::MOST_BYTES)
        {
            return Err(Error::invalid(say!("error.long_goal", most = LONGEST_GOAL >> 10, id = TaskId::MOST_BYTES)));
        }
        let mut copies = Vec::new();
        let declared = std::mem::take(&mut contract.input_paths).into_iter().map(|name| self.workspace.abs(name));
        let typed =
            submission.inputs.iter().map(|path| path.canonicalize().unwrap_or_else(|_| self.workspace.abs(path)));
        for path in declared.chain(typed) {
            let name = self.input_name(&path, contract.task_id.as_ref(), &mut copies)?;
            contract.input_paths.extend((!contract.input_paths.contains(&name)).then_some(name));
        }
        let earlier = submission.after.as_ref().or(contract.follows.as_ref()).map(|id| self.task(id)).transpose()?;
        if let Some(earlier) = earlier.as_ref().filter(|_| submission.after.is_some() || contract.context.is_empty()) {
            self.follow_up(&mut contract, earlier, submission.to.is_none());
        }
        contract.requested_by.get_or_insert_with(|| self.user.clone());
        let parent = self.delegator(&mut contract)?;
        let mut draft = self.think(contract, submission.to.as_deref(), None, parent.as_ref())?;
        draft.intake.waits_for = earlier.filter(|earlier| !earlier.is_marked()).map(|earlier| earlier.id);
        Ok((draft, copies))
    }

    /// The name by which a worker reaches an input: relative to the workspace.
    fn input_name(&self, path: &Path, task: Option<&TaskId>, copies: &mut Vec<(PathBuf, String)>) -> Result<String> {
        let written = path.to_string_lossy();
        match self.workspace.find(&written) {
            Found::At(inside) => Ok(self.workspace.name_of(&inside)),
            Found::Missing => {
                Ok(path.strip_prefix(self.workspace.root()).unwrap_or(path).to_string_lossy().into_owned())
            }
            Found::Outside => {
                let size = fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|metadata| metadata.len());
                // A worker's word does not widen what may be read.
                if size.is_none_or(|size| size > LARGEST_COPY) || dispatch::inside_worker() {
                    return Err(Error::invalid(say!("error.outside_input", path = written, most = LARGEST_COPY >> 20)));
                }
                let Some(task) = task else { return Ok(written.into_owned()) };
                let (folder, name) =
                    (self.workspace.job_dir(task).join("inputs"), path.file_name().unwrap_or_default());
                let places = [folder.join(name), folder.join(Digest::of(&*written).short()).join(name)]
                    .map(|place| place.display().to_string());
                let taken = copies.iter().any(|(from, to)| *to == places[0] && from != path);
                copies.push((path.to_owned(), places[usize::from(taken)].clone()));
                Ok(places[usize::from(taken)].clone())
            }
        }
    }

    /// A follow-up keeps the agent or project, the inputs and the context, and gets the earlier result.
    fn follow_up(&self, contract: &mut Contract, earlier: &Task, same_hands: bool) {
        let before = &earlier.contract;
        // A request that is plainly for another project is not quietly given to this one.
        let own = self.config.router().route(&contract.goal, None).ok().and_then(|routing| routing.target);
        let is_project = |name: &&AgentName| self.config.roster.project(name).is_some();
        let projects = own
            .as_ref()
            .map(|target| &target.name)
            .filter(is_project)
            .zip(before.assigned_profile.as_ref().filter(is_project));
        if same_hands && projects.is_none_or(|(named, earlier)| named == earlier) && contract.assigned_profile.is_none()
        {
            (contract.assigned_profile, contract.route) = (before.assigned_profile.clone(), before.route.clone());
            contract.approval_required |= before.approval_required && !self.config.router().is_question(&contract.goal);
        }
        contract.follows = Some(earlier.id.clone());
        contract.delegation_depth = contract.delegation_depth.max(before.delegation_depth);
        let context = say!("brief.follows", id = &earlier.id, goal = before.title()).text(contract.lang());
        contract.context.splice(..0, before.context.iter().cloned().chain([context]));
        self.inherit_inputs(contract, earlier);
    }

    /// A confined worker must not have other work do what it may not do itself.
    fn keep_confined(&self, contract: &Contract, intake: &Intake) -> Result<()> {
        if !self.own_item().is_some_and(|item| item.attempt.service().is_some_and(|service| service.sandboxed)) {
            return Ok(());
        }
        let mut runners = intake.steps.iter().filter_map(|step| runner::serve(&self.config, step.agent.as_ref()).ok());
        if let Some(served) = runners.find(|served| served.may_spend() && !served.sandboxed) {
            return Err(Error::refused(say!("error.unconfined_runner", runner = served.name)));
        }
        let is_routes =
            |place: &&String| self.config.registry.routes.iter().any(|route| route.archive_to.as_ref() == Some(*place));
        match contract
            .omw_expected_paths
            .iter()
            .find(|place| !Path::new(place).starts_with(wiki::ROOT) && !is_routes(place))
        {
            Some(place) => Err(Error::refused(say!("error.outside_wiki", path = place))),
            None => Ok(()),
        }
    }

    /// If a worker is submitting, the task lies one deeper than the worker's own, which is returned.
    fn delegator(&self, contract: &mut Contract) -> Result<Option<Task>> {
        if !dispatch::inside_worker() {
            return Ok(None);
        }
        let attempt = self.own_item();
        let parent = attempt.as_ref().and_then(|item| item.attempt.own_task()).map(|id| self.task(id)).transpose()?;
        contract.delegation_depth =
            parent.as_ref().map_or(0, |parent| parent.contract.delegation_depth).saturating_add(1);
        contract.request_source = Some(Contract::FROM_AGENT.into());
        contract.requested_by =
            Some(attempt.and_then(|item| Some(item.attempt.agent()?.to_string())).unwrap_or_else(|| "agent".into()));
        Ok(parent)
    }
}

/// Whether a job's folder holds nothing, or only what a submission of this very contract left when it was cut off.
fn is_free(job: &Path, contract: &Contract) -> Result<bool> {
    let is_begun = read::holds(&job.join(CONTRACT), contract.to_yaml().as_bytes());
    Ok(is_begun
        || fs::read_dir(job)
            .at(job)?
            .flatten()
            .all(|entry| entry.file_name().to_string_lossy().starts_with(commit::STAGING)))
}
