//! `sophie perform`: runs one order with a runner from the remote worker's own settings.
//!
//! The job runs in the [mirror](super::order_dir) of the hub's workspace. `home` is the worker's
//! own workspace, which has its settings and its scripts.

use std::path::{Path, PathBuf};
use std::{fs, io, thread};

use rustix::process::{Signal, getpid, kill_process};

use super::order_dir::OrderDir;
use super::protocol::{RemoteRunResult, WorkOrder};
use crate::base::error::Result;
use crate::base::id::RunnerName;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::process_tree;
use crate::config::registry::Agent;
use crate::config::settings::{RunnerSettings, has_script_extension};
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::response;
use crate::queue::attempt_log::AttemptLogWriter;
use crate::queue::state::FailureCause;
use crate::risk::{Masking, Redactor};
use crate::run::answer::collect_answer;
use crate::run::execute::{JobOptions, StartError, execute};
use crate::run::process::{FinishedRun, ProcessOptions, WorkerEnv};
use crate::run::runners::{RunOutcome, RunnerFailure, RunnerJob};
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::runner_choice::{self, ResolvedRunner};

/// The hidden subcommand that calls [`perform_order`].
pub const PERFORM_SUBCOMMAND: &str = "perform";
/// The variable that names the worker's own folder.
pub const WORKER_DIR_ENV: &str = "SOPHIE_WORKER_DIR";
const CANCEL_FILE: &str = "cancel";
/// These characters and white space end a word in a shell's command line.
const SHELL_SEPARATORS: &str = ";&|()<>\"'=";

/// Runs the order in `dir`, and leaves the result there. A confined runner cannot read
/// `hidden_paths`.
pub fn perform_order(
    home: &Workspace,
    config: &Config,
    runner: &RunnerName,
    dir: &Path,
    hidden_paths: &[PathBuf],
    lang: Lang,
) -> Result<()> {
    process_tree::adopt_orphans();
    cancel_when_stdin_closes(dir.join(CANCEL_FILE));
    let order_dir = OrderDir::open(dir)?;
    let _span = tracing::error_span!("order", id = %order_dir.order.request_id).entered();

    let order_run = OrderRun {
        home,
        order_dir: &order_dir,
        hidden_paths,
        lang,
    };
    let result = order_run.run(config, runner).unwrap_or_else(|refusal| {
        tracing::warn!(refusal = refusal.code(), "the order was refused");
        RemoteRunResult::failed(FailureCause::Refused, refusal.text_with_hint(lang))
    });
    order_dir.write_result(&result)
}

/// `sophie worker` closes this process's standard input to stop the work, and so does its death.
fn cancel_when_stdin_closes(cancel_flag: PathBuf) {
    thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        // The folder may be gone with the worker. A signal stops the work too.
        if fs::write(cancel_flag, "").is_err() {
            let _ = kill_process(getpid(), Signal::TERM);
        }
    });
}

struct OrderRun<'a> {
    home: &'a Workspace,
    order_dir: &'a OrderDir,
    hidden_paths: &'a [PathBuf],
    lang: Lang,
}

