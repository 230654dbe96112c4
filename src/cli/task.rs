//! `submit`, `tasks`, `report` and `graph`.

use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::json;

use super::input::{parse_file_or_stdin, text_or_stdin};
use super::list;
use super::out::{CliOutput, CommandOutcome, print_table};
use crate::base::error::Result;
use crate::base::id::{AgentName, LaneName};
use crate::base::phrase::{Phrase, say};
use crate::base::text::{escape_for_terminal, escape_for_terminal_line};
use crate::base::time::age_phrase;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::attempt_digest;
use crate::document::contract::{Contract, RouteType};
use crate::document::plan;
use crate::queue::context::Context;
use crate::queue::overview;
use crate::queue::task::{INTAKE, Task};
use crate::task::graph;
use crate::task::reconcile::mark_task_read;
use crate::task::report::build_task_report;
use crate::task::submit::{
    Submission, SubmittedTask, preview_contract, submission_warnings, submit_task,
};

#[derive(clap::Args)]
pub struct SubmitArgs {
    /// What you want, in your own words; - reads standard input
    #[arg(required_unless_present_any = ["contract", "plan"])]
    text: Vec<String>,
    /// The agent, project or route to take it [default: by the routing hints]
    #[arg(long, value_name = "NAME")]
    to: Option<String>,
    /// A file or folder to work from; may be repeated
    #[arg(short, long, value_name = "PATH")]
    input: Vec<PathBuf>,
    /// A task contract, in YAML; what it leaves open is filled in
    #[arg(long, value_name = "FILE")]
    contract: Option<PathBuf>,
    /// A graph of steps, in YAML or as a Markdown page of nodes and edges
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// The action in sophie.toml that an approval releases
    #[arg(long, value_name = "NAME")]
    action: Option<String>,
    /// Follow up on this task, with its agent, context and result
    #[arg(long, value_name = "ID")]
    after: Option<String>,
    /// An agent to review the work on its own; may be repeated
    #[arg(long, value_name = "AGENT", value_parser = super::args::clap_parser(AgentName::new))]
    reviewer: Vec<AgentName>,
    /// Run nothing, and put the inputs up for approval as they are
    #[arg(long, requires = "input", conflicts_with_all = ["to", "plan", "reviewer"])]
    approval_only: bool,
    /// Where the request came from, such as slack [default: cli]
    #[arg(long, value_name = "NAME")]
    request_source: Option<String>,
    /// Who asked for it [default: you]
    #[arg(long, value_name = "NAME")]
    requested_by: Option<String>,
    /// Print the contract and submit nothing
    #[arg(long)]
    dry_run: bool,
}

fn print(text: &str, out: CliOutput) -> Result<()> {
    out.write(|to| to.write_all(escape_for_terminal(text).as_bytes()))
}

