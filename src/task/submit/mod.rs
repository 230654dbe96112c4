//! Submitting: from a sentence, a contract or a plan to a task on disk. Submitting runs nothing.
//!
//! [`submit_task`] finds an id for a [`Submission`] and writes its first intake. Submitting the
//! same thing while it is under way returns the existing task. [`inputs`] names the inputs and
//! copies those from outside the workspace, [`urls`] fetches those on the web, and [`added`] does
//! both for a source that comes with an answer. [`delegation`] limits what a worker may submit.

mod added;
mod agents_terms;
mod delegation;
mod inputs;
mod preview;
mod urls;

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::follow_up::{inherit_agent, inherit_context};
use super::intake::{
    IntakeDraft, IntakeOptions, await_reading, find_due_date, is_approval_only, keep_guards,
    plan_intake, write_intake,
};
use super::reconcile::lock_task;
use super::review_subject::add_named_sources;
use crate::base::digest::Digest;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::id::LaneName;
use crate::base::id::TaskId;
use crate::base::phrase::say;
use crate::base::text::to_nfc;
use crate::base::{commit, read};
use crate::document::contract::Contract;
use crate::document::guard::Guard;
use crate::memory::audience::{client_name, inherit_audience, remember_client};
use crate::queue::context::Context;
use crate::queue::resolve::strip_date_prefix;
use crate::queue::task::INTAKE;
use crate::queue::task::Task;
use crate::queue::task::load::CONTRACT_FILE;
use crate::risk::Masking;
use crate::workspace::layout::JOBS_DIR;
use agents_terms::limit_agents_terms;
use delegation::{apply_delegation, check_sandboxed_submission};
use inputs::{InputCopy, resolve_inputs};
use urls::{FetchedPages, fetch_urls};

pub use added::add_sources;
pub use inputs::{MAX_COPY_BYTES, check_may_copy, submission_warnings};
pub use preview::{SubmissionPreview, preview_submission};

const MAX_GOAL_BYTES: usize = 64 << 10;

#[derive(Clone, Default)]
pub struct Submission {
    pub contract: Contract,
    /// The agent, project or route that should take the task.
    pub to: Option<String>,
    /// The inputs as they were typed: relative to the current folder, or else to the workspace.
    pub inputs: Vec<PathBuf>,
    pub follows: Option<TaskId>,
    /// Whether an agent that is no worker, such as an MCP client, has named the inputs.
    pub is_from_agent: bool,
    /// For a task that takes another's place, the guards that that one had kept. Its request has
    /// been read, so the hub's model is not asked again.
    pub kept_guards: Option<Vec<Guard>>,
    /// [`submit_task`] fills this in.
    pub pages: FetchedPages,
}

impl Submission {
    fn with_task_id(&self, id: &TaskId) -> Self {
        let mut submission = self.clone();
        submission.contract.task_id = Some(id.clone());
        submission
    }
}

pub struct SubmittedTask {
    pub task: Task,
    /// Whether the same request was already under way, so that nothing was written.
    pub reused: bool,
}

/// Everything that a submission would write.
struct PreparedSubmission {
    draft: IntakeDraft,
    copies: Vec<InputCopy>,
}

/// What came of submitting under one id.
enum IdOutcome {
    Submitted(Box<SubmittedTask>),
    /// Another task has the id, and this is its goal.
    TakenByTask(String),
    /// The id's job folder is not a task, but holds someone's files.
    TakenByFolder,
}

pub fn submit_task(ctx: &Context, submission: &Submission) -> Result<SubmittedTask> {
    let draft = prepare_submission(ctx, submission)?.draft;
    check_sandboxed_submission(ctx, &draft)?;
    if let Some(client) = &draft.contract.client {
        remember_client(ctx, client)?;
    }
    let inputs = draft.contract.input_paths.iter().cloned();
    let submission = &Submission {
        pages: fetch_urls(ctx, inputs, submission.is_from_agent)?,
        ..submission.clone()
    };

    if let Some(id) = &draft.contract.task_id {
        return match submit_under_id(ctx, submission, id)? {
            IdOutcome::Submitted(submitted) => Ok(*submitted),
            _ => Err(Error::invalid(say!("error.task_taken", id = id))),
        };
    }
    let goal = &draft.contract.goal;
    match find_duplicate(ctx, submission, goal)? {
        Some(task) => Ok(SubmittedTask { task, reused: true }),
        None => submit_under_free_id(ctx, submission, goal),
    }
}

/// Returns the contract as submitting would write it, and writes nothing.
pub fn preview_contract(ctx: &Context, submission: &Submission) -> Result<Contract> {
    Ok(prepare_submission(ctx, submission)?.draft.contract)
}

