//! How a runner reaches the operator while its agent works: to ask for a permission, and to take the
//! messages that have been sent.

use std::process::Stdio;

use serde::Deserialize;
use tokio::io::AsyncWriteExt;

use super::self_command_in_workspace;
use crate::base::id::RequestId;
use crate::base::phrase::Lang;
use crate::queue::messages::Mailbox;
use crate::workspace::Workspace;

/// Only an attempt of the queue, on this machine, has one.
#[derive(Clone)]
pub struct Operator {
    pub workspace: Workspace,
    pub attempt: RequestId,
    pub lang: Lang,
}

pub struct PermissionRequest {
    /// What an approval for the rest of the task would cover, in words.
    pub scope: String,
    /// What the person reads, in Markdown. Its first line is the title.
    pub text: String,
}

/// The output of `sophie ask --json`.
#[derive(Default, Deserialize)]
pub struct PermissionReply {
    outcome: String,
    pub by: Option<String>,
    pub note: Option<String>,
}

impl PermissionReply {
    pub fn is_approved(&self) -> bool {
        self.outcome == "approved"
    }
}

impl Operator {
    /// Raises a hold and waits for the decision. A failure to ask is a refusal.
    pub async fn ask_permission(self, request: PermissionRequest) -> PermissionReply {
        self.run_ask(request).await.unwrap_or_else(|error| {
            tracing::warn!(%error, "the operator could not be asked");
            PermissionReply::default()
        })
    }

    async fn run_ask(&self, request: PermissionRequest) -> std::io::Result<PermissionReply> {
        let mut command = self_command_in_workspace(&self.workspace, "ask")?;
        command
            .args(["--wait", "--json", "--lang", self.lang.code()])
            .arg(format!("--permission={}", request.scope))
            .arg("-")
            .env("SOPHIE_REQUEST_ID", &*self.attempt);
        let mut child = tokio::process::Command::from(command)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()?;
        if let Some(mut stdin) = child.stdin.take() {
            stdin.write_all(request.text.as_bytes()).await?;
        }
        Ok(serde_json::from_slice(
            &child.wait_with_output().await?.stdout,
        )?)
    }

    /// Returns the messages that wait. Once it has returned none, no more are taken.
    pub fn take_messages(&self) -> Vec<String> {
        let mailbox = Mailbox::of(&self.workspace, &self.attempt);
        mailbox.take_or_close().unwrap_or_else(|error| {
            tracing::warn!(%error, "the attempt's messages could not be taken");
            Vec::new()
        })
    }
}
