//! `sophie graph`: prints a task's plan and how each step stands, as Mermaid.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::id::TaskId;
use crate::cli::flags::IdArg;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::queue::context::Context;
use crate::task::graph::{TaskGraphNode, render_mermaid, task_graph_nodes};

#[derive(Serialize)]
struct GraphJson {
    task_id: TaskId,
    nodes: Vec<TaskGraphNode>,
    mermaid: String,
}

pub fn run(ctx: &Context, args: IdArg, out: CliOutput) -> Result<CommandOutcome> {
    let task = ctx.queue().resolve_task(&args.id)?;
    let nodes = task_graph_nodes(&task);
    let mermaid = render_mermaid(&nodes, out.lang);

    if out.json {
        out.print_json(&GraphJson {
            task_id: task.id,
            nodes,
            mermaid,
        })?;
    } else {
        out.print_escaped(&mermaid)?;
    }
    Ok(CommandOutcome::Yes)
}
