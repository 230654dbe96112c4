//! The supervisor: one detached process for each attempt.
//!
//! It claims the attempt itself, just before it starts the worker, so a dispatcher may die at any
//! point. It holds the attempt's lock from before the claim until the result is settled.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::handin::hand_in;
use super::process::{self, Run};
use super::relay::Relay;
use super::runner::{self, Job, Kind, Launch, Served};
use super::sandbox::Sandbox;
use super::secrets::Secrets;
use super::session::Session;
use super::settle::Claim;
use super::{action, block, project, remote, tree};
use crate::model::attempt::Attempt;
use crate::model::error::{Class, Error, Result};
use crate::model::header::{Header, Key};
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::plan::StepKind;
use crate::model::state::{Cause, Exit, Scope, Service};
use crate::model::words::State;
use crate::store::config::Config;
use crate::store::snapshot::Snapshot;
use crate::store::{Found, Workspace, commit, log, wiki};

/// The prompt that the manual runner hands to a person.
const BRIEF: &str = "brief.md";

/// Why no worker ran.
enum Unstarted {
    Refused(Phrase),
    Failed(String),
    /// Sophie itself cannot go on.
    Broken(Error),
}

impl From<Error> for Unstarted {
    fn from(error: Error) -> Self {
        Self::Broken(error)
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
    tree::adopt_orphans();
    config.require_sound()?;
    let Some(attempt) = Snapshot::of_request(workspace, config, path) else { return Ok(()) };
    let Some(mut claim) = Claim::take(workspace, config, &attempt)? else { return Ok(()) };
    if claim.attempt.is_away() {
        return remote::resume(claim, lang);
    }
    let serving = runner::serving(config, &claim.attempt).transpose();
    let served = serving.as_ref().ok().and_then(Option::as_ref);
    let is_paused = |served: &Served| block::is_held(workspace, config, &Scope::Runner(served.name.clone()));
    if !claim.attempt.is_runnable() || workspace.is_paused() || served.is_some_and(is_paused) {
        return Ok(());
    }
    let earlier = Snapshot::predecessor(workspace, config, &claim.attempt);
    let folder = served.map_or(Ok(None), |served| project::folder(workspace, served));
    let service = served.map(|served| Service {
        runner: Some(served.name.clone()),
        metered: served.is_metered(),
        sandboxed: served.sandboxed,
        folder: folder.clone().ok().flatten(),
        retries: earlier.as_ref().map_or(0, Attempt::retries_after),
        ..Service::default()
    });
    let request = workspace.text(path)?;
    let refusal = outside(workspace, &request).or(serving.as_ref().err().cloned()).or(folder.clone().err());
    if let Some(served) = served.filter(|served| served.is_remote() && refusal.is_none()) {
        let prompt = [&*request, &context(&claim.attempt, &request)].concat();
        return remote::offer(claim, served, service.unwrap_or_default(), prompt, lang);
    }
    claim.begin(service)?;

    // A registrar that came before the claim is seen now, and one that comes later finds it started.
    if let Some(cause) = claim.reason_not_to_start() {
        return claim.fail(cause, None);
    }
    let shift = Shift { workspace, config, claim: &claim, attempt: &claim.attempt, earlier: earlier.as_ref(), lang };
    let worked = match (refusal, served) {
        (Some(refusal), _) => Err(Unstarted::Refused(refusal)),
        (None, None) => shift.act(request),
        (None, Some(served)) => {
            shift.serve(served, &request, &context(&claim.attempt, &request), folder.ok().flatten().as_deref())
        }
    };
    match worked {
        Ok(Some((run, session))) => hand_in(claim, run, served, session, lang),
        Ok(None) => claim.stop(State::Waiting, Cause::Manual, None),
        Err(Unstarted::Refused(refusal)) => claim.fail(Cause::Refused, Some(refusal.with_hint(lang))),
        Err(Unstarted::Failed(error)) => claim.fail(Cause::NotStarted, Some(error)),
        Err(Unstarted::Broken(error)) => Err(error),
    }
}

fn outside(workspace: &Workspace, request: &str) -> Option<Phrase> {
    let header = Header::parse(request);
    let mut named = [Key::Inputs, Key::Artifacts].into_iter().flat_map(|key| header.paths(key));
    named.find(|path| workspace.find(path) == Found::Outside).map(|path| say!("refusal.outside", path = path))
}

/// The run, and the earlier session that it went on with. None where a person has to do the work.
type Worked = Result<Option<(Run, Option<Session>)>, Unstarted>;

struct Shift<'a> {
    workspace: &'a Workspace,
    config: &'a Arc<Config>,
    claim: &'a Claim<'a>,
    attempt: &'a Attempt,
    /// The revision before it.
    earlier: Option<&'a Attempt>,
    lang: Lang,
}

