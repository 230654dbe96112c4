//! Does an attempt's work on this machine.

use std::path::PathBuf;
use std::time::Duration;
use std::{panic, thread};

use super::own_work::{WorkEnd, run_until_stopped};
use super::plan::RunPlan;
use super::{RuleWork, SupervisorServices};
use crate::base::commit;
use crate::base::error::{ErrorKind, Result};
use crate::base::phrase::{Lang, say};
use crate::base::vocabulary::State;
use crate::queue::attempt::Attempt;
use crate::queue::attempt_log::AttemptLogWriter;
use crate::queue::questions;
use crate::queue::state::FailureCause;
use crate::risk::Redactor;
use crate::run::action;
use crate::run::execute::{JobOptions, StartError, execute};
use crate::run::hand_in::record_run_result;
use crate::run::locked_attempt::LockedAttempt;
use crate::run::process::{self, FinishedRun, ProcessOptions, WorkerEnv};
use crate::run::project::Workdir;
use crate::run::runners::{
    self, LaunchSpec, Operator, PlainListener, RunnerFailure, RunnerJob, manual,
};
use crate::run::session::{self, ResumedSession};
use crate::run::watch::RunWatch;
use crate::wiki::files::WIKI_DIR;
use crate::workspace::runner_choice::{ResolvedRunner, RunnerKind};

/// Marks the attempt as running, does its work on this machine, and records how that ended.
pub fn run_locally<'a>(
    mut locked: LockedAttempt<'a>,
    plan: &'a RunPlan<'a>,
    lang: Lang,
    services: &dyn SupervisorServices,
) -> Result<()> {
    let runner = plan.runner.as_ref();
    let pack = mark_running_and_make_pack(&mut locked, plan, services)?;
    // A newer revision that was registered before this point is seen here. A registrar that comes
    // later finds the attempt started.
    if let Some(cause) = locked.reason_not_to_start() {
        return locked.fail(cause, None);
    }

    let mut local = LocalRun {
        locked: &mut locked,
        plan,
        workdir: None,
        lang,
    };
    let result = match (&plan.refusal, runner) {
        (Some(refusal), _) => Err(StartError::Refused(refusal.clone())),
        (None, None) => local.run_action(),
        (None, Some(runner)) => match runner.kind {
            RunnerKind::ByRules(worker) => {
                let work = services.work_by_rules(worker, &local.locked.attempt);
                local.run_by_rules(work, runner.timeout)
            }
            _ => local.run_agent(runner, &(plan.request.clone() + &pack)),
        },
    };
    let workdir = local.workdir;

    match result {
        Ok(Work::Finished(run, session)) => {
            record_run_result(locked, *run, runner, session, workdir, lang)
        }
        Ok(Work::AwaitsPerson) => {
            locked.finish_without_answer(State::Waiting, FailureCause::Manual, None)
        }
        Err(error) => {
            // Ending the attempt may remove its worktree, which has to be unlocked for that.
            drop(workdir);
            fail_to_start(locked, error, lang)
        }
    }
}

/// Returns the context pack, which is made while the new state is on its way to the disk.
fn mark_running_and_make_pack(
    locked: &mut LockedAttempt,
    plan: &RunPlan,
    services: &dyn SupervisorServices,
) -> Result<String> {
    let info = plan
        .runner
        .as_ref()
        .map(|runner| plan.supervisor_info(runner));
    if info.is_none() || plan.refusal.is_some() || locked.reason_not_to_start().is_some() {
        locked.mark_running(info)?;
        return Ok(String::new());
    }
    let attempt = locked.attempt.clone();
    thread::scope(|scope| {
        let marking = scope.spawn(|| locked.mark_running(info));
        let pack = services.context_pack(&attempt, &plan.request);
        match marking.join() {
            Ok(marked) => marked.map(|()| pack),
            Err(cause) => panic::resume_unwind(cause),
        }
    })
}

fn fail_to_start(locked: LockedAttempt, error: StartError, lang: Lang) -> Result<()> {
    match error {
        // The person has cancelled a project's set-up.
        StartError::Refused(_) if locked.is_cancelled() => {
            locked.fail(FailureCause::Cancelled, None)
        }
        StartError::Refused(refusal) => {
            tracing::warn!(refusal = refusal.code(), "the attempt was refused");
            locked.fail(FailureCause::Refused, Some(refusal.text_with_hint(lang)))
        }
        StartError::SpawnFailed(error) => {
            locked.fail(FailureCause::NotStarted, Some(error.to_string()))
        }
        StartError::Internal(error) => Err(error),
    }
}

