//! One call to an agent or a script outside the queue, to try it out or to score it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::runner::{self, Job, Launch, Outcome, Plain, Served};
use super::sandbox::Sandbox;
use super::secrets::Secrets;
use super::{process, project};
use crate::model::id::RequestId;
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::settings::Settings;
use crate::model::state::Cause;
use crate::model::text::shorten;
use crate::model::words::Vocabulary;
use crate::store::commit;
use crate::store::config::Config;
use crate::store::{Workspace, read};

pub struct Call<'a> {
    pub served: &'a Served<'a>,
    pub request: &'a str,
    /// Its inputs.
    pub given: Vec<PathBuf>,
    /// For its request, its log and its `artifacts/`.
    pub dir: &'a Path,
    pub limit: Duration,
}

/// Returns what the agent has answered, or why it has not.
pub fn call(workspace: &Workspace, config: &Config, call: Call, lang: Lang) -> Result<Outcome, Phrase> {
    let Call { served, request, given, dir, limit } = call;
    let [artifacts, request_file, response] = ["artifacts", "request.md", "response.md"].map(|name| dir.join(name));
    let prepared = commit::make_scratch_dir(&artifacts)
        .and_then(|()| fs::write(&request_file, request))
        .and_then(|()| fs::File::create(dir.join("output.log")));
    let (mut log, id, folder) =
        (prepared.map_err(Phrase::verbatim)?, RequestId::new("trial")?, project::folder(workspace, served)?);
    let mut job = Job {
        workspace,
        served,
        id: &id,
        request,
        artifacts,
        scratch: dir.to_owned(),
        folder: folder.as_deref(),
        writable: Vec::new(),
        given,
        resume: None,
        sandbox: None,
        lang,
    };
    job.sandbox = Sandbox::of(config, &job)?;
    let mut launch = runner::launch(&job)?;
    launch.tell(&id, served.agent.as_ref(), [&request_file, &response, &job.artifacts]);
    let failed = |cause: Cause, said: &str| match said {
        "" => say!("doctor.silent", why = cause.label()),
        said => say!("doctor.silent", why = say!("common.because", what = cause.label(), why = shorten(said, 300))),
    };
    let secrets = Secrets::of(&config.settings);
    let run = run(launch, limit, &secrets, &mut |bytes| drop(log.write_all(bytes)));
    let process::Run { exit, stopped, mut outcome, denial } =
        run.map_err(|error| failed(Cause::NotStarted, &error.to_string()))?;
    if let Ok(Some(written)) = read::text(&response) {
        outcome.answer = secrets.hide(&written).into();
    }
    outcome
        .files
        .iter()
        .try_for_each(|(name, text)| fs::write(job.artifacts.join(name), text))
        .map_err(Phrase::verbatim)?;
    outcome.usage = outcome.usage.or(outcome.total).priced(served.settings.price);
    let failure = match (stopped, &outcome.trouble) {
        (Some(cause), _) => failed(cause, ""),
        (_, Some(trouble)) => failed(trouble.cause, &trouble.said),
        _ if outcome.whole && !outcome.answer.trim_ascii().is_empty() => return Ok(outcome),
        _ => failed(Cause::NoAnswer, &exit.phrase().map(|exit| exit.text(lang)).unwrap_or_default()),
    };
    match denial {
        Some(denial) => Err(say!("common.because", what = failure, why = denial.said)),
        None => Err(failure),
    }
}

/// Returns what the script has printed, or its last words if it has failed.
pub fn script(command: Command, input: &str, limit: Duration, settings: &Settings) -> Result<String, Phrase> {
    let mut log = Vec::new();
    let ran =
        run(Launch::new(command, input.to_owned(), Plain::default()), limit, &Secrets::of(settings), &mut |bytes| {
            log.extend(bytes);
            log.drain(..log.len().saturating_sub(300));
        });
    let process::Run { exit, stopped, outcome, .. } = ran.map_err(Phrase::verbatim)?;
    let last = String::from_utf8_lossy(&log).trim().lines().last().map(Phrase::verbatim);
    match stopped {
        None if outcome.whole => Ok(String::from_utf8_lossy(&outcome.answer).into_owned()),
        _ => Err(Phrase::list(stopped.map(Cause::label).or(exit.phrase()).into_iter().chain(last))),
    }
}

fn run(launch: Launch, limit: Duration, secrets: &Secrets, log: &mut dyn FnMut(&[u8])) -> io::Result<process::Run> {
    let ran = process::run(launch, limit, Path::new(""), secrets, Lang::default(), log)?;
    // Ctrl+C was caught only so that the child could be ended first.
    if ran.stopped == Some(Cause::Lost) { std::process::exit(130) } else { Ok(ran) }
}