impl OrderRun<'_> {
    /// Returns the result to deliver, or why the order is refused.
    fn run(&self, config: &Config, name: &RunnerName) -> Result<RemoteRunResult, Phrase> {
        let order = &self.order_dir.order;
        config.require_valid().map_err(|problem| problem.phrase())?;
        let mut config = config.clone();
        if let Some(settings) = config.settings.runners.get_mut(name) {
            self.adapt_settings_to_mirror(settings)?;
        }
        let runner = runner_choice::resolve_by_name(&config, name, order.agent.as_ref())?;
        let agent = agent_with_hub_role(order, &runner);
        let runner = ResolvedRunner {
            registry_entry: agent.as_ref(),
            project: None,
            ..runner
        };

        let secrets = config.redactor();
        match self.execute_job(&config, &runner, &secrets) {
            Ok(run) => self.build_result(run, &runner, &secrets),
            Err(StartError::SpawnFailed(error)) => Ok(RemoteRunResult::failed(
                FailureCause::NotStarted,
                error.to_string(),
            )),
            Err(StartError::Refused(refusal)) => Err(refusal),
            Err(StartError::Internal(error)) => Err(error.cause),
        }
    }

    fn execute_job(
        &self,
        config: &Config,
        runner: &ResolvedRunner,
        secrets: &Redactor,
    ) -> Result<FinishedRun, StartError> {
        let OrderDir { mirror, order, .. } = self.order_dir;
        let id = &order.request_id;
        let artifacts_dir = self.order_dir.artifacts_dir();
        let scratch_dir = self.order_dir.scratch_dir();
        let job = RunnerJob {
            request: &order.prompt,
            inputs: order.inputs.iter().map(|path| mirror.abs(path)).collect(),
            ..RunnerJob::new(mirror, runner, id, artifacts_dir, scratch_dir, self.lang)
        };
        let options = JobOptions {
            home: Some(self.home),
            hidden_paths: self.hidden_paths,
            ..JobOptions::default()
        };
        let process = self.process_options(runner, secrets);

        let max_log_bytes = config.settings.dispatch.max_log_bytes();
        let mut log = AttemptLogWriter::create(mirror, job.id, max_log_bytes)
            .map_err(|error| StartError::Refused(Phrase::verbatim(error)))?;
        let mut write_log = |bytes: &[u8]| log.write(bytes);
        execute(config, job, &options, &process, &mut write_log)
    }

    fn process_options<'a>(
        &self,
        runner: &ResolvedRunner,
        secrets: &'a Redactor,
    ) -> ProcessOptions<'a> {
        let OrderDir { dir, mirror, order } = self.order_dir;
        let worker_env = WorkerEnv {
            id: &order.request_id,
            agent: order.agent.as_ref(),
            task: order.task_id.as_ref(),
            request_file: mirror.abs(&order.request),
            response_file: mirror.abs(mirror.draft_response_file(&order.request_id)),
            artifacts_dir: self.order_dir.artifacts_dir(),
        };
        let mut env = worker_env.into_variables();
        env.push((WORKER_DIR_ENV, self.home.root().into()));

        // The worker's own settings can only shorten the hub's timeout.
        let timeout = match runner.settings.timeout {
            Some(setting) => setting.0.min(order.timeout),
            None => order.timeout,
        };
        ProcessOptions {
            env,
            timeout,
            cancel_flag: Some(dir.join(CANCEL_FILE)),
            watch: None,
            orphan_mark: Some(self.order_dir.artifacts_dir()),
            secrets,
            lang: self.lang,
        }
    }

    fn build_result(
        &self,
        run: FinishedRun,
        runner: &ResolvedRunner,
        secrets: &Redactor,
    ) -> Result<RemoteRunResult, Phrase> {
        let mut outcome = run.outcome;
        if let Some(denial) = run.sandbox_denial
            && (denial.is_certain || !outcome.is_complete)
        {
            outcome.add_notice(&denial.message);
        }
        outcome
            .write_files(&self.order_dir.artifacts_dir())
            .map_err(Phrase::verbatim)?;

        // Without the mirror's own path, each path in the answer is one in the hub's workspace.
        let mirror_prefix = format!("{}/", self.order_dir.mirror.root().display());
        let answer = self.read_answer(runner, &mut outcome);
        let answer = secrets
            .redact(&answer, Masking::OwnKeys)
            .replace(&mirror_prefix, "");
        self.gather_listed_artifacts(&answer);

        let usage = outcome.standalone_usage(runner.settings.price);
        let failure = outcome.failure;
        Ok(RemoteRunResult {
            exit: run.exit,
            stop_cause: run.stop_cause,
            failure: failure.map(|failure| (failure.cause, failure.message)),
            answer,
            is_complete: outcome.is_complete,
            has_used_tools: outcome.has_used_tools,
            session_id: outcome.session_id,
            usage,
            denials: outcome.denials,
            notices: outcome.notices,
        })
    }

    /// Returns the answer, which may be empty. An unreadable answer becomes the outcome's failure.
    fn read_answer(&self, runner: &ResolvedRunner, outcome: &mut RunOutcome) -> String {
        let OrderDir { mirror, order, .. } = self.order_dir;
        let draft_file = mirror.draft_response_file(&order.request_id);
        match collect_answer(mirror, &[&draft_file, &order.outbox], runner, outcome) {
            Ok(answer) => answer.unwrap_or_default(),
            Err(error) => {
                if outcome.failure.is_none() {
                    let message = error.cause.text(self.lang);
                    outcome.failure = Some(RunnerFailure::new(FailureCause::BadAnswer, &message));
                }
                String::new()
            }
        }
    }

    /// Moves each artifact that the answer lists elsewhere in the mirror into the artifacts folder,
    /// since only that folder is delivered.
    fn gather_listed_artifacts(&self, answer: &str) {
        let mirror = &self.order_dir.mirror;
        let from_json = response::wrap_json_answer(answer);
        let header = DocumentHeader::parse(from_json.as_deref().unwrap_or(answer));
        for entry in header.path_entries(HeaderKey::Artifacts) {
            for listed in entry.resolve_names(&|name| mirror.kind_on_disk(&mirror.resolve(name))) {
                let Some(path) = mirror.resolve(&listed.name).into_inside_path() else {
                    continue;
                };
                // The hub tells the operator about an artifact that is missing.
                if let Err(error) = self.move_into_artifacts(&path) {
                    tracing::debug!(?path, %error, "a listed artifact was not gathered");
                }
            }
        }
    }

    fn move_into_artifacts(&self, path: &Path) -> io::Result<()> {
        let OrderDir { mirror, order, .. } = self.order_dir;
        let target = self.order_dir.artifacts_dir().join(path);
        // This runs outside the sandbox, and the agent may have left a link on the way.
        let passes_link = target
            .ancestors()
            .take_while(|ancestor| *ancestor != mirror.root())
            .any(Path::is_symlink);
        if path.starts_with(&order.artifacts) || target.exists() || passes_link {
            return Ok(());
        }
        fs::create_dir_all(target.with_file_name(""))?;
        fs::rename(mirror.abs(path), target)
    }

    /// Makes the runner find its own files though it starts in the mirror, and refuses an order
    /// that brings a script which could be run in their place.
    fn adapt_settings_to_mirror(&self, settings: &mut RunnerSettings) -> Result<(), Phrase> {
        if let Some(line) = &mut settings.command {
            if let Some(module) = self.find_brought_module() {
                return Err(say!("refusal.brought_script", path = module.display()));
            }
            if line.program.contains('/') {
                line.program = self.path_at_home(&line.program);
            }
            for arg in &mut line.args {
                self.adapt_argument(arg)?;
            }
        }
        for arg in &mut settings.args {
            self.adapt_argument(arg)?;
        }
        // A hold that is raised on a remote worker would reach nobody.
        settings.ask_permission = false;
        Ok(())
    }

    fn adapt_argument(&self, arg: &mut String) -> Result<(), Phrase> {
        if self.home.abs(&*arg).is_file() {
            *arg = self.path_at_home(arg);
        }
        // The argument may be a whole command line, as after `sh -c`.
        for word in arg.split(|c: char| c.is_whitespace() || SHELL_SEPARATORS.contains(c)) {
            if self.is_brought_script(Path::new(word)) {
                return Err(say!("refusal.brought_script", path = word));
            }
        }
        Ok(())
    }

    /// Returns a script or a Python package at the top of the mirror. An interpreter looks for a
    /// module in its working folder first.
    fn find_brought_module(&self) -> Option<PathBuf> {
        for entry in fs::read_dir(self.order_dir.mirror.root()).ok()?.flatten() {
            let name = PathBuf::from(entry.file_name());
            for candidate in [name.join("__init__.py"), name] {
                if self.is_brought_script(&candidate) {
                    return Some(candidate);
                }
            }
        }
        None
    }

    fn is_brought_script(&self, path: &Path) -> bool {
        has_script_extension(&path.to_string_lossy())
            && path.is_relative()
            && self.order_dir.mirror.abs(path).is_file()
    }

    fn path_at_home(&self, path: &str) -> String {
        self.home.abs(path).to_string_lossy().into_owned()
    }
}

/// Returns the worker's own registry entry for the order's agent, with the hub's description.
fn agent_with_hub_role(order: &WorkOrder, runner: &ResolvedRunner) -> Option<Agent> {
    let name = order.agent.as_ref()?;
    let mut agent = match runner.registry_entry {
        Some(entry) => entry.clone(),
        None => Agent::named(name.clone()),
    };
    agent.description = order.role.clone();
    Some(agent)
}
