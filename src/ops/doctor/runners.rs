//! The checks of runners, their programs and their profiles.

use std::env;
use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::{Finding, Health, failed, or_well};
use crate::dispatch::direct::{self, Call};
use crate::dispatch::remote::{self, Access};
use crate::dispatch::runner::{self, Kind, Served};
use crate::dispatch::{self, sandbox, tool};
use crate::model::phrase::{Phrase, say};
use crate::model::settings::{CommandLine, Program};
use crate::model::text::shorten;
use crate::ops::Ops;
use crate::store::homes;

const BOOT_LIMIT: Duration = Duration::from_secs(300);
const VERSION_LIMIT: Duration = Duration::from_secs(60);

/// Who does an agent's work.
pub fn serves(served: &Served) -> Phrase {
    match served.kind {
        Kind::Own(_) => say!("doctor.model_free", runner = &served.name),
        Kind::Program(Program::Hermes) => {
            say!("doctor.as_profile", runner = &served.name, profile = served.hermes_profile())
        }
        _ => served.profile().map_or_else(
            || Phrase::verbatim(&served.name),
            |profile| say!("doctor.as_profile", runner = &served.name, profile = profile),
        ),
    }
}

impl Ops {
    pub(super) fn of_command(&self, line: &CommandLine) -> Vec<Finding> {
        let found = runner::locate(runner::in_workspace(&self.workspace, line).get_program());
        let unusable = found.err().map(|error| match error.kind() {
            ErrorKind::NotFound => say!("doctor.no_program", program = &line.program),
            _ => say!("doctor.not_executable", path = &line.program),
        });
        let script = line.script().filter(|name| !self.workspace.abs(name).is_file());
        unusable.into_iter().chain(script.map(|path| say!("doctor.no_script", path = path))).map(failed).collect()
    }

    pub(super) fn of_runner(&self, served: &Served) -> Vec<Finding> {
        let (settings, budget) = (served.settings, &self.config.settings.budget);
        let mut faults = Vec::new();
        let confinement = served.sandboxed.then(|| sandbox::listed(&self.workspace, &self.config, served));
        faults.extend(confinement.and_then(Result::err).map(failed));
        let well = match (served.kind, &settings.command) {
            (Kind::Chat(url), _) => {
                let unset = settings.key_env.iter().filter(|name| env::var(name).unwrap_or_default().trim().is_empty());
                faults.extend(unset.map(|name| failed(say!("doctor.no_key", name = name))));
                Phrase::verbatim(url.split('?').next().unwrap_or(url))
            }
            (Kind::Own(_) | Kind::Program(Program::Manual), _) => serves(served),
            (Kind::Remote(server), _) => {
                faults.extend(Access::of(served).and_then(|access| access.missing()).map(failed));
                say!("remote.served_through", server = server)
            }
            // A command from the settings is not run without --boot, since the workspace may be someone else's.
            (Kind::Command(line), _) | (_, Some(line)) => {
                faults.extend(self.of_command(line));
                Phrase::verbatim(line)
            }
            (Kind::Program(program), None) => {
                faults.extend(self.of_command(&CommandLine { program: program.name().into(), args: Vec::new() }));
                let mut command = Command::new(program.name());
                command.arg("--version");
                let version = faults.is_empty().then(|| tool::call(command, "", VERSION_LIMIT));
                faults.extend(
                    version.clone().and_then(Result::err).map(|why| failed(say!("doctor.program_broken", why = why))),
                );
                Phrase::verbatim(version.and_then(Result::ok).unwrap_or_default().lines().next().unwrap_or_default())
            }
        };
        let is_unpriced =
            matches!(served.kind, Kind::Chat(_) | Kind::Program(Program::Codex)) && settings.price.is_none();
        let has_budget = budget.day_usd.or(budget.task_usd).is_some();
        faults.extend(
            (is_unpriced && has_budget).then(|| (Health::Warning, say!("doctor.unpriced", runner = &served.name))),
        );
        or_well(faults, if served.sandboxed { say!("doctor.sandboxed", what = well) } else { well })
    }

    /// A command that stands in for the program may keep its profiles anywhere.
    pub(super) fn of_profile(&self, served: &Served) -> Vec<Finding> {
        let missing = |profile: &str, path: &Path| say!("refusal.no_profile", profile = profile, path = path.display());
        let fault = match (served.kind, served.profile()) {
            _ if served.settings.command.is_some() => None,
            (Kind::Program(Program::Hermes), _) => {
                let profile = served.hermes_profile();
                match homes::hermes_profile(&profile) {
                    None => Some(say!("refusal.bad_profile", profile = profile)),
                    Some(folder) if !folder.is_dir() => Some(say!("doctor.no_hermes_profile", profile = profile)),
                    Some(folder) => (!folder.join(homes::HERMES_CONFIG).is_file())
                        .then(|| say!("doctor.no_hermes_config", profile = profile)),
                }
            }
            (Kind::Program(Program::Claude), Some(profile)) => {
                let folder = dispatch::project_folder(&self.workspace, served).ok().flatten();
                let known = homes::claude_agents(folder.as_deref().unwrap_or(self.workspace.root()));
                // A plugin's agent has a colon in its name, and its file is elsewhere.
                let is_known =
                    profile.contains(':') || known.iter().any(|(_, persona)| persona.name.as_deref() == Some(profile));
                (!is_known).then(|| say!("doctor.no_claude_agent", profile = profile))
            }
            (Kind::Program(Program::Codex), Some(profile)) => {
                Some(homes::codex_profile(profile)).filter(|file| !file.is_file()).map(|file| missing(profile, &file))
            }
            _ => None,
        };
        fault.map(failed).into_iter().collect()
    }

    pub(super) fn booted(&self, served: &Served) -> Finding {
        if let Some(crew) = remote::Roll::default().crew(served) {
            let count = crew.workers.iter().flatten().filter(|worker| !worker.silent).count();
            return crew.warning().map_or_else(|| (Health::Ok, say!("remote.present", n = count)), failed);
        }
        let request = format!("# {}\n", say!("prompt.boot").text(self.lang));
        let called = tempfile::tempdir().map_err(Phrase::verbatim).and_then(|dir| {
            let call = Call {
                served,
                request: &request,
                given: Vec::new(),
                dir: dir.path(),
                limit: served.timeout.min(BOOT_LIMIT),
            };
            direct::call(&self.workspace, &self.config, call, self.lang)
        });
        called.map_or_else(failed, |outcome| {
            let said = say!(
                "doctor.answered",
                runner = serves(served),
                answer = shorten(String::from_utf8_lossy(&outcome.answer).trim(), 60)
            );
            (Health::Ok, Phrase::list([said].into_iter().chain(outcome.usage.phrases())))
        })
    }
}
