//! `sophie spending`: tokens and cost by day, by agent and by task.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::id::AgentName;
use crate::base::phrase::{Phrase, say};
use crate::cli::layout::print_table;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::cli::warnings::{load_queue_and_warn, warn_of_stalls};
use crate::config::usage::UsageTotal;
use crate::queue::context::Context;
use crate::queue::overview::sum_spending;
use crate::queue::spending::SpendingAccount;
use crate::queue::state::BlockScope;

#[derive(Serialize)]
struct SpendingJson {
    days: Vec<SpendingRow>,
    agents: Vec<SpendingRow>,
    tasks: Vec<SpendingRow>,
}

#[derive(Serialize)]
struct SpendingRow {
    name: String,
    #[serde(flatten)]
    total: UsageTotal,
}

pub fn run(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    let queue = load_queue_and_warn(ctx, out);
    warn_of_stalls(&queue, out);
    let spending = sum_spending(queue.all());
    let totals = SpendingJson {
        days: to_rows(spending.totals_by_day()),
        agents: to_rows(spending.totals_by(agent_name)),
        tasks: to_rows(spending.totals_by(task_or_goal_id)),
    };

    if out.json {
        out.print_json(&totals)?;
    } else {
        print_tables(&totals, out)?;
    }
    Ok(CommandOutcome::Yes)
}

fn agent_name(account: &SpendingAccount) -> Option<AgentName> {
    match account {
        SpendingAccount::Agent(name) => Some(name.clone()),
        _ => None,
    }
}

/// A bare request has no task, so it is listed under its goal.
fn task_or_goal_id(account: &SpendingAccount) -> Option<String> {
    match account {
        SpendingAccount::Scope(BlockScope::Task(id)) => Some(id.to_string()),
        SpendingAccount::Scope(BlockScope::Goal(id)) => Some(id.to_string()),
        _ => None,
    }
}

fn to_rows<T: ToString>(totals: BTreeMap<T, UsageTotal>) -> Vec<SpendingRow> {
    totals
        .into_iter()
        .map(|(name, total)| SpendingRow {
            name: name.to_string(),
            total,
        })
        .collect()
}

fn print_tables(totals: &SpendingJson, out: CliOutput) -> Result<()> {
    if totals.days.is_empty() {
        return out.print_phrase(&say!("usage.nothing"));
    }
    print_totals(say!("usage.day"), &totals.days, out)?;
    if !totals.agents.is_empty() {
        out.print_line("")?;
        print_totals(say!("usage.agent"), &totals.agents, out)?;
    }
    if !totals.tasks.is_empty() {
        out.print_line("")?;
        print_totals(say!("usage.task"), &totals.tasks, out)?;
    }
    Ok(())
}

fn print_totals(first_heading: Phrase, rows: &[SpendingRow], out: CliOutput) -> Result<()> {
    let headings = say!("usage.columns", first = first_heading);
    let rows = rows.iter().map(table_row).collect();
    print_table(&headings, rows, &say!("usage.nothing"), out)
}

fn table_row(row: &SpendingRow) -> Vec<String> {
    vec![
        row.name.clone(),
        row.total.attempts.to_string(),
        row.total.tokens_text(),
        row.total.cost_text(),
    ]
}
