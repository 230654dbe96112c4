//! Finds what would keep work from running, before any is handed over.

mod runners;

use std::collections::BTreeSet;
use std::path::Path;

use super::misplaced::find_misplaced_files;
use super::warnings::find_config_warnings;
use crate::base::id::AgentName;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::vocabulary;
use crate::config::registry::{BUILT_IN_AGENTS, Route};
use crate::config::roster::Project;
use crate::config::settings::CommandLine;
use crate::memory::access::memory_problems;
use crate::queue::context::Context;
use crate::run::workdir;
use crate::schedule::load_schedules;
use crate::workspace::{PathLookup, personal, runner_choice};
use runners::{diagnose_boot, diagnose_command, diagnose_profile, diagnose_runner};

/// So many of the queue's problems are shown. `sophie problems` lists them all.
const MOST_PROBLEMS: usize = 10;

vocabulary! {
    DoctorArea in "area" { Workspace = "workspace", Runner = "runner", Agent = "agent", Project = "project", Route = "route", Command = "command" }
}

vocabulary! {
    Health in "health" { Ok = "ok", Warning = "warning", Failed = "failed" }
}

pub struct DoctorCheck {
    pub area: DoctorArea,
    pub name: String,
    pub health: Health,
    /// Unless all is well, its hint says how to mend it.
    pub finding: Phrase,
}

type DoctorFinding = (Health, Phrase);

fn failed_finding(finding: Phrase) -> DoctorFinding {
    (Health::Failed, finding)
}

fn faults_or_ok(faults: Vec<DoctorFinding>, well: Phrase) -> Vec<DoctorFinding> {
    if faults.is_empty() {
        vec![(Health::Ok, well)]
    } else {
        faults
    }
}

/// Tells of each check as it is made, since with `boot` each agent takes a while.
pub fn run_doctor(ctx: &Context, boot: bool, tell: &mut dyn FnMut(DoctorCheck)) {
    let config = &ctx.config;
    let mut report = |area, name: &str, findings: Vec<DoctorFinding>| {
        findings.into_iter().for_each(|(health, finding)| {
            tell(DoctorCheck {
                area,
                name: name.to_owned(),
                health,
                finding,
            })
        });
    };
    report(DoctorArea::Workspace, "", diagnose_workspace(ctx));
    if config.settings.dispatch.lanes.is_empty() && config.settings.lanes.is_empty() {
        return;
    }
    let listed = config
        .registry
        .agents
        .iter()
        .map(|agent| agent.name.clone());
    let own = BUILT_IN_AGENTS
        .iter()
        .filter_map(|name| AgentName::new(name).ok());
    let projects = config
        .roster
        .projects
        .iter()
        .map(|project| project.id.clone());
    let mut seen = BTreeSet::new();
    let agents: Vec<_> = listed
        .chain(config.settings.dispatch.agent.clone())
        .chain(own)
        .chain(projects)
        .filter(|name| seen.insert(name.to_lowercase()))
        .collect();

    let used = agents
        .iter()
        .filter_map(|agent| runner_choice::resolve_for_agent(config, Some(agent)).ok())
        .filter(|served| served.is_metered());
    let names: BTreeSet<_> = used
        .map(|served| served.name)
        .chain(config.settings.runners.keys().cloned())
        .collect();
    let mut broken = BTreeSet::new();
    for name in names {
        let findings = runner_choice::resolve_by_name(config, &name, None).map_or_else(
            |why| vec![failed_finding(why)],
            |served| diagnose_runner(ctx, &served),
        );
        broken.extend(
            findings
                .iter()
                .any(|(health, _)| *health == Health::Failed)
                .then(|| name.clone()),
        );
        report(DoctorArea::Runner, &name, findings);
    }
    for agent in &agents {
        let project = config.roster.project(agent);
        let findings =
            runner_choice::resolve_for_agent(config, Some(agent)).map_or_else(
                |why| vec![failed_finding(why)],
                |served| {
                    let mut faults = diagnose_profile(ctx, &served);
                    faults.extend(
                        project
                            .into_iter()
                            .flat_map(|project| diagnose_project(ctx, project, &served)),
                    );
                    faults.extend(
                        served
                            .registry_entry
                            .and_then(|agent| diagnose_named_agent(ctx, agent.reviewer.as_ref()?)),
                    );
                    faults.extend(broken.contains(&served.name).then(|| {
                        failed_finding(say!("doctor.runner_broken", runner = &served.name))
                    }));
                    let may_boot = boot
                        && served.may_spend()
                        && faults.iter().all(|(health, _)| *health != Health::Failed);
                    faults.extend(may_boot.then(|| diagnose_boot(ctx, &served)));
                    faults_or_ok(faults, runners::describe_runner(&served))
                },
            );
        report(
            project.map_or(DoctorArea::Agent, |_| DoctorArea::Project),
            agent,
            findings,
        );
    }
    config
        .registry
        .routes
        .iter()
        .for_each(|route| report(DoctorArea::Route, &route.id, diagnose_route(ctx, route)));
    for (name, line) in config
        .settings
        .commands()
        .into_iter()
        .filter(|(key, _)| !key.starts_with("runners."))
    {
        report(
            DoctorArea::Command,
            &name,
            faults_or_ok(diagnose_command(ctx, line), Phrase::verbatim(line)),
        );
    }
}

