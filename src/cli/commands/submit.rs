//! `sophie submit`: makes a task. It runs nothing; a dispatcher starts the task's steps.

use std::path::PathBuf;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::id::{AgentName, LaneName, RouteId, TaskId};
use crate::base::phrase::{Lang, Phrase, say};
use crate::checks::attempt_detail::attempt_digest;
use crate::cli::flags::clap_parser;
use crate::cli::input::{parse_file_or_stdin, text_or_stdin};
use crate::cli::json::{HoldJson, WriteResult};
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::document::contract::{Contract, RouteType};
use crate::document::plan::parse_plan;
use crate::memory::audience::is_confidential;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::hold::Hold;
use crate::queue::task::Task;
use crate::task::graph::plan_outline;
use crate::task::model::reading::Reading;
use crate::task::submit::{
    Submission, SubmissionPreview, SubmittedTask, preview_submission, submission_warnings,
    submit_task,
};

#[derive(clap::Args)]
pub struct SubmitArgs {
    /// What you want, in your own words; - reads standard input
    #[arg(required_unless_present_any = ["contract", "plan"])]
    text: Vec<String>,
    /// The agent, project or route to take it [default: by the routing hints]
    #[arg(long, value_name = "NAME")]
    to: Option<String>,
    /// A file, folder or URL to work from; may be repeated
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
    /// The client whose work this is; no other client's tasks are given it as memory
    #[arg(long, value_name = "NAME")]
    client: Option<String>,
    /// The runner to serve this task's agent [default: the agent's own]
    #[arg(long, value_name = "NAME")]
    runner: Option<String>,
    /// An agent to review the work on its own; may be repeated
    #[arg(long, value_name = "AGENT", value_parser = clap_parser(AgentName::new))]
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
    /// The MCP server passes this, so that a URL counts as an agent's
    #[arg(long, hide = true)]
    from_agent: bool,
    /// The MCP server passes these two in place of files
    #[arg(long, hide = true, requires = "from_agent")]
    contract_text: Option<String>,
    #[arg(long, hide = true, requires = "from_agent")]
    plan_text: Option<String>,
}

#[derive(Serialize)]
struct SubmitJson<'a> {
    task_id: &'a TaskId,
    result: WriteResult,
    /// The agent that takes the task.
    target: Option<&'a AgentName>,
    route: Option<&'a RouteId>,
    why: &'a str,
    hold: Option<HoldJson<'a>>,
}

#[derive(Serialize)]
struct DryRunJson<'a> {
    task_id: Option<&'a TaskId>,
    contract: &'a Contract,
    why: &'a str,
    /// What the hub's model proposed, if it did.
    reading: Option<&'a Reading>,
}

pub fn run(ctx: &Context, args: SubmitArgs, out: CliOutput) -> Result<CommandOutcome> {
    let contract = contract_from_args(&args)?;
    let follows = match &args.after {
        Some(id) => Some(ctx.queue().resolve_task(id)?.id),
        None => None,
    };
    let submission = Submission {
        contract,
        to: args.to,
        inputs: args.input,
        follows,
        is_from_agent: args.from_agent,
        ..Submission::default()
    };
    if args.dry_run {
        print_preview(ctx, &preview_submission(ctx, &submission)?, out)?;
        return Ok(CommandOutcome::Yes);
    }

    report_submitted(ctx, &submit_task(ctx, &submission)?, out)
}

/// Prints the task that has been made, and what may keep it from running.
pub fn report_submitted(
    ctx: &Context,
    submitted: &SubmittedTask,
    out: CliOutput,
) -> Result<CommandOutcome> {
    if !ctx.config.settings.runs_lane(&LaneName::main()) {
        out.warn(&say!("cli.runs_nothing"));
    }
    for warning in submission_warnings(ctx, &submitted.task) {
        out.warn(&warning);
    }
    if out.json {
        out.print_json(&submit_json(ctx, submitted, out.lang))?;
    } else {
        print_submitted(ctx, submitted, out)?;
    }
    Ok(CommandOutcome::Yes)
}

