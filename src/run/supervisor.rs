//! The supervisor: one detached process for each attempt.
//!
//! It claims the attempt itself, just before it starts the worker, so a dispatcher may die at any
//! point. It holds the attempt's lock from before the claim until the result is settled.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::hand_in::record_run_result;
use super::locked_attempt::LockedAttempt;
use super::process::{self, FinishedRun};
use super::relay::RelaySocket;
use super::runners::{self, LaunchSpec, RunnerJob, chat};
use super::sandbox::Sandbox;
use super::secrets::SecretRedactor;
use super::session::ResumedSession;
use super::{action, blocking_hold, remote, workdir};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::vocabulary::State;
use crate::base::{commit, process_tree};
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::plan::StepKind;
use crate::queue::attempt::Attempt;
use crate::queue::state::{BlockScope, FailureCause, SupervisorInfo, WorkerExit};
use crate::queue::{Queue, attempt_log};
use crate::wiki::files;
use crate::workspace::config::Config;
use crate::workspace::runner_choice::{ResolvedRunner, RunnerKind};
use crate::workspace::{PathLookup, Workspace};

/// The prompt that the manual runner hands to a person.
const BRIEF: &str = "brief.md";

/// Why no worker ran.
enum StartError {
    Refused(Phrase),
    SpawnFailed(String),
    /// Sophie itself cannot go on.
    Internal(Error),
}

impl From<Error> for StartError {
    fn from(error: Error) -> Self {
        Self::Internal(error)
    }
}

/// Runs the request at `path`, unless it has been claimed or should no longer run. `context` gives what is
/// added to the request's text.
pub fn supervise(
    workspace: &Workspace,
    config: &Arc<Config>,
    path: &Path,
    lang: Lang,
    context: &dyn Fn(&Attempt, &str) -> String,
) -> Result<()> {
    // It fails only for a process that leads a group already, as one started from a shell does.
    let _ = rustix::process::setsid();
    process_tree::adopt_orphans();
    config.require_valid()?;
    let Some(attempt) = Queue::new(workspace, config).get_by_request_file(path) else {
        return Ok(());
    };
    let Some(mut claim) = LockedAttempt::try_lock(workspace, config, &attempt)? else {
        return Ok(());
    };
    if claim.attempt.is_running_remotely() {
        return remote::resume_attempt(claim, lang);
    }
    let serving = runners::resolve_for_attempt(config, &claim.attempt).transpose();
    let served = serving.as_ref().ok().and_then(Option::as_ref);
    let is_paused = |served: &ResolvedRunner| {
        blocking_hold::is_scope_blocked(workspace, config, &BlockScope::Runner(served.name.clone()))
    };
    if !claim.attempt.is_runnable() || workspace.is_paused() || served.is_some_and(is_paused) {
        return Ok(());
    }
    let earlier = Queue::new(workspace, config).previous_revision(&claim.attempt);
    let folder = served.map_or(Ok(None), |served| {
        workdir::in_place_folder(workspace, served)
    });
    let service = served.map(|served| SupervisorInfo {
        runner: Some(served.name.clone()),
        metered: served.is_metered(),
        sandboxed: served.sandboxed,
        folder: folder.clone().ok().flatten(),
        retries: earlier.as_ref().map_or(0, Attempt::next_retry_count),
        ..SupervisorInfo::default()
    });
    let request = workspace.read_text(path)?;
    let refusal = outside_path_refusal(workspace, &request)
        .or(serving.as_ref().err().cloned())
        .or(folder.clone().err());
    if let Some(served) = served.filter(|served| served.is_remote() && refusal.is_none()) {
        let prompt = [&*request, &context(&claim.attempt, &request)].concat();
        return remote::offer_attempt(claim, served, service.unwrap_or_default(), prompt, lang);
    }
    claim.mark_running(service)?;

    // A registrar that came before the claim is seen now, and one that comes later finds it started.
    if let Some(cause) = claim.reason_not_to_start() {
        return claim.fail(cause, None);
    }
    let shift = AttemptRun {
        workspace,
        config,
        locked: &claim,
        attempt: &claim.attempt,
        previous_revision: earlier.as_ref(),
        lang,
    };
    let worked = match (refusal, served) {
        (Some(refusal), _) => Err(StartError::Refused(refusal)),
        (None, None) => shift.run_action(request),
        (None, Some(served)) => shift.run_agent(
            served,
            &request,
            &context(&claim.attempt, &request),
            folder.ok().flatten().as_deref(),
        ),
    };
    match worked {
        Ok(Some((run, session))) => record_run_result(claim, run, served, session, lang),
        Ok(None) => claim.finish_without_answer(State::Waiting, FailureCause::Manual, None),
        Err(StartError::Refused(refusal)) => {
            claim.fail(FailureCause::Refused, Some(refusal.text_with_hint(lang)))
        }
        Err(StartError::SpawnFailed(error)) => claim.fail(FailureCause::NotStarted, Some(error)),
        Err(StartError::Internal(error)) => Err(error),
    }
}

