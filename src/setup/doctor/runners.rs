//! The checks of runners, their programs and their profiles.

use std::env;
use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::{DoctorFinding, Health, failed_finding, faults_or_ok};
use crate::base::phrase::{Phrase, say};
use crate::base::program;
use crate::base::text::truncate_chars;
use crate::config::agent_homes;
use crate::config::settings::{CommandLine, RunnerProgram};
use crate::queue::context::Context;
use crate::run::direct::{self, DirectCall};
use crate::run::remote::{self, NatsAccess};
use crate::run::{runners, sandbox, workdir};
use crate::workspace::runner_choice::{ResolvedRunner, RunnerKind};

const BOOT_LIMIT: Duration = Duration::from_secs(300);
const VERSION_LIMIT: Duration = Duration::from_secs(60);

/// Who does an agent's work.
pub fn describe_runner(served: &ResolvedRunner) -> Phrase {
    match served.kind {
        RunnerKind::BuiltIn(_) => say!("doctor.model_free", runner = &served.name),
        RunnerKind::Program(RunnerProgram::Hermes) => {
            say!(
                "doctor.as_profile",
                runner = &served.name,
                profile = served.hermes_profile()
            )
        }
        _ => served.profile().map_or_else(
            || Phrase::verbatim(&served.name),
            |profile| {
                say!(
                    "doctor.as_profile",
                    runner = &served.name,
                    profile = profile
                )
            },
        ),
    }
}

pub(super) fn diagnose_command(ctx: &Context, line: &CommandLine) -> Vec<DoctorFinding> {
    let found = runners::find_executable(
        crate::workspace::workspace_command(&ctx.workspace, line).get_program(),
    );
    let unusable = found.err().map(|error| match error.kind() {
        ErrorKind::NotFound => say!("doctor.no_program", program = &line.program),
        _ => say!("doctor.not_executable", path = &line.program),
    });
    let script = line
        .script_argument()
        .filter(|name| !ctx.workspace.abs(name).is_file());
    unusable
        .into_iter()
        .chain(script.map(|path| say!("doctor.no_script", path = path)))
        .map(failed_finding)
        .collect()
}

pub(super) fn diagnose_runner(ctx: &Context, served: &ResolvedRunner) -> Vec<DoctorFinding> {
    let (settings, budget) = (served.settings, &ctx.config.settings.budget);
    let mut faults = Vec::new();
    let confinement = served
        .sandboxed
        .then(|| sandbox::checked_writable_paths(&ctx.workspace, &ctx.config, served));
    faults.extend(confinement.and_then(Result::err).map(failed_finding));
    let well = match (served.kind, &settings.command) {
        (RunnerKind::Chat(url), _) => {
            let unset = settings
                .key_env
                .iter()
                .filter(|name| env::var(name).unwrap_or_default().trim().is_empty());
            faults.extend(unset.map(|name| failed_finding(say!("doctor.no_key", name = name))));
            Phrase::verbatim(url.split('?').next().unwrap_or(url))
        }
        (RunnerKind::BuiltIn(_) | RunnerKind::Program(RunnerProgram::Manual), _) => {
            describe_runner(served)
        }
        (RunnerKind::Remote(server), _) => {
            faults.extend(
                NatsAccess::for_runner(served)
                    .and_then(|access| access.config_problem())
                    .map(failed_finding),
            );
            say!("remote.served_through", server = server)
        }
        // A command from the settings is not run without --boot, since the workspace may be someone else's.
        (RunnerKind::Command(line), _) | (_, Some(line)) => {
            faults.extend(diagnose_command(ctx, line));
            Phrase::verbatim(line)
        }
        (RunnerKind::Program(program), None) => {
            faults.extend(diagnose_command(
                ctx,
                &CommandLine {
                    program: program.name().into(),
                    args: Vec::new(),
                },
            ));
            let mut command = Command::new(program.name());
            command.arg("--version");
            let version = faults.is_empty().then(|| {
                program::run_tool(command, "", VERSION_LIMIT).map_err(|error| error.phrase())
            });
            faults.extend(
                version
                    .clone()
                    .and_then(Result::err)
                    .map(|why| failed_finding(say!("doctor.program_broken", why = why))),
            );
            Phrase::verbatim(
                version
                    .and_then(Result::ok)
                    .unwrap_or_default()
                    .lines()
                    .next()
                    .unwrap_or_default(),
            )
        }
    };
    let is_unpriced = matches!(
        served.kind,
        RunnerKind::Chat(_) | RunnerKind::Program(RunnerProgram::Codex)
    ) && settings.price.is_none();
    let has_budget = budget.day_usd.or(budget.task_usd).is_some();
    faults.extend((is_unpriced && has_budget).then(|| {
        (
            Health::Warning,
            say!("doctor.unpriced", runner = &served.name),
        )
    }));
    faults_or_ok(
        faults,
        if served.sandboxed {
            say!("doctor.sandboxed", what = well)
        } else {
            well
        },
    )
}