fn diagnose_workspace(ctx: &Context) -> Vec<DoctorFinding> {
    let (workspace, lanes) = (&ctx.workspace, &ctx.config.settings.dispatch.lanes);
    let queue = ctx.queue();
    let mut faults: Vec<_> = ctx
        .config
        .problems
        .iter()
        .map(|problem| failed_finding(problem.phrase()))
        .collect();
    faults.extend(
        load_schedules(ctx, crate::schedule::schedule_clock_now())
            .1
            .iter()
            .chain(&find_config_warnings(ctx))
            .chain(&find_misplaced_files(ctx))
            .chain(&memory_problems(ctx))
            .map(|problem| (Health::Warning, problem.phrase())),
    );
    let folders = lanes
        .iter()
        .flat_map(|lane| workspace.lane_subdirs(lane))
        .chain([
            workspace.attempts_dir(),
            workspace.decisions_dir(),
            "".into(),
        ]);
    for folder in folders
        .map(|folder| workspace.abs(folder))
        .filter(|folder| folder.exists())
    {
        let refused = tempfile::tempfile_in(&folder).err();
        faults.extend(refused.map(|cause| {
            failed_finding(say!(
                "doctor.unwritable",
                path = folder.display(),
                cause = cause
            ))
        }));
    }
    faults.extend(
        personal::UserSettings::load()
            .err()
            .map(|error| (Health::Warning, error.cause)),
    );
    let blocking = queue.all().filter(|item| item.attempt.is_blocking());
    let mut of_queue = queue.problems();
    of_queue.retain(|problem| !ctx.config.problems.contains(problem));
    faults.extend(
        of_queue
            .iter()
            .take(MOST_PROBLEMS)
            .map(|problem| (Health::Warning, problem.phrase())),
    );
    let unread = of_queue.len();
    let warnings = [
        lanes.is_empty().then(|| say!("doctor.runs_nothing")),
        (!lanes.is_empty() && !personal::is_trusted(workspace)).then(|| say!("doctor.untrusted")),
        workspace.is_paused().then(|| say!("cli.is_paused")),
        (unread > 0).then(|| say!("doctor.problems", n = unread)),
    ];
    let warnings = warnings
        .into_iter()
        .flatten()
        .chain(blocking.map(|item| say!("doctor.blocked", id = &item.attempt.id)));
    faults.extend(warnings.map(|warning| (Health::Warning, warning)));
    faults_or_ok(faults, Phrase::verbatim(workspace.root().display()))
}

fn diagnose_project(
    ctx: &Context,
    project: &Project,
    served: &runner_choice::ResolvedRunner,
) -> Vec<DoctorFinding> {
    let folder = match workdir::in_place_folder(&ctx.workspace, served) {
        Ok(Some(folder)) => folder,
        other => return other.err().map(failed_finding).into_iter().collect(),
    };
    let bases = folder.ancestors().take(2).chain([ctx.workspace.root()]);
    let is_there = |entry: &&String| {
        bases
            .clone()
            .map(|base| base.join(entry))
            .any(|path| path.exists() || path.with_extension("md").exists())
    };
    let entry = project.entrypoint.as_ref().filter(|entry| !is_there(entry));
    let git = diagnose_command(
        ctx,
        &CommandLine {
            program: "git".into(),
            args: Vec::new(),
        },
    );
    git.into_iter()
        .chain(entry.map(|entry| (Health::Warning, say!("doctor.no_entry", entry = entry))))
        .collect()
}

/// What is wrong with naming this agent as a step or a reviewer.
fn diagnose_named_agent(ctx: &Context, agent: &AgentName) -> Option<DoctorFinding> {
    runner_choice::resolve_for_agent(&ctx.config, Some(agent))
        .err()
        .map(failed_finding)
}

fn diagnose_route(ctx: &Context, route: &Route) -> Vec<DoctorFinding> {
    let agents: Vec<&AgentName> = [&route.primary]
        .into_iter()
        .chain(&route.later_agents)
        .collect();
    let mut faults: Vec<_> = agents
        .iter()
        .filter_map(|agent| diagnose_named_agent(ctx, agent))
        .collect();
    let is_file = |name: &&String| {
        ctx.workspace
            .resolve(name)
            .into_inside_path()
            .is_some_and(|path| ctx.workspace.abs(Path::new(&path)).is_file())
    };
    let others = [
        route
            .template
            .as_ref()
            .filter(|name| !is_file(name))
            .map(|path| say!("doctor.no_template", path = path)),
        route
            .archive_to
            .as_ref()
            .filter(|name| ctx.workspace.resolve(name) == PathLookup::Outside)
            .map(|path| say!("doctor.archive_outside", path = path)),
        route
            .action
            .as_ref()
            .filter(|name| !ctx.config.settings.actions.contains_key(*name))
            .map(|name| say!("doctor.no_action", name = name)),
    ];
    faults.extend(others.into_iter().flatten().map(failed_finding));
    faults_or_ok(
        faults,
        Phrase::verbatim(
            agents
                .iter()
                .map(|agent| &***agent)
                .collect::<Vec<_>>()
                .join(" → "),
        ),
    )
}
