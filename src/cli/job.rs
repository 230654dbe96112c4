//! `sophie job`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::out::{Answer, Out};
use crate::gate::job::{Outcome, Stage};
use crate::model::error::Result;
use crate::model::phrase::{Phrase, say};
use crate::model::words::Vocabulary;
use crate::ops::job::{self, Job};
use crate::store::Workspace;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Exit 0 only if the files of all five stages are there and filled
    Check {
        /// A job folder, or the id of a task
        #[arg(id = "folder", value_name = "DIR")]
        dir: PathBuf,
    },
}

pub fn run(command: Command, base: &Path, workspace: impl FnOnce() -> Result<Workspace>, out: Out) -> Result<Answer> {
    let Command::Check { dir } = command;
    let Job { stages, artifacts } = job::check(&job::find(base, &dir, workspace)?);
    let (failing, artifacts) = (stages.failing(), artifacts.iter().map(|path| path.to_string_lossy()));
    if out.json {
        let row = |(stage, outcome): &(Stage, Outcome)| {
            let (passed, phrase) = (*outcome == Outcome::Passed, outcome.phrase());
            json!({ "stage": stage, "file": stage.file(), "passed": passed, "status": phrase.code(), "message": phrase.text(out.lang), "hint": phrase.hint(out.lang) })
        };
        let (stages, artifacts): (Vec<_>, Vec<_>) = (stages.0.iter().map(row).collect(), artifacts.collect());
        out.json(&json!({ "passed": failing.is_none(), "stage": failing, "stages": stages, "artifacts": artifacts }))?;
    } else {
        for (stage, outcome) in &stages.0 {
            out.say(&Phrase::verbatim(format!("{:16} {}", stage.file(), outcome.phrase().with_hint(out.lang))))?;
        }
        for name in artifacts {
            out.say(&Phrase::verbatim(format!("artifacts/{name}")))?;
        }
        out.say(&failing.map_or_else(|| say!("job.all_passed"), |stage| say!("job.stops_at", stage = stage.label())))?;
    }
    Ok(if failing.is_none() { Answer::Yes } else { Answer::No })
}
