//! Runs an order with one of the worker's own runners.
//!
//! It runs in a mirror of the hub's workspace that has only the order's files, each where the hub has it. So a path
//! that is cited here means the same there.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::parcel::{Parcel, is_plain};
use crate::dispatch::process::Run;
use crate::dispatch::runner::{self, Job, Served, Trouble};
use crate::dispatch::sandbox::Sandbox;
use crate::dispatch::secrets::Secrets;
use crate::dispatch::{handin, process, tree};
use crate::model::error::{At, Class, Error, Result};
use crate::model::header::{Header, Key};
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::registry::Agent;
use crate::model::remote::{Delivery, WorkOrder};
use crate::model::response::{self, MOST_ARTIFACTS};
use crate::model::settings::{Runner, is_script};
use crate::model::state::Cause;
use crate::model::{check_format, id::RunnerName};
use crate::store::config::Config;
use crate::store::layout::QUEUE;
use crate::store::{Workspace, log};

/// The hidden subcommand.
pub const COMMAND: &str = "perform";
/// The variable that names the worker's own folder.
pub const HOME: &str = "SOPHIE_WORKER_DIR";
const MIRROR: &str = "workspace";
const ORDER: &str = "order.json";
const DELIVERY: &str = "delivery.json";

/// Programs take their settings, and with those commands, from hidden files, so an order brings none.
pub fn may_bring(path: &Path) -> bool {
    let is_hidden = path.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
    is_plain(path) && !is_hidden && !Config::is_read_from(path)
}

/// The folder of one attempt on a worker.
pub struct Bench {
    pub dir: PathBuf,
    pub mirror: Workspace,
    pub order: WorkOrder,
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    fs::read(path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)).at(path)
}

fn write(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    serde_json::to_vec(value).map_err(io::Error::from).and_then(|bytes| fs::write(path, bytes)).at(path)
}

impl Bench {
    pub fn lay(dir: &Path, parcel: &Parcel) -> Result<Self> {
        let root = dir.join(MIRROR);
        fs::create_dir_all(root.join(QUEUE)).at(dir)?;
        let order: WorkOrder = parcel.unpack(&root, may_bring)?;
        check_format(order.sophie_format.into()).map_err(Error::refused)?;
        let given = order.given.iter().filter(|path| !path.as_os_str().is_empty());
        if let Some(path) =
            [&order.request, &order.outbox, &order.artifacts].into_iter().chain(given).find(|path| !may_bring(path))
        {
            return Err(Error::refused(say!("refusal.bad_parcel", cause = path.display())));
        }
        write(&dir.join(ORDER), &order)?;
        let bench = Self { dir: dir.to_owned(), mirror: Workspace::open(&root)?, order };
        let outbox = bench.mirror.abs(bench.order.outbox.with_file_name(""));
        [bench.artifacts(), bench.scratch(), outbox].iter().try_for_each(fs::create_dir_all).at(dir)?;
        Ok(bench)
    }

    pub fn artifacts(&self) -> PathBuf {
        self.mirror.abs(&self.order.artifacts)
    }

    fn scratch(&self) -> PathBuf {
        self.mirror.abs(self.mirror.work_dir(&self.order.request_id))
    }

    fn left(&self) -> Delivery {
        read(&self.dir.join(DELIVERY)).unwrap_or_else(|error| Delivery::failed(Cause::Lost, error.to_string()))
    }

    /// Its answer, its exit and its cost, where the artifacts cannot travel.
    pub fn without_files(&self, cause: Cause, why: String) -> Result<Parcel> {
        Parcel::pack(&Delivery { trouble: Some((cause, why)), ..self.left() }, &self.dir, &[], &self.dir)
    }

