//! `sophie doctor`: finds what would keep work from running, before any work is submitted.
//!
//! [`run_doctor`] checks the workspace, and then each runner, agent, project, route and configured
//! command. A `diagnose_` function returns the [`Finding`]s about one of these.
//!
//! `workspace.rs` checks the files and folders, `runners.rs` the runners and commands,
//! `projects.rs` the code projects, and `agents.rs` the agents and the routes that name them.

mod agents;
mod projects;
mod runners;
mod workspace;

use std::collections::BTreeSet;

use crate::base::id::{AgentName, RunnerName};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::vocabulary;
use crate::config::registry::BUILT_IN_AGENTS;
use crate::config::settings::JudgeChoice;
use crate::queue::context::Context;
use crate::run::judge::{ConfiguredJudge, JudgeHome, JudgeLimits, resolve_judge_runner};
use crate::workspace::config::Config;
use crate::workspace::runner_choice;
use agents::{diagnose_agent, diagnose_route};
use runners::{command_faults, diagnose_runner};
use workspace::diagnose_workspace;

vocabulary! {
    DoctorArea in "area" {
        Workspace = "workspace", Runner = "runner", Agent = "agent", Project = "project",
        Route = "route", Judge = "judge", Hub = "hub", Command = "command"
    }
}

vocabulary! {
    Health in "health" { Ok = "ok", Warning = "warning", Failed = "failed" }
}

/// One line of the doctor's report.
pub struct DoctorCheck {
    pub area: DoctorArea,
    pub name: String,
    pub health: Health,
    /// Unless all is well, the phrase's hint says how to mend it.
    pub finding: Phrase,
}

struct Finding {
    health: Health,
    message: Phrase,
}

impl Finding {
    fn ok(message: Phrase) -> Self {
        let health = Health::Ok;
        Self { health, message }
    }

    fn warning(message: Phrase) -> Self {
        let health = Health::Warning;
        Self { health, message }
    }

    fn failed(message: Phrase) -> Self {
        let health = Health::Failed;
        Self { health, message }
    }

    fn is_failure(&self) -> bool {
        self.health == Health::Failed
    }
}

/// Runs every check. With `boot` it also calls each agent once, which takes a while, so `on_check`
/// gets each result as soon as it is known.
pub fn run_doctor(ctx: &Context, boot: bool, on_check: &mut dyn FnMut(DoctorCheck)) {
    let config = &ctx.config;
    let mut report = |area, name: &str, findings: Vec<Finding>| {
        for finding in findings {
            on_check(DoctorCheck {
                area,
                name: name.to_owned(),
                health: finding.health,
                finding: finding.message,
            });
        }
    };

    report(DoctorArea::Workspace, "", diagnose_workspace(ctx));
    if config.settings.dispatch.lanes.is_empty() && config.settings.lanes.is_empty() {
        return;
    }

    let agents = agents_to_check(config);
    let mut broken_runners = BTreeSet::new();
    for name in runners_to_check(config, &agents) {
        let findings = diagnose_runner(ctx, &name);
        if findings.iter().any(Finding::is_failure) {
            broken_runners.insert(name.clone());
        }
        report(DoctorArea::Runner, &name, findings);
    }
    for agent in &agents {
        let area = match config.roster.project(agent) {
            Some(_) => DoctorArea::Project,
            None => DoctorArea::Agent,
        };
        report(
            area,
            agent,
            diagnose_agent(ctx, agent, &broken_runners, boot),
        );
    }
    for route in &config.registry.routes {
        report(DoctorArea::Route, &route.id, diagnose_route(ctx, route));
    }
    if let Some(choice) = &config.settings.evidence.judge {
        report(
            DoctorArea::Judge,
            &choice.to_string(),
            vec![diagnose_judge(ctx, choice)],
        );
    }
    if let Some(name) = &config.settings.hub.runner {
        let finding = match resolve_judge_runner(config, name) {
            Ok(_) => Finding::ok(say!("model.ready")),
            Err(problem) => Finding::failed(problem),
        };
        report(DoctorArea::Hub, name, vec![finding]);
    }
    for (key, line) in config.settings.commands() {
        // A runner's command has been checked with its runner.
        if !key.starts_with("runners.") {
            let faults = command_faults(&ctx.workspace, line);
            report(
                DoctorArea::Command,
                &key,
                faults_or_ok(faults, Phrase::verbatim(line)),
            );
        }
    }
}

/// The registry's agents, the default agent, the built-in agents and the projects, each once.
fn agents_to_check(config: &Config) -> Vec<AgentName> {
    let mut agents = Vec::new();
    agents.extend(
        config
            .registry
            .agents
            .iter()
            .map(|agent| agent.name.clone()),
    );
    if let Some(default_agent) = &config.settings.dispatch.agent {
        agents.push(default_agent.clone());
    }
    agents.extend(
        BUILT_IN_AGENTS
            .iter()
            .filter_map(|name| AgentName::new(name).ok()),
    );
    agents.extend(
        config
            .roster
            .projects
            .iter()
            .map(|project| project.id.clone()),
    );

    let mut lowercase_names = BTreeSet::new();
    agents.retain(|name| lowercase_names.insert(name.to_lowercase()));
    agents
}

/// The configured runners, and the programs such as `claude` that agents use without any settings.
fn runners_to_check(config: &Config, agents: &[AgentName]) -> BTreeSet<RunnerName> {
    let mut names: BTreeSet<_> = config.settings.runners.keys().cloned().collect();
    for agent in agents {
        if let Ok(runner) = runner_choice::resolve_for_agent(config, Some(agent))
            && runner.is_metered()
        {
            names.insert(runner.name);
        }
    }
    let judge = match &config.settings.evidence.judge {
        Some(JudgeChoice::Runner(name)) => Some(name),
        _ => None,
    };
    for name in judge.into_iter().chain(&config.settings.hub.runner) {
        if let Ok(runner) = resolve_judge_runner(config, name) {
            names.insert(runner.name);
        }
    }
    names
}

fn diagnose_judge(ctx: &Context, choice: &JudgeChoice) -> Finding {
    let limits = JudgeLimits::from_settings(&ctx.config.settings.evidence);
    let judge = ConfiguredJudge::new(choice, Some(JudgeHome::of(ctx)), limits, ctx.lang);
    match judge.problem() {
        Some(problem) => Finding::failed(problem.clone()),
        None => Finding::ok(say!("judge.ready")),
    }
}

/// Returns the faults, or one finding that all is well if there are none.
fn faults_or_ok(faults: Vec<Finding>, description: Phrase) -> Vec<Finding> {
    if faults.is_empty() {
        vec![Finding::ok(description)]
    } else {
        faults
    }
}
