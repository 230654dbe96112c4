//! The doctor's checks of runners, and of the programs and commands that they start.

use std::env;
use std::io::ErrorKind;
use std::process::Command;
use std::time::Duration;

use super::{Finding, faults_or_ok};
use crate::base::id::RunnerName;
use crate::base::phrase::{Phrase, say};
use crate::base::program::run_tool;
use crate::config::settings::{BudgetSettings, CommandLine, RunnerProgram};
use crate::queue::context::Context;
use crate::run::remote::NatsAccess;
use crate::run::runners::{self, find_executable};
use crate::run::sandbox;
use crate::workspace::runner_choice::{self, ResolvedRunner, RunnerKind};
use crate::workspace::{Workspace, workspace_command};

const VERSION_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) fn diagnose_runner(ctx: &Context, name: &RunnerName) -> Vec<Finding> {
    let runner = match runner_choice::resolve_by_name(&ctx.config, name, None) {
        Ok(runner) => runner,
        Err(error) => return vec![Finding::failed(error)],
    };

    let mut faults = Vec::new();
    if runner.sandboxed
        && let Err(error) = sandbox::checked_writable_paths(&ctx.workspace, &ctx.config, &runner)
    {
        faults.push(Finding::failed(error));
    }
    let mut description = check_runner_kind(&ctx.workspace, &runner, &mut faults);
    if escapes_money_budget(&runner, &ctx.config.settings.budget) {
        faults.push(Finding::warning(say!(
            "doctor.unpriced",
            runner = &runner.name
        )));
    }

    if let Some(fallback) = &runner.settings.fallback {
        match runner_choice::resolve_by_name(&ctx.config, fallback, None) {
            Ok(fallback) if fallback.name == runner.name => {
                faults.push(Finding::failed(say!("live.own_fallback", runner = name)));
            }
            Ok(_) => {}
            Err(error) => faults.push(Finding::failed(error)),
        }
    }

    if runner.sandboxed {
        description = say!("doctor.sandboxed", what = description);
    }
    faults_or_ok(faults, description)
}

/// Checks what this kind of runner needs, and adds to `faults` what is wrong. Returns the
/// description to show if all is well.
fn check_runner_kind(
    workspace: &Workspace,
    runner: &ResolvedRunner,
    faults: &mut Vec<Finding>,
) -> Phrase {
    match (runner.kind, &runner.settings.command) {
        (RunnerKind::Chat(url), _) => {
            if let Some(name) = &runner.settings.key_env
                && env::var(name).unwrap_or_default().trim().is_empty()
            {
                faults.push(Finding::failed(say!("doctor.no_key", name = name)));
            }
            let without_query = url.split('?').next().unwrap_or(url);
            Phrase::verbatim(without_query)
        }
        (
            RunnerKind::Extract
            | RunnerKind::ByRules(_)
            | RunnerKind::Program(RunnerProgram::Manual),
            _,
        ) => describe_runner(runner),
        (RunnerKind::Remote(server), _) => {
            if let Some(access) = NatsAccess::for_runner(runner)
                && let Some(problem) = access.config_problem()
            {
                faults.push(Finding::failed(problem));
            }
            say!("remote.served_through", server = server)
        }
        // A command from the settings is run only with `--boot`, because the workspace may be
        // someone else's.
        (RunnerKind::Command(line), _) | (_, Some(line)) => {
            faults.extend(command_faults(workspace, line));
            Phrase::verbatim(line)
        }
        (kind, None) if let Some(default) = runners::for_kind(kind).default_command(runner) => {
            match default {
                Ok(line) => {
                    faults.extend(command_faults(workspace, &line));
                    Phrase::verbatim(line)
                }
                Err(error) => {
                    faults.push(Finding::failed(error));
                    describe_runner(runner)
                }
            }
        }
        (RunnerKind::Program(program), None) => {
            faults.extend(program_faults(workspace, program.name()));
            let mut version = String::new();
            if faults.is_empty() {
                match read_version(program) {
                    Ok(line) => version = line,
                    Err(error) => faults.push(Finding::failed(error)),
                }
            }
            Phrase::verbatim(version)
        }
    }
}

/// Returns the first line that `program --version` prints.
fn read_version(program: RunnerProgram) -> Result<String, Phrase> {
    let mut command = Command::new(program.name());
    command.arg("--version");
    let output = run_tool(command, "", VERSION_TIMEOUT)
        .map_err(|error| say!("doctor.program_broken", why = error.phrase()))?;
    Ok(output.lines().next().unwrap_or_default().to_owned())
}

/// Endpoints and Codex report tokens but no cost, so a budget in dollars needs their `price`.
fn escapes_money_budget(runner: &ResolvedRunner, budget: &BudgetSettings) -> bool {
    let reports_no_cost = runners::for_kind(runner.kind).needs_price();
    let has_money_budget = budget.day_usd.is_some() || budget.task_usd.is_some();
    reports_no_cost && runner.settings.price.is_none() && has_money_budget
}

/// Names the runner, with the profile that it uses for its agent.
pub(super) fn describe_runner(runner: &ResolvedRunner) -> Phrase {
    let name = &runner.name;
    match (runner.kind, runner.profile()) {
        (RunnerKind::Extract | RunnerKind::ByRules(_), _) => {
            say!("doctor.model_free", runner = name)
        }
        (RunnerKind::Program(RunnerProgram::Hermes), _) => {
            let profile = runner.hermes_profile();
            say!("doctor.as_profile", runner = name, profile = profile)
        }
        (_, Some(profile)) => say!("doctor.as_profile", runner = name, profile = profile),
        (_, None) => Phrase::verbatim(name),
    }
}

/// Checks, without running anything, that the command's program and its script exist.
pub(super) fn command_faults(workspace: &Workspace, line: &CommandLine) -> Vec<Finding> {
    let mut faults = Vec::new();
    if let Err(error) = find_executable(workspace_command(workspace, line).get_program()) {
        faults.push(Finding::failed(match error.kind() {
            ErrorKind::NotFound => say!("doctor.no_program", program = &line.program),
            _ => say!("doctor.not_executable", path = &line.program),
        }));
    }
    if let Some(script) = line.script_argument()
        && !workspace.abs(script).is_file()
    {
        faults.push(Finding::failed(say!("doctor.no_script", path = script)));
    }
    faults
}

pub(super) fn program_faults(workspace: &Workspace, program: &str) -> Vec<Finding> {
    let line = CommandLine {
        program: program.to_owned(),
        args: Vec::new(),
    };
    command_faults(workspace, &line)
}