/// A command that stands in for the program may keep its profiles anywhere.
pub(super) fn diagnose_profile(ctx: &Context, served: &ResolvedRunner) -> Vec<DoctorFinding> {
    let missing = |profile: &str, path: &Path| {
        say!(
            "refusal.no_profile",
            profile = profile,
            path = path.display()
        )
    };
    let fault = match (served.kind, served.profile()) {
        _ if served.settings.command.is_some() => None,
        (RunnerKind::Program(RunnerProgram::Hermes), _) => {
            let profile = served.hermes_profile();
            match agent_homes::hermes_profile_dir(&profile) {
                None => Some(say!("refusal.bad_profile", profile = profile)),
                Some(folder) if !folder.is_dir() => {
                    Some(say!("doctor.no_hermes_profile", profile = profile))
                }
                Some(folder) => (!folder.join(agent_homes::HERMES_CONFIG_FILE).is_file())
                    .then(|| say!("doctor.no_hermes_config", profile = profile)),
            }
        }
        (RunnerKind::Program(RunnerProgram::Claude), Some(profile)) => {
            let folder = workdir::in_place_folder(&ctx.workspace, served)
                .ok()
                .flatten();
            let known =
                agent_homes::list_claude_agents(folder.as_deref().unwrap_or(ctx.workspace.root()));
            // A plugin's agent has a colon in its name, and its file is elsewhere.
            let is_known = profile.contains(':')
                || known
                    .iter()
                    .any(|(_, persona)| persona.name.as_deref() == Some(profile));
            (!is_known).then(|| say!("doctor.no_claude_agent", profile = profile))
        }
        (RunnerKind::Program(RunnerProgram::Codex), Some(profile)) => {
            Some(agent_homes::codex_profile_file(profile))
                .filter(|file| !file.is_file())
                .map(|file| missing(profile, &file))
        }
        _ => None,
    };
    fault.map(failed_finding).into_iter().collect()
}

pub(super) fn diagnose_boot(ctx: &Context, served: &ResolvedRunner) -> DoctorFinding {
    if let Some(crew) = remote::Heartbeats::default().worker_pool(served) {
        let count = crew
            .workers
            .iter()
            .flatten()
            .filter(|worker| !worker.silent)
            .count();
        return crew.warning().map_or_else(
            || (Health::Ok, say!("remote.present", n = count)),
            failed_finding,
        );
    }
    let request = format!("# {}\n", say!("prompt.boot").text(ctx.lang));
    let called = tempfile::tempdir()
        .map_err(Phrase::verbatim)
        .and_then(|dir| {
            let call = DirectCall {
                runner: served,
                request: &request,
                inputs: Vec::new(),
                dir: dir.path(),
                timeout: served.timeout.min(BOOT_LIMIT),
            };
            direct::call_agent(&ctx.workspace, &ctx.config, call, ctx.lang)
        });
    called.map_or_else(failed_finding, |outcome| {
        let said = say!(
            "doctor.answered",
            runner = describe_runner(served),
            answer = truncate_chars(String::from_utf8_lossy(&outcome.answer).trim(), 60)
        );
        (
            Health::Ok,
            Phrase::list([said].into_iter().chain(outcome.usage.phrases())),
        )
    })
}
