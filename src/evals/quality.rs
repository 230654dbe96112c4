//! Runs a quality eval: an agent does the task, and the answer is scored by the eval's `grader.sh`
//! or by another agent, the judge.
//!
//! The agents are called directly, outside the queue. Each run keeps its files in a folder of its
//! own under the eval's `runs/`.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use tempfile::TempPath;

use super::scores::parse_judge_scores;
use super::task_file::QualityEvalSpec;
use super::{EvalLayer, EvalResult, EvalStatus, TASK_FILE, find_eval_file};
use crate::base::commit;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::id::{AgentName, LaneName, RequestId};
use crate::base::phrase::{Lang, say};
use crate::base::stored_document::StoredDocument;
use crate::base::text::to_blockquote;
use crate::config::settings::CommandLine;
use crate::config::usage::{Usage, UsageTotal};
use crate::document::header::DocumentHeader;
use crate::document::request::Request;
use crate::memory::pack::select::load_context_record;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::run::direct::{self, DirectCall};
use crate::run::project::is_code_project;
use crate::workspace::config::Config;
use crate::workspace::layout::RequestFolder;
use crate::workspace::{Workspace, runner_choice, workspace_command};

/// An eval passes if the mean of its scores is at least this.
const PASS_MARK: f64 = 3.5;

const GRADER_FILE: &str = "grader.sh";
const ANSWER_FILE: &str = "answer.md";
const SCORES_FILE: &str = "scores.md";
const ARTIFACTS_DIR: &str = "artifacts";
const JUDGE_DIR: &str = "judge";

pub(super) fn run_quality_eval(ctx: &Context, name: String, eval_dir: &Path) -> EvalResult {
    let started_at = Timestamp::now().strftime("%Y%m%dT%H%M%S%.3f").to_string();
    let run_dir = eval_dir.join("runs").join(started_at);
    let mut run = QualityEvalRun {
        ctx,
        dir: ctx.workspace.abs(&run_dir),
        usages: Vec::new(),
    };

    let mut result = match run.answer_and_score(eval_dir) {
        Ok(scores) => scored_result(name, scores),
        Err(error) => EvalResult::error(name, EvalLayer::Quality, error),
    };
    result.usage = run.usages.into_iter().sum::<UsageTotal>().known;
    if run.dir.exists() {
        result.folder = Some(run_dir);
    }
    result
}

fn scored_result(name: String, scores: Vec<(String, f64)>) -> EvalResult {
    let mean = scores.iter().map(|(_, score)| score).sum::<f64>() / scores.len() as f64;
    let status = if mean >= PASS_MARK {
        EvalStatus::Passed
    } else {
        EvalStatus::Failed
    };
    let mut result = EvalResult::new(name, EvalLayer::Quality, status);
    result.score.mean = Some(mean);
    result.dimension_scores = scores;
    result
}

/// An eval's task, read and checked.
struct EvalTask {
    /// The path of `task.md`, relative to the workspace.
    file: PathBuf,
    /// The request's id if its header gives none.
    default_id: RequestId,
    spec: QualityEvalSpec,
    request: Request,
    /// The request without its header.
    body: String,
    /// The absolute paths of the request's inputs.
    inputs: Vec<PathBuf>,
    scorer: Scorer,
}

enum Scorer {
    /// The absolute path of the eval's grader.
    Grader(PathBuf),
    Judge(AgentName),
}

impl EvalTask {
    fn load(ctx: &Context, eval_dir: &Path) -> Result<Self> {
        let workspace = &ctx.workspace;
        let file = find_eval_file(workspace, eval_dir, TASK_FILE);
        let text = workspace.read_text(&file)?;
        let default_id = RequestId::new("trial").map_err(Error::invalid)?;
        let spec = QualityEvalSpec::parse(&text).map_err(|error| error.in_file(&file))?;
        let request =
            Request::parse(&spec.request, &default_id).map_err(|error| error.in_file(&file))?;

        let scorer = choose_scorer(ctx, eval_dir, &spec)?;
        let inputs = resolve_inputs(workspace, &request.inputs)?;
        Ok(Self {
            body: DocumentHeader::parse(&spec.request).body(),
            file,
            default_id,
            spec,
            request,
            inputs,
            scorer,
        })
    }

