//! The doctor's checks of agents and projects, and of the routes that name them.

use std::collections::BTreeSet;
use std::time::Duration;

use super::projects::project_faults;
use super::runners::describe_runner;
use super::{Finding, faults_or_ok};
use crate::base::id::{AgentName, RunnerName};
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;
use crate::config::registry::Route;
use crate::queue::context::Context;
use crate::run::direct::{self, DirectCall};
use crate::run::project::find_project;
use crate::run::remote::Heartbeats;
use crate::run::remote::protocol::WorkerPool;
use crate::run::runners;
use crate::workspace::runner_choice::{self, ResolvedRunner};
use crate::workspace::{PathLookup, Workspace};

const BOOT_TIMEOUT: Duration = Duration::from_secs(300);
/// How much is shown of an agent's answer to the test request.
const MAX_ANSWER_CHARS: usize = 60;

/// With `boot`, an agent that passes the other checks is also sent a test request.
pub(super) fn diagnose_agent(
    ctx: &Context,
    agent: &AgentName,
    broken_runners: &BTreeSet<RunnerName>,
    boot: bool,
) -> Vec<Finding> {
    let runner = match runner_choice::resolve_for_agent(&ctx.config, Some(agent)) {
        Ok(runner) => runner,
        Err(error) => return vec![Finding::failed(error)],
    };

    let mut findings = Vec::new();
    if let Some(problem) = profile_problem(ctx, &runner) {
        findings.push(Finding::failed(problem));
    }
    if let Some(project) = ctx.config.roster.project(agent) {
        findings.extend(project_faults(ctx, project, &runner));
    }
    if let Some(entry) = runner.registry_entry
        && let Some(reviewer) = &entry.reviewer
        && let Err(error) = runner_choice::resolve_for_agent(&ctx.config, Some(reviewer))
    {
        findings.push(Finding::failed(error));
    }
    if broken_runners.contains(&runner.name) {
        findings.push(Finding::failed(say!(
            "doctor.runner_broken",
            runner = &runner.name
        )));
    }
    if boot && runner.may_spend() && !findings.iter().any(Finding::is_failure) {
        findings.push(boot_agent(ctx, &runner));
    }
    faults_or_ok(findings, describe_runner(&runner))
}

pub(super) fn diagnose_route(ctx: &Context, route: &Route) -> Vec<Finding> {
    let workspace = &ctx.workspace;
    let mut agents = vec![&route.primary];
    agents.extend(&route.later_agents);

    let mut problems = Vec::new();
    for agent in &agents {
        if let Err(error) = runner_choice::resolve_for_agent(&ctx.config, Some(agent)) {
            problems.push(error);
        }
    }
    if let Some(template) = &route.template
        && !is_file_inside(workspace, template)
    {
        problems.push(say!("doctor.no_template", path = template));
    }
    if let Some(folder) = &route.archive_to
        && workspace.resolve(folder) == PathLookup::Outside
    {
        problems.push(say!("doctor.archive_outside", path = folder));
    }
    if let Some(action) = &route.action
        && !ctx.config.settings.actions.contains_key(action)
    {
        problems.push(say!("doctor.no_action", name = action));
    }

    let names: Vec<String> = agents.iter().map(ToString::to_string).collect();
    let faults = problems.into_iter().map(Finding::failed).collect();
    faults_or_ok(faults, Phrase::verbatim(names.join(" → ")))
}

fn is_file_inside(workspace: &Workspace, name: &str) -> bool {
    let path = workspace.resolve(name).into_inside_path();
    path.is_some_and(|path| workspace.abs(path).is_file())
}

/// What is wrong with the profile that the runner's program is to use for the agent.
fn profile_problem(ctx: &Context, runner: &ResolvedRunner) -> Option<Phrase> {
    // A command that stands in for the program may keep its profiles anywhere.
    if runner.settings.command.is_some() {
        return None;
    }
    let project = find_project(&ctx.workspace, &ctx.config, runner).unwrap_or(None);
    let working_dir = project
        .as_ref()
        .map_or(ctx.workspace.root(), |project| &project.folder);
    runners::for_kind(runner.kind).profile_problem(runner, working_dir)
}

/// Sends the agent a test request. For a runner on other machines it counts the workers instead.
fn boot_agent(ctx: &Context, runner: &ResolvedRunner) -> Finding {
    if let Some(pool) = Heartbeats::default().worker_pool(runner) {
        return diagnose_worker_pool(&pool);
    }
    match send_test_request(ctx, runner) {
        Ok(summary) => Finding::ok(summary),
        Err(error) => Finding::failed(error),
    }
}

fn diagnose_worker_pool(pool: &WorkerPool) -> Finding {
    if let Some(warning) = pool.warning() {
        return Finding::failed(warning);
    }
    let workers = pool.workers.iter().flatten();
    let count = workers.filter(|worker| !worker.silent).count();
    Finding::ok(say!("remote.present", n = count))
}

/// Returns the start of the agent's answer, and what the call has used.
fn send_test_request(ctx: &Context, runner: &ResolvedRunner) -> Result<Phrase, Phrase> {
    let request = format!("# {}\n", say!("prompt.boot").text(ctx.lang));
    let dir = tempfile::tempdir().map_err(Phrase::verbatim)?;
    let call = DirectCall {
        runner,
        request: &request,
        inputs: Vec::new(),
        dir: dir.path(),
        timeout: runner.timeout.min(BOOT_TIMEOUT),
    };
    let outcome = direct::call_agent(&ctx.workspace, &ctx.config, call, ctx.lang)?;

    let answer = String::from_utf8_lossy(&outcome.answer);
    let mut parts = vec![say!(
        "doctor.answered",
        runner = describe_runner(runner),
        answer = truncate_chars(answer.trim(), MAX_ANSWER_CHARS)
    )];
    parts.extend(outcome.usage.phrases());
    Ok(Phrase::list(parts))
}
