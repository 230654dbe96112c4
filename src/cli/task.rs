//! `submit`, `tasks`, `report` and `graph`.

use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::json;

use super::input::{given, parse_file};
use super::list;
use super::out::{Answer, Out, table};
use crate::hub::task::{INTAKE, Task, graph};
use crate::model::contract::{Contract, RouteType};
use crate::model::error::Result;
use crate::model::id::{AgentName, LaneName};
use crate::model::phrase::{Phrase, say};
use crate::model::plan;
use crate::model::text::{visible, visible_line};
use crate::model::time::age;
use crate::model::words::Vocabulary;
use crate::ops::task::{Submission, Submitted};
use crate::ops::{Ops, overview};

#[derive(clap::Args)]
pub struct Submit {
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
    #[arg(long, value_name = "AGENT", value_parser = super::args::parsed(AgentName::new))]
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

fn print(text: &str, out: Out) -> Result<()> {
    out.write(|to| to.write_all(visible(text).as_bytes()))
}

pub fn submit(ops: &Ops, args: Submit, out: Out) -> Result<Answer> {
    let mut contract = args.contract.map(|file| parse_file(&file, Contract::read)).transpose()?.unwrap_or_default();
    if let Some(file) = &args.plan {
        contract.steps = parse_file(file, plan::read)?;
    }
    contract.goal = match (!args.text.is_empty()).then(|| args.text.join(" ")) {
        Some(text) => given(text)?,
        None if contract.goal.is_empty() => {
            contract.steps.iter().filter_map(|step| step.brief.purpose.clone()).collect::<Vec<_>>().join(" → ")
        }
        None => contract.goal,
    };
    contract.action = args.action.or(contract.action);
    contract.request_source = args.request_source.or(contract.request_source);
    contract.requested_by = args.requested_by.or(contract.requested_by);
    let shape = [(args.approval_only, RouteType::ApprovalOnly), (!args.reviewer.is_empty(), RouteType::ParallelReview)];
    contract.route_type = shape.into_iter().find_map(|(asked, shape)| asked.then_some(shape)).or(contract.route_type);
    contract.reviewers.extend(args.reviewer);
    let after = args.after.map(|id| ops.find_task(&id)).transpose()?.map(|task| task.id);
    let submission = Submission { contract, to: args.to, inputs: args.input, after };
    if args.dry_run {
        let contract = ops.draft(&submission)?;
        let shown = if out.json {
            out.json(&json!({ "task_id": contract.task_id, "contract": contract }))
        } else {
            print(&contract.to_yaml(), out)
        };
        return shown.map(|()| Answer::Yes);
    }
    let Submitted { task, reused } = ops.submit(&submission)?;
    if !ops.config.settings.runs(&LaneName::main()) {
        out.warn(&say!("cli.runs_nothing"));
    }
    ops.doubts(&task).iter().for_each(|doubt| out.warn(doubt));
    let held = task.items.iter().find_map(|item| Some((item, item.hold.as_ref()?)));
    let hold = held.map(|(_, hold)| hold);
    if out.json {
        let about = json!({
            "task_id": task.id, "result": if reused { "reused" } else { "created" }, "target": task.contract.assigned_profile,
            "route": task.contract.route, "why": task.why(out.lang), "hold": held.map(|(item, hold)| list::hold_json(item, hold, ops.digest(&item.attempt).ok().as_ref(), out.lang)),
        });
        return out.json(&about).map(|()| Answer::Yes);
    }
    out.say(&if reused { say!("cli.task_reused", id = &task.id) } else { say!("cli.task_made", id = &task.id) })?;
    out.say(&Phrase::verbatim(task.why(out.lang)))?;
    if let Some(id) = &task.intake.waits_for {
        out.say(&say!("hub.waits_for", id = id))?;
    }
    hold.iter().flat_map(|hold| &hold.reasons).try_for_each(|reason| out.say(&reason.phrase()))?;
    match hold {
        Some(hold) => out.say(&say!("cli.task_held", command = hold.command(&task.id))),
        None => out.say(&Phrase::verbatim(graph::outline(&task))),
    }
    .map(|()| Answer::Yes)
}

pub fn tasks(ops: &Ops, out: Out) -> Result<Answer> {
    let (snapshot, now) = (list::load(ops, out), Timestamp::now());
    super::spending::with_warnings(&snapshot, out);
    let rows = overview::tasks(&snapshot);
    if out.json {
        let rows = rows.iter().map(|(intake, progress)| {
            let route = intake.asked().and_then(|request| request.route.as_ref());
            json!({
                "task_id": intake.task(), "progress": progress, "unread": intake.is_unread(), "title": intake.title(),
                "agent": intake.agent(), "route": route, "created_at": intake.created(),
            })
        });
        return out.json(&rows.collect::<Vec<_>>()).map(|()| Answer::Yes);
    }
    let rows = rows.iter().map(|(intake, progress)| {
        let progress = if intake.is_unread() { say!("header.unread_one") } else { progress.label() };
        vec![
            intake.task().map(ToString::to_string).unwrap_or_default(),
            progress.text(out.lang),
            intake.agent().map_or("–".into(), ToString::to_string),
            age(intake.created(), now).text(out.lang),
            visible_line(intake.title()),
        ]
    });
    table(&say!("cli.task_columns"), rows.collect(), &say!("cli.no_tasks"), out)
}

pub fn report(ops: &Ops, id: &str, out: Out) -> Result<Answer> {
    let task = ops.find_task(id)?;
    let report = ops.report(&task)?;
    if out.json { out.json(&report) } else { print(&report.markdown(task.contract.lang()), out) }?;
    // Whoever may only read has still been given the report.
    let _ = task.latest(INTAKE).map(|intake| ops.mark_read(intake));
    Ok(Answer::Yes)
}

pub fn graph(ops: &Ops, id: &str, out: Out) -> Result<Answer> {
    let task: Task = ops.find_task(id)?;
    let nodes = graph::nodes(&task);
    let mermaid = graph::mermaid(&nodes, out.lang);
    if out.json {
        out.json(&json!({ "task_id": task.id, "nodes": nodes, "mermaid": mermaid }))
    } else {
        print(&mermaid, out)
    }
    .map(|()| Answer::Yes)
}
