//! Finds what would keep work from running, before any is handed over.

mod runners;

use std::collections::BTreeSet;
use std::path::Path;

use super::Ops;
use crate::dispatch::{self, runner};
use crate::model::id::AgentName;
use crate::model::phrase::{Phrase, say};
use crate::model::registry::{BUILT_IN, Route};
use crate::model::roster::Project;
use crate::model::settings::CommandLine;
use crate::model::words::vocabulary;
use crate::store::{Found, personal};

/// So many of the queue's problems are shown. `sophie problems` lists them all.
const MOST_PROBLEMS: usize = 10;

vocabulary! {
    Area in "area" { Workspace = "workspace", Runner = "runner", Agent = "agent", Project = "project", Route = "route", Command = "command" }
}

vocabulary! {
    Health in "health" { Ok = "ok", Warning = "warning", Failed = "failed" }
}

pub struct Check {
    pub area: Area,
    pub name: String,
    pub health: Health,
    /// Unless all is well, its hint says how to mend it.
    pub finding: Phrase,
}

type Finding = (Health, Phrase);

fn failed(finding: Phrase) -> Finding {
    (Health::Failed, finding)
}

fn or_well(faults: Vec<Finding>, well: Phrase) -> Vec<Finding> {
    if faults.is_empty() { vec![(Health::Ok, well)] } else { faults }
}

impl Ops {
    /// Tells of each check as it is made, since with `boot` each agent takes a while.
    pub fn doctor(&self, boot: bool, tell: &mut dyn FnMut(Check)) {
        let config = &self.config;
        let mut report = |area, name: &str, findings: Vec<Finding>| {
            findings
                .into_iter()
                .for_each(|(health, finding)| tell(Check { area, name: name.to_owned(), health, finding }));
        };
        report(Area::Workspace, "", self.of_workspace());
        if config.settings.dispatch.lanes.is_empty() && config.settings.lanes.is_empty() {
            return;
        }
        let listed = config.registry.agents.iter().map(|agent| agent.name.clone());
        let own = BUILT_IN.iter().filter_map(|name| AgentName::new(name).ok());
        let projects = config.roster.projects.iter().map(|project| project.id.clone());
        let mut seen = BTreeSet::new();
        let agents: Vec<_> = listed
            .chain(config.settings.dispatch.agent.clone())
            .chain(own)
            .chain(projects)
            .filter(|name| seen.insert(name.to_lowercase()))
            .collect();

        let used = agents
            .iter()
            .filter_map(|agent| runner::serve(config, Some(agent)).ok())
            .filter(|served| served.is_metered());
        let names: BTreeSet<_> =
            used.map(|served| served.name).chain(config.settings.runners.keys().cloned()).collect();
        let mut broken = BTreeSet::new();
        for name in names {
            let findings =
                runner::by(config, &name, None).map_or_else(|why| vec![failed(why)], |served| self.of_runner(&served));
            broken.extend(findings.iter().any(|(health, _)| *health == Health::Failed).then(|| name.clone()));
            report(Area::Runner, &name, findings);
        }
        for agent in &agents {
            let project = config.roster.project(agent);
            let findings = runner::serve(config, Some(agent)).map_or_else(
                |why| vec![failed(why)],
                |served| {
                    let mut faults = self.of_profile(&served);
                    faults.extend(project.into_iter().flat_map(|project| self.of_project(project, &served)));
                    faults.extend(served.listed.and_then(|agent| self.of_member(agent.reviewer.as_ref()?)));
                    faults.extend(
                        broken
                            .contains(&served.name)
                            .then(|| failed(say!("doctor.runner_broken", runner = &served.name))),
                    );
                    let may_boot =
                        boot && served.may_spend() && faults.iter().all(|(health, _)| *health != Health::Failed);
                    faults.extend(may_boot.then(|| self.booted(&served)));
                    or_well(faults, runners::serves(&served))
                },
            );
            report(project.map_or(Area::Agent, |_| Area::Project), agent, findings);
        }
        config.registry.routes.iter().for_each(|route| report(Area::Route, &route.id, self.of_route(route)));
        for (name, line) in config.settings.commands().into_iter().filter(|(key, _)| !key.starts_with("runners.")) {
            report(Area::Command, &name, or_well(self.of_command(line), Phrase::verbatim(line)));
        }
    }

