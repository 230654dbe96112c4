//! The parts of a brief that are written for work on a code project.

use crate::base::phrase::{Lang, say};
use crate::config::roster::Project;
use crate::config::settings::Isolation;
use crate::document::plan::{Step, StepKind};
use crate::queue::context::Context;
use crate::run::project::is_code_project;

const ENGLISH: &str = include_str!("../../../assets/brief/en/code.md");
const KOREAN: &str = include_str!("../../../assets/brief/ko/code.md");

/// Returns the project whose files the step is to change, if it is such a step.
pub fn code_project_of<'a>(ctx: &'a Context, step: &Step) -> Option<&'a Project> {
    let project = ctx.config.roster.project(step.agent.as_ref()?)?;
    if step.kind == StepKind::Build && is_code_project(&ctx.workspace, &ctx.config, project) {
        return Some(project);
    }
    None
}

/// Says how to work on the project, and how to answer.
pub fn code_instructions(ctx: &Context, project: &Project, lang: Lang) -> String {
    let settings = &ctx.config.settings;
    let check = match settings
        .project(&project.id)
        .and_then(|own| own.check.as_ref())
    {
        Some(command) => say!("project.brief_check", command = command),
        None => say!("project.brief_no_check"),
    };
    let commits = match settings.dispatch.isolation {
        Isolation::Worktree => say!("project.brief_own_checkout"),
        Isolation::InPlace => say!("project.brief_shared_checkout"),
    };
    let template = match lang {
        Lang::En => ENGLISH,
        Lang::Ko => KOREAN,
    };
    template
        .replace("{commits}", &commits.text(lang))
        .replace("{check}", &check.text(lang))
}
