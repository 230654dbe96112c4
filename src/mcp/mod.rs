//! `sophie mcp`: a door for agents, on standard input and output.
//!
//! Each tool runs one of Sophie's own commands under `--json`. So the two faces cannot drift apart,
//! every call sees the settings as they are now, and a call that is cancelled just ends.

mod tools;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::LazyLock;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::base::assets::parse_embedded_toml;
use crate::base::error::{Error, Result};
use crate::base::phrase::{Lang, say};
use crate::workspace::Workspace;
use tools::McpServer;

/// The tool that Claude Code's own permission prompts go to.
const PERMISSION_TOOL: &str = "permission_prompt";

const PROGRESS_INTERVAL: Duration = Duration::from_secs(15);

#[derive(Deserialize)]
struct McpManifest {
    instructions: String,
    tools: BTreeMap<String, McpToolSpec>,
}

#[derive(Deserialize)]
struct McpToolSpec {
    description: String,
    #[serde(default)]
    read_only: bool,
    #[serde(default)]
    required: Vec<String>,
    arguments: Map<String, Value>,
}

static MANIFEST: LazyLock<McpManifest> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../assets/mcp.toml")));

/// Serves until the client goes away.
pub fn serve(workspace: Workspace, lang: Lang) -> Result<()> {
    let failed = |cause: &dyn std::fmt::Display| Error::invalid(say!("error.mcp", cause = cause));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| failed(&error))?;
    let served = runtime.block_on(async {
        let session = McpServer { workspace, lang }
            .serve(rmcp::transport::stdio())
            .await
            .map_err(|error| failed(&error))?;
        session
            .waiting()
            .await
            .map(drop)
            .map_err(|error| failed(&error))
    });
    // A read of standard input cannot be ended, and must not be waited for.
    runtime.shutdown_background();
    served
}

/// Tells a client that has asked for progress that the call is alive. Some clients end a call that stays silent.
async fn report_progress(context: &RequestContext<RoleServer>) -> Infallible {
    let Some(token) = context.meta.get_progress_token() else {
        return std::future::pending().await;
    };
    let mut seconds = 0.0;
    loop {
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        seconds += PROGRESS_INTERVAL.as_secs_f64();
        // A client that has gone ends the session, and this call with it.
        let _ = context
            .peer
            .notify_progress(ProgressNotificationParam::new(token.clone(), seconds))
            .await;
    }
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
        let tool = |(name, tool): (&String, &McpToolSpec)| {
            let schema = [
                ("type", json!("object")),
                ("properties", json!(tool.arguments)),
                ("required", json!(tool.required)),
            ];
            let schema: Map<String, Value> = schema
                .into_iter()
                .map(|(key, value)| (key.to_owned(), value))
                .collect();
            let hints = ToolAnnotations::new()
                .read_only(tool.read_only)
                .destructive(false)
                .open_world(false);
            Tool::new(name.clone(), tool.description.clone(), schema).with_annotations(hints)
        };
        Ok(ListToolsResult::with_all_items(
            MANIFEST.tools.iter().map(tool).collect(),
        ))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !MANIFEST.tools.contains_key(&*call.name) {
            return Err(ErrorData::invalid_params(
                format!("there is no tool {}", call.name),
                None,
            ));
        }
        let answer = tokio::select! {
            answer = self.dispatch_tool(&call.name, call.arguments.unwrap_or_default()) => answer,
            never = report_progress(&context) => match never {},
            () = context.ct.cancelled() => Err(json!({ "error": { "kind": "cancelled" } })),
        };
        Ok(match answer {
            // Claude Code takes this answer only as one block of text.
            Ok(value) if call.name == PERMISSION_TOOL => {
                CallToolResult::success(vec![ContentBlock::text(value.to_string())])
            }
            Ok(value) => CallToolResult::structured(value),
            Err(value) => CallToolResult::structured_error(value),
        }
        .into())
    }
}