    fn of_workspace(&self) -> Vec<Finding> {
        let (workspace, lanes) = (&self.workspace, &self.config.settings.dispatch.lanes);
        let snapshot = self.snapshot();
        let mut faults: Vec<_> = self.config.problems.iter().map(|problem| failed(problem.phrase())).collect();
        faults.extend(
            self.schedules(super::schedule::now())
                .1
                .iter()
                .chain(&self.config_warnings())
                .chain(&self.misplaced_files())
                .chain(&self.memory_problems())
                .map(|problem| (Health::Warning, problem.phrase())),
        );
        let folders = lanes.iter().flat_map(|lane| workspace.trays(lane)).chain([
            workspace.attempts_dir(),
            workspace.decisions_dir(),
            "".into(),
        ]);
        for folder in folders.map(|folder| workspace.abs(folder)).filter(|folder| folder.exists()) {
            let refused = tempfile::tempfile_in(&folder).err();
            faults
                .extend(refused.map(|cause| failed(say!("doctor.unwritable", path = folder.display(), cause = cause))));
        }
        faults.extend(personal::Personal::load().err().map(|error| (Health::Warning, error.cause)));
        let blocking = snapshot.items().filter(|item| item.attempt.is_blocking());
        let mut of_queue = snapshot.problems();
        of_queue.retain(|problem| !self.config.problems.contains(problem));
        faults.extend(of_queue.iter().take(MOST_PROBLEMS).map(|problem| (Health::Warning, problem.phrase())));
        let unread = of_queue.len();
        let warnings = [
            lanes.is_empty().then(|| say!("doctor.runs_nothing")),
            (!lanes.is_empty() && !personal::is_trusted(workspace)).then(|| say!("doctor.untrusted")),
            workspace.is_paused().then(|| say!("cli.is_paused")),
            (unread > 0).then(|| say!("doctor.problems", n = unread)),
        ];
        let warnings =
            warnings.into_iter().flatten().chain(blocking.map(|item| say!("doctor.blocked", id = &item.attempt.id)));
        faults.extend(warnings.map(|warning| (Health::Warning, warning)));
        or_well(faults, Phrase::verbatim(workspace.root().display()))
    }

    fn of_project(&self, project: &Project, served: &runner::Served) -> Vec<Finding> {
        let folder = match dispatch::project_folder(&self.workspace, served) {
            Ok(Some(folder)) => folder,
            other => return other.err().map(failed).into_iter().collect(),
        };
        let bases = folder.ancestors().take(2).chain([self.workspace.root()]);
        let is_there = |entry: &&String| {
            bases.clone().map(|base| base.join(entry)).any(|path| path.exists() || path.with_extension("md").exists())
        };
        let entry = project.entrypoint.as_ref().filter(|entry| !is_there(entry));
        let git = self.of_command(&CommandLine { program: "git".into(), args: Vec::new() });
        git.into_iter().chain(entry.map(|entry| (Health::Warning, say!("doctor.no_entry", entry = entry)))).collect()
    }

    /// What is wrong with naming this agent as a step or a reviewer.
    fn of_member(&self, agent: &AgentName) -> Option<Finding> {
        runner::serve(&self.config, Some(agent)).err().map(failed)
    }

    fn of_route(&self, route: &Route) -> Vec<Finding> {
        let agents: Vec<&AgentName> = [&route.primary].into_iter().chain(&route.then).collect();
        let mut faults: Vec<_> = agents.iter().filter_map(|agent| self.of_member(agent)).collect();
        let is_file = |name: &&String| {
            self.workspace.find(name).inside().is_some_and(|path| self.workspace.abs(Path::new(&path)).is_file())
        };
        let others = [
            route.template.as_ref().filter(|name| !is_file(name)).map(|path| say!("doctor.no_template", path = path)),
            route
                .archive_to
                .as_ref()
                .filter(|name| self.workspace.find(name) == Found::Outside)
                .map(|path| say!("doctor.archive_outside", path = path)),
            route
                .action
                .as_ref()
                .filter(|name| !self.config.settings.actions.contains_key(*name))
                .map(|name| say!("doctor.no_action", name = name)),
        ];
        faults.extend(others.into_iter().flatten().map(failed));
        or_well(faults, Phrase::verbatim(agents.iter().map(|agent| &***agent).collect::<Vec<_>>().join(" → ")))
    }
}