/// Reads the `--contract` file, if there is one, and lays the other arguments over it.
fn contract_from_args(args: &SubmitArgs) -> Result<Contract> {
    let mut contract = match &args.contract {
        Some(file) => parse_file_or_stdin(file, Contract::parse)?,
        None => Contract::default(),
    };
    if let Some(text) = &args.contract_text {
        contract = Contract::parse(text).map_err(|error| Error::invalid(error.cause))?;
    }
    if let Some(text) = &args.plan_text {
        contract.steps = parse_plan(text).map_err(|error| Error::invalid(error.cause))?;
    }
    if let Some(file) = &args.plan {
        contract.steps = parse_file_or_stdin(file, parse_plan)?;
    }

    if !args.text.is_empty() {
        contract.goal = text_or_stdin(args.text.join(" "))?;
    } else if contract.goal.is_empty() {
        let purposes: Vec<&str> = contract
            .steps
            .iter()
            .filter_map(|step| step.brief.purpose.as_deref())
            .collect();
        contract.goal = purposes.join(" → ");
    }

    contract.action = args.action.clone().or(contract.action);
    contract.runner = args.runner.clone().or(contract.runner);
    contract.client = args.client.clone().or(contract.client);
    contract.request_source = args.request_source.clone().or(contract.request_source);
    contract.requested_by = args.requested_by.clone().or(contract.requested_by);
    if args.approval_only {
        contract.route_type = Some(RouteType::ApprovalOnly);
    } else if !args.reviewer.is_empty() {
        contract.route_type = Some(RouteType::ParallelReview);
    }
    contract.reviewers.extend_from_slice(&args.reviewer);
    Ok(contract)
}

fn print_preview(ctx: &Context, preview: &SubmissionPreview, out: CliOutput) -> Result<()> {
    let contract = &preview.draft.contract;
    let intake = &preview.draft.intake;
    let why = intake.routing_reason(out.lang);
    if !out.json && ctx.config.settings.hub.runner.is_some() {
        out.warn(&Phrase::verbatim(why));
        if let Some(question) = &intake.question {
            out.warn(&say!("model.question", what = question));
        }
    }
    if out.json {
        out.print_json(&DryRunJson {
            task_id: contract.task_id.as_ref(),
            contract,
            why,
            reading: preview.reading.as_ref(),
        })
    } else {
        out.print_escaped(&contract.to_yaml())
    }
}

fn submit_json<'a>(ctx: &Context, submitted: &'a SubmittedTask, lang: Lang) -> SubmitJson<'a> {
    let task = &submitted.task;
    let result = if submitted.reused {
        WriteResult::Reused
    } else {
        WriteResult::Created
    };
    let hold = first_hold(task).map(|(attempt, hold)| {
        let digest = attempt_digest(ctx, attempt).ok();
        HoldJson::new(attempt, hold, digest, lang)
    });
    SubmitJson {
        task_id: &task.id,
        result,
        target: task.contract.assigned_profile.as_ref(),
        route: task.contract.route.as_ref(),
        why: task.routing_reason(lang),
        hold,
    }
}

/// Prints the task's id and why it was routed so, and then its hold or else its plan.
fn print_submitted(ctx: &Context, submitted: &SubmittedTask, out: CliOutput) -> Result<()> {
    let task = &submitted.task;
    if submitted.reused {
        out.print_phrase(&say!("cli.task_reused", id = &task.id))?;
    } else {
        out.print_phrase(&say!("cli.task_made", id = &task.id))?;
    }
    out.print_phrase(&Phrase::verbatim(task.routing_reason(out.lang)))?;
    if let Some(client) = &task.contract.client {
        out.print_phrase(&say!("memory.for_client", client = client))?;
    } else if is_confidential(ctx, task) {
        out.print_phrase(&say!("memory.confidential"))?;
    }
    if let Some(id) = &task.intake.waits_for {
        out.print_phrase(&say!("hub.waits_for", id = id))?;
    }

    if task.intake.awaits_reading {
        return Ok(());
    }
    let Some((_, hold)) = first_hold(task) else {
        return out.print_phrase(&Phrase::verbatim(plan_outline(task)));
    };
    for reason in &hold.reasons {
        out.print_phrase(&reason.phrase())?;
    }
    let command = hold.suggested_command(&task.id);
    out.print_phrase(&say!("cli.task_held", command = command))
}

fn first_hold(task: &Task) -> Option<(&Attempt, &Hold)> {
    task.items
        .iter()
        .find_map(|item| Some((&item.attempt, item.hold.as_deref()?)))
}
