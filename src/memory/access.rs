//! Who is using the memory, and which part of it they may see.

use std::sync::Arc;

use super::attempts::attempt_agent;
use super::project::attempt_project;
use crate::base::error::Result;
use crate::base::process_tree;
use crate::base::text::to_nfc;
use crate::queue::context::{Context, current_worker_item};
use crate::queue::item::QueueItem;
use crate::risk::Masking;

/// The author of what a worker writes, when its agent is not known.
const UNKNOWN_AGENT: &str = "agent";

/// The part of the memory that a reader may see. A project's material is seen only by people and
/// by that project's own work.
#[derive(Clone, Debug)]
pub enum MemoryAccess {
    Everything,
    /// What belongs to no project, and what belongs to the project with this id or these aliases.
    Project(Vec<String>),
}

impl MemoryAccess {
    /// Returns the access of whoever started this process.
    pub(super) fn of_caller(ctx: &Context) -> Result<Self> {
        Ok(Caller::identify(ctx)?.access(ctx))
    }

    /// Returns the access of work that belongs to `project`, or to no project.
    pub(super) fn of_project(ctx: &Context, project: Option<&str>) -> Self {
        let roster = &ctx.config.roster;
        // With no roster, a line such as `Project: website` is just a remark and hides nothing. A
        // roster that could not be read is empty too, but must not open everything.
        if roster.projects.is_empty() && ctx.config.problems.is_empty() {
            return Self::Everything;
        }

        let Some(id) = project else {
            return Self::Project(Vec::new());
        };
        let mut names = match roster.project(id) {
            Some(project) => project.aliases.clone(),
            None => Vec::new(),
        };
        names.push(id.to_owned());
        Self::Project(names)
    }

    /// Returns whether the reader may see something that belongs to `project`.
    pub fn can_see(&self, project: Option<&str>) -> bool {
        match (self, project) {
            (Self::Everything, _) | (_, None) => true,
            (Self::Project(names), Some(project)) => {
                let project = to_nfc(project);
                names.iter().any(|name| name.eq_ignore_ascii_case(&project))
            }
        }
    }

    pub(super) fn sees_everything(&self) -> bool {
        matches!(self, Self::Everything)
    }
}

/// Who started this process.
pub(super) enum Caller {
    Person,
    Worker(CallingWorker),
}

pub(super) struct CallingWorker {
    /// `None` if the worker has hidden which attempt it works for. It then has no project either.
    pub item: Option<Arc<QueueItem>>,
    pub project: Option<String>,
}

impl Caller {
    pub fn identify(ctx: &Context) -> Result<Self> {
        if !process_tree::is_inside_worker() {
            return Ok(Self::Person);
        }
        let item = current_worker_item(ctx);
        let project = match &item {
            Some(item) => attempt_project(ctx, &item.attempt)?,
            None => None,
        };
        Ok(Self::Worker(CallingWorker { item, project }))
    }

    /// Returns what is masked in the text that the caller wants kept.
    pub fn masking(&self) -> Masking {
        match self {
            Self::Person => Masking::Secrets,
            Self::Worker(_) => Masking::PrivateData,
        }
    }

    pub fn access(&self, ctx: &Context) -> MemoryAccess {
        match self {
            Self::Person => MemoryAccess::Everything,
            Self::Worker(worker) => MemoryAccess::of_project(ctx, worker.project.as_deref()),
        }
    }
}

impl CallingWorker {
    /// Returns the name under which the worker's entries and facts are written.
    pub fn author_name(&self, ctx: &Context) -> String {
        if let Some(item) = &self.item
            && let Some(agent) = attempt_agent(ctx, &item.attempt)
        {
            return agent.to_string();
        }
        UNKNOWN_AGENT.to_owned()
    }
}
