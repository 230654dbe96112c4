//! `list`, `pending` and `problems`.

use std::io::Write;
use std::mem::ManuallyDrop;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::out::{CliOutput, CommandOutcome, print_table};
use crate::base::digest::Digest;
use crate::base::error::{FileProblem, Result};
use crate::base::id::{AgentName, GoalId, LaneName, RequestId, RunnerName, TaskId, WorkerName};
use crate::base::parallel;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::escape_for_terminal_line;
use crate::base::time::age_phrase;
use crate::base::vocabulary::{GateResult, ParsedWord, State, Status, Verdict, Vocabulary};
use crate::checks::attempt_detail::attempt_digest;
use crate::config::usage::Usage;
use crate::document::decision::ReopenReason;
use crate::queue::Queue;
use crate::queue::context::Context;
use crate::queue::hold::Hold;
use crate::queue::item::QueueItem;
use crate::queue::state::{FailureCause, WorkerExit};
use crate::setup::problems::workspace_problems;

/// An attempt in JSON. What is not known is null.
#[derive(Serialize)]
pub struct AttemptJson<'a> {
    request_id: &'a RequestId,
    task_id: Option<&'a TaskId>,
    agent: Option<&'a AgentName>,
    state: Option<ParsedWord<State>>,
    status: Option<&'a ParsedWord<Status>>,
    verdict: Option<&'a ParsedWord<Verdict>>,
    #[serde(flatten)]
    exit: WorkerExit,
    session_id: Option<&'a str>,
    #[serde(flatten)]
    usage: Usage,
    runner: Option<&'a RunnerName>,
    worker: Option<&'a WorkerName>,
    retry_at: Option<Timestamp>,
    goal_id: &'a GoalId,
    revision: Option<u32>,
    lane: Option<&'a LaneName>,
    title: &'a str,
    gate: Option<GateResult>,
    cause: Option<FailureCause>,
    superseded_by: Option<&'a RequestId>,
    updated_at: Timestamp,
}

impl<'a> AttemptJson<'a> {
    pub fn new(QueueItem { attempt, .. }: &'a QueueItem) -> Self {
        Self {
            request_id: &attempt.id,
            task_id: attempt.task(),
            agent: attempt.agent(),
            state: attempt.state(),
            status: attempt.status(),
            verdict: attempt.verdict(),
            exit: attempt.exit(),
            session_id: attempt.session_id(),
            usage: attempt.usage(),
            runner: attempt
                .supervisor_info()
                .and_then(|service| service.runner.as_ref()),
            worker: attempt.remote_grant().map(|grant| &grant.worker),
            retry_at: attempt.retry_at(),
            goal_id: &attempt.goal,
            revision: attempt.revision(),
            lane: attempt.lane.as_ref(),
            title: attempt.title(),
            gate: attempt.parsed_state().and_then(|file| file.gate),
            cause: attempt.cause(),
            superseded_by: attempt.superseded_by.as_ref(),
            updated_at: attempt.updated_at(),
        }
    }
}

pub fn hold_json(item: &QueueItem, hold: &Hold, digest: Option<&Digest>, lang: Lang) -> Value {
    let attempt = &item.attempt;
    let reasons = hold.reasons.iter().map(|reason| reason.phrase().text(lang));
    json!({
        "id": hold.id, "kind": hold.kind, "request_id": attempt.id, "task_id": attempt.task(), "title": attempt.title(),
        "digest": digest, "escalated": hold.escalated, "agent": attempt.agent(), "lane": attempt.lane,
        "changed": matches!(attempt.hold_history(&hold.id).reopen_reason, Some(ReopenReason::FilesChanged(_))),
        "reasons": reasons.collect::<Vec<_>>(), "updated_at": attempt.updated_at(),
    })
}

/// Problems go to standard error, so that they are seen and yet spoil no pipe.
///
/// It is never freed: the command is about to end, and for a large queue that would take a tenth of its time.
pub fn load_queue_and_warn(ctx: &Context, out: CliOutput) -> ManuallyDrop<Queue<'_>> {
    const SHOWN: usize = 10;
    let queue = ctx.queue();
    let problems = queue.problems();
    problems
        .iter()
        .take(SHOWN)
        .for_each(|problem| out.warn(&problem.phrase()));
    if problems.len() > SHOWN {
        out.warn(&say!("cli.more_problems", n = problems.len() - SHOWN));
    }
    ManuallyDrop::new(queue)
}