impl Shift<'_> {
    fn act(&self, request: String) -> Worked {
        let prepared = action::prepare(self.workspace, self.config, self.attempt);
        let (command, limit) = prepared.map_err(|error| Unstarted::Refused(error.cause))?;
        let run = self.run(Launch::new(command, request, runner::Plain::default()), limit, &mut self.open()?)?;
        Ok(Some((run, None)))
    }

    fn serve(&self, served: &Served, request: &str, context: &str, folder: Option<&Path>) -> Worked {
        let (Self { workspace, config, attempt, .. }, id) = (self, &self.attempt.id);
        let told = [request, context].concat();
        let mut log = self.open()?;
        let session = served.is_metered().then(|| Session::earlier(workspace, self.config, attempt, served)).flatten();
        let archives = attempt.assignment().is_some_and(|assignment| assignment.kind == StepKind::Archive);
        let files = archives && (served.is_metered() || served.sandboxed);
        let writable: Vec<_> = files.then(|| workspace.abs(wiki::ROOT)).into_iter().collect();
        writable.iter().try_for_each(|folder| commit::make_dir(folder))?;
        let mut job = Job {
            artifacts: workspace.abs(workspace.artifacts(id)),
            scratch: workspace.abs(workspace.work_dir(id)),
            given: if matches!(served.kind, Kind::Command(_)) { Vec::new() } else { self.given() },
            resume: session.as_ref().map(|session| &*session.id),
            lang: self.lang,
            workspace,
            served,
            id,
            request: &told,
            sandbox: None,
            folder,
            writable,
        };
        if served.is_manual() {
            return self.by_hand(&job);
        }
        job.sandbox = Sandbox::of(config, &job).map_err(Unstarted::Refused)?;
        let _relay = job.sandbox.as_mut().map(|sandbox| Relay::open(workspace, id, sandbox)).transpose()?;
        if let Some(folder) = folder {
            project::begin(workspace, config, id, folder, Snapshot::predecessors(workspace, config, attempt))
                .map_err(|error| Unstarted::Refused(error.cause))?;
        }
        let mut run = |job: &Job| {
            let launch = runner::launch(job).map_err(Unstarted::Refused)?;
            if launch.prompt != told {
                commit::lay(&workspace.abs(workspace.prompt(id)), &launch.prompt)?;
            }
            self.run(launch, served.timeout, &mut log)
        };
        match run(&job)? {
            first if first.outcome.session_gone && session.is_some() && first.stopped.is_none() => {
                let mut fresh = run(&Job { resume: None, ..job })?;
                fresh.outcome.notice(&say!("log.session_gone").text(self.lang));
                Ok(Some((fresh, None)))
            }
            first => Ok(Some((first, session))),
        }
    }

    /// Hands in the answer that a person has pasted for the revision before, or else asks for one.
    fn by_hand(&self, job: &Job) -> Worked {
        if let Some(answer) = self.earlier.and_then(Attempt::pasted) {
            // Whatever id the chat has copied from its brief, this is the request that it answers.
            let outcome = runner::chat::read_answer(&Header::parse(answer).with(&[(Key::RequestId, None)]), self.lang);
            return Ok(Some((Run { exit: Exit::default(), stopped: None, outcome, denial: None }, None)));
        }
        let (brief, _) = runner::for_chat_window(job).map_err(Unstarted::Refused)?;
        commit::replace(&job.artifacts.join(BRIEF), brief)?;
        Ok(None)
    }

    fn request(&self) -> PathBuf {
        self.attempt.request.as_ref().map(|filed| filed.path()).unwrap_or_default()
    }

    fn given(&self) -> Vec<PathBuf> {
        self.claim.given().into_iter().map(|path| self.workspace.abs(path)).collect()
    }

    fn open(&self) -> Result<log::Writer, Unstarted> {
        self.claim.open().map_err(|error| match error.class {
            Class::Refused => Unstarted::Refused(error.cause),
            Class::Invalid => Unstarted::Broken(error),
        })
    }

    fn run(&self, mut launch: Launch, limit: Duration, log: &mut log::Writer) -> Result<Run, Unstarted> {
        let Self { workspace, attempt, .. } = self;
        let paths = [self.request(), workspace.draft_response(&attempt.id), workspace.artifacts(&attempt.id)];
        launch.tell(
            &attempt.id,
            attempt.agent(),
            paths.map(|path| workspace.abs(path)).each_ref().map(PathBuf::as_path),
        );
        launch.command.envs(attempt.task().map(|task| ("SOPHIE_TASK_ID", &**task)));
        let (cancel, secrets) = (workspace.abs(workspace.cancel_flag(&attempt.id)), Secrets::of(&self.config.settings));
        tree::mark_workers(&workspace.abs(workspace.artifacts(&attempt.id)));
        // A log that cannot be written, as on a full disk, is no reason to end the work.
        let run = process::run(launch, limit, &cancel, &secrets, self.lang, &mut |bytes| drop(log.write(bytes)));
        run.map_err(|error| Unstarted::Failed(error.to_string()))
    }
}
