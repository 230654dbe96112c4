//! One call to the hub's model. Each is recorded under the hash of its prompt before it is made, so
//! the same question is never paid for twice, not even after a crash.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::base::commit;
use crate::base::digest::Digest;
use crate::base::error::{IoResultExt, Result};
use crate::base::lock::FileLock;
use crate::base::phrase::{Phrase, say};
use crate::base::program::{run_tool, self_command};
use crate::config::settings::BudgetSettings;
use crate::config::usage::{Usage, UsageTotal};
use crate::queue::context::Context;
use crate::queue::overview::current_spending;
use crate::queue::state::BlockScope;
use crate::run::direct::{self, PlainCall};
use crate::run::judge::resolve_judge_runner;

/// It has a folder for each day, and in that one for each call.
const CALLS_DIR: &str = "workspace/hub";
const RECORD_FILE: &str = "call.json";
/// The process that makes the call has this long to end a model that is late.
const GRACE_PERIOD: Duration = Duration::from_secs(20);

#[derive(Clone, Serialize, Deserialize)]
pub struct CallRecord {
    /// The model's reply, or why there is none.
    pub reply: Result<String, String>,
    #[serde(default)]
    usage: Usage,
}

/// What a call is for, which decides what becomes of a failure.
#[derive(Clone, Copy)]
pub enum CallPurpose<'a> {
    /// A failure stands. A task that has begun has the budget of this scope.
    Task(Option<&'a BlockScope>),
    /// Of a reply that is not readable only the cost is kept, so that the task itself can ask again.
    Preview { is_readable: fn(&str) -> bool },
}

impl CallRecord {
    pub fn failed(ctx: &Context, why: &Phrase) -> Self {
        Self {
            reply: Err(why.text(ctx.lang)),
            usage: Usage::default(),
        }
    }
}

/// Returns the recorded answer to `prompt`, and makes the call if there is none.
pub fn ask_once(
    ctx: &Context,
    prompt: &str,
    today: Date,
    purpose: CallPurpose,
) -> Result<CallRecord> {
    let Some(runner) = &ctx.config.settings.hub.runner else {
        return Ok(CallRecord::failed(ctx, &say!("model.unset")));
    };
    let key = Digest::from_content(format!("{runner}\n{prompt}"));
    let dir = day_dir(ctx, today).join(key.short());
    commit::ensure_dir(&dir)?;
    let _lock = FileLock::acquire(&dir)?;
    let path = dir.join(RECORD_FILE);
    if let Some(record) = load_record(&path) {
        return Ok(record);
    }
    if let Some(why) = spent_budget(ctx, today, purpose) {
        return Ok(CallRecord::failed(ctx, &why));
    }

    if let CallPurpose::Task(_) = purpose {
        save_record(&path, &CallRecord::failed(ctx, &say!("model.interrupted")))?;
    }
    let record = call_in_child_process(ctx, prompt)?;
    if let CallPurpose::Preview { is_readable } = purpose
        && !record.reply.as_deref().is_ok_and(is_readable)
    {
        let name = format!("{}-{}", key.short(), Timestamp::now().as_nanosecond());
        save_record(&dir.with_file_name(name).join(RECORD_FILE), &record)?;
    } else {
        save_record(&path, &record)?;
    }
    Ok(record)
}

pub(super) fn load_record(path: &Path) -> Option<CallRecord> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

pub(super) fn save_record(path: &Path, record: &CallRecord) -> Result<()> {
    commit::replace_file(path, format!("{:#}\n", serde_json::json!(record)))
}

fn day_dir(ctx: &Context, day: Date) -> PathBuf {
    ctx.workspace.abs(CALLS_DIR).join(day.to_string())
}

/// Says which budget is spent, if any. The hub's own calls count toward the day's.
fn spent_budget(ctx: &Context, today: Date, purpose: CallPurpose) -> Option<Phrase> {
    let budget = &ctx.config.settings.budget;
    if *budget == BudgetSettings::default() {
        return None;
    }
    let calls = fs::read_dir(day_dir(ctx, today))
        .into_iter()
        .flatten()
        .flatten();
    let records = calls.filter_map(|call| load_record(&call.path().join(RECORD_FILE)));
    let own: UsageTotal = records.map(|record| record.usage).sum();

    let spending = current_spending(&ctx.queue());
    let mut overrun = spending.budget_overrun_with(budget, &BlockScope::Day(today), own.known);
    if let CallPurpose::Task(Some(scope)) = purpose {
        overrun = overrun.or_else(|| spending.budget_overrun(budget, scope));
    }
    Some(overrun?.description)
}

/// Running a worker takes over a process's signals and ends its leftover children, which neither a
/// dispatcher nor a console can allow.
fn call_in_child_process(ctx: &Context, prompt: &str) -> Result<CallRecord> {
    let root = ctx.workspace.root();
    let mut command = self_command("ask-hub").at(root)?;
    command
        .arg("-C")
        .arg(root)
        .args(["--lang", ctx.lang.code()]);
    let limit = ctx.config.settings.hub.timeout.0 + GRACE_PERIOD;
    Ok(match run_tool(command, prompt, limit) {
        Ok(output) => serde_json::from_str(&output)
            .unwrap_or_else(|_| CallRecord::failed(ctx, &say!("model.unreadable"))),
        Err(error) => CallRecord::failed(ctx, &error.phrase()),
    })
}

/// Makes the call in this process.
pub fn call_model(ctx: &Context, prompt: &str) -> CallRecord {
    let settings = &ctx.config.settings.hub;
    let name = settings.runner.as_deref().unwrap_or_default();
    let runner = match resolve_judge_runner(&ctx.config, name) {
        Ok(runner) => runner,
        Err(why) => return CallRecord::failed(ctx, &why),
    };
    let call = PlainCall {
        runner: &runner,
        prompt,
        timeout: settings.timeout.0,
        cancel_flag: None,
    };
    let mut usage = Usage::default();
    let reply = direct::ask_without_tools(&ctx.workspace, &ctx.config, call, &mut usage, ctx.lang);
    CallRecord {
        reply: reply.map_err(|why| why.text(ctx.lang)),
        usage,
    }
}
