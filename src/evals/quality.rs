//! A quality eval: an agent does the task, and a script or another agent scores what it has made.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::files::{self, QualityEvalSpec};
use super::{EvalLayer, EvalResult, EvalStatus, TASK_FILE, find_eval_file};
use crate::base::commit;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::filed::StoredDocument;
use crate::base::id::{AgentName, LaneName, RequestId};
use crate::base::phrase::{Lang, say};
use crate::base::text::to_blockquote;
use crate::config::settings::CommandLine;
use crate::config::usage::{Usage, UsageTotal};
use crate::document::header::DocumentHeader;
use crate::document::request::Request;
use crate::memory::pack::select::load_context_record;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::run::direct::{self, DirectCall};
use crate::workspace::layout::RequestFolder;
use crate::workspace::runner_choice;

const GRADER: &str = "grader.sh";
const ANSWER: &str = "answer.md";

/// One run of one eval.
struct QualityEvalRun<'a> {
    ctx: &'a Context,
    /// Absolute.
    dir: PathBuf,
    usages: Vec<Usage>,
}

pub(super) fn run_quality_eval(ctx: &Context, name: String, path: &Path) -> EvalResult {
    let folder = path
        .join("runs")
        .join(Timestamp::now().strftime("%Y%m%dT%H%M%S%.3f").to_string());
    let mut trial = QualityEvalRun {
        ctx,
        dir: ctx.workspace.abs(&folder),
        usages: Vec::new(),
    };
    let scores = trial.run(path);
    let usage = trial.usages.into_iter().sum::<UsageTotal>().known;
    EvalResult {
        usage,
        folder: trial.dir.exists().then_some(folder),
        ..EvalResult::new(name, EvalLayer::Quality, EvalStatus::Error, None)
    }
    .with_scores(scores)
}

