//! A quality eval: an agent does the task, and a script or another agent scores what it has made.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{Evaluated, Grade, Layer, TASK};
use crate::dispatch::direct::{self, Call};
use crate::dispatch::runner;
use crate::model::attempt::{Attempt, Tray};
use crate::model::error::{At, Error, Result};
use crate::model::eval::{self, Quality};
use crate::model::filed::Filed;
use crate::model::header::Header;
use crate::model::id::{AgentName, LaneName, RequestId};
use crate::model::phrase::{Lang, say};
use crate::model::request::Request;
use crate::model::settings::CommandLine;
use crate::model::text::quoted;
use crate::model::usage::{Total, Usage};
use crate::ops::Ops;
use crate::store::commit;

const GRADER: &str = "grader.sh";
const ANSWER: &str = "answer.md";

/// One run of one eval.
struct Trial<'a> {
    ops: &'a Ops,
    /// Absolute.
    dir: PathBuf,
    used: Vec<Usage>,
}

impl Ops {
    pub(super) fn of_quality(&self, name: String, path: &Path) -> Evaluated {
        let folder = path.join("runs").join(Timestamp::now().strftime("%Y%m%dT%H%M%S%.3f").to_string());
        let mut trial = Trial { ops: self, dir: self.workspace.abs(&folder), used: Vec::new() };
        let scores = trial.run(path);
        let usage = trial.used.into_iter().sum::<Total>().known;
        Evaluated {
            usage,
            folder: trial.dir.exists().then_some(folder),
            ..Evaluated::new(name, Layer::Quality, Grade::Error, None)
        }
        .scored(scores)
    }
}

impl Trial<'_> {
    fn run(&mut self, path: &Path) -> Result<Vec<(String, f64)>> {
        let (Ops { workspace, config, .. }, file) = (self.ops, self.ops.eval_file(path, TASK));
        let (text, id) = (workspace.text(&file)?, RequestId::new("trial").map_err(Error::invalid)?);
        let read = Quality::read(&text).and_then(|quality| Ok((Request::read(&quality.request, &id)?, quality)));
        let (mut request, quality) = read.map_err(|flaw| flaw.in_file(&file))?;
        let (body, grader) = (Header::parse(&quality.request).body(), workspace.abs(self.ops.eval_file(path, GRADER)));
        let has_grader = grader.is_file() && quality.judge.is_none();
        let judge = quality.judge.clone().unwrap_or_else(AgentName::reviewer);
        if !has_grader && !runner::serve(config, Some(&judge)).map_err(Error::invalid)?.may_spend() {
            return Err(Error::invalid(say!("eval.no_judge", name = &judge)));
        }
        let input = |name: &String| {
            workspace
                .find(name)
                .inside()
                .map(|path| workspace.abs(path))
                .ok_or_else(|| Error::invalid(say!("eval.no_input", path = name)))
        };
        let mut given = request.inputs.iter().map(input).collect::<Result<Vec<_>>>()?;

        // A grader whose task names no agent runs one itself.
        if request.agent.is_none() && !has_grader {
            let target = config.router().route(&body, None).map_err(Error::invalid)?.target;
            request.agent = Some(target.ok_or_else(|| Error::invalid(say!("eval.no_agent")))?.name);
        }
        let mut answer = String::new();
        if let Some(agent) = request.agent.clone() {
            let filed = Filed::new(&file, Timestamp::now(), request);
            let queued = Attempt {
                request: Some(filed),
                lane: Some(LaneName::main()),
                tray: Some(Tray::Inbox),
                run_here: true,
                ..Attempt::new(id)
            };
            let told = quality.request.clone() + &self.ops.context(&queued)?.pack.text;
            answer = self.call(&agent, &told, given.clone(), "")?;
        }
        commit::replace(&self.dir.join(ANSWER), &answer)?;

        let lang = Lang::of(&body);
        let usual = || say!("eval.dimensions").text(lang).split(',').map(str::to_owned).collect();
        let dimensions = quality.dimensions.clone().or_else(|| (!has_grader).then(usual));
        let said = if has_grader {
            self.graded(&grader, &answer, &workspace.abs(&file))?
        } else {
            given.push(self.dir.join("artifacts"));
            let template = match lang {
                Lang::En => include_str!("../../../assets/brief/en/judge.md"),
                Lang::Ko => include_str!("../../../assets/brief/ko/judge.md"),
            };
            let form: Vec<_> = dimensions.iter().flatten().map(|name| format!("{name}: N")).collect();
            let files: Vec<_> = given
                .iter()
                .map(|path| path.strip_prefix(workspace.root()).unwrap_or(path).display().to_string())
                .collect();
            let slots = [
                ("{answer}", quoted(&answer)),
                ("{task}", quoted(&body)),
                ("{rubric}", quality.rubric),
                ("{files}", files.join(", ")),
                ("{form}", form.join("\n")),
            ];
            // Each slot is a line of its own, so no text that fills one can pass for another.
            let fill = |line: &str| {
                slots.iter().find(|(slot, _)| *slot == line).map_or(line, |(_, text)| text.trim_end()).to_owned() + "\n"
            };
            self.call(&judge, &template.lines().map(fill).collect::<String>(), given, "judge")?
        };
        commit::replace(&self.dir.join("scores.md"), &said)?;
        eval::scores(&said, dimensions.as_deref()).map_err(Error::invalid)
    }

    fn call(&mut self, agent: &AgentName, request: &str, given: Vec<PathBuf>, folder: &str) -> Result<String> {
        let Ops { workspace, config, lang, .. } = self.ops;
        let served = runner::serve(config, Some(agent)).map_err(Error::invalid)?;
        if served.project.is_some_and(|project| project.in_place) {
            return Err(Error::invalid(say!("eval.in_place", name = agent)));
        }
        let call = Call { served: &served, request, given, dir: &self.dir.join(folder), limit: served.timeout };
        let outcome = direct::call(workspace, config, call, *lang).map_err(Error::invalid)?;
        self.used.push(outcome.usage);
        Ok(String::from_utf8_lossy(&outcome.answer).into_owned())
    }

    fn graded(&self, grader: &Path, answer: &str, task: &Path) -> Result<String> {
        let (Ops { workspace, config, .. }, artifacts) = (self.ops, self.dir.join("artifacts"));
        commit::make_scratch_dir(&artifacts).at(&artifacts)?;
        // No shell takes a script as Windows saves it, so a copy as Sophie reads it is run from the same folder.
        let mut copy = tempfile::Builder::new()
            .prefix(commit::STAGING)
            .tempfile_in(grader.parent().unwrap_or(grader))
            .at(grader)?;
        let text = workspace.text(grader)?;
        copy.write_all(text.as_bytes())
            .and_then(|()| copy.as_file().set_permissions(Permissions::from_mode(0o700)))
            .at(grader)?;
        let copy = copy.into_temp_path();
        let name = copy.to_string_lossy().into_owned();
        let line = match text.starts_with("#!") {
            true => CommandLine { program: name, args: Vec::new() },
            false => CommandLine { program: "sh".into(), args: vec![name] },
        };
        let mut command = runner::in_workspace(workspace, &line);
        command
            .env("SOPHIE_REQUEST", task)
            .env("SOPHIE_RESPONSE", self.dir.join(ANSWER))
            .env("SOPHIE_ARTIFACTS", artifacts);
        let graded = direct::script(command, answer, config.settings.dispatch.timeout.0, &config.settings);
        graded.map_err(|why| Error::invalid(say!("eval.grader_failed", why = why)))
    }
}