pub fn run_list(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    let queue = load_queue_and_warn(ctx, out);
    let mut items: Vec<&QueueItem> = queue
        .all()
        .map(|item| &**item)
        .filter(|item| !item.attempt.is_hub_record())
        .collect();
    items.sort_by_cached_key(|item| (item.attempt.created_at(), &item.attempt.id));
    if out.json {
        let shares: Vec<_> = items.chunks(1024).collect();
        let rows = parallel::parallel_map(&shares, |share| {
            crate::base::json::to_terminal_safe_json(
                &share
                    .iter()
                    .map(|item| AttemptJson::new(item))
                    .collect::<Vec<_>>(),
            )
        });
        let write = |to: &mut dyn Write| {
            for (mark, rows) in std::iter::once("").chain(std::iter::repeat(",")).zip(rows) {
                write!(to, "{mark}{}", rows?.trim_matches(['[', ']']))?;
            }
            Ok(())
        };
        return out
            .write(|to| {
                write!(to, "[")
                    .and_then(|()| write(to))
                    .and_then(|()| writeln!(to, "]"))
            })
            .map(|()| CommandOutcome::Yes);
    }
    let now = Timestamp::now();
    let row = |QueueItem { attempt, .. }: &QueueItem| {
        let word = |label: Option<Phrase>| label.map_or("–".into(), |label| label.text(out.lang));
        let exit = attempt.exit();
        vec![
            attempt.id.to_string(),
            word(attempt.state().map(|state| state.label())),
            word(attempt.status().map(ParsedWord::label)),
            word(attempt.verdict().map(ParsedWord::label)),
            word(
                exit.nonzero_status()
                    .or(exit.exit_code)
                    .map(Phrase::verbatim),
            ),
            word(attempt.agent().map(Phrase::verbatim)),
            age_phrase(attempt.updated_at(), now).text(out.lang),
            escape_for_terminal_line(attempt.title()),
        ]
    };
    print_table(
        &say!("cli.list_columns"),
        items.into_iter().map(row).collect(),
        &say!("cli.no_attempts"),
        out,
    )
}

pub fn run_pending(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    let queue = load_queue_and_warn(ctx, out);
    super::spending::load_spending_and_warn(&queue, out);
    let held = queue
        .open_holds()
        .into_iter()
        .filter_map(|item| Some((item, item.hold.as_deref()?)));
    if out.json {
        let with_digest = |(item, hold): (&std::sync::Arc<QueueItem>, _)| {
            let digest =
                attempt_digest(ctx, &item.attempt).inspect_err(|error| out.warn(&error.cause));
            hold_json(item, hold, digest.ok().as_ref(), out.lang)
        };
        return out
            .print_json(&held.map(with_digest).collect::<Vec<_>>())
            .map(|()| CommandOutcome::Yes);
    }
    let now = Timestamp::now();
    let rows = held.map(|(item, hold)| {
        let kind = if hold.escalated {
            say!("cli.escalated", kind = hold.kind.label())
        } else {
            hold.kind.label()
        };
        let agent = item.attempt.agent().map_or("–".into(), ToString::to_string);
        vec![
            hold.id.to_string(),
            kind.text(out.lang),
            agent,
            age_phrase(item.attempt.updated_at(), now).text(out.lang),
            escape_for_terminal_line(item.attempt.title()),
        ]
    });
    print_table(
        &say!("cli.pending_columns"),
        rows.collect(),
        &say!("cli.no_holds"),
        out,
    )
}

pub fn problem_json(problem: &FileProblem, lang: Lang) -> Value {
    let FileProblem { path, line, cause } = problem;
    crate::base::json::merge_objects(
        &json!({ "path": path.to_string_lossy(), "line": line }),
        &cause.to_json(lang),
    )
}

pub fn run_problems(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    let problems = workspace_problems(ctx);
    if out.json {
        out.print_json(
            &problems
                .iter()
                .map(|problem| problem_json(problem, out.lang))
                .collect::<Vec<_>>(),
        )?;
    } else if problems.is_empty() {
        out.print_phrase(&say!("cli.no_problems"))?;
    } else {
        out.write(|to| {
            problems.iter().try_for_each(|problem| {
                writeln!(to, "{}", problem.phrase().text_with_hint(out.lang))
            })
        })?;
    }
    Ok(CommandOutcome::Yes)
}