enum Work {
    /// The run, and the earlier session that it resumed.
    Finished(Box<FinishedRun>, Option<ResumedSession>),
    /// The manual runner has written a brief, and a person has to answer it.
    AwaitsPerson,
}

/// The work of an attempt that has been marked as running.
struct LocalRun<'run, 'a> {
    locked: &'run mut LockedAttempt<'a>,
    plan: &'a RunPlan<'a>,
    /// The project's folder, once it is ready.
    workdir: Option<Workdir<'a>>,
    lang: Lang,
}

impl<'a> LocalRun<'_, 'a> {
    fn run_action(&self) -> Result<Work, StartError> {
        let locked = &*self.locked;
        let (command, timeout) =
            action::prepare_action_command(locked.workspace, locked.config, &locked.attempt)
                .map_err(|error| StartError::Refused(error.cause))?;
        let launch = LaunchSpec::new(command, self.plan.request.clone(), PlainListener::default());

        let mut log = self.open_log()?;
        let secrets = locked.config.redactor();
        let options = self.process_options(timeout, &secrets, None);
        let run = process::run_worker(launch, None, &options, &mut |bytes| log.write(bytes))
            .map_err(StartError::SpawnFailed)?;
        Ok(Work::Finished(Box::new(run), None))
    }

    fn run_by_rules(&self, work: RuleWork, timeout: Duration) -> Result<Work, StartError> {
        self.open_log()?;
        let mut run = FinishedRun::default();
        match run_until_stopped(work, self.locked, timeout).map_err(StartError::SpawnFailed)? {
            WorkEnd::Answered(Ok(response)) => {
                run.exit.exit_code = Some(0);
                run.outcome.answer = response.into_bytes();
                run.outcome.is_complete = true;
            }
            WorkEnd::Answered(Err(error)) => {
                let message = error.cause.text_with_hint(self.lang);
                run.outcome.failure = Some(RunnerFailure::new(FailureCause::NoAnswer, &message));
            }
            WorkEnd::Stopped(cause) => run.stop_cause = Some(cause),
        }
        Ok(Work::Finished(Box::new(run), None))
    }

    fn run_agent(
        &mut self,
        runner: &'a ResolvedRunner<'a>,
        prompt: &str,
    ) -> Result<Work, StartError> {
        let mut log = self.open_log()?;
        self.open_workdir(runner, &mut log)
            .map_err(|error| StartError::Refused(error.cause))?;

        let locked = &*self.locked;
        let workspace = locked.workspace;
        let id = &locked.attempt.id;
        let session = ResumedSession::find_resumable(locked, runner);
        if self.plan.is_continuation() && session.is_none() {
            return Err(StartError::Refused(say!("live.cannot_continue")));
        }
        let previous = self.plan.previous_revision.as_ref();
        let is_continuation =
            session.is_some() && previous.is_some_and(Attempt::was_interrupted_after_acting);
        if is_continuation {
            session::copy_unfinished_artifacts(locked, previous)?;
        }
        let job = RunnerJob {
            workspace,
            runner,
            id,
            request: prompt,
            artifacts_dir: locked.artifacts_dir(),
            scratch_dir: workspace.abs(workspace.work_dir(id)),
            project_dir: locked.attempt.project_folder(),
            worktree: self.workdir.as_ref().and_then(Workdir::worktree),
            writable: self.create_writable_dirs(runner)?,
            inputs: self.input_paths(runner),
            resume_session: session.as_ref().map(|session| session.id.as_str()),
            is_continuation,
            operator: Some(Operator {
                workspace: workspace.clone(),
                attempt: id.clone(),
                lang: self.lang,
            }),
            is_plain_call: false,
            sandbox: None,
            lang: self.lang,
        };
        if runner.is_manual() {
            return self.run_manual(&job);
        }

        let options = JobOptions {
            has_relay: true,
            prompt_file: Some(workspace.abs(workspace.prompt_file(id))),
            ..JobOptions::default()
        };
        let secrets = locked.config.redactor();
        let watch = RunWatch::new(locked, runner, &secrets);
        let process = self.process_options(runner.timeout, &secrets, Some(&watch));
        let mut write_log = |bytes: &[u8]| log.write(bytes);
        let mut run = execute(locked.config, job, &options, &process, &mut write_log)?;
        run.overrun = watch.into_overrun();
        questions::expire_abandoned_permissions(workspace, locked.config, id)?;

        let resumed = if run.is_resumed { session } else { None };
        Ok(Work::Finished(Box::new(run), resumed))
    }

    /// Takes the answer that a person pasted for the previous revision, or else asks for one.
    fn run_manual(&self, job: &RunnerJob) -> Result<Work, StartError> {
        let previous = self.plan.previous_revision.as_ref();
        if let Some(answer) = previous.and_then(Attempt::pasted_answer) {
            let run = FinishedRun {
                outcome: manual::parse_pasted_answer(answer, self.lang),
                ..FinishedRun::default()
            };
            return Ok(Work::Finished(Box::new(run), None));
        }

        let brief = runners::build_chat_prompt(job).map_err(StartError::Refused)?;
        commit::replace_file(&job.artifacts_dir.join(manual::BRIEF_FILE), brief.text)?;
        Ok(Work::AwaitsPerson)
    }

    fn open_log(&self) -> Result<AttemptLogWriter, StartError> {
        self.locked
            .create_dirs_and_log()
            .map_err(|error| match error.kind {
                ErrorKind::Refused => StartError::Refused(error.cause),
                ErrorKind::Invalid | ErrorKind::Io => StartError::Internal(error),
            })
    }

    /// Returns the folders that the worker must be given besides its own: the wiki, for an archive
    /// step whose runner limits what it may write.
    fn create_writable_dirs(&self, runner: &ResolvedRunner) -> Result<Vec<PathBuf>> {
        let limits_writes = runner.is_metered() || runner.sandboxed;
        if !self.locked.is_archive_step() || !limits_writes {
            return Ok(Vec::new());
        }
        let wiki_dir = self.locked.workspace.abs(WIKI_DIR);
        commit::ensure_dir(&wiki_dir)?;
        Ok(vec![wiki_dir])
    }

    fn input_paths(&self, runner: &ResolvedRunner) -> Vec<PathBuf> {
        // A command finds its inputs in the request, so the earlier revisions need not be read.
        if matches!(runner.kind, RunnerKind::Command(_)) {
            return Vec::new();
        }
        let workspace = self.locked.workspace;
        let paths = self.locked.input_paths();
        paths.into_iter().map(|path| workspace.abs(path)).collect()
    }

    /// Makes the project's folder ready, if the agent is a code project.
    fn open_workdir(
        &mut self,
        runner: &'a ResolvedRunner<'a>,
        log: &mut AttemptLogWriter,
    ) -> Result<()> {
        let Some(project) = self.plan.project.clone() else {
            return Ok(());
        };
        let mut workdir = Workdir::open(self.locked, project, runner, self.lang)?;
        workdir.set_up(log)?;
        self.locked.write_state(State::Running, |file| {
            file.supervisor_info_mut().folder = Some(workdir.project_dir());
        })?;
        self.workdir = Some(workdir);
        Ok(())
    }

    fn process_options<'s>(
        &self,
        timeout: Duration,
        secrets: &'s Redactor,
        watch: Option<&'s RunWatch<'s>>,
    ) -> ProcessOptions<'s> {
        let workspace = self.locked.workspace;
        let attempt = &self.locked.attempt;
        let env = WorkerEnv {
            id: &attempt.id,
            agent: attempt.agent(),
            task: attempt.task(),
            request_file: workspace.abs(self.locked.request_path()),
            response_file: workspace.abs(workspace.draft_response_file(&attempt.id)),
            artifacts_dir: self.locked.artifacts_dir(),
        };
        ProcessOptions {
            env: env.into_variables(),
            timeout,
            cancel_flag: Some(workspace.abs(workspace.cancel_flag_file(&attempt.id))),
            orphan_mark: Some(self.locked.artifacts_dir()),
            watch,
            secrets,
            lang: self.lang,
        }
    }
}
