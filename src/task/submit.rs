//! From a sentence, a contract or a plan to a task. Submitting runs nothing.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::follow_up::inherit_inputs;
use super::intake::{IntakeDraft, plan_intake, write_intake};
use super::reconcile::lock_task;
use crate::base::digest::Digest;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::id::{AgentName, TaskId};
use crate::base::phrase::{Phrase, say};
use crate::base::text::to_nfc;
use crate::base::{commit, path_mentions, process_tree, read};
use crate::document::contract::Contract;
use crate::document::ticket::Intake;
use crate::queue::context::{Context, current_worker_item};
use crate::queue::resolve::strip_date_prefix;
use crate::queue::task::Task;
use crate::queue::task::load::CONTRACT_FILE;
use crate::wiki::files;
use crate::workspace::layout::JOBS_DIR;
use crate::workspace::{PathLookup, runner_choice};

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
    pub follows: Option<TaskId>,
}

impl Submission {
    fn with_task_id(&self, id: &TaskId) -> Self {
        Self {
            contract: Contract {
                task_id: Some(id.clone()),
                ..self.contract.clone()
            },
            ..self.clone()
        }
    }
}

pub struct SubmittedTask {
    pub task: Task,
    /// The same request was already under way.
    pub reused: bool,
}

/// The contract as it would be taken in. Nothing is written.
pub fn preview_contract(ctx: &Context, submission: &Submission) -> Result<Contract> {
    Ok(prepare_submission(ctx, submission)?.0.contract)
}

/// What whoever has submitted the task may have mistyped or left out.
pub fn submission_warnings(ctx: &Context, task: &Task) -> Vec<Phrase> {
    let (inputs, contract) = (
        &task.contract.input_paths,
        ctx.workspace.job_dir(&task.id).join(CONTRACT_FILE),
    );
    let missing = inputs
        .iter()
        .filter(|name| ctx.workspace.resolve(name) == PathLookup::Missing);
    let missing = missing.map(|name| {
        say!(
            "hub.input_missing",
            path = name,
            contract = contract.display()
        )
    });
    let is_left_out = |path: &PathBuf| {
        ctx.workspace.abs(path).is_file() && !inputs.iter().any(|input| path.starts_with(input))
    };
    let named = path_mentions::mentioned_paths(&task.contract.goal)
        .into_iter()
        .filter_map(|name| ctx.workspace.resolve(&name).into_inside_path());
    missing
        .chain(
            named
                .filter(is_left_out)
                .map(|path| say!("hub.not_an_input", path = path.display())),
        )
        .collect()
}

pub fn submit_task(ctx: &Context, submission: &Submission) -> Result<SubmittedTask> {
    let (
        IntakeDraft {
            contract: asked,
            intake,
        },
        _,
    ) = prepare_submission(ctx, submission)?;
    check_sandboxed_submission(ctx, &asked, &intake)?;
    let today = TimeZone::system().to_datetime(Timestamp::now()).date();
    if asked.task_id.is_none() {
        for id in tasks_with_same_slug(ctx, &asked.goal) {
            // A task that cannot be read is listed as a problem, and must not stop a new one.
            let Ok(Some(task)) = ctx.queue().task(&id) else {
                continue;
            };
            if task.contract.goal == asked.goal && is_duplicate_submission(ctx, submission, &task)?
            {
                return Ok(SubmittedTask { task, reused: true });
            }
        }
    }
    let plain = TaskId::from_date_and_goal(today, &asked.goal);
    let (mut stem, mut count) = (plain.clone(), 1);
    loop {
        let id = asked
            .task_id
            .clone()
            .unwrap_or_else(|| stem.with_repeat_number(count));
        let _lock = lock_task(ctx, &id)?;
        let named = submission.with_task_id(&id);
        let (mut draft, copies) = prepare_submission(ctx, &named)?;
        let job = ctx.workspace.abs(ctx.workspace.job_dir(&id));
        match ctx.queue().task(&id)? {
            Some(task) if is_duplicate_submission(ctx, submission, &task)? => {
                return Ok(SubmittedTask { task, reused: true });
            }
            None if is_job_folder_free(&job, &draft.contract)? => {
                for (from, to) in &copies {
                    commit::create_if_absent(
                        &ctx.workspace.prepare_own_file(to)?,
                        read::read_existing_bytes(from, LARGEST_COPY)?,
                    )?;
                }
                if !copies.is_empty() {
                    draft = prepare_submission(ctx, &named)?.0;
                }
                return write_intake(ctx, &id, draft, None).and_then(|()| {
                    Ok(SubmittedTask {
                        task: ctx.queue().require_task(&id)?,
                        reused: false,
                    })
                });
            }
            _ if asked.task_id.is_some() => {
                return Err(Error::invalid(say!("error.task_taken", id = id)));
            }
            Some(other) if stem == plain && other.contract.goal != asked.goal => {
                (stem, count) = (plain.with_goal_hash(&asked.goal), 1);
            }
            _ => count += 1,
        }
    }
}

