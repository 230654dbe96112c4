//! Finds the project that an attempt, a file or a page belongs to.
//!
//! An attempt's project limits what it may see, and who may see what it writes.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::attempts::attempt_agent;
use super::journal::JournalField;
use super::pages::MAX_HEADER_LINES;
use super::pages::{KNOWLEDGE_DIR, MemoryPage, SKILLS_DIR};
use crate::base::error::{Error, Result};
use crate::base::id::{LaneName, RequestId};
use crate::base::phrase::say;
use crate::base::text::to_nfc;
use crate::document::header::line;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::task::INTAKE;
use crate::queue::task::load::TaskTerms;
use crate::workspace::layout::QueuePathKind;

/// Returns the project whose agent did the work, or else the projects that asked for it or whose
/// material it was given. Material is traced back through earlier attempts.
///
/// Work on the material of two projects belongs to `a, b`. No project has that name, so neither of
/// them sees the work.
pub fn attempt_project(ctx: &Context, attempt: &Attempt) -> Result<Option<String>> {
    if ctx.config.roster.projects.is_empty() {
        return Ok(None);
    }

    let mut trace = ProjectTrace {
        ctx,
        projects: BTreeSet::new(),
        to_visit: vec![attempt.clone()],
    };
    let mut visited = HashSet::new();
    while let Some(attempt) = trace.to_visit.pop() {
        if visited.insert(attempt.id.clone()) {
            trace.visit(&attempt)?;
        }
    }

    if trace.projects.is_empty() {
        return Ok(None);
    }
    Ok(Some(Vec::from_iter(trace.projects).join(", ")))
}

/// A walk from an attempt back through the attempts that its material came from.
struct ProjectTrace<'a> {
    ctx: &'a Context,
    projects: BTreeSet<String>,
    to_visit: Vec<Attempt>,
}

impl ProjectTrace<'_> {
    fn visit(&mut self, attempt: &Attempt) -> Result<()> {
        let task = match attempt.hub_task() {
            Some(id) => Some(self.ctx.queue().require_task_terms(id)?),
            None => None,
        };

        if let Some(project) = agents_project(self.ctx, attempt, task.as_ref()) {
            self.projects.insert(project);
        } else if let Some(task) = &task {
            self.visit_task(task);
        } else if let Some(request) = attempt.parsed_request() {
            for input in &request.inputs {
                self.visit_input(input);
            }
        }
        Ok(())
    }

    /// Follows who asked for the task, the task that it follows, and its inputs.
    fn visit_task(&mut self, task: &TaskTerms) {
        let contract = &task.contract;
        if let Some(requester) = &contract.requested_by
            && let Some(project) = project_id(self.ctx, requester)
        {
            self.projects.insert(project);
        }
        if let Some(earlier_id) = &contract.follows
            && let Ok(earlier) = self.ctx.queue().require_task(earlier_id)
            && let Some(intake) = earlier.latest(INTAKE)
        {
            self.to_visit.push(intake.clone());
        }
        for input in contract.all_input_paths(&task.intake.steps) {
            self.visit_input(input);
        }
    }

    fn visit_input(&mut self, input: &str) {
        let Some(path) = self.ctx.workspace.resolve(input).into_inside_path() else {
            return;
        };
        if let Some(project) = file_project(self.ctx, &path) {
            self.projects.insert(project);
        }
        if let Some(author) = attempt_that_wrote(self.ctx, &path) {
            self.to_visit.push(author);
        }
    }
}

/// Returns the first project that is the agent of one of the task's steps, or else of the attempt.
fn agents_project(ctx: &Context, attempt: &Attempt, task: Option<&TaskTerms>) -> Option<String> {
    if let Some(task) = task {
        for step in &task.intake.steps {
            if let Some(agent) = &step.agent
                && let Some(project) = project_id(ctx, agent)
            {
                return Some(project);
            }
        }
    }
    project_id(ctx, &attempt_agent(ctx, attempt)?)
}

