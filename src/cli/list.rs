//! `list`, `pending` and `problems`.

use std::io::Write;
use std::mem::ManuallyDrop;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::out::{Answer, Out, table};
use crate::hub::Item;
use crate::model::decision::Setback;
use crate::model::digest::Digest;
use crate::model::error::{Problem, Result};
use crate::model::hold::Hold;
use crate::model::id::{AgentName, GoalId, LaneName, RequestId, RunnerName, TaskId, WorkerName};
use crate::model::json;
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::state::{Cause, Exit};
use crate::model::text::visible_line;
use crate::model::time::age;
use crate::model::usage::Usage;
use crate::model::words::{GateResult, State, Status, Verdict, Vocabulary, Word};
use crate::ops::{Ops, find};
use crate::store::parallel;
use crate::store::snapshot::Snapshot;

/// An attempt in JSON. What is not known is null.
#[derive(Serialize)]
pub struct Row<'a> {
    request_id: &'a RequestId,
    task_id: Option<&'a TaskId>,
    agent: Option<&'a AgentName>,
    state: Option<Word<State>>,
    status: Option<&'a Word<Status>>,
    verdict: Option<&'a Word<Verdict>>,
    #[serde(flatten)]
    exit: Exit,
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
    cause: Option<Cause>,
    superseded_by: Option<&'a RequestId>,
    updated_at: Timestamp,
}

impl<'a> Row<'a> {
    pub fn of(Item { attempt, .. }: &'a Item) -> Self {
        Self {
            request_id: &attempt.id,
            task_id: attempt.task(),
            agent: attempt.agent(),
            state: attempt.state(),
            status: attempt.status(),
            verdict: attempt.verdict(),
            exit: attempt.exit(),
            session_id: attempt.session(),
            usage: attempt.usage(),
            runner: attempt.service().and_then(|service| service.runner.as_ref()),
            worker: attempt.grant().map(|grant| &grant.worker),
            retry_at: attempt.retry_at(),
            goal_id: &attempt.goal,
            revision: attempt.revision(),
            lane: attempt.lane.as_ref(),
            title: attempt.title(),
            gate: attempt.recorded().and_then(|file| file.gate),
            cause: attempt.cause(),
            superseded_by: attempt.superseded_by.as_ref(),
            updated_at: attempt.updated(),
        }
    }
}

pub fn hold_json(item: &Item, hold: &Hold, digest: Option<&Digest>, lang: Lang) -> Value {
    let attempt = &item.attempt;
    let reasons = hold.reasons.iter().map(|reason| reason.phrase().text(lang));
    json!({
        "id": hold.id, "kind": hold.kind, "request_id": attempt.id, "task_id": attempt.task(), "title": attempt.title(),
        "digest": digest, "escalated": hold.escalated, "agent": attempt.agent(), "lane": attempt.lane,
        "changed": matches!(attempt.history(&hold.id).setback, Some(Setback::Changed(_))),
        "reasons": reasons.collect::<Vec<_>>(), "updated_at": attempt.updated(),
    })
}

/// Problems go to standard error, so that they are seen and yet spoil no pipe.
///
/// It is never freed: the command is about to end, and for a large queue that would take a tenth of its time.
pub fn load(ops: &Ops, out: Out) -> ManuallyDrop<Snapshot> {
    const SHOWN: usize = 10;
    let snapshot = ops.snapshot();
    let problems = snapshot.problems();
    problems.iter().take(SHOWN).for_each(|problem| out.warn(&problem.phrase()));
    if problems.len() > SHOWN {
        out.warn(&say!("cli.more_problems", n = problems.len() - SHOWN));
    }
    ManuallyDrop::new(snapshot)
}

pub fn attempts(ops: &Ops, out: Out) -> Result<Answer> {
    let snapshot = load(ops, out);
    let mut items: Vec<&Item> = snapshot.items().map(|item| &**item).filter(|item| !item.attempt.is_record()).collect();
    items.sort_by_cached_key(|item| (item.attempt.created(), &item.attempt.id));
    if out.json {
        let shares: Vec<_> = items.chunks(1024).collect();
        let rows =
            parallel::map(&shares, |share| json::inert(&share.iter().map(|item| Row::of(item)).collect::<Vec<_>>()));
        let write = |to: &mut dyn Write| {
            for (mark, rows) in std::iter::once("").chain(std::iter::repeat(",")).zip(rows) {
                write!(to, "{mark}{}", rows?.trim_matches(['[', ']']))?;
            }
            Ok(())
        };
        return out
            .write(|to| write!(to, "[").and_then(|()| write(to)).and_then(|()| writeln!(to, "]")))
            .map(|()| Answer::Yes);
    }
    let now = Timestamp::now();
    let row = |Item { attempt, .. }: &Item| {
        let word = |label: Option<Phrase>| label.map_or("–".into(), |label| label.text(out.lang));
        let exit = attempt.exit();
        vec![
            attempt.id.to_string(),
            word(attempt.state().map(|state| state.label())),
            word(attempt.status().map(Word::label)),
            word(attempt.verdict().map(Word::label)),
            word(exit.abnormal().or(exit.exit_code).map(Phrase::verbatim)),
            word(attempt.agent().map(Phrase::verbatim)),
            age(attempt.updated(), now).text(out.lang),
            visible_line(attempt.title()),
        ]
    };
    table(&say!("cli.list_columns"), items.into_iter().map(row).collect(), &say!("cli.no_attempts"), out)
}

pub fn pending(ops: &Ops, out: Out) -> Result<Answer> {
    let snapshot = load(ops, out);
    super::spending::with_warnings(&snapshot, out);
    let held = find::pending(&snapshot).into_iter().filter_map(|item| Some((item, item.hold.as_deref()?)));
    if out.json {
        let with_digest = |(item, hold): (&std::sync::Arc<Item>, _)| {
            let digest = ops.digest(&item.attempt).inspect_err(|error| out.warn(&error.cause));
            hold_json(item, hold, digest.ok().as_ref(), out.lang)
        };
        return out.json(&held.map(with_digest).collect::<Vec<_>>()).map(|()| Answer::Yes);
    }
    let now = Timestamp::now();
    let rows = held.map(|(item, hold)| {
        let kind = if hold.escalated { say!("cli.escalated", kind = hold.kind.label()) } else { hold.kind.label() };
        let agent = item.attempt.agent().map_or("–".into(), ToString::to_string);
        vec![
            hold.id.to_string(),
            kind.text(out.lang),
            agent,
            age(item.attempt.updated(), now).text(out.lang),
            visible_line(item.attempt.title()),
        ]
    });
    table(&say!("cli.pending_columns"), rows.collect(), &say!("cli.no_holds"), out)
}

pub fn problem_json(problem: &Problem, lang: Lang) -> Value {
    let Problem { path, line, cause } = problem;
    json::merged(&json!({ "path": path.to_string_lossy(), "line": line }), &cause.json(lang))
}

pub fn problems(ops: &Ops, out: Out) -> Result<Answer> {
    let problems = ops.problems();
    if out.json {
        out.json(&problems.iter().map(|problem| problem_json(problem, out.lang)).collect::<Vec<_>>())?;
    } else if problems.is_empty() {
        out.say(&say!("cli.no_problems"))?;
    } else {
        out.write(|to| {
            problems.iter().try_for_each(|problem| writeln!(to, "{}", problem.phrase().with_hint(out.lang)))
        })?;
    }
    Ok(Answer::Yes)
}
