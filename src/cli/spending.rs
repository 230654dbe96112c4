//! `spending`: tokens and cost by day, agent and task.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

use super::list;
use super::out::{CliOutput, CommandOutcome, print_table};
use crate::base::error::Result;
use crate::base::phrase::say;
use crate::config::usage::UsageTotal;
use crate::queue::context::Context;
use crate::queue::spending::{Spending, SpendingAccount};
use crate::queue::state::BlockScope;
use crate::queue::{Queue, overview};

#[derive(Serialize)]
struct SpendingRow {
    name: String,
    #[serde(flatten)]
    total: UsageTotal,
}

fn spending_rows<T: ToString>(totals: BTreeMap<T, UsageTotal>) -> Vec<SpendingRow> {
    totals
        .into_iter()
        .map(|(name, total)| SpendingRow {
            name: name.to_string(),
            total,
        })
        .collect()
}

/// It says so if work stands still.
pub fn load_spending_and_warn(queue: &Queue, out: CliOutput) -> Spending {
    let spending = overview::sum_spending(queue);
    overview::stall_warnings(queue, &spending)
        .iter()
        .for_each(|warning| out.warn(warning));
    spending
}

pub fn run(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    let spending = load_spending_and_warn(&list::load_queue_and_warn(ctx, out), out);
    let days = spending_rows(spending.totals_by_day());
    let agents = spending_rows(spending.totals_by(|account| {
        if let SpendingAccount::Agent(name) = account {
            Some(name.clone())
        } else {
            None
        }
    }));
    let tasks = spending_rows(spending.totals_by(|account| match account {
        SpendingAccount::Scope(BlockScope::Task(id)) => Some(id.to_string()),
        SpendingAccount::Scope(BlockScope::Goal(id)) => Some(id.to_string()),
        _ => None,
    }));
    if out.json || days.is_empty() {
        return out.print_result(
            &json!({ "days": days, "agents": agents, "tasks": tasks }),
            &say!("usage.nothing"),
        );
    }
    for (at, (heading, rows)) in [
        (say!("usage.day"), days),
        (say!("usage.agent"), agents),
        (say!("usage.task"), tasks),
    ]
    .into_iter()
    .filter(|(_, rows)| !rows.is_empty())
    .enumerate()
    {
        out.write(|to| to.write_all(if at > 0 { b"\n" } else { b"" }))?;
        let cells = |SpendingRow { name, total }| {
            vec![
                name,
                total.attempts.to_string(),
                total.tokens_text(),
                total.cost_text(),
            ]
        };
        print_table(
            &say!("usage.columns", first = heading),
            rows.into_iter().map(cells).collect(),
            &say!("usage.nothing"),
            out,
        )?;
    }
    Ok(CommandOutcome::Yes)
}