fn outside_path_refusal(workspace: &Workspace, request: &str) -> Option<Phrase> {
    let header = DocumentHeader::parse(request);
    let mut named = [HeaderKey::Inputs, HeaderKey::Artifacts]
        .into_iter()
        .flat_map(|key| header.paths(key));
    named
        .find(|path| workspace.resolve(path) == PathLookup::Outside)
        .map(|path| say!("refusal.outside", path = path))
}

/// The run, and the earlier session that it went on with. None where a person has to do the work.
type AttemptRunResult = Result<Option<(FinishedRun, Option<ResumedSession>)>, StartError>;

struct AttemptRun<'a> {
    workspace: &'a Workspace,
    config: &'a Arc<Config>,
    locked: &'a LockedAttempt<'a>,
    attempt: &'a Attempt,
    /// The revision before it.
    previous_revision: Option<&'a Attempt>,
    lang: Lang,
}

impl AttemptRun<'_> {
    fn run_action(&self, request: String) -> AttemptRunResult {
        let prepared = action::prepare_action_command(self.workspace, self.config, self.attempt);
        let (command, limit) = prepared.map_err(|error| StartError::Refused(error.cause))?;
        let run = self.run_process(
            LaunchSpec::new(command, request, runners::PlainListener::default()),
            limit,
            &mut self.open_log()?,
        )?;
        Ok(Some((run, None)))
    }

    fn run_agent(
        &self,
        served: &ResolvedRunner,
        request: &str,
        context: &str,
        folder: Option<&Path>,
    ) -> AttemptRunResult {
        let (
            Self {
                workspace,
                config,
                attempt,
                ..
            },
            id,
        ) = (self, &self.attempt.id);
        let told = [request, context].concat();
        let mut log = self.open_log()?;
        let session = served
            .is_metered()
            .then(|| ResumedSession::find_resumable(workspace, self.config, attempt, served))
            .flatten();
        let archives = attempt
            .assignment()
            .is_some_and(|assignment| assignment.kind == StepKind::Archive);
        let files = archives && (served.is_metered() || served.sandboxed);
        let writable: Vec<_> = files
            .then(|| workspace.abs(files::WIKI_DIR))
            .into_iter()
            .collect();
        writable
            .iter()
            .try_for_each(|folder| commit::ensure_dir(folder))?;
        let mut job = RunnerJob {
            artifacts_dir: workspace.abs(workspace.artifacts_dir(id)),
            scratch_dir: workspace.abs(workspace.work_dir(id)),
            inputs: if matches!(served.kind, RunnerKind::Command(_)) {
                Vec::new()
            } else {
                self.input_paths()
            },
            resume_session: session.as_ref().map(|session| &*session.id),
            lang: self.lang,
            workspace,
            runner: served,
            id,
            request: &told,
            sandbox: None,
            project_dir: folder,
            writable,
        };
        if served.is_manual() {
            return self.run_manual(&job);
        }
        job.sandbox = Sandbox::for_job(config, &job).map_err(StartError::Refused)?;
        let _relay = job
            .sandbox
            .as_mut()
            .map(|sandbox| RelaySocket::open(workspace, id, sandbox))
            .transpose()?;
        if let Some(folder) = folder {
            workdir::record_baseline(
                workspace,
                config,
                id,
                folder,
                Queue::new(workspace, config).history(attempt),
            )
            .map_err(|error| StartError::Refused(error.cause))?;
        }
        let mut run = |job: &RunnerJob| {
            let launch = runners::prepare_launch(job).map_err(StartError::Refused)?;
            if launch.prompt != told {
                commit::replace_without_dir_sync(
                    &workspace.abs(workspace.prompt_file(id)),
                    &launch.prompt,
                )?;
            }
            self.run_process(launch, served.timeout, &mut log)
        };
        match run(&job)? {
            first
                if first.outcome.is_session_gone
                    && session.is_some()
                    && first.stop_cause.is_none() =>
            {
                let mut fresh = run(&RunnerJob {
                    resume_session: None,
                    ..job
                })?;
                fresh
                    .outcome
                    .add_notice(&say!("log.session_gone").text(self.lang));
                Ok(Some((fresh, None)))
            }
            first => Ok(Some((first, session))),
        }
    }

    /// Hands in the answer that a person has pasted for the revision before, or else asks for one.
    fn run_manual(&self, job: &RunnerJob) -> AttemptRunResult {
        if let Some(answer) = self.previous_revision.and_then(Attempt::pasted_answer) {
            // Whatever id the chat has copied from its brief, this is the request that it answers.
            let outcome = chat::parse_answer(
                &DocumentHeader::parse(answer).render_with_changes(&[(HeaderKey::RequestId, None)]),
                self.lang,
            );
            return Ok(Some((
                FinishedRun {
                    exit: WorkerExit::default(),
                    stop_cause: None,
                    outcome,
                    sandbox_denial: None,
                },
                None,
            )));
        }
        let (brief, _) = runners::build_chat_prompt(job).map_err(StartError::Refused)?;
        commit::replace_file(&job.artifacts_dir.join(BRIEF), brief)?;
        Ok(None)
    }

    fn request_path(&self) -> PathBuf {
        self.attempt
            .request_file
            .as_ref()
            .map(|filed| filed.path())
            .unwrap_or_default()
    }

    fn input_paths(&self) -> Vec<PathBuf> {
        self.locked
            .input_paths()
            .into_iter()
            .map(|path| self.workspace.abs(path))
            .collect()
    }

    fn open_log(&self) -> Result<attempt_log::AttemptLogWriter, StartError> {
        self.locked
            .create_dirs_and_log()
            .map_err(|error| match error.kind {
                ErrorKind::Refused => StartError::Refused(error.cause),
                ErrorKind::Invalid | ErrorKind::Io => StartError::Internal(error),
            })
    }

    fn run_process(
        &self,
        mut launch: LaunchSpec,
        limit: Duration,
        log: &mut attempt_log::AttemptLogWriter,
    ) -> Result<FinishedRun, StartError> {
        let Self {
            workspace, attempt, ..
        } = self;
        let paths = [
            self.request_path(),
            workspace.draft_response_file(&attempt.id),
            workspace.artifacts_dir(&attempt.id),
        ];
        launch.set_worker_env(
            &attempt.id,
            attempt.agent(),
            paths
                .map(|path| workspace.abs(path))
                .each_ref()
                .map(PathBuf::as_path),
        );
        launch
            .command
            .envs(attempt.task().map(|task| ("SOPHIE_TASK_ID", &**task)));
        let (cancel, secrets) = (
            workspace.abs(workspace.cancel_flag_file(&attempt.id)),
            SecretRedactor::from_settings(&self.config.settings),
        );
        process_tree::mark_workers(&workspace.abs(workspace.artifacts_dir(&attempt.id)));
        // A log that cannot be written, as on a full disk, is no reason to end the work.
        let run = process::run_worker(launch, limit, &cancel, &secrets, self.lang, &mut |bytes| {
            drop(log.write(bytes))
        });
        run.map_err(|error| StartError::SpawnFailed(error.to_string()))
    }
}