    /// What [`perform`] has left, or else the failure, with the artifacts.
    pub fn delivery(&self, failure: Option<(Cause, String)>, lang: Lang) -> Result<Parcel> {
        let mut delivery = failure.map_or_else(|| self.left(), |(cause, said)| Delivery::failed(cause, said));
        let (base, mut names) = (self.artifacts(), Vec::new());
        let made = WalkDir::new(&base).follow_root_links(false).min_depth(1).sort_by_file_name().into_iter().flatten();
        for entry in made.filter(|entry| !entry.file_type().is_dir()).take(MOST_ARTIFACTS + 1) {
            let name = entry.path().strip_prefix(&base).unwrap_or(entry.path());
            match entry.file_type().is_file() {
                true => names.push(name.to_owned()),
                false => delivery.notices.push(say!("remote.left_out", path = name.display()).text(lang)),
            }
        }
        Parcel::pack(&delivery, &base, &names, &self.dir).or_else(|error| {
            let cause = if error.class == Class::Refused { Cause::TooLarge } else { Cause::Lost };
            self.without_files(cause, error.cause.with_hint(lang))
        })
    }

    /// The runner as it has to be to start in the mirror: it finds its own files, and none of the order's in their place.
    fn rehome(&self, home: &Workspace, runner: &mut Runner) -> Result<(), Phrase> {
        // An interpreter looks for a module in its working folder first.
        let top = fs::read_dir(self.mirror.root())
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| PathBuf::from(entry.file_name()));
        let mut modules = top.flat_map(|name| [name.join("__init__.py"), name]);
        let is_module = |name: &PathBuf| is_script(&name.to_string_lossy()) && self.mirror.abs(name).is_file();
        if let Some(name) = modules.find(is_module).filter(|_| runner.command.is_some()) {
            return Err(say!("refusal.brought_script", path = name.display()));
        }
        let own = |word: &mut String| *word = home.abs(&*word).to_string_lossy().into_owned();
        let program = runner.command.as_mut().map(|line| (&mut line.program, &mut line.args));
        let (program, args) = program.unzip();
        program.filter(|program| program.contains('/')).into_iter().for_each(own);
        for arg in args.into_iter().flatten().chain(&mut runner.args) {
            if home.abs(&*arg).is_file() {
                own(arg);
            }
            let mut words = arg.split(|c: char| c.is_whitespace() || ";&|()<>\"'=".contains(c)).map(Path::new);
            let is_brought = |word: &&Path| word.is_relative() && self.mirror.abs(word).is_file();
            if let Some(word) = words.find(|word| is_script(&word.to_string_lossy()) && is_brought(word)) {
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
    ) -> Result<Delivery, Phrase> {
        let (Self { mirror, order, dir }, id) = (self, &self.order.request_id);
        let mut config = config.clone();
        config.require_sound().map_err(|problem| problem.phrase())?;
        config.settings.runners.get_mut(name).map_or(Ok(()), |runner| self.rehome(home, runner))?;
        let served = runner::by(&config, name, order.agent.as_ref())?;
        let listed = order.agent.clone().map(|name| Agent {
            description: order.role.clone(),
            ..served.listed.cloned().unwrap_or_else(|| Agent::named(name))
        });
        let served = Served { listed: listed.as_ref(), project: None, ..served };
        let mut job = Job {
            workspace: mirror,
            served: &served,
            request: &order.prompt,
            artifacts: self.artifacts(),
            scratch: self.scratch(),
            given: order.given.iter().map(|path| mirror.abs(path)).collect(),
            folder: None,
            writable: Vec::new(),
            resume: None,
            sandbox: None,
            id,
            lang,
        };
        job.sandbox = Sandbox::of(&config, &Job { workspace: home, ..job.clone() })?;
        job.sandbox.iter_mut().for_each(|sandbox| sandbox.hide(hidden));
        let mut launch = runner::launch(&job)?;
        let response = mirror.draft_response(id);
        launch.tell(id, order.agent.as_ref(), [&mirror.abs(&order.request), &mirror.abs(&response), &job.artifacts]);
        launch.command.env(HOME, home.root()).envs(order.task_id.as_deref().map(|task| ("SOPHIE_TASK_ID", task)));
        let mut log =
            log::Writer::create(mirror, id, config.settings.dispatch.max_log_bytes()).map_err(Phrase::verbatim)?;
        // The limit of a worker that states none is the hub's.
        let limit = served.settings.timeout.map_or(order.timeout, |own| own.0.min(order.timeout));
        let secrets = Secrets::of(&config.settings);
        tree::mark_workers(&job.artifacts);
        let ran = process::run(launch, limit, &dir.join("cancel"), &secrets, lang, &mut |bytes| drop(log.write(bytes)));
        let Run { exit, stopped, mut outcome, denial } = match ran {
            Ok(run) => run,
            Err(error) => return Ok(Delivery::failed(Cause::NotStarted, error.to_string())),
        };
        if let Some(denial) = denial.filter(|denial| denial.is_certain || !outcome.whole) {
            outcome.notice(&denial.said);
        }
        outcome
            .files
            .iter()
            .try_for_each(|(name, text)| fs::write(job.artifacts.join(name), text))
            .map_err(Phrase::verbatim)?;
        let answer = handin::answer(mirror, [&response, &order.outbox], &served, &outcome).unwrap_or_else(|flaw| {
            outcome.trouble.get_or_insert(Trouble::new(Cause::BadAnswer, &flaw.cause.text(lang)));
            None
        });
        let answer = secrets.hide(&answer.unwrap_or_default()).replace(&format!("{}/", mirror.root().display()), "");
        self.gather(&answer);
        Ok(Delivery {
            trouble: outcome.trouble.map(|trouble| (trouble.cause, trouble.said)),
            usage: outcome.usage.or(outcome.total).priced(served.settings.price),
            whole: outcome.whole,
            acted: outcome.acted,
            session: outcome.session,
            denied: outcome.denied,
            notices: outcome.notices,
            answer,
            exit,
            stopped,
        })
    }

    /// Moves the artifacts that the answer names elsewhere in the mirror among the others, where the hub looks for them.
    fn gather(&self, answer: &str) {
        let answer = response::from_json(answer).unwrap_or_else(|| answer.to_owned());
        let entries = Header::parse(&answer).path_entries(Key::Artifacts);
        let names = entries.iter().flat_map(|entry| entry.names(&|name| self.mirror.on_disk(&self.mirror.find(name))));
        for path in names.filter_map(|listed| self.mirror.find(&listed.name).inside()) {
            let target = self.artifacts().join(&path);
            // This runs outside the sandbox, and the agent may have left a link on the way.
            let is_linked = target.ancestors().take_while(|above| *above != self.mirror.root()).any(Path::is_symlink);
            if !path.starts_with(&self.order.artifacts) && !target.exists() && !is_linked {
                // The hub says best that one is missing.
                let _ = fs::create_dir_all(target.with_file_name(""))
                    .and_then(|()| fs::rename(self.mirror.abs(path), target));
            }
        }
    }
}

/// Runs the order that lies in `dir`, and leaves its delivery there. A sandboxed runner cannot read the `hidden` files.
pub fn perform(
    home: &Workspace,
    config: &Config,
    runner: &RunnerName,
    dir: &Path,
    hidden: &[PathBuf],
    lang: Lang,
) -> Result<()> {
    tree::adopt_orphans();
    let cancel = dir.join("cancel");
    std::thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        // Its folder may be gone with its worker, and a signal ends the work too.
        if fs::write(cancel, "").is_err() {
            let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::TERM);
        }
    });
    let bench =
        Bench { dir: dir.to_owned(), mirror: Workspace::open(&dir.join(MIRROR))?, order: read(&dir.join(ORDER))? };
    let refused = |why: Phrase| Delivery::failed(Cause::Refused, why.with_hint(lang));
    write(&dir.join(DELIVERY), &bench.run(home, config, runner, hidden, lang).unwrap_or_else(refused))
}