    /// The agent that does the task. None if the task names none and has a grader, which then runs
    /// an agent itself.
    fn choose_agent(&self, config: &Config) -> Result<Option<AgentName>> {
        if self.request.agent.is_some() || matches!(self.scorer, Scorer::Grader(_)) {
            return Ok(self.request.agent.clone());
        }
        let routing = config
            .router()
            .route(&self.body, None)
            .map_err(Error::invalid)?;
        match routing.target {
            Some(target) => Ok(Some(target.name)),
            None => Err(Error::invalid(say!("eval.no_agent"))),
        }
    }

    /// The request, with the context pack that the agent would get if it came through the queue.
    fn agent_prompt(&self, ctx: &Context, agent: &AgentName) -> Result<String> {
        let request = Request {
            agent: Some(agent.clone()),
            ..self.request.clone()
        };
        let queued = Attempt {
            request_file: Some(StoredDocument::new(&self.file, Timestamp::now(), request)),
            lane: Some(LaneName::main()),
            request_folder: Some(RequestFolder::Inbox),
            in_own_lane: true,
            ..Attempt::new(self.default_id.clone())
        };
        let context_pack = load_context_record(ctx, &queued)?.pack.text;
        Ok(format!("{}{context_pack}", self.spec.request))
    }

    /// The names that the scores must have. None lets a grader use any four.
    fn dimensions(&self) -> Option<Vec<String>> {
        if self.spec.dimensions.is_some() || matches!(self.scorer, Scorer::Grader(_)) {
            return self.spec.dimensions.clone();
        }
        let defaults = say!("eval.dimensions").text(Lang::detect(&self.body));
        Some(defaults.split(',').map(str::to_owned).collect())
    }

    /// Fills in the judge's template. `files` are those that the judge may read.
    fn judge_prompt(&self, workspace: &Workspace, answer: &str, files: &[PathBuf]) -> String {
        let template = match Lang::detect(&self.body) {
            Lang::En => include_str!("../../assets/brief/en/judge.md"),
            Lang::Ko => include_str!("../../assets/brief/ko/judge.md"),
        };
        let dimensions = self.dimensions().unwrap_or_default();
        let form: Vec<String> = dimensions.iter().map(|name| format!("{name}: N")).collect();
        let file_names: Vec<String> = files
            .iter()
            .map(|path| path.strip_prefix(workspace.root()).unwrap_or(path))
            .map(|path| path.display().to_string())
            .collect();
        let values = [
            ("{answer}", to_blockquote(answer)),
            ("{task}", to_blockquote(&self.body)),
            ("{rubric}", self.spec.rubric.clone()),
            ("{files}", file_names.join(", ")),
            ("{form}", form.join("\n")),
        ];

        // Only whole lines of the template are replaced, so an answer that contains a placeholder
        // is not filled in again.
        let mut prompt = String::new();
        for line in template.lines() {
            match values.iter().find(|(placeholder, _)| *placeholder == line) {
                Some((_, value)) => prompt.push_str(value.trim_end()),
                None => prompt.push_str(line),
            }
            prompt.push('\n');
        }
        prompt
    }
}

/// The judge that the task names, or else the eval's grader, or else the reviewer as judge.
fn choose_scorer(ctx: &Context, eval_dir: &Path, spec: &QualityEvalSpec) -> Result<Scorer> {
    let workspace = &ctx.workspace;
    let grader = workspace.abs(find_eval_file(workspace, eval_dir, GRADER_FILE));
    if spec.judge.is_none() && grader.is_file() {
        return Ok(Scorer::Grader(grader));
    }
    let judge = spec.judge.clone().unwrap_or_else(AgentName::reviewer);
    let runner =
        runner_choice::resolve_for_agent(&ctx.config, Some(&judge)).map_err(Error::invalid)?;
    if !runner.may_spend() {
        return Err(Error::invalid(say!("eval.no_judge", name = &judge)));
    }
    Ok(Scorer::Judge(judge))
}

fn resolve_inputs(workspace: &Workspace, names: &[String]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for name in names {
        let Some(path) = workspace.resolve(name).into_inside_path() else {
            return Err(Error::invalid(say!("eval.no_input", path = name)));
        };
        paths.push(workspace.abs(path));
    }
    Ok(paths)
}

struct QualityEvalRun<'a> {
    ctx: &'a Context,
    /// The absolute path of the run's folder.
    dir: PathBuf,
    /// What each call of an agent has used.
    usages: Vec<Usage>,
}

