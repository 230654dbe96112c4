//! `sophie job`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::out::{CliOutput, CommandOutcome};
use crate::base::error::Result;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::task::job_check::{JobStage, JobStageOutcome};
use crate::task::job_command::{self, JobFolderReport};
use crate::workspace::Workspace;

#[derive(clap::Subcommand)]
pub enum JobCommand {
    /// Exit 0 only if the files of all five stages are there and filled
    Check {
        /// A job folder, or the id of a task
        #[arg(id = "folder", value_name = "DIR")]
        dir: PathBuf,
    },
}

pub fn run(
    command: JobCommand,
    base: &Path,
    workspace: impl FnOnce() -> Result<Workspace>,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let JobCommand::Check { dir } = command;
    let JobFolderReport { stages, artifacts } =
        job_command::check_job_folder(&job_command::find_job_folder(base, &dir, workspace)?);
    let (failing, artifacts) = (
        stages.first_failing(),
        artifacts.iter().map(|path| path.to_string_lossy()),
    );
    if out.json {
        let row = |(stage, outcome): &(JobStage, JobStageOutcome)| {
            let (passed, phrase) = (*outcome == JobStageOutcome::Passed, outcome.phrase());
            json!({ "stage": stage, "file": stage.file_name(), "passed": passed, "status": phrase.code(), "message": phrase.text(out.lang), "hint": phrase.hint(out.lang) })
        };
        let (stages, artifacts): (Vec<_>, Vec<_>) =
            (stages.0.iter().map(row).collect(), artifacts.collect());
        out.print_json(
            &json!({ "passed": failing.is_none(), "stage": failing, "stages": stages, "artifacts": artifacts }),
        )?;
    } else {
        for (stage, outcome) in &stages.0 {
            out.print_phrase(&Phrase::verbatim(format!(
                "{:16} {}",
                stage.file_name(),
                outcome.phrase().text_with_hint(out.lang)
            )))?;
        }
        for name in artifacts {
            out.print_phrase(&Phrase::verbatim(format!("artifacts/{name}")))?;
        }
        out.print_phrase(&failing.map_or_else(
            || say!("job.all_passed"),
            |stage| say!("job.stops_at", stage = stage.label()),
        ))?;
    }
    Ok(if failing.is_none() {
        CommandOutcome::Yes
    } else {
        CommandOutcome::No
    })
}
