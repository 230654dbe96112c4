//! `sophie job check`: checks that a job folder has a filled file for each of its stages.

use std::borrow::Cow;
use std::path::PathBuf;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::cli::invocation::Invocation;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::task::job_check::{JobStage, JobStageOutcome};
use crate::task::job_command::{JobFolderReport, check_job_folder, find_job_folder};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum JobCommand {
    /// Exit 0 only if the files of all five stages are there and filled
    Check {
        /// A job folder, or the id of a task
        #[arg(id = "folder", value_name = "DIR")]
        dir: PathBuf,
    },
}

pub fn run(invocation: &Invocation, command: JobCommand, out: CliOutput) -> Result<CommandOutcome> {
    let JobCommand::Check { dir } = command;
    // A workspace is needed only if `dir` is the id of a task.
    let folder = find_job_folder(invocation.base_dir(), &dir, || invocation.open_workspace())?;
    let report = check_job_folder(&folder);

    if out.json {
        out.print_json(&JobJson::new(&report, out.lang))?;
    } else {
        print_report(&report, out)?;
    }
    Ok(CommandOutcome::yes_if(
        report.stages.first_failing().is_none(),
    ))
}

fn print_report(report: &JobFolderReport, out: CliOutput) -> Result<()> {
    for (stage, outcome) in &report.stages.0 {
        let message = outcome.phrase().text_with_hint(out.lang);
        let line = format!("{:16} {message}", stage.file_name());
        out.print_phrase(&Phrase::verbatim(line))?;
    }
    for path in &report.artifacts {
        out.print_phrase(&Phrase::verbatim(format!("artifacts/{}", path.display())))?;
    }
    match report.stages.first_failing() {
        Some(stage) => out.print_phrase(&say!("job.stops_at", stage = stage.label())),
        None => out.print_phrase(&say!("job.all_passed")),
    }
}

#[derive(Serialize)]
struct JobJson<'a> {
    passed: bool,
    /// The first stage that fails.
    stage: Option<JobStage>,
    stages: Vec<StageJson>,
    artifacts: Vec<Cow<'a, str>>,
}

impl<'a> JobJson<'a> {
    fn new(report: &'a JobFolderReport, lang: Lang) -> Self {
        let first_failing = report.stages.first_failing();
        let stages = report
            .stages
            .0
            .iter()
            .map(|(stage, outcome)| StageJson::new(*stage, outcome, lang));
        let artifacts = report.artifacts.iter().map(|path| path.to_string_lossy());
        Self {
            passed: first_failing.is_none(),
            stage: first_failing,
            stages: stages.collect(),
            artifacts: artifacts.collect(),
        }
    }
}

#[derive(Serialize)]
struct StageJson {
    stage: JobStage,
    file: String,
    passed: bool,
    status: &'static str,
    message: String,
    hint: Option<String>,
}

impl StageJson {
    fn new(stage: JobStage, outcome: &JobStageOutcome, lang: Lang) -> Self {
        let phrase = outcome.phrase();
        Self {
            stage,
            file: stage.file_name(),
            passed: *outcome == JobStageOutcome::Passed,
            status: phrase.code(),
            message: phrase.text(lang),
            hint: phrase.hint(lang),
        }
    }
}
