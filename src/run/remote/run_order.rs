//! Runs an order with one of the worker's own runners.
//!
//! It runs in a mirror of the hub's workspace that has only the order's files, each where the hub has it. So a path
//! that is cited here means the same there.

use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use super::protocol::{RemoteRunResult, WorkOrder};
use super::tar_object::{TransferArchive, is_safe_relative_path};
use crate::base::assets::check_format_version;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::id::RunnerName;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::process_tree;
use crate::config::registry::Agent;
use crate::config::settings::{RunnerSettings, has_script_extension};
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::response::{self, MAX_ARTIFACTS};
use crate::queue::attempt_log;
use crate::queue::state::FailureCause;
use crate::run::hand_in;
use crate::run::process::{self, FinishedRun};
use crate::run::runners::{self, RunnerFailure, RunnerJob};
use crate::run::sandbox::Sandbox;
use crate::run::secrets::SecretRedactor;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::QUEUE_DIR;
use crate::workspace::runner_choice::{self, ResolvedRunner};

/// The hidden subcommand.
pub const PERFORM_SUBCOMMAND: &str = "perform";
/// The variable that names the worker's own folder.
pub const WORKER_DIR_ENV: &str = "SOPHIE_WORKER_DIR";
const MIRROR: &str = "workspace";
const ORDER: &str = "order.json";
const DELIVERY: &str = "delivery.json";

/// Programs take their settings, and with those commands, from hidden files, so an order brings none.
pub fn is_allowed_in_order(path: &Path) -> bool {
    let is_hidden = path
        .iter()
        .any(|part| part.as_encoded_bytes().starts_with(b"."));
    is_safe_relative_path(path) && !is_hidden && !Config::is_config_file(path)
}

/// The folder of one attempt on a worker.
pub struct OrderDir {
    pub dir: PathBuf,
    pub mirror: Workspace,
    pub order: WorkOrder,
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    fs::read(path)
        .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
        .at(path)
}

fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    serde_json::to_vec(value)
        .map_err(io::Error::from)
        .and_then(|bytes| fs::write(path, bytes))
        .at(path)
}

impl OrderDir {
    pub fn unpack(dir: &Path, parcel: &TransferArchive) -> Result<Self> {
        let root = dir.join(MIRROR);
        fs::create_dir_all(root.join(QUEUE_DIR)).at(dir)?;
        let order: WorkOrder = parcel.unpack(&root, is_allowed_in_order)?;
        check_format_version(order.sophie_format.into()).map_err(Error::refused)?;
        let given = order
            .given
            .iter()
            .filter(|path| !path.as_os_str().is_empty());
        if let Some(path) = [&order.request, &order.outbox, &order.artifacts]
            .into_iter()
            .chain(given)
            .find(|path| !is_allowed_in_order(path))
        {
            return Err(Error::refused(say!(
                "refusal.bad_parcel",
                cause = path.display()
            )));
        }
        write_json(&dir.join(ORDER), &order)?;
        let bench = Self {
            dir: dir.to_owned(),
            mirror: Workspace::open(&root)?,
            order,
        };
        let outbox = bench.mirror.abs(bench.order.outbox.with_file_name(""));
        [bench.artifacts_dir(), bench.scratch_dir(), outbox]
            .iter()
            .try_for_each(fs::create_dir_all)
            .at(dir)?;
        Ok(bench)
    }

    pub fn artifacts_dir(&self) -> PathBuf {
        self.mirror.abs(&self.order.artifacts)
    }

    fn scratch_dir(&self) -> PathBuf {
        self.mirror
            .abs(self.mirror.work_dir(&self.order.request_id))
    }

    fn read_delivery(&self) -> RemoteRunResult {
        read_json(&self.dir.join(DELIVERY))
            .unwrap_or_else(|error| RemoteRunResult::failed(FailureCause::Lost, error.to_string()))
    }

    /// Its answer, its exit and its cost, where the artifacts cannot travel.
    pub fn pack_delivery_without_files(
        &self,
        cause: FailureCause,
        why: String,
    ) -> Result<TransferArchive> {
        TransferArchive::pack(
            &RemoteRunResult {
                trouble: Some((cause, why)),
                ..self.read_delivery()
            },
            &self.dir,
            &[],
            &self.dir,
        )
    }

