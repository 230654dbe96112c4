//! `spending`: tokens and cost by day, agent and task.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

use super::list;
use super::out::{Answer, Out, table};
use crate::hub::spending::{Account, Spending};
use crate::model::error::Result;
use crate::model::phrase::say;
use crate::model::state::Scope;
use crate::model::usage::Total;
use crate::ops::{Ops, overview};
use crate::store::snapshot::Snapshot;

#[derive(Serialize)]
struct Row {
    name: String,
    #[serde(flatten)]
    total: Total,
}

fn rows<T: ToString>(totals: BTreeMap<T, Total>) -> Vec<Row> {
    totals.into_iter().map(|(name, total)| Row { name: name.to_string(), total }).collect()
}

/// It says so if work stands still.
pub fn with_warnings(snapshot: &Snapshot, out: Out) -> Spending {
    let spending = overview::spending(snapshot);
    overview::warnings(snapshot, &spending).iter().for_each(|warning| out.warn(warning));
    spending
}

pub fn run(ops: &Ops, out: Out) -> Result<Answer> {
    let spending = with_warnings(&list::load(ops, out), out);
    let days = rows(spending.days());
    let agents =
        rows(spending.totals(|account| if let Account::Agent(name) = account { Some(name.clone()) } else { None }));
    let tasks = rows(spending.totals(|account| match account {
        Account::Of(Scope::Task(id)) => Some(id.to_string()),
        Account::Of(Scope::Goal(id)) => Some(id.to_string()),
        _ => None,
    }));
    if out.json || days.is_empty() {
        return out.report(&json!({ "days": days, "agents": agents, "tasks": tasks }), &say!("usage.nothing"));
    }
    for (at, (heading, rows)) in [(say!("usage.day"), days), (say!("usage.agent"), agents), (say!("usage.task"), tasks)]
        .into_iter()
        .filter(|(_, rows)| !rows.is_empty())
        .enumerate()
    {
        out.write(|to| to.write_all(if at > 0 { b"\n" } else { b"" }))?;
        let cells = |Row { name, total }| vec![name, total.attempts.to_string(), total.tokens(), total.cost()];
        table(
            &say!("usage.columns", first = heading),
            rows.into_iter().map(cells).collect(),
            &say!("usage.nothing"),
            out,
        )?;
    }
    Ok(Answer::Yes)
}