impl QualityEvalRun<'_> {
    fn answer_and_score(&mut self, eval_dir: &Path) -> Result<Vec<(String, f64)>> {
        let ctx = self.ctx;
        let task = EvalTask::load(ctx, eval_dir)?;

        let mut answer = String::new();
        if let Some(agent) = task.choose_agent(&ctx.config)? {
            let prompt = task.agent_prompt(ctx, &agent)?;
            answer = self.call_agent(&agent, &prompt, task.inputs.clone(), "")?;
        }
        commit::replace_file(&self.dir.join(ANSWER_FILE), &answer)?;

        let scores_text = match &task.scorer {
            Scorer::Grader(grader) => self.run_grader(grader, &answer, &task.file)?,
            Scorer::Judge(judge) => {
                let mut files = task.inputs.clone();
                files.push(self.dir.join(ARTIFACTS_DIR));
                let prompt = task.judge_prompt(&ctx.workspace, &answer, &files);
                self.call_agent(judge, &prompt, files, JUDGE_DIR)?
            }
        };
        commit::replace_file(&self.dir.join(SCORES_FILE), &scores_text)?;
        parse_judge_scores(&scores_text, task.dimensions().as_deref()).map_err(Error::invalid)
    }

    /// Returns the agent's answer. The call keeps its files in `subdir` of the run's folder.
    fn call_agent(
        &mut self,
        agent: &AgentName,
        prompt: &str,
        inputs: Vec<PathBuf>,
        subdir: &str,
    ) -> Result<String> {
        let ctx = self.ctx;
        let runner =
            runner_choice::resolve_for_agent(&ctx.config, Some(agent)).map_err(Error::invalid)?;
        if runner
            .project
            .is_some_and(|project| is_code_project(&ctx.workspace, &ctx.config, project))
        {
            return Err(Error::invalid(say!("eval.in_place", name = agent)));
        }
        let call = DirectCall {
            runner: &runner,
            request: prompt,
            inputs,
            dir: &self.dir.join(subdir),
            timeout: runner.timeout,
        };
        let outcome = direct::call_agent(&ctx.workspace, &ctx.config, call, ctx.lang)
            .map_err(Error::invalid)?;
        self.usages.push(outcome.usage);
        Ok(String::from_utf8_lossy(&outcome.answer).into_owned())
    }

    /// Runs the grader with the answer on its standard input, and returns what it prints.
    fn run_grader(&self, grader: &Path, answer: &str, task_file: &Path) -> Result<String> {
        let workspace = &self.ctx.workspace;
        let settings = &self.ctx.config.settings;
        let artifacts = self.dir.join(ARTIFACTS_DIR);
        commit::ensure_scratch_dir(&artifacts).at(&artifacts)?;

        // No shell can run a script as Windows saves it, so Sophie runs a copy of the decoded text.
        let script = workspace.read_text(grader)?;
        let copy = write_executable_beside(grader, &script)?;
        let copy_path = copy.to_string_lossy().into_owned();
        let line = if script.starts_with("#!") {
            CommandLine {
                program: copy_path,
                args: Vec::new(),
            }
        } else {
            CommandLine {
                program: "sh".into(),
                args: vec![copy_path],
            }
        };

        let mut command = workspace_command(workspace, &line);
        command
            .env("SOPHIE_REQUEST", workspace.abs(task_file))
            .env("SOPHIE_RESPONSE", self.dir.join(ANSWER_FILE))
            .env("SOPHIE_ARTIFACTS", artifacts);
        direct::run_script(
            command,
            answer,
            settings.dispatch.timeout.0,
            &self.ctx.config,
        )
        .map_err(|error| Error::invalid(say!("eval.grader_failed", why = error)))
    }
}

/// Writes `script` to a temporary file in the grader's folder, where it finds the same neighbours.
/// The file is deleted when the result is dropped.
fn write_executable_beside(grader: &Path, script: &str) -> Result<TempPath> {
    let mut file = tempfile::Builder::new()
        .prefix(commit::TEMP_FILE_PREFIX)
        .tempfile_in(grader.parent().unwrap_or(grader))
        .at(grader)?;
    file.write_all(script.as_bytes()).at(grader)?;
    let executable = Permissions::from_mode(0o700);
    file.as_file().set_permissions(executable).at(grader)?;
    Ok(file.into_temp_path())
}
