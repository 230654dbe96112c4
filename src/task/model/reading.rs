//! The model's reading of a request.
//!
//! [`Reading`] has a field for each thing that a model may propose, and whatever else a reply holds
//! is passed over. So a model cannot name an action, an input, a runner or how strict the gate is.

use std::path::PathBuf;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;
use serde_json::Value;

use super::call::{CallPurpose, CallRecord, ask_once, load_record, save_record};
use super::reading_prompt::reading_prompt;
use super::{find_object, items_of, text_of, texts_of};
use crate::base::error::Result;
use crate::base::json::to_unquoted_text;
use crate::base::phrase::{Phrase, say};
use crate::base::process_tree;
use crate::base::time::parse_civil_date;
use crate::base::vocabulary::Vocabulary;
use crate::document::contract::Contract;
use crate::document::guard::GuardedAct;
use crate::memory::local_datetime;
use crate::queue::context::Context;
use crate::queue::task::Task;
use crate::workspace::personal::is_trusted;

const READING_FILE: &str = "reading.json";

#[derive(Clone, Debug, Default, Serialize)]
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

#[derive(Clone, Debug, Serialize)]
pub struct ReadStep {
    pub id: String,
    pub agent: String,
    pub purpose: String,
    pub after: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ReadAct {
    pub act: GuardedAct,
    pub words: String,
}

/// A reading, or why the model gave none.
pub type ModelAnswer = std::result::Result<Reading, Phrase>;

impl Reading {
    fn from_record(record: CallRecord) -> ModelAnswer {
        let reply = record.reply.map_err(Phrase::verbatim)?;
        let object = find_object(&reply, "to").ok_or_else(|| say!("model.unreadable"))?;
        Ok(Self::from_object(&object))
    }

    /// A field of the wrong form is left out, and costs nothing else of the reading.
    fn from_object(object: &Value) -> Self {
        let named_acts = items_of(&object["acts"]);
        let acts: Vec<ReadAct> = named_acts.iter().filter_map(ReadAct::from_json).collect();
        // An act that has no known name is still a warning.
        let has_unknown_act = acts.len()
            < named_acts
                .iter()
                .filter(|act| act.is_object() || text_of(act).is_some())
                .count();
        let is_set = |key| to_unquoted_text(&object[key]).eq_ignore_ascii_case("true");
        Self {
            to: text_of(&object["to"]),
            why: text_of(&object["why"]).unwrap_or_default(),
            audience: text_of(&object["audience"]),
            due_date: text_of(&object["due_date"]).and_then(|text| parse_civil_date(&text)),
            output: text_of(&object["output"]),
            forbidden: texts_of(&object["forbidden"]),
            done_when: texts_of(&object["done_when"]),
            steps: read_steps(items_of(&object["steps"])),
            reviewers: texts_of(&object["reviewers"]),
            approval_required: is_set("approval_required") || has_unknown_act,
            acts,
            confidential: is_set("confidential"),
            question: text_of(&object["question"]),
        }
    }

    /// Returns a line for each of the terms that it proposes.
    pub fn phrases(&self) -> Vec<Phrase> {
        let mut lines = Vec::new();
        if let Some(what) = &self.question {
            lines.push(say!("model.question", what = what));
        }
        if let Some(what) = &self.output {
            lines.push(say!("model.output", what = what));
        }
        if let Some(what) = &self.audience {
            lines.push(say!("model.audience", what = what));
        }
        if let Some(what) = &self.due_date {
            lines.push(say!("model.due", what = what));
        }
        for what in &self.forbidden {
            lines.push(say!("model.forbidden", what = what));
        }
        for what in &self.done_when {
            lines.push(say!("model.done_when", what = what));
        }
        for ReadStep {
            id, agent, purpose, ..
        } in &self.steps
        {
            lines.push(say!("model.step", id = id, agent = agent, what = purpose));
        }
        lines
    }
}

impl ReadAct {
    /// Reads `{"act": "send", "words": "…"}`, or only `"send"`.
    fn from_json(value: &Value) -> Option<Self> {
        let name = text_of(value.get("act").unwrap_or(value))?.to_lowercase();
        let act = match name.as_str() {
            "publish" | "deploy" => GuardedAct::Send,
            "delete" => GuardedAct::Destroy,
            _ => GuardedAct::from_name(&name)?,
        };
        let words = text_of(&value["words"]).unwrap_or(name);
        Some(Self { act, words })
    }
}

/// If no step says what it waits for, each waits for the one before it.
fn read_steps(values: &[Value]) -> Vec<ReadStep> {
    let has_order = values.iter().any(|value| value.get("after").is_some());
    let mut steps: Vec<ReadStep> = Vec::new();
    for value in values {
        let agent = text_of(&value["agent"]).unwrap_or_default();
        let after = match steps.last() {
            Some(previous) if !has_order => vec![previous.id.clone()],
            _ => texts_of(&value["after"]),
        };
        steps.push(ReadStep {
            id: text_of(&value["id"]).unwrap_or_else(|| agent.clone()),
            agent,
            purpose: text_of(&value["purpose"]).unwrap_or_default(),
            after,
        });
    }
    steps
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
    let is_readable = |reply: &str| find_object(reply, "to").is_some();
    Ok(Reading::from_record(ask_once(
        ctx,
        &prompt,
        today,
        CallPurpose::Preview { is_readable },
    )?))
}

fn reading_path(ctx: &Context, task: &Task) -> PathBuf {
    ctx.workspace
        .abs(ctx.workspace.job_dir(&task.id))
        .join(READING_FILE)
}