pub fn run_submit(ctx: &Context, args: SubmitArgs, out: CliOutput) -> Result<CommandOutcome> {
    let mut contract = args
        .contract
        .map(|file| parse_file_or_stdin(&file, Contract::parse))
        .transpose()?
        .unwrap_or_default();
    if let Some(file) = &args.plan {
        contract.steps = parse_file_or_stdin(file, plan::parse_plan)?;
    }
    contract.goal = match (!args.text.is_empty()).then(|| args.text.join(" ")) {
        Some(text) => text_or_stdin(text)?,
        None if contract.goal.is_empty() => contract
            .steps
            .iter()
            .filter_map(|step| step.brief.purpose.clone())
            .collect::<Vec<_>>()
            .join(" → "),
        None => contract.goal,
    };
    contract.action = args.action.or(contract.action);
    contract.request_source = args.request_source.or(contract.request_source);
    contract.requested_by = args.requested_by.or(contract.requested_by);
    let shape = [
        (args.approval_only, RouteType::ApprovalOnly),
        (!args.reviewer.is_empty(), RouteType::ParallelReview),
    ];
    contract.route_type = shape
        .into_iter()
        .find_map(|(asked, shape)| asked.then_some(shape))
        .or(contract.route_type);
    contract.reviewers.extend(args.reviewer);
    let after = args
        .after
        .map(|id| ctx.queue().resolve_task(&id))
        .transpose()?
        .map(|task| task.id);
    let submission = Submission {
        contract,
        to: args.to,
        inputs: args.input,
        follows: after,
    };
    if args.dry_run {
        let contract = preview_contract(ctx, &submission)?;
        let shown = if out.json {
            out.print_json(&json!({ "task_id": contract.task_id, "contract": contract }))
        } else {
            print(&contract.to_yaml(), out)
        };
        return shown.map(|()| CommandOutcome::Yes);
    }
    let SubmittedTask { task, reused } = submit_task(ctx, &submission)?;
    if !ctx.config.settings.runs_lane(&LaneName::main()) {
        out.warn(&say!("cli.runs_nothing"));
    }
    submission_warnings(ctx, &task)
        .iter()
        .for_each(|doubt| out.warn(doubt));
    let held = task
        .items
        .iter()
        .find_map(|item| Some((item, item.hold.as_ref()?)));
    let hold = held.map(|(_, hold)| hold);
    if out.json {
        let about = json!({
            "task_id": task.id, "result": if reused { "reused" } else { "created" }, "target": task.contract.assigned_profile,
            "route": task.contract.route, "why": task.routing_reason(out.lang), "hold": held.map(|(item, hold)| list::hold_json(item, hold, attempt_digest(ctx, &item.attempt).ok().as_ref(), out.lang)),
        });
        return out.print_json(&about).map(|()| CommandOutcome::Yes);
    }
    out.print_phrase(&if reused {
        say!("cli.task_reused", id = &task.id)
    } else {
        say!("cli.task_made", id = &task.id)
    })?;
    out.print_phrase(&Phrase::verbatim(task.routing_reason(out.lang)))?;
    if let Some(id) = &task.intake.waits_for {
        out.print_phrase(&say!("hub.waits_for", id = id))?;
    }
    hold.iter()
        .flat_map(|hold| &hold.reasons)
        .try_for_each(|reason| out.print_phrase(&reason.phrase()))?;
    match hold {
        Some(hold) => out.print_phrase(&say!(
            "cli.task_held",
            command = hold.suggested_command(&task.id)
        )),
        None => out.print_phrase(&Phrase::verbatim(graph::plan_outline(&task))),
    }
    .map(|()| CommandOutcome::Yes)
}

pub fn run_tasks(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    let (queue, now) = (list::load_queue_and_warn(ctx, out), Timestamp::now());
    super::spending::load_spending_and_warn(&queue, out);
    let rows = overview::list_tasks(&queue);
    if out.json {
        let rows = rows.iter().map(|(intake, progress)| {
            let route = intake.parsed_request().and_then(|request| request.route.as_ref());
            json!({
                "task_id": intake.task(), "progress": progress, "unread": intake.is_unread(), "title": intake.title(),
                "agent": intake.agent(), "route": route, "created_at": intake.created_at(),
            })
        });
        return out
            .print_json(&rows.collect::<Vec<_>>())
            .map(|()| CommandOutcome::Yes);
    }
    let rows = rows.iter().map(|(intake, progress)| {
        let progress = if intake.is_unread() {
            say!("header.unread_one")
        } else {
            progress.label()
        };
        vec![
            intake.task().map(ToString::to_string).unwrap_or_default(),
            progress.text(out.lang),
            intake.agent().map_or("–".into(), ToString::to_string),
            age_phrase(intake.created_at(), now).text(out.lang),
            escape_for_terminal_line(intake.title()),
        ]
    });
    print_table(
        &say!("cli.task_columns"),
        rows.collect(),
        &say!("cli.no_tasks"),
        out,
    )
}

pub fn run_report(ctx: &Context, id: &str, out: CliOutput) -> Result<CommandOutcome> {
    let task = ctx.queue().resolve_task(id)?;
    let report = build_task_report(ctx, &task)?;
    if out.json {
        out.print_json(&report)
    } else {
        print(&report.to_markdown(task.contract.lang()), out)
    }?;
    // Whoever may only read has still been given the report.
    let _ = task
        .latest(INTAKE)
        .map(|intake| mark_task_read(ctx, intake));
    Ok(CommandOutcome::Yes)
}

pub fn run_graph(ctx: &Context, id: &str, out: CliOutput) -> Result<CommandOutcome> {
    let task: Task = ctx.queue().resolve_task(id)?;
    let nodes = graph::task_graph_nodes(&task);
    let mermaid = graph::render_mermaid(&nodes, out.lang);
    if out.json {
        out.print_json(&json!({ "task_id": task.id, "nodes": nodes, "mermaid": mermaid }))
    } else {
        print(&mermaid, out)
    }
    .map(|()| CommandOutcome::Yes)
}
