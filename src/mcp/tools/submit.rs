//! The `submit` tool: makes a task, unless it is unclear who should take it.
//!
//! The client can ask its user at once, so an unclear request becomes no task and no hold. The
//! tool answers with the candidates instead.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::mcp::McpServer;
use crate::mcp::command::SophieCommand;
use crate::mcp::error::ToolResult;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SubmitInput {
    text: String,
    to: Option<String>,
    #[serde(default)]
    inputs: Vec<String>,
    after: Option<String>,
    request_source: Option<String>,
    requested_by: Option<String>,
    client: Option<String>,
    contract: Option<String>,
    plan: Option<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum SubmitOutput {
    /// The JSON of `sophie submit`.
    Submitted(Value),
    Ambiguous {
        result: &'static str,
        #[serde(flatten)]
        routing: UnclearRouting,
    },
}

/// The keys of `sophie route` that help the client to choose.
#[derive(Deserialize, Serialize)]
pub struct UnclearRouting {
    why: String,
    candidates: Value,
    choices: Option<Vec<String>>,
}

/// The part of `sophie submit --dry-run` that says whether an agent was found.
#[derive(Deserialize)]
struct DryRun {
    contract: DryRunContract,
}

#[derive(Deserialize)]
struct DryRunContract {
    assigned_profile: Option<String>,
}

pub async fn call(server: &McpServer, input: SubmitInput) -> ToolResult<SubmitOutput> {
    for path in &input.inputs {
        server.require_inside_workspace(path)?;
    }
    let submit = SophieCommand::new("submit")
        .switch("from-agent")
        .optional_flag("to", input.to)
        .optional_flag("after", input.after)
        .flag(
            "request-source",
            input.request_source.as_deref().unwrap_or("mcp"),
        )
        .optional_flag("contract-text", input.contract)
        .optional_flag("plan-text", input.plan)
        .optional_flag("client", input.client)
        .optional_flag("requested-by", input.requested_by)
        .repeated_flag("input", &input.inputs)
        .text_on_stdin(&input.text);

    let dry_run: DryRun = server.run(submit.clone().switch("dry-run")).await?;
    if dry_run.contract.assigned_profile.is_none() {
        let route = SophieCommand::new("route").positional(&input.text);
        return Ok(SubmitOutput::Ambiguous {
            result: "ambiguous",
            routing: server.run(route).await?,
        });
    }
    Ok(SubmitOutput::Submitted(server.run(submit).await?))
}