/// The tasks of any day whose ids were made from a goal that begins as this one does, the latest first.
fn tasks_with_same_slug(ctx: &Context, goal: &str) -> Vec<TaskId> {
    let jobs = fs::read_dir(ctx.workspace.abs(JOBS_DIR))
        .into_iter()
        .flatten()
        .flatten();
    let ids = jobs.filter_map(|job| TaskId::new(job.file_name().to_str()?).ok());
    let slug = TaskId::goal_slug(goal);
    let mut namesakes = Vec::new();
    for id in ids {
        let suffix = strip_date_prefix(&id).and_then(|name| name.strip_prefix(&slug));
        if suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('-')) {
            namesakes.push(id);
        }
    }
    namesakes.sort_by(|a, b| b.cmp(a));
    namesakes
}

/// Whether `task` has not ended, and is what the submission asks for, down to the bytes of each copied input.
fn is_duplicate_submission(ctx: &Context, submission: &Submission, task: &Task) -> Result<bool> {
    if task.has_ended() {
        return Ok(false);
    }
    let (draft, copies) = prepare_submission(ctx, &submission.with_task_id(&task.id))?;
    if draft.contract != task.contract {
        return Ok(false);
    }
    for (from, to) in &copies {
        if !read::has_contents(
            &ctx.workspace.abs(to),
            &read::read_existing_bytes(from, LARGEST_COPY)?,
        ) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Also returns the files that have to be copied into the workspace, and where to.
fn prepare_submission(
    ctx: &Context,
    submission: &Submission,
) -> Result<(IntakeDraft, Vec<(PathBuf, String)>)> {
    ctx.config.require_valid()?;
    let mut contract = submission.contract.clone();
    contract.goal = to_nfc(contract.goal.trim()).into_owned();
    if contract.goal.is_empty() {
        return Err(Error::invalid(say!("error.no_goal")));
    } else if contract.goal.len() > LONGEST_GOAL
        || contract
            .task_id
            .as_ref()
            .is_some_and(|id| id.len() > TaskId::MAX_BYTES)
    {
        return Err(Error::invalid(say!(
            "error.long_goal",
            most = LONGEST_GOAL >> 10,
            id = TaskId::MAX_BYTES
        )));
    }
    let mut copies = Vec::new();
    let declared = std::mem::take(&mut contract.input_paths)
        .into_iter()
        .map(|name| ctx.workspace.abs(name));
    let typed = submission.inputs.iter().map(|path| {
        path.canonicalize()
            .unwrap_or_else(|_| ctx.workspace.abs(path))
    });
    for path in declared.chain(typed) {
        let name = resolve_input_name(ctx, &path, contract.task_id.as_ref(), &mut copies)?;
        contract
            .input_paths
            .extend((!contract.input_paths.contains(&name)).then_some(name));
    }
    let earlier = submission
        .follows
        .as_ref()
        .or(contract.follows.as_ref())
        .map(|id| ctx.queue().require_task(id))
        .transpose()?;
    if let Some(earlier) = earlier
        .as_ref()
        .filter(|_| submission.follows.is_some() || contract.context.is_empty())
    {
        inherit_from_earlier_task(ctx, &mut contract, earlier, submission.to.is_none());
    }
    contract
        .requested_by
        .get_or_insert_with(|| ctx.user.clone());
    let parent = apply_delegation(ctx, &mut contract)?;
    let mut draft = plan_intake(
        ctx,
        contract,
        submission.to.as_deref(),
        None,
        parent.as_ref(),
    )?;
    draft.intake.waits_for = earlier
        .filter(|earlier| !earlier.has_ended())
        .map(|earlier| earlier.id);
    Ok((draft, copies))
}

/// The name by which a worker reaches an input: relative to the workspace.
fn resolve_input_name(
    ctx: &Context,
    path: &Path,
    task: Option<&TaskId>,
    copies: &mut Vec<(PathBuf, String)>,
) -> Result<String> {
    let written = path.to_string_lossy();
    match ctx.workspace.resolve(&written) {
        PathLookup::Inside(inside) => Ok(ctx.workspace.resolvable_name(&inside)),
        PathLookup::Missing => Ok(path
            .strip_prefix(ctx.workspace.root())
            .unwrap_or(path)
            .to_string_lossy()
            .into_owned()),
        PathLookup::Outside => {
            let size = fs::metadata(path)
                .ok()
                .filter(fs::Metadata::is_file)
                .map(|metadata| metadata.len());
            // A worker's word does not widen what may be read.
            if size.is_none_or(|size| size > LARGEST_COPY) || process_tree::is_inside_worker() {
                return Err(Error::invalid(say!(
                    "error.outside_input",
                    path = written,
                    most = LARGEST_COPY >> 20
                )));
            }
            let Some(task) = task else {
                return Ok(written.into_owned());
            };
            let (folder, name) = (
                ctx.workspace.job_dir(task).join("inputs"),
                path.file_name().unwrap_or_default(),
            );
            let places = [
                folder.join(name),
                folder
                    .join(Digest::from_content(&*written).short())
                    .join(name),
            ]
            .map(|place| place.display().to_string());
            let taken = copies
                .iter()
                .any(|(from, to)| *to == places[0] && from != path);
            copies.push((path.to_owned(), places[usize::from(taken)].clone()));
            Ok(places[usize::from(taken)].clone())
        }
    }
}

/// A follow-up keeps the agent or project, the inputs and the context, and gets the earlier result.
fn inherit_from_earlier_task(
    ctx: &Context,
    contract: &mut Contract,
    earlier: &Task,
    same_hands: bool,
) {
    let before = &earlier.contract;
    // A request that is plainly for another project is not quietly given to this one.
    let own = ctx
        .config
        .router()
        .route(&contract.goal, None)
        .ok()
        .and_then(|routing| routing.target);
    let is_project = |name: &&AgentName| ctx.config.roster.project(name).is_some();
    let projects = own
        .as_ref()
        .map(|target| &target.name)
        .filter(is_project)
        .zip(before.assigned_profile.as_ref().filter(is_project));
    if same_hands
        && projects.is_none_or(|(named, earlier)| named == earlier)
        && contract.assigned_profile.is_none()
    {
        (contract.assigned_profile, contract.route) =
            (before.assigned_profile.clone(), before.route.clone());
        contract.approval_required |=
            before.approval_required && !ctx.config.router().is_question(&contract.goal);
    }
    contract.follows = Some(earlier.id.clone());
    contract.delegation_depth = contract.delegation_depth.max(before.delegation_depth);
    let context =
        say!("brief.follows", id = &earlier.id, goal = before.title()).text(contract.lang());
    contract
        .context
        .splice(..0, before.context.iter().cloned().chain([context]));
    inherit_inputs(ctx, contract, earlier);
}

/// A confined worker must not have other work do what it may not do itself.
fn check_sandboxed_submission(ctx: &Context, contract: &Contract, intake: &Intake) -> Result<()> {
    if !current_worker_item(ctx).is_some_and(|item| {
        item.attempt
            .supervisor_info()
            .is_some_and(|service| service.sandboxed)
    }) {
        return Ok(());
    }
    let mut runners = intake
        .steps
        .iter()
        .filter_map(|step| runner_choice::resolve_for_agent(&ctx.config, step.agent.as_ref()).ok());
    if let Some(served) = runners.find(|served| served.may_spend() && !served.sandboxed) {
        return Err(Error::refused(say!(
            "error.unconfined_runner",
            runner = served.name
        )));
    }
    let is_routes = |place: &&String| {
        ctx.config
            .registry
            .routes
            .iter()
            .any(|route| route.archive_to.as_ref() == Some(*place))
    };
    match contract
        .omw_expected_paths
        .iter()
        .find(|place| !Path::new(place).starts_with(files::WIKI_DIR) && !is_routes(place))
    {
        Some(place) => Err(Error::refused(say!("error.outside_wiki", path = place))),
        None => Ok(()),
    }
}

/// If a worker is submitting, the task lies one deeper than the worker's own, which is returned.
fn apply_delegation(ctx: &Context, contract: &mut Contract) -> Result<Option<Task>> {
    if !process_tree::is_inside_worker() {
        return Ok(None);
    }
    let attempt = current_worker_item(ctx);
    let parent = attempt
        .as_ref()
        .and_then(|item| item.attempt.hub_task())
        .map(|id| ctx.queue().require_task(id))
        .transpose()?;
    contract.delegation_depth = parent
        .as_ref()
        .map_or(0, |parent| parent.contract.delegation_depth)
        .saturating_add(1);
    contract.request_source = Some(Contract::AGENT_REQUEST_SOURCE.into());
    contract.requested_by = Some(
        attempt
            .and_then(|item| Some(item.attempt.agent()?.to_string()))
            .unwrap_or_else(|| "agent".into()),
    );
    Ok(parent)
}

/// Whether a job's folder holds nothing, or only what a submission of this very contract left when it was cut off.
fn is_job_folder_free(job: &Path, contract: &Contract) -> Result<bool> {
    let is_begun = read::has_contents(&job.join(CONTRACT_FILE), contract.to_yaml().as_bytes());
    Ok(is_begun
        || fs::read_dir(job).at(job)?.flatten().all(|entry| {
            entry
                .file_name()
                .to_string_lossy()
                .starts_with(commit::TEMP_FILE_PREFIX)
        }))
}
