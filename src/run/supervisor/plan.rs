//! Chooses the runner and the project of an attempt, and finds any reason to refuse it.

use std::path::Path;

use crate::base::error::Result;
use crate::base::id::RunnerName;
use crate::base::phrase::{Phrase, say};
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::queue::attempt::Attempt;
use crate::queue::state::SupervisorInfo;
use crate::run::blocking_hold;
use crate::run::locked_attempt::LockedAttempt;
use crate::run::project::{CodeProject, find_project};
use crate::run::runners::{self};
use crate::workspace::runner_choice::ResolvedRunner;
use crate::workspace::{PathLookup, Workspace};

/// What the supervisor works out before it changes the attempt's state.
pub struct RunPlan<'a> {
    pub request: String,
    /// `None` for an action, and for an agent that has no runner, which is refused.
    pub runner: Option<ResolvedRunner<'a>>,
    /// The agent's own runner, if `runner` is its fallback.
    in_place_of: Option<RunnerName>,
    pub project: Option<CodeProject<'a>>,
    pub previous_revision: Option<Attempt>,
    /// Why the attempt must fail without a worker.
    pub refusal: Option<Phrase>,
}

impl<'a> RunPlan<'a> {
    /// Returns `None` if the attempt must be left as it is for now.
    pub fn new(
        locked: &LockedAttempt<'a>,
        request_file: &Path,
        fallback: Option<&RunnerName>,
    ) -> Result<Option<Self>> {
        let workspace = locked.workspace;
        let mut refusal = None;
        let mut runner = None;
        match runners::resolve_for_attempt(locked.config, &locked.attempt) {
            Some(Ok(resolved)) => runner = Some(resolved),
            Some(Err(cause)) => refusal = Some(cause),
            None => {}
        }
        if !locked.attempt.is_runnable() || workspace.is_paused() {
            return Ok(None);
        }

        let mut in_place_of = None;
        if let (Some(own), Some(name)) = (&runner, fallback) {
            let mut fallbacks =
                runners::fallbacks_for(workspace, locked.config, &locked.attempt, own);
            fallbacks.retain(|fallback| fallback.name == *name);
            // The settings have changed since the dispatcher chose.
            let Some(fallback) = fallbacks.pop() else {
                return Ok(None);
            };
            in_place_of = runner.replace(fallback).map(|own| own.name);
        }

        let mut project = None;
        if let Some(runner) = &runner {
            if blocking_hold::is_runner_blocked(workspace, locked.config, &runner.name) {
                return Ok(None);
            }
            tracing::info!(runner = %runner.name, sandboxed = runner.sandboxed, "chose the runner");
            match find_project(workspace, locked.config, runner) {
                Ok(found) => project = found,
                Err(cause) => refusal = Some(cause),
            }
        }

        let previous_revision = locked.queue().previous_revision(&locked.attempt);
        let request = workspace.read_text(request_file)?;
        Ok(Some(Self {
            refusal: outside_path_refusal(workspace, &request).or(refusal),
            request,
            runner,
            in_place_of,
            project,
            previous_revision,
        }))
    }

    /// Whether the attempt has to go on with the work of a revision that a provider cut short.
    pub fn is_continuation(&self) -> bool {
        self.previous_revision
            .as_ref()
            .is_some_and(Attempt::must_be_resumed)
    }

    pub fn supervisor_info(&self, runner: &ResolvedRunner) -> SupervisorInfo {
        let previous = self.previous_revision.as_ref();
        SupervisorInfo {
            runner: Some(runner.name.clone()),
            in_place_of: self.in_place_of.clone(),
            retry_resumes: self.is_continuation(),
            metered: runner.is_metered(),
            sandboxed: runner.sandboxed,
            retries: previous.map_or(0, Attempt::next_retry_count),
            ..SupervisorInfo::default()
        }
    }
}

/// Refuses a request that names an input or an artifact outside the workspace.
fn outside_path_refusal(workspace: &Workspace, request: &str) -> Option<Phrase> {
    let header = DocumentHeader::parse(request);
    for key in [HeaderKey::Inputs, HeaderKey::Artifacts] {
        for path in header.paths(key) {
            if workspace.resolve(&path) == PathLookup::Outside {
                return Some(say!("refusal.outside", path = path));
            }
        }
    }
    None
}