/// Makes an id from the date and the goal. If a task with another goal has that id, the id gets a
/// hash of the goal. If the id is taken in any other way, it gets the next number.
fn submit_under_free_id(
    ctx: &Context,
    submission: &Submission,
    goal: &str,
) -> Result<SubmittedTask> {
    let today = TimeZone::system().to_datetime(Timestamp::now()).date();
    let plain_id = TaskId::from_date_and_goal(today, &words_for_id(ctx, goal));
    let mut stem = plain_id.clone();
    let mut repeat_number = 1;
    loop {
        let id = stem.with_repeat_number(repeat_number);
        match submit_under_id(ctx, submission, &id)? {
            IdOutcome::Submitted(submitted) => return Ok(*submitted),
            IdOutcome::TakenByTask(other_goal) if stem == plain_id && other_goal != goal => {
                stem = plain_id.with_goal_hash(goal);
                repeat_number = 1;
            }
            IdOutcome::TakenByTask(_) | IdOutcome::TakenByFolder => repeat_number += 1,
        }
    }
}

/// An id goes everywhere that its task is mentioned, so it is made of no private data.
fn words_for_id(ctx: &Context, goal: &str) -> String {
    ctx.config.redactor().redact(goal, Masking::PrivateData)
}

fn submit_under_id(ctx: &Context, submission: &Submission, id: &TaskId) -> Result<IdOutcome> {
    let _lock = lock_task(ctx, id)?;
    if let Some(task) = ctx.queue().task(id)? {
        if !is_duplicate_submission(ctx, submission, &task)? {
            return Ok(IdOutcome::TakenByTask(task.contract.goal));
        }
        return Ok(IdOutcome::Submitted(Box::new(SubmittedTask {
            task,
            reused: true,
        })));
    }
    let named = submission.with_task_id(id);
    let PreparedSubmission { mut draft, copies } = prepare_submission(ctx, &named)?;
    let job_dir = ctx.workspace.abs(ctx.workspace.job_dir(id));
    if !is_job_folder_free(&job_dir, &draft.contract)? {
        return Ok(IdOutcome::TakenByFolder);
    }

    for copy in &copies {
        copy.write(&ctx.workspace)?;
    }
    // The first draft was planned before the copies existed, and so found them missing.
    if !copies.is_empty() {
        draft = prepare_submission(ctx, &named)?.draft;
    }
    write_intake(&ctx.workspace, id, draft, None)?;

    let task = ctx.queue().require_task(id)?;
    Ok(IdOutcome::Submitted(Box::new(SubmittedTask {
        task,
        reused: false,
    })))
}

fn prepare_submission(ctx: &Context, submission: &Submission) -> Result<PreparedSubmission> {
    ctx.config.require_valid()?;
    let mut contract = submission.contract.clone();
    contract.goal = to_nfc(contract.goal.trim()).into_owned();
    check_goal_and_id(&contract)?;
    if submission.is_from_agent {
        limit_agents_terms(&ctx.workspace, &mut contract)?;
    }
    let copies = resolve_inputs(
        &ctx.workspace,
        &mut contract,
        &submission.inputs,
        &submission.pages,
    )?;
    let waits_for = follow_earlier_task(ctx, submission, &mut contract)?;
    contract
        .requested_by
        .get_or_insert_with(|| ctx.user.clone());
    if let Some(typed) = &contract.client {
        contract.client = Some(client_name(ctx, typed)?);
    }
    take_in_plain_terms(ctx, submission, &mut contract);
    let parent = apply_delegation(ctx, &mut contract)?;
    inherit_audience(ctx, &mut contract, parent.as_ref())?;

    let options = IntakeOptions {
        to: submission.to.as_deref(),
        parent: parent.as_ref(),
        ..IntakeOptions::default()
    };
    let mut draft = plan_intake(ctx, contract.clone(), options)?;
    if let Some(guards) = &submission.kept_guards {
        keep_guards(&mut draft, guards.clone());
    } else if let Some(runner) = &ctx.config.settings.hub.runner
        && !is_approval_only(&contract)
        // What a worker may submit is checked against the plan, which a model must not change then.
        && contract.delegation_depth == 0
    {
        draft = await_reading(contract, draft, submission.to.is_some(), runner);
    }
    draft.intake.waits_for = waits_for;
    Ok(PreparedSubmission { draft, copies })
}

/// Takes in what the request's own words give: a due date, and the workspace's files that it names.
fn take_in_plain_terms(ctx: &Context, submission: &Submission, contract: &mut Contract) {
    let today = TimeZone::system().to_datetime(Timestamp::now()).date();
    contract.due_date = contract
        .due_date
        .or_else(|| find_due_date(&contract.goal, today));

    // A project's agent has its files already, and is there to change them, not to cite them.
    let named = submission
        .to
        .as_deref()
        .or(contract.assigned_profile.as_deref());
    let routing = ctx.config.router().route(&contract.goal, named);
    let target = routing.ok().and_then(|routing| routing.target);
    let is_for_project =
        target.is_some_and(|target| ctx.config.roster.project(&target.name).is_some());
    if !is_for_project && !is_approval_only(contract) {
        add_named_sources(&ctx.workspace, contract);
    }
}

