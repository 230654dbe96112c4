//! `sophie mcp`: an MCP server for agents and chat gateways, on standard input and output.
//!
//! Each tool runs one or more of Sophie's own commands under `--json`. So the tools and the command
//! line cannot drift apart, every call sees the settings as they are now, a call from inside the
//! sandbox reaches the supervisor as the command would, and a cancelled call just ends its process.
//! No tool decides a hold.
//!
//! - This file has [`serve`] and [`McpServer`], which speaks the protocol.
//! - `manifest.rs` reads the tools' names, descriptions and input schemas from `assets/mcp.toml`.
//! - `tools/` has a file for each tool, with its input, its output and its `call` function.
//! - `command.rs` builds and runs a `sophie` command, and reads its JSON.
//! - `error.rs` has what a failed call returns.

mod command;
mod error;
mod manifest;
mod tools;

use std::convert::Infallible;
use std::fmt::Display;
use std::future;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::Serialize;
use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::phrase::{Lang, say};
use crate::workspace::Workspace;
use error::CANCELLED;
use manifest::MANIFEST;

/// The tool that Claude Code's own permission prompts go to.
const PERMISSION_TOOL: &str = "permission_prompt";

const PROGRESS_INTERVAL: Duration = Duration::from_secs(15);

struct McpServer {
    workspace: Workspace,
    lang: Lang,
}

/// Serves until the client goes away.
pub fn serve(workspace: Workspace, lang: Lang) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(server_error)?;
    let result = runtime.block_on(run_session(McpServer { workspace, lang }));
    // A read of standard input cannot be interrupted, so the runtime must not wait for it.
    runtime.shutdown_background();
    result
}

async fn run_session(server: McpServer) -> Result<()> {
    let session = server
        .serve(rmcp::transport::stdio())
        .await
        .map_err(server_error)?;
    session.waiting().await.map_err(server_error)?;
    Ok(())
}

fn server_error(cause: impl Display) -> Error {
    Error::invalid(say!("error.mcp", cause = cause))
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("sophie", env!("CARGO_PKG_VERSION")))
            .with_instructions(&MANIFEST.instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(MANIFEST.list_tools()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !MANIFEST.has_tool(&call.name) {
            let message = format!("there is no tool {}", call.name);
            return Err(ErrorData::invalid_params(message, None));
        }

        let arguments = call.arguments.unwrap_or_default();
        let answer = tokio::select! {
            answer = tools::call(self, &call.name, arguments) => answer.map_err(to_json),
            never = report_progress(&context) => match never {},
            () = context.ct.cancelled() => Err(to_json(CANCELLED)),
        };

        let result = match answer {
            // Claude Code takes this tool's answer only as one block of text.
            Ok(output) if call.name == PERMISSION_TOOL => {
                CallToolResult::success(vec![ContentBlock::text(output.to_string())])
            }
            Ok(output) => CallToolResult::structured(output),
            Err(error) => CallToolResult::structured_error(error),
        };
        Ok(result.into())
    }
}

/// Keeps telling a client that has asked for progress that the call is alive, because some clients
/// end a call that stays silent. It never returns.
async fn report_progress(context: &RequestContext<RoleServer>) -> Infallible {
    let Some(token) = context.meta.get_progress_token() else {
        return future::pending().await;
    };
    let mut seconds = 0.0;
    loop {
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        seconds += PROGRESS_INTERVAL.as_secs_f64();
        let progress = ProgressNotificationParam::new(token.clone(), seconds);
        // If the client has gone, the session ends and takes this call with it.
        let _ = context.peer.notify_progress(progress).await;
    }
}

/// Converts a tool's output or error. Those hold only strings and JSON, so this cannot fail.
fn to_json(output: impl Serialize) -> Value {
    serde_json::to_value(output).unwrap_or_default()
}
