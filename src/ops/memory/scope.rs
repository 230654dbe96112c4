//! Whose work an attempt is: its project, which bounds what it may see, and its route.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use crate::dispatch::{self, runner};
use crate::hub::Item;
use crate::hub::task::INTAKE;
use crate::memory::Reader;
use crate::memory::pages::{self, Page};
use crate::model::attempt::Attempt;
use crate::model::error::{Error, Result};
use crate::model::id::{AgentName, LaneName, RequestId};
use crate::model::phrase::say;
use crate::model::registry::Route;
use crate::ops::Ops;
use crate::store::layout::Slot;

/// Who has started this process.
pub(super) enum Caller {
    Person,
    /// One that has hidden which attempt it works for is of no project.
    Worker {
        item: Option<Arc<Item>>,
        project: Option<String>,
    },
}

impl Ops {
    pub(super) fn caller(&self) -> Result<Caller> {
        if !dispatch::inside_worker() {
            return Ok(Caller::Person);
        }
        let item = self.own_item();
        let project = item.as_ref().map(|item| self.owner(&item.attempt)).transpose()?.flatten();
        Ok(Caller::Worker { item, project })
    }

    /// What the caller may see.
    pub(super) fn reader(&self) -> Result<Reader> {
        Ok(match self.caller()? {
            Caller::Person => Reader::Everything,
            Caller::Worker { project, .. } => self.reader_for(project),
        })
    }

    pub(super) fn reader_for(&self, project: Option<String>) -> Reader {
        // With no roster, `Project: website` is just a remark. A roster that cannot be read opens nothing.
        if self.config.roster.projects.is_empty() && self.config.problems.is_empty() {
            return Reader::Everything;
        }
        let known = project.as_ref().and_then(|id| self.config.roster.project(id));
        Reader::Within(known.into_iter().flat_map(|known| known.aliases.clone()).chain(project).collect())
    }

    /// The roster's spelling of a project that a person has named.
    pub(super) fn project_named(&self, typed: Option<&str>) -> Result<Option<String>> {
        let roster = &self.config.roster;
        let unknown = |name: &str| {
            let known: Vec<&str> = roster.projects.iter().map(|project| &*project.id).collect();
            Error::invalid(say!("error.no_such_project", name = name, known = known.join(", ")))
        };
        typed.map(|name| Ok(roster.project(name).ok_or_else(|| unknown(name))?.id.to_string())).transpose()
    }

    /// The project that did the work, or else that asked for it or whose material it was given. Work on
    /// the material of two is owned by `a, b`, which neither of them is.
    pub(super) fn owner(&self, attempt: &Attempt) -> Result<Option<String>> {
        let roster = &self.config.roster;
        if roster.projects.is_empty() {
            return Ok(None);
        }
        let project = |name: &str| Some(roster.project(name)?.id.to_string());
        let (mut owners, mut seen, mut open) = (BTreeSet::new(), HashSet::new(), vec![attempt.clone()]);
        while let Some(attempt) = open.pop() {
            if !seen.insert(attempt.id.clone()) {
                continue;
            }
            let task = attempt.own_task().map(|id| self.task(id)).transpose()?;
            let staff = task.iter().flat_map(|task| &task.intake.steps).filter_map(|step| step.agent.clone());
            if let Some(own) = staff.chain(self.agent_of(&attempt)).find_map(|name| project(&name)) {
                owners.insert(own);
                continue;
            }
            let mut inputs: Vec<&String> = attempt.asked().into_iter().flat_map(|asked| &asked.inputs).collect();
            if let Some(task) = &task {
                inputs = task.contract.inputs(&task.intake.steps).collect();
                owners.extend(task.contract.requested_by.as_deref().and_then(project));
                let earlier = task.contract.follows.as_ref().and_then(|id| self.task(id).ok());
                open.extend(earlier.and_then(|earlier| earlier.latest(INTAKE).cloned()));
            }
            for path in inputs.into_iter().filter_map(|name| self.workspace.find(name).inside()) {
                owners.extend(self.holder(&path));
                open.extend(self.maker(&path));
            }
        }
        Ok((!owners.is_empty()).then(|| Vec::from_iter(owners).join(", ")))
    }

    /// The project whose page a file is, or whose folder it lies in.
    pub(super) fn holder(&self, path: &Path) -> Option<String> {
        if ![pages::KNOWLEDGE, pages::SKILLS].iter().any(|folder| path.starts_with(folder)) {
            return self.folder_holder(path);
        }
        let page = Page::open(&self.workspace, path).ok().flatten();
        self.page_holder(&page.unwrap_or_else(|| Page { path: path.into(), text: String::new() }))
    }

    /// A page may be a link into a project's folder.
    pub(super) fn page_holder(&self, page: &Page) -> Option<String> {
        page.project(&self.config.roster).or_else(|| self.folder_holder(&page.path))
    }

    fn folder_holder(&self, path: &Path) -> Option<String> {
        let roster = &self.config.roster;
        let holders = roster.projects.iter().filter_map(|project| {
            let folder = self.workspace.find(project.folder.as_ref()?).inside()?;
            (folder.file_name().is_some() && path.starts_with(&folder)).then_some((folder, &project.id))
        });
        Some(holders.max()?.1.to_string())
    }

    /// The attempt that has left a file.
    fn maker(&self, path: &Path) -> Option<Attempt> {
        let id = match self.workspace.slot(path) {
            Some(Slot::Response { stem, .. }) => stem,
            _ => {
                RequestId::new(path.strip_prefix(self.workspace.attempts_dir()).ok()?.iter().next()?.to_str()?).ok()?
            }
        };
        Some(self.reread(&Attempt { lane: Some(LaneName::main()), ..Attempt::new(id) }).ok()?.attempt)
    }

    pub(super) fn agent_of(&self, attempt: &Attempt) -> Option<AgentName> {
        runner::agent(&self.config, attempt.agent())
    }

    /// The first route that an agent leads.
    pub(super) fn route_led_by(&self, agent: &str) -> Option<&Route> {
        self.config.registry.routes.iter().find(|route| route.primary.eq_ignore_ascii_case(agent))
    }

    /// A bare request that names no route is of its agent's.
    pub(super) fn route_of(&self, attempt: &Attempt) -> Option<String> {
        let led = || self.route_led_by(&self.agent_of(attempt)?).filter(|_| attempt.ticket().is_none());
        attempt.asked().and_then(|asked| asked.route.as_ref()).or_else(|| Some(&led()?.id)).map(ToString::to_string)
    }
}
