//! The model's reading of a request.
//!
//! [`Reading`] has a field for each thing that a model may propose, and whatever else a reply holds
//! is passed over. So a model cannot name an action, an input, a runner or how strict the gate is.

use std::path::PathBuf;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::call::{CallPurpose, CallRecord, ask_once, load_record, save_record};
use super::parse_object;
use super::reading_prompt::reading_prompt;
use crate::base::error::Result;
use crate::base::phrase::{Phrase, say};
use crate::base::process_tree;
use crate::base::text::{escape_for_terminal_line, truncate_chars};
use crate::document::contract::Contract;
use crate::document::guard::GuardedAct;
use crate::memory::local_datetime;
use crate::queue::context::Context;
use crate::queue::task::Task;
use crate::workspace::personal::is_trusted;

const READING_FILE: &str = "reading.json";
const MAX_TEXT_CHARS: usize = 300;
const MAX_ITEMS: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// A route, a project or an agent. `None` means that the model finds nobody fit.
    pub to: Option<String>,
    pub why: String,
    pub audience: Option<String>,
    pub due_date: Option<Date>,
    pub output: Option<String>,
    pub forbidden: Vec<String>,
    pub done_when: Vec<String>,
    pub steps: Vec<ReadStep>,
    pub reviewers: Vec<String>,
    pub acts: Vec<ReadAct>,
    pub approval_required: bool,
    pub confidential: bool,
    pub question: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadStep {
    pub id: String,
    pub agent: String,
    pub purpose: String,
    #[serde(default)]
    pub after: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadAct {
    pub act: GuardedAct,
    #[serde(default)]
    pub words: String,
}

/// A reading, or why the model gave none.
pub type ModelAnswer = std::result::Result<Reading, Phrase>;

impl Reading {
    fn from_record(record: CallRecord) -> ModelAnswer {
        let reply = record.reply.map_err(Phrase::verbatim)?;
        let mut reading: Self =
            parse_object(&reply, "to").ok_or_else(|| say!("model.unreadable"))?;
        reading.limit_texts();
        Ok(reading)
    }

    /// Makes each text one short line, so that none can pass for a part of a brief.
    fn limit_texts(&mut self) {
        let limit = |text: &mut String| {
            *text = escape_for_terminal_line(&truncate_chars(text.trim(), MAX_TEXT_CHARS))
        };
        for field in [
            &mut self.to,
            &mut self.audience,
            &mut self.output,
            &mut self.question,
        ] {
            field.iter_mut().for_each(limit);
            field.take_if(|text| text.is_empty());
        }
        for list in [
            &mut self.forbidden,
            &mut self.done_when,
            &mut self.reviewers,
        ] {
            list.truncate(MAX_ITEMS);
            list.iter_mut().for_each(limit);
        }
        limit(&mut self.why);
        self.steps
            .iter_mut()
            .for_each(|step| limit(&mut step.purpose));
        self.acts.iter_mut().for_each(|act| limit(&mut act.words));
    }

    /// Returns a line for each of the terms that it proposes.
    pub fn phrases(&self) -> Vec<Phrase> {
        let mut lines = Vec::new();
        lines.extend(
            self.question
                .iter()
                .map(|what| say!("model.question", what = what)),
        );
        lines.extend(
            self.output
                .iter()
                .map(|what| say!("model.output", what = what)),
        );
        lines.extend(
            self.audience
                .iter()
                .map(|what| say!("model.audience", what = what)),
        );
        lines.extend(
            self.due_date
                .iter()
                .map(|what| say!("model.due", what = what)),
        );
        lines.extend(
            self.forbidden
                .iter()
                .map(|what| say!("model.forbidden", what = what)),
        );
        lines.extend(
            self.done_when
                .iter()
                .map(|what| say!("model.done_when", what = what)),
        );
        for ReadStep {
            id, agent, purpose, ..
        } in &self.steps
        {
            lines.push(say!("model.step", id = id, agent = agent, what = purpose));
        }
        lines
    }
}

/// Asks about the request of a task that waits for that, unless its job folder has the answer.
pub fn ask_about_task(ctx: &Context, task: &Task) -> Result<()> {
    let path = reading_path(ctx, task);
    if !task.intake.awaits_reading || task.has_ended() || load_record(&path).is_some() {
        return Ok(());
    }
    let day = local_datetime(task.submitted_at()).date();
    let prompt = reading_prompt(&ctx.config, &task.contract, day);
    save_record(
        &path,
        &ask_once(ctx, &prompt, day, CallPurpose::Task(None))?,
    )
}

/// Returns `None` while the model has not been asked about the task.
pub fn recorded_answer(ctx: &Context, task: &Task) -> Option<ModelAnswer> {
    load_record(&reading_path(ctx, task)).map(Reading::from_record)
}

/// Asks about a request that is not submitted. Its task gets the same answer with no second call.
pub fn preview_answer(ctx: &Context, contract: &Contract) -> Result<ModelAnswer> {
    // Whoever wrote the settings chose the command that this would run.
    if !is_trusted(&ctx.workspace) || process_tree::is_inside_worker() {
        return Ok(Err(say!("model.untrusted")));
    }
    let today = local_datetime(Timestamp::now()).date();
    let prompt = reading_prompt(&ctx.config, contract, today);
    Ok(Reading::from_record(ask_once(
        ctx,
        &prompt,
        today,
        CallPurpose::Preview,
    )?))
}

fn reading_path(ctx: &Context, task: &Task) -> PathBuf {
    ctx.workspace
        .abs(ctx.workspace.job_dir(&task.id))
        .join(READING_FILE)
}