fn check_goal_and_id(contract: &Contract) -> Result<()> {
    if contract.goal.is_empty() {
        return Err(Error::invalid(say!("error.no_goal")));
    }
    let is_id_too_long = contract
        .task_id
        .as_ref()
        .is_some_and(|id| id.len() > TaskId::MAX_BYTES);
    if contract.goal.len() > MAX_GOAL_BYTES || is_id_too_long {
        return Err(Error::invalid(say!(
            "error.long_goal",
            most = MAX_GOAL_BYTES >> 10,
            id = TaskId::MAX_BYTES
        )));
    }
    Ok(())
}

/// Gives a follow-up what it inherits. Returns the earlier task's id if that task has not ended, so
/// that the follow-up has to wait.
fn follow_earlier_task(
    ctx: &Context,
    submission: &Submission,
    contract: &mut Contract,
) -> Result<Option<TaskId>> {
    let Some(id) = submission.follows.as_ref().or(contract.follows.as_ref()) else {
        return Ok(None);
    };
    let earlier = ctx.queue().require_task(id)?;

    // A contract that has both `follows` and a context, as a preview does, is taken as it stands.
    if submission.follows.is_some() || contract.context.is_empty() {
        if submission.to.is_none() {
            inherit_agent(ctx, contract, &earlier.contract);
        }
        inherit_context(ctx, contract, &earlier);
    }

    if earlier.has_ended() {
        return Ok(None);
    }
    Ok(Some(earlier.id))
}

/// Returns the task of any day that is already doing what the submission asks for.
fn find_duplicate(ctx: &Context, submission: &Submission, goal: &str) -> Result<Option<Task>> {
    for id in tasks_with_same_slug(ctx, goal) {
        if latest_contract(ctx, &id).is_none_or(|contract| contract.goal != goal) {
            continue;
        }
        // A task that cannot be read is listed as a problem, and must not stop a new one.
        let Ok(Some(task)) = ctx.queue().task(&id) else {
            continue;
        };
        if is_duplicate_submission(ctx, submission, &task)? {
            return Ok(Some(task));
        }
    }
    Ok(None)
}

/// Reads one file of the task. A day may have hundreds of tasks that begin with the same words.
fn latest_contract(ctx: &Context, id: &TaskId) -> Option<Contract> {
    let workspace = &ctx.workspace;
    let intake_path = |revision| {
        let intake = id.goal_id(INTAKE).request_id(revision).ok()?;
        let paths = workspace.possible_request_paths(&LaneName::main(), &intake);
        paths.into_iter().find(|path| workspace.abs(path).exists())
    };
    let latest = (1..).map_while(intake_path).last()?;
    workspace.read_parsed_if_valid(&latest, Contract::parse)
}

/// Returns the ids that were made from a goal that begins as this one does, the latest first.
fn tasks_with_same_slug(ctx: &Context, goal: &str) -> Vec<TaskId> {
    let Ok(job_dirs) = fs::read_dir(ctx.workspace.abs(JOBS_DIR)) else {
        return Vec::new();
    };
    let slug = TaskId::goal_slug(&words_for_id(ctx, goal));
    let mut ids: Vec<TaskId> = job_dirs
        .flatten()
        .filter_map(|job_dir| TaskId::new(job_dir.file_name().to_str()?).ok())
        .filter(|id| has_slug(id, &slug))
        .collect();
    ids.sort_by(|a, b| b.cmp(a));
    ids
}

/// Whether `id` is a date and `slug`, with or without a suffix such as `-2`.
fn has_slug(id: &TaskId, slug: &str) -> bool {
    let suffix = strip_date_prefix(id).and_then(|name| name.strip_prefix(slug));
    suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('-'))
}

/// Whether `task` has not ended and is what the submission asks for, down to the bytes of each
/// copied input.
fn is_duplicate_submission(ctx: &Context, submission: &Submission, task: &Task) -> Result<bool> {
    if task.has_ended() {
        return Ok(false);
    }
    let prepared = prepare_submission(ctx, &submission.with_task_id(&task.id))?;
    // The hub's model may have added to the contract since its first intake.
    let digest = Digest::from_content(prepared.draft.contract.to_yaml());
    let first_intake = task
        .revisions(INTAKE)
        .next()
        .and_then(|attempt| attempt.intake());
    let was_submitted_so =
        first_intake.is_some_and(|first| first.awaits_reading && first.contract_sha256 == digest);
    if prepared.draft.contract != task.contract && !was_submitted_so {
        return Ok(false);
    }
    for copy in &prepared.copies {
        if !copy.is_up_to_date(&ctx.workspace)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether a job folder holds nothing, or only what an interrupted submission of this very
/// contract has left.
fn is_job_folder_free(job_dir: &Path, contract: &Contract) -> Result<bool> {
    if read::has_contents(&job_dir.join(CONTRACT_FILE), contract.to_yaml().as_bytes()) {
        return Ok(true);
    }
    for entry in fs::read_dir(job_dir).at(job_dir)?.flatten() {
        let name = entry.file_name();
        if !name.to_string_lossy().starts_with(commit::TEMP_FILE_PREFIX) {
            return Ok(false);
        }
    }
    Ok(true)
}