/// Returns the attempt whose response the file is, or in whose folder it lies.
pub fn attempt_that_wrote(ctx: &Context, path: &Path) -> Option<Attempt> {
    let id = match ctx.workspace.classify_path(path) {
        Some(QueuePathKind::Response { stem, .. }) => stem,
        _ => {
            let below_attempts = path.strip_prefix(ctx.workspace.attempts_dir()).ok()?;
            let folder = below_attempts.iter().next()?.to_str()?;
            RequestId::new(folder).ok()?
        }
    };
    let wanted = Attempt {
        lane: Some(LaneName::main()),
        ..Attempt::new(id)
    };
    let item = ctx.queue().get(&wanted).ok()?;
    Some(item.attempt)
}

/// Returns the project whose page the file is, or in whose folder it lies.
pub fn file_project(ctx: &Context, path: &Path) -> Option<String> {
    if !path.starts_with(KNOWLEDGE_DIR) && !path.starts_with(SKILLS_DIR) {
        return folder_project(ctx, path);
    }
    let page = match MemoryPage::open(&ctx.workspace, path) {
        Ok(Some(page)) => page,
        // The path alone may still name a project.
        Ok(None) | Err(_) => MemoryPage {
            path: path.into(),
            text: String::new(),
        },
    };
    page_project(ctx, &page)
}

/// Returns the project that the page's header or path names. Failing that, the page may be a link
/// into a project's folder.
pub fn page_project(ctx: &Context, page: &MemoryPage) -> Option<String> {
    project_in_header(&page.text)
        .or_else(|| project_in_path(ctx, &page.path))
        .or_else(|| folder_project(ctx, &page.path))
}

/// Returns the value of a line such as `Project: website` near the top of a page.
fn project_in_header(text: &str) -> Option<String> {
    text.lines()
        .filter(|line| !line.trim().is_empty())
        .take(MAX_HEADER_LINES)
        .filter_map(line::parse_key_value)
        .filter(|pair| JournalField::from_label(pair.label) == Some(JournalField::Project))
        .map(|pair| line::parse_scalar(pair.value, true))
        .find(|name| !name.is_empty())
}

/// Returns the project that a page, or one of its folders, is named after.
fn project_in_path(ctx: &Context, path: &Path) -> Option<String> {
    let without_extension = path.with_extension("");
    // The first folder is Sophie's own, even if a project is also called `wiki`.
    let mut names = without_extension.iter().skip(1);
    names.find_map(|name| project_id(ctx, &to_nfc(&name.to_string_lossy())))
}

/// Returns the project with the innermost folder that holds `path`.
fn folder_project(ctx: &Context, path: &Path) -> Option<String> {
    let mut holders = Vec::new();
    for project in &ctx.config.roster.projects {
        if let Some(name) = &project.folder
            && let Some(folder) = ctx.workspace.resolve(name).into_inside_path()
            // The workspace's root has no name, and does not count as a project's folder.
            && folder.file_name().is_some()
            && path.starts_with(&folder)
        {
            holders.push((folder, &project.id));
        }
    }
    let (_, id) = holders.into_iter().max()?;
    Some(id.to_string())
}

/// Returns the id of the project that a person named, if they named one. An unknown name is an
/// error.
pub fn resolve_project_name(ctx: &Context, name: Option<&str>) -> Result<Option<String>> {
    let Some(name) = name else {
        return Ok(None);
    };
    if let Some(id) = project_id(ctx, name) {
        return Ok(Some(id));
    }
    let projects = &ctx.config.roster.projects;
    let known: Vec<&str> = projects.iter().map(|project| &*project.id).collect();
    Err(Error::invalid(say!(
        "error.no_such_project",
        name = name,
        known = known.join(", ")
    )))
}

/// Returns the id of the roster's project that goes by `name`.
fn project_id(ctx: &Context, name: &str) -> Option<String> {
    Some(ctx.config.roster.project(name)?.id.to_string())
}