impl QualityEvalRun<'_> {
    fn run(&mut self, path: &Path) -> Result<Vec<(String, f64)>> {
        let (
            Context {
                workspace, config, ..
            },
            file,
        ) = (self.ctx, find_eval_file(self.ctx, path, TASK_FILE));
        let (text, id) = (
            workspace.read_text(&file)?,
            RequestId::new("trial").map_err(Error::invalid)?,
        );
        let read = QualityEvalSpec::parse(&text)
            .and_then(|quality| Ok((Request::parse(&quality.request, &id)?, quality)));
        let (mut request, quality) = read.map_err(|flaw| flaw.in_file(&file))?;
        let (body, grader) = (
            DocumentHeader::parse(&quality.request).body(),
            workspace.abs(find_eval_file(self.ctx, path, GRADER)),
        );
        let has_grader = grader.is_file() && quality.judge.is_none();
        let judge = quality.judge.clone().unwrap_or_else(AgentName::reviewer);
        if !has_grader
            && !runner_choice::resolve_for_agent(config, Some(&judge))
                .map_err(Error::invalid)?
                .may_spend()
        {
            return Err(Error::invalid(say!("eval.no_judge", name = &judge)));
        }
        let input = |name: &String| {
            workspace
                .resolve(name)
                .into_inside_path()
                .map(|path| workspace.abs(path))
                .ok_or_else(|| Error::invalid(say!("eval.no_input", path = name)))
        };
        let mut given = request
            .inputs
            .iter()
            .map(input)
            .collect::<Result<Vec<_>>>()?;

        // A grader whose task names no agent runs one itself.
        if request.agent.is_none() && !has_grader {
            let target = config
                .router()
                .route(&body, None)
                .map_err(Error::invalid)?
                .target;
            request.agent = Some(
                target
                    .ok_or_else(|| Error::invalid(say!("eval.no_agent")))?
                    .name,
            );
        }
        let mut answer = String::new();
        if let Some(agent) = request.agent.clone() {
            let filed = StoredDocument::new(&file, Timestamp::now(), request);
            let queued = Attempt {
                request_file: Some(filed),
                lane: Some(LaneName::main()),
                request_folder: Some(RequestFolder::Inbox),
                in_own_lane: true,
                ..Attempt::new(id)
            };
            let told = quality.request.clone() + &load_context_record(self.ctx, &queued)?.pack.text;
            answer = self.call_agent(&agent, &told, given.clone(), "")?;
        }
        commit::replace_file(&self.dir.join(ANSWER), &answer)?;

        let lang = Lang::detect(&body);
        let usual = || {
            say!("eval.dimensions")
                .text(lang)
                .split(',')
                .map(str::to_owned)
                .collect()
        };
        let dimensions = quality
            .dimensions
            .clone()
            .or_else(|| (!has_grader).then(usual));
        let said = if has_grader {
            self.run_grader(&grader, &answer, &workspace.abs(&file))?
        } else {
            given.push(self.dir.join("artifacts"));
            let template = match lang {
                Lang::En => include_str!("../../assets/brief/en/judge.md"),
                Lang::Ko => include_str!("../../assets/brief/ko/judge.md"),
            };
            let form: Vec<_> = dimensions
                .iter()
                .flatten()
                .map(|name| format!("{name}: N"))
                .collect();
            let files: Vec<_> = given
                .iter()
                .map(|path| {
                    path.strip_prefix(workspace.root())
                        .unwrap_or(path)
                        .display()
                        .to_string()
                })
                .collect();
            let slots = [
                ("{answer}", to_blockquote(&answer)),
                ("{task}", to_blockquote(&body)),
                ("{rubric}", quality.rubric),
                ("{files}", files.join(", ")),
                ("{form}", form.join("\n")),
            ];
            // Each slot is a line of its own, so no text that fills one can pass for another.
            let fill = |line: &str| {
                slots
                    .iter()
                    .find(|(slot, _)| *slot == line)
                    .map_or(line, |(_, text)| text.trim_end())
                    .to_owned()
                    + "\n"
            };
            self.call_agent(
                &judge,
                &template.lines().map(fill).collect::<String>(),
                given,
                "judge",
            )?
        };
        commit::replace_file(&self.dir.join("scores.md"), &said)?;
        files::parse_judge_scores(&said, dimensions.as_deref()).map_err(Error::invalid)
    }

    fn call_agent(
        &mut self,
        agent: &AgentName,
        request: &str,
        given: Vec<PathBuf>,
        folder: &str,
    ) -> Result<String> {
        let Context {
            workspace,
            config,
            lang,
            ..
        } = self.ctx;
        let served =
            runner_choice::resolve_for_agent(config, Some(agent)).map_err(Error::invalid)?;
        if served.project.is_some_and(|project| project.works_in_place) {
            return Err(Error::invalid(say!("eval.in_place", name = agent)));
        }
        let call = DirectCall {
            runner: &served,
            request,
            inputs: given,
            dir: &self.dir.join(folder),
            timeout: served.timeout,
        };
        let outcome = direct::call_agent(workspace, config, call, *lang).map_err(Error::invalid)?;
        self.usages.push(outcome.usage);
        Ok(String::from_utf8_lossy(&outcome.answer).into_owned())
    }

    fn run_grader(&self, grader: &Path, answer: &str, task: &Path) -> Result<String> {
        let (
            Context {
                workspace, config, ..
            },
            artifacts,
        ) = (self.ctx, self.dir.join("artifacts"));
        commit::ensure_scratch_dir(&artifacts).at(&artifacts)?;
        // No shell takes a script as Windows saves it, so a copy as Sophie reads it is run from the same folder.
        let mut copy = tempfile::Builder::new()
            .prefix(commit::TEMP_FILE_PREFIX)
            .tempfile_in(grader.parent().unwrap_or(grader))
            .at(grader)?;
        let text = workspace.read_text(grader)?;
        copy.write_all(text.as_bytes())
            .and_then(|()| {
                copy.as_file()
                    .set_permissions(Permissions::from_mode(0o700))
            })
            .at(grader)?;
        let copy = copy.into_temp_path();
        let name = copy.to_string_lossy().into_owned();
        let line = match text.starts_with("#!") {
            true => CommandLine {
                program: name,
                args: Vec::new(),
            },
            false => CommandLine {
                program: "sh".into(),
                args: vec![name],
            },
        };
        let mut command = crate::workspace::workspace_command(workspace, &line);
        command
            .env("SOPHIE_REQUEST", task)
            .env("SOPHIE_RESPONSE", self.dir.join(ANSWER))
            .env("SOPHIE_ARTIFACTS", artifacts);
        let graded = direct::run_script(
            command,
            answer,
            config.settings.dispatch.timeout.0,
            &config.settings,
        );
        graded.map_err(|why| Error::invalid(say!("eval.grader_failed", why = why)))
    }
}