    /// What [`perform_order`] has left, or else the failure, with the artifacts.
    pub fn pack_delivery(
        &self,
        failure: Option<(FailureCause, String)>,
        lang: Lang,
    ) -> Result<TransferArchive> {
        let mut delivery = failure.map_or_else(
            || self.read_delivery(),
            |(cause, said)| RemoteRunResult::failed(cause, said),
        );
        let (base, mut names) = (self.artifacts_dir(), Vec::new());
        let made = WalkDir::new(&base)
            .follow_root_links(false)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        for entry in made
            .filter(|entry| !entry.file_type().is_dir())
            .take(MAX_ARTIFACTS + 1)
        {
            let name = entry.path().strip_prefix(&base).unwrap_or(entry.path());
            match entry.file_type().is_file() {
                true => names.push(name.to_owned()),
                false => delivery
                    .notices
                    .push(say!("remote.left_out", path = name.display()).text(lang)),
            }
        }
        TransferArchive::pack(&delivery, &base, &names, &self.dir).or_else(|error| {
            let cause = if error.is_refusal() {
                FailureCause::TooLarge
            } else {
                FailureCause::Lost
            };
            self.pack_delivery_without_files(cause, error.cause.text_with_hint(lang))
        })
    }

    /// The runner as it has to be to start in the mirror: it finds its own files, and none of the order's in their place.
    fn adapt_runner_to_mirror(
        &self,
        home: &Workspace,
        runner: &mut RunnerSettings,
    ) -> Result<(), Phrase> {
        // An interpreter looks for a module in its working folder first.
        let top = fs::read_dir(self.mirror.root())
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| PathBuf::from(entry.file_name()));
        let mut modules = top.flat_map(|name| [name.join("__init__.py"), name]);
        let is_module = |name: &PathBuf| {
            has_script_extension(&name.to_string_lossy()) && self.mirror.abs(name).is_file()
        };
        if let Some(name) = modules.find(is_module).filter(|_| runner.command.is_some()) {
            return Err(say!("refusal.brought_script", path = name.display()));
        }
        let own = |word: &mut String| *word = home.abs(&*word).to_string_lossy().into_owned();
        let program = runner
            .command
            .as_mut()
            .map(|line| (&mut line.program, &mut line.args));
        let (program, args) = program.unzip();
        program
            .filter(|program| program.contains('/'))
            .into_iter()
            .for_each(own);
        for arg in args.into_iter().flatten().chain(&mut runner.args) {
            if home.abs(&*arg).is_file() {
                own(arg);
            }
            let mut words = arg
                .split(|c: char| c.is_whitespace() || ";&|()<>\"'=".contains(c))
                .map(Path::new);
            let is_brought = |word: &&Path| word.is_relative() && self.mirror.abs(word).is_file();
            if let Some(word) =
                words.find(|word| has_script_extension(&word.to_string_lossy()) && is_brought(word))
            {
                return Err(say!("refusal.brought_script", path = word.display()));
            }
        }
        // A hold that is raised here would reach nobody.
        runner.ask_permission = false;
        Ok(())
    }

    fn run(
        &self,
        home: &Workspace,
        config: &Config,
        name: &RunnerName,
        hidden: &[PathBuf],
        lang: Lang,
    ) -> Result<RemoteRunResult, Phrase> {
        let (Self { mirror, order, dir }, id) = (self, &self.order.request_id);
        let mut config = config.clone();
        config.require_valid().map_err(|problem| problem.phrase())?;
        config
            .settings
            .runners
            .get_mut(name)
            .map_or(Ok(()), |runner| self.adapt_runner_to_mirror(home, runner))?;
        let served = runner_choice::resolve_by_name(&config, name, order.agent.as_ref())?;
        let listed = order.agent.clone().map(|name| Agent {
            description: order.role.clone(),
            ..served
                .registry_entry
                .cloned()
                .unwrap_or_else(|| Agent::named(name))
        });
        let served = ResolvedRunner {
            registry_entry: listed.as_ref(),
            project: None,
            ..served
        };
        let mut job = RunnerJob {
            workspace: mirror,
            runner: &served,
            request: &order.prompt,
            artifacts_dir: self.artifacts_dir(),
            scratch_dir: self.scratch_dir(),
            inputs: order.given.iter().map(|path| mirror.abs(path)).collect(),
            project_dir: None,
            writable: Vec::new(),
            resume_session: None,
            sandbox: None,
            id,
            lang,
        };
        job.sandbox = Sandbox::for_job(
            &config,
            &RunnerJob {
                workspace: home,
                ..job.clone()
            },
        )?;
        job.sandbox
            .iter_mut()
            .for_each(|sandbox| sandbox.hide_paths(hidden));
        let mut launch = runners::prepare_launch(&job)?;
        let response = mirror.draft_response_file(id);
        launch.set_worker_env(
            id,
            order.agent.as_ref(),
            [
                &mirror.abs(&order.request),
                &mirror.abs(&response),
                &job.artifacts_dir,
            ],
        );
        launch.command.env(WORKER_DIR_ENV, home.root()).envs(
            order
                .task_id
                .as_deref()
                .map(|task| ("SOPHIE_TASK_ID", task)),
        );
        let mut log = attempt_log::AttemptLogWriter::create(
            mirror,
            id,
            config.settings.dispatch.max_log_bytes(),
        )
        .map_err(Phrase::verbatim)?;
        // The limit of a worker that states none is the hub's.
        let limit = served
            .settings
            .timeout
            .map_or(order.timeout, |own| own.0.min(order.timeout));
        let secrets = SecretRedactor::from_settings(&config.settings);
        process_tree::mark_workers(&job.artifacts_dir);
        let ran = process::run_worker(
            launch,
            limit,
            &dir.join("cancel"),
            &secrets,
            lang,
            &mut |bytes| drop(log.write(bytes)),
        );
        let FinishedRun {
            exit,
            stop_cause: stopped,
            mut outcome,
            sandbox_denial: denial,
        } = match ran {
            Ok(run) => run,
            Err(error) => {
                return Ok(RemoteRunResult::failed(
                    FailureCause::NotStarted,
                    error.to_string(),
                ));
            }
        };
        if let Some(denial) = denial.filter(|denial| denial.is_certain || !outcome.is_complete) {
            outcome.add_notice(&denial.message);
        }
        outcome
            .files
            .iter()
            .try_for_each(|(name, text)| fs::write(job.artifacts_dir.join(name), text))
            .map_err(Phrase::verbatim)?;
        let answer = hand_in::collect_answer(mirror, [&response, &order.outbox], &served, &outcome)
            .unwrap_or_else(|flaw| {
                outcome.failure.get_or_insert(RunnerFailure::new(
                    FailureCause::BadAnswer,
                    &flaw.cause.text(lang),
                ));
                None
            });
        let answer = secrets
            .redact(&answer.unwrap_or_default())
            .replace(&format!("{}/", mirror.root().display()), "");
        self.collect_listed_artifacts(&answer);
        Ok(RemoteRunResult {
            trouble: outcome
                .failure
                .map(|trouble| (trouble.cause, trouble.message)),
            usage: outcome
                .usage
                .or(outcome.session_usage)
                .with_estimated_cost(served.settings.price),
            whole: outcome.is_complete,
            acted: outcome.has_used_tools,
            session: outcome.session_id,
            denied: outcome.denials,
            notices: outcome.notices,
            answer,
            exit,
            stopped,
        })
    }

    /// Moves the artifacts that the answer names elsewhere in the mirror among the others, where the hub looks for them.
    fn collect_listed_artifacts(&self, answer: &str) {
        let answer = response::wrap_json_answer(answer).unwrap_or_else(|| answer.to_owned());
        let entries = DocumentHeader::parse(&answer).path_entries(HeaderKey::Artifacts);
        let names = entries.iter().flat_map(|entry| {
            entry.resolve_names(&|name| self.mirror.kind_on_disk(&self.mirror.resolve(name)))
        });
        for path in names.filter_map(|listed| self.mirror.resolve(&listed.name).into_inside_path())
        {
            let target = self.artifacts_dir().join(&path);
            // This runs outside the sandbox, and the agent may have left a link on the way.
            let is_linked = target
                .ancestors()
                .take_while(|above| *above != self.mirror.root())
                .any(Path::is_symlink);
            if !path.starts_with(&self.order.artifacts) && !target.exists() && !is_linked {
                // The hub says best that one is missing.
                let _ = fs::create_dir_all(target.with_file_name(""))
                    .and_then(|()| fs::rename(self.mirror.abs(path), target));
            }
        }
    }
}

/// Runs the order that lies in `dir`, and leaves its delivery there. A sandboxed runner cannot read the `hidden` files.
pub fn perform_order(
    home: &Workspace,
    config: &Config,
    runner: &RunnerName,
    dir: &Path,
    hidden: &[PathBuf],
    lang: Lang,
) -> Result<()> {
    process_tree::adopt_orphans();
    let cancel = dir.join("cancel");
    std::thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        // Its folder may be gone with its worker, and a signal ends the work too.
        if fs::write(cancel, "").is_err() {
            let _ = rustix::process::kill_process(
                rustix::process::getpid(),
                rustix::process::Signal::TERM,
            );
        }
    });
    let bench = OrderDir {
        dir: dir.to_owned(),
        mirror: Workspace::open(&dir.join(MIRROR))?,
        order: read_json(&dir.join(ORDER))?,
    };
    let refused =
        |why: Phrase| RemoteRunResult::failed(FailureCause::Refused, why.text_with_hint(lang));
    write_json(
        &dir.join(DELIVERY),
        &bench
            .run(home, config, runner, hidden, lang)
            .unwrap_or_else(refused),
    )
}
